/* A private plugin that hands StarPU 1.4 its own policies back, with a witness attached. This is
 * how `incr compare` knows that a peer really ran. It is apart from our policy's library, which
 * has no business with other policies. */
#include "scheduler/starpu/abi.h"
#include "scheduler/starpu/load.h"
#include "scheduler/starpu/witness.h"

#include <starpu.h>
#include <string.h>

struct starpu_sched_policy *starpu_get_sched_lib_policy(const char *name)
{
    if (!incr_abi_matches(__builtin_return_address(0)))
        return NULL;
    struct starpu_sched_policy **policy = starpu_sched_get_predefined_policies();
    while (*policy && strcmp(name, (*policy)->policy_name) != 0)
        policy++;
    return incr_witness_follow(*policy);
}
