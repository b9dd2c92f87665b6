/* Loads a module with RTLD_LOCAL, as Python does, and calls its main(). It links no StarPU. */
#include <dlfcn.h>
#include <stdio.h>

typedef int main_function(int argc, char **argv);

int main(int argc, char **argv)
{
    void *module = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    main_function *run = module ? (main_function *)dlsym(module, "main") : NULL;
    if (!run) {
        fprintf(stderr, "interpreter: %s\n", argc > 1 ? dlerror() : "name a module");
        return 1;
    }
    return run(argc - 1, argv + 1);
}
