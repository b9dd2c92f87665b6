#include "config.h"

#include "apps/incr/places.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <errno.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct incr_place incr_place(const char *format, ...)
{
    struct incr_place place;
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(place.path, sizeof place.path, format, values);
    va_end(values);
    if (length >= PATH_MAX)
        incr_fail("%s...: %s", place.path, strerror(ENAMETOOLONG));
    return place;
}

/* The first of two folders that holds `name`, or "". Paths start from the program's own, so a build
 * tree or a prefix still works after a move. */
static struct incr_place find_folder(const char *name, const char *built, const char *installed)
{
    struct incr_place bin, folder;
    if (!realpath("/proc/self/exe", bin.path))
        incr_fail("cannot tell where incr is installed: /proc/self/exe: %s", strerror(errno));
    *basename(bin.path) = '\0';
    for (int i = 0; i < 2; i++)
        if (realpath(incr_place("%s%s", bin.path, i ? installed : built).path, folder.path) &&
            access(incr_place("%s/%s", folder.path, name).path, R_OK) == 0)
            return folder;
    return (struct incr_place){""};
}

/* Only the folder is resolved: the name without a version is the one that outlives an upgrade. A
 * distribution has that name only with the headers. */
struct incr_place incr_find_library(const char *name, const char *installed_folder)
{
    const struct incr_place installed = incr_place("%s/%s", INCR_BIN_TO_LIB, installed_folder);
    for (int i = 0; i < 2; i++) {
        const struct incr_place file = incr_place("%s%s", name, i ? "." INCR_SOVERSION : "");
        const struct incr_place folder = find_folder(file.path, ".libs", installed.path);
        if (*folder.path)
            return incr_place("%s/%s", folder.path, file.path);
    }
    incr_fail("cannot find %s in %s beside incr: run 'make install' again", name, installed.path);
}

struct incr_place incr_find_python_site(void)
{
    return find_folder("starpu_incremental", "site-packages", INCR_BIN_TO_PYTHON);
}

struct incr_place incr_make_folder(const char *path)
{
    struct incr_place partial = incr_place("%s/", path), absolute;
    for (char *slash = partial.path; *path && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(partial.path, 0777) != 0 && errno != EEXIST)
            incr_fail("cannot make the folder %s: %s", partial.path, strerror(errno));
    }
    if (!realpath(*path ? partial.path : path, absolute.path))
        incr_fail("cannot use the folder '%s': %s", path, strerror(errno));
    return absolute;
}

char *incr_temporary_template(void)
{
    /* The path must still hold after the program changes its working folder. */
    const char *folder = getenv("TMPDIR");
    char resolved[PATH_MAX];
    if (!folder || !*folder)
        folder = P_tmpdir;
    return incr_format("%s/incr-XXXXXX", realpath(folder, resolved) ? resolved : folder);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    if (remove(path) != 0)
        incr_warn("cannot remove %s: %s", path, strerror(errno));
    return 0;
}

void incr_remove_tree(const char *path)
{
    enum {
        MAX_OPEN_FOLDERS = 16
    };
    nftw(path, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
