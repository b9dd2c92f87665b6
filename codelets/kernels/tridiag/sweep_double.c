#define SWEEP incr_sweep_double
#include "codelets/kernels/tridiag/sweep.h"
