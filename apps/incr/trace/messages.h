/* StarPU writes the start and the end of each MPI message together, and pj_dump refuses a trace in
 * which they are not in the order of time. This holds them back, and writes them sorted. */
#ifndef INCR_TRACE_MESSAGES_H
#define INCR_TRACE_MESSAGES_H

#include <stdbool.h>
#include <stdio.h>

struct incr_messages {
    FILE *stream; /* takes the records, one to a line */
    char *text;
    size_t size_bytes;
};

bool incr_is_message(const char *record);

/* The struct must not move until it has been written, which also releases it. */
void incr_messages_open(struct incr_messages *messages);
void incr_messages_write(struct incr_messages *messages, FILE *stream);

#endif
