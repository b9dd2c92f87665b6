#include <starpu_incremental.h>

static void saxpy(const struct incr_piece *piece)
{
    float *x = piece->arrays[0], *y = piece->arrays[1], a = *(const float *)piece->arg;
    for (size_t i = 0; i < piece->count; i++)
        y[i] += a * x[i];
}

int main(void)
{
    static float a = 2, x[1000000], y[1000000];
    for (int i = 0; i < 1000000; i++)
        x[i] = y[i] = (float)i;
    if (starpu_init(NULL) != 0)
        return 1;
    const int status = incr_for(&(struct incr_loop_spec){
        .items = 1000000,
        .arrays = {{x, sizeof *x, INCR_READ}, {y, sizeof *y, INCR_READ | INCR_WRITE}},
        .arg = &a,
        .arg_size = sizeof a,
        .cpu = saxpy,
        .source = "__kernel void saxpy(__global const float *x, __global float *y, float a)"
                  "{ y[get_global_id(0)] += a * x[get_global_id(0)]; }"});
    starpu_shutdown();
    printf("y[1] = %.0f, y[999999] = %.0f\n", y[1], y[999999]);
    return status != 0;
}
