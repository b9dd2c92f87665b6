#include "apps/kmeans/check.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/ranks.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define NEEDS_DOUBLE                                                                               \
    "these points need double precision, since floats are too coarse for clusters so narrow and "  \
    "so far apart: "

/* Rounding moves a point by at most half an epsilon of its norm, which changes two squared
 * distances by four epsilons times the norm over the centres' gap. This leaves room to spare. */
static const double ROUNDING_MARGIN = 16;

enum total {
    INERTIA,
    MISLABELLED,
    MIXED, /* points that differ from the first of their cluster */
    TOTALS
};

struct audit {
    const struct incr_clustering *clustering;
    double *first_members; /* one row for each cluster */
    bool *has_member;
    double totals[TOTALS];
};

static double distance_squared(const double *a, const double *b, size_t dimensions)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < dimensions; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

/* Rounding changes the inertia by at most epsilon * sqrt(inertia * the sum of squared norms). */
static bool rounding_could_matter(const struct incr_clustering *clustering, double inertia)
{
    const struct incr_points *points = clustering->points;
    const struct incr_kmeans_shape *shape = &clustering->shape;
    double *norms = incr_allocate(shape->clusters, sizeof *norms);
    for (size_t i = 0; i < shape->clusters * points->dimensions; i++)
        norms[i / points->dimensions] += clustering->centres[i] * clustering->centres[i];
    double sum = 0;
    for (size_t i = 0; i < points->count; i++)
        sum += norms[clustering->labels[i]];
    free(norms);
    incr_ranks_merge(&sum, 1, INCR_MERGE_SUM);
    const double least_gap = ROUNDING_MARGIN * FLT_EPSILON / incr_kmeans_tolerance(shape);
    return FLT_EPSILON * sum > inertia ||
           incr_kmeans_has_close_centres(shape, clustering->centres, least_gap);
}

static void audit_point(size_t point, double *coordinates, void *context)
{
    struct audit *audit = context;
    const struct incr_clustering *clustering = audit->clustering;
    const size_t dimensions = clustering->shape.dimensions;
    const size_t label = (size_t)clustering->labels[point];
    double *first_member = audit->first_members + label * dimensions;
    const double scale = ldexp(1, -clustering->points->exponent);
    for (size_t j = 0; j < dimensions; j++) {
        coordinates[j] *= scale;
        if (!audit->has_member[label])
            first_member[j] = coordinates[j];
    }
    audit->has_member[label] = true;
    audit->totals[MIXED] += distance_squared(coordinates, first_member, dimensions) > 0;

    const double own =
        distance_squared(coordinates, clustering->centres + label * dimensions, dimensions);
    const double limit = own * (1 - incr_kmeans_tolerance(&clustering->shape));
    bool has_nearer = false;
    for (size_t c = 0; !has_nearer && c < clustering->shape.clusters; c++)
        has_nearer =
            distance_squared(coordinates, clustering->centres + c * dimensions, dimensions) < limit;
    audit->totals[INERTIA] += own;
    audit->totals[MISLABELLED] += has_nearer;
}

void incr_clustering_audit(const struct incr_clustering *clustering, struct incr_array *array,
                           bool always)
{
    const struct incr_points *points = clustering->points;
    const size_t clusters = clustering->shape.clusters;
    const double inertia = clustering->inertia;
    if (!always && !rounding_could_matter(clustering, inertia))
        return;
    struct audit audit = {
        .clustering = clustering,
        .first_members = incr_allocate(clusters, points->dimensions * sizeof(double)),
        .has_member = incr_allocate(clusters, sizeof(bool)),
    };
    incr_points_visit_file(points, array, "verifying", audit_point, &audit);
    free(audit.first_members);
    free(audit.has_member);
    incr_ranks_merge(audit.totals, TOTALS, INCR_MERGE_SUM);

    if (audit.totals[MISLABELLED] > 0)
        incr_fail(NEEDS_DOUBLE "%.0f of %zu labels would not be the nearest centre; use "
                               "--precision double",
                  audit.totals[MISLABELLED], incr_all_points(points));
    /* Where each cluster is copies of one point, 0 is right, and the rest is its centre's rounding.
     */
    const double exact = audit.totals[MIXED] > 0 || inertia > 0 ? audit.totals[INERTIA] : 0;
    if (fabs(inertia - exact) > incr_kmeans_tolerance(&clustering->shape) * exact)
        incr_fail(NEEDS_DOUBLE
                  "the inertia would be given as %g, and is %g; use --precision double",
                  ldexp(inertia, 2 * points->exponent), ldexp(exact, 2 * points->exponent));
}
