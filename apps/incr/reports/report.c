#include "apps/incr/reports/report.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/incr/reports/limits.h"
#include "scheduler/file/file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    KNOWN_FORMAT = 1
};

static const char *const event_names[INCR_EVENT_COUNT] = {"estimate", "probe", "change",
                                                          "left_out"};

const char *incr_event_name(enum incr_event event)
{
    return event_names[event];
}

static _Noreturn void refuse(const struct incr_report *report, const char *part, const char *why)
{
    incr_fail("%s: the report is damaged, in %s: %s", report->path, part, why);
}

void incr_report_unpack(const struct incr_report *report, const char *part, json_t *object,
                        const char *format, ...)
{
    json_error_t error;
    va_list places;
    va_start(places, format);
    const int status = json_vunpack_ex(object, &error, 0, format, places);
    va_end(places);
    if (status != 0)
        refuse(report, part, error.text);

    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (json_number_value(value) < 0 && strcmp(key, "at_us") != 0)
            refuse(report, key, "the number is negative");
    }
}

/* Returns zeroed room for the items of `list`. */
static void *room_for(const struct incr_report *report, const char *part, const json_t *list,
                      size_t item_bytes)
{
    if (!json_is_array(list))
        refuse(report, part, "it is not a list");
    return incr_allocate(json_array_size(list) + 1, item_bytes);
}

static void read_devices(struct incr_report *report, const json_t *list)
{
    report->devices = room_for(report, "devices", list, sizeof *report->devices);
    report->device_count = json_array_size(list);
    if (!report->device_count)
        refuse(report, "devices", "there is none");
    for (size_t d = 0; d < report->device_count; d++) {
        struct incr_report_device *device = &report->devices[d];
        incr_report_unpack(report, "a device", json_array_get(list, d),
                           "{ss ss ss si si sF sF sF s?F s?b}", "name", &device->name, "kind",
                           &device->kind, "model", &device->model, "number", &device->number,
                           "workers", &device->workers, "compute_us", &device->compute_us,
                           "transfer_us", &device->transfer_us, "overhead_us", &device->overhead_us,
                           "preempted", &device->preempted, "shares_core", &device->shares_core);
        if (!device->workers)
            refuse(report, "a device", "it has no worker");
        report->compute_us += device->compute_us;
    }
}

static void read_row(const struct incr_report *report, json_t *object, struct incr_report_row *row)
{
    json_t *sizes;
    incr_report_unpack(report, "a codelet's device", object, "{sF sF sF sF sF so}", "tasks",
                       &row->tasks, "probes", &row->probes, "mean_us", &row->mean_us, "transfer_us",
                       &row->transfer_us, "fetch_us", &row->fetch_us, "sizes", &sizes);
    row->learned_us = json_number_value(json_object_get(object, "learned_us"));
    row->uncertainty = json_number_value(json_object_get(object, "uncertainty"));
    row->left_out = json_string_value(json_object_get(object, "left_out"));
    row->sizes = room_for(report, "sizes", sizes, sizeof *row->sizes);
    row->size_count = json_array_size(sizes);
    for (size_t i = 0; i < row->size_count; i++) {
        struct incr_report_size *size = &row->sizes[i];
        incr_report_unpack(report, "a size", json_array_get(sizes, i), "{sF ss sF sF sF}", "size",
                           &size->size, "unit", &size->unit, "tasks", &size->tasks, "learned_us",
                           &size->learned_us, "uncertainty", &size->uncertainty);
        if (!size->size || !size->learned_us)
            refuse(report, "a size", "its size or its time is 0");
        row->work += size->size * size->tasks;
    }
}

/* The policy keeps one estimate for each half octave of size. */
bool incr_sizes_are_alike(double size, double other)
{
    return size < M_SQRT2 * other && other < M_SQRT2 * size;
}

static double work_in(const struct incr_report_size *entry)
{
    return entry ? entry->size * entry->tasks : -1;
}

/* The entry with the most work, among those like `size` unless that is 0. May return NULL. */
static const struct incr_report_size *busiest_size(const struct incr_report_row *row, double size)
{
    const struct incr_report_size *busiest = NULL;
    for (size_t i = 0; i < row->size_count; i++)
        if ((!size || incr_sizes_are_alike(row->sizes[i].size, size)) &&
            work_in(&row->sizes[i]) > work_in(busiest))
            busiest = &row->sizes[i];
    return busiest;
}

/* By work, not by count: edge tiles may well be the commonest. */
void incr_choose_typical_sizes(struct incr_report_codelet *codelet, size_t device_count)
{
    const struct incr_report_size *busiest = NULL;
    for (size_t d = 0; d < device_count; d++) {
        const struct incr_report_size *entry = busiest_size(&codelet->rows[d], 0);
        busiest = work_in(entry) > work_in(busiest) ? entry : busiest;
    }
    for (size_t d = 0; busiest && d < device_count; d++) {
        struct incr_report_row *row = &codelet->rows[d];
        const struct incr_report_size *entry = busiest_size(row, busiest->size);
        if (entry) {
            row->typical = *entry;
            row->typical.size = busiest->size;
            row->typical.learned_us *= busiest->size / entry->size;
        } else if (row->size_count) {
            row->typical = *busiest_size(row, 0);
        }
    }
}

/* A note does not name its entry, so it counts for the nearest. */
bool incr_note_is_typical(const struct incr_report *report, const struct incr_report_note *note)
{
    const struct incr_report_row *row = &report->codelets[note->codelet].rows[note->device];
    const struct incr_report_size *typical = busiest_size(row, row->typical.size);
    if (!typical || !note->work_per_us || !incr_sizes_are_alike(note->size, typical->size))
        return false;
    for (size_t i = 0; i < row->size_count; i++)
        if (fabs(row->sizes[i].size - note->size) < fabs(typical->size - note->size))
            return false;
    return true;
}

void incr_row_rebase(struct incr_report_row *row, double old_size, double size)
{
    if (incr_sizes_are_alike(old_size, size)) {
        row->learned_us *= size / old_size;
        return;
    }
    const struct incr_report_size *entry = busiest_size(row, size);
    row->learned_us = entry ? entry->learned_us * size / entry->size : 0;
    row->uncertainty = entry ? entry->uncertainty : 0;
}

static void read_codelets(struct incr_report *report, const json_t *list)
{
    report->codelets = room_for(report, "codelets", list, sizeof *report->codelets);
    report->codelet_count = json_array_size(list);
    for (size_t c = 0; c < report->codelet_count; c++) {
        struct incr_report_codelet *codelet = &report->codelets[c];
        json_t *rows;
        incr_report_unpack(report, "a codelet", json_array_get(list, c), "{ss si sF ss so}", "name",
                           &codelet->name, "id", &codelet->id, "size", &codelet->size, "unit",
                           &codelet->unit, "devices", &rows);
        codelet->maker = json_string_value(json_object_get(json_array_get(list, c), "maker"));
        if (json_array_size(rows) != report->device_count)
            refuse(report, "a codelet", "its devices are not the report's");
        codelet->rows = incr_allocate(report->device_count, sizeof *codelet->rows);
        for (size_t d = 0; d < report->device_count; d++)
            read_row(report, json_array_get(rows, d), &codelet->rows[d]);
        incr_choose_typical_sizes(codelet, report->device_count);
        report->work += incr_codelet_work(report, codelet);
    }
    report->places = json_object();
    for (size_t c = report->codelet_count; c-- > 0;) {
        const char *name = report->codelets[c].name;
        report->codelets[c].namesake = incr_report_named(report, name);
        if (json_object_set_new(report->places, name, json_integer((json_int_t)c)) != 0)
            incr_fail("out of memory");
    }
}

struct incr_report_codelet *incr_report_named(const struct incr_report *report, const char *name)
{
    const json_t *place = json_object_get(report->places, name);
    return place ? &report->codelets[json_integer_value(place)] : NULL;
}

size_t incr_report_device(const struct incr_report *report, const char *name)
{
    size_t d = 0;
    while (d < report->device_count && strcmp(report->devices[d].name, name) != 0)
        d++;
    return d;
}

struct incr_report_codelet *incr_report_codelet(const struct incr_report *report, int id)
{
    for (size_t c = 0; c < report->codelet_count; c++)
        if (report->codelets[c].id == id)
            return &report->codelets[c];
    return NULL;
}

/* An accelerator's first task may compile its kernel, and the first note of it holds its time. */
static void find_warm_up(struct incr_report_row *row, double first_us, double size)
{
    if (row->tasks < 2 || row->work <= size)
        return;
    const double usual_us = size * (row->tasks * row->mean_us - first_us) / (row->work - size);
    if (usual_us > 0 && first_us > 2 * usual_us)
        row->warm_up_us = first_us - usual_us;
}

/* False for a note to pass over, such as a later release's event. */
static bool read_note(struct incr_report *report, json_t *object, struct incr_report_note *note)
{
    const char *event, *device;
    int id;
    *note = (struct incr_report_note){0};
    incr_report_unpack(report, "the timeline", object, "{sF ss si ss}", "at_us", &note->at_us,
                       "event", &event, "codelet", &id, "device", &device);
    while (note->event < INCR_EVENT_COUNT && strcmp(event_names[note->event], event) != 0)
        note->event++;
    const struct incr_report_codelet *codelet = incr_report_codelet(report, id);
    note->device = incr_report_device(report, device);
    if (note->event == INCR_EVENT_COUNT || !codelet || note->device == report->device_count)
        return false;

    note->codelet = codelet - report->codelets;
    note->size = json_number_value(json_object_get(object, "size"));
    const double learned_us = json_number_value(json_object_get(object, "learned_us"));
    note->work_per_us = learned_us ? note->size / learned_us : 0;
    note->uncertainty = json_number_value(json_object_get(object, "uncertainty"));
    struct incr_report_row *row = &report->codelets[note->codelet].rows[note->device];
    if (note->event == INCR_EVENT_PROBE && note->uncertainty == 1 && !row->warm_up_us &&
        incr_is_accelerator(&report->devices[note->device]))
        find_warm_up(row, learned_us, note->size);
    /* Most devices decline a task or two while their probe runs, and then join in. */
    return note->event != INCR_EVENT_LEFT_OUT || row->left_out;
}

static void read_timeline(struct incr_report *report, const json_t *list)
{
    report->notes = room_for(report, "the timeline", list, sizeof *report->notes);
    for (size_t i = 0; i < json_array_size(list); i++)
        report->note_count +=
            read_note(report, json_array_get(list, i), &report->notes[report->note_count]);
}

static json_t *load(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        incr_fail("cannot read %s: %s", path, strerror(errno));
    json_error_t error;
    json_t *document = json_loadf(file, 0, &error);
    if (ferror(file))
        incr_fail("cannot read %s: %s", path, strerror(errno));
    if (!document && feof(file))
        incr_fail("%s: the report is truncated: it ends after %d bytes", path, error.position);
    if (!document)
        incr_fail("%s: not a report, which is JSON: line %d: %s", path, error.line, error.text);
    fclose(file);

    const json_t *version = json_object_get(document, "format_version");
    if (json_number_value(version) > KNOWN_FORMAT)
        incr_fail("%s: the report has format_version %g, which is newer than this incr's %d: use "
                  "the incr of the release that wrote it",
                  path, json_number_value(version), KNOWN_FORMAT);
    if (json_number_value(version) != KNOWN_FORMAT || !json_object_get(document, "policy"))
        incr_fail("%s: not a report of the policy: 'incr run --report FILE' writes one", path);
    return document;
}

struct incr_report incr_report_read(const char *path)
{
    struct incr_report report = {.path = path, .strings = load(path)};
    json_t *rank, *devices, *codelets, *timeline;
    int cleaner;
    incr_report_unpack(&report, "its top level", report.strings,
                       "{ss so ss sb sF sF sF s?F so so so}", "host", &report.host, "rank", &rank,
                       "starpu_version", &report.starpu_version, "cleaner", &cleaner, "tasks",
                       &report.tasks, "elapsed_us", &report.elapsed_us, "backlog_us",
                       &report.backlog_us, "program_us", &report.program_us, "devices", &devices,
                       "codelets", &codelets, "timeline", &timeline);
    report.rank = json_is_integer(rank) ? (int)json_integer_value(rank) : -1;
    report.cleaner = cleaner;
    read_devices(&report, devices);
    read_codelets(&report, codelets);
    read_timeline(&report, timeline);
    report.limits.rank = report.rank;
    incr_limits_read(&report, report.strings);
    return report;
}

struct incr_report *incr_reports_read(char *const *paths, size_t count)
{
    struct incr_report *reports = incr_allocate(count, sizeof *reports);
    for (size_t i = 0; i < count; i++)
        reports[i] = incr_report_read(paths[i]);
    return reports;
}

void incr_report_free(struct incr_report *report)
{
    for (size_t c = 0; c < report->codelet_count; c++) {
        for (size_t d = 0; d < report->device_count; d++)
            free(report->codelets[c].rows[d].sizes);
        free(report->codelets[c].rows);
    }
    free(report->codelets);
    free(report->devices);
    free(report->notes);
    json_decref(report->places);
    json_decref(report->strings);
}

void incr_reports_free(struct incr_report *reports, size_t count)
{
    for (size_t i = 0; i < count; i++)
        incr_report_free(&reports[i]);
    free(reports);
}

bool incr_looks_like_report(const char *path)
{
    FILE *file = incr_file_is_written_straight(path) ? NULL : fopen(path, "re");
    if (!file)
        return false;
    char first = 0;
    const bool opens_object = fscanf(file, " %c", &first) == 1 && first == '{';
    fclose(file);
    return opens_object;
}

bool incr_is_accelerator(const struct incr_report_device *device)
{
    return strcmp(device->kind, "cpu") != 0;
}

bool incr_row_is_eligible(const struct incr_report_row *row)
{
    return row->tasks || (row->left_out && !strstr(row->left_out, "cannot run"));
}

double incr_codelet_work(const struct incr_report *report,
                         const struct incr_report_codelet *codelet)
{
    double work = 0;
    for (size_t d = 0; d < report->device_count; d++)
        work += codelet->rows[d].work;
    return work;
}

double incr_codelet_compute_us(const struct incr_report *report,
                               const struct incr_report_codelet *codelet)
{
    double compute_us = 0;
    for (size_t d = 0; d < report->device_count; d++)
        compute_us += codelet->rows[d].tasks * codelet->rows[d].mean_us;
    return compute_us;
}

static int by_falling_time(const void *left, const void *right, void *context)
{
    const struct incr_report *report = context;
    const double a = incr_codelet_compute_us(report, &report->codelets[*(const size_t *)left]);
    const double b = incr_codelet_compute_us(report, &report->codelets[*(const size_t *)right]);
    return (a < b) - (a > b);
}

size_t *incr_codelets_by_time(const struct incr_report *report)
{
    size_t *order = incr_allocate(report->codelet_count + 1, sizeof *order);
    for (size_t c = 0; c < report->codelet_count; c++)
        order[c] = c;
    qsort_r(order, report->codelet_count, sizeof *order, by_falling_time, (void *)report);
    return order;
}
