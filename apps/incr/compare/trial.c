#include "apps/incr/compare/trial.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/incr/launch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool cutoff_comes_first(const struct incr_trial *trial, const struct incr_contest *contest)
{
    return trial->cutoff_s > 0 && (contest->timeout_s == 0 || trial->cutoff_s < contest->timeout_s);
}

static struct incr_outcome launch(const struct incr_trial *trial,
                                  const struct incr_contest *contest,
                                  const struct incr_workspace *workspace,
                                  const struct incr_column *column)
{
    struct incr_environment environment = {0};
    const bool with_models = column->calibrated && trial->purpose != INCR_WARM_UP;
    incr_workspace_select_models(workspace, with_models ? incr_column_variables_text(column) : NULL,
                                 &environment);
    incr_environment_set(&environment, "STARPU_CALIBRATE",
                         trial->purpose == INCR_CALIBRATION ? "1" : NULL);
    incr_column_select(column, trial->hybrid_cpus, &environment);
    const struct incr_outcome outcome = incr_launch(&(struct incr_launch){
        .program = contest->program,
        .environment = &environment,
        .background = true,
        .stdout_path = workspace->stdout_path,
        .stderr_path = workspace->stderr_path,
        .limit_s = cutoff_comes_first(trial, contest) ? trial->cutoff_s : contest->timeout_s,
    });
    incr_environment_free(&environment);
    return outcome;
}

/* Marks the column with `reason`, which it frees, and the last line of stderr that holds `part`. */
static void mark_with_quote(struct incr_column *column, enum incr_status status, char *reason,
                            const struct incr_workspace *workspace, const char *part)
{
    char *line = incr_last_line_with(workspace->stderr_path, part);
    incr_column_mark(column, status,
                     incr_format("%s%s%s", reason, line ? ": " : "", line ? line : ""));
    free(line);
    free(reason);
}

static void judge_ending(const struct incr_outcome *outcome, const struct incr_trial *trial,
                         const struct incr_contest *contest, const struct incr_workspace *workspace,
                         struct incr_column *column)
{
    const char *run = trial->purpose == INCR_CALIBRATION ? "a calibration run" : "a run";
    if (outcome->timed_out && cutoff_comes_first(trial, contest))
        incr_column_mark(column, INCR_STATUS_STOPPED,
                         incr_format("slow or hung: still running after %.1f s, over %g x the best",
                                     trial->cutoff_s, contest->cutoff));
    else if (outcome->timed_out)
        incr_column_mark(
            column, INCR_STATUS_HUNG,
            incr_format("%s had not ended at the timeout of %g s", run, contest->timeout_s));
    else if (outcome->fatal_signal)
        mark_with_quote(column, INCR_STATUS_FAILED,
                        incr_format("%s died of signal %d (%s)", run, outcome->fatal_signal,
                                    strsignal(outcome->fatal_signal)),
                        workspace, "");
    else if (outcome->exit_status != 0)
        mark_with_quote(column, INCR_STATUS_FAILED,
                        incr_format("%s exited with status %d", run, outcome->exit_status),
                        workspace, "");
}

static bool has_wrong_workers(const struct incr_column *column)
{
    if (column->workers == INCR_WORKERS_DEVICES)
        return column->cpu_workers > 0;
    return column->workers != INCR_WORKERS_ALL && column->device_workers > 0;
}

static void judge_policy(const struct incr_testimony *testimony,
                         const struct incr_workspace *workspace, struct incr_column *column)
{
    const char *complaint = incr_testimony_complaint(testimony);
    if (testimony->fate != INCR_POLICY_RAN) {
        const bool declined = testimony->fate == INCR_POLICY_DECLINED;
        mark_with_quote(column, INCR_STATUS_DID_NOT_RUN,
                        incr_format("%s", complaint ? complaint : "its policy was not watched"),
                        workspace, declined ? "scripts/setup --for" : "Warning: scheduling");
        return;
    }
    column->cpu_workers = testimony->cpu_workers;
    column->device_workers = testimony->device_workers;
    if (has_wrong_workers(column))
        incr_column_mark(column, INCR_STATUS_DID_NOT_RUN,
                         incr_format("the program chooses its own workers"));
}

static double read_figure(const struct incr_figure *figure, const struct incr_workspace *workspace)
{
    const double value = incr_figure_read(figure, workspace->stdout_path);
    return isnan(value) ? incr_figure_read(figure, workspace->stderr_path) : value;
}

static void judge_figure(double figure, const struct incr_contest *contest,
                         struct incr_column *column)
{
    if (isnan(figure))
        incr_column_mark(column, INCR_STATUS_NO_FIGURE,
                         incr_format("no line of output matches '%s' and has a number",
                                     incr_figure_pattern(contest->figure)));
    else if (figure <= 0 || isinf(figure))
        incr_column_mark(column, INCR_STATUS_NO_FIGURE,
                         incr_format("the figure is %g, which gives no ratio", figure));
}

static void note_missing_calibration(const struct incr_workspace *workspace,
                                     struct incr_column *column)
{
    char *warning = incr_last_line_with(workspace->stderr_path, "is not calibrated enough");
    if (warning)
        incr_column_mark(column, INCR_STATUS_OK,
                         incr_format("still calibrating: raise --calibration-runs"));
    free(warning);
}

bool incr_trial_run(const struct incr_trial *trial, const struct incr_contest *contest,
                    struct incr_workspace *workspace, struct incr_column *column)
{
    const struct incr_outcome outcome = launch(trial, contest, workspace, column);
    if (outcome.interruption || outcome.start_error) {
        incr_workspace_close(workspace);
        if (outcome.interruption)
            incr_die_of(outcome.interruption);
        incr_fail("cannot run '%s': %s", contest->program[0], strerror(outcome.start_error));
    }

    const double figure =
        contest->figure ? read_figure(contest->figure, workspace) : outcome.seconds;
    judge_ending(&outcome, trial, contest, workspace, column);
    if (column->status == INCR_STATUS_OK)
        judge_policy(&outcome.policy, workspace, column);
    if (column->status == INCR_STATUS_OK)
        judge_figure(figure, contest, column);
    if (column->status != INCR_STATUS_OK)
        return false;

    if (trial->purpose == INCR_TIMED_RUN) {
        column->figures.values[column->figures.count++] = figure;
        column->process_s.values[column->process_s.count++] = outcome.seconds;
        if (column->calibrated)
            note_missing_calibration(workspace, column);
    }
    return true;
}
