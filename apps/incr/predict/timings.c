#include "config.h"

#include "apps/incr/predict/timings.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/incr/reports/report.h"

#include <stdlib.h>
#include <string.h>

/* Makes room for one more item. The room doubles whenever `count` is a power of two. */
static void *grow(void *items, size_t count, size_t item_bytes)
{
    return count & (count - 1) ? items : incr_reallocate(items, 2 * count, item_bytes);
}

static struct incr_series *series_of(struct incr_timings *timings, const char *device,
                                     const char *kernel, const char *unit)
{
    char *key = incr_format("%zu,%zu,%s%s%s", strlen(device), strlen(kernel), device, kernel,
                            unit ? unit : "");
    const json_t *place = json_object_get(timings->places, key);
    if (!place && json_object_set_new_nocheck(timings->places, key,
                                              json_integer((json_int_t)timings->count)) != 0)
        incr_fail("out of memory");
    free(key);
    if (place)
        return &timings->series[json_integer_value(place)];
    timings->series = grow(timings->series, timings->count, sizeof *timings->series);
    timings->series[timings->count] =
        (struct incr_series){.device = incr_format("%s", device),
                             .kernel = incr_format("%s", kernel),
                             .unit = unit ? incr_format("%s", unit) : NULL};
    return &timings->series[timings->count++];
}

void incr_timings_add(struct incr_timings *timings, const char *device, const char *kernel,
                      const char *unit, struct incr_measurement measurement)
{
    struct incr_series *series = series_of(timings, device, kernel, unit);
    series->measurements = grow(series->measurements, series->count, sizeof measurement);
    series->measurements[series->count++] = measurement;
}

static void add_report(struct incr_timings *timings, const struct incr_report *report,
                       bool name_host)
{
    for (size_t i = 0; i < report->codelet_count * report->device_count; i++) {
        const struct incr_report_codelet *codelet = &report->codelets[i / report->device_count];
        const size_t d = i % report->device_count;
        char *device = name_host ? incr_format("%s/%s", report->host, report->devices[d].name)
                                 : incr_format("%s", report->devices[d].name);
        for (size_t s = 0; s < codelet->rows[d].size_count; s++) {
            const struct incr_report_size *size = &codelet->rows[d].sizes[s];
            incr_timings_add(
                timings, device, codelet->name, size->unit,
                (struct incr_measurement){size->size, size->learned_us / 1e6, size->uncertainty});
        }
        free(device);
    }
}

#ifndef INCR_HAVE_CSV
void incr_timings_add_table(struct incr_timings *timings, const char *path)
{
    (void)timings;
    incr_fail("%s is not a report, and this incr reads no CSV: install libcsv-dev and build again",
              path);
}
#endif

struct incr_timings incr_timings_read(char *const *paths, size_t count)
{
    struct incr_timings timings = {.places = json_object()};
    struct incr_report *reports = incr_allocate(count, sizeof *reports);
    size_t report_count = 0;
    bool several_hosts = false;
    for (size_t i = 0; i < count; i++) {
        if (incr_looks_like_report(paths[i])) {
            reports[report_count] = incr_report_read(paths[i]);
            several_hosts |= strcmp(reports[report_count++].host, reports[0].host) != 0;
        } else {
            incr_timings_add_table(&timings, paths[i]);
        }
    }
    for (size_t r = 0; r < report_count; r++)
        add_report(&timings, &reports[r], several_hosts);
    incr_reports_free(reports, report_count);
    if (!timings.count)
        incr_fail("%s: there is no measurement to predict from", paths[0]);
    return timings;
}

void incr_timings_free(struct incr_timings *timings)
{
    for (size_t i = 0; i < timings->count; i++) {
        free(timings->series[i].device);
        free(timings->series[i].kernel);
        free(timings->series[i].unit);
        free(timings->series[i].measurements);
    }
    free(timings->series);
    json_decref(timings->places);
}
