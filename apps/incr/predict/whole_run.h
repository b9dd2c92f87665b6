/* Predicts a whole run from the reports of smaller ones. */
#ifndef INCR_PREDICT_WHOLE_RUN_H
#define INCR_PREDICT_WHOLE_RUN_H

#include <jansson.h>

struct incr_run_question {
    char *const *paths;
    size_t path_count;
    const char *devices;       /* "cpu:8,opencl0", or NULL for a choice of sets */
    const double *run_sizes;   /* the problem size of each report, or NULL */
    const double *run_seconds; /* replaces each report's own length, or NULL */
    double size;               /* like `run_sizes`, or else a multiple of the largest run */
};

/* Appends a prediction for each set of devices. Ends the program on bad input. */
void incr_predict_runs(const struct incr_run_question *question, json_t *predictions);

#endif
