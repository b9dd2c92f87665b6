#include "apps/incr/compare/workspace.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/incr/places.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void require_made(int result, const char *path)
{
    if (result != 0 && errno != EEXIST)
        incr_fail("cannot make %s: %s", path, strerror(errno));
}

static void make_folder(const char *parent, const char *name)
{
    char *path = incr_format("%s/%s", parent, name);
    require_made(mkdir(path, 0777), path);
    free(path);
}

/* Makes `folder`/`name` a link to the same name in `target_folder`. */
static void link_entry(const char *folder, const char *name, const char *target_folder)
{
    char *path = incr_format("%s/%s", folder, name);
    char *target = incr_format("%s/%s", target_folder, name);
    require_made(symlink(target, path), path);
    free(target);
    free(path);
}

/* XDG_CACHE_HOME outranks STARPU_HOME, so a user's setting has to be replaced as well. The
 * program's other caches, such as compiled kernels, stay in reach through links. */
static void link_other_caches(const char *root)
{
    const char *setting = getenv("XDG_CACHE_HOME");
    char *caches = setting ? realpath(setting, NULL) : NULL;
    DIR *listing = caches ? opendir(caches) : NULL;
    if (listing) {
        char *home = incr_format("%s/home", root);
        for (const struct dirent *entry; (entry = readdir(listing));) {
            if (entry->d_name[0] != '.')
                link_entry(home, entry->d_name, caches);
        }
        free(home);
        closedir(listing);
    }
    free(caches);
}

static char *make_root(const char *kept_folder)
{
    if (kept_folder)
        require_made(mkdir(kept_folder, 0777), kept_folder);
    char *template = incr_temporary_template();
    const char *folder = kept_folder ? kept_folder : mkdtemp(template);
    char *root = folder ? realpath(folder, NULL) : NULL;
    if (!root)
        incr_fail("cannot make %s: %s", kept_folder ? kept_folder : template, strerror(errno));
    free(template);
    if (!kept_folder)
        return root;

    /* We delete and overwrite files here, so the folder that the user named is not ours to use. */
    make_folder(root, "incr-compare");
    char *inner = incr_format("%s/incr-compare", root);
    free(root);
    return inner;
}

struct incr_workspace incr_workspace_open(const char *kept_folder)
{
    char *root = make_root(kept_folder);
    make_folder(root, "bus");
    make_folder(root, "home");
    link_other_caches(root);
    return (struct incr_workspace){
        .root = root,
        .temporary = !kept_folder,
        .stdout_path = incr_format("%s/stdout", root),
        .stderr_path = incr_format("%s/stderr", root),
    };
}

/* FNV-1a: a key may be too long for a file name, or hold slashes. */
static uint64_t hash(const char *key)
{
    uint64_t state = 0xcbf29ce484222325;
    for (; *key; key++)
        state = (state ^ (unsigned char)*key) * 0x100000001b3;
    return state;
}

void incr_workspace_select_models(const struct incr_workspace *workspace, const char *key,
                                  struct incr_environment *environment)
{
    char *models = key ? incr_format("%s/calibrated-%" PRIx64, workspace->root, hash(key))
                       : incr_format("%s/first", workspace->root);
    if (!key)
        incr_remove_tree(models);
    require_made(mkdir(models, 0777), models);
    link_entry(models, "bus", workspace->root);
    incr_environment_set(environment, "STARPU_PERF_MODEL_DIR", models);
    free(models);

    char *home = incr_format("%s/home", workspace->root);
    incr_environment_set(environment, "STARPU_HOME", home);
    if (getenv("XDG_CACHE_HOME"))
        incr_environment_set(environment, "XDG_CACHE_HOME", home);
    free(home);
    incr_environment_set(environment, "STARPU_PERF_MODEL_PATH", NULL);
    incr_environment_set(environment, "STARPU_BUS_CALIBRATE", NULL);
}

void incr_workspace_close(struct incr_workspace *workspace)
{
    if (workspace->temporary)
        incr_remove_tree(workspace->root);
    free(workspace->root);
    free(workspace->stdout_path);
    free(workspace->stderr_path);
}
