/* What differs between the kinds of worker: how each copies cells, runs the stencil and answers. */
#ifndef INCR_GRID_DEVICE_H
#define INCR_GRID_DEVICE_H

#include "codelets/grid/formula.h"
#include "codelets/grid/shape.h"
#include "codelets/grid/tile.h"

/* One task on its worker. */
struct incr_turn {
    const struct incr_grid *grid;
    void **buffers; /* NULL in a warm-up */
    const struct incr_call *opencl;
    incr_cuda_stream cuda;
};

/* Copies between a task's buffers, none of which depends on another. */
struct incr_copies {
    int count;
    struct incr_buffer_copy {
        int from, to;
        struct incr_copy cells;
    } list[INCR_COPIES_PER_LAUNCH];
};

/* The buffers of a query's task. */
enum {
    INCR_BUFFER_ANSWERS,
    INCR_BUFFER_OPERANDS /* the formula's first */
};

/* Each returns NULL, or the driver's reason for refusing the launch. */
struct incr_device_kind {
    const char *(*copy)(const struct incr_turn *turn, const struct incr_copies *copies);
    const char *(*stencil)(const struct incr_turn *turn, const struct incr_grid_box *box,
                           const void *arg);
    /* Leaves an answer for each of the `groups`, or with INCR_EACH_VALUE for each cell. */
    const char *(*query)(const struct incr_turn *turn, const struct incr_grid_box *box,
                         const struct incr_formula *formula, int reduction, size_t groups);
};

/* Empty on a StarPU without that kind, which then never gives it a task. */
extern const struct incr_device_kind incr_grid_opencl, incr_grid_cuda;

/* As incr_codelet_create(), for tasks with any number of buffers. The source, if there is one, gets
 * prelude.cl and then `helpers` before it. */
int incr_device_codelet(struct incr_codelet_spec spec, const char *helpers, size_t cell_bytes,
                        struct starpu_codelet **codelet);

/* A task with room for so many buffers, or NULL if memory ran out. */
struct starpu_task *incr_task_create(struct starpu_codelet *codelet, int buffer_count);
void incr_task_set_buffer(struct starpu_task *task, int buffer, starpu_data_handle_t handle,
                          enum starpu_data_access_mode mode);

/* As starpu_task_submit(). */
int incr_submit_or_destroy(struct starpu_task *task);

struct incr_shape incr_shape_of(const struct incr_copy *copy);

/* On a core or a CUDA device: one of the task's buffers, and all the fields of a step. */
static inline void *incr_turn_cells(const struct incr_turn *turn, int buffer)
{
    return (void *)STARPU_VECTOR_GET_PTR(turn->buffers[buffer]);
}

struct incr_field_cells {
    const void *in[INCR_GRID_MAX_FIELDS];
    void *out[INCR_GRID_MAX_FIELDS];
};
struct incr_field_cells incr_turn_fields(const struct incr_turn *turn);

#endif
