#include "apps/incr/scratch.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/incr/launch.h"
#include "apps/incr/places.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static char *scratch;
static sigset_t former_mask;

static void remove_scratch(void)
{
    if (scratch)
        incr_remove_tree(scratch);
    free(scratch);
    scratch = NULL;
}

static void remove_on_failure(int status, const char *message)
{
    (void)status, (void)message;
    remove_scratch();
}

const char *incr_scratch_open(char *template)
{
    sigprocmask(SIG_BLOCK, NULL, &former_mask);
    incr_hold_signals();
    if (!mkdtemp(template)) {
        const int error = errno;
        *basename(template) = '\0';
        incr_fail("cannot write in %s: %s", template, strerror(error));
    }
    incr_route_messages(remove_on_failure, false);
    return scratch = template;
}

static void name_on_failure(int status, const char *message)
{
    (void)status, (void)message;
    incr_warn("what the program wrote is kept in %s", scratch);
}

void incr_scratch_keep_on_failure(void)
{
    incr_route_messages(name_on_failure, false);
}

void incr_scratch_close(void)
{
    remove_scratch();
    sigprocmask(SIG_SETMASK, &former_mask, NULL);
}

void incr_scratch_heed_signal(int signal_number)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; !signal_number && i < sizeof fatal / sizeof *fatal; i++)
        if (sigismember(&pending, fatal[i]))
            signal_number = fatal[i];
    if (signal_number) {
        remove_scratch();
        incr_die_of(signal_number);
    }
}

void incr_scratch_ask_for_report(struct incr_environment *environment, const char *name)
{
    /* The policy would expand a single percent sign. */
    char *folder = incr_allocate(2 * strlen(scratch) + 1, 1), *end = folder;
    for (const char *letter = scratch; *letter; letter++)
        if ((*end++ = *letter) == '%')
            *end++ = '%';
    char *pattern = incr_format("%s/%s.json", folder, name);
    incr_environment_set(environment, "STARPU_INCREMENTAL_REPORT", pattern);
    free(pattern);
    free(folder);
}

struct incr_paths incr_list_files(const char *folder, const char *pattern)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        incr_fail("cannot read %s: %s", folder, strerror(errno));
    struct incr_paths paths = {.items = incr_allocate(count + 1, sizeof(char *))};
    for (int i = 0; i < count; i++) {
        if (fnmatch(pattern, entries[i]->d_name, FNM_PERIOD) == 0)
            paths.items[paths.count++] = incr_format("%s/%s", folder, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return paths;
}

void incr_paths_free(struct incr_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free((void *)paths->items);
}
