# INCR_PYTHON: BUILD_PYTHON, and
#   PYTHON               an interpreter that has cffi and NumPy
#   PYTHON_SITE          where the package is installed
#   PYTHON_SITE_IS_KNOWN yes if that interpreter looks there unasked
AC_DEFUN([INCR_PYTHON], [
AC_ARG_VAR([PYTHON], [Python 3.9 or later, with cffi and NumPy])
AC_ARG_WITH([python-site], [AS_HELP_STRING([--with-python-site=DIR],
    [install the Python package there (default: a folder in the prefix that Python searches, if there is one)])])

INCR_PART([BUILD_PYTHON], [the Python package], [
    INCR_NEED_PART([BUILD_KIT])
    candidates=${PYTHON:-python3 /usr/bin/python3} PYTHON=
    for candidate in $candidates; do
        AS_IF([$candidate -c 'import cffi, numpy, sys; sys.exit(sys.hexversion < 0x3090000)' 2>/dev/null],
            [PYTHON=$(command -v $candidate); break])
    done
    INCR_NEED([test -n "$PYTHON"], [needs python3-cffi and python3-numpy])])

PYTHON_SITE_IS_KNOWN=yes
AM_COND_IF([BUILD_PYTHON], [
    full_prefix=${prefix%/}
    test "x$prefix" != xNONE || full_prefix=$ac_default_prefix
    sites=$($PYTHON -c 'import site; print(*site.getsitepackages(), site.getusersitepackages(), sep="\n")')
    site=$(AS_ECHO(["$sites"]) | grep "^$full_prefix/lib" | $SED 1q)
    test -n "$site" || site=$full_prefix/lib/python3/site-packages
    PYTHON_SITE='${prefix}'${site@%:@"$full_prefix"}
    AS_CASE([$with_python_site],
        [''], [],
        [/*], [site=${with_python_site%/} PYTHON_SITE=$site],
        [AC_MSG_ERROR([--with-python-site needs an absolute path, not '$with_python_site'])])
    AS_ECHO(["$sites"]) | grep -qxF "$site" || PYTHON_SITE_IS_KNOWN=no])
AC_SUBST([PYTHON_SITE])
AC_SUBST([PYTHON_SITE_IS_KNOWN])
])
