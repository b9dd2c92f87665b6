CFLAGS = -O2 -Wall -Wextra -fopenmp-simd -fno-math-errno
KIT = $(shell pkg-config --cflags --libs starpu-incremental)

all: serial hybrid tiled

serial: serial.c nbody.c nbody.h
	$(CC) $(CFLAGS) -o $@ $< nbody.c -lm

hybrid tiled: %: %.c nbody.c nbody.h nbody.cl.inc
	$(CC) $(CFLAGS) -o $@ $< nbody.c $(KIT) -lm

# The kernel's bytes and a final zero, for #include.
nbody.cl.inc: nbody.cl
	{ od -An -v -to1 $< | sed "s/ *\([0-7]\{3\}\)/'\\\\\1',/g" && echo 0; } >$@

clean:
	rm -f serial hybrid tiled nbody.cl.inc

.PHONY: all clean
