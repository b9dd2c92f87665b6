#define SINGLE_PRECISION
#include "codelets/kernels/tridiag/sweep.h"

const struct incr_tridiag_cpu incr_tridiag_single = {solve, find_tiny_pivot};
