/* The series in a set of files: reports, and tables of device, kernel, size and seconds. */
#ifndef INCR_PREDICT_TIMINGS_H
#define INCR_PREDICT_TIMINGS_H

#include "apps/incr/predict/series.h"

#include <jansson.h>

struct incr_timings {
    size_t count;
    struct incr_series *series; /* in order of first appearance */
    json_t *places;             /* a hash table of their indices */
};

/* Ends the program if a file is bad, or if there is no measurement at all. */
struct incr_timings incr_timings_read(char *const *paths, size_t count);
void incr_timings_free(struct incr_timings *timings);

/* Copies the names. `unit` may be NULL. */
void incr_timings_add(struct incr_timings *timings, const char *device, const char *kernel,
                      const char *unit, struct incr_measurement measurement);

/* In table.c, which is built only with libcsv. */
void incr_timings_add_table(struct incr_timings *timings, const char *path);

#endif
