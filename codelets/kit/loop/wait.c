/* StarPU's own waits spin. If the thread has woken on the core of a device's driver, that costs a
 * whole time slice. So it spins only where the workers leave it a core. */
#include "codelets/kit/loop/wait.h"

#include <sched.h>
#include <starpu.h>
#include <stdbool.h>

/* After this long, the time that it takes to wake from sleep is under 1% of the wait. */
static const double SPIN_US = 10e3;

static bool has_own_core(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
           CPU_COUNT(&allowed) > (int)starpu_worker_get_count();
}

void incr_wait(sem_t *posted, int count)
{
    while (count > 0 && sem_trywait(posted) == 0)
        count--;
    if (count > 0 && has_own_core()) {
        const double until_us = starpu_timing_now() + SPIN_US;
        while (count > 0 && starpu_timing_now() < until_us) {
            sched_yield();
            count -= sem_trywait(posted) == 0;
        }
    }
    while (count > 0)
        count -= sem_wait(posted) == 0;
}

void incr_post(void *semaphore)
{
    sem_post(semaphore);
}
