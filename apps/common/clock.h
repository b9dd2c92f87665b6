#ifndef INCR_COMMON_CLOCK_H
#define INCR_COMMON_CLOCK_H

#include <time.h>

/* Seconds from an arbitrary start. Never steps back. */
static inline double incr_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
