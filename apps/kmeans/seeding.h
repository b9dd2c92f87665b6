/* The centres that Lloyd's algorithm starts from: `clusters` rows, to be released by free(). */
#ifndef INCR_KMEANS_SEEDING_H
#define INCR_KMEANS_SEEDING_H

#include "apps/kmeans/points.h"

double *incr_seed_first(const struct incr_points *points, size_t clusters);

/* Greedy k-means++. The same seed gives the same centres on any number of cores. */
double *incr_seed_plus_plus(const struct incr_points *points, size_t clusters, uint64_t seed);

#endif
