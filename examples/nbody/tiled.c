/* The n-body loop as tasks of a plain starpu_codelet, which the scheduling policy places. */
#include "nbody.h"

#include <starpu_incremental.h>

enum {
    TILES = 64
};

static const char source[] = {
#include "nbody.cl.inc"
};
static struct starpu_opencl_program program;

static void attract_on_cpu(void *buffers[], void *arg)
{
    (void)arg;
    attract((struct vector *)STARPU_VECTOR_GET_PTR(buffers[0]),
            (struct vector *)STARPU_VECTOR_GET_PTR(buffers[1]), STARPU_VECTOR_GET_NX(buffers[0]),
            (struct vector *)STARPU_VECTOR_GET_PTR(buffers[2]), STARPU_VECTOR_GET_NX(buffers[2]));
}

static void attract_on_opencl(void *buffers[], void *arg)
{
    const size_t count = STARPU_VECTOR_GET_NX(buffers[0]);
    const cl_uint all_count = STARPU_VECTOR_GET_NX(buffers[2]);
    const int device = starpu_worker_get_devid(starpu_worker_get_id());
    cl_kernel kernel = NULL;
    cl_command_queue queue = NULL;
    cl_int error = starpu_opencl_load_kernel(&kernel, &queue, &program, "attract", device);
    (void)arg;
    for (cl_uint i = 0; !error && i < 3; i++) {
        cl_mem memory = (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(buffers[i]);
        error = clSetKernelArg(kernel, i, sizeof(cl_mem), &memory);
    }
    if (!error)
        error = clSetKernelArg(kernel, 3, sizeof all_count, &all_count);
    if (!error)
        error = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    if (error)
        STARPU_OPENCL_REPORT_ERROR(error);
    starpu_opencl_release_kernel(kernel);
}

static struct starpu_codelet codelet = {
    .name = "attract",
    .cpu_funcs = {attract_on_cpu},
    .opencl_funcs = {attract_on_opencl},
    .opencl_flags = {STARPU_OPENCL_ASYNC},
    .nbuffers = 3,
    .modes = {STARPU_R, STARPU_W, STARPU_R},
};

static starpu_data_handle_t register_vectors(struct vector *start, size_t count)
{
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)start, (uint32_t)count,
                                sizeof *start);
    return handle;
}

static void attract_in_tiles(struct world *world)
{
    const size_t tiles = world->count < TILES ? world->count : TILES;
    starpu_data_handle_t all = register_vectors(world->bodies, world->count);
    starpu_data_handle_t mine[TILES], pulls[TILES];
    for (size_t t = 0; t < tiles; t++) {
        const size_t first = t * world->count / tiles, end = (t + 1) * world->count / tiles;
        mine[t] = register_vectors(world->bodies + first, end - first);
        pulls[t] = register_vectors(world->pulls + first, end - first);
        const int status =
            starpu_task_insert(&codelet, STARPU_R, mine[t], STARPU_W, pulls[t], STARPU_R, all, 0);
        STARPU_CHECK_RETURN_VALUE(status, "starpu_task_insert");
        starpu_data_wont_use(pulls[t]); /* it can travel home while other tiles are computed */
    }
    for (size_t t = 0; t < tiles; t++) {
        starpu_data_unregister(mine[t]);
        starpu_data_unregister(pulls[t]);
    }
    starpu_data_unregister(all);
}

int main(int argc, char **argv)
{
    struct world world = create_world(argc, argv);
    if (starpu_init(NULL) != 0 || starpu_opencl_load_opencl_from_string(source, &program, NULL))
        return 1;
    for (int step = 0; step < STEPS; step++) {
        attract_in_tiles(&world);
        move_bodies(&world);
    }
    starpu_opencl_unload_opencl(&program);
    starpu_shutdown();
    end_world(&world);
    return 0;
}
