#include "scheduler/starpu/crowding.h"

#include <math.h>
#include <pthread.h>
#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each is written by its worker's thread alone, and read once that has been joined. */
static struct watch {
    double since_us, queued_us;
    double share; /* of its time since, in which it waited for a core */
} watches[STARPU_NMAXWORKERS];

static pthread_key_t key;
static bool have_key;

/* How long the calling thread has been ready to run, but had no core. 0 if Linux does not say. */
static double queued_us(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (!file)
        return 0;
    const char *second = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return second ? strtoull(second, NULL, 10) / 1e3 : 0;
}

__attribute__((unused)) static void end_watch(void *value)
{
    struct watch *watch = value;
    const double span_us = starpu_timing_now() - watch->since_us;
    watch->share = fmax(0, fmin(1, (queued_us() - watch->queued_us) / fmax(span_us, 1)));
}

void incr_crowding_begin(void)
{
#ifndef STARPU_SIMGRID /* whose workers are no threads */
    have_key = pthread_key_create(&key, end_watch) == 0;
#endif
}

void incr_crowding_watch(int worker)
{
    if (!have_key || watches[worker].since_us)
        return;
    watches[worker] = (struct watch){.since_us = starpu_timing_now(), .queued_us = queued_us()};
    pthread_setspecific(key, &watches[worker]);
}

static bool shares_core(int worker, int workers)
{
    const int core = starpu_worker_get_bindid(worker);
    for (int other = 0; core >= 0 && other < workers; other++)
        if (other != worker && starpu_worker_get_bindid(other) == core)
            return true;
    return false;
}

void incr_crowding_collect(struct incr_run *run)
{
    const struct incr_machine *machine = &run->knowledge->machine;
    for (int w = 0; w < machine->worker_count; w++) {
        const int device = machine->workers[w].device;
        run->crowding[device].preempted += watches[w].share / machine->devices[device].workers;
        run->crowding[device].shares_core |= shares_core(w, machine->worker_count);
    }
    memset(watches, 0, sizeof watches);
    if (have_key)
        pthread_key_delete(key);
    have_key = false;
}
