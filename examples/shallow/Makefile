shallow: shallow.c rusanov.cl.inc
	mpicc -O3 -Wall -Wextra $(CFLAGS) -o $@ $< \
	    $(shell pkg-config --cflags --libs starpu-incremental-grid) -lm

# The kernel's bytes and a final zero, for #include.
rusanov.cl.inc: rusanov.cl
	{ od -An -v -td1 $< | sed 's/[0-9]\b/&,/g' && echo 0; } >$@
