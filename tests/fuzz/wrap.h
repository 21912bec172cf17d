// For functions that CMakeLists.txt has the linker wrap. Other files' calls of `name` go to the
// body that follows WRAPPER, and REAL(name) is the original.
#pragma once

#define REAL(name) __real_##name
#define WRAPPER(result, name, ...)  \
    result REAL(name)(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)
