#include "apps/incr/trace/paje.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/output.h"
#include "apps/incr/trace/marks.h"
#include "apps/incr/trace/messages.h"
#include "apps/incr/trace/names.h"
#include "scheduler/starpu/tracing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The policy's event, which says what the report's clock read at a moment of the trace. */
struct clock_event {
    char prefix[16]; /* of the process's containers: its rank and "_", or nothing */
    double start_ms; /* the trace's time at the report's time 0 */
};

/* A trace may be gigabytes long, so it is mapped, with a zero byte after it. */
static char *map_text(const char *path, size_t *size_bytes)
{
    const int file = open(path, O_RDWR | O_CLOEXEC);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0 || ftruncate(file, status.st_size + 1) != 0)
        incr_fail("cannot read %s: %s", path, strerror(errno));
    *size_bytes = status.st_size + 1;
    char *text = mmap(NULL, *size_bytes, PROT_READ, MAP_PRIVATE, file, 0);
    if (text == MAP_FAILED)
        incr_fail("cannot read %s: %s", path, strerror(errno));
    close(file);
    return text;
}

/* The record is: its number, the time, then in either order "prog_event" and "p" or "1_p". */
static bool read_clock(const char *record, struct clock_event *event)
{
    const size_t length = strcspn(record, "\n");
    const char *text = memmem(record, length, INCR_CLOCK_EVENT, strlen(INCR_CLOCK_EVENT));
    if (!text)
        return false;
    char *rest;
    const double at_ms = strtod(record + strcspn(record, " \t"), &rest);
    if (!memmem(record, text - record, "prog_event", strlen("prog_event")))
        return false;
    const char *digits = rest + strcspn(rest, "0123456789");
    const int prefix_length = digits < text ? (int)strcspn(digits, "p") : 0;
    snprintf(event->prefix, sizeof event->prefix, "%.*s", prefix_length, digits);
    event->start_ms = at_ms - strtod(text + strlen(INCR_CLOCK_EVENT), NULL) / 1e3;
    return true;
}

static const struct incr_report *report_for(const struct clock_event *event,
                                            const struct incr_report *reports, size_t count)
{
    for (size_t r = 0; r < count; r++)
        if (count == 1 || (*event->prefix && reports[r].rank == strtol(event->prefix, NULL, 10)))
            return &reports[r];
    return NULL;
}

/* The number of the record that StarPU writes for each task is that of the first layout with a
 * footprint. Returns it as text, to be released by free(). */
static char *task_record_number(const char *text)
{
    static const char layout[] = "PajeSetState";
    const char *footprint = strstr(text, "Footprint"), *number = "";
    for (const char *next = text; footprint && (next = strstr(next, layout)) && next < footprint;)
        number = next += strlen(layout);
    return incr_format("%ld", strtol(number, NULL, 10));
}

struct incr_paje_counts incr_paje_annotate(const char *path, const struct incr_report *reports,
                                           size_t report_count)
{
    size_t size_bytes;
    char *text = map_text(path, &size_bytes), *task_number = task_record_number(text);
    const size_t digits = strlen(task_number);
    struct incr_output *output = incr_output_open(path);
    struct incr_odd_names names = {0};
    struct incr_paje_counts counts = {0};
    struct incr_messages messages;
    incr_messages_open(&messages);
    incr_marks_write_header(output->stream);
    for (const char *record = text; *record;) {
        struct clock_event event;
        const struct incr_report *report =
            read_clock(record, &event) ? report_for(&event, reports, report_count) : NULL;
        if (report) {
            if (!counts.reports++)
                incr_marks_write_types(output->stream);
            incr_marks_write(report, event.prefix, event.start_ms, output->stream);
        }
        counts.tasks += strcspn(record, " \t") == digits && !strncmp(record, task_number, digits);
        record = incr_copy_record(&names, record,
                                  incr_is_message(record) ? messages.stream : output->stream);
    }
    incr_messages_write(&messages, output->stream);
    incr_output_commit(output);
    incr_odd_names_free(&names);
    free(task_number);
    munmap(text, size_bytes);
    return counts;
}
