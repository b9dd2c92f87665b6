#include "codelets/kit/loop/shortcut.h"

#include "codelets/kit/codelet.h"
#include "codelets/kit/loop/data.h"
#include "codelets/kit/loop/layout.h"
#include "codelets/kit/loop/reduce.h"
#include "codelets/kit/loop/team.h"

#include <math.h>

/* A member's part is cut so that others can take over what it has not begun. Each step costs a
 * tenth of a microsecond. */
static const double STEP_US = 5, MOST_STEPS = 32;

/* With no other core at work, the reduced arrays need no copies. */
static void run_alone(void *context, int member, struct incr_span span)
{
    struct incr_loop *loop = context;
    const struct incr_piece piece = incr_piece_of(loop, NULL, span);
    (void)member;
    if (!loop->has_failed)
        loop->spec.cpu(&piece);
}

static void run_as_member(void *context, int member, struct incr_span span)
{
    struct incr_loop *loop = context;
    struct incr_loop_worker *core = &loop->workers[loop->device_count + member];
    const struct incr_piece piece = incr_piece_of(loop, core, span);
    incr_reduce_begin_piece(core);
    if (!loop->has_failed)
        loop->spec.cpu(&piece);
}

static void launch(void *context, int member, struct incr_span span)
{
    struct incr_job *job = context;
    (void)member, (void)span;
    const struct incr_queue queue =
        job->worker->driver->open(starpu_worker_get_devid(job->worker->id));
    /* The sleeping worker is summoned by now: no task may be submitted while mirrors are held. */
    if (incr_data_hold(job)) {
        job->piece = incr_piece_of(job->loop, job->worker, span);
        incr_device_run((const struct incr_kit_codelet *)job->loop->codelet, &queue, NULL, job);
    }
    queue.driver->close(&queue);
    if (job->piece.count > 0)
        incr_data_release(job);
}

static bool run_on_device(struct incr_loop *loop, int device)
{
    struct incr_job *job = &loop->workers[device].jobs[0];
    for (int i = 0; i < loop->array_count; i++)
        if (incr_is_split(&loop->spec.arrays[i]) && !incr_is_kept(&loop->spec.arrays[i]))
            return false;
    job->order = (struct incr_order){device, 0, {0, loop->units}, .is_kept = true, .is_last = true};
    job->piece.count = 0;
    incr_team_run(
        &(struct incr_team_work){launch, job, loop->units, loop->units, 1, loop->has_spare_core});
    loop->stats.pieces += job->piece.count > 0;
    loop->stats.device_items += job->piece.count;
    return job->piece.count > 0;
}

bool incr_shortcut_run(struct incr_loop *loop, struct incr_shortcut shortcut)
{
    const int size = shortcut.team_size;
    if (size == 0)
        return shortcut.device >= 0 && loop->units <= loop->most_units &&
               run_on_device(loop, shortcut.device);
    const double steps = size > 1 ? fmin(ceil(shortcut.expected_us / STEP_US), MOST_STEPS) : 1;
    const double step_units = ceil((double)loop->units / (size * steps));
    incr_team_run(&(struct incr_team_work){size > 1 ? run_as_member : run_alone, loop, loop->units,
                                           (uint64_t)fmin(step_units, (double)loop->most_units),
                                           size, loop->has_spare_core});
    loop->stats.pieces += (size_t)size;
    return true;
}
