#include <starpu_incremental.h>

#include <cstdio>
#include <vector>

int main()
{
    const float a = 2;
    std::vector<float> x(100000, 1), y(100000, 3);
    incr_loop_spec spec = {};
    spec.items = x.size();
    spec.arrays[0] = {x.data(), sizeof(float), INCR_READ};
    spec.arrays[1] = {y.data(), sizeof(float), INCR_READ | INCR_WRITE};
    spec.arg = &a;
    spec.arg_size = sizeof a;
    spec.cpu = [](const incr_piece *piece) noexcept {
        const float *x = static_cast<float *>(piece->arrays[0]);
        float *y = static_cast<float *>(piece->arrays[1]);
        for (size_t i = 0; i < piece->count; i++)
            y[i] += *static_cast<const float *>(piece->arg) * x[i];
    };
    spec.source = R"(__kernel void saxpy(__global const float *x, __global float *y, float a)
                     { y[get_global_id(0)] += a * x[get_global_id(0)]; })";

    if (starpu_init(nullptr) != 0 || incr_for(&spec) != 0)
        return 1;
    starpu_shutdown();
    std::printf("%.0f %.0f\n", y.front(), y.back());
}
