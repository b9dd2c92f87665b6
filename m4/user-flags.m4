# INCR_USER_FLAGS: the parts of the pkg-config files that depend on this build.
#   OWN_RUNPATH    a run path for our libraries, unless they go in the system's folders
#   STARPU_USER_CFLAGS
#   KIT_USER_LIBS  the kit and OpenCL, if the kit is built
AC_DEFUN([INCR_USER_FLAGS], [
AS_CASE([$prefix],
    [/usr | /usr/ | /], [OWN_RUNPATH=],
    [OWN_RUNPATH='-Wl,-rpath,${libdir}'])
AC_SUBST([OWN_RUNPATH])
# StarPU's definition of its own data folder has quotes that a shell's $(pkg-config ...) breaks.
STARPU_USER_CFLAGS=$(AS_ECHO(["$STARPU_CFLAGS"]) | $SED 's/-DSTARPU_OPENCL_DATADIR=\\"[[^"]]*" *//')
AC_SUBST([STARPU_USER_CFLAGS])
AM_COND_IF([BUILD_KIT], [KIT_USER_LIBS="-lstarpu-incremental-kit $OPENCL_LIBS"])
AC_SUBST([KIT_USER_LIBS])
])
