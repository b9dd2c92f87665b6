#include "apps/incr/reports/limits.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/incr/print.h"
#include "scheduler/plan/share.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Leaving the lesser codelets out keeps the bound a bound, and its cost small. */
double incr_work_bound_us(const struct incr_report *report,
                          const struct incr_report_codelet *spared)
{
    const size_t devices = report->device_count;
    const size_t count = fmin(report->codelet_count, fmax((double)INCR_SPLIT_CELLS / devices, 1));
    size_t *order = incr_codelets_by_time(report);
    double *times = incr_allocate(count * devices + 1, sizeof *times);
    for (size_t i = 0; i < count * devices; i++) {
        const struct incr_report_codelet *codelet = &report->codelets[order[i / devices]];
        const struct incr_report_row *row = &codelet->rows[i % devices];
        const double compute_us =
            codelet == spared ? 0 : row->tasks * row->mean_us - row->warm_up_us;
        times[i] = row->work ? compute_us / row->work * incr_codelet_work(report, codelet) /
                                   report->devices[i % devices].workers
                             : INFINITY;
    }
    const double bound_us = incr_best_split(times, count, devices, NULL, NULL);
    if (isnan(bound_us))
        incr_fail("out of memory");
    free(times);
    free(order);
    return bound_us;
}

/* Such a report cannot tell a wait for the program from one for other tasks. */
static void guess(struct incr_report *report)
{
    struct incr_report_limits *limits = &report->limits;
    limits->bound_us = limits->work_us = incr_work_bound_us(report, NULL);
    double workers = 0, busy_us = 0;
    for (size_t d = 0; d < report->device_count; d++) {
        const struct incr_report_device *device = &report->devices[d];
        bool eligible = false;
        for (size_t c = 0; c < report->codelet_count; c++)
            eligible |= incr_row_is_eligible(&report->codelets[c].rows[d]);
        workers += eligible ? device->workers : 0;
        busy_us += device->compute_us + device->transfer_us;
        limits->above_us[INCR_CAUSE_TRANSFERS] =
            fmax(limits->above_us[INCR_CAUSE_TRANSFERS], device->transfer_us / device->workers);
    }
    if (workers)
        limits->above_us[INCR_CAUSE_SUBMISSION] =
            fmax(0, report->elapsed_us - fmax(busy_us / workers, report->backlog_us));
}

/* Codelets' ids mean nothing once ranks are merged, so the path gets their names. */
static void read_path(struct incr_report *report, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        int id;
        double tasks, time_us;
        json_t *part = json_array_get(list, i);
        incr_report_unpack(report, "the critical path", part, "{si sF sF}", "codelet", &id, "tasks",
                           &tasks, "time_us", &time_us);
        struct incr_report_codelet *codelet = incr_report_codelet(report, id);
        if (codelet)
            codelet->path_us = time_us;
        json_object_set_new(part, "name", json_string(codelet ? codelet->name : "other tasks"));
        json_object_del(part, "codelet");
    }
}

static void read_links(struct incr_report *report, const json_t *links)
{
    struct incr_report_limits *limits = &report->limits;
    for (size_t i = 0; i < json_array_size(links); i++) {
        const char *from, *to;
        double bytes, time_us, slowdown;
        incr_report_unpack(report, "a link", json_array_get(links, i), "{ss ss sF sF sF}", "from",
                           &from, "to", &to, "bytes", &bytes, "time_us", &time_us, "slowdown",
                           &slowdown);
        limits->moved_bytes += bytes;
        if (time_us >= limits->links_us)
            limits->slowdown = slowdown;
    }
}

void incr_limits_read(struct incr_report *report, json_t *document)
{
    struct incr_report_limits *limits = &report->limits;
    const char *name = json_string_value(json_object_get(document, "limited_by"));
    while (name && limits->cause < INCR_CAUSE_PLACEMENT &&
           strcmp(incr_cause_words(limits->cause).name, name) != 0)
        limits->cause++;
    limits->known = name && limits->cause < INCR_CAUSE_PLACEMENT;
    if (!limits->known) {
        guess(report);
        return;
    }
    json_t *above, *path, *links;
    limits->source = json_object_get(document, "limits");
    incr_report_unpack(report, "the limits", limits->source, "{sF sF sF sF sF so so so}",
                       "lower_bound_us", &limits->bound_us, "work_us", &limits->work_us,
                       "critical_path_us", &limits->path_us, "links_us", &limits->links_us,
                       "unsent_us", &limits->unsent_us, "above_bound", &above, "critical_path",
                       &path, "links", &links);
    for (enum incr_cause cause = INCR_CAUSE_PATH; cause < INCR_CAUSE_COUNT; cause++)
        incr_report_unpack(report, "the time above the bound", above, "{sF}",
                           incr_cause_words(cause).key, &limits->above_us[cause]);
    json_t *chain = json_object_get(limits->source, "chain");
    if (json_is_object(chain))
        incr_report_unpack(report, "the chain", chain, "{sF ss sF}", "tasks", &limits->chain_tasks,
                           "linked_by", &limits->linked_by, "bytes", &limits->chain_bytes);
    read_path(report, path);
    read_links(report, links);
}

/* The rank's share of the work was a matter of placement, and it may have ended before others. */
void incr_limits_widen(struct incr_report *whole)
{
    struct incr_report_limits *limits = &whole->limits;
    limits->work_us = incr_work_bound_us(whole, NULL);
    limits->bound_us = fmax(limits->work_us, fmax(limits->path_us, limits->links_us));
    double rest_us = whole->elapsed_us - limits->bound_us;
    for (enum incr_cause cause = 0; cause < INCR_CAUSE_PLACEMENT; cause++)
        rest_us -= limits->above_us[cause];
    limits->above_us[INCR_CAUSE_PLACEMENT] = fmax(0, rest_us);
    json_object_set_new(json_object_get(limits->source, "above_bound"),
                        incr_cause_words(INCR_CAUSE_PLACEMENT).key, json_real(fmax(0, rest_us)));
}

struct incr_text incr_limits_meaning(const struct incr_report *report)
{
    double preempted_us = 0;
    for (size_t d = 0; d < report->device_count; d++)
        preempted_us += report->devices[d].compute_us * report->devices[d].preempted;
    return incr_cause_meaning(report->limits.cause, preempted_us / report->compute_us);
}

json_t *incr_limits_json(const struct incr_report *report)
{
    const struct incr_report_limits *limits = &report->limits;
    if (!limits->known)
        return json_null();
    json_t *object = json_pack("{ss so so}", "meaning", incr_limits_meaning(report).letters, "rank",
                               limits->rank < 0 ? json_null() : json_integer(limits->rank),
                               "work_us", incr_json_figure(limits->work_us));
    json_object_update_missing(object, limits->source);
    json_object_del(object, "lower_bound_us");
    return object;
}
