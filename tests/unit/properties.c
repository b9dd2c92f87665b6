/* Seeded random programs on random machines. The replay itself aborts unless every task is handed
 * out once, when it is ready, to an eligible worker, and unless the machine never stands idle for
 * long. */
#include "scheduler/place/queue.h"
#include "tests/replay/assertions.h"
#include "tests/replay/replay.h"

#include <limits.h>
#include <math.h>

enum {
    SEEDS = 4000,
    CODELETS = 5
};

static int below(uint64_t *seed, int limit)
{
    return replay_random(seed) * limit;
}

struct speeds {
    uint64_t seed;
    int decades;     /* over which the times of devices and codelets spread, from 1 us up */
    double spell_us; /* after each such time, every worker has a new speed; may be infinite */
};

/* A cost of 0 is a task of no length. */
static double random_us(const struct replay *replay, const struct replay_task *task, double now_us)
{
    const struct speeds *speeds = replay->context;
    const uint64_t spell = now_us / speeds->spell_us;
    uint64_t seed = speeds->seed + 31 * replay_device_of(replay, task) + task->codelet;
    uint64_t luck = (speeds->seed * REPLAY_WORKERS + task->worker) * 1000003 + spell;
    const double slowdown = spell && below(&luck, 2) ? pow(10, 1.5 * replay_random(&luck)) : 1;
    return task->cost * slowdown * pow(10, speeds->decades * replay_random(&seed));
}

static void add_machine(struct replay *replay, uint64_t *seed)
{
    const int kinds_of_core = below(seed, 3), accelerators = below(seed, 4) + !kinds_of_core;
    for (int i = 0; i < kinds_of_core; i++)
        replay_cores(replay, 1 + below(seed, 6));
    for (int i = 0; i < accelerators; i++)
        replay_accelerator(replay, !below(seed, 4));
    for (int node = 1; node < replay->knowledge->machine.node_count; node++)
        replay->knowledge->machine.nodes[node].capacity_bytes = below(seed, 2) * 2e7;
    replay->wont_use = below(seed, 2);
    replay->peer_bytes_per_us = below(seed, 2) * 50e3;
    replay->window = below(seed, 3) ? 0 : 1 + below(seed, 30);
}

static struct replay_task random_task(const struct replay *replay, uint64_t *seed)
{
    static const int priorities[] = {0, 0, 0, 1, -1, INT_MAX, INT_MIN};
    const int workers = replay->knowledge->machine.worker_count, data = replay->datum_count - 1;
    struct replay_task task = {.codelet = below(seed, CODELETS)};
    task.implementations = 1 + task.codelet % 3;
    task.flops = task.codelet % 2 ? pow(10, 10 * replay_random(seed)) : 0;
    task.cost = below(seed, 20) ? 0.5 + replay_random(seed) : below(seed, 2) * 30;
    task.priority = priorities[below(seed, 7)];
    task.after_barrier = !below(seed, 60);
    task.after_gate = !below(seed, 60);
    task.follows = replay->task_count > 8 && !below(seed, 6) ? 1 + below(seed, 8) : 0;
    if (!below(seed, 5)) {
        task.excluded = below(seed, 1 << workers);
        task.excluded &= ~(UINT64_C(1) << below(seed, workers));
    }
    const int first = below(seed, data);
    for (int i = below(seed, REPLAY_OPERANDS + 1); i-- > 0;)
        task.operands[i] =
            (struct replay_operand){.datum = 1 + (first + i) % data, .writes = below(seed, 2)};
    return task;
}

/* One task in `alike` on average is unlike the one before it. */
static void add_program(struct replay *replay, uint64_t *seed)
{
    const int alike = below(seed, 2) ? 1 : 1 + below(seed, 200);
    for (int i = REPLAY_OPERANDS + below(seed, 40); i > 0; i--)
        replay_datum(replay, floor(pow(10, 7 * replay_random(seed))) - 1);
    struct replay_task task = random_task(replay, seed);
    for (int i = 1 + below(seed, alike > 1 ? 1000 : 200); i > 0; i--) {
        replay_submit(replay, task);
        if (!below(seed, alike))
            task = random_task(replay, seed);
    }
}

TEST(every_task_runs_once_on_an_eligible_worker)
{
    for (uint64_t case_seed = 1; case_seed <= SEEDS; case_seed++) {
        uint64_t seed = case_seed;
        struct speeds speeds = {.seed = case_seed, .decades = 1 + below(&seed, 5)};
        const double longest_us = pow(10, speeds.decades);
        speeds.spell_us = below(&seed, 2) ? INFINITY : longest_us * (1 + below(&seed, 30));
        struct replay *replay = replay_create(random_us, &speeds);
        replay->poll_us = below(&seed, 2) * fmax(longest_us / 10, 20);
        add_machine(replay, &seed);
        add_program(replay, &seed);
        assert_true(isfinite(replay_run(replay)));
        for (int i = 0; i < replay->task_count; i++) {
            assert_int_equal(replay->tasks[i].runs, 1);
            assert_in_range(replay->tasks[i].implementation, 0,
                            replay->tasks[i].implementations - 1);
        }
        replay_destroy(replay);
    }
}

TEST(a_queue_stays_in_order)
{
    enum {
        TASKS = 200
    };
    static struct incr_task tasks[TASKS];
    struct incr_queue queue = {0};
    uint64_t seed = 7;
    uint32_t queued = 0;
    for (uint32_t step = 0; step < 5000; step++) {
        struct incr_task *task = &tasks[below(&seed, TASKS)];
        if (task->state == INCR_TASK_READY) {
            incr_queue_remove(&queue, task);
            task->state = INCR_TASK_FREE;
            queued--;
        } else {
            *task = (struct incr_task){.sequence = UINT64_C(0xFFFFF600) + step,
                                       .state = INCR_TASK_READY};
            task->priority = below(&seed, 3);
            task->turn = below(&seed, 4);
            incr_queue_insert(&queue, task);
            queued++;
        }
        uint32_t count = 0;
        const struct incr_task *last = NULL;
        for (task = queue.ends[INCR_FRONT]; task;
             last = task, task = incr_queue_step(task, INCR_BACK), count++)
            assert_true(!last || incr_task_precedes(last, task));
        assert_int_equal(count, queued);
        assert_ptr_equal(last, queue.ends[INCR_BACK]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once_on_an_eligible_worker),
        cmocka_unit_test(a_queue_stays_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
