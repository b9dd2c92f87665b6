/* The loop's decisions, replayed on models of machines. */
#include "tests/unit/sizer_replay.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#define assert_below(value, limit)                                                                 \
    do {                                                                                           \
        const double found = (value), bound = (limit);                                             \
        if (!(found < bound))                                                                      \
            fail_msg("%s is %g, not below %g", #value, found, bound);                              \
    } while (0)

enum {
    UNITS = 10000019 /* a prime */
};

static struct model gpu(double cost_us)
{
    return (struct model){.traits = {.is_device = true,
                                     .is_gpu = true,
                                     .max_units = 1 << 30,
                                     .grain_units = 128,
                                     .wave_units = 8192},
                          .cost_us = cost_us,
                          .launch_us = 15,
                          .first_launch_us = 1500,
                          .filling_units = 50000,
                          .allocation_us = 300};
}

/* Worker 0 is the device. */
static struct machine machine_of(struct model device, int cores, double core_cost_us)
{
    struct machine machine = {.units = UNITS, .count = cores + 1, .models = {device}};
    for (int w = 1; w <= cores; w++)
        machine.models[w] =
            (struct model){.traits.max_units = 1 << 30, .cost_us = core_cost_us, .launch_us = 8};
    return machine;
}

/* With perfect foresight, and nothing to pay for a piece. */
static double ideal_us(const struct machine *machine)
{
    double speed = 0;
    for (int w = 0; w < machine->count; w++)
        speed += 1 / machine->models[w].cost_us;
    return (double)machine->units / speed;
}

static struct outcome run_once(const struct machine *machine)
{
    struct replay replay = replay_start(machine);
    const struct outcome outcome = replay_run(&replay);
    incr_sizer_destroy(replay.sizer);
    return outcome;
}

static void converges_and_ends_together_at_any_ratio_of_speeds(void **state)
{
    const double ratios[] = {5, 15, 50, 500};
    (void)state;
    for (size_t i = 0; i < sizeof ratios / sizeof *ratios; i++) {
        const double core_cost_us = 0.03 * (15 + ratios[i]);
        const struct machine machine = machine_of(gpu(core_cost_us / ratios[i]), 15, core_cost_us);
        const struct outcome outcome = run_once(&machine);
        assert_below(outcome.time_us, 1.04 * ideal_us(&machine));
        assert_below(outcome.time_us, 1.02 * outcome.first_idle_us);
        assert_below(outcome.calibration_us, 0.3 * outcome.time_us);
    }
}

static void calibration_does_not_lengthen_with_the_range(void **state)
{
    (void)state;
    struct machine machine = machine_of(gpu(0.01), 3, 0.1);
    machine.units *= 5;
    const double short_us = run_once(&machine).calibration_us;
    machine.units *= 10;
    const struct outcome outcome = run_once(&machine);
    assert_below(outcome.calibration_us, 1.5 * short_us);
    assert_below(outcome.time_us, 1.005 * ideal_us(&machine));
}

static void shares_among_unlike_devices_and_cores(void **state)
{
    (void)state;
    struct machine machine = machine_of(gpu(0.05), 8, 1);
    machine.models[1] = gpu(0.2);
    machine.models[2] = gpu(0.1);
    machine.models[3].cost_us = 3;
    const struct outcome outcome = run_once(&machine);
    assert_below(outcome.time_us, 1.05 * ideal_us(&machine));
}

static void a_useless_device_costs_little(void **state)
{
    (void)state;
    struct machine machine = machine_of(gpu(10), 3, 0.05);
    machine.models[0].filling_units = machine.models[0].traits.wave_units = 512;
    assert_below(run_once(&machine).time_us, 1.03 * ideal_us(&machine));
}

static void cores_leave_long_items_to_the_device(void **state)
{
    (void)state;
    struct machine machine = machine_of(gpu(100), 15, 60000);
    machine.units = 2003;
    machine.models[0].filling_units = 8;
    machine.models[0].traits.grain_units = machine.models[0].traits.wave_units = 1;
    assert_below(run_once(&machine).time_us, 1.05 * ideal_us(&machine));
}

/* An n-body step on an H200: each launch takes 42 ms or more, and the whole range 200. */
static void long_work_items_take_few_launches(void **state)
{
    (void)state;
    struct machine machine = machine_of(gpu(0.382), 15, 1000);
    machine.units = 1 << 19;
    machine.models[0].filling_units = 110000;
    machine.models[0].traits.wave_units = 101376;
    machine.models[0].send_us = machine.models[0].fetch_us = 0.001;
    struct replay replay = replay_start(&machine);
    for (int run = 0; run < 3; run++) {
        const struct outcome outcome = replay_run(&replay);
        assert_below(outcome.time_us, 1.04 * ideal_us(&machine));
        assert_below(outcome.calibration_us, 0.25 * outcome.time_us);
    }
    incr_sizer_destroy(replay.sizer);
}

/* Tiny pieces cost nothing here, but real cores queue for the loop's lock. */
static void cores_end_a_short_run_in_few_pieces(void **state)
{
    (void)state;
    struct machine machine = machine_of(gpu(0.5), 15, 0.5);
    machine.models[0] = machine.models[1];
    machine.units = 250000;
    struct replay replay = replay_start(&machine);
    replay_run(&replay);
    const struct outcome outcome = replay_run(&replay);
    assert_below(outcome.pieces, 16 * 24);
    assert_below(outcome.time_us, 1.04 * ideal_us(&machine));
    incr_sizer_destroy(replay.sizer);
}

/* Like the rows of the Mandelbrot set: the edges cost a hundredth of the mean. */
static double hump_up_to(double x)
{
    const double inside = fmin(fmax((x - 0.2) / 0.6, 0), 1);
    return 0.01 * x + 0.99 * (1 - cos(inside * M_PI)) / 2;
}

static double rise_up_to(double x)
{
    return x * x * x;
}

static double fall_up_to(double x)
{
    return 1 - rise_up_to(1 - x);
}

static void balances_uneven_work(void **state)
{
    double (*const shapes[])(double) = {hump_up_to, rise_up_to, fall_up_to};
    (void)state;
    for (size_t i = 0; i < 2 * sizeof shapes / sizeof *shapes; i++) {
        struct machine machine = machine_of(gpu(0.04), 15, i % 2 ? 0.6 : 10);
        machine.weight_up_to = shapes[i / 2];
        assert_below(run_once(&machine).time_us, 1.08 * ideal_us(&machine));
    }
}

static void follows_a_change_of_speed_in_mid_run(void **state)
{
    const double slowdowns[] = {0.25, 3};
    (void)state;
    for (size_t i = 0; i < sizeof slowdowns / sizeof *slowdowns; i++) {
        struct machine machine = machine_of(gpu(0.1), 10, 1);
        machine.slowdown = slowdowns[i];
        machine.change_us = 150000;
        const double left_units = UNITS - 20 * machine.change_us;
        const double best_us = machine.change_us + left_units / (10 + 10 / slowdowns[i]);
        assert_below(run_once(&machine).time_us, 1.03 * best_us);
    }
}

/* Wakatani's machine: the GPU and the cores share memory and power, so each slows the other. */
static void learns_the_speeds_of_an_integrated_gpu_with_both_running(void **state)
{
    (void)state;
    struct machine machine = machine_of(gpu(0.05), 3, 0.2);
    machine.device_share = 0.9;
    machine.core_share = 0.4;
    const double device_speed = 0.9 * 20, cores_speed = 0.4 * 15;
    const struct outcome outcome = run_once(&machine);
    assert_below(outcome.time_us, 1.02 * UNITS / (device_speed + cores_speed));
    assert_below(fabs((double)outcome.units[0] / UNITS - 0.75), 0.02);

    /* A split by the speeds of each alone: the cores end their part alone, at full speed. */
    const double together_us = UNITS / 35.0 * 20 / device_speed;
    const double split_us = together_us + (UNITS / 35.0 * 15 - cores_speed * together_us) / 15;
    assert_below(outcome.time_us, 0.93 * split_us);
}

static void overlaps_transfers_with_computing(void **state)
{
    (void)state;
    struct machine machine = machine_of(gpu(0.03), 0, 0);
    machine.models[0].fetch_us = 0.02;
    assert_below(run_once(&machine).time_us, 1.15 * ideal_us(&machine));
}

static struct machine keeping_machine(void)
{
    struct machine machine = machine_of(gpu(0.004), 7, 0.1);
    machine.models[0].room_units = UNITS;
    machine.models[0].send_us = machine.models[0].fetch_us = 0.02;
    return machine;
}

static struct outcome repeat(struct replay *replay, int runs, double *moved_share)
{
    struct outcome outcome = {0};
    *moved_share = 0;
    for (int run = 0; run < runs; run++) {
        outcome = replay_run(replay);
        *moved_share += (double)outcome.moved_units / UNITS / runs;
    }
    return outcome;
}

static void a_steady_repeat_moves_nothing_and_is_balanced(void **state)
{
    (void)state;
    const struct machine machine = keeping_machine();
    struct replay replay = replay_start(&machine);
    double moved = 0;
    repeat(&replay, 12, &moved);
    const struct outcome outcome = repeat(&replay, 20, &moved);
    assert_true(moved == 0 && outcome.calibration_us == 0);
    assert_below(outcome.time_us, 1.05 * ideal_us(&machine));
    incr_sizer_destroy(replay.sizer);
}

/* Sending all the data takes as long as ten runs on the cores. */
static void no_run_waits_for_a_slow_link_to_fill_a_device(void **state)
{
    (void)state;
    struct machine machine = keeping_machine();
    const double cores_us = UNITS * 0.1 / 7;
    machine.models[0].send_us = 10 * cores_us / UNITS;
    struct replay replay = replay_start(&machine);
    for (int run = 0; run < 10; run++)
        assert_below(replay_run(&replay).time_us, 1.02 * cores_us);
    double moved = 0;
    assert_below(repeat(&replay, 20, &moved).time_us, 1.05 * ideal_us(&machine));
    incr_sizer_destroy(replay.sizer);
}

static void noise_hardly_moves_the_split(void **state)
{
    (void)state;
    struct machine machine = keeping_machine();
    machine.noise = 0.5;
    struct replay replay = replay_start(&machine);
    double moved = 0;
    repeat(&replay, 6, &moved);
    repeat(&replay, 60, &moved);
    assert_below(moved, 0.01);
    incr_sizer_destroy(replay.sizer);
}

static void a_lasting_change_moves_the_split(void **state)
{
    const double slowdowns[] = {0.3, 1.5, 10};
    (void)state;
    for (size_t i = 0; i < sizeof slowdowns / sizeof *slowdowns; i++) {
        struct machine machine = keeping_machine();
        struct replay replay = replay_start(&machine);
        double moved = 0;
        repeat(&replay, 8, &moved);
        replay.machine.slowdown = slowdowns[i];
        machine.models[0].cost_us *= slowdowns[i];
        assert_below(repeat(&replay, 25, &moved).time_us, 1.07 * ideal_us(&machine));
        assert_below(moved, 0.05);
        incr_sizer_destroy(replay.sizer);
    }
}

static void a_device_that_slows_sharply_gives_way_after_two_runs(void **state)
{
    (void)state;
    struct machine machine = keeping_machine();
    struct replay replay = replay_start(&machine);
    double moved = 0;
    repeat(&replay, 8, &moved);
    replay.machine.slowdown = 20;
    machine.models[0].cost_us *= 20;
    assert_below(repeat(&replay, 4, &moved).time_us, 1.07 * ideal_us(&machine));
    incr_sizer_destroy(replay.sizer);
}

static void several_devices_come_to_keep_their_shares(void **state)
{
    (void)state;
    struct machine machine = keeping_machine();
    machine.models[1] = machine.models[2] = machine.models[0];
    machine.models[1].cost_us *= 2;
    machine.weight_up_to = hump_up_to;
    struct replay replay = replay_start(&machine);
    double moved = 0;
    repeat(&replay, 25, &moved);
    const double began_us = replay.now_us;
    repeat(&replay, 200, &moved);
    assert_below((replay.now_us - began_us) / 200, 1.1 * ideal_us(&machine));
    assert_below(moved, 0.01);
    incr_sizer_destroy(replay.sizer);
}

/* The cores are worth 28% of the device in one loop and 7% in the other, which is the longer. */
static void loops_that_share_arrays_agree_on_the_best_split(void **state)
{
    (void)state;
    struct machine light = keeping_machine(), heavy = light;
    for (int w = 0; w < heavy.count; w++)
        heavy.models[w].cost_us *= w == 0 ? 2 : 8;
    struct replay replays[] = {replay_start(&light), replay_start(&heavy)};
    incr_sizer_join(replays[1].sizer, replays[0].sizer);
    struct outcome outcomes[2];
    for (int run = 0; run < 40; run++) {
        outcomes[run % 2] = replay_run(&replays[run % 2]);
        assert_true(run < 10 || outcomes[run % 2].moved_units == 0);
    }
    assert_int_equal(outcomes[0].units[0], outcomes[1].units[0]);
    assert_below(outcomes[0].time_us + outcomes[1].time_us, 1.03 * 1.5 * ideal_us(&heavy));
    incr_sizer_destroy(replays[0].sizer);
    assert_int_equal(replay_run(&replays[1]).moved_units, 0);
    incr_sizer_destroy(replays[1].sizer);
}

/* A conjugate gradient beside a GPU: runs of well under a millisecond, on cores that are worth 4%
 * and now and then stall. */
static void short_runs_of_a_solver_lose_little_to_unsteady_cores(void **state)
{
    const double device_us[] = {700, 300, 150};
    struct replay replays[3];
    double time_us = 0, alone_us = 0;
    unsigned seed = 1;
    (void)state;
    for (int i = 0; i < 3; i++) {
        struct machine machine =
            machine_of(gpu(device_us[i] / UNITS), 15, 360 * device_us[i] / UNITS);
        machine.models[0].room_units = UNITS;
        machine.models[0].send_us = machine.models[0].fetch_us = 0.001;
        machine.crossing_us = i == 0 ? 30 : 0;
        machine.noise = 0.02;
        replays[i] = replay_start(&machine);
        incr_sizer_join(replays[i].sizer, replays[0].sizer);
    }
    for (int run = 0; run < 900; run++) {
        struct replay *replay = &replays[run % 3];
        replay->machine.models[1].first_launch_us = rand_r(&seed) % (run % 20 == 0 ? 2000 : 100);
        replay->has_launched[1] = false;
        const double run_us = replay_run(replay).time_us;
        time_us += run < 9 ? 0 : run_us;
        alone_us += run < 9 ? 0 : device_us[run % 3] + replay->machine.models[0].launch_us;
    }
    assert_below(time_us, 1.04 * alone_us);
    for (int i = 0; i < 3; i++)
        incr_sizer_destroy(replays[i].sizer);
}

static void a_device_works_alone_where_crossing_costs_more_than_cores_give(void **state)
{
    (void)state;
    struct machine machine = keeping_machine();
    machine.crossing_us = 20000;
    struct replay replay = replay_start(&machine);
    double moved = 0;
    repeat(&replay, 8, &moved);
    const double began_us = replay.now_us;
    repeat(&replay, 300, &moved);
    assert_below((replay.now_us - began_us) / 300, 1.05 * UNITS * machine.models[0].cost_us);
    incr_sizer_destroy(replay.sizer);
}

static void one_stall_moves_nothing(void **state)
{
    (void)state;
    const struct machine machine = keeping_machine();
    struct replay replay = replay_start(&machine);
    double moved = 0;
    repeat(&replay, 12, &moved);
    for (int w = 0; w < 2; w++) {
        replay.machine.models[w].first_launch_us = 1e6;
        replay.has_launched[w] = false;
        repeat(&replay, 6, &moved);
        assert_true(moved == 0);
    }
    incr_sizer_destroy(replay.sizer);
}

static void streams_what_a_device_cannot_keep(void **state)
{
    (void)state;
    struct machine machine = keeping_machine();
    machine.count = 1;
    machine.models[0].room_units = UNITS / 4;
    machine.models[0].traits.max_units = UNITS / 20;
    struct replay replay = replay_start(&machine);
    double moved = 0;
    repeat(&replay, 1, &moved);
    repeat(&replay, 3, &moved);
    assert_below(fabs(moved - 0.75), 0.001);
    incr_sizer_destroy(replay.sizer);
}

static void a_very_slow_first_launch_does_not_exile_a_device(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        struct machine machine = machine_of(gpu(0.01), 3, 0.1);
        machine.models[0].first_launch_us = 2e6;
        machine.models[0].room_units = i % 2 ? UNITS : 0;
        machine.models[0].traits.wave_units = i / 2 ? UNITS / 5 : 8192;
        struct replay replay = replay_start(&machine);
        replay_run(&replay);
        assert_below(replay_run(&replay).time_us, 1.05 * ideal_us(&machine));
        incr_sizer_destroy(replay.sizer);
    }
}

static void a_device_that_was_useless_is_tried_again(void **state)
{
    (void)state;
    for (int keeps = 0; keeps < 2; keeps++) {
        struct machine machine = machine_of(gpu(0.01), 3, 0.01);
        machine.models[0].room_units = keeps ? UNITS : 0;
        machine.slowdown = 100;
        struct replay replay = replay_start(&machine);
        double moved = 0;
        repeat(&replay, 3, &moved);
        replay.machine.slowdown = 1;
        assert_below(repeat(&replay, 160, &moved).time_us, 1.15 * ideal_us(&machine));
        incr_sizer_destroy(replay.sizer);
    }
}

static void short_runs_do_not_wait_for_a_device(void **state)
{
    const uint64_t waves[] = {8192, UNITS};
    (void)state;
    for (size_t i = 0; i < 2 * sizeof waves / sizeof *waves; i++) {
        struct machine machine = machine_of(gpu(0.00001), 3, 0.0001);
        machine.models[0].launch_us = 2000;
        machine.models[0].traits.wave_units = waves[i / 2];
        machine.models[0].room_units = i % 2 ? UNITS : 0;
        struct replay replay = replay_start(&machine);
        double moved = 0;
        repeat(&replay, 4, &moved);
        const double began_us = replay.now_us;
        repeat(&replay, 500, &moved);
        assert_below((replay.now_us - began_us) / 500, 1.3 * UNITS * 0.0001 / 3);
        incr_sizer_destroy(replay.sizer);
    }
}

/* A busy machine: the core wakes only once the device has taken all but its first item, whose time
 * is that of cold caches, or of a stall. The caller alone would be ten times quicker. */
static void cores_are_not_judged_by_one_item(void **state)
{
    (void)state;
    for (int i = 0; i < 8; i++) {
        struct machine machine = machine_of(gpu(0.01), 1, 0.01);
        machine.units = 5003;
        machine.models[0].room_units = i & 1 ? machine.units : 0;
        machine.models[1].launch_us = 4000;
        machine.models[1].cold_us = i & 2 ? 5 : 25;
        machine.models[1].first_launch_us = i & 4 ? 3000 : 0;
        struct replay replay = replay_start(&machine);
        assert_int_equal(replay_run(&replay).units[1], 1);
        double moved = 0;
        assert_int_equal(repeat(&replay, 9, &moved).team_size, 1);
        incr_sizer_destroy(replay.sizer);
    }
}

/* A vector update beside a GPU, or without: tasks cost 60 us a run, a launch 10, and a member 0.3.
 */
static struct machine updating_machine(uint64_t units, bool has_gpu, bool keeps)
{
    struct machine machine = machine_of(gpu(0.00001), 15, 0.001);
    machine.units = units;
    machine.waking_us = 60;
    machine.member_us = 0.3;
    machine.noise = 0.1;
    machine.models[0].launch_us = 10;
    machine.models[0].room_units = keeps ? units : 0;
    machine.models[0].send_us = machine.models[0].fetch_us = 0.0005;
    if (!has_gpu)
        machine.models[0] = machine.models[1];
    return machine;
}

static double mean_run_us(struct replay *replay, int runs)
{
    const double began_us = replay->now_us;
    for (int run = 0; run < runs; run++)
        replay_run(replay);
    return (replay->now_us - began_us) / runs;
}

static void a_repeat_is_as_quick_as_the_best_way_at_every_size(void **state)
{
    (void)state;
    for (uint64_t units = 1; units <= 100000000; units *= 10) {
        for (int kind = 0; kind < 3; kind++) {
            const struct machine machine = updating_machine(units, kind > 0, kind == 2);
            double best_us = kind == 2 ? 10 + fmax((double)units, 50000) * 0.00001 : INFINITY;
            for (int cores = 1; cores <= (kind ? 15 : 16); cores++)
                best_us = fmin(best_us, (double)units * 0.001 / cores + 0.3 * (cores - 1));
            struct replay replay = replay_start(&machine);
            mean_run_us(&replay, 40);
            assert_below(mean_run_us(&replay, 400), fmax(1.08 * best_us, best_us + 1));
            incr_sizer_destroy(replay.sizer);
        }
    }
}

static void work_that_grows_dear_leaves_the_caller_after_one_run_and_comes_back(void **state)
{
    (void)state;
    const struct machine machine = updating_machine(200, false, false);
    struct replay replay = replay_start(&machine);
    mean_run_us(&replay, 100);
    assert_in_range(replay_run(&replay).team_size, 1, 2);
    for (int w = 0; w < machine.count; w++)
        replay.machine.models[w].cost_us = 5000;
    replay_run(&replay);
    assert_below(mean_run_us(&replay, 10), 1.15 * ideal_us(&replay.machine));
    replay.machine = machine;
    mean_run_us(&replay, 100);
    assert_below(mean_run_us(&replay, 100), 1);
    incr_sizer_destroy(replay.sizer);
}

static uint64_t draw(unsigned *seed, int max_bits)
{
    const double bits = max_bits * (double)rand_r(seed) / RAND_MAX;
    return (uint64_t)exp2(bits);
}

/* The replay itself checks that each unit runs once. */
static void covers_any_range_on_any_machine(void **state)
{
    unsigned seed = 1;
    (void)state;
    for (int trial = 0; trial < 200; trial++) {
        struct machine machine = machine_of(gpu(1), (int)draw(&seed, 3) - 1, 1);
        machine.units = draw(&seed, 36);
        machine.noise = 0.9;
        for (int w = 0; w < machine.count; w++) {
            struct model *model = &machine.models[w];
            if (w == 0 || (model[-1].traits.is_device && rand_r(&seed) % 2 == 0)) {
                *model = gpu(1);
                model->filling_units = 0;
                model->traits.max_units = machine.units / draw(&seed, 9) + 1;
                model->room_units = machine.units / draw(&seed, 3) * (trial % 2);
            }
            model->cost_us = 1e3 * (double)draw(&seed, 8) / (double)machine.units;
        }
        struct replay replay = replay_start(&machine);
        for (int run = 0; run < 8; run++) {
            replay.machine.slowdown = run < 2 ? 1 : 8;
            replay_run(&replay);
        }
        incr_sizer_destroy(replay.sizer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(converges_and_ends_together_at_any_ratio_of_speeds),
        cmocka_unit_test(calibration_does_not_lengthen_with_the_range),
        cmocka_unit_test(shares_among_unlike_devices_and_cores),
        cmocka_unit_test(a_useless_device_costs_little),
        cmocka_unit_test(cores_leave_long_items_to_the_device),
        cmocka_unit_test(long_work_items_take_few_launches),
        cmocka_unit_test(cores_end_a_short_run_in_few_pieces),
        cmocka_unit_test(balances_uneven_work),
        cmocka_unit_test(follows_a_change_of_speed_in_mid_run),
        cmocka_unit_test(learns_the_speeds_of_an_integrated_gpu_with_both_running),
        cmocka_unit_test(overlaps_transfers_with_computing),
        cmocka_unit_test(a_steady_repeat_moves_nothing_and_is_balanced),
        cmocka_unit_test(no_run_waits_for_a_slow_link_to_fill_a_device),
        cmocka_unit_test(noise_hardly_moves_the_split),
        cmocka_unit_test(a_lasting_change_moves_the_split),
        cmocka_unit_test(a_device_that_slows_sharply_gives_way_after_two_runs),
        cmocka_unit_test(several_devices_come_to_keep_their_shares),
        cmocka_unit_test(loops_that_share_arrays_agree_on_the_best_split),
        cmocka_unit_test(short_runs_of_a_solver_lose_little_to_unsteady_cores),
        cmocka_unit_test(a_device_works_alone_where_crossing_costs_more_than_cores_give),
        cmocka_unit_test(one_stall_moves_nothing),
        cmocka_unit_test(streams_what_a_device_cannot_keep),
        cmocka_unit_test(a_very_slow_first_launch_does_not_exile_a_device),
        cmocka_unit_test(a_device_that_was_useless_is_tried_again),
        cmocka_unit_test(short_runs_do_not_wait_for_a_device),
        cmocka_unit_test(cores_are_not_judged_by_one_item),
        cmocka_unit_test(a_repeat_is_as_quick_as_the_best_way_at_every_size),
        cmocka_unit_test(work_that_grows_dear_leaves_the_caller_after_one_run_and_comes_back),
        cmocka_unit_test(covers_any_range_on_any_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
