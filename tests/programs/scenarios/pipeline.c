/* Asynchronous kernels, which a device starts while it is still busy, and reports late. */
#include <starpu_config.h>
#ifdef STARPU_USE_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h> /* before starpu.h, which may ask for OpenCL 1.0 */
#endif

#include "tests/programs/scenarios/scenarios.h"

#include <unistd.h>

#ifdef STARPU_USE_OPENCL
enum {
    TASKS = 6,
    /* Time for a driver to get ahead. On a busy machine it may not, and less is then tested. */
    HEAD_START_US = 50000,
    /* No two of these fit on a device of 4 MiB. */
    LARGE_LENGTH = (3 << 20) / sizeof(int)
};

static cl_event green_light;

static void see_note_and_stall(void *buffers[], void *note)
{
    (void)buffers;
    REQUIRE(starpu_task_get_current()->sched_data == note);
    cl_command_queue queue;
    starpu_opencl_get_current_queue(&queue);
    REQUIRE(clEnqueueBarrierWithWaitList(queue, 1, &green_light, NULL) == CL_SUCCESS);
    gate_entered++;
    tasks_run++;
}

static void queue_behind_stall(int worker, bool pinned)
{
    static struct starpu_codelet codelet = {.opencl_funcs = {see_note_and_stall},
                                            .opencl_flags = {STARPU_OPENCL_ASYNC},
                                            .nbuffers = 1,
                                            .modes = {STARPU_R}};
    cl_context context;
    starpu_opencl_get_context(starpu_worker_get_devid(worker), &context);
    green_light = clCreateUserEvent(context, NULL);
    REQUIRE(green_light);
    const struct counter counter = counter_create(1);
    submit_to_device(task_on(&increment, counter.handle));
    gate_entered = 0;
    for (uintptr_t i = 0; i < TASKS; i++) {
        struct starpu_task *task = task_on(&codelet, counter.handle);
        task->cl_arg = task->sched_data = (void *)(i % 2 ? ~i : i);
        if (pinned)
            submit_to_worker(task, worker);
        else
            submit(task);
    }
    await(&gate_entered, pinned ? 2 : 1);
    usleep(HEAD_START_US);
    REQUIRE(clSetUserEventStatus(green_light, CL_COMPLETE) == CL_SUCCESS);
    counter_expect(counter, 1);
    clReleaseEvent(green_light);
}

/* The driver calls a kernel that is second in line before it tells the policy. */
static void pipelined_sched_data(void)
{
    const int worker = starpu_worker_get_by_type(STARPU_OPENCL_WORKER, 0);
    queue_behind_stall(worker, true);
    queue_behind_stall(worker, false);
}

static void add_one_and_linger(void *buffers[], void *argument)
{
    starpu_task_end_dep_add(starpu_task_get_current(), 1);
    add_one(buffers, argument);
    gate_entered++;
}

static void release(void *task)
{
    starpu_task_end_dep_release(task);
}

/* For a device of 4 MiB, where each task needs the room of the one before. The end comes from the
 * program's thread, from a core, and from the device itself. */
static void late_end(void)
{
    static struct starpu_codelet lingering = {.opencl_funcs = {add_one_and_linger},
                                              .opencl_flags = {STARPU_OPENCL_ASYNC},
                                              .nbuffers = 1,
                                              .modes = {STARPU_RW}};
    const struct counter counters[] = {counter_create(LARGE_LENGTH), counter_create(LARGE_LENGTH)};
    const uint32_t releasers[] = {0, STARPU_CPU, STARPU_OPENCL};
    for (int i = 0; i < TASKS; i++) {
        struct starpu_task *task = task_on(&lingering, counters[i % 2].handle);
        submit(task);
        await(&gate_entered, i + 1);
        usleep(HEAD_START_US);
        if (releasers[i % 3])
            starpu_execute_on_each_worker(release, task, releasers[i % 3]);
        else
            release(task);
        starpu_task_wait_for_all();
    }
    counter_expect(counters[0], TASKS / 2);
    counter_expect(counters[1], TASKS / 2);
}
#endif

const struct scenario pipeline_scenarios[] = {
#ifdef STARPU_USE_OPENCL
    {"pipelined-sched-data", pipelined_sched_data},
    {"late-end", late_end},
#endif
    {NULL, NULL}};
