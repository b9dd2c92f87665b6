#include "config.h"

#include "apps/incr/environment.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/incr/places.h"
#include "scheduler/starpu/witness.h"

#include <starpu_config.h>
#include <stdlib.h>
#include <string.h>

void incr_environment_set(struct incr_environment *environment, const char *name, const char *value)
{
    environment->changes = environment->changes ? environment->changes : json_object();
    if (json_object_set_new_nocheck(environment->changes, name,
                                    value ? json_string_nocheck(value) : json_null()) != 0)
        incr_fail("out of memory");
}

const char *incr_environment_get(const struct incr_environment *environment, const char *name)
{
    const json_t *change = json_object_get(environment->changes, name);
    return change ? json_string_value(change) : getenv(name);
}

void incr_environment_free(struct incr_environment *environment)
{
    json_decref(environment->changes);
    environment->changes = NULL;
}

void incr_environment_append(struct incr_environment *environment, const char *name,
                             const char *path)
{
    if (strpbrk(path, strcmp(name, "LD_PRELOAD") == 0 ? " :" : ":"))
        incr_fail("%s cannot name '%s': move it to a path without spaces or colons", name, path);
    const char *others = incr_environment_get(environment, name);
    char *list = !others || !*others    ? incr_format("%s", path)
                 : strstr(others, path) ? incr_format("%s", others)
                                        : incr_format("%s:%s", others, path);
    incr_environment_set(environment, name, list);
    free(list);
}

void incr_environment_offer_policy(struct incr_environment *environment, const char *policy)
{
    const struct incr_place ours = incr_find_library("libstarpu-incremental.so", ".");
#ifdef INCR_NEEDS_PRELOAD
    /* StarPU 1.3 loads no plugin. The preloaded library watches StarPU's policies as well. */
    (void)policy;
    incr_environment_append(environment, "LD_PRELOAD", ours.path);
#else
    /* No LD_PRELOAD here: it would load StarPU into every shell and mpirun on the way. */
    incr_environment_set(environment, "STARPU_SCHED_LIB",
                         strcmp(policy, INCR_OUR_POLICY) == 0
                             ? ours.path
                             : incr_find_library("peers.so", PACKAGE).path);
#endif
#ifdef STARPU_RECURSIVE_TASKS
    if (strcmp(policy, INCR_OUR_POLICY) == 0)
        incr_environment_set(environment, INCR_SPLITTER_VARIABLE, "0");
#endif
}

bool incr_environment_enforce(struct incr_environment *environment, bool asked)
{
    if (asked)
        incr_environment_set(environment, "INCR_STRICT", "1");
    const char *strict = incr_environment_get(environment, "INCR_STRICT");
    if (strict && *strict && strcmp(strict, "0") != 0 && strcmp(strict, "1") != 0)
        incr_fail_usage("INCR_STRICT must be 1 or 0, not '%s'", strict);
    if (!strict || *strict != '1')
        return false;
    incr_environment_append(environment, "LD_PRELOAD",
                            incr_find_library("strict.so", PACKAGE).path);
    return true;
}

void incr_environment_select_policy(struct incr_environment *environment, const char *policy)
{
    incr_environment_offer_policy(environment, policy);
    incr_environment_set(environment, "STARPU_SCHED", policy);
    /* The cleaner copies tiles home from a device that is about to write them again. StarPU reads
     * this variable before it loads a policy, so the policy cannot set it. */
    if (!incr_environment_get(environment, "STARPU_MINIMUM_CLEAN_BUFFERS"))
        incr_environment_set(environment, "STARPU_MINIMUM_CLEAN_BUFFERS", "0");
}
