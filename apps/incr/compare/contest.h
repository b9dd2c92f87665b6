/* The order of the runs, and who is still worth running. */
#ifndef INCR_COMPARE_CONTEST_H
#define INCR_COMPARE_CONTEST_H

#include "apps/incr/compare/columns.h"

#include <regex.h>

struct incr_contest {
    char **program;
    struct incr_column *columns;
    size_t column_count;

    const char *figure; /* its pattern; NULL: the time of the whole process */
    regex_t regex;
    bool higher_is_better;

    size_t repeats;
    size_t calibration_runs;
    bool warm_up;
    double timeout_s;        /* 0: none */
    double cutoff;           /* a multiple of the best; 0: none */
    const char *kept_folder; /* NULL: a temporary one */
};

/* Fills in the columns' results. */
void incr_contest_run(struct incr_contest *contest);

/* The median figure in a form in which lower is better. The column must have a result. */
double incr_contest_cost(const struct incr_contest *contest, const struct incr_column *column);

/* The first column that runs our policy, or NULL. */
struct incr_column *incr_contest_ours(const struct incr_contest *contest);

enum incr_among {
    INCR_ALL_COLUMNS,
    INCR_OUR_COLUMNS, /* those that run our policy */
    INCR_OTHER_COLUMNS,
};

/* The best column with a result, or NULL. `except` may be NULL. */
const struct incr_column *incr_contest_best(const struct incr_contest *contest,
                                            enum incr_among among,
                                            const struct incr_column *except);

#endif
