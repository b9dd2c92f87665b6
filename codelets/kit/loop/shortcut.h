/* Runs that are too brief for tasks, and that the caller makes itself. */
#ifndef INCR_LOOP_SHORTCUT_H
#define INCR_LOOP_SHORTCUT_H

#include "codelets/kit/loop/state.h"

/* Returns whether it ran the loop. */
bool incr_shortcut_run(struct incr_loop *loop, struct incr_shortcut shortcut);

#endif
