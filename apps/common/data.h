/* An application's one large array, pinned beside the work: while the program fills it. It is
 * unpinned likewise, while the program sums up. */
#ifndef INCR_COMMON_DATA_H
#define INCR_COMMON_DATA_H

#include <stddef.h>

/* As incr_allocate_bulk(), once StarPU runs. */
void *incr_data_allocate(size_t count, size_t item_bytes) __attribute__((returns_nonnull));
void incr_data_free(void *memory);

/* For runtime.c, before the first task and after StarPU's end. */
void incr_data_await_pinning(void);
void incr_data_start_unpinning(void);

#endif
