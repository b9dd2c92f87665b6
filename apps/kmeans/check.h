#ifndef INCR_KMEANS_CHECK_H
#define INCR_KMEANS_CHECK_H

#include "apps/kmeans/clustering.h"

/* Repeats every step of a run that kept its history, in plain serial code. Ends the program if a
 * centre or a final label differs by more than rounding can explain. */
void incr_clustering_check(const struct incr_clustering *clustering);

#endif
