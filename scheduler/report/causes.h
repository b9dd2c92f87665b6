/* What a run's time can go to, under the names that reports give them. */
#ifndef INCR_REPORT_CAUSES_H
#define INCR_REPORT_CAUSES_H

#include "scheduler/report/text.h"

#include <string.h>

enum incr_cause {
    INCR_CAUSE_WORK, /* which is never above the bound */
    INCR_CAUSE_PATH,
    INCR_CAUSE_TRANSFERS,
    INCR_CAUSE_SUBMISSION,
    INCR_CAUSE_OVERHEAD,
    INCR_CAUSE_PLACEMENT, /* which never is the limit */
    INCR_CAUSE_COUNT
};

struct incr_cause_words {
    const char *name;    /* in `limited_by` */
    const char *key;     /* in `above_bound` */
    const char *meaning; /* of a run that it limits */
};

static inline struct incr_cause_words incr_cause_words(enum incr_cause cause)
{
    static const struct incr_cause_words words[INCR_CAUSE_COUNT] = {
        {"work", "", "the workers were busy computing"},
        {"critical_path", "dependencies_us", "workers waited for other tasks to end"},
        {"transfers", "transfers_us", "workers waited for data to move"},
        {"submission", "submission_us", "workers waited for the program to submit tasks"},
        {"overhead", "overhead_us", "tasks were too brief for what it costs to start them"},
        {"", "placement_us", ""},
    };
    return words[cause];
}

/* Below this share of their time, it matters little that other threads had the workers' cores. */
#define INCR_NOTABLE_PREEMPTION 0.1

/* A task's time runs on while its worker is off its core, so that time passes for work. `preempted`
 * is the devices' mean, weighted by their computing. */
static inline struct incr_text incr_cause_meaning(enum incr_cause cause, double preempted)
{
    struct incr_text text = incr_printable(incr_cause_words(cause).meaning);
    if (cause == INCR_CAUSE_WORK && preempted >= INCR_NOTABLE_PREEMPTION)
        snprintf(text.letters, sizeof text.letters,
                 "the workers had tasks, but other threads had their cores %.0f%% of the time",
                 100 * preempted);
    return text;
}

/* The end of a sentence on the critical path. `linked_by` is as in the report. */
static inline struct incr_text incr_chain_words(double tasks, const char *linked_by, double bytes)
{
    struct incr_text text;
    const int length = snprintf(
        text.letters, sizeof text.letters, ", in a chain of %.0f tasks linked by %s", tasks,
        strcmp(linked_by, "data") == 0  ? "data"
        : strcmp(linked_by, "tag") == 0 ? "tags"
                                        : "declared dependencies or callbacks");
    if (bytes)
        snprintf(text.letters + length, sizeof text.letters - length,
                 bytes < 1e6 ? " of %.0f bytes" : " of %.1f MB", bytes < 1e6 ? bytes : bytes / 1e6);
    return text;
}

#endif
