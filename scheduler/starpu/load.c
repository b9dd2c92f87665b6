/* How StarPU finds the policy. */
#include "scheduler/starpu/policy.h"

#include <string.h>

__attribute__((visibility("default"))) struct starpu_sched_policy *
starpu_get_sched_lib_policy(const char *name)
{
    return strcmp(name, INCR_POLICY_NAME) == 0 ? &incr_policy : NULL;
}
