#include "config.h"

#include "codelets/grid/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#ifdef INCR_HAVE_MPI
#include <mpi.h>
#endif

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

/* ROMIO takes what comes before a colon for a kind of file system, and Open MPI 4 overruns a buffer
 * on a long path. Such a file is written without them. */
static bool open_with_mpi(struct incr_draft *draft)
{
#ifdef INCR_HAVE_MPI
    if (draft->team->count > 1 && !strchr(draft->path, ':') && strlen(draft->path) < 230) {
        MPI_File file = MPI_FILE_NULL;
        errno = 0;
        incr_problem_check(&draft->problem,
                           MPI_File_open(MPI_Comm_f2c(draft->team->communicator), draft->path,
                                         MPI_MODE_WRONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS);
        draft->mpi_file = MPI_File_c2f(file);
        return draft->uses_mpi = incr_team_status(draft->team, draft->problem.status) == 0;
    }
#endif
    return !draft->problem.status;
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
    return incr_team_status(draft->team, draft->problem.status) == 0 && open_with_mpi(draft);
}

/* As pwrite(). */
static ssize_t write_some(const struct incr_draft *draft, const void *bytes, size_t count,
                          off_t start)
{
#ifdef INCR_HAVE_MPI
    if (draft->uses_mpi) {
        MPI_Status status;
        int written = 0;
        if (MPI_File_write_at(MPI_File_f2c(draft->mpi_file), start, bytes,
                              (int)STARPU_MIN(count, (size_t)1 << 30), MPI_BYTE,
                              &status) == MPI_SUCCESS)
            MPI_Get_count(&status, MPI_BYTE, &written);
        return written;
    }
#endif
    return pwrite(draft->descriptor, bytes, count, start);
}

void incr_draft_write(struct incr_draft *draft, const void *bytes, size_t count, off_t start)
{
    for (size_t done = 0; !draft->problem.status && done < count;) {
        errno = 0;
        const ssize_t more =
            write_some(draft, (const char *)bytes + done, count - done, start + (off_t)done);
        incr_problem_check(&draft->problem, more > 0 || errno == EINTR);
        done += more > 0 ? (size_t)more : 0;
    }
}

/* EINVAL is from a file system that has no fsync(). */
void incr_draft_flush(struct incr_draft *draft)
{
    incr_problem_check(&draft->problem,
                       draft->problem.status || fsync(draft->descriptor) == 0 || errno == EINVAL);
}

int incr_draft_end(struct incr_draft *draft, const char *action, const char *path)
{
    struct incr_problem *problem = &draft->problem;
#ifdef INCR_HAVE_MPI
    errno = 0;
    if (draft->uses_mpi)
        incr_problem_check(problem, MPI_File_close(&(MPI_File){MPI_File_f2c(draft->mpi_file)}) ==
                                        MPI_SUCCESS);
#endif
    if (draft->descriptor >= 0) {
        incr_draft_flush(draft);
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
