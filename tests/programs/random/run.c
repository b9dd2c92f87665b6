#include "tests/programs/random/run.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

const enum starpu_data_access_mode access_modes[EFFECTS] = {
    [READ] = STARPU_R,       [OVERWRITE] = STARPU_W,
    [UPDATE] = STARPU_RW,    [COMMUTE] = STARPU_RW | STARPU_COMMUTE,
    [REDUCE] = STARPU_REDUX, [SCRATCH] = STARPU_SCRATCH,
};

struct run running;
_Atomic int current_step = NO_STEP;

int index_of(const struct step *step)
{
    return (int)(step - running.program->steps);
}

enum starpu_worker_archtype workers_for(enum place place)
{
    const bool device = place == DEVICE || starpu_cpu_worker_get_count() == 0;
    return device && starpu_opencl_worker_get_count() ? STARPU_OPENCL_WORKER : STARPU_CPU_WORKER;
}

/* One of the place's workers, which the step picks. */
int worker_for(const struct step *step)
{
    const enum starpu_worker_archtype type = workers_for(step->place);
    return starpu_worker_get_by_type(type, index_of(step) % starpu_worker_get_count_by_type(type));
}

int node_for(const struct step *step)
{
    if (step->place == DEVICE)
        return (int)starpu_worker_get_memory_node(worker_for(step));
    return step->place == DISK && running.disk >= 0 ? running.disk : STARPU_MAIN_RAM;
}

void nap(unsigned us)
{
    if (us > 0)
        usleep(us);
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
    if (machine->disk) {
        running.disk = starpu_disk_register(&starpu_disk_unistd_ops, ".", STARPU_DISK_SIZE_MIN);
        REQUIRE(running.disk >= 0);
    }
    devices_start();
    return hook;
}

void run_on_starpu(struct outcome *outcome, const struct program *program)
{
    running = (struct run){program, outcome, -1, getenv("INCR_TEST_PEER") != NULL};
    const int hook = start_starpu(&program->machine);
    prepare_tasks();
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
    finish_tasks();
    devices_collect(outcome->digests);
    starpu_progression_hook_deregister(hook);
    if (program->ends_abruptly)
        submit_last_tasks();
    starpu_shutdown();
    devices_stop();
}
