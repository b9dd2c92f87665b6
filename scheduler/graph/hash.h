#ifndef INCR_GRAPH_HASH_H
#define INCR_GRAPH_HASH_H

#include <stdint.h>

/* Fibonacci hashing: values in any regular pattern are spread evenly. */
static inline uint32_t incr_hash(uint64_t value)
{
    return value * UINT64_C(0x9E3779B97F4A7C15) >> 32;
}

#endif
