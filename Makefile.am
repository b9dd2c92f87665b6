# One non-recursive build: each folder's local.mk appends to the lists below.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/codelets/include
# A function that StarPU no longer has would otherwise fail only when a plugin calls it.
AM_CFLAGS = -std=c11 -Wall -Wextra -Werror=implicit-function-declaration -fvisibility=hidden

bin_PROGRAMS =
check_PROGRAMS =
include_HEADERS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES =
DISTCLEANFILES = config.summary
EXTRA_DIST = autogen.sh scripts .clang-format .clang-tidy .flake8 .shellcheckrc mypy.ini
TESTS =
pkgconfig_DATA =
unit_tests =
# Definitions that some target needs in order to compile, for scripts/lint.
LINT_CPPFLAGS =

include embed.mk
include cuda.mk
include scheduler/local.mk
include apps/arrays/local.mk
include codelets/kit/local.mk
include codelets/grid/local.mk
include codelets/kit/loop/local.mk
include codelets/kernels/simd.mk
include codelets/kernels/kmeans/local.mk
include codelets/kernels/mandelbrot/local.mk
include apps/common/local.mk
include apps/kmeans/local.mk
include apps/mandelbrot/local.mk
include apps/cholesky/local.mk
include apps/tridiag/local.mk
include apps/laplace/local.mk
include apps/incr/local.mk
include packaging/local.mk
include python/local.mk
include tests/bench/plain/local.mk
include tests/replay/local.mk
include tests/programs/random/local.mk
include tests/local.mk
include examples/local.mk
include tests/bench/loops/local.mk
include tests/bench/solver/local.mk

# For scripts/lint. Libraries' headers count as the system's, so that only our code is judged.
lint_flags = $(DEFS) -I. $(AM_CPPFLAGS) $(AM_CFLAGS) -Wstrict-prototypes \
	$(patsubst -I%,-isystem %,$(STARPU_CFLAGS) $(STARPUMPI_CFLAGS) $(HWLOC_CFLAGS) \
	$(JANSSON_CFLAGS) $(FFI_CFLAGS) $(XXHASH_CFLAGS) $(HDF5_CFLAGS) $(OPENCL_CFLAGS) $(PNG_CFLAGS) $(BLAS_CFLAGS) $(CMOCKA_CFLAGS)) \
	$(LINT_CPPFLAGS)
%.lint: %
	$(CC) $(lint_flags) -O2 -Werror -S -o /dev/null $<
	clang-tidy --quiet $< -- $(lint_flags) -fno-caret-diagnostics
