__kernel void attract(__global const float4 *mine, __global float4 *pulls,
                      __global const float4 *all, uint all_count)
{
    const size_t i = get_global_id(0);
    const float3 position = mine[i].xyz;
    float3 pull = 0;
#pragma unroll 8
    for (uint j = 0; j < all_count; j++) {
        const float4 other = all[j];
        const float3 d = other.xyz - position;
        const float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
        pull += other.w * inverse * inverse * inverse * d;
    }
    pulls[i] = (float4)(pull, 0);
}
