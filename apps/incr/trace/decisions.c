#include "apps/incr/trace/decisions.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/output.h"
#include "apps/incr/places.h"
#include "apps/incr/print.h"
#include "scheduler/graph/task.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *name, *words;
} reasons[] = {
    [INCR_REASON_PINNED] = {"pinned", "the program chose this worker"},
    [INCR_REASON_ONLY] = {"only", "no other device was there to take it"},
    [INCR_REASON_SOONEST] = {"soonest", "no other device would have ended it sooner"},
    [INCR_REASON_SPARES] = {"spares", "another device could have ended it sooner but this one cost "
                                      "the whole run less"},
    [INCR_REASON_PROBE] = {"probe", "to measure a device that had no figure for it"},
    [INCR_REASON_RETRY] = {"retry", "to measure again a device whose figure was old"},
};

/* A task that is submitted again keeps its number. */
static int by_job_and_time(const void *left, const void *right)
{
    const struct incr_decision *a = left, *b = right;
    return a->job != b->job ? (a->job > b->job) - (a->job < b->job)
                            : (a->start_us > b->start_us) - (a->start_us < b->start_us);
}

static bool fits(const struct incr_decision *decision, const struct incr_report *report)
{
    return decision->version == INCR_DECISION_VERSION && decision->device < report->device_count &&
           decision->rival < (int)report->device_count &&
           decision->reason < sizeof reasons / sizeof *reasons;
}

struct incr_decisions incr_decisions_take(const struct incr_report *report)
{
    struct incr_decisions decisions = {.report = report};
    const struct incr_place place = incr_place("%s" INCR_DECISIONS_SUFFIX, report->path);
    const char *path = place.path;
    FILE *file = fopen(path, "re");
    struct stat status = {0};
    if (file ? fstat(fileno(file), &status) != 0 : errno != ENOENT)
        incr_fail("cannot read %s: %s", path, strerror(errno));
    const size_t room = status.st_size / sizeof *decisions.items;
    decisions.items = incr_allocate(room + 1, sizeof *decisions.items);
    if (file) {
        decisions.count = fread(decisions.items, sizeof *decisions.items, room, file);
        fclose(file);
    }
    unlink(path);
    for (size_t i = 0; i < decisions.count; i++) {
        if (!fits(&decisions.items[i], report)) {
            incr_warn("warning: the trace has no decisions: the policy is of another release");
            decisions.count = 0;
        }
    }
    qsort(decisions.items, decisions.count, sizeof *decisions.items, by_job_and_time);
    return decisions;
}

/* A spreadsheet takes what starts with one of "=+-@" for a formula, even in quotes. */
static void write_text(const char *name, FILE *stream)
{
    const struct incr_text printable = incr_printable(name);
    const char *text = printable.letters;
    fputs(strspn(text + strspn(text, " "), "=+-@") ? "\"'" : "\"", stream);
    for (; *text; text++)
        *text == '"' ? fputs("\"\"", stream) : fputc(*text, stream);
    fputs("\",", stream);
}

/* The policy weighs nothing for a task that the program tied to a worker. */
static bool was_weighed(const struct incr_decision *decision)
{
    return decision->reason != INCR_REASON_PINNED;
}

static void write_row(const struct incr_report *report, const struct incr_decision *decision,
                      FILE *stream)
{
    fprintf(stream, "%d,%u,", report->rank < 0 ? 0 : report->rank, decision->job);
    const struct incr_report_codelet *codelet = incr_report_codelet(report, decision->codelet);
    write_text(codelet ? codelet->name : "", stream);
    fprintf(stream, "%s,%d,%.1f,%.1f,%.1f,%.1f,", report->devices[decision->device].name,
            decision->worker, decision->start_us, decision->predicted_us, decision->time_us,
            decision->waited_us);
    if (was_weighed(decision))
        fprintf(stream, "%.1f", fabsf(decision->slack_us) < 0.05F ? 0 : decision->slack_us);
    fprintf(stream, ",%.1f,", decision->end_us);
    if (decision->rival >= 0)
        fprintf(stream, "%s,%.1f", report->devices[decision->rival].name, decision->rival_us);
    else
        fputc(',', stream);
    fprintf(stream, ",%s,%s\n", reasons[decision->reason].name, reasons[decision->reason].words);
}

void incr_decisions_write_csv(const struct incr_decisions *ranks, size_t count, const char *path)
{
    struct incr_output *output = incr_output_open(path);
    fputs("rank,job,codelet,device,worker,start_us,predicted_us,true_us,waited_us,slack_us,"
          "ended_after_us,alternative,alternative_us,reason,why\n",
          output->stream);
    for (const struct incr_decisions *rank = ranks; rank < ranks + count; rank++)
        for (size_t i = 0; i < rank->count; i++)
            write_row(rank->report, &rank->items[i], output->stream);
    incr_output_commit(output);
}

char *incr_decision_words(const struct incr_decisions *decisions, unsigned long job,
                          double start_us)
{
    const struct incr_decision key = {.job = job, .start_us = start_us};
    const struct incr_decision *const end = decisions->items + decisions->count;
    const struct incr_decision *decision = decisions->items;
    for (size_t span = decisions->count; span;) {
        const size_t half = span / 2;
        const bool before = by_job_and_time(decision + half, &key) < 0;
        decision += before ? half + 1 : 0;
        span = before ? span - half - 1 : half;
    }
    /* Of the job's runs, the one that began nearest to that time. */
    if (decision > decisions->items && decision[-1].job == key.job &&
        (decision == end || decision->job != key.job ||
         start_us - decision[-1].start_us < decision->start_us - start_us))
        decision--;
    if (decision == end || decision->job != key.job)
        return NULL;

    struct incr_text slack = {""}, rival = {""};
    if (was_weighed(decision))
        snprintf(slack.letters, sizeof slack.letters, " Slack: %.32s.",
                 decision->slack_us >= 1 ? incr_duration_us(decision->slack_us).letters : "none");
    if (decision->rival >= 0)
        snprintf(rival.letters, sizeof rival.letters,
                 " Best alternative: %.64s would have ended it after %.32s; here it took %.32s.",
                 decisions->report->devices[decision->rival].name,
                 incr_duration_us(decision->rival_us).letters,
                 incr_duration_us(decision->end_us).letters);
    return incr_format("Why here: %s. %s %s; true time %s.%s%s", reasons[decision->reason].words,
                       decision->untried ? "Guessed" : "Predicted",
                       incr_duration_us(decision->predicted_us).letters,
                       incr_duration_us(decision->time_us).letters, slack.letters, rival.letters);
}
