#include "codelets/kernels/tridiag/codelet.h"

static const char source[] = {
#include "codelets/kernels/tridiag/program.cl.inc"
};

static void run_on_cpu(void *buffers[], void *shape)
{
    void *arrays[INCR_TRIDIAG_ARRAYS];
    for (int i = 0; i < INCR_TRIDIAG_ARRAYS; i++)
        arrays[i] = (void *)STARPU_VECTOR_GET_PTR(buffers[i]);
    if (incr_tridiag_solve(shape, arrays) != 0)
        STARPU_ABORT_MSG("out of memory for the sweep's work space");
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
