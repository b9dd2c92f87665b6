/* A batch of systems and their solutions in main memory. Errors end the program with a message. */
#ifndef INCR_TRIDIAG_BATCH_H
#define INCR_TRIDIAG_BATCH_H

#include "apps/arrays/array.h"
#include "apps/common/output.h"
#include "apps/tridiag/names.h"
#include "codelets/kernels/tridiag/tridiag.h"

struct batch {
    struct incr_tridiag_shape shape;
    void *arrays[INCR_TRIDIAG_ARRAYS]; /* one allocation, in this order */
};

struct batch_file {
    struct incr_array *array;
    bool is_by_equation;   /* a table with one equation in each line */
    size_t places[INPUTS]; /* or else the plane or row of each input */
    enum naming header;
    char columns[256]; /* as the header names them */
};

/* Sets `count` and `n` from a file of shape (4, systems, n), or of one system: (4, n) or (n, 4). */
struct batch_file batch_open(const char *path, struct incr_selection selection,
                             struct incr_tridiag_shape *shape);

struct batch batch_allocate(struct incr_tridiag_shape shape);

void batch_read(const struct batch *batch, const struct batch_file *file);

/* Diagonally dominant systems that depend only on the shape. */
void batch_generate(const struct batch *batch);

void batch_write_solutions(const struct batch *batch, const struct incr_output *output);

/* `count` systems from `first` on, sharing the batch's memory. */
struct batch batch_part(const struct batch *batch, size_t first, size_t count);

size_t batch_value_bytes(const struct batch *batch);
double batch_get(const struct batch *batch, enum incr_tridiag_array array, size_t index);

#endif
