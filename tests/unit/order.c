/* When tasks run: by priority, then by slack, then in order of submission. */
#include "tests/replay/assertions.h"
#include "tests/replay/speeds.h"

static const double SMALL_BYTES = 4096;
static const struct replay_speeds ALONE = {.cores = 4, .core_us = {1000, 1000}},
                                  HYBRID = {
                                      .cores = 3, .core_us = {1000, 1000}, .gpu_us = {700, 700}};
static const struct replay_speeds *const MACHINES[] = {&ALONE, &HYBRID};

static void submit_chain(struct replay *replay, int length, int priority)
{
    const int datum = replay_datum(replay, SMALL_BYTES);
    while (length--)
        replay_submit(replay, (struct replay_task){.priority = priority,
                                                   .operands = {{datum, .writes = true}}});
}

/* The most chains of that length, submitted one after another, that were begun and not done. */
static int most_open(const struct replay *replay, int length)
{
    int most = 0;
    for (int i = 0; i < replay->task_count; i += length) {
        const double now_us = replay->tasks[i].start_us;
        int open = 0;
        for (int j = 0; j < replay->task_count; j += length)
            open += replay->tasks[j].start_us <= now_us &&
                    now_us < replay->tasks[j + length - 1].end_us;
        most = open > most ? open : most;
    }
    return most;
}

TEST(one_tile_is_finished_before_many_others_are_begun)
{
    for (int m = 0; m < 2; m++) {
        struct replay *replay = replay_machine(MACHINES[m]);
        for (int i = 0; i < 100; i++)
            submit_chain(replay, 8, 0);
        replay_run(replay);
        assert_at_most(most_open(replay, 8), 3 * 4);
        replay_destroy(replay);
    }
}

/* In order of submission, the last chain would begin when the others are done. */
TEST(a_long_chain_that_is_submitted_last_starts_in_time)
{
    struct replay *replay = replay_machine(&ALONE);
    replay_rounds(replay, 600, SMALL_BYTES, 1, (struct replay_task){0});
    submit_chain(replay, 150, 0);
    assert_at_most(replay_finish(replay), 1.02 * 750 * 1000 / 4);
}

TEST(so_does_one_whose_dependencies_are_declared)
{
    struct replay *replay = replay_machine(&ALONE);
    replay_rounds(replay, 600, SMALL_BYTES, 1, (struct replay_task){0});
    for (int i = 0; i < 150; i++)
        replay_rounds(replay, 1, SMALL_BYTES, 1, (struct replay_task){.follows = i > 0});
    assert_at_most(replay_finish(replay), 1.02 * 750 * 1000 / 4);
}

TEST(a_priority_goes_before_any_lack_of_slack)
{
    for (int m = 0; m < 2; m++) {
        struct replay *replay = replay_machine(MACHINES[m]);
        for (int i = 0; i < 8; i++)
            submit_chain(replay, 50, 0);
        replay_rounds(replay, 40, SMALL_BYTES, 1,
                      (struct replay_task){.codelet = 1, .priority = 1});
        replay_run(replay);
        double last_us = 0;
        int overtakings = 0;
        for (int i = 400; i < 440; i++)
            last_us = replay->tasks[i].start_us > last_us ? replay->tasks[i].start_us : last_us;
        for (int i = 0; i < 400; i++)
            overtakings += replay->tasks[i].start_us < last_us;
        assert_at_most(overtakings, 2 * 4);
        replay_destroy(replay);
    }
}

/* The accelerator's memory is full of tiles that each have 200 tasks to come. */
TEST(a_full_memory_does_not_keep_a_priority_out)
{
    static const struct replay_speeds speeds = {
        .cores = 1, .core_us = {1e6, 1e6}, .gpu_us = {300, 300}};
    const double tile_bytes = 1e6;
    struct replay *replay = replay_machine(&speeds);
    replay->knowledge->machine.nodes[1].capacity_bytes = 10 * tile_bytes;
    const int first = replay->datum_count;
    for (int i = 0; i < 9; i++)
        replay_datum(replay, tile_bytes);
    for (int i = 0; i < 8 * 200; i++)
        replay_submit(replay, (struct replay_task){.operands = {{first + i % 8, .writes = true}}});
    replay_submit(replay, (struct replay_task){.codelet = 1,
                                               .priority = 1,
                                               .follows = 8 * 190,
                                               .operands = {{first + 8, .writes = true}}});
    replay_run(replay);
    const struct replay_task *urgent = &replay->tasks[8 * 200], *before = urgent - urgent->follows;
    assert_at_most(urgent->start_us - before->end_us, 12 * 300);
    replay_destroy(replay);
}

/* Only the second accelerator is good at the urgent codelet. */
static double unequal_us(const struct replay *replay, const struct replay_task *task, double now_us)
{
    (void)now_us;
    const int device = replay_device_of(replay, task);
    return device == CORES ? 1e6 : device == GPU && task->priority ? 32 * 300 : 300;
}

/* Each accelerator has chains enough of its own, and so no reason to fetch from the other. */
TEST(a_priority_is_not_left_to_a_device_that_ignores_it)
{
    struct replay *replay = replay_create(unequal_us, NULL);
    replay_cores(replay, 1);
    replay_accelerator(replay, false);
    replay_accelerator(replay, false);
    const int first = replay->datum_count;
    for (int i = 0; i < 16; i++)
        replay_datum(replay, 1e5);
    for (int i = 0; i < 16 * 100; i++)
        replay_submit(replay, (struct replay_task){.codelet = i % 67 == 66,
                                                   .priority = i % 67 == 66,
                                                   .operands = {{first + i % 16, .writes = true}}});
    replay_run(replay);
    for (int i = 6 * 67 - 1; i < 16 * 100; i += 67)
        assert_at_most(replay->tasks[i].start_us - replay->tasks[i - 16].end_us, 2 * 32 * 300);
    replay_destroy(replay);
}

/* Each round has 28 tasks, and then one that all must wait for. The GPU alone would need 70 ms. */
TEST(cores_share_the_wide_part_of_each_round)
{
    static const struct replay_speeds speeds = {
        .cores = 24, .core_us = {8000, 4000}, .gpu_us = {2500, 1e6}};
    struct replay *replay = replay_machine(&speeds);
    const int total = replay_datum(replay, 8), first = replay->datum_count;
    for (int i = 0; i < 28; i++)
        replay_datum(replay, SMALL_BYTES);
    for (int i = 0; i < 20 * 29; i++)
        replay_submit(replay,
                      i % 29 < 28
                          ? (struct replay_task){.operands = {{first + i % 29, .writes = true},
                                                              {.datum = total}}}
                          : (struct replay_task){.codelet = 1,
                                                 .cores_only = true,
                                                 .operands = {{total, .writes = true}}});
    assert_at_most(replay_finish(replay), 1.3 * 20 * (10000 + 4000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_tile_is_finished_before_many_others_are_begun),
        cmocka_unit_test(a_long_chain_that_is_submitted_last_starts_in_time),
        cmocka_unit_test(so_does_one_whose_dependencies_are_declared),
        cmocka_unit_test(a_priority_goes_before_any_lack_of_slack),
        cmocka_unit_test(a_full_memory_does_not_keep_a_priority_out),
        cmocka_unit_test(a_priority_is_not_left_to_a_device_that_ignores_it),
        cmocka_unit_test(cores_share_the_wide_part_of_each_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
