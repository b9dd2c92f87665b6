EMBEDDED_FILES += codelets/kernels/kmeans/kmeans.cl codelets/kernels/kmeans/merge.cl

if BUILD_APPS
noinst_LTLIBRARIES += libincr-kmeans-kernels.la
libincr_kmeans_kernels_la_SOURCES = \
	codelets/kernels/kmeans/codelets.c \
	codelets/kernels/kmeans/cpu.c codelets/kernels/kmeans/cpu_body.h \
	codelets/kernels/kmeans/kmeans.h \
	codelets/kernels/kmeans/model.c
libincr_kmeans_kernels_la_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
libincr_kmeans_kernels_la_CFLAGS = $(SIMD_CFLAGS)
endif
