#include "codelets/kit/loop/recent.h"

#include "codelets/kit/cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    RECENT_LOOPS = 16,
    MOST_REDUCED_BYTES = 64 << 10 /* each worker holds a copy */
};

/* StarPU takes longer than this to shut down and start again. */
static const double SAME_START_US = 500;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct incr_loop *loops[RECENT_LOOPS]; /* under lock; the latest first */

/* StarPU's clock starts with starpu_init(). */
static double starpu_start_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec - starpu_timing_now();
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

bool incr_recent_suits(const struct incr_loop_spec *spec)
{
    bool suits = spec->items > 0 && !spec->warm_up && !spec->cuda_warm_up;
    for (int i = 0; i < INCR_LOOP_MAX_ARRAYS; i++)
        suits &= !(spec->arrays[i].flags & (INCR_KEEP | INCR_OFFSETS)) &&
                 !(incr_is_reduced(&spec->arrays[i]) && spec->arrays[i].bytes > MOST_REDUCED_BYTES);
    return suits;
}

/* In all but its addresses and its number of items. */
static bool is_alike(const struct incr_loop *loop, const struct incr_loop_spec *spec)
{
    const struct incr_loop_spec *own = &loop->spec;
    bool is_same = own->cpu == spec->cpu && own->opencl == spec->opencl &&
                   own->cuda == spec->cuda && own->columns == spec->columns &&
                   own->align == spec->align && own->arg_size == spec->arg_size &&
                   own->needs_fp64 == spec->needs_fp64 && !own->source == !spec->source;
    for (int i = 0; is_same && i < INCR_LOOP_MAX_ARRAYS; i++)
        is_same = own->arrays[i].bytes == spec->arrays[i].bytes &&
                  own->arrays[i].flags == spec->arrays[i].flags && own->halos[i] == spec->halos[i];
    return is_same && strcmp(own->name, spec->name ? spec->name : "loop") == 0 &&
           strcmp(loop->source, or_empty(spec->source)) == 0 &&
           strcmp(loop->build_options, or_empty(spec->build_options)) == 0 &&
           fabs(loop->starpu_start_us - starpu_start_us()) < SAME_START_US;
}

struct incr_loop *incr_recent_take(const struct incr_loop_spec *spec)
{
    struct incr_loop *loop = NULL;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < RECENT_LOOPS && !loop; i++) {
        if (loops[i] && loops[i]->spec.items == spec->items && is_alike(loops[i], spec)) {
            loop = loops[i];
            loops[i] = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    return loop;
}

bool incr_recent_has_kernel(const struct incr_loop_spec *spec)
{
    bool has = false;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < RECENT_LOOPS && !has; i++)
        has = loops[i] && is_alike(loops[i], spec);
    pthread_mutex_unlock(&lock);
    return has;
}

struct incr_loop *incr_recent_put(struct incr_loop *loop, const struct incr_loop_spec *spec)
{
    if (!loop->source) {
        loop->source = strdup(or_empty(spec->source));
        loop->build_options = strdup(or_empty(spec->build_options));
        loop->starpu_start_us = starpu_start_us();
        if (!loop->source || !loop->build_options ||
            !incr_cache_covers(loop->source, loop->build_options))
            return loop;
    }
    pthread_mutex_lock(&lock);
    for (int i = 0; i < RECENT_LOOPS && loop; i++) {
        struct incr_loop *older = loops[i];
        loops[i] = loop;
        loop = older;
    }
    pthread_mutex_unlock(&lock);
    return loop;
}
