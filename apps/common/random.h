/* Random numbers addressed by index (SplitMix64), so that a generated input is the same on any
 * number of threads or ranks. */
#ifndef INCR_COMMON_RANDOM_H
#define INCR_COMMON_RANDOM_H

#include <stdint.h>

static inline uint64_t incr_random_bits(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed * 0xd1342543de82ef95U + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* Uniform in [0, 1). */
static inline double incr_random_unit(uint64_t seed, uint64_t index)
{
    return (double)(int64_t)(incr_random_bits(seed, index) >> 11) * 0x1p-53;
}

#endif
