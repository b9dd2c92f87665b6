KIT_CPPFLAGS = $(STARPU_CFLAGS) $(OPENCL_CFLAGS)

if BUILD_KIT
include_HEADERS += codelets/include/starpu_incremental.h
lib_LTLIBRARIES += libstarpu-incremental-kit.la
libstarpu_incremental_kit_la_SOURCES = \
	codelets/kit/cache.h codelets/kit/codelet.c codelets/kit/codelet.h \
	codelets/kit/cuda.c codelets/kit/device.h \
	codelets/kit/entry.c codelets/kit/entry.h \
	codelets/kit/message.c codelets/kit/message.h \
	codelets/kit/model.c codelets/kit/model.h \
	codelets/kit/pinned.c codelets/kit/pinned.h \
	codelets/kit/region.c codelets/kit/region.h \
	codelets/kit/spec.c codelets/kit/spec.h
if WITH_OPENCL
libstarpu_incremental_kit_la_SOURCES += \
	codelets/kit/cache.c \
	codelets/kit/launch.c codelets/kit/launch.h \
	codelets/kit/mapping.c \
	codelets/kit/opencl.c codelets/kit/opencl_device.c \
	codelets/kit/program.c codelets/kit/program.h
else
libstarpu_incremental_kit_la_SOURCES += codelets/kit/no_opencl.c
endif
libstarpu_incremental_kit_la_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS) $(FFI_CFLAGS)
libstarpu_incremental_kit_la_LDFLAGS = -version-info $(LIBRARY_VERSION)
libstarpu_incremental_kit_la_LIBADD = libincr-loop.la libincr-file.la \
	$(STARPU_LIBS) $(OPENCL_LIBS) $(CUDA_LIBS) $(FFI_LIBS)
endif

if BUILD_KIT
unit_tests += tests/unit/kit
tests_unit_kit_SOURCES = tests/unit/kit.c
tests_unit_kit_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_unit_kit_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS) $(CMOCKA_LIBS)

if WITH_OPENCL
unit_tests += tests/unit/kit_pieces
tests_unit_kit_pieces_SOURCES = tests/unit/kit_pieces.c
tests_unit_kit_pieces_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_unit_kit_pieces_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS) $(OPENCL_LIBS) $(CMOCKA_LIBS)
endif

if WITH_CUDA
check_PROGRAMS += tests/programs/kit-cuda
tests_programs_kit_cuda_SOURCES = tests/programs/kit_cuda.c
tests_programs_kit_cuda_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_programs_kit_cuda_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS) $(CUDA_LIBS)

noinst_LTLIBRARIES += tests/programs/mock-cuda.la
tests_programs_mock_cuda_la_SOURCES = tests/programs/mock_cuda.c
tests_programs_mock_cuda_la_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
tests_programs_mock_cuda_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)
endif

check_PROGRAMS += tests/programs/kit-scale
tests_programs_kit_scale_SOURCES = tests/programs/kit_scale.c
tests_programs_kit_scale_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_programs_kit_scale_LDADD = libstarpu-incremental-kit.la $(STARPU_LIBS)
endif
