/* Making a loop and handing out its first tasks takes longer than all of a brief one. So incr_for()
 * begins a loop that it does not know in the calling thread, and goes on while that looks quicker.
 */
#ifndef INCR_LOOP_HEAD_START_H
#define INCR_LOOP_HEAD_START_H

#include "codelets/kit/loop/state.h"

/* Runs some last units of a loop that has only its spec, and returns how many: perhaps none or all.
 */
uint64_t incr_head_start(struct incr_loop *loop);

#endif
