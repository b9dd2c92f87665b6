/* The launcher's side of scheduler/starpu/witness.h: what became of the policy it asked for. */
#ifndef INCR_TESTIMONY_H
#define INCR_TESTIMONY_H

/* In order: with several processes, the one that got furthest counts. */
enum incr_policy_fate {
    INCR_POLICY_UNWATCHED, /* there was no file to testify in */
    INCR_POLICY_NOT_STARTED,
    INCR_POLICY_DECLINED,
    INCR_POLICY_GOT_NO_TASK,
    INCR_POLICY_RAN,
};

struct incr_testimony {
    enum incr_policy_fate fate;
    unsigned cpu_workers; /* these two are known if the policy ran */
    unsigned device_workers;
};

/* Makes the empty file and returns its path. If that fails, warns and returns NULL. */
char *incr_testimony_open(void);

/* Reads the file, removes it and frees `path`. An outer launcher gets a copy of its lines. */
struct incr_testimony incr_testimony_close(char *path, const char *policy);

/* Why the policy did not run, as a clause; NULL if it ran, or if that is unknown. */
const char *incr_testimony_complaint(const struct incr_testimony *testimony);

#endif
