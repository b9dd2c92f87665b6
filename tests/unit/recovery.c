/* scheduler/place/: replays of machines that change speed, start badly or stop answering. */
#include "tests/replay/assertions.h"
#include "tests/replay/speeds.h"

#include <math.h>

static const double SMALL_BYTES = 4096;
static const struct replay_task PLAIN, ROUNDS = {.after_barrier = true};

static double rounds_us(const struct replay_speeds *speeds, int tiles, int passes)
{
    struct replay *replay = replay_machine(speeds);
    replay_rounds(replay, tiles, SMALL_BYTES, passes, ROUNDS);
    return replay_finish(replay);
}

TEST(a_long_warm_up_does_not_exile_a_gpu)
{
    static const struct replay_speeds speeds = {
        .cores = 4, .core_us = {10000}, .gpu_us = {250}, .warm_up_us = 500000};
    assert_at_most(rounds_us(&speeds, 44, 50), 500000 + 1.05 * 50 * 10000);
}

TEST(a_gpu_100_times_slower_for_a_while_is_taken_back)
{
    static const struct replay_speeds speeds = {
        .cores = 4, .core_us = {10000}, .gpu_us = {1000}, .spell = {1 << 4, 100, 1e5, 1e6}};
    /* A round takes 20 ms with the GPU and 70 ms without. */
    assert_at_most(rounds_us(&speeds, 28, 200), 1.2 * (200 * 20000 + 9e5 * (1 - 20 / 70.0)));
}

TEST(cores_that_started_badly_are_tried_again)
{
    static const struct replay_speeds speeds = {
        .cores = 8, .core_us = {10000}, .gpu_us = {5000}, .spell = {0xFF, 15, 0, 1e5}};
    assert_at_most(rounds_us(&speeds, 20, 200), 0.3 * 200 * 20 * 5000);
}

TEST(a_useless_gpu_costs_little)
{
    static const struct replay_speeds speeds = {.cores = 8, .core_us = {10000}, .gpu_us = {100000}};
    assert_at_most(rounds_us(&speeds, 16, 500), 1.08 * 500 * 20000);
}

TEST(a_slow_core_is_set_apart)
{
    static const struct replay_speeds speeds = {
        .cores = 4, .core_us = {1000}, .spell = {1, 10, 0, INFINITY}};
    assert_at_most(rounds_us(&speeds, 12, 300), 1.1 * 300 * 4000);
}

TEST(slow_cores_do_not_wait_for_each_other)
{
    static const struct replay_speeds speeds = {.cores = 2, .core_us = {1000}};
    struct replay *replay = replay_machine(&speeds);
    replay->poll_us = 100;
    for (int worker = 0; worker < speeds.cores; worker++)
        replay->knowledge->machine.workers[worker].pace = 3;
    replay->knowledge->machine.devices[CORES].slow_workers = speeds.cores;
    replay_rounds(replay, 1, SMALL_BYTES, 10, ROUNDS);
    assert_at_most(replay_finish(replay), 10 * 3 * 1000);
}

TEST(work_leaves_workers_that_never_ask)
{
    static const struct replay_speeds speeds = {.cores = 2, .core_us = {20000}, .gpu_us = {1000}};
    const uint64_t stalled[] = {1 << 2, 1 << 0 | 1 << 1};
    const double limits_us[] = {1.15 * 40 * 20000 / 2, 1.15 * 40 * 1000};
    for (int i = 0; i < 2; i++) {
        struct replay *replay = replay_machine(&speeds);
        replay->stalled = stalled[i];
        replay->stalled_to_us = INFINITY;
        replay->poll_us = 1000;
        replay_rounds(replay, 40, SMALL_BYTES, 1, PLAIN);
        assert_at_most(replay_finish(replay), limits_us[i]);
    }
}

/* A laptop: four fast cores, four slow ones, and an integrated GPU. Once hot, each slows down. */
enum {
    FAST_CORES,
    SLOW_CORES,
    INTEGRATED
};
static const int LAPTOP_WORKERS[] = {4, 4, 1};
static const double COOL_US[] = {4000, 9000, 1200}, HOT_US[] = {7000, 10000, 3000},
                    HOT_FROM_US = 4e5;

static double laptop_us(const struct replay *replay, const struct replay_task *task, double now_us)
{
    return task->cost * (now_us < HOT_FROM_US ? COOL_US : HOT_US)[replay_device_of(replay, task)];
}

/* Over the best split, which is told the speeds, changes with them and may cut tasks. */
static double laptop_ratio(int tiles, int passes)
{
    struct replay *replay = replay_create(laptop_us, NULL);
    replay_cores(replay, LAPTOP_WORKERS[FAST_CORES]);
    replay_cores(replay, LAPTOP_WORKERS[SLOW_CORES]);
    replay_accelerator(replay, true);
    replay_rounds(replay, tiles, 1 << 20, passes, ROUNDS);
    uint64_t seed = 1;
    double work = 0, cool_speed = 0, hot_speed = 0;
    for (int i = 0; i < replay->task_count; i++)
        work += replay->tasks[i].cost = 0.95 + 0.1 * replay_random(&seed);
    for (int d = FAST_CORES; d <= INTEGRATED; d++) {
        cool_speed += LAPTOP_WORKERS[d] / COOL_US[d];
        hot_speed += LAPTOP_WORKERS[d] / HOT_US[d];
    }
    const double ratio =
        replay_finish(replay) / (HOT_FROM_US + (work - HOT_FROM_US * cool_speed) / hot_speed);
    print_message("# laptop, %d rounds of %d tasks: %.3f x the best split\n", passes, tiles, ratio);
    return ratio;
}

TEST(a_laptop_stays_near_its_best_split)
{
    assert_at_most(laptop_ratio(2000, 1), 1.05);
    assert_at_most(laptop_ratio(150, 14), 1.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_warm_up_does_not_exile_a_gpu),
        cmocka_unit_test(a_gpu_100_times_slower_for_a_while_is_taken_back),
        cmocka_unit_test(cores_that_started_badly_are_tried_again),
        cmocka_unit_test(a_useless_gpu_costs_little),
        cmocka_unit_test(a_slow_core_is_set_apart),
        cmocka_unit_test(slow_cores_do_not_wait_for_each_other),
        cmocka_unit_test(work_leaves_workers_that_never_ask),
        cmocka_unit_test(a_laptop_stays_near_its_best_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
