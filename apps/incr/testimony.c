#include "config.h"

#include "apps/incr/testimony.h"

#include "apps/common/error.h"
#include "apps/incr/places.h"
#include "scheduler/starpu/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *incr_testimony_open(void)
{
    char *path = incr_temporary_template();
    const int file = mkstemp(path);
    if (file >= 0) {
        close(file);
        return path;
    }
    incr_warn("cannot check which policy runs: %s: %s", path, strerror(errno));
    free(path);
    return NULL;
}

static struct incr_testimony parse_line(char *line, const char *policy)
{
    line[strcspn(line, "\n")] = '\0';
    const char *event = strsep(&line, " ");
    const char *name = strsep(&line, " ");
    if (strcmp(event, "declined") == 0)
        return (struct incr_testimony){.fate = INCR_POLICY_DECLINED};
    if (!name || strcmp(name, policy) != 0)
        return (struct incr_testimony){.fate = INCR_POLICY_NOT_STARTED};
    if (strcmp(event, "ran") != 0 || !line)
        return (struct incr_testimony){.fate = INCR_POLICY_GOT_NO_TASK};

    struct incr_testimony testimony = {.fate = INCR_POLICY_RAN};
    testimony.cpu_workers = (unsigned)strtoul(line, &line, 10);
    testimony.device_workers = (unsigned)strtoul(line, NULL, 10);
    return testimony;
}

static struct incr_testimony read_lines(FILE *file, const char *policy)
{
    const char *outer_path = getenv(INCR_WITNESS_VARIABLE);
    const int outer = outer_path ? open(outer_path, O_WRONLY | O_APPEND) : -1;
    struct incr_testimony furthest = {.fate = INCR_POLICY_NOT_STARTED};
    char line[256];
    while (fgets(line, sizeof line, file)) {
        if (outer >= 0)
            dprintf(outer, "%s", line);
        const struct incr_testimony testimony = parse_line(line, policy);
        if (testimony.fate > furthest.fate)
            furthest = testimony;
    }
    if (outer >= 0)
        close(outer);
    return furthest;
}

struct incr_testimony incr_testimony_close(char *path, const char *policy)
{
    struct incr_testimony testimony = {.fate = INCR_POLICY_UNWATCHED};
    FILE *file = path ? fopen(path, "r") : NULL;
    if (file) {
        testimony = read_lines(file, policy);
        fclose(file);
        unlink(path);
    }
    free(path);
    return testimony;
}

const char *incr_testimony_complaint(const struct incr_testimony *testimony)
{
    switch (testimony->fate) {
    case INCR_POLICY_NOT_STARTED:
        return "the program started no StarPU " INCR_STARPU_VERSION
               " on this machine, or StarPU chose another policy";
    case INCR_POLICY_DECLINED:
        return "the program uses another StarPU than the one this was built for";
    case INCR_POLICY_GOT_NO_TASK:
        return "the program had no task for it, or ties its tasks to workers or to contexts with "
               "their own policy";
    case INCR_POLICY_UNWATCHED:
    case INCR_POLICY_RAN:
        break;
    }
    return NULL;
}
