#ifndef INCR_KMEANS_CHECK_H
#define INCR_KMEANS_CHECK_H

#include "apps/kmeans/clustering.h"

/* Repeats every step of a run that kept its history, in plain serial code. Ends the program if a
 * centre or a final label differs by more than rounding can explain. */
void incr_clustering_check(const struct incr_clustering *clustering);

/* For points that were rounded to floats: reads them again in double precision, if `always` or if
 * their rounding could matter. Ends the program, saying that double precision is needed, if a label
 * or the inertia is wrong for them. Every rank calls it. */
void incr_clustering_audit(const struct incr_clustering *clustering, struct incr_array *array,
                           bool always);

#endif
