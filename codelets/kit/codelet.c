/* Turns a CPU function, OpenCL source and a CUDA function into a StarPU codelet. */
#include "codelets/kit/codelet.h"

#include "codelets/kit/entry.h"
#include "codelets/kit/message.h"
#include "codelets/kit/model.h"
#include "codelets/kit/spec.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Returns NULL, or what is wrong with the spec. */
static const char *find_mistake(const struct incr_codelet_spec *spec)
{
    if (!spec->name || !*spec->name || strchr(spec->name, '/'))
        return "`name` must be set, and have no '/', since it names the model's file";
    if (!spec->cpu && !spec->source && !spec->opencl && !spec->cuda)
        return "one of `cpu`, `source`, `opencl` and `cuda` must be set";
    if (spec->source && !spec->opencl && !spec->modes[0])
        return "`modes` is empty, so an `opencl` function must give the kernel's range";
    if (!starpu_is_initialized())
        return "call starpu_init() first";
    return NULL;
}

static struct incr_kit_codelet *allocate_codelet(const struct incr_codelet_spec *spec)
{
    struct starpu_perfmodel *model = incr_model_named(spec->name);
    struct incr_kit_codelet *kit = model ? calloc(1, sizeof *kit) : NULL;
    if (!kit)
        return NULL;

    struct starpu_codelet *codelet = &kit->codelet;
    starpu_codelet_init(codelet);
    codelet->name = model->symbol;
    codelet->model = model;
    codelet->where = spec->cpu ? STARPU_CPU : 0;
    codelet->cpu_funcs[0] = spec->cpu;
    for (int i = 0; i < STARPU_NMAXBUFS && spec->modes[i]; i++)
        codelet->modes[codelet->nbuffers++] = spec->modes[i];
    return kit;
}

static bool has_opencl(const struct incr_codelet_spec *spec)
{
    return spec->source || spec->opencl;
}

/* Returns NULL, or why a GPU stays idle although the spec has code for one. */
static const char *find_mismatch(const struct incr_codelet_spec *spec)
{
#ifndef STARPU_USE_CUDA
    if (spec->cuda && !has_opencl(spec))
        return "this StarPU has no CUDA; `scripts/setup --cuda` builds one that has";
#endif
    if (spec->cuda || !has_opencl(spec) || starpu_cuda_worker_get_count() == 0)
        return NULL;
#ifdef STARPU_USE_OPENCL
    return "CUDA has claimed it; set STARPU_NCUDA=0 to leave it to OpenCL, or give a `cuda` "
           "function";
#else
    return "this StarPU has no OpenCL; give a `cuda` function";
#endif
}

/* Once in a process, since the cause is the same for every codelet. */
static void tell_mismatch(const struct incr_codelet_spec *spec)
{
    static atomic_flag has_told = ATOMIC_FLAG_INIT;
    const char *mismatch = find_mismatch(spec);
    if (mismatch && !atomic_flag_test_and_set(&has_told))
        incr_kit_message("%s runs without the GPU: %s", spec->name, mismatch);
}

static int add_devices(struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec)
{
    if (has_opencl(spec) && incr_opencl_add(kit, spec) != 0)
        return -ENOMEM;
    if (spec->cuda)
        incr_cuda_add(kit, spec);
    tell_mismatch(spec);
    if (kit->codelet.where & (STARPU_OPENCL | STARPU_CUDA))
        return incr_entry_open(kit);
    return spec->cpu && starpu_cpu_worker_get_count() > 0 ? 0 : -ENODEV;
}

static int create(const struct incr_codelet_spec *spec, struct starpu_codelet **codelet)
{
    struct incr_kit_codelet *kit = allocate_codelet(spec);
    const int status = kit ? add_devices(kit, spec) : -ENOMEM;
    if (status == 0) {
        *codelet = &kit->codelet;
        return 0;
    }
    incr_kit_message("%s: %s", spec->name,
                     status == -ENOMEM ? "out of memory" : "none of StarPU's workers can run it");
    incr_codelet_destroy((struct starpu_codelet *)kit);
    return status;
}

int incr_codelet_create_sized(const struct incr_codelet_spec *spec, size_t spec_bytes,
                              struct starpu_codelet **codelet)
{
    struct incr_codelet_spec whole;
    if (!incr_spec_read("incr_codelet_create", &whole, sizeof whole, spec, spec_bytes))
        return -EINVAL;
    const char *mistake = codelet ? find_mistake(&whole) : "`codelet` is NULL";
    if (mistake) {
        incr_kit_message("incr_codelet_create: %s", mistake);
        return -EINVAL;
    }
    *codelet = NULL;
    return create(&whole, codelet);
}

void incr_codelet_destroy(struct starpu_codelet *codelet)
{
    struct incr_kit_codelet *kit = (struct incr_kit_codelet *)codelet;
    if (!kit)
        return;
    incr_entry_close(kit);
    incr_opencl_release(kit->opencl);
    free(kit);
}
