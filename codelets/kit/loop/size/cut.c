/* A piece is bounded three ways: by the pieces before it, since speed is known only near their
 * size; by the time that is enough for full throughput, since items may suddenly cost more; and by
 * half of the worker's share of what is left, so that all end together. */
#include "codelets/kit/loop/size/cut.h"

#include "codelets/kit/loop/size/outlook.h"

#include <math.h>
#include <stddef.h>

/* An untried device gets no more of the range than one part in this many. A GPU would be no sooner
 * done with less than a wave, so untried GPUs share a larger part. */
static const uint64_t FIRST_PIECE_PARTS = 16, FIRST_GPU_PARTS = 4;
/* From one piece to the next. Each costs a device an allocation, so it takes fewer steps. */
static const double CORE_GROWTH = 4, DEVICE_GROWTH = 8;
/* A task costs a core up to 10 us, and more workers queue longer for the loop's lock. */
static const double CORE_PIECE_US = 500, CORE_PIECE_US_PER_WORKER = 30;
/* A core's last pieces stop shrinking at this part of that, or all would end in a queue for it. */
static const double CORE_LAST_PIECE = 1.0 / 4;
/* Pieces lengthen as a loop ages, which bounds their number, and that of the parcels. */
static const double CORE_PIECE_OF_AGE = 1.0 / 256, DEVICE_PIECE_OF_AGE = 0.5;
/* A core's piece that meets dearer items has this much of a margin before it delays the end. */
static const double CORE_PIECE_OF_SHARE = 0.25, DEVICE_PIECE_OF_SHARE = 0.5;
/* Where items are cheap, times say nothing of the dear ones that may lie ahead. */
static const double DEVICE_PIECE_OF_RANGE = 1.0 / 8;
/* A device takes its whole share once an error in it costs less than this many more pieces. */
static const double LAST_PIECE_FIXED_COSTS = 2;
/* Or once the halves of that share would no longer fill it. */
static const double LAST_PIECE_FLOORS = 3;
/* Even a device that works alone gains by a small last piece, whose trip home nothing hides: as
 * much as its trips' part of its time, and at most this. */
static const double TRIP_RISK = 1.0 / 8;
/* With its last piece it takes this much of the others' shares too, up to this part of its own. If
 * it proves faster than thought, they would otherwise keep it waiting. */
static const double MARGIN_OF_OTHERS = 0.25, MAX_MARGIN = 0.01;
/* A worker stands aside only for those who are clearly sooner, so the best one never does. */
static const double CLEARLY_SOONER = 0.9;

static double brief_us(const struct incr_sizer *sizer)
{
    return fmax(CORE_PIECE_US, CORE_PIECE_US_PER_WORKER * sizer->lane_count);
}

static double core_units(const struct incr_sizer *sizer, const struct incr_lane *lane,
                         double share_us, double age_us)
{
    const double ample_us =
        fmax(fmax(lane->pace.ample_us, brief_us(sizer)), CORE_PIECE_OF_AGE * age_us);
    const double least_us = fmin(share_us, 2 * lane->pace.floor_us);
    double time_us = fmax(CORE_PIECE_OF_SHARE * share_us, least_us);
    if (lane->pace.is_calibrated)
        time_us = fmin(time_us, ample_us);
    return fmin(time_us / incr_planning_cost_us(sizer, lane),
                CORE_GROWTH * lane->pace.proven_units);
}

/* Whole waves load a device evenly, and sizes that recur let StarPU reuse the buffers of pieces
 * that are not kept. */
static double round_to_waves(const struct incr_lane *lane, double units, bool is_kept)
{
    const double wave = (double)lane->traits.wave_units;
    if (units < wave)
        return units;
    return wave * (is_kept ? floor(units / wave) : exp2(floor(log2(units / wave))));
}

static double device_units(const struct incr_sizer *sizer, const struct incr_lane *lane,
                           double share_us, double age_us)
{
    const struct incr_pace *pace = &lane->pace;
    const double cost_us = incr_planning_cost_us(sizer, lane);
    const double most = fmin(DEVICE_GROWTH * pace->proven_units,
                             fmax(DEVICE_GROWTH * (double)lane->traits.wave_units,
                                  DEVICE_PIECE_OF_RANGE * (double)sizer->units));
    /* Taking too much costs only what the others could have done. */
    const double others = cost_us * incr_others_speed(sizer, lane);
    const double risk =
        fmax(others / (1 + others), fmin(lane->traits.trip_us / cost_us, TRIP_RISK));
    /* Each parcel costs a launch in every run to come. */
    const bool adds_parcel = lane->held_units < lane->traits.room_units;
    if ((adds_parcel && sizer->runs > 0) || share_us <= LAST_PIECE_FLOORS * pace->floor_us ||
        risk * share_us <= LAST_PIECE_FIXED_COSTS * pace->fixed_us)
        return fmin((1 + fmin(MARGIN_OF_OTHERS * others, MAX_MARGIN)) * share_us / cost_us, most);

    double time_us = DEVICE_PIECE_OF_SHARE * share_us;
    if (pace->is_calibrated && !adds_parcel)
        time_us = fmin(time_us, fmax(2 * pace->ample_us, DEVICE_PIECE_OF_AGE * age_us));
    return round_to_waves(lane, fmin(time_us / cost_us, most), adds_parcel);
}

static uint64_t at_most(uint64_t units, uint64_t limit)
{
    return units < limit ? units : limit;
}

static struct incr_span place(const struct incr_sizer *sizer, const struct incr_lane *lane,
                              double wanted_units)
{
    const struct incr_traits *traits = &lane->traits;
    const struct incr_span span = sizer->free.spans[traits->is_device ? 0 : sizer->free.count - 1];
    const uint64_t limit = at_most(span.units, traits->max_units);
    uint64_t units = wanted_units < (double)limit ? (uint64_t)fmax(wanted_units, 1) : limit;
    if (!traits->is_device)
        return (struct incr_span){span.first + span.units - units, units};

    const uint64_t spare = units > traits->grain_units ? units % traits->grain_units : 0;
    if (spare > 0)
        units = units - spare +
                (traits->grain_units - spare <= limit - units ? traits->grain_units : 0);
    return (struct incr_span){span.first, units};
}

bool incr_is_growing(const struct incr_lane *lane, uint64_t units)
{
    return !lane->pace.is_calibrated && (double)units > DEVICE_GROWTH / 2 * lane->pace.proven_units;
}

uint64_t incr_first_units(const struct incr_sizer *sizer, const struct incr_lane *lane)
{
    if (!lane->traits.is_device)
        return 1;
    uint64_t gpus = 1;
    for (int w = 0; w < sizer->lane_count; w++)
        gpus += &sizer->lanes[w] != lane && sizer->lanes[w].traits.is_gpu;
    const uint64_t parts = lane->traits.is_gpu ? at_most(FIRST_GPU_PARTS * gpus, FIRST_PIECE_PARTS)
                                               : FIRST_PIECE_PARTS;
    return at_most(lane->traits.wave_units, sizer->units / parts);
}

struct incr_span incr_cut_least(const struct incr_sizer *sizer, const struct incr_lane *lane)
{
    return place(sizer, lane, (double)incr_first_units(sizer, lane));
}

struct incr_span incr_cut(const struct incr_sizer *sizer, const struct incr_lane *lane,
                          double now_us)
{
    const double cost_us = incr_planning_cost_us(sizer, lane);
    if (cost_us == 0)
        return incr_cut_least(sizer, lane);

    const double backlog_us = incr_backlog_us(lane, now_us);
    const double share_us = incr_horizon_us(sizer, NULL, now_us) - backlog_us;
    const double age_us = sizer->age_us + now_us - sizer->began_us;
    const struct incr_span piece =
        place(sizer, lane,
              (lane->traits.is_device ? device_units : core_units)(sizer, lane, share_us, age_us));
    const double time_us = fmax(lane->pace.floor_us, (double)piece.units * cost_us);
    if (share_us <= 0 ||
        incr_others_can_finish(sizer, lane, now_us, backlog_us + CLEARLY_SOONER * time_us))
        return (struct incr_span){0};
    if (lane->traits.is_device)
        return piece;
    const double least_units =
        fmin(CORE_LAST_PIECE * brief_us(sizer) / cost_us, CORE_GROWTH * lane->pace.proven_units);
    return place(sizer, lane, fmax((double)piece.units, least_units));
}
