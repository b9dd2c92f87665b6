/* The devices, their workers and the links between their memories, with what each has shown. */
#ifndef INCR_ESTIMATE_MACHINE_H
#define INCR_ESTIMATE_MACHINE_H

#include "scheduler/estimate/average.h"

#include <stdbool.h>
#include <stdint.h>

/* Sets of devices and of memory nodes are bit masks. */
enum {
    INCR_MAX_DEVICES = 32,
    INCR_MAX_NODES = 32,
    INCR_MAX_WORKERS = 1024
};

#define INCR_BIT(index) (UINT32_C(1) << (index))

/* Runs the next statement with `index` set to each bit of `mask`. */
#define INCR_EACH_BIT(index, mask)                                                                 \
    for (uint32_t index##_left = (mask), index;                                                    \
         index##_left && ((index) = __builtin_ctz(index##_left), true);                            \
         index##_left &= index##_left - 1)

/* An accelerator, or all the cores of one kind on one memory node. */
struct incr_device {
    int kind;  /* the runtime's type of worker */
    int model; /* devices of one model serve as each other's prior; at first, the kind */
    int node;
    int core_kind; /* cores of one kind are alike, whatever their memory node */
    int workers, first_worker;
    int slow_workers;              /* those whose pace is not 1 */
    bool accelerator;              /* it overlaps a task's transfers with the task before */
    struct incr_average overhead;  /* the driver's time between two tasks, in microseconds */
    int warm_ups, steady_starts;   /* classes whose second task was much faster, or was not */
    double sampled_us, changed_us; /* when its latest task ended, and its speed last changed */
    double compute_us;             /* summed over its workers */
    double transfer_us;            /* spent waiting for data, likewise */
    double aside_us;               /* spent asleep for the submitting thread's sake, likewise */
};

struct incr_worker {
    int device;
    int cache, numa; /* cores with the same numbers share their last cache, and their memory */
    float lag;       /* running mean of log(its samples / its device's figure) */
    float pace;      /* its time over its device's: 1 until it is seen to differ */
    int samples;     /* behind `lag`, up to a cap */
};

/* The bus's own figures, which are only a prior. */
struct incr_link {
    double latency_us, us_per_byte;
};

enum {
    INCR_TRANSFER_MEMORY = 8
};

/* Observed transfer times over the link's figure. A busy bus adds time, which the planner accounts
 * for itself, so the figure stands unless all the recent ratios contradict it. */
struct incr_correction {
    float ratios[INCR_TRANSFER_MEMORY];
    /* The one among them that is nearest to 1, or 1 if they lie on both sides; at first 0. */
    float factor;
    uint32_t samples;
};

struct incr_node {
    bool remote;           /* an accelerator's own memory */
    int device;            /* that accelerator */
    double capacity_bytes; /* 0 if it is unknown */
    struct incr_correction correction;
};

struct incr_machine {
    int device_count, node_count, worker_count;
    uint32_t accelerators, cores;      /* masks of devices */
    uint32_t remote_nodes, core_nodes; /* and of the memories that are their own */
    struct incr_device devices[INCR_MAX_DEVICES];
    struct incr_node nodes[INCR_MAX_NODES];
    struct incr_link links[INCR_MAX_NODES][INCR_MAX_NODES]; /* [from][to] */
    struct incr_worker workers[INCR_MAX_WORKERS];
};

/* Both return the new index. The caller keeps within the limits above. */
int incr_machine_add_device(struct incr_machine *machine, int kind, int node, bool accelerator);
int incr_machine_add_worker(struct incr_machine *machine, int device);

/* The time to copy `bytes`, corrected by the transfers observed so far. Copies out of a device
 * mostly happen where nothing times them, so they share the correction of the copies in. */
static inline double incr_transfer_us(const struct incr_machine *machine, int from, int to,
                                      double bytes)
{
    const struct incr_link *link = &machine->links[from][to];
    const float factor = machine->nodes[machine->nodes[to].remote ? to : from].correction.factor;
    return link->latency_us + bytes * link->us_per_byte * (factor ? factor : 1);
}

/* A fetch to `node` took `ratio` times what incr_transfer_us() said. */
void incr_transfer_observe(struct incr_machine *machine, int node, double ratio);

/* A task took `ratio` times its device's figure on that worker; such ratios scatter by `spread`. */
void incr_worker_observe(struct incr_machine *machine, int number, double ratio, double spread);

#endif
