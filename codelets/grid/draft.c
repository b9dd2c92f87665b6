#include "codelets/grid/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

void incr_problem_note(struct incr_problem *problem, int error, const char *format, ...)
{
    if (problem->status)
        return;
    problem->status = -error;
    va_list values;
    va_start(values, format);
    vsnprintf(problem->text, sizeof problem->text, format, values);
    va_end(values);
}

void incr_problem_check(struct incr_problem *problem, bool has_succeeded)
{
    const int error = errno ? errno : EIO;
    if (!has_succeeded)
        incr_problem_note(problem, error, "%s", strerror(error));
}

static void reserve(struct incr_draft *draft, const char *path)
{
    if (!path || !*path)
        incr_problem_note(&draft->problem, EINVAL, "`path` is empty");
    if (draft->problem.status)
        return;
    errno = incr_file_reserve(&draft->file, path);
    if (errno == 0)
        memcpy(draft->path, draft->file.temporary_path, sizeof draft->path);
    else if (errno == EINVAL)
        incr_problem_note(&draft->problem, EINVAL, "it is not a regular file");
    else
        incr_problem_check(&draft->problem, false);
}

bool incr_draft_begin(struct incr_draft *draft, const char *path)
{
    if (draft->team->rank == 0)
        reserve(draft, path);
    incr_team_spread(draft->team, draft->path, sizeof draft->path);
    draft->descriptor = *draft->path ? open(draft->path, O_WRONLY | O_CLOEXEC) : -1;
    if (*draft->path && draft->descriptor < 0)
        incr_problem_note(&draft->problem, errno,
                          "rank %d cannot open the file that rank 0 made (%s): all must share "
                          "its folder",
                          draft->team->rank, strerror(errno));
    return incr_team_status(draft->team, draft->problem.status) == 0;
}

int incr_draft_end(struct incr_draft *draft, const char *action, const char *path)
{
    struct incr_problem *problem = &draft->problem;
    if (draft->descriptor >= 0) {
        /* Each machine has its own cache. EINVAL is from a file system that has no fsync(). */
        incr_problem_check(problem,
                           problem->status || fsync(draft->descriptor) == 0 || errno == EINVAL);
        incr_problem_check(problem, close(draft->descriptor) == 0);
    }
    const bool is_whole = incr_team_status(draft->team, problem->status) == 0;
    if (draft->team->rank == 0 && *draft->path) {
        if (is_whole)
            incr_problem_check(problem, (errno = incr_file_commit(&draft->file)) == 0);
        else
            incr_file_discard(&draft->file);
    }
    return incr_team_agree(draft->team, problem->status, "cannot %s %s: %s", action,
                           path ? path : "", problem->text);
}
