// What check_flags add to the checks, and what they excuse.
#include "fixtures.h"

static rig *open_checking(uint64_t flags) {
    return rig_open(&(shale_device_desc){.debug = &(shale_debug_desc){true, .check_flags = flags}});
}

// `message` is a part of that of the only finding, which is on the marked line; NULL for none.
static void expect_finding(rig *bench, const char *source, shale_check check, const char *message) {
    if (!message) {
        expect_no_findings(bench, source);
        return;
    }
    const shale_finding *found = only_finding(bench, source);
    cr_expect(found->check == check && found->place.line == line_marked(source, "here") &&
                  strstr(found->message, message),
              "%s: got %s", source, findings_text(bench));
}

static void expect_of_compute(uint64_t flags, const char *declarations, const char *body,
                              shale_check check, const char *message) {
    rig *bench = open_checking(flags);
    const char *source = compute_source(bench, declarations, body);
    run_groups(bench, (shader_text){.glsl = source}, (knobs){0}, 1);
    expect_finding(bench, source, check, message);
    rig_close(bench);
}

Test(flags, hidden_values_are_found_where_they_arose) {
    static const struct {
        const char *body;
        shale_check check;
        const char *message;
    } cases[] = {
        {"float x = sqrt(k - 1); // here\n r[i] = x + 1 > 0 ? 1 : 0;", SHALE_CHECK_HIDDEN_NAN,
         "sqrt(-1) gives NaN"},
        {"float x = 1 / k; // here\n r[i] = min(2 * x, 1);", SHALE_CHECK_HIDDEN_INF,
         "1 / 0 gives an infinity"},
        {"float x = 1 / k;\n float y = x - x; // here\n r[i] = packUnorm2x16(vec2(y, 0));",
         SHALE_CHECK_HIDDEN_NAN, "inf - inf"},
        {"double x = 1 / double(k); // here\n r[i] = x > 0 ? 1 : 0;", SHALE_CHECK_HIDDEN_INF,
         "1 / 0"},
        {"r[i] = max(1 / k, 1);"},
        {"float x = k / k;\n r[i] = isnan(x) || x != x ? 1 : 0;"},
        {"r[i] = min(uintBitsToFloat(0x7F800000 + n), k);"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_of_compute(SHALE_FIND_HIDDEN, NULL, cases[i].body, cases[i].check, cases[i].message);
}

Test(flags, a_normalized_target_hides_an_infinity) {
    for (int is_float = 0; is_float < 2; is_float++) {
        rig *bench = open_checking(SHALE_FIND_HIDDEN);
        const char *source = pixel_source(bench, NULL, "color = vec4(log(k)); // here");
        shale_image_desc desc = {.format = is_float ? SHALE_FORMAT_RGBA16F : SHALE_FORMAT_RGBA8,
                                 .size = {2, 2}};
        draw(bench, (drawing){.pixel = source, .target = rig_image(bench, &desc, NULL)});
        expect_finding(bench, source, SHALE_CHECK_HIDDEN_INF, is_float ? NULL : "log(0)");
        rig_close(bench);
    }
}

#define TYPED "layout(binding = 3, r32f) uniform imageBuffer typed;"

Test(flags, each_excuse_covers_its_own_accesses) {
    static const struct {
        const char *body;
        shale_check check;
        uint64_t excuse;
    } cases[] = {
        {"r[i + 200] = 1; // here", SHALE_CHECK_BUFFER_RANGE, SHALE_EXCUSE_BUFFERS},
        {"r[i] = imageLoad(typed, 999).x; // here", SHALE_CHECK_TEXEL_RANGE, SHALE_EXCUSE_BUFFERS},
        {"r[i] = imageLoad(texels, ivec2(16)).x; // here", SHALE_CHECK_TEXEL_RANGE,
         SHALE_EXCUSE_IMAGES},
    };
    const uint64_t all =
        SHALE_EXCUSE_BUFFERS | SHALE_EXCUSE_IMAGES | SHALE_EXCUSE_NULL | SHALE_EXCUSE_HLSL_TEXELS;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_of_compute(cases[i].excuse, TYPED, cases[i].body, 0, NULL);
        expect_of_compute(all & ~cases[i].excuse, TYPED, cases[i].body, cases[i].check, "");
    }
}

Test(flags, unwritten_memory_is_found_if_it_is_used) {
    static const struct {
        const char *body, *message;
    } cases[] = {
        {"float x = r[128 + i]; // here\n r[i] = x + 1;", "'r[]' is read at byte 512"},
        {"r[i] = imageLoad(texels, ivec2(3, 4)).x; // here", "'texels' is read at texel 3,4"},
        {"r[i] = imageLoad(typed, 7).x; // here", "'typed' is read at texel 7"},
        {"atomicAdd(counts[0], 1); // here", "is atomically changed at byte 0"},
        {"float x = r[128 + i];\n r[i] = k > 0 ? x : 0;"},
        {"r[128 + i] = 1;\n r[i] = r[128 + i];"},
        {"ivec2 at = ivec2(i % 16, i / 16);\n imageStore(texels, at, vec4(1));\n r[i] = "
         "imageLoad(texels, at).x;"},
        {"imageStore(typed, int(i), vec4(1));\n r[i] = imageLoad(typed, int(i)).x;"},
        {"atomicExchange(counts[i], 1);\n atomicAdd(counts[i], 1);"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_of_compute(SHALE_FIND_UNWRITTEN_MEMORY,
                          TYPED "layout(binding = 0) buffer Counts { uint counts[]; };",
                          cases[i].body, SHALE_CHECK_UNWRITTEN, cases[i].message);
}

// The left half of the first level is written, and then copied.
Test(flags, a_sample_is_unwritten_if_such_a_texel_has_any_weight) {
    static const struct {
        const char *lookup;
        bool is_unwritten;
    } cases[] = {
        {"textureLod(picture, vec2(7.5, 8) / 16, 0)"},
        {"textureLod(picture, vec2(7.6, 8) / 16, 0)", true},
        {"textureLod(picture, vec2(4, 8) / 16, 0.5)", true},
        {"textureGather(picture, vec2(8, 8) / 16).xwxw"},
        {"textureGather(picture, vec2(8, 8) / 16).yyyy", true},
        {"texelFetch(picture, ivec2(7, 15), 0)"},
        {"texelFetchOffset(picture, ivec2(7, 15), 0, ivec2(1, 0))", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig *bench = open_checking(SHALE_FIND_UNWRITTEN_MEMORY);
        const shale_image_desc desc = {
            .format = SHALE_FORMAT_R8, .size = {SIDE, SIDE}, .levels = 2};
        shale_image *half = rig_image(bench, &desc, NULL), *copy = rig_image(bench, &desc, NULL);
        const uint8_t texels[SIDE * SIDE / 2] = {0};
        rig_require(bench, shale_image_write(&(shale_region){half, .size = {SIDE / 2, SIDE}},
                                             texels, sizeof texels, &bench->error));
        shale_copy_image(bench->commands, &(shale_region){half}, &(shale_region){copy});
        const char *source = pixel_source(
            bench, NULL, arena_format(&bench->memory, "color = %s; // here", cases[i].lookup));
        draw(bench, (drawing){.pixel = source, .sampled = copy});
        expect_finding(bench, source, SHALE_CHECK_UNWRITTEN,
                       cases[i].is_unwritten ? "nothing wrote" : NULL);
        rig_close(bench);
    }
}
