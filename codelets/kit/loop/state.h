/* What stands behind a struct incr_loop. */
#ifndef INCR_LOOP_LOOP_STATE_H
#define INCR_LOOP_LOOP_STATE_H

#include "codelets/kit/loop/size/sizer.h"

#include <starpu_incremental.h>

#include <pthread.h>
#include <stdatomic.h>

enum {
    INCR_REDUCTION_FLAGS = INCR_SUM | INCR_MIN | INCR_MAX,
    INCR_TYPE_FLAGS = INCR_INT32 | INCR_INT64 | INCR_FLOAT | INCR_DOUBLE,
};

/* One handle for each of the loop's arrays, or NULL. */
struct incr_handles {
    starpu_data_handle_t of[INCR_LOOP_MAX_ARRAYS];
};

/* One of a worker's slots. It belongs to its order from the order's start until it is done. */
struct incr_job {
    struct incr_loop *loop;
    struct incr_order order;
    struct incr_piece piece;
    struct incr_handles split;  /* on a device */
    atomic_int trips;           /* transfers home that it still waits for, and one for itself */
    void (*arrived)(void *job); /* called when they are over */

    /* Its own copy of each reduced array, so that no piece waits for another. */
    void *partials[INCR_LOOP_MAX_ARRAYS];
    struct incr_handles partial_handles; /* on a device */
    bool has_partials;                   /* it has had a piece in this run */
};

struct incr_loop_worker {
    int id; /* StarPU's */
    bool is_device;
    struct incr_job jobs[INCR_ORDER_SLOTS];
};

struct incr_loop {
    /* Constant once the loop is made. */
    struct incr_loop_spec spec;
    int array_count;
    size_t unit_items;
    size_t copies;      /* of a reduced array on a device, over which work-items spread */
    size_t copy_length; /* elements from one copy to the next, if there are several */
    struct starpu_codelet *device_codelet;
    struct starpu_codelet core_codelet;
    struct incr_handles shared;
    struct incr_loop_worker *workers;
    int worker_count;

    /* Each belongs to the job that has the parcel, and between runs to the caller. */
    struct incr_handles parcels[INCR_MAX_PARCELS];

    pthread_mutex_t lock;
    pthread_cond_t has_ended;
    struct incr_sizer *sizer;     /* under lock */
    int dispatchers;              /* under lock: threads that are handing out orders */
    struct incr_loop_stats stats; /* under lock */
};

static inline bool incr_is_reduced(const struct incr_loop_array *array)
{
    return array->flags & INCR_REDUCTION_FLAGS;
}

static inline bool incr_is_split(const struct incr_loop_array *array)
{
    return !(array->flags & (INCR_SHARED | INCR_REDUCTION_FLAGS));
}

#endif
