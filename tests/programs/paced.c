/* A plain StarPU program whose tasks sleep, so that each device has a known speed however busy the
 * machine is. Each argument names a codelet, or is an option:
 *   --tasks=N          for each codelet (default 24)
 *   --cpu=US           a task's time on a core (default 2000)
 *   --opencl=US,US     the same on OpenCL devices 0 and 1 (default: they take no task)
 *   --slow-down        the later half of the tasks take eight times as long on the last device
 *   --chain            each task waits for the one before
 *   --overlap            the first task is tied to a core, and keeps it until the second starts
 *   --data=NAME        each task writes one small vector of that name, which may be empty
 *   --tracing=off      starts with tracing off, as Chameleon does
 *   --tracing=stop     stops tracing before the first task */
#include <starpu.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_CODELETS = 16
};

static long task_count = 24, cpu_us = 2000, opencl_us[2];
static bool slow_down, chain, overlap, stop_tracing;
static struct starpu_codelet codelets[MAX_CODELETS];
static int codelet_count;
static const char *data_name;
static starpu_data_handle_t data;
static atomic_long started;

static void await_starts(long count)
{
    while (overlap && started < count)
        usleep(100);
}

static void sleep_for_task(void *buffers[], void *late)
{
    (void)buffers;
    const int worker = starpu_worker_get_id();
    const bool on_cpu = starpu_worker_get_type(worker) == STARPU_CPU_WORKER;
    const long time_us = on_cpu ? cpu_us : opencl_us[starpu_worker_get_devid(worker) % 2];
    const int devices = starpu_opencl_worker_get_count();
    const bool on_last = on_cpu ? !devices : starpu_worker_get_devid(worker) == devices - 1;
    started += overlap;
    await_starts(2);
    if (time_us)
        usleep(late && on_last ? 8 * time_us : time_us);
}

static void read_argument(const char *word)
{
    const char *value = strchr(word, '=');
    char *rest = NULL;
    const long number = value ? strtol(value + 1, &rest, 10) : 0;
    if (strncmp(word, "--tasks=", 8) == 0) {
        task_count = number;
    } else if (strncmp(word, "--cpu=", 6) == 0) {
        cpu_us = number;
    } else if (rest && strncmp(word, "--opencl=", 9) == 0) {
        opencl_us[0] = number;
        opencl_us[1] = *rest ? strtol(rest + 1, NULL, 10) : number;
    } else if (strncmp(word, "--data=", 7) == 0) {
        data_name = word + 7;
    } else if (strcmp(word, "--slow-down") == 0) {
        slow_down = true;
    } else if (strcmp(word, "--chain") == 0) {
        chain = true;
    } else if (strcmp(word, "--overlap") == 0) {
        overlap = true;
    } else if (strcmp(word, "--tracing=off") == 0) {
        starpu_fxt_autostart_profiling(0);
    } else if (strcmp(word, "--tracing=stop") == 0) {
        stop_tracing = true;
    } else if (codelet_count < MAX_CODELETS) {
        codelets[codelet_count++].name = word;
    }
}

static bool run_tasks(struct starpu_codelet *codelet)
{
    codelet->cpu_funcs[0] = sleep_for_task;
    codelet->opencl_funcs[0] = opencl_us[0] ? sleep_for_task : NULL;
    codelet->nbuffers = data ? 1 : 0;
    codelet->modes[0] = data ? STARPU_RW : STARPU_NONE;
    for (long i = 0; i < task_count; i++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = codelet;
        task->cl_arg = slow_down && i >= task_count / 2 ? &slow_down : NULL;
        task->handles[0] = data;
        task->flops = 1e6;
        task->synchronous = chain;
        task->execute_on_a_specific_worker = overlap && !started;
        task->workerid = starpu_worker_get_by_type(STARPU_CPU_WORKER, 0);
        if (starpu_task_submit(task) != 0)
            return false;
        await_starts(1);
    }
    return true;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        read_argument(argv[i]);
    if (!codelet_count)
        read_argument("sleep");
    if (starpu_init(NULL) != 0)
        return EXIT_FAILURE;
    if (stop_tracing)
        starpu_fxt_stop_profiling();
    static int values[16];
    if (data_name)
        starpu_vector_data_register(&data, STARPU_MAIN_RAM, (uintptr_t)values, 16, sizeof *values);
    if (data_name && *data_name)
        starpu_data_set_name(data, data_name);
    bool submitted = true;
    for (int i = 0; i < codelet_count; i++)
        submitted &= run_tasks(&codelets[i]);
    starpu_task_wait_for_all();
    if (data)
        starpu_data_unregister(data);
    starpu_shutdown();
    return submitted ? EXIT_SUCCESS : EXIT_FAILURE;
}
