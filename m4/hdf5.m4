# INCR_NEED_HDF5, for INCR_PART: an HDF5 that is parallel if the build has MPI. Debian names its
# pkg-config modules after the MPI; a plain installation has just one.
AC_DEFUN([INCR_NEED_HDF5], [
AC_ARG_WITH([hdf5], [AS_HELP_STRING([--without-hdf5], [leave out grids' output for ParaView])])
hdf5_module=hdf5
AM_COND_IF([HAVE_MPI], [PKG_CHECK_EXISTS([hdf5-mpi], [hdf5_module=hdf5-mpi],
    [PKG_CHECK_EXISTS([hdf5-openmpi], [hdf5_module=hdf5-openmpi])])])
INCR_NEED_MODULES([HDF5], [$hdf5_module], [libhdf5-openmpi-dev])
AS_IF([test -z "$why_not" && test -z "$why_not_HAVE_MPI"], [
    hdf5_saved_flags=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $HDF5_CFLAGS"
    AC_CHECK_DECL([H5_HAVE_PARALLEL], [], [why_not="needs a parallel HDF5 (libhdf5-openmpi-dev)"],
        [#include <H5pubconf.h>])
    CPPFLAGS=$hdf5_saved_flags])
AS_IF([test -n "$why_not"], [HDF5_CFLAGS= HDF5_LIBS=])
])
