# Compiles the .cu files in a target's SOURCES, under `if WITH_CUDA`. They get these flags, not the
# target's own, and are linked as C with $(CUDA_LIBS): they must not need the C++ library.
nvcc_compile = $(NVCC) -forward-unknown-to-host-compiler $(DEFS) -I. $(AM_CPPFLAGS) \
	$(KIT_CPPFLAGS) $(CPPFLAGS) -Wall -Wextra -fvisibility=hidden -fno-exceptions \
	-fno-threadsafe-statics $(NVCCFLAGS) -MMD -MP -MT $@ -MF $@.d -c -o $@ $<

SUFFIXES = .cu
.cu.o:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(nvcc_compile)
.cu.lo:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(nvcc_compile)

cuda_dependencies = $(wildcard $(addsuffix *o.d,*/ */*/ */*/*/ */*/*/*/))
-include $(cuda_dependencies)
CLEANFILES += $(cuda_dependencies)

# scripts/lint checks the CUDA code wherever there is nvcc, even if StarPU has no CUDA.
cuda_lints = $(addsuffix .lint,codelets/kit/cuda.c codelets/grid/cuda.c \
	codelets/kernels/cholesky/cuda.c tests/bench/potrf_cusolver.c tests/programs/kit_cuda.c \
	tests/programs/mock_cuda.c)
if HAVE_NVCC
# Only nvcc knows where its headers are: it may be a script that runs the real one.
cuda_includes = $(shell $(NVCC) --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^.. INCLUDES=//p')
$(cuda_lints): LINT_CPPFLAGS += -DSTARPU_USE_CUDA=1 $(subst "-I,-isystem ",$(cuda_includes))
else
$(cuda_lints):
	@echo '$(@:.lint=) is not linted: there is no nvcc'
endif
