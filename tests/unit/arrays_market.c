#include "tests/unit/arrays.h"

#define BANNER "%%MatrixMarket matrix "

static void every_form_is_read(void **state)
{
    (void)state;
    static const struct text_case cases[] = {
        {BANNER "coordinate real general\n% note\n\n2 3 2\n2 3 1.5\n1 1 -1\n", "-1 0 0|0 0 1.5",
         NULL},
        {BANNER "coordinate real general\n2 3 2\n2 3 1.5\n1 1 -1\n", "0 -1|1.5 0", "3,1"},
        {BANNER "coordinate integer symmetric\r\n2 2 2\r\n1 1 4\r\n2 1 3", "4 3|3 0", NULL},
        {BANNER "array unsigned-integer general\n%\n1 2\n4294967295\n7\n", "4.29497e+09 7", NULL},
        {BANNER "coordinate real symmetric\n2 2 1\n1 2 3\n", "0 3|3 0", NULL},
        {BANNER "coordinate real skew-symmetric\n2 2 1\n2 1 3\n", "0 -3|3 0", NULL},
        {BANNER "coordinate pattern general\n2 2 1\n2 1\n", "0 0|1 0", NULL},
        {BANNER "coordinate real general\n1 1 2\n1 1 3\n1 1 4\n", "7", NULL},
        {BANNER "array real general\n2 3\n1\n2\n3\n4\n5\n6\n", "1 3 5|2 4 6", NULL},
        {BANNER "array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", "1 2 3|2 4 5|3 5 6", NULL},
        {BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n", "0 -1 -2|1 0 -3|2 3 0", NULL},
        {"\xEF\xBB\xBF%%MATRIXMARKET MATRIX Array Real GENERAL\n1\t1\n 2.5D+00 \n", "2.5", NULL},
    };
    assert_values(cases, COUNT(cases));
}

static void bad_files_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const struct text_case cases[] = {
        {BANNER "coordinate complex general\n1 1 1\n1 1 1 0\n", "\"complex\"", NULL},
        {BANNER "coordinate real\n1 1 1\n1 1 1\n", "line 1 must be like", NULL},
        {BANNER "coordinate real general\n2 2\n", "rows, columns and entries", NULL},
        {BANNER "coordinate real general\n2 2 2\n1 1 1\n", "it has 1 of 2 entries", NULL},
        {BANNER "coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "line 4 is beyond", NULL},
        {BANNER "coordinate real general\n2 2 1\n0 1 1\n", "line 3: (0, 1) is not within", NULL},
        {BANNER "coordinate real general\n2 2 1\n1 3 1\n", "line 3: (1, 3) is not within", NULL},
        {BANNER "coordinate real general\n2 2 1\n1 1 x\n", "line 3: \"x\" is not a number", NULL},
        {BANNER "coordinate real general\n2 2 1\n2 1 nan\n", "row 2, column 1: nan", NULL},
        {BANNER "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "lists both", NULL},
        {BANNER "coordinate real symmetric\n2 3 0\n", "is 2 x 3", NULL},
        {BANNER "coordinate real general\n2 2 99999999999\n", "cannot hold", NULL},
        {BANNER "coordinate real general\n99999999 99999999 0\n", "beyond the limit", NULL},
        {BANNER "array real general\n100000 100000\n1\n", "cannot hold", NULL},
    };
    assert_refusals(cases, COUNT(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_is_read),
        cmocka_unit_test(bad_files_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
