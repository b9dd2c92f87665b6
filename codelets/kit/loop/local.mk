EMBEDDED_FILES += codelets/kit/loop/reduce.cl

# size/ is plain C, which the tests replay without StarPU.
noinst_LTLIBRARIES += libincr-size.la
libincr_size_la_SOURCES = \
	codelets/kit/loop/size/cut.c codelets/kit/loop/size/cut.h \
	codelets/kit/loop/size/keep.c codelets/kit/loop/size/keep.h \
	codelets/kit/loop/size/outlook.c codelets/kit/loop/size/outlook.h \
	codelets/kit/loop/size/pace.c codelets/kit/loop/size/pace.h \
	codelets/kit/loop/size/sizer.c codelets/kit/loop/size/sizer.h \
	codelets/kit/loop/size/spans.c codelets/kit/loop/size/spans.h \
	codelets/kit/loop/size/state.h
libincr_size_la_LIBADD = -lm

unit_tests += tests/unit/sizer
tests_unit_sizer_SOURCES = tests/unit/sizer.c tests/unit/sizer_replay.c tests/unit/sizer_replay.h
tests_unit_sizer_LDADD = libincr-size.la $(CMOCKA_LIBS)

if BUILD_KIT
noinst_LTLIBRARIES += libincr-loop.la
libincr_loop_la_SOURCES = \
	codelets/kit/loop/check.c codelets/kit/loop/check.h \
	codelets/kit/loop/data.c codelets/kit/loop/data.h \
	codelets/kit/loop/dispatch.c codelets/kit/loop/dispatch.h \
	codelets/kit/loop/kernel.c codelets/kit/loop/kernel.h \
	codelets/kit/loop/loop.c \
	codelets/kit/loop/reduce.c codelets/kit/loop/reduce.h \
	codelets/kit/loop/state.h \
	codelets/kit/loop/workers.c codelets/kit/loop/workers.h
libincr_loop_la_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
libincr_loop_la_CFLAGS = $(AM_CFLAGS) -ftree-vectorize
libincr_loop_la_LIBADD = libincr-size.la

unit_tests += tests/unit/loop
tests_unit_loop_SOURCES = tests/unit/loop.c
tests_unit_loop_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_unit_loop_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS) $(CMOCKA_LIBS)

check_PROGRAMS += tests/programs/loop-repeat
tests_programs_loop_repeat_SOURCES = tests/programs/loop_repeat.c
tests_programs_loop_repeat_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_programs_loop_repeat_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS)
endif
