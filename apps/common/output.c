#include "apps/common/output.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_OPEN_OUTPUTS = 16
};

/* Atomic, because a signal handler reads them on any thread. */
static const struct incr_output *_Atomic unfinished[MAX_OPEN_OUTPUTS];
/* A forked child must not remove its parent's files. */
static _Atomic pid_t owner_pid;

void incr_output_discard_all(void)
{
    if (getpid() != owner_pid)
        return;
    for (size_t i = 0; i < MAX_OPEN_OUTPUTS; i++) {
        const struct incr_output *output = unfinished[i];
        if (output && *output->file.temporary_path)
            unlink(output->file.temporary_path);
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

static void replace_unfinished(const struct incr_output *old, const struct incr_output *new)
{
    for (size_t i = 0; i < MAX_OPEN_OUTPUTS; i++) {
        if (unfinished[i] == old) {
            unfinished[i] = new;
            return;
        }
    }
    incr_fail("more than %d output files are open", MAX_OPEN_OUTPUTS);
}

static struct stat folder_of(const char *path)
{
    char *folder = incr_format("%.*s.", (int)(basename(path) - path), path);
    struct stat status = {0};
    stat(folder, &status);
    free(folder);
    return status;
}

/* Of two outputs that end up under one name, the later would replace the earlier. */
static void refuse_namesake(const struct incr_output *output)
{
    const char *path = output->file.final_path;
    for (size_t i = 0; i < MAX_OPEN_OUTPUTS; i++) {
        const struct incr_output *other = unfinished[i];
        if (!other || other == output ||
            strcmp(basename(other->file.final_path), basename(path)) != 0)
            continue;
        const struct stat ours = folder_of(path), theirs = folder_of(other->file.final_path);
        if (ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
            incr_fail_usage("two outputs name one file: %s and %s", other->path, output->path);
    }
}

struct incr_output *incr_output_open(const char *path)
{
    if (!path)
        return NULL;
    if (!*path)
        incr_fail_usage("the name of an output file is empty");
    if (atomic_exchange(&owner_pid, getpid()) == 0)
        atexit(incr_output_discard_all);
    incr_before_failure(incr_output_discard_all);
    incr_output_catch_signals();

    struct incr_output *output = incr_allocate(1, sizeof *output);
    output->path = incr_format("%s", path);
    const int error = incr_file_open(&output->file, path);
    if (error)
        incr_fail("cannot write %s: %s", path, strerror(error));
    replace_unfinished(NULL, output);
    refuse_namesake(output);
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
    replace_unfinished(output, NULL);
    free(output->path);
    free(output);
}
