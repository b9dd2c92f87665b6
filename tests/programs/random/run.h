/* Runs a program on StarPU, as one that knows nothing of this project would. */
#ifndef INCR_TESTS_RANDOM_RUN_H
#define INCR_TESTS_RANDOM_RUN_H

#include "tests/programs/random/program.h"

#include <starpu.h>

enum {
    NO_DEVICE_STATUS = 77
};

/* Names the seed and the step, and ends the process. NO_STEP is the one being submitted. */
_Noreturn void fail(int step, const char *what);
#define REQUIRE(condition) ((condition) ? (void)0 : fail(NO_STEP, "not true: " #condition))

/* The step that the program's thread has reached, or NO_STEP. */
extern _Atomic int current_step;

/* From starpu_init to starpu_shutdown, so that each program meets a policy that knows nothing. */
void run_on_starpu(struct outcome *outcome, const struct program *program);

/* The rest is shared by the files that do so. */
extern struct run {
    const struct program *program;
    struct outcome *outcome;
    int disk; /* its memory node, or -1 */
    /* Leaves out what StarPU's own policies cannot do: to keep a task from a device that it does
     * not fit on, and in dmdas to hear of a task's end on another thread than a worker's. */
    bool for_peer;
} running;
extern const enum starpu_data_access_mode access_modes[EFFECTS];

int index_of(const struct step *step);
enum starpu_worker_archtype workers_for(enum place place);
int worker_for(const struct step *step);
int node_for(const struct step *step);
void nap(unsigned us);

/* tasks.c */
void prepare_tasks(void);
void finish_tasks(void);
starpu_tag_t tag_of(int step);
bool on_device(void);
struct view view_of(void *vector, enum effect effect);
void submit_task(const struct step *step);
void wait_beside_kernel(const struct step *step);
void submit_last_tasks(void);

/* endings.c */
void start_ending_thread(void);
void stop_ending_thread(void);
/* From the kernel of a task whose end is deferred. */
void arrange_end(struct starpu_task *task, const struct step *step);

/* arrays.c */
void register_array(int array);
void unregister_array(int array);
starpu_data_handle_t handle_of(struct operand operand);
void exchange(int array, enum starpu_data_access_mode mode);
void acquire(const struct step *step);
void change_data(enum action action, int array);

/* device.c */
void devices_start(void);
void devices_stop(void);
/* From a device's task. A negative step is a part of a reduction. */
void device_enqueue(int step, unsigned count, void *buffers[], const struct view views[]);
void device_finish(void);
/* Adds what the devices' tasks have recorded since the last call. */
void devices_collect(unsigned digests[MAX_STEPS]);

#endif
