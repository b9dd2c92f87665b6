/* Decides which worker runs which piece of a loop. It knows nothing of StarPU, and takes the time
 * as an argument, so tests replay it. The caller serialises all calls.
 *
 * The range is counted in units, which cannot be cut. Devices take pieces from its front and cores
 * from its back. A piece that stays on a device for later runs is a parcel. */
#ifndef INCR_LOOP_SIZER_H
#define INCR_LOOP_SIZER_H

#include "codelets/kit/loop/size/spans.h"

#include <stdbool.h>

enum {
    /* A device's pieces under way: one computes while the other's data travels. */
    INCR_DEVICE_DEPTH = 2,
    /* A worker's orders under way: its pieces, and one release. */
    INCR_ORDER_SLOTS = INCR_DEVICE_DEPTH + 1,
    INCR_NO_PARCEL = -1,
};

/* What a worker is like, before any timing. Only `max_units` matters for a core. */
struct incr_traits {
    bool is_device;
    bool is_gpu;          /* any piece up to a wave takes about as long as one work-item */
    uint64_t max_units;   /* the largest piece that it can take; at least 1 */
    uint64_t grain_units; /* fills whole work-groups; at least 1 */
    uint64_t wave_units;  /* the least that keeps it busy; a multiple of the grain */
    uint64_t room_units;  /* how much it may keep between runs */
    double trip_us;       /* for each unit to travel there and back, by the bus's figures */
};

enum incr_order_kind {
    INCR_ORDER_FRESH,   /* run a newly cut piece, and keep it if it has a parcel */
    INCR_ORDER_KEPT,    /* run a parcel again */
    INCR_ORDER_RELEASE, /* bring a parcel home, and forget it */
};

struct incr_order {
    enum incr_order_kind kind;
    int worker;
    int slot;   /* below INCR_ORDER_SLOTS; no other order under way on the worker has it */
    int parcel; /* below INCR_MAX_PARCELS, or INCR_NO_PARCEL */
    struct incr_span span;
};

struct incr_sizer;

/* Needs at least one worker. Returns NULL without memory. Release it with free(). */
struct incr_sizer *incr_sizer_create(uint64_t units, const struct incr_traits *traits,
                                     int worker_count);

/* Starts a run. Then, and after each order that is done, take orders until there is none. */
void incr_sizer_begin(struct incr_sizer *sizer, double now_us);
bool incr_sizer_next(struct incr_sizer *sizer, double now_us, struct incr_order *order);

/* A piece is done when whatever must come home from it has arrived. */
void incr_sizer_done(struct incr_sizer *sizer, const struct incr_order *order, double now_us);

bool incr_sizer_has_ended(const struct incr_sizer *sizer);

/* From the start of the latest run until its last calibrating piece was done. A worker's last
 * piece is not one, since no other was sized from it. */
double incr_sizer_calibration_us(const struct incr_sizer *sizer);

#endif
