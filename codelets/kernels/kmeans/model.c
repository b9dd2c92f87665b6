/* From totals to centres, and from centres to the kernels' model. */
#include "codelets/kernels/kmeans/kmeans.h"

#include <float.h>
#include <math.h>

enum {
    /* The most centres that any kernel reads at once. */
    CENTRE_PADDING = 64,
    /* The CPU kernel rounds a limb inside a double's significand. */
    MAX_LIMB_BITS = 50,
    /* Atomic additions to fewer addresses than this queue up behind one another. */
    WANTED_TOTALS_LENGTH = 4096,
};

/* About half of each precision's digits. */
static const double SINGLE_TOLERANCE = 1e-3, DOUBLE_TOLERANCE = 1e-7;
/* A point between two centres is at least half their gap from each, which makes a factor of 4 in
 * squares. Rounding seldom exceeds epsilon * |c|^2 * sqrt(dimensions), and this allows twice that.
 */
static const double ROUNDING_MARGIN = 8;

static size_t replica_length(const struct incr_kmeans_shape *shape)
{
    return shape->clusters * incr_kmeans_row_length(shape) + 1;
}

struct incr_kmeans_shape incr_kmeans_shape(size_t total_points, size_t dimensions, size_t clusters,
                                           size_t real_bytes)
{
    /* The limbs of all points must add up within an int64_t. */
    const int spare_bits = 61 - ilogb((double)total_points);
    struct incr_kmeans_shape shape = {
        .dimensions = (uint32_t)dimensions,
        .clusters = (uint32_t)clusters,
        .real_bytes = (uint32_t)real_bytes,
        .limb_bits = (uint32_t)(spare_bits < MAX_LIMB_BITS ? spare_bits : MAX_LIMB_BITS),
    };
    shape.replicas = (uint32_t)(WANTED_TOTALS_LENGTH / replica_length(&shape) + 1);
    return shape;
}

static size_t padded_clusters(const struct incr_kmeans_shape *shape)
{
    return ((size_t)shape->clusters + CENTRE_PADDING - 1) / CENTRE_PADDING * CENTRE_PADDING;
}

static size_t panel_width(const struct incr_kmeans_shape *shape)
{
    return INCR_KMEANS_PANEL_BYTES /
           (shape->real_bytes == sizeof(float) ? sizeof(float) : sizeof(double));
}

size_t incr_kmeans_model_reals(const struct incr_kmeans_shape *shape)
{
    return panel_width(shape) + padded_clusters(shape) * (shape->dimensions + 1);
}

static void store(const struct incr_kmeans_shape *shape, void *model, size_t index, double value)
{
    if (shape->real_bytes == sizeof(float))
        ((float *)model)[index] = (float)value;
    else
        ((double *)model)[index] = value;
}

static size_t top_of_column(const struct incr_kmeans_shape *shape, size_t centre)
{
    const size_t width = panel_width(shape);
    return width + centre / width * width * (shape->dimensions + 1) + centre % width;
}

void incr_kmeans_pack_model(const struct incr_kmeans_shape *shape, const double *centres,
                            void *model)
{
    const size_t width = panel_width(shape);
    const size_t dimensions = shape->dimensions;
    for (size_t i = 0; i < width; i++)
        store(shape, model, i, 0);
    for (size_t c = 0; c < padded_clusters(shape); c++) {
        const bool is_padding = c >= shape->clusters;
        const size_t top = top_of_column(shape, c);
        double norm_squared = 0;
        for (size_t j = 0; j < dimensions; j++) {
            const double coordinate = is_padding ? 0 : centres[c * dimensions + j];
            store(shape, model, top + (j + 1) * width, -coordinate);
            norm_squared += coordinate * coordinate;
        }
        store(shape, model, top, is_padding ? INFINITY : norm_squared / 2);
    }
}

void incr_kmeans_make_direct(const struct incr_kmeans_shape *shape, void *model)
{
    store(shape, model, 1, 1);
    for (size_t c = 0; c < shape->clusters; c++)
        store(shape, model, top_of_column(shape, c), 0);
}

double incr_kmeans_tolerance(const struct incr_kmeans_shape *shape)
{
    return shape->real_bytes == sizeof(float) ? SINGLE_TOLERANCE : DOUBLE_TOLERANCE;
}

bool incr_kmeans_has_close_centres(const struct incr_kmeans_shape *shape, const double *centres,
                                   double least_gap)
{
    const size_t dimensions = shape->dimensions;
    const double *end = centres + shape->clusters * dimensions;
    for (const double *a = centres; a < end; a += dimensions) {
        double limit = 0;
        for (size_t j = 0; j < dimensions; j++)
            limit += least_gap * least_gap * a[j] * a[j];
        for (const double *b = centres; b < a; b += dimensions) {
            double gap = 0;
            for (size_t j = 0; j < dimensions && gap < limit; j++)
                gap += (a[j] - b[j]) * (a[j] - b[j]);
            if (gap > 0 && gap < limit)
                return true;
        }
    }
    return false;
}

bool incr_kmeans_needs_direct(const struct incr_kmeans_shape *shape, const double *centres)
{
    const double epsilon = shape->real_bytes == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
    const double rounding = ROUNDING_MARGIN * epsilon * sqrt(shape->dimensions);
    return incr_kmeans_has_close_centres(shape, centres,
                                         sqrt(rounding / incr_kmeans_tolerance(shape)));
}

void incr_kmeans_end_model(const struct incr_kmeans_shape *shape, void *model)
{
    store(shape, model, 0, 1);
}

size_t incr_kmeans_totals_length(const struct incr_kmeans_shape *shape)
{
    return shape->replicas * replica_length(shape);
}

static int64_t total_at(const struct incr_kmeans_shape *shape, const int64_t *totals, size_t index)
{
    int64_t total = 0;
    for (size_t replica = 0; replica < shape->replicas; replica++)
        total += totals[replica * replica_length(shape) + index];
    return total;
}

int64_t incr_kmeans_moves(const struct incr_kmeans_shape *shape, const int64_t *totals)
{
    return total_at(shape, totals, replica_length(shape) - 1);
}

void incr_kmeans_move_centres(const struct incr_kmeans_shape *shape, const int64_t *totals,
                              double *centres)
{
    const size_t dimensions = shape->dimensions;
    const double unit = ldexp(1, -(int)shape->limb_bits);
    for (size_t c = 0; c < shape->clusters; c++) {
        const size_t row = c * incr_kmeans_row_length(shape);
        const int64_t size = total_at(shape, totals, row + 2 * dimensions);
        for (size_t j = 0; size > 0 && j < dimensions; j++) {
            const double high = (double)total_at(shape, totals, row + j);
            const double low = (double)total_at(shape, totals, row + dimensions + j);
            const double mean = (high + low * unit) * unit / (double)size;
            centres[c * dimensions + j] = shape->real_bytes == sizeof(float) ? (float)mean : mean;
        }
    }
}
