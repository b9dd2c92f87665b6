/* incr-mandelbrot: its command line and its result. */
#include "apps/mandelbrot/image.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/number.h"
#include "apps/common/picture.h"
#include "apps/common/result.h"
#include "apps/common/self_sizing.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    X_MIN,
    X_MAX,
    Y_MIN,
    Y_MAX,
    REGION_LENGTH
};
enum {
    DEFAULT_WIDTH = 1920,
    DEFAULT_MAX_ITERATIONS = 2000
};

/* Far outside the set, and well within single precision. */
static const double MAX_COORDINATE = 1e30;

struct settings {
    size_t width;  /* 0: not given */
    size_t height; /* 0: not given */
    size_t max_iterations;
    double region[REGION_LENGTH];
};

static void parse_region(const char *text, double region[REGION_LENGTH])
{
    const struct incr_reals list = incr_parse_reals("--region", text);
    if (list.count != REGION_LENGTH)
        incr_fail_usage("--region needs four numbers, XMIN,XMAX,YMIN,YMAX, not '%s'", text);
    for (size_t i = 0; i < REGION_LENGTH; i++) {
        region[i] = list.values[i];
        if (fabs(region[i]) > MAX_COORDINATE)
            incr_fail_usage("--region must lie within %g of 0, not '%s'", MAX_COORDINATE, text);
    }
    if (region[X_MIN] >= region[X_MAX] || region[Y_MIN] >= region[Y_MAX])
        incr_fail_usage("--region %s is empty: the order is XMIN,XMAX,YMIN,YMAX", text);
    free(list.values);
}

static const struct argp ARGP = {
    .doc = "Draw the Mandelbrot set on CPUs and OpenCL devices.\v"
           "Example: incr-mandelbrot --region -0.76,-0.73,0.09,0.11 -o valley.png",
};

static struct incr_options parse_options(int argc, char **argv, struct settings *settings)
{
    const char *region = "-2.3,0.9,-1.2,1.2";
    const struct incr_command command = {
        .argp = &ARGP,
        .options =
            (struct incr_option[]){
                {.help = "The picture:"},
                {"region", "XMIN,XMAX,YMIN,YMAX",
                 "Part of the complex plane (default: -2.3,0.9,-1.2,1.2)", .text = &region},
                {"width", "N", "Pixels across (default: 1920)", .count = &settings->width, 1,
                 INCR_PICTURE_MAX_SIDE},
                {"height", "N", "Pixels down (default: what makes pixels square)",
                 .count = &settings->height, 1, INCR_PICTURE_MAX_SIDE},
                {"max-iterations", "N",
                 "Iterations after which a pixel counts as inside the set (default: 2000)",
                 .count = &settings->max_iterations, 1, INT32_MAX},
                {0}},
        .tile_help = "Rows in each task (default: from the picture and the machine)",
        .output_help = "Write the picture as PNG",
        .has_loop = true,
    };
    const struct incr_options options = incr_parse_options(argc, argv, &command);
    parse_region(region, settings->region);
    return options;
}

static size_t nearest_side(double pixels)
{
    return (size_t)fmin(fmax(round(pixels), 1), INCR_PICTURE_MAX_SIDE);
}

/* A side that was not given makes the pixels square. */
static void complete_size(struct settings *settings)
{
    const double *region = settings->region;
    const double aspect = (region[X_MAX] - region[X_MIN]) / (region[Y_MAX] - region[Y_MIN]);
    if (!settings->width)
        settings->width =
            settings->height ? nearest_side((double)settings->height * aspect) : DEFAULT_WIDTH;
    if (!settings->height)
        settings->height = nearest_side((double)settings->width / aspect);
}

static void refuse_too_deep(const double view[INCR_VIEW_LENGTH], bool is_single)
{
    const double epsilon = is_single ? FLT_EPSILON : DBL_EPSILON;
    if (view[INCR_VIEW_STEP_X] < epsilon * fabs(view[INCR_VIEW_LEFT]) ||
        -view[INCR_VIEW_STEP_Y] < epsilon * fabs(view[INCR_VIEW_TOP]))
        incr_fail_usage(
            "--region is too small for %s precision to tell its pixels apart: widen it, %s",
            is_single ? "single" : "double",
            is_single ? "or use --precision double" : "or ask for fewer pixels");
}

/* Each pixel is sampled at its centre. */
static struct incr_mandelbrot_tile describe_picture(const struct settings *settings, bool is_single)
{
    const double *region = settings->region;
    const double step_x = (region[X_MAX] - region[X_MIN]) / (double)settings->width;
    const double step_y = (region[Y_MIN] - region[Y_MAX]) / (double)settings->height;
    const double view[INCR_VIEW_LENGTH] = {region[X_MIN] + step_x / 2, region[Y_MAX] + step_y / 2,
                                           step_x, step_y};
    refuse_too_deep(view, is_single);
    struct incr_mandelbrot_tile whole = {
        .is_single = is_single,
        .max_iterations = (uint32_t)settings->max_iterations,
        .width = (uint32_t)settings->width,
        .rows = (uint32_t)settings->height,
    };
    for (size_t i = 0; i < INCR_VIEW_LENGTH; i++) {
        if (is_single)
            whole.view.floats[i] = (float)view[i];
        else
            whole.view.doubles[i] = view[i];
    }
    return whole;
}

static json_t *summarise(const struct incr_image *image, size_t tile_rows)
{
    const struct incr_mandelbrot_tile *whole = &image->whole;
    json_int_t inside = 0;
    json_int_t iterations = 0;
#pragma omp parallel for reduction(+ : inside, iterations)
    for (size_t i = 0; i < (size_t)whole->width * whole->rows; i++) {
        inside += image->counts[i] == whole->max_iterations;
        iterations += image->counts[i];
    }
    return json_pack("{s:I, s:I, s:I, s:I, s:I}", "width", (json_int_t)whole->width, "height",
                     (json_int_t)whole->rows, "inside", inside, "iterations", iterations, "tile",
                     (json_int_t)tile_rows);
}

int main(int argc, char **argv)
{
    struct settings settings = {.max_iterations = DEFAULT_MAX_ITERATIONS};
    const struct incr_options options = parse_options(argc, argv, &settings);
    complete_size(&settings);
    struct incr_image image = {.whole = describe_picture(&settings, options.single_precision)};
    incr_require_memory((double)settings.width * (double)settings.height * sizeof *image.counts,
                        "%zu x %zu pixels", settings.width, settings.height);
    struct incr_output *output = incr_output_open(options.output);

    incr_runtime_start();
    /* One copy home saves less than pinning would cost. */
    image.counts = incr_allocate_bulk(settings.height, settings.width * sizeof *image.counts);
    size_t tile_rows = options.tile;
    const struct incr_loop_spec loop = incr_mandelbrot_loop(&image.whole, image.counts);
    const struct incr_run run =
        options.self_sizing ? incr_self_sizing_run(&loop) : incr_image_render(&image, &tile_rows);
    incr_runtime_stop();

    if (options.check)
        incr_image_check(&image);
    if (output)
        incr_image_write_png(&image, output);
    incr_output_commit(output);
    incr_result_print(summarise(&image, tile_rows), &options, &run);
    free(image.counts);
    return EXIT_SUCCESS;
}
