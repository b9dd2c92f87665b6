/* scheduler/cores/: the order across the cores' queues, stealing, and which cores stand aside. */
#include "scheduler/cores/rest.h"
#include "tests/replay/assertions.h"
#include "tests/replay/replay.h"

#include <math.h>

enum {
    CORES = 16,
    PROGRAM_CPU = 5,
    BRIEF_TASK_US = 10,
    LONG_TASK_US = 100000
};

static struct incr_cores cores;
static struct incr_rest rest;

/* Four caches of four cores, on two NUMA nodes. */
static int open_cores(void **state)
{
    static struct incr_machine machine;
    (void)state;
    machine = (struct incr_machine){0};
    incr_machine_add_device(&machine, 0, 0, false);
    for (int w = 0; w < CORES; w++) {
        incr_machine_add_worker(&machine, 0);
        machine.workers[w].cache = w / 4;
        machine.workers[w].numa = w / 8;
    }
    cores = (struct incr_cores){0};
    rest = (struct incr_rest){0};
    if (!incr_cores_init(&cores, &machine) || !incr_rest_init(&rest, &cores, CORES))
        return -1;
    for (int w = 0; w < CORES; w++)
        cores.absent[w] = false;
    return 0;
}

static int close_cores(void **state)
{
    (void)state;
    incr_rest_destroy(&rest);
    incr_cores_destroy(&cores);
    return 0;
}

static void push(int worker, int priority, int turn)
{
    const struct incr_job job = {&cores, NULL, {priority, turn}};
    assert_true(incr_cores_push(&cores, worker, job, (uint32_t)turn * 0x9E3779B9U, 1) >= 0);
}

static struct incr_job pop(int worker)
{
    const struct incr_pick pick = incr_cores_pick(&cores, worker, INFINITY);
    return pick.core ? incr_cores_take(&cores, worker, pick) : (struct incr_job){0};
}

TEST(long_tasks_leave_all_queues_in_one_order)
{
    uint64_t seed = 1;
    incr_cores_describe(&cores, LONG_TASK_US, 0);
    for (int i = 0; i < 1000; i++)
        push(replay_random(&seed) * CORES, replay_random(&seed) * 5, i * 7919 % 1000);
    struct incr_rank last = {INT64_MAX, 0};
    for (int i = 0; i < 1000; i++) {
        const struct incr_job job = pop(replay_random(&seed) * CORES);
        assert_non_null(job.user);
        assert_true(incr_rank_precedes(last, job.rank));
        last = job.rank;
    }
    assert_null(pop(0).user);
}

/* Every core has brief tasks of its own, and so looks into few other queues. */
TEST(a_burst_of_urgent_tasks_on_one_core_is_barely_overtaken)
{
    incr_cores_describe(&cores, BRIEF_TASK_US, 0);
    for (int i = 0; i < 100 * CORES; i++)
        push(i % CORES, 0, i);
    for (int i = 0; i < 200; i++)
        push(3, 1000 - i, 10000 + i);
    int overtakings = 0;
    for (int urgent = 0, w = 0; urgent < 200; w++)
        ++*(pop(w % CORES).rank.priority ? &urgent : &overtakings);
    assert_at_most(overtakings, CORES);
}

TEST(an_idle_core_steals_from_its_cache_then_its_numa_node)
{
    static const int victims[] = {7, 1, 12};
    incr_cores_describe(&cores, BRIEF_TASK_US, 0);
    for (int i = 0; i < 3; i++)
        push(victims[i], 0, 3 - i);
    for (int i = 0; i < 3; i++)
        assert_true(pop(4).rank.turn == 3 - i);
}

TEST(a_core_follows_its_data_but_only_so_far)
{
    incr_cores_describe(&cores, 60, 256e3);
    push(0, 0, 0);
    push(0, 0, 1);
    assert_true(pop(0).rank.turn == 0);
    push(0, 0, 100);
    assert_true(pop(0).rank.turn == 100);
    push(0, 0, 100000);
    assert_true(pop(0).rank.turn == 1);
}

TEST(a_task_just_released_is_left_to_its_core_for_a_moment)
{
    push(0, 0, 0);
    assert_null(incr_cores_pick(&cores, 1, 1).core);
    assert_non_null(incr_cores_pick(&cores, 1, 100).core);
}

static int now_us, free_us[CORES];

/* The program submits a ready task every `gap_us`. Returns how many cores are awake at the end. */
static int run_for(int length_us, int gap_us, int task_us)
{
    int awake = 0;
    incr_cores_describe(&cores, task_us, 0);
    for (const int end_us = now_us + length_us; now_us < end_us; now_us++) {
        if (now_us % gap_us == 1)
            push(-1, 0, incr_rest_note_submission(&rest, PROGRAM_CPU));
        incr_rest_review(&rest, now_us);
        awake = 0;
        for (int w = 0; w < CORES; w++) {
            const bool aside = incr_rest_applies(&rest, w, w, now_us);
            cores.absent[w] = aside;
            awake += !aside;
            if (now_us < free_us[w])
                continue;
            const bool served = !aside && pop(w).user;
            incr_rest_note_poll(&rest, w, served || aside, now_us);
            if (served)
                incr_rest_note_start(&rest, w);
            free_us[w] = served ? now_us + task_us : 0;
        }
    }
    return awake;
}

TEST(as_many_cores_stay_awake_as_keep_up_with_the_program)
{
    assert_in_range(run_for(10000, 4, BRIEF_TASK_US), 3, 5);
    assert_true(cores.absent[PROGRAM_CPU]);
    assert_at_most(incr_cores_backlog(&cores), 40);

    assert_in_range(run_for(10000, 4, 40), 10, 13);
    assert_at_most(incr_cores_backlog(&cores), 40);

    assert_int_equal(run_for(5000, 4, 200), CORES - 1);
    assert_true(cores.absent[PROGRAM_CPU]);
    assert_int_equal(run_for(1000, INT32_MAX, 200), CORES);
}

/* The program gains on the cores by 400 tasks a millisecond. */
TEST(a_program_that_is_far_ahead_shares_its_core_again)
{
    assert_int_equal(run_for(20000, 2, 150), CORES - 1);
    assert_int_equal(run_for(60000, 2, 150), CORES);
}

TEST(a_program_that_submits_slowly_keeps_every_core)
{
    assert_int_equal(run_for(10000, 100, BRIEF_TASK_US), CORES);
}

TEST(no_task_waits_long_for_cores_that_stand_aside)
{
    assert_at_most(run_for(10000, 4, BRIEF_TASK_US), 5);
    for (int w = 0; w < CORES; w++) /* those awake are held up in their tasks */
        free_us[w] = cores.absent[w] ? 0 : now_us + 1000;
    push(-1, 1, 0);
    run_for(500, INT32_MAX, BRIEF_TASK_US);
    assert_int_equal(incr_cores_backlog(&cores), 0);
}

int main(void)
{
#define CASE(name) cmocka_unit_test_setup_teardown(name, open_cores, close_cores)
    const struct CMUnitTest tests[] = {
        CASE(long_tasks_leave_all_queues_in_one_order),
        CASE(a_burst_of_urgent_tasks_on_one_core_is_barely_overtaken),
        CASE(an_idle_core_steals_from_its_cache_then_its_numa_node),
        CASE(a_core_follows_its_data_but_only_so_far),
        CASE(a_task_just_released_is_left_to_its_core_for_a_moment),
        CASE(as_many_cores_stay_awake_as_keep_up_with_the_program),
        CASE(a_program_that_is_far_ahead_shares_its_core_again),
        CASE(a_program_that_submits_slowly_keeps_every_core),
        CASE(no_task_waits_long_for_cores_that_stand_aside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
