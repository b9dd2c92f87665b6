/* Kernels on pieces of matrices and blocks, and on empty ones. */
#include <starpu_incremental.h>

#include "tests/unit/with_starpu.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum {
    NX = 7,
    NY = 6,
    NZ = 5,
    CELLS = NX * NY * NZ,
    PIECES = 3
};

/* In elements. A piece has those of its parent. */
struct pitches {
    int row, plane;
};

static const char SOURCE[] =
    "struct pitches { int row, plane; };"
    "int cell(struct pitches p)"
    "{ return get_global_id(0) + get_global_id(1) * p.row + get_global_id(2) * p.plane; }"
    "__kernel void add(__global int *v, struct pitches p) { v[cell(p)] += 1000; }"
    "__kernel void both(__global int *v, __global int *w, struct pitches p)"
    "{ v[cell(p)] += 400; w[cell(p)] += 600; }";

static struct incr_range range_of(const void *buffer)
{
    const struct starpu_matrix_interface *matrix = buffer;
    const struct starpu_block_interface *block = buffer;
    if (matrix->id == STARPU_MATRIX_INTERFACE_ID)
        return (struct incr_range){.global = {matrix->nx, matrix->ny}};
    return (struct incr_range){.global = {block->nx, block->ny, block->nz}};
}

static void add(struct incr_call *call)
{
    incr_launch(call, "add", range_of(call->buffers[0]));
}

static void add_through_both(struct incr_call *call)
{
    incr_launch(call, "both", range_of(call->buffers[0]));
}

static struct starpu_codelet *create(struct incr_codelet_spec spec)
{
    struct starpu_codelet *codelet = NULL;
    if (starpu_opencl_worker_get_count() == 0)
        skip();
    spec.name = "pieces";
    spec.source = spec.source ? spec.source : SOURCE;
    spec.arg_size = sizeof(struct pitches);
    assert_int_equal(incr_codelet_create(&spec, &codelet), 0);
    return codelet;
}

static void run(struct starpu_codelet *codelet, starpu_data_handle_t first,
                starpu_data_handle_t second, struct pitches pitches)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->handles[0] = first;
    task->handles[1] = second;
    task->cl_arg = &pitches;
    task->synchronous = 1;
    assert_int_equal(starpu_task_submit(task), 0);
}

static starpu_data_handle_t register_cells(int *cells, bool is_block, unsigned ny, unsigned nz)
{
    starpu_data_handle_t handle = NULL;
    for (int i = 0; i < CELLS; i++)
        cells[i] = i;
    if (is_block)
        starpu_block_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)cells, NX, NX * NY, NX, ny,
                                   nz, sizeof *cells);
    else
        starpu_matrix_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)cells, NX, NX, ny * nz,
                                    sizeof *cells);
    return handle;
}

/* The whole goes to the device first, so that its pieces there share one buffer. */
static void add_to_whole_then_pieces(struct starpu_codelet *on_pieces, bool is_block,
                                     struct starpu_data_filter filter)
{
    struct starpu_codelet *on_whole =
        create((struct incr_codelet_spec){.modes = {STARPU_RW}, .opencl = add});
    const struct pitches pitches = {NX, NX * NY};
    int cells[CELLS];
    starpu_data_handle_t whole = register_cells(cells, is_block, NY, NZ);
    run(on_whole, whole, NULL, pitches);
    starpu_data_partition(whole, &filter);
    for (unsigned i = 0; i < filter.nchildren; i++) {
        starpu_data_handle_t piece = starpu_data_get_child(whole, i);
        run(on_pieces, piece, piece, pitches);
    }
    starpu_data_unpartition(whole, STARPU_MAIN_RAM);
    starpu_data_unregister(whole);
    for (int i = 0; i < CELLS; i++)
        assert_int_equal(cells[i], i + 2000);
    incr_codelet_destroy(on_whole);
}

static void cut_along_every_axis(struct starpu_codelet *codelet)
{
    const struct starpu_data_filter filters[] = {
        {.filter_func = starpu_matrix_filter_block, .nchildren = PIECES},
        {.filter_func = starpu_matrix_filter_vertical_block, .nchildren = PIECES},
        {.filter_func = starpu_block_filter_block, .nchildren = PIECES},
        {.filter_func = starpu_block_filter_vertical_block, .nchildren = PIECES},
        {.filter_func = starpu_block_filter_depth_block, .nchildren = PIECES},
    };
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++)
        add_to_whole_then_pieces(codelet, i >= 2, filters[i]);
    incr_codelet_destroy(codelet);
}

/* The kernel spoils every gap of its copy, as a sibling's transfer meanwhile would outdate it. */
static void add_and_spoil_gaps(struct incr_call *call)
{
    const struct incr_range range = range_of(call->buffers[0]);
    const struct starpu_matrix_interface *matrix = call->buffers[0];
    const struct starpu_block_interface *block = call->buffers[0];
    const size_t offset = matrix->id == STARPU_MATRIX_INTERFACE_ID ? matrix->offset : block->offset;
    const cl_int4 shape = {{(cl_int)range.global[0], (cl_int)range.global[1],
                            range.global[2] ? (cl_int)range.global[2] : 1, offset > 0}};
    clSetKernelArg(incr_kernel(call, "spoil"), 2, sizeof shape, &shape);
    incr_launch(call, "spoil", (struct incr_range){.global = {1}});
}

static void a_piece_is_written_back_without_its_gaps(void **state)
{
    (void)state;
    cut_along_every_axis(create((struct incr_codelet_spec){
        .modes = {STARPU_RW},
        .opencl = add_and_spoil_gaps,
        .source = "struct pitches { int row, plane; };"
                  "__kernel void spoil(__global int *v, struct pitches p, int4 shape) {"
                  "  const int plane = shape.z > 1 ? p.plane : INT_MAX;"
                  "  const int span = (shape.z - 1) * p.plane + (shape.y - 1) * p.row + shape.x;"
                  "  for (int i = 0; i < span; i++)"
                  "    if (i % p.row < shape.x && i % plane / p.row < shape.y) v[i] += 1000;"
                  "    else if (shape.w) v[i] = -1;"
                  "}"}));
}

static void a_piece_named_twice_is_one_memory(void **state)
{
    (void)state;
    cut_along_every_axis(create(
        (struct incr_codelet_spec){.modes = {STARPU_RW, STARPU_RW}, .opencl = add_through_both}));
}

static void an_empty_matrix_or_block_launches_nothing(void **state)
{
    (void)state;
    struct starpu_codelet *count = create((struct incr_codelet_spec){
        .modes = {STARPU_R, STARPU_RW},
        .source = "struct pitches { int row, plane; };"
                  "__kernel void count(__global const int *v, __global int *n, struct pitches p)"
                  "{ atomic_inc(n); }"});
    struct starpu_codelet *by_hand =
        create((struct incr_codelet_spec){.modes = {STARPU_RW}, .opencl = add});
    const unsigned shapes[][2] = {{0, NZ}, {NY, 0}, {NY, NZ}};
    int cells[CELLS], work_items = 0;
    starpu_data_handle_t counter = NULL;
    starpu_variable_data_register(&counter, STARPU_MAIN_RAM, (uintptr_t)&work_items, sizeof(int));
    for (size_t i = 0; i < 2 * (sizeof shapes / sizeof *shapes); i++) {
        starpu_data_handle_t data =
            register_cells(cells, i % 2, shapes[i / 2][0], shapes[i / 2][1]);
        run(count, data, counter, (struct pitches){0});
        run(by_hand, data, NULL, (struct pitches){NX, NX * NY});
        starpu_data_unregister(data);
    }
    starpu_data_unregister(counter);
    assert_int_equal(work_items, 2 * CELLS);
    incr_codelet_destroy(count);
    incr_codelet_destroy(by_hand);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_piece_is_written_back_without_its_gaps),
        cmocka_unit_test(a_piece_named_twice_is_one_memory),
        cmocka_unit_test(an_empty_matrix_or_block_launches_nothing),
    };
    return cmocka_run_group_tests(tests, start_starpu, stop_starpu);
}
