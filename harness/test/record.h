// The record beside a golden, which tells where a failing run first differs from the golden's.
#pragma once

#include "harness/test/test.h"

const char *record_path_of(arena *memory, const char *golden);

// Runs the test's work again, up to that frame. `image` is a program's, and may be NULL.
file_contents record_of_test(arena *memory, const test_settings *settings, const test_case *test,
                             uint32_t frame, const char *image);

// What loads the test's scene.
scene_request request_of_test(const test_settings *settings, const test_case *test);
