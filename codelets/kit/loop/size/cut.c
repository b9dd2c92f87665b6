/* A free piece is bounded three ways: by the pieces before it, since speed is known only near their
 * size; by a part of the loop's age, since items may suddenly cost more; and by a part of the time
 * that the worker has left, so that all end together. */
#include "codelets/kit/loop/size/cut.h"

#include <math.h>
#include <stddef.h>

/* From one piece to the next. Each costs a device an allocation, so it takes fewer steps. */
static const double CORE_GROWTH = 4, DEVICE_GROWTH = 8;
/* A task costs a core up to 10 us, and more workers queue longer for the loop's lock. */
static const double CORE_PIECE_US = 500, CORE_PIECE_US_PER_WORKER = 30;
/* A piece that lasts this many times its fixed cost wastes 2%. */
static const double AMPLE_FIXED_COSTS = 50;
/* Pieces lengthen as a run ages, which bounds their number. */
static const double CORE_PIECE_OF_AGE = 1.0 / 256;
/* A device's last piece is up to this much more than its due. If it proves faster than thought, the
 * others would otherwise keep it waiting. */
static const double LAST_PIECE_MARGIN = 0.01;
/* A worker stands aside only for those who are clearly sooner, so the best one never does. */
static const double CLEARLY_SOONER = 0.9;

/* Until the worker has done its pieces under way. Overdue work is expected to be as late again. */
static double backlog_us(const struct incr_lane *lane, double now_us)
{
    double started_us = now_us, expected_us = 0;
    for (int slot = 0; slot < INCR_DEVICE_DEPTH; slot++) {
        if (lane->slots[slot].is_busy) {
            started_us = fmin(started_us, fmax(lane->slots[slot].issued_us, lane->done_us));
            expected_us += lane->slots[slot].expected_us;
        }
    }
    return fabs(started_us + expected_us - now_us);
}

/* The worker as one of those who share the free units, with times counted from now. */
static struct incr_party party_of(const struct incr_lane *lane, double now_us)
{
    const double unit_us = incr_takes_free_units(lane) ? incr_timing_unit_us(&lane->timing) : 0;
    return (struct incr_party){unit_us > 0 ? 1 / unit_us : 0, INFINITY,
                               .start_us = backlog_us(lane, now_us)};
}

static double core_units(const struct incr_sizer *sizer, const struct incr_lane *lane,
                         double left_us, double age_us)
{
    const double brief_us = fmax(CORE_PIECE_US, CORE_PIECE_US_PER_WORKER * sizer->lane_count);
    double time_us = fmax(left_us / CORE_GROWTH, fmin(left_us, 2 * lane->timing.floor_us));
    if (lane->timing.is_calibrated)
        time_us = fmin(time_us, fmax(fmax(brief_us, CORE_PIECE_OF_AGE * age_us),
                                     AMPLE_FIXED_COSTS * lane->timing.fixed_us));
    /* If the last pieces kept shrinking, all cores would end in a queue for the lock. */
    time_us = fmax(time_us, fmin(brief_us / CORE_GROWTH, left_us));
    return fmin(time_us / incr_timing_unit_us(&lane->timing),
                CORE_GROWTH * lane->timing.proven_units);
}

/* Whole waves load a device evenly, and sizes that recur let StarPU reuse its buffers. */
static double round_to_waves(const struct incr_lane *lane, double units)
{
    const double wave = (double)lane->traits.wave_units;
    return units < wave ? units : wave * exp2(floor(log2(units / wave)));
}

static double device_units(const struct incr_sizer *sizer, const struct incr_lane *lane,
                           double left_us, double age_us, double others_speed)
{
    const struct incr_timing *timing = &lane->timing;
    const double cost_us = incr_timing_unit_us(timing);
    /* Where items are cheap, times say nothing of the dear ones that may lie ahead. */
    const double most = fmin(DEVICE_GROWTH * timing->proven_units,
                             fmax(DEVICE_GROWTH * (double)lane->traits.wave_units,
                                  (double)sizer->units / DEVICE_GROWTH));
    /* It takes all that is its due once halves of that would no longer fill it, or would cost more
     * than they could save: what the others might have done, or the trip home that nothing hides.
     */
    const double others = cost_us * others_speed;
    const double risk =
        fmax(others / (1 + others), fmin(lane->traits.trip_us / cost_us, 1 / DEVICE_GROWTH));
    if (left_us <= 3 * timing->floor_us || risk * left_us <= 2 * timing->fixed_us)
        return fmin((1 + fmin(others / 4, LAST_PIECE_MARGIN)) * left_us / cost_us, most);

    double time_us = left_us / 2;
    if (timing->is_calibrated)
        time_us = fmin(time_us, fmax(age_us / 2, AMPLE_FIXED_COSTS * timing->fixed_us));
    return round_to_waves(lane, fmin(time_us / cost_us, most));
}

/* From the front of `span`, in whole grains. */
static struct incr_span take_front(const struct incr_lane *lane, struct incr_span span,
                                   double wanted_units)
{
    const uint64_t limit = incr_at_most(span.units, lane->traits.max_units);
    const uint64_t grain = lane->traits.grain_units;
    const double rounded = ceil(fmax(floor(wanted_units), 1) / (double)grain) * (double)grain;
    if (rounded < (double)limit)
        return (struct incr_span){span.first, (uint64_t)rounded};
    return (struct incr_span){span.first,
                              limit < span.units && limit > grain ? limit - limit % grain : limit};
}

static struct incr_span take_free(const struct incr_sizer *sizer, const struct incr_lane *lane,
                                  double wanted_units)
{
    if (lane->traits.is_device)
        return take_front(lane, sizer->free, wanted_units);
    const uint64_t limit = incr_at_most(sizer->free.units, lane->traits.max_units);
    const uint64_t units = wanted_units < (double)limit ? (uint64_t)fmax(wanted_units, 1) : limit;
    return (struct incr_span){incr_end_of(sizer->free) - units, units};
}

bool incr_is_growing(const struct incr_lane *lane, uint64_t units)
{
    return !lane->timing.is_calibrated &&
           (double)units > DEVICE_GROWTH / 2 * lane->timing.proven_units;
}

/* An untried device gets a sixteenth of the range at most. A GPU would be no sooner done with less
 * than a wave, so untried GPUs share a quarter. */
uint64_t incr_first_units(const struct incr_sizer *sizer, const struct incr_lane *lane)
{
    if (!lane->traits.is_device)
        return 1;
    const uint64_t parts = 4 * (lane->traits.is_gpu ? incr_at_most(sizer->device_count, 4) : 4);
    return incr_at_most(lane->traits.wave_units, sizer->units / parts);
}

struct incr_span incr_cut_least(const struct incr_sizer *sizer, const struct incr_lane *lane)
{
    return take_free(sizer, lane, (double)incr_first_units(sizer, lane));
}

struct incr_span incr_cut(const struct incr_sizer *sizer, const struct incr_lane *lane,
                          double now_us)
{
    const double cost_us = incr_timing_unit_us(&lane->timing);
    if (sizer->trial_units > 0 && !lane->traits.is_device)
        return take_free(sizer, lane, (double)sizer->trial_units);
    if (cost_us == 0)
        return incr_cut_least(sizer, lane);

    const size_t count = (size_t)sizer->lane_count;
    struct incr_party parties[count], *own = &parties[lane - sizer->lanes];
    for (size_t w = 0; w < count; w++)
        parties[w] = party_of(&sizer->lanes[w], now_us);
    const double left_us = incr_share(parties, count, sizer->free.units, NULL) - own->start_us;

    double others_speed = own->units_per_us = 0;
    for (size_t w = 0; w < count; w++) {
        others_speed += parties[w].units_per_us;
        parties[w].least_us = sizer->lanes[w].timing.floor_us;
    }
    const double run_us = now_us - sizer->began_us;
    const struct incr_span piece =
        take_free(sizer, lane,
                  lane->traits.is_device
                      ? device_units(sizer, lane, left_us, sizer->age_us + run_us, others_speed)
                      : core_units(sizer, lane, left_us, run_us));
    const double time_us = fmax(lane->timing.floor_us, (double)piece.units * cost_us);
    const double others_units =
        incr_parties_units(parties, count, own->start_us + CLEARLY_SOONER * time_us);
    return left_us > 0 && others_units < (double)sizer->free.units ? piece : (struct incr_span){0};
}

/* Cut in n, a span pays n fixed costs, and hides all but one n-th of the shorter of its travel and
 * its computing. That is least where n is the root of their ratio. What can travel while
 * the device is busy anyway is hidden already. */
struct incr_span incr_cut_share(const struct incr_lane *lane, double unit_us, double now_us)
{
    struct incr_span span = lane->waiting;
    const bool is_held = lane->held.first <= span.first && span.first < incr_end_of(lane->held);
    if (is_held)
        span.units = incr_at_most(span.units, incr_end_of(lane->held) - span.first);
    const double travel_us = lane->traits.trip_us + (is_held ? 0 : lane->traits.move_us);
    const double fixed_us = fmax(lane->timing.fixed_us, lane->traits.latency_us);
    const double parts = floor(sqrt((double)span.units * fmin(travel_us, unit_us) / fixed_us));
    const double hidden = travel_us > 0 ? backlog_us(lane, now_us) / travel_us : 0;
    const double units = fmax((double)span.units / fmin(fmax(parts, 1), DEVICE_GROWTH), hidden);
    const double wave = (double)lane->traits.wave_units;
    return take_front(lane, span, wave * ceil(units / wave));
}
