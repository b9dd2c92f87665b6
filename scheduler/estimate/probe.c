#include "scheduler/estimate/probe.h"

#include "scheduler/estimate/constants.h"

#include <math.h>

bool incr_probe_pays(const struct incr_probe *probe)
{
    const double chance = pow(PROBE_CHANCE, 1 + probe->failures / 2.0);
    return (PROBE_BUDGET + chance * probe->gain) * probe->useful_us >= probe->cost_us;
}
