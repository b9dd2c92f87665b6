#include "scheduler/graph/group.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_GROUPS = INCR_MAX_CLASSES + 1024
};

struct incr_group *incr_group_of(struct incr_groups *groups, const struct incr_machine *machine,
                                 struct incr_class *class,
                                 const struct incr_eligibility *eligibility)
{
    struct incr_group **list = &groups->by_class[class->index];
    for (struct incr_group *group = *list; group; group = group->next_of_class)
        if (memcmp(&group->eligibility, eligibility, sizeof *eligibility) == 0)
            return group;
    if (groups->count == MOST_GROUPS)
        return NULL;

    struct incr_group *group =
        calloc(1, sizeof *group + machine->device_count * sizeof *group->history);
    if (!group)
        return NULL;
    group->class = class;
    group->eligibility = *eligibility;
    group->next_of_class = *list;
    *list = group;
    groups->count++;
    INCR_EACH_BIT (d, eligibility->ability.devices)
        class->codelet->usage[d].eligible = true;
    return group;
}

void incr_groups_destroy(struct incr_groups *groups)
{
    for (int i = 0; i < INCR_MAX_CLASSES; i++)
        while (groups->by_class[i]) {
            struct incr_group *group = groups->by_class[i];
            groups->by_class[i] = group->next_of_class;
            free(group);
        }
}
