if HAVE_CSV
noinst_LTLIBRARIES += libincr-arrays.la
libincr_arrays_la_SOURCES = \
	apps/arrays/array.c apps/arrays/array.h apps/arrays/reader.h \
	apps/arrays/columns.c \
	apps/arrays/csv.c \
	apps/arrays/foreign.c apps/arrays/foreign.h \
	apps/arrays/input.c apps/arrays/input.h \
	apps/arrays/layout.c apps/arrays/layout.h \
	apps/arrays/matrix_market.c \
	apps/arrays/npy.c \
	apps/arrays/number.c apps/arrays/number.h \
	apps/arrays/separator.c apps/arrays/separator.h \
	apps/arrays/table.c apps/arrays/table.h \
	apps/arrays/write.c
libincr_arrays_la_LIBADD = $(CSV_LIBS) -lm

unit_tests += tests/unit/arrays_csv tests/unit/arrays_fuzz tests/unit/arrays_market \
	tests/unit/arrays_npy
tests_unit_arrays_csv_SOURCES = tests/unit/arrays_csv.c tests/unit/arrays.h
tests_unit_arrays_csv_LDADD = libincr-arrays.la libincr-program.la $(CMOCKA_LIBS)
tests_unit_arrays_fuzz_SOURCES = tests/unit/arrays_fuzz.c tests/unit/arrays.h
tests_unit_arrays_fuzz_LDADD = libincr-arrays.la libincr-program.la $(CMOCKA_LIBS)
tests_unit_arrays_market_SOURCES = tests/unit/arrays_market.c tests/unit/arrays.h
tests_unit_arrays_market_LDADD = libincr-arrays.la libincr-program.la $(CMOCKA_LIBS)
tests_unit_arrays_npy_SOURCES = tests/unit/arrays_npy.c tests/unit/arrays.h
tests_unit_arrays_npy_LDADD = libincr-arrays.la libincr-program.la $(CMOCKA_LIBS)
endif
