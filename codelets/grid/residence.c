#include "codelets/grid/residence.h"

#include "codelets/grid/workers.h"
#include "scheduler/estimate/probe.h"
#include "scheduler/starpu/speed.h"

#include <math.h>
#include <string.h>

/* The memory nodes that have workers, each a party. */
struct node_list {
    int count;
    struct incr_workers timed; /* on all of them */
    int nodes[STARPU_MAXNODES];
    struct incr_workers workers[STARPU_MAXNODES];
    struct incr_party parties[STARPU_MAXNODES];
    uint64_t present[STARPU_MAXNODES + 1]; /* the split as it is */
    uint64_t best[STARPU_MAXNODES + 1];    /* the one with the shortest step */
    double best_us;
};

static void find_nodes(const struct incr_grid *grid, struct node_list *list)
{
    *list = (struct node_list){0};
    for (int node = 0; node < (int)starpu_memory_nodes_get_count(); node++) {
        const struct incr_workers workers = incr_workers_on(grid, node);
        if (workers.cores + workers.accelerators == 0)
            continue;
        incr_workers_add_timed(&list->timed, &workers);
        list->nodes[list->count] = node;
        list->workers[list->count++] = workers;
    }
}

void incr_residence_start(struct incr_grid *grid)
{
    struct node_list list;
    find_nodes(grid, &list);
    grid->residence = (struct incr_residence){
        .is_on = list.count > 1 && incr_private_transfer_us(list.nodes[0], list.nodes[1], 0) >= 0,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
}

static double tiles_that_fit(const struct incr_grid *grid, int node)
{
    const double bytes = INCR_USABLE_MEMORY_SHARE * (double)starpu_memory_get_total((unsigned)node);
    if (bytes <= 0 || starpu_node_get_kind((unsigned)node) == STARPU_CPU_RAM)
        return INFINITY;
    return fmax(1, floor(bytes / incr_tile_bytes(grid)));
}

static int *home_of(const struct incr_grid *grid, size_t own_tile)
{
    return &grid->tiles[grid->first_tile + own_tile]->home;
}

static bool has_tiles(const struct node_list *list, int i)
{
    return list->present[i + 1] > list->present[i];
}

static void count_tiles(const struct incr_grid *grid, struct node_list *list)
{
    for (int i = 0; i < list->count; i++) {
        list->present[i + 1] = list->present[i];
        for (size_t tile = 0; tile < incr_own_tiles(grid); tile++)
            list->present[i + 1] += *home_of(grid, tile) == list->nodes[i];
    }
}

/* A guess may be far too hopeful. So if the timed nodes can hold the tiles, it earns another only a
 * probe. */
static void list_nodes(const struct incr_grid *grid, struct node_list *list)
{
    find_nodes(grid, list);
    count_tiles(grid, list);
    list->best_us = INFINITY;
    for (enum incr_guess guess = INCR_GUESS_NONE;
         guess <= INCR_GUESS_LIKELY && isinf(list->best_us); guess++) {
        for (int i = 0; i < list->count; i++) {
            list->workers[i].most_tiles = tiles_that_fit(grid, list->nodes[i]);
            list->parties[i] = incr_workers_party(&list->workers[i], &list->timed, guess);
        }
        list->best_us =
            incr_split_tiles(list->parties, list->count, incr_own_tiles(grid), list->best);
    }
}

static int best_node(const struct node_list *list, size_t own_tile)
{
    return list->nodes[incr_split_owner(list->best, list->count, own_tile)];
}

static double move_us(const struct incr_grid *grid, int from, int to)
{
    return from == to ? 0 : incr_private_transfer_us(from, to, incr_tile_moved_bytes(grid));
}

static size_t steps_left(const struct incr_grid *grid, size_t step)
{
    return grid->residence.last_step > step ? grid->residence.last_step - step : 0;
}

static bool best_split_pays(struct incr_grid *grid, const struct node_list *list, size_t step)
{
    double cost_us = 0;
    for (size_t tile = 0; tile < incr_own_tiles(grid); tile++)
        cost_us += move_us(grid, *home_of(grid, tile), best_node(list, tile));
    return incr_split_pays(&grid->residence.expected_us,
                           incr_split_step_us(list->parties, list->count, list->present),
                           list->best_us, cost_us, steps_left(grid, step));
}

/* Each node gets a run of neighbours, so that few halos cross the bus. */
static void take_best_split(const struct incr_grid *grid, struct node_list *list)
{
    for (size_t tile = 0; tile < incr_own_tiles(grid); tile++)
        *home_of(grid, tile) = best_node(list, tile);
    count_tiles(grid, list);
}

/* The step that the nodes would make, if the i-th were as fast as it plausibly can be. */
static double hoped_step_us(const struct incr_grid *grid, const struct node_list *list, int i)
{
    struct incr_party parties[STARPU_MAXNODES];
    memcpy(parties, list->parties, sizeof parties);
    parties[i] = incr_workers_party(&list->workers[i], &list->timed, INCR_GUESS_BEST);
    return incr_share(parties, (size_t)list->count, incr_own_tiles(grid), NULL);
}

/* Whether to send the first tile to a node that has none, for as long as the estimates need. */
static bool probe_pays(const struct incr_grid *grid, const struct node_list *list, int i,
                       size_t step)
{
    const int home = *home_of(grid, 0), node = list->nodes[i];
    const double step_us = incr_split_step_us(list->parties, list->count, list->present);
    const struct incr_party party =
        incr_workers_party(&list->workers[i], &list->timed, INCR_GUESS_LIKELY);
    const double delay_us = fmax(0, incr_party_end_us(&party, 1) - step_us);
    const size_t used_at_step = grid->residence.used_at_step[node];
    const bool is_first = used_at_step == 0;
    const double useful_steps =
        fmax((double)step - (double)used_at_step, is_first ? (double)steps_left(grid, step) : 0);
    return incr_probe_pays(&(struct incr_probe){
        .cost_us =
            WARM_UP_SAMPLES * delay_us + move_us(grid, home, node) + move_us(grid, node, home),
        .gain = is_first ? fmax(0, 1 - hoped_step_us(grid, list, i) / step_us) : 0,
        .useful_us = step_us * useful_steps,
    });
}

static void review(struct incr_grid *grid, size_t step)
{
    struct incr_residence *residence = &grid->residence;
    struct node_list list;
    list_nodes(grid, &list);
    for (int i = 0; i < list.count; i++) {
        if (has_tiles(&list, i) && !incr_workers_are_timed(&list.workers[i]))
            return;
        if (has_tiles(&list, i))
            residence->used_at_step[list.nodes[i]] = step;
    }
    if (best_split_pays(grid, &list, step))
        take_best_split(grid, &list);
    for (int i = 0; i < list.count && residence->probe_steps_left == 0; i++) {
        if (has_tiles(&list, i) || !probe_pays(grid, &list, i, step))
            continue;
        residence->probed_node = list.nodes[i];
        residence->probe_steps_left = (size_t)WARM_UP_SAMPLES;
        residence->used_at_step[list.nodes[i]] = step;
    }
}

static void choose_workers(struct incr_tile *tile)
{
    struct incr_residence *residence = &tile->grid->residence;
    const bool probes = tile->number == tile->grid->first_tile && residence->probe_steps_left > 0;
    const int node = probes ? residence->probed_node : tile->home;
    residence->probe_steps_left -= probes;
    memset(tile->allowed_workers, 0, sizeof tile->allowed_workers);
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++)
        if ((int)starpu_worker_get_memory_node(worker) == node)
            tile->allowed_workers[worker / 32] |= UINT32_C(1) << worker % 32;
}

void incr_residence_restart(struct incr_grid *grid)
{
    struct incr_residence *residence = &grid->residence;
    if (!residence->is_on || incr_own_tiles(grid) == 0)
        return;
    struct node_list list;
    list_nodes(grid, &list);
    take_best_split(grid, &list);
    for (size_t number = grid->first_tile; number < grid->end_tile; number++)
        choose_workers(grid->tiles[number]);
    residence->tasks = 0;
    residence->review_at_step = incr_next_review(0);
    residence->expected_us = 0;
}

void incr_residence_foresee(struct incr_grid *grid, size_t last_step)
{
    struct incr_residence *residence = &grid->residence;
    pthread_mutex_lock(&residence->lock);
    residence->last_step = last_step;
    pthread_mutex_unlock(&residence->lock);
    if (grid->steps == 0)
        incr_residence_restart(grid);
}

void incr_residence_update(struct incr_tile *tile, size_t next_step)
{
    struct incr_grid *grid = tile->grid;
    struct incr_residence *residence = &grid->residence;
    if (!residence->is_on)
        return;
    pthread_mutex_lock(&residence->lock);
    if (++residence->tasks >= residence->review_at_step * incr_own_tiles(grid)) {
        review(grid, next_step);
        residence->review_at_step = incr_next_review(residence->review_at_step);
    }
    choose_workers(tile);
    pthread_mutex_unlock(&residence->lock);
}
