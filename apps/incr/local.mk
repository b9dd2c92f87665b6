# incr links no StarPU: it starts programs that do.
bin_PROGRAMS += incr
incr_SOURCES = \
	apps/incr/main.c apps/incr/commands.h \
	apps/incr/environment.c apps/incr/environment.h \
	apps/incr/launch.c apps/incr/launch.h \
	apps/incr/places.c apps/incr/places.h \
	apps/incr/testimony.c apps/incr/testimony.h \
	apps/incr/run.c \
	apps/incr/env.c \
	apps/incr/new_codelet.c \
	apps/incr/compare.c \
	apps/incr/compare/columns.c apps/incr/compare/columns.h \
	apps/incr/compare/contest.c apps/incr/compare/contest.h \
	apps/incr/compare/figure.c apps/incr/compare/figure.h \
	apps/incr/compare/results.c apps/incr/compare/results.h \
	apps/incr/compare/samples.c apps/incr/compare/samples.h \
	apps/incr/compare/trial.c apps/incr/compare/trial.h \
	apps/incr/compare/workspace.c apps/incr/compare/workspace.h \
	apps/incr/print.c apps/incr/print.h \
	apps/incr/scratch.c apps/incr/scratch.h \
	apps/incr/trace.c \
	apps/incr/trace/decisions.c apps/incr/trace/decisions.h \
	apps/incr/trace/marks.c apps/incr/trace/marks.h \
	apps/incr/trace/names.c apps/incr/trace/names.h \
	apps/incr/trace/paje.c apps/incr/trace/paje.h \
	apps/incr/devices.c \
	apps/incr/devices/inventory.c apps/incr/devices/inventory.h \
	apps/incr/devices/opencl.c apps/incr/devices/opencl.h \
	apps/incr/devices/ranking.c apps/incr/devices/ranking.h \
	apps/incr/devices/selection.c apps/incr/devices/selection.h \
	apps/incr/devices/starpu.c apps/incr/devices/starpu.h \
	apps/incr/devices/survey.c apps/incr/devices/survey.h \
	apps/incr/report.c \
	apps/incr/reports/advice.c apps/incr/reports/advice.h \
	apps/incr/reports/analysis.c apps/incr/reports/analysis.h \
	apps/incr/reports/cost.c apps/incr/reports/cost.h \
	apps/incr/reports/limits.c apps/incr/reports/limits.h \
	apps/incr/reports/merge.c apps/incr/reports/merge.h \
	apps/incr/reports/page.c apps/incr/reports/page.h \
	apps/incr/reports/report.c apps/incr/reports/report.h \
	apps/incr/reports/terminal.c apps/incr/reports/terminal.h \
	apps/incr/reports/workload.c apps/incr/reports/workload.h \
	apps/incr/predict.c \
	apps/incr/predict/bsp.c apps/incr/predict/bsp.h \
	apps/incr/predict/formula.c apps/incr/predict/formula.h \
	apps/incr/predict/growth.c apps/incr/predict/growth.h \
	apps/incr/predict/series.c apps/incr/predict/series.h \
	apps/incr/predict/timings.c apps/incr/predict/timings.h \
	apps/incr/predict/whole_run.c apps/incr/predict/whole_run.h
incr_places = -DINCR_BIN_TO_LIB='"$(shell realpath -m --relative-to='$(bindir)' '$(libdir)')"' \
	-DINCR_BIN_TO_PYTHON='"$(if $(filter no,$(PYTHON_SITE_IS_KNOWN)),$(shell \
		realpath -m --relative-to='$(bindir)' '$(PYTHON_SITE)'))"'
incr_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS) $(HWLOC_CFLAGS) $(STARPU_CFLAGS) $(OPENCL_CFLAGS) \
	$(incr_places)
incr_LDADD = libincr-program.la libincr-text.la libincr-estimate.la \
	$(JANSSON_LIBS) $(HWLOC_LIBS) $(OPENCL_LIBS) -ldl -lm
LINT_CPPFLAGS += $(incr_places)

if HAVE_CSV
incr_SOURCES += apps/incr/predict/table.c
incr_LDADD += libincr-arrays.la
endif

EMBEDDED_FILES += apps/incr/templates/Makefile.txt apps/incr/templates/kernel.cl \
	apps/incr/templates/codelet.c apps/incr/templates/codelet.h \
	apps/incr/templates/check.c apps/incr/templates/main.c apps/incr/templates/kernel.cu
EMBEDDED_FILES += apps/incr/page/page.html apps/incr/page/page.css apps/incr/page/page.js
if HAVE_CHARTJS
BUILT_SOURCES += apps/incr/page/chart.js.inc
CLEANFILES += apps/incr/page/chart.js apps/incr/page/chart.js.inc
# Without the reference to a source map, which a browser would try to fetch.
apps/incr/page/chart.js: $(CHARTJS)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) '/^...\ sourceMappingURL=/d' $< >$@
endif

# Each gets a man page.
incr_commands = run env compare trace report devices predict new-codelet

unit_tests += tests/unit/samples
tests_unit_samples_SOURCES = tests/unit/samples.c apps/incr/compare/samples.c
tests_unit_samples_LDADD = $(CMOCKA_LIBS) -lm

check_PROGRAMS += tests/programs/paced
tests_programs_paced_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
tests_programs_paced_LDADD = $(STARPU_LIBS)

check_PROGRAMS += tests/programs/limited
tests_programs_limited_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS)
tests_programs_limited_LDADD = $(STARPU_LIBS)

unit_tests += tests/unit/fit tests/unit/split
tests_unit_fit_SOURCES = tests/unit/fit.c
tests_unit_fit_LDADD = libincr-estimate.la $(CMOCKA_LIBS)
tests_unit_split_SOURCES = tests/unit/split.c
tests_unit_split_LDADD = libincr-estimate.la $(CMOCKA_LIBS) -lm
