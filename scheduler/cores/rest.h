/* How many cores pay. While one of the program's threads submits tasks as fast as it can, the
 * worker on its core only takes time from it, and so do idle workers that poll. Those stand aside,
 * and sleep, until work piles up. Any thread may call these at any time. */
#ifndef INCR_CORES_REST_H
#define INCR_CORES_REST_H

#include "scheduler/cores/cores.h"

/* Each is written by its worker alone, but for the last field. */
struct incr_tally {
    _Alignas(64) _Atomic uint64_t started;
    _Atomic double idle_us;
    double polled_us;         /* when it last found no task; 0 if it has had one since */
    _Atomic double called_us; /* when a task was last pinned to it */
};

struct incr_rest {
    struct incr_cores *cores;
    int workers;
    struct incr_tally *tallies; /* by worker */

    _Alignas(64) _Atomic uint64_t submitted; /* by all threads, which numbers the tasks */
    _Atomic uint64_t by_program;             /* roughly, by those that are no workers */
    _Atomic int program_cpu;                 /* where the latest of those ran */

    _Alignas(64) _Atomic double review_us; /* whoever sets it to infinity owns `last` */
    _Atomic int busy_cpu;                  /* that the program keeps busy, or -1 */
    _Atomic int sharer;                    /* the index of the core that stands aside there */
    _Alignas(64) struct {
        double at_us, paced_us, idle_us;
        uint64_t by_program, started;
        int64_t uncounted; /* tasks that started with no submission counted */
    } last;
};

/* `rest` must be all zero. Returns false without memory. */
bool incr_rest_init(struct incr_rest *rest, struct incr_cores *cores, int workers);
void incr_rest_destroy(struct incr_rest *rest);

/* Returns the count of earlier submissions. `cpu` is -1 on a worker. */
uint64_t incr_rest_note_submission(struct incr_rest *rest, int cpu);
void incr_rest_note_start(struct incr_rest *rest, int worker);
void incr_rest_note_poll(struct incr_rest *rest, int worker, bool served, double now_us);

/* Does nothing unless a review is due. Returns whether more cores may be wanted than before. */
bool incr_rest_review(struct incr_rest *rest, double now_us);

/* Whether the worker, which runs on `cpu`, should stand aside. */
bool incr_rest_applies(struct incr_rest *rest, int worker, int cpu, double now_us);

#endif
