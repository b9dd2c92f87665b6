#include "apps/incr/compare/workspace.h"

#include "apps/common/error.h"
#include "apps/incr/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Makes `folder`/`name` a link to the same name in `target_folder`. */
static void link_entry(const char *folder, const char *name, const char *target_folder)
{
    const struct incr_place link = incr_place("%s/%s", folder, name);
    if (symlink(incr_place("%s/%s", target_folder, name).path, link.path) != 0 && errno != EEXIST)
        incr_fail("cannot make %s: %s", link.path, strerror(errno));
}

struct incr_place incr_workspace_open(const char *kept_folder)
{
    /* We delete and overwrite files here, so the folder that the user named is not ours to use. */
    const char *parent = kept_folder ? kept_folder : incr_scratch_open(incr_temporary_template());
    const struct incr_place root = incr_make_folder(incr_place("%s/incr-compare", parent).path);
    const struct incr_place home = incr_make_folder(incr_place("%s/home", root.path).path);
    incr_make_folder(incr_place("%s/bus", root.path).path);

    /* XDG_CACHE_HOME outranks STARPU_HOME, so a user's setting has to be replaced as well. The
     * program's other caches, such as compiled kernels, stay in reach through links. */
    const char *setting = getenv("XDG_CACHE_HOME");
    char caches[PATH_MAX];
    DIR *listing = setting && realpath(setting, caches) ? opendir(caches) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            link_entry(home.path, entry->d_name, caches);
    if (listing)
        closedir(listing);
    return root;
}

/* FNV-1a: a key may be too long for a file name, or hold slashes. */
static uint64_t hash(const char *key)
{
    uint64_t state = 0xcbf29ce484222325;
    for (; *key; key++)
        state = (state ^ (unsigned char)*key) * 0x100000001b3;
    return state;
}

void incr_workspace_select_models(const char *root, const char *key,
                                  struct incr_environment *environment)
{
    const struct incr_place home = incr_place("%s/home", root);
    const struct incr_place models =
        key ? incr_place("%s/calibrated-%" PRIx64, root, hash(key)) : incr_place("%s/first", root);
    if (!key)
        incr_remove_tree(models.path);
    link_entry(incr_make_folder(models.path).path, "bus", root);
    incr_environment_set(environment, "STARPU_PERF_MODEL_DIR", models.path);
    incr_environment_set(environment, "STARPU_HOME", home.path);
    if (getenv("XDG_CACHE_HOME"))
        incr_environment_set(environment, "XDG_CACHE_HOME", home.path);
    incr_environment_set(environment, "STARPU_PERF_MODEL_PATH", NULL);
    incr_environment_set(environment, "STARPU_BUS_CALIBRATE", NULL);
}
