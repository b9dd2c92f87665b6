/* A finished run, and the figures that both the summary and the JSON report derive from it. */
#ifndef INCR_REPORT_RUN_H
#define INCR_REPORT_RUN_H

#include "scheduler/estimate/knowledge.h"

struct incr_label {
    char kind[16];   /* "cpu", "opencl", "cuda", ... */
    int number;      /* StarPU's number of an accelerator; the cores count from 0 */
    char name[32];   /* "cpu", "opencl0", ... */
    char model[128]; /* the maker's name for it */
};

struct incr_crowding {
    double preempted; /* the share of its workers' time in which other threads had their cores */
    bool shares_core; /* StarPU bound one of them to the core of another worker */
};

struct incr_run {
    const struct incr_knowledge *knowledge;
    double started_us; /* the first task's submission, on StarPU's clock */
    double after_us;   /* from the end of the last task to the shutdown */
    double program_us; /* that the thread which started StarPU surely computed while tasks ran */
    const char *host;
    int rank; /* -1 without an MPI launcher */
    int starpu_version[3];
    bool cleaner_off;
    bool results_leave; /* the program sent results home while tasks ran */
    struct incr_label labels[INCR_MAX_DEVICES];
    struct incr_crowding crowding[INCR_MAX_DEVICES];
    double moved_bytes[INCR_MAX_NODES][INCR_MAX_NODES]; /* [from][to], until the shutdown */
    const char *(*maker_of)(uint64_t codelet_key);
    const struct incr_limit *limit; /* NULL if it is not known */
};

/* One codelet on one device. */
struct incr_row {
    const struct incr_usage *usage;
    double share;         /* of the codelet's work */
    double learned_us;    /* for a task of the codelet's commonest size; 0 if never measured */
    double uncertainty;   /* of that, relative */
    const char *left_out; /* why the device was only tried, or NULL */
};

struct incr_row incr_row_of(const struct incr_run *run, const struct incr_codelet *codelet,
                            int device);

uint64_t incr_codelet_tasks(const struct incr_run *run, const struct incr_codelet *codelet);
uint64_t incr_run_tasks(const struct incr_run *run);

/* From the first submission to the end of the last task. */
double incr_run_elapsed_us(const struct incr_run *run);

/* The device's workers that had a task, on average. */
double incr_cores_of_use(const struct incr_run *run, int device);

/* Summed over the device's workers. */
double incr_device_idle_us(const struct incr_run *run, int device);

/* The time that the device is expected to need for a task of the size that holds most of the
 * codelet's work; 0 if it ran none. */
double incr_typical_us(const struct incr_run *run, const struct incr_codelet *codelet, int device,
                       double *uncertainty);

/* The class that most of the codelet's tasks fall in. */
const struct incr_class *incr_commonest_class(const struct incr_run *run,
                                              const struct incr_codelet *codelet);

#endif
