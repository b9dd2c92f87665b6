/* The one reader of the policy's JSON report. docs/report.md defines the fields. */
#ifndef INCR_REPORTS_REPORT_H
#define INCR_REPORTS_REPORT_H

#include "scheduler/report/causes.h"

#include <jansson.h>
#include <stdbool.h>

struct incr_report_device {
    const char *name, *kind, *model;
    int number, workers;
    double compute_us, transfer_us, overhead_us, preempted;
    int shares_core;
};

struct incr_report_size {
    double size, tasks, learned_us, uncertainty;
    const char *unit;
};

/* One codelet on one device. All zero if the device never heard of it. */
struct incr_report_row {
    double tasks, probes;
    double mean_us, transfer_us, fetch_us; /* for one task */
    double learned_us, uncertainty;        /* 0 if never measured */
    double work;                           /* the sum of its tasks' sizes */
    double warm_up_us;                     /* what an accelerator's first task took beyond usual */
    const char *left_out;
    size_t size_count;
    struct incr_report_size *sizes;
    /* The size to show: that of most of the codelet's work, or if the device ran none of it, of
     * most of the device's own. All zero if it ran nothing. */
    struct incr_report_size typical;
};

struct incr_report_codelet {
    const char *name, *unit;
    const char *maker; /* "loop", "grid" or NULL */
    int id;
    double size;
    double path_us;                       /* its part of the critical path */
    struct incr_report_row *rows;         /* by device */
    struct incr_report_codelet *namesake; /* the next with this name, or NULL */
};

enum incr_event {
    INCR_EVENT_ESTIMATE,
    INCR_EVENT_PROBE,
    INCR_EVENT_CHANGE,
    INCR_EVENT_LEFT_OUT,
    INCR_EVENT_COUNT
};

struct incr_report_note {
    double at_us;
    enum incr_event event;
    size_t codelet, device; /* indices */
    double size;            /* of the task that had just ended */
    double work_per_us;     /* the learned speed of one worker; 0 for a device left out */
    double uncertainty;
};

struct incr_report_limits {
    bool known; /* or else see limits.h */
    int rank;   /* whose they are, or -1 */
    enum incr_cause cause;
    double bound_us, work_us, path_us, links_us, unsent_us;
    double above_us[INCR_CAUSE_COUNT];
    const char *linked_by; /* what makes most of the critical path, or NULL */
    double chain_tasks, chain_bytes;
    double moved_bytes;
    double slowdown; /* of the busiest link */
    json_t *source;  /* the report's own `limits` */
};

struct incr_report {
    const char *path, *host, *starpu_version;
    int rank; /* -1 without an MPI launcher */
    bool cleaner;
    double tasks, elapsed_us, backlog_us, program_us;
    double compute_us, work; /* of all devices, and of all codelets */
    size_t device_count, codelet_count, note_count;
    struct incr_report_device *devices;
    struct incr_report_codelet *codelets;
    struct incr_report_note *notes;
    struct incr_report_limits limits;
    json_t *places;  /* by name, the first codelet's index; NULL once ranks are merged */
    json_t *strings; /* owns every string above but `path` */
};

/* Each ends the program, with the reason, unless it gets whole reports of a format it knows. */
struct incr_report incr_report_read(const char *path);
struct incr_report *incr_reports_read(char *const *paths, size_t count);

/* json_unpack(), for the reader of one `part`. An error or a negative number ends the program. */
void incr_report_unpack(const struct incr_report *report, const char *part, json_t *object,
                        const char *format, ...);

void incr_report_free(struct incr_report *report);
void incr_reports_free(struct incr_report *reports, size_t count);

/* Whether the file starts as a report does. A pipe is not looked into. */
bool incr_looks_like_report(const char *path);

/* Returns `device_count` if it has none of that name. */
size_t incr_report_device(const struct incr_report *report, const char *name);

/* NULL if it has none with that id. */
struct incr_report_codelet *incr_report_codelet(const struct incr_report *report, int id);

/* The first with that name, or NULL. */
struct incr_report_codelet *incr_report_named(const struct incr_report *report, const char *name);

const char *incr_event_name(enum incr_event event);

bool incr_is_accelerator(const struct incr_report_device *device);

/* Whether the codelet has an implementation that the row's device could run. */
bool incr_row_is_eligible(const struct incr_report_row *row);

/* Whether a time for one size of task, scaled, may stand for the other's. */
bool incr_sizes_are_alike(double size, double other);

/* Sets each row's `typical`. */
void incr_choose_typical_sizes(struct incr_report_codelet *codelet, size_t device_count);

/* Whether the note is of the estimate for its row's typical size. */
bool incr_note_is_typical(const struct incr_report *report, const struct incr_report_note *note);

/* Makes the row's learned time, which was for `old_size`, that for `size`. */
void incr_row_rebase(struct incr_report_row *row, double old_size, double size);

/* The sum of its tasks' sizes. */
double incr_codelet_work(const struct incr_report *report,
                         const struct incr_report_codelet *codelet);

/* The time that all workers spent in the codelet's tasks. */
double incr_codelet_compute_us(const struct incr_report *report,
                               const struct incr_report_codelet *codelet);

/* The indices of all codelets, the one with the most time first. To be released by free(). */
size_t *incr_codelets_by_time(const struct incr_report *report);

#endif
