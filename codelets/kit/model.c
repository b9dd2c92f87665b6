#include "codelets/kit/model.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct named_model {
    struct named_model *next;
    struct starpu_perfmodel model;
    char name[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct named_model *models; /* under lock */

static struct named_model *find_or_add(const char *name)
{
    for (struct named_model *entry = models; entry; entry = entry->next)
        if (strcmp(entry->name, name) == 0)
            return entry;

    const size_t name_bytes = strlen(name) + 1;
    struct named_model *entry = calloc(1, sizeof *entry + name_bytes);
    if (!entry)
        return NULL;
    memcpy(entry->name, name, name_bytes);
    entry->model.type = STARPU_HISTORY_BASED;
    entry->model.symbol = entry->name;
    entry->next = models;
    models = entry;
    return entry;
}

struct starpu_perfmodel *incr_model_named(const char *name)
{
    pthread_mutex_lock(&lock);
    struct named_model *entry = find_or_add(name);
    pthread_mutex_unlock(&lock);
    return entry ? &entry->model : NULL;
}
