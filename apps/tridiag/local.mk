if BUILD_APPS
noinst_LTLIBRARIES += libincr-sweep.la
libincr_sweep_la_SOURCES = \
	codelets/kernels/tridiag/row.h \
	codelets/kernels/tridiag/sweep.h codelets/kernels/tridiag/transpose.h \
	codelets/kernels/tridiag/sweep_double.c codelets/kernels/tridiag/sweep_single.c \
	codelets/kernels/tridiag/tridiag.h
# The last flag lets a loop with a choice in it become vector code; it changes no result.
libincr_sweep_la_CFLAGS = $(AM_CFLAGS) -ftree-vectorize -fopenmp-simd -fno-trapping-math

# The kernel shares its arithmetic with the CPU.
tridiag_program = codelets/kernels/tridiag/program.cl
$(tridiag_program): codelets/kernels/tridiag/row.h codelets/kernels/tridiag/tridiag.cl
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cat $^ >$@
BUILT_SOURCES += $(tridiag_program).inc
CLEANFILES += $(tridiag_program) $(tridiag_program).inc

bin_PROGRAMS += incr-tridiag
incr_tridiag_SOURCES = \
	apps/tridiag/batch.c apps/tridiag/batch.h \
	apps/tridiag/check.c apps/tridiag/check.h \
	apps/tridiag/main.c \
	apps/tridiag/names.c apps/tridiag/names.h \
	apps/tridiag/tiled.c apps/tridiag/tiled.h \
	codelets/kernels/tridiag/codelet.c codelets/kernels/tridiag/codelet.h
incr_tridiag_CPPFLAGS = $(APP_CPPFLAGS)
incr_tridiag_LDADD = libincr-sweep.la $(APP_LIBS)
endif
EXTRA_DIST += codelets/kernels/tridiag/tridiag.cl

if BUILD_APPS
unit_tests += tests/unit/tridiag
tests_unit_tridiag_SOURCES = tests/unit/tridiag.c
tests_unit_tridiag_LDADD = libincr-sweep.la $(CMOCKA_LIBS) -lm
endif

if BUILD_CHOLESKY
check_PROGRAMS += tests/bench/tridiag-lapack
tests_bench_tridiag_lapack_SOURCES = tests/bench/tridiag_lapack.c
tests_bench_tridiag_lapack_CPPFLAGS = $(APP_CPPFLAGS) $(BLAS_CFLAGS)
tests_bench_tridiag_lapack_LDADD = libincr-sweep.la libincr-program.la \
	libstarpu-incremental-kit.la $(BLAS_LIBS)
endif
