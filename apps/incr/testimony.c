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
    const char *event = strsep(&line, " \n"), *name = strsep(&line, " \n");
    if (strcmp(event, "declined") == 0)
        return (struct incr_testimony){.fate = INCR_POLICY_DECLINED};
    if (!name || strcmp(name, policy) != 0)
        return (struct incr_testimony){.fate = INCR_POLICY_NOT_STARTED};
    if (strcmp(event, "ran") != 0 || !line)
        return (struct incr_testimony){.fate = INCR_POLICY_GOT_NO_TASK};
    const unsigned cpus = (unsigned)strtoul(line, &line, 10);
    return (struct incr_testimony){INCR_POLICY_RAN, cpus, (unsigned)strtoul(line, NULL, 10)};
}

struct incr_testimony incr_testimony_close(char *path, const char *policy)
{
    const char *outer_path = getenv(INCR_WITNESS_VARIABLE);
    const int outer = outer_path ? open(outer_path, O_WRONLY | O_APPEND) : -1;
    FILE *file = path ? fopen(path, "re") : NULL;
    struct incr_testimony furthest = {file ? INCR_POLICY_NOT_STARTED : INCR_POLICY_UNWATCHED, 0, 0};
    for (char line[256]; file && fgets(line, sizeof line, file);) {
        if (outer >= 0)
            dprintf(outer, "%s", line);
        const struct incr_testimony testimony = parse_line(line, policy);
        furthest = testimony.fate > furthest.fate ? testimony : furthest;
    }
    if (outer >= 0)
        close(outer);
    if (file && fclose(file) == 0)
        unlink(path);
    free(path);
    return furthest;
}

const char *incr_testimony_complaint(const struct incr_testimony *testimony)
{
    static const char *const complaints[INCR_POLICY_RAN + 1] = {
        [INCR_POLICY_NOT_STARTED] = "the program started no StarPU " INCR_STARPU_VERSION
                                    " on this machine, or StarPU chose another policy",
        [INCR_POLICY_DECLINED] = "the program uses another StarPU than the one this was built for",
        [INCR_POLICY_GOT_NO_TASK] = "the program had no task for it, or ties its tasks to workers "
                                    "or to contexts with their own policy"};
    return complaints[testimony->fate];
}
