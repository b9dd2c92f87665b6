#include "apps/common/runtime.h"

#include "apps/common/clock.h"
#include "apps/common/data.h"
#include "apps/common/error.h"
#include "apps/common/output.h"
#include "apps/common/progress.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

/* Each step of the progress bar wakes the main thread, which takes a core from a worker. */
enum {
    PROGRESS_STEPS = 50
};

/* In the policy's library. Naming it here also keeps the linker from dropping that library. */
extern struct starpu_sched_policy *starpu_get_sched_lib_policy(const char *name);

static int (*start_starpu)(struct starpu_conf *conf) = starpu_init;
static void (*stop_starpu)(void) = starpu_shutdown;
static bool allows_cuda;
static bool is_paused;
static double start_s;

/* The user's own values come first. */
static void set_default_environment(void)
{
    Dl_info library;
    if (dladdr((void *)starpu_get_sched_lib_policy, &library))
        setenv("STARPU_SCHED_LIB", library.dli_fname, 0);
    setenv("STARPU_SCHED", "incremental", 0);
    if (!allows_cuda)
        setenv("STARPU_NCUDA", "0", 0);
    /* StarPU's cleaner would copy tiles home from a device that is about to write them again. */
    setenv("STARPU_MINIMUM_CLEAN_BUFFERS", "0", 0);
}

void incr_runtime_allow_cuda(void)
{
    allows_cuda = true;
}

void incr_runtime_use(int (*start)(struct starpu_conf *conf), void (*stop)(void))
{
    start_starpu = start;
    stop_starpu = stop;
}

/* StarPU aborts if it cannot write a measurement, but may have all that it needs already. */
static void require_starpu_folder(void)
{
    char listing[PATH_MAX] = "", parent[PATH_MAX];
    FILE *stream = fmemopen(listing, sizeof listing - 1, "w");
    if (!stream)
        return;
    starpu_perfmodel_directory(stream); /* "directory: <FOLDER/codelets/45/>" */
    fclose(stream);
    char *folder = strchr(listing, '<'), *end = strstr(listing, "/codelets/");
    if (!folder++ || !end)
        return;
    *end = '\0';
    char *existing = memcpy(parent, folder, strlen(folder) + 1);
    while (access(existing, F_OK) != 0 && errno == ENOENT && strcmp(existing, ".") != 0)
        existing = dirname(existing);
    const bool may_serve = access(folder, R_OK) == 0 || getenv("STARPU_PERF_MODEL_PATH");
    if (access(existing, W_OK | X_OK) != 0)
        (may_serve ? incr_warn : incr_fail)("StarPU cannot write to %s (%s), and aborts if it has "
                                            "a measurement to keep: " INCR_MOVE_STARPU_FOLDER,
                                            folder, strerror(errno));
}

static void warn_without_device(void)
{
    if (starpu_opencl_worker_get_count() + starpu_cuda_worker_get_count() > 0 ||
        starpu_get_env_number("STARPU_NOPENCL") == 0)
        return;
#ifdef STARPU_USE_OPENCL
    incr_warn("StarPU found no OpenCL device, so this runs on the CPUs; 'incr devices' says why");
#else
    incr_warn("%s, so this runs on the CPUs",
              allows_cuda ? "StarPU found no CUDA device" : "this StarPU has no OpenCL");
#endif
}

void incr_runtime_start(void)
{
    require_starpu_folder();
    set_default_environment();
    incr_output_catch_signals();
    const int status = start_starpu(NULL);
    if (status == -ENODEV)
        incr_fail("StarPU has no worker: check STARPU_NCPU and STARPU_NOPENCL");
    incr_require(status, "start StarPU");
    warn_without_device();
    incr_runtime_pause();
}

void incr_runtime_pause(void)
{
    if (!is_paused)
        starpu_pause();
    is_paused = true;
}

static void wake_workers(void)
{
    if (is_paused)
        starpu_resume();
    is_paused = false;
}

void incr_runtime_stop(void)
{
    incr_data_await_pinning();
    wake_workers();
    stop_starpu();
    incr_data_start_unpinning();
}

void incr_run_begin(void)
{
    incr_data_await_pinning();
#if defined _OPENMP && (__GNUC__ >= 9 || _OPENMP >= 201811)
    omp_pause_resource_all(omp_pause_soft); /* the set-up's threads would spin beside the workers */
#endif
    wake_workers();
    start_s = incr_now_s();
}

struct incr_run incr_run_end(void)
{
    struct incr_run run = {
        .seconds = incr_now_s() - start_s,
        .cpu_workers = starpu_cpu_worker_get_count(),
        .opencl_workers = starpu_opencl_worker_get_count(),
        .cuda_workers = starpu_cuda_worker_get_count(),
    };
    const char *policy = starpu_sched_ctx_get_sched_policy(0)->policy_name;
    snprintf(run.policy, sizeof run.policy, "%s", policy ? policy : "unnamed");
    incr_progress_clear();
    return run;
}

struct starpu_codelet *incr_require_codelet(const struct incr_codelet_spec *spec)
{
    struct starpu_codelet *codelet = NULL;
    const int status = incr_codelet_create(spec, &codelet);
    if (status != 0)
        incr_fail("cannot run %s: %s", spec->name, strerror(-status));
    return codelet;
}

void *incr_require_pinned(size_t count, size_t item_bytes)
{
    size_t size_bytes = 0;
    void *memory = NULL;
    if (!__builtin_mul_overflow(count, item_bytes, &size_bytes))
        memory = incr_pinned_alloc(size_bytes);
    if (!memory)
        incr_fail("out of memory for %zu items of %zu bytes", count, item_bytes);
    return memory;
}

void incr_submit(struct starpu_task *task)
{
    const int status = starpu_task_submit(task);
    if (status == -ENODEV)
        incr_fail("a task is too large for the devices' memory, and there is no CPU worker");
    incr_require(status, "submit a task");
}

void incr_wait_for_tasks(size_t task_count, const char *label)
{
    for (size_t step = 0; step < PROGRESS_STEPS; step++) {
        incr_progress((double)step / PROGRESS_STEPS, "%s", label);
        const size_t tasks_left = task_count * (PROGRESS_STEPS - 1 - step) / PROGRESS_STEPS;
        starpu_task_wait_for_n_submitted((unsigned)tasks_left);
    }
    starpu_task_wait_for_all();
}

void incr_fetch_home(const starpu_data_handle_t *handles, size_t count)
{
    if (starpu_memory_nodes_get_count() == 1)
        return;
    for (size_t i = 0; i < count; i++)
        starpu_data_prefetch_on_node(handles[i], STARPU_MAIN_RAM, 1);
    for (size_t i = 0; i < count; i++) {
        starpu_data_acquire(handles[i], STARPU_R);
        starpu_data_release(handles[i]);
    }
}

void incr_unregister_all(const starpu_data_handle_t *handles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        starpu_data_unregister(handles[i]);
}
