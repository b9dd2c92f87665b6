if HAVE_CMOCKA
check_LTLIBRARIES = libincr-replay.la
libincr_replay_la_SOURCES = \
	tests/replay/assertions.h \
	tests/replay/bus.c tests/replay/bus.h \
	tests/replay/cholesky.c tests/replay/cholesky.h \
	tests/replay/replay.h tests/replay/run.c tests/replay/setup.c \
	tests/replay/speeds.c tests/replay/speeds.h
libincr_replay_la_LIBADD = libincr-place.la
REPLAY_LIBS = libincr-replay.la $(CMOCKA_LIBS)

unit_tests += tests/unit/estimates tests/unit/limits tests/unit/placement tests/unit/properties \
	tests/unit/recovery tests/unit/cores tests/unit/order
tests_unit_cores_LDADD = $(REPLAY_LIBS)
tests_unit_order_LDADD = $(REPLAY_LIBS)
tests_unit_estimates_LDADD = $(REPLAY_LIBS)
tests_unit_limits_LDADD = $(REPLAY_LIBS)
tests_unit_placement_LDADD = $(REPLAY_LIBS)
tests_unit_properties_LDADD = $(REPLAY_LIBS)
tests_unit_recovery_LDADD = $(REPLAY_LIBS)

unit_tests += tests/unit/causes
tests_unit_causes_SOURCES = tests/unit/causes.c scheduler/report/limit.c scheduler/report/run.c
tests_unit_causes_CPPFLAGS = $(AM_CPPFLAGS)
tests_unit_causes_LDADD = $(REPLAY_LIBS)
endif
