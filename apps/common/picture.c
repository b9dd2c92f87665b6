#include "apps/common/picture.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/progress.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

/* zlib's default level takes several times as long as computing the picture, to save a fifth. */
enum {
    COMPRESSION_LEVEL = 2,
    CHANNELS = 3,
    BITS_PER_CHANNEL = 8
};

static void fail_to_write(png_structp png, png_const_charp message)
{
    const struct incr_output *output = png_get_error_ptr(png);
    incr_fail("cannot write %s: %s", output->path,
              ferror(output->stream) ? strerror(errno) : message);
}

void incr_picture_write(const struct incr_picture *picture, struct incr_output *output)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, output, fail_to_write, NULL);
    png_infop info = png_create_info_struct(png);
    if (!info)
        incr_fail("cannot write %s: out of memory", output->path);
    png_init_io(png, output->stream);
    png_set_compression_level(png, COMPRESSION_LEVEL);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height,
                 BITS_PER_CHANNEL, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);

    uint8_t *rgb = incr_allocate(picture->width, CHANNELS);
    for (size_t row = 0; row < picture->height; row++) {
        incr_progress((double)row / (double)picture->height, "writing the picture");
        picture->paint_row(row, rgb, picture->context);
        png_write_row(png, rgb);
    }
    incr_progress_clear();
    free(rgb);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
}
