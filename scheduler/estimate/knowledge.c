#include "scheduler/estimate/knowledge.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Past these, a codelet gets no further class; room remains for each new codelet's first one. */
enum {
    TABLE_BYTES = 6 << 20,
    SHARED_CLASSES = INCR_MAX_CLASSES - INCR_MAX_CODELETS
};
/* Shapes that one half-octave tells apart: a program with more has too few tasks of each. */
enum {
    SHAPES_PER_BIN = 16
};
enum {
    NAME_BYTES = 256,
    SLOT_COUNT = 2 * INCR_MAX_CODELETS
};

struct incr_knowledge *incr_knowledge_create(void)
{
    struct incr_knowledge *knowledge = calloc(1, sizeof *knowledge);
    if (knowledge)
        knowledge->epoch.number = 1;
    return knowledge;
}

void incr_knowledge_destroy(struct incr_knowledge *knowledge)
{
    if (!knowledge)
        return;
    for (int i = 0; i < knowledge->class_count; i++)
        free(knowledge->classes[i]);
    for (int i = 0; i < knowledge->codelet_count; i++) {
        free(knowledge->codelets[i]->name);
        free(knowledge->codelets[i]);
    }
    free(knowledge);
}

/* The slot that holds `key`, or the empty one where it belongs. */
static size_t slot_of(const struct incr_knowledge *knowledge, uint64_t key)
{
    size_t slot = (key ^ key >> 32) % SLOT_COUNT;
    while (knowledge->codelet_slots[slot] &&
           knowledge->codelets[knowledge->codelet_slots[slot] - 1]->key != key)
        slot = (slot + 1) % SLOT_COUNT;
    return slot;
}

struct incr_codelet *incr_codelet_find(const struct incr_knowledge *knowledge, uint64_t key)
{
    const int entry = knowledge->codelet_slots[slot_of(knowledge, key)];
    return entry ? knowledge->codelets[entry - 1] : NULL;
}

static struct incr_codelet *add_codelet(struct incr_knowledge *knowledge,
                                        const struct incr_signature *signature)
{
    const int index = knowledge->codelet_count;
    if (index == INCR_MAX_CODELETS)
        return knowledge->codelets[index - 1];

    char numbered[32];
    snprintf(numbered, sizeof numbered, "unnamed %d", index + 1);
    const char *label = index == INCR_MAX_CODELETS - 1 ? "all further codelets" : signature->name;
    const size_t devices = knowledge->machine.device_count;
    const size_t bytes = sizeof(struct incr_codelet) +
                         devices * (sizeof(struct incr_usage) + sizeof(struct incr_size_model));
    struct incr_codelet *codelet = calloc(1, bytes);
    char *name = strndup(label ? label : numbered, NAME_BYTES);
    if (!codelet || !name) {
        free(codelet);
        free(name);
        return NULL;
    }
    codelet->key = signature->codelet_key;
    codelet->name = name;
    codelet->function = label ? NULL : signature->function;
    codelet->index = index;
    codelet->sizes = (struct incr_size_model *)&codelet->usage[devices];
    codelet->implementations = signature->implementations;
    knowledge->codelet_slots[slot_of(knowledge, codelet->key)] = index + 1;
    knowledge->codelets[knowledge->codelet_count++] = codelet;
    knowledge->bytes += bytes;
    return codelet;
}

static struct incr_class *add_class(struct incr_knowledge *knowledge, struct incr_codelet *codelet,
                                    const struct incr_signature *signature, int bin)
{
    const size_t devices = knowledge->machine.device_count;
    const size_t bytes = sizeof(struct incr_class) + devices * sizeof(struct incr_forecast) +
                         devices * codelet->implementations * sizeof(struct incr_cell);
    struct incr_class *class = calloc(1, bytes);
    if (!class)
        return NULL;
    class->codelet = codelet;
    class->next = codelet->classes;
    class->index = knowledge->class_count;
    class->unit = signature->unit;
    class->bin = bin;
    class->shape = signature->shape;
    class->work = signature->work;
    class->bytes = signature->bytes;
    class->cells = (struct incr_cell *)&class->forecasts[devices];
    codelet->classes = class;
    if (!codelet->first)
        codelet->first = class;
    knowledge->classes[knowledge->class_count++] = class;
    knowledge->bytes += bytes;
    return class;
}

/* Operands of different dimensions tell two tasks apart only at exactly equal work. Otherwise
 * every size would be a shape of its own, and nothing would be shared. */
static bool same_shape(const struct incr_class *class, const struct incr_signature *signature)
{
    return class->shape == signature->shape ||
           (!signature->declared_shape && class->work != signature->work);
}

static int half_octave(double work)
{
    int exponent;
    const double fraction = frexp(work, &exponent);
    return 2 * exponent + (fraction >= M_SQRT1_2);
}

struct incr_class *incr_class_of(struct incr_knowledge *knowledge,
                                 const struct incr_signature *signature)
{
    struct incr_codelet *codelet = incr_codelet_find(knowledge, signature->codelet_key);
    if (!codelet && !(codelet = add_codelet(knowledge, signature)))
        return NULL;

    const int bin = half_octave(signature->work);
    struct incr_class *nearest = codelet->classes;
    int shapes = 0;
    for (struct incr_class *class = codelet->classes; class; class = class->next) {
        if (class->unit != signature->unit)
            continue;
        if (class->bin == bin && same_shape(class, signature))
            return class;
        shapes += class->bin == bin;
        if (nearest->unit != class->unit || abs(class->bin - bin) <= abs(nearest->bin - bin))
            nearest = class;
    }
    const bool full = shapes >= SHAPES_PER_BIN || knowledge->class_count >= SHARED_CLASSES ||
                      knowledge->bytes > TABLE_BYTES;
    return full && nearest ? nearest : add_class(knowledge, codelet, signature, bin);
}
