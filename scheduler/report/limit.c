#include "scheduler/report/limit.h"

#include "scheduler/graph/meter.h"
#include "scheduler/plan/share.h"

#include <math.h>
#include <stdlib.h>

/* Bounds that differ by less than this factor differ by noise. */
static const double CLEARLY_LONGER = 1.05;
/* Waits for this share of a run show that their cause was not hidden behind the work. */
static const double LONG_WAITS = 0.25;
/* Workers with such tasks come back so often that they wait for one another. */
static const double BRIEF_TASK_US = 20;

double incr_link_slowdown(const struct incr_run *run, int from, int to)
{
    const struct incr_machine *machine = &run->knowledge->machine;
    const float factor = machine->nodes[machine->nodes[to].remote ? to : from].correction.factor;
    return factor ? factor : 1;
}

/* What went to main memory may have done so after the last task. If the run is too short for its
 * transfers, StarPU's figure for the link is wrong, and only the waits for data are certain. */
double incr_link_us(const struct incr_run *run, int from, int to)
{
    const struct incr_machine *machine = &run->knowledge->machine;
    const struct incr_node *target = &machine->nodes[to];
    const double time_us = run->moved_bytes[from][to] * machine->links[from][to].us_per_byte *
                               incr_link_slowdown(run, from, to) -
                           (target->remote ? 0 : run->after_us);
    if (time_us <= CLEARLY_LONGER * incr_run_elapsed_us(run))
        return fmax(0, fmin(time_us, incr_run_elapsed_us(run)));
    const struct incr_device *device = &machine->devices[target->device];
    return target->remote ? device->transfer_us / device->workers : 0;
}

static void bound_links(const struct incr_run *run, struct incr_limit *limit)
{
    const struct incr_machine *machine = &run->knowledge->machine;
    for (int from = 0; from < machine->node_count; from++) {
        for (int to = 0; to < machine->node_count; to++)
            limit->links_us = fmax(limit->links_us, incr_link_us(run, from, to));
        const double bytes =
            fmin(run->knowledge->meter->unsent_bytes[from], run->moved_bytes[from][0]);
        if (machine->nodes[from].remote && bytes >= 1)
            limit->unsent_us += incr_transfer_us(machine, from, 0, bytes);
    }
    limit->unsent_us = run->results_leave ? 0 : fmin(limit->unsent_us, run->after_us);
}

/* `prices` gets what each device's time is worth to the run. Returns NAN without memory. */
static double bound_work(const struct incr_run *run, double *prices)
{
    const struct incr_knowledge *knowledge = run->knowledge;
    const int devices = knowledge->machine.device_count;
    double *times = malloc(sizeof *times * knowledge->codelet_count * devices), all_us = 0;
    if (!times)
        return NAN;
    for (int d = 0; d < devices; d++)
        all_us += knowledge->machine.devices[d].compute_us;
    size_t jobs = 0;
    for (int c = 0; c < knowledge->codelet_count; c++) {
        const struct incr_codelet *codelet = knowledge->codelets[c];
        double work = 0, compute_us = 0;
        for (int d = 0; d < devices; d++) {
            work += codelet->usage[d].work;
            compute_us += codelet->usage[d].compute_us;
        }
        /* Leaving the least codelets out keeps the bound a bound, and its cost small. */
        if (!work || compute_us * INCR_SPLIT_CELLS < all_us * devices)
            continue;
        for (int d = 0; d < devices; d++) {
            const struct incr_usage *usage = &codelet->usage[d];
            const double own_us =
                usage->compute_us - incr_meter_warm_up_us(knowledge->meter, codelet, d);
            times[jobs * devices + d] =
                usage->work ? own_us * work / usage->work / knowledge->machine.devices[d].workers
                            : INFINITY;
        }
        jobs++;
    }
    const double bound_us = incr_best_split(times, jobs, devices, NULL, prices);
    free(times);
    return bound_us;
}

static int by_falling_time(const void *left, const void *right)
{
    const struct incr_path_part *a = left, *b = right;
    return (a->time_us < b->time_us) - (a->time_us > b->time_us);
}

static struct incr_path warm_path(const struct incr_knowledge *knowledge)
{
    struct incr_path path = knowledge->meter->longest;
    for (struct incr_path_part *part = path.parts; part < path.parts + INCR_PATH_PARTS; part++) {
        double warm_up_us = 0;
        for (int d = 0; part->cold && d < knowledge->machine.device_count; d++)
            warm_up_us =
                fmax(warm_up_us, incr_meter_warm_up_us(knowledge->meter,
                                                       knowledge->codelets[part->codelet], d));
        warm_up_us = fmin(warm_up_us, part->time_us);
        part->time_us -= warm_up_us;
        path.length_us -= warm_up_us;
    }
    qsort(path.parts, INCR_PATH_PARTS, sizeof *path.parts, by_falling_time);
    return path;
}

static void name_chain(struct incr_limit *limit)
{
    static const char *const names[INCR_LINK_KINDS] = {
        [INCR_LINK_DATA] = "data", [INCR_LINK_DEPENDENCY] = "dependency", [INCR_LINK_TAG] = "tag"};
    const uint32_t *links = limit->path.links;
    enum incr_link_kind commonest = INCR_LINK_DATA;
    limit->chain_tasks = 1;
    for (enum incr_link_kind kind = 0; kind < INCR_LINK_KINDS; kind++) {
        commonest = links[kind] > links[commonest] ? kind : commonest;
        limit->chain_tasks += links[kind];
    }
    limit->linked_by = links[commonest] ? names[commonest] : NULL;
    limit->chain_bytes = commonest == INCR_LINK_DATA ? limit->path.link_bytes : 0;
}

/* Why the device sat idle while tasks were ready. If no other ran any, or its tasks are brief, it
 * was on its way to one. */
static enum incr_cause cause_of_idleness(const struct incr_knowledge *knowledge, int device)
{
    const struct incr_machine *machine = &knowledge->machine;
    double balance = 0, tasks = 0;
    for (int c = 0; c < knowledge->codelet_count; c++) {
        const struct incr_usage *usage = knowledge->codelets[c]->usage;
        tasks += usage[device].tasks;
        for (int d = 0; d < machine->device_count; d++)
            balance +=
                usage[d].compute_us * (usage[device].refusal == INCR_REFUSAL_TRANSFERS ? 1 : -1);
    }
    if (balance > 0)
        return INCR_CAUSE_TRANSFERS;
    const bool brief = machine->devices[device].compute_us < BRIEF_TASK_US * tasks;
    bool alone = true;
    for (int d = 0; d < machine->device_count; d++)
        alone &= d == device || !machine->devices[d].compute_us;
    return !brief && !alone ? INCR_CAUSE_PLACEMENT : INCR_CAUSE_OVERHEAD;
}

/* Each device's time, weighed by its price. All of these add up to the run's time. */
static void account_for_devices(const struct incr_run *run, const double *prices, double work_us,
                                double *times_us)
{
    const struct incr_knowledge *knowledge = run->knowledge;
    const double blocked_us =
        fmax(0, incr_run_elapsed_us(run) - knowledge->backlog_us - knowledge->meter->dry_us);
    double compute_us = 0;
    for (int d = 0; d < knowledge->machine.device_count; d++) {
        const struct incr_device *device = &knowledge->machine.devices[d];
        const struct incr_waits waits = incr_meter_waits(knowledge, d, knowledge->latest_us);
        const double weight = prices[d] / device->workers;
        const double idle_us =
            fmax(0, incr_device_idle_us(run, d) - waits.submission_us - waits.overhead_us);
        const double waiting_us = fmin(idle_us, device->workers * blocked_us);
        compute_us += weight * device->compute_us;
        times_us[INCR_CAUSE_TRANSFERS] += weight * device->transfer_us;
        times_us[INCR_CAUSE_SUBMISSION] += weight * waits.submission_us;
        times_us[INCR_CAUSE_OVERHEAD] += weight * waits.overhead_us;
        times_us[INCR_CAUSE_PATH] += weight * waiting_us;
        times_us[cause_of_idleness(knowledge, d)] += weight * (idle_us - waiting_us);
    }
    times_us[INCR_CAUSE_PLACEMENT] += fmax(0, compute_us - work_us);
}

/* A wait that is a difference of two estimates may have come out below zero. */
static void scale_to(double *times_us, double total_us)
{
    double sum_us = 0;
    for (enum incr_cause cause = 0; cause < INCR_CAUSE_COUNT; cause++)
        sum_us += times_us[cause] = fmax(0, times_us[cause]);
    for (enum incr_cause cause = 0; sum_us && cause < INCR_CAUSE_COUNT; cause++)
        times_us[cause] *= total_us / sum_us;
    if (!sum_us)
        times_us[INCR_CAUSE_PLACEMENT] = total_us;
}

/* The part of the run that the path's tasks and waits explain. */
static double explained_us(const struct incr_path *path)
{
    const struct incr_waits *waits = &path->waits;
    return path->length_us + waits->transfer_us + waits->submission_us + waits->overhead_us;
}

/* While the path lasts, only its own waits delay the run. The time after it keeps the shares that
 * `times_us` has. */
static void account_for_path(const struct incr_run *run, const struct incr_path *path,
                             double *times_us)
{
    const struct incr_waits *waits = &path->waits;
    scale_to(times_us, run->knowledge->latest_us - path->end_us);
    times_us[INCR_CAUSE_TRANSFERS] += waits->transfer_us;
    times_us[INCR_CAUSE_SUBMISSION] += waits->submission_us;
    times_us[INCR_CAUSE_OVERHEAD] += waits->overhead_us;
    times_us[INCR_CAUSE_PLACEMENT] += fmax(0, path->end_us - run->started_us - explained_us(path));
}

/* The bound counts for what sets it, and so does what placement lost, up to as much again. Where
 * tasks or transfers overlap badly with the work, a lesser bound counts too, with the waits that it
 * causes. */
static enum incr_cause greatest_cause(const struct incr_limit *limit, enum incr_cause bounding,
                                      double elapsed_us)
{
    const double bounds_us[INCR_CAUSE_COUNT] = {
        [INCR_CAUSE_PATH] = limit->path.length_us, [INCR_CAUSE_TRANSFERS] = limit->links_us};
    enum incr_cause greatest = bounding;
    double most_us = limit->bound_us + limit->above_us[bounding] +
                     fmin(limit->above_us[INCR_CAUSE_PLACEMENT], limit->bound_us);
    for (enum incr_cause cause = 0; cause < INCR_CAUSE_PLACEMENT; cause++) {
        const double above_us = limit->above_us[cause];
        const double time_us =
            above_us + (above_us > LONG_WAITS * elapsed_us ? bounds_us[cause] : 0);
        if (time_us > most_us) {
            most_us = time_us;
            greatest = cause;
        }
    }
    return greatest;
}

bool incr_limit_find(const struct incr_run *run, struct incr_limit *limit)
{
    const double elapsed_us = incr_run_elapsed_us(run);
    double prices[INCR_MAX_DEVICES] = {0};
    *limit = (struct incr_limit){0};
    if (!run->knowledge->meter || !elapsed_us || isnan(limit->work_us = bound_work(run, prices)))
        return false;
    limit->path = warm_path(run->knowledge);
    name_chain(limit);
    bound_links(run, limit);
    limit->bound_us = fmax(limit->work_us, fmax(limit->path.length_us, limit->links_us));

    double *above_us = limit->above_us;
    enum incr_cause bounding = INCR_CAUSE_WORK;
    account_for_devices(run, prices, limit->work_us, above_us);
    /* One worker's tasks may all form a chain, but it is their work that keeps it busy. */
    if (limit->bound_us > CLEARLY_LONGER * limit->work_us)
        bounding = limit->path.length_us > limit->links_us ? INCR_CAUSE_PATH : INCR_CAUSE_TRANSFERS;
    if (bounding == INCR_CAUSE_PATH && explained_us(&limit->path) > elapsed_us / 2)
        account_for_path(run, &limit->path, above_us);
    else if (bounding != INCR_CAUSE_WORK)
        above_us[bounding] = fmax(0, above_us[bounding] + limit->work_us - limit->bound_us);
    scale_to(above_us, fmax(0, elapsed_us - limit->bound_us));
    limit->cause = greatest_cause(limit, bounding, elapsed_us);
    return true;
}
