/* Damages sound files at random. Each result must be refused with a message, or read in full as
 * finite numbers. The seed is fixed; an argument asks for more rounds than the suite's. */
#include "tests/unit/arrays.h"

#include "apps/common/random.h"

#include <math.h>

#define SEED_FILE(text)                                                                            \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

enum {
    MAX_FILE_BYTES = 512,
    MAX_VALUES = 4096
};

struct piece {
    const char *bytes;
    size_t size;
};

static const struct piece seed_files[] = {
    SEED_FILE("Title\n,x,y\n0,1.5,-2\n1,\"3\",4e2\n"),
    SEED_FILE("\xEF\xBB\xBFx;y;\r\n1,5;2;\r\n3;4;\r\n"),
    SEED_FILE("# x y\n 1 2\n 3   4\n"),
    SEED_FILE("%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n1 1 4\n3 1 -1\n2 2 5\n"),
    SEED_FILE("%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n"),
    SEED_FILE("\x93NUMPY\1\0\x38\0{'descr': '<i2', 'fortran_order': True, "
              "'shape':(2,2,2)}abcdefghijklmnop"),
    SEED_FILE("\x93NUMPY\2\0\x38\0\0\0{'descr': '>f4', 'fortran_order': False, 'shape':(2, "
              "2)}abcdefghijklmnop"),
};

static const char *const tokens[] = {
    ",",    ";",   "\t", " ", "\n", "\r",    "\"",
    "#",    "%",   "-",  ".", "0",  "1",     "9",
    "e999", "nan", "(",  ")", "'",  "65536", "18446744073709551615"};

static size_t rounds = 20000;

static size_t random_below(size_t limit)
{
    static uint64_t draws;
    return incr_random_bits(1, draws++) % limit;
}

static size_t damage(char *file, size_t size)
{
    const size_t at = random_below(size + 1);
    const char *token = tokens[random_below(COUNT(tokens))];
    const size_t length = strlen(token);
    switch (random_below(8)) {
    case 0:
        return at;
    case 1:
        file[at] = (char)random_below(256);
        return size;
    case 2:
    case 3:
        file[at] = token[0];
        return size;
    case 4:
        memmove(file + at, file + at + 1, size - at);
        return size - (at < size);
    default:
        memmove(file + at + length, file + at, size - at);
        for (size_t i = 0; i < length; i++)
            file[at + i] = token[i];
        return size + length;
    }
}

static void read_last_rows(struct incr_array *array)
{
    static double values[MAX_VALUES];
    const struct incr_array_shape *shape = incr_array_shape(array);
    const size_t room = MAX_VALUES / shape->columns,
                 count = shape->rows < room ? shape->rows : room;
    for (size_t i = 0; i < count * shape->columns; i++)
        values[i] = NAN;
    incr_require_rows(array, &(struct incr_rows){values, INCR_ARRAY_DOUBLE, shape->rows - count,
                                                 count, shape->columns});
    for (size_t i = 0; i < count * shape->columns; i++)
        assert_true(isfinite(values[i]));
}

/* Returns whether the file was read. */
static bool read_or_refuse(const char *path, const char *columns)
{
    const bool is_read =
        try_array(path, (struct incr_selection){.columns = columns}, read_last_rows);
    if (!is_read)
        assert_contains(refusal, path);
    return is_read;
}

static void damaged_files_are_read_or_refused(void **state)
{
    (void)state;
    static const char *const columns[] = {NULL, NULL, NULL, "2", "y,1", "2-"};
    for (size_t i = 0; i < COUNT(seed_files); i++)
        assert_true(read_or_refuse(file_of(seed_files[i].bytes, seed_files[i].size), NULL));

    size_t read_count = 0;
    for (size_t round = 0; round < rounds; round++) {
        const struct piece *seed = &seed_files[round % COUNT(seed_files)];
        char file[MAX_FILE_BYTES] = "";
        memcpy(file, seed->bytes, seed->size);
        size_t size = seed->size;
        for (size_t edits = 1 + random_below(4); edits > 0; edits--)
            size = damage(file, size);
        read_count += read_or_refuse(file_of(file, size), columns[random_below(COUNT(columns))]);
    }
    /* Both outcomes are common, or the run would prove little. */
    assert_in_range(read_count, rounds / 20, rounds / 2);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        rounds = strtoul(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_files_are_read_or_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
