#include "apps/common/memory.h"

#include "apps/common/error.h"
#include "codelets/grid/free_memory.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static const double GIB = 1024.0 * 1024 * 1024;

void *incr_allocate(size_t count, size_t item_bytes)
{
    void *memory = calloc(count ? count : 1, item_bytes ? item_bytes : 1);
    if (!memory)
        incr_fail("out of memory for %zu items of %zu bytes", count, item_bytes);
    return memory;
}

void *incr_allocate_bulk(size_t count, size_t item_bytes)
{
    const size_t page_bytes = 2 << 20;
    const size_t bytes = (count * item_bytes / page_bytes + 1) * page_bytes;
    void *memory =
        (double)count * (double)item_bytes < 0x1p62 ? aligned_alloc(page_bytes, bytes) : NULL;
    if (!memory)
        incr_fail("out of memory for %zu items of %zu bytes", count, item_bytes);
    madvise(memory, bytes - page_bytes, MADV_HUGEPAGE);
    return memory;
}

void *incr_reallocate(void *memory, size_t count, size_t item_bytes)
{
    memory = reallocarray(memory, count ? count : 1, item_bytes);
    if (!memory)
        incr_fail("out of memory for %zu items of %zu bytes", count, item_bytes);
    return memory;
}

char *incr_format(const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    const int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        incr_fail("out of memory");
    return text;
}

void incr_require_memory(double bytes, const char *format, ...)
{
    const struct incr_free_memory memory = incr_free_memory();
    const double limit_bytes = fmin(memory.group_bytes, memory.process_bytes);
    if (bytes <= limit_bytes)
        return;
    char what[PATH_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(what, sizeof what, format, values);
    va_end(values);
    incr_fail("not enough memory for %s: %.2f GiB needed, %.2f GiB available", what, bytes / GIB,
              limit_bytes / GIB);
}
