/* The Mandelbrot kernels as a codelet. */
#include "codelets/kernels/mandelbrot/mandelbrot.h"

static const char source[] = {
#include "codelets/kernels/mandelbrot/mandelbrot.cl.inc"
};

/* A work-group holds its place until its slowest pixel ends, so groups are small. */
enum {
    GROUP_PIXELS = 64
};

static void run_on_cpu(void *buffers[], void *arg)
{
    incr_mandelbrot_cpu(incr_simd_best(), arg, (uint32_t *)STARPU_VECTOR_GET_PTR(buffers[0]));
}

static void run_on_opencl(struct incr_call *call)
{
    const struct incr_mandelbrot_tile *tile = call->arg;
    const size_t pixels = (size_t)tile->rows * tile->width;
    /* A warm-up has no pixels, and must launch all the same. */
    incr_launch(call, "mandelbrot", (struct incr_range){{pixels > 0 ? pixels : 1}, {GROUP_PIXELS}});
}

struct incr_codelet_spec incr_mandelbrot_spec(bool is_single)
{
    return (struct incr_codelet_spec){
        .name = is_single ? "mandelbrot_single" : "mandelbrot_double",
        .modes = {STARPU_W},
        .cpu = run_on_cpu,
        .source = source,
        .build_options = is_single ? "-DREAL_BYTES=4" : "-DREAL_BYTES=8",
        .arg_size = sizeof(struct incr_mandelbrot_tile),
        .needs_fp64 = !is_single,
        .opencl = run_on_opencl,
        .warm_up = run_on_opencl,
    };
}

static struct incr_mandelbrot_tile tile_of(const struct incr_piece *piece)
{
    struct incr_mandelbrot_tile tile = *(const struct incr_mandelbrot_tile *)piece->arg;
    tile.first_row = (uint32_t)piece->first;
    tile.rows = (uint32_t)piece->count;
    return tile;
}

static void piece_on_cpu(const struct incr_piece *piece)
{
    const struct incr_mandelbrot_tile tile = tile_of(piece);
    incr_mandelbrot_cpu(incr_simd_best(), &tile, piece->arrays[0]);
}

static void piece_on_opencl(struct incr_call *call, const struct incr_piece *piece)
{
    const struct incr_mandelbrot_tile tile = tile_of(piece);
    call->arg = &tile;
    run_on_opencl(call);
    call->arg = piece->arg;
}

struct incr_loop_spec incr_mandelbrot_loop(const struct incr_mandelbrot_tile *whole,
                                           uint32_t *counts)
{
    const struct incr_codelet_spec codelet = incr_mandelbrot_spec(whole->is_single);
    return (struct incr_loop_spec){
        .name = codelet.name,
        .items = whole->rows,
        .columns = whole->width,
        .arrays = {{counts, whole->width * sizeof *counts, INCR_WRITE}},
        .arg = whole,
        .arg_size = sizeof *whole,
        .cpu = piece_on_cpu,
        .source = codelet.source,
        .build_options = codelet.build_options,
        .needs_fp64 = codelet.needs_fp64,
        .opencl = piece_on_opencl,
        .warm_up = codelet.warm_up,
    };
}
