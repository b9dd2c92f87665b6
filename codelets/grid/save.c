/* Saves a grid. Each rank writes and hashes its own tiles. */
#include "codelets/grid/cells.h"
#include "codelets/grid/draft.h"
#include "codelets/grid/format.h"

#include <errno.h>

struct saving {
    const struct incr_grid *grid;
    struct incr_draft draft;
    off_t array_start; /* of the array that is being written */
    uint64_t checksum; /* of this rank's cells so far */
};

static void write_part(void *cells, const struct incr_region *part, void *context)
{
    struct saving *job = context;
    const struct incr_geometry *geometry = &job->grid->geometry;
    const size_t piece_bytes = (size_t)part->count[0] * geometry->cell_bytes;
    for (struct incr_run run = {0}; incr_next_run(geometry, part, &run);) {
        const char *bytes = (const char *)cells + run.in_part;
        const off_t start = job->array_start + run.in_array;
        for (size_t done = 0; done < run.bytes; done += piece_bytes)
            job->checksum += incr_save_hash(bytes + done, piece_bytes, start + (off_t)done);
        incr_draft_write(&job->draft, bytes, run.bytes, start);
    }
}

static void write_all(struct saving *job, const void *state, size_t state_bytes)
{
    const struct incr_grid *grid = job->grid;
    const struct incr_save_header header = incr_save_header(grid, state_bytes);
    for (int field = 0; field < grid->fields.count; field++)
        for (int level = 0; level < (int)header.fields[field].levels; level++) {
            const bool is_previous = level == 1 && incr_carries_previous(&grid->fields.list[field]);
            job->array_start = incr_save_start(grid, field, level);
            incr_problem_check(&job->draft.problem,
                               job->draft.problem.status ||
                                   incr_cells_pass(grid, field, incr_parity(grid) ^ is_previous,
                                                   STARPU_R, write_part, job));
        }
    incr_team_add(&grid->team, &job->checksum, 1);
    if (grid->team.rank > 0)
        return;
    struct incr_save_trailer trailer = {(uint64_t)grid->geometry.cuts[0], job->checksum};
    trailer.checksum += incr_save_hash_rest(grid, &header, state, trailer.row_pieces);
    const off_t state_start = incr_save_start(grid, grid->fields.count, 0);
    incr_draft_write(&job->draft, state, state_bytes, state_start);
    incr_draft_write(&job->draft, &trailer, sizeof trailer, state_start + (off_t)state_bytes);
    incr_draft_write(&job->draft, &header, sizeof header, 0);
}

int incr_grid_save(struct incr_grid *grid, const char *path, const void *state, size_t state_bytes)
{
    const int status = incr_cells_await(grid);
    if (status != 0)
        return status;
    struct saving job = {.grid = grid, .draft.team = &grid->team};
    if (grid->team.rank == 0 && !state && state_bytes > 0)
        incr_problem_note(&job.draft.problem, EINVAL, "`state_bytes` is set, but `state` is NULL");
    if (incr_draft_begin(&job.draft, path))
        write_all(&job, state, state_bytes);
    return incr_draft_end(&job.draft, "save the grid in", path);
}
