#include "scheduler/starpu/output.h"

#include "scheduler/report/file.h"
#include "scheduler/report/json.h"
#include "scheduler/report/summary.h"
#include "scheduler/starpu/hardware.h"
#include "scheduler/starpu/settings.h"
#include "scheduler/starpu/tracing.h"

#include <errno.h>
#include <signal.h>
#include <starpu.h>
#include <stdlib.h>
#include <string.h>

/* Set when StarPU starts, and read when it shuts down. */
static struct incr_settings settings;
static bool shortage_told; /* guarded by the lock */

void incr_output_configure(void)
{
    incr_settings_read(&settings);
    shortage_told = false;
    incr_tracing_begin();
}

void incr_output_note_shortage(void)
{
    if (!shortage_told)
        fputs("starpu-incremental: out of memory: some tasks run in order of arrival\n", stderr);
    shortage_told = true;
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

void incr_output_write(const struct incr_knowledge *knowledge, double started_us)
{
    if (!settings.summary && !settings.report[0])
        return;
    if (!knowledge) {
        fputs("starpu-incremental: cannot write a summary or report: out of memory\n", stderr);
        return;
    }
    incr_tracing_mark_clock(started_us);
    struct incr_run run = {.knowledge = knowledge,
                           .started_us = started_us,
                           .host = settings.host,
                           .rank = settings.rank,
                           .cleaner_off = settings.cleaner_off};
    starpu_get_version(&run.starpu_version[0], &run.starpu_version[1], &run.starpu_version[2]);
    for (int d = 0; d < knowledge->machine.device_count; d++)
        incr_hardware_label(&knowledge->machine, d, &run.labels[d]);

    if (settings.summary)
        incr_report_write_summary(&run, stderr);
    const int error = settings.report[0] ? save_report_unharmed(settings.report, &run) : 0;
    if (error)
        fprintf(stderr, "starpu-incremental: cannot write STARPU_INCREMENTAL_REPORT=%s: %s\n",
                settings.report, strerror(error));
}
