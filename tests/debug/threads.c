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

static char *transcript_of(uint32_t threads, void (*work)(rig *bench), size_t least_findings) {
    transcript log = {0};
    shale_debug_desc debug = {.check = true, .print = add_line, .user = &log};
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
    char *text = strdup(log.text.items);
    rig_close(bench);
    return text;
}

static void expect_same(void (*work)(rig *bench), size_t least_findings) {
    char *alone = transcript_of(1, work, least_findings);
    for (uint32_t threads = 2; threads < 30; threads = 3 * threads + 1) {
        char *shared = transcript_of(threads, work, least_findings);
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
