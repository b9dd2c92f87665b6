#include "apps/incr/scratch.h"

#include "apps/common/error.h"
#include "apps/incr/launch.h"
#include "apps/incr/places.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static char *scratch;
static bool is_precious;
static sigset_t former_mask;

static void remove_scratch(void)
{
    if (scratch)
        incr_remove_tree(scratch);
    free(scratch);
    scratch = NULL;
}

static void tidy_up(int status, const char *message)
{
    (void)status, (void)message;
    if (scratch && is_precious)
        incr_warn("what the program wrote is kept in %s", scratch);
    else
        remove_scratch();
}

const char *incr_scratch_try_open(char *template)
{
    sigprocmask(SIG_BLOCK, NULL, &former_mask);
    incr_hold_signals();
    incr_route_messages(tidy_up, false);
    scratch = mkdtemp(template);
    if (!scratch)
        free(template);
    return scratch;
}

const char *incr_scratch_open(char *template)
{
    const struct incr_place parent =
        incr_place("%.*s", (int)(basename(template) - template), template);
    if (!incr_scratch_try_open(template))
        incr_fail("cannot write in %s: %s", *parent.path ? parent.path : ".", strerror(errno));
    return scratch;
}

void incr_scratch_keep_on_failure(void)
{
    is_precious = true;
}

void incr_scratch_close(void)
{
    if (scratch) {
        remove_scratch();
        sigprocmask(SIG_SETMASK, &former_mask, NULL);
    }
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
    char folder[2 * PATH_MAX] = "", *end = folder;
    for (const char *letter = scratch; *letter; letter++)
        if ((*end++ = *letter) == '%')
            *end++ = '%';
    incr_environment_set(environment, "STARPU_INCREMENTAL_REPORT",
                         incr_place("%s/%s.json", folder, name).path);
}
