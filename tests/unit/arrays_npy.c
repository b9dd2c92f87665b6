/* Reading .npy, and writing all three formats. */
#include "tests/unit/arrays.h"

#define DATA(bytes) bytes, sizeof(bytes) - 1

static const char *npy_of(int version, const char *type, bool fortran, const char *shape,
                          const void *data, size_t data_bytes)
{
    char *file = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&file, &size);
    fprintf(stream, "\x93NUMPY%c%c%c%c", version, 0, 200, 0);
    if (version > 1)
        fprintf(stream, "%c%c", 0, 0);
    const int length = fprintf(stream, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }", type,
                               fortran ? "True" : "False", shape);
    fprintf(stream, "%*s", 200 - length, "\n");
    fwrite(data, 1, data_bytes, stream);
    fclose(stream);
    const char *path = file_of(file, size);
    free(file);
    return path;
}

static void every_type_and_version_is_read(void **state)
{
    (void)state;
    static const struct {
        const char *type, *data;
        size_t bytes;
        const char *expected;
    } cases[] = {
        {"'<f8'", DATA("\0\0\0\0\0\0\xF8\x3F"), "1.5"},
        {"'>f8'", DATA("\x3F\xF8\0\0\0\0\0\0"), "1.5"},
        {"'<f4'", DATA("\0\0\xC0\xBF"), "-1.5"},
        {"'>f4'", DATA("\xBF\xC0\0\0"), "-1.5"},
        {"'<f2'", DATA("\0\xBE"), "-1.5"},
        {"'<i8'", DATA("\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF"), "-2"},
        {"'>i4'", DATA("\xFF\xFF\xFE\0"), "-512"},
        {"'<u2'", DATA("\xFF\xFF"), "65535"},
        {"'|i1'", DATA("\x80"), "-128"},
        {"'|u1'", DATA("\x80"), "128"},
        {"'|b1'", DATA("\1"), "1"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        for (int version = 1; version <= 3; version++) {
            const char *path =
                npy_of(version, cases[i].type, false, "(1,)", cases[i].data, cases[i].bytes);
            assert_string_equal(read_as_text(path, NULL), cases[i].expected);
        }
}

static void both_orders_give_rows(void **state)
{
    (void)state;
    static const char data[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    assert_string_equal(read_as_text(npy_of(1, "'|i1'", false, "(2, 3)", data, 6), NULL),
                        "0 1 2|3 4 5");
    assert_string_equal(read_as_text(npy_of(1, "'|i1'", true, "(2L, 3L)", data, 6), "3,1"),
                        "4 0|5 1");
    assert_string_equal(read_as_text(npy_of(1, "'|i1'", true, "(2, 3, 2)", data, 12), NULL),
                        "0 6|2 8|4 10|1 7|3 9|5 11");
}

static void long_ranges_cross_chunks_and_planes(void **state)
{
    (void)state;
    enum {
        PLANES = 2,
        ROWS = 50000,
        COLUMNS = 3,
        VALUES = PLANES * ROWS * COLUMNS
    };
    static float data[VALUES], values[VALUES];
    for (size_t i = 0; i < VALUES; i++)
        data[i] = (float)i;
    for (int fortran = 0; fortran < 2; fortran++) {
        const char *type = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "'>f4'" : "'<f4'";
        struct incr_array *array =
            incr_require_array(npy_of(1, type, fortran, "(2, 50000, 3)", data, sizeof data),
                               (struct incr_selection){0});
        const struct incr_rows rows = {values + COLUMNS, INCR_ARRAY_FLOAT, 1, PLANES * ROWS - 1,
                                       COLUMNS};
        incr_require_rows(array, &rows);
        for (size_t i = COLUMNS; i < VALUES; i++) {
            const size_t plane = i / COLUMNS / ROWS, row = i / COLUMNS % ROWS, column = i % COLUMNS;
            assert_int_equal((size_t)values[i],
                             fortran ? plane + PLANES * (row + ROWS * column) : i);
        }
        incr_array_close(array);
    }
}

static void bad_files_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const struct {
        const char *type, *shape, *expected;
    } cases[] = {
        {"'<f4'", "(1, 2)", "row 1, column 2: inf is not a finite number"},
        {"'<f4'", "(3,)", "needs 12 bytes of values, and it has 8"},
        {"'<f4'", "(1,)", "has 8 bytes of values, and its shape needs only 4"},
        {"'<f4'", "(0, 2)", "holds no values"},
        {"'<f4'", "()", "0 dimensions"},
        {"'<f4'", "(1, 1, 1, 1)", "4 dimensions"},
        {"'<f4'", "(-1,)", "no valid 'shape'"},
        {"'<f4'", "(4294967296, 4294967296, 1)", "beyond the limit"},
        {"'<c8'", "(1,)", "'<c8'"},
        {"'|O'", "(1,)", "'|O'"},
        {"[('x', '<f4')]", "(1,)", "structured"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *path =
            npy_of(1, cases[i].type, false, cases[i].shape, DATA("\0\0\0\0\0\0\x80\x7F"));
        assert_contains(read_as_text(path, NULL), cases[i].expected);
    }
    assert_contains(read_as_text(npy_of(4, "'|u1'", false, "(1,)", DATA("\1")), NULL), "version 4");
}

static void what_is_written_reads_back_exactly(void **state)
{
    (void)state;
    double written[4] = {0.1 + 0.2, -1e-300, 1.0 / 3, 1e300};
    static const char *const names[] = {"a.csv", "a.NPY", "a.mtx"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *path = file_of("", 0);
        const struct incr_output output = {fopen(path, "we"), .path = (char *)names[i]};
        incr_write_rows(&output, &(struct incr_array_shape){.rows = 2, .columns = 2},
                        &(struct incr_rows){written, INCR_ARRAY_DOUBLE, 0, 2, 2});
        fclose(output.stream);

        double values[4];
        struct incr_array *array = incr_require_array(path, (struct incr_selection){0});
        const struct incr_rows rows = {values, INCR_ARRAY_DOUBLE, 0, 2, 2};
        incr_require_rows(array, &rows);
        assert_int_equal(array->input.is_npy, i == 1);
        assert_int_equal(strstr(array->summary, "entries") != NULL, i == 2);
        assert_memory_equal(values, written, sizeof values);
        incr_array_close(array);
    }
}

static void rows_are_added_after_what_a_stream_holds(void **state)
{
    (void)state;
    int32_t top[2] = {1, 2}, bottom[2] = {3, -4};
    const struct incr_array_shape shape = {.rows = 2, .columns = 2};
    char *bytes = NULL;
    size_t size = 0;
    FILE *log = open_memstream(&bytes, &size);
    fputs("log\n", log);
    incr_write_rows(&(struct incr_output){log, .path = "a.npy"}, &shape,
                    &(struct incr_rows){top, INCR_ARRAY_INT32, 0, 1, 2});
    incr_write_rows(&(struct incr_output){log, .path = "a.npy"}, &shape,
                    &(struct incr_rows){bottom, INCR_ARRAY_INT32, 1, 1, 2});
    assert_int_equal(fclose(log), 0);
    assert_memory_equal(bytes, "log\n", 4);
    assert_string_equal(read_as_text(file_of(bytes + 4, size - 4), NULL), "1 2|3 -4");
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_and_version_is_read),
        cmocka_unit_test(both_orders_give_rows),
        cmocka_unit_test(long_ranges_cross_chunks_and_planes),
        cmocka_unit_test(bad_files_are_refused_with_the_cause),
        cmocka_unit_test(what_is_written_reads_back_exactly),
        cmocka_unit_test(rows_are_added_after_what_a_stream_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
