/* A grid in a file, which docs/grids.md describes. It knows nothing of tiles or ranks. */
#include "codelets/grid/layers.h"
#include "codelets/grid/world.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FORMAT_VERSION = 1,
    PROBLEM_BYTES = 256
};

static const char MAGIC[8] = {'I', 'N', 'C', 'R', 'G', 'R', 'I', 'D'};

/* The arrays follow, one for each level of each field, and then the program's state. */
struct header {
    char magic[sizeof MAGIC];
    uint64_t version;
    uint64_t steps;
    uint64_t size[INCR_AXES];
    uint64_t cell_bytes;
    uint64_t state_bytes;
    struct saved_field {
        char name[INCR_GRID_MAX_NAME_BYTES + 1];
        uint64_t levels; /* 2 with the previous one, which comes second; 0 after the last field */
    } fields[INCR_GRID_MAX_FIELDS];
};

_Static_assert(sizeof(struct header) == 2112, "a new layout needs a new FORMAT_VERSION");

struct file {
    int descriptor;
    off_t array_start; /* of the array that is being passed */
    int64_t layer_bytes;
    int status;                  /* the first error; nothing is read or written after it */
    char problem[PROBLEM_BYTES]; /* and its words */
};

#define FAIL(file, error, ...)                                                                     \
    ((file)->status                                                                                \
         ? 0                                                                                       \
         : (snprintf((file)->problem, PROBLEM_BYTES, __VA_ARGS__), (file)->status = -(error)))

static void check_call(struct file *file, bool has_succeeded)
{
    const int error = errno;
    if (!has_succeeded)
        FAIL(file, error, "%s", strerror(error));
}

static struct header header_of(const struct incr_grid *grid, size_t state_bytes)
{
    struct header header = {.version = FORMAT_VERSION,
                            .steps = incr_grid_step_count(grid),
                            .cell_bytes = grid->geometry.cell_bytes,
                            .state_bytes = state_bytes};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    for (int axis = 0; axis < grid->geometry.dimensions; axis++)
        header.size[axis] = (uint64_t)grid->geometry.size[axis];
    for (int number = 0; number < grid->fields.count; number++) {
        const struct incr_field *field = &grid->fields.list[number];
        memcpy(header.fields[number].name, field->name, sizeof field->name);
        header.fields[number].levels = field->flags & INCR_GRID_PREVIOUS ? 2 : 1;
    }
    return header;
}

static off_t array_bytes(const struct incr_geometry *geometry)
{
    return incr_layer_bytes(geometry) * geometry->size[geometry->dimensions - 1];
}

static off_t state_start(const struct incr_grid *grid, const struct header *header)
{
    off_t start = sizeof *header;
    for (int number = 0; number < grid->fields.count; number++)
        start += (off_t)header->fields[number].levels * array_bytes(&grid->geometry);
    return start;
}

static struct file closed_file(const struct incr_grid *grid)
{
    return (struct file){-1, sizeof(struct header), incr_layer_bytes(&grid->geometry), 0, ""};
}

static bool accepts(struct file *file, const char *path, const void *state, size_t state_bytes)
{
    if (!path || !*path)
        FAIL(file, EINVAL, "`path` is empty");
    if (!state && state_bytes > 0)
        FAIL(file, EINVAL, "`state_bytes` is set, but `state` is NULL");
    return !file->status;
}

/* ---- Saving ---- */

static void write_bytes(struct file *file, const void *bytes, size_t count, off_t start)
{
    for (size_t done = 0; !file->status && done < count;) {
        const ssize_t more =
            pwrite(file->descriptor, (const char *)bytes + done, count - done, start + (off_t)done);
        check_call(file, more >= 0 || errno == EINTR);
        done += more > 0 ? (size_t)more : 0;
    }
}

static void write_layers(void *cells, size_t first, size_t count, void *context)
{
    struct file *file = context;
    write_bytes(file, cells, count * (size_t)file->layer_bytes,
                file->array_start + (off_t)first * file->layer_bytes);
}

/* The draft's name is always the same, so that a save that was killed leaves nothing for good. */
struct names {
    char target[PATH_MAX], draft[PATH_MAX + sizeof ".part"];
};

static char *last_part(char *path)
{
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* A link stays, and its target is replaced or made. stat() has shown that the links have an end. */
static void choose_names(struct file *file, const char *path, struct names *names)
{
    char link[PATH_MAX];
    snprintf(names->target, sizeof names->target, "%s", path);
    for (ssize_t bytes;
         !file->status && (bytes = readlink(names->target, link, sizeof link)) > 0;) {
        char *place = link[0] == '/' ? names->target : last_part(names->target);
        const size_t room = sizeof names->target - (size_t)(place - names->target);
        if ((size_t)snprintf(place, room, "%.*s", (int)bytes, link) >= room)
            FAIL(file, ENAMETOOLONG, "its link leads to too long a path");
    }
    /* A name with no room for the ending is halved, so that the draft's cannot equal it. */
    const char *name = last_part(names->target);
    const size_t kept = strlen(name) + strlen(".part") > NAME_MAX ? NAME_MAX / 2 : strlen(name);
    snprintf(names->draft, sizeof names->draft, "%.*s.part", (int)(name + kept - names->target),
             names->target);
}

/* Whether no other process is writing the open draft, or has renamed it since it was opened. Some
 * clusters' file systems have no locks. */
static bool owns_draft(int descriptor, const char *draft)
{
    struct stat opened, named;
    return (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
           fstat(descriptor, &opened) == 0 && lstat(draft, &named) == 0 &&
           opened.st_ino == named.st_ino;
}

static void open_draft(struct file *file, const char *path, struct names *names)
{
    struct stat old;
    const bool replaces = stat(path, &old) == 0;
    check_call(file, replaces || errno == ENOENT);
    if (replaces && !S_ISREG(old.st_mode))
        FAIL(file, EINVAL, "it is not a regular file");
    choose_names(file, path, names);
    if (file->status)
        return;
    const int descriptor = open(names->draft, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                                replaces ? (old.st_mode & 0777) | S_IWUSR : 0666);
    check_call(file, descriptor >= 0);
    if (descriptor >= 0 && !owns_draft(descriptor, names->draft)) {
        FAIL(file, EBUSY, "another process is saving there");
        close(descriptor);
    } else if (descriptor >= 0) {
        file->descriptor = descriptor;
        check_call(file, ftruncate(descriptor, 0) == 0);
    }
}

/* Until its folder is on the disk, a crash may bring back the previous save, which is whole too. */
static void sync_folder(char *path)
{
    const int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

static void close_draft(struct file *file, struct names *names)
{
    if (!file->status)
        check_call(file, fsync(file->descriptor) == 0);
    if (!file->status)
        check_call(file, rename(names->draft, names->target) == 0);
    if (file->status)
        unlink(names->draft);
    else
        sync_folder(names->target);
    close(file->descriptor);
}

/* No other rank may fail without rank 0, which would take its draft for whole. */
static void write_arrays(struct incr_grid *grid, const struct header *header, struct file *file)
{
    for (int field = 0; field < grid->fields.count; field++)
        for (uint64_t level = 0; level < header->fields[field].levels; level++) {
            if (incr_world_status(file->status) != 0)
                return;
            const bool is_previous = level == 1 && incr_carries_previous(&grid->fields.list[field]);
            const int status = incr_layers_gather(grid, field, incr_parity(grid) ^ is_previous,
                                                  write_layers, file);
            if (status != 0)
                FAIL(file, -status, "its cells cannot be read");
            file->array_start += array_bytes(&grid->geometry);
        }
}

int incr_grid_save(struct incr_grid *grid, const char *path, const void *state, size_t state_bytes)
{
    const struct header header = header_of(grid, state_bytes);
    struct file file = closed_file(grid);
    struct names names;
    if (incr_grid_rank() == 0 && accepts(&file, path, state, state_bytes))
        open_draft(&file, path, &names);
    write_arrays(grid, &header, &file);
    if (file.descriptor >= 0) {
        write_bytes(&file, state, state_bytes, state_start(grid, &header));
        write_bytes(&file, &header, sizeof header, 0); /* last, so that no torn draft has one */
        close_draft(&file, &names);
    }
    return incr_world_agree(file.status, "cannot save the grid in %s: %s", path ? path : "",
                            file.problem);
}

/* ---- Loading ---- */

static void read_bytes(struct file *file, void *bytes, size_t count, off_t start)
{
    for (size_t done = 0; !file->status && done < count;) {
        const ssize_t more =
            pread(file->descriptor, (char *)bytes + done, count - done, start + (off_t)done);
        check_call(file, more >= 0 || errno == EINTR);
        if (more == 0)
            FAIL(file, EINVAL, "it is too short for a saved grid");
        done += more > 0 ? (size_t)more : 0;
    }
}

static void read_layers(void *cells, size_t first, size_t count, void *context)
{
    struct file *file = context;
    read_bytes(file, cells, count * (size_t)file->layer_bytes,
               file->array_start + (off_t)first * file->layer_bytes);
}

static void compare_fields(struct file *file, const struct header *saved, const struct header *own)
{
    static const char *const kinds[] = {"absent", "without INCR_GRID_PREVIOUS",
                                        "with INCR_GRID_PREVIOUS"};
    for (int number = 0; number < INCR_GRID_MAX_FIELDS; number++) {
        const struct saved_field *theirs = &saved->fields[number], *ours = &own->fields[number];
        if (theirs->levels > 2)
            FAIL(file, EINVAL, "its list of fields is damaged");
        else if (theirs->levels != ours->levels ||
                 strncmp(theirs->name, ours->name, sizeof ours->name) != 0)
            FAIL(file, EINVAL, "its field %d is \"%.55s\", %s, but the grid's is \"%s\", %s",
                 number, theirs->name, kinds[theirs->levels], ours->name, kinds[ours->levels]);
    }
}

static void compare_headers(struct file *file, const struct header *saved, const struct header *own)
{
    if (memcmp(saved->magic, MAGIC, sizeof MAGIC) != 0)
        FAIL(file, EINVAL, "it is not a saved grid");
    if (saved->version == __builtin_bswap64(FORMAT_VERSION))
        FAIL(file, EINVAL, "it was saved on a machine with the other byte order");
    if (saved->version != FORMAT_VERSION)
        FAIL(file, EINVAL, "it has format version %ju, and this library reads version %d",
             (uintmax_t)saved->version, FORMAT_VERSION);
    for (int axis = 0; axis < INCR_AXES; axis++)
        if (saved->size[axis] != own->size[axis])
            FAIL(file, EINVAL, "it has %ju cells along %c, but the grid has %ju",
                 (uintmax_t)saved->size[axis], "xyz"[axis], (uintmax_t)own -> size[axis]);
    if (saved->cell_bytes != own->cell_bytes)
        FAIL(file, EINVAL, "its cells have %ju bytes, but the grid's have %ju",
             (uintmax_t)saved->cell_bytes, (uintmax_t)own->cell_bytes);
    if (saved->state_bytes != own->state_bytes)
        FAIL(file, EINVAL, "it has %ju bytes of state, but %ju are asked for",
             (uintmax_t)saved->state_bytes, (uintmax_t)own->state_bytes);
    if (saved->steps > INT64_MAX / 2)
        FAIL(file, EINVAL, "its step count is damaged");
    compare_fields(file, saved, own);
}

/* Leaves the saved step count in `header`. */
static void open_save(struct file *file, const struct incr_grid *grid, const char *path,
                      struct header *header)
{
    struct header saved = {0};
    struct stat facts = {0};
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not block */
    check_call(file, file->descriptor >= 0 && fstat(file->descriptor, &facts) == 0);
    if (!S_ISREG(facts.st_mode))
        FAIL(file, EINVAL, "it is not a regular file");
    read_bytes(file, &saved, sizeof saved, 0);
    compare_headers(file, &saved, header);
    const off_t whole_bytes = state_start(grid, header) + (off_t)header->state_bytes;
    if (facts.st_size != whole_bytes)
        FAIL(file, EINVAL, "it has %jd bytes, but a whole save has %jd", (intmax_t)facts.st_size,
             (intmax_t)whole_bytes);
    header->steps = saved.steps;
}

/* Without a shared file system, some ranks may see no file there, or an old one. Returns whether
 * none sees any. */
static bool compare_ranks(struct file *file, const struct incr_grid *grid, uint64_t steps)
{
    const double absent = -1, own = file->status == -ENOENT ? absent : (double)steps;
    grid->numbers[incr_grid_rank()] = own;
    incr_world_share(grid->numbers, sizeof *grid->numbers);
    for (int rank = 0; rank < incr_grid_rank_count(); rank++) {
        if (grid->numbers[rank] == own)
            continue;
        file->status = own == absent ? 0 : file->status;
        FAIL(file, EINVAL, "ranks %d and %d do not see the same file", incr_grid_rank(), rank);
        return false;
    }
    return own == absent;
}

static void read_arrays(struct incr_grid *grid, const struct header *header, struct file *file)
{
    for (int field = 0; field < grid->fields.count; field++) {
        grid->fields.list[field].past = INCR_PAST_NONE;
        for (uint64_t level = 0; level < header->fields[field].levels; level++) {
            const int status = level == 0 ? incr_grid_fill_field(grid, field, read_layers, file)
                                          : incr_grid_fill_previous(grid, field, read_layers, file);
            if (status != 0)
                FAIL(file, -status, "its cells cannot be stored");
            file->array_start += array_bytes(&grid->geometry);
        }
        if (grid->fields.list[field].past == INCR_PAST_FILLED)
            grid->fields.list[field].past = INCR_PAST_STEPPED;
    }
}

static int agree_on_loading(const struct file *file, const char *path)
{
    return incr_world_agree(file->status, "cannot load a grid from %s: %s", path ? path : "",
                            file->problem);
}

int incr_grid_load(struct incr_grid *grid, const char *path, void *state, size_t state_bytes)
{
    struct header header = header_of(grid, state_bytes);
    struct file file = closed_file(grid);
    if (accepts(&file, path, state, state_bytes))
        open_save(&file, grid, path, &header);
    int status = compare_ranks(&file, grid, header.steps) ? -ENOENT : agree_on_loading(&file, path);
    if (status == 0) {
        read_arrays(grid, &header, &file);
        read_bytes(&file, state, state_bytes, state_start(grid, &header));
        status = agree_on_loading(&file, path);
        incr_ledger_fail(&grid->ledger, status);
        grid->step_offset = (int64_t)header.steps - (int64_t)grid->steps;
    }
    if (file.descriptor >= 0)
        close(file.descriptor);
    return status;
}
