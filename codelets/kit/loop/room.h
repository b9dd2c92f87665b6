/* How much of a loop fits in a device. */
#ifndef INCR_LOOP_ROOM_H
#define INCR_LOOP_ROOM_H

#include "codelets/kit/loop/state.h"

/* The units in the device's largest piece, or 0 if none fits. Sets its `passing_bytes`. */
uint64_t incr_room_for_piece(const struct incr_loop *loop, struct incr_loop_worker *device);

/* Sets the room of each device for `loop` and its peers, which are in the list `all`. */
void incr_room_share_out(struct incr_loop *all, const struct incr_loop *loop);

#endif
