/* How the program's thread waits for the workers. */
#ifndef INCR_LOOP_WAIT_H
#define INCR_LOOP_WAIT_H

#include <semaphore.h>

/* Takes `count` posts of the semaphore. */
void incr_wait(sem_t *posted, int count);

/* A callback that posts the semaphore. */
void incr_post(void *semaphore);

#endif
