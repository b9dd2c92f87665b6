/* A kit for StarPU programs that run on CPUs and on OpenCL or CUDA devices.
 *
 * Functions that can fail return 0 or a negative errno value, and name the cause on stderr. */
#ifndef STARPU_INCREMENTAL_H
#define STARPU_INCREMENTAL_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

/* StarPU's headers ask for OpenCL 1.0, and the newest do so even if a version has been chosen. So
 * OpenCL's own header comes first, and the choice is hidden from them. */
#include <starpu_config.h>
#ifdef STARPU_USE_OPENCL
#include <CL/cl.h>
#endif
#pragma push_macro("CL_TARGET_OPENCL_VERSION")
#undef CL_TARGET_OPENCL_VERSION
#include <starpu.h>
#include <starpu_opencl.h>
#pragma pop_macro("CL_TARGET_OPENCL_VERSION")

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* So that a program compiles whichever kinds of device its StarPU has. */
#ifndef STARPU_USE_OPENCL
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_kernel *cl_kernel;
#endif

/* CUDA's cudaStream_t. Wherever the kit takes a CPU function, it takes a `cuda` function with the
 * same parameters and then a stream. That runs on the host, and the data that it is given is on the
 * device. It launches kernels on the stream, and does not wait. A launch that fails is fatal. */
typedef struct CUstream_st *incr_cuda_stream;

#pragma GCC visibility push(default)

/* ---- Codelets ---- */

/* One turn of a codelet on one OpenCL device. The kit makes it, and it lasts for one callback. */
struct incr_call {
    cl_command_queue queue; /* enqueue here, and do not wait */
    void **buffers;         /* the task's, each packed and at offset 0; NULL in a warm-up */
    const void *arg;        /* the task's cl_arg; arg_size zero bytes in a warm-up */
};

/* What a codelet is made from. Only `name` and `modes` are always needed. Nothing here has to
 * outlive incr_codelet_create(). */
struct incr_codelet_spec {
    /* Names the codelet in reports and traces, and its history model. */
    const char *name;
    /* How tasks access their buffers. The list ends at the first zero. */
    enum starpu_data_access_mode modes[STARPU_NMAXBUFS];
    /* An ordinary StarPU CPU function. */
    starpu_cpu_func_t cpu;

    /* OpenCL C. A kernel takes one __global pointer for each buffer, then, unless `arg_size` is 0,
     * the task's cl_arg by value. */
    const char *source;
    const char *build_options;
    size_t arg_size;
    /* Leaves out the devices that have no double precision. */
    bool needs_fp64;

    /* Enqueues a task's work, by incr_launch() or through a library. Without it, the source's only
     * kernel runs with one work-item for each element of the first buffer. */
    void (*opencl)(struct incr_call *call);
    /* Runs once for each device in incr_codelet_create(), for drivers and libraries that compile at
     * the first launch. Here incr_launch() passes null buffers and an argument of zeros. */
    void (*warm_up)(struct incr_call *call);

    /* Launches a task's work on a CUDA device, where STARPU_VECTOR_GET_PTR() and its like point. */
    void (*cuda)(void *buffers[], void *arg, incr_cuda_stream stream);
    /* Runs once for each CUDA device in incr_codelet_create(), with that device current, for
     * libraries that load at the first call. If CUDA reports an error, the codelet goes without it.
     */
    void (*cuda_warm_up)(incr_cuda_stream stream);
};

/* A spec may gain fields at its end, so start from one that is all zeros. Other languages call the
 * functions that end in _sized, with the size of the spec as they declare it. */
int incr_codelet_create_sized(const struct incr_codelet_spec *spec, size_t spec_bytes,
                              struct starpu_codelet **codelet);

/* Makes a codelet, after starpu_init(). The source is built now, once for each device, or loaded
 * from the cache on disk. A device that cannot build or run it is left out, with a message and the
 * compiler's log. Nor does a device get a task whose buffers it cannot hold. A copy of the struct
 * works for as long as `*codelet` exists.
 *
 * Errors: -EINVAL for a wrong `spec`, -ENODEV if no worker can run it, -ENOMEM. */
static inline int incr_codelet_create(const struct incr_codelet_spec *spec,
                                      struct starpu_codelet **codelet)
{
    return incr_codelet_create_sized(spec, sizeof *spec, codelet);
}

/* Frees a codelet whose tasks have all ended, before or after starpu_shutdown(). Accepts NULL. */
void incr_codelet_destroy(struct starpu_codelet *codelet);

/* Work-items in up to three dimensions; unused ones are 0. With `local`, each global size is
 * rounded up to whole work-groups. Without it, the driver chooses the groups. */
struct incr_range {
    size_t global[3];
    size_t local[3];
};

/* Enqueues the named kernel on the task's buffers (vectors, matrices, blocks or variables) and
 * argument. It does nothing for an empty range, or if all the buffers that the task writes are
 * empty. Any other empty buffer is a null pointer. A failure in a task is fatal, like any OpenCL
 * error in StarPU; in a warm-up it leaves the device out. */
void incr_launch(struct incr_call *call, const char *kernel, struct incr_range range);

/* The named kernel on the call's device, for setting other arguments by hand, or NULL if the
 * source has none of that name. The codelet owns it. */
cl_kernel incr_kernel(const struct incr_call *call, const char *name);

/* ---- Pinned memory ---- */

/* Allocates main memory that a device copies at full speed, after starpu_init(). Gives
 * ordinary memory where there is no device or the driver cannot pin that much. The memory is not
 * cleared, and is aligned to at least 64 bytes. Returns NULL when there is none left. */
void *incr_pinned_alloc(size_t size_bytes);

/* Frees what incr_pinned_alloc() gave, before or after starpu_shutdown(). Accepts NULL. */
void incr_pinned_free(void *memory);

/* Pins whole pages of the program's own memory, which other threads may be filling. Returns false,
 * and does nothing, unless StarPU drives a device through CUDA or NVIDIA's OpenCL. */
bool incr_pin(void *memory, size_t size_bytes);

/* Call it before freeing such memory. It ignores memory that is not pinned. */
void incr_unpin(void *memory);

/* ---- Self-sizing loops ---- */

enum {
    INCR_LOOP_MAX_ARRAYS = 8
};

/* How a loop uses an array. */
enum {
    /* Split: each item has a part of its own. With INCR_WRITE alone, all of it must be written. */
    INCR_READ = 1 << 0,
    INCR_WRITE = 1 << 1,
    /* Shared: every item may read all of it. */
    INCR_SHARED = 1 << 2,
    /* A split or shared array stays on the devices from one run to the next, of this loop or of any
     * other that keeps it. In between, the program may touch it only after incr_loop_fetch(). */
    INCR_KEEP = 1 << 3,
    /* Reduced, element by element, into what the array already holds: one operation, one type. */
    INCR_SUM = 1 << 4,
    INCR_MIN = 1 << 5,
    INCR_MAX = 1 << 6,
    INCR_INT32 = 1 << 8,
    INCR_INT64 = 1 << 9,
    INCR_FLOAT = 1 << 10,
    INCR_DOUBLE = 1 << 11,
    /* `items` + 1 ascending integers of 4 or 8 bytes, like the row starts of a CSR matrix. A piece
     * gets `count` + 1 of them. They must not change while the loop exists. */
    INCR_OFFSETS = 1 << 12,
    /* With INCR_READ or INCR_WRITE: split by the last INCR_OFFSETS array before it in the list.
     * `bytes` is the size of one element. `data` is the element that the first offset names, and a
     * piece's part starts with the one that its own first offset names. */
    INCR_CUT = 1 << 13
};

struct incr_loop_array {
    const void *data; /* written, despite its type, if `flags` say so */
    size_t bytes;     /* split: of one item, or of one row in 2-D; otherwise of the whole array */
    unsigned flags;
};

/* Some consecutive items of a loop. */
struct incr_piece {
    size_t first;
    size_t count;
    size_t columns;  /* the loop's */
    const void *arg; /* the loop's */
    /* For a CPU or CUDA function. A split array starts at item `first`, less its halo. A reduced
     * array is a private copy, to be updated in place. */
    void *arrays[INCR_LOOP_MAX_ARRAYS];
    void *run; /* the kit's own */
};

/* In a function that was given `piece`: makes the run start no more pieces, and return -ECANCELED.
 * What it was to write is then undefined. The run's first `cause` goes to stderr, unless it is
 * NULL. */
void incr_piece_fail(const struct incr_piece *piece, const char *cause);

/* What a loop is made from. The arrays and `arg` must last as long as the loop. */
struct incr_loop_spec {
    const char *name; /* for messages, reports and traces; "loop" if NULL */
    size_t items;     /* in 2-D, rows */
    size_t columns;   /* makes the range 2-D; pieces are then bands of whole rows */
    size_t align;     /* every piece starts at a multiple of this many items */
    /* The list ends at the first entry that is all zeros. */
    struct incr_loop_array arrays[INCR_LOOP_MAX_ARRAYS];
    const void *arg; /* read afresh in each run */
    size_t arg_size;

    /* Runs on several cores at once, each with its own piece. This function and those for devices
     * may run in the calling thread. */
    void (*cpu)(const struct incr_piece *piece);

    /* OpenCL C with one kernel, or with one that has the loop's `name`. It takes a __global pointer
     * for each array, then `*arg` by value unless `arg_size` is 0, then, if it wants, the piece's
     * first item as a ulong. Ids count from the start of the piece, as split arrays do:
     * get_global_id(0) is the item, or in 2-D the column, with the row in get_global_id(1). It
     * updates a reduced array by incr_sum_float(array, index, value): likewise min and max, and
     * int, long and double. */
    const char *source;
    const char *build_options;
    bool needs_fp64;

    /* Launches a piece in some other way. These two are as in struct incr_codelet_spec. The kernel
     * gets the `arg_size` bytes at `call->arg`, which the function may point elsewhere. */
    void (*opencl)(struct incr_call *call, const struct incr_piece *piece);
    void (*warm_up)(struct incr_call *call);

    /* For each array that is split and only read: how many items before and after its own a piece
     * also reads. Item `first + i` is then at index `i + halo`. Items outside the range do not
     * exist, and must not be read. */
    size_t halos[INCR_LOOP_MAX_ARRAYS];

    /* Launches a piece on a CUDA device. Its kernels update a reduced array with atomics. */
    void (*cuda)(const struct incr_piece *piece, incr_cuda_stream stream);
    void (*cuda_warm_up)(incr_cuda_stream stream); /* as in struct incr_codelet_spec */
};

struct incr_loop;
int incr_for_sized(const struct incr_loop_spec *spec, size_t spec_bytes);
int incr_loop_create_sized(const struct incr_loop_spec *spec, size_t spec_bytes,
                           struct incr_loop **loop);

/* Runs a loop once on the workers that pay, after starpu_init(). Returns when the
 * results are in the arrays.
 *
 * Errors: -EINVAL for a wrong `spec`, -ENODEV if no worker can run it, -EDEADLK if called from a
 * task, piece or callback. The arrays are then untouched. It is not so after -ENOMEM, -ECANCELED,
 * from incr_piece_fail(), or the -EINVAL for a kernel that reduces an array with the wrong
 * function. */
static inline int incr_for(const struct incr_loop_spec *spec)
{
    return incr_for_sized(spec, sizeof *spec);
}

/* A loop to run many times, which remembers speeds and leaves INCR_KEEP arrays on the devices. The
 * errors are those of incr_for(), and -EBUSY while another thread runs it. */
static inline int incr_loop_create(const struct incr_loop_spec *spec, struct incr_loop **loop)
{
    return incr_loop_create_sized(spec, sizeof *spec, loop);
}
int incr_loop_run(struct incr_loop *loop);

/* Brings the INCR_KEEP array `data` home, for the program to use until the next run of a loop that
 * has it. `access` is INCR_READ, or has INCR_WRITE if the program will change it. */
int incr_loop_fetch(struct incr_loop *loop, const void *data, unsigned access);

/* Between runs: from now on, every loop that had the array `a` has `b` in its place, and the other
 * way round. Nothing is copied. The two must be of one size, and both kept or neither.
 *
 * Errors: -EINVAL, -EDEADLK. Nothing is then swapped. */
int incr_swap_arrays(const void *a, const void *b);

/* Totals over a loop's runs. */
struct incr_loop_stats {
    double seconds;
    double calibration_seconds; /* while some worker's pieces were still growing */
    size_t pieces;
    size_t device_items; /* the items that devices ran */
};
struct incr_loop_stats incr_loop_get_stats(const struct incr_loop *loop);

/* Brings every array home and frees the loop, before starpu_shutdown(). Accepts NULL. */
void incr_loop_destroy(struct incr_loop *loop);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
