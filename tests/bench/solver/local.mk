if BUILD_KIT
check_PROGRAMS += tests/bench/cg-contest
tests_bench_cg_contest_SOURCES = tests/bench/solver/main.c tests/bench/solver/direct.h
if WITH_OPENCL
tests_bench_cg_contest_SOURCES += tests/bench/solver/opencl.c
endif
if WITH_CUDA
tests_bench_cg_contest_SOURCES += tests/bench/solver/cuda.c examples/cg/cg.cu
endif
tests_bench_cg_contest_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS) -Iexamples/cg
tests_bench_cg_contest_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS) $(OPENCL_LIBS) \
	$(CUDA_LIBS) -lm
endif
