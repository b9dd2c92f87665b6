AC_INIT([starpu-incremental], [0.2.0])
AC_CONFIG_SRCDIR([scheduler/starpu/load.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# The number in all of our libraries' sonames. Raise it in each release that needs a rebuild.
soversion=1
AC_SUBST([SOVERSION], [$soversion])
AC_SUBST([LIBRARY_VERSION], [$soversion:0:0])
AC_DEFINE_UNQUOTED([INCR_SOVERSION], ["$soversion"], [The number in our libraries' sonames.])

AC_PROG_CC
AC_OPENMP
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_ENABLE([apps],
    [AS_HELP_STRING([--disable-apps], [leave out the applications and the libraries they need])])

INCR_STARPU
PKG_CHECK_MODULES([HWLOC], [hwloc])
PKG_CHECK_MODULES([JANSSON], [jansson])
INCR_SUMMARY_LINE([StarPU], [$STARPU_VERSION in $STARPU_LIBDIR])
INCR_DEVICES
INCR_SUMMARY_LINE([the policy and incr], [yes])
INCR_TOOL_PARTS

INCR_PART([BUILD_KIT], [the codelet kit], [
    INCR_NEED([test $starpu_has_simgrid = no], [this StarPU only simulates])
    INCR_NEED_DEVICES
    INCR_NEED_MODULES([FFI], [libffi], [libffi-dev])
    INCR_NEED_MODULES([XXHASH], [libxxhash >= 0.8], [libxxhash-dev])])
INCR_PART([BUILD_APPS], [applications], [
    INCR_NEED([test "$enable_apps" != no], [--disable-apps])
    INCR_NEED_PART([BUILD_KIT])
    INCR_NEED_MODULES([PNG], [libpng], [libpng-dev])
    INCR_NEED_PART([HAVE_CSV])])
AS_IF([test "$enable_apps" = yes && test -n "$why_not"], [AC_MSG_ERROR([--enable-apps: $why_not])])
INCR_PART([BUILD_CHOLESKY], [incr-cholesky], [
    INCR_NEED_PART([BUILD_APPS])
    AM_COND_IF([WITH_OPENCL], [clblast=clblast], [clblast=])
    INCR_NEED_MODULES([BLAS], [openblas lapacke $clblast],
        [libopenblas-dev, liblapacke-dev and libclblast-dev])])
INCR_CUSOLVER
INCR_PART([HAVE_MPI], [several machines (MPI)], [
    INCR_NEED_PART([BUILD_KIT])
    INCR_NEED([test -f "$starpu_pc_dir/starpumpi-$STARPU_SERIES.pc"], [this StarPU has no MPI])
    INCR_FIND_MPI
    INCR_NEED_MODULES([STARPUMPI], [starpumpi-$STARPU_SERIES $mpi_module], [libopenmpi-dev])])
AM_COND_IF([HAVE_MPI], [AC_DEFINE([INCR_HAVE_MPI], [1], [StarPU-MPI is available.])])
INCR_PART([HAVE_HDF5], [grids for ParaView (HDF5)], [
    INCR_NEED_PART([BUILD_KIT])
    INCR_NEED([test "$with_hdf5" != no], [--without-hdf5])
    INCR_NEED_HDF5])
AM_COND_IF([HAVE_HDF5], [AC_DEFINE([INCR_HAVE_HDF5], [1], [Grids can write frames.])])
INCR_PART([HAVE_FXT], [traces (FxT)], [
    INCR_NEED([test $starpu_has_fxt = yes], [this StarPU has no FxT])])
AM_COND_IF([HAVE_FXT], [AC_DEFINE([INCR_HAVE_FXT], [1], [StarPU can record traces.])])
INCR_PYTHON
INCR_PART([BUILD_MAN], [man pages], [INCR_NEED_PROGRAM([HELP2MAN], [help2man])])
INCR_PART([HAVE_CMOCKA], [unit tests], [INCR_NEED_MODULES([CMOCKA], [cmocka], [libcmocka-dev])])
INCR_PART([HAVE_BATS], [command tests], [
    INCR_NEED_PROGRAM([BATS], [bats])
    INCR_NEED_PROGRAM([JQ], [jq])
    INCR_NEED_PROGRAM([PKILL], [pkill])])

# Automake cannot see through the wildcard in tests/local.mk, so hide it in a substitution.
AC_SUBST([BATS_TESTS], ['$(bats_tests)'])

INCR_USER_FLAGS
AC_CONFIG_FILES([Makefile starpu-incremental.pc:packaging/starpu-incremental.pc.in
    starpu-incremental-grid.pc:packaging/starpu-incremental-grid.pc.in])
AC_OUTPUT
INCR_PRINT_SUMMARY
