/* The folders that StarPU and PoCL write to, which by default are in the user's home. On many
 * compute nodes that is read-only: StarPU then aborts, and PoCL offers no device. */
#ifndef INCR_COMMON_FOLDERS_H
#define INCR_COMMON_FOLDERS_H

#include <stdbool.h>

struct incr_folder_fault {
    char *cause; /* NULL if the folder can be written or made; to be released by free() */
    const char *fix;
    bool is_fatal; /* false if what is already there may be enough */
};

/* Where StarPU keeps what it has measured of the bus and of codelets. */
struct incr_folder_fault incr_starpu_folder_fault(void);

/* Where PoCL compiles kernels. */
struct incr_folder_fault incr_pocl_folder_fault(void);

#endif
