/* scheduler/estimate/: averages, priors and classes. */
#include "scheduler/estimate/forecast.h"
#include "scheduler/estimate/sample.h"
#include "tests/replay/assertions.h"
#include "tests/replay/replay.h"

#include <math.h>

enum {
    CORES,
    GPU,
    SECOND_GPU,
    GPU_WORKER = 2,
    SECOND_GPU_WORKER
};

static struct incr_average steady_at(double level)
{
    struct incr_average average = {0};
    for (int i = 0; i < 20; i++)
        incr_average_add(&average, level * (i % 2 ? 1.02 : 0.98));
    return average;
}

TEST(an_average_grows_surer)
{
    struct incr_average one = {0};
    incr_average_add(&one, 100);
    const struct incr_average many = steady_at(100);
    assert_float_equal(many.mean, 100, 1);
    assert_at_most(incr_average_uncertainty(&many), 0.02);
    assert_at_most(0.5, incr_average_uncertainty(&one));
}

TEST(a_spike_barely_moves_it)
{
    struct incr_average average = steady_at(100);
    assert_int_equal(incr_average_add(&average, 10000), INCR_SAMPLE_DOUBTED);
    assert_at_most(average.mean, 120);
}

TEST(a_warm_up_is_forgotten)
{
    struct incr_average average = {0};
    incr_average_add(&average, 1.4e6);
    incr_average_add(&average, 100);
    assert_float_equal(average.mean, 100, 0.01);
}

TEST(a_lasting_change_is_followed_in_two_samples)
{
    const double levels[] = {800, 20};
    for (int i = 0; i < 2; i++) {
        struct incr_average average = steady_at(100);
        incr_average_add(&average, levels[i]);
        assert_int_equal(incr_average_add(&average, levels[i]), INCR_SAMPLE_CHANGE);
        assert_float_equal(average.mean, levels[i], 0.01);
    }
}

static int make_machine(void **state)
{
    struct replay *replay = *state = replay_create(NULL, NULL);
    replay_cores(replay, 2);
    replay_accelerator(replay, false);
    replay_accelerator(replay, false);
    return 0;
}

static int drop_machine(void **state)
{
    replay_destroy(*state);
    return 0;
}

static struct incr_knowledge *knowledge_in(void **state)
{
    return ((struct replay *)*state)->knowledge;
}

static struct incr_class *class_of(void **state, double work, uint32_t shape, bool declared)
{
    const struct incr_signature signature = {.codelet_key = 1,
                                             .implementations = 1,
                                             .work = work,
                                             .shape = shape,
                                             .declared_shape = declared};
    return incr_class_of(knowledge_in(state), &signature);
}

static void teach(void **state, int worker, double work, double time_us)
{
    const struct incr_sample sample = {.class = class_of(state, work, 0, false),
                                       .worker = worker,
                                       .work = work,
                                       .weight = 1,
                                       .time_us = time_us};
    for (int i = 0; i < 3; i++)
        incr_sample_learn(knowledge_in(state), &sample);
}

static double expected_us(void **state, int device, double work)
{
    return incr_forecasts_of(knowledge_in(state), class_of(state, work, 0, false))[device]
               .us_per_work *
           work;
}

TEST(a_size_never_seen_follows_the_others)
{
    for (int work = 100; work <= 6400; work *= 4)
        teach(state, GPU_WORKER, work, 50 + 0.01 * pow(work, 1.5));
    assert_float_equal(expected_us(state, GPU, 25600) / (50 + 0.01 * pow(25600, 1.5)), 1, 0.05);
}

TEST(the_figure_that_replaces_a_guess_is_news_for_the_plan)
{
    struct incr_knowledge *knowledge = knowledge_in(state);
    struct incr_class *class = class_of(state, 1000, 0, false);
    struct incr_sample sample = {
        .class = class, .worker = GPU_WORKER, .work = 1000, .weight = 1, .time_us = 1e6};
    uint64_t surprises = 0;
    while (incr_forecasts_of(knowledge, class)[GPU].basis != INCR_BASIS_MEASURED) {
        surprises = knowledge->surprises;
        incr_sample_learn(knowledge, &sample);
        sample.time_us = 1e4;
    }
    assert_true(knowledge->surprises > surprises);
}

TEST(a_gpu_borrows_from_its_sibling_until_it_is_measured)
{
    teach(state, GPU_WORKER, 1000, 70);
    assert_float_equal(expected_us(state, SECOND_GPU, 1000), 70, 0.1);
    teach(state, SECOND_GPU_WORKER, 1000, 700);
    assert_float_equal(expected_us(state, SECOND_GPU, 1000), 700, 0.1);
    assert_float_equal(expected_us(state, GPU, 1000), 70, 0.1);
}

TEST(a_gpu_borrows_nothing_from_one_of_another_model)
{
    knowledge_in(state)->machine.devices[SECOND_GPU].model++;
    teach(state, GPU_WORKER, 1000, 70);
    const struct incr_forecast *forecasts =
        incr_forecasts_of(knowledge_in(state), class_of(state, 1000, 0, false));
    assert_int_equal(forecasts[SECOND_GPU].basis, INCR_BASIS_GUESS);
    assert_true(fabs(expected_us(state, SECOND_GPU, 1000) - 70) > 1);
}

TEST(cores_pool_their_samples_until_one_differs)
{
    const struct incr_worker *workers = knowledge_in(state)->machine.workers;
    teach(state, 0, 1000, 100);
    teach(state, 1, 1000, 105);
    assert_float_equal(workers[1].pace, 1, 0);
    for (int i = 0; i < 30; i++) {
        teach(state, 0, 1000, 100);
        const struct incr_sample slow = {.class = class_of(state, 1000, 0, false),
                                         .worker = 1,
                                         .work = 1000,
                                         .weight = 1,
                                         .time_us = 300};
        incr_sample_learn(knowledge_in(state), &slow);
    }
    assert_float_equal(workers[0].pace, 1, 0);
    assert_float_equal(expected_us(state, CORES, 1000), 100, 10);
    assert_float_equal(expected_us(state, CORES, 1000) * workers[1].pace, 300, 30);
}

TEST(shapes_are_told_apart_at_equal_work)
{
    const struct incr_class *first = class_of(state, 1000, 1, false);
    assert_ptr_equal(class_of(state, 1001, 2, false), first);
    assert_ptr_not_equal(class_of(state, 1000, 2, false), first);
    assert_ptr_equal(class_of(state, 1000, 1, false), first);
    assert_ptr_not_equal(class_of(state, 1001, 3, true), first);
}

TEST(a_broken_clock_leaves_finite_figures)
{
    const double times_us[] = {0, -5e6, 100, 100};
    for (int i = 0; i < 4; i++) {
        teach(state, 0, 1000, times_us[i]);
        assert_true(expected_us(state, CORES, 1000) > 0);
    }
    assert_float_equal(expected_us(state, CORES, 1000), 100, 1);
}

TEST(a_link_is_corrected_only_by_steady_evidence)
{
    struct incr_machine *machine = &knowledge_in(state)->machine;
    machine->links[0][1].us_per_byte = 1e-3;
    for (int i = 0; i < 8; i++)
        incr_transfer_observe(machine, 1, i % 2 ? 5 : 1);
    assert_float_equal(incr_transfer_us(machine, 0, 1, 1e6), 1000, 1);
    for (int i = 0; i < 8; i++)
        incr_transfer_observe(machine, 1, 3000 / incr_transfer_us(machine, 0, 1, 1e6));
    assert_float_equal(incr_transfer_us(machine, 0, 1, 1e6), 3000, 3);
}

#define ON_MACHINE(test) cmocka_unit_test_setup_teardown(test, make_machine, drop_machine)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_average_grows_surer),
        cmocka_unit_test(a_spike_barely_moves_it),
        cmocka_unit_test(a_warm_up_is_forgotten),
        cmocka_unit_test(a_lasting_change_is_followed_in_two_samples),
        ON_MACHINE(a_size_never_seen_follows_the_others),
        ON_MACHINE(the_figure_that_replaces_a_guess_is_news_for_the_plan),
        ON_MACHINE(a_gpu_borrows_from_its_sibling_until_it_is_measured),
        ON_MACHINE(a_gpu_borrows_nothing_from_one_of_another_model),
        ON_MACHINE(cores_pool_their_samples_until_one_differs),
        ON_MACHINE(shapes_are_told_apart_at_equal_work),
        ON_MACHINE(a_broken_clock_leaves_finite_figures),
        ON_MACHINE(a_link_is_corrected_only_by_steady_evidence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
