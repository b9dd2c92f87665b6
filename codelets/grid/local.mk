if BUILD_KIT
include_HEADERS += codelets/include/starpu_incremental_grid.h
pkgconfig_DATA += starpu-incremental-grid.pc
EMBEDDED_FILES += codelets/grid/copy.cl codelets/grid/prelude.cl codelets/grid/reduce.cl
lib_LTLIBRARIES += libstarpu-incremental-grid.la
libstarpu_incremental_grid_la_SOURCES = \
	codelets/grid/balance.c codelets/grid/balance.h \
	codelets/grid/crew.c codelets/grid/crew.h \
	codelets/grid/device.c codelets/grid/device.h \
	codelets/grid/geometry.c codelets/grid/geometry.h \
	codelets/grid/grid.c codelets/grid/grid.h \
	codelets/grid/launcher.h \
	codelets/grid/layers.c \
	codelets/grid/ledger.c codelets/grid/ledger.h \
	codelets/grid/migrate.c codelets/grid/migrate.h \
	codelets/grid/reduce.c codelets/grid/reduce.h \
	codelets/grid/residence.c codelets/grid/residence.h \
	codelets/grid/split.c codelets/grid/split.h \
	codelets/grid/stencil.c codelets/grid/stencil.h \
	codelets/grid/step.c \
	codelets/grid/tile.c codelets/grid/tile.h \
	codelets/grid/world.c codelets/grid/world.h \
	codelets/kit/message.c
libstarpu_incremental_grid_la_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS) $(STARPUMPI_CFLAGS)
libstarpu_incremental_grid_la_LDFLAGS = -version-info $(LIBRARY_VERSION)
libstarpu_incremental_grid_la_LIBADD = libstarpu-incremental-kit.la libstarpu-incremental.la \
	$(STARPUMPI_LIBS) $(STARPU_LIBS) $(OPENCL_LIBS) -lm -lpthread

unit_tests += tests/unit/grid
tests_unit_grid_SOURCES = tests/unit/grid.c codelets/grid/geometry.c codelets/grid/split.c
tests_unit_grid_CPPFLAGS = $(AM_CPPFLAGS)
tests_unit_grid_LDADD = $(CMOCKA_LIBS) -lm

check_PROGRAMS += tests/programs/grid-cases
tests_programs_grid_cases_SOURCES = tests/programs/grid_cases.c
tests_programs_grid_cases_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_programs_grid_cases_LDADD = libstarpu-incremental-grid.la libincr-program.la
endif
