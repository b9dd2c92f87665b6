/* The codelet helper and pinned memory, on one CPU worker and one OpenCL device. */
#include <starpu_incremental.h>

#include "tests/unit/with_starpu.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    LENGTH = 21,
    PIECES = 3,
    DEVICE_BYTES = 1 << 20 /* as main() limits it */
};

static const char ADD_SOURCE[] = "__kernel void add(__global int *v, int amount)"
                                 "{ v[get_global_id(0)] += amount; }";

static void add_on_cpu(void *buffers[], void *arg)
{
    int *values = (int *)STARPU_VECTOR_GET_PTR(buffers[0]);
    for (size_t i = 0; i < STARPU_VECTOR_GET_NX(buffers[0]); i++)
        values[i] += *(const int *)arg;
}

static struct incr_codelet_spec add_spec(void)
{
    return (struct incr_codelet_spec){.name = "add",
                                      .modes = {STARPU_RW},
                                      .cpu = add_on_cpu,
                                      .source = ADD_SOURCE,
                                      .arg_size = sizeof(int)};
}

static struct starpu_codelet *create(struct incr_codelet_spec spec)
{
    struct starpu_codelet *codelet = NULL;
    if (starpu_opencl_worker_get_count() == 0)
        skip();
    assert_int_equal(incr_codelet_create(&spec, &codelet), 0);
    return codelet;
}

static void submit(struct starpu_codelet *codelet, starpu_data_handle_t handle, int amount,
                   uint32_t where)
{
    int *arg = malloc(sizeof *arg);
    assert_non_null(arg);
    *arg = amount;
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->handles[0] = handle;
    task->cl_arg = arg;
    task->cl_arg_free = 1;
    task->where = (int32_t)where;
    assert_int_equal(starpu_task_submit(task), 0);
}

static starpu_data_handle_t register_values(int *values)
{
    starpu_data_handle_t handle = NULL;
    for (int i = 0; i < LENGTH; i++)
        values[i] = i;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)values, LENGTH, sizeof(int));
    return handle;
}

static void runs_on_both_kinds_of_worker_in_pinned_memory(void **state)
{
    (void)state;
    struct starpu_codelet *codelet = create(add_spec());
    assert_int_equal(codelet->model->type, STARPU_HISTORY_BASED);
    assert_int_equal(codelet->opencl_flags[0], STARPU_OPENCL_ASYNC);
    int *values = incr_pinned_alloc(LENGTH * sizeof *values);
    starpu_data_handle_t handle = register_values(values);
    submit(codelet, handle, 100, STARPU_OPENCL);
    submit(codelet, handle, 2000, STARPU_CPU);
    submit(codelet, handle, 30000, STARPU_OPENCL);
    starpu_data_unregister(handle);
    for (int i = 0; i < LENGTH; i++)
        assert_int_equal(values[i], i + 32100);
    incr_pinned_free(values);
    starpu_task_wait_for_all();
    incr_codelet_destroy(codelet);
}

/* The pieces start at odd offsets of one buffer on the device, and are in its pipeline at once. */
static void runs_on_pieces_of_partitioned_data(void **state)
{
    (void)state;
    struct starpu_codelet *codelet = create(add_spec());
    int values[LENGTH];
    starpu_data_handle_t handle = register_values(values);
    submit(codelet, handle, 1000, STARPU_OPENCL);
    starpu_task_wait_for_all();
    struct starpu_data_filter filter = {.filter_func = starpu_vector_filter_block,
                                        .nchildren = PIECES};
    starpu_data_partition(handle, &filter);
    for (int piece = 0; piece < PIECES; piece++)
        submit(codelet, starpu_data_get_sub_data(handle, 1, piece), 100 * piece, STARPU_OPENCL);
    starpu_task_wait_for_all();
    starpu_data_unpartition(handle, STARPU_MAIN_RAM);
    starpu_data_unregister(handle);
    for (int i = 0; i < LENGTH; i++)
        assert_int_equal(values[i], i + 1000 + 100 * (i / (LENGTH / PIECES)));
    incr_codelet_destroy(codelet);
}

static void works_when_copied(void **state)
{
    (void)state;
    struct starpu_codelet *codelet = create(add_spec());
    struct starpu_codelet *copy = malloc(sizeof *copy);
    assert_non_null(copy);
    *copy = *codelet;
    copy->name = "copy";
    int values[LENGTH];
    starpu_data_handle_t handle = register_values(values);
    submit(copy, handle, 100, STARPU_OPENCL);
    starpu_data_unregister(handle);
    assert_int_equal(values[LENGTH - 1], LENGTH + 99);
    starpu_task_wait_for_all();
    free(copy);
    incr_codelet_destroy(codelet);
}

static void add_one(struct incr_call *call)
{
    incr_launch(call, "one", (struct incr_range){.global = {1}});
}

static void clear(struct incr_call *call)
{
    incr_launch(call, "clear", (struct incr_range){.global = {1}});
}

static void merge(struct incr_call *call)
{
    incr_launch(call, "merge", (struct incr_range){.global = {1}});
}

static void initialises_a_reduction(void **state)
{
    (void)state;
    const char *source = "__kernel void one(__global int *v) { *v += 1; }"
                         "__kernel void clear(__global int *v) { *v = 0; }"
                         "__kernel void merge(__global int *v, __global int *w) { *v += *w; }";
    struct starpu_codelet *codelets[] = {
        create(
            (struct incr_codelet_spec){"one", {STARPU_REDUX}, .source = source, .opencl = add_one}),
        create((struct incr_codelet_spec){"clear", {STARPU_W}, .source = source, .opencl = clear}),
        create((struct incr_codelet_spec){
            "merge", {STARPU_RW, STARPU_R}, .source = source, .opencl = merge})};
    int sum = 5;
    starpu_data_handle_t handle = NULL;
    starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&sum, sizeof sum);
    starpu_data_set_reduction_methods(handle, codelets[2], codelets[1]);
    for (int i = 0; i < 10; i++)
        assert_int_equal(starpu_task_insert(codelets[0], STARPU_REDUX, handle, 0), 0);
    starpu_data_unregister(handle);
    assert_int_equal(sum, 15);
    starpu_task_wait_for_all();
    for (size_t i = 0; i < 3; i++)
        incr_codelet_destroy(codelets[i]);
}

static void note_call(struct incr_call *call)
{
    ++*(int *)call->arg;
}

static void note_call_twice(struct incr_call *call)
{
    *(int *)call->arg += 2;
}

/* Each task points at a copy, and must reach its own codelet's function. */
static void any_number_of_codelets_and_copies_can_exist(void **state)
{
    enum {
        COUNT = 1100
    };
    static struct starpu_codelet *codelets[COUNT], copies[COUNT][2];
    static int calls[COUNT];
    for (int i = 0; i < COUNT; i++) {
        codelets[i] = create(
            (struct incr_codelet_spec){"note", .opencl = i % 3 ? note_call : note_call_twice});
        for (int copy = 0; copy < 2; copy++) {
            copies[i][copy] = *codelets[i];
            assert_int_equal(starpu_task_insert(&copies[i][copy], STARPU_CL_ARGS_NFREE, &calls[i],
                                                sizeof *calls, 0),
                             0);
        }
    }
    initialises_a_reduction(state);
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(calls[i], i % 3 ? 2 : 4);
        incr_codelet_destroy(codelets[i]);
    }
}

static int insert_on_device(struct starpu_codelet *codelet, starpu_data_handle_t handle, int kind)
{
    static int amount = 1;
    struct starpu_task *task =
        starpu_task_build(codelet, STARPU_RW, handle, kind, &amount, sizeof amount, 0);
    task->where = STARPU_OPENCL;
    task->cl_arg_free = kind == STARPU_VALUE;
    task->destroy = 0;
    task->synchronous = 1;
    const int status = starpu_task_submit(task);
    starpu_task_destroy(task);
    return status;
}

static void a_device_gets_no_task_that_it_cannot_hold(void **state)
{
    static int values[DEVICE_BYTES / sizeof(int) + 1];
    const size_t length = sizeof values / sizeof *values;
    (void)state;
    struct starpu_codelet *codelet = create(add_spec());
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)values, length, sizeof(int));
    assert_int_equal(insert_on_device(codelet, handle, STARPU_CL_ARGS_NFREE), -ENODEV);
    for (int i = 0; i < 20; i++)
        submit(codelet, handle, 1, STARPU_CPU | STARPU_OPENCL);
    starpu_data_unregister(handle);
    assert_int_equal(values[length - 1], 20);
    starpu_task_wait_for_all();
    incr_codelet_destroy(codelet);
}

static void a_kernel_never_takes_packed_values_for_its_argument(void **state)
{
    (void)state;
    struct starpu_codelet *codelet = create(add_spec());
    int values[LENGTH];
    starpu_data_handle_t handle = register_values(values);
    assert_int_equal(insert_on_device(codelet, handle, STARPU_VALUE), -ENODEV);
    assert_int_equal(insert_on_device(codelet, handle, STARPU_CL_ARGS_NFREE), 0);
    starpu_data_unregister(handle);
    assert_int_equal(values[0], 1);
    incr_codelet_destroy(codelet);
}

static void launch_missing_kernel(struct incr_call *call)
{
    assert_null(call->buffers);
    assert_int_equal(*(const int *)call->arg, 0);
    assert_non_null(incr_kernel(call, "add"));
    incr_launch(call, "subtract", (struct incr_range){.global = {1}});
}

static void leaves_out_a_device_whose_warm_up_fails(void **state)
{
    (void)state;
    struct incr_codelet_spec spec = add_spec();
    spec.warm_up = launch_missing_kernel;
    struct starpu_codelet *codelet = create(spec);
    assert_int_equal(codelet->where, STARPU_CPU);
    incr_codelet_destroy(codelet);

    spec.cpu = NULL;
    assert_int_equal(incr_codelet_create(&spec, &codelet), -ENODEV);
    assert_null(codelet);
}

static void refuses_a_wrong_spec(void **state)
{
    (void)state;
    const struct incr_codelet_spec wrong[] = {
        {.cpu = add_on_cpu},
        {.name = "a/b", .cpu = add_on_cpu},
        {.name = "no_code", .modes = {STARPU_R}},
        {.name = "no_range", .source = ADD_SOURCE},
    };
    struct starpu_codelet *codelet = NULL;
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_int_equal(incr_codelet_create(&wrong[i], &codelet), -EINVAL);
    assert_int_equal(incr_codelet_create(NULL, &codelet), -EINVAL);
}

static void reads_no_more_of_a_spec_than_the_program_has(void **state)
{
    (void)state;
    const struct incr_codelet_spec empty = {.name = "empty"}, add = add_spec();
    const size_t old_bytes = offsetof(struct incr_codelet_spec, cuda);
    struct incr_codelet_spec old;
    struct starpu_codelet *codelet = NULL;
    memset(&old, 0xff, sizeof old);
    memcpy(&old, &empty, old_bytes);
    /* It has no code, not even `cuda`. */
    assert_int_equal(incr_codelet_create_sized(&old, old_bytes, &codelet), -EINVAL);
    memcpy(&old, &add, old_bytes);
    assert_int_equal(incr_codelet_create_sized(&old, old_bytes, &codelet), 0);
    incr_codelet_destroy(codelet);
}

static void takes_a_later_spec_unless_it_sets_an_unknown_field(void **state)
{
    (void)state;
    struct {
        struct incr_codelet_spec known;
        size_t unknown;
    } later = {add_spec(), 0};
    struct starpu_codelet *codelet = NULL;
    assert_int_equal(incr_codelet_create_sized(&later.known, sizeof later, &codelet), 0);
    incr_codelet_destroy(codelet);
    later.unknown = 1;
    assert_int_equal(incr_codelet_create_sized(&later.known, sizeof later, &codelet), -EINVAL);
}

static void gives_aligned_memory_or_none(void **state)
{
    (void)state;
    const size_t sizes[] = {0, 1, 4097, 3 << 20};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        void *memory = incr_pinned_alloc(sizes[i]);
        assert_non_null(memory);
        assert_int_equal((uintptr_t)memory % 64, 0);
        incr_pinned_free(memory);
    }
    incr_pinned_free(NULL);

    char *own = aligned_alloc(1 << 16, 1 << 16);
    own[0] = 7;
    if (starpu_opencl_worker_get_count() + starpu_cuda_worker_get_count() == 0)
        assert_false(incr_pin(own, 1 << 16));
    else
        incr_pin(own, 1 << 16);
    incr_unpin(own);
    assert_int_equal(own[0], 7);
    free(own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_on_both_kinds_of_worker_in_pinned_memory),
        cmocka_unit_test(runs_on_pieces_of_partitioned_data),
        cmocka_unit_test(works_when_copied),
        cmocka_unit_test(initialises_a_reduction),
        cmocka_unit_test(any_number_of_codelets_and_copies_can_exist),
        cmocka_unit_test(a_device_gets_no_task_that_it_cannot_hold),
        cmocka_unit_test(a_kernel_never_takes_packed_values_for_its_argument),
        cmocka_unit_test(leaves_out_a_device_whose_warm_up_fails),
        cmocka_unit_test(refuses_a_wrong_spec),
        cmocka_unit_test(reads_no_more_of_a_spec_than_the_program_has),
        cmocka_unit_test(takes_a_later_spec_unless_it_sets_an_unknown_field),
        cmocka_unit_test(gives_aligned_memory_or_none),
    };
    setenv("STARPU_LIMIT_OPENCL_MEM", "1", 1);
    return cmocka_run_group_tests(tests, start_starpu, stop_starpu);
}
