#include "scheduler/starpu/maker.h"

#include "scheduler/starpu/context.h"
#include "scheduler/starpu/describe.h"

/* Guarded by the lock. */
static struct {
    uint64_t key;
    enum incr_maker maker;
} notes[INCR_MAX_CODELETS];
static int note_count;

static int index_of(uint64_t key)
{
    int index = 0;
    while (index < note_count && notes[index].key != key)
        index++;
    return index;
}

void incr_private_note_maker(const struct starpu_codelet *codelet, enum incr_maker maker)
{
    if (!incr_contexts_are_open())
        return;
    const uint64_t key = incr_codelet_key(codelet);
    incr_lock();
    if (index_of(key) == note_count && note_count < INCR_MAX_CODELETS) {
        notes[note_count].key = key;
        notes[note_count++].maker = maker;
    }
    incr_unlock();
}

const char *incr_maker_name(uint64_t codelet_key)
{
    const int index = index_of(codelet_key);
    return index == note_count ? NULL : notes[index].maker == INCR_MAKER_LOOP ? "loop" : "grid";
}
