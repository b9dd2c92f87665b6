/* The k-means kernels as codelets. */
#include "codelets/kernels/kmeans/kmeans.h"

#include <stdio.h>
#include <string.h>

static const char step_source[] = {
#include "codelets/kernels/kmeans/kmeans.cl.inc"
};
static const char merge_source[] = {
#include "codelets/kernels/kmeans/merge.cl.inc"
};

enum {
    GROUP_POINTS = 128
}; /* GROUP in kmeans.cl */

static void step_on_cpu(void *buffers[], void *arg)
{
    const struct incr_kmeans_tile tile = {
        .points = (const void *)STARPU_VECTOR_GET_PTR(buffers[0]),
        .labels = (int32_t *)STARPU_VECTOR_GET_PTR(buffers[1]),
        .model = (const void *)STARPU_VECTOR_GET_PTR(buffers[2]),
        .totals = (int64_t *)STARPU_VECTOR_GET_PTR(buffers[3]),
    };
    incr_kmeans_step_cpu(incr_simd_best(), arg, &tile);
}

static void step_on_opencl(struct incr_call *call)
{
    const struct incr_kmeans_shape *shape = call->arg;
    /* A warm-up has no points, and must launch all the same. */
    const size_t items = shape->points > 0 ? shape->points : 1;
    incr_launch(call, "kmeans_step", (struct incr_range){{items}, {GROUP_POINTS}});
}

/* A work-group takes 16, 32 or 64 centres at a time, and 4 or 16 dimensions: larger blocks reuse
 * more of what they load, and smaller ones waste less on padding. */
static const char *build_options(const struct incr_kmeans_shape *shape)
{
    static _Thread_local char options[96];
    snprintf(options, sizeof options,
             "-DREAL_BYTES=%u -DITEM_POINTS=%d -DITEM_CENTRES=%d -DDEPTH=%d", shape->real_bytes,
             shape->clusters > 32 ? 8 : 4, shape->clusters > 16 ? 8 : 4,
             shape->dimensions > 8 ? 16 : 4);
    return options;
}

struct incr_codelet_spec incr_kmeans_step_spec(const struct incr_kmeans_shape *shape)
{
    const bool is_single = shape->real_bytes == sizeof(float);
    return (struct incr_codelet_spec){
        .name = is_single ? "kmeans_step_single" : "kmeans_step_double",
        .modes = {STARPU_R, STARPU_RW, STARPU_R, STARPU_REDUX},
        .cpu = step_on_cpu,
        .source = step_source,
        .build_options = build_options(shape),
        .arg_size = sizeof *shape,
        .needs_fp64 = !is_single,
        .opencl = step_on_opencl,
        .warm_up = step_on_opencl,
    };
}

static struct incr_kmeans_shape shape_of(const struct incr_piece *piece)
{
    struct incr_kmeans_shape shape = *(const struct incr_kmeans_shape *)piece->arg;
    shape.points = (uint32_t)piece->count;
    return shape;
}

static void piece_on_cpu(const struct incr_piece *piece)
{
    const struct incr_kmeans_shape shape = shape_of(piece);
    const struct incr_kmeans_tile tile = {piece->arrays[0], piece->arrays[1], piece->arrays[2],
                                          piece->arrays[3]};
    incr_kmeans_step_cpu(incr_simd_best(), &shape, &tile);
}

static void piece_on_opencl(struct incr_call *call, const struct incr_piece *piece)
{
    const struct incr_kmeans_shape shape = shape_of(piece);
    call->arg = &shape;
    step_on_opencl(call);
    call->arg = piece->arg;
}

struct incr_loop_spec incr_kmeans_step_loop(const struct incr_kmeans_shape *shape,
                                            const struct incr_kmeans_tile *all, size_t count)
{
    const struct incr_codelet_spec step = incr_kmeans_step_spec(shape);
    const size_t real_bytes = shape->real_bytes;
    return (struct incr_loop_spec){
        .name = step.name,
        .items = count,
        .arrays = {{all->points, shape->dimensions * real_bytes, INCR_READ | INCR_KEEP},
                   {all->labels, sizeof *all->labels, INCR_READ | INCR_WRITE | INCR_KEEP},
                   {all->model, incr_kmeans_model_reals(shape) * real_bytes, INCR_SHARED},
                   {all->totals, incr_kmeans_totals_length(shape) * sizeof *all->totals,
                    INCR_SUM | INCR_INT64}},
        .arg = shape,
        .arg_size = sizeof *shape,
        .cpu = piece_on_cpu,
        .source = step.source,
        .build_options = step.build_options,
        .needs_fp64 = step.needs_fp64,
        .opencl = piece_on_opencl,
        .warm_up = step.warm_up,
    };
}

static void merge_on_cpu(void *buffers[], void *arg)
{
    int64_t *totals = (int64_t *)STARPU_VECTOR_GET_PTR(buffers[0]);
    const int64_t *more = (const int64_t *)STARPU_VECTOR_GET_PTR(buffers[1]);
    const size_t length = STARPU_VECTOR_GET_NX(buffers[0]);
    (void)arg;
#pragma omp simd
    for (size_t i = 0; i < length; i++)
        totals[i] += more[i];
}

struct incr_codelet_spec incr_kmeans_merge_spec(void)
{
    /* StarPU 1.4 asks for a commuting reduction, which 1.3 refuses. */
    const int commute = STARPU_MINOR_VERSION >= 4 ? STARPU_COMMUTE : 0;
    return (struct incr_codelet_spec){
        .name = "kmeans_merge",
        .modes = {STARPU_RW | commute, STARPU_R},
        .cpu = merge_on_cpu,
        /* Too small to be worth a transfer: a device does it only where there is no CPU worker. */
        .source = starpu_cpu_worker_get_count() == 0 ? merge_source : NULL,
    };
}

static size_t vector_bytes(void *vector)
{
    return STARPU_VECTOR_GET_NX(vector) * STARPU_VECTOR_GET_ELEMSIZE(vector);
}

static void clear_on_cpu(void *buffers[], void *arg)
{
    (void)arg;
    memset((void *)STARPU_VECTOR_GET_PTR(buffers[0]), 0, vector_bytes(buffers[0]));
}

#ifdef STARPU_USE_OPENCL
static void clear_on_opencl(void *buffers[], void *arg)
{
    static const cl_long zero = 0;
    cl_command_queue queue = NULL;
    (void)arg;
    starpu_opencl_get_current_queue(&queue);
    const cl_int error = clEnqueueFillBuffer(
        queue, (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]), &zero, sizeof zero,
        STARPU_VECTOR_GET_OFFSET(buffers[0]), vector_bytes(buffers[0]), 0, NULL, NULL);
    if (error)
        STARPU_OPENCL_REPORT_ERROR(error);
}
#endif

/* A plain codelet, since StarPU calls these functions outside any task of their own. */
struct starpu_codelet incr_kmeans_clear_codelet = {
    .name = "kmeans_clear",
    .cpu_funcs = {clear_on_cpu},
#ifdef STARPU_USE_OPENCL
    .opencl_funcs = {clear_on_opencl},
    .opencl_flags = {STARPU_OPENCL_ASYNC},
#endif
    .nbuffers = 1,
    .modes = {STARPU_W},
};
