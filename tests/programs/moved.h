/* What StarPU has copied between memories, by its own count. Profiling must be on. */
#ifndef TESTS_PROGRAMS_MOVED_H
#define TESTS_PROGRAMS_MOVED_H

#include <starpu_incremental.h>

/* Since the last call. */
static inline double take_moved_bytes(void)
{
    double bytes = 0;
    for (int bus = 0; bus < starpu_bus_get_count(); bus++) {
        struct starpu_profiling_bus_info info;
        starpu_bus_get_profiling_info(bus, &info);
        bytes += (double)info.transferred_bytes;
    }
    return bytes;
}

#endif
