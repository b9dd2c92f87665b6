/* What limits a replayed run, and how the time above its bound is accounted for. */
#include "scheduler/graph/meter.h"
#include "scheduler/report/limit.h"
#include "tests/replay/assertions.h"
#include "tests/replay/cholesky.h"
#include "tests/replay/speeds.h"

#include <math.h>
#include <stdlib.h>

#define assert_near(value, expected, tolerance)                                                    \
    assert_at_most(fabs((value) - (expected)), (tolerance) * (expected))

static const struct replay_task NOT_ON_THE_CORE = {.excluded = 1};

struct outcome {
    struct incr_limit limit;
    double elapsed_us, total_us; /* the latter until the results are home */
};

/* Runs the replay and destroys it. The replay does not say which way its bytes went, so the caller
 * says how many went to the accelerator. */
static struct outcome measure(struct replay *replay, double sent_bytes)
{
    struct incr_knowledge *knowledge = replay->knowledge;
    knowledge->meter = incr_meter_create(NULL, 0);
    assert_non_null(knowledge->meter);
    struct outcome outcome = {.total_us = replay_run(replay)};
    struct incr_run run = {.knowledge = knowledge,
                           .after_us = outcome.total_us - knowledge->latest_us,
                           .results_leave = replay->wont_use};
    run.moved_bytes[0][1] = sent_bytes;
    run.moved_bytes[1][0] = sent_bytes ? replay->moved_bytes - sent_bytes : 0;
    assert_true(incr_limit_find(&run, &outcome.limit));
    outcome.elapsed_us = incr_run_elapsed_us(&run);

    double sum_us = outcome.limit.bound_us;
    assert_at_most(sum_us, outcome.elapsed_us * (1 + 1e-9));
    for (enum incr_cause cause = 0; cause < INCR_CAUSE_COUNT; cause++) {
        assert_at_most(0, outcome.limit.above_us[cause]);
        sum_us += outcome.limit.above_us[cause];
    }
    assert_near(sum_us, outcome.elapsed_us, 1e-6);
    free(knowledge->meter);
    replay_destroy(replay);
    return outcome;
}

static struct outcome measure_rounds(const struct replay_speeds *speeds, int tiles, int passes,
                                     struct replay_task model)
{
    struct replay *replay = replay_machine(speeds);
    replay_rounds(replay, tiles, 64, passes, model);
    return measure(replay, 0);
}

TEST(a_batch_is_limited_by_its_work)
{
    static const struct replay_speeds speeds = {.cores = 4, .core_us = {8000}, .gpu_us = {2000}};
    const struct incr_limit limit = measure_rounds(&speeds, 1000, 1, (struct replay_task){0}).limit;
    assert_int_equal(limit.cause, INCR_CAUSE_WORK);
    assert_near(limit.bound_us, 1e6, 0.001);
    assert_at_most(limit.path.length_us, 8000);
}

TEST(a_few_chains_are_limited_by_their_length)
{
    static const struct replay_speeds speeds = {.cores = 8, .core_us = {1000}};
    const struct incr_limit limit = measure_rounds(&speeds, 2, 50, (struct replay_task){0}).limit;
    assert_int_equal(limit.cause, INCR_CAUSE_PATH);
    assert_near(limit.bound_us, 50000, 0.001);
    assert_near(limit.work_us, 12500, 0.001);
    assert_int_equal(limit.path.parts[0].tasks, 50);
}

TEST(a_chain_of_declared_dependencies_is_a_path_too)
{
    static const struct replay_speeds speeds = {.cores = 8, .core_us = {1000}};
    struct replay *replay = replay_machine(&speeds);
    for (int i = 0; i < 50; i++)
        replay_rounds(replay, 1, 64, 1, (struct replay_task){.follows = i > 0});
    const struct incr_limit limit = measure(replay, 0).limit;
    assert_int_equal(limit.cause, INCR_CAUSE_PATH);
    assert_near(limit.bound_us, 50000, 0.001);
    assert_int_equal(limit.path.links[INCR_LINK_DEPENDENCY], 49);
}

TEST(a_slow_kernel_on_the_path_of_a_cholesky_is_named)
{
    static const struct replay_speeds speeds = {
        .cores = 8, .core_us = {20000, 60000, 60000, 120000}, .gpu_us = {1, 300, 300, 600}};
    struct replay *replay = replay_machine(&speeds);
    replay_cholesky(replay, 10, 64);
    for (int i = 0; i < replay->task_count; i++)
        replay->tasks[i].cores_only = replay->tasks[i].codelet == REPLAY_POTRF;
    const struct incr_limit limit = measure(replay, 0).limit;
    assert_int_equal(limit.cause, INCR_CAUSE_PATH);
    assert_int_equal(limit.path.parts[0].codelet, 0); /* the first that was submitted */
    assert_int_equal(limit.path.parts[0].tasks, 10);
    assert_near(limit.path.parts[0].time_us, 200000, 0.001);
}

/* The work and the path are as long as each other, and follow one another. */
TEST(a_path_that_is_no_longer_than_the_work_may_still_be_the_limit)
{
    static const struct replay_speeds speeds = {.cores = 1, .core_us = {7000}, .gpu_us = {1, 1000}};
    struct replay *replay = replay_machine(&speeds);
    const int pivot = replay_datum(replay, 8);
    for (int i = 0; i < 90; i++) {
        struct replay_task task = {.cores_only = true, .operands = {{pivot, .writes = true}}};
        if (i % 9)
            task =
                (struct replay_task){.codelet = 1, .excluded = 1, .operands = {{.datum = pivot}}};
        replay_submit(replay, task);
    }
    const struct incr_limit limit = measure(replay, 0).limit;
    assert_near(limit.path.length_us, limit.work_us, 0.001);
    assert_int_equal(limit.cause, INCR_CAUSE_PATH);
}

TEST(a_warm_up_is_in_no_bound)
{
    static const struct replay_speeds speeds = {.cores = 1, .gpu_us = {1000}, .warm_up_us = 500000};
    const struct incr_limit limit = measure_rounds(&speeds, 1, 20, NOT_ON_THE_CORE).limit;
    assert_near(limit.work_us, 20000, 0.001);
    assert_near(limit.path.length_us, 20000, 0.001);
    assert_near(limit.above_us[INCR_CAUSE_PLACEMENT], 500000, 0.01);
}

TEST(barriers_count_only_while_they_leave_workers_idle)
{
    static const struct replay_speeds speeds = {.cores = 8, .core_us = {1000}};
    const struct replay_task waited = {.after_barrier = true};
    assert_int_equal(measure_rounds(&speeds, 64, 10, waited).limit.cause, INCR_CAUSE_WORK);

    struct replay *replay = replay_machine(&speeds);
    for (int i = 0; i < 100; i++)
        replay_submit(replay, waited);
    const struct incr_limit limit = measure(replay, 0).limit;
    assert_int_equal(limit.cause, INCR_CAUSE_SUBMISSION);
    assert_near(limit.above_us[INCR_CAUSE_SUBMISSION], 87500, 0.05);
}

static enum incr_cause cause_at_pace(double task_us, double submit_us)
{
    const struct replay_speeds speeds = {.cores = 4, .core_us = {task_us}};
    struct replay *replay = replay_machine(&speeds);
    replay->submit_us = submit_us;
    replay_rounds(replay, 1600, 64, 1, (struct replay_task){0});
    return measure(replay, 0).limit.cause;
}

TEST(a_slow_program_is_told_from_tasks_that_are_too_brief)
{
    assert_int_equal(cause_at_pace(1000, 1), INCR_CAUSE_WORK);
    assert_int_equal(cause_at_pace(1000, 1000), INCR_CAUSE_SUBMISSION);
    assert_int_equal(cause_at_pace(0.5, 1), INCR_CAUSE_OVERHEAD);
}

TEST(workers_that_are_slow_to_take_brief_tasks_count_as_overhead)
{
    static const struct replay_speeds speeds = {.cores = 4, .core_us = {2}, .gpu_us = {1, 1}};
    struct replay *replay = replay_machine(&speeds);
    replay->poll_us = 10;
    replay->stalled = 0x7;
    replay->stalled_to_us = 1e9;
    replay_submit(replay, (struct replay_task){.codelet = 1, .excluded = 0xf});
    replay_rounds(replay, 1000, 64, 1, (struct replay_task){.cores_only = true});
    assert_int_equal(measure(replay, 0).limit.cause, INCR_CAUSE_OVERHEAD);
}

static double placement_us(double gpu_us)
{
    const struct replay_speeds speeds = {.cores = 2, .core_us = {50}, .gpu_us = {gpu_us}};
    struct replay *replay = replay_machine(&speeds);
    replay->poll_us = 10;
    replay->stalled = 0x1;
    replay->stalled_to_us = 1e9;
    replay_rounds(replay, 1000, 64, 1, (struct replay_task){.cores_only = true});
    return measure(replay, 0).limit.above_us[INCR_CAUSE_PLACEMENT];
}

TEST(a_device_that_runs_nothing_makes_no_loss_one_of_placement)
{
    assert_at_most(placement_us(0), 1);
    assert_at_most(placement_us(1), 1);
}

static struct outcome stream(double task_us, double slowdown, bool wont_use)
{
    const struct replay_speeds speeds = {.cores = 1, .gpu_us = {task_us}};
    struct replay *replay = replay_machine(&speeds);
    replay->bus_bytes_per_us /= slowdown;
    replay->wont_use = wont_use;
    replay_rounds(replay, 100, 6e6, 1, NOT_ON_THE_CORE);
    return measure(replay, 6e8);
}

TEST(a_link_bounds_the_run_at_the_speed_that_it_showed)
{
    const struct incr_limit limit = stream(100, 1, false).limit;
    assert_int_equal(limit.cause, INCR_CAUSE_TRANSFERS);
    assert_near(limit.bound_us, 100000, 0.02);
    assert_near(stream(100, 3, false).limit.bound_us, 300000, 0.1);
}

TEST(sending_results_home_early_gains_what_was_said)
{
    const struct outcome late = stream(3000, 1, false), early = stream(3000, 1, true);
    assert_int_equal(late.limit.cause, INCR_CAUSE_WORK);
    assert_near(late.limit.unsent_us, late.total_us - early.total_us, 0.05);
    assert_at_most(early.limit.unsent_us, 0);
}

static struct replay *random_run(const struct replay_speeds *speeds, uint64_t seed)
{
    struct replay *replay = replay_machine(speeds);
    const int data = 2 + 30 * replay_random(&seed);
    for (int i = 0; i < data; i++)
        replay_datum(replay, 1e7 * replay_random(&seed) + 1);
    for (int i = 0; i < 300; i++) {
        const int written = data * replay_random(&seed);
        const int read = (written + 1 + (int)((data - 1) * replay_random(&seed))) % data;
        replay_submit(replay, (struct replay_task){.codelet = 4 * replay_random(&seed),
                                                   .cost = 0.2 + 2 * replay_random(&seed),
                                                   .after_barrier = replay_random(&seed) < 0.01,
                                                   .operands = {{1 + written, .writes = true},
                                                                {.datum = 1 + read}}});
    }
    return replay;
}

/* measure() checks the bound and the account. */
TEST(measuring_a_random_run_changes_nothing)
{
    static const struct replay_speeds speeds = {
        .cores = 3, .core_us = {50, 900, 4000, 20000}, .gpu_us = {200, 300, 400, 500}};
    for (uint64_t seed = 1; seed <= 40; seed++)
        assert_true(measure(random_run(&speeds, seed), 0).total_us ==
                    replay_finish(random_run(&speeds, seed)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_is_limited_by_its_work),
        cmocka_unit_test(a_few_chains_are_limited_by_their_length),
        cmocka_unit_test(a_chain_of_declared_dependencies_is_a_path_too),
        cmocka_unit_test(a_slow_kernel_on_the_path_of_a_cholesky_is_named),
        cmocka_unit_test(a_path_that_is_no_longer_than_the_work_may_still_be_the_limit),
        cmocka_unit_test(a_warm_up_is_in_no_bound),
        cmocka_unit_test(barriers_count_only_while_they_leave_workers_idle),
        cmocka_unit_test(a_slow_program_is_told_from_tasks_that_are_too_brief),
        cmocka_unit_test(workers_that_are_slow_to_take_brief_tasks_count_as_overhead),
        cmocka_unit_test(a_device_that_runs_nothing_makes_no_loss_one_of_placement),
        cmocka_unit_test(a_link_bounds_the_run_at_the_speed_that_it_showed),
        cmocka_unit_test(sending_results_home_early_gains_what_was_said),
        cmocka_unit_test(measuring_a_random_run_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
