if BUILD_KIT
include_HEADERS += codelets/include/starpu_incremental_grid.h
pkgconfig_DATA += starpu-incremental-grid.pc
EMBEDDED_FILES += codelets/grid/copy.cl codelets/grid/formula.cl codelets/grid/prelude.cl \
	codelets/grid/query.cl
lib_LTLIBRARIES += libstarpu-incremental-grid.la
libstarpu_incremental_grid_la_SOURCES = \
	codelets/grid/balance.c codelets/grid/balance.h \
	codelets/grid/cells.c codelets/grid/cells.h \
	codelets/grid/create.c \
	codelets/grid/cuda.c \
	codelets/grid/device.c codelets/grid/device.h \
	codelets/grid/draft.c codelets/grid/draft.h \
	codelets/grid/fields.c codelets/grid/fields.h \
	codelets/grid/format.h \
	codelets/grid/formula.c codelets/grid/formula.h \
	codelets/grid/frame.c \
	codelets/grid/free_memory.c codelets/grid/free_memory.h \
	codelets/grid/geometry.c codelets/grid/geometry.h \
	codelets/grid/launcher.h \
	codelets/grid/layers.c \
	codelets/grid/ledger.c codelets/grid/ledger.h \
	codelets/grid/load.c \
	codelets/grid/migrate.c codelets/grid/migrate.h \
	codelets/grid/opencl.c \
	codelets/grid/query.c codelets/grid/query.h \
	codelets/grid/reduce.c \
	codelets/grid/residence.c codelets/grid/residence.h \
	codelets/grid/save.c \
	codelets/grid/series.c codelets/grid/series.h \
	codelets/grid/shape.h \
	codelets/grid/state.h \
	codelets/grid/stencil.c codelets/grid/stencil.h \
	codelets/grid/step.c \
	codelets/grid/team.c codelets/grid/team.h \
	codelets/grid/tile.c codelets/grid/tile.h \
	codelets/grid/visit.c \
	codelets/grid/workers.c codelets/grid/workers.h \
	codelets/grid/world.c codelets/grid/world.h \
	codelets/kit/message.c codelets/kit/spec.c
if WITH_CUDA
libstarpu_incremental_grid_la_SOURCES += codelets/grid/kernels.cu codelets/grid/kernels.h
endif
libstarpu_incremental_grid_la_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS) $(STARPUMPI_CFLAGS) \
	$(XXHASH_CFLAGS) $(HDF5_CFLAGS) $(JANSSON_CFLAGS)
libstarpu_incremental_grid_la_LDFLAGS = -version-info $(LIBRARY_VERSION)
libstarpu_incremental_grid_la_LIBADD = libstarpu-incremental-kit.la libstarpu-incremental.la \
	libincr-estimate.la libincr-file.la $(XXHASH_LIBS) $(HDF5_LIBS) $(JANSSON_LIBS) \
	$(STARPUMPI_LIBS) $(STARPU_LIBS) $(OPENCL_LIBS) $(CUDA_LIBS) -lm -lpthread

unit_tests += tests/unit/grid
tests_unit_grid_SOURCES = tests/unit/grid.c codelets/grid/formula.c codelets/grid/geometry.c \
	codelets/grid/workers.c
tests_unit_grid_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_unit_grid_LDADD = libincr-estimate.la libstarpu-incremental.la $(STARPU_LIBS) $(OPENCL_LIBS) \
	$(CMOCKA_LIBS) -lm

check_PROGRAMS += tests/programs/grid-cases tests/programs/wave-serial
EMBEDDED_FILES += tests/programs/grid/cell.cl
tests_programs_grid_cases_SOURCES = tests/programs/grid/cases.c \
	tests/programs/grid/stencil.c tests/programs/grid/stencil.h \
	tests/programs/grid/twin.c tests/programs/grid/twin.h
if WITH_CUDA
tests_programs_grid_cases_SOURCES += tests/programs/grid/launch.cu
endif
tests_programs_grid_cases_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_programs_grid_cases_LDADD = libstarpu-incremental-grid.la libincr-program.la $(CUDA_LIBS) -ldl
tests_programs_wave_serial_SOURCES = tests/programs/grid/wave_serial.c
tests_programs_wave_serial_LDADD = libincr-program.la -lm
if HAVE_MPI
check_PROGRAMS += tests/programs/grid-mpi
tests_programs_grid_mpi_SOURCES = tests/programs/grid/own_mpi.c
tests_programs_grid_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS) $(STARPUMPI_CFLAGS)
tests_programs_grid_mpi_LDADD = libstarpu-incremental-grid.la libincr-program.la $(STARPUMPI_LIBS)
endif

# The tests build these as a user would.
EXTRA_DIST += examples/wave/Makefile examples/wave/wave.c examples/wave/wave.cu examples/wave/wave.h
EXTRA_DIST += examples/shallow/Makefile examples/shallow/shallow.c
EMBEDDED_FILES += examples/shallow/rusanov.cl
LINT_CPPFLAGS += -Iexamples/shallow
endif
