/* incr env: the policy for a whole shell session or job script. */
#include "apps/incr/commands.h"
#include "apps/incr/environment.h"
#include "scheduler/starpu/shell_word.h"

static const struct argp argp = {
    .doc = "Print shell commands that make the incremental policy available.\v"
           "After eval \"$(incr env)\", STARPU_SCHED=incremental selects the policy in any StarPU "
           "program. Runs under other policies do not change.",
};

int incr_command_env(int argc, char **argv)
{
    incr_parse_command(&argp, argc, argv, NULL);
    struct incr_environment environment = {0};
    incr_environment_offer_policy(&environment, INCR_OUR_POLICY);
    const char *name;
    json_t *value;
    json_object_foreach(environment.changes, name, value)
    {
        printf("export %s=", name);
        incr_print_shell_word(stdout, json_string_value(value));
        putchar('\n');
    }
    incr_environment_free(&environment);
    return 0;
}
