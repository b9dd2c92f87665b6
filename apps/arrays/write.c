/* Writing arrays by row range. Text has enough digits to read back exactly. */
#include "apps/arrays/array.h"
#include "apps/arrays/foreign.h"
#include "apps/arrays/input.h"
#include "apps/common/error.h"

#include <errno.h>
#include <string.h>

enum {
    /* Room for any shape, and a multiple of 64 as NumPy asks. */
    NPY_HEADER_BYTES = 128,
    NPY_PREFIX_BYTES = 10
};

static void write_npy_header(FILE *file, const struct incr_array_shape *shape,
                             enum incr_array_type type)
{
    static const char *const codes[] = {
        [INCR_ARRAY_DOUBLE] = "f8", [INCR_ARRAY_FLOAT] = "f4", [INCR_ARRAY_INT32] = "i4"};
    const char order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';

    char extents[65], dictionary[NPY_HEADER_BYTES];
    if (shape->dimensions == 1)
        snprintf(extents, sizeof extents, "%zu,", shape->rows);
    else if (shape->dimensions == 3)
        snprintf(extents, sizeof extents, "%zu, %zu, %zu", shape->planes,
                 shape->rows / shape->planes, shape->columns);
    else
        snprintf(extents, sizeof extents, "%zu, %zu", shape->rows, shape->columns);
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s), }", order, codes[type],
             extents);

    const int length = NPY_HEADER_BYTES - NPY_PREFIX_BYTES;
    fprintf(file, INCR_NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, length, 0, length - 1, dictionary);
}

static void write_npy(FILE *file, const struct incr_array_shape *shape,
                      const struct incr_rows *rows)
{
    const size_t value_bytes = rows->type == INCR_ARRAY_DOUBLE ? 8 : 4;
    const size_t row_bytes = shape->columns * value_bytes;
    if (rows->first == 0)
        write_npy_header(file, shape, rows->type);
    for (size_t row = 0; row < rows->count && !ferror(file); row++)
        fwrite((const char *)rows->values + row * rows->stride * value_bytes, 1, row_bytes, file);
}

static void print_value(FILE *file, const struct incr_rows *rows, size_t index, char after)
{
    if (rows->type == INCR_ARRAY_DOUBLE)
        fprintf(file, "%.17g%c", ((const double *)rows->values)[index], after);
    else if (rows->type == INCR_ARRAY_FLOAT)
        fprintf(file, "%.9g%c", (double)((const float *)rows->values)[index], after);
    else
        fprintf(file, "%d%c", ((const int32_t *)rows->values)[index], after);
}

/* Of Matrix Market's two forms, only coordinates can be written row by row. */
static void write_text(FILE *file, bool market, const struct incr_array_shape *shape,
                       const struct incr_rows *rows)
{
    if (market && rows->first == 0)
        fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%zu %zu %zu\n", shape->rows,
                shape->columns, shape->rows * shape->columns);
    for (size_t row = 0; row < rows->count && !ferror(file); row++)
        for (size_t column = 0; column < shape->columns; column++) {
            if (market)
                fprintf(file, "%zu %zu ", rows->first + row + 1, column + 1);
            print_value(file, rows, row * rows->stride + column,
                        market || column + 1 == shape->columns ? '\n' : ',');
        }
}

void incr_write_rows(const struct incr_output *output, const struct incr_array_shape *shape,
                     const struct incr_rows *rows)
{
    if (incr_has_extension(output->path, ".npy"))
        write_npy(output->stream, shape, rows);
    else
        write_text(output->stream, incr_has_extension(output->path, ".mtx"), shape, rows);
    /* The flush shows a full disk now, before any other output has been given its name. */
    if (ferror(output->stream) || fflush(output->stream) != 0)
        incr_fail("cannot write %s: %s", output->path, strerror(errno));
}
