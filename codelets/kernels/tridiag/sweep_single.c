#define SINGLE_PRECISION
#define SWEEP incr_sweep_single
#include "codelets/kernels/tridiag/sweep.h"
