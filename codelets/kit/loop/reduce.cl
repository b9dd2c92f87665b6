/* Comes before a kernel that calls incr_sum_float(array, index, value) or one of its kin.
 *
 * Work-items that update one address queue up, so a reduced array has INCR_COPIES copies on the
 * device, INCR_COPY_LENGTH elements apart, and neighbouring work-items use different ones. */

#define INCR_OWN_ELEMENT(array, index)                                                             \
    ((array) + (index) +                                                                           \
     (get_global_id(1) * get_global_size(0) + get_global_id(0)) % INCR_COPIES * INCR_COPY_LENGTH)

#define INCR_OF_sum(old, value) ((old) + (value))
#define INCR_OF_min(old, value) ((value) < (old) ? (value) : (old))
#define INCR_OF_max(old, value) ((value) > (old) ? (value) : (old))

/* An array's label has its flags. A function that does not suit them leaves its own there. */
bool incr_suits(__global char *array, uint flags)
{
#ifdef INCR_LABEL_OFFSET
    __global uint *label = (__global uint *)(array + INCR_LABEL_OFFSET);
    if (label[0] != flags) {
        label[1] = flags;
        return false;
    }
#endif
    return true;
}

#define INCR_DEFINE_ONE(name, type, bits, exchange, flags)                                         \
    void incr_##name##_##type(__global type *array, size_t index, type value)                      \
    {                                                                                              \
        if (!incr_suits((__global char *)array, flags))                                            \
            return;                                                                                \
        volatile __global bits *element = (__global bits *)INCR_OWN_ELEMENT(array, index);         \
        for (bits seen = *element;;) {                                                             \
            const type old = as_##type(seen);                                                      \
            const bits expected = seen, wanted = as_##bits((type)INCR_OF_##name(old, value));      \
            if (wanted == expected || (seen = exchange(element, expected, wanted)) == expected)    \
                return;                                                                            \
        }                                                                                          \
    }

/* The flags are those of starpu_incremental.h. */
#define INCR_DEFINE(type, bits, exchange, flag)                                                    \
    INCR_DEFINE_ONE(sum, type, bits, exchange, flag | 1 << 4)                                      \
    INCR_DEFINE_ONE(min, type, bits, exchange, flag | 1 << 5)                                      \
    INCR_DEFINE_ONE(max, type, bits, exchange, flag | 1 << 6)

INCR_DEFINE(int, int, atomic_cmpxchg, 1 << 8)
INCR_DEFINE(float, int, atomic_cmpxchg, 1 << 10)

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
INCR_DEFINE(long, long, atom_cmpxchg, 1 << 9)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
INCR_DEFINE(double, long, atom_cmpxchg, 1 << 11)
#endif
#endif

/* Each group folds the copies of one element into `result`, which may be the first of them, and
 * sets them to `start` again. It has INCR_FOLDERS work-items, or a smaller power of two. */
#define INCR_DEFINE_FOLD(name, type, combine, start)                                               \
    __kernel void name(__global type *copies, __global type *result)                               \
    {                                                                                              \
        __local type folded[INCR_FOLDERS];                                                         \
        const size_t own = get_local_id(0), folders = get_local_size(0);                           \
        copies += get_group_id(0);                                                                 \
        type value = start;                                                                        \
        for (size_t copy = own; copy < INCR_COPIES; copy += folders)                               \
            value = combine(value, copies[copy * INCR_COPY_LENGTH]);                               \
        for (size_t copy = own; copy < INCR_COPIES; copy += folders)                               \
            copies[copy * INCR_COPY_LENGTH] = start;                                               \
        folded[own] = value;                                                                       \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        if (own > 0)                                                                               \
            return;                                                                                \
        for (size_t other = 1; other < folders; other++)                                           \
            value = combine(value, folded[other]);                                                 \
        result[get_group_id(0)] = combine(result[get_group_id(0)], value);                         \
    }
