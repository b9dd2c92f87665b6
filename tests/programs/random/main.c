/* Usage: random-program [--print] FIRST_SEED LAST_SEED
 * Runs each seed's program on StarPU and serially, and compares what every task read and what the
 * arrays hold at the end. Each seed is printed before it starts, so after a crash the last line
 * names it. A disk is a file in the current folder. --print lists the steps, and runs nothing. */
#include "tests/programs/random/run.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A seed takes a fraction of a second, but the first may have to wait for the OpenCL compiler. */
enum {
    DEFAULT_TIME_LIMIT_S = 60
};

static struct program program;

void fail(int step, const char *what)
{
    fprintf(stderr, "random-program: seed %u: %s\n", program.seed, what);
    step = step == NO_STEP ? current_step : step;
    if (step != NO_STEP && step < program.step_count)
        print_step(stderr, &program, step);
    _exit(EXIT_FAILURE);
}

static void report_hang(union sigval unused)
{
    (void)unused;
    fail(NO_STEP, "it hangs");
}

static void restart_watchdog(void)
{
    static timer_t timer;
    static bool created;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = report_hang};
    REQUIRE(created || timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    created = true;
    const char *limit = getenv("INCR_TEST_TIME_LIMIT");
    const struct itimerspec once = {.it_value.tv_sec =
                                        limit ? strtol(limit, NULL, 10) : DEFAULT_TIME_LIMIT_S};
    REQUIRE(timer_settime(timer, 0, &once, NULL) == 0);
}

static void check_program(void)
{
    static struct outcome expected, got;
    start_outcome(&expected, &program);
    run_serially(&expected, &program);
    start_outcome(&got, &program);
    run_on_starpu(&got, &program);
    for (int i = 0; i < program.step_count; i++)
        if (got.digests[i] != expected.digests[i])
            fail(i, got.digests[i] ? "wrong values were read" : "a step never ran");
    for (int k = 0; k < program.array_count; k++) {
        char what[64];
        snprintf(what, sizeof what, "a%d ends with wrong values", k);
        const size_t bytes = program.arrays[k].length * sizeof(unsigned);
        if (memcmp(got.values[k], expected.values[k], bytes) != 0)
            fail(NO_STEP, what);
    }
}

static void print_program(void)
{
    static const char *const homes[PLACES] = {"no_home", "host_home", "", "disk_home"};
    const struct machine *machine = &program.machine;
    printf("cores=%d devices=%d pipeline=%d%s%s%s%s\n", machine->cores, machine->devices,
           machine->pipeline, machine->tidy ? " tidy" : "", machine->disk ? " disk" : "",
           machine->small_devices ? " small_devices" : "",
           machine->small_host ? " small_host" : "");
    for (int k = 0; k < program.array_count; k++)
        printf("a%d: %u elements, %s\n", k, program.arrays[k].length,
               homes[program.arrays[k].home]);
    for (int i = 0; i < program.step_count; i++)
        print_step(stdout, &program, i);
    if (program.ends_abruptly)
        puts("abrupt_shutdown");
}

static bool read_seed(const char *text, unsigned *seed)
{
    const size_t digits = strspn(text, "0123456789");
    *seed = strtoul(text, NULL, 10);
    return digits > 0 && digits < 10 && text[digits] == '\0';
}

int main(int argc, char **argv)
{
    const bool printing = argc == 4 && strcmp(argv[1], "--print") == 0;
    unsigned first, last;
    if (argc != 3 + printing || !read_seed(argv[argc - 2], &first) ||
        !read_seed(argv[argc - 1], &last) || first > last) {
        fputs("usage: random-program [--print] FIRST_SEED LAST_SEED\n", stderr);
        return 2;
    }
    for (unsigned seed = first; seed <= last; seed++) {
        printf("seed %u\n", seed);
        fflush(stdout);
        generate(&program, seed);
        if (printing) {
            print_program();
            continue;
        }
        restart_watchdog();
        check_program();
    }
    return EXIT_SUCCESS;
}
