/* The sizer's state, shared by the files of this folder. */
#ifndef INCR_LOOP_STATE_H
#define INCR_LOOP_STATE_H

#include "codelets/kit/loop/size/pace.h"
#include "codelets/kit/loop/size/sizer.h"

enum incr_parcel_state {
    INCR_PARCEL_UNUSED,
    INCR_PARCEL_WAITING, /* to be run in this run */
    INCR_PARCEL_STARTED,
};

struct incr_parcel {
    enum incr_parcel_state state;
    int worker;
    struct incr_span span;
    double time_us; /* of its latest run with its data in place, or 0 */
};

struct incr_slot {
    bool is_busy;
    double issued_us;
    double expected_us; /* its length */
    bool is_alone;      /* no other piece may overlap it */
};

/* One worker. */
struct incr_lane {
    struct incr_traits traits;
    struct incr_pace pace;
    struct incr_slot slots[INCR_ORDER_SLOTS];
    double done_us;     /* when its latest piece was done, or else when the run began */
    double grown_us;    /* when its latest piece that outgrew all before it was done */
    double unused_us;   /* the total length of the runs since it was left out */
    bool has_sampled;   /* it has done a fresh piece in this run */
    uint64_t run_units; /* those that it has done in this run */

    uint64_t held_units;    /* in its parcels */
    uint64_t waiting_units; /* in those still to be started in this run */
    uint64_t surplus_units; /* to be released */
    bool is_settled;        /* it holds its share, and takes no more */
    uint64_t new_units;     /* in the parcels that it got in this run */
    int streak;             /* runs in a row that it ended late (positive) or early (negative) */
    double streak_gap_us;   /* the least by which it did */
    double streak_loss_us;  /* what that has cost in all */
    int slow_parcels;       /* in a row, each much slower than in its last run */
    int last_move;          /* the sign of the streak that last moved the split; 0 before any */
    int reversals;          /* moves that undid the one before */
    bool has_settled;       /* ever */
};

struct incr_sizer {
    uint64_t units;
    struct incr_spans free; /* neither started in this run nor in a parcel */
    struct incr_parcel parcels[INCR_MAX_PARCELS];
    int orders; /* under way */
    uint64_t undone_units;
    uint64_t runs;        /* that have ended */
    double age_us;        /* their total length */
    double last_run_us;   /* the latest one's */
    double began_us;      /* of the present run */
    double calibrated_us; /* when its last calibrating piece was done */
    int lane_count;
    struct incr_lane lanes[];
};

#endif
