lib_LTLIBRARIES += libstarpu-incremental.la
libstarpu_incremental_la_SOURCES = \
	scheduler/starpu/load.c \
	scheduler/starpu/policy.c scheduler/starpu/policy.h
libstarpu_incremental_la_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS) $(HWLOC_CFLAGS) $(JANSSON_CFLAGS)
libstarpu_incremental_la_LIBADD = libincr-witness.la $(STARPU_LIBS) $(HWLOC_LIBS) $(JANSSON_LIBS) -lm

include scheduler/starpu/load.mk
