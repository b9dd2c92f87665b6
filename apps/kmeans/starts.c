#include "apps/kmeans/starts.h"

#include "apps/common/random.h"
#include "apps/kmeans/seeding.h"

#include <math.h>

/* By default, as many starts as keep an iteration of them all within a fraction of a core's second.
 * That depends on the input alone, so that every machine gives the same result. */
static const double MAX_DEFAULT_STARTS = 20, DEFAULT_FLOPS_PER_ITERATION = 8e9;
/* The sum of an inertia rounds differently on other ranks, which must not decide a tie. */
static const double TIE = 1e-9;

static size_t count_starts(const struct incr_points *points,
                           const struct incr_kmeans_settings *settings)
{
    if (settings->starts || settings->starts_from_first || settings->clusters == 1)
        return settings->starts ? settings->starts : 1;
    const double flops =
        incr_step_cost_flops(incr_all_points(points), points->dimensions, settings->clusters);
    return (size_t)fmax(1, fmin(MAX_DEFAULT_STARTS, DEFAULT_FLOPS_PER_ITERATION / flops));
}

/* Neighbouring seeds share no start. */
static double *seed(const struct incr_points *points, const struct incr_kmeans_settings *settings,
                    size_t start)
{
    if (settings->starts_from_first)
        return incr_seed_first(points, settings->clusters);
    return incr_seed_plus_plus(points, settings->clusters,
                               start ? incr_random_bits(settings->seed, start) : settings->seed);
}

static struct incr_run run_steps(struct incr_clustering *clustering, bool is_self_sizing,
                                 struct incr_tiled *tiled)
{
    if (clustering->points->count > 0)
        return is_self_sizing ? incr_run_self_sizing(clustering)
                              : incr_run_tiled(clustering, tiled);
    /* A rank without points still takes part in adding up each step. */
    while (!clustering->has_ended)
        incr_clustering_fold_step(clustering);
    return (struct incr_run){0};
}

static void add_run(struct incr_run *all, struct incr_run run)
{
    const double earlier = all->seconds > 0 ? all->seconds / (all->seconds + run.seconds) : 0;
    run.device_share += earlier * (all->device_share - run.device_share);
    run.calibration_share += earlier * (all->calibration_share - run.calibration_share);
    run.seconds += all->seconds;
    run.pieces += all->pieces;
    *all = run;
}

struct incr_outcome incr_run_starts(const struct incr_points *points,
                                    const struct incr_kmeans_settings *settings)
{
    struct incr_outcome outcome = {.starts = count_starts(points, settings)};
    struct incr_tiled tiled = {.tile_points = settings->common.tile};
    for (size_t start = 0; start < outcome.starts; start++) {
        struct incr_clustering clustering =
            incr_clustering_start(points, settings->clusters, seed(points, settings, start),
                                  settings->max_iterations, settings->common.check);
        add_run(&outcome.run, run_steps(&clustering, settings->common.self_sizing, &tiled));
        if (start + 1 < outcome.starts) {
            incr_runtime_pause();
        } else {
            incr_codelet_destroy(tiled.step);
            incr_codelet_destroy(tiled.merge);
            incr_runtime_stop(); /* the points are unpinned beside the last sum */
        }
        clustering.inertia = incr_clustering_inertia(&clustering);
        const bool is_best = start == 0 || clustering.inertia < (1 - TIE) * outcome.best.inertia;
        incr_clustering_free(is_best ? &outcome.best : &clustering);
        if (is_best)
            outcome.best = clustering;
    }
    outcome.tile_points = tiled.tile_points;
    return outcome;
}
