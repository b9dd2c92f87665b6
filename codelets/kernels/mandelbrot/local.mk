EMBEDDED_FILES += codelets/kernels/mandelbrot/mandelbrot.cl

if BUILD_APPS
noinst_LTLIBRARIES += libincr-mandelbrot-kernels.la
libincr_mandelbrot_kernels_la_SOURCES = \
	codelets/kernels/mandelbrot/codelet.c \
	codelets/kernels/mandelbrot/cpu.c codelets/kernels/mandelbrot/cpu_body.h \
	codelets/kernels/mandelbrot/mandelbrot.h
libincr_mandelbrot_kernels_la_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
libincr_mandelbrot_kernels_la_CFLAGS = $(SIMD_CFLAGS)
endif
