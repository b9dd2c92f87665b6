/* How StarPU finds the policy.
 *
 * StarPU 1.4 opens the library named by STARPU_SCHED_LIB and asks it for the policy. When we are
 * preloaded or linked, our constructor sets that variable. StarPU 1.3 has no such variable, so
 * there we must come before it in the search order and stand in for its own look-up. */
#include "scheduler/starpu/load.h"

#include "scheduler/starpu/abi.h"
#include "scheduler/starpu/policy.h"
#include "scheduler/starpu/witness.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_our_name(const char *name)
{
    return name && strcmp(name, INCR_POLICY_NAME) == 0;
}

struct starpu_sched_policy *starpu_get_sched_lib_policy(const char *name)
{
    if (!is_our_name(name) || !incr_abi_matches(__builtin_return_address(0)))
        return NULL;
#ifdef STARPU_RECURSIVE_TASKS
    if (starpu_get_env_number(INCR_SPLITTER_VARIABLE) != 0)
        fputs("starpu-incremental: this StarPU splits no recursive task under a policy from a "
              "library, unless " INCR_SPLITTER_VARIABLE "=0 is set\n",
              stderr);
#endif
    return incr_witness_follow(&incr_policy);
}

struct starpu_sched_policy **starpu_get_sched_lib_policies(void)
{
    static struct starpu_sched_policy *policies[] = {&incr_policy, NULL};
    return incr_abi_matches(__builtin_return_address(0)) ? policies : policies + 1;
}

#if STARPU_MAJOR_VERSION == 1 && STARPU_MINOR_VERSION < 4
typedef struct starpu_sched_policy *select_function(void *machine, const char *name);
INCR_EXPORT select_function _starpu_select_sched_policy;

struct starpu_sched_policy *_starpu_select_sched_policy(void *machine, const char *name)
{
    const void *caller = __builtin_return_address(0);
    /* A context that names no policy gets the one in STARPU_SCHED. */
    const bool ours = is_our_name(name && *name ? name : getenv("STARPU_SCHED"));
    if (ours && incr_abi_matches(caller))
        return incr_witness_follow(&incr_policy);

    select_function *select = (select_function *)dlsym(RTLD_NEXT, "_starpu_select_sched_policy");
    struct starpu_sched_policy *policy = select(machine, name);
    const bool watched = getenv(INCR_WITNESS_VARIABLE) && incr_abi_matches(caller);
    return watched ? incr_witness_follow(policy) : policy;
}
#endif

/* Someone else's plugin keeps its place, unless it is our policy that is asked for. Another copy
 * of this library does not: the kit reads its speeds from the copy that the program linked. */
static bool may_replace(const char *plugin)
{
    return *plugin == '\0' || is_our_name(getenv("STARPU_SCHED")) ||
           strstr(basename(plugin), "libstarpu-incremental.so");
}

__attribute__((constructor)) static void offer_policy(void)
{
    if (is_our_name(getenv("STARPU_SCHED")))
        incr_abi_warn_early();

    Dl_info self;
    if (!dladdr((const void *)offer_policy, &self))
        return;
    /* When StarPU is the one opening us the value is already right, and threads may be running. */
    const char *plugin = getenv("STARPU_SCHED_LIB");
    if (!plugin || (strcmp(plugin, self.dli_fname) != 0 && may_replace(plugin)))
        setenv("STARPU_SCHED_LIB", self.dli_fname, 1);
#ifdef STARPU_RECURSIVE_TASKS
    if (!plugin && is_our_name(getenv("STARPU_SCHED")))
        setenv(INCR_SPLITTER_VARIABLE, "0", 0);
#endif
}
