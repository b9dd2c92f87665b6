#include "scheduler/file/file.h"

#include <errno.h>
#include <glob.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

typedef int opener(struct incr_file *file, const char *path);
static opener *const OPENERS[] = {incr_file_open, incr_file_reserve};

static int fsync_error;

int failing_fsync(int descriptor) __asm__("__wrap_fsync");
int failing_fsync(int descriptor)
{
    (void)descriptor;
    errno = fsync_error;
    return fsync_error ? -1 : 0;
}

static void start(struct incr_file *file, opener *open_file, const char *text)
{
    assert_int_equal(open_file(file, "out"), 0);
    fputs(text, file->stream);
}

static void assert_only_file(const char *text)
{
    char found[16] = "";
    FILE *file = fopen("out", "re");
    assert_non_null(fgets(found, sizeof found, file));
    fclose(file);
    assert_string_equal(found, text);
    glob_t names;
    assert_int_equal(glob("*", 0, NULL, &names), 0);
    assert_int_equal(names.gl_pathc, 1);
    globfree(&names);
}

static void what_does_not_reach_the_disk_replaces_nothing(void **state)
{
    (void)state;
    struct incr_file file;
    for (size_t i = 0; i < 2; i++) {
        start(&file, OPENERS[i], "old");
        assert_int_equal(incr_file_commit(&file), 0);
        start(&file, OPENERS[i], "new");
        fsync_error = ENOSPC;
        assert_int_equal(incr_file_commit(&file), ENOSPC);
        fsync_error = 0;
        assert_only_file("old");
    }
}

static void two_writers_do_not_mix(void **state)
{
    (void)state;
    struct incr_file first, second;
    for (size_t i = 0; i < 2; i++) {
        start(&first, OPENERS[i], "first");
        start(&second, OPENERS[i], "the second");
        assert_int_equal(incr_file_commit(&second), 0);
        assert_int_equal(incr_file_commit(&first), 0);
        assert_only_file("first");
    }
}

static void the_next_writer_removes_a_killed_ones_draft(void **state)
{
    (void)state;
    struct incr_file file;
    for (size_t i = 0; i < 2; i++) {
        if (fork() == 0) {
            start(&file, OPENERS[i], "killed early");
            fflush(file.stream);
            raise(SIGKILL);
        }
        wait(NULL);
        start(&file, OPENERS[i], "next");
        assert_int_equal(incr_file_commit(&file), 0);
        assert_only_file("next");
    }
}

static void a_reserved_draft_is_free_to_open_and_lock(void **state)
{
    (void)state;
    struct incr_file file;
    assert_int_equal(incr_file_reserve(&file, "/dev/null"), EINVAL);
    assert_int_equal(incr_file_reserve(&file, "out"), 0);
    FILE *own = fopen(file.temporary_path, "we");
    assert_int_equal(flock(fileno(own), LOCK_EX | LOCK_NB), 0);
    fputs("by name", own);
    fclose(own);
    assert_int_equal(incr_file_commit(&file), 0);
    assert_only_file("by name");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_does_not_reach_the_disk_replaces_nothing),
        cmocka_unit_test(two_writers_do_not_mix),
        cmocka_unit_test(the_next_writer_removes_a_killed_ones_draft),
        cmocka_unit_test(a_reserved_draft_is_free_to_open_and_lock),
    };
    char folder[] = "/tmp/incr-file-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    unlink("out");
    rmdir(folder);
    return failed;
}
