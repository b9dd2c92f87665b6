/* No program calls the policy's library, so a linker would drop it. pkg-config's flags add this
 * object, which refers to it. The linker's own options would do, but nvcc and cc spell them
 * differently. */
struct starpu_sched_policy;
extern struct starpu_sched_policy *starpu_get_sched_lib_policy(const char *name);

/* A constructor survives --gc-sections. */
__attribute__((constructor)) static void keep_policy(void)
{
    struct starpu_sched_policy *(*volatile reference)(const char *) = starpu_get_sched_lib_policy;
    (void)reference;
}
