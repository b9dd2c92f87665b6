#include "apps/incr/compare/contest.h"

#include "apps/common/progress.h"
#include "apps/incr/compare/trial.h"
#include "apps/incr/compare/workspace.h"
#include "apps/incr/launch.h"
#include "apps/incr/scratch.h"

#include <math.h>
#include <string.h>

/* Added to the cutoff, so that a hiccup of the machine does not stop a very short program. */
static const double CUTOFF_SLACK_S = 1.0;

struct session {
    struct incr_contest *contest;
    struct incr_place workspace;
    size_t first; /* the column that opens the first round */
    bool warm_up_failed;

    /* What a run with every kind of worker has shown. */
    bool machine_known;
    unsigned hybrid_cpus, devices;

    size_t timed_runs_passed; /* done or left out, for the progress bar */
};

static bool is_ours(const struct incr_column *column)
{
    return strcmp(column->policy, INCR_OUR_POLICY) == 0;
}

double incr_contest_cost(const struct incr_contest *contest, const struct incr_column *column)
{
    const double median = incr_samples_spread(&column->figures).median;
    return contest->higher_is_better ? 1 / median : median;
}

struct incr_column *incr_contest_ours(const struct incr_contest *contest)
{
    for (size_t i = 0; i < contest->column_count; i++) {
        if (is_ours(&contest->columns[i]))
            return &contest->columns[i];
    }
    return NULL;
}

const struct incr_column *incr_contest_best(const struct incr_contest *contest,
                                            enum incr_among among, const struct incr_column *except)
{
    const struct incr_column *best = NULL;
    for (size_t i = 0; i < contest->column_count; i++) {
        const struct incr_column *column = &contest->columns[i];
        const enum incr_among side = is_ours(column) ? INCR_OUR_COLUMNS : INCR_OTHER_COLUMNS;
        if (!incr_column_has_result(column) || column == except ||
            (among != INCR_ALL_COLUMNS && among != side))
            continue;
        if (!best || incr_contest_cost(contest, column) < incr_contest_cost(contest, best))
            best = column;
    }
    return best;
}

/* A program's own figure leaves out start-up, which can be seconds longer with a device than
 * without. So with a figure, the opening column's process also counts as a time to allow. */
static double cutoff_s(const struct session *session)
{
    const struct incr_contest *contest = session->contest;
    const struct incr_column *best = incr_contest_best(contest, INCR_ALL_COLUMNS, NULL);
    const struct incr_column *opener = &contest->columns[session->first];
    if (!best || contest->cutoff == 0)
        return 0;
    double reference_s = incr_samples_spread(&best->process_s).median;
    if (contest->figure && incr_column_has_result(opener))
        reference_s = fmax(reference_s, incr_samples_spread(&opener->process_s).median);
    return contest->cutoff * reference_s + CUTOFF_SLACK_S;
}

static bool run_once(struct session *session, struct incr_column *column, enum incr_purpose purpose)
{
    const struct incr_contest *contest = session->contest;
    const double fraction =
        (double)session->timed_runs_passed / (double)(contest->repeats * contest->column_count);
    if (purpose == INCR_TIMED_RUN)
        incr_progress_now(fraction, "%s, run %zu of %zu", column->name, column->figures.count + 1,
                          contest->repeats);
    else
        incr_progress_now(fraction, "%s, %s", column->name,
                          purpose == INCR_WARM_UP ? "warming up" : "calibrating");

    if (!incr_trial_run(&(struct incr_trial){contest, session->workspace.path, column, purpose,
                                             session->hybrid_cpus,
                                             purpose == INCR_TIMED_RUN ? cutoff_s(session) : 0}))
        return false;
    if (!session->machine_known && column->workers == INCR_WORKERS_ALL) {
        session->machine_known = true;
        session->hybrid_cpus = column->cpu_workers;
        session->devices = column->device_workers;
    }
    return true;
}

/* Under StarPU's default policy, with the opening column's variables. */
static void warm_up(struct session *session)
{
    const struct incr_column *opener = &session->contest->columns[session->first];
    struct incr_column plain = {.name = "lws", .policy = "lws", .variables = opener->variables};
    session->warm_up_failed = !run_once(session, &plain, INCR_WARM_UP);
}

static const char *reason_to_skip(const struct session *session, const struct incr_column *column)
{
    const struct incr_column *opener = &session->contest->columns[session->first];
    /* The opener's variables may be what failed, such as a tile size that the program refuses. */
    const bool alike = strcmp(column->assignments, opener->assignments) == 0;
    if (alike && session->warm_up_failed && opener->status != INCR_STATUS_OK &&
        opener->figures.count == 0)
        return "neither the warm-up run nor the next one gave a result";
    if (!session->machine_known || column->workers == INCR_WORKERS_ALL)
        return NULL;
    if (column->workers == INCR_WORKERS_CPUS)
        return session->hybrid_cpus == 0 ? "the program has no CPU worker" : NULL;
    return session->devices == 0 ? "the program has no device" : NULL;
}

static bool models_are_ready(const struct incr_contest *contest, const struct incr_column *column)
{
    for (size_t i = 0; i < contest->column_count; i++) {
        const struct incr_column *other = &contest->columns[i];
        if (other->calibrated && other->figures.count > 0 &&
            strcmp(other->assignments, column->assignments) == 0)
            return true;
    }
    return false;
}

static bool calibrate(struct session *session, struct incr_column *column)
{
    if (!column->calibrated || models_are_ready(session->contest, column))
        return true;
    for (size_t run = 0; run < session->contest->calibration_runs; run++) {
        if (!run_once(session, column, INCR_CALIBRATION))
            return false;
    }
    return true;
}

/* Our own column is always repeated: every ratio rests on it. */
static bool is_outclassed(const struct incr_contest *contest, const struct incr_column *column)
{
    if (contest->cutoff == 0 || is_ours(column) || !incr_column_has_result(column))
        return false;
    const struct incr_column *best = incr_contest_best(contest, INCR_ALL_COLUMNS, NULL);
    if (!contest->figure && incr_contest_cost(contest, column) < CUTOFF_SLACK_S)
        return false;
    return incr_contest_cost(contest, column) > contest->cutoff * incr_contest_cost(contest, best);
}

static void take_turn(struct session *session, struct incr_column *column)
{
    if (column->status != INCR_STATUS_OK || column->outclassed)
        return;
    const char *reason = reason_to_skip(session, column);
    if (reason)
        incr_column_mark(column, INCR_STATUS_SKIPPED, "%s", reason);
    else if (is_outclassed(session->contest, column))
        column->outclassed = true;
    else if (calibrate(session, column))
        run_once(session, column, INCR_TIMED_RUN);
}

/* A column with every kind of worker opens, to show what the machine has. Ours is the least
 * likely to set a useless cutoff. */
static size_t choose_opener(const struct incr_contest *contest)
{
    const struct incr_column *ours = incr_contest_ours(contest);
    if (ours)
        return (size_t)(ours - contest->columns);
    for (size_t i = 0; i < contest->column_count; i++)
        if (contest->columns[i].workers == INCR_WORKERS_ALL)
            return i;
    return 0;
}

/* The cpus column needs a count of workers, from a run with devices or from the user. */
static bool lacks_cpu_count(const struct session *session)
{
    const struct incr_contest *contest = session->contest;
    if (contest->columns[session->first].workers == INCR_WORKERS_ALL)
        return false;
    for (size_t i = 0; i < contest->column_count; i++) {
        const struct incr_column *column = &contest->columns[i];
        if (column->workers == INCR_WORKERS_CPUS &&
            !incr_environment_get(&column->variables, "STARPU_NCPU"))
            return true;
    }
    return false;
}

/* Columns alternate, and each round starts one further on, so that a machine that warms up or
 * gets busy treats them alike. */
static void run_rounds(struct session *session)
{
    struct incr_contest *contest = session->contest;
    for (size_t round = 0; round < contest->repeats; round++) {
        for (size_t turn = 0; turn < contest->column_count; turn++) {
            const size_t index = (session->first + round + turn) % contest->column_count;
            take_turn(session, &contest->columns[index]);
            session->timed_runs_passed++;
        }
    }
}

void incr_contest_run(struct incr_contest *contest)
{
    incr_hold_signals();
    struct session session = {
        .contest = contest,
        .workspace = incr_workspace_open(contest->kept_folder),
        .first = choose_opener(contest),
    };
    if (contest->warm_up || lacks_cpu_count(&session))
        warm_up(&session);
    run_rounds(&session);
    incr_scratch_close();
    incr_progress_clear();
}
