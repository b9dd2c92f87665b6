/* A picture of the Mandelbrot set, as one escape count for each pixel. */
#ifndef INCR_MANDELBROT_IMAGE_H
#define INCR_MANDELBROT_IMAGE_H

#include "apps/common/output.h"
#include "apps/common/runtime.h"
#include "codelets/kernels/mandelbrot/mandelbrot.h"

struct incr_image {
    struct incr_mandelbrot_tile whole; /* the picture, described as one tile */
    uint32_t *counts;
};

/* Fills the counts by tasks of `*tile_rows` rows (0: choose), and sets it to what was used. */
struct incr_run incr_image_render(struct incr_image *image, size_t *tile_rows);

/* Ends the program unless every count is what plain serial code gives. */
void incr_image_check(const struct incr_image *image);

void incr_image_write_png(const struct incr_image *image, struct incr_output *output);

#endif
