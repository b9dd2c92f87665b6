#include "codelets/kit/loop/size/sizer.h"

#include "codelets/kit/loop/size/cut.h"
#include "codelets/kit/loop/size/split.h"
#include "codelets/kit/loop/size/way.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The clock's resolution. */
static const double SHORTEST_US = 0.1;
/* What cold caches add to a core's piece, however small, and the least part that is its own. */
static const double COLD_US = 2, LEAST_WARM = 1.0 / 16;
/* Cores that have computed for less than this in a run may have shown only a piece's fixed cost. */
static const double TELLING_US = 100;
/* A trial on a core is between these times the most that the cores have done, and at most this part
 * of the range. */
static const double LEAST_TRIAL_GROWTH = 4, MOST_TRIAL_GROWTH = 64, TRIAL_PART = 1.0 / 16;
/* What each run leaves of the weight of those before it, so that a loop that has ceased to run
 * ceases to count. */
static const double FADING = 31.0 / 32;

struct incr_sizer *incr_sizer_create(uint64_t units, const struct incr_traits *traits,
                                     int worker_count)
{
    struct incr_sizer *sizer =
        calloc(1, sizeof *sizer + (size_t)worker_count * sizeof *sizer->lanes);
    if (!sizer || !(sizer->accord = calloc(1, sizeof *sizer->accord))) {
        free(sizer);
        return NULL;
    }
    sizer->accord->loops = sizer;
    sizer->units = units;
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
    struct incr_sizer **link = &sizer->accord->loops;
    while (*link != sizer)
        link = &(*link)->next;
    *link = sizer->next;
    if (!sizer->accord->loops)
        free(sizer->accord);
    free(sizer);
}

bool incr_sizer_are_peers(const struct incr_sizer *sizer, const struct incr_sizer *other)
{
    return sizer->accord == other->accord;
}

void incr_sizer_join(struct incr_sizer *sizer, struct incr_sizer *peer)
{
    struct incr_accord *old = sizer->accord, *accord = peer->accord;
    if (old == accord)
        return;
    for (struct incr_sizer *loop; (loop = old->loops);) {
        old->loops = loop->next;
        loop->next = accord->loops;
        loop->accord = accord;
        accord->loops = loop;
    }
    free(old);
    incr_way_take(sizer, INCR_TOGETHER);
}

void incr_sizer_set_room(struct incr_sizer *sizer, int worker, uint64_t units)
{
    struct incr_accord *accord = sizer->accord;
    accord->rooms[worker] = units;
    if (accord->shares[worker] > units) {
        accord->is_agreed = false;
        memset(accord->shares, 0, sizeof accord->shares);
    }
    incr_way_take(sizer, INCR_TOGETHER);
}

void incr_sizer_set_away(struct incr_sizer *sizer, int core, bool is_away)
{
    sizer->lanes[core].is_away = is_away;
}

struct incr_span incr_sizer_share(const struct incr_sizer *sizer, int worker)
{
    const struct incr_accord *accord = sizer->accord;
    struct incr_span share = {0};
    for (int d = 0; d <= worker; d++)
        share = (struct incr_span){incr_end_of(share),
                                   accord->way == INCR_TOGETHER               ? accord->shares[d]
                                   : incr_way_device(sizer, accord->way) == d ? accord->rooms[d]
                                                                              : 0};
    return share;
}

struct incr_span incr_sizer_reach(const struct incr_sizer *sizer, int worker)
{
    if (sizer->accord->is_agreed || worker > 0)
        return incr_sizer_share(sizer, worker);
    return (struct incr_span){0, incr_at_most(sizer->accord->rooms[0], sizer->units)};
}

static bool keeps_data(const struct incr_sizer *sizer)
{
    for (int d = 0; d < sizer->device_count; d++)
        if (sizer->accord->rooms[d] > 0)
            return true;
    return false;
}

/* Once the shares are agreed, a device leaves the free units to the cores, unless it has no room
 * for a larger share. */
void incr_sizer_begin(struct incr_sizer *sizer, double now_us)
{
    const struct incr_accord *accord = sizer->accord;
    const int only = incr_way_device(sizer, accord->way);
    sizer->began_us = sizer->calibrated_us = now_us;
    sizer->undone_units = sizer->units;
    sizer->free = (struct incr_span){0, sizer->units};
    sizer->cores_work = (struct incr_point){0};
    sizer->has_moved = sizer->is_abandoned = false;
    for (int w = 0; w < sizer->lane_count; w++) {
        struct incr_lane *lane = &sizer->lanes[w];
        lane->done_us = now_us;
        lane->run_pieces = 0;
        lane->takes_free = !lane->is_away && (only < 0 || only == w);
        if (!lane->traits.is_device)
            continue;
        lane->waiting = lane->share = incr_sizer_share(sizer, w);
        lane->takes_free &= !accord->is_agreed || lane->share.units >= accord->rooms[w] ||
                            sizer->lane_count == sizer->device_count;
        sizer->free.first += lane->share.units;
        sizer->free.units -= lane->share.units;
        sizer->has_moved |=
            lane->share.first != lane->held.first || lane->share.units != lane->held.units;
    }
    for (int p = 0; p <= sizer->device_count; p++) {
        sizer->records[p].units = 0;
        sizer->records[p].largest.work = 0;
    }
}

void incr_sizer_skip(struct incr_sizer *sizer, uint64_t units)
{
    sizer->free.units -= units;
    sizer->undone_units -= units;
}

/* Makes a worker untried again, if its only piece may have been a first launch, or if it has been
 * left out of the free units for long enough. */
static void review_lane(const struct incr_sizer *sizer, struct incr_lane *lane, double run_us)
{
    incr_absence_note(&lane->absence, lane->run_pieces > 0 || !lane->takes_free, run_us);
    if ((sizer->runs == 1 && lane->run_pieces == 1) ||
        incr_absence_ends(&lane->absence, incr_split_hope(sizer, &lane->timing.unit_us, run_us),
                          lane->timing.floor_us))
        lane->timing = (struct incr_timing){0};
}

/* Cores that wake late get an item each, whose time would rule out every team for good. So they get
 * a trial that lasts a run at worst, until their time tells or they have had a fair part. */
static void review_cores(struct incr_sizer *sizer, double run_us)
{
    const struct incr_point done = sizer->cores_work;
    const double units = (double)sizer->units, cores = sizer->lane_count - sizer->device_count;
    struct incr_average *alone_us = &sizer->alone_us[sizer->device_count];
    if (done.time >= TELLING_US)
        incr_average_add(alone_us, units * done.time / done.work);
    else if (done.work > 0 &&
             (!alone_us->samples || units * done.time / done.work < alone_us->mean))
        incr_average_restart(alone_us, units * done.time / done.work);

    const double trial = fmin(TRIAL_PART * units,
                              done.work * fmin(MOST_TRIAL_GROWTH, run_us / (done.time + COLD_US)));
    sizer->shown_units = fmax(sizer->shown_units, done.work);
    sizer->trial_units = 0;
    if (sizer->device_count == 0 || cores == 0 || sizer->accord->is_agreed)
        return;
    if (done.work > 0 && done.time < TELLING_US && trial >= LEAST_TRIAL_GROWTH * sizer->shown_units)
        sizer->trial_units = (uint64_t)trial;
    else if (sizer->runs == 1 && done.work <= cores)
        sizer->trial_units = 1; /* a stall, or the devices' first pieces were all of the range */
}

/* Returns whether the shares are at rest. */
static bool review_workers(struct incr_sizer *sizer, double run_us)
{
    const double units = (double)sizer->units;
    for (int w = 0; w < sizer->lane_count; w++)
        review_lane(sizer, &sizer->lanes[w], run_us);
    for (int d = 0; d < sizer->device_count; d++) {
        if (sizer->records[d].largest.work > 0)
            incr_average_add(&sizer->alone_us[d], units * incr_compute_unit_us(sizer, d));
    }
    review_cores(sizer, run_us);
    return keeps_data(sizer) ? incr_split_review(sizer, run_us) : sizer->trial_units == 0;
}

void incr_sizer_end(struct incr_sizer *sizer, double run_us)
{
    for (int d = 0; d < sizer->device_count; d++)
        sizer->lanes[d].held = sizer->lanes[d].share;
    if (sizer->is_abandoned)
        return;
    run_us = fmax(run_us, SHORTEST_US);
    sizer->age_us += run_us;
    sizer->runs++;
    sizer->accord->runs++;
    INCR_EACH_PEER (loop, sizer)
        loop->weight = FADING * loop->weight + (loop == sizer);
    const bool was_together = sizer->accord->way == INCR_TOGETHER;
    incr_way_learn(sizer, run_us, sizer->accord->is_agreed || !keeps_data(sizer));
    if (!was_together || review_workers(sizer, run_us))
        incr_way_choose(sizer);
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
        lane->waiting.units == 0 && (sizer->free.units == 0 || !incr_takes_free_units(lane));
    return order;
}

static struct incr_order order_share(struct incr_sizer *sizer, int worker, double now_us)
{
    struct incr_lane *lane = &sizer->lanes[worker];
    const double unit_us = sizer->records[worker].unit_us.mean;
    const struct incr_span span = incr_cut_share(lane, unit_us, now_us);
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
    const uint64_t reach = lane->traits.is_device ? incr_sizer_reach(sizer, worker).units : 0;
    if (span.first == lane->share.units && span.first < reach && !sizer->accord->is_agreed) {
        span.units = incr_at_most(span.units, reach - span.first);
        lane->share.units += span.units;
    }
    if (!lane->traits.is_device)
        sizer->trial_units = 0;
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
    double best_us = INFINITY;
    for (int w = 0; w < sizer->lane_count; w++) {
        const double unit_us = incr_timing_unit_us(&sizer->lanes[w].timing);
        if (sizer->lanes[w].takes_free && unit_us < best_us) {
            best = w;
            best_us = unit_us;
        }
    }
    return best;
}

bool incr_sizer_next(struct incr_sizer *sizer, double now_us, struct incr_order *order)
{
    if (sizer->is_abandoned)
        return false;
    /* A device's first piece may be all of a short range, so then the cores go first next time. */
    const int start =
        sizer->trial_units > 0 || (sizer->runs > 0 && !sizer->alone_us[sizer->device_count].samples)
            ? sizer->device_count
            : 0;
    for (int turn = 0; turn < sizer->lane_count; turn++) {
        const int w = (start + turn) % sizer->lane_count;
        const struct incr_lane *lane = &sizer->lanes[w];
        if (!has_free_slot(lane))
            continue;
        if (lane->waiting.units > 0) {
            *order = order_share(sizer, w, now_us);
            return true;
        }
        if (sizer->free.units == 0 || !incr_takes_free_units(lane))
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

static void credit(struct incr_record *record, uint64_t units, double compute_us, double now_us)
{
    record->units += units;
    record->done_us = now_us;
    if ((double)units >= record->largest.work)
        record->largest = (struct incr_point){(double)units, fmax(compute_us, SHORTEST_US), 1};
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
    const bool is_own = lane->traits.is_device && (order->is_kept || !sizer->accord->is_agreed);
    credit(&sizer->records[is_own ? order->worker : sizer->device_count], units, compute_us,
           slot->issued_us + latency_us);
    if (!lane->traits.is_device) {
        sizer->cores_work.work += (double)units;
        sizer->cores_work.time +=
            fmax(compute_us - COLD_US, fmax(compute_us, SHORTEST_US) * LEAST_WARM);
    }
    slot->is_busy = false;
    lane->done_us = now_us;
    lane->run_pieces++;
    sizer->orders--;
    sizer->undone_units -= units;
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
