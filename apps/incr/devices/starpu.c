#include "apps/incr/devices/starpu.h"

#include "apps/common/error.h"
#include "apps/incr/print.h"

#include <ctype.h>
#include <dlfcn.h>
#include <starpu.h>

static void *library;

#define STARPU(function) ((__typeof__(starpu_##function) *)dlsym(library, "starpu_" #function))

json_t *incr_starpu_workers(const char *policy_library)
{
    json_t *workers = json_array();
    if (!(library = dlopen(policy_library, RTLD_NOW | RTLD_GLOBAL)))
        incr_fail("Error loading StarPU: %s", dlerror());
    setenv("STARPU_SCHED", "eager", 1);
    unsetenv("STARPU_SILENT");
    if (STARPU(init)(NULL) != 0)
        return workers; /* it has none */
    STARPU(pause)();
    for (int w = 0; w < (int)STARPU(worker_get_count)(); w++) {
        char model[256] = "", word[16] = ""; /* as in "CUDA 0.0 (...)" */
        STARPU(worker_get_name)(w, model, sizeof model - 1);
        for (size_t i = 0; i + 1 < sizeof word && isalpha((unsigned char)model[i]); i++)
            word[i] = (char)tolower((unsigned char)model[i]);
        const json_int_t bytes = STARPU(memory_get_total)(STARPU(worker_get_memory_node)(w));
        incr_json_append(workers, json_pack("{ss so so sI}", "kind", word, "name",
                                            json_sprintf("%s%d", word, STARPU(worker_get_devid)(w)),
                                            "model", incr_json_text(model), "memory_bytes", bytes));
    }
    return workers;
}

int incr_starpu_opencl_number(const void *device)
{
#ifdef STARPU_USE_OPENCL
    for (int number = 0; library && number < STARPU_MAXOPENCLDEVS; number++) {
        cl_device_id own = NULL;
        STARPU(opencl_get_device)(number, &own);
        if (own == device)
            return number;
    }
#endif
    (void)device;
    return -1;
}
