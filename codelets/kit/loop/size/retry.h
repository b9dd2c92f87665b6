/* When a worker or a party that was left out gets work again. */
#ifndef INCR_LOOP_RETRY_H
#define INCR_LOOP_RETRY_H

#include "codelets/kit/loop/size/state.h"

/* After a run of `run_us`. */
void incr_absence_note(struct incr_absence *absence, bool has_worked, double run_us);

/* Whether a trial that lengthens a run by `cost_us` pays, for one whose units have taken `unit_us`,
 * where all the others together take `others_unit_us`. If so, the trial has begun. */
bool incr_absence_ends(struct incr_absence *absence, const struct incr_average *unit_us,
                       double others_unit_us, double cost_us);

#endif
