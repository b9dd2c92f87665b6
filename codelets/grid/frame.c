/* Writes a frame: an HDF5 file with a dataset for each field, and a VTKHDF image that refers to
 * them.
 *
 * Rank 0 has HDF5 lay the file out in memory, with holes for the cells, which each rank then fills
 * with its tiles. HDF5 itself never writes to the disk: after a failed write it cannot close the
 * file, and with several ranks it waits for ever. */
#include "config.h"

#include "codelets/grid/cells.h"
#include "codelets/grid/draft.h"
#include "codelets/grid/format.h"
#include "codelets/grid/series.h"

#include <errno.h>

#ifdef INCR_HAVE_HDF5

#include <hdf5.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

struct writing {
    const struct incr_grid *grid;
    struct incr_draft draft;
    hid_t type;                           /* of a cell */
    haddr_t starts[INCR_GRID_MAX_FIELDS]; /* of each field's cells in the file */
    int field;                            /* that is being written */
};

/* Takes what an HDF5 call returned, and returns it. */
static hid_t check(struct writing *job, hid_t result)
{
    incr_problem_check(&job->draft.problem, result >= 0);
    return result;
}

static bool is_output(const struct incr_field *field)
{
    return !(field->flags & INCR_GRID_NO_OUTPUT);
}

/* HDF5 lists the slowest axis first. */
static void reverse(const int64_t *along_axes, int axes, hsize_t *list)
{
    for (int axis = 0; axis < axes; axis++)
        list[axes - 1 - axis] = (hsize_t)along_axes[axis];
}

struct dataset_name {
    char path[sizeof "/fields/" + 3 * INCR_GRID_MAX_NAME_BYTES];
};

/* With #XX for what HDF5 would take for a path or a pattern. */
static struct dataset_name name_dataset(const struct incr_field *field)
{
    struct dataset_name name = {"/fields/"};
    char *end = strchr(name.path, '\0');
    for (const char *next = field->name; *next; next++) {
        const bool is_special = strchr("/%#", *next) || strcmp(field->name, ".") == 0;
        end += is_special ? sprintf(end, "#%02X", *next) : sprintf(end, "%c", *next);
    }
    return name;
}

static hid_t whole_space(const struct incr_geometry *geometry)
{
    hsize_t size[INCR_AXES];
    reverse(geometry->size, geometry->dimensions, size);
    return H5Screate_simple(geometry->dimensions, size, NULL);
}

static void add_dataset(struct writing *job, hid_t file, int field)
{
    const struct dataset_name name = name_dataset(&job->grid->fields.list[field]);
    const hid_t space = whole_space(&job->grid->geometry), options = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(options, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(options, H5D_FILL_TIME_NEVER);
    const hid_t dataset =
        H5Dcreate2(file, name.path, job->type, space, H5P_DEFAULT, options, H5P_DEFAULT);
    job->starts[field] = H5Dget_offset(dataset);
    incr_problem_check(&job->draft.problem, job->starts[field] != HADDR_UNDEF);
    check(job, H5Dclose(dataset));
    H5Pclose(options);
    H5Sclose(space);
}

/* A `count` of 0 is one value that is no list. */
static void write_attribute(struct writing *job, hid_t group, const char *name, hid_t type,
                            hsize_t count, const void *values)
{
    const hid_t space = count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(group, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    check(job, H5Awrite(attribute, type, values));
    H5Aclose(attribute);
    H5Sclose(space);
}

static hid_t create_group(struct writing *job, hid_t parent, const char *name)
{
    return check(job, H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

/* The image has a point at each cell's centre. But VTK 9.1 and ParaView 5.11 crash on a flat image,
 * so an axis with one cell has a point on each of its faces. Both show the same stored cells. */
static void add_view(struct writing *job, hid_t points, const struct incr_field *field)
{
    const struct incr_geometry *geometry = &job->grid->geometry;
    const struct dataset_name name = name_dataset(field);
    hsize_t count[INCR_AXES], sides[INCR_AXES], first[INCR_AXES];
    reverse(geometry->size, INCR_AXES, count);
    unsigned flat_axes = 0;
    for (int i = 0; i < INCR_AXES; i++) {
        flat_axes |= (unsigned)(count[i] == 1) << i;
        sides[i] = count[i] + (count[i] == 1);
    }
    const hid_t cells = whole_space(geometry), space = H5Screate_simple(INCR_AXES, sides, NULL);
    const hid_t options = H5Pcreate(H5P_DATASET_CREATE);
    for (unsigned face = 0; face < 1 << INCR_AXES; face++) {
        for (int i = 0; i < INCR_AXES; i++)
            first[i] = face >> i & 1;
        if (!(face & ~flat_axes) &&
            H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, count, NULL) >= 0)
            check(job, H5Pset_virtual(options, space, ".", name.path, cells));
    }
    check(job, H5Dclose(H5Dcreate2(points, basename(name.path), job->type, space, H5P_DEFAULT,
                                   options, H5P_DEFAULT)));
    H5Pclose(options);
    H5Sclose(space);
    H5Sclose(cells);
}

static void add_image(struct writing *job, hid_t file)
{
    const struct incr_grid *grid = job->grid;
    int64_t extent[INCR_AXES][2] = {0};
    double origin[INCR_AXES];
    for (int axis = 0; axis < INCR_AXES; axis++) {
        const bool is_flat = grid->geometry.size[axis] == 1;
        extent[axis][1] = grid->geometry.size[axis] - !is_flat;
        origin[axis] = grid->origin[axis] - is_flat * grid->spacing[axis] / 2;
    }
    const hid_t image = create_group(job, file, "VTKHDF"), text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, strlen("ImageData"));
    H5Tset_strpad(text, H5T_STR_NULLPAD);
    write_attribute(job, image, "Type", text, 0, "ImageData");
    write_attribute(job, image, "Version", H5T_NATIVE_INT64, 2, (int64_t[]){1, 0});
    write_attribute(job, image, "WholeExtent", H5T_NATIVE_INT64, 6, extent);
    write_attribute(job, image, "Origin", H5T_NATIVE_DOUBLE, 3, origin);
    write_attribute(job, image, "Spacing", H5T_NATIVE_DOUBLE, 3, grid->spacing);
    write_attribute(job, image, "Direction", H5T_NATIVE_DOUBLE, 9,
                    (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1});
    const hid_t points = create_group(job, image, "PointData");
    for (int field = 0; field < grid->fields.count; field++)
        if (is_output(&grid->fields.list[field]))
            add_view(job, points, &grid->fields.list[field]);
    H5Gclose(points);
    H5Gclose(image);
    H5Tclose(text);
}

static void lay_out(struct writing *job, int memory, double time)
{
    const struct incr_grid *grid = job->grid;
    job->type = grid->geometry.cell_bytes == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    char path[sizeof "/proc/self/fd/2147483647"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", memory);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_stdio(access); /* the default driver looks for the file's true name */
    const hid_t file = check(job, H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    H5Pclose(access);
    write_attribute(job, file, "time", H5T_NATIVE_DOUBLE, 0, &time);
    write_attribute(job, file, "step", H5T_NATIVE_UINT64, 0,
                    &(uint64_t){incr_grid_step_count(grid)});
    H5Gclose(create_group(job, file, "fields"));
    for (int field = 0; field < grid->fields.count; field++)
        if (is_output(&grid->fields.list[field]))
            add_dataset(job, file, field);
    add_image(job, file);
    check(job, H5Fclose(file));
}

/* Copies all but the holes. Its pages reach into the cells, so they must be on the disk before
 * another machine writes those. */
static void copy_layout(struct incr_draft *draft, int memory)
{
    incr_problem_check(&draft->problem,
                       ftruncate(draft->descriptor, lseek(memory, 0, SEEK_END)) == 0);
    for (off_t at = 0; !draft->problem.status && (at = lseek(memory, at, SEEK_DATA)) >= 0;) {
        char page[4096];
        const ssize_t count = pread(memory, page, sizeof page, at);
        incr_problem_check(&draft->problem, count > 0);
        incr_draft_write(draft, page, (size_t)count, at);
        at += count;
    }
    incr_problem_check(&draft->problem, errno == ENXIO);
    incr_draft_flush(draft);
}

static void write_layout(struct writing *job, double time)
{
    const struct incr_grid *grid = job->grid;
    double most_bytes = 1 << 16;
    for (int field = 0; field < grid->fields.count; field++)
        if (is_output(&grid->fields.list[field]))
            most_bytes += incr_grid_bytes(&grid->geometry) / grid->fields.count;
    /* The limit on a file's size holds in memory too, and HDF5 must not meet it. */
    const int memory = memfd_create("frame", MFD_CLOEXEC);
    incr_problem_check(&job->draft.problem,
                       memory >= 0 && ftruncate(memory, (off_t)most_bytes) == 0);
    if (!job->draft.problem.status) {
        H5E_BEGIN_TRY lay_out(job, memory, time);
        H5E_END_TRY;
        copy_layout(&job->draft, memory);
    }
    if (memory >= 0)
        close(memory);
}

static void write_part(void *cells, const struct incr_region *part, void *context)
{
    struct writing *job = context;
    for (struct incr_run run = {0}; incr_next_run(&job->grid->geometry, part, &run);)
        incr_draft_write(&job->draft, (const char *)cells + run.in_part, run.bytes,
                         (off_t)job->starts[job->field] + run.in_array);
}

static void write_file(struct writing *job, double time)
{
    const struct incr_grid *grid = job->grid;
    struct incr_problem *problem = &job->draft.problem;
    if (grid->team.rank == 0)
        write_layout(job, time);
    if (incr_team_status(&grid->team, problem->status) != 0)
        return;
    incr_team_spread(&grid->team, job->starts, sizeof job->starts);
    for (job->field = 0; !problem->status && job->field < grid->fields.count; job->field++)
        if (is_output(&grid->fields.list[job->field]))
            incr_problem_check(problem, incr_cells_pass(grid, job->field, incr_parity(grid),
                                                        STARPU_R, write_part, job));
}

int incr_grid_write_frame(struct incr_grid *grid, const char *path, double time)
{
    int status = incr_cells_await(grid);
    if (status != 0)
        return status;
    struct writing job = {.grid = grid, .draft.team = &grid->team};
    char frame[PATH_MAX] = "";
    const char *mistake = grid->team.rank > 0 ? NULL
                          : !isfinite(time)
                              ? "`time` is not finite"
                              : incr_series_name_frame(frame, path, incr_grid_step_count(grid));
    if (mistake)
        incr_problem_note(&job.draft.problem, EINVAL, "%s", mistake);
    if (incr_draft_begin(&job.draft, frame))
        write_file(&job, time);
    status = incr_draft_end(&job.draft, "write a frame of", path);
    if (status != 0)
        return status;
    const int error = grid->team.rank == 0 ? incr_series_add(grid, path, frame, time) : 0;
    return incr_team_agree(&grid->team, -error, "cannot write %s: %s", path, strerror(error));
}

#else

int incr_grid_write_frame(struct incr_grid *grid, const char *path, double time)
{
    (void)path, (void)time;
    return incr_team_agree(&grid->team, -ENOSYS, "incr_grid_write_frame: this build has no HDF5");
}

#endif
