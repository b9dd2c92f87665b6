# INCR_DEVICES: the kinds of device that the kit is built for, which are StarPU's.
#   WITH_OPENCL, WITH_CUDA   conditionals; in C, STARPU_USE_OPENCL and STARPU_USE_CUDA
#   CUDA_LIBS                CUDA's run-time library
#   NVCC, NVCCFLAGS          for .cu files (cuda.mk)
AC_DEFUN([INCR_DEVICES], [
AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags (default: -O2)])
: "${NVCCFLAGS=-O2}"
_INCR_FIND_CUDA
AC_PATH_PROG([NVCC], [nvcc], [], [${cuda_dir:+$cuda_dir/bin:}$PATH:/usr/local/cuda/bin])

AM_CONDITIONAL([HAVE_NVCC], [test -n "$NVCC"])
AM_CONDITIONAL([WITH_OPENCL], [test $starpu_has_opencl = yes])
AM_CONDITIONAL([WITH_CUDA], [test $starpu_has_cuda = yes])
INCR_SUMMARY_LINE([StarPU's devices], [OpenCL $starpu_has_opencl, CUDA $starpu_has_cuda])
AM_COND_IF([WITH_CUDA], [
    CUDA_LIBS="${cuda_libdir:+-Wl,-rpath,$cuda_libdir -L$cuda_libdir }-lcudart"
    # starpu.h includes cusparse.h, which warns hundreds of times of its own declarations.
    STARPU_CFLAGS="$STARPU_CFLAGS -DDISABLE_CUSPARSE_DEPRECATED"])
AC_SUBST([CUDA_LIBS])
])

# The toolkit that StarPU was built with, unless that is in the system's folders.
AC_DEFUN([_INCR_FIND_CUDA], [
cuda_dir= cuda_libdir=
for flag in $STARPU_CFLAGS; do
    test ! -f "${flag@%:@-I}/cuda_runtime.h" || cuda_dir=$(cd "${flag@%:@-I}/.." && pwd)
done
for dir in ${cuda_dir:+"$cuda_dir/lib" "$cuda_dir/lib64"}; do
    test ! -f "$dir/libcudart.so" || cuda_libdir=$dir
done
])

# For INCR_PART: what compiling for StarPU's devices takes.
AC_DEFUN([INCR_NEED_DEVICES], [
INCR_NEED([test $starpu_has_opencl = yes || test $starpu_has_cuda = yes],
    [this StarPU has neither OpenCL nor CUDA])
AM_COND_IF([WITH_OPENCL], [INCR_NEED_MODULES([OPENCL], [OpenCL], [ocl-icd-opencl-dev])])
AM_COND_IF([WITH_CUDA], [INCR_NEED([test -n "$NVCC"], [this StarPU has CUDA, so it needs nvcc])])
])

# INCR_CUSOLVER: HAVE_CUSOLVER and INCR_HAVE_CUSOLVER. StarPU's CUDA already brings cuBLAS.
AC_DEFUN([INCR_CUSOLVER], [
has_cusolver=no
AM_COND_IF([WITH_CUDA], [
    AC_CHECK_LIB([cusolver], [cusolverDnCreate], [has_cusolver=yes], [], [$CUDA_LIBS])
    AS_IF([test $has_cusolver = yes],
        [AC_DEFINE([INCR_HAVE_CUSOLVER], [1], [cuBLAS and cuSOLVER are available.])],
        [INCR_SUMMARY_LINE([CUDA in incr-cholesky], [no: needs cuSOLVER])])])
AM_CONDITIONAL([HAVE_CUSOLVER], [test $has_cusolver = yes])
])
