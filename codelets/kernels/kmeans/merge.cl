__kernel void kmeans_merge(__global long *totals, __global const long *more)
{
    totals[get_global_id(0)] += more[get_global_id(0)];
}
