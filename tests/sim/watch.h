/* Watches a simulated run from between StarPU and its policy, so that tasks need no callback that
 * a policy could notice. SimGrid runs one thread at a time, so nothing here is locked. */
#pragma once

#include <starpu.h>
#include <stdbool.h>
#include <stdio.h>

/* A value takes memory from the start of the first task that uses it until it is dropped and the
 * last such task has ended, on whichever nodes its copies lie. */
struct value {
    size_t bytes;
    int users;
    bool alive, dropped;
};

/* What is known of a task. It starts the object that `prologue_callback_pop_arg` points to. */
struct watched {
    const char *codelet;
    int number, priority, worker, value_count;
    struct value **values;
    double ready_us, start_us, end_us;
    size_t starts_when_ready;
};

/* Starts the clock, for a program of at most `task_count` tasks. */
void watch_begin(size_t task_count);

void watch_create(struct value *value);
void watch_drop(struct value *value);

/* Stops the clock, and prints one line of NAME=FIGURE. It resets StarPU's counts of transfers. */
void watch_print_figures(void);

/* CSV, in the order in which the tasks started. */
void watch_write_timeline(FILE *file);
