#include "scheduler/starpu/nap.h"

#include <sched.h>
#include <starpu.h>
#include <stdlib.h>
#include <time.h>

/* StarPU cannot wake a core from this sleep, as for a pause or a shutdown, so it is short. */
static const long NAP_NS = 500000;

bool incr_naps_init(struct incr_naps *naps, struct incr_cores *cores,
                    const struct incr_machine *machine)
{
    const int workers = machine->worker_count;
    naps->naps = aligned_alloc(_Alignof(struct incr_nap), workers * sizeof *naps->naps);
    if (!naps->naps || !incr_rest_init(&naps->rest, cores, workers)) {
        free(naps->naps);
        return false;
    }
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    for (int w = 0; w < workers; w++) {
        naps->naps[w] = (struct incr_nap){.mutex = PTHREAD_MUTEX_INITIALIZER};
        pthread_cond_init(&naps->naps[w].call, &steady);
    }
    pthread_condattr_destroy(&steady);
    naps->possible = cores->count > 1 && __builtin_popcount(machine->core_nodes) == 1;
    return true;
}

void incr_naps_destroy(struct incr_naps *naps, struct incr_machine *machine)
{
    for (int w = 0; w < machine->worker_count; w++) {
        machine->devices[machine->workers[w].device].aside_us += naps->naps[w].slept_us;
        pthread_cond_destroy(&naps->naps[w].call);
    }
    incr_rest_destroy(&naps->rest);
    free(naps->naps);
}

static void wake(struct incr_nap *nap)
{
    pthread_mutex_lock(&nap->mutex);
    nap->called = true;
    pthread_mutex_unlock(&nap->mutex);
    pthread_cond_signal(&nap->call);
}

bool incr_naps_stands_aside(struct incr_naps *naps, int worker, bool allowed, double now_us)
{
    struct incr_rest *rest = &naps->rest;
    if (!naps->possible)
        return false;
    if (incr_rest_review(rest, now_us))
        for (int w = 0; w < rest->workers; w++)
            if (naps->naps[w].asleep && !incr_rest_applies(rest, w, -1, now_us))
                wake(&naps->naps[w]);
    const bool aside =
        allowed &&
        incr_rest_applies(rest, worker, rest->busy_cpu < 0 ? -1 : sched_getcpu(), now_us);
    if (aside != naps->naps[worker].aside)
        rest->cores->absent[rest->cores->index[worker]] = aside;
    naps->naps[worker].aside = aside;
    return aside;
}

void incr_naps_sleep(struct incr_naps *naps, int worker)
{
    struct incr_nap *nap = &naps->naps[worker];
    const double start_us = starpu_timing_now();
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_sec += (end.tv_nsec + NAP_NS) / 1000000000;
    end.tv_nsec = (end.tv_nsec + NAP_NS) % 1000000000;
    nap->asleep = true;
    starpu_worker_relax_on();
    pthread_mutex_lock(&nap->mutex);
    if (!nap->called && incr_rest_applies(&naps->rest, worker, -1, start_us))
        pthread_cond_timedwait(&nap->call, &nap->mutex, &end);
    nap->called = false;
    pthread_mutex_unlock(&nap->mutex);
    starpu_worker_relax_off();
    nap->asleep = false;
    nap->slept_us += starpu_timing_now() - start_us;
}

void incr_naps_call(struct incr_naps *naps, int worker)
{
    naps->rest.tallies[worker].called_us = starpu_timing_now();
    if (naps->naps[worker].asleep)
        wake(&naps->naps[worker]);
}
