EMBEDDED_FILES += codelets/kit/loop/range.cl codelets/kit/loop/reduce.cl

# size/ is plain C, which the tests replay without StarPU.
noinst_LTLIBRARIES += libincr-size.la
libincr_size_la_SOURCES = \
	codelets/kit/loop/size/cut.c codelets/kit/loop/size/cut.h \
	codelets/kit/loop/size/sizer.c codelets/kit/loop/size/sizer.h \
	codelets/kit/loop/size/split.c codelets/kit/loop/size/split.h \
	codelets/kit/loop/size/state.h \
	codelets/kit/loop/size/timing.c codelets/kit/loop/size/timing.h \
	codelets/kit/loop/size/way.c codelets/kit/loop/size/way.h
libincr_size_la_LIBADD = libincr-estimate.la

unit_tests += tests/unit/sizer
tests_unit_sizer_SOURCES = tests/unit/sizer.c tests/unit/sizer_replay.c tests/unit/sizer_replay.h
tests_unit_sizer_LDADD = libincr-size.la $(CMOCKA_LIBS)

if BUILD_KIT
noinst_LTLIBRARIES += libincr-loop.la
libincr_loop_la_SOURCES = \
	codelets/kit/loop/check.c codelets/kit/loop/check.h \
	codelets/kit/loop/data.c codelets/kit/loop/data.h \
	codelets/kit/loop/dispatch.c codelets/kit/loop/dispatch.h \
	codelets/kit/loop/head_start.c codelets/kit/loop/head_start.h \
	codelets/kit/loop/keep.c codelets/kit/loop/keep.h \
	codelets/kit/loop/kernel.c codelets/kit/loop/kernel.h \
	codelets/kit/loop/layout.c codelets/kit/loop/layout.h \
	codelets/kit/loop/loop.c \
	codelets/kit/loop/mirror.c codelets/kit/loop/mirror.h \
	codelets/kit/loop/opencl.h \
	codelets/kit/loop/ranges.c codelets/kit/loop/ranges.h \
	codelets/kit/loop/recent.c codelets/kit/loop/recent.h \
	codelets/kit/loop/reduce.c codelets/kit/loop/reduce.h \
	codelets/kit/loop/room.c codelets/kit/loop/room.h \
	codelets/kit/loop/roster.c codelets/kit/loop/roster.h \
	codelets/kit/loop/shortcut.c codelets/kit/loop/shortcut.h \
	codelets/kit/loop/state.h \
	codelets/kit/loop/team.c codelets/kit/loop/team.h \
	codelets/kit/loop/workers.c codelets/kit/loop/workers.h \
	scheduler/starpu/hardware.c
if WITH_OPENCL
libincr_loop_la_SOURCES += codelets/kit/loop/opencl.c codelets/kit/loop/view.c codelets/kit/loop/view.h
endif
libincr_loop_la_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS) $(HWLOC_CFLAGS)
libincr_loop_la_CFLAGS = $(AM_CFLAGS) -ftree-vectorize
libincr_loop_la_LIBADD = libincr-size.la $(HWLOC_LIBS) -ldl

unit_tests += tests/unit/loop
tests_unit_loop_SOURCES = tests/unit/loop.c
tests_unit_loop_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_unit_loop_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS) $(CMOCKA_LIBS) -lpthread

unit_tests += tests/unit/team
tests_unit_team_SOURCES = tests/unit/team.c codelets/kit/loop/team.c
tests_unit_team_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_unit_team_LDADD = libincr-estimate.la $(STARPU_LIBS) $(CMOCKA_LIBS) -lpthread

check_PROGRAMS += tests/programs/loop-repeat
tests_programs_loop_repeat_SOURCES = tests/programs/loop_repeat.c
tests_programs_loop_repeat_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_programs_loop_repeat_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS)

check_PROGRAMS += tests/programs/loop-mix
tests_programs_loop_mix_SOURCES = tests/programs/loop_mix.c
tests_programs_loop_mix_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_programs_loop_mix_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS)
endif
