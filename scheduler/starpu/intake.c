#include "scheduler/starpu/intake.h"

#include "scheduler/graph/hash.h"
#include "scheduler/starpu/compat.h"
#include "scheduler/starpu/data.h"
#include "scheduler/starpu/describe.h"
#include "scheduler/starpu/edges.h"
#include "scheduler/starpu/output.h"

#include <math.h>
#include <stdlib.h>

/* `name` is the task's own, if it may still be read. Returns NULL without memory. */
static struct incr_task *draft(struct incr_context *context, struct starpu_task *task,
                               const char *name, uint64_t sequence)
{
    struct incr_task *record =
        incr_planner_draw(context->planner, starpu_worker_get_id(), STARPU_TASK_GET_NBUFFERS(task));
    if (!record) {
        incr_output_note_shortage();
        return NULL;
    }
    incr_describe_task(task, context->machine, record);
    record->sequence = sequence;
    const uint64_t key = record->signature.codelet_key;
    if (context->named[key % INCR_NAMED_CODELETS] != key) {
        name = incr_codelet_name(task->cl) ? incr_codelet_name(task->cl) : name;
        record->signature.name = name && *name ? strdup(name) : NULL;
    }
    return record;
}

/* The codelet may be freed before the planner reads the record, so its first record has a copy of
 * the name. One that is unsized may be read out of turn, and does not count as the first. */
static void submit(struct incr_context *context, struct incr_task *record)
{
    const uint64_t key = record->signature.codelet_key;
    const bool names = record->signature.name && !record->unsized;
    incr_planner_submit(context->planner, record, starpu_timing_now());
    if (names)
        context->named[key % INCR_NAMED_CODELETS] = key;
}

static uint64_t next_sequence(struct incr_context *context)
{
    return incr_rest_note_submission(&context->naps.rest,
                                     starpu_worker_get_id() < 0 ? sched_getcpu() : -1);
}

/* A hash picks the samples, so that no pattern of tasks hides one of its kinds. */
static bool is_sample(uint64_t sequence)
{
    return incr_hash(sequence) < UINT32_MAX / INCR_SAMPLING;
}

void incr_intake_submit(struct incr_context *context, struct starpu_task *task)
{
    struct incr_mark mark = {.kind = INCR_MARK_LATE,
                             .again = incr_mark_of(task).ours || task->regenerate};
    const bool joint = !task->cl || task->where == STARPU_NOWHERE || incr_task_is_internal(task);
    struct incr_planner *planner = joint ? NULL : incr_context_planner(context);
    if (!planner) {
        mark.kind = joint ? incr_edges_see_joint(context, task) : INCR_MARK_NONE;
        incr_mark_set(task, mark);
        return;
    }
    incr_edges_see_submitter();
    mark.value = next_sequence(context);
    struct incr_task *record = NULL;
    if (!incr_task_may_change(task)) {
        const uint32_t print = incr_task_print(task);
        const bool brief = incr_planner_is_brief(planner, print) && !is_sample(mark.value) &&
                           !incr_task_is_choosy(task);
        if (brief && !incr_planner_follows_all(planner)) {
            mark.kind = INCR_MARK_BRIEF;
        } else if ((record = draft(context, task, task->name, mark.value))) {
            record->print = print;
            record->brief = brief;
            /* A pinned task may start in another context, without a word to this one. */
            if (mark.again || task->execute_on_a_specific_worker)
                record->gate = INCR_GATE_SHUT;
            mark.kind = INCR_MARK_RECORD;
            mark.value = (uintptr_t)record >> INCR_MARK_RECORD_SHIFT;
        }
    }
    incr_mark_set(task, mark);
    if (record)
        submit(context, record);
}

/* The record made at submission, or else a new one, with its size; NULL without memory. */
static struct incr_task *record_of(struct incr_context *context, struct starpu_task *task)
{
    const struct incr_mark mark = incr_mark_take(task);
    struct incr_task *record = incr_mark_record(mark, task);
    if (!record) {
        record = draft(context, task, NULL,
                       mark.kind == INCR_MARK_LATE ? mark.value : next_sequence(context));
        if (!record)
            return NULL;
        record->gate = INCR_GATE_SHUT;
        submit(context, record);
    }
    incr_describe_size(task, record);
    return record;
}

/* Narrows the record's workers to those that the program allows, and that have the memory. Without
 * memory for that, the worker that takes the task finds out. */
static void narrow(const struct incr_context *context, struct starpu_task *task,
                   struct incr_task *record)
{
    struct incr_eligibility choice = {.ability = record->ability};
    if (incr_task_is_choosy(task))
        incr_eligibility_by_worker(task, context->machine, &choice);
    const uint32_t members = incr_planner_devices(context->planner);
    const uint32_t fitting =
        incr_data_require_room(task, context->machine, choice.ability.devices & members) |
        (choice.ability.devices & ~members);
    for (int w = 0; fitting != choice.ability.devices && w < context->machine->worker_count; w++)
        if (!(fitting & INCR_BIT(context->machine->workers[w].device)))
            choice.workers[w / 64] &= ~(UINT64_C(1) << w % 64);
    choice.ability.devices = fitting;
    if ((choice.partial || memcmp(&choice.ability, &record->ability, sizeof choice.ability) != 0) &&
        (record->choice = malloc(sizeof choice)))
        *record->choice = choice;
}

/* StarPU's own tasks go first among their equals, since all else waits for them. */
void incr_intake_push(struct incr_context *context, struct starpu_task *task)
{
    const struct incr_mark mark = incr_mark_of(task);
    const bool internal = mark.kind >= INCR_MARK_JOINT;
    struct incr_planner *planner =
        internal && !context->planner ? NULL : incr_context_planner(context);
    struct incr_job job = {task, NULL, {task->priority, internal ? -INFINITY : (double)mark.value}};
    if (!planner || (internal && context->machine->accelerators) ||
        (!internal && mark.kind != INCR_MARK_BRIEF && !(job.task = record_of(context, task)))) {
        incr_context_spill(context, task);
        return;
    }
    uint32_t devices = context->machine->cores;
    if (job.task) {
        narrow(context, task, job.task);
        devices = incr_ability_of(job.task)->devices;
    } else if (!context->machine->accelerators) {
        incr_data_require_room(task, context->machine, devices);
    }
    const struct incr_feeding feeding =
        incr_data_feed_cores(task, context->machine, devices,
                             job.task && !job.task->brief ? incr_planner_disk_tasks(planner) : 0);
    if (job.task) {
        job.task->fetched_to = feeding.node;
        job.task->on_disk = feeding.from_disk;
    }
    job.rank.turn += feeding.from_disk ? INCR_DISK_TURNS : 0;
    const int thread = starpu_worker_get_id();
    incr_planner_push(planner, thread, job,
                      incr_task_affinity(task, job.task ? job.task->sequence : mark.value),
                      job.task || thread >= 0 ? starpu_timing_now() : 0);
}

struct incr_task *incr_intake_claim(struct incr_context *context, struct starpu_task *task,
                                    int worker)
{
    /* StarPU's conversions between formats may skip the submission hook. */
    if (task->mf_skip && incr_task_is_internal(task))
        return NULL;
    struct incr_planner *planner = incr_context_planner(context);
    struct incr_task *record = planner ? record_of(context, task) : NULL;
    if (record) {
        record->implementation = starpu_task_get_implementation(task);
        incr_planner_claim(planner, record, worker, starpu_timing_now());
    }
    return record;
}
