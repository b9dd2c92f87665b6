/* Making and freeing a grid. */
#include "codelets/grid/balance.h"
#include "codelets/grid/ledger.h"
#include "codelets/grid/query.h"
#include "codelets/grid/residence.h"
#include "codelets/grid/stencil.h"
#include "codelets/grid/workers.h"
#include "codelets/kit/spec.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each tile costs StarPU tens of kilobytes, and some microseconds in every step. */
static const double MAX_TILES_PER_RANK = 65536;
static const double MAX_CELLS = 0x1p50;
/* The smallest tile, with its halo, is a block of three halos a side, and has to fit a message. */
static const size_t MAX_HALO[] = {[2] = 2048, [3] = 128};

static int dimensions_of(const struct incr_grid_spec *spec)
{
    return spec->size[2] > 0 ? 3 : 2;
}

static bool reflects(const struct incr_grid_spec *spec, int axis, int end)
{
    return spec->reflecting >> (2 * axis + end) & 1;
}

static const char *find_mistake_in_shape(const struct incr_grid_spec *spec)
{
    if (spec->halo == 0 || spec->halo > MAX_HALO[dimensions_of(spec)])
        return "`halo` must be from 1 to 2048, or to 128 in three dimensions";
    if (spec->reflecting & ~(unsigned)INCR_GRID_ALL_SIDES)
        return "`reflecting` has a bit that is no side";
    double cells = 1;
    for (int axis = 0; axis < dimensions_of(spec); axis++) {
        if (spec->size[axis] == 0)
            return "`size` must be above 0 along x and y";
        if (spec->periodic[axis] && spec->size[axis] < spec->halo)
            return "a periodic axis must be at least as long as `halo`";
        const bool has_wall = reflects(spec, axis, 0) || reflects(spec, axis, 1);
        if (has_wall && spec->periodic[axis])
            return "a periodic axis cannot have a `reflecting` side";
        if (has_wall && spec->size[axis] < spec->halo)
            return "an axis with a `reflecting` side must be at least as long as `halo`";
        cells *= (double)spec->size[axis];
    }
    return cells > MAX_CELLS ? "`size` makes more than 2^50 cells" : NULL;
}

static const char *find_mistake(const struct incr_grid_spec *spec, int rank_count)
{
    if (!spec->name || !*spec->name || strchr(spec->name, '/'))
        return "`name` must be set, and have no '/'";
    if (!spec->cpu && !spec->cpu_fields && !spec->source && !spec->cuda && !spec->cuda_fields)
        return "one of `cpu`, `cpu_fields`, `source`, `cuda` and `cuda_fields` must be set";
    if (spec->arg_size > 0 && !spec->arg)
        return "`arg_size` is set, but `arg` is NULL";
    if (spec->shares && !incr_shares_are_valid(spec->shares, rank_count))
        return "`shares` must be finite, not negative, and not all 0";
    for (int axis = 0; axis < INCR_AXES; axis++)
        if (!isfinite(spec->origin[axis] + spec->spacing[axis]) || spec->spacing[axis] < 0)
            return "`origin` and `spacing` must be finite, and `spacing` not negative";
    const char *mistake = incr_fields_mistake(spec);
    return mistake ? mistake : find_mistake_in_shape(spec);
}

static struct incr_geometry geometry_of(const struct incr_grid_spec *spec)
{
    struct incr_geometry geometry = {
        .dimensions = dimensions_of(spec),
        .size = {1, 1, 1},
        .corners = !spec->axes_only,
        .cell_bytes = spec->single_precision ? sizeof(float) : sizeof(double),
    };
    for (int axis = 0; axis < geometry.dimensions; axis++) {
        geometry.size[axis] = (int64_t)spec->size[axis];
        geometry.halo[axis] = (int64_t)spec->halo;
        geometry.periodic[axis] = spec->periodic[axis];
        geometry.reflects[axis][0] = reflects(spec, axis, 0);
        geometry.reflects[axis][1] = reflects(spec, axis, 1);
    }
    return geometry;
}

/* All but its team. */
static void free_grid(struct incr_grid *grid)
{
    if (!grid)
        return;
    for (size_t number = grid->first_tile; number < grid->end_tile; number++)
        incr_tile_destroy(grid->tiles[number]);
    incr_codelet_destroy(grid->stencil);
    incr_codelet_destroy(grid->query);
    incr_balance_destroy(&grid->balance);
    incr_ledger_destroy(&grid->ledger);
    free(grid->tiles);
    free(grid->split);
    free(grid->arg);
    free(grid);
}

static struct incr_grid *allocate_grid(const struct incr_grid_spec *spec,
                                       const struct incr_team *team)
{
    struct incr_grid *grid = calloc(1, sizeof *grid);
    if (!grid)
        return NULL;
    grid->team = *team;
    incr_ledger_init(&grid->ledger);
    incr_fields_init(&grid->fields, spec);
    grid->geometry = geometry_of(spec);
    grid->geometry.field_count = grid->fields.count;
    grid->split = calloc((size_t)team->count + 1, sizeof *grid->split);
    grid->planned_steps = spec->planned_steps;
    for (int axis = 0; axis < INCR_AXES; axis++) {
        grid->origin[axis] = spec->origin[axis];
        grid->spacing[axis] = spec->spacing[axis] > 0 ? spec->spacing[axis]
                              : axis > 0              ? grid->spacing[0]
                                                      : 1;
    }
    incr_begin_run(grid, 0);
    grid->cpu = spec->cpu;
    grid->cpu_fields = spec->cpu_fields;
    grid->cuda = spec->cuda;
    grid->cuda_fields = spec->cuda_fields;
    grid->arg = malloc(spec->arg_size + 1);
    grid->arg_size = spec->arg_size;
    grid->rows_per_item = spec->rows_per_item > 0 ? spec->rows_per_item : 1;
    if (!incr_balance_init(grid, spec) || !grid->split || !grid->arg) {
        free_grid(grid);
        return NULL;
    }
    if (spec->arg_size > 0)
        memcpy(grid->arg, spec->arg, spec->arg_size);
    return grid;
}

static int create_codelets(struct incr_grid *grid, const struct incr_grid_spec *spec)
{
    int status = incr_stencil_create(grid, spec);
    if (status == 0)
        status = incr_query_create(grid);
    return incr_team_status(&grid->team, status);
}

/* A tile may move to any rank, so all ranks cut for the smallest device of all. */
static double least_device_bytes(const struct incr_grid *grid)
{
    double least = INFINITY;
    for (int worker = 0; worker < (int)starpu_worker_get_count(); worker++) {
        const unsigned node = starpu_worker_get_memory_node((unsigned)worker);
        if (starpu_node_get_kind(node) != STARPU_CPU_RAM && starpu_memory_get_total(node) > 0 &&
            incr_can_run(grid->stencil, worker))
            least = fmin(least, (double)starpu_memory_get_total(node));
    }
    const double *all = incr_team_numbers(&grid->team, least);
    for (int rank = 0; rank < grid->team.count; rank++)
        least = fmin(least, all[rank]);
    return isfinite(least) ? least : 0;
}

static int create_tiles(struct incr_grid *grid, const struct incr_grid_spec *spec)
{
    grid->geometry.device_bytes = least_device_bytes(grid);
    if (spec->tile[0] || spec->tile[1] || spec->tile[2])
        incr_cut_by_sides(&grid->geometry, spec->tile);
    else
        incr_cut_by_count(&grid->geometry, incr_balance_wanted_tiles(grid));
    const size_t tile_count = incr_tile_count(&grid->geometry);
    if ((double)tile_count > MAX_TILES_PER_RANK * grid->team.count)
        return incr_team_agree(&grid->team, -EINVAL,
                               "the grid has more than 65536 tiles for each rank: use "
                               "larger tiles, or more ranks");
    grid->first_tag = incr_team_tags(&grid->team, (int64_t)tile_count * INCR_TAGS_PER_TILE);
    grid->tiles = calloc(tile_count, sizeof(struct incr_tile *));
    if (incr_team_agree(&grid->team, grid->tiles ? 0 : -ENOMEM, "out of memory for a grid"))
        return -ENOMEM;
    incr_residence_start(grid);
    return incr_balance_start(grid, spec->shares);
}

/* As when two groups of ranks each make a grid, and neither gives its communicator. */
static bool ranks_differ(const struct incr_grid_spec *spec, const struct incr_team *team)
{
    size_t marks[3 * INCR_AXES + 4 + INCR_GRID_MAX_FIELDS] = {
        spec->halo, spec->reflecting, spec->single_precision, spec->axes_only};
    size_t *mark = marks + 4;
    for (int axis = 0; axis < INCR_AXES; axis++) {
        *mark++ = spec->size[axis];
        *mark++ = spec->tile[axis];
        *mark++ = spec->periodic[axis];
    }
    for (int field = 0; field < INCR_GRID_MAX_FIELDS; field++)
        *mark++ = 2 * spec->fields[field].flags + (spec->fields[field].name != NULL);
    return !incr_team_is_alike(team, marks, sizeof marks);
}

static int create(const struct incr_grid_spec *spec, const struct incr_team *team,
                  struct incr_grid **grid)
{
    const char *mistake = find_mistake(spec, team->count);
    if (ranks_differ(spec, team) && !mistake)
        mistake = "the ranks declare different grids: is `communicator` set?";
    if (incr_team_refuses(team, "incr_grid_create", mistake))
        return -EINVAL;
    struct incr_grid *made = allocate_grid(spec, team);
    if (incr_team_agree(team, made ? 0 : -ENOMEM, "out of memory for a grid") != 0 || !made) {
        free_grid(made);
        return -ENOMEM;
    }
    int status = create_codelets(made, spec);
    if (status == 0)
        status = create_tiles(made, spec);
    if (status == 0)
        *grid = made;
    else
        free_grid(made);
    return status;
}

int incr_grid_create_sized(const struct incr_grid_spec *spec, size_t spec_bytes,
                           struct incr_grid **grid)
{
    struct incr_grid_spec whole;
    if (grid)
        *grid = NULL;
    if (!incr_spec_read("incr_grid_create", &whole, sizeof whole, spec, spec_bytes))
        return -EINVAL;
    if (!grid || !starpu_is_initialized()) {
        incr_kit_message("incr_grid_create: %s",
                         grid ? "call incr_grid_init() first" : "`grid` is NULL");
        return -EINVAL;
    }
    struct incr_team team;
    int status = incr_team_create(&team, whole.communicator);
    if (status == 0)
        status = create(&whole, &team, grid);
    if (status != 0)
        incr_team_destroy(&team);
    return status;
}

void incr_grid_destroy(struct incr_grid *grid)
{
    if (!grid)
        return;
    starpu_task_wait_for_all();
    incr_team_destroy(&grid->team);
    free_grid(grid);
}

size_t incr_grid_tiles_on(const struct incr_grid *grid, int rank)
{
    const bool exists = rank >= 0 && rank < grid->team.count;
    return exists ? grid->split[rank + 1] - grid->split[rank] : 0;
}
