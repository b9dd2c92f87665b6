/* --self-sizing: an application's work as a self-sizing loop. Errors end the program. */
#ifndef INCR_COMMON_SELF_SIZING_H
#define INCR_COMMON_SELF_SIZING_H

#include "apps/common/runtime.h"

/* Makes the loop and calls incr_run_begin(). */
struct incr_loop *incr_self_sizing_begin(const struct incr_loop_spec *spec);

/* Calls incr_run_end() and destroys the loop, whose runs had `items` in all. */
struct incr_run incr_self_sizing_end(struct incr_loop *loop, size_t items);

/* Both, round one run. */
struct incr_run incr_self_sizing_run(const struct incr_loop_spec *spec);

#endif
