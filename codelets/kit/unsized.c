/* The functions that programs of release 0.1.0 call, which pass no size with their spec. */
#include <starpu_incremental.h>

#include "codelets/kit/spec.h"

int unsized_codelet_create(const struct incr_codelet_spec *spec, struct starpu_codelet **codelet)
    INCR_EXPORTED_AS(incr_codelet_create);

int unsized_codelet_create(const struct incr_codelet_spec *spec, struct starpu_codelet **codelet)
{
    return incr_codelet_create_sized(spec, INCR_BYTES_THROUGH(struct incr_codelet_spec, warm_up),
                                     codelet);
}

int unsized_loop_create(const struct incr_loop_spec *spec, struct incr_loop **loop)
    INCR_EXPORTED_AS(incr_loop_create);

int unsized_loop_create(const struct incr_loop_spec *spec, struct incr_loop **loop)
{
    return incr_loop_create_sized(spec, INCR_BYTES_THROUGH(struct incr_loop_spec, warm_up), loop);
}

int unsized_for(const struct incr_loop_spec *spec) INCR_EXPORTED_AS(incr_for);

int unsized_for(const struct incr_loop_spec *spec)
{
    return incr_for_sized(spec, INCR_BYTES_THROUGH(struct incr_loop_spec, warm_up));
}
