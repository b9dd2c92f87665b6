/* Every copy of the CPU kernels that this processor can run, against the applications' --check,
 * and that --check notices a wrong result. */
#include "apps/kmeans/check.h"
#include "apps/kmeans/seeding.h"
#include "apps/mandelbrot/image.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    WIDTH = 71,
    HEIGHT = 23,
    POINTS = 301,
    ITERATIONS = 5
};

/* A failed check ends its process. One of the arguments is NULL. */
static bool passes(const struct incr_clustering *clustering, const struct incr_image *image)
{
    fflush(NULL);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        if (clustering)
            incr_clustering_check(clustering);
        else
            incr_image_check(image);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status) == 0;
}

static void try_mandelbrot(enum incr_simd simd, bool is_single, uint32_t max_iterations)
{
    static const struct incr_mandelbrot_tile views[] = {
        {.view.doubles = {-2.2, 1.1, 0.043, -0.1}},
        {.view.floats = {-2.2F, 1.1F, 0.043F, -0.1F}, .is_single = true},
    };
    uint32_t counts[WIDTH * HEIGHT];
    struct incr_image image = {views[is_single], counts};
    image.whole.width = WIDTH;
    image.whole.rows = HEIGHT;
    image.whole.max_iterations = max_iterations;
    incr_mandelbrot_cpu(simd, &image.whole, counts);
    assert_true(passes(NULL, &image));
    counts[WIDTH * HEIGHT - 1]++;
    assert_false(passes(NULL, &image));
}

static void mandelbrot_matches_the_serial_version(void **state)
{
    (void)state;
    for (enum incr_simd simd = 0; simd <= incr_simd_best(); simd++) {
        for (int is_single = 0; is_single <= 1; is_single++) {
            try_mandelbrot(simd, is_single, 1);
            try_mandelbrot(simd, is_single, 32);
            try_mandelbrot(simd, is_single, 501);
        }
    }
}

static void spoil_and_check(const struct incr_clustering *clustering)
{
    double *second_centres =
        clustering->history + (size_t)clustering->shape.clusters * clustering->shape.dimensions;
    const double coordinate = second_centres[0];
    second_centres[0] += clustering->shape.real_bytes == sizeof(float) ? 1e-3 : 1e-12;
    assert_false(passes(clustering, NULL));
    second_centres[0] = coordinate;
    clustering->labels[POINTS - 1] = clustering->labels[POINTS - 1] == 0;
    assert_false(passes(clustering, NULL));
}

/* Squeezes the points into a corner, where dot products no longer tell their centres apart. */
static void crowd(const struct incr_points *points)
{
    const bool is_single = points->real_bytes == sizeof(float);
    for (size_t i = 0; i < points->count * points->dimensions; i++)
        incr_real_set(points->values, is_single, i,
                      0.5 +
                          (is_single ? 1e-4 : 1e-8) * incr_real_get(points->values, is_single, i));
}

/* Without `may_be_direct`, the model is put back to dot products before each step. */
static struct incr_clustering cluster(enum incr_simd simd, const struct incr_points *points,
                                      size_t clusters, bool may_be_direct)
{
    struct incr_clustering clustering = incr_clustering_start(
        points, clusters, incr_seed_first(points, clusters), ITERATIONS, true);
    struct incr_kmeans_shape shape = clustering.shape;
    shape.points = POINTS;
    const struct incr_kmeans_tile tile = {points->values, clustering.labels, clustering.model,
                                          clustering.totals};
    while (!clustering.has_ended) {
        if (!may_be_direct)
            incr_kmeans_pack_model(&shape, clustering.centres, clustering.model);
        incr_kmeans_step_cpu(simd, &shape, &tile);
        incr_clustering_fold_step(&clustering);
    }
    return clustering;
}

static void try_crowded_kmeans(enum incr_simd simd, size_t real_bytes)
{
    struct incr_points points = {.count = POINTS, .dimensions = 3, .real_bytes = real_bytes};
    incr_points_generate(&points);
    crowd(&points);
    for (int may_be_direct = 0; may_be_direct <= 1; may_be_direct++) {
        struct incr_clustering clustering = cluster(simd, &points, 17, may_be_direct);
        assert_int_equal(passes(&clustering, NULL), may_be_direct);
        incr_clustering_free(&clustering);
    }
    incr_points_free(&points);
}

static void try_kmeans(enum incr_simd simd, size_t real_bytes, size_t dimensions, size_t clusters)
{
    struct incr_points points = {
        .count = POINTS, .dimensions = dimensions, .real_bytes = real_bytes};
    incr_points_generate(&points);
    struct incr_clustering clustering = cluster(simd, &points, clusters, true);
    assert_true(passes(&clustering, NULL));
    spoil_and_check(&clustering);
    incr_clustering_free(&clustering);
    incr_points_free(&points);
}

static void kmeans_matches_the_serial_version(void **state)
{
    (void)state;
    for (enum incr_simd simd = 0; simd <= incr_simd_best(); simd++) {
        for (size_t real_bytes = sizeof(float); real_bytes <= sizeof(double); real_bytes *= 2) {
            try_kmeans(simd, real_bytes, 1, 1);
            try_kmeans(simd, real_bytes, 3, 17);
            try_kmeans(simd, real_bytes, 33, 67);
            try_crowded_kmeans(simd, real_bytes);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mandelbrot_matches_the_serial_version),
        cmocka_unit_test(kmeans_matches_the_serial_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
