#ifndef INCR_LOOP_CHECK_H
#define INCR_LOOP_CHECK_H

#include <starpu_incremental.h>

/* The arrays before the first that is all zeros. */
int incr_loop_array_count(const struct incr_loop_spec *spec);

/* Whether a loop can be made from `spec`. If not, it names the first wrong member on stderr. */
bool incr_loop_check(const struct incr_loop_spec *spec);

/* Of that, only whether a written array overlaps another. */
bool incr_loop_check_overlaps(const struct incr_loop_spec *spec);

#endif
