#include "codelets/kit/loop/size/retry.h"

#include "scheduler/estimate/probe.h"

void incr_absence_note(struct incr_absence *absence, bool has_worked, double run_us)
{
    absence->length_us = has_worked ? 0 : absence->length_us + run_us;
    if (has_worked && !absence->is_on_trial)
        absence->failures = 0;
    absence->is_on_trial &= !has_worked;
}

bool incr_absence_ends(struct incr_absence *absence, const struct incr_average *unit_us,
                       double others_unit_us, double cost_us)
{
    const double best_us = unit_us->lowest / (1 + incr_average_uncertainty(unit_us));
    const struct incr_probe probe = {.cost_us = cost_us,
                                     .gain = others_unit_us / (others_unit_us + best_us),
                                     .useful_us = absence->length_us,
                                     .failures = absence->failures};
    if (absence->length_us == 0 || !incr_probe_pays(&probe))
        return false;
    *absence = (struct incr_absence){.failures = absence->failures + 1, .is_on_trial = true};
    return true;
}
