# How libstarpu-incremental.so is linked, and the private plugins of `incr`.

noinst_LTLIBRARIES += libincr-witness.la
libincr_witness_la_SOURCES = \
	scheduler/starpu/abi.c scheduler/starpu/abi.h \
	scheduler/starpu/load.h scheduler/starpu/shell_word.h \
	scheduler/starpu/witness.c scheduler/starpu/witness.h
libincr_witness_la_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
libincr_witness_la_LIBADD = -ldl

# StarPU closes a plugin whenever a context ends, even while others still use it.
plugin_flags = -Wl,-z,nodelete

libstarpu_incremental_la_LDFLAGS = $(plugin_flags) -version-info $(LIBRARY_VERSION) \
	-Wl,--version-script=$(srcdir)/scheduler/starpu/exports.map
EXTRA_libstarpu_incremental_la_DEPENDENCIES = scheduler/starpu/exports.map
EXTRA_DIST += scheduler/starpu/exports.map

pkglib_LTLIBRARIES = peers.la strict.la
peers_la_SOURCES = scheduler/starpu/peers.c
peers_la_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
peers_la_LIBADD = libincr-witness.la $(STARPU_LIBS)
peers_la_LDFLAGS = $(plugin_flags) -module -avoid-version

strict_la_SOURCES = scheduler/starpu/strict.c
strict_la_LIBADD = -ldl
strict_la_LDFLAGS = -module -avoid-version
