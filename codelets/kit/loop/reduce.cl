/* Comes before a kernel that calls incr_sum_float(array, index, value) or one of its kin.
 *
 * Work-items that update one address queue up, so a reduced array has INCR_COPIES copies on the
 * device, INCR_COPY_LENGTH elements apart, and neighbouring work-items use different ones. */

#define INCR_OWN_ELEMENT(array, index)                                                             \
    ((array) + (index) +                                                                           \
     (get_global_id(1) * get_global_size(0) + get_global_id(0)) % INCR_COPIES * INCR_COPY_LENGTH)

#define INCR_DEFINE_ONE(name, type, bits, exchange, combined)                                      \
    void incr_##name##_##type(__global type *array, size_t index, type value)                      \
    {                                                                                              \
        volatile __global bits *element = (__global bits *)INCR_OWN_ELEMENT(array, index);         \
        for (bits seen = *element;;) {                                                             \
            const type old = as_##type(seen);                                                      \
            const bits expected = seen, wanted = as_##bits((type)(combined));                      \
            if (wanted == expected || (seen = exchange(element, expected, wanted)) == expected)    \
                return;                                                                            \
        }                                                                                          \
    }

#define INCR_DEFINE(type, bits, exchange)                                                          \
    INCR_DEFINE_ONE(sum, type, bits, exchange, old + value)                                        \
    INCR_DEFINE_ONE(min, type, bits, exchange, value < old ? value : old)                          \
    INCR_DEFINE_ONE(max, type, bits, exchange, value > old ? value : old)

INCR_DEFINE(int, int, atomic_cmpxchg)
INCR_DEFINE(float, int, atomic_cmpxchg)

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
INCR_DEFINE(long, long, atom_cmpxchg)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
INCR_DEFINE(double, long, atom_cmpxchg)
#endif
#endif
