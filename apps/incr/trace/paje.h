/* Turns StarPU's Paje trace into ours: with names mended, and with what the policy learned. */
#ifndef INCR_TRACE_PAJE_H
#define INCR_TRACE_PAJE_H

#include "apps/incr/trace/decisions.h"

struct incr_paje_counts {
    size_t tasks;   /* that the trace shows, StarPU's own included */
    size_t reports; /* whose process was found in the trace */
};

/* Rewrites the file in place. Errors end the program. */
struct incr_paje_counts incr_paje_annotate(const char *path, const struct incr_decisions *ranks,
                                           size_t rank_count);

#endif
