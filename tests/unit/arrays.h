/* Shared by the tests of apps/arrays: files in memory, and what they read as. */
#ifndef INCR_TESTS_ARRAYS_H
#define INCR_TESTS_ARRAYS_H

#include "apps/arrays/reader.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The path of a file that holds these bytes until the next call. */
static inline const char *file_of(const void *bytes, size_t size)
{
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0)
        descriptor = memfd_create("array", 0);
    assert_int_equal(ftruncate(descriptor, 0), 0);
    assert_int_equal(pwrite(descriptor, bytes, size, 0), size);
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    return path;
}

static jmp_buf escape;
static char refusal[INCR_MESSAGE_BYTES];

static inline void catch_refusal(int status, const char *message)
{
    assert_int_equal(status, 1);
    snprintf(refusal, sizeof refusal, "%s", message);
    longjmp(escape, 1);
}

/* Opens the file and passes it to `use`. Returns false if it is refused, as `refusal` then says. */
static inline bool try_array(const char *path, struct incr_selection selection,
                             void (*use)(struct incr_array *array))
{
    struct incr_array *volatile array = incr_allocate(1, sizeof *array);
    incr_route_messages(catch_refusal, true);
    refusal[0] = '\0';
    if (setjmp(escape) == 0) {
        incr_array_open(array, path, selection);
        use(array);
    }
    incr_route_messages(NULL, true);
    incr_array_close(array);
    return !refusal[0];
}

static char values_text[4096];

/* Each row is read by itself, down and then up, so every test also tests ranges. */
static inline void print_values(struct incr_array *array)
{
    const struct incr_array_shape shape = *incr_array_shape(array);
    double values[128] = {0};
    assert_in_range(shape.rows * shape.columns, 1, COUNT(values));
    for (size_t i = 0; i < 2 * shape.rows; i++) {
        const size_t row = i < shape.rows ? i : 2 * shape.rows - 1 - i;
        incr_require_rows(array, &(struct incr_rows){&values[row * shape.columns],
                                                     INCR_ARRAY_DOUBLE, row, 1, shape.columns});
    }
    char *end = values_text;
    for (size_t i = 0; i < shape.rows * shape.columns; i++)
        end += sprintf(end, "%s%g", i == 0 ? "" : i % shape.columns ? " " : "|", values[i]);
}

/* The values as "1 2|3 4", or else the error message. Valid until the next call. */
static inline const char *read_selection(const char *path, struct incr_selection selection)
{
    return try_array(path, selection, print_values) ? values_text : refusal;
}

static inline const char *read_as_text(const char *path, const char *columns)
{
    return read_selection(path, (struct incr_selection){.columns = columns});
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected \"%s\" in \"%s\"", part, text);
}

struct text_case {
    const char *file, *expected, *columns;
};

static inline const char *read_case(const struct text_case *text_case)
{
    return read_as_text(file_of(text_case->file, strlen(text_case->file)), text_case->columns);
}

static inline void assert_values(const struct text_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(read_case(&cases[i]), cases[i].expected) != 0)
            fail_msg("\"%s\" gave \"%s\", not \"%s\"", cases[i].file, read_case(&cases[i]),
                     cases[i].expected);
}

static inline void assert_refusals(const struct text_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_contains(read_case(&cases[i]), cases[i].expected);
}

#endif
