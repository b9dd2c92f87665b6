/* The order that a program asks for, by its priorities and by the order of its submissions. These
 * count tasks and never read a clock. */
#include "tests/programs/scenarios/scenarios.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    CHAINS = 100,
    STAGES = 3,
    STAGE_US = 100,
    URGENT = 1000,
    /* Tasks that each worker may have been promised before an urgent one became ready. */
    FEW = 3,
    STREAMED = 2000,
    WINDOW = 1000,
    NEVER = INT_MAX
};

/* Kernels are numbered as they start. Those from `held_from` on wait there. */
static atomic_long started, held_from, answered_at;
static atomic_bool racing;
static struct counter chains[CHAINS];
static int lengths[CHAINS];

/* In a race, a kernel ends only when every other worker has started one since. So a worker that the
 * system holds up, with the request in its hand, is not overtaken for that reason. */
static void take_turn(void *buffers[], void *is_answer)
{
    const long turn = started++;
    if (is_answer)
        answered_at = turn;
    await(&held_from, turn + 1);
    do
        usleep(STAGE_US);
    while (racing && answered_at == NEVER && started < turn + starpu_worker_get_count());
    add_one(buffers, NULL);
}

static void submit_stage(int chain, int priority, bool is_answer)
{
    static struct starpu_codelet stage = {.name = "stage",
                                          .cpu_funcs = {take_turn},
                                          .opencl_funcs = {take_turn},
                                          .nbuffers = 1,
                                          .modes = {STARPU_RW}};
    struct starpu_task *task = task_on(&stage, chains[chain].handle);
    task->priority = priority;
    task->cl_arg = is_answer ? task : NULL;
    lengths[chain]++;
    submit(task);
}

/* The answer that is waited for is that of chain 0. */
static void submit_request(int chain, int priority)
{
    for (int i = 1; i <= STAGES; i++)
        submit_stage(chain, priority, chain == 0 && i == STAGES);
}

static void open_chains(void)
{
    started = held_from = 0;
    answered_at = NEVER;
    racing = false;
    for (int i = 0; i < CHAINS; i++) {
        chains[i] = counter_create(1);
        lengths[i] = 0;
    }
}

/* Returns once that many kernels have got through, and every worker is held in a later one. */
static void let_through(long count)
{
    held_from = count;
    await(&started, count + starpu_worker_get_count());
}

/* While one worker runs a stage of the request, each of the others may run another task. */
static void race_for_answer(int stages)
{
    const long before = started, workers = starpu_worker_get_count();
    racing = true;
    held_from = NEVER;
    for (int i = 0; i < CHAINS; i++)
        counter_expect(chains[i], lengths[i]);
    const long overtakings = answered_at - before - (stages - 1);
    fprintf(stderr, "overtaken by %ld\n", overtakings);
    REQUIRE(overtakings <= stages * (workers - 1) + FEW * workers);
}

static void urgent_request(void)
{
    open_chains();
    for (int i = 1; i < CHAINS; i++)
        submit_request(i, 0);
    let_through(CHAINS / 4);
    submit_request(0, URGENT);
    race_for_answer(STAGES);
}

/* An older request has a higher priority, so its later stages go before the others' first. */
static void oldest_request(void)
{
    open_chains();
    for (int i = 0; i < CHAINS; i++)
        submit_request(i, CHAINS - i);
    let_through(0);
    race_for_answer(STAGES);
}

/* Every other task has successors, and the urgent one has none. */
static void urgent_in_stream(void)
{
    open_chains();
    for (int i = 1; i <= STREAMED; i++) {
        submit_stage(1 + i % (CHAINS - 1), 0, false);
        if (i >= WINDOW && i % CHAINS == 0)
            let_through(i - WINDOW);
    }
    submit_stage(0, URGENT, true);
    race_for_answer(1);
}

const struct scenario order_scenarios[] = {{"urgent-request", urgent_request},
                                           {"oldest-request", oldest_request},
                                           {"urgent-in-stream", urgent_in_stream},
                                           {NULL, NULL}};
