#include "codelets/grid/series.h"

#include "scheduler/file/file.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

/* ParaView chooses its reader by the ending before ".series". Version 5.11 knows only the second.
 */
const char *incr_series_name_frame(char frame[PATH_MAX], const char *path, size_t step)
{
    static const char *const endings[] = {".vtkhdf.series", ".hdf.series"};
    for (size_t i = 0; path && i < sizeof endings / sizeof *endings; i++) {
        const int stem = (int)strnlen(path, PATH_MAX) - (int)strlen(endings[i]);
        if (stem < 0 || strcmp(path + stem, endings[i]) != 0)
            continue;
        json_t *name = json_string(basename(path));
        json_decref(name);
        const int bytes = snprintf(frame, PATH_MAX, "%.*s.%06zu%.*s", stem, path, step,
                                   (int)(strrchr(endings[i], '.') - endings[i]), endings[i]);
        return bytes >= PATH_MAX ? "its name is too long" : name ? NULL : "its name is not UTF-8";
    }
    return "its name must end in .vtkhdf.series or .hdf.series";
}

/* Whether it is an earlier frame of this run, or of the one that it goes on from. */
static bool is_kept(const struct incr_grid *grid, json_t *entry)
{
    json_int_t step = 0, run = 0;
    return json_unpack(entry, "{s:I, s:I}", "step", &step, "run", &run) == 0 &&
           (size_t)step < incr_grid_step_count(grid) &&
           ((size_t)step < grid->history.inherited_steps || run == grid->history.run);
}

static int list_earlier_frames(json_t *entries, const struct incr_grid *grid, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT ? 0 : errno;
    json_t *old = json_loadf(file, 0, NULL), *old_entries = json_object_get(old, "files");
    int error = ferror(file) ? EIO : 0;
    for (size_t i = 0; i < json_array_size(old_entries); i++) {
        json_t *entry = json_array_get(old_entries, i);
        if (is_kept(grid, entry) && json_array_append(entries, entry) != 0)
            error = ENOMEM;
    }
    json_decref(old);
    fclose(file);
    return error;
}

int incr_series_add(const struct incr_grid *grid, const char *path, const char *frame, double time)
{
    struct incr_file file;
    int error = incr_file_reserve(&file, path);
    if (error)
        return error;
    json_t *list = json_pack("{s:s, s:[]}", "file-series-version", "1.0", "files");
    json_t *entries = json_object_get(list, "files");
    error = list_earlier_frames(entries, grid, path);
    json_t *entry =
        json_pack("{s:s, s:f, s:I, s:I}", "name", basename(frame), "time", time, "step",
                  (json_int_t)incr_grid_step_count(grid), "run", (json_int_t)grid->history.run);
    if (json_array_append_new(entries, entry) != 0 || json_dumpf(list, file.stream, JSON_INDENT(1)))
        error = errno ? errno : ENOMEM;
    json_decref(list);
    if (!error)
        return incr_file_commit(&file);
    incr_file_discard(&file);
    return error;
}
