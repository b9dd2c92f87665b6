#include "apps/laplace/input.h"

#include "apps/arrays/array.h"
#include "apps/common/error.h"
#include "apps/common/ranks.h"
#include "apps/common/real.h"

#include <math.h>

/* The temperature of the plate at the start, and of its edges away from the heaters. It is not 0,
 * since the front of the heat would then be subnormal numbers, which many processors crawl on. */
static const double COLD = 1;

struct input input_open(const struct settings *settings)
{
    struct input input = {settings->size, settings->size, settings->common.single_precision, NULL,
                          0};
    if (!settings->common.path)
        return input;
    incr_ranks_require_file(settings->common.path);
    input.array = incr_require_array(settings->common.path, incr_selection_of(&settings->common));
    const struct incr_array_shape *shape = incr_array_shape(input.array);
    if (shape->dimensions != 2)
        incr_fail("%s has %d dimension%s, but a grid needs 2", settings->common.path,
                  shape->dimensions, shape->dimensions == 1 ? "" : "s");
    input.rows = shape->rows;
    input.columns = shape->columns;
    return input;
}

/* A smooth bump of height 1, around `centre` on an edge that runs from 0 to 1. */
static double heater(double place, double centre, double width)
{
    const double distance = (place - centre) / width;
    return exp(-distance * distance);
}

static void generate_row(const struct input *input, size_t row, void *cells)
{
    for (size_t column = 0; column < input->columns; column++) {
        const double place = (double)column / (double)input->columns;
        incr_real_set(cells, input->single_precision, column,
                      row == 0 ? COLD + heater(place, 0.6, 0.25) : COLD);
    }
    if (row > 0)
        incr_real_set(cells, input->single_precision, 0,
                      COLD + 0.7 * heater((double)row / (double)input->rows, 0.65, 0.15));
}

static void generate(const struct input *input, char *cells, size_t first, size_t count)
{
    const size_t row_bytes = input->columns * incr_real_bytes(input->single_precision);
    for (size_t i = 0; i < count; i++)
        generate_row(input, first + i, cells + i * row_bytes);
}

static void note_edges(struct input *input, const void *cells, size_t first, size_t count)
{
    for (size_t row = first; row < first + count; row++) {
        const bool is_edge = row == 0 || row + 1 == input->rows || input->columns == 1;
        for (size_t column = 0; column < input->columns; column += is_edge ? 1 : input->columns - 1)
            input->edge_magnitude =
                fmax(input->edge_magnitude,
                     fabs(incr_real_get(cells, input->single_precision,
                                        (row - first) * input->columns + column)));
    }
}

void input_read(void *cells, size_t first, size_t count, void *input)
{
    struct input *self = input;
    const struct incr_rows rows = {cells, incr_real_type(self->single_precision), first, count,
                                   self->columns};
    if (self->array)
        incr_require_rows(self->array, &rows);
    else
        generate(self, cells, first, count);
    note_edges(self, cells, first, count);
}

void input_close(struct input *input)
{
    incr_array_close(input->array);
}
