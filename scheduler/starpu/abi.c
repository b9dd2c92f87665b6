#include "scheduler/starpu/abi.h"

#include "scheduler/starpu/shell_word.h"
#include "scheduler/starpu/witness.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <starpu.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STARPU_FILE_PREFIX "libstarpu-1."
#define STRINGIFY(token) #token
#define TEXT_OF(macro) STRINGIFY(macro)
#define BUILT_FOR TEXT_OF(STARPU_MAJOR_VERSION) "." TEXT_OF(STARPU_MINOR_VERSION)

enum {
    POISON = 0xA5,
    /* Holds the starpu_conf of a StarPU built for several thousand workers. */
    PROBE_BYTES = 256 * 1024,
};

static const char *file_holding(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) ? info.dli_fname : "";
}

static bool is_starpu_file(const char *path)
{
    return strncmp(basename(path), STARPU_FILE_PREFIX, strlen(STARPU_FILE_PREFIX)) == 0;
}

/* The StarPU that `library` depends on, or with NULL the one that the main program sees. */
static const char *starpu_seen_by(const char *library)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return "";
    const char *path = file_holding(dlsym(handle, "starpu_get_version"));
    dlclose(handle);
    return path;
}

static const char *own_starpu(void)
{
    return starpu_seen_by(file_holding((const void *)own_starpu));
}

struct search {
    const char *own;
    const char *other;
};

static int note_other_starpu(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (is_starpu_file(object->dlpi_name) && strcmp(object->dlpi_name, search->own) != 0)
        search->other = object->dlpi_name;
    return search->other != NULL;
}

/* Loading us brings in the soname we were linked with, so another soname shows as a second one. */
static const char *other_starpu(void)
{
    struct search search = {.own = own_starpu()};
    dl_iterate_phdr(note_other_starpu, &search);
    return search.other;
}

static bool same_version(void)
{
    int major = 0;
    int minor = 0;
    int release = 0;
    starpu_get_version(&major, &minor, &release);
    return major == STARPU_MAJOR_VERSION && minor == STARPU_MINOR_VERSION;
}

/* StarPU's initialisers clear their whole struct, which shows how large it is over there. Only
 * starpu_init's thread comes here. */
static union {
    struct starpu_task task;
    struct starpu_codelet codelet;
    struct starpu_conf conf;
    unsigned char bytes[PROBE_BYTES];
} probe;

static void poison(size_t bytes)
{
    memset(probe.bytes, POISON, bytes + 1);
}

static bool cleared_exactly(size_t bytes)
{
    return probe.bytes[bytes - 1] != POISON && probe.bytes[bytes] == POISON;
}

static const char *find_layout_difference(void)
{
    poison(sizeof probe.task);
    starpu_task_init(&probe.task);
    if (!cleared_exactly(sizeof probe.task))
        return "its tasks have another size, as with another --enable-maxbuffers";
    if (probe.task.sched_ctx != STARPU_NMAX_SCHED_CTXS)
        return "it has another --enable-max-sched-ctxs";
    poison(sizeof probe.codelet);
    starpu_codelet_init(&probe.codelet);
    if (!cleared_exactly(sizeof probe.codelet))
        return "its codelets have another size, as with another --enable-maxcpus or "
               "--enable-maximplementations";
    poison(sizeof probe.conf);
    starpu_conf_init(&probe.conf);
    if (!cleared_exactly(sizeof probe.conf))
        return "it allows another number of workers";
    return NULL;
}

static bool same_simulation_setting(void)
{
    const bool simulates = dlsym(RTLD_DEFAULT, "starpu_pthread_wait_init") != NULL;
#ifdef STARPU_SIMGRID
    return simulates;
#else
    return !simulates;
#endif
}

static const char *find_difference(const char *program_starpu)
{
    if (strcmp(program_starpu, own_starpu()) != 0)
        return "it is another library";
    if (!same_version())
        return "it is another version";
    if (!same_simulation_setting())
        return "only one of them simulates";
    return find_layout_difference();
}

static void decline(const char *program_starpu, const char *difference)
{
    static atomic_bool said;
    if (atomic_exchange(&said, true))
        return;
    /* An interpreter does not link StarPU itself, so the library is what to build for. */
    char program[PATH_MAX];
    const bool linked =
        strcmp(program_starpu, starpu_seen_by(NULL)) == 0 && realpath("/proc/self/exe", program);
    fprintf(stderr,
            "starpu-incremental: not running: it was built for another StarPU (" BUILT_FOR
            ") than this program's, %s: %s.\n"
            "starpu-incremental: to build one that fits, run this in its source folder: "
            "scripts/setup --for ",
            program_starpu, difference);
    incr_print_shell_word(stderr, linked ? program : program_starpu);
    fputc('\n', stderr);
    incr_witness_declined();
    const char *strict = getenv("INCR_STRICT");
    if (strict && strcmp(strict, "1") == 0) {
        fputs("starpu-incremental: stopping, since INCR_STRICT is 1\n", stderr);
        exit(EXIT_FAILURE);
    }
}

bool incr_abi_matches(const void *caller)
{
    static atomic_bool passed;
    if (atomic_load(&passed))
        return true;
    const char *other = other_starpu();
    const char *program_starpu = other ? other : file_holding(caller);
    const char *difference = find_difference(program_starpu);
    if (difference)
        decline(program_starpu, difference);
    atomic_store(&passed, difference == NULL);
    return difference == NULL;
}

void incr_abi_warn_early(void)
{
    const char *other = other_starpu();
    if (other)
        decline(other, find_difference(other));
}
