#include "codelets/grid/ledger.h"

#include <math.h>

void incr_ledger_init(struct incr_ledger *ledger)
{
    pthread_mutex_init(&ledger->lock, NULL);
    pthread_cond_init(&ledger->few_pending, NULL);
}

void incr_ledger_destroy(struct incr_ledger *ledger)
{
    pthread_cond_destroy(&ledger->few_pending);
    pthread_mutex_destroy(&ledger->lock);
}

bool incr_ledger_expect(struct incr_ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    const bool is_sound = ledger->failure == 0;
    ledger->pending_tasks += is_sound;
    pthread_mutex_unlock(&ledger->lock);
    return is_sound;
}

void incr_ledger_withdraw(struct incr_ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    ledger->pending_tasks--;
    pthread_mutex_unlock(&ledger->lock);
}

bool incr_ledger_fail(struct incr_ledger *ledger, int error)
{
    pthread_mutex_lock(&ledger->lock);
    const bool is_first = ledger->failure == 0;
    if (is_first || error == 0)
        ledger->failure = error;
    pthread_mutex_unlock(&ledger->lock);
    return is_first;
}

int incr_ledger_share_failure(struct incr_grid *grid)
{
    struct incr_ledger *ledger = &grid->ledger;
    pthread_mutex_lock(&ledger->lock);
    const int own = ledger->failure;
    pthread_mutex_unlock(&ledger->lock);
    const int first = incr_team_status(&grid->team, own);
    if (first != 0)
        incr_ledger_fail(ledger, first);
    return first;
}

void incr_ledger_wait(struct incr_ledger *ledger, size_t tasks)
{
    pthread_mutex_lock(&ledger->lock);
    ledger->wake_at_tasks = tasks;
    while (ledger->pending_tasks > tasks)
        pthread_cond_wait(&ledger->few_pending, &ledger->lock);
    pthread_mutex_unlock(&ledger->lock);
}

static double foreign_halo_bytes(const struct incr_tile *tile, int parity, unsigned node)
{
    double bytes = 0;
    for (int i = 0; i < tile->link_count; i++) {
        const struct incr_tile *neighbour = tile->grid->tiles[tile->links[i].neighbour.tile];
        if (!neighbour || neighbour->nodes[parity] != node)
            bytes += (double)incr_region_cells(&tile->links[i].edge) * (double)tile->cell_bytes;
    }
    return bytes * tile->grid->fields.halo_count;
}

void incr_ledger_begin_step(struct incr_tile *tile, int parity)
{
    tile->worker = starpu_worker_get_id();
    const unsigned node = starpu_worker_get_memory_node((unsigned)tile->worker);
    tile->nodes[!parity] = node;
    const double halo_bytes = foreign_halo_bytes(tile, parity, node);

    struct incr_ledger *ledger = &tile->grid->ledger;
    pthread_mutex_lock(&ledger->lock);
    ledger->figures[INCR_GRID_HALO_BYTES] += halo_bytes;
    if (tile->nodes[parity] != node) {
        ledger->figures[INCR_GRID_DEVICE_MOVES]++;
        ledger->figures[INCR_GRID_DEVICE_MOVE_BYTES] += incr_tile_moved_bytes(tile->grid);
    }
    pthread_mutex_unlock(&ledger->lock);
}

void incr_ledger_end_step(struct incr_tile *tile)
{
    struct incr_ledger *ledger = &tile->grid->ledger;
    pthread_mutex_lock(&ledger->lock);
    const double now_us = starpu_timing_now();
    if (tile->steps_ended++ == 0 || ledger->steady_from_us == 0) {
        ledger->steady_from_us = now_us;
        ledger->steady_cells = 0;
    } else {
        ledger->steady_cells += (double)incr_region_cells(&tile->moving);
    }
    ledger->last_end_us = now_us;
    if (--ledger->pending_tasks == ledger->wake_at_tasks)
        pthread_cond_signal(&ledger->few_pending);
    pthread_mutex_unlock(&ledger->lock);
}

void incr_ledger_note_migration(const struct incr_tile *tile)
{
    struct incr_ledger *ledger = &tile->grid->ledger;
    pthread_mutex_lock(&ledger->lock);
    ledger->figures[INCR_GRID_MIGRATIONS]++;
    ledger->figures[INCR_GRID_MIGRATION_BYTES] += incr_tile_moved_bytes(tile->grid);
    pthread_mutex_unlock(&ledger->lock);
}

static double over_ranks(const struct incr_grid *grid, double own, bool is_sum)
{
    const double *all = incr_team_numbers(&grid->team, own);
    double result = 0;
    for (int rank = 0; rank < grid->team.count; rank++)
        result = is_sum ? result + all[rank] : fmax(result, all[rank]);
    return result;
}

double incr_grid_measure(struct incr_grid *grid, enum incr_grid_figure figure)
{
    struct incr_ledger *ledger = &grid->ledger;
    incr_ledger_wait(ledger, 0);
    if ((unsigned)figure < INCR_GRID_COUNTERS)
        return over_ranks(grid, ledger->figures[figure], true);
    if (figure != INCR_GRID_CELLS_PER_SECOND)
        return NAN;
    const double cells = over_ranks(grid, ledger->steady_cells, true);
    const double span_us = over_ranks(grid, ledger->last_end_us - ledger->steady_from_us, false);
    return span_us > 0 ? 1e6 * cells / span_us : 0;
}
