/* Which codelets belong to a loop or a grid, whose users need other advice than a codelet's. */
#ifndef INCR_STARPU_MAKER_H
#define INCR_STARPU_MAKER_H

#include "scheduler/starpu/load.h"

#include <starpu.h>
#include <stdint.h>

enum incr_maker {
    INCR_MAKER_PROGRAM,
    INCR_MAKER_LOOP,
    INCR_MAKER_GRID
};

/* A private symbol, like those of speed.h. The codelet must be as its tasks will have it. */
INCR_EXPORT void incr_private_note_maker(const struct starpu_codelet *codelet,
                                         enum incr_maker maker);

/* Under the lock. "loop", "grid", or NULL for a codelet of the program's own. */
const char *incr_maker_name(uint64_t codelet_key);

#endif
