/* A plain StarPU program that knows nothing of this project. It runs a few tasks, checks their
 * result, and prints the policy and the workers that StarPU says it has. */
#include <starpu.h>
#include <stdio.h>

enum {
    TASK_COUNT = 32
};

static void increment(void *buffers[], void *argument)
{
    (void)argument;
    int *counter = (int *)STARPU_VARIABLE_GET_PTR(buffers[0]);
    ++*counter;
}

static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "toy_increment"};

static struct starpu_codelet codelet = {
    .name = "increment",
    .cpu_funcs = {increment},
    .nbuffers = 1,
    .modes = {STARPU_RW},
    .model = &model,
};

static int count_by_tasks(void)
{
    int counter = 0;
    starpu_data_handle_t handle;
    starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&counter, sizeof counter);
    for (int i = 0; i < TASK_COUNT; i++) {
        if (starpu_task_insert(&codelet, STARPU_RW, handle, 0) != 0)
            break;
    }
    starpu_data_unregister(handle);
    return counter;
}

int main(void)
{
    if (starpu_init(NULL) != 0)
        return 1;
    printf("policy: %s\n", starpu_sched_ctx_get_sched_policy(0)->policy_name);
    printf("cpu workers: %u\n", starpu_cpu_worker_get_count());
    printf("opencl workers: %u\n", starpu_opencl_worker_get_count());
    const int counter = count_by_tasks();
    starpu_shutdown();
    printf("counter: %d\n", counter);
    return counter == TASK_COUNT ? 0 : 1;
}
