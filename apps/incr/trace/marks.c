#include "apps/incr/trace/marks.h"

#include "apps/common/memory.h"
#include "apps/incr/trace/names.h"
#include "scheduler/report/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With more rows than these give, none could be read. */
enum {
    DRAWN_CODELETS = 16
};
/* Of a label, in ViTE's default window. */
enum {
    SHOWN_LETTERS = 3
};

/* Our own numbers, since StarPU's depend on how it was built. In the header's order. */
enum record {
    CONTAINER_TYPE = 101,
    VARIABLE_TYPE,
    EVENT_TYPE,
    STATE_TYPE,
    STATE_VALUE,
    CONTAINER,
    VARIABLE,
    EVENT,
    STATE
};

enum speed_unit {
    FLOPS,
    BYTES,
    OWN_UNITS,
    TASKS,
    UNIT_COUNT
};

static const char *const unit_names[UNIT_COUNT] = {"GFlop/s", "GB/s", "size_base/s", "tasks/s"};

/* ViTE draws every event white, so each also has a coloured state. */
static const struct {
    const char *event, *state, *colour;
} marks[INCR_EVENT_COUNT] = {
    [INCR_EVENT_ESTIMATE] = {NULL, "Measured", "0.3 0.6 0.9"},
    [INCR_EVENT_PROBE] = {"Probe", "Awaiting a probe", "1.0 0.9 0.0"},
    [INCR_EVENT_CHANGE] = {"Speed change", "New speed", "1.0 0.2 1.0"},
    [INCR_EVENT_LEFT_OUT] = {"Left out", "Left out", "0.15 0.15 0.15"},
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
    static const char *const layouts[][6] = {
        {"DefineContainerType", "Alias string", "Type string", "Name string"},
        {"DefineVariableType", "Alias string", "Type string", "Name string"},
        {"DefineEventType", "Alias string", "Type string", "Name string", "Color color"},
        {"DefineStateType", "Alias string", "Type string", "Name string"},
        {"DefineEntityValue", "Alias string", "Type string", "Name string", "Color color"},
        {"CreateContainer", "Time date", "Alias string", "Type string", "Container string",
         "Name string"},
        {"SetVariable", "Time date", "Container string", "Type string", "Value double"},
        {"NewEvent", "Time date", "Type string", "Container string", "Value string"},
        {"SetState", "Time date", "Container string", "Type string", "Value string"},
    };
    for (enum record number = CONTAINER_TYPE; number <= STATE; number++) {
        const char *const *layout = layouts[number - CONTAINER_TYPE];
        fprintf(stream, "%%EventDef\tPaje%s\t%d\n", layout[0], number);
        for (size_t i = 1; i < sizeof *layouts / sizeof *layout && layout[i]; i++)
            fprintf(stream, "%%\t%s\n", layout[i]);
        fputs("%EndEventDef\n", stream);
    }
}

void incr_marks_write_types(FILE *stream)
{
    fprintf(stream, "%d\tincr_policy\tP\t\"Scheduling policy\"\n", CONTAINER_TYPE);
    fprintf(stream, "%d\tincr_codelet\tincr_policy\tCodelet\n", CONTAINER_TYPE);
    fprintf(stream, "%d\tincr_row\tincr_codelet\tDevice\n", CONTAINER_TYPE);
    fprintf(stream, "%d\tincr_state\tincr_row\tEstimate\n", STATE_TYPE);
    for (enum speed_unit unit = 0; unit < UNIT_COUNT; unit++)
        fprintf(stream, "%d\tincr_speed%d\tincr_row\t\"Learned speed (%s)\"\n", VARIABLE_TYPE, unit,
                unit_names[unit]);
    for (enum incr_event event = 0; event < INCR_EVENT_COUNT; event++) {
        const char *alias = incr_event_name(event);
        fprintf(stream, "%d\tincr_is_%s\tincr_state\t\"%s\"\t\"%s\"\n", STATE_VALUE, alias,
                marks[event].state, marks[event].colour);
        if (marks[event].event)
            fprintf(stream, "%d\tincr_%s\tincr_row\t\"%s\"\t\"%s\"\n", EVENT_TYPE, alias,
                    marks[event].event, marks[event].colour);
    }
}

static enum speed_unit unit_of(const struct incr_report_codelet *codelet)
{
    if (strcmp(codelet->unit, "flops") == 0)
        return FLOPS;
    if (strcmp(codelet->unit, "size_base") == 0)
        return OWN_UNITS;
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
    const double per_s = 1e6 * work_per_us * row->report->devices[row->device].workers;
    const double speed = per_s / (unit == TASKS ? codelet->size : unit == OWN_UNITS ? 1 : 1e9);
    fprintf(row->stream, "%d\t%.6f\t%s\tincr_speed%d\t%.6f\n", VARIABLE, time_ms(row, at_us),
            row->alias, unit, speed);
}

static void write_event(const struct row *row, double at_us, enum incr_event event)
{
    fprintf(row->stream, "%d\t%.6f\tincr_%s\t%s\t\"%s\"\n", EVENT, time_ms(row, at_us),
            incr_event_name(event), row->alias, marks[event].event);
}

static void write_state(const struct row *row, double at_us, enum incr_event event)
{
    fprintf(row->stream, "%d\t%.6f\t%s\tincr_state\tincr_is_%s\n", STATE, time_ms(row, at_us),
            row->alias, incr_event_name(event));
}

static void write_notes(const struct row *row)
{
    const struct incr_report *report = row->report;
    const struct incr_report_row *figures = &report->codelets[row->codelet].rows[row->device];
    const struct incr_report_size *typical = &figures->typical;
    double at_us = 0, work_per_us = 0;
    enum incr_event state = INCR_EVENT_PROBE;
    write_speed(row, at_us, work_per_us);
    write_state(row, at_us, state);
    for (size_t i = 0; i < report->note_count; i++) {
        const struct incr_report_note *note = &report->notes[i];
        if (note->codelet != row->codelet || note->device != row->device || !note->work_per_us)
            continue;
        at_us = fmax(at_us, note->at_us); /* cores report their tasks slightly out of order */
        /* A small task, such as an edge tile, is mostly fixed cost, and would dent the curve. */
        if (note->size > typical->size || incr_sizes_are_alike(note->size, typical->size))
            write_speed(row, at_us, work_per_us = note->work_per_us);
        if (note->event != INCR_EVENT_ESTIMATE)
            write_event(row, at_us, note->event);
        const enum incr_event next =
            note->event == INCR_EVENT_CHANGE ? INCR_EVENT_CHANGE : INCR_EVENT_ESTIMATE;
        if (next != state)
            write_state(row, at_us, state = next);
    }
    if (figures->left_out) { /* after its last task */
        write_event(row, at_us, INCR_EVENT_LEFT_OUT);
        write_state(row, at_us, INCR_EVENT_LEFT_OUT);
    }
    write_speed(row, fmax(at_us, report->elapsed_us), work_per_us);
}

/* Frees `name`. */
static void write_container(FILE *stream, const char *alias, const char *type, const char *parent,
                            char *name)
{
    char *text = incr_paje_text(name, strlen(name));
    fprintf(stream, "%d\t0.0\t%s\t%s\t%s\t\"%s\"\n", CONTAINER, alias, type, parent, text);
    free(text);
    free(name);
}

/* Short, so that ViTE does not cut the number off. */
static char *device_label(const struct incr_report_device *device)
{
    if (strcmp(device->kind, "opencl") == 0)
        return incr_format("cl%d", device->number);
    if (strcmp(device->kind, "cuda") == 0)
        return incr_format("cu%d", device->number);
    return incr_format("%s", device->name);
}

/* Starts with the word, or failing that the letter, in which the name differs from the others. */
static char *codelet_label(const struct incr_report *report, const size_t *order, size_t count,
                           size_t place)
{
    const char *name = report->codelets[order[place]].name;
    size_t shared = 0;
    for (size_t c = 0; c < count; c++) {
        const char *other = report->codelets[order[c]].name;
        size_t length = 0;
        while (name[length] && name[length] == other[length])
            length++;
        if (name[length] && length > shared)
            shared = length;
    }
    size_t start = shared;
    while (start && !strchr("_-.:/ ", name[start - 1]))
        start--;
    if (shared - start >= SHOWN_LETTERS)
        start = shared;
    while (start && incr_is_inside_letter(name[start]))
        start--;
    return start ? incr_format("%s (%s)", name + start, name) : incr_format("%s", name);
}

void incr_marks_write(const struct incr_report *report, const char *prefix, double start_ms,
                      FILE *stream)
{
    char *program = incr_format("%sp", prefix), *policy = incr_format("%sLearned", prefix);
    write_container(stream, policy, "incr_policy", program, incr_format("%s", policy));
    size_t *order = incr_codelets_by_time(report);
    const size_t count = fmin(report->codelet_count, DRAWN_CODELETS);
    for (size_t c = 0; c < count; c++) {
        const struct incr_report_codelet *codelet = &report->codelets[order[c]];
        char *parent = incr_format("%sincr%zu", prefix, c);
        write_container(stream, parent, "incr_codelet", policy,
                        codelet_label(report, order, count, c));
        for (size_t d = 0; d < report->device_count; d++) {
            if (!incr_row_is_eligible(&codelet->rows[d]))
                continue;
            const struct row row = {report,   order[c], d, incr_format("%s_%zu", parent, d),
                                    start_ms, stream};
            write_container(stream, row.alias, "incr_row", parent,
                            device_label(&report->devices[d]));
            write_notes(&row);
            free(row.alias);
        }
        free(parent);
    }
    free(order);
    free(policy);
    free(program);
}
