// Snippets of HLSL that are compiled and run, and the numbers that they must put out.
//
// A snippet calls put() with scalars or vectors. It may read `lane`, its index in the workgroup,
// and `numbers` (binding 1), which holds the floats 0 to 63 so that no compiler can know them.
// Binding 2 holds those floats too, and binding 3 zeros, for the snippet to declare as it likes.
#pragma once

#include "support/support.h"

typedef struct snippet {
    const char *name, *globals, *body;
    const char *want; // parted by spaces; `~` before a number allows a float's last few digits
    const char *flags;
    unsigned threads; // default 1; only the last one's put() counts
} snippet;

shader_text snippet_shader(arena *memory, snippet test);

// `extra` is for bindings from 4 on.
void run_snippet(rig *bench, snippet test, const shale_binding *extra, size_t extra_count);
void run_snippets(const snippet *tests, size_t count);

// Checks `got` against `want`, which is as in a snippet.
void expect_numbers(const char *name, const double *got, size_t count, const char *want);

// Which intrinsics the tests execute: each file tells execute_coverage.c of its shaders.
typedef struct coverage coverage;
void cover_shader(coverage *seen, const char *profile, shader_text shader);
void cover_snippets(coverage *seen, const snippet *tests, size_t count);
void cover_bindless(coverage *seen);
void cover_intrinsics(coverage *seen);
void cover_rays(coverage *seen);
void cover_resources(coverage *seen);
void cover_stages(coverage *seen);
