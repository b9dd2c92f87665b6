#include "codelets/kernels/cholesky/clblast_gemm.h"

#include "codelets/kernels/cholesky/tile.h"

#include <clblast_c.h>
#include <err.h>

struct device {
    bool is_ready;
    cl_mem work_space; /* NULL where CLBlast needs none; tasks on one queue take turns */
};

/* Written before the first task and after the last, so no lock guards them. */
static struct incr_cholesky_tiling expected;
static struct device devices[STARPU_MAXOPENCLDEVS];

static struct device *device_of(cl_command_queue queue)
{
    for (int i = 0; i < (int)starpu_opencl_worker_get_count(); i++) {
        const int devid =
            starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_OPENCL_WORKER, i));
        cl_command_queue candidate;
        starpu_opencl_get_queue(devid, &candidate);
        if (candidate == queue)
            return &devices[devid];
    }
    STARPU_ABORT_MSG("the queue is not StarPU's");
}

/* Column-major A B' is the layout of CLBlast's own kernel, so it copies no tile whose sides are
 * multiples of its work-group's. */
static int enqueue(cl_command_queue queue, cl_mem work_space, const struct incr_tile tiles[3])
{
    const struct incr_tile *a = &tiles[0], *b = &tiles[1], *c = &tiles[2];
    if (c->single_precision)
        return CLBlastSgemmWithTempBuffer(
            CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeYes, c->rows, c->columns,
            a->columns, -1, a->memory, a->offset, a->stride, b->memory, b->offset, b->stride, 1,
            c->memory, c->offset, c->stride, &queue, NULL, work_space);
    return CLBlastDgemmWithTempBuffer(
        CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeYes, c->rows, c->columns,
        a->columns, -1, a->memory, a->offset, a->stride, b->memory, b->offset, b->stride, 1,
        c->memory, c->offset, c->stride, &queue, NULL, work_space);
}

static void run(struct incr_call *call)
{
    const struct incr_tile tiles[3] = {incr_tile_of(call->buffers[0]),
                                       incr_tile_of(call->buffers[1]),
                                       incr_tile_of(call->buffers[2])};
    const int status = enqueue(call->queue, device_of(call->queue)->work_space, tiles);
    if (status != CLBlastSuccess)
        STARPU_ABORT_MSG("CLBlast's GEMM failed with status %d", status);
}

static size_t work_space_bytes(cl_command_queue queue, size_t rows)
{
    const size_t side = expected.tile;
    size_t bytes = 0;
    (expected.single_precision ? CLBlastSGemmTempBufferSize : CLBlastDGemmTempBufferSize)(
        CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeYes, rows, side, side, 0, rows,
        0, side, 0, rows, &queue, &bytes);
    return bytes;
}

static cl_mem create_zeros(cl_command_queue queue, size_t bytes, cl_int *status)
{
    cl_context context = NULL;
    const cl_float zero = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_mem memory = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, status);
    if (memory)
        *status = clEnqueueFillBuffer(queue, memory, &zero, sizeof zero, 0, bytes, 0, NULL, NULL);
    return memory;
}

/* Multiplies zeros in the shape of a task whose C has that many rows. */
static int rehearse(cl_command_queue queue, cl_mem work_space, int rows)
{
    const int side = (int)expected.tile;
    const bool single = expected.single_precision;
    const size_t bytes = expected.tile * expected.tile * (single ? sizeof(float) : sizeof(double));
    cl_int status = CL_SUCCESS;
    cl_mem zeros = create_zeros(queue, bytes, &status);
    if (!zeros)
        return status;
    const struct incr_tile edge = {
        .memory = zeros, .rows = rows, .columns = side, .stride = rows, .single_precision = single};
    struct incr_tile square = edge;
    square.rows = square.stride = side;
    if (status == CL_SUCCESS)
        status = enqueue(queue, work_space, (const struct incr_tile[]){edge, square, edge});
    const cl_int finished = clFinish(queue);
    clReleaseMemObject(zeros);
    return status != CL_SUCCESS ? status : finished;
}

/* Only the rows of C vary: they are fewer in the last row of tiles. */
static void warm_up(struct incr_call *call)
{
    struct device *device = device_of(call->queue);
    const size_t full_bytes = work_space_bytes(call->queue, expected.tile);
    const size_t last_bytes = work_space_bytes(call->queue, expected.last_tile);
    const size_t bytes = full_bytes > last_bytes ? full_bytes : last_bytes;
    cl_int status = CL_SUCCESS;
    if (bytes > 0)
        device->work_space = create_zeros(call->queue, bytes, &status);
    if (status == CL_SUCCESS)
        status = rehearse(call->queue, device->work_space, (int)expected.last_tile);
    if (status == CL_SUCCESS && expected.last_tile != expected.tile && expected.tile_count > 3)
        status = rehearse(call->queue, device->work_space, (int)expected.tile);

    device->is_ready = status == CL_SUCCESS;
    if (!device->is_ready)
        warnx("GEMM runs without one OpenCL device: CLBlast failed there with status %d", status);
}

void incr_gemm_add_opencl(struct incr_codelet_spec *spec, const struct incr_cholesky_tiling *tiling)
{
    expected = *tiling;
    spec->opencl = run;
    spec->warm_up = warm_up;
}

static int can_execute(unsigned worker, struct starpu_task *task, unsigned implementation)
{
    (void)task;
    (void)implementation;
    return starpu_worker_get_type((int)worker) != STARPU_OPENCL_WORKER ||
           devices[starpu_worker_get_devid((int)worker)].is_ready;
}

void incr_gemm_leave_out_failed_devices(struct starpu_codelet *codelet)
{
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++)
        if (!can_execute(worker, NULL, 0))
            codelet->can_execute = can_execute;
}

void incr_gemm_release_opencl(void)
{
    for (size_t devid = 0; devid < STARPU_MAXOPENCLDEVS; devid++) {
        if (devices[devid].work_space)
            clReleaseMemObject(devices[devid].work_space);
        devices[devid] = (struct device){0};
    }
    /* Otherwise CLBlast releases its programs at exit, when the driver may already be gone. */
    CLBlastClearCache();
}
