/* Moving the split costs transfers, and timings are noisy. So a device that holds its share is
 * settled, and stays so until it has ended early, or late, for several runs in a row. Only a
 * large change, with some evidence behind it, moves the split in mid-run. */
#include "codelets/kit/loop/size/keep.h"

#include "codelets/kit/loop/size/cut.h"
#include "codelets/kit/loop/size/outlook.h"

#include <math.h>
#include <stdlib.h>

/* As parts of a run: a gain too small to move data for, and one too large to wait for. */
static const double SMALL_GAIN = 0.02, LARGE_GAIN = 0.5;
/* Noise alone makes such a streak in one run of eight. Each move that is undone doubles it. */
static const int CONVINCING_STREAK = 4, MAX_REVERSALS = 3;
/* A stall delays one or two parcels. This many, each at half speed or less, show a change. */
static const int CONVINCING_SLOW_PARCELS = 3;
static const double SLOW = 2;
/* A device's first two pieces are no larger than either, unless a GPU's first alone is. */
static const double TRIAL_WAVES = 9, TRIAL_OF_RANGE = 1.0 / 16;
/* A device that has just added this part to what it holds is likely to want more. */
static const double LARGE_GROWTH = 0.5;

static bool is_little(const struct incr_sizer *sizer, const struct incr_lane *lane, uint64_t units)
{
    return (double)units <= fmin(TRIAL_WAVES * (double)lane->traits.wave_units,
                                 TRIAL_OF_RANGE * (double)sizer->units) ||
           (lane->traits.is_gpu &&
            units < incr_first_units(sizer, lane) + lane->traits.grain_units);
}

bool incr_keep_is_on_trial(const struct incr_sizer *sizer, const struct incr_lane *lane)
{
    return is_little(sizer, lane, lane->held_units);
}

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

static int convincing_streak(const struct incr_lane *lane)
{
    return CONVINCING_STREAK << lane->reversals;
}

/* Notes that the streak has moved the split. */
static void end_streak(struct incr_lane *lane)
{
    const int direction = lane->streak > 0 ? 1 : -1;
    if (lane->last_move == -direction && lane->reversals < MAX_REVERSALS)
        lane->reversals++;
    lane->last_move = direction;
    lane->streak = 0;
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
    if (abs(lane->streak) < convincing_streak(lane))
        return;

    if (is_late) {
        const int last = find_parcel(sizer, worker, INCR_PARCEL_STARTED, true);
        if (lane->streak_loss_us < trip_us(lane, &sizer->parcels[last]))
            return;
        lane->surplus_units = (uint64_t)ceil(lane->streak_gap_us / (1 / speed + 1 / rest.speed));
    }
    lane->is_settled = false;
    end_streak(lane);
}

/* A device that did little, and yet kept the others waiting, is too slow to start for runs this
 * short. It gives up what it holds, until its next trial. */
static void judge_trial(struct incr_sizer *sizer, int worker, double run_us)
{
    struct incr_lane *lane = &sizer->lanes[worker];
    const struct rest rest = rest_of(sizer, worker);
    if (is_little(sizer, lane, lane->run_units) && rest.speed > 0 &&
        lane->done_us - rest.done_us > LARGE_GAIN * run_us) {
        lane->surplus_units = lane->held_units;
        lane->pace.floor_us = fmax(lane->pace.floor_us, run_us);
    }
}

static bool is_still_growing(const struct incr_lane *lane)
{
    return (double)lane->new_units >
           (lane->has_settled ? LARGE_GROWTH * (double)lane->held_units : 0);
}

void incr_keep_end(struct incr_sizer *sizer, double now_us)
{
    bool has_moved = false;
    for (int w = 0; w < sizer->lane_count; w++)
        has_moved |= sizer->lanes[w].new_units > 0;
    for (int w = 0; w < sizer->lane_count; w++) {
        struct incr_lane *lane = &sizer->lanes[w];
        const bool has_room = lane->held_units < lane->traits.room_units;
        lane->is_settled =
            !incr_keep_is_on_trial(sizer, lane) && has_room && !is_still_growing(lane);
        lane->has_settled |= lane->is_settled;
        lane->new_units = 0;
        lane->surplus_units = 0;
        if (incr_keep_is_on_trial(sizer, lane))
            judge_trial(sizer, w, now_us - sizer->began_us);
        else if (has_moved)
            lane->streak = 0;
        else
            judge_share(sizer, w, now_us - sizer->began_us);
    }
}

bool incr_keep_wants_more(struct incr_sizer *sizer, int worker, double now_us)
{
    struct incr_lane *lane = &sizer->lanes[worker];
    if (sizer->runs == 0 || incr_keep_is_on_trial(sizer, lane) ||
        lane->held_units >= lane->traits.room_units)
        return true;
    const bool was_settled = lane->is_settled;
    if (was_settled && -lane->streak < convincing_streak(lane) / 2)
        return false;
    lane->is_settled = false;
    const double with_us = incr_horizon_us(sizer, NULL, now_us);
    const double gain_us = incr_horizon_us(sizer, lane, now_us) - with_us;
    const double run_us = now_us - sizer->began_us + with_us;
    lane->is_settled = gain_us < (was_settled ? LARGE_GAIN : SMALL_GAIN) * run_us;
    if (was_settled && !lane->is_settled)
        end_streak(lane);
    return !lane->is_settled;
}

int incr_keep_add(struct incr_sizer *sizer, int worker, struct incr_span span)
{
    struct incr_lane *lane = &sizer->lanes[worker];
    if (lane->held_units >= lane->traits.room_units)
        return INCR_NO_PARCEL;
    for (int p = 0; p < INCR_MAX_PARCELS; p++) {
        if (sizer->parcels[p].state == INCR_PARCEL_UNUSED) {
            sizer->parcels[p] = (struct incr_parcel){INCR_PARCEL_STARTED, worker, span, 0};
            lane->held_units += span.units;
            lane->new_units += span.units;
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
    if (lane->slow_parcels < CONVINCING_SLOW_PARCELS && lane->streak < convincing_streak(lane) / 2)
        return false;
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

void incr_keep_note_time(struct incr_sizer *sizer, int parcel, double time_us)
{
    struct incr_parcel *timed = &sizer->parcels[parcel];
    struct incr_lane *lane = &sizer->lanes[timed->worker];
    const bool is_slow = timed->time_us > 0 && time_us > SLOW * timed->time_us;
    lane->slow_parcels = is_slow ? lane->slow_parcels + 1 : 0;
    timed->time_us = time_us;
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
