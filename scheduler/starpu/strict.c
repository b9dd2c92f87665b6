/* What `incr run --strict` preloads. It ends a program whose StarPU has started without the policy
 * that STARPU_SCHED asked for, whatever the cause. The policy's library may be what did not load,
 * and the program's StarPU any version, so this depends on neither. */
#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int initialize_function(void *conf, int *argc, char ***argv);
__attribute__((visibility("default"))) initialize_function starpu_initialize;
__attribute__((visibility("default"))) int starpu_init(void *conf);

static bool is_asked_for;

/* Before the program can change the variable. */
__attribute__((constructor)) static void note_request(void)
{
    const char *name = getenv("STARPU_SCHED");
    is_asked_for = name && strcmp(name, "incremental") == 0;
}

static int note_starpu(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    *(const char **)path = object->dlpi_name;
    return strncmp(basename(object->dlpi_name), "libstarpu-1.", strlen("libstarpu-1.")) == 0;
}

/* An interpreter keeps StarPU out of RTLD_NEXT's sight. */
static void *starpu_function(const char *name)
{
    const char *path;
    void *function = dlsym(RTLD_NEXT, name);
    if (!function && dl_iterate_phdr(note_starpu, (void *)&path))
        function = dlsym(dlopen(path, RTLD_LAZY | RTLD_NOLOAD), name);
    return function;
}

/* In every version, a policy's struct starts with a function of its own. */
static bool runs_our_policy(void)
{
    void *const *(*policy_of)(unsigned context) =
        (void *const *(*)(unsigned))starpu_function("starpu_sched_ctx_get_sched_policy");
    void *const *policy = policy_of ? policy_of(0) : NULL;
    Dl_info owner;
    return policy && dladdr(*policy, &owner) &&
           strstr(basename(owner.dli_fname), "libstarpu-incremental.so");
}

int starpu_initialize(void *conf, int *argc, char ***argv)
{
    const int status = ((initialize_function *)starpu_function(__func__))(conf, argc, argv);
    if (status == 0 && is_asked_for && !runs_our_policy()) {
        fputs("starpu-incremental: stopping, since StarPU started with another policy\n", stderr);
        fflush(NULL);
        _Exit(EXIT_FAILURE); /* exit handlers would unload drivers under StarPU's workers */
    }
    return status;
}

int starpu_init(void *conf)
{
    return starpu_initialize(conf, NULL, NULL);
}
