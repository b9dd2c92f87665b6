#include "scheduler/report/split.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

static void one_job_is_shared_by_speed(void **state)
{
    (void)state;
    double shares[2], prices[2];
    assert_float_equal(incr_best_split((double[]){12, 4}, 1, 2, shares, prices), 3, 1e-6);
    assert_float_equal(prices[0], 0.25, 1e-6);
    assert_float_equal(prices[1], 0.75, 1e-6);
    assert_float_equal(shares[0], 0.25, 1e-6);
    assert_float_equal(shares[1], 0.75, 1e-6);
}

static void each_device_takes_what_it_is_relatively_best_at(void **state)
{
    (void)state;
    double shares[4];
    assert_float_equal(incr_best_split((double[]){100, 10, 10, 5}, 2, 2, shares, NULL), 10, 1e-6);
    assert_float_equal(shares[1], 1, 1e-6);
    assert_float_equal(shares[2], 1, 1e-6);
}

static void a_job_that_nobody_can_do_never_ends(void **state)
{
    (void)state;
    assert_float_equal(incr_best_split((double[]){8, INFINITY, 1, 1}, 2, 2, NULL, NULL), 8, 1e-6);
    assert_true(isinf(incr_best_split((double[]){1, 1, INFINITY, INFINITY}, 2, 2, NULL, NULL)));
}

/* By duality, the optimum for two devices is the best bound that any price of their time gives. */
static void random_splits_meet_their_dual_bound(void **state)
{
    (void)state;
    enum {
        JOBS = 300
    };
    for (int round = 0; round < 10; round++) {
        double times[JOBS][2], bound = 0;
        for (int job = 0; job < JOBS; job++)
            for (int device = 0; device < 2; device++)
                times[job][device] = exp(12.0 * rand() / RAND_MAX);
        for (int pivot = 0; pivot < JOBS; pivot++) {
            const double price = times[pivot][1] / (times[pivot][0] + times[pivot][1]);
            double cost = 0;
            for (int job = 0; job < JOBS; job++)
                cost += fmin(price * times[job][0], (1 - price) * times[job][1]);
            bound = fmax(bound, cost);
        }
        const double best = incr_best_split((const double *)times, JOBS, 2, NULL, NULL);
        assert_float_equal(best / bound, 1, 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_job_is_shared_by_speed),
        cmocka_unit_test(each_device_takes_what_it_is_relatively_best_at),
        cmocka_unit_test(a_job_that_nobody_can_do_never_ends),
        cmocka_unit_test(random_splits_meet_their_dual_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
