/* All that the policy has learned: codelets, their classes of size, and each device's figures.
 * Nothing here locks: the caller serialises every call. */
#ifndef INCR_ESTIMATE_KNOWLEDGE_H
#define INCR_ESTIMATE_KNOWLEDGE_H

#include "scheduler/estimate/average.h"
#include "scheduler/estimate/fit.h"
#include "scheduler/estimate/journal.h"
#include "scheduler/estimate/machine.h"

#include <stddef.h>

enum {
    INCR_MAX_CODELETS = 1024,
    INCR_MAX_CLASSES = 4096,
    INCR_MAX_IMPLEMENTATIONS = 8
};

enum incr_unit {
    INCR_UNIT_BYTES,
    INCR_UNIT_FLOPS,
    INCR_UNIT_SIZE_BASE
};

/* Why a device last declined a codelet's task. */
enum incr_refusal {
    INCR_REFUSAL_NONE,
    INCR_REFUSAL_SLOW,      /* another device would finish it sooner */
    INCR_REFUSAL_TRANSFERS, /* moving the data costs more than the device gains */
    INCR_REFUSAL_UNTRIED,   /* a probe could cost more than it could gain */
    INCR_REFUSAL_RESERVED,  /* the last free cores wait for tasks that need them more */
};

/* What one device did for one codelet. */
struct incr_usage {
    double move_us_per_byte; /* of its operands: what bringing the missing ones has lately cost */
    double sampled_us;       /* when its latest task there ended */
    uint8_t failed_retries;  /* in a row */
    uint64_t tasks, probes;
    double work, compute_us;
    double transfer_us; /* spent waiting for data */
    double fetch_us;    /* spent fetching it, whether or not the device had to wait */
    double noted_us;    /* when it last entered the journal */
    enum incr_refusal refusal;
    bool eligible;
};

/* Counts the samples that others borrow from. Those others are redone when `number` rises, which it
 * does ever more rarely, so that their cost does not grow with the square of the classes. */
struct incr_epoch {
    uint64_t number, news, due;
};

/* A codelet's time on one device as a function of work, for the sizes not yet measured there. */
struct incr_size_model {
    struct incr_fit fit;
    uint64_t epoch;   /* stands for the samples that it was fitted to, and the trust in them */
    uint64_t octaves; /* a mask of those measured; 0 if none is */
};

struct incr_codelet {
    uint64_t key;
    char *name;
    const void *function; /* its first kernel, if it has no name of its own */
    int index;
    int implementations;
    struct incr_epoch epoch;
    struct incr_class *classes;     /* a list, the newest first */
    const struct incr_class *first; /* its last entry */
    struct incr_size_model *sizes;  /* by device, in the unit of `first` */
    struct incr_usage usage[];      /* by device */
};

/* The samples of one class on one device with one implementation. */
struct incr_cell {
    struct incr_average rate; /* microseconds for a unit of work */
    double sampled_us;        /* when the latest sample ended */
    double work, time_us;     /* plain sums over `tasks` */
    uint64_t tasks;
    int running;
};

enum incr_basis {
    INCR_BASIS_GUESS,
    INCR_BASIS_BORROWED, /* from another size, device or codelet */
    INCR_BASIS_MEASURED,
};

/* What to expect of one class on one device. */
struct incr_forecast {
    double us_per_work;
    double overdue_us_per_work; /* a floor, from a first task that is still running */
    float doubt;                /* a task may well take this many times longer */
    enum incr_basis basis;
    int implementation; /* the fastest so far */
};

/* The tasks of one codelet whose work lies within half an octave, and has the same shape. */
struct incr_class {
    struct incr_codelet *codelet;
    struct incr_class *next;
    int index;
    enum incr_unit unit;
    int bin;
    uint32_t shape;
    double work;                      /* of its first task */
    double bytes;                     /* of that task's operands */
    uint64_t epoch;                   /* behind `forecasts`: the knowledge's plus the codelet's */
    struct incr_cell *cells;          /* see incr_cell_of() */
    struct incr_forecast forecasts[]; /* by device; see incr_forecasts_of() */
};

/* What the latest classes say about a core that has not run a codelet. 0 means unknown. */
struct incr_experience {
    uint64_t epoch;
    double us_per_flop; /* the best that a core has done */
    double speedup;     /* an accelerator's over a core, in geometric mean */
};

struct incr_knowledge {
    struct incr_machine machine;
    struct incr_journal journal;
    struct incr_meter *meter; /* NULL unless there will be a report; its maker frees it */
    struct incr_codelet *codelets[INCR_MAX_CODELETS];
    struct incr_class *classes[INCR_MAX_CLASSES];
    int codelet_count, class_count;
    uint16_t codelet_slots[2 * INCR_MAX_CODELETS]; /* a hash table of indices plus one */
    size_t bytes;                                  /* allocated for codelets and classes */
    struct incr_epoch epoch;
    struct incr_experience experience;
    uint64_t surprises; /* rises when a figure has jumped, or has replaced a guess */
    uint64_t untimed;   /* tasks that ended without a sample */
    double latest_us;   /* when the last sample ended */
    double backlog_us;  /* how long some ready task had no worker; only the report reads it */
    double emptied_us;  /* when that last ceased */
};

/* What tells one task's cost from another's. */
struct incr_signature {
    uint64_t codelet_key;
    char *name;           /* copied; NULL if there is none */
    const void *function; /* its first kernel */
    int implementations;
    enum incr_unit unit;
    double work;         /* at least 1 */
    double bytes;        /* of the operands */
    uint32_t shape;      /* a hash of the operands' dimensions, or the program's own footprint */
    bool declared_shape; /* the latter, which tells tasks apart whatever their work */
};

/* Returns NULL without memory. Describe `machine` fully before asking for a class. */
struct incr_knowledge *incr_knowledge_create(void);
void incr_knowledge_destroy(struct incr_knowledge *knowledge);

/* Finds or adds the class. Once the tables are full, tasks join the nearest class there is, and
 * new codelets share one entry. Returns NULL only without memory. */
struct incr_class *incr_class_of(struct incr_knowledge *knowledge,
                                 const struct incr_signature *signature);

/* Returns NULL for a codelet that was never seen. */
struct incr_codelet *incr_codelet_find(const struct incr_knowledge *knowledge, uint64_t key);

static inline struct incr_cell *incr_cell_of(const struct incr_class *class, int device,
                                             int implementation)
{
    const int count = class->codelet->implementations;
    return &class->cells[device * count + (implementation < count ? implementation : count - 1)];
}

#endif
