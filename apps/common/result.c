#include "apps/common/result.h"

#include "apps/common/clock.h"
#include "apps/common/error.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Longer lists are cut short in the text, and whole in JSON. */
enum {
    MAX_LISTED_ITEMS = 32
};

static double process_start_s;

__attribute__((constructor)) static void note_start(void)
{
    process_start_s = incr_now_s();
}

static void print_scalar(const json_t *value)
{
    if (json_is_string(value))
        fputs(json_string_value(value), stdout);
    else
        json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
}

static void print_list(const json_t *list)
{
    const size_t count = json_array_size(list);
    for (size_t i = 0; i < count && i < MAX_LISTED_ITEMS; i++) {
        if (i > 0)
            putchar(' ');
        print_scalar(json_array_get(list, i));
    }
    if (count > MAX_LISTED_ITEMS)
        printf(" ... (--json lists all %zu)", count);
}

static void print_text(json_t *fields)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(fields, key, value)
    {
        printf("%s: ", key);
        if (json_is_array(value))
            print_list(value);
        else
            print_scalar(value);
        putchar('\n');
    }
}

/* Only none is 0, and only all is 1. */
static json_t *share(double part)
{
    const double rounded = round(part * 1e4);
    return json_real((part > 0 && part < 1 ? fmin(fmax(rounded, 1), 1e4 - 1) : rounded) / 1e4);
}

/* A loop has pieces in place of a tile. */
static void describe_loop(json_t *fields, const struct incr_run *run)
{
    json_object_del(fields, "tile");
    json_object_set_new(fields, "pieces", json_integer((json_int_t)run->pieces));
    json_object_set_new(fields, "device_share", share(run->device_share));
    json_object_set_new(fields, "calibration_share", share(run->calibration_share));
}

void incr_result_print(json_t *fields, const struct incr_options *options,
                       const struct incr_run *run)
{
    if (options->self_sizing)
        describe_loop(fields, run);
    json_t *shared =
        json_pack("{s:s, s:s, s:i, s:i, s:i, s:f, s:f, s:s*}",                        //
                  "precision", options->single_precision ? "single" : "double",       //
                  "policy", run->policy,                                              //
                  "cpu_workers", (int)run->cpu_workers,                               //
                  "opencl_workers", (int)run->opencl_workers,                         //
                  "cuda_workers", (int)run->cuda_workers,                             //
                  "seconds", round(run->seconds * 1e6) / 1e6,                         //
                  "whole_run_s", round((incr_now_s() - process_start_s) * 1e6) / 1e6, //
                  "check", options->check ? "passed" : NULL);
    if (json_object_update(fields, shared) != 0)
        incr_fail("cannot print the result: it holds a number that is not finite");
    if (options->json) {
        json_dumpf(fields, stdout, JSON_INDENT(2));
        putchar('\n');
    } else {
        print_text(fields);
    }
    json_decref(shared);
    json_decref(fields);
    if (fflush(stdout) != 0 || ferror(stdout))
        incr_fail("cannot print the result: %s", strerror(errno));
}
