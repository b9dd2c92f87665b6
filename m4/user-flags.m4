# INCR_USER_FLAGS: the parts of the pkg-config files that depend on this build. Both cc and nvcc
# must accept them.
#   USER_LIBS        the kit and its devices' libraries, if it is built, and StarPU
#   OTHERS_RUNPATH   :FOLDER for each of those that is outside the system's folders
#   USER_RUNPATH     the option for those folders and ours
#   STARPU_USER_CFLAGS
AC_DEFUN([INCR_USER_FLAGS], [
user_libs=$STARPU_LIBS
AM_COND_IF([BUILD_KIT], [user_libs="-lstarpu-incremental-kit $OPENCL_LIBS $CUDA_LIBS $user_libs"])
USER_LIBS= OTHERS_RUNPATH=
for flag in $user_libs; do
    AS_CASE([$flag],
        [-Wl,-rpath,*], [OTHERS_RUNPATH=$OTHERS_RUNPATH:${flag@%:@-Wl,-rpath,}],
        [-pthread], [USER_LIBS="$USER_LIBS -lpthread"],
        [USER_LIBS="$USER_LIBS $flag"])
done
AS_CASE([$prefix],
    [/usr | /usr/ | /], [runpath=${OTHERS_RUNPATH@%:@:}],
    [runpath='${libdir}'$OTHERS_RUNPATH])
AC_SUBST([USER_RUNPATH], ["${runpath:+-Xlinker -rpath=$runpath}"])
AC_SUBST([OTHERS_RUNPATH])
AC_SUBST([USER_LIBS])
# StarPU's definition of its own data folder has quotes that a shell's $(pkg-config ...) breaks.
STARPU_USER_CFLAGS=$(AS_ECHO(["$STARPU_CFLAGS"]) | $SED 's/-DSTARPU_OPENCL_DATADIR=\\"[[^"]]*" *//')
AC_SUBST([STARPU_USER_CFLAGS])
])
