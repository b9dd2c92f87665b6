#include "codelets/kernels/cholesky/triangular.h"

#include "codelets/kernels/cholesky/tile.h"

#include <sys/param.h>

static const char source[] = {
#include "codelets/kernels/cholesky/triangular.cl.inc"
};

/* As in triangular.cl, like the two structures. */
enum {
    BLOCK = 64,
    GROUP = 128,
    SOLVE_ROWS = 16
};

struct view {
    cl_int offset, stride;
};

struct step {
    struct view a, b, c;
    cl_int rows, columns, depth, lower_only;
};

static struct view at(const struct incr_tile *tile, int row, int column)
{
    return (struct view){row + column * tile->stride, tile->stride};
}

static size_t groups(int count, int per_group)
{
    return (size_t)(count + per_group - 1) / (size_t)per_group;
}

static void launch(struct incr_call *call, const char *kernel, struct step step, size_t groups_down,
                   size_t groups_across)
{
    call->arg = &step;
    incr_launch(
        call, kernel,
        (struct incr_range){.global = {groups_down * GROUP, groups_across}, .local = {GROUP, 1}});
    call->arg = NULL;
}

static void solve(struct incr_call *call, const char *kernel, struct step step)
{
    launch(call, kernel, step, groups(step.rows, SOLVE_ROWS), 1);
}

static void update(struct incr_call *call, const char *kernel, struct step step)
{
    if (step.columns > 0)
        launch(call, kernel, step, groups(step.rows, BLOCK), groups(step.columns, BLOCK));
}

/* Once the first `done` columns are final, the last so many of them update as many further ones.
 * This is the order of recursive halving, which does most of the work in a few deep updates. */
static int update_depth(int done)
{
    return done & -done;
}

static void run_potrf(struct incr_call *call)
{
    const struct incr_tile a = incr_tile_of(call->buffers[0]);
    for (int j = 0; j < a.rows; j += BLOCK) {
        const int done = j + BLOCK, below = a.rows - done, depth = update_depth(done);
        launch(call, "potrf_factor",
               (struct step){.c = at(&a, j, j), .rows = MIN(BLOCK, a.rows - j)}, 1, 1);
        if (below <= 0)
            break;
        solve(call, "potrf_solve",
              (struct step){
                  .a = at(&a, j, j), .c = at(&a, done, j), .rows = below, .columns = BLOCK});
        update(call, "potrf_update",
               (struct step){.a = at(&a, done, done - depth),
                             .b = at(&a, done, done - depth),
                             .c = at(&a, done, done),
                             .rows = below,
                             .columns = MIN(depth, below),
                             .depth = depth,
                             .lower_only = true});
    }
}

static void run_trsm(struct incr_call *call)
{
    const struct incr_tile l = incr_tile_of(call->buffers[0]), b = incr_tile_of(call->buffers[1]);
    for (int j = 0; j < b.columns; j += BLOCK) {
        const int done = j + BLOCK, depth = update_depth(done);
        solve(call, "trsm_solve",
              (struct step){.a = at(&l, j, j),
                            .c = at(&b, 0, j),
                            .rows = b.rows,
                            .columns = MIN(BLOCK, b.columns - j)});
        update(call, "trsm_update",
               (struct step){.a = at(&b, 0, done - depth),
                             .b = at(&l, done, done - depth),
                             .c = at(&b, 0, done),
                             .rows = b.rows,
                             .columns = MIN(depth, b.columns - done),
                             .depth = depth});
    }
}

static void run_syrk(struct incr_call *call)
{
    const struct incr_tile a = incr_tile_of(call->buffers[0]), c = incr_tile_of(call->buffers[1]);
    update(call, "syrk_update",
           (struct step){.a = at(&a, 0, 0),
                         .b = at(&a, 0, 0),
                         .c = at(&c, 0, 0),
                         .rows = c.rows,
                         .columns = c.columns,
                         .depth = a.columns,
                         .lower_only = true});
}

/* An empty step touches no memory. */
static void launch_empty(struct incr_call *call, const char *kernel)
{
    launch(call, kernel, (struct step){.rows = 0}, 1, 1);
}

static void warm_up_potrf(struct incr_call *call)
{
    launch_empty(call, "potrf_factor");
    launch_empty(call, "potrf_solve");
    launch_empty(call, "potrf_update");
}

static void warm_up_trsm(struct incr_call *call)
{
    launch_empty(call, "trsm_solve");
    launch_empty(call, "trsm_update");
}

static void warm_up_syrk(struct incr_call *call)
{
    launch_empty(call, "syrk_update");
}

void incr_triangular_add_opencl(struct incr_codelet_spec specs[INCR_CHOLESKY_KERNELS],
                                bool single_precision)
{
    static void (*const functions[][2])(struct incr_call *
                                        call) = {[INCR_POTRF] = {run_potrf, warm_up_potrf},
                                                 [INCR_TRSM] = {run_trsm, warm_up_trsm},
                                                 [INCR_SYRK] = {run_syrk, warm_up_syrk}};
    for (int i = INCR_POTRF; i <= INCR_SYRK; i++) {
        specs[i].source = source;
        specs[i].build_options = single_precision ? "-Dreal=float" : "-Dreal=double";
        specs[i].arg_size = sizeof(struct step);
        specs[i].opencl = functions[i][0];
        specs[i].warm_up = functions[i][1];
    }
}
