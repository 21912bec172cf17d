// Shared libraries that are opened only by the work that needs them, so that they do not slow the
// start of every command.
#pragma once

#include "harness/input.h"

// Given a list such as `#define CALLS(X) X(first) X(second)`, a struct of CALLS(LIBRARY_POINTER) is
// filled from the names CALLS(LIBRARY_NAME).
#define LIBRARY_POINTER(name) __typeof__(name) *name;
#define LIBRARY_NAME(name) #name,

// `names` ends in NULL. The library stays open.
void library_load(arena *memory, const char *file, const char *package, const char *const *names,
                  void *pointers);
