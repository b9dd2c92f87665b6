/* The sweep on the CPU, against systems whose solutions are known. */
#include "codelets/kernels/tridiag/tridiag.h"

#include "apps/common/random.h"
#include "apps/common/real.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    MAX_VALUES = 1 << 15
};

static double storage[INCR_TRIDIAG_ARRAYS][MAX_VALUES];
static void *const arrays[] = {storage[0], storage[1], storage[2], storage[3], storage[4]};

static double known_solution(size_t index)
{
    return (double)(index % 17) - 8;
}

static void set_row(const struct incr_tridiag_shape *shape, size_t index, double lower,
                    double diagonal, double upper)
{
    const size_t n = shape->n, i = index % n, start = index - i;
    const double before = shape->cyclic || i > 0 ? known_solution(start + (i + n - 1) % n) : 0;
    const double after = shape->cyclic || i + 1 < n ? known_solution(start + (i + 1) % n) : 0;
    const double row[] = {lower, diagonal, upper,
                          lower * before + diagonal * known_solution(index) + upper * after, NAN};
    for (size_t array = 0; array < INCR_TRIDIAG_ARRAYS; array++)
        incr_real_set(arrays[array], shape->single_precision, index, row[array]);
}

static void make_batch(const struct incr_tridiag_shape *shape)
{
    for (size_t i = 0; i < shape->count * shape->n; i++)
        set_row(shape, i, 2 * incr_random_unit(0, i) - 1, 2.5 + incr_random_unit(1, i),
                2 * incr_random_unit(2, i) - 1);
}

static double solution(const struct incr_tridiag_shape *shape, size_t index)
{
    return incr_real_get(arrays[INCR_SOLUTION], shape->single_precision, index);
}

static void every_shape_is_solved(void **state)
{
    (void)state;
    static const size_t sizes[] = {1, 2, 3, 8, 9, 16, 17, 33, 700};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        for (uint32_t variant = 0; variant < 4; variant++) {
            /* Whole vectors of systems, and some left over. */
            const struct incr_tridiag_shape shape = {35, sizes[i], variant & 1, variant >> 1};
            const size_t values = shape.count * shape.n;
            make_batch(&shape);
            incr_real_set(arrays[INCR_SOLUTION], shape.single_precision, values, 123);
            assert_int_equal(incr_sweep_for(&shape)->solve(&shape, arrays), 0);
            for (size_t j = 0; j < values; j++)
                assert_true(fabs(solution(&shape, j) - known_solution(j)) <
                            (shape.single_precision ? 2e-5 : 1e-13));
            assert_true(solution(&shape, values) == 123);
        }
}

static void a_tiny_pivot_spoils_only_its_own_system(void **state)
{
    (void)state;
    static const double pivots[] = {0, 1e-300, 1e-10};
    const struct incr_tridiag_shape shape = {.count = 16, .n = 20};
    for (size_t i = 0; i < sizeof pivots / sizeof *pivots; i++) {
        make_batch(&shape);
        set_row(&shape, 11, 0, pivots[i], 1);
        assert_int_equal(incr_sweep_for(&shape)->solve(&shape, arrays), 0);
        for (size_t system = 0; system < shape.count; system++)
            assert_true(!isfinite(solution(&shape, system * shape.n)) == (system == 0));
        double pivot = 1;
        assert_int_equal(incr_sweep_for(&shape)->find_tiny_pivot(&shape, arrays, &pivot), 11);
        assert_true(pivot == pivots[i]);
    }
}

static void scale_alone_makes_no_pivot_tiny(void **state)
{
    (void)state;
    const struct incr_tridiag_shape shape = {.count = 1, .n = 50, .cyclic = true};
    for (size_t i = 0; i < shape.n; i++) {
        const double scale = i % 2 ? 1e-100 : 1e100;
        set_row(&shape, i, -scale, 3 * scale, -scale);
    }
    assert_int_equal(incr_sweep_for(&shape)->solve(&shape, arrays), 0);
    for (size_t i = 0; i < shape.n; i++)
        assert_true(fabs(solution(&shape, i) - known_solution(i)) < 1e-13);
}

/* Its last pivot is zero in exact arithmetic, and a little off it here. */
static void the_periodic_laplacian_is_found_singular(void **state)
{
    (void)state;
    const struct incr_tridiag_shape shape = {.count = 1, .n = 1000, .cyclic = true};
    for (size_t i = 0; i < shape.n; i++)
        set_row(&shape, i, -0.1, 0.2, -0.1);
    assert_int_equal(incr_sweep_for(&shape)->solve(&shape, arrays), 0);
    assert_true(isnan(solution(&shape, 0)));
    double pivot;
    assert_int_equal(incr_sweep_for(&shape)->find_tiny_pivot(&shape, arrays, &pivot), 999);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_is_solved),
        cmocka_unit_test(a_tiny_pivot_spoils_only_its_own_system),
        cmocka_unit_test(scale_alone_makes_no_pivot_tiny),
        cmocka_unit_test(the_periodic_laplacian_is_found_singular),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
