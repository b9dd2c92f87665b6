if BUILD_APPS
bin_PROGRAMS += incr-mandelbrot
incr_mandelbrot_SOURCES = \
	apps/mandelbrot/check.c \
	apps/mandelbrot/colour.c \
	apps/mandelbrot/image.h \
	apps/mandelbrot/main.c \
	apps/mandelbrot/render.c
incr_mandelbrot_CPPFLAGS = $(APP_CPPFLAGS)
incr_mandelbrot_LDADD = libincr-mandelbrot-kernels.la $(APP_LIBS)
endif
