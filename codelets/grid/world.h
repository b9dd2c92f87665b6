/* The ranks that started StarPU-MPI together. Only a build with MPI has them. */
#ifndef INCR_GRID_WORLD_H
#define INCR_GRID_WORLD_H

#include <mpi.h>

struct incr_world {
    /* StarPU-MPI's own, so that no message of the program's meets one of the grids'. MPI_COMM_NULL
     * while MPI is not in use. */
    MPI_Comm comm;
    int machine;       /* the first rank that shares this one's main memory */
    int machine_ranks; /* how many do */
};

const struct incr_world *incr_world(void);

/* The intracommunicator that MPI_Comm_c2f() gave this for, or MPI_COMM_NULL. */
MPI_Comm incr_find_comm(int communicator);

#endif
