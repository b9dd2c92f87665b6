#include "apps/tridiag/batch.h"

#include "apps/arrays/array.h"
#include "apps/common/data.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/random.h"
#include "apps/common/real.h"

#include <stdlib.h>

static const char *choose_columns(void *context, const char *const *names, size_t count,
                                  bool is_comment)
{
    struct batch_file *file = context;
    size_t at[INPUTS];
    const enum naming naming = find_inputs(names, count, at);
    if (naming > file->header && (!is_comment || naming > NAMED_IN_OTHER_WORDS))
        file->header = naming;
    if (naming != NAMED)
        return NULL;
    snprintf(file->columns, sizeof file->columns, "%s,%s,%s,%s", names[at[0]], names[at[1]],
             names[at[2]], names[at[3]]);
    return file->columns;
}

static enum naming follow_row_labels(struct batch_file *file)
{
    char *labels[INPUTS];
    size_t places[INPUTS];
    for (size_t row = 0; row < INPUTS; row++)
        labels[row] = incr_format("%s", incr_array_row_label(file->array, row));
    const enum naming naming = find_inputs((const char *const *)labels, INPUTS, places);
    for (size_t row = 0; row < INPUTS; row++) {
        file->places[row] = naming == NAMED ? places[row] : row;
        free(labels[row]);
    }
    return naming;
}

struct batch_file batch_open(const char *path, struct incr_selection selection,
                             struct incr_tridiag_shape *shape)
{
    struct batch_file file = {.places = {0, 1, 2, 3}};
    selection.choose = choose_columns;
    selection.context = &file;
    file.array = incr_require_array(path, selection);
    const struct incr_array_shape *size = incr_array_shape(file.array);
    const bool is_table = size->dimensions == 2;
    const bool may_be_rows = is_table && size->rows == INPUTS && file.header != NAMED;
    const enum naming labels = may_be_rows ? follow_row_labels(&file) : UNNAMED;
    file.is_by_equation = is_table && size->columns == INPUTS && labels != NAMED;

    const char *expected = "(4, systems, n): lower, diagonal, upper and right side";
    if (size->dimensions == 3 && size->planes != INPUTS)
        incr_fail("%s: the shape is (%zu, %zu, %zu), not %s", path, size->planes,
                  size->rows / size->planes, size->columns, expected);
    if (size->dimensions != 3 && !may_be_rows && !file.is_by_equation)
        incr_fail("%s: the shape is (%zu, %zu), not %s", path, size->rows, size->columns, expected);
    if (file.is_by_equation && may_be_rows)
        incr_fail("%s: 4 x 4 could hold the diagonals as rows or as columns; name them lower, "
                  "diagonal, upper and right, or save a .npy of shape (4, 1, 4)",
                  path);
    if (file.header == NAMED_IN_PART ||
        (file.is_by_equation && file.header == NAMED_IN_OTHER_WORDS))
        incr_fail("%s: the header does not say which columns are lower, diagonal, upper and right; "
                  "name them so, or list them in that order with --columns",
                  path);
    if (labels != NAMED && labels != UNNAMED)
        incr_fail("%s: the rows' labels must be lower, diagonal, upper and right", path);
    shape->count = file.is_by_equation ? 1 : size->rows / INPUTS;
    shape->n = file.is_by_equation ? size->rows : size->columns;
    return file;
}

size_t batch_value_bytes(const struct batch *batch)
{
    return incr_real_bytes(batch->shape.single_precision);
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
    char *memory = incr_data_allocate(INCR_TRIDIAG_ARRAYS, array_bytes);
    for (size_t i = 0; i < INCR_TRIDIAG_ARRAYS; i++)
        batch.arrays[i] = memory + i * array_bytes;
        /* The first touch of a page is slow, and is no part of solving. */
#pragma omp parallel for
    for (size_t byte = 0; byte < array_bytes; byte += 4096)
        memory[INCR_SOLUTION * array_bytes + byte] = 0;
    return batch;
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

void batch_read(const struct batch *batch, const struct batch_file *file)
{
    const struct incr_tridiag_shape *shape = &batch->shape;
    if (file->is_by_equation)
        read_equations(batch, file->array);
    for (size_t i = 0; !file->is_by_equation && i < INPUTS; i++)
        incr_require_rows(file->array, &(struct incr_rows){batch->arrays[i],
                                                           incr_real_type(shape->single_precision),
                                                           file->places[i] * shape->count,
                                                           shape->count, shape->n});
}

void batch_generate(const struct batch *batch)
{
    /* The diagonal is in (3, 5), the others in (-1, 1). */
    static const double centres[INPUTS] = {[INCR_DIAGONAL] = 4};
    for (size_t array = 0; array < INPUTS; array++) {
#pragma omp parallel for schedule(guided, 4096)
        for (size_t i = 0; i < batch->shape.count * batch->shape.n; i++)
            incr_real_set(batch->arrays[array], batch->shape.single_precision, i,
                          centres[array] + 2 * incr_random_unit(array, i) - 1);
    }
}

void batch_write_solutions(const struct batch *batch, const struct incr_output *output)
{
    const struct incr_array_shape shape = {batch->shape.count, batch->shape.n, .dimensions = 2};
    const struct incr_rows rows = {batch->arrays[INCR_SOLUTION],
                                   incr_real_type(batch->shape.single_precision), 0, shape.rows,
                                   shape.columns};
    incr_write_rows(output, &shape, &rows);
}
