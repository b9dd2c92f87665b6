/* The grid to start from: a file, or a generated plate. Errors end the program with a message. */
#ifndef INCR_LAPLACE_INPUT_H
#define INCR_LAPLACE_INPUT_H

#include "apps/arrays/array.h"
#include "apps/laplace/settings.h"

struct input {
    size_t rows, columns;
    bool single_precision;
    struct incr_array *array; /* NULL: generated */
    double edge_magnitude;    /* the largest of the outermost cells that were read */
};

struct input input_open(const struct settings *settings);

/* Fills `cells` with some rows of the struct input that `input` points at. */
void input_read(void *cells, size_t first, size_t count, void *input);

void input_close(struct input *input);

#endif
