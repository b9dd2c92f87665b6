/* The public functions of self-sizing loops. */
#include "codelets/kit/loop/check.h"
#include "codelets/kit/loop/data.h"
#include "codelets/kit/loop/dispatch.h"
#include "codelets/kit/loop/head_start.h"
#include "codelets/kit/loop/keep.h"
#include "codelets/kit/loop/kernel.h"
#include "codelets/kit/loop/layout.h"
#include "codelets/kit/loop/opencl.h"
#include "codelets/kit/loop/recent.h"
#include "codelets/kit/loop/reduce.h"
#include "codelets/kit/loop/roster.h"
#include "codelets/kit/loop/team.h"
#include "codelets/kit/loop/workers.h"
#include "codelets/kit/message.h"
#include "codelets/kit/spec.h"

#include <errno.h>
#include <stdlib.h>

_Static_assert(INCR_LOOP_MAX_ARRAYS <= STARPU_NMAXBUFS, "a task must hold all of a loop's arrays");

static const char CREATE[] = "incr_loop_create";

/* The caller may itself run pieces. */
static _Thread_local bool is_in_run;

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
    if (is_in_run || (starpu_is_initialized() && starpu_worker_get_id() >= 0))
        return refuse(EDEADLK, function,
                      "loops wait for tasks, so no task, piece or callback can use one");
    return 0;
}

/* They are read in main memory from now on, and another loop may have written them on a device. */
static void fetch_offsets(const struct incr_loop_spec *spec)
{
    incr_roster_lock();
    for (int i = 0; i < INCR_LOOP_MAX_ARRAYS; i++)
        if ((spec->arrays[i].flags & (INCR_OFFSETS | INCR_CUT)) == INCR_OFFSETS)
            incr_keep_fetch(incr_bytes_of_array(spec, i), false);
    incr_roster_unlock();
}

/* The loop keeps its name, which its codelet holds. */
static void take_spec(struct incr_loop *loop, const struct incr_loop_spec *spec)
{
    const char *name = loop->spec.name ? loop->spec.name : spec->name ? spec->name : "loop";
    loop->spec = *spec;
    loop->spec.name = name;
    for (int i = 0; i < loop->array_count; i++)
        loop->extents[i] = incr_bytes_of_array(spec, i);
}

static struct incr_loop *allocate_loop(const struct incr_loop_spec *spec)
{
    struct incr_loop *loop = calloc(1, sizeof *loop);
    if (!loop)
        return NULL;
    loop->array_count = incr_loop_array_count(spec);
    loop->unit_items = spec->align ? spec->align : 1;
    loop->units = (spec->items + loop->unit_items - 1) / loop->unit_items;
    take_spec(loop, spec);
    loop->copies = 1;
    /* It is held for microseconds, far less than it takes to sleep and wake. */
    loop->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    sem_init(&loop->has_news, 0, 0);
    return loop;
}

static int prepare(struct incr_loop *loop)
{
    if (loop->spec.items == 0)
        return 0;
    int status = incr_loop_make_codelet(loop);
    if (status == 0)
        status = incr_loop_find_workers(loop);
    return status == 0 ? incr_reduce_open(loop) : status;
}

/* Accepts NULL.  */
static void free_loop(struct incr_loop *loop)
{
    if (!loop)
        return;
    incr_sizer_destroy(loop->sizer);
    incr_data_close(loop);
    incr_reduce_close(loop);
    incr_loop_release_opencl(loop);
    incr_codelet_destroy(loop->codelet);
    sem_destroy(&loop->has_news);
    pthread_mutex_destroy(&loop->lock);
    free(loop->source);
    free(loop->build_options);
    free(loop->workers);
    free(loop);
}

static int read_spec(struct incr_loop_spec *whole, const struct incr_loop_spec *spec,
                     size_t spec_bytes)
{
    const int status = check_call(CREATE, spec, "spec");
    if (status != 0)
        return status;
    if (!incr_spec_read(CREATE, whole, sizeof *whole, spec, spec_bytes))
        return -EINVAL;
    fetch_offsets(whole);
    return incr_loop_check(whole) ? 0 : -EINVAL;
}

/* Takes over `made`, which is NULL if memory ran out. */
static int finish_loop(struct incr_loop *made, struct incr_loop **loop)
{
    const int status = made ? prepare(made) : -ENOMEM;
    if (status == 0)
        *loop = made;
    else
        free_loop(made);
    return status == -ENOMEM ? refuse(ENOMEM, CREATE, "out of memory") : status;
}

static int create(const struct incr_loop_spec *spec, struct incr_loop **loop)
{
    const int status = finish_loop(allocate_loop(spec), loop);
    if (status == 0) {
        incr_roster_lock();
        incr_roster_add(*loop);
        incr_roster_unlock();
    }
    return status;
}

int incr_loop_create_sized(const struct incr_loop_spec *spec, size_t spec_bytes,
                           struct incr_loop **loop)
{
    if (!loop)
        return refuse(EINVAL, CREATE, "`loop` is NULL");
    *loop = NULL;
    struct incr_loop_spec whole;
    const int status = read_spec(&whole, spec, spec_bytes);
    return status == 0 ? create(&whole, loop) : status;
}

int incr_loop_run(struct incr_loop *loop)
{
    const int status = check_call(__func__, loop, "loop");
    if (status != 0 || loop->spec.items == 0)
        return status;
    if (atomic_exchange(&loop->is_running, true))
        return refuse(EBUSY, __func__, "another thread is running this loop");
    is_in_run = true;
    const int outcome = incr_loop_dispatch(loop);
    loop->is_running = is_in_run = false;
    return outcome == -ENOMEM ? refuse(ENOMEM, __func__, "out of memory") : outcome;
}

void incr_piece_fail(const struct incr_piece *piece, const char *cause)
{
    struct incr_loop *loop = piece ? piece->run : NULL;
    if (!(loop && atomic_exchange(&loop->has_failed, true)) && cause)
        incr_kit_message("%s: %s", loop ? loop->spec.name : "loop", cause);
}

int incr_loop_fetch(struct incr_loop *loop, const void *data, unsigned access)
{
    const int status = check_call(__func__, loop, "loop");
    if (status != 0)
        return status;
    if (access != INCR_READ && access != INCR_WRITE && access != (INCR_READ | INCR_WRITE))
        return refuse(EINVAL, __func__, "`access` must be INCR_READ, INCR_WRITE or both");
    bool is_known = false;
    incr_roster_lock();
    for (int i = 0; i < loop->array_count; i++)
        is_known |= loop->spec.arrays[i].data == data;
    if (is_known)
        incr_keep_fetch(incr_roster_bytes_of(data), access & INCR_WRITE);
    incr_roster_unlock();
    return is_known ? 0 : refuse(EINVAL, __func__, "`data` is not one of the loop's arrays");
}

int incr_swap_arrays(const void *a, const void *b)
{
    const int status = check_call(__func__, a, "a");
    if (status != 0)
        return status;
    incr_roster_lock();
    const char *mistake = incr_roster_swap(a, b);
    incr_roster_unlock();
    return mistake ? refuse(EINVAL, __func__, mistake) : 0;
}

struct incr_loop_stats incr_loop_get_stats(const struct incr_loop *loop)
{
    return loop ? loop->stats : (struct incr_loop_stats){0};
}

void incr_loop_destroy(struct incr_loop *loop)
{
    if (!loop)
        return;
    incr_team_dismiss();
    incr_roster_lock();
    incr_keep_end(loop);
    incr_roster_remove(loop);
    incr_roster_unlock();
    free_loop(loop);
}

/* Leaves `*loop` NULL if nothing is left to run. */
static int start_unknown(const struct incr_loop_spec *spec, struct incr_loop **loop)
{
    struct incr_loop *made = allocate_loop(spec);
    is_in_run = true;
    if (made)
        made->done_units = incr_head_start(made);
    is_in_run = false;
    if (!made || (made->done_units < made->units && !made->has_failed))
        return finish_loop(made, loop);
    const int status = made->has_failed ? -ECANCELED : 0;
    free_loop(made);
    return status;
}

/* Nothing can be swapped or fetched in the course of one run, so the loop stays off the roster. */
static int run_recent(const struct incr_loop_spec *spec)
{
    struct incr_loop *loop = incr_recent_take(spec);
    int status = loop ? 0 : start_unknown(spec, &loop);
    if (!loop)
        return status;
    take_spec(loop, spec);
    status = incr_loop_run(loop);
    incr_data_close(loop);
    incr_loop_release_opencl(loop);
    free_loop(status == 0 ? incr_recent_put(loop, spec) : loop);
    return status;
}

int incr_for_sized(const struct incr_loop_spec *spec, size_t spec_bytes)
{
    struct incr_loop_spec whole;
    int status = read_spec(&whole, spec, spec_bytes);
    if (status != 0)
        return status;
    if (incr_recent_suits(&whole))
        return run_recent(&whole);
    struct incr_loop *loop = NULL;
    status = create(&whole, &loop);
    if (status == 0)
        status = incr_loop_run(loop);
    incr_loop_destroy(loop);
    return status;
}
