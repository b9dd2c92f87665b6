/* A finished clustering, in the units of the input. */
#ifndef INCR_KMEANS_RESULTS_H
#define INCR_KMEANS_RESULTS_H

#include "apps/common/output.h"
#include "apps/kmeans/starts.h"

#include <jansson.h>

/* Every rank calls these together. The first two accept a NULL output, as all ranks but 0 have,
 * and leave it to the caller to commit. */
void incr_write_labels(const struct incr_clustering *clustering, struct incr_output *output);
void incr_write_centres(const struct incr_clustering *clustering, struct incr_output *output);

/* The application's own fields of the result. Warns of empty clusters. */
json_t *incr_summarise_clustering(const struct incr_outcome *outcome);

#endif
