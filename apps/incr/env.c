/* incr env: the policy for a whole shell session or job script. */
#include "apps/common/error.h"
#include "apps/incr/commands.h"
#include "apps/incr/environment.h"
#include "apps/incr/places.h"
#include "apps/incr/print.h"

static const struct argp argp = {
    .doc = "Print shell commands that make the incremental policy available.\v"
           "After eval \"$(incr env)\", STARPU_SCHED=incremental selects the policy in any StarPU "
           "program. Runs under other policies do not change. Python then finds starpu_incremental "
           "too.",
};

int incr_command_env(int argc, char **argv)
{
    struct incr_environment environment = {0};
    bool strict = false;
    const struct incr_option options[] = {
        {"strict", NULL,
         "Make programs stop at once if the policy does not load or a kernel does not compile",
         .flag = &strict},
        {0}};
    if (incr_parse_command_line(argc, argv, options, NULL, &argp) < argc)
        incr_fail_usage("incr env takes no argument");
    incr_environment_enforce(&environment, strict);
    incr_environment_offer_policy(&environment, INCR_OUR_POLICY);
    const struct incr_place site = incr_find_python_site();
    if (*site.path)
        incr_environment_append(&environment, "PYTHONPATH", site.path);
    incr_print_exports(environment.changes);
    incr_environment_free(&environment);
    return 0;
}
