kernel void light(global float *values, int row, int rows)
{
    const size_t i = get_global_id(0);
    values[i] = 0.5f * values[i] + 1;
}

kernel void heavy(global float *values, int row, int rows)
{
    const size_t i = get_global_id(0);
    float x = values[i];
    for (int step = 0; step < 24; step++)
        x = (x + 2) / (x + 1);
    values[i] = x;
}

kernel void mandelbrot(global float *values, int row, int rows)
{
    const size_t i = get_global_id(0);
    const float re = -2 + 3.0f * i / get_global_size(0), im = -1.2f + 2.4f * row / rows;
    float x = 0, y = 0;
    int count = 0;
    for (; count < 2000 && x * x + y * y <= 4; count++) {
        const float next = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next;
    }
    values[i] = count;
}
