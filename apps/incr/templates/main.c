/* Runs @NAME@ on every core and @KIND@ device. */
#include "codelet.h"

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 22 };

static int run(float *in, float *out)
{
    const float factor = 2;
    for (size_t i = 0; i < COUNT; i++)
        in[i] = (float)i;
    const struct incr_loop_spec spec = @NAME@_spec(in, out, COUNT, &factor);
    if (incr_for(&spec) != 0)
        return EXIT_FAILURE;
    printf("out[0] = %.9g, out[%d] = %.9g\n", out[0], COUNT - 1, out[COUNT - 1]);
    return EXIT_SUCCESS;
}

int main(void)
{
    setenv("STARPU_SCHED", "incremental", 0);
@OpenCL@    /* A StarPU with CUDA would keep an NVIDIA GPU from OpenCL. */
@OpenCL@    setenv("STARPU_NCUDA", "0", 0);
    if (starpu_init(NULL) != 0) {
        fprintf(stderr, "@NAME@: cannot start StarPU\n");
        return EXIT_FAILURE;
    }
    /* A GPU copies pinned memory several times as fast as malloc's. */
    float *in = incr_pinned_alloc(COUNT * sizeof *in);
    float *out = incr_pinned_alloc(COUNT * sizeof *out);
    if (!in || !out)
        fprintf(stderr, "@NAME@: out of memory\n");
    const int status = in && out ? run(in, out) : EXIT_FAILURE;
    incr_pinned_free(in);
    incr_pinned_free(out);
    starpu_shutdown();
    return status;
}
