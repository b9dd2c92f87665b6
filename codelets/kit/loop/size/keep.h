/* Which pieces stay on a device between runs, and when the split moves. */
#ifndef INCR_LOOP_KEEP_H
#define INCR_LOOP_KEEP_H

#include "codelets/kit/loop/size/state.h"

/* Whether the worker holds so little that launches, not its speed, decide its parcels' times. */
bool incr_keep_is_on_trial(const struct incr_sizer *sizer, const struct incr_lane *lane);

/* Sets every parcel waiting, and the rest of the range free. */
void incr_keep_begin(struct incr_sizer *sizer);

/* Judges each device's share by how the run ended. */
void incr_keep_end(struct incr_sizer *sizer, double now_us);

/* Whether the worker should take free units at all. It may settle, or cease to be settled. */
bool incr_keep_wants_more(struct incr_sizer *sizer, int worker, double now_us);

/* Each returns a parcel, or INCR_NO_PARCEL. */
int incr_keep_add(struct incr_sizer *sizer, int worker, struct incr_span span);
int incr_keep_start_next(struct incr_sizer *sizer, int worker);
int incr_keep_start_release(struct incr_sizer *sizer, int worker, double now_us);

void incr_keep_note_time(struct incr_sizer *sizer, int parcel, double time_us);

/* Frees the units of a parcel that has come home. */
void incr_keep_finish_release(struct incr_sizer *sizer, int parcel);

#endif
