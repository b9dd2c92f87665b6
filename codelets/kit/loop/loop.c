/* The public functions of self-sizing loops. */
#include "codelets/kit/loop/check.h"
#include "codelets/kit/loop/data.h"
#include "codelets/kit/loop/dispatch.h"
#include "codelets/kit/loop/kernel.h"
#include "codelets/kit/loop/workers.h"
#include "codelets/kit/message.h"

#include <errno.h>
#include <stdlib.h>

_Static_assert(INCR_LOOP_MAX_ARRAYS <= STARPU_NMAXBUFS, "a task must hold all of a loop's arrays");

static int refuse(int error, const char *function, const char *mistake)
{
    incr_kit_message("%s: %s", function, mistake);
    return -error;
}

/* `object` is the function's first argument, which the messages call `name`. */
static int check_call(const char *function, const void *object, const char *name)
{
    if (!object) {
        incr_kit_message("%s: `%s` is NULL", function, name);
        return -EINVAL;
    }
    if (starpu_is_initialized() && starpu_worker_get_id() >= 0)
        return refuse(EDEADLK, function,
                      "loops wait for tasks, so no task or callback can use one");
    return 0;
}

static struct incr_loop *allocate_loop(const struct incr_loop_spec *spec)
{
    struct incr_loop *loop = calloc(1, sizeof *loop);
    if (!loop)
        return NULL;
    loop->spec = *spec;
    loop->spec.name = spec->name ? spec->name : "loop";
    loop->array_count = incr_loop_array_count(spec);
    loop->unit_items = spec->align ? spec->align : 1;
    loop->copies = 1;
    /* It is held for microseconds, far less than it takes to sleep and wake. */
    loop->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pthread_cond_init(&loop->has_ended, NULL);
    return loop;
}

static int prepare(struct incr_loop *loop)
{
    if (loop->spec.items == 0)
        return 0;
    int status = incr_loop_make_codelets(loop);
    if (status == 0)
        status = incr_loop_find_workers(loop);
    return status == 0 ? incr_data_open(loop) : status;
}

int incr_loop_create(const struct incr_loop_spec *spec, struct incr_loop **loop)
{
    if (!loop)
        return refuse(EINVAL, __func__, "`loop` is NULL");
    *loop = NULL;
    int status = check_call(__func__, spec, "spec");
    if (status != 0)
        return status;
    if (!incr_loop_check(spec))
        return -EINVAL;
    struct incr_loop *made = allocate_loop(spec);
    status = made ? prepare(made) : -ENOMEM;
    if (status == 0)
        *loop = made;
    else
        incr_loop_destroy(made);
    return status == -ENOMEM ? refuse(ENOMEM, __func__, "out of memory") : status;
}

int incr_loop_run(struct incr_loop *loop)
{
    const int status = check_call(__func__, loop, "loop");
    if (status == 0 && loop->spec.items > 0)
        incr_loop_dispatch(loop);
    return status;
}

int incr_loop_fetch(struct incr_loop *loop, const void *data, unsigned access)
{
    const int status = check_call(__func__, loop, "loop");
    if (status != 0)
        return status;
    if (access != INCR_READ && access != INCR_WRITE && access != (INCR_READ | INCR_WRITE))
        return refuse(EINVAL, __func__, "`access` must be INCR_READ, INCR_WRITE or both");
    bool is_known = false;
    for (int i = 0; i < loop->array_count; i++) {
        if (loop->spec.arrays[i].data == data) {
            incr_data_claim(loop, i, access & INCR_WRITE ? STARPU_RW : STARPU_R);
            is_known = true;
        }
    }
    return is_known ? 0 : refuse(EINVAL, __func__, "`data` is not one of the loop's arrays");
}

struct incr_loop_stats incr_loop_get_stats(const struct incr_loop *loop)
{
    return loop ? loop->stats : (struct incr_loop_stats){0};
}

void incr_loop_destroy(struct incr_loop *loop)
{
    if (!loop)
        return;
    incr_data_close(loop);
    incr_codelet_destroy(loop->device_codelet);
    pthread_cond_destroy(&loop->has_ended);
    pthread_mutex_destroy(&loop->lock);
    free(loop->sizer);
    free(loop->workers);
    free(loop);
}

int incr_for(const struct incr_loop_spec *spec)
{
    struct incr_loop *loop = NULL;
    int status = incr_loop_create(spec, &loop);
    if (status == 0)
        status = incr_loop_run(loop);
    incr_loop_destroy(loop);
    return status;
}
