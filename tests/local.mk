# `make check` runs every tests/cli/*.bats, and every cmocka program that a local.mk adds:
#
#   unit_tests += tests/unit/NAME
#   tests_unit_NAME_SOURCES = tests/unit/NAME.c
#   tests_unit_NAME_LDADD = libsomething.la $(CMOCKA_LIBS)
#
# A program that bats tests run goes in check_PROGRAMS alone. To run some tests only:
#
#   make check TESTS='tests/cli/run.bats tests/unit/NAME'

bats_tests = $(patsubst $(srcdir)/%,%,$(sort $(wildcard $(srcdir)/tests/cli/*.bats)))

# The tarball gets all of tests/, less what a build in the source folder leaves there.
test_files = $(shell cd '$(srcdir)' && find tests \( -name '.*' -o -name __pycache__ \
	-o -path tests/cache \) -prune -o -type f -print)
test_products = %.o %.lo %.log %.trs %.inc %~ $(check_PROGRAMS) $(noinst_PROGRAMS) $(EXTRA_PROGRAMS)
EXTRA_DIST += $(filter-out $(test_products),$(test_files))

if HAVE_CMOCKA
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif
if HAVE_BATS
TESTS += @BATS_TESTS@
endif

# Both kinds speak TAP, so the totals count test cases, skipped ones included.
tap_driver = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
TEST_EXTENSIONS = .bats
LOG_DRIVER = $(tap_driver)
LOG_COMPILER = $(top_srcdir)/tests/run-unit
BATS_LOG_DRIVER = $(tap_driver)
# A failed case has been counted already, and a broken run shows as missing cases.
AM_BATS_LOG_DRIVER_FLAGS = --ignore-exit
BATS_LOG_COMPILER = $(BATS) --tap --print-output-on-failure
AM_TESTS_ENVIRONMENT = export INCR_BUILD='$(abs_top_builddir)';

check_PROGRAMS += tests/programs/toy
tests_programs_toy_SOURCES = tests/programs/toy.c
tests_programs_toy_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
tests_programs_toy_LDADD = $(STARPU_LIBS)

check_PROGRAMS += tests/bench/grain-tasks
tests_bench_grain_tasks_SOURCES = tests/bench/grain.c
tests_bench_grain_tasks_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
tests_bench_grain_tasks_LDADD = $(STARPU_LIBS) -lm

check_PROGRAMS += tests/programs/interpreter
tests_programs_interpreter_LDADD = -ldl

check_PROGRAMS += tests/programs/scenario
tests_programs_scenario_SOURCES = tests/programs/scenarios/scenarios.h \
	tests/programs/scenarios/choices.c tests/programs/scenarios/common.c \
	tests/programs/scenarios/device.c tests/programs/scenarios/lifetime.c \
	tests/programs/scenarios/main.c tests/programs/scenarios/memory.c \
	tests/programs/scenarios/order.c tests/programs/scenarios/pipeline.c \
	tests/programs/scenarios/soak.c tests/programs/scenarios/tasks.c
tests_programs_scenario_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
tests_programs_scenario_LDADD = $(STARPU_LIBS) $(OPENCL_LIBS) -lpthread

if HAVE_MPI
check_PROGRAMS += tests/programs/send-first
tests_programs_send_first_SOURCES = tests/programs/send_first.c
tests_programs_send_first_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS) $(STARPUMPI_CFLAGS)
tests_programs_send_first_LDADD = $(STARPUMPI_LIBS) $(STARPU_LIBS)
endif

unit_tests += tests/unit/describe
tests_unit_describe_SOURCES = tests/unit/describe.c scheduler/starpu/compat.c scheduler/starpu/describe.c
tests_unit_describe_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
tests_unit_describe_LDADD = libincr-place.la $(STARPU_LIBS) $(CMOCKA_LIBS)

unit_tests += tests/unit/hardware
tests_unit_hardware_SOURCES = tests/unit/hardware.c scheduler/starpu/hardware.c
tests_unit_hardware_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS) $(HWLOC_CFLAGS)
tests_unit_hardware_LDADD = libincr-estimate.la $(STARPU_LIBS) $(HWLOC_LIBS) $(CMOCKA_LIBS)

clean-local:
	rm -rf tests/cache
