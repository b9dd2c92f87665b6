/* Runs workloads on request, each on a freshly started StarPU, since starting a process on a GPU
 * machine costs more than most of them.
 *
 * Reads lines of    WORKLOAD SIZE [VARIABLE=VALUE ...]
 * Answers each with POLICY FIGURE CPU_WORKERS OTHER_WORKERS */
#include "tests/bench/plain/work.h"

#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_VARIABLES = 16
};

static const struct {
    const char *name;
    workload *run;
} workloads[] = {
    {"mandelbrot", run_mandelbrot}, {"light", run_light_pass}, {"heavy", run_heavy_pass},
    {"passes", run_heavy_passes},   {"queued", run_queued},    {"graph", run_graph},
    {"codelets", run_codelets},     {"blocks", run_blocks},    {"reductions", run_reductions},
    {"hidden", run_hidden},
};

static workload *workload_named(const char *name)
{
    for (size_t i = 0; name && i < sizeof workloads / sizeof *workloads; i++)
        if (strcmp(name, workloads[i].name) == 0)
            return workloads[i].run;
    return NULL;
}

static int serve(char *line)
{
    workload *run = workload_named(strtok(line, " \n"));
    const char *size = strtok(NULL, " \n");
    if (!run || !size)
        return -1;
    const char *variables[MOST_VARIABLES];
    int count = 0;
    for (char *value; count < MOST_VARIABLES && (value = strtok(NULL, " \n"));) {
        variables[count] = strsep(&value, "=");
        setenv(variables[count++], value ? value : "", 1);
    }
    if (starpu_init(NULL))
        return -1;
    const double figure = run(strtod(size, NULL));
    const char *policy = starpu_sched_ctx_get_sched_policy(0)->policy_name;
    const unsigned cpus = starpu_cpu_worker_get_count(), others = starpu_worker_get_count() - cpus;
    starpu_shutdown();
    printf("%s %g %u %u\n", policy, figure, cpus, others);
    while (count)
        unsetenv(variables[--count]);
    return fflush(stdout);
}

int main(void)
{
    for (char line[4096]; fgets(line, sizeof line, stdin);)
        if (serve(line)) {
            fprintf(stderr, "plain: cannot run '%s'\n", line);
            return 1;
        }
    return 0;
}
