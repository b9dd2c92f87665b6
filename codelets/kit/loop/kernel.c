#include "codelets/kit/loop/kernel.h"

#include "codelets/kit/loop/data.h"
#include "codelets/kit/loop/opencl.h"
#include "codelets/kit/loop/reduce.h"
#include "config.h"
#include "scheduler/starpu/maker.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

static const char range_functions[] = {
#include "codelets/kit/loop/range.cl.inc"
};

/* A warm-up has no argument of ours, but runs on the thread that is making the loop. */
static _Thread_local struct {
    const struct incr_loop *loop;
    bool is_wrong;
} making;

static void run_on_core(void *buffers[], void *arg)
{
    struct incr_job *job = arg;
    (void)buffers;
    incr_reduce_begin_piece(job->worker);
    const double began_us = starpu_timing_now();
    if (!job->loop->has_failed)
        job->loop->spec.cpu(&job->piece);
    job->compute_us = starpu_timing_now() - began_us;
}

static void run_on_cuda(void *buffers[], void *arg, incr_cuda_stream stream)
{
    struct incr_job *job = arg;
    struct incr_piece piece = job->piece;
    incr_data_enter(job, buffers, stream);
    for (int i = 0; i < job->loop->array_count; i++) {
        const struct incr_place *place = &job->places[i];
        piece.arrays[i] = (void *)(place->memory + place->offset_bytes -
                                   (place->part.bytes.start - place->part.base));
    }
    job->loop->spec.cuda(&piece, stream);
    incr_data_leave(job, stream);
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

/* The kit does not link the policy, and works without it. */
void incr_loop_introduce(const struct starpu_codelet *codelet)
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

/* The loop's source after what the kit defines for it, to be released by free(), or NULL. */
static char *complete_source(struct incr_loop *loop)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    incr_reduce_write_functions(loop, stream);
    fprintf(stream, "%s\n#line 1\n%s", loop->spec.opencl ? "" : range_functions, loop->spec.source);
    if (fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}

int incr_loop_make_codelet(struct incr_loop *loop)
{
    const struct incr_loop_spec *spec = &loop->spec;
    char *source = spec->source ? complete_source(loop) : NULL;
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
    loop->codelet->can_execute = NULL;
    loop->codelet->model = &size_model;
    incr_loop_introduce(loop->codelet);
    return making.is_wrong ? -EINVAL : 0;
}
