# `make` builds cg with its OpenCL kernels, and `make cg-cuda` with its CUDA kernels too.
CFLAGS = -O2 -Wall -Wextra
NVCCFLAGS = -O2 -arch=native
KIT_CFLAGS = $(shell pkg-config --cflags starpu-incremental)
KIT_LIBS = $(shell pkg-config --libs starpu-incremental)

cg: cg.c cg.cl.inc
	$(CC) $(CFLAGS) $(KIT_CFLAGS) -o $@ $< $(KIT_LIBS)

cg-cuda: cg.c cg.cu cg.cl.inc
	nvcc $(NVCCFLAGS) $(KIT_CFLAGS) -o $@ cg.c cg.cu $(KIT_LIBS)

# The kernels' bytes and a final zero, for #include.
cg.cl.inc: cg.cl
	{ od -An -v -to1 $< | sed "s/ *\([0-7]\{3\}\)/'\\\\\1',/g" && echo 0; } >$@

clean:
	rm -f cg cg-cuda cg.cl.inc

.PHONY: clean
