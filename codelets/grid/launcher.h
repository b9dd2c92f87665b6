/* What an MPI launcher tells a process before MPI has started. */
#ifndef INCR_GRID_LAUNCHER_H
#define INCR_GRID_LAUNCHER_H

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

#endif
