/* How workers become devices, on a made-up StarPU: only a real CUDA device can have two workers. */
#include "scheduler/starpu/hardware.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <starpu.h>

/* STARPU_NWORKER_PER_CUDA=2 on two GPUs, and a core. */
static const struct {
    enum starpu_worker_archtype type;
    int number;
    unsigned node;
} workers[] = {{STARPU_CUDA_WORKER, 0, 1},
               {STARPU_CUDA_WORKER, 0, 1},
               {STARPU_CUDA_WORKER, 1, 2},
               {STARPU_CUDA_WORKER, 1, 2},
               {STARPU_CPU_WORKER, 0, 0}};

static const char *makes[] = {"Large", "Large"}; /* by GPU */

unsigned starpu_worker_get_count(void)
{
    return sizeof workers / sizeof *workers;
}

enum starpu_worker_archtype starpu_worker_get_type(int id)
{
    return workers[id].type;
}

int starpu_worker_get_devid(int id)
{
    return workers[id].number;
}

unsigned starpu_worker_get_memory_node(unsigned workerid)
{
    return workers[workerid].node;
}

int starpu_worker_get_bindid(int workerid)
{
    (void)workerid;
    return -1;
}

void starpu_worker_get_name(int id, char *dst, size_t maxlen)
{
    snprintf(dst, maxlen, "CUDA %d.%d (%s 79.2 GiB 0%d:00.0)", workers[id].number, id % 2,
             makes[workers[id].number], workers[id].number);
}

starpu_ssize_t starpu_memory_get_total(unsigned node)
{
    return 1000 * node;
}

unsigned starpu_memory_nodes_get_count(void)
{
    return 3;
}

double starpu_transfer_bandwidth(unsigned src_node, unsigned dst_node)
{
    (void)src_node, (void)dst_node;
    return 1e4;
}

double starpu_transfer_latency(unsigned src_node, unsigned dst_node)
{
    (void)src_node, (void)dst_node;
    return 10;
}

static void workers_of_one_gpu_are_one_device(void **state)
{
    (void)state;
    static struct incr_machine machine;
    incr_hardware_describe(&machine);
    assert_int_equal(machine.device_count, 3);
    assert_int_equal(machine.workers[0].device, machine.workers[1].device);
    assert_int_equal(machine.workers[2].device, machine.workers[3].device);
    assert_int_not_equal(machine.workers[0].device, machine.workers[2].device);
    assert_int_equal(machine.devices[machine.workers[2].device].workers, 2);
    assert_int_equal(machine.devices[machine.workers[2].device].node, 2);
}

static void gpus_are_of_one_model_if_their_names_agree(void **state)
{
    (void)state;
    static struct incr_machine alike, unlike;
    incr_hardware_describe(&alike);
    assert_int_equal(alike.devices[0].model, alike.devices[1].model);
    assert_int_equal(alike.nodes[2].capacity_bytes, 2000);
    makes[1] = "Small";
    incr_hardware_describe(&unlike);
    assert_int_not_equal(unlike.devices[0].model, unlike.devices[1].model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gpus_are_of_one_model_if_their_names_agree),
                                       cmocka_unit_test(workers_of_one_gpu_are_one_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
