/* PNG files, written one row at a time. */
#ifndef INCR_COMMON_PICTURE_H
#define INCR_COMMON_PICTURE_H

#include "apps/common/output.h"

#include <stddef.h>
#include <stdint.h>

/* The longest side that libpng reads and writes by default. */
enum {
    INCR_PICTURE_MAX_SIDE = 1000000
};

struct incr_picture {
    size_t width;
    size_t height;
    /* Fills `rgb` with three bytes for each pixel of a row. Row 0 is at the top. */
    void (*paint_row)(size_t row, uint8_t *rgb, const void *context);
    const void *context;
};

/* Writes the picture, or ends the program with a message. The caller commits `output`. */
void incr_picture_write(const struct incr_picture *picture, struct incr_output *output);

#endif
