#include "apps/common/self_sizing.h"

#include "apps/common/error.h"

#include <string.h>

struct incr_loop *incr_self_sizing_begin(const struct incr_loop_spec *spec)
{
    struct incr_loop *loop = NULL;
    const int status = incr_loop_create(spec, &loop);
    if (status != 0)
        incr_fail("cannot run %s: %s", spec->name, strerror(-status));
    incr_run_begin();
    return loop;
}

struct incr_run incr_self_sizing_end(struct incr_loop *loop, size_t items)
{
    struct incr_run run = incr_run_end();
    const struct incr_loop_stats stats = incr_loop_get_stats(loop);
    run.pieces = stats.pieces;
    run.device_share = (double)stats.device_items / (double)items;
    run.calibration_share = stats.calibration_seconds / run.seconds;
    incr_loop_destroy(loop);
    return run;
}

struct incr_run incr_self_sizing_run(const struct incr_loop_spec *spec)
{
    struct incr_loop *loop = incr_self_sizing_begin(spec);
    incr_loop_run(loop);
    return incr_self_sizing_end(loop, spec->items);
}
