#include "codelets/kernels/tridiag/sweep.h"

const struct incr_tridiag_cpu incr_tridiag_double = {solve, find_tiny_pivot};
