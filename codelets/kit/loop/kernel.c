#include "codelets/kit/loop/kernel.h"

#include "codelets/kit/loop/opencl.h"
#include "codelets/kit/loop/reduce.h"
#include "config.h"
#include "scheduler/starpu/maker.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/* A warm-up has no argument of ours, but runs on the thread that is making the loop. */
static _Thread_local struct {
    const struct incr_loop *loop;
    bool is_wrong;
} making;

static void run_on_core(void *buffers[], void *arg)
{
    struct incr_job *job = arg;
    (void)buffers;
    if (!job->has_partials)
        incr_reduce_clear(job);
    job->has_partials = true;
    job->loop->spec.cpu(&job->piece);
}

static void run_on_cuda(void *buffers[], void *arg, incr_cuda_stream stream)
{
    struct incr_job *job = arg;
    struct incr_piece piece = job->piece;
    job->launched_us = starpu_timing_now();
    for (int i = 0; i < job->loop->array_count; i++) {
        const struct incr_place *place = &job->places[i];
        uintptr_t base = 0;
        if (place->mirror)
            base = place->mirror->memory + (place->part.base - place->mirror->part.base);
        else if (place->buffer >= 0)
            base = STARPU_VECTOR_GET_PTR(buffers[place->buffer]) -
                   (place->part.bytes.start - place->part.base);
        piece.arrays[i] = (void *)base;
    }
    job->loop->spec.cuda(&piece, stream);
}

static size_t work_items_of(struct starpu_task *task, unsigned implementation)
{
    const struct incr_piece *piece = &((const struct incr_job *)task->cl_arg)->piece;
    (void)implementation;
    return piece->count * (piece->columns ? piece->columns : 1);
}

static double no_cost(struct starpu_task *task, unsigned implementation)
{
    (void)task, (void)implementation;
    return 0;
}

/* It tells reports a piece's size, and predicts nothing: sizes hardly recur, so a history would
 * only grow. */
static struct starpu_perfmodel size_model = {
    .type = STARPU_COMMON, .cost_function = no_cost, .size_base = work_items_of};

static void warm_up(struct incr_call *call)
{
    const struct incr_loop_spec *spec = &making.loop->spec;
    if (!spec->opencl && !making.is_wrong)
        making.is_wrong = !incr_loop_fits_kernel(making.loop, call);
    if (spec->warm_up)
        spec->warm_up(call);
}

/* For the policy's report. The kit does not link the policy, and works without it. */
static void introduce(const struct starpu_codelet *codelet)
{
    void *policy = dlopen("libstarpu-incremental.so." INCR_SOVERSION, RTLD_LAZY | RTLD_NOLOAD);
    if (!policy)
        return;
    __typeof__(incr_private_note_maker) *note_maker;
    *(void **)&note_maker = dlsym(policy, "incr_private_note_maker");
    if (note_maker)
        note_maker(codelet, INCR_MAKER_LOOP);
    dlclose(policy);
}

int incr_loop_make_codelet(struct incr_loop *loop)
{
    const struct incr_loop_spec *spec = &loop->spec;
    char *source = spec->source ? incr_reduce_prepare_source(loop) : NULL;
    if (spec->source && !source)
        return -ENOMEM;
    struct incr_codelet_spec codelet = {
        .name = spec->name,
        .cpu = spec->cpu ? run_on_core : NULL,
        .source = source,
        .build_options = spec->build_options,
        .arg_size = spec->arg_size,
        .needs_fp64 = spec->needs_fp64,
        .opencl = spec->source || spec->opencl ? incr_loop_run_opencl : NULL,
        .warm_up = warm_up,
        .cuda = spec->cuda ? run_on_cuda : NULL,
        .cuda_warm_up = spec->cuda_warm_up,
    };
    for (int i = 0; i < loop->array_count; i++)
        codelet.modes[i] = incr_mode_of(&spec->arrays[i]);
    making.loop = loop;
    making.is_wrong = false;
    const int status = incr_codelet_create(&codelet, &loop->codelet);
    free(source);
    if (status != 0)
        return status;

    loop->spec.name = loop->codelet->name;
    loop->as_launched = *loop->codelet;
    /* A task takes handles only for what travels, so one on a core takes none. */
    loop->codelet->nbuffers = STARPU_VARIABLE_NBUFFERS;
    loop->codelet->model = &size_model;
    introduce(loop->codelet);
    return making.is_wrong ? -EINVAL : 0;
}
