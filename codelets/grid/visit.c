/* Gives the program a rank's own tiles, in place. */
#include "codelets/grid/cells.h"

#include <errno.h>

static int visit_tiles(struct incr_grid *grid, int field, enum starpu_data_access_mode mode,
                       incr_grid_visitor *visit, void *context)
{
    const bool is_all = field == INCR_GRID_ALL_FIELDS;
    if (!is_all &&
        !incr_has_field(grid, field,
                        mode == STARPU_R ? "incr_grid_read_tiles" : "incr_grid_write_tiles"))
        return -EINVAL;
    int status = incr_cells_await(grid);
    if (status != 0)
        return status;
    const int first = is_all ? 0 : field, end = is_all ? grid->fields.count : field + 1;
    const int parity = incr_parity(grid);
    for (field = first; field < end; field++)
        incr_cells_send_home(grid, field, parity);
    for (size_t number = grid->first_tile; number < grid->end_tile; number++) {
        const struct incr_tile *tile = grid->tiles[number];
        struct incr_grid_box box = incr_box_of(tile, &tile->region);
        box.step = (int64_t)incr_grid_step_count(grid);
        void *cells[INCR_GRID_MAX_FIELDS] = {0};
        for (field = first; field < end; field++)
            cells[field] = incr_acquire_cells(tile->cells[field][parity], mode);
        visit(cells, &box, context);
        for (field = first; field < end; field++)
            starpu_data_release(tile->cells[field][parity]);
    }
    for (field = first; mode != STARPU_R && status == 0 && field < end; field++)
        status = incr_cells_publish(grid, field);
    return status;
}

int incr_grid_read_tiles(struct incr_grid *grid, int field, incr_grid_visitor *visit, void *context)
{
    return visit_tiles(grid, field, STARPU_R, visit, context);
}

int incr_grid_write_tiles(struct incr_grid *grid, int field, incr_grid_visitor *visit,
                          void *context)
{
    return visit_tiles(grid, field, STARPU_RW, visit, context);
}
