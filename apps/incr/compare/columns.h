/* The contenders: what each one runs with, and how it has fared. */
#ifndef INCR_COMPARE_COLUMNS_H
#define INCR_COMPARE_COLUMNS_H

#include "apps/incr/compare/samples.h"
#include "apps/incr/environment.h"

#include <stdbool.h>

#define INCR_DEFAULT_COLUMNS                                                                       \
    "cpus,all-cores,device,eager,lws,dmdas-first,dmdas,modular-heft-prio,incremental"

enum incr_workers {
    INCR_WORKERS_ALL,
    INCR_WORKERS_CPUS,      /* as many as with the devices, whose drivers take a core each */
    INCR_WORKERS_ALL_CORES, /* CPU workers on the drivers' cores too */
    INCR_WORKERS_DEVICES,
};

enum incr_status {
    INCR_STATUS_OK,
    INCR_STATUS_SKIPPED,
    INCR_STATUS_STOPPED, /* at the cutoff */
    INCR_STATUS_HUNG,    /* at the timeout */
    INCR_STATUS_FAILED,
    INCR_STATUS_DID_NOT_RUN, /* another policy did, or other workers */
    INCR_STATUS_NO_FIGURE,
};

struct incr_column {
    const char *name;        /* as the user wrote it, variables included */
    const char *assignments; /* that part of it, or ""; columns that agree in it share models */
    char policy[64];
    enum incr_workers workers;
    bool calibrated;
    struct incr_environment variables;

    enum incr_status status;
    char note[512];  /* the reason for the status, or a caveat; may be empty */
    bool outclassed; /* so far behind the best that it is not repeated */
    unsigned cpu_workers, device_workers;
    struct incr_samples figures;
    struct incr_samples process_s;
};

/* Cuts `list` into the names. A bad list is a usage error. */
struct incr_column *incr_columns_parse(char *list, size_t *count);

void incr_columns_free(struct incr_column *columns, size_t count);

/* Adds what selects the column's policy and workers. `hybrid_cpus` is the number of CPU workers
 * that the program has beside its devices, or 0 if that is not known. */
void incr_column_select(const struct incr_column *column, unsigned hybrid_cpus,
                        struct incr_environment *environment);

/* Sets the status and the note, which may quote the former note. */
void incr_column_mark(struct incr_column *column, enum incr_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool incr_column_has_result(const struct incr_column *column);

#endif
