/* Set-up work on every core, such as generating an input. It uses plain threads, not tasks, so
 * that the policy learns nothing before the timed run. */
#ifndef INCR_COMMON_PARALLEL_H
#define INCR_COMMON_PARALLEL_H

#include <stddef.h>

typedef void incr_range_function(size_t begin, size_t end, void *context);

/* Calls `function` on ranges that cover 0 to `count` once, and returns when all are done. */
void incr_parallel_for(size_t count, incr_range_function *function, void *context);

#endif
