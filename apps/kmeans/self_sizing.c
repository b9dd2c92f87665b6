#include "apps/kmeans/steps.h"

#include "apps/common/progress.h"
#include "apps/common/self_sizing.h"

struct incr_run incr_run_self_sizing(struct incr_clustering *clustering)
{
    const size_t count = clustering->points->count;
    const struct incr_kmeans_tile all = {clustering->points->values, clustering->labels,
                                         clustering->model, clustering->totals};
    const struct incr_loop_spec spec = incr_kmeans_step_loop(&clustering->shape, &all, count);
    struct incr_loop *loop = incr_self_sizing_begin(&spec);
    while (!clustering->has_ended) {
        incr_loop_run(loop);
        incr_clustering_fold_step(clustering);
        incr_progress(-1, "iteration %zu: %lld labels changed",
                      incr_clustering_iterations(clustering), (long long)clustering->last_moves);
    }
    incr_loop_fetch(loop, clustering->labels, INCR_READ);
    return incr_self_sizing_end(loop, count * clustering->steps);
}
