/* Runs @NAME@ on the cores alone, then on the @KIND@ devices alone, and compares the results. */
#include "codelet.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A prime, so that no size of piece or work-group divides it. */
enum { COUNT = 10007 };

/* Devices round differently: they fuse operations, and have their own maths functions. */
static const float TOLERANCE = 1e-5f;

static float in[COUNT], on_cpu[COUNT], on_device[COUNT];

static int compare(void)
{
    const float factor = 1.5f;
    for (int i = 0; i < COUNT; i++) {
        in[i] = (float)rand() / (float)RAND_MAX;
        on_cpu[i] = on_device[i] = NAN;
    }
    struct incr_loop_spec cores = @NAME@_spec(in, on_cpu, COUNT, &factor);
    struct incr_loop_spec devices = @NAME@_spec(in, on_device, COUNT, &factor);
@OpenCL@    cores.source = NULL;
@CUDA@    cores.cuda = NULL;
    devices.cpu = NULL;
    if (incr_for(&cores) != 0 || incr_for(&devices) != 0)
        return EXIT_FAILURE;

    for (int i = 0; i < COUNT; i++) {
        if (!(fabsf(on_device[i] - on_cpu[i]) <= TOLERANCE * (1 + fabsf(on_cpu[i])))) {
            fprintf(stderr, "@NAME@: item %d is %g on the CPU, but %g in @KIND@\n", i, on_cpu[i],
                    on_device[i]);
            return EXIT_FAILURE;
        }
    }
    printf("@NAME@: CPU and @KIND@ agree on %d items\n", COUNT);
    return EXIT_SUCCESS;
}

int main(void)
{
    setenv("STARPU_SCHED", "incremental", 0);
@OpenCL@    /* A StarPU with CUDA would keep an NVIDIA GPU from OpenCL. */
@OpenCL@    setenv("STARPU_NCUDA", "0", 0);
    /* On a small machine, StarPU would give every core to a device's driver. */
    setenv("STARPU_NCPU", "1", 1);
    if (starpu_init(NULL) != 0) {
        fprintf(stderr, "@NAME@: cannot start StarPU\n");
        return EXIT_FAILURE;
    }
@OpenCL@    const bool has_device = starpu_opencl_worker_get_count() > 0;
@OpenCL@    if (!has_device)
@OpenCL@        fprintf(stderr, "@NAME@: no OpenCL device to compare with; PoCL provides one on any CPU\n");
@CUDA@    const bool has_device = starpu_cuda_worker_get_count() > 0;
@CUDA@    if (!has_device)
@CUDA@        fprintf(stderr, "@NAME@: no CUDA device to compare with: that takes an NVIDIA GPU, and a "
@CUDA@                        "StarPU with CUDA (scripts/setup --cuda)\n");
    const int status = has_device ? compare() : EXIT_FAILURE;
    starpu_shutdown();
    return status;
}
