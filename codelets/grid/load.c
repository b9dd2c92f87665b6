/* Loads a saved grid. The ranks check the whole file together before any of them changes a cell. */
#include "codelets/grid/cells.h"
#include "codelets/grid/draft.h"
#include "codelets/grid/format.h"
#include "codelets/grid/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct loading {
    struct incr_grid *grid;
    FILE *file;
    struct incr_problem problem;
    struct incr_save_header header;
    struct incr_save_trailer trailer; /* zeros in version 1 */
    void *state;
    off_t array_start; /* of the array that is being read */
};

#define REFUSE(job, ...) incr_problem_note(&(job)->problem, EINVAL, __VA_ARGS__)

static void read_bytes(struct loading *job, void *bytes, size_t count, off_t start)
{
    for (size_t done = 0; !job->problem.status && done < count;) {
        const ssize_t more =
            pread(fileno(job->file), (char *)bytes + done, count - done, start + (off_t)done);
        incr_problem_check(&job->problem, more >= 0 || errno == EINTR);
        if (more == 0)
            REFUSE(job, "it is too short for a saved grid");
        done += more > 0 ? (size_t)more : 0;
    }
}

static void compare_fields(struct loading *job, const struct incr_save_header *own)
{
    static const char *const kinds[] = {"absent", "without INCR_GRID_PREVIOUS",
                                        "with INCR_GRID_PREVIOUS"};
    for (int number = 0; number < INCR_GRID_MAX_FIELDS; number++) {
        const struct incr_saved_field *theirs = &job->header.fields[number];
        const struct incr_saved_field *ours = &own->fields[number];
        if (theirs->levels > 2)
            REFUSE(job, "its list of fields is damaged");
        else if (theirs->levels != ours->levels ||
                 strncmp(theirs->name, ours->name, sizeof ours->name) != 0)
            REFUSE(job, "its field %d is \"%.55s\", %s, but the grid's is \"%s\", %s", number,
                   theirs->name, kinds[theirs->levels], ours->name, kinds[ours->levels]);
    }
}

static void compare_headers(struct loading *job, const struct incr_save_header *own)
{
    const struct incr_save_header *saved = &job->header;
    if (memcmp(saved->magic, own->magic, sizeof own->magic) != 0)
        REFUSE(job, "it is not a saved grid");
    if (__builtin_bswap64(saved->version) - 1 < own->version)
        REFUSE(job, "it was saved on a machine with the other byte order");
    if (saved->version < 1 || saved->version > own->version)
        REFUSE(job, "it has format version %ju, and this library reads versions 1 to %d",
               (uintmax_t)saved->version, INCR_SAVE_VERSION);
    for (int axis = 0; axis < INCR_AXES; axis++)
        if (saved->size[axis] != own->size[axis])
            REFUSE(job, "it has %ju cells along %c, but the grid has %ju",
                   (uintmax_t)saved->size[axis], 'x' + axis, (uintmax_t)own->size[axis]);
    if (saved->cell_bytes != own->cell_bytes)
        REFUSE(job, "its cells have %ju bytes, but the grid's have %ju",
               (uintmax_t)saved->cell_bytes, (uintmax_t)own->cell_bytes);
    if (saved->state_bytes != own->state_bytes)
        REFUSE(job, "it has %ju bytes of state, but %ju are asked for",
               (uintmax_t)saved->state_bytes, (uintmax_t)own->state_bytes);
    if (saved->steps > INT64_MAX / 2)
        REFUSE(job, "its step count is damaged");
    compare_fields(job, own);
}

/* Returns the file's size. */
static off_t open_save(struct loading *job, const char *path)
{
    struct stat facts = {0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* for a pipe */
    incr_problem_check(&job->problem, descriptor >= 0 && fstat(descriptor, &facts) == 0 &&
                                          (job->file = fdopen(descriptor, "r")));
    if (descriptor >= 0 && !job->file)
        close(descriptor);
    if (!S_ISREG(facts.st_mode))
        REFUSE(job, "it is not a regular file");
    return facts.st_size;
}

static void read_all_but_cells(struct loading *job, off_t file_bytes, size_t state_bytes)
{
    const struct incr_save_header own = incr_save_header(job->grid, state_bytes);
    read_bytes(job, &job->header, sizeof job->header, 0);
    compare_headers(job, &own);
    const size_t trailer_bytes = job->header.version > 1 ? sizeof job->trailer : 0;
    const off_t state_start = incr_save_start(job->grid, job->grid->fields.count, 0);
    const off_t whole_bytes = state_start + (off_t)(state_bytes + trailer_bytes);
    if (file_bytes != whole_bytes)
        REFUSE(job, "it has %jd bytes, but a whole save has %jd", (intmax_t)file_bytes,
               (intmax_t)whole_bytes);
    incr_problem_check(&job->problem, (job->state = malloc(state_bytes + 1)));
    read_bytes(job, job->state, state_bytes, state_start);
    read_bytes(job, &job->trailer, trailer_bytes, state_start + (off_t)state_bytes);
    if (trailer_bytes > 0 && job->trailer.row_pieces - 1 >= own.size[0])
        REFUSE(job, "its end is damaged");
}

/* Without a shared file system, some ranks may see no file there, or an old one. Returns whether
 * none sees any. */
static bool compare_ranks(struct loading *job)
{
    const bool is_absent = job->problem.status == -ENOENT;
    const uint64_t marks[] = {is_absent, job->header.steps, job->trailer.checksum};
    if (incr_team_is_alike(&job->grid->team, marks, sizeof marks))
        return is_absent;
    if (is_absent)
        job->problem.status = 0;
    REFUSE(job, "the ranks do not all see the same file");
    return false;
}

/* Of an equal share of the rows' pieces, whichever tiles this rank has. */
static uint64_t hash_share(struct loading *job)
{
    const struct incr_grid *grid = job->grid;
    struct incr_geometry row = grid->geometry;
    row.cuts[0] = (int64_t)job->trailer.row_pieces;
    const off_t cell_bytes = (off_t)row.cell_bytes, row_bytes = row.size[0] * cell_bytes;
    const off_t cells_start = incr_save_start(grid, 0, 0);
    const int64_t pieces =
        (incr_save_start(grid, grid->fields.count, 0) - cells_start) / row_bytes * row.cuts[0];
    const int64_t share = (pieces - 1) / grid->team.count + 1, first = share * grid->team.rank;
    void *bytes = malloc((size_t)(incr_tile_region(&row, 0).count[0] * cell_bytes));
    incr_problem_check(&job->problem, bytes);
    uint64_t sum = 0;
    for (int64_t i = first; !job->problem.status && i < pieces && i < first + share; i++) {
        const struct incr_region piece = incr_tile_region(&row, (size_t)(i % row.cuts[0]));
        const off_t start = cells_start + i / row.cuts[0] * row_bytes + piece.first[0] * cell_bytes;
        const size_t count = (size_t)(piece.count[0] * cell_bytes);
        errno = 0;
        incr_problem_check(&job->problem, (i > first || fseeko(job->file, start, SEEK_SET) == 0) &&
                                              fread(bytes, count, 1, job->file) == 1);
        sum += incr_save_hash(bytes, count, start);
    }
    free(bytes);
    return sum;
}

static void verify(struct loading *job)
{
    uint64_t sum = hash_share(job);
    incr_team_add(&job->grid->team, &sum, 1);
    sum += incr_save_hash_rest(job->grid, &job->header, job->state, job->trailer.row_pieces);
    if (incr_team_status(&job->grid->team, job->problem.status) == 0 &&
        sum != job->trailer.checksum)
        REFUSE(job, "it is damaged: its checksum is wrong");
}

static void read_part(void *cells, const struct incr_region *part, void *context)
{
    struct loading *job = context;
    for (struct incr_run run = {0}; incr_next_run(&job->grid->geometry, part, &run);)
        read_bytes(job, (char *)cells + run.in_part, run.bytes, job->array_start + run.in_array);
}

static void read_cells(struct loading *job)
{
    struct incr_grid *grid = job->grid;
    incr_ledger_wait(&grid->ledger, 0);
    for (int field = 0; field < grid->fields.count; field++) {
        const int levels = (int)job->header.fields[field].levels;
        for (int level = 0; level < levels; level++) {
            job->array_start = incr_save_start(grid, field, level);
            incr_problem_check(
                &job->problem,
                incr_cells_pass(grid, field, incr_parity(grid) ^ level, STARPU_W, read_part, job));
        }
        if (incr_cells_publish(grid, field) != 0)
            incr_problem_note(&job->problem, ENOMEM, "its cells cannot be stored");
        grid->fields.list[field].past = levels == 2 ? INCR_PAST_STEPPED : INCR_PAST_NONE;
        grid->fields.list[field].last_change = 0;
    }
    grid->step_offset = (int64_t)job->header.steps - (int64_t)grid->steps;
    incr_begin_run(grid, job->header.steps + 1);
}

static int agree(const struct loading *job, const char *path)
{
    return incr_team_agree(&job->grid->team, job->problem.status, "cannot load a grid from %s: %s",
                           path ? path : "", job->problem.text);
}

int incr_grid_load(struct incr_grid *grid, const char *path, void *state, size_t state_bytes)
{
    struct loading job = {.grid = grid};
    if (!path || !*path)
        REFUSE(&job, "`path` is empty");
    else if (!state && state_bytes > 0)
        REFUSE(&job, "`state_bytes` is set, but `state` is NULL");
    else
        read_all_but_cells(&job, open_save(&job, path), state_bytes);
    int status = compare_ranks(&job) ? -ENOENT : agree(&job, path);
    if (status == 0 && job.header.version > 1) {
        verify(&job);
        status = agree(&job, path);
    }
    if (status == 0) {
        read_cells(&job);
        status = agree(&job, path);
        incr_ledger_fail(&grid->ledger, status);
    }
    if (status == 0 && state && job.state)
        memcpy(state, job.state, state_bytes);
    if (job.file)
        fclose(job.file);
    free(job.state);
    return status;
}
