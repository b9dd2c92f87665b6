EXTRA_DIST += tests/bench/loop tests/bench/sweep

if BUILD_KIT
check_PROGRAMS += tests/bench/loops/sweep
tests_bench_loops_sweep_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_bench_loops_sweep_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS) -ftree-vectorize
tests_bench_loops_sweep_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS) $(OPENCL_LIBS) -lm
endif

if BUILD_APPS
check_PROGRAMS += tests/bench/loop-contest
tests_bench_loop_contest_SOURCES = \
	tests/bench/loops/baselines.c tests/bench/loops/baselines.h \
	tests/bench/loops/main.c \
	tests/bench/loops/plan.c tests/bench/loops/plan.h \
	tests/bench/loops/workload.c tests/bench/loops/workload.h \
	codelets/kernels/tridiag/codelet.c examples/nbody/nbody.c
tests_bench_loop_contest_CPPFLAGS = $(APP_CPPFLAGS)
tests_bench_loop_contest_CFLAGS = $(SIMD_CFLAGS) -fno-math-errno
tests_bench_loop_contest_LDADD = libincr-kmeans-kernels.la libincr-mandelbrot-kernels.la \
	libincr-sweep.la $(APP_LIBS)

check_PROGRAMS += tests/bench/loops/light
tests_bench_loops_light_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_bench_loops_light_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS)
endif
