#include "apps/common/tiling.h"

#include "apps/common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Keeps a tile's indices within 32 bits, as StarPU's vectors and the kernels need. */
static const double MAX_TILE_BYTES = 1 << 30;
/* A device holds the tiles in its pipeline, those being fetched and those going home. */
static const double MAX_TILE_SHARE_OF_DEVICE = 1.0 / 8;
/* About what StarPU takes for a tile's handles and tasks. */
static const double BOOKKEEPING_BYTES_PER_TILE = 16 << 10;

/* Data-centre GPUs have more than this; integrated ones and PoCL on a laptop, fewer. */
static const double LARGE_DEVICE_UNITS = 100;

static double least_device_bytes(void)
{
    double bytes = INFINITY;
    for (unsigned node = 0; node < starpu_memory_nodes_get_count(); node++) {
        const enum starpu_node_kind kind = starpu_node_get_kind(node);
        if ((kind == STARPU_OPENCL_RAM || kind == STARPU_CUDA_RAM) &&
            starpu_memory_get_total(node) > 0)
            bytes = fmin(bytes, (double)starpu_memory_get_total(node));
    }
    return bytes;
}

/* Of a worker's device; 0 for a core. */
static unsigned count_units(int worker)
{
    unsigned units = 0;
#ifdef STARPU_USE_CUDA
    if (starpu_worker_get_type(worker) == STARPU_CUDA_WORKER)
        units = (unsigned)starpu_cuda_get_device_properties((unsigned)worker)->multiProcessorCount;
#endif
#ifdef STARPU_USE_OPENCL
    if (starpu_worker_get_type(worker) == STARPU_OPENCL_WORKER) {
        cl_device_id device;
        starpu_opencl_get_device(starpu_worker_get_devid(worker), &device);
        clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    }
#endif
    return units;
}

double incr_large_device_units(void)
{
    double most = 0;
    for (int worker = 0; worker < (int)starpu_worker_get_count(); worker++)
        most = fmax(most, count_units(worker));
    return most >= LARGE_DEVICE_UNITS ? most : 0;
}

struct incr_tiling incr_tiling(size_t items, size_t item_bytes, size_t wanted_items)
{
    const double most_bytes = fmin(MAX_TILE_BYTES, MAX_TILE_SHARE_OF_DEVICE * least_device_bytes());
    const double most_items = fmin((double)items, most_bytes / (double)item_bytes);
    const size_t tile_items = (size_t)fmax(1, fmin((double)wanted_items, most_items));
    const size_t tiles = (items + tile_items - 1) / tile_items;
    incr_require_memory((double)tiles * BOOKKEEPING_BYTES_PER_TILE, "%zu tiles (raise --tile)",
                        tiles);
    return (struct incr_tiling){items, tile_items, tiles};
}

struct incr_run incr_run_tiles(struct starpu_codelet *codelet, const struct incr_loop_spec *loop,
                               const struct incr_tiling *tiling,
                               double (*describe)(void *arg, size_t first, size_t count))
{
    const size_t arrays = (size_t)codelet->nbuffers, handle_count = tiling->tiles * arrays;
    starpu_data_handle_t *handles =
        (starpu_data_handle_t *)incr_allocate(handle_count, sizeof(starpu_data_handle_t));
    const starpu_data_handle_t *results = handles + handle_count - tiling->tiles;
    char *args = incr_allocate(tiling->tiles, loop->arg_size);
    for (size_t i = 0; i < handle_count; i++) {
        const struct incr_loop_array *array = &loop->arrays[i / tiling->tiles];
        const size_t first = i % tiling->tiles * tiling->tile_items;
        starpu_vector_data_register(&handles[i], STARPU_MAIN_RAM,
                                    (uintptr_t)array->data + first * array->bytes,
                                    incr_tile_length(tiling, i % tiling->tiles), array->bytes);
    }

    incr_run_begin();
    for (size_t t = 0; t < tiling->tiles; t++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = codelet;
        for (size_t i = 0; i < arrays; i++)
            task->handles[i] = handles[i * tiling->tiles + t];
        task->cl_arg = memcpy(args + t * loop->arg_size, loop->arg, loop->arg_size);
        task->cl_arg_size = loop->arg_size;
        task->flops = describe(task->cl_arg, t * tiling->tile_items, incr_tile_length(tiling, t));
        incr_submit(task);
        /* A result can travel home while other tiles are computed. */
        starpu_data_wont_use(results[t]);
    }
    incr_wait_for_tasks(tiling->tiles, "computing");
    incr_fetch_home(results, tiling->tiles);
    const struct incr_run run = incr_run_end();

    incr_unregister_all(handles, handle_count);
    free((void *)handles);
    free(args);
    return run;
}
