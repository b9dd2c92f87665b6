/* GEMM on an OpenCL device, by CLBlast. */
#ifndef INCR_KERNELS_CHOLESKY_CLBLAST_GEMM_H
#define INCR_KERNELS_CHOLESKY_CLBLAST_GEMM_H

#include "codelets/kernels/cholesky/cholesky.h"

/* Fills in the OpenCL side of the codelet's spec. Its warm-up has CLBlast compile for the tiling's
 * shapes, and reserves the work space that CLBlast would otherwise allocate at every call. */
void incr_gemm_add_opencl(struct incr_codelet_spec *spec,
                          const struct incr_cholesky_tiling *tiling);

/* Keeps the new codelet off the devices on which the warm-up failed. */
void incr_gemm_leave_out_failed_devices(struct starpu_codelet *codelet);

void incr_gemm_release_opencl(void);

#endif
