/* The subcommands of `incr`. To add one: write its file, declare it here, list it in main.c and in
 * local.mk. Each gets the arguments from its own name on, and returns the exit status. */
#ifndef INCR_COMMANDS_H
#define INCR_COMMANDS_H

#include "apps/common/command_line.h"

int incr_command_run(int argc, char **argv);
int incr_command_env(int argc, char **argv);
int incr_command_compare(int argc, char **argv);
int incr_command_new_codelet(int argc, char **argv);
int incr_command_trace(int argc, char **argv);
int incr_command_report(int argc, char **argv);
int incr_command_devices(int argc, char **argv);
int incr_command_predict(int argc, char **argv);

/* Parses "[OPTION...] [--] PROGRAM [ARG...]", or exits. Returns the program and its arguments. */
char **incr_parse_program(int argc, char **argv, const struct incr_option *options,
                          const struct argp *argp);

#endif
