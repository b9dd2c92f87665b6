/* One cold run of each contender, on the first OpenCL device and all cores. */
#ifndef BENCH_LOOPS_BASELINES_H
#define BENCH_LOOPS_BASELINES_H

#include "tests/bench/loops/plan.h"

struct trial {
    double seconds;
    double calibration_s;
    double device_share; /* of the items; 0 for tiles, which the policy places */
    size_t pieces;
    struct finish finish; /* of a static split */
};

typedef struct trial contender_function(const struct workload *workload, double setting);

/* The self-sizing loop, which has no setting. */
contender_function run_loop;

/* The device takes the front of the range as one tile, and the cores take `setting` of the range,
 * in equal blocks. */
contender_function run_static;

/* Wakatani's AutoRatio: the device and the cores each take half of `setting` of the range, and the
 * rest is split once, by the speeds that this showed. */
contender_function run_auto_ratio;

/* `setting` equal tiles, placed by the policy. */
contender_function run_tiles;

#endif
