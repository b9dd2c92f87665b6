# For CPU kernels: obey `#pragma omp simd` without OpenMP's runtime, and fuse a * b + c.
SIMD_CFLAGS = $(AM_CFLAGS) -fopenmp-simd -ffp-contract=fast
LINT_CPPFLAGS += -fopenmp-simd
EXTRA_DIST += \
	codelets/kernels/simd.h \
	codelets/kernels/simd_precisions.h \
	codelets/kernels/simd_variants.h
