/* A loop's pieces on OpenCL devices. */
#ifndef INCR_LOOP_OPENCL_H
#define INCR_LOOP_OPENCL_H

#include "codelets/kit/loop/state.h"

#ifdef STARPU_USE_OPENCL

/* The codelet's `opencl` function. */
void incr_loop_run_opencl(struct incr_call *call);

/* In a warm-up: whether the source has a kernel for the loop, which takes what the loop passes. If
 * not, it says what is wrong. */
bool incr_loop_fits_kernel(const struct incr_loop *loop, const struct incr_call *call);

void incr_loop_release_opencl(const struct incr_loop *loop);

#else /* no OpenCL worker exists to call the first two */

#define incr_loop_run_opencl NULL
#define incr_loop_fits_kernel(loop, call) true
#define incr_loop_release_opencl(loop) ((void)(loop))

#endif

#endif
