#include "scheduler/place/choose.h"

#include "scheduler/estimate/sample.h"
#include "scheduler/place/accept.h"
#include "scheduler/place/constants.h"
#include "scheduler/place/group.h"
#include "scheduler/place/probe.h"

#include <math.h>

/* Each outweighs all other terms of a score, and the first outweighs the second. */
static const double STARVED_BONUS = 1000, LAST_RESORT_PENALTY = 100;

/* The group's queues that only cores serve. A task that a core finishes before an accelerator
 * could launch it is not worth a decision, unless its data is on an accelerator, or the cores are
 * not getting to it. */
static uint32_t core_queues(const struct incr_planner *planner, const struct incr_group *group,
                            double now_us)
{
    uint32_t queues = 0;
    if (!group->brief || now_us - planner->changed_us > PATIENCE_US)
        return 0;
    INCR_EACH_BIT (d, group->devices & ~planner->accelerators) {
        const struct incr_site *site = &planner->sites[d];
        if (site->busy < site->members || now_us - site->seen_us < PATIENCE_US)
            queues |= INCR_BIT(planner->machine->devices[d].node);
    }
    return queues;
}

/* The group's queues that the worker looks at. */
static uint32_t open_queues(const struct incr_planner *planner, struct incr_group *group,
                            int worker, double now_us)
{
    if (!group->ready || !incr_group_admits(planner, group, worker))
        return 0;
    if (!(planner->accelerators & INCR_BIT(planner->machine->workers[worker].device)))
        return group->filled_queues;
    incr_group_refresh(planner, group);
    return group->filled_queues & ~core_queues(planner, group, now_us);
}

bool incr_choice_matters(const struct incr_planner *planner, int worker, double now_us)
{
    const struct incr_worker *self = &planner->machine->workers[worker];
    const uint32_t others = planner->devices & ~INCR_BIT(self->device);
    for (struct incr_group *group = planner->active; group; group = group->next_active) {
        const uint32_t queues = open_queues(planner, group, worker, now_us);
        if (!queues || !(group->eligibility.devices & others || self->pace > 1))
            continue;
        incr_group_refresh(planner, group);
        if (queues & ~core_queues(planner, group, now_us))
            return true;
    }
    return false;
}

struct incr_task *incr_choose_first(const struct incr_planner *planner, int worker, double now_us)
{
    struct incr_task *first = NULL;
    for (struct incr_group *group = planner->active; group; group = group->next_active)
        INCR_EACH_BIT (node, open_queues(planner, group, worker, now_us)) {
            struct incr_task *task = group->queues[node].ends[INCR_FRONT];
            if (!first || incr_task_precedes(task, first))
                first = task;
        }
    return first;
}

/* What the task's transfers cost the worker. Data that is used once travels while the tasks before
 * it run, so tasks that load the bus can alternate with those that load the device. */
static double exposed_share_us(const struct incr_planner *planner, const struct incr_survey *survey,
                               const struct incr_offer *offer)
{
    const struct incr_task *task = offer->task;
    const struct incr_move *move = &offer->move;
    if (!planner->accelerators || !task->chain || task->after_us || survey->unseen_after_us ||
        move->rounds || move->back_us)
        return move->share_us;
    const double bus_us = incr_bus_backlog_us(planner, survey->now_us);
    const double hidden_us = fmax(0, planner->seats[offer->worker].backlog_us - bus_us) /
                             __builtin_popcount(planner->accelerators);
    return fmax(HIDDEN_TRANSFER_SHARE * move->share_us, move->share_us - hidden_us);
}

/* Higher is better. The first term is the share of the machine's speed that this worker would
 * deliver on the task, transfers included, so each device takes what it is relatively best at. */
static double score_of(const struct incr_planner *planner, const struct incr_survey *survey,
                       const struct incr_offer *offer)
{
    const struct incr_task *task = offer->task;
    const struct incr_group *group = task->group;
    const double transfers_us = TRANSFER_WEIGHT * exposed_share_us(planner, survey, offer);
    double score =
        log(group->fluid_us_per_work * incr_effort(task) / (offer->time_us + transfers_us));

    const double rank_us = task->after_us + offer->best_us;
    if (task->chain && rank_us < survey->horizon_us / 2) {
        /* With time to spare, long tasks go first, so that short ones fill the end. A private
         * chain runs to its end, so that its result leaves early. */
        score += (offer->best_us - task->after_us) / survey->horizon_us;
    } else if (task->after_us) {
        const double slack_us = fmax(0, survey->horizon_us - rank_us * survey->stretch);
        score -= URGENCY_WEIGHT * log((slack_us + offer->best_us) / survey->horizon_us);
    }

    return score + (task->starved ? STARVED_BONUS : 0);
}

/* Priorities order each queue. Between queues, they speak where the graph has nothing to say. */
static double priority_bonus(const struct incr_task *task, const struct incr_task *rival)
{
    if (task->priority == rival->priority ||
        !(task->priority > rival->priority ? task : rival)->chain)
        return 0;
    return task->priority > rival->priority ? PRIORITY_BONUS : -PRIORITY_BONUS;
}

struct search {
    const struct incr_planner *planner;
    const struct incr_survey *survey;
    int worker, device;
    bool is_last_resort; /* the group being searched */
    struct incr_offer best;
    double best_score;
    struct incr_offer retry;
    double shortest_us;
};

static void consider(struct search *search, struct incr_task *task, uint32_t ahead)
{
    const struct incr_planner *planner = search->planner;
    const struct incr_offer offer = incr_offer_of(planner, task, search->worker, ahead);
    if (!search->shortest_us || offer.time_us < search->shortest_us)
        search->shortest_us = offer.time_us;
    const double score = score_of(planner, search->survey, &offer) -
                         (search->is_last_resort ? LAST_RESORT_PENALTY : 0);
    if (search->best.task && score + priority_bonus(task, search->best.task) <= search->best_score)
        return;
    const enum incr_refusal refusal = incr_refusal_of(planner, search->survey, &offer);
    if (!refusal) {
        search->best = offer;
        search->best_score = score;
    } else if (!search->best.task && ahead + 1 == task->group->queues[task->queue].count) {
        /* Declining even the least urgent task is worth telling, and that task suits a retry. */
        incr_refusal_note(planner->knowledge, task->group->class, search->device, refusal,
                          search->survey->now_us);
        if (!search->retry.task && incr_retry_is_due(planner, search->survey, &offer))
            search->retry = offer;
    }
}

/* The front of a queue holds what is urgent, and the back what a slow worker has time for. */
static void search_queue(struct search *search, const struct incr_queue *queue, bool brief)
{
    const uint32_t from_front = brief ? 1 : URGENT_CANDIDATES;
    const uint32_t from_back = brief ? 1 : RELAXED_CANDIDATES;
    struct incr_task *task = queue->ends[INCR_FRONT];
    uint32_t front = 0;
    for (; task && front < from_front; task = incr_queue_step(task, INCR_BACK))
        consider(search, task, front++);
    task = queue->ends[INCR_BACK];
    for (uint32_t back = 1; back <= from_back && front + back <= queue->count; back++) {
        consider(search, task, queue->count - back);
        task = incr_queue_step(task, INCR_FRONT);
    }
}

struct incr_offer incr_choose(const struct incr_planner *planner, const struct incr_survey *survey,
                              int worker)
{
    struct search search = {.planner = planner,
                            .survey = survey,
                            .worker = worker,
                            .device = planner->machine->workers[worker].device};
    for (struct incr_group *group = planner->active; group; group = group->next_active) {
        if (!group->ready || incr_probe_is_running(planner, group, worker))
            continue;
        search.is_last_resort = incr_probe_could_be_smaller(planner, group, search.device);
        const bool brief = group->best_us_per_work * group->class->work < BRIEF_US;
        INCR_EACH_BIT (node, open_queues(planner, group, worker, survey->now_us))
            search_queue(&search, &group->queues[node], brief);
    }
    if (search.best.task)
        return search.best;
    search.retry.retry = true;
    return search.retry.task ? search.retry : (struct incr_offer){.time_us = search.shortest_us};
}
