#include "apps/common/output.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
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
        if (path)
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

static _Noreturn void fail_to_write(const struct incr_output *output)
{
    incr_fail("cannot write %s: %s", output->path, strerror(errno));
}

static mode_t new_file_mode(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

static FILE *open_temporary(struct incr_output *output, mode_t mode)
{
    if (atomic_exchange(&owner_pid, getpid()) == 0)
        atexit(incr_output_discard_all);
    incr_output_catch_signals();

    output->final_path = realpath(output->path, NULL);
    if (!output->final_path)
        output->final_path = incr_format("%s", output->path);
    output->temporary_path = incr_format("%s.part-XXXXXX", output->final_path);
    replace_unfinished(NULL, output->temporary_path);
    const int descriptor = mkostemp(output->temporary_path, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    fchmod(descriptor, mode); /* some file systems have no modes, and that is no error */
    return fdopen(descriptor, "w");
}

struct incr_output *incr_output_open(const char *path)
{
    if (!path)
        return NULL;
    if (!*path)
        incr_fail_usage("the name of an output file is empty");
    struct incr_output *output = incr_allocate(1, sizeof *output);
    output->path = incr_format("%s", path);

    struct stat status;
    if (stat(path, &status) != 0)
        output->stream = open_temporary(output, new_file_mode());
    else if (!S_ISREG(status.st_mode))
        output->stream = fopen(path, "we");
    else if (access(path, W_OK) == 0)
        output->stream = open_temporary(output, status.st_mode & ACCESSPERMS);
    if (!output->stream)
        fail_to_write(output);
    return output;
}

static void release(struct incr_output *output)
{
    if (output->temporary_path)
        replace_unfinished(output->temporary_path, NULL);
    free(output->temporary_path);
    free(output->final_path);
    free(output->path);
    free(output);
}

void incr_output_commit(struct incr_output *output)
{
    if (!output)
        return;
    const bool write_failed = ferror(output->stream);
    if (fclose(output->stream) != 0 || write_failed)
        fail_to_write(output);
    if (output->temporary_path && rename(output->temporary_path, output->final_path) != 0)
        fail_to_write(output);
    release(output);
}
