/* A random StarPU program, as a list of steps and the machine to run it on. It follows from the
 * seed alone. A step that asks for a core, a device or a disk where there is none uses what there
 * is. */
#ifndef INCR_TESTS_RANDOM_PROGRAM_H
#define INCR_TESTS_RANDOM_PROGRAM_H

#include "tests/programs/random/arithmetic.h"

#include <stdbool.h>
#include <stdio.h>

enum {
    MAX_ARRAYS = 48,
    MAX_LENGTH = 8192, /* 32 of these fill a device that is limited to 1 MiB */
    MAX_PARTS = 4,
    MAX_STEPS = 450,
    CODELETS = 5,
    WHOLE = -1,
    NO_STEP = -1,
};

enum place {
    ANYWHERE, /* as an array's home, this means that it has none */
    HOST,
    DEVICE,
    DISK,
    PLACES
};

enum action {
    TASK,
    ACQUIRE, /* on the host, it also computes as a task would */
    ACQUIRE_CB,
    PREFETCH,
    WONT_USE,
    INVALIDATE,
    INVALIDATE_SUBMIT,
    PARTITION,
    UNPARTITION,
    PLAN, /* StarPU then switches between the whole and the parts as tasks need them */
    PARTITION_SUBMIT,
    UNPARTITION_SUBMIT,
    CLEAN_PLAN,
    REREGISTER, /* gives up the handle and its value, and registers a new one */
    WAIT_FOR_TAG,
    WAIT_FOR_ALL,
    WAIT_BESIDE_KERNEL, /* for a task on a core, while a device's kernel waits for the program */
    PAUSE,
    RESUME,
    ACTIONS
};

/* What makes a task wait for the step `after`. */
enum link {
    UNLINKED,
    BY_TAG,
    BY_DECLARATION,
    BY_CALLBACK, /* which submits it */
    LINKS
};

/* Who lets a task end, after starpu_task_end_dep_add. */
enum ending {
    PROMPT,
    BY_ITSELF,
    BY_TASK,
    BY_THREAD, /* which is not one of StarPU's */
    ENDINGS
};

/* The function of a codelet's performance model that says how large a task is. */
enum sizing {
    NO_MODEL,
    BY_SIZE_BASE,
    BY_FOOTPRINT,
    SIZINGS
};

struct operand {
    int array, part;
    enum effect effect;
};

struct step {
    enum action action;
    enum place place;
    unsigned count;
    struct operand operands[MAX_OPERANDS];
    int after;
    /* The rest is for tasks. */
    enum link link;
    int codelet, priority;
    bool explicit_only; /* it has no sequential consistency */
    bool pinned, blocking;
    enum ending ending;
    bool kernel_defers; /* or else the end is deferred before the submission */
    bool noted;         /* it has a `sched_data` */
    bool oversize;      /* it has one more operand, which a small device cannot hold */
};

struct array {
    unsigned length, parts;
    enum place home;
};

struct codelet {
    bool asynchronous;
    enum sizing sizing;
    unsigned core_us, device_us; /* added to each task's time */
};

struct machine {
    int cores, devices;
    int pipeline; /* how many tasks a device takes ahead */
    bool tidy;    /* StarPU writes buffers back by itself when few are clean */
    bool disk;
    bool small_devices, small_host; /* limited to 1 MiB; a small host swaps to the disk */
};

struct program {
    unsigned seed;
    struct machine machine;
    int array_count, step_count;
    struct array arrays[MAX_ARRAYS];
    struct codelet codelets[CODELETS];
    struct step steps[MAX_STEPS];
    bool ends_abruptly; /* with a shutdown right behind tasks whose data stays registered */
};

/* All that a run shows. The arrays also start from here. */
struct outcome {
    unsigned digests[MAX_STEPS];
    unsigned values[MAX_ARRAYS][MAX_LENGTH];
};

void generate(struct program *program, unsigned seed);
void print_step(FILE *stream, const struct program *program, int index);

void start_outcome(struct outcome *outcome, const struct program *program);
void run_serially(struct outcome *outcome, const struct program *program);

#endif
