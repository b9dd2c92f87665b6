/* Releases the tasks whose end is deferred. */
#include "tests/programs/random/run.h"

#include <pthread.h>
#include <stdatomic.h>

static struct starpu_task *_Atomic waiting[MAX_STEPS];
static atomic_bool stopping;
static pthread_t thread;

static void *release_waiting(void *unused)
{
    for (; !stopping; nap(500))
        for (int i = 0; i < MAX_STEPS; i++)
            if (waiting[i])
                starpu_task_end_dep_release(atomic_exchange(&waiting[i], NULL));
    return unused;
}

void start_ending_thread(void)
{
    stopping = false;
    REQUIRE(pthread_create(&thread, NULL, release_waiting, NULL) == 0);
}

void stop_ending_thread(void)
{
    stopping = true;
    REQUIRE(pthread_join(thread, NULL) == 0);
}

static void release(void *buffers[], void *task)
{
    (void)buffers;
    starpu_task_end_dep_release(task);
}

void arrange_end(struct starpu_task *task, const struct step *step)
{
    static struct starpu_codelet releasing = {
        .name = "release", .cpu_funcs = {release}, .opencl_funcs = {release}};
    if (step->kernel_defers)
        starpu_task_end_dep_add(task, 1);
    if (step->ending == BY_ITSELF) {
        starpu_task_end_dep_release(task);
    } else if (step->ending == BY_THREAD && !running.for_peer) {
        waiting[index_of(step)] = task;
    } else {
        struct starpu_task *releaser = starpu_task_create();
        releaser->cl = &releasing;
        releaser->cl_arg = task;
        REQUIRE(starpu_task_submit(releaser) == 0);
    }
}
