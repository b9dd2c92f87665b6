/* Whether a clustering of points that were rounded to floats also holds for those in the file. */
#ifndef INCR_KMEANS_AUDIT_H
#define INCR_KMEANS_AUDIT_H

#include "apps/kmeans/clustering.h"

/* Reads the points again in double precision, if `always` or if their rounding could matter. Ends
 * the program, saying that double precision is needed, if a label or the inertia is wrong for
 * them. Every rank calls it. */
void incr_clustering_audit(const struct incr_clustering *clustering, struct incr_array *array,
                           bool always);

#endif
