/* How work is shared between parties that run side by side: devices, cores or ranks. The plan, the
 * report, loops and grids all ask here. It is arithmetic alone, so every rank gets the same answer.
 */
#ifndef INCR_PLAN_SHARE_H
#define INCR_PLAN_SHARE_H

#include "scheduler/estimate/machine.h"

#include <stddef.h>

/* ---- One job, of whole and equal units ---- */

struct incr_party {
    double units_per_us; /* 0 if it takes none */
    double most_units;   /* its capacity: INFINITY for no limit */
    double start_us;     /* its backlog, or the latency of its link */
    /* For this long after its start it ends units only at the early rate, which is usually 0: a
     * launch has a least time, and so has one unit on one of several cores. */
    double least_us, early_units_per_us;
};

/* When the party ends `units`: 0 for none, and infinite for more than it can take. */
double incr_party_end_us(const struct incr_party *party, double units);

/* The whole units that the parties have ended by `time_us`. */
double incr_parties_units(const struct incr_party *parties, size_t count, double time_us);

/* The earliest time by which the parties can end `units`. It is infinite if they cannot take them
 * all, and each then gets what it can. `shares` gets each party's units. Without it, the time comes
 * sooner, to within 0.1%. */
double incr_share(const struct incr_party *parties, size_t count, uint64_t units, uint64_t *shares);

/* Whether to move from a sharing whose runs take `present_us` to one whose runs take `best_us`. The
 * gain must be more than a small one, more than the times' relative `doubt`, and repay `move_us` in
 * the runs to come. */
bool incr_share_move_pays(double present_us, double best_us, double doubt, double move_us,
                          double runs_to_come);

/* For work of which only the runs so far are known. */
double incr_share_runs_to_come(double runs);

/* ---- Several jobs, which can be cut anywhere ---- */

/* With more jobs times devices than this, a solution may take long. */
enum {
    INCR_SPLIT_CELLS = 4096
};

/* `times[job * devices + device]` is how long the device would take for all of that job: infinite
 * if it cannot do it. Returns the shortest time in which all jobs can be done: infinite if nobody
 * can do one of them, and NAN without memory.
 *
 * Either of the last two may be NULL. `shares` is laid out like `times`, and gets each device's
 * fraction of each job. `prices` gets, for each device, by how much a delay of 1 there would
 * lengthen the whole. */
double incr_best_split(const double *times, size_t jobs, size_t devices, double *shares,
                       double *prices);

struct incr_priced_job {
    double work;
    uint32_t devices;                     /* those that can do it */
    double us_per_work[INCR_MAX_DEVICES]; /* on one worker of each of those */
};

/* Such prices for a running program: approximate, in a bounded time, with no allocation, and
 * without the exact ones' jumps. Device d has members[d] workers. prices[d] is the price of one of
 * them, and must start above zero; over all workers they come to add up to 1. Returns the passes
 * that it made.
 */
int incr_share_prices(const struct incr_priced_job *jobs, int count, uint32_t devices,
                      const int *members, double *prices);

#endif
