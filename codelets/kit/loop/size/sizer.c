#include "codelets/kit/loop/size/sizer.h"

#include "codelets/kit/loop/size/cut.h"
#include "codelets/kit/loop/size/outlook.h"
#include "codelets/kit/loop/size/retry.h"
#include "codelets/kit/loop/size/split.h"

#include <math.h>
#include <stdlib.h>

/* The clock's resolution. */
static const double SHORTEST_US = 0.1;

struct incr_sizer *incr_sizer_create(uint64_t units, const struct incr_traits *traits,
                                     int worker_count)
{
    struct incr_sizer *sizer =
        calloc(1, sizeof *sizer + (size_t)worker_count * sizeof *sizer->lanes);
    if (!sizer)
        return NULL;
    sizer->units = units;
    sizer->peer = sizer;
    sizer->lane_count = worker_count;
    for (int w = 0; w < worker_count; w++) {
        sizer->lanes[w].traits = traits[w];
        sizer->device_count += traits[w].is_device;
    }
    return sizer;
}

void incr_sizer_destroy(struct incr_sizer *sizer)
{
    if (!sizer)
        return;
    struct incr_sizer *before = sizer;
    while (before->peer != sizer)
        before = before->peer;
    before->peer = sizer->peer;
    free(sizer);
}

bool incr_sizer_are_peers(const struct incr_sizer *sizer, const struct incr_sizer *other)
{
    const struct incr_sizer *loop = sizer;
    while (loop != other && loop->peer != sizer)
        loop = loop->peer;
    return loop == other;
}

void incr_sizer_join(struct incr_sizer *sizer, struct incr_sizer *peer)
{
    if (incr_sizer_are_peers(sizer, peer))
        return;
    struct incr_sizer *next = sizer->peer;
    sizer->peer = peer->peer;
    peer->peer = next;
    incr_split_publish(peer);
}

void incr_sizer_set_room(struct incr_sizer *sizer, int worker, uint64_t units)
{
    sizer->lanes[worker].room_units = units;
    if (sizer->lanes[worker].share.units > units) {
        sizer->is_agreed = false;
        for (int d = 0; d < sizer->device_count; d++)
            sizer->lanes[d].share = (struct incr_span){0};
    }
    incr_split_publish(sizer);
}

void incr_sizer_set_away(struct incr_sizer *sizer, int core, bool is_away)
{
    sizer->lanes[core].is_away = is_away;
}

struct incr_span incr_sizer_share(const struct incr_sizer *sizer, int worker)
{
    return sizer->lanes[worker].share;
}

struct incr_span incr_sizer_reach(const struct incr_sizer *sizer, int worker)
{
    const struct incr_lane *lane = &sizer->lanes[worker];
    if (sizer->is_agreed || worker > 0)
        return lane->share;
    return (struct incr_span){0, incr_at_most(lane->room_units, sizer->units)};
}

static bool keeps_data(const struct incr_sizer *sizer)
{
    for (int d = 0; d < sizer->device_count; d++)
        if (sizer->lanes[d].room_units > 0)
            return true;
    return false;
}

void incr_sizer_begin(struct incr_sizer *sizer, double exchange_us, double now_us)
{
    sizer->began_us = sizer->calibrated_us = now_us;
    sizer->undone_units = sizer->units;
    sizer->free = (struct incr_span){0, sizer->units};
    sizer->has_moved = sizer->is_abandoned = false;
    int parties = 0;
    for (struct incr_lane *lane = sizer->lanes; lane < sizer->lanes + sizer->lane_count; lane++) {
        lane->done_us = now_us;
        lane->run_pieces = 0;
        lane->waiting = lane->share;
        sizer->free.first += lane->share.units;
        sizer->free.units -= lane->share.units;
        sizer->has_moved |=
            lane->share.first != lane->held.first || lane->share.units != lane->held.units;
        parties += lane->share.units > 0;
    }
    for (int p = 0; p <= sizer->device_count; p++) {
        sizer->parties[p].units = 0;
        sizer->parties[p].largest.work = 0;
    }
    if (parties + (sizer->free.units > 0) > 1 && !sizer->has_moved)
        incr_average_add(&sizer->exchange_us, fmax(exchange_us, SHORTEST_US));
}

/* Makes a worker untried again, if its only piece may have been a first launch, or if it has been
 * left out of the free units for long enough. */
static void review_lane(const struct incr_sizer *sizer, struct incr_lane *lane, double run_us)
{
    const struct incr_timing *timing = &lane->timing;
    const bool is_wanted = incr_takes_free_units(sizer, lane);
    incr_absence_note(&lane->absence, lane->run_pieces > 0 || !is_wanted, run_us);
    if ((sizer->runs == 1 && lane->run_pieces == 1) ||
        incr_absence_ends(&lane->absence, &timing->unit_us, run_us / (double)sizer->units,
                          timing->floor_us))
        lane->timing = (struct incr_timing){0};
}

static void end_run(struct incr_sizer *sizer, double now_us)
{
    const double run_us = fmax(now_us - sizer->began_us, SHORTEST_US);
    sizer->age_us += run_us;
    sizer->runs++;
    for (struct incr_lane *lane = sizer->lanes; lane < sizer->lanes + sizer->lane_count; lane++) {
        lane->held = lane->share;
        review_lane(sizer, lane, run_us);
    }
    if (keeps_data(sizer))
        incr_split_review(sizer, run_us);
}

static struct incr_order issue(struct incr_sizer *sizer, int worker, struct incr_span span,
                               struct incr_slot slot)
{
    struct incr_lane *lane = &sizer->lanes[worker];
    struct incr_order order = {.worker = worker, .span = span};
    while (lane->slots[order.slot].is_busy)
        order.slot++;
    lane->slots[order.slot] = slot;
    sizer->orders++;
    order.is_kept =
        span.first >= lane->share.first && incr_end_of(span) <= incr_end_of(lane->share);
    order.is_last =
        lane->waiting.units == 0 && (sizer->free.units == 0 || !incr_takes_free_units(sizer, lane));
    return order;
}

static struct incr_order order_share(struct incr_sizer *sizer, int worker, double now_us)
{
    struct incr_lane *lane = &sizer->lanes[worker];
    const double unit_us = sizer->parties[worker].unit_us.mean;
    const struct incr_span span = incr_cut_share(lane, unit_us);
    lane->waiting.first += span.units;
    lane->waiting.units -= span.units;
    return issue(sizer, worker, span,
                 (struct incr_slot){.is_busy = true,
                                    .issued_us = now_us,
                                    .expected_us = (double)span.units * unit_us});
}

static struct incr_order order_free(struct incr_sizer *sizer, int worker, struct incr_span span,
                                    double now_us)
{
    struct incr_lane *lane = &sizer->lanes[worker];
    const uint64_t reach = incr_sizer_reach(sizer, worker).units;
    if (lane->traits.is_device && span.first == lane->share.units && span.first < reach &&
        !sizer->is_agreed) {
        span.units = incr_at_most(span.units, reach - span.first);
        lane->share.units += span.units;
    }
    sizer->free.first += span.first == sizer->free.first ? span.units : 0;
    sizer->free.units -= span.units;
    sizer->calibrated_us = fmax(sizer->calibrated_us, lane->grown_us);
    const double expected_us =
        fmax(lane->timing.floor_us, (double)span.units * incr_timing_unit_us(&lane->timing));
    /* While pieces grow, each one's time must be its own. */
    const bool is_alone = !lane->traits.is_device || incr_is_growing(lane, span.units);
    return issue(sizer, worker, span,
                 (struct incr_slot){true, is_alone, true, now_us, expected_us});
}

static bool has_free_slot(const struct incr_lane *lane)
{
    const bool is_untried = lane->waiting.units == 0 && lane->timing.unit_us.samples == 0;
    int busy = 0;
    for (const struct incr_slot *slot = lane->slots; slot < lane->slots + INCR_DEVICE_DEPTH; slot++)
        if (slot->is_busy)
            busy += slot->is_alone || is_untried ? INCR_DEVICE_DEPTH : 1;
    return busy < INCR_DEVICE_DEPTH;
}

static int fastest_worker(const struct incr_sizer *sizer)
{
    int best = 0;
    for (int w = 1; w < sizer->lane_count; w++)
        if (sizer->lanes[best].is_away ||
            (!sizer->lanes[w].is_away && incr_timing_unit_us(&sizer->lanes[w].timing) <
                                             incr_timing_unit_us(&sizer->lanes[best].timing)))
            best = w;
    return best;
}

bool incr_sizer_next(struct incr_sizer *sizer, double now_us, struct incr_order *order)
{
    if (sizer->is_abandoned)
        return false;
    for (int w = 0; w < sizer->lane_count; w++) {
        const struct incr_lane *lane = &sizer->lanes[w];
        if (!has_free_slot(lane))
            continue;
        if (lane->waiting.units > 0) {
            *order = order_share(sizer, w, now_us);
            return true;
        }
        if (sizer->free.units == 0 || !incr_takes_free_units(sizer, lane))
            continue;
        const struct incr_span span = incr_cut(sizer, lane, now_us);
        if (span.units > 0) {
            *order = order_free(sizer, w, span, now_us);
            return true;
        }
    }
    if (sizer->orders > 0 || sizer->free.units == 0)
        return false;
    /* Each has left the rest to another. */
    const int worker = fastest_worker(sizer);
    *order = order_free(sizer, worker, incr_cut_least(sizer, &sizer->lanes[worker]), now_us);
    return true;
}

static void credit(struct incr_party *party, uint64_t units, double compute_us, double now_us)
{
    party->units += units;
    party->done_us = now_us;
    if ((double)units >= party->largest.work)
        party->largest = (struct incr_point){(double)units, fmax(compute_us, SHORTEST_US), 1};
}

void incr_sizer_done(struct incr_sizer *sizer, const struct incr_order *order, double compute_us,
                     double now_us)
{
    struct incr_lane *lane = &sizer->lanes[order->worker];
    struct incr_slot *slot = &lane->slots[order->slot];
    const uint64_t units = order->span.units;
    const double latency_us = fmax(now_us - slot->issued_us, SHORTEST_US);
    if (slot->is_free && !sizer->is_abandoned) {
        if (!lane->timing.is_calibrated && (double)units > lane->timing.proven_units)
            lane->grown_us = now_us;
        incr_timing_add(&lane->timing, units,
                        fmin(latency_us, fmax(now_us - lane->done_us, SHORTEST_US)), latency_us);
    }
    const bool is_own = lane->traits.is_device && (order->is_kept || !sizer->is_agreed);
    credit(&sizer->parties[is_own ? order->worker : sizer->device_count], units, compute_us,
           slot->issued_us + latency_us);
    slot->is_busy = false;
    lane->done_us = now_us;
    lane->run_pieces++;
    sizer->orders--;
    sizer->undone_units -= units;
    if (sizer->undone_units == 0 && !sizer->is_abandoned)
        end_run(sizer, now_us);
}

void incr_sizer_abandon(struct incr_sizer *sizer)
{
    sizer->is_abandoned = true;
}

bool incr_sizer_has_ended(const struct incr_sizer *sizer)
{
    return sizer->is_abandoned ? sizer->orders == 0 : sizer->undone_units == 0;
}

double incr_sizer_calibration_us(const struct incr_sizer *sizer)
{
    return sizer->calibrated_us - sizer->began_us;
}
