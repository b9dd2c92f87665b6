# INCR_STARPU: finds StarPU, and sets
#   STARPU_CFLAGS, STARPU_LIBS     with a run path when StarPU is outside the system's folders
#   STARPU_SERIES                  the 1.4 of libstarpu-1.4; 1.3 or later
#   STARPU_VERSION, STARPU_LIBDIR
#   starpu_has_opencl, starpu_has_cuda, starpu_has_fxt, starpu_has_simgrid
AC_DEFUN([INCR_STARPU], [
AC_REQUIRE([PKG_PROG_PKG_CONFIG])
AC_ARG_WITH([starpu],
    [AS_HELP_STRING([--with-starpu=SERIES], [use that StarPU, such as 1.4 (default: the latest found)])],
    [], [with_starpu=yes])
AS_CASE([$with_starpu],
    [1.[[3-9]]], [wanted_series=$with_starpu wanted=$with_starpu],
    [yes], [wanted_series="1.9 1.8 1.7 1.6 1.5 1.4 1.3" wanted="1.3 or later"],
    [AC_MSG_ERROR([--with-starpu takes a series from 1.3 on, such as 1.4, not '$with_starpu'; name a folder in PKG_CONFIG_PATH])])

AC_MSG_CHECKING([for StarPU])
_INCR_FIND_STARPU
AS_IF([test -z "$STARPU_SERIES"], [
    AC_MSG_RESULT([no])
    AC_MSG_ERROR([pkg-config finds no StarPU of the series $wanted.
Add its lib/pkgconfig folder to PKG_CONFIG_PATH, or run scripts/setup to get one.])])
starpu_pc=$starpu_pc_dir/starpu-$STARPU_SERIES.pc
STARPU_VERSION=$($PKG_CONFIG --modversion "$starpu_pc")
STARPU_LIBDIR=$($PKG_CONFIG --variable=libdir "$starpu_pc")
AC_MSG_RESULT([$STARPU_VERSION in $STARPU_LIBDIR])

# From here on this StarPU comes first, so that StarPU-MPI is the one that goes with it.
export PKG_CONFIG_PATH="$starpu_pc_dir${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
PKG_CHECK_MODULES([STARPU], [starpu-$STARPU_SERIES])
AS_CASE([" $STARPU_LIBS "],
    [*" -L$STARPU_LIBDIR "*], [STARPU_LIBS="-Wl,-rpath,$STARPU_LIBDIR $STARPU_LIBS"])
AC_SUBST([STARPU_SERIES])
AC_SUBST([STARPU_VERSION])
AC_SUBST([STARPU_LIBDIR])
AC_DEFINE_UNQUOTED([INCR_STARPU_VERSION], ["$STARPU_VERSION"], [The StarPU we are built for.])
AS_IF([test $STARPU_SERIES = 1.3],
    [AC_DEFINE([INCR_NEEDS_PRELOAD], [1], [StarPU has no STARPU_SCHED_LIB.])])

_INCR_STARPU_HAS([opencl], [STARPU_USE_OPENCL])
_INCR_STARPU_HAS([cuda], [STARPU_USE_CUDA])
_INCR_STARPU_HAS([fxt], [STARPU_USE_FXT])
_INCR_STARPU_HAS([simgrid], [STARPU_SIMGRID])
])

# Looks in PKG_CONFIG_PATH, the prefix, what scripts/setup chose or built, then the system's folders.
# StarPU also installs a file for each earlier series, and a version's number need not be that of
# its series. So only the library's name settles it.
AC_DEFUN([_INCR_FIND_STARPU], [
STARPU_SERIES=
deps=$(cd "$srcdir" && pwd)/.deps
system_dirs=${PKG_CONFIG_LIBDIR-$($PKG_CONFIG --variable=pc_path pkg-config)}
for dirs in "$PKG_CONFIG_PATH" "$prefix/lib/pkgconfig" "$deps/pkgconfig" \
    "$deps/starpu/lib/pkgconfig:$system_dirs"; do
    for series in $wanted_series; do
        saved_IFS=$IFS IFS=:
        for dir in $dirs; do
            IFS=$saved_IFS
            AS_IF([grep -qsw "^Libs:.*-lstarpu-$series" "$dir/starpu-$series.pc"],
                [STARPU_SERIES=$series starpu_pc_dir=$(cd "$dir" && pwd -P); break 3])
        done
        IFS=$saved_IFS
    done
done
])

# _INCR_STARPU_HAS(NAME, MACRO): sets starpu_has_NAME to whether StarPU defines MACRO.
AC_DEFUN([_INCR_STARPU_HAS], [
AC_MSG_CHECKING([whether StarPU has $1])
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $($PKG_CONFIG --cflags-only-I "$starpu_pc")"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <starpu_config.h>
#ifndef $2
#error
#endif]])], [starpu_has_$1=yes], [starpu_has_$1=no])
CPPFLAGS=$saved_CPPFLAGS
AC_MSG_RESULT([$starpu_has_$1])
])
