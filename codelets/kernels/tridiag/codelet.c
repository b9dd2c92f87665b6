#include "codelets/kernels/tridiag/codelet.h"

static const char source[] = {
#include "codelets/kernels/tridiag/program.cl.inc"
};

enum {
    /* The CPU kernel takes one row of as many systems as fill this. */
    VECTOR_BYTES = 64
};

static void solve(const struct incr_tridiag_shape *shape, void *const arrays[INCR_TRIDIAG_ARRAYS])
{
    if (incr_sweep_for(shape)->solve(shape, arrays) != 0)
        STARPU_ABORT_MSG("out of memory for the sweep's work space");
}

static void run_on_cpu(void *buffers[], void *shape)
{
    void *arrays[INCR_TRIDIAG_ARRAYS];
    for (int i = 0; i < INCR_TRIDIAG_ARRAYS; i++)
        arrays[i] = (void *)STARPU_VECTOR_GET_PTR(buffers[i]);
    solve(shape, arrays);
}

/* Also the warm-up, where one work-group runs on systems of no rows. */
static void run_on_opencl(struct incr_call *call)
{
    const struct incr_tridiag_shape *shape = call->arg;
    incr_launch(call, "tridiag",
                (struct incr_range){.global = {shape->count ? shape->count : 1},
                                    .local = {INCR_TRIDIAG_GROUP}});
}

struct incr_codelet_spec incr_tridiag_spec(bool single_precision, bool cyclic)
{
    /* Each has a cost of its own, so each needs a model of its own. */
    static const char *const names[2][2] = {{"tridiag_double", "tridiag_cyclic_double"},
                                            {"tridiag_single", "tridiag_cyclic_single"}};
    return (struct incr_codelet_spec){
        .name = names[single_precision][cyclic],
        .modes = {STARPU_R, STARPU_R, STARPU_R, STARPU_R, STARPU_W},
        .cpu = run_on_cpu,
        .source = source,
        .build_options = single_precision ? "-DSINGLE_PRECISION" : NULL,
        .arg_size = sizeof(struct incr_tridiag_shape),
        .needs_fp64 = !single_precision,
        .opencl = run_on_opencl,
        .warm_up = run_on_opencl,
    };
}

static struct incr_tridiag_shape shape_of(const struct incr_piece *piece)
{
    struct incr_tridiag_shape shape = *(const struct incr_tridiag_shape *)piece->arg;
    shape.count = piece->count;
    return shape;
}

static void piece_on_cpu(const struct incr_piece *piece)
{
    const struct incr_tridiag_shape shape = shape_of(piece);
    solve(&shape, piece->arrays);
}

static void piece_on_opencl(struct incr_call *call, const struct incr_piece *piece)
{
    const struct incr_tridiag_shape shape = shape_of(piece);
    call->arg = &shape;
    run_on_opencl(call);
    call->arg = piece->arg;
}

struct incr_loop_spec incr_tridiag_loop(const struct incr_tridiag_shape *shape,
                                        void *const arrays[INCR_TRIDIAG_ARRAYS])
{
    const struct incr_codelet_spec codelet =
        incr_tridiag_spec(shape->single_precision, shape->cyclic);
    const size_t real_bytes = shape->single_precision ? sizeof(float) : sizeof(double);
    const size_t lanes = VECTOR_BYTES / real_bytes;
    struct incr_loop_spec loop = {
        .name = codelet.name,
        .items = shape->count,
        /* A few long systems: fill the vectors only once every worker has some. */
        .align = shape->count >= lanes * starpu_worker_get_count() ? lanes : 1,
        .arg = shape,
        .arg_size = sizeof *shape,
        .cpu = piece_on_cpu,
        .source = codelet.source,
        .build_options = codelet.build_options,
        .needs_fp64 = codelet.needs_fp64,
        .opencl = piece_on_opencl,
        .warm_up = codelet.warm_up,
    };
    for (int i = 0; i < INCR_TRIDIAG_ARRAYS; i++)
        loop.arrays[i] = (struct incr_loop_array){arrays[i], shape->n * real_bytes,
                                                  i == INCR_SOLUTION ? INCR_WRITE : INCR_READ};
    return loop;
}
