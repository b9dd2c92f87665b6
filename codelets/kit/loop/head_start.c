#include "codelets/kit/loop/head_start.h"

#include "codelets/kit/loop/keep.h"
#include "codelets/kit/loop/layout.h"
#include "codelets/kit/loop/recent.h"
#include "codelets/kit/loop/roster.h"

/* A loop this brief has nothing to gain from other cores. */
static const double TRIFLING_US = 5;
/* Cold code and data may hold up a piece of any size for this long. */
static const double COLD_US = 20;
/* What a first run as tasks costs at the least. */
static const double TASKS_US = 50;

enum {
    /* The workers idle meanwhile. So a worker's share must have this many units, since the first
     * may be heavy, and this many pieces, since later units may be. */
    UNITS_IN_SHARE = 16,
    PIECES_IN_SHARE = 4,
    GROWTH = 4,
    REMEMBERED = 16
};

/* The latest loops that ended here, but were long enough that a team may do better next time. */
static _Thread_local struct {
    void (*cpu)(const struct incr_piece *piece);
    size_t items;
} longer[REMEMBERED];
static _Thread_local unsigned longer_count;

/* A kernel is first built and checked, however brief the loop. */
static bool suits(const struct incr_loop *loop)
{
    const struct incr_loop_spec *spec = &loop->spec;
    if (!spec->cpu || !starpu_is_initialized() || starpu_cpu_worker_get_count() == 0 ||
        loop->units < (uint64_t)UNITS_IN_SHARE * starpu_worker_get_count())
        return false;
    for (int i = 0; i < REMEMBERED; i++)
        if (longer[i].cpu == spec->cpu && longer[i].items == spec->items)
            return false;
    return starpu_cpu_worker_get_count() == starpu_worker_get_count() ||
           !(spec->source || spec->opencl || spec->cuda) || incr_recent_has_kernel(spec);
}

uint64_t incr_head_start(struct incr_loop *loop)
{
    if (!suits(loop))
        return 0;
    incr_roster_lock();
    incr_keep_begin_run(loop, false);
    incr_roster_unlock();

    const uint64_t most = loop->units / PIECES_IN_SHARE / starpu_worker_get_count();
    const double began_us = starpu_timing_now();
    double spent_us = 0;
    uint64_t left = loop->units;
    for (uint64_t units = 1; left > 0 && !loop->has_failed; units *= GROWTH) {
        units = STARPU_MIN(units, most < left ? most : left);
        left -= units;
        const struct incr_piece piece = incr_piece_of(loop, NULL, (struct incr_span){left, units});
        loop->spec.cpu(&piece);
        const double piece_us = starpu_timing_now() - began_us - spent_us;
        spent_us += piece_us;
        if (spent_us > 2 * TASKS_US ||
            (piece_us > COLD_US && piece_us * (double)left / (double)units > TASKS_US))
            break;
    }
    if (left == 0 && spent_us > TRIFLING_US) {
        longer[longer_count % REMEMBERED].cpu = loop->spec.cpu;
        longer[longer_count++ % REMEMBERED].items = loop->spec.items;
    }
    return loop->units - left;
}
