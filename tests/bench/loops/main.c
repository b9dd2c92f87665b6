/* Usage: loop-contest WORKLOAD SHRINK
 *
 * Runs the contenders that stdin names, one "KIND SETTING LIMIT_S" on each line, and answers each
 * with a line of JSON. The first line describes the machine. tests/bench/loop drives it. */
#include "apps/common/clock.h"
#include "apps/common/error.h"
#include "apps/common/number.h"
#include "apps/common/runtime.h"
#include "tests/bench/loops/baselines.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

enum {
    MAX_SHRINK = 64,
    LINE_BYTES = 128
};

static contender_function *find_contender(const char *kind)
{
    static const struct {
        const char *kind;
        contender_function *run;
    } contenders[] = {
        {"loop", run_loop}, {"static", run_static}, {"auto", run_auto_ratio}, {"tiles", run_tiles}};
    for (size_t i = 0; i < sizeof contenders / sizeof *contenders; i++)
        if (strcmp(kind, contenders[i].kind) == 0)
            return contenders[i].run;
    incr_fail_usage("there is no contender '%s'", kind);
}

static void answer(json_t *object)
{
    json_dumpf(object, stdout, 0);
    json_decref(object);
    putchar('\n');
    fflush(stdout);
}

static void run_line(const struct workload *workload, char *line)
{
    contender_function *run = find_contender(strsep(&line, " "));
    const double setting = incr_parse_real("SETTING", line ? strsep(&line, " ") : "");
    const double limit_s = incr_parse_real("LIMIT_S", line ? strsep(&line, "\n") : "");
    reset_workload(workload);
    forget_buffers();
    give_up_after(limit_s);
    const struct trial trial = run(workload, setting);
    const double sum = has_given_up() ? 0 : checksum(workload);
    if (!isfinite(sum))
        incr_fail("some results were not computed");
    answer(json_pack("{s:f, s:f, s:f, s:I, s:f, s:f, s:b, s:f}", //
                     "seconds", trial.seconds,                   //
                     "calibration_s", trial.calibration_s,       //
                     "device_share", trial.device_share,         //
                     "pieces", (json_int_t)trial.pieces,         //
                     "device_s", trial.finish.device_s,          //
                     "cores_s", trial.finish.cores_s,            //
                     "gave_up", has_given_up(),                  //
                     "checksum", sum));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        incr_fail_usage("usage: loop-contest WORKLOAD SHRINK");
    const size_t shrink = incr_parse_count("SHRINK", argv[2], 1, MAX_SHRINK);
    incr_runtime_start();
    if (starpu_opencl_worker_get_count() != 1 || starpu_cpu_worker_get_count() == 0)
        incr_fail("the baselines need cores and exactly one OpenCL device: set STARPU_NOPENCL=1");
    const struct workload workload = make_workload(argv[1], shrink);
    incr_run_begin();
    const struct incr_run run = incr_run_end();
    answer(json_pack("{s:s, s:i}", "policy", run.policy, "cores", (int)run.cpu_workers));

    for (char line[LINE_BYTES]; fgets(line, sizeof line, stdin);)
        run_line(&workload, line);
    incr_runtime_stop();
    return 0;
}
