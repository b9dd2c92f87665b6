/* Usage: kit-scale FACTOR [PREAMBLE [BUILD_OPTIONS]]
 * Multiplies a vector by 3 on a CPU, or on a device by FACTOR, which is pasted into the kernel.
 * Prints the last element, which was 4. */
#include <starpu_incremental.h>

#include <stdio.h>

enum {
    LENGTH = 4
};

static void scale_on_cpu(void *buffers[], void *arg)
{
    int *values = (int *)STARPU_VECTOR_GET_PTR(buffers[0]);
    (void)arg;
    for (size_t i = 0; i < STARPU_VECTOR_GET_NX(buffers[0]); i++)
        values[i] *= 3;
}

int main(int argc, char **argv)
{
    if (argc < 2 || starpu_init(NULL) != 0)
        return 2;
    char source[256];
    snprintf(source, sizeof source,
             "%s\n__kernel void scale(__global int *v) { v[get_global_id(0)] *= %s; }",
             argc > 2 ? argv[2] : "", argv[1]);
    const struct incr_codelet_spec spec = {.name = "scale",
                                           .modes = {STARPU_RW},
                                           .cpu = scale_on_cpu,
                                           .source = source,
                                           .build_options = argc > 3 ? argv[3] : NULL};
    struct starpu_codelet *codelet = NULL;
    if (incr_codelet_create(&spec, &codelet) != 0) {
        starpu_shutdown();
        return 1;
    }

    int *values = incr_pinned_alloc(LENGTH * sizeof *values);
    for (int i = 0; i < LENGTH; i++)
        values[i] = i + 1;
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)values, LENGTH, sizeof(int));
    const int status = starpu_task_insert(codelet, STARPU_RW, handle, 0);
    starpu_data_unregister(handle);
    starpu_shutdown();

    printf("%d\n", values[LENGTH - 1]);
    incr_pinned_free(values);
    incr_codelet_destroy(codelet);
    return status != 0;
}
