/* What an MPI launcher tells a process before MPI has started. */
#ifndef INCR_GRID_LAUNCHER_H
#define INCR_GRID_LAUNCHER_H

#include <stdbool.h>
#include <stdlib.h>

/* The process's rank as text, or NULL without a launcher. SLURM_PROCID is no sign of one: a batch
 * script has it too, and `srun --mpi=...` sets one of these. */
static inline const char *incr_launcher_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
    const char *rank = NULL;
    for (size_t i = 0; !rank && i < sizeof names / sizeof *names; i++)
        rank = getenv(names[i]);
    return rank;
}

static inline long incr_launcher_number(const char *text)
{
    return text ? strtol(text, NULL, 10) : 0;
}

/* Whether the launcher started other processes beside this one. mpirun inside a Slurm job starts
 * its daemons as a step, so the step's size counts only where the launcher gives none. The shell of
 * `srun --pty` is alone, whatever the size of its step. */
static inline bool incr_launcher_has_others(void)
{
    const bool is_shell = getenv("SLURM_PTY_PORT") && !incr_launcher_number(getenv("SLURM_PROCID"));
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (!size)
        size = getenv("PMI_SIZE");
    if (!size && !is_shell)
        size = getenv("SLURM_STEP_NUM_TASKS");
    return incr_launcher_number(size) > 1 || incr_launcher_number(incr_launcher_rank()) > 0;
}

/* For a process that has others beside it, and is alone in MPI_COMM_WORLD. */
#define INCR_UNSEEN_RANKS                                                                          \
    "the launcher started several processes, but MPI sees each one alone, so each would do all "   \
    "the work: use this MPI's own mpirun, or an srun --mpi=... that it supports (pmix for Open "   \
    "MPI 5)"

#endif
