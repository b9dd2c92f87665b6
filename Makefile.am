# One non-recursive build: each folder's local.mk appends to the lists below.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/codelets/include
AM_CFLAGS = -std=c11 -Wall -Wextra -fvisibility=hidden

bin_PROGRAMS =
check_PROGRAMS =
include_HEADERS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = autogen.sh
TESTS =

include scheduler/local.mk
