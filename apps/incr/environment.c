#include "config.h"

#include "apps/incr/environment.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/incr/places.h"

#include <stdlib.h>
#include <string.h>

#define POLICY_LIBRARY "libstarpu-incremental.so"

void incr_environment_set(struct incr_environment *environment, const char *name, const char *value)
{
    struct incr_variable *changes =
        reallocarray(environment->changes, environment->count + 1, sizeof *changes);
    if (!changes)
        incr_fail("out of memory");
    changes[environment->count++] = (struct incr_variable){
        .name = incr_format("%s", name),
        .value = value ? incr_format("%s", value) : NULL,
    };
    environment->changes = changes;
}

const char *incr_environment_get(const struct incr_environment *environment, const char *name)
{
    for (size_t i = environment->count; i-- > 0;) {
        if (strcmp(environment->changes[i].name, name) == 0)
            return environment->changes[i].value;
    }
    return getenv(name);
}

void incr_environment_free(struct incr_environment *environment)
{
    for (size_t i = 0; i < environment->count; i++) {
        free(environment->changes[i].name);
        free(environment->changes[i].value);
    }
    free(environment->changes);
    *environment = (struct incr_environment){0};
}

#ifdef INCR_NEEDS_PRELOAD
/* StarPU 1.3 loads no plugin. The preloaded library watches StarPU's policies as well as ours. */
static void load_policy(struct incr_environment *environment, const char *policy)
{
    (void)policy;
    char *library = incr_find_library(POLICY_LIBRARY, ".");
    if (strpbrk(library, " :"))
        incr_fail("LD_PRELOAD cannot name '%s': move it to a path without spaces or colons",
                  library);
    const char *others = incr_environment_get(environment, "LD_PRELOAD");
    char *list = !others || !*others       ? incr_format("%s", library)
                 : strstr(others, library) ? incr_format("%s", others)
                                           : incr_format("%s:%s", others, library);
    incr_environment_set(environment, "LD_PRELOAD", list);
    free(list);
    free(library);
}
#else
/* No LD_PRELOAD here: it would load StarPU into every shell and mpirun on the way. */
static void load_policy(struct incr_environment *environment, const char *policy)
{
    char *library = strcmp(policy, INCR_OUR_POLICY) == 0 ? incr_find_library(POLICY_LIBRARY, ".")
                                                         : incr_find_library("peers.so", PACKAGE);
    incr_environment_set(environment, "STARPU_SCHED_LIB", library);
    free(library);
}
#endif

void incr_environment_offer_policy(struct incr_environment *environment)
{
    load_policy(environment, INCR_OUR_POLICY);
}

void incr_environment_select_policy(struct incr_environment *environment, const char *policy)
{
    load_policy(environment, policy);
    incr_environment_set(environment, "STARPU_SCHED", policy);
    /* The cleaner copies tiles home from a device that is about to write them again. StarPU reads
     * this variable before it loads a policy, so the policy cannot set it. */
    if (!incr_environment_get(environment, "STARPU_MINIMUM_CLEAN_BUFFERS"))
        incr_environment_set(environment, "STARPU_MINIMUM_CLEAN_BUFFERS", "0");
}
