/* The table of hooks that StarPU calls. */
#ifndef INCR_STARPU_POLICY_H
#define INCR_STARPU_POLICY_H

#include <starpu.h>

#define INCR_POLICY_NAME "incremental"

extern struct starpu_sched_policy incr_policy;

#endif
