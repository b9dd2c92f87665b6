#include "scheduler/estimate/probe.h"

#include "scheduler/estimate/constants.h"

#include <math.h>

bool incr_probe_pays(const struct incr_probe *probe)
{
    const double chance = pow(PROBE_CHANCE, 1 + probe->failures / 2.0);
    return (PROBE_BUDGET + chance * probe->gain) * probe->useful_us >= probe->cost_us;
}

void incr_absence_note(struct incr_absence *absence, bool has_worked, double run_us)
{
    absence->length_us = has_worked ? 0 : absence->length_us + run_us;
    absence->runs = has_worked ? absence->runs + 1 : 0;
    if (absence->runs > LONG_MEMORY)
        absence->failures = 0;
}

bool incr_absence_ends(struct incr_absence *absence, double gain, double cost_us)
{
    /* The first test spares most runs the rule's arithmetic. */
    if (absence->length_us * (PROBE_BUDGET + gain) <= cost_us ||
        !incr_probe_pays(
            &(struct incr_probe){cost_us, gain, absence->length_us, absence->failures}))
        return false;
    *absence = (struct incr_absence){.failures = absence->failures + 1};
    return true;
}
