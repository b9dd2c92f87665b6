EMBEDDED_FILES += tests/bench/plain/tiles.cl

if BUILD_KIT
if WITH_OPENCL
check_PROGRAMS += tests/bench/plain/plain
tests_bench_plain_plain_SOURCES = \
	tests/bench/plain/awkward.c tests/bench/plain/main.c \
	tests/bench/plain/overhead.c \
	tests/bench/plain/tiles.c \
	tests/bench/plain/work.h
tests_bench_plain_plain_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_bench_plain_plain_CFLAGS = $(SIMD_CFLAGS)
tests_bench_plain_plain_LDADD = $(STARPU_LIBS) $(OPENCL_LIBS) -lm
endif
endif
