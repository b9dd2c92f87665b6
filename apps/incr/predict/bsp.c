/*     seconds = threads * (compute + memory cycles) / (clock * cores * lambda) */
#include "apps/incr/predict/bsp.h"

#include "apps/common/error.h"
#include "apps/incr/predict/formula.h"
#include "apps/incr/print.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Its authors found predictions between these multiples of the truth, within one architecture. */
static const double LEAST_RATIO = 0.8, GREATEST_RATIO = 1.2;
/* Beyond this many doublings from the measured size, each widens the interval by so much. */
static const double FAR_OCTAVES = 3, FAR_DRIFT_PER_OCTAVE = 0.1;

struct gpu {
    const char *name;
    double clock_mhz, cores;
    double local_cycles, l1_cycles, l2_cycles, global_cycles; /* for one access */
};

struct model {
    const char *path, *kernel;
    json_t *threads, *compute_cycles, *local_accesses, *global_accesses, *l1_hits, *l2_hits;
    json_t *gpus;
    const char *measured_gpu;
    double measured_size, measured_seconds;
};

/* Jansson's own message for a wrong type does not say which key has it. */
static void require_types(const struct model *model, json_t *object, const char *name_key)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        const bool is_name = strcmp(key, name_key) == 0;
        if (is_name ? !json_is_string(value) : !json_is_number(value))
            incr_fail("%s: %s must be %s", model->path, incr_printable(key).letters,
                      is_name ? "a name in quotes" : "a number, without quotes");
    }
}

static struct gpu gpu_at(const struct model *model, size_t index)
{
    struct gpu gpu = {.local_cycles = 5, .l1_cycles = 5, .l2_cycles = 250, .global_cycles = 500};
    json_error_t error;
    if (json_unpack_ex(json_array_get(model->gpus, index), &error, JSON_STRICT,
                       "{ss sF sF s?F s?F s?F s?F}", "name", &gpu.name, "clock_mhz", &gpu.clock_mhz,
                       "cores", &gpu.cores, "local_cycles", &gpu.local_cycles, "l1_cycles",
                       &gpu.l1_cycles, "l2_cycles", &gpu.l2_cycles, "global_cycles",
                       &gpu.global_cycles) != 0) {
        if (json_error_code(&error) == json_error_wrong_type)
            require_types(model, json_array_get(model->gpus, index), "name");
        incr_fail("%s: GPU %zu: %s", model->path, index + 1, error.text);
    }
    if (gpu.clock_mhz <= 0 || gpu.cores <= 0 ||
        fmin(fmin(gpu.local_cycles, gpu.global_cycles), fmin(gpu.l1_cycles, gpu.l2_cycles)) < 0)
        incr_fail("%s: GPU %zu: clock_mhz and cores must be above 0, and no cycles below it",
                  model->path, index + 1);
    return gpu;
}

static double count_of(const struct model *model, const char *key, const json_t *value, double size)
{
    double count = value ? NAN : 0;
    if (json_is_number(value))
        count = json_number_value(value);
    else if (json_is_string(value))
        count = incr_formula_value(json_string_value(value), size);
    if (!isfinite(count) || count < 0)
        incr_fail("%s: %s must be a number or a formula such as \"2*n^2 + log2(n)\", and not "
                  "negative at n = %g",
                  model->path, key, size);
    return count;
}

/* The time for a lambda of 1. */
static double raw_seconds(const struct model *model, const struct gpu *gpu, double size)
{
    const double l1 = count_of(model, "l1_hits", model->l1_hits, size);
    const double l2 = count_of(model, "l2_hits", model->l2_hits, size);
    const double misses =
        count_of(model, "global_accesses", model->global_accesses, size) - l1 - l2;
    if (misses < -1e-9 * (l1 + l2))
        incr_fail("%s: at n = %g there are more cache hits than global_accesses", model->path,
                  size);
    const double cycles =
        count_of(model, "compute_cycles", model->compute_cycles, size) +
        count_of(model, "local_accesses", model->local_accesses, size) * gpu->local_cycles +
        l1 * gpu->l1_cycles + l2 * gpu->l2_cycles + misses * gpu->global_cycles;
    return count_of(model, "threads", model->threads, size) * cycles /
           (gpu->clock_mhz * 1e6 * gpu->cores);
}

static double fit_lambda(const struct model *model)
{
    if (model->measured_size <= 0 || model->measured_seconds <= 0)
        incr_fail("%s: the measured size and seconds must be above 0", model->path);
    for (size_t i = 0; i < json_array_size(model->gpus); i++) {
        const struct gpu gpu = gpu_at(model, i);
        if (strcmp(gpu.name, model->measured_gpu) != 0)
            continue;
        const double seconds = raw_seconds(model, &gpu, model->measured_size);
        if (seconds <= 0)
            incr_fail("%s: the kernel has no threads or no cycles at the measured size",
                      model->path);
        return seconds / model->measured_seconds;
    }
    incr_fail("%s: the measured GPU, '%s', is not in the list of gpus", model->path,
              incr_printable(model->measured_gpu).letters);
}

static json_t *load(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        incr_fail("cannot read %s: %s", path, strerror(errno));
    /* Editors on Windows start a file with a byte-order mark. */
    (void)!fscanf(file, "\xEF\xBB\xBF");
    json_error_t error;
    json_t *document = json_loadf(file, JSON_REJECT_DUPLICATES, &error);
    if (ferror(file))
        incr_fail("cannot read %s: %s", path, strerror(errno));
    if (!document)
        incr_fail("%s: not valid JSON: line %d: %s", path, error.line, error.text);
    fclose(file);
    return document;
}

static struct model model_of(const char *path, json_t *document)
{
    struct model model = {.path = path};
    json_error_t error;
    if (json_unpack_ex(document, &error, JSON_STRICT, "{ss so so s?o s?o s?o s?o so s{ss sF sF}}",
                       "kernel", &model.kernel, "threads", &model.threads, "compute_cycles",
                       &model.compute_cycles, "local_accesses", &model.local_accesses,
                       "global_accesses", &model.global_accesses, "l1_hits", &model.l1_hits,
                       "l2_hits", &model.l2_hits, "gpus", &model.gpus, "measured", "gpu",
                       &model.measured_gpu, "size", &model.measured_size, "seconds",
                       &model.measured_seconds) == 0)
        return model;
    if (json_is_object(document) && json_error_code(&error) == json_error_wrong_type) {
        if (!model.kernel)
            incr_fail("%s: kernel must be a name in quotes", path);
        require_types(&model, json_object_get(document, "measured"), "gpu");
    }
    incr_fail("%s: %s", path, error.text);
}

static void predict_size(const struct model *model, double size, json_t *predictions)
{
    const double lambda = fit_lambda(model);
    const double far_octaves = fmax(0, fabs(log2(size / model->measured_size)) - FAR_OCTAVES);
    const double factor = exp(FAR_DRIFT_PER_OCTAVE * far_octaves);
    for (size_t i = 0; i < json_array_size(model->gpus); i++) {
        const struct gpu gpu = gpu_at(model, i);
        const double seconds = raw_seconds(model, &gpu, size) / lambda;
        incr_json_append(predictions,
                         json_pack("{ss ss sf so s[oo] so ss?}", "device", gpu.name, "kernel",
                                   model->kernel, "size", size, "seconds",
                                   incr_json_figure(seconds), "interval",
                                   incr_json_figure(seconds / GREATEST_RATIO / factor),
                                   incr_json_figure(seconds / LEAST_RATIO * factor), "lambda",
                                   incr_json_figure(lambda), "note",
                                   far_octaves ? "far outside the measured size" : NULL));
    }
}

void incr_bsp_predict(const char *path, const double *sizes, size_t size_count, json_t *predictions)
{
    json_t *document = load(path);
    const struct model model = model_of(path, document);
    for (size_t i = 0; i < size_count; i++)
        predict_size(&model, sizes[i], predictions);
    json_decref(document);
}
