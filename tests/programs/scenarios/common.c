#include "tests/programs/scenarios/scenarios.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

atomic_long tasks_run, gate_entered, gate_open;

void require(bool holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    _exit(EXIT_FAILURE);
}

void await(const atomic_long *value, long least)
{
    while (*value < least)
        usleep(100);
}

/* A device works on a copy in main memory, since a kernel would have to be compiled. */
void add_to_vector(void *vector, int amount, bool keep)
{
    const size_t length = STARPU_VECTOR_GET_NX(vector), bytes = length * sizeof(int);
    const size_t offset = STARPU_VECTOR_GET_OFFSET(vector);
    const uintptr_t memory = STARPU_VECTOR_GET_DEV_HANDLE(vector);
    const unsigned node = starpu_worker_get_local_memory_node();
    const bool remote = starpu_node_get_kind(node) != STARPU_CPU_RAM;
    int *values = remote ? calloc(1, bytes) : (int *)STARPU_VECTOR_GET_PTR(vector);
    if (!values)
        abort();
    if (remote && keep)
        starpu_interface_copy(memory, offset, node, (uintptr_t)values, 0, STARPU_MAIN_RAM, bytes,
                              NULL);
    for (size_t i = 0; i < length; i++)
        values[i] = keep ? values[i] + amount : amount;
    if (remote) {
        starpu_interface_copy((uintptr_t)values, 0, STARPU_MAIN_RAM, memory, offset, node, bytes,
                              NULL);
        free(values);
    }
}

void add_one(void *buffers[], void *argument)
{
    (void)argument;
    add_to_vector(buffers[0], 1, true);
    tasks_run++;
}

static void set_one(void *buffers[], void *argument)
{
    (void)argument;
    add_to_vector(buffers[0], 1, false);
    tasks_run++;
}

static void do_nothing(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    tasks_run++;
}

static void wait_at_gate(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    gate_entered++;
    await(&gate_open, 1);
    tasks_run++;
}

struct starpu_codelet increment = {.name = "increment",
                                   .cpu_funcs = {add_one},
                                   .opencl_funcs = {add_one},
                                   .nbuffers = 1,
                                   .modes = {STARPU_RW}};
struct starpu_codelet overwrite = {
    .cpu_funcs = {set_one}, .opencl_funcs = {set_one}, .nbuffers = 1, .modes = {STARPU_W}};
struct starpu_codelet nothing = {.name = "nothing", .cpu_funcs = {do_nothing}};
struct starpu_codelet gate = {.name = "gate", .cpu_funcs = {wait_at_gate}};

struct counter counter_create(size_t length)
{
    int *values = calloc(length, sizeof *values);
    REQUIRE(values);
    starpu_data_handle_t handle;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)values, length,
                                sizeof *values);
    return (struct counter){handle, values, length};
}

void counter_expect(struct counter counter, int value)
{
    starpu_data_unregister(counter.handle);
    for (size_t i = 0; i < counter.length; i++)
        REQUIRE(counter.values[i] == value);
    free(counter.values);
}

struct starpu_task *task_on(struct starpu_codelet *codelet, starpu_data_handle_t handle)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->handles[0] = handle;
    return task;
}

void submit(struct starpu_task *task)
{
    REQUIRE(starpu_task_submit(task) == 0);
}

void submit_to_worker(struct starpu_task *task, int worker)
{
    task->execute_on_a_specific_worker = 1;
    task->workerid = worker;
    submit(task);
}

void submit_to_device(struct starpu_task *task)
{
    task->where = STARPU_OPENCL;
    submit(task);
}
