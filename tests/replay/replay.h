/* A simulated runtime that drives a planner with a fake clock. It imitates what matters of StarPU:
 * sequential consistency, workers that sleep until woken, accelerators with a pipeline of two, and
 * the memories and links of bus.h. It aborts if the planner breaks a rule. */
#ifndef INCR_TESTS_REPLAY_H
#define INCR_TESTS_REPLAY_H

#include "scheduler/place/planner.h"

enum {
    REPLAY_OPERANDS = 4,
    REPLAY_WORKERS = 272,
    REPLAY_NODES = 9
};

struct replay;

struct replay_operand {
    int datum; /* from replay_datum(); 0 ends the list */
    bool writes;
    bool overwrites; /* it writes without reading */
    bool last_write; /* set by the replay */
};

struct replay_task {
    int codelet;
    double flops; /* 0 to be sized by bytes */
    double cost;  /* for the cost function alone: the planner never sees it */
    int priority;
    int implementations; /* 0 means 1 */
    uint64_t excluded;   /* a mask of workers, among the first 64, that cannot run it */
    bool cores_only;
    int follows;        /* it is declared to depend on the task so many before it; 0 for none */
    bool after_barrier; /* it is submitted once all before it have ended */
    bool after_gate; /* it, and all later ones, wait for those before it, unseen by the planner */
    struct replay_operand operands[REPLAY_OPERANDS];

    /* Results. */
    int runs, worker, implementation;
    double start_us, end_us;
};

/* The true time of a task that starts now. `task->worker` and `task->implementation` are set. */
typedef double replay_cost(const struct replay *replay, const struct replay_task *task,
                           double now_us);

struct replay {
    struct incr_knowledge *knowledge;
    replay_cost *cost_us;
    const void *context;     /* for `cost_us` */
    double bus_bytes_per_us; /* the truth; the planner is told `advertised_bytes_per_us` */
    double advertised_bytes_per_us;
    double host_bytes_per_us; /* for all links together; 0 for that of one */
    double peer_bytes_per_us; /* between accelerators; likewise */
    int peer_crossings;       /* how often such a copy crosses the shared bus */
    double allocation_us;     /* for a large buffer on an accelerator */
    double submit_us;         /* the program's time for each task */
    bool wont_use;            /* it sends each result home after its last write */
    int window_gap;           /* a full window opens again with this many places more */
    int window;               /* the most unfinished tasks; 0 for no limit */
    double push_us;   /* what the clock has gained by the time the planner hears of a ready task */
    double poll_us;   /* idle workers ask again this often; 0 if they sleep until woken */
    uint64_t stalled; /* a mask of workers that ask for no task ... */
    double stalled_from_us, stalled_to_us; /* ... between these times */
    struct replay_task *tasks;
    int task_count, datum_count;
    double *datum_bytes;
    double moved_bytes; /* a result */
};

/* A machine with no device yet, and a bus of 6 GB/s. */
struct replay *replay_create(replay_cost *cost_us, const void *context);
void replay_destroy(struct replay *replay);

/* Each returns the device's index. An accelerator that shares memory has no node of its own. */
int replay_cores(struct replay *replay, int count);
int replay_accelerator(struct replay *replay, bool shares_memory);

int replay_datum(struct replay *replay, double bytes);
void replay_submit(struct replay *replay, struct replay_task task);

/* Runs everything submitted. Returns the time until all results are back in main memory. */
double replay_run(struct replay *replay);

int replay_device_of(const struct replay *replay, const struct replay_task *task);
int replay_tasks_on(const struct replay *replay, int device);

/* A repeatable number in [0, 1). */
double replay_random(uint64_t *state);

#endif
