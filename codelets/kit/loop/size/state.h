/* The sizer's state, shared by the files of this folder. */
#ifndef INCR_LOOP_STATE_H
#define INCR_LOOP_STATE_H

#include "codelets/kit/loop/size/sizer.h"
#include "codelets/kit/loop/size/timing.h"
#include "scheduler/estimate/machine.h"

struct incr_slot {
    bool is_busy;
    bool is_alone; /* no other piece may overlap it */
    bool is_free;  /* it was cut from the free units */
    double issued_us;
    double expected_us; /* its length */
};

/* A worker or a party that gets no work, so that nothing corrects its estimate. */
struct incr_absence {
    double length_us;
    unsigned failures; /* retries since it last earned its work */
    bool is_on_trial;
};

/* One worker. */
struct incr_lane {
    struct incr_traits traits;
    struct incr_timing timing; /* of free pieces, with their transfers */
    struct incr_absence absence;
    struct incr_slot slots[INCR_DEVICE_DEPTH];
    double done_us;  /* when its latest piece was done, or else when the run began */
    double grown_us; /* when its latest piece that outgrew all before it was done */
    bool is_away;    /* it takes no part in this run */
    int run_pieces;  /* that it has done in this run */

    /* The same in all peers. */
    struct incr_span share;
    uint64_t room_units;

    struct incr_span held;    /* its share in this loop's last run */
    struct incr_span waiting; /* the part of its share that it has yet to start in this run */
};

/* Those among whom the range is split: each device for its share, and last, as one party, all who
 * take the free units. */
struct incr_party {
    struct incr_average unit_us; /* in whole runs, with the kept data in place */
    double latest_unit_us, latest_us;
    struct incr_absence absence;

    /* In this run. */
    uint64_t units;
    double done_us;
    struct incr_point largest; /* a device's piece, and its time without transfers */
};

/* The moves of the split since it was last at rest. */
struct incr_course {
    double shifts[INCR_MAX_DEVICES]; /* of each share, that the latest move aimed at */
    int halvings;                    /* of that aim */
};

struct incr_sizer {
    uint64_t units;
    struct incr_sizer *peer;   /* the next in a ring */
    bool is_agreed;            /* the shares no longer grow within a run; the same in all peers */
    struct incr_course course; /* likewise */
    double weight;             /* its recent runs, fading with each run of a peer */
    struct incr_party parties[INCR_MAX_DEVICES + 1];
    struct incr_average exchange_us; /* in runs of several parties */

    uint64_t runs; /* that have ended */
    double age_us; /* their total length */

    /* Of the present run. */
    struct incr_span free;
    uint64_t undone_units;
    int orders; /* under way */
    bool is_abandoned;
    bool has_moved; /* the shares differ from those of this loop's last run */
    double began_us;
    double calibrated_us; /* when its last calibrating piece was done */

    int device_count, lane_count;
    struct incr_lane lanes[];
};

static inline uint64_t incr_at_most(uint64_t units, uint64_t limit)
{
    return units < limit ? units : limit;
}

static inline uint64_t incr_end_of(struct incr_span span)
{
    return span.first + span.units;
}

#endif
