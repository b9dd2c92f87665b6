#include "apps/incr/places.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Resolves the folder only: the name without a version is the one that outlives an upgrade. */
static char *find_in(const char *base, const char *folder, const char *subfolder, const char *name)
{
    char resolved[PATH_MAX];
    char *joined = incr_format("%s/%s/%s", base, folder, subfolder);
    char *path = realpath(joined, resolved) ? incr_format("%s/%s", resolved, name) : NULL;
    free(joined);
    if (path && access(path, R_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* Paths start from the program's own, so a build tree or a prefix still works after a move. */
char *incr_find_library(const char *name, const char *installed_folder)
{
    char bin[PATH_MAX];
    if (!realpath("/proc/self/exe", bin))
        incr_fail("cannot tell where incr is installed: /proc/self/exe: %s", strerror(errno));
    *basename(bin) = '\0';

    char *path = find_in(bin, ".libs", ".", name);
    if (!path)
        path = find_in(bin, INCR_BIN_TO_LIB, installed_folder, name);
    if (!path)
        incr_fail("cannot find %s in %s%s/%s: run 'make install' again", name, bin, INCR_BIN_TO_LIB,
                  installed_folder);
    return path;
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
