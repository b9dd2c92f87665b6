#include "apps/common/tiling.h"

#include "apps/common/memory.h"

#include <math.h>
#include <starpu_incremental.h>

/* Keeps a tile's indices within 32 bits, as StarPU's vectors and the kernels need. */
static const double MAX_TILE_BYTES = 1 << 30;
/* A device holds the tiles in its pipeline, those being fetched and those going home. */
static const double MAX_TILE_SHARE_OF_DEVICE = 1.0 / 8;
/* About what StarPU takes for a tile's handles and tasks. */
static const double BOOKKEEPING_BYTES_PER_TILE = 16 << 10;

/* Data-centre GPUs have more than this; integrated ones and PoCL on a laptop, fewer. */
static const double LARGE_DEVICE_UNITS = 100;

double incr_least_device_bytes(void)
{
    double bytes = INFINITY;
    for (unsigned node = 0; node < starpu_memory_nodes_get_count(); node++)
        if (starpu_node_get_kind(node) == STARPU_OPENCL_RAM && starpu_memory_get_total(node) > 0)
            bytes = fmin(bytes, (double)starpu_memory_get_total(node));
    return bytes;
}

double incr_large_device_units(void)
{
    double most = 0;
    for (int i = 0; i < (int)starpu_opencl_worker_get_count(); i++) {
        cl_device_id device;
        cl_uint units = 0;
        starpu_opencl_get_device(
            starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_OPENCL_WORKER, i)), &device);
        clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
        most = fmax(most, units);
    }
    return most >= LARGE_DEVICE_UNITS ? most : 0;
}

struct incr_tiling incr_tiling(size_t items, size_t item_bytes, size_t wanted_items)
{
    const double most_bytes =
        fmin(MAX_TILE_BYTES, MAX_TILE_SHARE_OF_DEVICE * incr_least_device_bytes());
    const double most_items = fmin((double)items, most_bytes / (double)item_bytes);
    const size_t tile_items = (size_t)fmax(1, fmin((double)wanted_items, most_items));
    const size_t tiles = (items + tile_items - 1) / tile_items;
    incr_require_memory((double)tiles * BOOKKEEPING_BYTES_PER_TILE, "%zu tiles (raise --tile)",
                        tiles);
    return (struct incr_tiling){items, tile_items, tiles};
}
