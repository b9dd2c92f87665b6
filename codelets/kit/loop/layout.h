/* Which bytes of its arrays go with which of a loop's items. */
#ifndef INCR_LOOP_LAYOUT_H
#define INCR_LOOP_LAYOUT_H

#include "codelets/kit/loop/state.h"

/* The array of offsets that cuts `array`, or NULL. */
const struct incr_loop_array *incr_offsets_of(const struct incr_loop_spec *spec, int array);

/* The entry at `index` of an array of offsets. */
uint64_t incr_offset_at(const struct incr_loop_array *offsets, size_t index);

/* What `count` items from `first` use of an array. It is empty if `count` is 0. */
struct incr_part incr_part_of_items(const struct incr_loop_spec *spec, int array, size_t first,
                                    size_t count);
struct incr_part incr_part_of_span(const struct incr_loop *loop, int array, struct incr_span span);

/* Those units as a worker is to see them. Without a worker, reduced arrays are the program's own.
 */
struct incr_piece incr_piece_of(struct incr_loop *loop, const struct incr_loop_worker *worker,
                                struct incr_span span);

/* All of an array. */
struct incr_bytes incr_bytes_of_array(const struct incr_loop_spec *spec, int array);

/* No `units` in a row use more of an array than this. */
double incr_most_bytes(const struct incr_loop *loop, int array, uint64_t units);

#endif
