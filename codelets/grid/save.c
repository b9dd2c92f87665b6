/* Saves a grid. Each rank writes and hashes its own tiles, through MPI-IO if there are several. */
#include "config.h"

#include "codelets/grid/cells.h"
#include "codelets/grid/draft.h"
#include "codelets/grid/format.h"

#include <errno.h>
#include <unistd.h>

#ifdef INCR_HAVE_MPI
#include <mpi.h>
#endif

struct saving {
    const struct incr_grid *grid;
    struct incr_draft draft;
    off_t array_start; /* of the array that is being written */
    uint64_t checksum; /* of this rank's cells so far */
#ifdef INCR_HAVE_MPI
    bool uses_mpi;
    MPI_File file;
#endif
};

/* As pwrite(). */
static ssize_t write_some(const struct saving *job, const void *bytes, size_t count, off_t start)
{
#ifdef INCR_HAVE_MPI
    if (job->uses_mpi) {
        MPI_Status status;
        int written = 0;
        if (MPI_File_write_at(job->file, start, bytes, (int)STARPU_MIN(count, (size_t)1 << 30),
                              MPI_BYTE, &status) == MPI_SUCCESS)
            MPI_Get_count(&status, MPI_BYTE, &written);
        return written;
    }
#endif
    return pwrite(job->draft.descriptor, bytes, count, start);
}

static void write_bytes(struct saving *job, const void *bytes, size_t count, off_t start)
{
    for (size_t done = 0; !job->draft.problem.status && done < count;) {
        errno = 0;
        const ssize_t more =
            write_some(job, (const char *)bytes + done, count - done, start + (off_t)done);
        incr_problem_check(&job->draft.problem, more > 0 || errno == EINTR);
        done += more > 0 ? (size_t)more : 0;
    }
}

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
        write_bytes(job, bytes, run.bytes, start);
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
    write_bytes(job, state, state_bytes, state_start);
    write_bytes(job, &trailer, sizeof trailer, state_start + (off_t)state_bytes);
    write_bytes(job, &header, sizeof header, 0);
}

static void open_and_write(struct saving *job, const void *state, size_t state_bytes)
{
#ifdef INCR_HAVE_MPI
    const struct incr_team *team = &job->grid->team;
    job->uses_mpi = team->count > 1 && incr_draft_suits_mpi(&job->draft);
    if (job->uses_mpi) {
        errno = 0;
        incr_problem_check(&job->draft.problem,
                           MPI_File_open(MPI_Comm_f2c(team->communicator), job->draft.path,
                                         MPI_MODE_WRONLY, MPI_INFO_NULL,
                                         &job->file) == MPI_SUCCESS);
        if (incr_team_status(team, job->draft.problem.status) != 0)
            return;
        write_all(job, state, state_bytes);
        incr_problem_check(&job->draft.problem, MPI_File_close(&job->file) == MPI_SUCCESS);
        return;
    }
#endif
    write_all(job, state, state_bytes);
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
        open_and_write(&job, state, state_bytes);
    return incr_draft_end(&job.draft, "save the grid in", path);
}
