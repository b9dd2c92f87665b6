#include "apps/incr/trace/marks.h"

#include "apps/common/memory.h"
#include "apps/incr/trace/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With more rows than these give, none could be read. */
enum {
    DRAWN_CODELETS = 16
};

/* Our own numbers, since StarPU's depend on how it was built. */
enum record {
    CONTAINER_TYPE = 101,
    VARIABLE_TYPE,
    EVENT_TYPE,
    CONTAINER,
    VARIABLE,
    EVENT
};

enum speed_unit {
    FLOPS,
    BYTES,
    TASKS,
    UNIT_COUNT
};

static const char *const unit_names[UNIT_COUNT] = {"GFlop/s", "GB/s", "tasks/s"};

static const struct {
    const char *name, *colour;
} marks[INCR_EVENT_COUNT] = {
    [INCR_EVENT_PROBE] = {"Probe", "1.0 1.0 0.0"},
    [INCR_EVENT_CHANGE] = {"Speed change", "1.0 0.0 1.0"},
    [INCR_EVENT_LEFT_OUT] = {"Left out", "1.0 0.0 0.0"},
};

/* One codelet on one device. */
struct row {
    const struct incr_report *report;
    size_t codelet, device;
    char *alias;
    double start_ms;
    FILE *stream;
};

void incr_marks_write_header(FILE *stream)
{
    static const struct {
        enum record number;
        const char *name, *fields[6];
    } layouts[] = {
        {CONTAINER_TYPE, "DefineContainerType", {"Alias string", "Type string", "Name string"}},
        {VARIABLE_TYPE, "DefineVariableType", {"Alias string", "Type string", "Name string"}},
        {EVENT_TYPE,
         "DefineEventType",
         {"Alias string", "Type string", "Name string", "Color color"}},
        {CONTAINER,
         "CreateContainer",
         {"Time date", "Alias string", "Type string", "Container string", "Name string"}},
        {VARIABLE, "SetVariable", {"Time date", "Container string", "Type string", "Value double"}},
        {EVENT, "NewEvent", {"Time date", "Type string", "Container string", "Value string"}},
    };
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        fprintf(stream, "%%EventDef\tPaje%s\t%d\n", layouts[i].name, layouts[i].number);
        for (const char *const *field = layouts[i].fields; *field; field++)
            fprintf(stream, "%%\t%s\n", *field);
        fputs("%EndEventDef\n", stream);
    }
}

void incr_marks_write_types(FILE *stream)
{
    fprintf(stream, "%d\tincr_policy\tP\t\"Scheduling policy\"\n", CONTAINER_TYPE);
    fprintf(stream, "%d\tincr_row\tincr_policy\t\"Codelet on a device\"\n", CONTAINER_TYPE);
    for (enum speed_unit unit = 0; unit < UNIT_COUNT; unit++)
        fprintf(stream, "%d\tincr_speed%d\tincr_row\t\"Learned speed (%s)\"\n", VARIABLE_TYPE, unit,
                unit_names[unit]);
    for (enum incr_event event = INCR_EVENT_PROBE; event < INCR_EVENT_COUNT; event++)
        fprintf(stream, "%d\tincr_%s\tincr_row\t\"%s\"\t\"%s\"\n", EVENT_TYPE,
                incr_event_name(event), marks[event].name, marks[event].colour);
}

static enum speed_unit unit_of(const struct incr_report_codelet *codelet)
{
    if (strcmp(codelet->unit, "flops") == 0)
        return FLOPS;
    return strcmp(codelet->unit, "bytes") == 0 && codelet->size > 1 ? BYTES : TASKS;
}

static double time_ms(const struct row *row, double at_us)
{
    return fmax(0, row->start_ms + at_us / 1e3);
}

/* Of the whole device, so that all its cores together compare with an accelerator. */
static void write_speed(const struct row *row, double at_us, double work_per_us)
{
    const struct incr_report_codelet *codelet = &row->report->codelets[row->codelet];
    const enum speed_unit unit = unit_of(codelet);
    const double speed = work_per_us * row->report->devices[row->device].workers *
                         (unit == TASKS ? 1e6 / codelet->size : 1e-3);
    fprintf(row->stream, "%d\t%.6f\t%s\tincr_speed%d\t%.6f\n", VARIABLE, time_ms(row, at_us),
            row->alias, unit, speed);
}

static void write_mark(const struct row *row, double at_us, enum incr_event event)
{
    const char *reason = row->report->codelets[row->codelet].rows[row->device].left_out;
    const bool explained = event == INCR_EVENT_LEFT_OUT && reason;
    fprintf(row->stream, "%d\t%.6f\tincr_%s\t%s\t\"%s%s%s\"\n", EVENT, time_ms(row, at_us),
            incr_event_name(event), row->alias, marks[event].name, explained ? ": " : "",
            explained ? reason : "");
}

static void write_notes(const struct row *row)
{
    const struct incr_report *report = row->report;
    double at_us = 0, work_per_us = 0;
    bool marked_left_out = false;
    write_speed(row, at_us, work_per_us);
    for (size_t i = 0; i < report->note_count; i++) {
        const struct incr_report_note *note = &report->notes[i];
        if (note->codelet != row->codelet || note->device != row->device)
            continue;
        at_us = fmax(at_us, note->at_us); /* cores report their tasks slightly out of order */
        if (note->work_per_us)
            write_speed(row, at_us, work_per_us = note->work_per_us);
        if (note->event != INCR_EVENT_ESTIMATE)
            write_mark(row, at_us, note->event);
        marked_left_out |= note->event == INCR_EVENT_LEFT_OUT;
    }
    if (report->codelets[row->codelet].rows[row->device].left_out && !marked_left_out)
        write_mark(row, at_us, INCR_EVENT_LEFT_OUT);
    write_speed(row, fmax(at_us, report->elapsed_us), work_per_us);
}

void incr_marks_write(const struct incr_report *report, const char *prefix, double start_ms,
                      FILE *stream)
{
    fprintf(stream, "%d\t0.0\t%sincr\tincr_policy\t%sp\t\"%sLearned speeds\"\n", CONTAINER, prefix,
            prefix, prefix);
    size_t *order = incr_codelets_by_time(report);
    for (size_t c = 0; c < report->codelet_count && c < DRAWN_CODELETS; c++) {
        const struct incr_report_codelet *codelet = &report->codelets[order[c]];
        char *name = incr_paje_text(codelet->name, strlen(codelet->name));
        for (size_t d = 0; d < report->device_count; d++) {
            if (!incr_row_is_eligible(&codelet->rows[d]))
                continue;
            const struct row row = {
                report, order[c], d, incr_format("%sincr%zu_%zu", prefix, c, d), start_ms, stream};
            fprintf(stream, "%d\t0.0\t%s\tincr_row\t%sincr\t\"%s%s: %s\"\n", CONTAINER, row.alias,
                    prefix, prefix, report->devices[d].name, name);
            write_notes(&row);
            free(row.alias);
        }
        free(name);
    }
    free(order);
}
