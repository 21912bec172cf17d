// Findings and printed lines are the same with any number of threads.
#include "fixtures.h"

typedef struct transcript {
    arena *memory;
    text_buffer text;
} transcript;

static void add_invocation(transcript *log, const shale_invocation *who) {
    text_format(log->memory, &log->text, "%u: %u,%u of %u", who->command, who->id[0], who->id[1],
                who->primitive);
}

static void add_line(void *log, const shale_invocation *printer, const char *text) {
    add_invocation(log, printer);
    text_format(((transcript *)log)->memory, &((transcript *)log)->text, " prints %s\n", text);
}

// The loop keeps one thread from taking all the workgroups.
static void compute(rig *bench) {
    static const char body[] =
        "float x = 0;\n"
        "for (int j = 0; j < n; j++) x += sin(j + i);\n"
        "s[i % 128] = sqrt(i % 500 - 3.0) + x;\n"
        "if (i > 3000) barrier();\n"
        "float seen = s[(i + 1) % 128];\n"
        "if (i % 700 == 5) debugPrintfEXT(\"%u\", i);\n"
        "if (i % 9 == 0) r[i % 300] = i;\n"
        "if (i % 11 == 0) imageStore(texels, ivec2(i % 16, i / 512), vec4(i + 0 * seen));";
    run_groups(bench, (shader_text){.glsl = compute_source(bench, "shared float s[128];", body)},
               (knobs){.n = 50}, 60);
}

// Many small triangles share vertices' names across jobs, and hide each other.
static void rasterize(rig *bench) {
    static const char vertex[] =
        "#version 450\nlayout(location = 0) out float shade;\nvoid main() {\n"
        "int i = gl_VertexIndex;\n"
        "vec2 middle = sin(vec2(i / 3) * vec2(1.7, 2.3));\n"
        "gl_Position = vec4(middle + 0.2 * vec2(i % 3 == 1, i % 3 == 2), fract(i / 3 * 0.37), 1);\n"
        "shade = log(i % 97 - 0.5);\n}\n";
    const char *pixel = pixel_source(bench, "layout(location = 0) in float shade;",
                                     "color = vec4(shade, acos(p.x / 90), 0, 1);");
    shale_image_desc desc = {.format = SHALE_FORMAT_RGBA32F, .size = {200, 130}};
    shale_image *target = rig_image(bench, &desc, NULL);
    desc.format = SHALE_FORMAT_D32F;
    draw(bench, (drawing){.vertex = vertex,
                          .pixel = pixel,
                          .vertices = 9000,
                          .target = target,
                          .depth = rig_image(bench, &desc, NULL),
                          .state.depth = {true, true}});
    draw(bench,
         (drawing){.pixel = pixel_source(bench, NULL,
                                         "r[int(p.x)] = p.y;\n color = texture(picture, p / 16);"),
                   .sampled = target});
}

static char *transcript_of(uint32_t threads, uint64_t flags, void (*work)(rig *bench),
                           size_t least_findings) {
    transcript log = {0};
    shale_debug_desc debug = {.check = true, .check_flags = flags, .print = add_line, .user = &log};
    rig *bench = rig_open(&(shale_device_desc){.threads = threads, .debug = &debug});
    cr_expect_eq(shale_device_query(bench->device)->threads, threads);
    log.memory = &bench->memory;
    work(bench);
    size_t count;
    const shale_finding *found = shale_debug_findings(bench->device, &count);
    cr_expect_geq(count, least_findings, "%s", findings_text(bench));
    for (; count > 0; count--, found++) {
        add_invocation(&log, &found->invocation);
        text_format(log.memory, &log.text, " %s, %zu times\n", found->message,
                    (size_t)found->count);
        for (uint32_t i = 0; i < found->note_count; i++)
            text_format(log.memory, &log.text, "  %s\n", found->notes[i].text);
    }
    char *text = strdup(log.text.count ? log.text.items : "");
    rig_close(bench);
    return text;
}

static void expect_same(void (*work)(rig *bench), size_t least_findings) {
    char *alone = transcript_of(1, 0, work, least_findings);
    for (uint32_t threads = 2; threads < 30; threads = 3 * threads + 1) {
        char *shared = transcript_of(threads, 0, work, least_findings);
        cr_expect_str_eq(shared, alone, "with %u threads:\n%s\nwith one:\n%s", threads, shared,
                         alone);
        free(shared);
    }
    free(alone);
}

Test(threads, do_not_show_in_a_dispatchs_findings) {
    expect_same(compute, 5);
}

// Each races in another way.
static void race_in_dispatches(rig *bench) {
    static const char *const bodies[] = {
        "r[i % 50] = x;",
        "r[0] = 1;\n if (i == 5000) r[0] = 2;",
        "for (int j = 0; j < 200; j++) x += r[j];\n if (i == 7000) r[150] = x;",
        "for (uint j = 0; j < 9; j++) x += r[(i * i + j * j * i) % 256];\n if (i == 9) r[1] = x;",
        "atomicAdd(counts[i % 7], 1);\n if (i == 3000) counts[2] = 0;",
        "if (i % 128 == 77) r[i / 128] = x; memoryBarrierBuffer(); barrier(); x += r[i / 256];",
        "if (i % 128 < 2) r[i / 128] = i; memoryBarrierBuffer(); barrier();",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        // Findings on one line would be joined.
        const char *body = arena_format(
            &bench->memory,
            "float x = 0;\nfor (int j = 0; j < n; j++) x += sin(j + i);\n#line %zu\n%s",
            100 + 10 * i, bodies[i]);
        run_groups(bench,
                   (shader_text){
                       .glsl = compute_source(
                           bench, "layout(binding = 0) buffer Counts { uint counts[]; };", body)},
                   (knobs){.n = 20}, 60);
    }
}

static void race_in_draws(rig *bench) {
    static const char vertex[] =
        "#version 450\nlayout(binding = 0) buffer Results { float r[]; };\nvoid main() {\n"
        "r[gl_VertexIndex % 100] = gl_VertexIndex;\ngl_Position = vec4(0, 0, 0, 1);\n}\n";
    draw(bench, (drawing){.vertex = vertex,
                          .pixel = pixel_source(bench, NULL, "color = vec4(0);"),
                          .vertices = 9000});
    const shale_image_desc desc = {.format = SHALE_FORMAT_RGBA8, .size = {200, 130}};
    draw(
        bench,
        (drawing){
            .pixel = pixel_source(
                bench, NULL,
                "float x = r[int(p.y)];\n if (p.x == p.y + 1) r[int(p.y)] = 1;\n color = vec4(x);"),
            .target = rig_image(bench, &desc, NULL)});
}

Test(threads, do_not_show_in_races) {
    expect_same(race_in_dispatches, 7);
    expect_same(race_in_draws, 2);
}

Test(threads, do_not_show_in_a_draws_findings) {
    expect_same(rasterize, 3);
}

// Work that keeps an order. Each has the findings that it would have in series.

static void expect_transcript(void (*work)(rig *bench), const char *want) {
    static const uint32_t counts[] = {1, 2, 7};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        char *got = transcript_of(counts[i], SHALE_FIND_UNWRITTEN_MEMORY, work, 0);
        cr_expect_str_eq(got, want, "with %u threads:\n%s", counts[i], got);
        free(got);
    }
}

#define WORDS "layout(binding = 0) buffer Words { uint words[256]; };"

static void dispatch_in_turns(rig *bench) {
    static const char *const bodies[] = {
        // Other batches make their NaNs while this one waits.
        ("float x = sqrt(k - i - 1);\n uint ticket = atomicExchange(words[0], i + 1);\n"
         "if (ticket % 1000 == 70) imageStore(texels, ivec2(ticket / 1000, 0), vec4(x));"),
        // Each word is unwritten for 9 to 13 additions.
        ("uint at = i % 200;\n if (i / 200 == 9 + at % 5) atomicExchange(words[at], 0);\n"
         "else atomicAdd(words[at], 1);"),
        "words[1 + atomicExchange(words[0], i + 1) % 255] = i / 7600;",
        ("uint ticket = atomicExchange(words[0], i + 1);\n s[i % 128] = ticket;\n"
         "if (ticket != 3000) barrier();\n if (s[i % 128] != ticket) words[1] = 1;"),
        "if (atomicExchange(words[0], i + 1) != i) words[1] = i;",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        const char *body = arena_format(&bench->memory, "#line %zu\n%s", 100 + 10 * i, bodies[i]);
        run_groups(bench,
                   (shader_text){.glsl = compute_source(bench, WORDS "shared uint s[128];", body)},
                   (knobs){0}, 60);
    }
}

Test(threads, do_not_show_in_a_dispatch_that_takes_turns) {
    expect_transcript(
        dispatch_in_turns,
        "0: 70,0 of 0 sqrt(-71) gives NaN: it is outside the function's domain, 8 times\n"
        "  it is stored in 'texels'\n"
        "1: 0,0 of 0 'words[]' is atomically changed at byte 0, which nothing wrote, 2200 times\n"
        "2: 7600,0 of 0 a race: this writes 'words[]' at byte 824, which invocation 205,0,0 writes "
        "with no device memory barrier between, 80 times\n"
        "  the other access is here\n"
        "3: 2944,0 of 0 only 127 of the workgroup's 128 invocations reach this barrier together, 1 "
        "times\n");
}

// Five triangles cover the target, one after another.
static void draw_in_turns(rig *bench) {
    static const char vertex[] = "#version 450\nvoid main() {\nint i = gl_VertexIndex % 3;\n"
                                 "gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);\n}\n";
    static const char *const bodies[] = {
        ("float x = sqrt(k - p.x);\n"
         "color = vec4(atomicExchange(words[0], 1) == 0 || p == vec2(90.5, 9.5) ? x : 0);"),
        "words[1 + atomicExchange(words[0], uint(p.x) % 2)] = uint(p.y);\n color = vec4(0);",
        ("uint last = atomicExchange(words[0], gl_PrimitiveID);\n color = vec4(0);\n"
         "if (last != gl_PrimitiveID) debugPrintfEXT(\"%u\", last);"),
        "color = vec4(atomicExchange(words[0], uint(p.x)));",
    };
    const shale_image_desc desc = {.format = SHALE_FORMAT_RGBA32F, .size = {100, 70}};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        const char *body = arena_format(&bench->memory, "#line %zu\n%s", 100 + 10 * i, bodies[i]);
        draw(bench, (drawing){.vertex = vertex,
                              .pixel = pixel_source(bench, WORDS, body),
                              .vertices = 15,
                              .target = rig_image(bench, &desc, NULL)});
    }
    // Only the first fragment of each pixel blends with nothing.
    draw(bench,
         (drawing){.vertex = vertex,
                   .pixel = pixel_source(bench, WORDS, bodies[COUNT_OF(bodies) - 1]),
                   .vertices = 300,
                   .state.blend.targets = {{true, .color = {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE}}},
                   .keeps_target = true});
}

Test(threads, do_not_show_in_a_draw_that_takes_turns) {
    expect_transcript(
        draw_in_turns,
        "2: 0,0 of 1 prints 0\n2: 0,0 of 2 prints 1\n2: 0,0 of 3 prints 2\n2: 0,0 of 4 prints 3\n"
        "0: 0,0 of 0 sqrt(-0.5) gives NaN: it is outside the function's domain, 6 times\n"
        "  it reaches the output 'color'\n"
        "1: 0,1 of 0 a race: this writes 'words[]' at byte 8, which pixel 2,0 of primitive 0 "
        "writes with no device memory barrier between, 2 times\n"
        "  the other access is here\n"
        "4: 0,0 of 0 blending reads a pixel of target 0 that nothing wrote, 256 times\n");
}
