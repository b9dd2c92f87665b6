# INCR_TOOL_PARTS: what `incr predict`, `incr report` and `incr devices` can do without.
AC_DEFUN([INCR_TOOL_PARTS], [
AC_ARG_WITH([chartjs],
    [AS_HELP_STRING([--with-chartjs=FILE], [the minified Chart.js, 3 or later, for report pages])])

INCR_PART([HAVE_CSV], [CSV files], [INCR_NEED_LIBRARY([CSV], [csv], [csv_parse], [libcsv-dev])])
AM_COND_IF([HAVE_CSV], [AC_DEFINE([INCR_HAVE_CSV], [1], [libcsv is available.])])

INCR_PART([HAVE_CHARTJS], [charts in report pages], [
    _INCR_FIND_CHARTJS
    INCR_NEED([test -n "$CHARTJS"], [needs libjs-chart.js, or --with-chartjs=FILE])])
AM_COND_IF([HAVE_CHARTJS], [AC_DEFINE([INCR_HAVE_CHARTJS], [1], [Chart.js is embedded.])])

INCR_PART([HAVE_OPENCL], [OpenCL in incr devices], [
    INCR_NEED_MODULES([OPENCL], [OpenCL], [ocl-icd-opencl-dev])])
AM_COND_IF([HAVE_OPENCL], [AC_DEFINE([INCR_HAVE_OPENCL], [1], [OpenCL is available.])])

AC_SUBST([STARPU_BINDIR], ["$($PKG_CONFIG --variable=exec_prefix "$starpu_pc")/bin"])
AC_DEFINE_UNQUOTED([INCR_STARPU_BINDIR], ["$STARPU_BINDIR"], [Where StarPU's tools are.])
])

AC_DEFUN([_INCR_FIND_CHARTJS], [
AC_SUBST([CHARTJS], [''])
AS_CASE([$with_chartjs],
    [no], [],
    ['' | yes], [
        for file in /usr/share/javascript/chart.js/chart.umd.js \
                    /usr/share/javascript/chart.js/chart.min.js; do
            test ! -f $file || CHARTJS=$file
        done],
    [CHARTJS=$(realpath -e "$with_chartjs") || AC_MSG_ERROR([--with-chartjs: no such file])])
])
