KIT_CPPFLAGS = -DCL_TARGET_OPENCL_VERSION=120 $(STARPU_CFLAGS) $(OPENCL_CFLAGS)

if BUILD_KIT
include_HEADERS += codelets/include/starpu_incremental.h
lib_LTLIBRARIES += libstarpu-incremental-kit.la
libstarpu_incremental_kit_la_SOURCES = \
	codelets/kit/cache.c codelets/kit/cache.h \
	codelets/kit/codelet.c \
	codelets/kit/launch.c codelets/kit/launch.h \
	codelets/kit/message.c codelets/kit/message.h \
	codelets/kit/model.c codelets/kit/model.h \
	codelets/kit/pinned.c \
	codelets/kit/program.c codelets/kit/program.h
libstarpu_incremental_kit_la_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
libstarpu_incremental_kit_la_LIBADD = $(STARPU_LIBS) $(OPENCL_LIBS)
endif
