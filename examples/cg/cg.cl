__kernel void multiply(__global const int *starts, __global const int *columns,
                       __global const double *values, __global const double *p, __global double *q,
                       __global double *pq, long band, ulong first)
{
    const size_t i = get_global_id(0);
    double sum = 0;
    for (int k = starts[i] - starts[0]; k < starts[i + 1] - starts[0]; k++)
        sum += values[k] * p[columns[k] + band - first];
    q[i] = sum;
    incr_sum_double(pq, 0, sum * p[i + band]);
}

__kernel void advance(__global const double *p, __global const double *q, __global double *x,
                      __global double *r, __global double *rr, double alpha)
{
    const size_t i = get_global_id(0);
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
    incr_sum_double(rr, 0, r[i] * r[i]);
}

__kernel void turn(__global const double *r, __global double *p, double beta)
{
    p[get_global_id(0)] = r[get_global_id(0)] + beta * p[get_global_id(0)];
}
