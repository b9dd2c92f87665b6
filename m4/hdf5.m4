# INCR_NEED_HDF5, for INCR_PART. Any HDF5 will do, but an MPI program that uses one itself has the
# parallel one, which Debian names after the MPI.
AC_DEFUN([INCR_NEED_HDF5], [
AC_ARG_WITH([hdf5], [AS_HELP_STRING([--without-hdf5], [leave out grids' output for ParaView])])
hdf5_module=hdf5
AM_COND_IF([HAVE_MPI], [PKG_CHECK_EXISTS([hdf5-mpi], [hdf5_module=hdf5-mpi],
    [PKG_CHECK_EXISTS([hdf5-openmpi], [hdf5_module=hdf5-openmpi])])])
INCR_NEED_MODULES([HDF5], [$hdf5_module], [libhdf5-openmpi-dev])
AS_IF([test -n "$why_not"], [HDF5_CFLAGS= HDF5_LIBS=])
])
