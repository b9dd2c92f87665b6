EMBEDDED_FILES += tests/programs/random/arithmetic.h tests/programs/random/kernel.cl

if BUILD_KIT
if WITH_OPENCL
check_PROGRAMS += tests/programs/random-program
tests_programs_random_program_SOURCES = \
	tests/programs/random/arithmetic.h tests/programs/random/arrays.c \
	tests/programs/random/device.c tests/programs/random/endings.c \
	tests/programs/random/generate.c tests/programs/random/main.c \
	tests/programs/random/program.h \
	tests/programs/random/run.c tests/programs/random/run.h \
	tests/programs/random/serial.c tests/programs/random/tasks.c
tests_programs_random_program_CPPFLAGS = $(AM_CPPFLAGS) $(KIT_CPPFLAGS)
tests_programs_random_program_LDADD = $(STARPU_LIBS) $(OPENCL_LIBS) -lpthread -lrt
endif
endif
