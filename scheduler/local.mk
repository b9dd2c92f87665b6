# estimate/, graph/, plan/ and place/ are plain C, which the tests and `incr predict` link without StarPU.
noinst_LTLIBRARIES += libincr-estimate.la libincr-place.la

libincr_estimate_la_SOURCES = \
	scheduler/plan/share.c scheduler/plan/share.h \
	scheduler/estimate/average.c scheduler/estimate/average.h \
	scheduler/estimate/constants.h \
	scheduler/estimate/fit.c scheduler/estimate/fit.h \
	scheduler/estimate/forecast.c scheduler/estimate/forecast.h \
	scheduler/estimate/journal.c scheduler/estimate/journal.h \
	scheduler/estimate/knowledge.c scheduler/estimate/knowledge.h \
	scheduler/estimate/machine.c scheduler/estimate/machine.h \
	scheduler/estimate/probe.c scheduler/estimate/probe.h \
	scheduler/estimate/sample.c scheduler/estimate/sample.h
libincr_estimate_la_LIBADD = -lm

libincr_place_la_SOURCES = \
	scheduler/graph/data.c scheduler/graph/data.h \
	scheduler/graph/graph.c scheduler/graph/graph.h \
	scheduler/graph/group.c scheduler/graph/group.h scheduler/graph/hash.h \
	scheduler/graph/log.c scheduler/graph/log.h \
	scheduler/graph/meter.c scheduler/graph/meter.h \
	scheduler/graph/path.c scheduler/graph/path.h \
	scheduler/graph/task.h \
	scheduler/cores/constants.h \
	scheduler/cores/cores.c scheduler/cores/cores.h \
	scheduler/cores/queue.c scheduler/cores/queue.h \
	scheduler/cores/rest.c scheduler/cores/rest.h \
	scheduler/plan/constants.h \
	scheduler/plan/plan.c scheduler/plan/plan.h \
	scheduler/plan/price.c scheduler/plan/price.h \
	scheduler/plan/route.c scheduler/plan/route.h \
	scheduler/plan/walk.c scheduler/plan/walk.h \
	scheduler/place/choose.c scheduler/place/choose.h \
	scheduler/place/constants.h \
	scheduler/place/disk.c scheduler/place/disk.h \
	scheduler/place/events.c scheduler/place/events.h \
	scheduler/place/feed.c scheduler/place/feed.h \
	scheduler/place/idle.c scheduler/place/idle.h \
	scheduler/place/judge.c scheduler/place/judge.h \
	scheduler/place/load.c scheduler/place/load.h \
	scheduler/place/observe.c scheduler/place/observe.h \
	scheduler/place/offer.c scheduler/place/offer.h \
	scheduler/place/planner.c scheduler/place/planner.h \
	scheduler/place/queue.c scheduler/place/queue.h \
	scheduler/place/ready.c scheduler/place/ready.h \
	scheduler/place/score.c scheduler/place/score.h \
	scheduler/place/state.h \
	scheduler/place/view.c scheduler/place/view.h
libincr_place_la_LIBADD = libincr-estimate.la

noinst_LTLIBRARIES += libincr-text.la
libincr_text_la_SOURCES = scheduler/report/text.c scheduler/report/text.h
libincr_text_la_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)

lib_LTLIBRARIES += libstarpu-incremental.la
libstarpu_incremental_la_SOURCES = \
	scheduler/report/causes.h scheduler/report/decision.h \
	scheduler/report/json.c scheduler/report/json.h \
	scheduler/report/limit.c scheduler/report/limit.h \
	scheduler/report/run.c scheduler/report/run.h \
	scheduler/report/symbol.c scheduler/report/symbol.h \
	scheduler/report/summary.c scheduler/report/summary.h \
	scheduler/starpu/compat.c scheduler/starpu/compat.h \
	scheduler/starpu/context.c scheduler/starpu/context.h \
	scheduler/starpu/crowding.c scheduler/starpu/crowding.h \
	scheduler/starpu/data.c scheduler/starpu/data.h \
	scheduler/starpu/describe.c scheduler/starpu/describe.h \
	scheduler/starpu/edges.c scheduler/starpu/edges.h \
	scheduler/starpu/hand.c scheduler/starpu/hand.h \
	scheduler/starpu/hardware.c scheduler/starpu/hardware.h \
	scheduler/starpu/intake.c scheduler/starpu/intake.h \
	scheduler/starpu/maker.c scheduler/starpu/maker.h \
	scheduler/starpu/mark.h \
	scheduler/starpu/nap.c scheduler/starpu/nap.h \
	scheduler/starpu/output.c scheduler/starpu/output.h \
	scheduler/starpu/policy.c scheduler/starpu/policy.h \
	scheduler/starpu/settings.c scheduler/starpu/settings.h \
	scheduler/starpu/speed.c scheduler/starpu/speed.h \
	scheduler/starpu/spill.c scheduler/starpu/spill.h \
	scheduler/starpu/tracing.c scheduler/starpu/tracing.h \
	scheduler/starpu/load.c
libstarpu_incremental_la_CPPFLAGS = $(AM_CPPFLAGS) $(STARPU_CFLAGS) $(HWLOC_CFLAGS) $(JANSSON_CFLAGS)
libstarpu_incremental_la_LIBADD = libincr-place.la libincr-text.la libincr-witness.la libincr-file.la \
	$(STARPU_LIBS) $(HWLOC_LIBS) $(JANSSON_LIBS)

include scheduler/file/local.mk
include scheduler/starpu/load.mk
