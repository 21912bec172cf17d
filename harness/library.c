#include "harness/library.h"

#include <dlfcn.h>

void library_load(arena *memory, const char *file, const char *package, const char *const *names,
                  void *pointers) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    bool complete = library;
    for (size_t i = 0; complete && names[i]; i++)
        complete = (((void **)pointers)[i] = dlsym(library, names[i]));
    if (!complete)
        fail_at(memory, (place){0}, "%s; install the package %s", dlerror(), package);
}
