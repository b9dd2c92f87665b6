if BUILD_APPS
bin_PROGRAMS += incr-kmeans
incr_kmeans_SOURCES = \
	apps/kmeans/audit.c \
	apps/kmeans/check.c apps/kmeans/check.h \
	apps/kmeans/clustering.c apps/kmeans/clustering.h \
	apps/kmeans/main.c \
	apps/kmeans/points.c apps/kmeans/points.h \
	apps/kmeans/results.c apps/kmeans/results.h \
	apps/kmeans/seeding.c apps/kmeans/seeding.h \
	apps/kmeans/self_sizing.c \
	apps/kmeans/settings.c apps/kmeans/settings.h \
	apps/kmeans/starts.c apps/kmeans/starts.h \
	apps/kmeans/tiled.c apps/kmeans/steps.h
incr_kmeans_CPPFLAGS = $(APP_CPPFLAGS)
incr_kmeans_CFLAGS = $(SIMD_CFLAGS)
incr_kmeans_LDADD = libincr-kmeans-kernels.la libincr-ranks.la $(APP_LIBS)
endif

if BUILD_APPS
unit_tests += tests/unit/kernels
tests_unit_kernels_SOURCES = tests/unit/kernels.c \
	apps/kmeans/check.c \
	apps/kmeans/clustering.c \
	apps/kmeans/points.c \
	apps/kmeans/seeding.c \
	apps/mandelbrot/check.c
tests_unit_kernels_CPPFLAGS = $(APP_CPPFLAGS)
tests_unit_kernels_CFLAGS = $(SIMD_CFLAGS)
tests_unit_kernels_LDADD = libincr-kmeans-kernels.la libincr-mandelbrot-kernels.la \
	libincr-ranks.la $(APP_LIBS) $(CMOCKA_LIBS)
endif
