#include "apps/common/folders.h"

#include "apps/common/memory.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct place {
    const char *variable, *below, *fix;
};

static const char move_both[] = "set XDG_CACHE_HOME to a folder that you can write, such as one "
                                "in the job's scratch space";

/* Each list is in the order of its owner's preference. */
static const struct place starpu_places[] = {
    {"STARPU_PERF_MODEL_DIR", "", "set STARPU_PERF_MODEL_DIR to a folder that you can write"},
    {"XDG_CACHE_HOME", "/.starpu/sampling", move_both},
    {"STARPU_HOME", "/.starpu/sampling", "set STARPU_HOME to a folder that you can write"},
    {"HOME", "/.starpu/sampling", move_both},
    {0},
};
static const struct place pocl_places[] = {
    {"POCL_CACHE_DIR", "", "set POCL_CACHE_DIR to a folder that you can write"},
    {"XDG_CACHE_HOME", "/pocl/kcache", move_both},
    {"HOME", "/.cache/pocl/kcache", move_both},
    {0},
};

/* Returns 0 if files can be made in the folder, once it has been made itself, or else errno. */
static int write_error(const char *folder)
{
    char *copy = incr_format("%s", folder), *path = copy;
    while (access(path, F_OK) != 0 && errno == ENOENT && strcmp(path, ".") != 0)
        path = dirname(path);
    char *inside = incr_format("%s/.", path);
    const int error = access(inside, W_OK | X_OK) == 0 ? 0 : errno;
    free(inside);
    free(copy);
    return error;
}

/* Returns NULL if no variable is set, and the owner uses the temporary folder. */
static char *choose_folder(const struct place *places, const char **fix)
{
    for (const struct place *place = places; place->variable; place++) {
        const char *value = getenv(place->variable);
        if (value && (*value || *place->below)) {
            *fix = place->fix;
            return incr_format("%s%s", value, place->below);
        }
    }
    return NULL;
}

/* StarPU needs to write nothing if it finds this host's bus measured, with the same devices. */
static bool may_know_bus(const char *folder)
{
    if (getenv("STARPU_PERF_MODEL_PATH") || getenv("STARPU_MPI_HOSTNAMES"))
        return true;
    char own_name[HOST_NAME_MAX + 1] = "";
    gethostname(own_name, HOST_NAME_MAX);
    own_name[strcspn(own_name, ".")] = '\0';
    const char *given = getenv("STARPU_HOSTNAME");
    char *record = incr_format("%s/bus/%s.config", folder, given && *given ? given : own_name);
    const bool found = access(record, R_OK) == 0;
    free(record);
    return found;
}

struct incr_folder_fault incr_starpu_folder_fault(void)
{
    struct incr_folder_fault fault = {0};
    char *folder = choose_folder(starpu_places, &fault.fix);
    if (!folder)
        return fault;
    char *bus = incr_format("%s/bus", folder);
    const int error = write_error(bus);
    if (error) {
        fault.is_fatal = !may_know_bus(folder);
        fault.cause =
            incr_format("StarPU cannot write to %s (%s), %s", folder, strerror(error),
                        fault.is_fatal ? "where it must keep its measurements of this machine"
                                       : "and aborts if it has a new measurement to keep there");
    }
    free(bus);
    free(folder);
    return fault;
}

struct incr_folder_fault incr_pocl_folder_fault(void)
{
    struct incr_folder_fault fault = {0};
    char *folder = choose_folder(pocl_places, &fault.fix);
    const int error = folder ? write_error(folder) : 0;
    if (error) {
        fault.is_fatal = true;
        fault.cause = incr_format("PoCL cannot write to %s (%s), where it must compile kernels",
                                  folder, strerror(error));
    }
    free(folder);
    return fault;
}
