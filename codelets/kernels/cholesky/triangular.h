/* POTRF, TRSM and SYRK on an OpenCL device. CLBlast has no POTRF, and its TRSM and SYRK allocate
 * device memory at every call, so these are our own kernels. */
#ifndef INCR_KERNELS_CHOLESKY_TRIANGULAR_H
#define INCR_KERNELS_CHOLESKY_TRIANGULAR_H

#include "codelets/kernels/cholesky/cholesky.h"

/* Fills in the OpenCL side of their specs. */
void incr_triangular_add_opencl(struct incr_codelet_spec specs[INCR_CHOLESKY_KERNELS],
                                bool single_precision);

#endif
