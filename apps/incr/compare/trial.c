#include "apps/incr/compare/trial.h"

#include "apps/common/error.h"
#include "apps/incr/compare/figure.h"
#include "apps/incr/compare/workspace.h"
#include "apps/incr/launch.h"
#include "apps/incr/scratch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool cutoff_comes_first(const struct incr_trial *trial)
{
    const double timeout_s = trial->contest->timeout_s;
    return trial->cutoff_s > 0 && (timeout_s == 0 || trial->cutoff_s < timeout_s);
}

static struct incr_outcome launch(const struct incr_trial *trial, const char *out, const char *err)
{
    struct incr_environment environment = {0};
    const bool with_models = trial->column->calibrated && trial->purpose != INCR_WARM_UP;
    incr_workspace_select_models(trial->workspace, with_models ? trial->column->assignments : NULL,
                                 &environment);
    incr_environment_set(&environment, "STARPU_CALIBRATE",
                         trial->purpose == INCR_CALIBRATION ? "1" : NULL);
    incr_column_select(trial->column, trial->hybrid_cpus, &environment);
    const struct incr_outcome outcome = incr_launch(&(struct incr_launch){
        .program = trial->contest->program,
        .environment = &environment,
        .background = true,
        .stdout_path = out,
        .stderr_path = err,
        .limit_s = cutoff_comes_first(trial) ? trial->cutoff_s : trial->contest->timeout_s,
    });
    incr_environment_free(&environment);
    incr_scratch_heed_signal(outcome.interruption);
    if (outcome.start_error)
        incr_fail("cannot run '%s': %s", trial->contest->program[0], strerror(outcome.start_error));
    return outcome;
}

static bool has_wrong_workers(const struct incr_column *column)
{
    if (column->workers == INCR_WORKERS_DEVICES)
        return column->cpu_workers > 0;
    return column->workers != INCR_WORKERS_ALL && column->device_workers > 0;
}

/* Marks a column whose run was no good. Returns what a line of stderr worth quoting holds, or NULL
 * if there is nothing to quote. */
static const char *judge(const struct incr_trial *trial, const struct incr_outcome *outcome,
                         double figure)
{
    const struct incr_contest *contest = trial->contest;
    struct incr_column *column = trial->column;
    const char *run = trial->purpose == INCR_CALIBRATION ? "a calibration run" : "a run";
    const char *complaint = incr_testimony_complaint(&outcome->policy);
    if (outcome->timed_out && cutoff_comes_first(trial)) {
        incr_column_mark(column, INCR_STATUS_STOPPED,
                         "slow or hung: still running after %.1f s, over %g x the best",
                         trial->cutoff_s, contest->cutoff);
    } else if (outcome->timed_out) {
        incr_column_mark(column, INCR_STATUS_HUNG, "%s had not ended at the timeout of %g s", run,
                         contest->timeout_s);
    } else if (outcome->fatal_signal) {
        incr_column_mark(column, INCR_STATUS_FAILED, "%s died of signal %d (%s)", run,
                         outcome->fatal_signal, strsignal(outcome->fatal_signal));
        return "";
    } else if (outcome->exit_status) {
        incr_column_mark(column, INCR_STATUS_FAILED, "%s exited with status %d", run,
                         outcome->exit_status);
        return "";
    } else if (outcome->policy.fate != INCR_POLICY_RAN) {
        incr_column_mark(column, INCR_STATUS_DID_NOT_RUN, "%s",
                         complaint ? complaint : "its policy was not watched");
        return outcome->policy.fate == INCR_POLICY_DECLINED ? "scripts/setup --for"
                                                            : "Warning: scheduling";
    } else if (has_wrong_workers(column)) {
        incr_column_mark(column, INCR_STATUS_DID_NOT_RUN, "the program chooses its own workers");
    } else if (isnan(figure)) {
        incr_column_mark(column, INCR_STATUS_NO_FIGURE,
                         "no line of output matches '%s' and has a number", contest->figure);
    } else if (figure <= 0 || isinf(figure)) {
        incr_column_mark(column, INCR_STATUS_NO_FIGURE, "the figure is %g, which gives no ratio",
                         figure);
    }
    return NULL;
}

bool incr_trial_run(const struct incr_trial *trial)
{
    const struct incr_contest *contest = trial->contest;
    struct incr_column *column = trial->column;
    const struct incr_place out = incr_place("%s/stdout", trial->workspace);
    const struct incr_place err = incr_place("%s/stderr", trial->workspace);
    const struct incr_outcome outcome = launch(trial, out.path, err.path);
    if (outcome.policy.fate == INCR_POLICY_RAN) {
        column->cpu_workers = outcome.policy.cpu_workers;
        column->device_workers = outcome.policy.device_workers;
    }
    double figure = contest->figure ? incr_figure_read(&contest->regex, out.path) : outcome.seconds;
    if (isnan(figure))
        figure = incr_figure_read(&contest->regex, err.path);
    const char *telling = judge(trial, &outcome, figure);
    char *line = incr_last_line_with(err.path, telling ? telling : "is not calibrated enough");
    if (telling && line)
        incr_column_mark(column, column->status, "%s: %s", column->note, line);
    if (column->status == INCR_STATUS_OK && trial->purpose == INCR_TIMED_RUN) {
        column->figures.values[column->figures.count++] = figure;
        column->process_s.values[column->process_s.count++] = outcome.seconds;
        if (column->calibrated && line)
            incr_column_mark(column, INCR_STATUS_OK, "still calibrating: raise --calibration-runs");
    }
    free(line);
    return column->status == INCR_STATUS_OK;
}
