# The tests build these as a user would, through pkg-config.
EXTRA_DIST += examples/saxpy.c examples/nbody/Makefile \
	examples/nbody/nbody.c examples/nbody/nbody.h \
	examples/nbody/serial.c examples/nbody/hybrid.c examples/nbody/tiled.c
EMBEDDED_FILES += examples/nbody/nbody.cl
LINT_CPPFLAGS += -Iexamples/nbody

EXTRA_DIST += examples/cg/Makefile examples/cg/cg.c examples/cg/cg.cu
EMBEDDED_FILES += examples/cg/cg.cl
LINT_CPPFLAGS += -Iexamples/cg

EXTRA_DIST += examples/languages/saxpy.cpp examples/languages/saxpy.f90 examples/languages/saxpy.py
