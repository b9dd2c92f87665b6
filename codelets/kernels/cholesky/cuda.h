/* The Cholesky codelets on a CUDA device, by cuBLAS and cuSOLVER. */
#ifndef INCR_KERNELS_CHOLESKY_CUDA_H
#define INCR_KERNELS_CHOLESKY_CUDA_H

#include "codelets/kernels/cholesky/cholesky.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fills in the CUDA side of the specs. A warm-up starts the libraries and loads their kernels. */
void incr_cholesky_add_cuda(struct incr_codelet_spec specs[INCR_CHOLESKY_KERNELS],
                            const struct incr_cholesky_tiling *tiling);

void incr_cholesky_release_cuda(void);

/* Puts a NaN at the pivot that cuSOLVER names in `*bad_pivot`, on the device, if it names one. */
void incr_mark_bad_pivot(void *values, int stride, bool single_precision, const int *bad_pivot,
                         incr_cuda_stream stream);

#ifdef __cplusplus
}
#endif

#endif
