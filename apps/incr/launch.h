/* Starts a program, waits for it, and finds out which policy ran in it. */
#ifndef INCR_LAUNCH_H
#define INCR_LAUNCH_H

#include "apps/incr/environment.h"
#include "apps/incr/testimony.h"

#include <stdbool.h>

struct incr_launch {
    char *const *program; /* with its arguments; NULL-terminated; looked up in PATH */
    const struct incr_environment *environment;

    /* Otherwise the program shares our terminal and streams, and decides for itself what a signal
     * means. In the background it reads our input only if that is a file, and writes to the two
     * files, and a signal or the time limit ends it with all that it started. */
    bool background;
    const char *stdout_path;
    const char *stderr_path;
    double limit_s; /* 0: none */
};

struct incr_outcome {
    int start_error;  /* errno, if the program could not be started */
    int exit_status;  /* as a shell gives it: 126 or 127 if not started, 128 + N for signal N */
    int fatal_signal; /* the signal that ended the program, or 0 */
    int interruption; /* the signal that made us end a background program, or 0 */
    bool timed_out;
    double seconds;
    struct incr_testimony policy; /* of the one that STARPU_SCHED names */
};

struct incr_outcome incr_launch(const struct incr_launch *launch);

/* Warns if the program aborted before StarPU had started. */
void incr_outcome_explain_abort(const struct incr_outcome *outcome);

/* After a foreground run: says if the program could not start, or if our policy never ran. */
void incr_outcome_warn(const struct incr_outcome *outcome, const char *program);

/* Returns the program's exit status, or dies of the signal that it died of. */
int incr_outcome_pass_on(const struct incr_outcome *outcome);

/* From now on, Ctrl-C and its like wait for the next incr_launch, which reports them. That leaves
 * a command that runs many programs free to tidy up, then call incr_die_of. */
void incr_hold_signals(void);

_Noreturn void incr_die_of(int signal_number);

#endif
