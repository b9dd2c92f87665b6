/* A file that all of a grid's ranks write, and that gets its name only once it is whole. */
#ifndef INCR_GRID_DRAFT_H
#define INCR_GRID_DRAFT_H

#include "codelets/grid/team.h"
#include "scheduler/file/file.h"

#include <string.h>

/* The first thing that went wrong with a file on this rank. Nothing is read or written after it. */
struct incr_problem {
    int status;
    char text[256];
};

/* Each keeps an earlier problem. The second takes errno's, unless the call has succeeded. */
void incr_problem_note(struct incr_problem *problem, int error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void incr_problem_check(struct incr_problem *problem, bool has_succeeded);

struct incr_draft {
    const struct incr_team *team;
    struct incr_problem problem;
    char path[PATH_MAX];   /* empty if there is none */
    int descriptor;        /* each rank's own, or -1 */
    struct incr_file file; /* on rank 0 */
};

/* Every rank calls both, with `team` set. Only rank 0's `path` counts. The first returns whether
 * no rank has a problem. */
bool incr_draft_begin(struct incr_draft *draft, const char *path);

/* ROMIO takes what comes before a colon for a kind of file system, and Open MPI 4 overruns a buffer
 * on a long path. */
static inline bool incr_draft_suits_mpi(const struct incr_draft *draft)
{
    return !strchr(draft->path, ':') && strlen(draft->path) < 230;
}

/* Gives the file its name if no rank has had a problem. Otherwise returns the first one's status,
 * after the message "cannot ACTION PATH: ...". */
int incr_draft_end(struct incr_draft *draft, const char *action, const char *path);

#endif
