/* A plain StarPU program that knows nothing of this project. It runs a few tasks, checks their
 * result, and prints the policy and the workers that StarPU says it has.
 *   --pinned     ties every task to worker 0
 *   --anywhere   lets OpenCL workers take tasks too */
#include <starpu.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    TASK_COUNT = 32
};

static void increment(void *buffers[], void *argument)
{
    (void)argument;
    int *counter = (int *)STARPU_VARIABLE_GET_PTR(buffers[0]);
    ++*counter;
}

#ifdef STARPU_USE_OPENCL
/* Copies instead of a kernel, which would have to be compiled. */
static void increment_on_device(void *buffers[], void *argument)
{
    (void)argument;
    const uintptr_t memory = STARPU_VARIABLE_GET_PTR(buffers[0]);
    const unsigned node = starpu_worker_get_local_memory_node();
    int counter = 0;
    starpu_interface_copy(memory, 0, node, (uintptr_t)&counter, 0, STARPU_MAIN_RAM, sizeof counter,
                          NULL);
    counter++;
    starpu_interface_copy((uintptr_t)&counter, 0, STARPU_MAIN_RAM, memory, 0, node, sizeof counter,
                          NULL);
}
#endif

static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "toy_increment"};

static struct starpu_codelet codelet = {
    .name = "increment",
    .cpu_funcs = {increment},
    .nbuffers = 1,
    .modes = {STARPU_RW},
    .model = &model,
};

static int count_by_tasks(bool pinned)
{
    int counter = 0;
    starpu_data_handle_t handle;
    starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&counter, sizeof counter);
    for (int i = 0; i < TASK_COUNT; i++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        task->handles[0] = handle;
        task->execute_on_a_specific_worker = pinned;
        if (starpu_task_submit(task) != 0)
            break;
    }
    starpu_data_unregister(handle);
    return counter;
}

int main(int argc, char **argv)
{
    const char *option = argc > 1 ? argv[1] : "";
#ifdef STARPU_USE_OPENCL
    if (strcmp(option, "--anywhere") == 0)
        codelet.opencl_funcs[0] = increment_on_device;
#endif
    if (starpu_init(NULL) != 0)
        return 1;
    printf("policy: %s\n", starpu_sched_ctx_get_sched_policy(0)->policy_name);
    printf("cpu workers: %u\n", starpu_cpu_worker_get_count());
    printf("opencl workers: %u\n", starpu_opencl_worker_get_count());
    const int counter = count_by_tasks(strcmp(option, "--pinned") == 0);
    starpu_shutdown();
    printf("counter: %d\n", counter);
    return counter == TASK_COUNT ? 0 : 1;
}
