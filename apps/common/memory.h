/* Allocation for programs: running out of memory ends the program with a message. */
#ifndef INCR_COMMON_MEMORY_H
#define INCR_COMMON_MEMORY_H

#include <stddef.h>

/* Zeroed memory, to be released by free(). */
void *incr_allocate(size_t count, size_t item_bytes) __attribute__((returns_nonnull));

/* Whole huge pages, not cleared, to be released by free(). */
void *incr_allocate_bulk(size_t count, size_t item_bytes) __attribute__((returns_nonnull));

/* As reallocarray(). */
void *incr_reallocate(void *memory, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));

/* A formatted string, to be released by free(). */
char *incr_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Fails unless `bytes` more fit in the memory that the machine, the control group and the address
 * space limit allow. Linux would grant them and kill the program later. The size is a double so
 * that a product of sizes cannot overflow. The format names the data: "%zu points". */
void incr_require_memory(double bytes, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
