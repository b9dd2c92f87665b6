#include "apps/incr/compare/samples.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#define SAMPLES(...)                                                                               \
    (&(struct incr_samples){sizeof((double[]){__VA_ARGS__}) / sizeof(double), {__VA_ARGS__}})

static void median_of_odd_and_even_counts(void **state)
{
    (void)state;
    const struct incr_spread odd = incr_samples_spread(SAMPLES(9, 1, 2));
    assert_true(odd.median == 2 && odd.min == 1 && odd.max == 9);
    assert_true(incr_samples_spread(SAMPLES(9, 1, 2, 4)).median == 3);
    assert_true(incr_samples_spread(SAMPLES(7)).median == 7);
}

static void two_runs_a_side_prove_nothing(void **state)
{
    (void)state;
    assert_int_equal(incr_samples_differ(SAMPLES(1, 1), SAMPLES(9, 9)), INCR_DIFFERENCE_UNKNOWN);
}

static void three_runs_a_side_must_not_overlap(void **state)
{
    (void)state;
    assert_int_equal(incr_samples_differ(SAMPLES(1, 2, 3), SAMPLES(4, 5, 6)), INCR_DIFFERENCE_REAL);
    assert_int_equal(incr_samples_differ(SAMPLES(4, 5, 6), SAMPLES(1, 2, 3)), INCR_DIFFERENCE_REAL);
    assert_int_equal(incr_samples_differ(SAMPLES(1, 2, 5), SAMPLES(4, 6, 7)),
                     INCR_DIFFERENCE_NOISE);
    assert_int_equal(incr_samples_differ(SAMPLES(2, 2, 2), SAMPLES(2, 2, 2)),
                     INCR_DIFFERENCE_NOISE);
}

static void one_disturbed_run_in_seven_does_not_hide_a_difference(void **state)
{
    (void)state;
    assert_int_equal(
        incr_samples_differ(SAMPLES(1, 1, 1, 50, 1, 1, 1), SAMPLES(2, 2, 2, 2, 2, 2, 2)),
        INCR_DIFFERENCE_REAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(median_of_odd_and_even_counts),
        cmocka_unit_test(two_runs_a_side_prove_nothing),
        cmocka_unit_test(three_runs_a_side_must_not_overlap),
        cmocka_unit_test(one_disturbed_run_in_seven_does_not_hide_a_difference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
