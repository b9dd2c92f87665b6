/* A codelet's identity and implementations include its code for every type of worker. */
#include "scheduler/starpu/describe.h"
#include "tests/replay/assertions.h"

static void first(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
}

static void second(void *buffers[], void *argument)
{
    *(void ***)argument = buffers;
}

/* `functions` are the codelet's own, for workers of that type. */
static void check_type(struct starpu_codelet *codelet, starpu_cpu_func_t *functions, int type)
{
    const uint64_t bare_key = incr_codelet_key(codelet);
    functions[0] = first;
    const uint64_t first_key = incr_codelet_key(codelet);
    functions[0] = second;
    assert_true(first_key != bare_key && incr_codelet_key(codelet) != first_key);

    functions[2] = first;
    struct starpu_task task = {.cl = codelet, .where = -1};
    static struct incr_machine machine;
    machine.device_count = 0;
    incr_machine_add_device(&machine, STARPU_CPU_WORKER, 0, false);
    incr_machine_add_device(&machine, type, 1, true);
    struct incr_task record = {0};
    incr_describe_task(&task, &machine, &record);
    assert_int_equal(record.signature.implementations, 3);
    assert_int_equal(record.ability.devices, INCR_BIT(1));
    assert_int_equal(record.ability.implementations[1], 1 << 0 | 1 << 2);
}

TEST(every_type_of_accelerator_counts)
{
    static struct starpu_codelet codelets[4];
    check_type(&codelets[0], codelets[0].cuda_funcs, STARPU_CUDA_WORKER);
    check_type(&codelets[1], codelets[1].opencl_funcs, STARPU_OPENCL_WORKER);
#ifdef STARPU_HIP_ASYNC
    check_type(&codelets[2], codelets[2].hip_funcs, STARPU_HIP_WORKER);
#endif
#ifdef STARPU_SYCL_ASYNC
    check_type(&codelets[3], codelets[3].sycl_funcs, STARPU_SYCL_WORKER);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_type_of_accelerator_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
