# The optional parts of the project. Each is built unless something gives a reason not to.

# INCR_PART(CONDITIONAL, TITLE, CHECKS): CHECKS calls the macros below. The first reason found is
# the one that the summary gives.
AC_DEFUN([INCR_PART], [
why_not=
$3
why_not_$1=$why_not
AM_CONDITIONAL([$1], [test -z "$why_not"])
AS_IF([test -z "$why_not"], [answer=yes], [answer="no: $why_not"])
INCR_SUMMARY_LINE([$2], [$answer])
])

# INCR_NEED(TEST, REASON)
AC_DEFUN([INCR_NEED], [AS_IF([test -n "$why_not" || $1], [], [why_not="$2"])])

# INCR_NEED_PART(CONDITIONAL)
AC_DEFUN([INCR_NEED_PART], [INCR_NEED([test -z "$why_not_$1"], [$why_not_$1])])

# INCR_NEED_MODULES(VARIABLE, PKG_CONFIG_MODULES, DEBIAN_PACKAGES)
AC_DEFUN([INCR_NEED_MODULES], [
AS_IF([test -z "$why_not"], [PKG_CHECK_MODULES([$1], [$2], [], [why_not="needs $3"])])
])

# INCR_NEED_LIBRARY(VARIABLE, LIBRARY, FUNCTION, DEBIAN_PACKAGE): one without a pkg-config file.
AC_DEFUN([INCR_NEED_LIBRARY], [
AC_CHECK_LIB([$2], [$3], [AC_SUBST([$1_LIBS], [-l$2])], [INCR_NEED([false], [needs $4])])
])

# INCR_NEED_PROGRAM(VARIABLE, PROGRAM)
AC_DEFUN([INCR_NEED_PROGRAM], [
AC_CHECK_PROGS([$1], [$2])
INCR_NEED([test -n "$$1"], [needs $2])
])

# INCR_SUMMARY_LINE(TITLE, TEXT)
AC_DEFUN([INCR_SUMMARY_LINE], [
incr_summary="$incr_summary$(printf '\n  %-28s %s' "$1" "$2")"
])

# Prints the summary, and keeps it in config.summary for the scripts.
AC_DEFUN([INCR_PRINT_SUMMARY], [
AS_ECHO(["$PACKAGE_STRING$incr_summary"]) >config.summary
AS_ECHO([]) >&AS_MESSAGE_FD
cat config.summary >&AS_MESSAGE_FD
])
