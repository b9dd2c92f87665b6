#include "codelets/grid/free_memory.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* What follows `key` on the first line of the file that has it, or NULL. */
static char *read_field(const char *path, const char *key, char line[PATH_MAX])
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *field = NULL;
    while (!field && fgets(line, PATH_MAX, file))
        field = strstr(line, key);
    fclose(file);
    if (!field)
        return NULL;
    field[strcspn(field, "\n")] = '\0';
    return field + strlen(key);
}

/* The number that follows `key`. A missing one, or "max", gives `otherwise`. */
static double read_number(const char *folder, const char *name, const char *key, double otherwise)
{
    char path[2 * PATH_MAX], line[PATH_MAX], *end = NULL;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    const char *field = read_field(path, key, line);
    const double number = field ? (double)strtoull(field, &end, 10) : 0;
    return end == field ? otherwise : number;
}

/* The limit may be on our control group or on one above it. Cached files make way, so they count
 * as free. */
static double free_in_groups(const char *key, const char *root, const char *limit, const char *used)
{
    char line[PATH_MAX], folder[PATH_MAX + 32];
    char *group = read_field("/proc/self/cgroup", key, line);
    double bytes = INFINITY;
    while (group) {
        snprintf(folder, sizeof folder, "%s%s", root, group);
        bytes = fmin(bytes, read_number(folder, limit, "", INFINITY) -
                                read_number(folder, "memory.stat", used, 0));
        char *last_slash = strrchr(group, '/');
        if (!last_slash)
            break;
        *last_slash = '\0';
    }
    return bytes;
}

struct incr_free_memory incr_free_memory(void)
{
    struct incr_free_memory memory = {
        .machine_bytes = 1024 * read_number("/proc", "meminfo", "MemAvailable:", INFINITY),
        .group_bytes = fmin(free_in_groups("0::", "/sys/fs/cgroup", "memory.max", "anon "),
                            free_in_groups(":memory:", "/sys/fs/cgroup/memory",
                                           "memory.limit_in_bytes", "total_rss ")),
        .process_bytes = INFINITY,
    };
    memory.group_bytes = fmax(0, fmin(memory.group_bytes, memory.machine_bytes));
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        memory.process_bytes = fmax(
            0, (double)limit.rlim_cur - 1024 * read_number("/proc/self", "status", "VmSize:", 0));
    return memory;
}
