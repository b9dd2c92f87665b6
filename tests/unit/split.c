#include "scheduler/plan/share.h"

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

/* Shares that end in some time, and prices at which the jobs cost that much, prove it the best. */
static void many_jobs_get_the_best_split_on_any_devices(void **state)
{
    enum {
        JOBS = 20000,
        MOST_DEVICES = 4
    };
    static double times[JOBS * MOST_DEVICES], shares[JOBS * MOST_DEVICES];
    unsigned seed = 1;
    (void)state;
    for (int devices = 1; devices <= MOST_DEVICES; devices++) {
        for (int i = 0; i < JOBS * devices; i++)
            times[i] = i % devices && rand_r(&seed) % 8 == 0
                           ? INFINITY
                           : (1 + i % devices) * exp(rand_r(&seed) % 1000 / 300.0);
        double prices[MOST_DEVICES], loads[MOST_DEVICES] = {0}, cost = 0, all_prices = 0;
        const double best = incr_best_split(times, JOBS, devices, shares, prices);
        for (int job = 0; job < JOBS; job++) {
            double least = INFINITY, whole = 0;
            for (int d = 0, i = job * devices; d < devices; d++, i++) {
                least = fmin(least, prices[d] * times[i]);
                loads[d] += shares[i] ? shares[i] * times[i] : 0;
                whole += shares[i];
            }
            assert_float_equal(whole, 1, 1e-6);
            cost += least;
        }
        for (int d = 0; d < devices; d++) {
            assert_true(loads[d] <= (1 + 1e-6) * best);
            all_prices += prices[d];
        }
        assert_float_equal(cost / all_prices / best, 1, 1e-6);
    }
}

static void parties_end_whole_units_together_within_their_room(void **state)
{
    (void)state;
    struct incr_party parties[] = {{3, .most_units = INFINITY},
                                   {1, .most_units = INFINITY},
                                   {0, .most_units = INFINITY},
                                   {5, .most_units = 0}};
    uint64_t shares[4];
    assert_float_equal(incr_share(parties, 4, 400, shares), 100, 1e-6);
    assert_memory_equal(shares, ((uint64_t[]){300, 100, 0, 0}), sizeof shares);
    assert_float_equal(incr_share(parties, 4, 400, NULL), 100, 0.1);

    parties[1].start_us = 40;
    assert_float_equal(incr_share(parties, 4, 400, shares), 110, 1e-6);
    parties[0].most_units = 250;
    assert_float_equal(incr_share(parties, 4, 400, shares), 190, 1e-6);
    parties[1].most_units = 100;
    assert_true(isinf(incr_share(parties, 4, 400, shares)));
    assert_memory_equal(shares, ((uint64_t[]){250, 100, 0, 0}), sizeof shares);
    assert_true(incr_share(parties, 4, 0, shares) == 0 && shares[0] == 0);
}

/* Each unit in turn goes to the party that would end it first, which is the best that can be. */
static void one_job_is_shared_as_well_as_can_be(void **state)
{
    enum {
        PARTIES = 5
    };
    unsigned seed = 1;
    (void)state;
    for (int trial = 0; trial < 500; trial++) {
        struct incr_party parties[PARTIES];
        for (int p = 0; p < PARTIES; p++) {
            const double rate = (1 + rand_r(&seed) % 3) / 7.0;
            parties[p] =
                (struct incr_party){rate, p ? rand_r(&seed) % 30 : INFINITY, rand_r(&seed) % 2 * 9,
                                    rand_r(&seed) % 3 * 20, rand_r(&seed) % 2 * rate / 4};
        }
        const uint64_t units = 1 + rand_r(&seed) % 100;
        double taken[PARTIES] = {0}, best_us = 0, end_us = 0;
        for (uint64_t unit = 0; unit < units; unit++) {
            int best = 0;
            for (int p = 1; p < PARTIES; p++)
                if (incr_party_end_us(&parties[p], taken[p] + 1) <
                    incr_party_end_us(&parties[best], taken[best] + 1))
                    best = p;
            best_us = incr_party_end_us(&parties[best], ++taken[best]);
        }
        uint64_t shares[PARTIES], sum = 0;
        assert_float_equal(incr_share(parties, PARTIES, units, shares), best_us, 1e-3);
        for (int p = 0; p < PARTIES; p++) {
            sum += shares[p];
            end_us = fmax(end_us, incr_party_end_us(&parties[p], (double)shares[p]));
        }
        assert_int_equal(sum, units);
        assert_float_equal(end_us, best_us, 1e-3);
    }
}

static void a_move_must_gain_clearly_and_repay_itself(void **state)
{
    (void)state;
    assert_true(incr_share_move_pays(100, 90, 0.05, 99, 10));
    assert_false(incr_share_move_pays(100, 90, 0.05, 101, 10));
    assert_false(incr_share_move_pays(100, 90, 0.2, 0, 10));
    assert_false(incr_share_move_pays(100, 99, 0, 0, 10));
    assert_true(incr_share_move_pays(INFINITY, 90, 0, 1e9, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parties_end_whole_units_together_within_their_room),
        cmocka_unit_test(one_job_is_shared_as_well_as_can_be),
        cmocka_unit_test(a_move_must_gain_clearly_and_repay_itself),
        cmocka_unit_test(one_job_is_shared_by_speed),
        cmocka_unit_test(each_device_takes_what_it_is_relatively_best_at),
        cmocka_unit_test(a_job_that_nobody_can_do_never_ends),
        cmocka_unit_test(random_splits_meet_their_dual_bound),
        cmocka_unit_test(many_jobs_get_the_best_split_on_any_devices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
