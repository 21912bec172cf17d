// Tests of a Vulkan program, which `shale run` starts and takes frames from.
#pragma once

#include "harness/test/test.h"

bool test_is_of_program(const tree *document);
void program_check_keys(arena *memory, const tree *document);

typedef struct program_frame {
    uint32_t number;
    picture image;
} program_frame;

// Runs the program once, and fills in the frames, which are in order of number. Adds what it said
// and what was found to the outcome, and returns whether there was an error among that. `image` is
// NULL for what it presents.
bool program_take_frames(arena *memory, const test_settings *settings, test_case *test,
                         const char *image, program_frame *frames, size_t count);

// Runs it up to that frame, and gives the text of the record.
const char *program_record(arena *memory, const test_settings *settings, const test_case *test,
                           uint32_t frame, const char *image);
