/* Reductions and samples: what every rank gets to know of the cells. */
#include "codelets/grid/cells.h"
#include "codelets/grid/ledger.h"
#include "codelets/grid/query.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static struct incr_formula formula_of(const struct incr_grid *grid, int field, bool is_change)
{
    return (struct incr_formula){
        .code.bytes = {INCR_PUSH_OPERAND, is_change ? INCR_PUSH_OPERAND + 1 : INCR_DO_END,
                       INCR_DO_SUBTRACT, INCR_DO_FABS},
        .cell_bytes = grid->geometry.cell_bytes,
        .operand_count = 1 + is_change,
        .operands = {{field, false}, {field, true}},
    };
}

/* Without a formula, `result` is this rank's. */
static double reduce(struct incr_grid *grid, const struct incr_formula *formula, int reduction,
                     double result)
{
    incr_ledger_wait(&grid->ledger, 0);
    struct incr_query query = {.reduction = reduction, .values = &result};
    memcpy(query.block.count, grid->geometry.size, sizeof query.block.count);
    if (formula)
        query.formula = *formula;
    if (grid->ledger.failure != 0 || (formula && incr_query_run(grid, &query) != 0))
        result = NAN;
    const double *all = incr_team_numbers(&grid->team, result);
    result = all[0];
    for (int rank = 1; rank < grid->team.count; rank++)
        result = incr_reduction_combine(reduction, result, all[rank]);
    return result;
}

double incr_grid_reduce_field(struct incr_grid *grid, int field, enum incr_grid_reduction reduction)
{
    if ((unsigned)reduction > INCR_GRID_L2_NORM ||
        !incr_has_field(grid, field, "incr_grid_reduce_field"))
        return NAN;
    const bool is_change = reduction == INCR_GRID_MAX_CHANGE;
    if (is_change && grid->fields.list[field].past == INCR_PAST_NONE)
        return reduce(grid, NULL, (int)reduction, grid->fields.list[field].last_change);
    const struct incr_formula formula = formula_of(grid, field, is_change);
    return reduce(grid, &formula, (int)reduction, incr_reduction_identity((int)reduction));
}

double incr_grid_reduce(struct incr_grid *grid, enum incr_grid_reduction reduction)
{
    return incr_grid_reduce_field(grid, 0, reduction);
}

double incr_grid_reduce_expression(struct incr_grid *grid, enum incr_grid_reduction reduction,
                                   const char *expression)
{
    struct incr_formula formula = {.cell_bytes = grid->geometry.cell_bytes};
    const char *at = expression ? expression : "";
    const char *mistake =
        (unsigned)reduction > INCR_GRID_L2_NORM || reduction == INCR_GRID_MAX_CHANGE
            ? "the reduction must be a sum, a least, a greatest or a norm"
            : incr_formula_parse(&formula, &grid->fields, &at);
    if (incr_team_agree(&grid->team, mistake ? -EINVAL : 0,
                        "incr_grid_reduce_expression: at %s%.40s%s: %s", *at ? "\"" : "the end", at,
                        *at ? "\"" : "", mistake) != 0)
        return NAN;
    return reduce(grid, &formula, (int)reduction, incr_reduction_identity((int)reduction));
}

/* Returns false if it is not inside the grid. */
static bool find_block(const struct incr_geometry *geometry, const size_t *first,
                       const size_t *count, struct incr_region *block)
{
    *block = (struct incr_region){.count = {1, 1, 1}};
    for (int axis = 0; axis < geometry->dimensions; axis++) {
        const size_t size = (size_t)geometry->size[axis], side = count ? count[axis] : 1;
        if (first[axis] > size || side > size - first[axis])
            return false;
        block->first[axis] = (int64_t)first[axis];
        block->count[axis] = (int64_t)side;
    }
    return true;
}

int incr_grid_sample(struct incr_grid *grid, int field, const size_t *first, const size_t *count,
                     double *values)
{
    if (!incr_has_field(grid, field, "incr_grid_sample"))
        return -EINVAL;
    struct incr_query query = {formula_of(grid, field, false), .reduction = INCR_EACH_VALUE,
                               .values = values};
    const char *mistake = !first || !values ? "`first` or `values` is NULL"
                          : !find_block(&grid->geometry, first, count, &query.block)
                              ? "the block is not inside the grid"
                              : NULL;
    if (!incr_team_is_alike(&grid->team, &query.block, sizeof query.block) && !mistake)
        mistake = "the ranks ask for different blocks";
    if (incr_team_refuses(&grid->team, "incr_grid_sample", mistake))
        return -EINVAL;
    int status = incr_cells_await(grid);
    if (status != 0)
        return status;
    /* Each cell has one owner, so adding bits to the other ranks' zeros keeps it exactly. */
    const size_t cells = (size_t)incr_region_cells(&query.block);
    memset(values, 0, cells * sizeof *values);
    status = incr_team_status(&grid->team, incr_query_run(grid, &query));
    incr_team_add(&grid->team, values, cells);
    return status;
}
