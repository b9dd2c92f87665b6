/* incr-cholesky's --check is an estimate from one vector. It must still see one wrong value. */
#include "apps/cholesky/check.h"

#include <lapacke.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    ORDER = 100
};

/* A failed check ends the process, so it runs in a child. */
static int status_after_errors(double factor_error, double solution_error)
{
    const pid_t child = fork();
    if (child == 0) {
        double side[ORDER] = {1, 2, 3};
        struct right_sides sides = {side, ORDER, .count = 1};
        struct matrix matrix = matrix_allocate(ORDER, ORDER, false);
        generate_matrix(&matrix);
        const struct check *check = check_prepare(&matrix, &sides);
        LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', ORDER, matrix.values, ORDER);
        solve(&matrix, &sides);
        ((double *)matrix.values)[matrix_index(&matrix, 70, 30)] += factor_error;
        side[50] += solution_error;
        check_factor(check, &matrix);
        check_solution(check, &sides);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void one_wrong_value_fails_the_check(void **state)
{
    (void)state;
    assert_int_equal(status_after_errors(0, 0), 0);
    assert_int_equal(status_after_errors(1e-10, 0), 1);
    assert_int_equal(status_after_errors(0, 1e-10), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_wrong_value_fails_the_check)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
