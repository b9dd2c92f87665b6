/* What stands between a solved batch and its being called an answer. */
#ifndef INCR_TRIDIAG_CHECK_H
#define INCR_TRIDIAG_CHECK_H

#include "apps/tridiag/batch.h"

/* Ends the program, naming the system and row, if any system met a tiny pivot or overflowed. */
void require_solutions(const struct batch *batch);

/* --check: the largest |A x - b| / (|A| |x| + |b|) among the systems, in maximum norms. Ends the
 * program if rounding cannot explain it. */
double check_residuals(const struct batch *batch);

#endif
