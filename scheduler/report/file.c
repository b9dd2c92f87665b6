#include "scheduler/report/file.h"

#include "scheduler/report/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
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

/* The links in /proc stand for open files. Their text is only the name that the file once had. */
static bool is_in_proc(const char *path)
{
    char folder[PATH_MAX];
    struct statfs facts;
    snprintf(folder, sizeof folder, "%.*s.", folder_bytes(path), path);
    return statfs(folder, &facts) == 0 && facts.f_type == PROC_SUPER_MAGIC;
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

/* mkstemp() would ignore the umask, and reading that is not safe among threads. */
static int open_temporary(struct incr_file *file, const struct stat *earlier)
{
    const char *path = file->final_path;
    const mode_t mode = earlier->st_mode ? earlier->st_mode & ACCESSPERMS : DEFFILEMODE;
    if (earlier->st_mode && access(path, W_OK) != 0)
        return -1;
    /* Some file systems refuse a name that ends inside a UTF-8 letter. */
    const int kept = folder_bytes(path) + (int)incr_cut_bytes(basename(path), STEM_BYTES);
    int descriptor = -1;
    for (int attempt = 0; descriptor < 0 && attempt < MAX_ATTEMPTS; attempt++) {
        errno = ENAMETOOLONG;
        if (snprintf(file->temporary_path, PATH_MAX, "%.*s.part-%ld-%d", kept, path, (long)getpid(),
                     attempt) < PATH_MAX)
            descriptor = open(file->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor < 0 && errno != EEXIST)
            break;
    }
    if (descriptor >= 0 && earlier->st_mode)
        fchmod(descriptor, mode); /* some file systems have no modes, and that is no error */
    return descriptor;
}

static void remove_temporary(const struct incr_file *file)
{
    if (file->temporary_path[0])
        unlink(file->temporary_path);
}

int incr_file_open(struct incr_file *file, const char *path)
{
    struct stat status;
    file->temporary_path[0] = '\0';
    int error = find_end(path, file->final_path, &status);
    if (error)
        return error;
    const int descriptor = is_special(&status) ? open_straight(file->final_path, &status)
                                               : open_temporary(file, &status);
    if (descriptor < 0)
        return errno;
    file->stream = fdopen(descriptor, "w");
    if (file->stream)
        return 0;
    error = errno;
    close(descriptor);
    remove_temporary(file);
    return error;
}

int incr_file_commit(struct incr_file *file)
{
    const bool write_failed = ferror(file->stream);
    if (fclose(file->stream) == 0 && !write_failed &&
        (!file->temporary_path[0] || rename(file->temporary_path, file->final_path) == 0))
        return 0;
    const int error = errno ? errno : EIO;
    remove_temporary(file);
    return error;
}

void incr_file_discard(struct incr_file *file)
{
    fclose(file->stream);
    remove_temporary(file);
}
