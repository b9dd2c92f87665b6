/* A finished contest, for people or as JSON, on stdout. */
#ifndef INCR_COMPARE_RESULTS_H
#define INCR_COMPARE_RESULTS_H

#include "apps/incr/compare/contest.h"

void incr_results_print_table(const struct incr_contest *contest);
void incr_results_print_json(const struct incr_contest *contest);

/* Whether some column has a result, and ours did not break. Losing is an answer too. */
bool incr_results_usable(const struct incr_contest *contest);

#endif
