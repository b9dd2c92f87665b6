#include "apps/incr/devices/survey.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/progress.h"
#include "apps/incr/compare/figure.h"
#include "apps/incr/devices/selection.h"
#include "apps/incr/launch.h"
#include "apps/incr/places.h"
#include "apps/incr/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fewer tasks than this may all be warm-ups. */
static const double ENOUGH_TASKS = 3;
/* A codelet with less of the run's computing does not justify another run. */
static const double NOTABLE_SHARE = 0.1;
/* A device alone is given up after this many times the first run's length, and some grace. */
static const double PATIENCE = 10, GRACE_S = 10;

struct survey {
    char *const *program;
    const char *scratch;
    double limit_s;
    size_t count;
    struct incr_report *reports;
};

static char *failure_of(const struct incr_outcome *outcome, const char *log, const char *report)
{
    const char *complaint = incr_testimony_complaint(&outcome->policy);
    if (outcome->start_error)
        return incr_format("%s", strerror(outcome->start_error));
    if (outcome->timed_out)
        return incr_format("it took over %.0f times as long as on all devices", PATIENCE);
    if (outcome->exit_status) {
        char *line = incr_last_line_with(log, "");
        char *failure = incr_format("it ended with status %d%s%s", outcome->exit_status,
                                    line ? ": " : "", line ? line : "");
        free(line);
        return failure;
    }
    if (complaint)
        return incr_format("the incremental policy never ran: %s", complaint);
    if (access(report, R_OK) != 0)
        return incr_format("it wrote no single report: it must call starpu_shutdown(), and for an "
                           "MPI run, give incr devices the reports of 'incr run --report'");
    return NULL;
}

/* Adds the run's report. Returns NULL, or why there is none. Frees `environment`. */
static char *run_once(struct survey *survey, struct incr_environment *environment)
{
    incr_environment_select_policy(environment, INCR_OUR_POLICY);
    incr_scratch_ask_for_report(environment, "run");
    const struct incr_place log = incr_place("%s/log", survey->scratch);
    const struct incr_place report = incr_place("%s/run.json", survey->scratch);
    const struct incr_outcome outcome =
        incr_launch(&(struct incr_launch){.program = survey->program,
                                          .environment = environment,
                                          .background = true,
                                          .stdout_path = "/dev/null",
                                          .stderr_path = log.path,
                                          .limit_s = survey->limit_s});
    incr_scratch_heed_signal(outcome.interruption);
    incr_outcome_explain_abort(&outcome);
    char *failure = failure_of(&outcome, log.path, report.path);
    if (!failure) {
        survey->reports[survey->count] = incr_report_read(report.path);
        survey->reports[survey->count++].path = survey->program[0];
    }
    if (!survey->limit_s)
        survey->limit_s = PATIENCE * outcome.seconds + GRACE_S;
    unlink(report.path);
    incr_environment_free(environment);
    return failure;
}

/* Only a device that can run every codelet can run the program alone. */
static bool needs_own_run(const struct incr_report *report, size_t device)
{
    bool needed = false;
    for (size_t c = 0; c < report->codelet_count; c++) {
        const struct incr_report_codelet *codelet = &report->codelets[c];
        if (!incr_row_is_eligible(&codelet->rows[device]))
            return false;
        needed |= codelet->rows[device].tasks < ENOUGH_TASKS &&
                  incr_codelet_compute_us(report, codelet) >= NOTABLE_SHARE * report->compute_us;
    }
    return needed;
}

struct incr_report *incr_survey_devices(char *const *program, size_t *count)
{
    struct survey survey = {.program = program,
                            .scratch = incr_scratch_open(incr_temporary_template()),
                            .reports = incr_allocate(INCR_MAX_SET + 1, sizeof *survey.reports)};
    incr_progress_now(-1, "running on all devices");
    char *failure = run_once(&survey, &(struct incr_environment){0});
    if (failure)
        incr_fail("cannot measure '%s': %s", program[0], failure);

    struct incr_workload workload = incr_workload_of(survey.reports, 1);
    unsigned tried = 0;
    for (size_t d = 0; d < workload.device_count; d++) {
        const unsigned unit = incr_unit_of(&workload, d);
        const bool alone = __builtin_popcount(unit) == (int)workload.device_count;
        if (tried & unit || alone || !needs_own_run(&survey.reports[0], d))
            continue;
        tried |= unit;
        incr_progress_now(-1, "running on %s alone", workload.devices[d]->name);
        struct incr_environment environment = {0};
        incr_select_set(&workload, unit, &environment);
        if ((failure = run_once(&survey, &environment)))
            incr_warn("cannot measure %s alone: %s", workload.devices[d]->name, failure);
        free(failure);
    }
    incr_progress_clear();
    incr_workload_free(&workload);
    incr_scratch_close();
    *count = survey.count;
    return survey.reports;
}
