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
    const struct incr_datum *datum = incr_anchor_of(&planner->graph, task);
    if (!datum)
        return 1;
    const bool usual = datum->weight < WEIGHT_THRESHOLD && datum->weight > 1 / WEIGHT_THRESHOLD;
    return usual || datum->weight_class != task->group->class->index ? 1 : datum->weight;
}

static void learn_weight(const struct incr_planner *planner, const struct incr_task *task,
                         double weight)
{
    struct incr_datum *datum = incr_anchor_of(&planner->graph, task);
    if (!datum || !weight)
        return;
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

/* A shorter fetch is mostly latency, and says nothing of the link's bandwidth. */
static const double TELLING_FETCH_US = 100;

void incr_observe_fetch(struct incr_planner *planner, int node, const struct incr_task *task,
                        double time_us)
{
    if (task->fetch_us > TELLING_FETCH_US)
        incr_transfer_observe(planner->machine, node, time_us / task->fetch_us);
}

/* Learns from the time before the task began. Returns how long the worker waited for its data. */
static double observe_wait(struct incr_planner *planner, const struct incr_task *task)
{
    const struct incr_placed *placed = &task->placed;
    const double free_us = planner->workers[task->worker].ended_us;
    struct incr_machine *machine = planner->machine;
    struct incr_device *device = &machine->devices[machine->workers[task->worker].device];
    const double waited_us = fmax(0, task->start_us - fmax(placed->at_us, free_us));
    if (!placed->wait_us) {
        if (device->accelerator && waited_us > 0 && placed->at_us <= free_us)
            incr_average_add(&device->overhead, waited_us);
        return 0;
    }
    const double began_us =
        fmax(placed->at_us - placed->ahead_us, planner->workers[task->worker].started_us);
    const bool hidden =
        placed->at_us < free_us && waited_us < task->fetch_us / 10; /* it may have ended sooner */
    incr_observe_fetch(planner, device->node, task,
                       fmin(task->start_us - began_us, hidden ? task->fetch_us : INFINITY));
    return waited_us;
}

void incr_observe(struct incr_planner *planner, const struct incr_task *task)
{
    const struct incr_placed *placed = &task->placed;
    const int device = planner->machine->workers[task->worker].device;
    struct incr_class *class = task->group->class;
    const double rate_before = class->forecasts[device].us_per_work;
    const bool retry = placed->reason == INCR_REASON_RETRY;
    const struct incr_sample sample = {.class = class,
                                       .worker = task->worker,
                                       .implementation = task->implementation,
                                       .work = task->work,
                                       .weight = task->weight,
                                       .time_us = task->end_us - task->start_us,
                                       .end_us = task->end_us,
                                       .waited_us = observe_wait(planner, task),
                                       .fetch_us = task->fetch_us,
                                       .probe = retry || placed->untried,
                                       .retry = retry};
    learn_weight(planner, task, incr_sample_learn(planner->knowledge, &sample));

    struct incr_history *history = &task->group->history[device];
    struct incr_usage *usage = &class->codelet->usage[device];
    if (placed->best_us)
        history->slowdown +=
            (sample.time_us / placed->best_us - history->slowdown) / (retry ? 1 : 2);
    if (HELPER_RATIO * class->forecasts[device].us_per_work < rate_before)
        usage->failed_retries = 0;
    else if (retry && usage->failed_retries < UINT8_MAX)
        usage->failed_retries++;
    planner->workers[task->worker].started_us = task->start_us;
    planner->workers[task->worker].ended_us = task->end_us;
}
