lib_LTLIBRARIES += libstarpu-incremental.la
libstarpu_incremental_la_SOURCES = \
	scheduler/starpu/load.c \
	scheduler/starpu/witness.c scheduler/starpu/witness.h \
	scheduler/starpu/policy.c scheduler/starpu/policy.h
libstarpu_incremental_la_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS) $(HWLOC_CFLAGS) $(JANSSON_CFLAGS)
libstarpu_incremental_la_LIBADD = $(STARPU_LIBS) $(HWLOC_LIBS) $(JANSSON_LIBS) -lm
# StarPU closes the library whenever a context ends, even while others still use it.
libstarpu_incremental_la_LDFLAGS = -Wl,-z,nodelete
