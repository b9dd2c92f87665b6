# What any of our programs needs. It uses neither StarPU nor OpenCL.
noinst_LTLIBRARIES += libincr-program.la
libincr_program_la_SOURCES = \
	apps/common/clock.h \
	apps/common/command_line.c apps/common/command_line.h \
	apps/common/error.c apps/common/error.h \
	apps/common/memory.c apps/common/memory.h \
	apps/common/number.c apps/common/number.h \
	apps/common/output.c apps/common/output.h \
	apps/common/progress.c apps/common/progress.h \
	codelets/grid/free_memory.c \
	apps/common/sort.h
libincr_program_la_LIBADD = libincr-file.la -lm -lpthread

# What the applications share. Each is built with APP_CPPFLAGS and linked with APP_LIBS.
APP_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS) $(JANSSON_CFLAGS) $(OPENMP_CFLAGS)
APP_LIBS = libincr-app.la libincr-program.la libstarpu-incremental.la libstarpu-incremental-kit.la \
	$(STARPU_LIBS) $(OPENCL_LIBS) $(JANSSON_LIBS) $(PNG_LIBS) $(OPENMP_CFLAGS) -ldl

if BUILD_APPS
noinst_LTLIBRARIES += libincr-app.la
libincr_app_la_SOURCES = \
	apps/common/data.c apps/common/data.h \
	apps/common/options.c apps/common/options.h \
	apps/common/picture.c apps/common/picture.h \
	apps/common/random.h \
	apps/common/real.h \
	apps/common/result.c apps/common/result.h \
	apps/common/runtime.c apps/common/runtime.h \
	apps/common/self_sizing.c apps/common/self_sizing.h \
	apps/common/tiling.c apps/common/tiling.h
libincr_app_la_CPPFLAGS = $(APP_CPPFLAGS) $(PNG_CFLAGS)
libincr_app_la_LIBADD = libincr-arrays.la

# For the applications that run on several ranks. They put libincr-ranks.la before APP_LIBS.
noinst_LTLIBRARIES += libincr-ranks.la
libincr_ranks_la_SOURCES = apps/common/ranks.c apps/common/ranks.h
libincr_ranks_la_CPPFLAGS = $(APP_CPPFLAGS) $(STARPUMPI_CFLAGS)
libincr_ranks_la_LIBADD = libstarpu-incremental-grid.la $(STARPUMPI_LIBS)
endif
