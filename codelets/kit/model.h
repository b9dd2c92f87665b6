/* History models for the kit's codelets, for the policies that need one. */
#ifndef INCR_KIT_MODEL_H
#define INCR_KIT_MODEL_H

#include <starpu.h>

/* The one model of that name, or NULL when memory runs out. StarPU uses a model until it shuts
 * down, which may be after the codelet has gone, so models last as long as the process. */
struct starpu_perfmodel *incr_model_named(const char *name);

#endif
