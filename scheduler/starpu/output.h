/* The summary and the report, as the STARPU_INCREMENTAL_* variables ask for them. */
#ifndef INCR_STARPU_OUTPUT_H
#define INCR_STARPU_OUTPUT_H

#include "scheduler/estimate/knowledge.h"

/* Reads the variables, and names on stderr any that is malformed or unknown. */
void incr_output_configure(void);

/* Under the lock, at the first task. Gives the knowledge a meter, if anything will be written. */
void incr_output_begin(struct incr_knowledge *knowledge, double started_us);

/* Under the lock. The program sent results home while tasks ran. */
void incr_output_note_results_leave(void);

/* Says on stderr, once in a run, that a task had to go without its record. */
void incr_output_note_shortage(void);

/* `knowledge` is NULL if there was no memory for it. A failure is told on stderr, never fatal.
 * Frees the meter. */
void incr_output_write(const struct incr_knowledge *knowledge, double started_us);

#endif
