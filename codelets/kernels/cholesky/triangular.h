/* POTRF, TRSM and SYRK on an OpenCL device. CLBlast has no POTRF, and its TRSM and SYRK allocate
 * device memory at every call, so these are our own kernels. */
#ifndef INCR_KERNELS_CHOLESKY_TRIANGULAR_H
#define INCR_KERNELS_CHOLESKY_TRIANGULAR_H

#include <starpu_incremental.h>

/* Each fills in the OpenCL side of a codelet's spec. */
void incr_potrf_add_opencl(struct incr_codelet_spec *spec, bool single_precision);
void incr_trsm_add_opencl(struct incr_codelet_spec *spec, bool single_precision);
void incr_syrk_add_opencl(struct incr_codelet_spec *spec, bool single_precision);

#endif
