/* Runs Lloyd's algorithm as one self-sizing loop, repeated for each step. */
#ifndef INCR_KMEANS_SELF_SIZING_H
#define INCR_KMEANS_SELF_SIZING_H

#include "apps/common/runtime.h"
#include "apps/kmeans/clustering.h"

struct incr_run incr_run_self_sizing(struct incr_clustering *clustering);

#endif
