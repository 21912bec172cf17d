// Traces, printf and the text of values.
#include "fixtures.h"

enum { X = 9, Y = 5 };

static rig *open_tracing(shale_focus_kind focus, uint32_t x, uint32_t y) {
    return rig_open(
        &(shale_device_desc){.debug = &(shale_debug_desc){.focus = focus, {x, y}, .trace = true}});
}

static const char *steps_text(rig *bench, const shale_trace *trace) {
    text_buffer text = {0};
    for (const shale_step *step = trace->steps; step < trace->steps + trace->step_count; step++)
        if (step->kind != SHALE_STEP_LINE)
            text_format(&bench->memory, &text, "%s=%s;", step->name,
                        shale_value_format(&step->value, false).text);
    return text.count ? text.items : "";
}

Test(traces, list_the_lines_and_values_of_one_invocation) {
    rig *bench = open_tracing(SHALE_FOCUS_INVOCATION, 130, 0);
    const char *source = compute_source(
        bench, "struct Pair { int a; vec2 b; };\nfloat twice(float x) { return 2 * x; }",
        "Pair pair = Pair(n, vec2(k));\n for (int j = 0; j < 2; j++)\n pair.b[j] += twice(j);\n"
        "if (i == 0)\n r[0] = 1; // skipped\n r[i] = pair.b.y; // last");
    run_groups(bench, (shader_text){.glsl = source}, (knobs){0.1F, -3}, 2);
    size_t count;
    const shale_trace *trace = shale_debug_traces(bench->device, &count);
    cr_assert_eq(count, 1);
    cr_expect_str_eq(steps_text(bench, trace),
                     "gl_GlobalInvocationID=(130, 0, 0);i=130;pair.a=-3;pair.b=(0.1, 0.1);j=0;"
                     "condition=true;twice(x)=0;twice=0;pair.b[0]=0.1;j=1;"
                     "condition=true;twice(x)=1;twice=2;pair.b[1]=2.1;j=2;condition=false;"
                     "condition=false;r[130]=2.1;");
    for (uint32_t i = 0; i < trace->step_count; i++)
        cr_expect_neq(trace->steps[i].place.line, line_marked(source, "skipped"));
    cr_expect_eq(trace->steps[trace->step_count - 1].place.line, line_marked(source, "last"));
    rig_close(bench);
}

Test(traces, end_with_the_pictures_bits_and_leave_it_unchanged) {
    rig *bench = open_tracing(SHALE_FOCUS_PIXEL, X, Y), *plain = rig_open(NULL);
    const char *source = pixel_source(
        bench, NULL,
        "float t = sin(p.x * k) / p.y;\n color = vec4(t, dFdx(t), log(-t * t), exp(t));");
    drawing what = {.pixel = source, .given = {0.37F}};
    const uint32_t *pixels = rig_read_image(bench, draw(bench, what));
    cr_expect_arr_eq(pixels, rig_read_image(plain, draw(plain, what)),
                     SIDE * SIDE * sizeof(float[4]));
    size_t count;
    const shale_trace *trace = shale_debug_traces(bench->device, &count);
    cr_assert(count == 1 && trace->fate == SHALE_FATE_WRITTEN);
    for (int c = 0; c < 4; c++) {
        cr_expect_eq(trace->steps[trace->step_count - 1].value.components[c],
                     pixels[(Y * SIDE + X) * 4 + c]);
        cr_expect_eq(trace->after.colors[0].components[c], pixels[(Y * SIDE + X) * 4 + c]);
    }
    rig_close(bench);
    rig_close(plain);
}

// Triangle t covers the target at the depth that the array gives it.
static const char layers[] =
    "#version 450\nvoid main() {\nint v = gl_VertexIndex % 3;\n"
    "float depths[] = {0.5, 0.75, 0.25, 0.125};\n"
    "gl_Position = vec4(v % 2 * 4 - 1, v / 2 * 4 - 1, depths[gl_VertexIndex / 3], 1);\n}\n";

Test(traces, give_each_fragments_fate) {
    enum {
        W = SHALE_FATE_WRITTEN,
        B = SHALE_FATE_BLENDED,
        Z = SHALE_FATE_FAILED_DEPTH,
        D = SHALE_FATE_DISCARDED,
        S = SHALE_FATE_FAILED_STENCIL,
        P = SHALE_FATE_PASSED
    };
    static const char discards[] =
        "if (gl_FragCoord.z == 0.25) discard;\n color = vec4(gl_FragCoord.z);";
    static const struct {
        const char *declarations, *body;
        shale_graphics_state state;
        uint32_t samples;
        int fates[4];
    } cases[] = {
        {NULL, discards, {.depth = {true, true}}, 1, {W, Z, D, W}},
        {NULL, discards, {.depth = {true, true}}, 4, {W, Z, D, W}},
        {"layout(early_fragment_tests) in;", discards, {.depth = {true, true}}, 1, {W, Z, D, W}},
        {NULL, discards, {.blend.targets = {{.enable = true}}}, 1, {B, B, D, B}},
        {NULL,
         discards,
         {.stencil = {true, .front.compare = SHALE_COMPARE_NEVER,
                      .back.compare = SHALE_COMPARE_NEVER}},
         1,
         {S, S, D, S}},
        {NULL, NULL, {.depth = {true, true}}, 1, {P, Z, P, P}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig *bench = open_tracing(SHALE_FOCUS_PIXEL, X, Y);
        shale_image_desc target = {.format = SHALE_FORMAT_RGBA8,
                                   .size = {SIDE, SIDE},
                                   .samples = cases[i].samples},
                         depth = target;
        depth.format = SHALE_FORMAT_D32FS8;
        draw(bench,
             (drawing){.vertex = layers,
                       cases[i].body ? pixel_source(bench, cases[i].declarations, cases[i].body)
                                     : NULL,
                       .state = cases[i].state,
                       12,
                       .target = rig_image(bench, &target, NULL),
                       rig_image(bench, &depth, NULL)});
        size_t count;
        const shale_trace *traces = shale_debug_traces(bench->device, &count);
        cr_assert_eq(count, 4, "case %zu", i);
        for (uint32_t t = 0; t < count; t++)
            cr_expect((int)traces[t].fate == cases[i].fates[t] &&
                          traces[t].invocation.primitive == t,
                      "case %zu, triangle %u: fate %d", i, t, traces[t].fate);
        if (cases[i].state.depth.test)
            cr_expect(traces[1].depth == 0.75F &&
                          traces[1].before.depth.components[0] == float_bits(0.5F),
                      "case %zu", i);
        rig_close(bench);
    }
}

Test(traces, follow_a_vertex) {
    rig *bench = open_tracing(SHALE_FOCUS_VERTEX, 4, 0);
    draw(bench, (drawing){.vertex = layers, .vertices = 12});
    size_t count;
    const shale_trace *trace = shale_debug_traces(bench->device, &count);
    cr_assert_eq(count, 1);
    cr_expect(strstr(steps_text(bench, trace), "gl_Position=(3, -1, 0.75, 1);"), "%s",
              steps_text(bench, trace));
    rig_close(bench);
}

typedef struct printout {
    rig *bench;
    text_buffer text;
} printout;

static void collect(void *user, const shale_invocation *printer, const char *text) {
    printout *into = user;
    text_format(&into->bench->memory, &into->text, "%u,%u:%s|", printer->id[0], printer->id[1],
                text);
}

static void open_printing(printout *into, shale_device_desc device, shale_debug_desc debug) {
    debug.print = collect;
    debug.user = into;
    device.debug = &debug;
    *into = (printout){rig_open(&device)};
}

Test(printf, formats_as_c_does) {
    printout printed;
    open_printing(&printed, (shale_device_desc){0},
                  (shale_debug_desc){.focus = SHALE_FOCUS_INVOCATION, {3}});
    const char *body = "debugPrintfEXT(\"%d %u %04x %.2f %e 100%%\\n\", n, i, 255, k, k);\n"
                       "debugPrintfEXT(\"%1.1v2f %v2d %f %d\", vec2(k, 2), ivec2(n, 1), n, k);\n"
                       "debugPrintfEXT(\"%s %n %9999d %d %d\", 1);";
    run_groups(printed.bench, (shader_text){.glsl = compute_source(printed.bench, NULL, body)},
               (knobs){0.5F, -7}, 1);
    cr_expect_str_eq(printed.text.items, "3,0:-7 3 00ff 0.50 5.000000e-01 100%|3,0:0.5, 2.0 -7, 1 "
                                         "-7.000000 0.5|3,0:%s %n %9999d 1 %d|");
    rig_close(printed.bench);
}

Test(printf, has_one_order_on_every_device) {
    shale_device_desc device;
    for (size_t i = 0; device_variant(i, &device); i++) {
        printout printed;
        open_printing(&printed, device, (shale_debug_desc){0});
        rig *bench = printed.bench;
        const char *groups = "if (i % 100 == 0) debugPrintfEXT(\"a\");\n barrier();\n if (i % 100 "
                             "== 0) debugPrintfEXT(\"b\");";
        run_groups(bench, (shader_text){.glsl = compute_source(bench, NULL, groups)}, (knobs){0},
                   3);
        const char *pixels =
            "if (int(p.x) % 15 == 0 && int(p.y) % 15 == 0) debugPrintfEXT(\"%g\", gl_FragCoord.z);";
        draw(bench, (drawing){.vertex = layers, pixel_source(bench, NULL, pixels), .vertices = 6});
        cr_expect_str_eq(
            printed.text.items,
            "0,0:a|0,0:b|100,0:a|100,0:b|200,0:a|200,0:b|300,0:a|300,0:b|"
            "0,0:0.5|0,0:0.75|15,0:0.5|15,0:0.75|0,15:0.5|0,15:0.75|15,15:0.5|15,15:0.75|");
        rig_close(bench);
    }
}

// Each instance numbers its primitives from 0, and each layer has tiles of its own.
Test(printf, goes_by_layer_within_a_pixel) {
    enum { LAYERS = 200 };
    printout printed;
    open_printing(&printed, (shale_device_desc){.threads = 3},
                  (shale_debug_desc){.focus = SHALE_FOCUS_PIXEL});
    rig *bench = printed.bench;
    const char *vertex =
        "#version 460\n#extension GL_ARB_shader_viewport_layer_array : require\n"
        "void main() { gl_Layer = gl_InstanceIndex;"
        "  gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); }";
    const char *pixel = pixel_source(bench, NULL, "debugPrintfEXT(\"%d\", gl_Layer);");
    shale_pipeline_desc desc = {0};
    desc.shaders[SHALE_STAGE_VERTEX] =
        rig_shader(bench, SHALE_STAGE_VERTEX, (shader_text){.glsl = vertex});
    desc.shaders[SHALE_STAGE_FRAGMENT] =
        rig_shader(bench, SHALE_STAGE_FRAGMENT, (shader_text){.glsl = pixel});
    shale_image *target = rig_image(
        bench, &(shale_image_desc){.format = SHALE_FORMAT_R8, .size = {64, 64}, .layers = LAYERS},
        NULL);
    shale_begin_pass(bench->commands, &(shale_pass_desc){.colors[0] = {{target}}});
    shale_draw(bench->commands,
               &(shale_draw_desc){rig_pipeline(bench, &desc), .count = 3, .instances = LAYERS});
    shale_end_pass(bench->commands);
    rig_submit(bench);
    text_buffer want = {0};
    for (int layer = 0; layer < LAYERS; layer++)
        text_format(&bench->memory, &want, "0,0:%d|", layer);
    cr_expect_str_eq(printed.text.items, want.items);
    rig_close(bench);
}

Test(printf, an_assertion_fails_without_checks_and_names_its_first_invocation) {
    rig *bench = rig_open(&(shale_device_desc){.threads = 3});
    const char *body = "if (i >= 70) debugPrintfEXT(\"assertion failed: i is %u\", i);";
    run_groups(bench, (shader_text){.glsl = compute_source(bench, NULL, body)}, (knobs){0}, 50);
    const shale_finding *found = only_finding(bench, "assert");
    cr_expect(found->count == 50 * 128 - 70 && found->invocation.id[0] == 70);
    cr_expect_str_eq(found->message, "assertion failed: i is 70");
    rig_close(bench);
}

Test(values, are_written_with_the_fewest_digits_that_keep_their_bits) {
    static const struct {
        shale_value value;
        bool hexadecimal;
        const char *text;
    } cases[] = {
        {{SHALE_SCALAR_FLOAT, 32, 3, {0x3DCCCCCD, 0x3F800001, 0x42C80000}},
         false,
         "(0.1, 1.0000001, 100)"},
        {{SHALE_SCALAR_FLOAT, 32, 4, {1, 0x80000000, 0xFF800000, 0xFFC00000}},
         false,
         "(1e-45, -0, -inf, NaN)"},
        {{SHALE_SCALAR_FLOAT, 16, 2, {0x3C00, 0xB400}}, false, "(1, -0.25)"},
        {{SHALE_SCALAR_FLOAT, 64, 1, {0x3FD5555555555555}}, false, "0.3333333333333333"},
        {{SHALE_SCALAR_INT, 16, 1, {0xFFFE}}, false, "-2"},
        {{SHALE_SCALAR_UINT, 64, 1, {UINT64_MAX}}, false, "18446744073709551615"},
        {{SHALE_SCALAR_FLOAT, 32, 1, {0x3F800000}}, true, "0x3F800000"},
        {{SHALE_SCALAR_BOOL, 32, 2, {1, 0}}, true, "(true, false)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shale_value_text got = shale_value_format(&cases[i].value, cases[i].hexadecimal);
        cr_expect_str_eq(got.text, cases[i].text);
    }
}
