/* Measured times of one kernel on one device, and what they say about another size. */
#ifndef INCR_PREDICT_SERIES_H
#define INCR_PREDICT_SERIES_H

#include <stddef.h>

struct incr_measurement {
    double size, seconds; /* both above 0 */
    double uncertainty;   /* relative; 0 if unknown */
};

struct incr_series {
    char *device, *kernel;
    char *unit; /* of the sizes, in a report; NULL in a table, where they may be a matrix's side */
    size_t count;
    struct incr_measurement *measurements;
};

struct incr_prediction {
    double seconds;
    double low_seconds, high_seconds; /* meant to hold the truth at least 9 times in 10 */
    double power;                     /* the time grows as the size to this power */
    const char *doubt;                /* why the interval was widened or the time is odd, or NULL */
};

/* Needs one measurement or more, and sorts them. */
struct incr_prediction incr_series_predict(struct incr_series *series, double size);

#endif
