/* The k-means step on a CPU. */
#include "codelets/kernels/kmeans/kmeans.h"

#include <math.h>
#include <string.h>

enum {
    /* 6 points by 2 vectors of centres: 12 sums and their operands fill 16 registers. */
    STRIP_POINTS = 6,
    STRIP_VECTORS = 2,
    /* The points that stay in the first-level cache while all the centres go by. */
    BLOCK_STRIPS = 4,
    BLOCK_POINTS = BLOCK_STRIPS * STRIP_POINTS,
};

/* While one block is scored, the next is fetched from memory at an even pace. */
struct lookahead {
    uintptr_t address;
    size_t step_bytes;
};

/* Adding this leaves a double's nearest integer in the low bits of its significand. Unlike a cast,
 * that is vectorised on every instruction set. */
static const double ROUNDER = 0x1.8p52;

static inline int64_t rounded_integer(double sum_with_rounder)
{
    int64_t bits = 0;
    memcpy(&bits, &sum_with_rounder, sizeof bits);
    return bits - INT64_C(0x4338000000000000);
}

#define SIMD_BODY "codelets/kernels/kmeans/cpu_body.h"
#include "codelets/kernels/simd_variants.h"

void incr_kmeans_step_cpu(enum incr_simd simd, const struct incr_kmeans_shape *shape,
                          const struct incr_kmeans_tile *tile)
{
    static void (*const steps[][2])(const struct incr_kmeans_shape *,
                                    const struct incr_kmeans_tile *) = INCR_SIMD_TABLE(step);
    steps[simd][shape->real_bytes == sizeof(float)](shape, tile);
}
