#include "scheduler/place/observe.h"

#include "scheduler/estimate/sample.h"
#include "scheduler/place/constants.h"

#include <math.h>

/* A tile's cost is the mean of its last few tasks, and counts once it is this far from usual. */
enum {
    WEIGHT_MEMORY = 4
};
static const double WEIGHT_THRESHOLD = 1.15;
/* No sample moves it by more than this factor, since it may be a spike. */
static const double WEIGHT_STEP = 2;

/* Tiles' weights and their class's rate are only known as a product. Pulling weights a little
 * towards 1 keeps the two from drifting apart for ever. */
static const double WEIGHT_SHRINK = 0.9;

float incr_weight_of(const struct incr_planner *planner, const struct incr_task *task)
{
    if (task->anchor < 0)
        return 1;
    const struct incr_datum *datum = incr_datum_of(planner, task->uses[task->anchor]);
    const bool usual = datum->weight < WEIGHT_THRESHOLD && datum->weight > 1 / WEIGHT_THRESHOLD;
    return usual || datum->weight_class != task->group->class->index ? 1 : datum->weight;
}

static void learn_weight(const struct incr_planner *planner, const struct incr_task *task,
                         double weight)
{
    if (task->anchor < 0 || !weight)
        return;
    struct incr_datum *datum = incr_datum_of(planner, task->uses[task->anchor]);
    if (datum->weight_class != task->group->class->index) {
        datum->weight_class = task->group->class->index;
        datum->weight_samples = 0;
        datum->weight = 1;
    }
    datum->weight_samples += datum->weight_samples < WEIGHT_MEMORY;
    weight = pow(weight, WEIGHT_SHRINK);
    weight = fmax(datum->weight / WEIGHT_STEP, fmin(weight, datum->weight * WEIGHT_STEP));
    datum->weight += (weight - datum->weight) / datum->weight_samples;
}

/* Learns from the time before the task began. Returns how long the worker waited for its data.
 *
 * A fetch can begin once the task is placed and the task before it has its own data. If the
 * worker then stood waiting, the fetch ended at this task's start; otherwise it ended by then. */
static double observe_wait(struct incr_planner *planner, const struct incr_task *task)
{
    const struct incr_placed *placed = &task->placed;
    const struct incr_seat *seat = &planner->seats[placed->worker];
    struct incr_machine *machine = planner->machine;
    struct incr_device *device = &machine->devices[machine->workers[placed->worker].device];
    const double waited_us = fmax(0, placed->start_us - fmax(placed->at_us, seat->ended_us));
    if (!placed->fetch_us) {
        if (device->accelerator && waited_us > 0 && placed->at_us <= seat->ended_us)
            incr_average_add(&device->overhead, waited_us);
        return 0;
    }
    const double arrival_us = placed->start_us - placed->at_us;
    const bool stalled = waited_us > 2 * device->overhead.mean + 0.1 * placed->fetch_us;
    double ratio = fmin(1, arrival_us / placed->fetch_us);
    if (stalled && arrival_us > placed->arrival_us)
        ratio = arrival_us / placed->arrival_us;
    if (placed->fetch_us > TELLING_FETCH_US)
        incr_transfer_observe(machine, device->node, ratio);
    return waited_us;
}

void incr_observe(struct incr_planner *planner, const struct incr_task *task)
{
    const struct incr_placed *placed = &task->placed;
    const int device = planner->machine->workers[placed->worker].device;
    const double rate_before = task->group->class->forecasts[device].us_per_work;
    const struct incr_sample sample = {.class = task->group->class,
                                       .worker = placed->worker,
                                       .implementation = placed->implementation,
                                       .work = task->work,
                                       .weight = task->weight,
                                       .time_us = placed->end_us - placed->start_us,
                                       .end_us = placed->end_us,
                                       .waited_us = observe_wait(planner, task),
                                       .fetch_us = placed->fetch_us,
                                       .probe = placed->probe,
                                       .retry = placed->retry};
    learn_weight(planner, task, incr_sample_learn(planner->knowledge, &sample));

    float *slowdown = &task->group->standings[device].slowdown;
    if (placed->best_us) {
        const double seen = sample.time_us / placed->best_us;
        *slowdown = fmax(seen, *slowdown + (seen - *slowdown) / SLOWDOWN_MEMORY);
    }

    uint8_t *failures = &task->group->standings[device].failed_retries;
    if (SLOW_RATIO * task->group->class->forecasts[device].us_per_work < rate_before)
        *failures = 0;
    else if (placed->retry && *failures < UINT8_MAX)
        ++*failures;
    planner->seats[placed->worker].started_us = placed->start_us;
    planner->seats[placed->worker].ended_us = placed->end_us;
}
