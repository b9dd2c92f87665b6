#include "scheduler/graph/meter.h"

#include <stdlib.h>

/* StarPU needs no longer than these to submit a task, and to start one that is ready. A longer wait
 * has another cause. */
static const double SUBMIT_US = 20, START_US = 100;

/* These spare the hot path libm's calls, which have to allow for NaN. */
static double least(double a, double b)
{
    return a < b ? a : b;
}

static double most(double a, double b)
{
    return a > b ? a : b;
}

static double within(double value, double limit)
{
    return most(0, least(value, limit));
}

struct incr_meter *incr_meter_create(incr_meter_hook *hook, double started_us)
{
    struct incr_meter *meter = calloc(1, sizeof *meter);
    if (!meter)
        return NULL;
    meter->hook = hook;
    meter->started_us = started_us;
    meter->dry_since_us = -1;
    return meter;
}

static bool has_whereabouts(struct incr_datum *datum)
{
    if (!datum->whereabouts && (datum->whereabouts = calloc(1, sizeof *datum->whereabouts)))
        datum->whereabouts->nodes = datum->home < 0 ? 0 : INCR_BIT(datum->home);
    return datum->whereabouts;
}

void incr_meter_submit(struct incr_meter *meter, const struct incr_graph *graph,
                       struct incr_task *task, double now_us)
{
    if (meter->dry_since_us >= 0) {
        meter->dry_us += most(0, now_us - meter->dry_since_us);
        meter->rushed_us += within(now_us - meter->dry_since_us, SUBMIT_US);
        meter->dry_since_us = -1;
    }
    for (int i = 0; i < task->use_count; i++)
        if (!has_whereabouts(incr_datum_of(graph, task->uses[i])))
            return;
    if ((task->stamp = malloc(sizeof *task->stamp)))
        *task->stamp = (struct incr_stamp){now_us, now_us, meter->dry_us, .before = {0}};
}

static void lead_to(const struct incr_task *task, const struct incr_path *path)
{
    if (task->stamp && path->length_us > task->stamp->before.length_us)
        task->stamp->before = *path;
}

/* The task whose end made it ready is a predecessor, whatever the kind of edge. */
void incr_meter_ready(struct incr_meter *meter, const struct incr_task *task, double now_us)
{
    if (task->stamp)
        task->stamp->ready_us = now_us;
    if (task->released_by && meter->workers[task->releaser].ended == task->released_by)
        lead_to(task, &meter->workers[task->releaser].path);
}

void incr_meter_place(struct incr_meter *meter, const struct incr_task *task, uint32_t unplaced)
{
    if (!unplaced && meter->dry_since_us < 0)
        meter->dry_since_us = task->placed.at_us;
}

/* What one finished task waited for. */
struct wait {
    const struct incr_path *path; /* the longest before it */
    double submitted_us, ready_us, dry_us;
    double fetch_us;   /* for the operands that were not on its memory node */
    bool remote;       /* that node is an accelerator's */
    double link_bytes; /* of the datum that ties it to that path; below 0 if none does */
};

static void follow_copies(struct incr_meter *meter, struct incr_whereabouts *known,
                          const struct incr_datum *datum, bool writes, int node)
{
    known->nodes = INCR_BIT(node) | (writes ? 0 : known->nodes);
    if (!writes && node != datum->home)
        return;
    meter->unsent_bytes[known->writer] -= known->unsent_bytes;
    known->unsent_bytes = datum->home < 0 || node == datum->home ? 0 : datum->bytes;
    known->writer = node;
    meter->unsent_bytes[node] += known->unsent_bytes;
}

static struct wait look_back(const struct incr_knowledge *knowledge, const struct incr_graph *graph,
                             const struct incr_task *task, int node)
{
    static const struct incr_path no_path;
    struct incr_meter *meter = knowledge->meter;
    const struct incr_stamp *stamp = task->stamp;
    struct wait wait = {.path = stamp->before.end_us <= task->start_us ? &stamp->before : &no_path,
                        .submitted_us = stamp->submitted_us,
                        .ready_us = stamp->ready_us,
                        .dry_us = stamp->dry_us,
                        .remote = knowledge->machine.nodes[node].remote,
                        .link_bytes = -1};
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_use use = task->uses[i];
        const struct incr_datum *datum = incr_datum_of(graph, use);
        struct incr_whereabouts *known = datum->whereabouts;
        const struct incr_path *path =
            incr_trail_longest(&known->trail, use.order, task->start_us, &no_path);
        if (path->length_us && path->length_us >= wait.path->length_us) {
            wait.path = path;
            wait.link_bytes = use.bytes;
        }
        /* StarPU does not say when a task that is tied to a worker becomes ready. */
        wait.ready_us = most(wait.ready_us, known->trail.written.end_us);
        if (use.writes)
            wait.ready_us = most(wait.ready_us, known->trail.shared.end_us);
        if (knowledge->machine.node_count == 1 || use.order == INCR_ORDER_REDUCE)
            continue;
        if (use.reads && known->nodes && !(known->nodes & INCR_BIT(node)))
            wait.fetch_us += incr_transfer_us(&knowledge->machine, __builtin_ctz(known->nodes),
                                              node, datum->bytes);
        follow_copies(meter, known, datum, use.writes, node);
    }
    return wait;
}

/* Shares out the time between the task's being ready, with its worker free, and its start. */
static struct incr_waits delay_of(const struct incr_task *task, const struct wait *wait,
                                  double free_us)
{
    const struct incr_placed *placed = &task->placed;
    const double delay_us = most(0, task->start_us - most(wait->ready_us, free_us));
    const double held_us = within(task->start_us - placed->at_us, delay_us);
    double transfer_us = 0;
    if (placed->reason == INCR_REASON_PINNED)
        transfer_us = wait->fetch_us ? delay_us : 0;
    else if (placed->wait_us)
        transfer_us = least(delay_us, held_us + placed->ahead_us);
    else if (wait->remote) /* its data was on its way for another task */
        transfer_us = most(0, held_us - START_US);
    return (struct incr_waits){.transfer_us = transfer_us,
                               .overhead_us = least(delay_us - transfer_us, START_US)};
}

static void add_waits(struct incr_waits *sum, struct incr_waits waits)
{
    sum->transfer_us += waits.transfer_us;
    sum->submission_us += waits.submission_us;
    sum->overhead_us += waits.overhead_us;
}

/* The task's time, scaled to the fastest device that has been measured. */
static double best_time_us(const struct incr_task *task, int device)
{
    const struct incr_forecast *forecasts = task->group->class->forecasts;
    double ratio = 1;
    for (int kind = 0; kind < 2; kind++) {
        const int fastest = (int)task->group->fastest[kind];
        if (fastest >= 0 && fastest != device && forecasts[fastest].basis == INCR_BASIS_MEASURED &&
            task->group->eligibility.ability.devices & INCR_BIT(fastest))
            ratio = least(forecasts[fastest].us_per_work / forecasts[device].us_per_work, ratio);
    }
    return ratio * most(0, task->end_us - task->start_us);
}

static void extend_paths(struct incr_meter *meter, const struct incr_graph *graph,
                         const struct incr_task *task, const struct wait *wait,
                         struct incr_path_part part, struct incr_waits delay)
{
    struct incr_path path = *wait->path;
    const double late_us = most(0, wait->submitted_us - most(path.end_us, meter->started_us));
    delay.overhead_us += least(late_us, SUBMIT_US);
    delay.submission_us = late_us - least(late_us, SUBMIT_US);
    add_waits(&path.waits, delay);
    if (path.length_us)
        path.links[wait->link_bytes >= 0 ? INCR_LINK_DATA
                   : task->tagged        ? INCR_LINK_TAG
                                         : INCR_LINK_DEPENDENCY]++;
    path.link_bytes = wait->link_bytes >= 0 ? wait->link_bytes : path.link_bytes;
    incr_path_extend(&path, part, task->end_us);
    for (int i = 0; i < task->use_count; i++)
        incr_trail_note(&incr_datum_of(graph, task->uses[i])->whereabouts->trail,
                        task->uses[i].order, &path);
    for (uint32_t i = 0; i < task->successor_count; i++)
        if (task->successors[i]->state == INCR_TASK_WAITING && task->successors[i]->stamp &&
            task->successors[i]->stamp->submitted_us <= task->end_us)
            lead_to(task->successors[i], &path);
    meter->workers[task->worker].ended = task->sequence + 1;
    meter->workers[task->worker].path = path;
    if (path.length_us > meter->longest.length_us)
        meter->longest = path;
}

/* Returns how long the worker waited for the task's data, and to start it. */
static struct incr_waits charge_worker(struct incr_meter *meter, const struct incr_task *task,
                                       const struct wait *wait)
{
    struct incr_meter_worker *worker = &meter->workers[task->worker];
    const double free_us = most(worker->free_us, meter->started_us);
    const struct incr_waits delay = delay_of(task, wait, free_us);
    add_waits(&worker->waits, delay);
    worker->waits.submission_us +=
        within(wait->dry_us - worker->dry_us, least(wait->ready_us, task->start_us) - free_us);
    worker->free_us = task->end_us;
    worker->dry_us =
        meter->dry_us + (meter->dry_since_us < 0 ? 0 : most(0, task->end_us - meter->dry_since_us));
    return delay;
}

void incr_meter_finish(struct incr_knowledge *knowledge, const struct incr_graph *graph,
                       const struct incr_task *task)
{
    if (!task->stamp)
        return;
    struct incr_meter *meter = knowledge->meter;
    const struct incr_placed *placed = &task->placed;
    const int d = knowledge->machine.workers[task->worker].device;
    struct incr_device *device = &knowledge->machine.devices[d];
    struct incr_codelet *codelet = task->group->class->codelet;
    const double held_us =
        most(0, task->start_us - most(placed->at_us, meter->workers[task->worker].free_us));
    const struct wait wait = look_back(knowledge, graph, task, device->node);
    const struct incr_waits delay = charge_worker(meter, task, &wait);

    const double unseen_us = most(0, delay.transfer_us - (placed->wait_us ? held_us : 0));
    device->transfer_us += unseen_us;
    codelet->usage[d].transfer_us += unseen_us;
    if (placed->reason == INCR_REASON_PINNED)
        codelet->usage[d].fetch_us += wait.fetch_us;

    const struct incr_path_part part = {best_time_us(task, d), 1, codelet->index,
                                        device->accelerator && codelet->usage[d].tasks == 1};
    if (part.cold)
        meter->firsts[codelet->index][d] =
            (struct incr_first_task){task->end_us - task->start_us, task->work};
    extend_paths(meter, graph, task, &wait, part, delay);
    if (meter->hook)
        meter->hook(task, delay.transfer_us);
}

struct incr_waits incr_meter_waits(const struct incr_knowledge *knowledge, int device,
                                   double end_us)
{
    const struct incr_meter *meter = knowledge->meter;
    struct incr_waits sum = {0};
    for (int w = 0; w < knowledge->machine.worker_count; w++) {
        const struct incr_meter_worker *worker = &meter->workers[w];
        if (knowledge->machine.workers[w].device != device)
            continue;
        add_waits(&sum, worker->waits);
        sum.submission_us += within(meter->dry_us - worker->dry_us,
                                    end_us - most(worker->free_us, meter->started_us));
    }
    const double rushed_us =
        meter->dry_us ? sum.submission_us * least(1, meter->rushed_us / meter->dry_us) : 0;
    sum.submission_us -= rushed_us;
    sum.overhead_us += rushed_us;
    return sum;
}

double incr_meter_warm_up_us(const struct incr_meter *meter, const struct incr_codelet *codelet,
                             int device)
{
    const struct incr_first_task first = meter->firsts[codelet->index][device];
    const struct incr_usage *usage = &codelet->usage[device];
    if (usage->tasks < 2 || usage->work <= first.work)
        return 0;
    const double usual_us =
        first.work * (usage->compute_us - first.time_us) / (usage->work - first.work);
    return usual_us > 0 && first.time_us > 2 * usual_us ? first.time_us - usual_us : 0;
}
