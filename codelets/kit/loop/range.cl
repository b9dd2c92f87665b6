/* Comes before a kernel that the loop launches itself. A piece may take two launches, the second
 * from an offset, and these make them look like one. The width of the whole piece is passed as the
 * offset in the unused third dimension. */

size_t incr_global_id(uint dimension)
{
    return dimension < 2 ? get_global_id(dimension) : 0;
}

size_t incr_global_size(uint dimension)
{
    return dimension == 0 ? get_global_offset(2) : get_global_size(dimension);
}

#define get_global_id(dimension) incr_global_id(dimension)
#define get_global_size(dimension) incr_global_size(dimension)
#define get_global_offset(dimension) ((size_t)0)
#define get_group_id(dimension) (incr_global_id(dimension) / get_local_size(dimension))
#define get_local_id(dimension) (incr_global_id(dimension) % get_local_size(dimension))
#define get_num_groups(dimension)                                                                  \
    ((incr_global_size(dimension) - 1) / get_local_size(dimension) + 1)
