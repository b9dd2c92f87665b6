/* A grid, as one rank holds it. Tasks read it, so it changes only while none is pending, except for
 * `arg`, `steps`, the fields' past and the last three parts. */
#ifndef INCR_GRID_STATE_H
#define INCR_GRID_STATE_H

#include "codelets/grid/fields.h"
#include "codelets/grid/geometry.h"
#include "codelets/grid/team.h"
#include "codelets/kit/message.h"
#include "scheduler/estimate/average.h"
#include "scheduler/estimate/constants.h"
#include "scheduler/plan/share.h"

#include <pthread.h>
#include <time.h>

/* See balance.h. */
struct incr_balance {
    bool is_on;
    size_t review_at_step;
    double expected_us; /* see incr_split_pays() */
    struct incr_average move_tile_us;
    /* Room for the ranks' answers, and for a split under consideration. */
    struct incr_rank_state *states;
    struct incr_party *parties;
    uint64_t *proposal;
};

/* See residence.h. */
struct incr_residence {
    bool is_on;
    pthread_mutex_t lock;         /* guards the rest, and each tile's `home` */
    size_t last_step;             /* as far as can be foreseen */
    size_t tasks, review_at_step; /* both since the tiles last changed */
    double expected_us;
    int probed_node;
    size_t probe_steps_left;              /* that the first tile is to make there */
    size_t used_at_step[STARPU_MAXNODES]; /* when the node last had tiles, or a probe */
};

enum {
    INCR_GRID_COUNTERS = INCR_GRID_DEVICE_MOVE_BYTES + 1
};

/* See ledger.h. */
struct incr_ledger {
    pthread_mutex_t lock; /* guards all the rest */
    pthread_cond_t few_pending;
    size_t pending_tasks;
    size_t wake_at_tasks;
    int failure; /* the error of the first step that failed; the cells are lost */
    double figures[INCR_GRID_COUNTERS];
    double steady_from_us; /* the end of the last task of the first step */
    double steady_cells;   /* updated since then */
    double last_end_us;
};

struct incr_grid {
    struct incr_team team;
    struct incr_geometry geometry;
    struct incr_fields fields;
    uint64_t *split;          /* between the ranks: see workers.h */
    struct incr_tile **tiles; /* by number; NULL for those of other ranks */
    size_t first_tile, end_tile;
    int64_t first_tag;

    incr_grid_stencil *cpu;
    incr_grid_fields_stencil *cpu_fields;
    __typeof__(((struct incr_grid_spec *)0)->cuda) cuda;
    __typeof__(((struct incr_grid_spec *)0)->cuda_fields) cuda_fields;
    void *arg; /* for the steps that are submitted next */
    size_t arg_size;
    size_t rows_per_item;
    struct starpu_codelet *stencil, *query;

    size_t steps;        /* submitted since the grid was made */
    int64_t step_offset; /* what the program's count is ahead of that, after a load */
    size_t planned_steps;

    double origin[INCR_AXES], spacing[INCR_AXES];
    /* Which frames of a time series lead to the present cells. */
    struct incr_history {
        int64_t run;            /* new at each load, and unlike any other process's */
        size_t inherited_steps; /* other runs' frames count below this step */
    } history;

    double tile_clearing_us; /* the least that one thread took for one tile; 0 before any */

    struct incr_balance balance;
    struct incr_residence residence;
    struct incr_ledger ledger;
};

/* A tile has a tag for each direction and each field, in both parities. */
enum {
    INCR_TAGS_PER_TILE = 2 * (INCR_DIRECTIONS + INCR_GRID_MAX_FIELDS)
};

static inline int incr_parity(const struct incr_grid *grid)
{
    return (int)(grid->steps % 2);
}

static inline int64_t incr_edge_tag(const struct incr_grid *grid, size_t tile, int direction,
                                    int parity)
{
    return grid->first_tag + (int64_t)tile * INCR_TAGS_PER_TILE + 2 * direction + parity;
}

static inline int64_t incr_field_tag(const struct incr_grid *grid, size_t tile, int field,
                                     int parity)
{
    return incr_edge_tag(grid, tile, INCR_DIRECTIONS + field, parity);
}

static inline size_t incr_own_tiles(const struct incr_grid *grid)
{
    return grid->end_tile - grid->first_tile;
}

static inline int incr_split_owner(const uint64_t *split, int party_count, size_t tile)
{
    int low = 0, high = party_count - 1;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (tile < split[middle + 1])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static inline int incr_owner(const struct incr_grid *grid, size_t tile)
{
    return incr_split_owner(grid->split, grid->team.count, tile);
}

/* Steps are submitted in bursts, each when one burst is left to run. */
enum {
    INCR_MAX_BURST_STEPS = 32
};

/* A bad split costs every step, so the first review comes as soon as the estimates are warm. Each
 * gap then doubles what they rest on, until it spans all the steps that can be pending. */
static inline size_t incr_next_review(size_t step)
{
    return step + STARPU_MIN(step + (size_t)WARM_UP_SAMPLES + 1, (size_t)2 * INCR_MAX_BURST_STEPS);
}

static inline void incr_begin_run(struct incr_grid *grid, size_t inherited_steps)
{
    struct timespec now = {0};
    timespec_get(&now, TIME_UTC);
    grid->history =
        (struct incr_history){(int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000, inherited_steps};
}

/* Whether there is such a field. If not, rank 0 says so in the name of `function`. */
static inline bool incr_has_field(const struct incr_grid *grid, int field, const char *function)
{
    const bool exists = field >= 0 && field < grid->fields.count;
    if (!exists && grid->team.rank == 0)
        incr_kit_message("%s: there is no field %d; the last is %d", function, field,
                         grid->fields.count - 1);
    return exists;
}

#endif
