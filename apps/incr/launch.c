#include "apps/incr/launch.h"

#include "apps/common/clock.h"
#include "apps/common/error.h"
#include "apps/common/output.h"
#include "apps/common/progress.h"
#include "scheduler/starpu/shell_word.h"
#include "scheduler/starpu/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

/* Between SIGTERM and SIGKILL. mpirun needs this long to end its ranks. */
static const double GRACE_S = 2.0;

/* The end of the child, and what a user or a batch system sends to a job. One that we inherited
 * as ignored, as under nohup, stays ignored. */
static sigset_t awaited_signals(void)
{
    static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++) {
        struct sigaction action;
        if (sigaction(passed_on[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, passed_on[i]);
    }
    return signals;
}

void incr_hold_signals(void)
{
    const sigset_t signals = awaited_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

static bool redirect(int stream, const char *path, int flags)
{
    const int file = open(path, flags, 0666);
    return file >= 0 && (file == stream || (dup2(file, stream) >= 0 && close(file) == 0));
}

/* A file can be read again by every run, from where we stand in it. A pipe or terminal cannot. */
static bool reopen_input(void)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) != 0 || !S_ISREG(input.st_mode))
        return redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    const off_t place = lseek(STDIN_FILENO, 0, SEEK_CUR);
    return redirect(STDIN_FILENO, "/proc/self/fd/0", O_RDONLY) &&
           lseek(STDIN_FILENO, place, SEEK_SET) >= 0;
}

static bool go_to_background(const struct incr_launch *launch)
{
    const int fresh = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    return setpgid(0, 0) == 0 && reopen_input() &&
           redirect(STDOUT_FILENO, launch->stdout_path, fresh) &&
           redirect(STDERR_FILENO, launch->stderr_path, fresh);
}

static bool apply_environment(const struct incr_environment *environment, const char *witness)
{
    const char *name;
    json_t *value;
    json_object_foreach(environment->changes, name, value)
    {
        if (json_is_null(value) ? unsetenv(name) : setenv(name, json_string_value(value), 1))
            return false;
    }
    return !witness || setenv(INCR_WITNESS_VARIABLE, witness, 1) == 0;
}

/* In the child. Returns only on failure, with errno set. */
static void become_program(const struct incr_launch *launch, const char *witness)
{
    const sigset_t signals = awaited_signals();
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    /* We cannot pass SIGKILL on, but the kernel can. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (apply_environment(launch->environment, witness) &&
        (!launch->background || go_to_background(launch)))
        execvp(launch->program[0], launch->program);
}

/* Leaves the child unreaped, so that its process group's number cannot be reused. */
static bool has_ended(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* Returns a signal sent to us, or 0 once the child has ended or the deadline has passed. */
static int await_signal(pid_t child, double deadline_s, siginfo_t *info)
{
    const sigset_t signals = awaited_signals();
    while (!has_ended(child)) {
        const double wait_s = fmin(deadline_s - incr_now_s(), 3600);
        if (wait_s <= 0)
            break;
        const struct timespec timeout = {(time_t)wait_s, (long)(fmod(wait_s, 1) * 1e9)};
        const int signal_number = sigtimedwait(&signals, info, &timeout);
        if (signal_number > 0 && signal_number != SIGCHLD)
            return signal_number;
    }
    return 0;
}

static void attend_foreground(pid_t child)
{
    siginfo_t info;
    for (int signal_number; (signal_number = await_signal(child, INFINITY, &info));) {
        /* The terminal sends its keys to the whole group, so the child has those already. */
        const bool from_keyboard =
            info.si_code == SI_KERNEL && (signal_number == SIGINT || signal_number == SIGQUIT);
        if (!from_keyboard)
            kill(child, signal_number);
    }
}

static void attend_background(pid_t child, double limit_s, struct incr_outcome *outcome)
{
    siginfo_t info;
    setpgid(child, child); /* it may not have come so far itself */
    outcome->interruption =
        await_signal(child, limit_s > 0 ? incr_now_s() + limit_s : INFINITY, &info);
    if (!has_ended(child)) {
        outcome->timed_out = !outcome->interruption;
        kill(-child, SIGTERM);
        const int another = await_signal(child, incr_now_s() + GRACE_S, &info);
        if (another)
            outcome->interruption = another;
    }
    kill(-child, SIGKILL);
}

static void run(const struct incr_launch *launch, const char *witness, struct incr_outcome *outcome)
{
    const double start_s = incr_now_s();
    /* Where the child leaves its errno, if it cannot become the program. */
    int *error = mmap(NULL, sizeof *error, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    const pid_t child = error == MAP_FAILED ? -1 : fork();
    if (child < 0)
        incr_fail("cannot start a process: %s", strerror(errno));
    if (child == 0) {
        become_program(launch, witness);
        _exit((*error = errno) == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
    }
    if (launch->background)
        attend_background(child, launch->limit_s, outcome);
    else
        attend_foreground(child);

    int status = 0;
    waitpid(child, &status, 0);
    outcome->seconds = incr_now_s() - start_s;
    outcome->start_error = *error;
    outcome->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome->exit_status =
        WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    munmap(error, sizeof *error);
}

struct incr_outcome incr_launch(const struct incr_launch *launch)
{
    sigset_t previous;
    sigprocmask(SIG_BLOCK, NULL, &previous);
    incr_hold_signals();
    signal(SIGCHLD, SIG_DFL);

    struct incr_outcome outcome = {0};
    char *witness = incr_testimony_open();
    run(launch, witness, &outcome);
    const char *policy = incr_environment_get(launch->environment, "STARPU_SCHED");
    outcome.policy = incr_testimony_close(witness, policy ? policy : "");
    sigprocmask(SIG_SETMASK, &previous, NULL);
    return outcome;
}

void incr_outcome_explain_abort(const struct incr_outcome *outcome)
{
    /* A shell or a launcher turns the signal into this status. */
    if (outcome->exit_status == EXIT_SIGNAL_BASE + SIGABRT &&
        outcome->policy.fate == INCR_POLICY_NOT_STARTED)
        incr_warn("the program aborted before StarPU had started. If StarPU cannot write to its "
                  "folder, " INCR_MOVE_STARPU_FOLDER);
}

void incr_outcome_warn(const struct incr_outcome *outcome, const char *program)
{
    incr_outcome_explain_abort(outcome);
    const char *complaint = incr_testimony_complaint(&outcome->policy);
    if (outcome->start_error) {
        incr_warn("cannot run '%s': %s", program, strerror(outcome->start_error));
    } else if (complaint && !outcome->fatal_signal) {
        incr_warn("warning: the incremental policy never ran: %s", complaint);
        if (outcome->policy.fate == INCR_POLICY_NOT_STARTED) {
            fputs("incr: if it uses another StarPU, build for that: scripts/setup --for ", stderr);
            incr_print_shell_word(stderr, program);
            fputc('\n', stderr);
        }
    }
}

int incr_outcome_pass_on(const struct incr_outcome *outcome)
{
    if (outcome->fatal_signal)
        incr_die_of(outcome->fatal_signal);
    return outcome->exit_status;
}

void incr_die_of(int signal_number)
{
    incr_progress_clear();
    incr_output_discard_all();
    fflush(stdout);
    /* Our core file would overwrite the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    _exit(EXIT_SIGNAL_BASE + signal_number);
}
