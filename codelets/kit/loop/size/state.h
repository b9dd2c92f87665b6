/* The sizer's state, shared by the files of this folder. */
#ifndef INCR_LOOP_STATE_H
#define INCR_LOOP_STATE_H

#include "codelets/kit/loop/size/sizer.h"
#include "codelets/kit/loop/size/timing.h"
#include "scheduler/estimate/probe.h"
#include "scheduler/plan/share.h"

#include <math.h>

/* The ways to run a loop: all workers together, then each device alone, then teams of 1, 2, 4, ...
 * cores. */
enum {
    INCR_TOGETHER,
    INCR_MAX_TEAMS = 11,
    INCR_MAX_WAYS = 1 + INCR_MAX_DEVICES + INCR_MAX_TEAMS
};

struct incr_slot {
    bool is_busy;
    bool is_alone; /* no other piece may overlap it */
    bool is_free;  /* it was cut from the free units */
    double issued_us;
    double expected_us; /* its length */
};

/* One worker. */
struct incr_lane {
    struct incr_traits traits;
    struct incr_timing timing; /* of free pieces, with their transfers */
    struct incr_absence absence;
    struct incr_slot slots[INCR_DEVICE_DEPTH];
    double done_us;  /* when its latest piece was done, or else when the run began */
    double grown_us; /* when its latest piece that outgrew all before it was done */
    int run_pieces;  /* that it has done in this run */
    bool is_away;    /* it is out of reach */
    bool takes_free; /* in this run, once its share is under way */

    struct incr_span share;   /* in this run */
    struct incr_span held;    /* its share in this loop's last run */
    struct incr_span waiting; /* the part of its share that it has yet to start */
};

/* Those among whom the range is split: each device for its share, and last, as one party, all who
 * take the free units. */
struct incr_record {
    struct incr_average unit_us; /* in whole runs, with the kept data in place */
    double latest_unit_us, latest_us;
    struct incr_absence absence;

    /* In this run. */
    uint64_t units;
    double done_us;
    struct incr_point largest; /* a device's piece, and its time without transfers */
};

/* What a sizer and its peers have in common. */
struct incr_accord {
    struct incr_sizer *loops; /* a list */
    uint64_t runs;            /* of them all */
    uint64_t rooms[INCR_MAX_DEVICES];

    /* For running together. */
    uint64_t shares[INCR_MAX_DEVICES];
    bool is_agreed;                  /* the shares no longer grow within a run */
    double shifts[INCR_MAX_DEVICES]; /* of each share, that the latest move aimed at */
    int halvings;                    /* of that aim */

    int way, last_way;
    struct incr_absence absences[INCR_MAX_WAYS];
    double losses_us[INCR_MAX_WAYS]; /* in its latest turn, against the way before it */
};

struct incr_sizer {
    uint64_t units;
    struct incr_accord *accord;
    struct incr_sizer *next; /* peer */
    double weight;           /* its recent runs, fading with each run of a peer */
    struct incr_record records[INCR_MAX_DEVICES + 1];

    struct incr_average ways_us[INCR_MAX_WAYS]; /* of whole runs */
    struct incr_average
        alone_us[INCR_MAX_DEVICES + 1];        /* computing all units there, or on one core */
    unsigned way_runs, way_samples, long_runs; /* since the way was taken */

    uint64_t trial_units; /* a core gets such a piece in the next run, however slow it looks */
    double shown_units;   /* the most that the cores have done in one run */

    double chosen_us; /* the loop's age at its latest choice of a way */

    uint64_t runs; /* that have ended */
    double age_us; /* their total length */

    /* Of the present run. */
    struct incr_span free;
    uint64_t undone_units;
    int orders; /* under way */
    bool is_abandoned;
    bool has_moved;               /* the shares differ from those of this loop's last run */
    struct incr_point cores_work; /* their units, and the time that those took them */
    double began_us;
    double calibrated_us; /* when its last calibrating piece was done */

    int device_count, lane_count;
    struct incr_lane lanes[];
};

#define INCR_EACH_PEER(loop, sizer)                                                                \
    for (struct incr_sizer * (loop) = (sizer)->accord->loops; (loop); (loop) = (loop)->next)

static inline uint64_t incr_at_most(uint64_t units, uint64_t limit)
{
    return units < limit ? units : limit;
}

static inline uint64_t incr_end_of(struct incr_span span)
{
    return span.first + span.units;
}

static inline bool incr_takes_free_units(const struct incr_lane *lane)
{
    return lane->takes_free && lane->waiting.units == 0;
}

/* For a device that has had a piece in this run: a unit's time there, with its kept data in place.
 */
static inline double incr_compute_unit_us(const struct incr_sizer *sizer, int device)
{
    const struct incr_point largest = sizer->records[device].largest;
    return fmax(largest.time / largest.work, sizer->lanes[device].traits.trip_us);
}

#endif
