#include "codelets/grid/residence.h"

#include "codelets/grid/crew.h"
#include "codelets/grid/grid.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_REVIEW_STEPS = 3,
    MAX_REVIEW_GAP_STEPS = 64,
    PROBE_STEPS = 3, /* a first sample is not trusted */
    /* In a program that gave no plan. Few stencils are run for less. */
    MIN_EXPECTED_STEPS = 100
};
/* A node without tiles is tried again when that costs this share of the time since it had any. */
static const double RETRY_BUDGET = 0.01;
/* Out of one memory and into another, at a bus's speed without pinning. */
static const double MOVE_BYTES_PER_S = 5e9, MOVE_TILE_S = 1e-4;
/* Of a device's memory, the rest is left to the program and to StarPU. */
static const double USABLE_MEMORY_SHARE = 0.9;

void incr_residence_start(struct incr_grid *grid)
{
    int manned_nodes = 0;
    for (int node = 0; node < (int)starpu_memory_nodes_get_count(); node++) {
        const struct incr_crew crew = incr_crew_of(grid, node);
        manned_nodes += crew.cores + crew.accelerators > 0;
    }
    const char *policy = starpu_sched_ctx_get_sched_policy(0)->policy_name;
    grid->residence = (struct incr_residence){
        .is_on = manned_nodes > 1 && policy && strcmp(policy, "incremental") == 0,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
}

/* Runs when the task becomes ready, which is after the step before has chosen the workers. */
static void restrict_workers(void *ready_task)
{
    struct starpu_task *task = ready_task;
    task->workerids = ((struct incr_tile *)task->cl_arg)->allowed_workers;
    task->workerids_len = INCR_WORKER_WORDS;
}

void incr_residence_bind(const struct incr_residence *residence, struct starpu_task *task)
{
    task->prologue_callback_func = residence->is_on ? restrict_workers : NULL;
    task->prologue_callback_arg = task;
}

/* Some memory nodes, seen as split.h sees ranks. */
struct node_list {
    int count;
    int nodes[STARPU_MAXNODES];
    struct incr_pace paces[STARPU_MAXNODES];
    bool is_timed[STARPU_MAXNODES];
    size_t best[STARPU_MAXNODES + 1]; /* the split with the shortest step */
};

static size_t own_tiles(const struct incr_grid *grid)
{
    return grid->end_tile - grid->first_tile;
}

static size_t tiles_that_fit(const struct incr_grid *grid, int node)
{
    const double bytes = USABLE_MEMORY_SHARE * (double)starpu_memory_get_total((unsigned)node);
    if (bytes <= 0 || starpu_node_get_kind((unsigned)node) == STARPU_CPU_RAM)
        return 0;
    return (size_t)fmax(1, bytes / (double)grid->tiles[grid->first_tile]->memory_bytes);
}

static struct node_list list_nodes(const struct incr_grid *grid, bool with_guesses)
{
    struct node_list list = {0};
    for (int node = 0; node < (int)starpu_memory_nodes_get_count(); node++) {
        const struct incr_crew crew = incr_crew_of(grid, node);
        const bool is_timed = incr_crew_is_timed(&crew);
        if (!is_timed && !(with_guesses && crew.cores + crew.accelerators > 0))
            continue;
        list.nodes[list.count] = node;
        list.is_timed[list.count] = is_timed;
        list.paces[list.count] =
            is_timed ? crew.learned
                     : incr_crew_guess(&crew, &(struct incr_crew){0}, &grid->geometry);
        list.paces[list.count++].most_tiles = tiles_that_fit(grid, node);
    }
    if (list.count > 0)
        incr_split_by_paces(list.best, list.count, own_tiles(grid), list.paces);
    return list;
}

static struct incr_lodging *lodging_of(const struct incr_grid *grid, size_t own_tile)
{
    return &grid->tiles[grid->first_tile + own_tile]->lodging;
}

static size_t tiles_on(const struct incr_grid *grid, int node)
{
    size_t count = 0;
    for (size_t tile = 0; tile < own_tiles(grid); tile++)
        count += lodging_of(grid, tile)->node == node;
    return count;
}

static int best_node(const struct node_list *list, size_t own_tile)
{
    return list->nodes[incr_split_owner(list->best, list->count, own_tile)];
}

/* Tiles on a node that is not listed always have to move. */
static bool best_split_pays(const struct incr_grid *grid, const struct node_list *list, size_t step)
{
    size_t present[STARPU_MAXNODES + 1] = {0};
    for (int i = 0; i < list->count; i++)
        present[i + 1] = present[i] + tiles_on(grid, list->nodes[i]);
    const double tile_s = MOVE_TILE_S + incr_mean_tile_bytes(&grid->geometry) / MOVE_BYTES_PER_S;
    struct incr_move_price price = {0};
    for (size_t tile = 0; tile < own_tiles(grid); tile++)
        price.pause_s += lodging_of(grid, tile)->node == best_node(list, tile) ? 0 : tile_s;
    const size_t last_step = grid->residence.last_step;
    return present[list->count] < own_tiles(grid) ||
           incr_split_pays(present, list->best, list->count, list->paces, price,
                           last_step > step ? last_step - step : 0);
}

/* Each node gets a run of neighbours, so that few halos cross the bus. */
static void take_best_split(const struct incr_grid *grid, const struct node_list *list)
{
    for (size_t tile = 0; tile < own_tiles(grid); tile++)
        *lodging_of(grid, tile) = (struct incr_lodging){best_node(list, tile), true};
}

/* A guess may be far too hopeful, so once any node is timed it earns another only a probe. */
static void allow_probes(struct incr_grid *grid, size_t step)
{
    struct incr_residence *residence = &grid->residence;
    const struct node_list all = list_nodes(grid, true);
    const double step_s = incr_split_step_s(all.best, all.count, all.paces);
    for (int i = 0; i < all.count; i++) {
        const int node = all.nodes[i];
        const double idle_s = step_s * ((double)step - (double)residence->used_at_step[node]);
        const double probe_s = incr_split_step_s((size_t[]){0, 1}, 1, &all.paces[i]);
        const bool is_promising = !all.is_timed[i] && all.best[i + 1] > all.best[i];
        const bool is_used = tiles_on(grid, node) > 0;
        const bool is_due = !is_used && (is_promising || RETRY_BUDGET * idle_s > probe_s);
        residence->probes_left[node] = is_due ? PROBE_STEPS : 0;
        if (is_used || is_due)
            residence->used_at_step[node] = step;
    }
}

static void review(struct incr_grid *grid, size_t step)
{
    const struct node_list timed = list_nodes(grid, false);
    if (timed.count == 0)
        return;
    if (best_split_pays(grid, &timed, step))
        take_best_split(grid, &timed);
    for (size_t tile = 0; tile < own_tiles(grid); tile++)
        lodging_of(grid, tile)->is_settled = true;
    allow_probes(grid, step);
}

static void choose_workers(struct incr_tile *tile)
{
    size_t *probes_left = tile->grid->residence.probes_left;
    const bool is_scout = tile->number == tile->grid->first_tile;
    memset(tile->allowed_workers, 0, sizeof tile->allowed_workers);
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++) {
        const int node = (int)starpu_worker_get_memory_node(worker);
        if (!tile->lodging.is_settled || node == tile->lodging.node ||
            (is_scout && probes_left[node] > 0))
            tile->allowed_workers[worker / 32] |= UINT32_C(1) << worker % 32;
    }
    for (int node = 0; is_scout && node < STARPU_MAXNODES; node++)
        probes_left[node] -= probes_left[node] > 0;
}

/* With nothing timed, guesses decide. If they show no gain, the policy places the first steps. */
void incr_residence_restart(struct incr_grid *grid)
{
    struct incr_residence *residence = &grid->residence;
    if (!residence->is_on || own_tiles(grid) == 0)
        return;
    struct node_list list = list_nodes(grid, false);
    if (list.count == 0)
        list = list_nodes(grid, true);
    if (best_split_pays(grid, &list, grid->steps))
        take_best_split(grid, &list);
    for (size_t number = grid->first_tile; number < grid->end_tile; number++)
        choose_workers(grid->tiles[number]);
    residence->tasks_since_review = 0;
    residence->review_gap_steps = FIRST_REVIEW_STEPS;
}

void incr_residence_foresee(struct incr_grid *grid, size_t last_step)
{
    struct incr_residence *residence = &grid->residence;
    const size_t least = grid->planned_steps > 0 ? 0 : MIN_EXPECTED_STEPS;
    pthread_mutex_lock(&residence->lock);
    residence->last_step = STARPU_MAX(last_step, least);
    pthread_mutex_unlock(&residence->lock);
    if (grid->steps == 0)
        incr_residence_restart(grid);
}

void incr_residence_update(struct incr_tile *tile)
{
    struct incr_grid *grid = tile->grid;
    struct incr_residence *residence = &grid->residence;
    if (!residence->is_on)
        return;
    pthread_mutex_lock(&residence->lock);
    if (!tile->lodging.is_settled)
        tile->lodging.node = (int)starpu_worker_get_memory_node((unsigned)tile->worker);
    if (++residence->tasks_since_review >= residence->review_gap_steps * own_tiles(grid)) {
        review(grid, tile->steps_begun);
        residence->tasks_since_review = 0;
        residence->review_gap_steps =
            STARPU_MIN(2 * residence->review_gap_steps, (size_t)MAX_REVIEW_GAP_STEPS);
    }
    choose_workers(tile);
    pthread_mutex_unlock(&residence->lock);
}
