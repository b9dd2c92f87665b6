/* Writes a frame: an HDF5 file with a dataset for each field, and a VTKHDF image that refers to
 * them.
 *
 * Rank 0 first lays the whole file out alone, and then each rank adds its tiles. Parallel HDF5
 * waits for ever if one rank fails to write metadata, and this way it has none to write. */
#include "config.h"

#include "codelets/grid/cells.h"
#include "codelets/grid/draft.h"
#include "codelets/grid/series.h"

#include <errno.h>

#ifdef INCR_HAVE_HDF5

#include <fcntl.h>
#include <hdf5.h>
#include <math.h>

struct writing {
    const struct incr_grid *grid;
    struct incr_draft draft;
    hid_t type;    /* of a cell */
    hid_t dataset; /* that is being written */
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

static void write_part(void *cells, const struct incr_region *part, void *context)
{
    struct writing *job = context;
    const struct incr_geometry *geometry = &job->grid->geometry;
    if (job->draft.problem.status)
        return;
    hsize_t first[INCR_AXES], count[INCR_AXES];
    reverse(part->first, geometry->dimensions, first);
    reverse(part->count, geometry->dimensions, count);
    const hid_t in_file = H5Dget_space(job->dataset);
    const hid_t in_memory = H5Screate_simple(geometry->dimensions, count, NULL);
    check(job, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first, NULL, count, NULL));
    errno = 0;
    check(job, H5Dwrite(job->dataset, job->type, in_memory, in_file, H5P_DEFAULT, cells));
    H5Sclose(in_memory);
    H5Sclose(in_file);
}

/* A rank that has failed still makes the calls that all must make together. */
static void write_field(struct writing *job, hid_t file, int field)
{
    const struct incr_grid *grid = job->grid;
    const struct dataset_name name = name_dataset(&grid->fields.list[field]);
    job->dataset = check(job, H5Dopen2(file, name.path, H5P_DEFAULT));
    incr_problem_check(&job->draft.problem,
                       incr_cells_pass(grid, field, incr_parity(grid), STARPU_R, write_part, job));
    check(job, H5Dclose(job->dataset));
}

static void add_dataset(struct writing *job, hid_t file, const struct incr_field *field)
{
    const struct dataset_name name = name_dataset(field);
    const hid_t space = whole_space(&job->grid->geometry), options = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(options, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(options, H5D_FILL_TIME_NEVER);
    check(job, H5Dclose(H5Dcreate2(file, name.path, job->type, space, H5P_DEFAULT, options,
                                   H5P_DEFAULT)));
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

/* Makes the file alone, or opens it with the other ranks. */
static hid_t open_file(struct writing *job, bool is_new)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_sieve_buf_size(access, 0); /* so that a write fails at once, and not at the close */
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    H5Pset_file_locking(access, false, true); /* the draft is ours, and clusters may lack locks */
#endif
#ifdef INCR_HAVE_MPI
    const struct incr_team *team = &job->grid->team;
    if (!is_new && team->count > 1)
        check(job, H5Pset_fapl_mpio(access, MPI_Comm_f2c(team->communicator), MPI_INFO_NULL));
#endif
    errno = 0;
    const hid_t file =
        check(job, is_new ? H5Fcreate(job->draft.path, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                          : H5Fopen(job->draft.path, H5F_ACC_RDWR, access));
    H5Pclose(access);
    return file;
}

static void lay_out(struct writing *job, double time)
{
    const struct incr_grid *grid = job->grid;
    const hid_t file = open_file(job, true);
    write_attribute(job, file, "time", H5T_NATIVE_DOUBLE, 0, &time);
    write_attribute(job, file, "step", H5T_NATIVE_UINT64, 0,
                    &(uint64_t){incr_grid_step_count(grid)});
    H5Gclose(create_group(job, file, "fields"));
    for (int field = 0; field < grid->fields.count; field++)
        if (is_output(&grid->fields.list[field]))
            add_dataset(job, file, &grid->fields.list[field]);
    add_image(job, file);
    check(job, H5Fclose(file));
}

static void write_file(struct writing *job, double time)
{
    const struct incr_grid *grid = job->grid;
    job->type = grid->geometry.cell_bytes == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    if (grid->team.rank == 0)
        lay_out(job, time);
    if (incr_team_status(&grid->team, job->draft.problem.status) != 0)
        return;
    const hid_t file = open_file(job, false);
    for (int field = 0; field < grid->fields.count; field++)
        if (is_output(&grid->fields.list[field]))
            write_field(job, file, field);
    check(job, H5Fclose(file));
}

/* HDF5 cannot close a file that it failed to extend, so the room is tried first. */
static bool can_write(struct writing *job)
{
    const struct incr_grid *grid = job->grid;
    const double header_bytes = 1 << 16;
    double bytes = header_bytes;
    for (int field = 0; field < grid->fields.count; field++)
        if (is_output(&grid->fields.list[field]))
            bytes += incr_grid_bytes(&grid->geometry) / grid->fields.count;
    if (grid->team.rank == 0 && fallocate(job->draft.descriptor, 0, 0, (off_t)bytes) != 0)
        incr_problem_check(&job->draft.problem,
                           errno != ENOSPC && errno != EDQUOT && errno != EFBIG);
    if (grid->team.count > 1 && !incr_draft_suits_mpi(&job->draft))
        incr_problem_note(&job->draft.problem, EINVAL,
                          "MPI-IO needs a path with no colon, and of under 200 bytes");
    return incr_team_status(&grid->team, job->draft.problem.status) == 0;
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
    if (incr_draft_begin(&job.draft, frame) && can_write(&job)) {
        H5E_BEGIN_TRY write_file(&job, time);
        H5E_END_TRY;
    }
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
