#include "tests/unit/arrays.h"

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
        {"My values\n1,5\n2,6\n", "1 5|2 6", NULL},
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
        {"where,when,when\ntown,1990,2005\nAsh,1,10\nElm,2,20\n", "whether line 2 is a header",
         "2-"},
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
        {",2,3\n4,5,6\n", "whether line 1 is a header or data", NULL},
        {"#REF!,2,3\n4,5,6\n", "\"#REF!\" is a spreadsheet's error", NULL},
        {"#NV\n4\n", "\"#NV\" is a spreadsheet's error", NULL},
        {"x\n#¡VALOR!\n4\n", "\"#¡VALOR!\" is a spreadsheet's error", NULL},
        {"x,y\nErr:502,Err:502\n4,5\n", "\"Err:502\" is a spreadsheet's error", NULL},
        {"name,x,y\nAsh,,\nElm,1,2\n", "row 1 (line 2), column 2: \"\" is empty", "x,y"},
        {"Ash,n/a,n/a\nElm,1,2\n", "row 1 (line 1), column 2: \"n/a\"", "2-"},
        {"Ash,1\nElm,1,2\nOak,5,3\n", "row 1 (line 1) has 2 cells", "2-"},
        {"Ash,1,2\nElm,x,y\n3,4,5\n", "row 2 (line 2), column 2: \"x\"", "2-"},
        {"n/a,n/a\n4,5\n", "\"n/a\" is not a number", NULL},
        {"x\nabout 1.5\n4\n", "\"about 1.5\" is not a number", NULL},
        {"x\n１．５\n4\n", "row 1 (line 2)", NULL},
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
        {"n,x\na,1\nb,2\nTotal,3\n", "last row looks like totals", "x"},
        {"x,y\n", "no row of numbers", NULL},
        {"", "is empty", NULL},
        {"\x1F\x8B", "gunzip", NULL},
    };
    assert_refusals(cases, COUNT(cases));
    assert_contains(read_as_text(file_of("\xFF\xFE\x31\0", 4), NULL), "iconv -f UTF-16");
    assert_contains(read_as_text("/", NULL), "Is a directory");
}

static void read_floats(struct incr_array *array)
{
    assert_contains(array->summary, "read 2 rows x 2 columns, skipped 3 lines and column 1");
    incr_require_rows(array, &(struct incr_rows){(float[4]){0}, INCR_ARRAY_FLOAT, 0, 2, 2});
}

static void the_summary_counts_what_was_left_out(void **state)
{
    (void)state;
    static const char file[] = "# note\n,x,y\n0,1,2\n\n1,3,1e39\n";
    assert_false(try_array(file_of(file, strlen(file)), (struct incr_selection){0}, read_floats));
    assert_contains(refusal, "column 3: \"1e39\" is too large for single precision");
}

static void a_marked_line_with_the_tables_shape_is_a_row(void **state)
{
    (void)state;
    static const struct text_case cases[] = {
        {"colour,r,g\n#f00,9,0\nred,8,1\n#0f0,0,9\n", "9 0|8 1|0 9", "r,g"},
        {"#f00;9;0\n#0f0;0;7\n", "9 0|0 7", "2-"},
        {"#f00 9 0\nred 8 1\n", "9 0|8 1", "2-"},
        {"a,9,0\n# 2,8,1\n%b,7,2\n//c,6,3\n", "9 0|8 1|7 2|6 3", "2-"},
        {"#,x,y\n1,9,0\n2,8,1\n", "1 0|2 1", "#,y"},
        {"#x,y\n9,0\n# later, warmer\n#note\n8,1\n", "9|8", "x"},
        {"#made by hand\n9 0 4\n# run 5\n# 1 2 3\n8 1 4\n", "9 0 4|8 1 4", NULL},
        {"# n = 2\n9\n# later\n8\n", "9|8", NULL},
    };
    assert_values(cases, COUNT(cases));
    static const struct text_case refused[] = {
        {"x,y\n1,2\n#NV,4\n", "(line 3), column 1: \"#NV\" is a spreadsheet's error", NULL},
        {"x\ty\n1\t2\n#BEZUG!\t#NV\n", "\"#BEZUG!\" is a spreadsheet's error", NULL},
        {"1,2\n####,4\n", "\"####\" is not a number", NULL},
        {"1,2\n# 3,4\n", "is a row, even after a comment's mark", NULL},
        {"a,9,0\n#b,8\nc,7,1\n", "row 2 (line 2) has 2 cells", "2-"},
    };
    assert_refusals(refused, COUNT(refused));
}

static void a_quote_swallows_no_row(void **state)
{
    (void)state;
    static const struct text_case refused[] = {
        {"n,x\n\"a,1\nb,2\n\"c\",3\nd,4\n", "quote on line 2 is not closed until line 4", "x"},
        {"n,x\n\",1\n\",2\nd,4\n", "quote on line 2 is not closed", "x"},
        {"x,n\n1,\"a\n2,b\"\n3,c\n", "quote on line 2 is not closed", "x"},
        {"x\n1\n\"\"\n3\n", "row 2 (line 3), column 1: \"\" is empty", NULL},
    };
    assert_refusals(refused, COUNT(refused));
    assert_values(&(struct text_case){"x,n\n1,\"a, b\nc 2\"\n3,5\" disk\n", "1|3", "x"}, 1);
}

static void an_ordinary_first_row_is_data(void **state)
{
    (void)state;
    static const struct text_case cases[] = {
        {"Ash,1,10\nElm,2,20\nOak,3,30\n", "1 10|2 20|3 30", "2-"},
        {"Ann,1940,1995\nBob,1931,1999\n", "1940 1995|1931 1999", "2-"},
        {"1,2,3\n4,5,6\n7,8,9\n", "1 2 3|4 5 6|7 8 9", NULL},
        {"0.0,1.0,2.0\n3.0,4.0,5.0\n", "0 1 2|3 4 5", NULL},
        {"0,0\n0,1\n", "0 0|0 1", NULL},
        {"0,1,2\n", "0 1 2", NULL},
        {"x\n0\n1.5\n", "0|1.5", NULL},
        {"1800\n700\n2900\n", "1800|700|2900", NULL},
        {"2000,2000,2000\n0,0,0\n", "2000 2000 2000|0 0 0", NULL},
        {"name,x,y\na,1600,1700\nb,900,40\nc,10,3000\n", "1600 1700|900 40|10 3000", "2-"},
        {"NA,1,5\n2,3,4\n", "1 5|3 4", "2-"},
    };
    assert_values(cases, COUNT(cases));
}

static const char *read_with_header(const struct text_case *text_case, size_t header_line)
{
    return read_selection(
        file_of(text_case->file, strlen(text_case->file)),
        (struct incr_selection){.columns = text_case->columns, .header_line = header_line});
}

static void a_first_row_in_doubt_is_refused_until_an_option_settles_it(void **state)
{
    (void)state;
    /* `expected` is what lies below the first row. */
    static const struct text_case cases[] = {
        {"town,1990,2005\nAsh,1,10\nElm,2,20\n", "1 10|2 20", "2-"},
        {",1990,2005\nAsh,1,10\nElm,2,20\n", "1 10|2 20", "2-"},
        {",0,1\n5,6,7\n8,9,3\n", "6 7|9 3", "2-"},
        {"0,1,2\n1.5,-2.0,3e-05\n", "1.5 -2 3e-05", NULL},
        {"0,1\nAsh,4\nElm,5\n", "4|5", "2"},
        {"0\n1.5\n2.5\n", "1.5|2.5", NULL},
        {"0,1\n0.5,0.25\n", "0.5 0.25", NULL},
        {"0,1,2\n3,4,5\n", "3 4 5", NULL},
        {"1990,2005\n1,10\n2,20\n", "1 10|2 20", NULL},
        {"town,1990,2005\nAsh,900,70\nElm,2500,4000\n", "900 70|2500 4000", "2-"},
        {"town,2005,1990,2020\nAsh,1,2,3\nElm,4,5,6\n", "1 2 3|4 5 6", "2-"},
        {"town,2020\nAsh,1\nElm,2\n", "1|2", "2"},
        {"dose,5,20\na,0.1,7.5\nb,9.3,30.1\n", "0.1 7.5|9.3 30.1", "2-"},
        {"day,1,2,3,4\na,3,1,2,2\nb,0,4,4,9\n", "3 1 2 2|0 4 4 9", "2-"},
        {"400.5,410,430\n1,1,1\n2,2,2\n3,3,3\n4,4,4\n5,5,5\n", "1|2|3|4|5", "1"},
        {"id,7,3\n1,5,6\n2,8,1\n", "5 6|8 1", "2-"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_contains(read_case(&cases[i]), "cannot tell whether line 1 is a header or data");
        assert_string_equal(read_with_header(&cases[i], 1), cases[i].expected);
        const char *with_first_row = read_with_header(&cases[i], INCR_NO_HEADER);
        assert_string_equal(strchr(with_first_row, '|') + 1, cases[i].expected);
    }
    const struct text_case labels = {"x y\n4 1.5 2\n9 3 4\n", NULL, NULL};
    assert_contains(read_case(&labels), "whether line 1 is a header above row labels or a title");
    assert_string_equal(read_with_header(&labels, 1), "1.5 2|3 4");
    assert_string_equal(read_with_header(&labels, INCR_NO_HEADER), "4 1.5 2|9 3 4");
    const struct text_case below_groups = {
        "Place,People,,\ntown,1990,2005,2020\nAsh,900,70,5\nElm,2500,4000,3000\n", NULL, "2-"};
    assert_contains(read_case(&below_groups), "cannot tell whether line 2 is a header or data");
}

static void a_header_line_that_is_given_may_hold_anything(void **state)
{
    (void)state;
    static const struct text_case cases[] = {
        {"9,9,9\n2020-01,2020-02\n1,2\n", "1 2", NULL},
        {"Samples,2\nx,y\n1,2\n3,4\n", "1 2|3 4", NULL},
        {"7\n5,3\nmm,kg\n1,2\n", "1 2", NULL},
        {"\n\"1990\" \"2005\"\n\"Ash\" 1 10\n", "1 10", "2-"},
        {"\n# 5 3\n0 1\n2 3\n", "0 1|2 3", NULL},
        {"1\n2\n", "has no row of numbers below its header", NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(read_with_header(&cases[i], 2), cases[i].expected);
}

#define BYTES(text) (text), sizeof(text) - 1

static void another_kind_of_file_is_called_what_it_is(void **state)
{
    (void)state;
    static const struct {
        const char *start;
        size_t bytes;
        const char *name;
    } cases[] = {
        {BYTES("BZh91AY&SY\0"), "bzip2"},
        {BYTES("\xFD\x37zXZ\0\0"), "with xz"},
        {BYTES("\x28\xB5\x2F\xFD\0"), "zstd"},
        {BYTES("MATLAB 5.0 MAT-file, Platform\0"), "MATLAB file"},
        {BYTES("MATLAB 7.3 MAT-file, Platform\0"), "MATLAB file"},
        {BYTES("\x80\x04\x95\0"), "pickle"},
        {BYTES("version https://git-lfs.github.com/spec/v1\nsize 12\n"), "Git LFS"},
        {BYTES("\xC2\x93NUMPY\1\0"), "saved as text"},
        {BYTES("\x89HDF\r\n\x1A\n\0"), "HDF5"},
        {BYTES("% Iris\n\n@RELATION iris\n@DATA\n1,2\n"), "ARFF"},
        {BYTES("A title  KEY\n  3  1  1  1  0\nRSA    2  2  2  0\n(16I5)  (16I5)\n 1 2 3\n"),
         "Harwell"},
        {BYTES("1\0,\0002\0"), "is UTF-16"},
        {BYTES("\0001\0,\0002"), "is UTF-16"},
        {BYTES("\0\0\0\0\0\0\xF0\x3F"), "is no plain text; save it"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(read_as_text(file_of(cases[i].start, cases[i].bytes), NULL), cases[i].name);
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
    struct incr_input input;
    struct incr_table table;
    incr_input_open(&input, file_of(file, strlen(file)));
    incr_table_open(&table, &input);
    assert_true(incr_table_next(&table) && incr_table_next(&table));
    assert_true(incr_is_comment(&table.row, (struct incr_table_shape){3, 2}));
    assert_true(incr_table_next(&table));
    assert_int_equal(table.row.line, 3);
    assert_int_equal(table.row.width, 2);
    assert_string_equal(table.row.cells[0], "Titan; X");
    assert_string_equal(table.row.cells[1], "1,5");
    assert_false(incr_table_next(&table));
    incr_table_close(&table);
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
        cmocka_unit_test(a_marked_line_with_the_tables_shape_is_a_row),
        cmocka_unit_test(a_quote_swallows_no_row),
        cmocka_unit_test(an_ordinary_first_row_is_data),
        cmocka_unit_test(a_first_row_in_doubt_is_refused_until_an_option_settles_it),
        cmocka_unit_test(a_header_line_that_is_given_may_hold_anything),
        cmocka_unit_test(another_kind_of_file_is_called_what_it_is),
        cmocka_unit_test(a_pipe_is_read),
        cmocka_unit_test(an_endless_line_is_refused),
        cmocka_unit_test(a_table_keeps_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
