#include "tests/programs/random/run.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const enum starpu_data_access_mode modes[EFFECTS] = {
    [READ] = STARPU_R,       [OVERWRITE] = STARPU_W,
    [UPDATE] = STARPU_RW,    [COMMUTE] = STARPU_RW | STARPU_COMMUTE,
    [REDUCE] = STARPU_REDUX, [SCRATCH] = STARPU_SCRATCH,
};

_Atomic int current_step = NO_STEP;

static const struct program *program;
static struct outcome *outcome;
static int disk; /* its memory node, or -1 */

static struct starpu_codelet codelets[CODELETS];
static atomic_int runs[MAX_STEPS];
static starpu_data_handle_t acquired[MAX_STEPS];
static struct data {
    starpu_data_handle_t handle, parts[MAX_PARTS];
    uintptr_t on_disk;
} data[MAX_ARRAYS];

static int index_of(const struct step *step)
{
    return (int)(step - program->steps);
}

static starpu_tag_t tag_of(int step)
{
    return (starpu_tag_t)program->seed * MAX_STEPS + step;
}

static enum starpu_worker_archtype workers_for(enum place place)
{
    const bool device = place == DEVICE || starpu_cpu_worker_get_count() == 0;
    return device && starpu_opencl_worker_get_count() ? STARPU_OPENCL_WORKER : STARPU_CPU_WORKER;
}

/* One of the place's workers, which the step picks. */
static int worker_for(const struct step *step)
{
    const enum starpu_worker_archtype type = workers_for(step->place);
    return starpu_worker_get_by_type(type, index_of(step) % starpu_worker_get_count_by_type(type));
}

static int node_for(const struct step *step)
{
    if (step->place == DEVICE)
        return (int)starpu_worker_get_memory_node(worker_for(step));
    return step->place == DISK && disk >= 0 ? disk : STARPU_MAIN_RAM;
}

static starpu_data_handle_t handle_of(struct operand operand)
{
    return operand.part == WHOLE ? data[operand.array].handle
                                 : data[operand.array].parts[operand.part];
}

static void nap(unsigned us)
{
    if (us > 0)
        usleep(us);
}

static bool on_device(void)
{
    return starpu_worker_get_type(starpu_worker_get_id_check()) == STARPU_OPENCL_WORKER;
}

static struct view view_of(void *vector, enum effect effect)
{
    return (struct view){(unsigned *)STARPU_VECTOR_GET_PTR(vector), STARPU_VECTOR_GET_NX(vector),
                         effect};
}

static void compute(void *buffers[], void *argument)
{
    const struct step *step = argument;
    const struct codelet *codelet = &program->codelets[step->codelet];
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
        outcome->digests[index] = apply(index, step->count, views);
        return;
    }
    device_enqueue(index, step->count, buffers, views);
    if (!codelet->asynchronous)
        device_finish();
}

static void fold_buffers(unsigned count, void *buffers[])
{
    const struct view views[] = {view_of(buffers[0], UPDATE), view_of(buffers[count - 1], READ)};
    if (!on_device()) {
        fold(count, views);
        return;
    }
    device_enqueue(NO_STEP, count, buffers, views);
    device_finish();
}

static void clear(void *buffers[], void *argument)
{
    (void)argument;
    fold_buffers(1, buffers);
}

static void sum(void *buffers[], void *argument)
{
    (void)argument;
    fold_buffers(2, buffers);
}

static struct starpu_codelet clear_codelet = {.name = "clear",
                                              .cpu_funcs = {clear},
                                              .opencl_funcs = {clear},
                                              .nbuffers = 1,
                                              .modes = {STARPU_W}};
/* StarPU 1.3 refuses the commuting reduction that later ones ask for. */
static struct starpu_codelet sum_codelet = {
    .name = "sum",
    .cpu_funcs = {sum},
    .opencl_funcs = {sum},
    .nbuffers = 2,
    .modes = {STARPU_RW | (STARPU_MINOR_VERSION > 3 ? STARPU_COMMUTE : 0), STARPU_R}};

static void submit_task(const struct step *step);

static void submit_from_callback(void *step)
{
    submit_task(step);
}

static void submit_task(const struct step *step)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelets[step->codelet];
    task->cl_arg = (void *)step;
    task->nbuffers = (int)step->count;
    for (unsigned k = 0; k < step->count; k++) {
        task->handles[k] = handle_of(step->operands[k]);
        task->modes[k] = modes[step->operands[k].effect];
    }
    if (step->place != ANYWHERE)
        task->where = workers_for(step->place) == STARPU_CPU_WORKER ? STARPU_CPU : STARPU_OPENCL;
    task->execute_on_a_specific_worker = step->pinned;
    task->workerid = step->pinned ? worker_for(step) : 0;
    task->priority = step->priority;
    task->synchronous = step->blocking;
    task->sequential_consistency = !step->explicit_only;
    task->use_tag = 1;
    task->tag_id = tag_of(index_of(step));
    if (step->link == BY_TAG)
        starpu_tag_declare_deps(task->tag_id, 1, tag_of(step->after));
    if (step[1].link == BY_CALLBACK) {
        task->callback_func = submit_from_callback;
        task->callback_arg = (void *)&step[1];
    }
    REQUIRE(starpu_task_submit(task) == 0);
}

static void use_and_release(void *argument)
{
    const struct step *step = argument;
    starpu_data_handle_t handle = acquired[index_of(step)];
    if (step->place == HOST) {
        const struct view view = view_of(starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM),
                                         step->operands[0].effect);
        outcome->digests[index_of(step)] = apply(index_of(step), 1, &view);
    }
    starpu_data_release_on_node(handle, node_for(step));
}

static void acquire(const struct step *step)
{
    starpu_data_handle_t handle = acquired[index_of(step)] = handle_of(step->operands[0]);
    const enum starpu_data_access_mode mode = modes[step->operands[0].effect];
    if (step->action == ACQUIRE_CB) {
        REQUIRE(starpu_data_acquire_on_node_cb(handle, node_for(step), mode, use_and_release,
                                               (void *)step) == 0);
        return;
    }
    REQUIRE(starpu_data_acquire_on_node(handle, node_for(step), mode) == 0);
    use_and_release((void *)step);
}

static void register_array(int array)
{
    const struct array *shape = &program->arrays[array];
    struct data *entry = &data[array];
    int home = shape->home == HOST ? STARPU_MAIN_RAM : -1;
    uintptr_t memory = shape->home == HOST ? (uintptr_t)outcome->values[array] : 0;
    if (shape->home == DISK && disk >= 0) {
        home = disk;
        memory = entry->on_disk = starpu_malloc_on_node(disk, shape->length * sizeof(unsigned));
        REQUIRE(memory);
    }
    starpu_vector_data_register(&entry->handle, home, memory, shape->length, sizeof(unsigned));
    starpu_data_set_reduction_methods(entry->handle, &sum_codelet, &clear_codelet);
}

static void unregister_array(int array)
{
    starpu_data_unregister(data[array].handle);
    if (data[array].on_disk)
        starpu_free_on_node(disk, data[array].on_disk,
                            program->arrays[array].length * sizeof(unsigned));
    data[array] = (struct data){0};
}

/* Fills an array whose home is not the outcome's memory, or reads it back. */
static void exchange(int array, enum starpu_data_access_mode mode)
{
    if (program->arrays[array].home == HOST)
        return;
    starpu_data_handle_t handle = data[array].handle;
    REQUIRE(starpu_data_acquire_on_node(handle, STARPU_MAIN_RAM, mode) == 0);
    void *theirs = starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM);
    void *ours = outcome->values[array];
    memcpy(mode == STARPU_W ? theirs : ours, mode == STARPU_W ? ours : theirs,
           program->arrays[array].length * sizeof(unsigned));
    starpu_data_release_on_node(handle, STARPU_MAIN_RAM);
}

static void change_data(enum action action, int array)
{
    struct data *entry = &data[array];
    const unsigned parts = program->arrays[array].parts;
    static struct starpu_data_filter filters[MAX_PARTS + 1];
    filters[parts] =
        (struct starpu_data_filter){.filter_func = starpu_vector_filter_block, .nchildren = parts};
    switch (action) {
    case INVALIDATE:
        starpu_data_invalidate(entry->handle);
        break;
    case INVALIDATE_SUBMIT:
        starpu_data_invalidate_submit(entry->handle);
        break;
    case PARTITION:
        starpu_data_partition(entry->handle, &filters[parts]);
        for (unsigned i = 0; i < parts; i++)
            entry->parts[i] = starpu_data_get_child(entry->handle, i);
        break;
    case UNPARTITION:
        starpu_data_unpartition(entry->handle, STARPU_MAIN_RAM);
        break;
    case PLAN:
        starpu_data_partition_plan(entry->handle, &filters[parts], entry->parts);
        break;
    case PARTITION_SUBMIT:
        starpu_data_partition_submit(entry->handle, parts, entry->parts);
        break;
    case UNPARTITION_SUBMIT:
        starpu_data_unpartition_submit(entry->handle, parts, entry->parts, -1);
        break;
    case CLEAN_PLAN:
        starpu_data_partition_clean(entry->handle, parts, entry->parts);
        break;
    default:
        /* Memory of the program's own can be used again only when StarPU has let go of it. */
        if (program->arrays[array].home == ANYWHERE)
            starpu_data_unregister_submit(entry->handle);
        else
            unregister_array(array);
        register_array(array);
    }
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

static void wait_beside_kernel(const struct step *step)
{
    static struct starpu_codelet on_device = {.name = "hold", .opencl_funcs = {hold}};
    static struct starpu_codelet on_core = {.name = "nothing", .cpu_funcs = {do_nothing}};
    if (starpu_cpu_worker_get_count() == 0 || starpu_opencl_worker_get_count() == 0)
        return;
    const starpu_tag_t tag = tag_of(index_of(step));
    starpu_tag_declare_deps(tag, 1, tag_of(step->after));
    REQUIRE(starpu_task_insert(&on_device, STARPU_TAG, tag, 0) == 0);
    while (!holding)
        nap(50);
    struct starpu_task *task = starpu_task_create();
    task->cl = &on_core;
    task->detach = 0;
    REQUIRE(starpu_task_submit(task) == 0);
    REQUIRE(starpu_task_wait(task) == 0);
    holding = false;
}

static void take_step(const struct step *step)
{
    const struct operand operand = step->operands[0];
    switch (step->action) {
    case TASK:
        if (step->link != BY_CALLBACK)
            submit_task(step);
        break;
    case ACQUIRE:
    case ACQUIRE_CB:
        acquire(step);
        break;
    case PREFETCH:
        REQUIRE(starpu_data_prefetch_on_node(handle_of(operand), node_for(step), 1) == 0);
        break;
    case WONT_USE:
        starpu_data_wont_use(handle_of(operand));
        break;
    case WAIT_FOR_TAG:
        REQUIRE(starpu_tag_wait(tag_of(step->after)) == 0);
        break;
    case WAIT_FOR_ALL:
        REQUIRE(starpu_task_wait_for_all() == 0);
        break;
    case WAIT_BESIDE_KERNEL:
        wait_beside_kernel(step);
        break;
    case PAUSE:
        starpu_pause();
        break;
    case RESUME:
        nap(200);
        starpu_resume();
        break;
    default:
        change_data(step->action, operand.array);
    }
}

/* Polling workers would take the cores from those that have work, on a machine with few. */
static unsigned rest(void *unused)
{
    (void)unused;
    static _Thread_local unsigned polls;
    if (++polls % 8 == 0)
        nap(20);
    return 1;
}

static void set_variable(const char *name, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    REQUIRE((value < 0 ? unsetenv(name) : setenv(name, text, 1)) == 0);
}

static int start_starpu(const struct machine *machine)
{
    set_variable("STARPU_NCPU", machine->cores);
    set_variable("STARPU_NOPENCL", machine->devices);
    set_variable("STARPU_OPENCL_PIPELINE", machine->pipeline);
    set_variable("STARPU_LIMIT_OPENCL_MEM", machine->small_devices ? 1 : -1);
    set_variable("STARPU_LIMIT_CPU_MEM", machine->small_host ? 1 : -1);
    set_variable("STARPU_MINIMUM_CLEAN_BUFFERS", machine->tidy ? -1 : 0);
    const int error = starpu_init(NULL);
    REQUIRE(error == 0 || error == -ENODEV);
    if (error || (machine->devices > 0 && starpu_opencl_worker_get_count() == 0))
        exit(NO_DEVICE_STATUS);
    const int hook = starpu_progression_hook_register(rest, NULL);
    REQUIRE(hook >= 0);
    disk = -1;
    if (machine->disk) {
        disk = starpu_disk_register(&starpu_disk_unistd_ops, ".", STARPU_DISK_SIZE_MIN);
        REQUIRE(disk >= 0);
    }
    devices_start();
    return hook;
}

/* The handles are left registered, as they are in many programs. */
static void submit_last_tasks(void)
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

static void make_codelets(void)
{
    static const char *const names[CODELETS] = {"a", "b", "c", "d", "e"};
    for (int i = 0; i < CODELETS; i++) {
        codelets[i] = (struct starpu_codelet){
            .name = names[i],
            .cpu_funcs = {compute},
            .opencl_funcs = {compute},
            .opencl_flags = {program->codelets[i].asynchronous ? STARPU_OPENCL_ASYNC : 0},
            .nbuffers = STARPU_VARIABLE_NBUFFERS};
    }
}

void run_on_starpu(struct outcome *result, const struct program *given)
{
    program = given, outcome = result;
    const int hook = start_starpu(&program->machine);
    make_codelets();
    for (int i = 0; i < MAX_STEPS; i++)
        runs[i] = 0;
    for (int array = 0; array < program->array_count; array++) {
        register_array(array);
        exchange(array, STARPU_W);
    }
    for (current_step = 0; current_step < program->step_count; current_step++)
        take_step(&program->steps[current_step]);
    current_step = NO_STEP;
    for (int array = 0; array < program->array_count; array++) {
        exchange(array, STARPU_R);
        unregister_array(array);
    }
    REQUIRE(starpu_task_wait_for_all() == 0);
    devices_collect(outcome->digests);
    starpu_progression_hook_deregister(hook);
    if (program->ends_abruptly)
        submit_last_tasks();
    starpu_shutdown();
    devices_stop();
}
