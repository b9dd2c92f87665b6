/* A file that all of a grid's ranks write, through MPI-IO if there are several. It gets its name
 * only once it is whole. */
#ifndef INCR_GRID_DRAFT_H
#define INCR_GRID_DRAFT_H

#include "codelets/grid/team.h"
#include "scheduler/file/file.h"

#include <sys/types.h>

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
    bool uses_mpi;
    int mpi_file; /* from MPI_File_c2f() */
};

/* Every rank calls this, with `team` set, and then incr_draft_end(). Only rank 0's `path` counts.
 * Returns whether no rank has a problem. */
bool incr_draft_begin(struct incr_draft *draft, const char *path);

/* A rank calls these alone. They do nothing after a problem. The second sends what it has written
 * from its machine's cache to the disk. */
void incr_draft_write(struct incr_draft *draft, const void *bytes, size_t count, off_t start);
void incr_draft_flush(struct incr_draft *draft);

/* Gives the file its name if no rank has had a problem. Otherwise returns the first one's status,
 * after the message "cannot ACTION PATH: ...". */
int incr_draft_end(struct incr_draft *draft, const char *action, const char *path);

#endif
