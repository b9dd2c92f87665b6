#include "scheduler/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40, /* as in the kernel */
    /* So much of a name shows whose a temporary file is, and leaves room for the suffix. */
    STEM_BYTES = 64,
    MAX_ATTEMPTS = 1000
};

static int folder_bytes(const char *path)
{
    return (int)(basename(path) - path);
}

static const char *name_folder(char folder[PATH_MAX], const char *path)
{
    snprintf(folder, PATH_MAX, "%.*s.", folder_bytes(path), path);
    return folder;
}

/* The links in /proc stand for open files. Their text is only the name that the file once had. */
static bool is_in_proc(const char *path)
{
    char folder[PATH_MAX];
    struct statfs facts;
    return statfs(name_folder(folder, path), &facts) == 0 && facts.f_type == PROC_SUPER_MAGIC;
}

/* Follows ordinary links. `status->st_mode` is 0 if nothing is there yet. */
static int find_end(const char *path, char end[PATH_MAX], struct stat *status)
{
    if (snprintf(end, PATH_MAX, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (int links = 0; links <= MAX_LINKS; links++) {
        if (lstat(end, status) != 0) {
            status->st_mode = 0;
            return errno == ENOENT ? 0 : errno;
        }
        if (!S_ISLNK(status->st_mode) || is_in_proc(end))
            return 0;
        char target[PATH_MAX] = "";
        if (readlink(end, target, sizeof target - 1) < 0)
            return errno;
        const int kept = target[0] == '/' ? 0 : folder_bytes(end);
        if (snprintf(end + kept, PATH_MAX - kept, "%s", target) >= PATH_MAX - kept)
            return ENAMETOOLONG;
    }
    return ELOOP;
}

static bool is_special(const struct stat *status)
{
    return status->st_mode && !S_ISREG(status->st_mode);
}

bool incr_file_is_written_straight(const char *path)
{
    char end[PATH_MAX];
    struct stat status;
    return find_end(path, end, &status) == 0 && is_special(&status);
}

/* A descriptor of our own is shared, not opened again, so that both write at one position. */
static int open_straight(const char *path, const struct stat *status)
{
    const int number = (int)strtol(basename(path), NULL, 10);
    struct stat named, own;
    if (!S_ISLNK(status->st_mode) || stat(path, &named) != 0 || fstat(number, &own) != 0 ||
        named.st_dev != own.st_dev || named.st_ino != own.st_ino)
        return open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    if ((fcntl(number, F_GETFL) & O_ACCMODE) == O_RDONLY) {
        errno = EBADF;
        return -1;
    }
    if (number == STDOUT_FILENO)
        fflush(stdout);
    return fcntl(number, F_DUPFD_CLOEXEC, 0);
}

/* Whether we hold the lock of the file that `path` still names. If not, errno says why. */
static bool lock(int descriptor, const char *path)
{
    struct stat opened, named;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0)
        return false;
    const bool is_named = fstat(descriptor, &opened) == 0 && lstat(path, &named) == 0 &&
                          opened.st_ino == named.st_ino;
    errno = EWOULDBLOCK;
    return is_named;
}

/* Makes a locked file, in place of one that nobody holds. Fails with EEXIST if the name is taken.
 * mkstemp() would ignore the umask, and reading that is not safe among threads. */
static int claim(const char *path, mode_t mode)
{
    const int abandoned = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (abandoned >= 0) {
        if (lock(abandoned, path))
            unlink(path);
        close(abandoned);
    }
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    /* Where there are no locks, nobody can take the file from us either. */
    if (descriptor < 0 || lock(descriptor, path) || errno != EWOULDBLOCK)
        return descriptor;
    close(descriptor);
    errno = EEXIST;
    return -1;
}

/* Claims the first free name of the form NAME.incr-0.SUFFIX, which it leaves in `claimed`. */
static int claim_beside(const char *path, const char *suffix, mode_t mode, char claimed[PATH_MAX])
{
    int kept = folder_bytes(path) + (int)strnlen(basename(path), STEM_BYTES);
    while (kept > 0 && ((unsigned char)path[kept] & 0xC0) == 0x80)
        kept--; /* some file systems refuse a name that ends inside a UTF-8 letter */
    int descriptor = -1;
    for (int attempt = 0; descriptor < 0 && attempt < MAX_ATTEMPTS; attempt++) {
        errno = ENAMETOOLONG;
        if (snprintf(claimed, PATH_MAX, "%.*s.incr-%d.%s", kept, path, attempt, suffix) < PATH_MAX)
            descriptor = claim(claimed, mode);
        if (descriptor < 0 && errno != EEXIST)
            break;
    }
    if (descriptor < 0)
        claimed[0] = '\0';
    return descriptor;
}

/* The lock is on a file of its own: over NFS, MPI-IO would wait for ever for one on the draft. */
static int open_unlocked_draft(struct incr_file *file, mode_t mode)
{
    file->lock = claim_beside(file->final_path, "lock", DEFFILEMODE, file->lock_path);
    if (file->lock < 0)
        return -1;
    if (snprintf(file->temporary_path, PATH_MAX, "%s.part", file->lock_path) >= PATH_MAX) {
        file->temporary_path[0] = '\0';
        errno = ENAMETOOLONG;
        return -1;
    }
    unlink(file->temporary_path);
    return open(file->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

static int open_draft(struct incr_file *file, const struct stat *earlier, bool is_shared)
{
    const mode_t mode = earlier->st_mode ? earlier->st_mode & ACCESSPERMS : DEFFILEMODE;
    if (earlier->st_mode && access(file->final_path, W_OK) != 0)
        return -1;
    const int descriptor = is_shared
                               ? open_unlocked_draft(file, mode)
                               : claim_beside(file->final_path, "part", mode, file->temporary_path);
    if (descriptor >= 0 && earlier->st_mode)
        fchmod(descriptor, mode); /* some file systems have no modes, and that is no error */
    return descriptor;
}

/* Names go before their locks, after which they may be another writer's. */
static int release(struct incr_file *file)
{
    if (file->temporary_path[0])
        unlink(file->temporary_path);
    if (file->lock_path[0]) {
        unlink(file->lock_path);
        close(file->lock);
    }
    file->temporary_path[0] = file->lock_path[0] = '\0';
    return file->stream && fclose(file->stream) != 0 ? errno : 0;
}

static int begin(struct incr_file *file, const char *path, bool is_shared)
{
    struct stat status;
    file->stream = NULL;
    file->temporary_path[0] = file->lock_path[0] = '\0';
    int error = find_end(path, file->final_path, &status);
    if (error)
        return error;
    if (is_shared && is_special(&status))
        return EINVAL;
    const int descriptor = is_special(&status) ? open_straight(file->final_path, &status)
                                               : open_draft(file, &status, is_shared);
    if (descriptor >= 0 && (file->stream = fdopen(descriptor, "w")))
        return 0;
    error = errno;
    release(file);
    if (descriptor >= 0)
        close(descriptor);
    return error;
}

int incr_file_open(struct incr_file *file, const char *path)
{
    return begin(file, path, false);
}

int incr_file_reserve(struct incr_file *file, const char *path)
{
    return begin(file, path, true);
}

/* Should this fail, a crash may bring back the earlier file, which is whole too. */
static void sync_folder(const char *path)
{
    char folder[PATH_MAX];
    const int descriptor = open(name_folder(folder, path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

/* EINVAL is from a file system that has no fsync(). */
static bool rename_draft(struct incr_file *file)
{
    if ((fsync(fileno(file->stream)) != 0 && errno != EINVAL) ||
        rename(file->temporary_path, file->final_path) != 0)
        return false;
    file->temporary_path[0] = '\0';
    sync_folder(file->final_path);
    return true;
}

int incr_file_commit(struct incr_file *file)
{
    if (fflush(file->stream) == 0 && !ferror(file->stream) &&
        (!file->temporary_path[0] || rename_draft(file)))
        return release(file);
    const int error = errno ? errno : EIO;
    release(file);
    return error;
}

void incr_file_discard(struct incr_file *file)
{
    release(file);
}
