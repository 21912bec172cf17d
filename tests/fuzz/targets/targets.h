// The fuzz targets: each gives an input to one parser, and then uses what it made.
//
// A failure through the arena is a proper refusal. A finding is a crash, a broken promise, a
// sanitizer's report, a leak, a hang or a great use of memory.
#pragma once

#include "harness/input.h"

#include <shale/shale.h>

typedef struct fuzz_file {
    const char *path;
    file_contents contents;
} fuzz_file;

typedef struct fuzz_object {
    void *made;
    void (*destroy)(void *made);
} fuzz_object;

typedef struct fuzz_case {
    arena *memory;
    shale_device *device; // shared by all cases
    fuzz_file input;
    ARRAY(fuzz_file) others;    // the rest of the bundle
    ARRAY(fuzz_object) objects; // to destroy when the case ends, however it does
} fuzz_case;

typedef enum fuzz_syntax { SYNTAX_TEXT, SYNTAX_BYTES, SYNTAX_SPIRV } fuzz_syntax;

typedef struct fuzz_target {
    const char *name;
    void (*run)(fuzz_case *test);
    const char *input_path;
    fuzz_syntax syntax; // only text comes in bundles
    // Where a few valid bytes may ask for a gigabyte, the system refuses more than this at once.
    size_t largest_allocation;
} fuzz_target;

enum { FUZZ_TARGET_COUNT = 14 };
extern const fuzz_target fuzz_targets[FUZZ_TARGET_COUNT];

shale_status fuzz_run(const fuzz_target *target, const void *bytes, size_t size,
                      shale_error *error);

void fuzz_amber(fuzz_case *test);
void fuzz_compiler(fuzz_case *test);
void fuzz_exr(fuzz_case *test);
void fuzz_model(fuzz_case *test);
void fuzz_offload(fuzz_case *test);
void fuzz_record(fuzz_case *test);
void fuzz_scene(fuzz_case *test);
void fuzz_shadertoy(fuzz_case *test);
void fuzz_spirv(fuzz_case *test);
void fuzz_texture(fuzz_case *test);

// Makes a pipeline around each of the module's entry points, and runs it.
void fuzz_run_module(fuzz_case *test, const shale_module_desc *code);

extern const shale_device_desc fuzz_device;

// Gives the case a device of its own.
void fuzz_use_new_device(fuzz_case *test, const shale_device_desc *desc);

#define DESTROY_LATER(test, object, destroy) \
    PUSH((test)->memory, (test)->objects, {object, (void (*)(void *))(destroy)})

// For a call that has `&error` among its arguments, and whose failure ends the case.
#define REQUIRE(test, call)                                     \
    do {                                                        \
        shale_error error;                                      \
        require_ok((test)->memory, (place){0}, (call), &error); \
    } while (0)

// Between these, the case's files are all that there are.
void sandbox_enter(const fuzz_target *target, fuzz_case *test);
void sandbox_leave(void);
