/* scheduler/place/: one replay for each rule of placement, on a machine that keeps its speed. */
#include "tests/replay/assertions.h"
#include "tests/replay/cholesky.h"
#include "tests/replay/speeds.h"

#include <math.h>

static const double SMALL_BYTES = 4096, TILE_BYTES = 4 << 20;
static const struct replay_task PLAIN;

TEST(independent_tasks_are_shared_by_speed)
{
    static const struct replay_speeds speeds = {.cores = 8, .core_us = {10000}, .gpu_us = {1000}};
    struct replay *replay = replay_machine(&speeds);
    replay_rounds(replay, 1800, SMALL_BYTES, 1, PLAIN);
    assert_at_most(replay_finish(replay), 1.01 * 1800 / (8 / 10000.0 + 1 / 1000.0));
}

TEST(slow_cores_leave_the_last_tasks)
{
    static const struct replay_speeds speeds = {.cores = 8, .core_us = {100000}, .gpu_us = {1000}};
    struct replay *replay = replay_machine(&speeds);
    replay_rounds(replay, 160, SMALL_BYTES, 1, PLAIN);
    assert_at_most(replay_run(replay), 153000);
    assert_int_equal(replay_tasks_on(replay, CORES), 8);
    replay_destroy(replay);
}

/* After two tasks on each core, 19 are left. The GPU alone would take 28 ms over them. */
TEST(some_cores_share_the_last_tasks)
{
    static const struct replay_speeds speeds = {.cores = 15, .core_us = {14000}, .gpu_us = {1500}};
    struct replay *replay = replay_machine(&speeds);
    replay_rounds(replay, 67, SMALL_BYTES, 1, PLAIN);
    assert_at_most(replay_finish(replay), 1.05 * 3 * 14000);
}

TEST(each_device_takes_what_it_is_best_at)
{
    static const struct replay_speeds speeds = {
        .cores = 4, .core_us = {8000, 8000}, .gpu_us = {2000, 200}};
    struct replay *replay = replay_machine(&speeds);
    for (int i = 0; i < 1000; i++)
        replay_rounds(replay, 1, SMALL_BYTES, 1, (struct replay_task){.codelet = i % 2});
    assert_at_most(replay_finish(replay), 1.05 * (500 * 200 + 500 * 2000) / 2);
}

/* 120 tasks whose sizes span a factor of 100, the first a small one. Returns the time over that of
 * the better kind of device alone. */
static double many_sizes_ratio(const struct replay_speeds *speeds)
{
    struct replay *replay = replay_machine(speeds);
    double work = 0;
    for (int i = 0; i < 120; i++) {
        const double size = pow(100, (i * 37 + 10) % 120 / 120.0);
        replay_rounds(replay, 1, 256 * size, 1, (struct replay_task){.cost = size});
        work += size;
    }
    return replay_finish(replay) /
           (work * fmin(speeds->core_us[0] / speeds->cores, speeds->gpu_us[0]));
}

TEST(many_sizes_do_not_hide_a_slow_gpu)
{
    static const struct replay_speeds speeds = {.cores = 8, .core_us = {200}, .gpu_us = {4000}};
    assert_at_most(many_sizes_ratio(&speeds), 1.05);
}

TEST(no_task_queues_behind_a_first_call)
{
    static const struct replay_speeds speeds = {.cores = 4, .core_us = {1000}, .gpu_us = {50000}};
    struct replay *replay = replay_machine(&speeds);
    replay_rounds(replay, 12, SMALL_BYTES, 1, PLAIN);
    replay_run(replay);
    assert_int_equal(replay_tasks_on(replay, GPU), 1);
    replay_destroy(replay);
}

TEST(slow_cores_are_tried_on_small_tasks)
{
    static const struct replay_speeds speeds = {.cores = 8, .core_us = {4000}, .gpu_us = {20}};
    assert_at_most(many_sizes_ratio(&speeds), 1.05);
}

TEST(priorities_are_honoured_across_codelets)
{
    static const struct replay_speeds alone = {.cores = 1, .core_us = {1000, 3000}},
                                      hybrid = {.cores = 1,
                                                .core_us = {1000, 3000},
                                                .gpu_us = {500, 1000}};
    const struct replay_speeds *const machines[] = {&alone, &hybrid};
    for (int m = 0; m < 2; m++) {
        struct replay *replay = replay_machine(machines[m]);
        for (int i = 0; i < 60; i++)
            replay_rounds(replay, 1, SMALL_BYTES, 1,
                          (struct replay_task){.codelet = i % 2, .priority = i / 10});
        replay_run(replay);
        for (int i = 0; i + 20 < 60; i++)
            assert_at_most(replay->tasks[i + 20].start_us, replay->tasks[i].start_us);
        replay_destroy(replay);
    }
}

TEST(a_gpu_behind_a_slow_bus_does_no_harm)
{
    static const struct replay_speeds speeds = {.cores = 15, .core_us = {1000}, .gpu_us = {50}};
    struct replay *replay = replay_machine(&speeds);
    replay->bus_bytes_per_us = 2000;
    replay->advertised_bytes_per_us = 6000;
    replay_rounds(replay, 1500, TILE_BYTES, 1, PLAIN);
    assert_at_most(replay_finish(replay), 1.02 * 1500 * 1000 / 15);
}

TEST(a_move_is_paid_off_by_later_passes)
{
    static const struct replay_speeds speeds = {.cores = 4, .core_us = {1000}, .gpu_us = {50}};
    struct replay *replay = replay_machine(&speeds);
    replay_rounds(replay, 60, TILE_BYTES, 40, PLAIN);
    assert_at_most(replay_run(replay), 0.3 * 60 * 40 * 1000 / 4);
    assert_at_most(replay->moved_bytes, 2.1 * 60 * TILE_BYTES);
    replay_destroy(replay);
}

TEST(data_stays_put_between_rounds)
{
    static const struct replay_speeds speeds = {.cores = 4, .core_us = {5000}, .gpu_us = {500}};
    struct replay *replay = replay_machine(&speeds);
    replay_rounds(replay, 56, TILE_BYTES, 50, (struct replay_task){.after_barrier = true});
    assert_at_most(replay_run(replay), 1.15 * 50 * 20000);
    assert_at_most(replay->moved_bytes, 4 * 56 * TILE_BYTES);
    replay_destroy(replay);
}

TEST(transfers_hide_behind_tasks)
{
    static const struct replay_speeds speeds = {.cores = 1, .core_us = {1e5}, .gpu_us = {2000}};
    struct replay *replay = replay_machine(&speeds);
    replay_rounds(replay, 200, TILE_BYTES, 1, PLAIN);
    assert_at_most(replay_finish(replay), 1.02 * 200 * 2000);
}

/* Each result would spare the cores 110 us, and then keep the program waiting for 700. */
TEST(a_trip_home_counts_if_the_program_will_wait_for_it)
{
    static const struct replay_speeds speeds = {.cores = 9, .core_us = {1000}, .gpu_us = {50}};
    int on_gpu[2];
    for (int wont_use = 0; wont_use < 2; wont_use++) {
        struct replay *replay = replay_machine(&speeds);
        replay->wont_use = wont_use;
        replay_rounds(replay, 1200, TILE_BYTES, 1, PLAIN);
        assert_at_most(replay_run(replay), 1.03 * 1200 * 1000 / 9);
        on_gpu[wont_use] = replay_tasks_on(replay, GPU);
        replay_destroy(replay);
    }
    assert_at_most(on_gpu[false], 5);
    assert_at_most(50, on_gpu[true]);
}

/* C += A B, on `side` x `side` tiles of each. Returns the tiles that were moved. */
static double product_moves(struct replay *replay, int side)
{
    const int a = replay->datum_count, b = a + side * side, c = b + side * side;
    for (int i = 0; i < 3 * side * side; i++)
        replay_datum(replay, TILE_BYTES);
    for (int i = 0; i < side * side * side; i++) {
        const int row = i / side / side, column = i / side % side, k = i % side;
        replay_submit(replay, (struct replay_task){.operands = {{.datum = a + row * side + k},
                                                                {.datum = b + k * side + column},
                                                                {.datum = c + row * side + column,
                                                                 .writes = true}}});
    }
    replay_run(replay);
    const double moves = replay->moved_bytes / TILE_BYTES;
    replay_destroy(replay);
    return moves;
}

/* Taken one k after another, every task would move a tile of C in, and another out. */
TEST(a_full_gpu_finishes_what_it_has)
{
    static const struct replay_speeds speeds = {.cores = 1, .core_us = {1e6}, .gpu_us = {300}};
    struct replay *replay = replay_machine(&speeds);
    replay->knowledge->machine.nodes[1].capacity_bytes = 100 * TILE_BYTES;
    assert_at_most(product_moves(replay, 16), 16 * 16 * 16);
}

TEST(a_chain_stays_on_the_core_that_has_its_data)
{
    static const struct replay_speeds speeds = {.cores = 4, .core_us = {300}};
    enum {
        TILES = 16
    };
    struct replay *replay = replay_machine(&speeds);
    replay_rounds(replay, TILES, 200e3, 50, PLAIN);
    uint64_t seed = 1;
    for (int i = 0; i < replay->task_count; i++)
        replay->tasks[i].cost = 0.5 + replay_random(&seed);
    assert_at_most(replay_run(replay), 1.05 * 50 * TILES * 300 / 4);
    int stays = 0;
    for (int i = TILES; i < replay->task_count; i++)
        stays += replay->tasks[i].worker == replay->tasks[i - TILES].worker;
    assert_at_most(0.7 * replay->task_count, stays);
    replay_destroy(replay);
}

/* The chain of cores' tasks sets the length of the run, and must never find every core taken. */
TEST(a_core_is_kept_for_what_only_cores_can_run)
{
    static const struct replay_speeds speeds = {
        .cores = 3, .core_us = {10000, 50000, 50000}, .gpu_us = {1, 200, 100}};
    struct replay *replay = replay_machine(&speeds);
    const int chain = replay_datum(replay, SMALL_BYTES);
    for (int i = 0; i < 200; i++)
        replay_submit(replay, (struct replay_task){.codelet = i % 2 * 2,
                                                   .cores_only = i % 2 == 0,
                                                   .operands = {{.datum = chain, .writes = true}}});
    replay_rounds(replay, 4500, SMALL_BYTES, 1, (struct replay_task){.codelet = 1});
    assert_at_most(replay_finish(replay), 1.15 * 100 * 10000);
}

/* Half of the cores' time goes to tasks that need a core, but none is ready for a long while. */
TEST(cores_that_would_be_missed_are_not_kept)
{
    static const struct replay_speeds speeds = {
        .cores = 16, .core_us = {20000, 10000}, .gpu_us = {5000}};
    struct replay *replay = replay_machine(&speeds);
    const int gate = replay_datum(replay, SMALL_BYTES);
    for (int i = 0; i < 2 * 400; i++)
        replay_submit(replay,
                      (struct replay_task){
                          .codelet = i >= 400,
                          .cores_only = i >= 400,
                          .operands = {{.datum = replay_datum(replay, SMALL_BYTES), .writes = true},
                                       {.datum = gate, .writes = i == 400}}});
    assert_at_most(replay_finish(replay), 1.12 * (400 * 20e3 / 20 + 400 * 10e3 / 16));
}

/* The times are those of a 1920 x 1920 tile on an H200 and its host. */
TEST(a_giant_gpu_keeps_a_graph_to_itself)
{
    static const struct replay_speeds speeds = {.cores = 15,
                                                .core_us = {500000, 70000, 70000, 140000},
                                                .gpu_us = {650, 580, 260, 390},
                                                .warm_up_us = 30000};
    struct replay *replay = replay_machine(&speeds);
    replay->bus_bytes_per_us = 40000;
    replay_cholesky(replay, 16, 1920);
    const double alone_us = 4 * 30000 + 16 * 650 + 120 * (580 + 260) + 560 * 390;
    assert_at_most(replay_finish(replay), 1.15 * alone_us);
}

/* The same with cuSOLVER's and cuBLAS's own warm-ups, spinning cores, slow pushes, and a driver
 * that is held up after the first task, while the horizon is still a wild guess. */
static double cuda_us(const struct replay *replay, const struct replay_task *task, double now_us)
{
    static const double core_us[] = {600000, 70000, 70000, 140000}, gpu_us[] = {650, 580, 260, 390};
    static const double first_us[] = {15000, 110000, 7000};
    (void)now_us;
    if (replay_device_of(replay, task) == CORES)
        return core_us[task->codelet];
    const ptrdiff_t number = task - replay->tasks;
    return number < 3 ? first_us[number] : gpu_us[task->codelet];
}

TEST(a_slow_start_does_not_draw_cores_in)
{
    struct replay *replay = replay_create(cuda_us, NULL);
    replay_cores(replay, 15);
    replay_accelerator(replay, false);
    replay->bus_bytes_per_us = 40000;
    replay->push_us = 250;
    replay->poll_us = 500;
    replay->stalled = 1 << 15;
    replay->stalled_from_us = 15000;
    replay->stalled_to_us = 35000;
    replay_cholesky(replay, 16, 1920);
    const double alone_us = 152000 + 16 * 650 + 120 * (580 + 260) + 560 * 390;
    assert_at_most(replay_run(replay), 1.1 * alone_us);
    assert_int_equal(replay_tasks_on(replay, CORES), 0);
    replay_destroy(replay);
}

TEST(cores_help_a_modest_gpu_with_a_graph)
{
    static const struct replay_speeds speeds = {
        .cores = 9, .core_us = {19000, 45000, 44000, 88000}, .gpu_us = {5500, 6400, 1400, 2800}};
    struct replay *replay = replay_machine(&speeds);
    replay_cholesky(replay, 16, 960);
    const double alone_us = 16 * 5500 + 120 * (6400 + 1400) + 560 * 2800;
    assert_at_most(replay_finish(replay), 0.72 * alone_us);
}

TEST(work_behind_an_unseen_barrier_is_not_counted_on)
{
    static const struct replay_speeds speeds = {.cores = 15, .core_us = {20000}, .gpu_us = {100}};
    struct replay *replay = replay_machine(&speeds);
    replay_rounds(replay, 32, SMALL_BYTES, 100, (struct replay_task){.after_gate = true});
    assert_at_most(replay_finish(replay), 1.15 * 100 * 32 * 100);
}

TEST(a_window_of_tasks_forecasts_more)
{
    static const struct replay_speeds speeds = {.cores = 15, .core_us = {50000}, .gpu_us = {1000}};
    struct replay *replay = replay_machine(&speeds);
    replay->window = 40;
    replay_rounds(replay, 3000, SMALL_BYTES, 1, PLAIN);
    assert_at_most(replay_finish(replay), 1.05 * 3000 / (15 / 50000.0 + 1 / 1000.0));
}

/* Rows of a fractal: cheap ones are all launch time on the GPU, so the cores look good on them. */
static double fractal_us(const struct replay *replay, const struct replay_task *task, double now_us)
{
    (void)now_us;
    return replay_device_of(replay, task) == GPU ? 60 + task->cost / 450 : 300 + task->cost;
}

TEST(cores_stay_out_of_a_dear_stretch)
{
    struct replay *replay = replay_create(fractal_us, NULL);
    replay_cores(replay, 15);
    replay_accelerator(replay, false);
    double alone_us = 0;
    for (int row = 0; row < 768; row++) {
        const double cost = 1e6 * pow(fmax(0, 1 - fabs(row - 384.0) / 300), 1.5);
        alone_us += 60 + cost / 450;
        replay_rounds(replay, 1, SMALL_BYTES, 1, (struct replay_task){.cost = cost});
    }
    assert_at_most(replay_finish(replay), 1.05 * alone_us);
}

TEST(dear_tiles_are_remembered_and_go_first)
{
    static const struct replay_speeds speeds = {.cores = 4, .core_us = {1000}};
    struct replay *replay = replay_machine(&speeds);
    replay_rounds(replay, 31, SMALL_BYTES, 40, (struct replay_task){.after_barrier = true});
    for (int i = 30; i < replay->task_count; i += 31)
        replay->tasks[i].cost = 10;
    assert_at_most(replay_finish(replay), 1.06 * 40 * 10000);
}

TEST(brief_tasks_stay_on_the_cores)
{
    static const struct replay_speeds speeds = {
        .cores = 4, .core_us = {1, 1, 1, 1}, .gpu_us = {20, 20, 20, 20}};
    struct replay *replay = replay_machine(&speeds);
    replay_cholesky(replay, 20, 16);
    replay_run(replay);
    assert_at_most(replay_tasks_on(replay, GPU), 0.02 * replay->task_count);
    replay_destroy(replay);
}

static double by_implementation_us(const struct replay *replay, const struct replay_task *task,
                                   double now_us)
{
    static const double times_us[2][3] = {{9000, 3000, 6000}, {2000, 4000, 500}};
    (void)now_us;
    return times_us[replay_device_of(replay, task)][task->implementation];
}

TEST(each_device_finds_its_fastest_implementation)
{
    struct replay *replay = replay_create(by_implementation_us, NULL);
    replay_cores(replay, 2);
    replay_accelerator(replay, false);
    replay_rounds(replay, 500, SMALL_BYTES, 1, (struct replay_task){.implementations = 3});
    replay_run(replay);
    int slower[2] = {0};
    for (const struct replay_task *task = replay->tasks; task < replay->tasks + 500; task++) {
        const int device = replay_device_of(replay, task);
        slower[device] += task->implementation != (device == GPU ? 2 : 1);
    }
    assert_in_range(slower[CORES], 2, 6);
    assert_in_range(slower[GPU], 2, 6);
    replay_destroy(replay);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(independent_tasks_are_shared_by_speed),
        cmocka_unit_test(slow_cores_leave_the_last_tasks),
        cmocka_unit_test(some_cores_share_the_last_tasks),
        cmocka_unit_test(each_device_takes_what_it_is_best_at),
        cmocka_unit_test(many_sizes_do_not_hide_a_slow_gpu),
        cmocka_unit_test(no_task_queues_behind_a_first_call),
        cmocka_unit_test(slow_cores_are_tried_on_small_tasks),
        cmocka_unit_test(priorities_are_honoured_across_codelets),
        cmocka_unit_test(a_gpu_behind_a_slow_bus_does_no_harm),
        cmocka_unit_test(a_move_is_paid_off_by_later_passes),
        cmocka_unit_test(data_stays_put_between_rounds),
        cmocka_unit_test(transfers_hide_behind_tasks),
        cmocka_unit_test(a_trip_home_counts_if_the_program_will_wait_for_it),
        cmocka_unit_test(a_full_gpu_finishes_what_it_has),
        cmocka_unit_test(a_chain_stays_on_the_core_that_has_its_data),
        cmocka_unit_test(a_core_is_kept_for_what_only_cores_can_run),
        cmocka_unit_test(cores_that_would_be_missed_are_not_kept),
        cmocka_unit_test(a_giant_gpu_keeps_a_graph_to_itself),
        cmocka_unit_test(a_slow_start_does_not_draw_cores_in),
        cmocka_unit_test(cores_help_a_modest_gpu_with_a_graph),
        cmocka_unit_test(work_behind_an_unseen_barrier_is_not_counted_on),
        cmocka_unit_test(a_window_of_tasks_forecasts_more),
        cmocka_unit_test(cores_stay_out_of_a_dear_stretch),
        cmocka_unit_test(dear_tiles_are_remembered_and_go_first),
        cmocka_unit_test(brief_tasks_stay_on_the_cores),
        cmocka_unit_test(each_device_finds_its_fastest_implementation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
