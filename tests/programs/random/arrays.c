/* The data of a running program. */
#include "tests/programs/random/run.h"

#include <string.h>

static struct data {
    starpu_data_handle_t handle, parts[MAX_PARTS];
    uintptr_t on_disk;
} data[MAX_ARRAYS];
/* By step, since a callback may run when the array has other handles. */
static starpu_data_handle_t acquired[MAX_STEPS];

starpu_data_handle_t handle_of(struct operand operand)
{
    return operand.part == WHOLE ? data[operand.array].handle
                                 : data[operand.array].parts[operand.part];
}

static void fold_buffers(unsigned count, void *buffers[])
{
    const struct view views[] = {view_of(buffers[0], UPDATE), view_of(buffers[count - 1], READ)};
    if (!on_device()) {
        fold(count, views);
        return;
    }
    device_enqueue(NO_STEP, count, buffers, views);
    device_finish();
}

static void clear(void *buffers[], void *argument)
{
    (void)argument;
    fold_buffers(1, buffers);
}

static void sum(void *buffers[], void *argument)
{
    (void)argument;
    fold_buffers(2, buffers);
}

static struct starpu_codelet clear_codelet = {.name = "clear",
                                              .cpu_funcs = {clear},
                                              .opencl_funcs = {clear},
                                              .nbuffers = 1,
                                              .modes = {STARPU_W}};
/* StarPU 1.3 refuses the commuting reduction that later ones ask for. */
static struct starpu_codelet sum_codelet = {
    .name = "sum",
    .cpu_funcs = {sum},
    .opencl_funcs = {sum},
    .nbuffers = 2,
    .modes = {STARPU_RW | (STARPU_MINOR_VERSION > 3 ? STARPU_COMMUTE : 0), STARPU_R}};

static void use_and_release(void *argument)
{
    const struct step *step = argument;
    starpu_data_handle_t handle = acquired[index_of(step)];
    if (step->place == HOST) {
        const struct view view = view_of(starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM),
                                         step->operands[0].effect);
        running.outcome->digests[index_of(step)] = apply(index_of(step), 1, &view);
    }
    starpu_data_release_on_node(handle, node_for(step));
}

void acquire(const struct step *step)
{
    starpu_data_handle_t handle = acquired[index_of(step)] = handle_of(step->operands[0]);
    const enum starpu_data_access_mode mode = access_modes[step->operands[0].effect];
    if (step->action == ACQUIRE_CB) {
        REQUIRE(starpu_data_acquire_on_node_cb(handle, node_for(step), mode, use_and_release,
                                               (void *)step) == 0);
        return;
    }
    REQUIRE(starpu_data_acquire_on_node(handle, node_for(step), mode) == 0);
    use_and_release((void *)step);
}

void register_array(int array)
{
    const struct array *shape = &running.program->arrays[array];
    struct data *entry = &data[array];
    int home = shape->home == HOST ? STARPU_MAIN_RAM : -1;
    uintptr_t memory = shape->home == HOST ? (uintptr_t)running.outcome->values[array] : 0;
    if (shape->home == DISK && running.disk >= 0) {
        home = running.disk;
        memory = entry->on_disk =
            starpu_malloc_on_node(running.disk, shape->length * sizeof(unsigned));
        REQUIRE(memory);
    }
    starpu_vector_data_register(&entry->handle, home, memory, shape->length, sizeof(unsigned));
    starpu_data_set_reduction_methods(entry->handle, &sum_codelet, &clear_codelet);
}

void unregister_array(int array)
{
    starpu_data_unregister(data[array].handle);
    if (data[array].on_disk)
        starpu_free_on_node(running.disk, data[array].on_disk,
                            running.program->arrays[array].length * sizeof(unsigned));
    data[array] = (struct data){0};
}

/* Fills an array whose home is not the outcome's memory, or reads it back. */
void exchange(int array, enum starpu_data_access_mode mode)
{
    if (running.program->arrays[array].home == HOST)
        return;
    starpu_data_handle_t handle = data[array].handle;
    REQUIRE(starpu_data_acquire_on_node(handle, STARPU_MAIN_RAM, mode) == 0);
    void *theirs = starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM);
    void *ours = running.outcome->values[array];
    memcpy(mode == STARPU_W ? theirs : ours, mode == STARPU_W ? ours : theirs,
           running.program->arrays[array].length * sizeof(unsigned));
    starpu_data_release_on_node(handle, STARPU_MAIN_RAM);
}

void change_data(enum action action, int array)
{
    struct data *entry = &data[array];
    const unsigned parts = running.program->arrays[array].parts;
    static struct starpu_data_filter filters[MAX_PARTS + 1];
    filters[parts] =
        (struct starpu_data_filter){.filter_func = starpu_vector_filter_block, .nchildren = parts};
    switch (action) {
    case INVALIDATE:
        starpu_data_invalidate(entry->handle);
        break;
    case INVALIDATE_SUBMIT:
        starpu_data_invalidate_submit(entry->handle);
        break;
    case PARTITION:
        starpu_data_partition(entry->handle, &filters[parts]);
        for (unsigned i = 0; i < parts; i++)
            entry->parts[i] = starpu_data_get_child(entry->handle, i);
        break;
    case UNPARTITION:
        starpu_data_unpartition(entry->handle, STARPU_MAIN_RAM);
        break;
    case PLAN:
        starpu_data_partition_plan(entry->handle, &filters[parts], entry->parts);
        break;
    case PARTITION_SUBMIT:
        starpu_data_partition_submit(entry->handle, parts, entry->parts);
        break;
    case UNPARTITION_SUBMIT:
        starpu_data_unpartition_submit(entry->handle, parts, entry->parts, -1);
        break;
    case CLEAN_PLAN:
        starpu_data_partition_clean(entry->handle, parts, entry->parts);
        break;
    default:
        /* Memory of the program's own can be used again only when StarPU has let go of it. */
        if (running.program->arrays[array].home == ANYWHERE)
            starpu_data_unregister_submit(entry->handle);
        else
            unregister_array(array);
        register_array(array);
    }
}
