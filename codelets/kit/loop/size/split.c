/* A run lasts as long as its slowest party, and the best split is the one with the least sum of
 * such times over the loops that share it. Moving costs transfers, and times are noisy, so a split
 * stays until another is clearly better. */
#include "codelets/kit/loop/size/split.h"

#include "codelets/kit/loop/size/cut.h"
#include "codelets/kit/loop/size/retry.h"

#include <math.h>

/* As a part of a run: too little to move data for, or to take in one more party. */
static const double SMALL_GAIN = 0.02;
/* For each run so far: a loop that is repeated at all is usually repeated often. */
static const double RUNS_TO_COME = 4;
/* What each run leaves of the weight of those before it, so that a loop that has ceased to run
 * ceases to count. */
static const double FADING = 31.0 / 32;

struct split {
    uint64_t units[INCR_MAX_DEVICES + 1]; /* of each party */
};

typedef uint64_t party_set;

static party_set only(int party)
{
    return (party_set)1 << party;
}

static int party_count(const struct incr_sizer *sizer)
{
    return sizer->device_count + 1;
}

static party_set timed_parties(const struct incr_sizer *loop)
{
    party_set timed = 0;
    for (int p = 0; p < party_count(loop); p++)
        timed |= loop->parties[p].unit_us.samples ? only(p) : 0;
    return timed;
}

static int working_parties(const struct incr_sizer *sizer, const struct split *split)
{
    int count = 0;
    for (int p = 0; p < party_count(sizer); p++)
        count += split->units[p] > 0;
    return count;
}

static int largest_party(const struct incr_sizer *sizer, const struct split *split)
{
    int largest = 0;
    for (int p = 0; p < party_count(sizer); p++)
        largest = split->units[p] > split->units[largest] ? p : largest;
    return largest;
}

static struct split present_split(const struct incr_sizer *sizer)
{
    struct split split = {{0}};
    split.units[sizer->device_count] = sizer->units;
    for (int d = 0; d < sizer->device_count; d++) {
        split.units[d] = sizer->lanes[d].share.units;
        split.units[sizer->device_count] -= split.units[d];
    }
    return split;
}

/* A party whose times scatter gets less, since the others wait when it is late and gain nothing
 * when it is early. What they take from it costs them a small gain at most. */
static double speed_of(const struct incr_sizer *loop, int party)
{
    const struct incr_average *unit_us = &loop->parties[party].unit_us;
    double all_speed = 0;
    for (int p = 0; p < party_count(loop); p++)
        all_speed += loop->parties[p].unit_us.samples ? 1 / loop->parties[p].unit_us.mean : 0;
    const double margin = fmin(unit_us->spread, SMALL_GAIN * all_speed * unit_us->mean);
    return 1 / (unit_us->mean * (1 + margin));
}

static double total_speed(const struct incr_sizer *loop, party_set parties)
{
    double speed = 0;
    for (int p = 0; p < party_count(loop); p++)
        speed += parties & only(p) ? speed_of(loop, p) : 0;
    return speed;
}

/* The split with which `parties` end together in `loop`, as far as their room allows. What none of
 * them can hold is free. */
static struct split balance(const struct incr_sizer *loop, party_set parties)
{
    struct split split = {{0}};
    uint64_t left = loop->units;
    for (int d = 0; d < loop->device_count; d++) {
        const uint64_t room = loop->lanes[d].room_units;
        if ((parties & only(d)) &&
            (double)left * speed_of(loop, d) / total_speed(loop, parties) >= (double)room) {
            left -= split.units[d] = incr_at_most(room, left);
            parties &= ~only(d);
            d = -1;
        }
    }
    for (int d = 0; d < loop->device_count; d++) {
        if (!(parties & only(d)))
            continue;
        const struct incr_lane *lane = &loop->lanes[d];
        const double grain = (double)lane->traits.grain_units;
        const double due = (double)left * speed_of(loop, d) / total_speed(loop, parties);
        parties &= ~only(d);
        const uint64_t units = parties ? (uint64_t)(grain * round(due / grain)) : left;
        left -= split.units[d] = incr_at_most(incr_at_most(units, left), lane->room_units);
    }
    split.units[loop->device_count] = left;
    return split;
}

static double run_time_us(const struct incr_sizer *loop, const struct split *split, bool is_hopeful)
{
    double time_us = 0;
    for (int p = 0; p < party_count(loop); p++) {
        const struct incr_party *party = &loop->parties[p];
        if (split->units[p] == 0)
            continue;
        if (party->unit_us.samples == 0)
            return INFINITY;
        const double hope = is_hopeful ? fmin(1, party->latest_unit_us / party->unit_us.mean) : 1;
        time_us = fmax(time_us, hope * (double)split->units[p] / speed_of(loop, p));
    }
    return time_us + (working_parties(loop, split) > 1 ? loop->exchange_us.mean : 0);
}

/* The loops that have a say in a split: those that have timed every party that `sizer` has. */
static bool has_say(const struct incr_sizer *sizer, const struct incr_sizer *loop)
{
    return (timed_parties(loop) & timed_parties(sizer)) == timed_parties(sizer);
}

/* The mean time of a run. The hopeful one believes a party's latest time if that was better. */
static double mean_time_us(const struct incr_sizer *sizer, const struct split *split,
                           bool is_hopeful)
{
    double time_us = 0, weight = 0;
    const struct incr_sizer *loop = sizer;
    do {
        if (has_say(sizer, loop)) {
            time_us += loop->weight * run_time_us(loop, split, is_hopeful);
            weight += loop->weight;
        }
    } while ((loop = loop->peer) != sizer);
    return time_us / weight;
}

static void keep_better(const struct incr_sizer *sizer, struct split *best, double *best_us,
                        struct split other)
{
    const double other_us =
        mean_time_us(sizer, &other, false) * (1 + SMALL_GAIN * working_parties(sizer, &other));
    if (other_us < *best_us) {
        *best = other;
        *best_us = other_us;
    }
}

/* Without cores, the free units go to devices, which must fetch them in every run. */
static party_set usable_parties(const struct incr_sizer *sizer)
{
    const bool has_cores = sizer->lane_count > sizer->device_count;
    return timed_parties(sizer) & ~(has_cores ? 0 : only(sizer->device_count));
}

/* The sum is least where one of the loops is balanced, among all parties or among fewer. */
static struct split best_split(const struct incr_sizer *sizer)
{
    const party_set all = usable_parties(sizer);
    struct split best = balance(sizer, all);
    double best_us = INFINITY;
    const struct incr_sizer *loop = sizer;
    do {
        if (!has_say(sizer, loop))
            continue;
        keep_better(sizer, &best, &best_us, balance(loop, all));
        for (int p = 0; p < party_count(sizer); p++) {
            keep_better(sizer, &best, &best_us, balance(loop, all & only(p)));
            keep_better(sizer, &best, &best_us, balance(loop, all & ~only(p)));
        }
    } while ((loop = loop->peer) != sizer);
    return best;
}

/* Each boundary that shifts carries the units that it passes over. */
static double move_time_us(const struct incr_sizer *sizer, const struct split *split)
{
    double time_us = 0, end = 0;
    const struct incr_sizer *loop = sizer;
    for (int d = 0; d < sizer->device_count; d++) {
        end += (double)split->units[d];
        do {
            const struct incr_lane *lane = &loop->lanes[d];
            time_us += lane->traits.latency_us +
                       lane->traits.move_us * fabs(end - (double)incr_end_of(lane->share));
        } while ((loop = loop->peer) != sizer);
    }
    return time_us;
}

void incr_split_publish(const struct incr_sizer *sizer)
{
    for (struct incr_sizer *loop = sizer->peer; loop != sizer; loop = loop->peer) {
        loop->is_agreed = sizer->is_agreed;
        loop->course = sizer->course;
        for (int d = 0; d < sizer->device_count; d++) {
            loop->lanes[d].share = sizer->lanes[d].share;
            loop->lanes[d].room_units = sizer->lanes[d].room_units;
        }
    }
}

static void adopt(struct incr_sizer *sizer, const struct split *split)
{
    uint64_t first = 0;
    for (int d = 0; d < sizer->device_count; d++) {
        sizer->lanes[d].share = (struct incr_span){first, split->units[d]};
        first += split->units[d];
    }
    sizer->is_agreed = true;
}

/* Where items are uneven, a move can overshoot. So each one that turns back goes half as far of the
 * way to `best` as the one before, and each that carries on goes twice as far. */
static void approach(struct incr_sizer *sizer, const struct split *best)
{
    struct incr_course *course = &sizer->course;
    struct split split = present_split(sizer);
    double agreement = 0;
    for (int d = 0; d < sizer->device_count; d++) {
        const double shift = (double)best->units[d] - (double)split.units[d];
        agreement += shift * course->shifts[d];
        course->shifts[d] = shift;
    }
    course->halvings += agreement < 0 ? 1 : course->halvings > 0 ? -1 : 0;
    uint64_t left = sizer->units;
    for (int d = 0; d < sizer->device_count; d++) {
        const double grain = (double)sizer->lanes[d].traits.grain_units;
        const double units = (double)split.units[d] + ldexp(course->shifts[d], -course->halvings);
        left -= split.units[d] = incr_at_most((uint64_t)(grain * floor(units / grain)), left);
    }
    adopt(sizer, course->halvings > 0 ? &split : best);
}

static bool is_worth_moving(const struct incr_sizer *sizer, const struct split *best)
{
    double runs = 0;
    const struct incr_sizer *loop = sizer;
    do
        runs += (double)loop->runs;
    while ((loop = loop->peer) != sizer);
    /* One odd time may be a stall. The next run tells. */
    for (int p = 0; p < party_count(sizer); p++)
        if (sizer->parties[p].units > 0 && sizer->parties[p].unit_us.outliers == 1)
            return false;
    const struct incr_average *main_us = &sizer->parties[largest_party(sizer, best)].unit_us;
    const double doubt = main_us->spread / sqrt(main_us->weight);
    const struct split present = present_split(sizer);
    const double present_us = mean_time_us(sizer, &present, true);
    const double gain_us = present_us - mean_time_us(sizer, best, false);
    return gain_us > fmax(SMALL_GAIN, doubt) * present_us &&
           gain_us * RUNS_TO_COME * runs > move_time_us(sizer, best);
}

/* The present split, with what its estimate says that `party` could do taken from the largest. */
static struct split trial_split(const struct incr_sizer *sizer, int party, double run_us)
{
    struct split split = present_split(sizer);
    const int largest = largest_party(sizer, &split);
    const struct incr_lane *lane = &sizer->lanes[party < sizer->device_count ? party : largest];
    const double grain = (double)lane->traits.grain_units;
    const double due = sizer->parties[party].unit_us.samples ? run_us * speed_of(sizer, party) : 0;
    uint64_t units = (uint64_t)(grain * ceil(fmax(due, 1) / grain));
    if (party < sizer->device_count)
        units = incr_at_most((uint64_t)fmax((double)units, (double)incr_first_units(sizer, lane)),
                             lane->room_units);
    split.units[party] = incr_at_most(units, split.units[largest] / 2);
    split.units[largest] -= split.units[party];
    return split;
}

/* A loop that has timed the party knows better when to try it again. */
static bool is_left_to_peer(const struct incr_sizer *sizer, int party)
{
    for (const struct incr_sizer *loop = sizer->peer; loop != sizer; loop = loop->peer)
        if (timed_parties(loop) & ~timed_parties(sizer) & only(party))
            return true;
    return false;
}

static void retry_absent(struct incr_sizer *sizer, double run_us)
{
    const struct split present = present_split(sizer);
    const int parties = sizer->device_count + (sizer->lane_count > sizer->device_count);
    for (int p = 0; p < parties; p++) {
        struct incr_party *party = &sizer->parties[p];
        if (present.units[p] > 0 || is_left_to_peer(sizer, p))
            continue;
        const struct split trial = trial_split(sizer, p, run_us);
        /* A trial that fails has cost a piece, and its data has gone there and back. */
        const double floor_us = sizer->lanes[p].timing.floor_us;
        const double least_us = fmin(party->latest_us, floor_us > 0 ? floor_us : INFINITY);
        const double cost_us =
            least_us + 2 * (sizer->exchange_us.mean + move_time_us(sizer, &trial));
        if (trial.units[p] > 0 && incr_absence_ends(&party->absence, &party->unit_us,
                                                    run_us / (double)sizer->units, cost_us)) {
            adopt(sizer, &trial);
            return;
        }
    }
}

static void learn(struct incr_sizer *sizer, int index)
{
    struct incr_party *party = &sizer->parties[index];
    party->latest_us = party->done_us - sizer->began_us;
    party->latest_unit_us = party->latest_us / (double)party->units;
    /* The run of a device whose data was on its way says nothing of those to come. */
    if (index < sizer->device_count && (sizer->has_moved || !sizer->is_agreed))
        party->latest_unit_us =
            fmax(party->largest.time / party->largest.work, sizer->lanes[index].traits.trip_us);
    /* Items may be uneven, so a figure holds only for the share that it was measured on. */
    if (sizer->has_moved || !sizer->is_agreed)
        incr_average_restart(&party->unit_us, party->latest_unit_us);
    else
        incr_average_add(&party->unit_us, party->latest_unit_us);
}

/* A device's only piece so far may have been a first launch, which says nothing of its speed. */
static bool is_too_early(const struct incr_sizer *sizer)
{
    for (int d = 0; sizer->runs == 1 && d < sizer->device_count; d++)
        if (sizer->lanes[d].run_pieces == 1)
            return true;
    return false;
}

void incr_split_review(struct incr_sizer *sizer, double run_us)
{
    struct incr_sizer *loop = sizer;
    do
        loop->weight = FADING * loop->weight + (loop == sizer);
    while ((loop = loop->peer) != sizer);
    for (int p = 0; p < party_count(sizer); p++) {
        struct incr_party *party = &sizer->parties[p];
        if (party->units > 0)
            learn(sizer, p);
        incr_absence_note(&party->absence, party->units > 0, run_us);
    }

    const struct split best = best_split(sizer);
    if (!sizer->is_agreed) {
        if (!is_too_early(sizer))
            adopt(sizer, &best);
    } else if (is_worth_moving(sizer, &best)) {
        approach(sizer, &best);
    } else {
        sizer->course = sizer->has_moved ? sizer->course : (struct incr_course){0};
        retry_absent(sizer, run_us);
    }
    incr_split_publish(sizer);
}
