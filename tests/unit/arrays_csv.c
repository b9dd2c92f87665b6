#include "tests/unit/arrays.h"

#include "apps/arrays/table.h"

static void spellings_give_the_clean_result(void **state)
{
    (void)state;
    static const char *const files[] = {
        "1.5,-2,3\n4,5,600\n",
        "1.5,-2,3\r\n4,5,600",
        "1.5,-2,3\r4,5,600\r",
        ("\xEF\xBB\xBF"
         "1.5,-2,3\n4,5,600\n"),
        "1.5;-2;3\n4;5;600\n",
        "1,5;-2;3\n4;5;600\n",
        "1.5\t-2\t3\n4\t5\t600\n",
        "1,5\t-2\t3\n4\t5\t600\n",
        "  1.5  -2   3 \n  4.0   5 600\n",
        "1.5, -2,\t3\n4, 5,\t600\n",
        "\"1,5\",\"-2\",\" 3 \"\n\"4\",\"5\",\"600\"\n",
        "15e-1,-2.,+3\n4,5,6.0D+02\n",
        "1.5,-2,3,\n\n,,,\n  \n4,5,600,\n\n",
        ",1.5,-2,,3\n,4,5,,600\n",
        "x,y,z\n1.5,-2,3\n4,5,600\n",
        "\"x, in\nmm\",2theta,z\n1.5,-2,3\n4,5,600\n",
        "Run 7; day two, again\n\nx,y,z\nmm,s,kg\n1.5,-2,3\n4,5,600\n",
        "Title,,\nSamples,2,\nx,y,z\n1.5,-2,3\n4,5,600\n",
        "Title,,\n1.5,-2,3\n4,5,600\n",
        "sep=;\nx;y;z\n1,5;-2;3\n4;5;600\n",
        "# a 5\" disk\n% b\n1.5,-2,3\n// c\n4,5,600\n",
        ",x,y,z\n7,1.5,-2,3\n9,4,5,600\n",
        ",0,1,2\n0,1.5,-2,3\n1,4,5,600\n",
        "Unnamed: 0,x,y,z\n0,1.5,-2,3\n1,4,5,600\n",
        "\"x\" \"y\" \"z\"\n\"1\" 1.5 -2 3\n\"2\" 4 5 600\n",
    };
    for (size_t i = 0; i < COUNT(files); i++)
        assert_values(&(struct text_case){files[i], "1.5 -2 3|4 5 600", NULL}, 1);
}

static void small_shapes_are_read(void **state)
{
    (void)state;
    static const struct text_case cases[] = {
        {"7", "7", NULL},
        {"My values\n7\n8\n", "7|8", NULL},
        {"a,b\n7,8\n", "7 8", NULL},
        {"Samples,2\nx,y\n1,2\n3,4\n", "1 2|3 4", NULL},
        {"1.125;0.125\n", "1.125 0.125", NULL},
        {"1.125\t2.125\n", "1.125 2.125", NULL},
        {",0\n0,7\n1,8\n", "7|8", NULL},
    };
    assert_values(cases, COUNT(cases));
}

static void columns_are_picked_by_number_or_name(void **state)
{
    (void)state;
    static const char people[] = "name,Age,height,note\nAl,30,1.8,\nBo,40,1.6,tall\n";
    static const struct text_case cases[] = {
        {people, "30 1.8|40 1.6", "2-3"},
        {people, "1.8 30|1.6 40", "height, age"},
        {"# x y\n1 2\n3 4\n", "2|4", "y"},
        {",x\n0,7\n1,8\n", "0 7|1 8", "1-"},
    };
    assert_values(cases, COUNT(cases));
    static const struct text_case refused[] = {
        {people, "column 1: \"Al\" is not a number", NULL},
        {people, "no column named \"weight\"", "weight"},
        {people, "columns are 1 to 4", "0"},
        {people, "columns are 1 to 4", "3-5"},
        {people, "empty item", "2,"},
        {"x,x\n1,2\n", "more than one column named", "x"},
    };
    assert_refusals(refused, COUNT(refused));
}

static void a_damaged_first_row_is_no_header(void **state)
{
    (void)state;
    static const struct text_case cases[] = {
        {"1,x,3\n4,5,6\n", "row 1 (line 1), column 2: \"x\"", NULL},
        {"x,2,3\n4,5,6\n", "row 1 (line 1), column 1: \"x\"", NULL},
        {"x,y,3\n4,5,6\n", "row 1 (line 1), column 1: \"x\"", NULL},
        {"a,b,c\n1,,3\n4,5,6\n", "row 1 (line 2), column 2: \"\" is empty", NULL},
        {",2,3\n4,5,6\n", "row 1 (line 1), column 1: \"\" is empty", NULL},
        {"#REF!,2,3\n4,5,6\n", "\"#REF!\" is not a number", NULL},
        {"n/a,n/a\n4,5\n", "\"n/a\" is not a number", NULL},
        {"1.2x\n4\n", "\"1.2x\" is not a number", NULL},
        {"1,2\n4,5,6\n7,8,9\n", "row 1 (line 1) has 2 cells where other rows have 3", NULL},
        {"1;2;3\n4,5,6\n7,8,9\n", "row 1 (line 1) has 1 cell", NULL},
    };
    assert_refusals(cases, COUNT(cases));
}

static void bad_files_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const struct text_case cases[] = {
        {"x,y\n1,2\n\n3,oops\n", "row 2 (line 4), column 2: \"oops\" is not a number", NULL},
        {"1,2\n3,NaN\n", "row 2 (line 2), column 2: \"NaN\" is not a finite number", NULL},
        {"1,2\n1e999,4\n", "column 1: \"1e999\" is not a finite number", NULL},
        {"1,2\n3,4\n5,6,7\n", "row 3 (line 3) has 3 cells", NULL},
        {"1,2\n3,\033[2J\n", "\"?[2J\"", NULL},
        {"1,234\t5\n6\t7\n", "decimal comma or a thousands separator", NULL},
        {"1.234;5,5\n", "comma where other cells have a point", NULL},
        {"372;3.720\n15;1.005\n", "column 2: \"3.720\" may have a decimal point or a", NULL},
        {"x,,z\n1,2,3\n", "column 2 has no name", NULL},
        {"x,y,z\n1,2,\n3,4,\n", "column 3: \"\" is empty", NULL},
        {"x,y,\n1,2,3\n", "column 3 has no name", NULL},
        {"1,\"2\n3,4\n", "quote on line 1 is never closed", NULL},
        {"x,y\n", "no row of numbers", NULL},
        {"", "is empty", NULL},
        {"\x1F\x8B", "gunzip", NULL},
    };
    assert_refusals(cases, COUNT(cases));
    assert_contains(read_as_text(file_of("\xFF\xFE\x31\0", 4), NULL), "iconv -f UTF-16");
    assert_contains(read_as_text("/", NULL), "Is a directory");
}

static void the_summary_counts_what_was_left_out(void **state)
{
    (void)state;
    static const char file[] = "# note\n,x,y\n0,1,2\n\n1,3,1e39\n";
    struct incr_file_error error;
    struct incr_array *array = incr_array_open(file_of(file, strlen(file)), NULL, &error);
    assert_contains(incr_array_summary(array),
                    "read 2 rows x 2 columns, skipped 3 lines and column 1");

    float values[4];
    const struct incr_rows rows = {values, INCR_ARRAY_FLOAT, 0, 2, 2};
    assert_int_equal(incr_array_read(array, &rows, &error), -1);
    assert_contains(error.message, "column 3: \"1e39\" is too large for single precision");
    incr_array_close(array);
}

static void a_first_row_that_may_be_a_header_is_pointed_out(void **state)
{
    (void)state;
    static const char file[] = "0,1,2\n1.5,-2,3\n";
    struct incr_file_error error;
    struct incr_array *array = incr_array_open(file_of(file, strlen(file)), NULL, &error);
    assert_contains(incr_array_summary(array), "read 2 rows x 3 columns");
    assert_contains(incr_array_summary(array), "if it is a header");
    incr_array_close(array);
}

static void a_pipe_is_read(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "1,2\n3,4\n", 8), 8);
    close(ends[1]);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    assert_string_equal(read_as_text(path, NULL), "1 2|3 4");
    close(ends[0]);
}

static void an_endless_line_is_refused(void **state)
{
    (void)state;
    char *line = malloc(INCR_MAX_LINE_BYTES);
    assert_non_null(line);
    memset(line, '1', INCR_MAX_LINE_BYTES);
    assert_contains(read_as_text(file_of(line, INCR_MAX_LINE_BYTES), NULL), "limit of 64 MiB");
    free(line);
}

static void a_table_keeps_its_text(void **state)
{
    (void)state;
    static const char file[] = "device;size;\r\n# note\r\n\"Titan; X\";1,5;\r\n";
    struct incr_file_error error;
    struct incr_input input;
    assert_int_equal(incr_input_open(&input, file_of(file, strlen(file)), &error), 0);
    struct incr_table *table = incr_table_open(&input, &error);
    struct incr_table_row row;
    assert_int_equal(incr_table_next(table, &row, &error), 1);
    assert_int_equal(incr_table_next(table, &row, &error), 1);
    assert_int_equal(row.line, 3);
    assert_int_equal(row.width, 2);
    assert_string_equal(row.cells[0], "Titan; X");
    assert_string_equal(row.cells[1], "1,5");
    assert_int_equal(incr_table_next(table, &row, &error), 0);
    incr_table_close(table);
    incr_input_close(&input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_give_the_clean_result),
        cmocka_unit_test(small_shapes_are_read),
        cmocka_unit_test(columns_are_picked_by_number_or_name),
        cmocka_unit_test(a_damaged_first_row_is_no_header),
        cmocka_unit_test(bad_files_are_refused_with_the_cause),
        cmocka_unit_test(the_summary_counts_what_was_left_out),
        cmocka_unit_test(a_first_row_that_may_be_a_header_is_pointed_out),
        cmocka_unit_test(a_pipe_is_read),
        cmocka_unit_test(an_endless_line_is_refused),
        cmocka_unit_test(a_table_keeps_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
