AC_INIT([starpu-incremental], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_REQUIRE_AUX_FILE([tap-driver.sh])
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

PKG_CHECK_MODULES([STARPU], [starpu-1.4])
PKG_CHECK_MODULES([HWLOC], [hwloc])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([OPENCL], [OpenCL], [have_opencl=yes], [have_opencl=no])
PKG_CHECK_MODULES([STARPUMPI], [starpumpi-1.4 mpi-c], [have_mpi=yes], [have_mpi=no])
PKG_CHECK_MODULES([PNG], [libpng], [have_png=yes], [have_png=no])
PKG_CHECK_MODULES([BLAS], [openblas lapacke clblast], [have_blas=yes], [have_blas=no])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AC_CHECK_LIB([csv], [csv_parse], [have_csv=yes], [have_csv=no])
AC_SUBST([CSV_LIBS], [-lcsv])

AS_IF([test $have_mpi = yes], [AC_DEFINE([INCR_HAVE_MPI], [1], [StarPU-MPI is available.])])
AM_CONDITIONAL([BUILD_KIT], [test $have_opencl = yes])
AM_CONDITIONAL([BUILD_APPS], [test $have_opencl$have_png$have_csv = yesyesyes])
AM_CONDITIONAL([BUILD_CHOLESKY], [test $have_opencl$have_png$have_csv$have_blas = yesyesyesyes])
AM_CONDITIONAL([HAVE_MPI], [test $have_mpi = yes])
AM_CONDITIONAL([HAVE_CMOCKA], [test $have_cmocka = yes])

# Automake cannot see through the wildcard in tests/local.mk, so hide it in a substitution.
AC_SUBST([BATS_TESTS], ['$(bats_tests)'])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
