#include "apps/incr/devices/selection.h"

#include "apps/common/memory.h"
#include "apps/incr/print.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A device must gain more than this to be worth having: less is within the noise of one run. */
static const double WORTHWHILE_GAIN = 1.03;

unsigned incr_unit_of(const struct incr_workload *workload, size_t device)
{
    if (incr_is_accelerator(workload->devices[device]))
        return 1U << device;
    unsigned cores = 0;
    for (size_t d = 0; d < workload->device_count; d++)
        cores |= (unsigned)!incr_is_accelerator(workload->devices[d]) << d;
    return cores;
}

/* Unless STARPU_NCPU fixes their number, the cores get back one for each accelerator left out. */
static struct incr_device_set workers_of(const struct incr_workload *workload, unsigned mask)
{
    struct incr_device_set set = incr_set_of(workload, mask);
    int freed = 0;
    const bool fixed = getenv("STARPU_NCPU") || getenv("STARPU_NCPUS");
    for (size_t d = 0; d < workload->device_count && !fixed; d++)
        freed += incr_is_accelerator(workload->devices[d]) && !set.workers[d];
    for (size_t d = 0; d < workload->device_count && freed; d++) {
        if (!incr_is_accelerator(workload->devices[d]) && set.workers[d]) {
            set.workers[d] = (int)fmax(set.workers[d], workload->devices[d]->workers + freed);
            freed = 0;
        }
    }
    return set;
}

/* Ideal times compare fairly, whichever sets happen to have been run. */
static double ideal_us(const struct incr_workload *workload, unsigned mask,
                       const struct incr_load *loads)
{
    const struct incr_device_set set = workers_of(workload, mask);
    return incr_ideal_us(workload, &set, loads, NULL);
}

/* Drops the least useful device, again and again. */
unsigned incr_best_set(const struct incr_workload *workload, const struct incr_load *loads,
                       double *seconds)
{
    unsigned mask = (unsigned)((1ULL << workload->device_count) - 1), best = mask;
    double least_us = ideal_us(workload, mask, loads);
    while (mask) {
        unsigned next = 0;
        double next_us = INFINITY;
        for (size_t d = 0; d < workload->device_count; d++) {
            const unsigned rest = mask & ~incr_unit_of(workload, d);
            const double time_us =
                rest && rest != mask ? ideal_us(workload, rest, loads) : INFINITY;
            if (time_us < next_us) {
                next = rest;
                next_us = time_us;
            }
        }
        mask = next;
        least_us = fmin(least_us, next_us);
        if (mask && next_us <= WORTHWHILE_GAIN * least_us)
            best = mask;
    }
    const struct incr_device_set set = workers_of(workload, best);
    *seconds = incr_forecast_run(workload, &set, loads, NULL).seconds;
    return best;
}

/* StarPU names its variables after the kind: STARPU_NOPENCL and STARPU_WORKERS_OPENCLID. */
static void select_kind(const struct incr_workload *workload, unsigned mask, const char *kind,
                        struct incr_environment *environment)
{
    struct incr_text word = incr_printable(kind), numbers = {""};
    for (char *letter = word.letters; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? (char)toupper(*letter) : '_';
    int count = 0;
    for (size_t d = 0; d < workload->device_count; d++) {
        const size_t used = strlen(numbers.letters);
        if (mask >> d & 1 && strcmp(workload->devices[d]->kind, kind) == 0)
            snprintf(numbers.letters + used, sizeof numbers.letters - used, "%s%d",
                     count++ ? " " : "", workload->devices[d]->number);
    }
    char *how_many = incr_format("STARPU_N%s", word.letters), *value = incr_format("%d", count);
    char *which = incr_format("STARPU_WORKERS_%sID", word.letters);
    incr_environment_set(environment, how_many, value);
    if (count)
        incr_environment_set(environment, which, numbers.letters);
    free(how_many);
    free(value);
    free(which);
}

void incr_select_set(const struct incr_workload *workload, unsigned mask,
                     struct incr_environment *environment)
{
    const struct incr_device_set set = workers_of(workload, mask);
    int cores = 0;
    for (size_t d = 0; d < workload->device_count; d++)
        cores += incr_is_accelerator(workload->devices[d]) ? 0 : set.workers[d];
    char *count = incr_format("%d", cores);
    incr_environment_set(environment, "STARPU_NCPU", count);
    free(count);

    /* A kind that no report has may only have been switched off, and would come back. */
    static const char *const usual_kinds[] = {"cuda", "hip", "opencl"};
    for (size_t k = 0; k < sizeof usual_kinds / sizeof *usual_kinds; k++)
        select_kind(workload, mask, usual_kinds[k], environment);
    for (size_t d = 0; d < workload->device_count; d++)
        if (incr_is_accelerator(workload->devices[d]))
            select_kind(workload, mask, workload->devices[d]->kind, environment);
}
