// Races between workgroups: which two accesses are named, and how many words are counted.
#include "fixtures.h"

#include <sys/resource.h>

static const char declarations[] = "layout(binding = 0) buffer Counts { uint counts[]; };\n"
                                   "layout(binding = 0) buffer Vectors { vec4 v[]; };";

typedef struct race_case {
    const char *body, *message; // no message if there is no race
    uint32_t invocation, count;
} race_case;

// clang-format off
static const race_case cases[] = {
    {"r[i % 200] = i; // here // other", "writes 'r[]' at byte 0, which invocation 0,0,0 writes", 200, 200},
    {"r[0] = 1; // other\n if (i == 900) r[0] = 2; // here", "which invocation 0,0,0 writes", 900, 1},
    {"if (i == 0) r[9] = 2; // other\n r[9] = 1; // here", "which invocation 0,0,0 writes", 1, 1},
    {"float x = r[7]; // other\n if (i == 0) r[7] = x; // here", "at byte 28, which invocation 1,0,0 reads", 0, 1},
    {"float x = 0;\n for (int j = 0; j < n; j++) x += r[2 * j + i % 2]; // other\n if (i == 1000) r[199] = x; // here",
     "at byte 796, which invocation 1,0,0 reads", 1000, 1},
    {"float x = 0;\n for (int j = n; j > 0; j--) x += r[j]; // other\n if (i == 1000) r[1] = x; // here", "at byte 4, which invocation 0,0,0 reads", 1000, 1},
    {"if (i == 1000) r[14] = 1; // other\n vec4 seen = v[i / 64]; // here", "reads 'v[]' at byte 56, which invocation 1000,0,0 writes", 192, 1},
    {"atomicAdd(counts[i % 4], 1); // other\n if (i == 513) counts[1] = 0; // here", "which invocation 1,0,0 atomically changes", 513, 1},
    {"if (i % 128 == 0) r[0] = 1; // other\n float x = r[0]; // here", "which invocation 0,0,0 writes", 1, 1},
    {"if (i < 256) r[i] = i; // other\n if (i == 1000) r[70] = 1; // here", "at byte 280, which invocation 70,0,0 writes", 1000, 1},
    {"float x = i == 0 ? r[200] : 0; // other\n if (i < 256) r[i] = x; // here", "at byte 800, which invocation 0,0,0 reads", 200, 1},
    {"float x = 0;\n if (i < 256) x = r[i]; // other\n if (i > 0 && i <= 256) r[i - 1] = x; // here", "at byte 0, which invocation 0,0,0 reads", 1, 256},
    {"if (i < 127) for (int j = 0; j < 3; j++) r[2 * i + j] = i; // here // other", "at byte 8, which invocation 0,0,0 writes", 1, 126},
    {"if (i < 256) r[i] = i; // other\n if (i == 1000) atomicAdd(counts[255], 1); // here", "which invocation 255,0,0 writes", 1000, 1},
    {"if (i != 900) r[0] = 1; // other\n float x = r[0]; // here", "which invocation 0,0,0 writes", 900, 1},
    {"if (i < 256) r[i] = r[i] + i;"},
    {"if (i < 256) r[i] = i;\n if (i == 1000) r[70] = 70;"},
    {"if (i < 64) v[i] = vec4(1, 2, 3, 4); // other\n if (i == 1000) v[9] = vec4(1, 2, 0, 4); // here", "at byte 152, which invocation 9,0,0 writes", 1000, 1},
    {"v[i % 3] = vec4(1, 2, 3, 4);"},
    {"r[i % 3] = 1;"},
    {"r[0] = 1;\n if (i < 255) r[1 + i] = r[0];"},
    {"if (i % 128 == 5) {\n r[0] = 1;\n r[1 + i / 128] = r[0];\n }"},
    {"float x = 0;\n for (int j = 0; j < n; j++) x += r[2 * j + i % 2];\n if (i == 1000) r[200] = x;"},
    {"if (i % 128 == 5) r[i / 128] = i;\n memoryBarrierBuffer();\n barrier();\n float x = r[i / 128];"},
    {"atomicAdd(counts[i % 4], 1);"},
};

// In a larger buffer, where each of 1024 invocations has its own `far`, and the next one's is far away.
static const race_case scattered[] = {
    {"r[far] = i;"},
    {"r[far % 1000] = far % 1000;"},
    {"r[far] = i;\n if (i == 1000) r[515] = 1;"},
    {"counts[far] = 0x9E3779B9;"},
    {"r[far] = i;\n float x = r[far] + r[(1 << 16) + far];"},
    {"r[far] += i;"},
    {"r[far % 1000] = 1;"},
    {"r[far] = 1;\n r[(1 << 16) + far] = 2;"},
    {"r[far] = 1; // other\n r[i == 1000 ? 515 : (1 << 16) + far] = 2; // here", "which invocation 1,0,0 writes", 1000, 1},
    {"r[2 * far] = r[2 * far_of(i / 2) + 1];"},
    {"float x = r[i == 1000 ? 515 : far]; // other\n r[far] = x + 1; // here", "at byte 2060, which invocation 1000,0,0 reads", 1, 1},
    {"float x = r[i == 300 ? far_of(999) : far]; // other\n r[far] = 1; // here", "which invocation 300,0,0 reads", 999, 1},
    {"float x = r[i == 300 ? far_of(999) : far]; // other\n if (i != 0) r[i == 999 ? far : far + (1 << 16)] = 1; // here", "which invocation 300,0,0 reads", 999, 1},
    {"if (i < 512) r[far] = i; // other\n else { float x = r[i == 1000 ? 515 : far]; } // here", "which invocation 1,0,0 writes", 1000, 1},
    {"r[i == 1000 ? 515 : far] = i; // here // other", "at byte 2060, which invocation 1,0,0 writes", 1000, 1},
    {"counts[i == 1000 ? 515 : far] = i == 1 ? 0x9E3779B9 : i; // here // other", "which invocation 1,0,0 writes", 1000, 1},
    {"v[i == 1000 ? 515 : far] = vec4(1, 2, i, 4); // here // other", "at byte 8248, which invocation 1,0,0 writes", 1000, 1},
    {"r[far] = 1; // other\n if (i == 1000) r[515] = 2; // here", "which invocation 1,0,0 writes", 1000, 1},
    {"float x = i == 0 ? r[far_of(999)] : 0; // other\n r[far] = 1; // here", "which invocation 0,0,0 reads", 999, 1},
    {"float x = r[far]; // other\n if (i == 1000) r[515] = x; // here", "which invocation 1,0,0 reads", 1000, 1},
    {"r[far] = 1; // other\n if (i == 0) atomicAdd(counts[far_of(999)], 1); // here", "which invocation 999,0,0 writes", 0, 1},
    {"r[(1 << 16) + i] = 1; // other\n r[i == 1000 ? (1 << 16) + 7 : far] = 2; // here", "which invocation 7,0,0 writes", 1000, 1},
};
// clang-format on

static void expect_verdict(rig *bench, const race_case *row, const char *source) {
    if (!row->message) {
        expect_no_findings(bench, row->body);
        return;
    }
    const shale_finding *found = only_finding(bench, row->body);
    cr_expect(strstr(found->message, row->message) &&
                  found->place.line == line_marked(source, "here") &&
                  found->notes[0].place.line == line_marked(source, "other") &&
                  found->invocation.id[0] == row->invocation && found->count == row->count,
              "%s: got %s, %zu times from %u", row->body, findings_text(bench),
              (size_t)found->count, found->invocation.id[0]);
}

Test(races, name_the_first_two_invocations_and_count_words) {
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *body = cases[i].body;
        rig *bench =
            rig_open(&(shale_device_desc){.threads = 2, .debug = &(shale_debug_desc){true}});
        const char *source = compute_source(bench, declarations, body);
        run_groups(bench, (shader_text){.glsl = source}, (knobs){.n = 100}, 8);
        expect_verdict(bench, &cases[i], source);
        rig_close(bench);
    }
}

static void run_on_large_buffer(rig *bench, const char *source, uint32_t groups) {
    const shale_binding buffer = {.buffer = {rig_buffer(bench, NULL, 1 << 20)}};
    shale_dispatch(bench->commands, &(shale_dispatch_desc){
                                        rig_compute_pipeline(bench, (shader_text){.glsl = source}),
                                        {&buffer, 1},
                                        {groups, 1, 1}});
    rig_submit(bench);
}

Test(races, are_found_among_scattered_accesses) {
    for (size_t i = 0; i < COUNT_OF(scattered); i++) {
        rig *bench =
            rig_open(&(shale_device_desc){.threads = 2, .debug = &(shale_debug_desc){true}});
        const char *source = compute_source(
            bench,
            arena_format(
                &bench->memory,
                "%s\n#define far_of(i) ((i) * (513 + 2 * (i)) %% (1 << 16))\n#define far far_of(i)",
                declarations),
            scattered[i].body);
        run_on_large_buffer(bench, source, 8);
        expect_verdict(bench, &scattered[i], source);
        rig_close(bench);
    }
}

Test(races, a_loop_that_strides_by_the_dispatch_races_only_with_others) {
    for (int n = 0; n < 2; n++) {
        rig *bench = rig_open(&(shale_device_desc){.debug = &(shale_debug_desc){true}});
        const char *source = compute_source(bench, NULL,
                                            "float x = n > 0 && i == 0 ? r[200] : 0;\n for (uint j "
                                            "= i; j < 256; j += 128) r[j] += x;");
        run_groups(bench, (shader_text){.glsl = source}, (knobs){.n = n}, 1);
        if (n)
            cr_expect_eq(only_finding(bench, "a later round")->invocation.id[0], 200 - 128);
        else
            expect_no_findings(bench, "each has its own");
        rig_close(bench);
    }
}

static long peak_mib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
}

// At a barrier the batches alternate. A note of each of these writes would take 440 MiB.
Test(races, take_bounded_memory_in_a_loop_with_a_barrier) {
    static const race_case row = {
        "for (int j = 0; j < 200000; j++) {\n if (i % 64 < 2) v[i] = vec4(j); "
        "// other\n barrier();\n }\n"
        "if (i == 64) r[4] = -1; // here",
        "at byte 16, which invocation 1,0,0 writes", 64, 1};
    rig *bench = rig_open(&(shale_device_desc){.threads = 1, .debug = &(shale_debug_desc){true}});
    const char *source = compute_source(bench, declarations, row.body);
    const long before = peak_mib();
    run_on_large_buffer(bench, source, 1);
    cr_expect_lt(peak_mib() - before, 350);
    expect_verdict(bench, &row, source);
    rig_close(bench);
}
