#include "apps/incr/compare/results.h"

#include "apps/incr/print.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const status_names[] = {
    [INCR_STATUS_OK] = "ok",
    [INCR_STATUS_SKIPPED] = "skipped",
    [INCR_STATUS_STOPPED] = "stopped",
    [INCR_STATUS_HUNG] = "hung",
    [INCR_STATUS_FAILED] = "failed",
    [INCR_STATUS_DID_NOT_RUN] = "did not run",
    [INCR_STATUS_NO_FIGURE] = "no figure",
};

/* A column beside another, its reference. */
struct margin {
    double ratio; /* above 1 if the reference did better; NAN if either has no result */
    enum incr_difference difference;
};

static struct margin margin_between(const struct incr_contest *contest,
                                    const struct incr_column *column,
                                    const struct incr_column *reference)
{
    if (!reference || !column || !incr_column_has_result(reference) ||
        !incr_column_has_result(column))
        return (struct margin){NAN, INCR_DIFFERENCE_UNKNOWN};
    struct margin margin = {
        .ratio = incr_contest_cost(contest, column) / incr_contest_cost(contest, reference),
        .difference = incr_samples_differ(&column->figures, &reference->figures),
    };
    if (column == reference)
        margin.difference = INCR_DIFFERENCE_UNKNOWN;
    else if (column->outclassed && margin.ratio > contest->cutoff)
        margin.difference = INCR_DIFFERENCE_REAL;
    return margin;
}

static struct margin margin_of(const struct incr_contest *contest, const struct incr_column *column)
{
    return margin_between(contest, column, incr_contest_ours(contest));
}

static bool is_level_with(const struct incr_contest *contest, const struct incr_column *column,
                          const struct incr_column *winner)
{
    return margin_between(contest, column, winner).difference == INCR_DIFFERENCE_NOISE;
}

bool incr_results_usable(const struct incr_contest *contest)
{
    const struct incr_column *ours = incr_contest_ours(contest);
    return incr_contest_best(contest, INCR_ALL_COLUMNS, NULL) &&
           (!ours || ours->status == INCR_STATUS_OK || ours->status == INCR_STATUS_STOPPED);
}

static void print_figures(const struct incr_contest *contest, const struct incr_column *column)
{
    const struct incr_spread spread = incr_samples_spread(&column->figures);
    const struct margin margin = margin_of(contest, column);
    char workers[32];
    snprintf(workers, sizeof workers, "%u+%u", column->cpu_workers, column->device_workers);
    printf("%8s %5zu %10.4g %10.4g %10.4g", workers, column->figures.count, spread.median,
           spread.min, spread.max);
    printf(isnan(margin.ratio) ? "       -" : " %7.2f", margin.ratio);
    if (margin.difference == INCR_DIFFERENCE_NOISE)
        printf("  within the noise");
    if (column->outclassed)
        printf("  far behind, not repeated");
    if (*column->note)
        printf("  (%s)", column->note);
    putchar('\n');
}

/* The best column that runs our policy, against the best that does not. */
static void print_policy_verdict(const struct incr_contest *contest)
{
    const struct incr_column *ours = incr_contest_best(contest, INCR_OUR_COLUMNS, NULL);
    const struct incr_column *rival = incr_contest_best(contest, INCR_OTHER_COLUMNS, NULL);
    const struct margin margin = margin_between(contest, rival, ours);
    if (isnan(margin.ratio))
        return;
    const bool faster = margin.ratio >= 1;
    if (margin.difference == INCR_DIFFERENCE_NOISE)
        printf("%s and the best other policy's column, %s, are within the noise of each other.\n",
               ours->name, rival->name);
    else
        printf("%s is %.2f x %s than the best other policy's column, %s.\n", ours->name,
               faster ? margin.ratio : 1 / margin.ratio, faster ? "faster" : "slower", rival->name);
}

static void print_winner(const struct incr_contest *contest, const struct incr_column *winner)
{
    const struct incr_column *next = incr_contest_best(contest, INCR_ALL_COLUMNS, winner);
    const struct margin margin = margin_between(contest, next, winner);
    printf("Winner: %s", winner->name);
    if (next)
        printf(", %.2f x as fast as the next, %s.\n", margin.ratio, next->name);
    else
        printf(", the only column with a result.\n");
    size_t level = 0;
    for (size_t i = 0; i < contest->column_count; i++)
        if (is_level_with(contest, &contest->columns[i], winner))
            printf("%s%s", level++ ? ", " : "Its lead is within the noise over: ",
                   contest->columns[i].name);
    if (level)
        printf(".\n");
    else if (next && margin.difference == INCR_DIFFERENCE_UNKNOWN)
        printf("That may be noise: it takes --repeats 3 or more to tell.\n");
}

static bool fared_alike(const struct incr_column *a, const struct incr_column *b)
{
    return a->status == b->status && strcmp(a->note, b->note) == 0;
}

void incr_results_print_table(const struct incr_contest *contest)
{
    int width = (int)strlen("column");
    for (size_t i = 0; i < contest->column_count; i++)
        width = (int)fmax(width, (double)strlen(contest->columns[i].name));

    printf("%-*s %8s %5s %10s %10s %10s %7s\n", width, "column", "CPU+dev", "runs", "median", "min",
           "max", "ratio");
    for (size_t i = 0; i < contest->column_count; i++) {
        const struct incr_column *column = &contest->columns[i];
        printf("%-*s ", width, column->name);
        if (incr_column_has_result(column))
            print_figures(contest, column);
        else
            printf(" %s: %s\n", status_names[column->status],
                   i > 0 && fared_alike(column, column - 1) ? "as above" : column->note);
    }
    const struct incr_column *winner = incr_contest_best(contest, INCR_ALL_COLUMNS, NULL);
    if (!winner)
        return;
    if (contest->figure)
        printf("\nFigures are the program's own, and %s is better.\n",
               contest->higher_is_better ? "higher" : "lower");
    else
        printf("\nFigures are seconds, for the whole process.\n");
    const struct incr_column *ours = incr_contest_ours(contest);
    if (ours && incr_column_has_result(ours))
        printf("A ratio above 1 means that %s did better.\n", ours->name);
    putchar('\n');
    print_winner(contest, winner);
    print_policy_verdict(contest);
}

static json_t *json_samples(const struct incr_samples *samples)
{
    json_t *list = json_array();
    for (size_t i = 0; i < samples->count; i++)
        json_array_append_new(list, json_real(samples->values[i]));
    return list;
}

static json_t *json_column(const struct incr_contest *contest, const struct incr_column *column)
{
    const struct incr_spread spread = incr_column_has_result(column)
                                          ? incr_samples_spread(&column->figures)
                                          : (struct incr_spread){NAN, NAN, NAN};
    const struct margin margin = margin_of(contest, column);
    json_t *within_noise = margin.difference == INCR_DIFFERENCE_UNKNOWN
                               ? json_null()
                               : json_boolean(margin.difference == INCR_DIFFERENCE_NOISE);
    return json_pack("{so so ss so si si so so so so so so so}", "name",
                     incr_json_text(column->name), "policy", incr_json_text(column->policy),
                     "status", status_names[column->status], "note",
                     incr_json_text(*column->note ? column->note : NULL), "cpu_workers",
                     (int)column->cpu_workers, "device_workers", (int)column->device_workers,
                     "median", incr_json_figure(spread.median), "min", incr_json_figure(spread.min),
                     "max", incr_json_figure(spread.max), "ratio", incr_json_figure(margin.ratio),
                     "within_noise", within_noise, "figures", json_samples(&column->figures),
                     "process_seconds", json_samples(&column->process_s));
}

void incr_results_print_json(const struct incr_contest *contest)
{
    const struct incr_column *winner = incr_contest_best(contest, INCR_ALL_COLUMNS, NULL);
    const struct incr_column *rival = incr_contest_best(contest, INCR_OTHER_COLUMNS, NULL);
    json_t *command = json_array(), *columns = json_array(), *level = json_array();
    for (char **word = contest->program; *word; word++)
        incr_json_append(command, incr_json_text(*word));
    for (size_t i = 0; i < contest->column_count; i++) {
        incr_json_append(columns, json_column(contest, &contest->columns[i]));
        if (is_level_with(contest, &contest->columns[i], winner))
            incr_json_append(level, incr_json_text(contest->columns[i].name));
    }
    json_auto_t *results =
        json_pack("{si so so sb so so so so}", "format_version", 1, "command", command, "figure",
                  incr_json_text(contest->figure), "higher_is_better", contest->higher_is_better,
                  "winner", incr_json_text(winner ? winner->name : NULL), "tied_with_winner", level,
                  "best_other", incr_json_text(rival ? rival->name : NULL), "columns", columns);
    incr_print_json(results);
}
