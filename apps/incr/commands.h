/* The subcommands of `incr`. To add one: write its file, declare it here, list it in main.c and in
 * local.mk. Each gets the arguments from its own name on, and returns the exit status. */
#ifndef INCR_COMMANDS_H
#define INCR_COMMANDS_H

#include <argp.h>

int incr_command_run(int argc, char **argv);
int incr_command_env(int argc, char **argv);
int incr_command_compare(int argc, char **argv);
int incr_command_new_codelet(int argc, char **argv);
int incr_command_trace(int argc, char **argv);
int incr_command_report(int argc, char **argv);
int incr_command_devices(int argc, char **argv);
int incr_command_predict(int argc, char **argv);

/* Parses a subcommand's arguments, or exits. Its parser gets `settings` as state->input. */
void incr_parse_command(const struct argp *argp, int argc, char **argv, void *settings);

/* The same for "[OPTION...] [--] PROGRAM [ARG...]". Returns the program and its arguments. */
char **incr_parse_command_and_program(const struct argp *argp, int argc, char **argv,
                                      void *settings);

#endif
