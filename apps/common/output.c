#include "apps/common/output.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_OPEN_OUTPUTS = 16
};

/* Atomic, because a signal handler reads them on any thread. */
static const char *_Atomic unfinished_paths[MAX_OPEN_OUTPUTS];
/* A forked child must not remove its parent's files. */
static _Atomic pid_t owner_pid;

void incr_output_discard_all(void)
{
    if (getpid() != owner_pid)
        return;
    for (size_t i = 0; i < MAX_OPEN_OUTPUTS; i++) {
        const char *path = unfinished_paths[i];
        if (path && *path)
            unlink(path);
    }
}

static void discard_and_die(int number)
{
    incr_output_discard_all();
    signal(number, SIG_DFL);
    raise(number);
}

void incr_output_catch_signals(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGABRT, SIGXFSZ};
    const struct sigaction ours = {.sa_handler = discard_and_die};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction present;
        if (sigaction(fatal[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal[i], &ours, NULL);
    }
}

static void replace_unfinished(const char *old_path, const char *new_path)
{
    for (size_t i = 0; i < MAX_OPEN_OUTPUTS; i++) {
        if (unfinished_paths[i] == old_path) {
            unfinished_paths[i] = new_path;
            return;
        }
    }
    incr_fail("more than %d output files are open", MAX_OPEN_OUTPUTS);
}

struct incr_output *incr_output_open(const char *path)
{
    if (!path)
        return NULL;
    if (!*path)
        incr_fail_usage("the name of an output file is empty");
    if (atomic_exchange(&owner_pid, getpid()) == 0)
        atexit(incr_output_discard_all);
    incr_output_catch_signals();

    struct incr_output *output = incr_allocate(1, sizeof *output);
    output->path = incr_format("%s", path);
    const int error = incr_file_open(&output->file, path);
    if (error)
        incr_fail("cannot write %s: %s", path, strerror(error));
    replace_unfinished(NULL, output->file.temporary_path);
    output->stream = output->file.stream;
    return output;
}

void incr_output_commit(struct incr_output *output)
{
    if (!output)
        return;
    const int error = incr_file_commit(&output->file);
    if (error)
        incr_fail("cannot write %s: %s", output->path, strerror(error));
    replace_unfinished(output->file.temporary_path, NULL);
    free(output->path);
    free(output);
}
