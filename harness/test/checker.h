// What the files that hold one test against its expectations share.
#pragma once

#include "base/map.h"
#include "harness/test/test.h"

typedef struct golden_update {
    const char *path, *how;
    picture image;
    file_contents bytes; // of a buffer, instead
} golden_update;

typedef struct checker {
    arena *memory;
    const test_settings *settings;
    test_case *test;
    shale_device *device;
    scene *loaded;                // NULL in the test of a program,
    picture presented;            // which has this instead
    const char *golden_suffix;    // of a variant that shares the scene's `expect`
    ARRAY(golden_update) updates; // held back until the run is known to be sound
    map claimed_files;            // by identity: the name of a golden, or NULL for an input
    map read_back;                // the images and buffers of this frame
    const char *comment;          // for goldens
    bool has_error_finding;
    char *printed;
    size_t printed_size;
} checker;

typedef struct expectation {
    const tree *node;
    size_t order;
    uint32_t frame;
    tolerance allowed;
    scene_image_part image;
    const tree *golden_name; // NULL if the scene itself has the values
    const char *golden;
} expectation;

#define say(self, ...) text_format((self)->memory, &(self)->test->outcome.message, __VA_ARGS__)

static inline void worsen(const checker *self, verdict result) {
    self->test->outcome.result = MAX(self->test->outcome.result, result);
}

// checker.c

// What follows `shale trace` to run this test's work.
const char *trace_input(const checker *self);
// As --target takes it; NULL for the picture itself.
const char *target_of(const checker *self, const expectation *wanted);
const char *command_for_test(const checker *self, const char *target);
void suggest_trace(const checker *self, const expectation *wanted, uint32_t x, uint32_t y);

// Many expectations may look at one image or buffer, so each is read back once in a frame.
picture checked_image(checker *self, scene_image_part part);
file_contents checked_buffer(checker *self, const tree *name);

// Says how the values from `offset` on differ, or returns NULL if they are close enough.
const char *compare_values(arena *memory, const expectation *wanted, shale_numeric_type type,
                           file_contents expected, const char *actual, size_t offset);

// golden.c

// --update must not overwrite an input, or the golden of another expectation.
void protect_input(checker *self, const char *path);
void locate_golden(checker *self, expectation *wanted);

// Of a picture or a buffer. What --update would write is held back for write_goldens.
void check_golden(checker *self, const expectation *wanted);
void write_goldens(checker *self);
