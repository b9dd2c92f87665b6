/* What a program means, and how it reads. Nothing here uses StarPU. */
#include "tests/programs/random/program.h"

#include <string.h>

void start_outcome(struct outcome *outcome, const struct program *program)
{
    memset(outcome->digests, 0, sizeof outcome->digests);
    for (int k = 0; k < program->array_count; k++)
        write_view(program->seed * MAX_ARRAYS + k,
                   (struct view){outcome->values[k], program->arrays[k].length, OVERWRITE});
}

static struct view view_of(struct outcome *outcome, const struct program *program,
                           struct operand operand)
{
    const struct array *array = &program->arrays[operand.array];
    struct view view = {outcome->values[operand.array], array->length, operand.effect};
    if (operand.part != WHOLE) {
        view.length /= array->parts;
        view.values += operand.part * view.length;
    }
    return view;
}

void run_serially(struct outcome *outcome, const struct program *program)
{
    static unsigned scratch[MAX_LENGTH];
    for (int i = 0; i < program->step_count; i++) {
        const struct step *step = &program->steps[i];
        const bool acquires = step->action == ACQUIRE || step->action == ACQUIRE_CB;
        if (step->action != TASK && !(acquires && step->place == HOST))
            continue;
        struct view views[MAX_OPERANDS];
        for (unsigned k = 0; k < step->count; k++) {
            views[k] = view_of(outcome, program, step->operands[k]);
            if (views[k].effect == SCRATCH)
                views[k].values = scratch;
        }
        outcome->digests[i] = apply(i, step->count, views);
    }
}

static const char *const action_names[ACTIONS] = {
    [TASK] = "task",
    [ACQUIRE] = "acquire",
    [ACQUIRE_CB] = "acquire_cb",
    [PREFETCH] = "prefetch",
    [WONT_USE] = "wont_use",
    [INVALIDATE] = "invalidate",
    [INVALIDATE_SUBMIT] = "invalidate_submit",
    [PARTITION] = "partition",
    [UNPARTITION] = "unpartition",
    [PLAN] = "partition_plan",
    [PARTITION_SUBMIT] = "partition_submit",
    [UNPARTITION_SUBMIT] = "unpartition_submit",
    [CLEAN_PLAN] = "partition_clean",
    [REREGISTER] = "reregister",
    [WAIT_FOR_TAG] = "tag_wait",
    [WAIT_FOR_ALL] = "wait_for_all",
    [WAIT_BESIDE_KERNEL] = "wait_beside_kernel",
    [PAUSE] = "pause",
    [RESUME] = "resume",
};

static void print_task(FILE *stream, const struct step *step, const struct codelet *codelet)
{
    static const char *const sizings[SIZINGS] = {"", " size_base", " footprint"};
    static const char *const endings[ENDINGS] = {"", " ended_by_itself", " ended_by_task",
                                                 " ended_by_thread"};
    fprintf(stream, " %s%s priority=%d operands=%u",
            codelet->asynchronous ? "asynchronous" : "synchronous", sizings[codelet->sizing],
            step->priority, step->count);
    fprintf(stream, "%s%s%s%s%s%s%s", step->explicit_only ? " explicit_only" : "",
            step->pinned ? " pinned" : "", step->blocking ? " blocking" : "",
            step->noted ? " sched_data" : "", step->oversize ? " oversize" : "",
            step->kernel_defers ? " kernel_defers" : "", endings[step->ending]);
}

void print_step(FILE *stream, const struct program *program, int index)
{
    static const char *const modes[EFFECTS] = {"R", "W", "RW", "COMMUTE", "REDUX", "SCRATCH"};
    static const char *const places[PLACES] = {"", " on_host", " on_device", " on_disk"};
    static const char *const links[LINKS] = {" after", " after_tag", " after_task",
                                             " from_callback"};
    const struct step *step = &program->steps[index];
    fprintf(stream, "step %d: %s%s", index, action_names[step->action], places[step->place]);
    for (unsigned k = 0; k < step->count; k++) {
        const struct operand *operand = &step->operands[k];
        fprintf(stream, " a%d", operand->array);
        if (operand->part != WHOLE)
            fprintf(stream, ".%d", operand->part);
        if (step->action <= ACQUIRE_CB)
            fprintf(stream, " %s", modes[operand->effect]);
    }
    if (step->after != NO_STEP)
        fprintf(stream, "%s %d", links[step->link], step->after);
    if (step->action == TASK)
        print_task(stream, step, &program->codelets[step->codelet]);
    fputc('\n', stream);
}
