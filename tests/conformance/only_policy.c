/* Preloaded into StarPU's tests/sched_policies, which try each built-in policy that has the name in
 * STARPU_SCHED, and so would try none. The variable overrides the entry that they pass on. */
#include <starpu.h>
#include <stdlib.h>

struct starpu_sched_policy **starpu_sched_get_predefined_policies(void)
{
    static struct starpu_sched_policy policy;
    static struct starpu_sched_policy *policies[] = {&policy, NULL};
    policy.policy_name = getenv("STARPU_SCHED");
    return policies;
}
