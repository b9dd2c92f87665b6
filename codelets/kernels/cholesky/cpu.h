/* The Cholesky codelets on one core, by OpenBLAS. */
#ifndef INCR_KERNELS_CHOLESKY_CPU_H
#define INCR_KERNELS_CHOLESKY_CPU_H

/* Keeps OpenBLAS on the calling thread: StarPU already gives each core a task. */
void incr_cholesky_cpu_prepare(void);

void incr_potrf_cpu(void *buffers[], void *arg);
void incr_trsm_cpu(void *buffers[], void *arg);
void incr_syrk_cpu(void *buffers[], void *arg);
void incr_gemm_cpu(void *buffers[], void *arg);

#endif
