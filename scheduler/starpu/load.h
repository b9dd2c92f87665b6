/* What StarPU 1.4 looks for in the library named by STARPU_SCHED_LIB. */
#ifndef INCR_STARPU_LOAD_H
#define INCR_STARPU_LOAD_H

#define INCR_EXPORT __attribute__((visibility("default")))

struct starpu_sched_policy;

/* NULL for a name that the library does not have, or a caller that is not our StarPU. */
INCR_EXPORT struct starpu_sched_policy *starpu_get_sched_lib_policy(const char *name);

/* The NULL-terminated list that STARPU_SCHED=help prints. */
INCR_EXPORT struct starpu_sched_policy **starpu_get_sched_lib_policies(void);

#endif
