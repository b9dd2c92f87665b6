/* Recursive tasks, which StarPU 1.4 calls bubbles: a task on a whole vector is replaced, as it
 * becomes ready, by tasks on the parts. Plain tasks on the whole come between. Exits
 * with 77 if StarPU has neither kind, and with 1 unless every such task was split and the values
 * are right. It also runs on a simulating StarPU. */
#include <starpu.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(STARPU_RECURSIVE_TASKS) || defined(STARPU_BUBBLE)
enum {
    PARTS = 4,
    LENGTH = 8 * PARTS,
    ROUNDS = 50
};

static starpu_data_handle_t whole, parts[PARTS];
static atomic_int splits;

/* The order of the amounts shows in the result. */
static unsigned advanced(unsigned value, uintptr_t amount)
{
    return 3 * value + (unsigned)amount;
}

static void advance(void *buffers[], void *amount)
{
    unsigned *values = (unsigned *)STARPU_VECTOR_GET_PTR(buffers[0]);
    for (size_t i = 0; i < STARPU_VECTOR_GET_NX(buffers[0]); i++)
        values[i] = advanced(values[i], (uintptr_t)amount);
}

static struct starpu_codelet plain = {.name = "plain",
                                      .cpu_funcs = {advance},
                                      .nbuffers = 1,
                                      .modes = {STARPU_RW},
                                      .model = &starpu_perfmodel_nop,
                                      .flags = STARPU_CODELET_SIMGRID_EXECUTE};

static void submit(struct starpu_codelet *codelet, starpu_data_handle_t handle, void *amount)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->handles[0] = handle;
    task->cl_arg = amount;
    if (starpu_task_submit(task) != 0)
        abort();
}

static void submit_parts(const struct starpu_task *task)
{
    splits++;
    for (int i = 0; i < PARTS; i++)
        submit(&plain, parts[i], task->cl_arg);
}

#ifdef STARPU_RECURSIVE_TASKS
static int always(struct starpu_task *task, void *argument, void **buffers)
{
    (void)task, (void)argument, (void)buffers;
    return 1;
}

static void split(struct starpu_task *task, void *argument, void **buffers)
{
    (void)argument, (void)buffers;
    submit_parts(task);
}

static void make_recursive(struct starpu_codelet *codelet)
{
    codelet->recursive_task_func = always;
    codelet->recursive_task_gen_dag_func = split;
}
#else
static int always(struct starpu_task *task, void *argument)
{
    (void)task, (void)argument;
    return 1;
}

static void split(struct starpu_task *task, void *argument)
{
    (void)argument;
    submit_parts(task);
}

static void make_recursive(struct starpu_codelet *codelet)
{
    codelet->bubble_func = always;
    codelet->bubble_gen_dag_func = split;
}
#endif

int main(int argc, char **argv)
{
    static struct starpu_data_filter filter = {.filter_func = starpu_vector_filter_block,
                                               .nchildren = PARTS};
    static unsigned values[LENGTH];
    struct starpu_codelet recursive = plain;
    make_recursive(&recursive);
    if (starpu_initialize(NULL, &argc, &argv) != 0)
        return EXIT_FAILURE;
    starpu_vector_data_register(&whole, STARPU_MAIN_RAM, (uintptr_t)values, LENGTH, sizeof *values);
    starpu_data_partition_plan(whole, &filter, parts);
    unsigned expected = 0;
    for (uintptr_t i = 0; i < 3 * ROUNDS; i++) {
        submit(i % 3 == 2 ? &plain : &recursive, whole, (void *)i);
        expected = advanced(expected, i);
    }
    starpu_task_wait_for_all();
    starpu_data_partition_clean(whole, PARTS, parts);
    starpu_data_unregister(whole);
    starpu_shutdown();
    int wrong = 0;
    for (int i = 0; i < LENGTH; i++)
        wrong += values[i] != expected;
    printf("%d of %d tasks were split, and %d values are wrong\n", splits, 2 * ROUNDS, wrong);
    return splits == 2 * ROUNDS && wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
#else
int main(void)
{
    return 77;
}
#endif
