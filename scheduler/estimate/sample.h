/* Learning from one finished task. */
#ifndef INCR_ESTIMATE_SAMPLE_H
#define INCR_ESTIMATE_SAMPLE_H

#include "scheduler/estimate/knowledge.h"

struct incr_sample {
    struct incr_class *class;
    int worker, implementation;
    double work;
    double weight; /* how much dearer than its work this task was expected to be */
    double time_us, end_us;
    double waited_us; /* for its data */
    double fetch_us;  /* the expected length of those transfers */
    bool probe;
    bool retry; /* sent because the device's figure may be out of date */
};

/* Returns the task's time over the figure held for its work, or 0 if that ratio means nothing. */
double incr_sample_learn(struct incr_knowledge *knowledge, const struct incr_sample *sample);

/* Remembers why `device` declines the class's tasks. */
void incr_refusal_note(struct incr_knowledge *knowledge, const struct incr_class *class, int device,
                       enum incr_refusal refusal, double now_us);

/* The queues of ready tasks, filled at `since_us`, have just run empty. */
void incr_backlog_note(struct incr_knowledge *knowledge, double since_us, double now_us);

#endif
