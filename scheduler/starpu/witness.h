/* Tells a launcher which policy really ran, since StarPU falls back to another without failing.
 *
 * The launcher names an existing file in INCR_WITNESS_VARIABLE, and each process appends lines:
 *   declined                    the library was built for another StarPU
 *   started POLICY              StarPU initialised the policy
 *   ran POLICY CPUS DEVICES     the policy got its first task, with that many workers of each sort
 * This is private to the project, and may change. */
#ifndef INCR_STARPU_WITNESS_H
#define INCR_STARPU_WITNESS_H

#define INCR_WITNESS_VARIABLE "INCR_PRIVATE_WITNESS"

/* StarPU's own, which it reads before it loads a policy. With 0, its core splits recursive tasks;
 * otherwise only its own policies can. */
#define INCR_SPLITTER_VARIABLE "STARPU_RECURSIVE_TASK_SPLITTER_CALL_ON_SCHEDULER"

/* A task that is pinned to a worker escapes the policy, and does not count as its first. A piece of
 * a self-sizing loop is pinned by design, and counts by having this as its unused `tag_id`. */
#define INCR_WITNESS_LOOP_TAG 0x6c6f6f70U

struct starpu_sched_policy;

/* Returns the policy to give StarPU in place of `policy`. When a launcher is listening, that is a
 * copy that reports to it. Only the first policy of a process is followed: StarPU's main one. */
struct starpu_sched_policy *incr_witness_follow(struct starpu_sched_policy *policy);

/* Touches nothing of StarPU's. */
void incr_witness_declined(void);

#endif
