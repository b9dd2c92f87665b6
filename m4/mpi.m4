# INCR_FIND_MPI: sets mpi_module to MPI's pkg-config module, or to nothing if the compiler is MPI's
# own. Only Debian has mpi-c, and an MPI in PKG_CONFIG_PATH comes before the system's.
AC_DEFUN([INCR_FIND_MPI], [
mpi_module=
AC_CHECK_FUNC([MPI_Init], [], [
    mpi_module=mpi-c
    for only in PKG_CONFIG_LIBDIR=/nonexistent ''; do
        for module in mpi-c ompi-c mpich mvapich2 impi; do
            AS_IF([env $only $PKG_CONFIG --exists $module], [mpi_module=$module; break 2])
        done
    done])
])
