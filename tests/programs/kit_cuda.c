/* Usage: kit-cuda opencl|cuda|failing|failing-warm-up
 * Copies a vector in a codelet that has that code beside its CPU function, and prints where it
 * ran. Its `cuda` function only copies, so it works on the mock device as on a real one. */
#include <starpu_incremental.h>

#include <stdio.h>
#include <string.h>

enum {
    LENGTH = 1000
};

static int warm_ups;

static void copy_on_cpu(void *buffers[], void *arg)
{
    memcpy((void *)STARPU_VECTOR_GET_PTR(buffers[1]), (void *)STARPU_VECTOR_GET_PTR(buffers[0]),
           *(const size_t *)arg);
}

static void copy_on_cuda(void *buffers[], void *arg, cudaStream_t stream)
{
    cudaMemcpyAsync((void *)STARPU_VECTOR_GET_PTR(buffers[1]),
                    (void *)STARPU_VECTOR_GET_PTR(buffers[0]), *(const size_t *)arg,
                    cudaMemcpyDeviceToDevice, stream);
}

static void warm_up(cudaStream_t stream)
{
    warm_ups += stream != NULL;
}

static void fail(cudaStream_t stream)
{
    void *memory = NULL;
    (void)stream;
    cudaMalloc(&memory, SIZE_MAX / 2);
}

static void fail_in_task(void *buffers[], void *arg, cudaStream_t stream)
{
    (void)buffers, (void)arg;
    fail(stream);
}

static struct incr_codelet_spec choose_spec(const char *code)
{
    struct incr_codelet_spec spec = {
        .name = "copy", .modes = {STARPU_R, STARPU_W}, .cpu = copy_on_cpu};
    if (strcmp(code, "opencl") == 0) {
        spec.source = "__kernel void copy(__global const int *in, __global int *out)"
                      "{ out[get_global_id(0)] = in[get_global_id(0)]; }";
    } else {
        spec.cuda = strcmp(code, "failing") == 0 ? fail_in_task : copy_on_cuda;
        spec.cuda_warm_up = strcmp(code, "failing-warm-up") == 0 ? fail : warm_up;
    }
    return spec;
}

static bool copies(struct starpu_codelet *codelet, uint32_t where)
{
    size_t size_bytes = LENGTH * sizeof(int);
    int *values[2];
    struct starpu_task *task = starpu_task_create();
    starpu_data_handle_t handles[2];
    for (int i = 0; i < 2; i++) {
        values[i] = incr_pinned_alloc(size_bytes);
        memset(values[i], i + 1, size_bytes);
        starpu_vector_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)values[i], LENGTH,
                                    sizeof(int));
        task->handles[i] = handles[i];
    }
    task->cl = codelet;
    task->cl_arg = &size_bytes;
    task->where = (int32_t)where;
    const int status = starpu_task_submit(task);
    starpu_data_unregister(handles[0]);
    starpu_data_unregister(handles[1]);
    const bool is_right = status == 0 && memcmp(values[0], values[1], size_bytes) == 0;
    incr_pinned_free(values[0]);
    incr_pinned_free(values[1]);
    return is_right;
}

int main(int argc, char **argv)
{
    if (argc != 2 || starpu_init(NULL) != 0)
        return EXIT_FAILURE;
    const struct incr_codelet_spec spec = choose_spec(argv[1]);
    struct starpu_codelet *codelet = NULL;
    starpu_pause();
    if (incr_codelet_create(&spec, &codelet) != 0)
        return EXIT_FAILURE;
    starpu_resume();
    const bool on_cuda = codelet->where & STARPU_CUDA;
    const bool is_right = copies(codelet, on_cuda ? STARPU_CUDA : STARPU_CPU);
    printf("%s, %d warm-ups\n", on_cuda ? "CUDA" : "CPU", warm_ups);
    starpu_shutdown();
    incr_codelet_destroy(codelet);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
