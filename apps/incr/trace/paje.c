#include "apps/incr/trace/paje.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/output.h"
#include "apps/incr/trace/marks.h"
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

/* The index of the rank whose containers start with `prefix`, or `count`. */
static size_t rank_for(const char *prefix, const struct incr_decisions *ranks, size_t count)
{
    char *end;
    const long rank = strtol(prefix, &end, 10);
    size_t r = 0;
    while (count > 1 && r < count && (end == prefix || ranks[r].report->rank != rank))
        r++;
    return r;
}

/* Each rank's `start_ms`, which the trace gives only after the tasks. To be released by free(). */
static double *find_starts(const char *text, const struct incr_decisions *ranks, size_t count)
{
    double *starts_ms = incr_allocate(count + 1, sizeof *starts_ms);
    for (const char *found = text; (found = strstr(found, INCR_CLOCK_EVENT)); found++) {
        const char *line_end = memrchr(text, '\n', found - text);
        struct clock_event event;
        if (line_end && read_clock(line_end + 1, &event))
            starts_ms[rank_for(event.prefix, ranks, count)] = event.start_ms;
    }
    return starts_ms;
}

/* A task's record has these fields first. StarVZ counts on their number, so the decision joins the
 * parameters, which are free text in quotes. */
enum field {
    TIME = 1,
    WORKER,
    PARAMETERS = 6,
    FOOTPRINT,
    JOB = 9,
    FIELD_COUNT
};

/* `record` is one line, whose names have been mended. */
static void write_task(const char *record, const struct incr_decisions *ranks, size_t count,
                       const double *starts_ms, FILE *stream)
{
    const char *fields[FIELD_COUNT] = {record};
    for (int i = 1; i < FIELD_COUNT; i++) {
        const char *tab = strchrnul(fields[i - 1], '\t');
        fields[i] = *tab ? tab + 1 : tab;
    }
    const size_t r = rank_for(fields[WORKER], ranks, count);
    const char *underscore = memchr(fields[JOB], '_', strcspn(fields[JOB], "\t"));
    char *words = r == count || *fields[PARAMETERS] != '"' || !*fields[JOB]
                      ? NULL
                      : incr_decision_words(
                            &ranks[r], strtoul(underscore ? underscore + 1 : fields[JOB], NULL, 10),
                            1e3 * (strtod(fields[TIME], NULL) - starts_ms[r]));
    if (words) {
        const char *quote = fields[FOOTPRINT] - strlen("\"\t");
        fprintf(stream, "%.*s. %s%s", (int)(quote - record), record, words, quote);
    } else {
        fputs(record, stream);
    }
    free(words);
}

/* The number of the record that StarPU writes for each task is that of the first layout with a
 * footprint. */
static long task_record_number(const char *text)
{
    static const char layout[] = "PajeSetState";
    const char *footprint = strstr(text, "Footprint"), *number = "-1";
    for (const char *next = text; footprint && (next = strstr(next, layout)) && next < footprint;)
        number = next += strlen(layout);
    return strtol(number, NULL, 10);
}

static int by_time(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    const double a_ms = strtod(strchr(a, '\t'), NULL), b_ms = strtod(strchr(b, '\t'), NULL);
    return a_ms != b_ms ? (a_ms > b_ms) - (a_ms < b_ms) : (a > b) - (a < b);
}

/* StarPU writes the start and the end of each MPI message together, and pj_dump refuses a trace in
 * which they are not in the order of time. So they come last, sorted. */
static bool is_message(const char *record)
{
    int length = 0;
    sscanf(record, "%*[0-9]%*1[\t]%*[-.0-9]%*1[\t]MPIL%*1[\t]%n", &length);
    return length > 0;
}

struct incr_paje_counts incr_paje_annotate(const char *path, const struct incr_decisions *ranks,
                                           size_t rank_count)
{
    size_t size_bytes, line_bytes, held_bytes;
    char *text = map_text(path, &size_bytes), *line, *held;
    const long task_number = task_record_number(text);
    struct incr_output *output = incr_output_open(path);
    struct incr_odd_names names = {0};
    struct incr_paje_counts counts = {0};
    double *starts_ms = find_starts(text, ranks, rank_count);
    FILE *mended = open_memstream(&line, &line_bytes), *hold = open_memstream(&held, &held_bytes);
    if (!mended || !hold)
        incr_fail("out of memory");
    incr_marks_write_header(output->stream);
    for (const char *record = text, *next; *record; record = next) {
        struct clock_event event;
        const size_t r =
            read_clock(record, &event) ? rank_for(event.prefix, ranks, rank_count) : rank_count;
        if (r < rank_count) {
            if (!counts.reports++)
                incr_marks_write_types(output->stream);
            incr_marks_write(ranks[r].report, event.prefix, event.start_ms, output->stream);
        }
        rewind(mended);
        next = incr_copy_record(&names, record, mended);
        if (fputc('\0', mended) == EOF || fflush(mended) != 0)
            incr_fail("out of memory");
        const bool is_task = strtol(line, NULL, 10) == task_number;
        counts.tasks += is_task;
        if (is_task)
            write_task(line, ranks, rank_count, starts_ms, output->stream);
        else if (is_message(line))
            fwrite((const void *)&record, sizeof record, 1, hold);
        else
            fputs(line, output->stream);
    }
    if (ferror(hold) || fclose(hold) != 0)
        incr_fail("out of memory");
    qsort(held, held_bytes / sizeof(char *), sizeof(char *), by_time);
    for (size_t i = 0; i < held_bytes / sizeof(char *); i++)
        incr_copy_record(&names, ((const char **)held)[i], output->stream);
    incr_output_commit(output);
    incr_odd_names_free(&names);
    fclose(mended);
    free(line);
    free(held);
    free(starts_ms);
    munmap(text, size_bytes);
    return counts;
}
