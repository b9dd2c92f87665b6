/* What the kit does on a device, alike for OpenCL and CUDA. An error there is fatal, as in StarPU.
 */
#ifndef INCR_KIT_DEVICE_H
#define INCR_KIT_DEVICE_H

#include <starpu_incremental.h>

#include <stdint.h>

struct incr_device_facts {
    bool is_gpu;
    double compute_units;
    double buffer_bytes; /* the largest allocation */
};

/* Commands run in the order in which they were queued. */
struct incr_queue {
    const struct incr_driver *driver;
    int devid;
    void *handle;    /* a cl_command_queue or a cudaStream_t */
    int outer_devid; /* the thread's CUDA device before the queue was opened */
};

/* Rows of bytes in a device's memory. */
struct incr_rows {
    uintptr_t memory; /* a cl_mem or an address */
    size_t offset_bytes, pitch_bytes;
};

struct incr_driver {
    struct incr_device_facts (*describe)(int worker);

    /* In a task: its worker's queue. */
    struct incr_queue (*task_queue)(void);
    /* On any thread. Closing a queue waits for its commands. */
    struct incr_queue (*open)(int devid);
    void (*close)(const struct incr_queue *queue);

    /* These are queued. */
    uintptr_t (*allocate)(const struct incr_queue *queue, size_t size_bytes);
    void (*release)(const struct incr_queue *queue, uintptr_t memory);
    void (*copy_rows)(const struct incr_queue *queue, struct incr_rows from, struct incr_rows to,
                      size_t row_bytes, size_t row_count);
    void (*copy_in)(const struct incr_queue *queue, uintptr_t memory, size_t offset_bytes,
                    const void *from, size_t size_bytes);
    void (*copy_home)(const struct incr_queue *queue, uintptr_t memory, size_t offset_bytes,
                      void *to, size_t size_bytes);

    /* Waits until no queue of the device can still write to memory that is about to be freed. */
    void (*settle)(const struct incr_queue *queue);
};

/* All zero if StarPU lacks that kind of device. */
extern const struct incr_driver incr_opencl_driver, incr_cuda_driver;

/* NULL for a worker of any other kind. */
static inline const struct incr_driver *incr_driver_of(int worker)
{
    const enum starpu_worker_archtype type = starpu_worker_get_type(worker);
    return type == STARPU_OPENCL_WORKER ? &incr_opencl_driver
           : type == STARPU_CUDA_WORKER ? &incr_cuda_driver
                                        : NULL;
}

#endif
