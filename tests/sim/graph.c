/* Usage: graph GRAPH [TIMELINE]
 * Submits a task graph to the simulating StarPU, and prints the figures of watch.h. It knows
 * nothing about any policy. A task's true duration is revealed only once a worker has taken it.
 * Until then the performance model answers with the mean, as a calibrated history model would.
 *
 * GRAPH has one statement a line. These describe the machine, and come first:
 *
 *   kernel NAME CORE_US GPU_US MEAN   0 us: it cannot run there. Given a MEAN other than 0, the
 *                                     model takes that for each task's `us`.
 *   first_call_us N, launch_us N      what a GPU adds to a kernel's first task, and to one with
 * `us` machine_tile SIDE, seed N disk FOLDER GBS LATENCY_US
 *
 * These are the program. An OPERAND is ID:MODE, of r, w, c (commute), s (scratch) and x (reduce).
 *
 *   tile SIDE                         data is scaled from tiles of this side to the machine's
 *   data ID BYTES home|disk|temporary
 *   task KERNEL PRIORITY OPERAND... SETTING...
 *       us=N                          multiplies the kernel's times
 *       flops=N size=N shape=N        the task's flops, and its model's size_base and footprint
 *       id=N follows=N,...            declared dependencies
 *       tag=N after=N,...             the same, by tags
 *       then=N                        its callback plays the next N lines
 *   thread N                          another thread plays the next N lines
 *   switch OPERAND...                 a recorded change between a datum and its parts
 *   partition ID FIRST COUNT          plans parts, whose IDs count from FIRST
 *   unpartition ID FIRST COUNT
 *   hold US OPERAND...                acquires them with callbacks, as messages do, and releases
 *                                     them US after it has them all
 *   acquire_r ID, acquire_w ID, wont_use ID, invalidate ID, unregister ID
 *   window_min N, window_max N, sleep US, wait */
#include "disk.h"
#include "watch.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_KERNELS = 64,
    MOST_IDS = 1 << 16,
    MOST_OPERANDS = 1024,
    MOST_THREADS = 16
};
static const double CORE_NOISE = 0.08, GPU_NOISE = 0.03;
static const double CORE_SUM_BYTES_PER_US = 5e3, GPU_SUM_BYTES_PER_US = 2e5;

struct kernel {
    const char *name;
    double core_us, gpu_us, mean_work;
    bool called[STARPU_NMAXWORKERS];
    struct starpu_perfmodel model;
    struct starpu_codelet codelet;
};

struct job {
    struct watched watched;
    struct kernel *kernel;
    double work, launch_us, jitter;
    size_t size;
    uint32_t shape;
    bool taken;
};

struct datum {
    starpu_data_handle_t handle;
    struct value *value; /* NULL for a part, whose memory is its parent's */
    bool written;
};

struct operands {
    int count;
    struct datum *data[MOST_OPERANDS];
    enum starpu_data_access_mode modes[MOST_OPERANDS];
};

struct line {
    char *rest; /* the words not yet read */
    int task_number;
    double jitter;
    int nested; /* how many of the next lines a callback or a thread plays */
};

struct hold {
    double us;
    int count, acquired;
    starpu_data_handle_t handles[];
};

static struct kernel kernels[MOST_KERNELS];
static struct datum data[MOST_IDS];
static struct starpu_task *named_tasks[MOST_IDS];
static starpu_pthread_t threads[MOST_THREADS];
static struct line *lines;
static int line_count, kernel_count, thread_count, disk_node = -1;
static double first_call_us, launch_us, machine_tile, scale = 1;

static void play(struct line *first, int count);

static _Noreturn void fail(const char *what, const char *name)
{
    fprintf(stderr, "graph: %s %s\n", what, name);
    exit(2);
}

static void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        fail("out of", "memory");
    return memory;
}

static char *optional_word(struct line *line)
{
    return strtok_r(line->rest, " \r\n", &line->rest);
}

static char *word(struct line *line)
{
    char *next = optional_word(line);
    if (!next)
        fail("a line is too short in", "the graph");
    return next;
}

static double number(struct line *line)
{
    return strtod(word(line), NULL);
}

static long id_in(const char *text)
{
    const long id = strtol(text, NULL, 10);
    if (id < 0 || id >= MOST_IDS)
        fail("there is no room for the ID", text);
    return id;
}

static struct datum *datum_in(const char *text)
{
    struct datum *datum = &data[id_in(text)];
    if (!datum->handle)
        fail("there is no datum", text);
    return datum;
}

static double cost_us(struct starpu_task *task, unsigned worker, unsigned implementation)
{
    const struct job *job = task->prologue_callback_pop_arg;
    struct kernel *kernel = job->kernel;
    const double work = !job->taken && kernel->mean_work ? kernel->mean_work : job->work;
    (void)implementation;
    if (starpu_worker_get_type(worker) == STARPU_CPU_WORKER)
        return work * kernel->core_us * (job->taken ? 1 + CORE_NOISE * job->jitter : 1);
    const double gpu_us = job->launch_us + work * kernel->gpu_us;
    if (!job->taken)
        return gpu_us;
    const double loading_us = kernel->called[worker] ? 0 : first_call_us;
    kernel->called[worker] = true;
    return gpu_us * (1 + GPU_NOISE * job->jitter) + loading_us;
}

static void take(void *job)
{
    ((struct job *)job)->taken = true;
}

static size_t size_of(struct starpu_task *task, unsigned implementation)
{
    (void)implementation;
    return ((const struct job *)task->prologue_callback_pop_arg)->size;
}

static uint32_t shape_of(struct starpu_task *task)
{
    return ((const struct job *)task->prologue_callback_pop_arg)->shape;
}

static void define_kernel(struct line *line)
{
    if (kernel_count == MOST_KERNELS)
        fail("there is no room for the kernel", word(line));
    struct kernel *k = &kernels[kernel_count++];
    k->name = word(line);
    k->core_us = number(line);
    k->gpu_us = number(line);
    k->mean_work = number(line);
    k->model = (struct starpu_perfmodel){
        .type = STARPU_PER_WORKER, .worker_cost_function = cost_us, .symbol = k->name};
    k->codelet = (struct starpu_codelet){.nbuffers = STARPU_VARIABLE_NBUFFERS,
                                         .model = &k->model,
                                         .name = k->name,
                                         .cpu_funcs = {k->core_us ? (void *)1 : NULL},
                                         .cuda_funcs = {k->gpu_us ? (void *)1 : NULL},
                                         .cuda_flags = {STARPU_CUDA_ASYNC}};
}

static struct kernel *kernel_named(const char *name)
{
    for (int k = 0; k < kernel_count; k++)
        if (strcmp(kernels[k].name, name) == 0)
            return &kernels[k];
    fail("this machine has no time for", name);
}

static double sum_us(struct starpu_task *task, unsigned worker, unsigned implementation)
{
    const size_t bytes = starpu_data_get_size(STARPU_TASK_GET_HANDLE(task, 0));
    (void)implementation;
    return starpu_worker_get_type(worker) == STARPU_CPU_WORKER
               ? 1 + bytes / CORE_SUM_BYTES_PER_US
               : launch_us + bytes / GPU_SUM_BYTES_PER_US;
}

/* StarPU calls this one even in simulation. */
static void clear(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
}

static void allow_reduction(starpu_data_handle_t handle)
{
    static struct starpu_perfmodel model = {
        .type = STARPU_PER_WORKER, .worker_cost_function = sum_us, .symbol = "sum"};
    static struct starpu_codelet sum = {.name = "sum",
                                        .model = &model,
                                        .cpu_funcs = {(void *)1},
                                        .cuda_funcs = {(void *)1},
                                        .nbuffers = 2,
                                        .modes = {STARPU_RW | STARPU_COMMUTE, STARPU_R}};
    static struct starpu_codelet zero = {.name = "zero",
                                         .model = &model,
                                         .cpu_funcs = {clear},
                                         .cuda_funcs = {clear},
                                         .nbuffers = 1,
                                         .modes = {STARPU_W}};
    starpu_data_set_reduction_methods(handle, &sum, &zero);
}

/* Returns the word after the operands. A recording may read what its program had filled in unseen,
 * and StarPU refuses to read a temporary that has no value. */
static char *read_operands(struct line *line, struct operands *operands)
{
    char *text;
    for (operands->count = 0; (text = optional_word(line)) && strchr(text, ':');) {
        if (operands->count == MOST_OPERANDS)
            fail("there is no room for the operand", text);
        struct datum *datum = operands->data[operands->count] = datum_in(text);
        operands->modes[operands->count++] =
            (strchr(text, 'r') && datum->written ? STARPU_R : 0) |
            (strchr(text, 'w') ? STARPU_W : 0) | (strchr(text, 's') ? STARPU_SCRATCH : 0) |
            (strchr(text, 'c') ? STARPU_COMMUTE : 0) | (strchr(text, 'x') ? STARPU_REDUX : 0);
        datum->written |= strpbrk(text, "wx") != NULL;
        if (strchr(text, 'x'))
            allow_reduction(datum->handle);
    }
    return text;
}

static struct starpu_task *create_task(struct starpu_codelet *codelet,
                                       const struct operands *operands)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->nbuffers = operands->count;
    if (operands->count > STARPU_NMAXBUFS) {
        task->dyn_handles = allocate(operands->count * sizeof(starpu_data_handle_t));
        task->dyn_modes = allocate(operands->count * sizeof *task->dyn_modes);
    }
    for (int i = 0; i < operands->count; i++) {
        STARPU_TASK_SET_HANDLE(task, operands->data[i]->handle, i);
        STARPU_TASK_SET_MODE(task, operands->modes[i], i);
    }
    return task;
}

static void watch_values(struct watched *watched, const struct operands *operands)
{
    watched->values = allocate(operands->count * sizeof(struct value *));
    for (int i = 0; i < operands->count; i++) {
        struct value *value = operands->data[i]->value;
        if (value && !(operands->modes[i] & STARPU_SCRATCH)) {
            watched->values[watched->value_count++] = value;
            value->users++;
        }
    }
}

static void play_nested(void *argument)
{
    struct line *line = argument;
    play(line + 1, line->nested);
}

static void declare_tasks(struct starpu_task *task, char *list)
{
    for (const char *id; (id = strsep(&list, ","));) {
        if (!named_tasks[id_in(id)])
            fail("there is no task", id);
        starpu_task_declare_deps(task, 1, named_tasks[id_in(id)]);
    }
}

static void declare_tags(const struct starpu_task *task, char *list)
{
    for (const char *id; (id = strsep(&list, ","));)
        starpu_tag_declare_deps(task->tag_id, 1, (starpu_tag_t)id_in(id));
}

static void apply_setting(struct line *line, struct starpu_task *task, char *text)
{
    struct job *job = task->prologue_callback_pop_arg;
    const char *key = strsep(&text, "=");
    if (!text)
        fail("there is no value for", key);
    const double value = strtod(text, NULL);
    if (strcmp(key, "us") == 0) {
        job->work = value;
        job->launch_us = launch_us;
    } else if (strcmp(key, "flops") == 0) {
        task->flops = value;
    } else if (strcmp(key, "size") == 0) {
        job->size = value;
        job->kernel->model.size_base = size_of;
    } else if (strcmp(key, "shape") == 0) {
        job->shape = value;
        job->kernel->model.footprint = shape_of;
    } else if (strcmp(key, "id") == 0) {
        named_tasks[id_in(text)] = task;
        task->destroy = 0;
    } else if (strcmp(key, "follows") == 0) {
        declare_tasks(task, text);
    } else if (strcmp(key, "tag") == 0) {
        task->use_tag = 1;
        task->tag_id = id_in(text);
    } else if (strcmp(key, "after") == 0) {
        declare_tags(task, text);
    } else if (strcmp(key, "then") == 0) {
        line->nested = value;
        task->callback_func = play_nested;
        task->callback_arg = line;
    } else {
        fail("unknown setting", key);
    }
}

static void submit_task(struct line *line)
{
    struct operands operands;
    struct job *job = allocate(sizeof *job);
    job->kernel = kernel_named(word(line));
    job->work = 1;
    job->jitter = line->jitter;
    job->watched = (struct watched){
        .codelet = job->kernel->name, .number = line->task_number, .priority = number(line)};
    char *setting = read_operands(line, &operands);
    watch_values(&job->watched, &operands);

    struct starpu_task *task = create_task(&job->kernel->codelet, &operands);
    task->priority = job->watched.priority;
    task->prologue_callback_pop_func = take;
    task->prologue_callback_pop_arg = job;
    for (; setting; setting = optional_word(line))
        apply_setting(line, task, setting);
    if (starpu_task_submit(task))
        fail("no worker can run", job->kernel->name);
}

/* As StarPU switches between a datum and its parts: on no worker, through main memory. */
static void submit_switch(struct line *line)
{
    static int main_memory[MOST_OPERANDS];
    static struct starpu_codelet codelet = {.where = STARPU_NOWHERE,
                                            .nbuffers = STARPU_VARIABLE_NBUFFERS,
                                            .name = "data_partition_switch",
                                            .specific_nodes = 1,
                                            .dyn_nodes = main_memory};
    struct operands operands;
    read_operands(line, &operands);
    if (starpu_task_submit(create_task(&codelet, &operands)))
        fail("cannot submit", "a switch");
}

static struct value *new_value(size_t bytes)
{
    struct value *value = allocate(sizeof *value);
    value->bytes = bytes;
    return value;
}

static void register_data(struct line *line)
{
    struct datum *datum = &data[id_in(word(line))];
    const size_t doubles = number(line) * scale / sizeof(double);
    const char *home = word(line);
    datum->written = strcmp(home, "temporary") != 0;
    const int node = strcmp(home, "disk") == 0 ? disk_node : STARPU_MAIN_RAM;
    starpu_vector_data_register(&datum->handle, datum->written ? node : -1,
                                datum->written ? 4096 : 0, doubles ? doubles : 1, sizeof(double));
    datum->value = new_value(starpu_data_get_size(datum->handle));
    if (datum->written)
        watch_create(datum->value);
}

/* Returns the first part. */
static struct datum *read_parts(struct line *line, int *count)
{
    const char *first = word(line);
    *count = number(line);
    if (*count < 1 || *count > MOST_OPERANDS || id_in(first) + *count > MOST_IDS)
        fail("there is no room for the parts from", first);
    return &data[id_in(first)];
}

static void partition(struct line *line)
{
    starpu_data_handle_t parent = datum_in(word(line))->handle, handles[MOST_OPERANDS];
    int count;
    struct datum *parts = read_parts(line, &count);
    struct starpu_data_filter filter = {.filter_func = starpu_vector_filter_block,
                                        .nchildren = count};
    starpu_data_partition_plan(parent, &filter, handles);
    for (int i = 0; i < count; i++)
        parts[i] = (struct datum){.handle = handles[i], .written = true};
}

static void unpartition(struct line *line)
{
    starpu_data_handle_t parent = datum_in(word(line))->handle, handles[MOST_OPERANDS];
    int count;
    struct datum *parts = read_parts(line, &count);
    for (int i = 0; i < count; i++) {
        handles[i] = parts[i].handle;
        parts[i].handle = NULL;
    }
    starpu_data_partition_clean(parent, count, handles);
}

static void *release_later(void *argument)
{
    struct hold *hold = argument;
    starpu_usleep(hold->us);
    for (int i = 0; i < hold->count; i++)
        starpu_data_release(hold->handles[i]);
    free(hold);
    return NULL;
}

static void count_acquired(void *argument)
{
    struct hold *hold = argument;
    starpu_pthread_t thread;
    if (++hold->acquired == hold->count &&
        starpu_pthread_create(&thread, NULL, release_later, hold))
        fail("cannot start", "a thread");
}

static void hold_data(struct line *line)
{
    struct operands operands;
    const double us = number(line);
    read_operands(line, &operands);
    if (!operands.count)
        fail("there is nothing to", "hold");
    struct hold *hold = allocate(sizeof *hold + operands.count * sizeof(starpu_data_handle_t));
    *hold = (struct hold){.us = us, .count = operands.count};
    for (int i = 0; i < operands.count; i++) {
        hold->handles[i] = operands.data[i]->handle;
        starpu_data_acquire_cb(hold->handles[i], operands.modes[i], count_acquired, hold);
    }
}

static void *run_thread(void *line)
{
    play_nested(line);
    return NULL;
}

static void start_thread(struct line *line)
{
    line->nested = number(line);
    if (thread_count == MOST_THREADS ||
        starpu_pthread_create(&threads[thread_count++], NULL, run_thread, line))
        fail("cannot start", "a thread");
}

static void add_disk(struct line *line)
{
    const char *folder = word(line);
    const double bytes_per_us = number(line) * 1e3;
    disk_node = disk_register(folder, bytes_per_us, number(line));
    if (disk_node < 0)
        fail("cannot make a disk in", folder);
}

static void act_on_datum(const char *verb, struct datum *datum)
{
    if (strcmp(verb, "acquire_r") == 0 || strcmp(verb, "acquire_w") == 0) {
        const int writing = datum->written ? STARPU_RW : STARPU_W;
        starpu_data_acquire(datum->handle, strcmp(verb, "acquire_r") == 0 ? STARPU_R : writing);
        starpu_data_release(datum->handle);
        datum->written = true;
    } else if (strcmp(verb, "wont_use") == 0) {
        starpu_data_wont_use(datum->handle);
    } else if (strcmp(verb, "invalidate") == 0 && datum->value) {
        starpu_data_invalidate_submit(datum->handle);
        watch_drop(datum->value);
        datum->value = new_value(datum->value->bytes);
        datum->written = false;
    } else if (strcmp(verb, "unregister") == 0 && datum->value) {
        starpu_data_unregister_submit(datum->handle);
        watch_drop(datum->value);
        datum->handle = NULL;
    } else {
        fail("cannot play the line that starts with", verb);
    }
}

static void act_on_number(const char *verb, const char *text)
{
    const double value = strtod(text, NULL);
    if (strcmp(verb, "tile") == 0)
        scale = machine_tile * machine_tile / value / value;
    else if (strcmp(verb, "window_min") == 0)
        starpu_set_limit_min_submitted_tasks(value);
    else if (strcmp(verb, "window_max") == 0)
        starpu_set_limit_max_submitted_tasks(value);
    else if (strcmp(verb, "sleep") == 0)
        starpu_usleep(value);
    else
        act_on_datum(verb, datum_in(text));
}

static void wait_for_all(struct line *line)
{
    (void)line;
    starpu_task_wait_for_all();
}

static void play_line(struct line *line)
{
    static const struct {
        const char *verb;
        void (*play)(struct line *);
    } STATEMENTS[] = {{"task", submit_task},     {"data", register_data},
                      {"switch", submit_switch}, {"hold", hold_data},
                      {"partition", partition},  {"unpartition", unpartition},
                      {"thread", start_thread},  {"wait", wait_for_all}};
    const char *verb = optional_word(line);
    if (!verb)
        return;
    for (size_t i = 0; i < sizeof STATEMENTS / sizeof *STATEMENTS; i++) {
        if (strcmp(verb, STATEMENTS[i].verb) == 0) {
            STATEMENTS[i].play(line);
            return;
        }
    }
    act_on_number(verb, word(line));
}

static void play(struct line *first, int count)
{
    for (struct line *line = first; line < first + count; line += 1 + line->nested) {
        if (line >= lines + line_count)
            fail("a callback or a thread has too few lines in", "the graph");
        play_line(line);
    }
}

/* Returns false for a line of the program. */
static bool describe_machine(struct line *line)
{
    char verb[16] = "";
    int length = 0;
    sscanf(line->rest, "%15s%n", verb, &length);
    struct line rest = {.rest = line->rest + length};
    if (strcmp(verb, "kernel") == 0)
        define_kernel(&rest);
    else if (strcmp(verb, "disk") == 0)
        add_disk(&rest);
    else if (strcmp(verb, "first_call_us") == 0)
        first_call_us = number(&rest);
    else if (strcmp(verb, "launch_us") == 0)
        launch_us = number(&rest);
    else if (strcmp(verb, "machine_tile") == 0)
        machine_tile = number(&rest);
    else if (strcmp(verb, "seed") == 0)
        srand48(number(&rest));
    else
        return false;
    return true;
}

/* Returns the number of tasks. Their noise is drawn here, so that no policy can change it. */
static int read_graph(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        fail("cannot read", path);
    int task_count = 0, room = 0;
    for (;;) {
        struct line line = {0};
        if (getline(&line.rest, &(size_t){0}, file) < 0)
            break;
        if (!line_count && describe_machine(&line))
            continue;
        if (strncmp(line.rest, "task ", strlen("task ")) == 0) {
            line.task_number = ++task_count;
            line.jitter = 2 * drand48() - 1;
        }
        if (line_count == room) {
            room = 2 * room + 1024;
            struct line *more = realloc(lines, room * sizeof *lines);
            if (!more)
                fail("out of", "memory");
            lines = more;
        }
        lines[line_count++] = line;
    }
    fclose(file);
    return task_count;
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3)
        fail("usage:", "graph GRAPH [TIMELINE]");
    if (starpu_init(NULL))
        fail("cannot start", "StarPU");
    watch_begin(read_graph(argv[1]));
    play(lines, line_count);
    for (int t = 0; t < thread_count; t++)
        starpu_pthread_join(threads[t], NULL);
    starpu_task_wait_for_all();
    for (int d = 0; d < MOST_IDS; d++)
        if (data[d].handle)
            starpu_data_unregister(data[d].handle); /* results count once they are at home */
    watch_print_figures();
    if (argc == 3) {
        FILE *timeline = fopen(argv[2], "w");
        if (!timeline)
            fail("cannot write", argv[2]);
        watch_write_timeline(timeline);
        fclose(timeline);
    }
    starpu_shutdown();
    return 0;
}
