/* The tests' stencil, with one field of each sort. */
#ifndef INCR_TESTS_GRID_STENCIL_H
#define INCR_TESTS_GRID_STENCIL_H

#include <starpu_incremental_grid.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "tests/programs/grid/cell.cl"

struct fields list_fields(const void *const *in, void *const *out);

/* Gives a spec that has a shape its fields, its stencils, and `rule` as its argument. */
void add_stencil(struct incr_grid_spec *spec, struct rule *rule);

void step_doubles_on_cuda(const void *const *in, void *const *out, const struct incr_grid_box *box,
                          const void *arg, incr_cuda_stream stream);
void step_floats_on_cuda(const void *const *in, void *const *out, const struct incr_grid_box *box,
                         const void *arg, incr_cuda_stream stream);

#ifdef __cplusplus
}
#endif

#endif
