/* The tasks of a running program. */
#include "tests/programs/random/run.h"

#include <stdatomic.h>
#include <stdlib.h>

static struct starpu_codelet codelets[CODELETS];
static struct starpu_perfmodel models[CODELETS];
static atomic_int runs[MAX_STEPS];
/* Those that a later task declares a dependency on, which must outlive their end. */
static struct starpu_task *kept[MAX_STEPS];
static starpu_data_handle_t oversize_operand;

starpu_tag_t tag_of(int step)
{
    return (starpu_tag_t)running.program->seed * MAX_STEPS + step;
}

bool on_device(void)
{
    return starpu_worker_get_type(starpu_worker_get_id_check()) == STARPU_OPENCL_WORKER;
}

struct view view_of(void *vector, enum effect effect)
{
    return (struct view){(unsigned *)STARPU_VECTOR_GET_PTR(vector), STARPU_VECTOR_GET_NX(vector),
                         effect};
}

static bool overlap(struct operand a, struct operand b)
{
    return a.array == b.array && (a.part == b.part || a.part == WHOLE || b.part == WHOLE);
}

/* The last task before the step that writes the operand in its turn, or NO_STEP. */
static int last_writer(const struct step *step, struct operand operand)
{
    for (int i = index_of(step) - 1; i >= 0; i--) {
        const struct step *earlier = &running.program->steps[i];
        for (unsigned k = 0; k < earlier->count; k++) {
            const enum effect effect = earlier->operands[k].effect;
            if (!overlap(earlier->operands[k], operand))
                continue;
            if (earlier->action == REREGISTER)
                return NO_STEP;
            if (earlier->action == TASK && (effect == UPDATE || effect == OVERWRITE))
                return i;
        }
    }
    return NO_STEP;
}

static bool has_started(int index)
{
    return index == NO_STEP || runs[index] > 0;
}

static void require_ready(const struct step *step, const char *complaint)
{
    bool ready = has_started(step->after);
    for (unsigned k = 0; k < step->count; k++)
        ready = ready && has_started(last_writer(step, step->operands[k]));
    if (!ready)
        fail(index_of(step), complaint);
}

/* As if it read what the task's predecessors compute. */
static size_t size_base(struct starpu_task *task, unsigned implementation)
{
    (void)implementation;
    const struct step *step = task->cl_arg;
    require_ready(step, "the model was asked about a task that is not ready");
    return running.program->arrays[step->operands[0].array].length;
}

static uint32_t footprint(struct starpu_task *task)
{
    return (uint32_t)size_base(task, 0);
}

/* Small numbers may look like a policy's own. */
static void *note_of(const struct step *step)
{
    const uintptr_t index = index_of(step);
    return !step->noted ? NULL : (void *)(index % 2 ? index : ~index);
}

static void compute(void *buffers[], void *argument)
{
    const struct step *step = argument;
    const struct codelet *codelet = &running.program->codelets[step->codelet];
    const int index = index_of(step);
    if (runs[index]++ > 0)
        fail(index, "the task ran twice");
    require_ready(step, "the task ran too early");
    if (starpu_task_get_current()->sched_data != note_of(step))
        fail(index, "the kernel sees a sched_data that is not its own");
    if (step->ending != PROMPT)
        arrange_end(starpu_task_get_current(), step);
    if (step->place != ANYWHERE && on_device() != (workers_for(step->place) != STARPU_CPU_WORKER))
        fail(index, "the task ran on a worker that it excludes");
    struct view views[MAX_OPERANDS];
    for (unsigned k = 0; k < step->count; k++)
        views[k] = view_of(buffers[k], step->operands[k].effect);
    nap(on_device() ? codelet->device_us : codelet->core_us);
    if (!on_device()) {
        running.outcome->digests[index] = apply(index, step->count, views);
        return;
    }
    device_enqueue(index, step->count, buffers, views);
    if (!codelet->asynchronous)
        device_finish();
}

static void submit_from_callback(void *step)
{
    submit_task(step);
}

static void set_operands(struct starpu_task *task, const struct step *step)
{
    task->nbuffers = (int)step->count + step->oversize;
    if (task->nbuffers > STARPU_NMAXBUFS) {
        task->dyn_handles = calloc(task->nbuffers, sizeof(starpu_data_handle_t));
        task->dyn_modes = calloc(task->nbuffers, sizeof *task->dyn_modes);
        REQUIRE(task->dyn_handles && task->dyn_modes);
    }
    for (unsigned k = 0; k < step->count; k++) {
        STARPU_TASK_SET_HANDLE(task, handle_of(step->operands[k]), k);
        STARPU_TASK_SET_MODE(task, access_modes[step->operands[k].effect], k);
    }
    if (step->oversize) {
        STARPU_TASK_SET_HANDLE(task, oversize_operand, step->count);
        STARPU_TASK_SET_MODE(task, STARPU_R, step->count);
    }
}

static bool is_declared_later(int index)
{
    const struct step *steps = running.program->steps;
    for (int later = index + 1; later < running.program->step_count; later++)
        if (steps[later].link == BY_DECLARATION && steps[later].after == index)
            return true;
    return false;
}

static void set_links(struct starpu_task *task, const struct step *step)
{
    task->use_tag = 1;
    task->tag_id = tag_of(index_of(step));
    if (step->link == BY_TAG)
        starpu_tag_declare_deps(task->tag_id, 1, tag_of(step->after));
    if (step->link == BY_DECLARATION)
        starpu_task_declare_deps_array(task, 1, &kept[step->after]);
    if (is_declared_later(index_of(step))) {
        task->destroy = 0;
        kept[index_of(step)] = task;
    }
    if (step[1].link == BY_CALLBACK) {
        task->callback_func = submit_from_callback;
        task->callback_arg = (void *)&step[1];
    }
}

void submit_task(const struct step *step)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelets[step->codelet];
    task->cl_arg = (void *)step;
    set_operands(task, step);
    if (step->place != ANYWHERE)
        task->where = workers_for(step->place) == STARPU_CPU_WORKER ? STARPU_CPU : STARPU_OPENCL;
    if (step->oversize && running.for_peer)
        task->where = STARPU_CPU;
    task->execute_on_a_specific_worker = step->pinned;
    task->workerid = step->pinned ? worker_for(step) : 0;
    task->priority = step->priority;
    task->synchronous = step->blocking;
    task->sequential_consistency = !step->explicit_only;
    task->sched_data = note_of(step);
    set_links(task, step);
    if (step->ending != PROMPT && !step->kernel_defers)
        starpu_task_end_dep_add(task, 1); /* StarPU would miss a tag that is set after this */
    REQUIRE(starpu_task_submit(task) == 0);
}

static atomic_bool holding;

static void hold(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    for (holding = true; holding;)
        nap(50);
}

static void do_nothing(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
}

void wait_beside_kernel(const struct step *step)
{
    static struct starpu_codelet holder = {.name = "hold", .opencl_funcs = {hold}};
    static struct starpu_codelet on_core = {.name = "nothing", .cpu_funcs = {do_nothing}};
    if (starpu_cpu_worker_get_count() == 0 || starpu_opencl_worker_get_count() == 0)
        return;
    const starpu_tag_t tag = tag_of(index_of(step));
    starpu_tag_declare_deps(tag, 1, tag_of(step->after));
    REQUIRE(starpu_task_insert(&holder, STARPU_TAG, tag, 0) == 0);
    while (!holding)
        nap(50);
    struct starpu_task *task = starpu_task_create();
    task->cl = &on_core;
    task->detach = 0;
    REQUIRE(starpu_task_submit(task) == 0);
    REQUIRE(starpu_task_wait(task) == 0);
    holding = false;
}

/* The handles are left registered, as they are in many programs. */
void submit_last_tasks(void)
{
    static struct starpu_codelet writer = {.name = "last",
                                           .cpu_funcs = {do_nothing},
                                           .opencl_funcs = {do_nothing},
                                           .nbuffers = 1,
                                           .modes = {STARPU_W}};
    static unsigned memory[8][MAX_LENGTH];
    for (size_t i = 0; i < sizeof memory / sizeof *memory; i++) {
        starpu_data_handle_t handle;
        starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)memory[i], MAX_LENGTH,
                                    sizeof(unsigned));
        const unsigned long long where =
            workers_for(DEVICE) == STARPU_CPU_WORKER ? STARPU_CPU : STARPU_OPENCL;
        REQUIRE(starpu_task_insert(&writer, STARPU_W, handle, STARPU_EXECUTE_WHERE, where, 0) == 0);
    }
}

void prepare_tasks(void)
{
    static const char *const names[CODELETS] = {"a", "b", "c", "d", "e"};
    for (int i = 0; i < MAX_STEPS; i++) {
        runs[i] = 0;
        kept[i] = NULL;
    }
    for (int i = 0; i < CODELETS; i++) {
        const enum sizing sizing = running.program->codelets[i].sizing;
        models[i] =
            (struct starpu_perfmodel){.type = STARPU_HISTORY_BASED,
                                      .symbol = names[i],
                                      .size_base = sizing == BY_SIZE_BASE ? size_base : NULL,
                                      .footprint = sizing == BY_FOOTPRINT ? footprint : NULL};
        codelets[i] = (struct starpu_codelet){
            .name = names[i],
            .cpu_funcs = {compute},
            .opencl_funcs = {compute},
            .opencl_flags = {running.program->codelets[i].asynchronous ? STARPU_OPENCL_ASYNC : 0},
            .nbuffers = STARPU_VARIABLE_NBUFFERS,
            .model = sizing == NO_MODEL ? NULL : &models[i]};
    }
    static char memory[5 << 18];
    starpu_vector_data_register(&oversize_operand, STARPU_MAIN_RAM, (uintptr_t)memory,
                                sizeof memory, 1);
    start_ending_thread();
}

void finish_tasks(void)
{
    REQUIRE(starpu_task_wait_for_all() == 0);
    stop_ending_thread();
    starpu_data_unregister(oversize_operand);
    for (int i = 0; i < MAX_STEPS; i++)
        if (kept[i])
            starpu_task_destroy(kept[i]);
}
