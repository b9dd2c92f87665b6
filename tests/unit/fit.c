#include "scheduler/estimate/fit.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum {
    POINTS = 8
};

/* Fits time = fixed + work^power at works 100 to 800, each off by `noise` in turn. */
static struct incr_fit fit_curve(double fixed, double power, double noise)
{
    struct incr_point points[POINTS];
    for (int i = 0; i < POINTS; i++) {
        const double work = 100.0 * (i + 1);
        points[i] = (struct incr_point){
            work, (fixed + pow(work, power)) * (i % 2 ? 1 + noise : 1 - noise), 1};
    }
    return incr_fit_points(points, POINTS, 1);
}

static void one_point_scales_the_prior(void **state)
{
    (void)state;
    const struct incr_fit fit = incr_fit_points(&(struct incr_point){10, 5, 1}, 1, 2);
    assert_float_equal(incr_fit_time(&fit, 20), 20, 1e-4);
}

static void the_fixed_cost_and_the_power_are_told_apart(void **state)
{
    (void)state;
    const struct incr_fit fit = fit_curve(5e4, 2, 0);
    assert_float_equal(fit.power, 2, 1e-6);
    assert_float_equal(fit.fixed, 5e4, 1);
}

static void a_power_between_the_steps_is_found(void **state)
{
    (void)state;
    assert_float_equal(fit_curve(0, 2.81, 0).power, 2.81, 0.01);
}

static void noise_does_not_bend_a_line(void **state)
{
    (void)state;
    assert_float_equal(fit_curve(50, 1, 0.05).power, 1, 1e-6);
}

static void falling_times_give_a_constant(void **state)
{
    (void)state;
    const struct incr_fit fit = incr_fit_points((struct incr_point[]){{1, 11, 1}, {4, 9, 1}}, 2, 1);
    assert_float_equal(incr_fit_time(&fit, 1000), 10, 0.3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_point_scales_the_prior),
        cmocka_unit_test(the_fixed_cost_and_the_power_are_told_apart),
        cmocka_unit_test(a_power_between_the_steps_is_found),
        cmocka_unit_test(noise_does_not_bend_a_line),
        cmocka_unit_test(falling_times_give_a_constant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
