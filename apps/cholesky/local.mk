if BUILD_CHOLESKY
bin_PROGRAMS += incr-cholesky
EMBEDDED_FILES += codelets/kernels/cholesky/triangular.cl
incr_cholesky_SOURCES = \
	apps/cholesky/check.c apps/cholesky/check.h \
	apps/cholesky/factorise.c apps/cholesky/factorise.h \
	apps/cholesky/files.c apps/cholesky/files.h \
	apps/cholesky/generate.c \
	apps/cholesky/main.c \
	apps/cholesky/matrix.c apps/cholesky/matrix.h \
	apps/cholesky/solve.c apps/cholesky/solve.h \
	codelets/kernels/cholesky/cholesky.c codelets/kernels/cholesky/cholesky.h \
	codelets/kernels/cholesky/cpu.c codelets/kernels/cholesky/cpu.h \
	codelets/kernels/cholesky/tile.h
if WITH_OPENCL
incr_cholesky_SOURCES += \
	codelets/kernels/cholesky/clblast_gemm.c codelets/kernels/cholesky/clblast_gemm.h \
	codelets/kernels/cholesky/triangular.c codelets/kernels/cholesky/triangular.h
endif
incr_cholesky_CPPFLAGS = $(APP_CPPFLAGS) $(BLAS_CFLAGS)
incr_cholesky_LDADD = $(APP_LIBS) $(BLAS_LIBS)

if HAVE_CUSOLVER
incr_cholesky_SOURCES += codelets/kernels/cholesky/bad_pivot.cu \
	codelets/kernels/cholesky/cuda.c codelets/kernels/cholesky/cuda.h
incr_cholesky_LDADD += $(CUDA_LIBS) -lcublas -lcusolver

check_PROGRAMS += tests/bench/potrf-cusolver
tests_bench_potrf_cusolver_SOURCES = tests/bench/potrf_cusolver.c
tests_bench_potrf_cusolver_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
tests_bench_potrf_cusolver_LDADD = libincr-program.la $(CUDA_LIBS) -lcusolver
endif

unit_tests += tests/unit/cholesky_check
tests_unit_cholesky_check_SOURCES = tests/unit/cholesky_check.c \
	apps/cholesky/check.c apps/cholesky/generate.c apps/cholesky/matrix.c apps/cholesky/solve.c
tests_unit_cholesky_check_CPPFLAGS = $(incr_cholesky_CPPFLAGS)
tests_unit_cholesky_check_LDADD = $(incr_cholesky_LDADD) $(CMOCKA_LIBS)
endif
