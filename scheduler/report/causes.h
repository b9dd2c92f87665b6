/* What a run's time can go to, under the names that reports give them. */
#ifndef INCR_REPORT_CAUSES_H
#define INCR_REPORT_CAUSES_H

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

#endif
