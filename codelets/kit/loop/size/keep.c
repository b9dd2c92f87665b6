/* Moving the split costs transfers, and timings are noisy. So a device that holds its share is
 * settled, and stays so until it has ended early, or late, for several runs in a row, or until one
 * run shows a change too large to be noise. */
#include "codelets/kit/loop/size/keep.h"

#include "codelets/kit/loop/size/outlook.h"

#include <math.h>
#include <stdlib.h>

/* As parts of a run: a gain too small to move data for, and one too large to wait for proof. */
static const double SMALL_GAIN = 0.02, LARGE_GAIN = 0.5;
/* Noise alone makes such a streak in one run of eight. */
static const int CONVINCING_STREAK = 4;

void incr_keep_begin(struct incr_sizer *sizer)
{
    incr_spans_add(&sizer->free, (struct incr_span){0, sizer->units});
    for (int p = 0; p < INCR_MAX_PARCELS; p++) {
        struct incr_parcel *parcel = &sizer->parcels[p];
        if (parcel->state == INCR_PARCEL_UNUSED)
            continue;
        parcel->state = INCR_PARCEL_WAITING;
        sizer->lanes[parcel->worker].waiting_units += parcel->span.units;
        incr_spans_remove(&sizer->free, parcel->span);
    }
}

/* The worker's first or last parcel in that state. */
static int find_parcel(const struct incr_sizer *sizer, int worker, enum incr_parcel_state state,
                       bool wants_last)
{
    int found = INCR_NO_PARCEL;
    for (int p = 0; p < INCR_MAX_PARCELS; p++) {
        const struct incr_parcel *parcel = &sizer->parcels[p];
        if (parcel->state == state && parcel->worker == worker &&
            (found == INCR_NO_PARCEL ||
             (parcel->span.first > sizer->parcels[found].span.first) == wants_last))
            found = p;
    }
    return found;
}

/* The others of a worker, as one. */
struct rest {
    double speed;   /* units in a microsecond, with their data in place */
    double done_us; /* when the last of them was done */
};

static struct rest rest_of(const struct incr_sizer *sizer, int worker)
{
    struct rest rest = {0, sizer->began_us};
    for (int w = 0; w < sizer->lane_count; w++) {
        const double cost_us = incr_pace_kept_cost_us(&sizer->lanes[w].pace);
        if (w != worker && cost_us > 0) {
            rest.speed += 1 / cost_us;
            rest.done_us = fmax(rest.done_us, sizer->lanes[w].done_us);
        }
    }
    return rest;
}

static void extend_streak(struct incr_lane *lane, int direction, double gap_us, double loss_us)
{
    if (lane->streak * direction <= 0) {
        lane->streak = 0;
        lane->streak_gap_us = gap_us;
        lane->streak_loss_us = 0;
    }
    lane->streak += direction;
    lane->streak_gap_us = fmin(lane->streak_gap_us, gap_us);
    lane->streak_loss_us += loss_us;
}

static double trip_us(const struct incr_lane *lane, const struct incr_parcel *parcel)
{
    return fmax(lane->pace.floor_us,
                (double)parcel->span.units * incr_pace_fresh_cost_us(&lane->pace));
}

static void judge_share(struct incr_sizer *sizer, int worker, double run_us)
{
    struct incr_lane *lane = &sizer->lanes[worker];
    const struct rest rest = rest_of(sizer, worker);
    const double speed = 1 / incr_pace_kept_cost_us(&lane->pace);
    const bool is_late = lane->done_us > rest.done_us;
    const double gap_us = fabs(lane->done_us - rest.done_us);
    /* Those who ended first could have worked through the gap, and spared everyone this much. */
    const double loss_us = gap_us * (is_late ? rest.speed : speed) / (speed + rest.speed);
    extend_streak(lane, loss_us < SMALL_GAIN * run_us ? 0 : is_late ? 1 : -1, gap_us, loss_us);
    if (abs(lane->streak) < CONVINCING_STREAK)
        return;

    if (is_late) {
        const int last = find_parcel(sizer, worker, INCR_PARCEL_STARTED, true);
        if (lane->streak_loss_us < trip_us(lane, &sizer->parcels[last]))
            return;
        lane->surplus_units = (uint64_t)ceil(lane->streak_gap_us / (1 / speed + 1 / rest.speed));
    }
    lane->is_settled = false;
    lane->streak = 0;
}

void incr_keep_end(struct incr_sizer *sizer, double now_us)
{
    bool has_moved = false;
    for (int w = 0; w < sizer->lane_count; w++)
        has_moved |= sizer->lanes[w].has_grown;
    for (int w = 0; w < sizer->lane_count; w++) {
        struct incr_lane *lane = &sizer->lanes[w];
        const bool has_room = lane->held_units < lane->traits.room_units;
        lane->is_settled = lane->held_units > 0 && has_room && !lane->has_grown;
        lane->has_grown = false;
        lane->surplus_units = 0;
        if (has_moved)
            lane->streak = 0;
        else if (lane->held_units > 0)
            judge_share(sizer, w, now_us - sizer->began_us);
    }
}

bool incr_keep_wants_more(struct incr_sizer *sizer, int worker, double now_us)
{
    struct incr_lane *lane = &sizer->lanes[worker];
    if (sizer->runs == 0 || lane->held_units == 0 || lane->held_units >= lane->traits.room_units)
        return true;
    const bool was_settled = lane->is_settled;
    lane->is_settled = false;
    const double with_us = incr_horizon_us(sizer, NULL, now_us);
    const double gain_us = incr_horizon_us(sizer, lane, now_us) - with_us;
    const double run_us = now_us - sizer->began_us + with_us;
    lane->is_settled = gain_us < (was_settled ? LARGE_GAIN : SMALL_GAIN) * run_us;
    return !lane->is_settled;
}

int incr_keep_add(struct incr_sizer *sizer, int worker, struct incr_span span)
{
    struct incr_lane *lane = &sizer->lanes[worker];
    if (lane->held_units >= lane->traits.room_units)
        return INCR_NO_PARCEL;
    for (int p = 0; p < INCR_MAX_PARCELS; p++) {
        if (sizer->parcels[p].state == INCR_PARCEL_UNUSED) {
            sizer->parcels[p] = (struct incr_parcel){INCR_PARCEL_STARTED, worker, span};
            lane->held_units += span.units;
            lane->has_grown = true;
            return p;
        }
    }
    return INCR_NO_PARCEL;
}

static int start(struct incr_sizer *sizer, int parcel)
{
    struct incr_parcel *started = &sizer->parcels[parcel];
    started->state = INCR_PARCEL_STARTED;
    sizer->lanes[started->worker].waiting_units -= started->span.units;
    return parcel;
}

int incr_keep_start_next(struct incr_sizer *sizer, int worker)
{
    /* A surplus waits for its turn to be released. */
    if (sizer->lanes[worker].waiting_units <= sizer->lanes[worker].surplus_units)
        return INCR_NO_PARCEL;
    return start(sizer, find_parcel(sizer, worker, INCR_PARCEL_WAITING, false));
}

/* Whether the others have run out of work so long before the device that it must have slowed. */
static bool is_far_behind(const struct incr_sizer *sizer, int worker,
                          const struct incr_parcel *last, double now_us)
{
    const struct incr_lane *lane = &sizer->lanes[worker];
    const double backlog_us = incr_backlog_us(lane, now_us);
    const double run_us = fmax(sizer->last_run_us, now_us - sizer->began_us);
    const double rest_speed = rest_of(sizer, worker).speed;
    return backlog_us > LARGE_GAIN * run_us &&
           (double)last->span.units < rest_speed * (backlog_us - trip_us(lane, last));
}

int incr_keep_start_release(struct incr_sizer *sizer, int worker, double now_us)
{
    struct incr_lane *lane = &sizer->lanes[worker];
    if (lane->waiting_units == 0 || (lane->surplus_units == 0 && sizer->free.units > 0))
        return INCR_NO_PARCEL;
    const int last = find_parcel(sizer, worker, INCR_PARCEL_WAITING, true);
    const uint64_t units = sizer->parcels[last].span.units;
    if (lane->surplus_units == 0 && !is_far_behind(sizer, worker, &sizer->parcels[last], now_us))
        return INCR_NO_PARCEL;
    lane->surplus_units -= units < lane->surplus_units ? units : lane->surplus_units;
    return start(sizer, last);
}

void incr_keep_finish_release(struct incr_sizer *sizer, int parcel)
{
    struct incr_parcel *released = &sizer->parcels[parcel];
    released->state = INCR_PARCEL_UNUSED;
    sizer->lanes[released->worker].held_units -= released->span.units;
    incr_spans_add(&sizer->free, released->span);
    for (int w = 0; w < sizer->lane_count; w++)
        sizer->lanes[w].is_settled = false;
}
