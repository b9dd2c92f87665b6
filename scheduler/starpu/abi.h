/* Whether the StarPU in this process is the one we were compiled for. The layout of tasks and
 * codelets changes with StarPU's version and configure options, so nothing of StarPU's may be
 * touched before one of these checks has passed. */
#ifndef INCR_STARPU_ABI_H
#define INCR_STARPU_ABI_H

#include <stdbool.h>

/* `caller` is an address inside the StarPU that is asking for a policy. On a mismatch, prints the
 * cause and the command that mends it, once, and returns false. */
bool incr_abi_matches(const void *caller);

/* For a constructor. Gives the same message if a second StarPU is loaded beside ours: the
 * program's may be one that never asks for a policy. */
void incr_abi_warn_early(void);

#endif
