#include "scheduler/starpu/output.h"

#include "scheduler/file/file.h"
#include "scheduler/graph/meter.h"
#include "scheduler/report/json.h"
#include "scheduler/report/limit.h"
#include "scheduler/report/summary.h"
#include "scheduler/report/symbol.h"
#include "scheduler/starpu/crowding.h"
#include "scheduler/starpu/hardware.h"
#include "scheduler/starpu/maker.h"
#include "scheduler/starpu/settings.h"
#include "scheduler/starpu/tracing.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <starpu.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Set when StarPU starts, and read when it shuts down. */
static struct incr_settings settings;
static _Atomic bool shortage_told;
static bool results_leave; /* guarded by the lock */

static clockid_t program_clock; /* of the thread that started StarPU */
static double program_began_us;

static double program_us(void)
{
    struct timespec time = {0};
    clock_gettime(program_clock, &time);
    return starpu_timing_timespec_to_us(&time);
}

void incr_output_configure(void)
{
    pthread_getcpuclockid(pthread_self(), &program_clock);
    incr_settings_read(&settings);
    shortage_told = results_leave = false;
    incr_tracing_begin();
}

static bool is_wanted(void)
{
    return settings.summary || settings.report[0] || settings.copies[0];
}

void incr_output_begin(struct incr_knowledge *knowledge, double started_us)
{
    program_began_us = program_us();
    if (!is_wanted())
        return;
    incr_crowding_begin();
    knowledge->meter =
        incr_meter_create(incr_tracing_keep_decisions(settings.report, knowledge), started_us);
}

void incr_output_note_results_leave(void)
{
    results_leave = true;
}

void incr_output_note_shortage(void)
{
    if (!atomic_exchange(&shortage_told, true))
        fputs("starpu-incremental: out of memory: some tasks run in order of arrival\n", stderr);
}

/* A program may start StarPU again. The report of each earlier start stays, as FILE.1, FILE.2... */
static void keep_earlier_report(const char *path)
{
    static char earlier[PATH_MAX];
    static unsigned starts;
    if (strcmp(path, earlier) == 0 && !incr_file_is_written_straight(path)) {
        char kept[PATH_MAX + 16];
        snprintf(kept, sizeof kept, "%s.%u", path, ++starts);
        if (realpath(path, earlier))
            rename(earlier, kept);
    }
    snprintf(earlier, sizeof earlier, "%s", path);
}

/* Returns 0, or an errno value. */
static int save_report(const char *path, const struct incr_run *run)
{
    struct incr_file file;
    int error = incr_file_open(&file, path);
    if (error)
        return error;
    errno = ENOMEM;
    if (incr_report_write_json(run, file.stream))
        return incr_file_commit(&file);
    error = errno;
    incr_file_discard(&file);
    return error;
}

/* A file size limit or a closed pipe raises a signal, which would kill the program. */
static int save_report_unharmed(const char *path, const struct incr_run *run)
{
    sigset_t fatal, usual;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGXFSZ);
    sigaddset(&fatal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &fatal, &usual);
    const int error = save_report(path, run);
    if (error)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return error;
}

/* The folder does not exist on another host, where nobody would read the report. */
static void leave_copy(const struct incr_run *run)
{
    static unsigned starts;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%010ld-%010u.json", settings.copies, (long)getpid(),
                 starts++) < (int)sizeof path)
        save_report_unharmed(path, run);
}

/* Reading StarPU's counts resets them, so it waits until the program can no longer want them. */
static void count_transfers(struct incr_run *run)
{
    for (int bus = 0; bus < starpu_bus_get_count(); bus++) {
        const int from = starpu_bus_get_src(bus), to = starpu_bus_get_dst(bus);
        struct starpu_profiling_bus_info counts;
        if (from < INCR_MAX_NODES && to < INCR_MAX_NODES &&
            starpu_bus_get_profiling_info(bus, &counts) == 0)
            run->moved_bytes[from][to] += counts.transferred_bytes;
    }
}

static void name_unnamed_codelets(const struct incr_knowledge *knowledge)
{
    for (int c = 0; c < knowledge->codelet_count; c++) {
        struct incr_codelet *codelet = knowledge->codelets[c];
        const struct incr_text kernel = incr_function_name(codelet->function);
        char *name = *kernel.letters ? strdup(kernel.letters) : NULL;
        if (name) {
            free(codelet->name);
            codelet->name = name;
        }
    }
}

void incr_output_write(const struct incr_knowledge *knowledge, double started_us)
{
    if (!is_wanted())
        return;
    if (!knowledge) {
        fputs("starpu-incremental: cannot write a summary or report: out of memory\n", stderr);
        return;
    }
    incr_tracing_end(settings.report, started_us);
    struct incr_run run = {.knowledge = knowledge,
                           .started_us = started_us,
                           .after_us = starpu_timing_now() - knowledge->latest_us,
                           .results_leave = results_leave,
                           .maker_of = incr_maker_name,
                           .host = settings.host,
                           .rank = settings.rank,
                           .cleaner_off = settings.cleaner_off};
    run.program_us =
        fmax(0, fmin(program_us() - program_began_us - run.after_us, incr_run_elapsed_us(&run)));
    starpu_get_version(&run.starpu_version[0], &run.starpu_version[1], &run.starpu_version[2]);
    for (int d = 0; d < knowledge->machine.device_count; d++)
        incr_hardware_label(&knowledge->machine, d, &run.labels[d]);
    name_unnamed_codelets(knowledge);
    count_transfers(&run);
    incr_crowding_collect(&run);
    struct incr_limit limit;
    run.limit = incr_limit_find(&run, &limit) ? &limit : NULL;
    free(knowledge->meter);

    if (settings.summary)
        incr_report_write_summary(&run, stderr);
    if (settings.copies[0])
        leave_copy(&run);
    if (settings.report[0])
        keep_earlier_report(settings.report);
    const int error = settings.report[0] ? save_report_unharmed(settings.report, &run) : 0;
    if (error)
        fprintf(stderr, "starpu-incremental: cannot write STARPU_INCREMENTAL_REPORT=%s: %s\n",
                settings.report, strerror(error));
}
