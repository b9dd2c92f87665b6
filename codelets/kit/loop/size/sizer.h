/* Decides who takes part in a run of a loop, and who runs which piece. It knows nothing of StarPU,
 * and takes the time as an argument, so tests replay it. The caller serialises all calls, those on
 * peers included.
 *
 * The range is counted in units, which cannot be cut. It starts with each device's share: the units
 * whose data stays there between runs. The units after those are free. Devices take pieces from the
 * front of the free units, and cores from the back. */
#ifndef INCR_LOOP_SIZER_H
#define INCR_LOOP_SIZER_H

#include <stdbool.h>
#include <stdint.h>

enum {
    /* A device's pieces under way: one computes while the other's data travels. */
    INCR_DEVICE_DEPTH = 2
};

struct incr_span {
    uint64_t first;
    uint64_t units;
};

/* What a worker is like, before any timing. Only `max_units` matters for a core. */
struct incr_traits {
    bool is_device;
    bool is_gpu;          /* any piece up to a wave takes about as long as one work-item */
    uint64_t max_units;   /* the largest piece that it can take; at least 1 */
    uint64_t grain_units; /* fills whole work-groups; at least 1 */
    uint64_t wave_units;  /* the least that keeps it busy; a multiple of the grain */
    double latency_us;    /* of its link */
    double trip_us;       /* for each unit, of the arrays that go there and back in every run */
    double move_us;       /* for each unit, of those that stay */
};

struct incr_order {
    int worker;
    int slot; /* below INCR_DEVICE_DEPTH; no other order under way on the worker has it */
    struct incr_span span;
    bool is_kept; /* it is in the device's share */
    bool is_last; /* the worker will probably get no other in this run */
};

struct incr_sizer;

/* Needs at least one worker. Devices come first, and are at most INCR_MAX_DEVICES. Returns NULL
 * without memory. */
struct incr_sizer *incr_sizer_create(uint64_t units, const struct incr_traits *traits,
                                     int worker_count);

/* Accepts NULL. */
void incr_sizer_destroy(struct incr_sizer *sizer);

/* ---- Between runs ---- */

/* From now on `sizer` and its peers have the same shares as `peer` and its own. All must have the
 * same units and workers. */
void incr_sizer_join(struct incr_sizer *sizer, struct incr_sizer *peer);
bool incr_sizer_are_peers(const struct incr_sizer *sizer, const struct incr_sizer *other);

/* Sets the largest share of a device, for the sizer and its peers. It is 0 at first. */
void incr_sizer_set_room(struct incr_sizer *sizer, int worker, uint64_t units);

/* Whether a core is out of reach for now. At least one worker must not be. */
void incr_sizer_set_away(struct incr_sizer *sizer, int core, bool is_away);

/* The device's share in the next run, and what that may grow to within the run. */
struct incr_span incr_sizer_share(const struct incr_sizer *sizer, int worker);
struct incr_span incr_sizer_reach(const struct incr_sizer *sizer, int worker);

/* ---- A run ---- */

/* What the caller can do by itself in the next run, in place of orders. */
struct incr_shortcut {
    int team_size; /* if not 0, it must run all units on that many cores, its own among them */
    int device;    /* if not -1, it may launch all units on that device */
    double expected_us;
};
struct incr_shortcut incr_sizer_shortcut(const struct incr_sizer *sizer);

/* Starts a run. Without a shortcut, then and after each order that is done, take orders until there
 * is none. */
void incr_sizer_begin(struct incr_sizer *sizer, double now_us);
bool incr_sizer_next(struct incr_sizer *sizer, double now_us, struct incr_order *order);

/* Just after a run without shares or a shortcut has begun: its last `units` are done already. */
void incr_sizer_skip(struct incr_sizer *sizer, uint64_t units);

/* A piece is done when whatever must come home from it has arrived. `compute_us` is its time
 * without any transfer. */
void incr_sizer_done(struct incr_sizer *sizer, const struct incr_order *order, double compute_us,
                     double now_us);

/* There will be no more orders, and nothing is learned from the run. */
void incr_sizer_abandon(struct incr_sizer *sizer);

bool incr_sizer_has_ended(const struct incr_sizer *sizer);

/* Ends a run that took `run_us` in all, from the exchange of data to the merging of results. */
void incr_sizer_end(struct incr_sizer *sizer, double run_us);

/* From the start of the latest run until its last calibrating piece was done. A worker's last
 * piece is not one, since no other was sized from it. */
double incr_sizer_calibration_us(const struct incr_sizer *sizer);

#endif
