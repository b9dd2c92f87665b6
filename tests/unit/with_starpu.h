/* The set-up and tear-down of a group of cmocka tests that need StarPU. */
#ifndef TESTS_UNIT_WITH_STARPU_H
#define TESTS_UNIT_WITH_STARPU_H

#include <starpu_incremental.h>

static inline int start_starpu(void **state)
{
    (void)state;
    return starpu_init(NULL);
}

static inline int stop_starpu(void **state)
{
    (void)state;
    starpu_shutdown();
    return 0;
}

#endif
