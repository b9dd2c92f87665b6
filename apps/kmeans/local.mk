if BUILD_APPS
bin_PROGRAMS += incr-kmeans
incr_kmeans_SOURCES = \
	apps/kmeans/check.c apps/kmeans/check.h \
	apps/kmeans/clustering.c apps/kmeans/clustering.h \
	apps/kmeans/main.c \
	apps/kmeans/points.c apps/kmeans/points.h \
	apps/kmeans/results.c apps/kmeans/results.h \
	apps/kmeans/seeding.c apps/kmeans/seeding.h \
	apps/kmeans/settings.c apps/kmeans/settings.h \
	apps/kmeans/tiled.c apps/kmeans/tiled.h
incr_kmeans_CPPFLAGS = $(APP_CPPFLAGS)
incr_kmeans_CFLAGS = $(SIMD_CFLAGS)
incr_kmeans_LDADD = libincr-kmeans-kernels.la $(APP_LIBS)
endif
