/* The CPU function, and what it shares with the kernel in @NAME@.@SUFFIX@. */
#include "codelet.h"

@OpenCL@static const char source[] = {
@OpenCL@#include "@NAME@.cl.inc"
@OpenCL@};
@OpenCL@
/* Some items on one core. Keep it in step with the kernel: `make check` compares them. */
static void @NAME@_on_cpu(const struct incr_piece *piece)
{
    const float *in = piece->arrays[0];
    float *out = piece->arrays[1];
    const float factor = *(const float *)piece->arg;
    for (size_t i = 0; i < piece->count; i++)
        out[i] = factor * in[i] + 1.0f;
}

struct incr_loop_spec @NAME@_spec(const float *in, float *out, size_t count, const float *factor)
{
    return (struct incr_loop_spec){
        .name = "@NAME@",
        .items = count,
        .arrays = {{in, sizeof *in, INCR_READ}, {out, sizeof *out, INCR_WRITE}},
        .arg = factor,
        .arg_size = sizeof *factor,
        .cpu = @NAME@_on_cpu,
@OpenCL@        .source = source,
@CUDA@        .cuda = @NAME@_on_cuda,
    };
}
