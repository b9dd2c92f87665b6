/* What stands behind a struct incr_loop. */
#ifndef INCR_LOOP_LOOP_STATE_H
#define INCR_LOOP_LOOP_STATE_H

#include "codelets/kit/loop/mirror.h"
#include "codelets/kit/loop/size/sizer.h"

#include <starpu_incremental.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

enum {
    INCR_REDUCTION_FLAGS = INCR_SUM | INCR_MIN | INCR_MAX,
    INCR_TYPE_FLAGS = INCR_INT32 | INCR_INT64 | INCR_FLOAT | INCR_DOUBLE,
};

/* Where a device finds a piece's part of an array: in a mirror, or else in a buffer of its own, or
 * nowhere if it is empty. */
struct incr_place {
    struct incr_part part;
    struct incr_mirror *mirror;
    struct incr_fill fill;
    starpu_data_handle_t handle; /* of that fill or that buffer */
    int buffer;                  /* its index in the task */

    /* At the launch: the part's first byte. */
    uintptr_t memory;
    size_t offset_bytes;
};

/* One of a worker's slots. It belongs to its order from the order's start until it is done. */
struct incr_job {
    struct incr_loop *loop;
    struct incr_loop_worker *worker;
    struct incr_order order;
    struct incr_piece piece;
    struct incr_job *next; /* among those that the caller has yet to submit */
    double compute_us;

    /* On a device. */
    struct incr_place places[INCR_LOOP_MAX_ARRAYS];
    double launched_us;
    atomic_int trips; /* transfers home that it still waits for, and one for itself */
    void (*arrived)(struct incr_job *job); /* called when they are over */
};

struct incr_loop_worker {
    struct incr_loop *loop;
    int id;                           /* StarPU's */
    const struct incr_driver *driver; /* NULL for a core */
    struct incr_job jobs[INCR_DEVICE_DEPTH];

    /* Its own copy of each reduced array, so that it waits for no other worker. */
    void *partials[INCR_LOOP_MAX_ARRAYS];
    void *memory;      /* of those */
    bool has_partials; /* it has had a piece in this run */

    /* Of a device. */
    unsigned node;
    double memory_bytes, buffer_bytes; /* in all, and in one allocation */
    double passing_bytes;              /* the most that a run takes of it besides kept arrays */
    uint64_t grain_units, room_units;
    struct incr_mirror *kept[INCR_LOOP_MAX_ARRAYS]; /* in this run, or NULL */
    struct incr_mirror *own[INCR_LOOP_MAX_ARRAYS];  /* of partial results and other whole arrays */

    /* Only the thread that launches its pieces uses these in a run. */
    double computed_us; /* when its latest kernel ended */
    struct incr_scratch {
        void *memory; /* a cl_mem */
        size_t bytes;
    } scratch[INCR_LOOP_MAX_ARRAYS];
};

struct incr_loop {
    /* Constant once the loop is made, but for a swap of arrays. */
    struct incr_loop_spec spec;
    int array_count;
    struct incr_bytes extents[INCR_LOOP_MAX_ARRAYS]; /* all of each array */
    size_t unit_items;
    uint64_t units;
    uint64_t most_units; /* in one piece */
    bool has_spare_core; /* the workers leave one to the caller */
    size_t copies;       /* of a reduced array on an OpenCL device, over which work-items spread */
    size_t label_offset; /* from the first of those to the label of reduce.c, or 0 for none */
    struct starpu_codelet *codelet;
    struct starpu_codelet as_launched; /* as incr_launch() is to see it: a buffer for each array */
    struct incr_loop_worker *workers;  /* devices first */
    int worker_count, device_count;

    struct incr_loop *next;       /* in the roster, under its lock */
    char *source, *build_options; /* copies, for recent.c */
    double starpu_start_us;       /* likewise */
    uint64_t done_units;          /* at the end of the range, before the first run began */
    atomic_bool is_running, has_failed;

    pthread_mutex_t lock;
    sem_t has_news;                 /* for the caller: a job to submit, or the end of the run */
    struct incr_sizer *sizer;       /* under lock */
    struct incr_job *unsent, **end; /* under lock: a list, oldest first, and its last link */
    struct incr_loop_stats stats;   /* under lock */
};

static inline bool incr_is_reduced(const struct incr_loop_array *array)
{
    return array->flags & INCR_REDUCTION_FLAGS;
}

static inline bool incr_is_split(const struct incr_loop_array *array)
{
    return !(array->flags & (INCR_SHARED | INCR_REDUCTION_FLAGS));
}

static inline bool incr_is_kept(const struct incr_loop_array *array)
{
    return array->flags & INCR_KEEP;
}

static inline bool incr_is_read(const struct incr_loop_array *array)
{
    return array->flags & (INCR_READ | INCR_SHARED | INCR_OFFSETS | INCR_REDUCTION_FLAGS);
}

static inline bool incr_is_written(const struct incr_loop_array *array)
{
    return array->flags & (INCR_WRITE | INCR_REDUCTION_FLAGS);
}

static inline enum starpu_data_access_mode incr_mode_of(const struct incr_loop_array *array)
{
    return (incr_is_read(array) ? STARPU_R : 0) | (incr_is_written(array) ? STARPU_W : 0);
}

#endif
