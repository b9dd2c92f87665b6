/* Usage: kit-cuda opencl|cuda|failing|failing-warm-up
 * Copies the halves of a matrix in a codelet that has that code beside its CPU function, and prints
 * where it ran. Its `cuda` function only copies, so it works on the mock device as on a real one.
 */
#include <starpu_incremental.h>

#include <stdio.h>
#include <string.h>

enum {
    SIDE = 30,
    HALF_BYTES = SIDE * SIDE / 2 * sizeof(int)
};

static int warm_ups;

static void copy_on_cpu(void *buffers[], void *arg)
{
    (void)arg;
    for (size_t row = 0; row < SIDE; row++)
        memcpy((int *)STARPU_MATRIX_GET_PTR(buffers[1]) + row * SIDE,
               (int *)STARPU_MATRIX_GET_PTR(buffers[0]) + row * SIDE, HALF_BYTES / SIDE);
}

/* On a device the halves are packed. */
static void copy_on_cuda(void *buffers[], void *arg, cudaStream_t stream)
{
    (void)arg;
    cudaMemcpyAsync((void *)STARPU_MATRIX_GET_PTR(buffers[1]),
                    (void *)STARPU_MATRIX_GET_PTR(buffers[0]), HALF_BYTES, cudaMemcpyDeviceToDevice,
                    stream);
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

static bool copies(struct starpu_codelet *codelet, int worker)
{
    struct starpu_data_filter halves = {.filter_func = starpu_matrix_filter_block, .nchildren = 2};
    int *values[2], status = 0;
    starpu_data_handle_t handles[2];
    for (int i = 0; i < 2; i++) {
        values[i] = incr_pinned_alloc(2 * HALF_BYTES);
        for (int cell = 0; cell < SIDE * SIDE; cell++)
            values[i][cell] = i == 0 ? cell : -1;
        starpu_matrix_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)values[i], SIDE, SIDE,
                                    SIDE, sizeof(int));
        starpu_data_fetch_on_node(handles[i], starpu_worker_get_memory_node(worker), 0);
        starpu_data_partition(handles[i], &halves);
    }
    for (int half = 0; half < 2; half++)
        status |= starpu_task_insert(codelet, STARPU_R, starpu_data_get_child(handles[0], half),
                                     STARPU_W, starpu_data_get_child(handles[1], half),
                                     STARPU_EXECUTE_ON_WORKER, worker, 0);
    for (int i = 0; i < 2; i++) {
        starpu_data_unpartition(handles[i], STARPU_MAIN_RAM);
        starpu_data_unregister(handles[i]);
    }
    const bool is_right = status == 0 && memcmp(values[0], values[1], 2 * HALF_BYTES) == 0;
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
    const bool is_right = copies(
        codelet, starpu_worker_get_by_type(on_cuda ? STARPU_CUDA_WORKER : STARPU_CPU_WORKER, 0));
    printf("%s, %d warm-ups\n", on_cuda ? "CUDA" : "CPU", warm_ups);
    starpu_shutdown();
    incr_codelet_destroy(codelet);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
