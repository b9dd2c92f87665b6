/* Ways in which people use StarPU. Each scenario is a plain StarPU program that knows nothing of
 * this project, checks its own results, and exits with 1 if they are wrong. */
#ifndef INCR_TESTS_SCENARIOS_H
#define INCR_TESTS_SCENARIOS_H

#include <starpu.h>
#include <stdatomic.h>
#include <stdbool.h>

struct scenario {
    const char *name;
    void (*run)(void); /* between starpu_init and starpu_shutdown */
};

/* Each list ends with an empty entry. */
extern const struct scenario lifetime_scenarios[], task_scenarios[], choice_scenarios[],
    device_scenarios[], pipeline_scenarios[], memory_scenarios[], order_scenarios[],
    soak_scenarios[];

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)
void require(bool holds, const char *condition, const char *file, int line);

/* Every kernel of the program's own tasks adds one, for comparison with the report. */
extern atomic_long tasks_run;

/* Sleeps until the value is at least `least`. */
void await(const atomic_long *value, long least);

/* A vector in which each task of `increment` adds one to every element. */
struct counter {
    starpu_data_handle_t handle;
    int *values;
    size_t length;
};

/* Runs on a core or an OpenCL device, and has no performance model. */
extern struct starpu_codelet increment;
/* The same, but it sets every element to one. */
extern struct starpu_codelet overwrite;
/* Has no data and does nothing. */
extern struct starpu_codelet nothing;
/* Keeps its worker until `gate_open` is set, and counts itself in `gate_entered` first. */
extern struct starpu_codelet gate;
extern atomic_long gate_entered, gate_open;

/* The kernel of `increment`, and the same for any operand and amount. */
void add_one(void *buffers[], void *argument);
void add_to_vector(void *vector, int amount, bool keep);

struct counter counter_create(size_t length);
/* Unregisters and frees it. Every element must have the value. */
void counter_expect(struct counter counter, int value);

/* `handle` may be NULL. */
struct starpu_task *task_on(struct starpu_codelet *codelet, starpu_data_handle_t handle);
void submit(struct starpu_task *task);
void submit_to_worker(struct starpu_task *task, int worker);
void submit_to_device(struct starpu_task *task);

#endif
