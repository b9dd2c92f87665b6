/* How StarPU finds the policy. */
#include "scheduler/starpu/policy.h"
#include "scheduler/starpu/witness.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static struct starpu_sched_policy *find_policy(const char *name)
{
    if (strcmp(name, INCR_POLICY_NAME) == 0)
        return &incr_policy;
    struct starpu_sched_policy **policy = starpu_sched_get_predefined_policies();
    while (*policy && strcmp(name, (*policy)->policy_name) != 0)
        policy++;
    return *policy;
}

__attribute__((visibility("default"))) struct starpu_sched_policy *
starpu_get_sched_lib_policy(const char *name)
{
    return incr_witness_follow(find_policy(name));
}

__attribute__((constructor)) static void offer_policy(void)
{
    Dl_info self;
    if (dladdr(&incr_policy, &self))
        setenv("STARPU_SCHED_LIB", self.dli_fname, 0);
}
