/* A run lasts as long as its slowest party, and the best split is the one with the least sum of
 * such times over the loops that share it. That sum is least where one of them is balanced. */
#include "codelets/kit/loop/size/split.h"

#include "codelets/kit/loop/size/cut.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* As a part of a run: the most that is given up for a party whose times scatter. */
static const double MOST_CAUTION = 0.02;

struct split {
    uint64_t units[INCR_MAX_DEVICES + 1]; /* of each party */
};

static bool has_cores(const struct incr_sizer *sizer)
{
    return sizer->lane_count > sizer->device_count;
}

static struct split present_split(const struct incr_sizer *sizer)
{
    struct split split = {{0}};
    split.units[sizer->device_count] = sizer->units;
    for (int d = 0; d < sizer->device_count; d++)
        split.units[sizer->device_count] -= split.units[d] = sizer->accord->shares[d];
    return split;
}

static int largest_party(const struct incr_sizer *sizer, const struct split *split)
{
    int largest = 0;
    for (int p = 0; p <= sizer->device_count; p++)
        largest = split->units[p] > split->units[largest] ? p : largest;
    return largest;
}

/* 0 if it is unknown. A party whose times scatter gets less, since the others wait when it is late
 * and gain nothing when it is early. */
static double speed_of(const struct incr_sizer *loop, int party)
{
    const struct incr_average *unit_us = &loop->records[party].unit_us;
    double all_speed = 0;
    for (int p = 0; p <= loop->device_count; p++)
        all_speed += loop->records[p].unit_us.samples ? 1 / loop->records[p].unit_us.mean : 0;
    const double margin = fmin(unit_us->spread, MOST_CAUTION * all_speed * unit_us->mean);
    return unit_us->samples ? 1 / (unit_us->mean * (1 + margin)) : 0;
}

/* Shares are whole grains, but for one that ends the range. What no device holds is free. */
static struct split in_grains(const struct incr_sizer *sizer, const struct split *wanted)
{
    struct split split = {{0}};
    uint64_t left = sizer->units, wanted_left = left;
    for (int d = 0; d < sizer->device_count; d++) {
        const double grain = (double)sizer->lanes[d].traits.grain_units;
        const uint64_t units = wanted->units[d] > 0 && wanted->units[d] >= wanted_left
                                   ? left
                                   : (uint64_t)(grain * round((double)wanted->units[d] / grain));
        wanted_left -= incr_at_most(wanted->units[d], wanted_left);
        left -= split.units[d] = incr_at_most(incr_at_most(units, left), sizer->accord->rooms[d]);
    }
    split.units[sizer->device_count] = left;
    return split;
}

/* Without cores, the free units go to devices, which must fetch them in every run. */
static struct split balance(const struct incr_sizer *loop)
{
    struct incr_party parties[INCR_MAX_DEVICES + 1];
    const int count = loop->device_count + has_cores(loop);
    for (int p = 0; p < count; p++)
        parties[p] = (struct incr_party){
            speed_of(loop, p),
            .most_units = p < loop->device_count ? (double)loop->accord->rooms[p] : INFINITY};
    struct split split = {{0}};
    incr_share(parties, (size_t)count, loop->units, split.units);
    return in_grains(loop, &split);
}

/* The hopeful time believes a party's latest if that was better. */
static double run_time_us(const struct incr_sizer *loop, const struct split *split, bool is_hopeful)
{
    double time_us = 0;
    for (int p = 0; p <= loop->device_count; p++) {
        const struct incr_record *record = &loop->records[p];
        const double hope = is_hopeful ? fmin(1, record->latest_unit_us / record->unit_us.mean) : 1;
        if (split->units[p] > 0)
            time_us = fmax(time_us, hope * (double)split->units[p] / speed_of(loop, p));
    }
    return time_us;
}

/* The loops that have a say in a split: those that have timed every party that `sizer` has. */
static bool has_say(const struct incr_sizer *sizer, const struct incr_sizer *loop)
{
    for (int p = 0; p <= sizer->device_count; p++)
        if (sizer->records[p].unit_us.samples && !loop->records[p].unit_us.samples)
            return false;
    return loop->weight > 0;
}

static double mean_time_us(const struct incr_sizer *sizer, const struct split *split,
                           bool is_hopeful)
{
    double time_us = 0, weight = 0;
    INCR_EACH_PEER (loop, sizer) {
        time_us += has_say(sizer, loop) ? loop->weight * run_time_us(loop, split, is_hopeful) : 0;
        weight += has_say(sizer, loop) ? loop->weight : 0;
    }
    return time_us / weight;
}

static struct split best_split(const struct incr_sizer *sizer)
{
    struct split best = balance(sizer);
    INCR_EACH_PEER (loop, sizer) {
        const struct split other = loop != sizer && has_say(sizer, loop) ? balance(loop) : best;
        if (mean_time_us(sizer, &other, false) < mean_time_us(sizer, &best, false))
            best = other;
    }
    return best;
}

/* Each boundary that shifts carries the units that it passes over. */
double incr_split_move_us(const struct incr_sizer *sizer, const uint64_t *units)
{
    double time_us = 0, end = 0;
    for (int d = 0; d < sizer->device_count; d++) {
        end += (double)units[d];
        const double shift = fabs(end - (double)incr_end_of(incr_sizer_share(sizer, d)));
        INCR_EACH_PEER (loop, sizer)
            time_us += (shift > 0) * loop->lanes[d].traits.latency_us +
                       shift * loop->lanes[d].traits.move_us;
    }
    return time_us;
}

static void adopt(struct incr_sizer *sizer, const struct split *split)
{
    memcpy(sizer->accord->shares, split->units, sizeof sizer->accord->shares);
    sizer->accord->is_agreed = true;
}

/* Where items are uneven, a move can overshoot. So each one that turns back goes half as far of the
 * way to `best` as the one before, and each that carries on goes twice as far. */
static void approach(struct incr_sizer *sizer, const struct split *best)
{
    struct incr_accord *accord = sizer->accord;
    struct split split = {{0}};
    double agreement = 0;
    for (int d = 0; d < sizer->device_count; d++) {
        const double shift = (double)best->units[d] - (double)accord->shares[d];
        agreement += shift * accord->shifts[d];
        accord->shifts[d] = shift;
    }
    accord->halvings += agreement < 0 ? 1 : accord->halvings > 0 ? -1 : 0;
    for (int d = 0; d < sizer->device_count; d++)
        split.units[d] =
            (uint64_t)((double)accord->shares[d] + ldexp(accord->shifts[d], -accord->halvings));
    split = in_grains(sizer, &split);
    /* So that no other way is taken for beating a time that is out of date. */
    const struct split present = present_split(sizer);
    const double ratio = mean_time_us(sizer, &split, false) / mean_time_us(sizer, &present, false);
    INCR_EACH_PEER (loop, sizer)
        loop->ways_us[INCR_TOGETHER].mean *= ratio > 0 && ratio < 1 ? ratio : 1;
    adopt(sizer, &split);
}

static bool is_worth_moving(const struct incr_sizer *sizer, const struct split *best)
{
    const struct incr_average *main_us = &sizer->records[largest_party(sizer, best)].unit_us;
    const struct split present = present_split(sizer);
    return incr_share_move_pays(mean_time_us(sizer, &present, true),
                                mean_time_us(sizer, best, false), incr_average_uncertainty(main_us),
                                incr_split_move_us(sizer, best->units),
                                incr_share_runs_to_come((double)sizer->accord->runs));
}

double incr_split_hope(const struct incr_sizer *sizer, const struct incr_average *unit_us,
                       double run_us)
{
    const double best_us = unit_us->lowest / (1 + incr_average_uncertainty(unit_us));
    return run_us / (run_us + best_us * (double)sizer->units);
}

/* A party that has no units gets the fewest that show its speed, from the one that has most. */
static bool retry(struct incr_sizer *sizer, int party, double run_us)
{
    struct split trial = present_split(sizer);
    struct incr_record *record = &sizer->records[party];
    const int largest = largest_party(sizer, &trial);
    const int device = party < sizer->device_count ? party : largest;
    const struct incr_lane *lane = &sizer->lanes[device];
    const double least = device == party ? (double)incr_first_units(sizer, lane) : 0;
    const double units =
        fmax(fmax(run_us * speed_of(sizer, party), least), (double)lane->traits.grain_units);
    trial.units[party] = incr_at_most((uint64_t)units, trial.units[largest] / 2);
    trial.units[largest] -= trial.units[party];
    trial = in_grains(sizer, &trial);
    /* A trial that fails has cost a piece, and its data has gone there and back. */
    const double floor_us = sizer->lanes[party].timing.floor_us;
    const double cost_us = fmin(record->latest_us, floor_us > 0 ? floor_us : INFINITY) +
                           2 * incr_split_move_us(sizer, trial.units);
    if (trial.units[party] == 0 ||
        !incr_absence_ends(&record->absence, incr_split_hope(sizer, &record->unit_us, run_us),
                           cost_us))
        return false;
    adopt(sizer, &trial);
    return true;
}

static void learn(struct incr_sizer *sizer, int party)
{
    struct incr_record *record = &sizer->records[party];
    const bool is_new = sizer->has_moved || !sizer->accord->is_agreed;
    record->latest_us = record->done_us - sizer->began_us;
    /* The run of a device whose data was on its way says nothing of those to come. */
    record->latest_unit_us = is_new && party < sizer->device_count
                                 ? incr_compute_unit_us(sizer, party)
                                 : record->latest_us / (double)record->units;
    /* Items may be uneven, so a figure holds only for the share that it was measured on. */
    if (is_new)
        incr_average_restart(&record->unit_us, record->latest_unit_us);
    else
        incr_average_add(&record->unit_us, record->latest_unit_us);
}

/* A move would hold up one run for all of its length. A device that goes on taking free pieces gets
 * the same data as soon, while the cores keep runs going. */
static bool had_better_grow(const struct incr_sizer *sizer, const struct split *best, double run_us)
{
    const struct incr_lane *lane = &sizer->lanes[0];
    const double move_us =
        ((double)best->units[0] - (double)lane->share.units) * lane->timing.unit_us.mean;
    return sizer->device_count == 1 && lane->share.units > sizer->accord->shares[0] &&
           move_us > 2 * run_us;
}

bool incr_split_review(struct incr_sizer *sizer, double run_us)
{
    struct incr_accord *accord = sizer->accord;
    /* A device's only piece so far may have been a first launch, which says nothing of its speed.
     */
    bool is_too_early = false;
    for (int p = 0; p <= sizer->device_count; p++) {
        if (sizer->records[p].units > 0)
            learn(sizer, p);
        incr_absence_note(&sizer->records[p].absence, sizer->records[p].units > 0, run_us);
        is_too_early |=
            p < sizer->device_count && sizer->runs == 1 && sizer->lanes[p].run_pieces == 1;
    }

    const struct split best = best_split(sizer), present = present_split(sizer);
    if (!accord->is_agreed) {
        is_too_early |= had_better_grow(sizer, &best, run_us);
        uint64_t left = sizer->units - sizer->trial_units;
        for (int d = 0; d < sizer->device_count; d++)
            left -= accord->shares[d] = incr_at_most(sizer->lanes[d].share.units, left);
        if (!is_too_early && sizer->trial_units == 0)
            adopt(sizer, &best);
        return false;
    }
    /* One odd time may be a stall. The next run tells. */
    for (int p = 0; p <= sizer->device_count; p++)
        if (sizer->records[p].units > 0 && abs(sizer->records[p].unit_us.outliers) == 1)
            return false;
    if (is_worth_moving(sizer, &best)) {
        approach(sizer, &best);
        return false;
    }
    if (!sizer->has_moved) {
        memset(accord->shifts, 0, sizeof accord->shifts);
        accord->halvings = 0;
    }
    for (int p = 0; p < sizer->device_count + has_cores(sizer); p++)
        if (present.units[p] == 0 && retry(sizer, p, run_us))
            return false;
    return true;
}
