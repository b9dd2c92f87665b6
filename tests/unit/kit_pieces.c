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

static const char SOURCE[] =
    "size_t cell(void) { return get_global_id(0) + get_global_size(0) *"
    "                           (get_global_id(1) + get_global_size(1) * get_global_id(2)); }"
    "__kernel void add(__global int *v) { v[cell()] += 1000; }"
    "__kernel void both(__global int *v, __global int *w) { v[cell()] += 400; w[cell()] += 600; }";

static struct incr_range range_of(const void *buffer)
{
    const struct starpu_matrix_interface *matrix = buffer;
    const struct starpu_block_interface *block = buffer;
    if (matrix->id == STARPU_MATRIX_INTERFACE_ID)
        return (struct incr_range){.global = {matrix->nx, matrix->ny}};
    return (struct incr_range){.global = {block->nx, block->ny, block->nz}};
}

/* A function that reads the pitches from the buffer must find those that the kernel sees. */
static void add(struct incr_call *call)
{
    const struct starpu_matrix_interface *matrix = call->buffers[0];
    const struct starpu_block_interface *block = call->buffers[0];
    if (matrix->id == STARPU_MATRIX_INTERFACE_ID)
        assert_true(matrix->offset == 0 && matrix->ld == matrix->nx);
    else if (block->ny * block->nz > 0)
        assert_true(block->offset == 0 && block->ldy == block->nx &&
                    block->ldz == block->nx * block->ny);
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
    assert_int_equal(incr_codelet_create(&spec, &codelet), 0);
    return codelet;
}

static void run(struct starpu_codelet *codelet, starpu_data_handle_t first,
                starpu_data_handle_t second)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->handles[0] = first;
    task->handles[1] = second;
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

static unsigned device_node(void)
{
    return starpu_worker_get_memory_node(starpu_worker_get_by_type(STARPU_OPENCL_WORKER, 0));
}

/* If the whole goes to the device first, its pieces there share one buffer. The pieces are then cut
 * again, so that some have gaps between both rows and planes. */
static void add_to_pieces(struct starpu_codelet *on_pieces, bool is_block, bool is_whole_first,
                          struct starpu_data_filter filter)
{
    struct starpu_codelet *on_whole =
        create((struct incr_codelet_spec){.modes = {STARPU_RW}, .opencl = add});
    struct starpu_data_filter halves = {.filter_func = is_block
                                                           ? starpu_block_filter_vertical_block
                                                           : starpu_matrix_filter_vertical_block,
                                        .nchildren = 2};
    int cells[CELLS];
    starpu_data_handle_t whole = register_cells(cells, is_block, NY, NZ);
    if (is_whole_first)
        run(on_whole, whole, NULL);
    for (int depth = 1; depth <= 2; depth++) {
        starpu_data_map_filters(whole, depth, &filter, &halves);
        for (unsigned i = 0; i < depth * filter.nchildren; i++) {
            starpu_data_handle_t piece = starpu_data_get_sub_data(whole, depth, i / depth, i % 2);
            run(on_pieces, piece, piece);
        }
        starpu_data_unpartition(whole, is_whole_first ? device_node() : STARPU_MAIN_RAM);
    }
    starpu_data_unregister(whole);
    for (int i = 0; i < CELLS; i++)
        assert_int_equal(cells[i], i + 2000 + 1000 * is_whole_first);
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
    for (size_t i = 0; i < 2 * (sizeof filters / sizeof *filters); i++)
        add_to_pieces(codelet, i / 2 >= 2, i % 2, filters[i / 2]);
    incr_codelet_destroy(codelet);
}

static void a_piece_is_packed_wherever_its_parent_was(void **state)
{
    (void)state;
    cut_along_every_axis(create((struct incr_codelet_spec){.modes = {STARPU_RW}, .opencl = add}));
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
        .source =
            "__kernel void count(__global const int *v, __global int *n) { atomic_inc(n); }"});
    struct starpu_codelet *by_hand =
        create((struct incr_codelet_spec){.modes = {STARPU_RW}, .opencl = add});
    const unsigned shapes[][2] = {{0, NZ}, {NY, 0}, {NY, NZ}};
    int cells[CELLS], work_items = 0;
    starpu_data_handle_t counter = NULL;
    starpu_variable_data_register(&counter, STARPU_MAIN_RAM, (uintptr_t)&work_items, sizeof(int));
    for (size_t i = 0; i < 2 * (sizeof shapes / sizeof *shapes); i++) {
        starpu_data_handle_t data =
            register_cells(cells, i % 2, shapes[i / 2][0], shapes[i / 2][1]);
        run(count, data, counter);
        run(by_hand, data, NULL);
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
        cmocka_unit_test(a_piece_is_packed_wherever_its_parent_was),
        cmocka_unit_test(a_piece_named_twice_is_one_memory),
        cmocka_unit_test(an_empty_matrix_or_block_launches_nothing),
    };
    return cmocka_run_group_tests(tests, start_starpu, stop_starpu);
}
