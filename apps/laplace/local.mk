if BUILD_APPS
bin_PROGRAMS += incr-laplace
EMBEDDED_FILES += codelets/kernels/laplace/laplace.cl codelets/kernels/laplace/chebyshev.cl
incr_laplace_SOURCES = \
	apps/laplace/check.c apps/laplace/check.h \
	apps/laplace/convergence.c apps/laplace/convergence.h \
	apps/laplace/heat_map.c apps/laplace/heat_map.h \
	apps/laplace/input.c apps/laplace/input.h \
	apps/laplace/main.c \
	apps/laplace/settings.c apps/laplace/settings.h \
	apps/laplace/solve.c apps/laplace/solve.h \
	codelets/kernels/laplace/laplace.c codelets/kernels/laplace/laplace.h \
	codelets/kernels/laplace/sweep.h
incr_laplace_CPPFLAGS = $(APP_CPPFLAGS)
# Every worker, and the check, must round alike.
incr_laplace_CFLAGS = $(SIMD_CFLAGS) -ffp-contract=off
incr_laplace_LDADD = libincr-ranks.la libstarpu-incremental-grid.la $(APP_LIBS)

# What tests/bench/grid measures incr-laplace against.
if WITH_OPENCL
check_PROGRAMS += tests/bench/copy-bandwidth
endif
check_PROGRAMS += tests/bench/jacobi-openmp
tests_bench_copy_bandwidth_SOURCES = tests/bench/copy_bandwidth.c
tests_bench_copy_bandwidth_CPPFLAGS = $(APP_CPPFLAGS)
tests_bench_copy_bandwidth_LDADD = libincr-program.la $(OPENCL_LIBS)
tests_bench_jacobi_openmp_SOURCES = tests/bench/jacobi_openmp.c
tests_bench_jacobi_openmp_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
tests_bench_jacobi_openmp_LDADD = libincr-program.la
LINT_CPPFLAGS += $(OPENMP_CFLAGS)
endif
