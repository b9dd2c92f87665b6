noinst_LTLIBRARIES += libincr-file.la
libincr_file_la_SOURCES = scheduler/file/file.c scheduler/file/file.h

unit_tests += tests/unit/file
tests_unit_file_SOURCES = tests/unit/file.c
tests_unit_file_LDFLAGS = -Wl,--wrap=fsync
tests_unit_file_LDADD = libincr-file.la $(CMOCKA_LIBS)
