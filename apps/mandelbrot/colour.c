/* Turns escape counts into colours. */
#include "apps/mandelbrot/image.h"

#include "apps/common/picture.h"

#include <math.h>
#include <string.h>

enum {
    CHANNELS = 3
};

/* Night blue, through white and amber, and back. */
static const uint8_t STOPS[][CHANNELS] = {
    {6, 12, 58}, {22, 70, 160}, {110, 185, 235}, {245, 250, 245}, {250, 185, 50}, {150, 55, 30},
};
enum {
    STOP_COUNT = sizeof STOPS / sizeof *STOPS
};

/* Counts grow without limit towards the set, so colours follow a root of the count. That keeps
 * the bands about as wide in a deep zoom as in the whole set. */
static void paint_escaped(uint32_t count, uint8_t *rgb)
{
    const double position = 1.1 * (cbrt(count + 1.0) - 1);
    const size_t stop = (size_t)position;
    const uint8_t *from = STOPS[stop % STOP_COUNT];
    const uint8_t *to = STOPS[(stop + 1) % STOP_COUNT];
    for (size_t i = 0; i < CHANNELS; i++)
        rgb[i] = (uint8_t)(from[i] + (position - (double)stop) * (to[i] - from[i]));
}

static void paint_row(size_t row, uint8_t *rgb, const void *context)
{
    const struct incr_image *image = context;
    const uint32_t *counts = image->counts + row * image->whole.width;
    for (size_t column = 0; column < image->whole.width; column++, rgb += CHANNELS) {
        if (counts[column] == image->whole.max_iterations)
            memset(rgb, 0, CHANNELS);
        else if (column > 0 && counts[column] == counts[column - 1])
            memcpy(rgb, rgb - CHANNELS, CHANNELS);
        else
            paint_escaped(counts[column], rgb);
    }
}

void incr_image_write_png(const struct incr_image *image, struct incr_output *output)
{
    const struct incr_picture picture = {image->whole.width, image->whole.rows, paint_row, image};
    incr_picture_write(&picture, output);
}
