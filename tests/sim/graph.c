/* Submits a recorded task graph to StarPU in SimGrid mode. It knows nothing about any policy.
 * A task's true duration is revealed only once a worker has taken it. Until then the performance
 * model answers with the mean, as a fully calibrated history model would.
 *
 * usage: graph GRAPH KERNELS TILE FIRST_CALL_US GPU_FIRST SEED
 *   GRAPH      as record.c writes it, after a line "tile SIDE"; it is scaled to tiles of side TILE
 *   KERNELS    lines of: name core_us gpu_us (0 where a GPU cannot run it)
 *   GPU_FIRST  1 keeps every kernel that a GPU can run off the cores
 * prints: policy milliseconds */
#include <starpu.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_KERNELS = 64,
    MOST_DATA = 1 << 16
};
static const double CORE_NOISE = 0.08, GPU_NOISE = 0.03;

struct kernel {
    char name[64];
    double core_us, gpu_us;
    bool called[STARPU_NMAXWORKERS];
    struct starpu_perfmodel model;
    struct starpu_codelet codelet;
};

struct job {
    struct kernel *kernel;
    double jitter;
    bool taken;
};

static struct kernel kernels[MOST_KERNELS + 1];
static starpu_data_handle_t handles[MOST_DATA];
static double first_call_us;

static _Noreturn void fail(const char *what, const char *name)
{
    fprintf(stderr, "graph: %s %s\n", what, name);
    exit(2);
}

static double cost_us(struct starpu_task *task, unsigned worker, unsigned implementation)
{
    const struct job *job = task->prologue_callback_pop_arg;
    struct kernel *kernel = job->kernel;
    (void)implementation;
    if (starpu_worker_get_type(worker) == STARPU_CPU_WORKER)
        return kernel->core_us * (job->taken ? 1 + CORE_NOISE * job->jitter : 1);
    if (!job->taken)
        return kernel->gpu_us;
    const double loading_us = kernel->called[worker] ? 0 : first_call_us;
    kernel->called[worker] = true;
    return kernel->gpu_us * (1 + GPU_NOISE * job->jitter) + loading_us;
}

static void take(void *job)
{
    ((struct job *)job)->taken = true;
}

/* The next word of the line that strtok() is at. */
static const char *word(void)
{
    const char *next = strtok(NULL, " \n");
    if (!next)
        fail("a line is too short in", "the graph or the kernels");
    return next;
}

static double number(void)
{
    return strtod(word(), NULL);
}

static FILE *open_input(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        fail("cannot read", path);
    return file;
}

static void read_kernels(const char *path, bool gpu_first)
{
    FILE *file = open_input(path);
    char line[256];
    for (struct kernel *k = kernels; k < kernels + MOST_KERNELS && fgets(line, sizeof line, file);
         k++) {
        snprintf(k->name, sizeof k->name, "%s", strtok(line, " "));
        k->core_us = number();
        k->gpu_us = number();
        k->model = (struct starpu_perfmodel){
            .type = STARPU_PER_WORKER, .worker_cost_function = cost_us, .symbol = k->name};
        k->codelet =
            (struct starpu_codelet){.nbuffers = STARPU_VARIABLE_NBUFFERS,
                                    .model = &k->model,
                                    .name = k->name,
                                    .cpu_funcs = {gpu_first && k->gpu_us ? NULL : (void *)1},
                                    .cuda_funcs = {k->gpu_us ? (void *)1 : NULL},
                                    .cuda_flags = {STARPU_CUDA_ASYNC}};
    }
    fclose(file);
}

static starpu_data_handle_t *handle_named(const char *text)
{
    const long index = strtol(text, NULL, 10);
    if (index < 0 || index >= MOST_DATA)
        fail("there is no room for data", text);
    return &handles[index];
}

static void submit(void)
{
    struct job *job = calloc(1, sizeof *job);
    const char *name = word();
    if (!job)
        fail("out of memory for", name);
    for (job->kernel = kernels; strcmp(job->kernel->name, name) != 0; job->kernel++)
        if (!job->kernel->name[0])
            fail("this machine has no time for", name);
    job->jitter = 2 * drand48() - 1;

    struct starpu_task *task = starpu_task_create();
    task->cl = &job->kernel->codelet;
    task->priority = number();
    task->prologue_callback_pop_func = take;
    task->prologue_callback_pop_arg = job;
    for (const char *operand; (operand = strtok(NULL, " \n")); task->nbuffers++) {
        task->handles[task->nbuffers] = *handle_named(operand);
        task->modes[task->nbuffers] = (strchr(operand, 'r') ? STARPU_R : 0) |
                                      (strchr(operand, 'w') ? STARPU_W : 0) |
                                      (strchr(operand, 's') ? STARPU_SCRATCH : 0) |
                                      (strchr(operand, 'c') ? STARPU_COMMUTE : 0);
    }
    if (starpu_task_submit(task))
        fail("no worker can run", name);
}

static void register_data(double scale)
{
    starpu_data_handle_t *handle = handle_named(word());
    const size_t doubles = number() * scale / sizeof(double);
    const bool at_home = strcmp(word(), "home") == 0;
    starpu_vector_data_register(handle, at_home ? STARPU_MAIN_RAM : -1, at_home ? 4096 : 0, doubles,
                                sizeof(double));
}

static void play(FILE *graph, double tile)
{
    double scale = 1;
    for (char line[512]; fgets(line, sizeof line, graph);) {
        const char *verb = strtok(line, " \n");
        if (!verb)
            continue;
        if (strcmp(verb, "task") == 0) {
            submit();
        } else if (strcmp(verb, "wait") == 0) {
            starpu_task_wait_for_all();
        } else if (strcmp(verb, "tile") == 0) {
            const double recorded = number();
            scale = tile * tile / recorded / recorded;
        } else if (strcmp(verb, "data") == 0) {
            register_data(scale);
        } else if (strcmp(verb, "wont_use") == 0) {
            starpu_data_wont_use(*handle_named(word()));
        } else if (strcmp(verb, "unregister") == 0) {
            starpu_data_handle_t *handle = handle_named(word());
            starpu_data_unregister_submit(*handle);
            *handle = NULL;
        } else if (strcmp(verb, "window_min") == 0) {
            starpu_set_limit_min_submitted_tasks(number());
        } else if (strcmp(verb, "window_max") == 0) {
            starpu_set_limit_max_submitted_tasks(number());
        } else {
            fail("unknown line:", verb);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 7)
        fail("usage:", "graph GRAPH KERNELS TILE FIRST_CALL_US GPU_FIRST SEED");
    FILE *graph = open_input(argv[1]);
    read_kernels(argv[2], strcmp(argv[5], "1") == 0);
    first_call_us = strtod(argv[4], NULL);
    srand48(strtol(argv[6], NULL, 10));
    if (starpu_init(NULL))
        fail("cannot start", "StarPU");

    const double start_us = starpu_timing_now();
    play(graph, strtod(argv[3], NULL));
    fclose(graph);
    starpu_task_wait_for_all();
    for (int d = 0; d < MOST_DATA; d++)
        if (handles[d])
            starpu_data_unregister(handles[d]); /* results count once they are in main memory */
    printf("%s %.2f\n", starpu_sched_ctx_get_sched_policy(0)->policy_name,
           (starpu_timing_now() - start_us) / 1e3);
    starpu_shutdown();
    return 0;
}
