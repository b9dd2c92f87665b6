#include "codelets/kit/loop/size/pace.h"

#include <math.h>

/* What a new sample leaves of the older ones. A change of speed shows within two fresh pieces.
 * Kept pieces end each run with several tiny ones, which must not outweigh the large ones. */
static const double FRESH_MEMORY = 0.5, KEPT_MEMORY = 0.75;
/* A piece several times larger that is not this much faster has under 5% of fixed cost. */
static const double RISING_THROUGHPUT = 1.2;
/* A piece that lasts this many times its fixed cost wastes 2%. */
static const double AMPLE_FIXED_COSTS = 50;
/* Items of uneven cost can make the fixed cost seem to be none. */
static const double MIN_FIXED_OF_FLOOR = 1.0 / 8;
/* The clock's resolution. */
static const double SHORTEST_US = 0.1;

static void add_to_tally(struct incr_tally *tally, double memory, double units, double time_us)
{
    tally->units = memory * tally->units + units;
    tally->time_us = memory * tally->time_us + time_us;
}

static double cost_us(const struct incr_tally *tally)
{
    return tally->units > 0 ? tally->time_us / tally->units : 0;
}

/* Each sample replaces the last, which was smaller and may have paid for a first launch. */
static void calibrate(struct incr_pace *pace, double units, double time_us)
{
    const struct incr_tally last = pace->fresh;
    pace->fresh = (struct incr_tally){units, time_us};
    if (last.units == 0) {
        pace->fixed_us = time_us;
        return;
    }
    if (units <= last.units) {
        pace->is_calibrated = true;
        pace->ample_us = fmax(time_us, last.time_us);
        if (cost_us(&last) < time_us / units)
            add_to_tally(&pace->fresh, 1, last.units, last.time_us);
        return;
    }
    const double slope_us = (time_us - last.time_us) / (units - last.units);
    pace->fixed_us = fmax(0, time_us - slope_us * units);
    pace->is_calibrated = cost_us(&last) < RISING_THROUGHPUT * time_us / units;
    pace->ample_us = fmin(time_us, AMPLE_FIXED_COSTS * pace->fixed_us);
}

/* The last pieces of a run are slow because they are small, so they displace less. */
static double fresh_memory(const struct incr_pace *pace, double units, double time_us)
{
    const bool is_slow = time_us > units * cost_us(&pace->fresh);
    const double weight = time_us / (AMPLE_FIXED_COSTS * pace->fixed_us);
    return is_slow && weight < 1 ? pow(FRESH_MEMORY, weight) : FRESH_MEMORY;
}

void incr_pace_add_fresh(struct incr_pace *pace, uint64_t units, double time_us, double latency_us)
{
    time_us = fmax(time_us, SHORTEST_US);
    latency_us = fmax(latency_us, time_us);
    if (pace->is_calibrated)
        add_to_tally(&pace->fresh, fresh_memory(pace, (double)units, time_us), (double)units,
                     time_us);
    else
        calibrate(pace, (double)units, time_us);
    pace->floor_us = pace->floor_us > 0 ? fmin(pace->floor_us, latency_us) : latency_us;
    pace->fixed_us =
        fmin(pace->floor_us, fmax(pace->fixed_us, MIN_FIXED_OF_FLOOR * pace->floor_us));
    pace->proven_units = fmax((double)units, FRESH_MEMORY * pace->proven_units);
    pace->samples++;
}

void incr_pace_add_kept(struct incr_pace *pace, uint64_t units, double time_us)
{
    add_to_tally(&pace->kept, KEPT_MEMORY, (double)units, fmax(time_us, SHORTEST_US));
}

double incr_pace_fresh_cost_us(const struct incr_pace *pace)
{
    return cost_us(&pace->fresh);
}

double incr_pace_kept_cost_us(const struct incr_pace *pace)
{
    return cost_us(pace->kept.units > 0 ? &pace->kept : &pace->fresh);
}
