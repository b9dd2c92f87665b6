#include "codelets/kit/loop/size/sizer.h"

#include "codelets/kit/loop/size/cut.h"
#include "codelets/kit/loop/size/keep.h"
#include "codelets/kit/loop/size/outlook.h"

#include <math.h>
#include <stdlib.h>

enum {
    RELEASE_SLOT = INCR_DEVICE_DEPTH
};

/* A worker that is left out is tried again after this many times its shortest piece, so that
 * trying costs 3% at most. */
static const double RETRY_FLOORS = 32;

struct incr_sizer *incr_sizer_create(uint64_t units, const struct incr_traits *traits,
                                     int worker_count)
{
    struct incr_sizer *sizer =
        calloc(1, sizeof *sizer + (size_t)worker_count * sizeof *sizer->lanes);
    if (!sizer)
        return NULL;
    sizer->units = units;
    sizer->lane_count = worker_count;
    for (int w = 0; w < worker_count; w++)
        sizer->lanes[w].traits = traits[w];
    return sizer;
}

/* A worker's only sample may have been a first launch, which says nothing of its speed. */
static void forgive(const struct incr_sizer *sizer, struct incr_lane *lane)
{
    const struct incr_pace *pace = &lane->pace;
    if (incr_keep_is_on_trial(sizer, lane) &&
        (pace->samples == 1 || lane->unused_us > RETRY_FLOORS * pace->floor_us))
        lane->pace = (struct incr_pace){.samples = pace->samples};
}

void incr_sizer_begin(struct incr_sizer *sizer, double now_us)
{
    sizer->began_us = sizer->calibrated_us = now_us;
    sizer->undone_units = sizer->units;
    for (int w = 0; w < sizer->lane_count; w++) {
        sizer->lanes[w].done_us = now_us;
        sizer->lanes[w].run_units = 0;
        forgive(sizer, &sizer->lanes[w]);
    }
    incr_keep_begin(sizer);
}

static void end_run(struct incr_sizer *sizer, double now_us)
{
    sizer->last_run_us = now_us - sizer->began_us;
    sizer->age_us += sizer->last_run_us;
    sizer->runs++;
    for (int w = 0; w < sizer->lane_count; w++) {
        struct incr_lane *lane = &sizer->lanes[w];
        const bool was_used = lane->has_sampled || !incr_keep_is_on_trial(sizer, lane);
        lane->unused_us = was_used ? 0 : lane->unused_us + sizer->last_run_us;
        lane->has_sampled = false;
    }
    incr_keep_end(sizer, now_us);
}

static struct incr_order issue(struct incr_sizer *sizer, struct incr_order order, double now_us)
{
    struct incr_lane *lane = &sizer->lanes[order.worker];
    const double units = (double)order.span.units;
    const double expected_us =
        order.kind == INCR_ORDER_KEPT
            ? units * incr_pace_kept_cost_us(&lane->pace)
            : fmax(lane->pace.floor_us, units * incr_pace_fresh_cost_us(&lane->pace));
    order.slot = order.kind == INCR_ORDER_RELEASE ? RELEASE_SLOT : 0;
    while (lane->slots[order.slot].is_busy)
        order.slot++;
    /* While pieces grow, each one's time must be its own. */
    const bool is_alone = !lane->traits.is_device || (order.kind == INCR_ORDER_FRESH &&
                                                      incr_is_growing(lane, order.span.units));
    lane->slots[order.slot] = (struct incr_slot){true, now_us, expected_us, is_alone};
    sizer->orders++;
    return order;
}

static struct incr_order order_parcel(const struct incr_sizer *sizer, enum incr_order_kind kind,
                                      int parcel)
{
    if (parcel == INCR_NO_PARCEL)
        return (struct incr_order){0};
    return (struct incr_order){.kind = kind,
                               .worker = sizer->parcels[parcel].worker,
                               .parcel = parcel,
                               .span = sizer->parcels[parcel].span};
}

static struct incr_order order_fresh(struct incr_sizer *sizer, int worker, struct incr_span span)
{
    if (span.units == 0)
        return (struct incr_order){0};
    incr_spans_remove(&sizer->free, span);
    sizer->calibrated_us = fmax(sizer->calibrated_us, sizer->lanes[worker].grown_us);
    return (struct incr_order){.kind = INCR_ORDER_FRESH,
                               .worker = worker,
                               .parcel = incr_keep_add(sizer, worker, span),
                               .span = span};
}

static bool has_free_slot(const struct incr_lane *lane)
{
    int busy = 0;
    for (const struct incr_slot *slot = lane->slots; slot < lane->slots + INCR_DEVICE_DEPTH; slot++)
        if (slot->is_busy)
            busy += slot->is_alone ? INCR_DEVICE_DEPTH : 1;
    return busy < INCR_DEVICE_DEPTH;
}

/* The order's span is empty if there is nothing for the worker now. */
static struct incr_order choose(struct incr_sizer *sizer, int worker, double now_us)
{
    const struct incr_lane *lane = &sizer->lanes[worker];
    if (!lane->slots[RELEASE_SLOT].is_busy) {
        const int parcel = incr_keep_start_release(sizer, worker, now_us);
        if (parcel != INCR_NO_PARCEL)
            return order_parcel(sizer, INCR_ORDER_RELEASE, parcel);
    }
    if (!has_free_slot(lane))
        return (struct incr_order){0};
    if (lane->waiting_units > 0)
        return order_parcel(sizer, INCR_ORDER_KEPT, incr_keep_start_next(sizer, worker));
    if (sizer->free.units == 0 || !incr_keep_wants_more(sizer, worker, now_us))
        return (struct incr_order){0};
    return order_fresh(sizer, worker, incr_cut(sizer, lane, now_us));
}

static int fastest_worker(const struct incr_sizer *sizer)
{
    int best = 0;
    for (int w = 1; w < sizer->lane_count; w++)
        if (incr_pace_fresh_cost_us(&sizer->lanes[w].pace) <
            incr_pace_fresh_cost_us(&sizer->lanes[best].pace))
            best = w;
    return best;
}

bool incr_sizer_next(struct incr_sizer *sizer, double now_us, struct incr_order *order)
{
    *order = (struct incr_order){0};
    for (int w = 0; w < sizer->lane_count && order->span.units == 0; w++)
        *order = choose(sizer, w, now_us);
    /* Each has left the rest to another. */
    if (order->span.units == 0 && sizer->orders == 0 && sizer->free.units > 0) {
        const int worker = fastest_worker(sizer);
        *order = order_fresh(sizer, worker, incr_cut_least(sizer, &sizer->lanes[worker]));
    }
    if (order->span.units == 0)
        return false;
    *order = issue(sizer, *order, now_us);
    return true;
}

static void learn(struct incr_sizer *sizer, const struct incr_order *order, double now_us)
{
    struct incr_lane *lane = &sizer->lanes[order->worker];
    const double latency_us = now_us - lane->slots[order->slot].issued_us;
    const double time_us = fmin(latency_us, now_us - lane->done_us);
    lane->done_us = now_us;
    lane->run_units += order->span.units;
    if (order->kind == INCR_ORDER_KEPT) {
        incr_pace_add_kept(&lane->pace, order->span.units, time_us);
        incr_keep_note_time(sizer, order->parcel, time_us);
        return;
    }
    if (!lane->pace.is_calibrated && (double)order->span.units > lane->pace.proven_units)
        lane->grown_us = now_us;
    lane->has_sampled = true;
    incr_pace_add_fresh(&lane->pace, order->span.units, time_us, latency_us);
}

void incr_sizer_done(struct incr_sizer *sizer, const struct incr_order *order, double now_us)
{
    sizer->lanes[order->worker].slots[order->slot].is_busy = false;
    sizer->orders--;
    if (order->kind == INCR_ORDER_RELEASE) {
        incr_keep_finish_release(sizer, order->parcel);
        return;
    }
    learn(sizer, order, now_us);
    sizer->undone_units -= order->span.units;
    if (sizer->undone_units == 0)
        end_run(sizer, now_us);
}

bool incr_sizer_has_ended(const struct incr_sizer *sizer)
{
    return sizer->undone_units == 0;
}

double incr_sizer_calibration_us(const struct incr_sizer *sizer)
{
    return sizer->calibrated_us - sizer->began_us;
}
