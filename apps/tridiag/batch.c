#include "apps/tridiag/batch.h"

#include "apps/common/array_files.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/parallel.h"
#include "apps/common/random.h"
#include "apps/common/real.h"
#include "apps/common/runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    INPUTS = INCR_SOLUTION
};

/* A table with one equation in each line. */
static bool is_by_equation(const struct incr_array_shape *file)
{
    return file->dimensions == 2 && file->columns == INPUTS && file->rows != INPUTS;
}

void batch_measure_file(const struct incr_array *array, const char *path,
                        struct incr_tridiag_shape *shape)
{
    const struct incr_array_shape *file = incr_array_shape(array);
    const char *expected = "(4, systems, n): lower, diagonal, upper and right side";
    if (file->dimensions == 3 && file->planes != INPUTS)
        incr_fail("%s: the shape is (%zu, %zu, %zu), not %s", path, file->planes,
                  file->rows / file->planes, file->columns, expected);
    if (file->dimensions != 3 &&
        (file->dimensions == 1 || (file->rows != INPUTS && !is_by_equation(file))))
        incr_fail("%s: the shape is (%zu, %zu), not %s", path, file->rows, file->columns, expected);
    if (file->dimensions == 2 && file->rows == INPUTS && file->columns == INPUTS)
        incr_fail("%s: 4 x 4 could hold the diagonals as rows or as columns; save it as a .npy of "
                  "shape (4, 1, 4)",
                  path);
    shape->count = is_by_equation(file) ? 1 : file->rows / INPUTS;
    shape->n = is_by_equation(file) ? file->rows : file->columns;
}

size_t batch_value_bytes(const struct batch *batch)
{
    return batch->shape.single_precision ? sizeof(float) : sizeof(double);
}

double batch_get(const struct batch *batch, enum incr_tridiag_array array, size_t index)
{
    return incr_real_get(batch->arrays[array], batch->shape.single_precision, index);
}

struct batch batch_allocate(struct incr_tridiag_shape shape)
{
    struct batch batch = {.shape = shape};
    const size_t value_bytes = batch_value_bytes(&batch);
    incr_require_memory((double)shape.count * (double)shape.n * (double)value_bytes *
                            INCR_TRIDIAG_ARRAYS,
                        "%zu systems of %zu rows", (size_t)shape.count, (size_t)shape.n);
    const size_t array_bytes = shape.count * shape.n * value_bytes;
    char *memory = incr_require_pinned(INCR_TRIDIAG_ARRAYS, array_bytes);
    for (size_t i = 0; i < INCR_TRIDIAG_ARRAYS; i++)
        batch.arrays[i] = memory + i * array_bytes;
    /* The first touch of a page is slow, and is no part of solving. */
    memset(batch.arrays[INCR_SOLUTION], 0, array_bytes);
    return batch;
}

void batch_free(struct batch *batch)
{
    incr_pinned_free(batch->arrays[0]);
    *batch = (struct batch){0};
}

struct batch batch_part(const struct batch *batch, size_t first, size_t count)
{
    struct batch part = *batch;
    part.shape.count = count;
    for (size_t i = 0; i < INCR_TRIDIAG_ARRAYS; i++)
        part.arrays[i] =
            (char *)batch->arrays[i] + first * batch->shape.n * batch_value_bytes(batch);
    return part;
}

static void read_equations(const struct batch *batch, struct incr_array *array)
{
    const bool single = batch->shape.single_precision;
    const size_t n = batch->shape.n;
    const struct incr_rows rows = {incr_allocate(INPUTS * n, batch_value_bytes(batch)),
                                   incr_real_type(single), 0, n, INPUTS};
    incr_require_rows(array, &rows);
    for (size_t i = 0; i < INPUTS * n; i++)
        incr_real_set(batch->arrays[i % INPUTS], single, i / INPUTS,
                      incr_real_get(rows.values, single, i));
    free(rows.values);
}

void batch_read(const struct batch *batch, struct incr_array *array)
{
    const struct incr_rows rows = {batch->arrays[0], incr_real_type(batch->shape.single_precision),
                                   0, INPUTS * batch->shape.count, batch->shape.n};
    if (is_by_equation(incr_array_shape(array)))
        read_equations(batch, array);
    else
        incr_require_rows(array, &rows);
}

static void generate_values(size_t begin, size_t end, void *context)
{
    /* The diagonal is in (3, 5), the others in (-1, 1). */
    static const double centres[INPUTS] = {[INCR_DIAGONAL] = 4};
    const struct batch *batch = context;
    for (size_t array = 0; array < INPUTS; array++)
        for (size_t i = begin; i < end; i++)
            incr_real_set(batch->arrays[array], batch->shape.single_precision, i,
                          centres[array] + 2 * incr_random_unit(array, i) - 1);
}

void batch_generate(const struct batch *batch)
{
    incr_parallel_for(batch->shape.count * batch->shape.n, generate_values, (void *)batch);
}

void batch_write_solutions(const struct batch *batch, const struct incr_output *output)
{
    const struct incr_array_shape shape = {batch->shape.count, batch->shape.n, .dimensions = 2};
    const struct incr_rows rows = {batch->arrays[INCR_SOLUTION],
                                   incr_real_type(batch->shape.single_precision), 0, shape.rows,
                                   shape.columns};
    incr_write_rows(output, &shape, &rows);
}
