/* The tasks of a running program. */
#include "tests/programs/random/run.h"

#include <stdatomic.h>
#include <stdlib.h>

static struct starpu_codelet codelets[CODELETS];
static atomic_int runs[MAX_STEPS];
/* Those that a later task declares a dependency on, which must outlive their end. */
static struct starpu_task *kept[MAX_STEPS];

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

static void compute(void *buffers[], void *argument)
{
    const struct step *step = argument;
    const struct codelet *codelet = &running.program->codelets[step->codelet];
    const int index = index_of(step);
    if (runs[index]++ > 0)
        fail(index, "the task ran twice");
    if (step->after != NO_STEP && runs[step->after] == 0)
        fail(index, "the task ran too early");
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
    task->nbuffers = (int)step->count;
    if (task->nbuffers > STARPU_NMAXBUFS) {
        task->dyn_handles = calloc(task->nbuffers, sizeof(starpu_data_handle_t));
        task->dyn_modes = calloc(task->nbuffers, sizeof *task->dyn_modes);
        REQUIRE(task->dyn_handles && task->dyn_modes);
    }
    for (unsigned k = 0; k < step->count; k++) {
        STARPU_TASK_SET_HANDLE(task, handle_of(step->operands[k]), k);
        STARPU_TASK_SET_MODE(task, access_modes[step->operands[k].effect], k);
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
    task->execute_on_a_specific_worker = step->pinned;
    task->workerid = step->pinned ? worker_for(step) : 0;
    task->priority = step->priority;
    task->synchronous = step->blocking;
    task->sequential_consistency = !step->explicit_only;
    set_links(task, step);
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
        codelets[i] = (struct starpu_codelet){
            .name = names[i],
            .cpu_funcs = {compute},
            .opencl_funcs = {compute},
            .opencl_flags = {running.program->codelets[i].asynchronous ? STARPU_OPENCL_ASYNC : 0},
            .nbuffers = STARPU_VARIABLE_NBUFFERS};
    }
}

void finish_tasks(void)
{
    REQUIRE(starpu_task_wait_for_all() == 0);
    for (int i = 0; i < MAX_STEPS; i++)
        if (kept[i])
            starpu_task_destroy(kept[i]);
}
