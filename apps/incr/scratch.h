/* The folder in which a program that `incr` runs leaves its files. There is one at a time. */
#ifndef INCR_SCRATCH_H
#define INCR_SCRATCH_H

#include "apps/incr/environment.h"

/* Makes the folder as mkdtemp does, and takes over `template`. An error removes the folder, and
 * signals are held until it is closed. */
const char *incr_scratch_open(char *template);

/* The same, but returns NULL if the folder cannot be made. */
const char *incr_scratch_try_open(char *template);

/* From now on an error leaves the folder, and says where it is. */
void incr_scratch_keep_on_failure(void);

/* Removes the folder, and lets a signal that was held take effect. */
void incr_scratch_close(void);

/* Removes the folder and dies of the signal, or if that is 0, of any that is being held. */
void incr_scratch_heed_signal(int signal_number);

/* Makes the policy write NAME.json in the folder, or under MPI, NAME.RANK.json. */
void incr_scratch_ask_for_report(struct incr_environment *environment, const char *name);

#endif
