#include "apps/common/memory.h"

#include "apps/common/error.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const double GIB = 1024.0 * 1024 * 1024;

void *incr_allocate(size_t count, size_t item_bytes)
{
    void *memory = calloc(count ? count : 1, item_bytes ? item_bytes : 1);
    if (!memory)
        incr_fail("out of memory for %zu items of %zu bytes", count, item_bytes);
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

/* What follows `prefix` on the first line of the file that starts with it, or NULL. */
static char *read_field(const char *path, const char *prefix, char line[PATH_MAX])
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *field = NULL;
    while (!field && fgets(line, PATH_MAX, file))
        if (strncmp(line, prefix, strlen(prefix)) == 0)
            field = line + strlen(prefix);
    fclose(file);
    if (field)
        field[strcspn(field, "\n")] = '\0';
    return field;
}

/* The number that follows `prefix` in the file. A missing one, or "max", is no limit. */
static double read_limit(const char *path, const char *prefix)
{
    char line[PATH_MAX];
    const char *field = read_field(path, prefix, line);
    const double limit = field ? strtod(field, NULL) : 0;
    return limit > 0 ? limit : INFINITY;
}

/* Containers and batch systems put their limit on our control group or on one above it. */
static double control_group_limit_bytes(void)
{
    char line[PATH_MAX];
    char *group = read_field("/proc/self/cgroup", "0::", line);
    double limit_bytes = INFINITY;
    while (group) {
        char *path = incr_format("/sys/fs/cgroup%s/memory.max", group);
        limit_bytes = fmin(limit_bytes, read_limit(path, ""));
        free(path);
        char *last_slash = strrchr(group, '/');
        if (!last_slash)
            break;
        *last_slash = '\0';
    }
    return limit_bytes;
}

static double available_bytes(void)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    bytes = fmin(bytes, 1024 * read_limit("/proc/meminfo", "MemAvailable:"));
    bytes = fmin(bytes, control_group_limit_bytes());
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0)
        bytes = fmin(bytes, (double)address_space.rlim_cur);
    return bytes;
}

void incr_require_memory(double bytes, const char *format, ...)
{
    const double limit_bytes = available_bytes();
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
