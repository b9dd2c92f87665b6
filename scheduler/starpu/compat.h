/* What StarPU 1.4 offers and 1.3 does not. */
#ifndef INCR_STARPU_COMPAT_H
#define INCR_STARPU_COMPAT_H

#include <starpu.h>
#include <stdbool.h>

bool incr_task_failed(const struct starpu_task *task);

/* Under the lock. A number that we keep with a data handle: 0 until it is set. */
uint32_t incr_data_tag(starpu_data_handle_t handle);
void incr_data_set_tag(starpu_data_handle_t handle, uint32_t tag);

#endif
