/* Usage: scenario NAME...
 * Runs the scenarios in one start of StarPU, and prints how many tasks of their own ran. */
#include "tests/programs/scenarios/scenarios.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void run(const char *name)
{
    const struct scenario *const lists[] = {
        lifetime_scenarios, task_scenarios,   choice_scenarios, device_scenarios,
        pipeline_scenarios, memory_scenarios, order_scenarios,  soak_scenarios};
    for (size_t i = 0; i < sizeof lists / sizeof(void *); i++)
        for (const struct scenario *scenario = lists[i]; scenario->name; scenario++)
            if (strcmp(scenario->name, name) == 0) {
                gate_entered = gate_open = 0;
                scenario->run();
                starpu_task_wait_for_all();
                return;
            }
    fprintf(stderr, "scenario: there is no scenario '%s'\n", name);
    exit(2);
}

int main(int argc, char **argv)
{
    setlocale(LC_ALL, "");
    REQUIRE(starpu_init(NULL) == 0);
    for (int i = 1; i < argc; i++)
        run(argv[i]);
    starpu_shutdown();
    printf("tasks: %ld\n", tasks_run);
    return EXIT_SUCCESS;
}
