#include "codelets/grid/residence.h"

#include "codelets/grid/crew.h"
#include "codelets/grid/grid.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_REVIEW_STEPS = 3,
    MAX_REVIEW_GAP_STEPS = 64,
    /* A node that was left without tiles may be tried again at this step, at twice it, and so on.
     */
    FIRST_RETRY_STEP = 256
};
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
        .review_gap_steps = FIRST_REVIEW_STEPS,
    };
}

void incr_residence_restart(struct incr_residence *residence)
{
    residence->tasks_since_review = 0;
    residence->review_gap_steps = FIRST_REVIEW_STEPS;
}

void incr_residence_foresee(struct incr_residence *residence, size_t last_step)
{
    pthread_mutex_lock(&residence->lock);
    residence->last_step = last_step;
    pthread_mutex_unlock(&residence->lock);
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

/* The timed nodes, seen as split.h sees ranks. */
struct timed_nodes {
    int count;
    int nodes[STARPU_MAXNODES];
    struct incr_pace paces[STARPU_MAXNODES];
};

static size_t tiles_that_fit(const struct incr_grid *grid, int node)
{
    const double bytes = USABLE_MEMORY_SHARE * (double)starpu_memory_get_total((unsigned)node);
    if (bytes <= 0 || starpu_node_get_kind((unsigned)node) == STARPU_CPU_RAM)
        return 0;
    return (size_t)fmax(1, bytes / (double)grid->tiles[grid->first_tile]->memory_bytes);
}

static struct timed_nodes find_timed_nodes(struct incr_grid *grid)
{
    struct timed_nodes timed = {0};
    for (int node = 0; node < (int)starpu_memory_nodes_get_count(); node++) {
        const struct incr_crew crew = incr_crew_of(grid, node);
        grid->residence.is_untimed[node] = !incr_crew_is_timed(&crew);
        if (grid->residence.is_untimed[node])
            continue;
        timed.nodes[timed.count] = node;
        timed.paces[timed.count] = crew.learned;
        timed.paces[timed.count++].most_tiles = tiles_that_fit(grid, node);
    }
    return timed;
}

static struct incr_lodging *lodging_of(const struct incr_grid *grid, size_t own_tile)
{
    return &grid->tiles[grid->first_tile + own_tile]->lodging;
}

/* Tiles on an untimed node are in none of the counts. */
static void count_tiles(const struct incr_grid *grid, const struct timed_nodes *timed,
                        size_t *split)
{
    split[0] = 0;
    for (int i = 0; i < timed->count; i++) {
        split[i + 1] = split[i];
        for (size_t tile = 0; tile < grid->end_tile - grid->first_tile; tile++)
            split[i + 1] += lodging_of(grid, tile)->node == timed->nodes[i];
    }
}

static struct incr_move_price price_of(const struct incr_grid *grid,
                                       const struct timed_nodes *timed, const size_t *split)
{
    const double tile_s =
        MOVE_TILE_S + (double)incr_tile_bytes(grid->tiles[grid->first_tile]) / MOVE_BYTES_PER_S;
    struct incr_move_price price = {0};
    for (int i = 0; i < timed->count; i++)
        for (size_t tile = split[i]; tile < split[i + 1]; tile++)
            price.pause_s += lodging_of(grid, tile)->node == timed->nodes[i] ? 0 : tile_s;
    return price;
}

/* Tiles settle where they are, unless the best split pays for the moves. That one gives each node
 * a run of neighbours, so that few halos cross the bus. */
static void review(struct incr_grid *grid, size_t step)
{
    struct incr_residence *residence = &grid->residence;
    const size_t tile_count = grid->end_tile - grid->first_tile;
    const struct timed_nodes timed = find_timed_nodes(grid);
    if (timed.count == 0)
        return;
    size_t present[STARPU_MAXNODES + 1], best[STARPU_MAXNODES + 1];
    count_tiles(grid, &timed, present);
    incr_split_by_paces(best, timed.count, tile_count, timed.paces);
    const size_t steps_left = residence->last_step > step ? residence->last_step - step : 0;
    const bool should_move = present[timed.count] < tile_count ||
                             incr_split_pays(present, best, timed.count, timed.paces,
                                             price_of(grid, &timed, best), steps_left);
    const size_t *split = should_move ? best : present;
    for (int i = 0; i < timed.count; i++)
        residence->is_unused[timed.nodes[i]] = split[i] == split[i + 1];
    for (size_t tile = 0; tile < tile_count; tile++) {
        if (should_move)
            lodging_of(grid, tile)->node = timed.nodes[incr_split_owner(best, timed.count, tile)];
        lodging_of(grid, tile)->is_settled = true;
    }
}

/* The rank's first tile is the one that the policy may probe other nodes with. */
static bool may_run_on(const struct incr_tile *tile, int node)
{
    const struct incr_residence *residence = &tile->grid->residence;
    const size_t step = tile->steps_begun;
    const bool is_retry = step >= FIRST_RETRY_STEP && (step & (step - 1)) == 0;
    const bool is_probe = residence->is_untimed[node] || (is_retry && residence->is_unused[node]);
    return !tile->lodging.is_settled || node == tile->lodging.node ||
           (is_probe && tile->number == tile->grid->first_tile);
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
    if (++residence->tasks_since_review >=
        residence->review_gap_steps * (grid->end_tile - grid->first_tile)) {
        review(grid, tile->steps_begun);
        residence->tasks_since_review = 0;
        residence->review_gap_steps =
            STARPU_MIN(2 * residence->review_gap_steps, (size_t)MAX_REVIEW_GAP_STEPS);
    }
    memset(tile->allowed_workers, 0, sizeof tile->allowed_workers);
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++)
        if (may_run_on(tile, (int)starpu_worker_get_memory_node(worker)))
            tile->allowed_workers[worker / 32] |= UINT32_C(1) << worker % 32;
    pthread_mutex_unlock(&residence->lock);
}
