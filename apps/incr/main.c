/* incr: picks the subcommand. */
#include "config.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/incr/commands.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", incr_command_run, "Run a StarPU program under the policy"},
    {"env", incr_command_env, "Print shell commands that make the policy available"},
    {"compare", incr_command_compare, "Time a program under this policy and under StarPU's"},
    {"trace", incr_command_trace, "Record a run for ViTE, with the learned speeds"},
    {"report", incr_command_report, "Print a JSON report's advice, and make a web page"},
    {"devices", incr_command_devices, "List the devices, or rank them for a program"},
    {"predict", incr_command_predict, "Predict a kernel or a run at another size"},
    {"new-codelet", incr_command_new_codelet, "Start a program for CPUs and OpenCL devices"},
};

enum {
    COMMAND_COUNT = sizeof commands / sizeof *commands
};

char **incr_parse_program(int argc, char **argv, const struct incr_option *options,
                          const struct argp *argp)
{
    const int program = incr_parse_leading_options(argc, argv, options, argp);
    if (program >= argc)
        incr_fail_usage("no program to run: use '%s [OPTION...] -- PROGRAM [ARG...]'", argv[0]);
    return argv + program;
}

static void print_version(FILE *stream, struct argp_state *state)
{
    fprintf(stream, "%s (%s) %s\nBuilt for StarPU %s\n", state->name, PACKAGE_NAME, PACKAGE_VERSION,
            INCR_STARPU_VERSION);
}

static int find_command_word(int argc, char **argv)
{
    struct argp_option help[COMMAND_COUNT + 3] = {{.doc = "Commands:"}};
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        help[i + 1] = (struct argp_option){.name = commands[i].name,
                                           .flags = OPTION_DOC | OPTION_NO_USAGE,
                                           .doc = commands[i].summary};
    help[COMMAND_COUNT + 1] = (struct argp_option){.doc = "Options:", .group = -1};
    const struct argp argp = {
        .options = help,
        .args_doc = "COMMAND [ARG...]",
        .doc = "Use the incremental scheduling policy on any StarPU program.\v"
               "'incr COMMAND --help' describes a command.",
    };
    return incr_parse_leading_options(argc, argv, NULL, &argp);
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    }
    incr_fail_usage("there is no command '%s': 'incr --help' lists them", name);
}

int main(int argc, char **argv)
{
    argp_program_version_hook = print_version;
    const int word = find_command_word(argc, argv);
    if (word >= argc)
        incr_fail_usage("no command given: 'incr --help' lists them");
    const struct command *command = find_command(argv[word]);

    /* argp takes the name in its messages from here. */
    char *full_name = incr_format("incr %s", command->name);
    argv[word] = full_name;
    const int status = command->run(argc - word, argv + word);
    free(full_name);
    if (fflush(stdout) != 0 || ferror(stdout))
        incr_fail("cannot write the output: %s", strerror(errno));
    return status;
}
