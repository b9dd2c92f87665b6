/* One item on an OpenCL device. The parameters are the loop's arrays, in order, then its `arg`.
 * Both the arrays and the id count from the start of the piece. */
__kernel void @NAME@_on_device(__global const float *in, __global float *out, float factor)
{
    const size_t i = get_global_id(0);
    out[i] = factor * in[i] + 1.0f;
}
