// Random passes, drawn by the library on every instruction set and by the model, must agree in
// every bit of every sample. SHALE_RASTER_SEEDS asks for more of them.
#include "dice.h"
#include "model.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>

enum { SEEDS = 40, BLOCK_SEEDS = 12, MOST_DRAWS = 5, MOST_DEVICES = 8 };

static const char VERTEX_SHADER[] =
    "layout(location = 0) in vec4 position;\n"
    "layout(location = 1) in vec4 color_in;\n"
    "layout(location = 2) in vec4 rest;\n"
    "layout(location = 0) out vec4 color;\n"
    "layout(location = 1) out float linear;\n"
    "layout(location = 2) out float constant;\n"
    "void main() {\n"
    "    gl_Position = position; color = color_in; linear = rest.x; constant = rest.y;\n"
    "    gl_PointSize = rest.w;\n"
    "    ACTION;\n"
    "}\n";

static const char PIXEL_SHADER[] =
    "#extension GL_KHR_shader_subgroup_vote : require\n"
    "layout(location = 0) POINT in vec4 color;\n"
    "layout(location = 1) POINT noperspective in float linear;\n"
    "layout(location = 2) flat in float constant;\n"
    "layout(location = 0) out vec4 first;\n"
    "layout(location = 1) out vec4 second;\n"
    "void main() {\n"
    "    first = color; second = vec4(linear, constant, gl_FragCoord.zw);\n"
    "    ACTION;\n"
    "}\n";

static const struct {
    const char *point, *action;
} PIXEL_VARIANTS[MODEL_SHADERS] = {
    [MODEL_PLAIN] = {"", ""},
    [MODEL_SIMPLE] = {"", "second.xw = vec2(0)"},
    [MODEL_QUADS] = {"", "second.y *= dFdx(gl_FragCoord.x) * dFdyFine(gl_FragCoord.y)"},
    [MODEL_SUBGROUPS] = {"", "if (!subgroupAllEqual(constant)) second.y = -1"},
    [MODEL_DISCARDS] = {"", "if (color.r < color.g) discard"},
    [MODEL_WRITES_DEPTH] = {"", "gl_FragDepth = color.b"},
    [MODEL_CENTROID] = {"centroid", ""},
    [MODEL_PER_SAMPLE] = {"sample", ""},
};

typedef struct depth_format {
    shale_format format;
    int bits;
    bool has_stencil;
} depth_format;

typedef struct random_pass {
    model_target target;
    depth_format depth;
    model_draw draws[MOST_DRAWS];
    uint32_t draw_count;
    uint32_t first_part; // the draws after these are in a pass of their own, which clears nothing
    bool clears_second;  // to the zeros that it already holds
} random_pass;

typedef struct device {
    rig *bench;
    shale_module *vertex[2], *pixel[MODEL_SHADERS];
} device;

// Making passes

static shale_stencil_face random_face(dice *luck) {
    return (shale_stencil_face){one_in(luck, 2) ? SHALE_COMPARE_ALWAYS
                                                : 1 + roll(luck, SHALE_COMPARE_ALWAYS),
                                roll(luck, SHALE_STENCIL_OP_COUNT),
                                roll(luck, SHALE_STENCIL_OP_COUNT),
                                roll(luck, SHALE_STENCIL_OP_COUNT),
                                roll(luck, 4),
                                roll(luck, 256) & 0xF2,
                                roll(luck, 256) & 0x41};
}

static shale_target_blend random_blend(dice *luck) {
    shale_target_blend blend = {.enable = one_in(luck, 2),
                                .disabled_channels = one_in(luck, 6) * roll(luck, 16)};
    bool is_common = one_in(luck, 2);
    shale_blend_factor common =
        one_in(luck, 4) ? SHALE_FACTOR_ONE : SHALE_FACTOR_ONE_MINUS_SRC_ALPHA;
    for (int i = 0; i < 2; i++)
        *(i ? &blend.alpha : &blend.color) =
            is_common ? (shale_blend_equation){one_in(luck, 2) ? SHALE_FACTOR_ONE
                                                               : SHALE_FACTOR_SRC_ALPHA,
                                               common}
                      : (shale_blend_equation){roll(luck, SHALE_FACTOR_SRC1_COLOR),
                                               roll(luck, SHALE_FACTOR_SRC1_COLOR),
                                               roll(luck, SHALE_BLEND_OP_COUNT)};
    if (!is_common && blend.color.source % 4 == 0)
        blend.color = blend.alpha =
            blend.alpha.source % 2
                ? (shale_blend_equation){SHALE_FACTOR_DST_COLOR}
                : (shale_blend_equation){SHALE_FACTOR_ZERO, SHALE_FACTOR_SRC_COLOR};
    return blend;
}

static shale_graphics_state random_state(dice *luck) {
    shale_graphics_state state = {
        .input = {.attribute_count = 3},
        .raster = {.cull = one_in(luck, 3) * roll(luck, 3),
                   .front = roll(luck, 2),
                   .line_width = one_in(luck, 3) ? roll_between(luck, 1, 6) : 1,
                   .depth_clamp = one_in(luck, 5)},
        .multisample = {one_in(luck, 10) * roll(luck, 1 << 16), one_in(luck, 10), one_in(luck, 10),
                        one_in(luck, 10)},
        .depth = {!one_in(luck, 4), !one_in(luck, 4),
                  one_in(luck, 2) ? SHALE_COMPARE_LESS : 1 + roll(luck, SHALE_COMPARE_ALWAYS),
                  one_in(luck, 10), 0.3f, 0.8f},
        .stencil = {one_in(luck, 3), random_face(luck), random_face(luck)},
        .blend = {{random_blend(luck)}, {0.3f, -0.4f, 1.5f, 0.7f}},
    };
    if (one_in(luck, 3))
        state.input.topology =
            one_in(luck, 3) ? SHALE_TOPOLOGY_POINT_LIST : SHALE_TOPOLOGY_LINE_LIST;
    if (one_in(luck, 4))
        state.raster.depth_bias =
            (shale_depth_bias){roll_between(luck, -900, 900), roll_between(luck, -2, 2),
                               (float)roll(luck, 3) / 50 - 0.02f};
    for (uint32_t i = 0; i < state.input.attribute_count; i++)
        state.input.attributes[i] =
            (shale_vertex_attribute){i, 0, SHALE_FORMAT_RGBA32F, 16 * i, sizeof(model_vertex)};
    return state;
}

// Some vertices are on a grid of quarter pixels, where ties are common.
static model_vertex random_vertex(dice *luck, shale_viewport view, const float center[2],
                                  float size) {
    bool on_grid = size < 100 && !one_in(luck, 4);
    float w = on_grid ? 1 : roll_between(luck, size > 100 ? -1 : 0.5f, 3);
    model_vertex made = {.position = {0, 0, w * roll_between(luck, -0.05f, 1.05f), w},
                         .linear = roll_between(luck, -5, 5),
                         .flat = roll_between(luck, 1, 2),
                         .clip_distance = roll_between(luck, -1, 2),
                         .point_size = (float)roll(luck, 48) / 4};
    for (int c = 0; c < 4; c++)
        made.color[c] = roll_between(luck, -0.2f, 1.2f);
    // So that some channels are the same at every corner, and some primitives are transparent.
    if (center[0] < 30)
        made.color[(int)center[1] % 4] = (float)((int)center[0] % 2) * 0.7f;
    for (int axis = 0; axis < 2; axis++) {
        float pixel = center[axis] + roll_between(luck, -size, size),
              half = (axis ? view.height : view.width) / 2;
        made.position[axis] =
            ((on_grid ? rintf(4 * pixel) / 4 : pixel) - (axis ? view.y : view.x) - half) / half * w;
    }
    return made;
}

static model_draw random_draw(dice *luck, arena *memory, const model_target *target) {
    static const struct {
        float size;
        uint32_t primitives;
    } kinds[] = {{1.5f, 1500}, {5, 300}, {10, 600}, {19, 40}, {90, 12}, {60000, 4}};
    float width = (float)target->width, height = (float)target->height;
    model_draw draw = {random_state(luck),
                       {0, 0, width, height, 0, 1},
                       .shader = one_in(luck, 3) ? MODEL_SIMPLE : roll(luck, MODEL_SHADERS),
                       .clips = one_in(luck, 8)};
    if (one_in(luck, 3))
        draw.viewport =
            (shale_viewport){roll_between(luck, -9, 9), height - 3, width, -height, 0.9f, 0.2f};
    if (one_in(luck, 4))
        draw.scissor = (shale_scissor){true, (int)roll(luck, 30) - 9, (int)roll(luck, 30) - 9,
                                       20 + roll(luck, 99), 20 + roll(luck, 60)};
    uint32_t kind = roll(luck, COUNT_OF(kinds));
    // The model's diamonds need lines near the target.
    if (draw.state.input.topology != SHALE_TOPOLOGY_TRIANGLE_LIST)
        kind = 1 + kind % 4;
    draw.count = 6 * (1 + roll(luck, kinds[kind].primitives) / (target->samples > 2 ? 4 : 1));
    model_vertex *vertices = NEW_ARRAY(memory, model_vertex, draw.count);
    bool is_layered = one_in(luck, 2); // so that whole primitives are hidden
    for (uint32_t first = 0; first < draw.count; first += 6) {
        const float center[] = {roll_between(luck, 0, width), roll_between(luck, 0, height)};
        for (uint32_t i = first; i < first + 6; i++)
            vertices[i] = random_vertex(luck, draw.viewport, center, kinds[kind].size);
        float layer = roll_between(luck, 0, 0.95f);
        for (uint32_t i = first; is_layered && i < first + 6; i++)
            vertices[i].position[2] =
                layer * vertices[i].position[3] + vertices[i].position[2] / 32;
    }
    draw.vertices = vertices;
    return draw;
}

// Draws are recorded in pieces of growing size, which tiles may join again.
static uint32_t next_piece(uint32_t count) {
    return 2 * count + 6;
}

// Makes an opaque draw whose pieces lie at a few depths, which tiles sort unless they are too
// close.
static void stack_pieces(dice *luck, model_draw *draw) {
    static const shale_compare_op orders[] = {SHALE_COMPARE_LESS, SHALE_COMPARE_LESS_EQUAL,
                                              SHALE_COMPARE_GREATER, SHALE_COMPARE_GREATER_EQUAL};
    shale_graphics_state *state = &draw->state;
    state->depth = (shale_depth_state){true, true, orders[roll(luck, COUNT_OF(orders))]};
    state->blend.targets[0].enable = one_in(luck, 8);
    state->raster.depth_bias = (shale_depth_bias){0};
    if (!one_in(luck, 4))
        state->stencil.front = state->stencil.back =
            (shale_stencil_face){SHALE_COMPARE_ALWAYS, .on_pass = roll(luck, 4), roll(luck, 4)};
    model_vertex *vertices = (model_vertex *)draw->vertices;
    float layer = 0, thickness = ldexpf(1, -3 - (int)roll(luck, 24));
    for (uint32_t i = 0, end = 0, count = 0; i < draw->count; i++) {
        if (i == end) {
            end += count = next_piece(count);
            layer = 0.45f + (float)roll(luck, 3) / 5 + (float)roll(luck, 4) * thickness / 4;
        }
        float *position = vertices[i].position;
        position[2] = (layer + roll_between(luck, 0, thickness / 4)) * position[3];
    }
}

// Makes a draw of a few triangles that cover whole blocks in every sample, and often hide nothing.
static void enlarge_triangles(dice *luck, const model_target *target, model_draw *draw) {
    const float center[] = {(float)target->width / 2, (float)target->height / 2};
    model_vertex *vertices = (model_vertex *)draw->vertices;
    draw->count = MIN(draw->count, 12);
    for (uint32_t i = 0; i < draw->count; i++)
        vertices[i] = random_vertex(luck, draw->viewport, center, 99);
    draw->state.input.topology = SHALE_TOPOLOGY_TRIANGLE_LIST;
    draw->state.stencil.test = false;
    draw->state.depth.test = one_in(luck, 3);
}

static random_pass make_pass(uint64_t seed, bool fills_blocks, arena *memory) {
    static const shale_format colors[] = {SHALE_FORMAT_RGBA8, SHALE_FORMAT_RGBA8,
                                          SHALE_FORMAT_RGBA8_SNORM, SHALE_FORMAT_RGBA32F};
    static const depth_format depths[] = {{SHALE_FORMAT_D32F, 32},
                                          {SHALE_FORMAT_D16, 16},
                                          {SHALE_FORMAT_D24S8, 24, true},
                                          {SHALE_FORMAT_D32FS8, 32, true}};
    dice luck = {seed * 0x9E3779B97F4A7C15};
    random_pass made = {.depth = depths[one_in(&luck, 3) ? 0 : roll(&luck, COUNT_OF(depths))],
                        .draw_count = 1 + roll(&luck, MOST_DRAWS)};
    int samples = one_in(&luck, 3) || fills_blocks ? 2 << roll(&luck, 4) : 1,
        most = samples > 1 ? 40 : 200;
    model_target *target = &made.target;
    int grain = one_in(&luck, 2) ? 8 : 1; // whole blocks take shorter paths
    *target = (model_target){(20 + (int)roll(&luck, most)) / grain * grain,
                             (20 + (int)roll(&luck, most)) / grain * grain,
                             samples,
                             colors[roll(&luck, COUNT_OF(colors))],
                             made.depth.bits,
                             made.depth.has_stencil};
    made.clears_second = seed % 2;
    made.first_part =
        fills_blocks && seed % 3 == 1 ? roll(&luck, made.draw_count) : made.draw_count;
    size_t count = (size_t)target->width * target->height * samples;
    target->texels = NEW_ARRAY(memory, model_sample, count);
    for (size_t i = 0; i < count; i++)
        target->texels[i] = (model_sample){
            {{0, 1, 0, 1}}, made.depth.bits == 32 ? 0.75f : ldexpf(0.75f, made.depth.bits) - 1, 2};
    for (uint32_t i = 0; i < made.draw_count; i++) {
        made.draws[i] = random_draw(&luck, memory, target);
        if (fills_blocks && !one_in(&luck, 4))
            enlarge_triangles(&luck, target, &made.draws[i]);
        else if (seed % 3 == 0)
            stack_pieces(&luck, &made.draws[i]);
        model_render(target, &made.draws[i]);
    }
    return made;
}

// Drawing and comparing

static file_contents compile_variant(rig *bench, shale_stage stage, const char *point,
                                     const char *action) {
    const char *text =
        arena_format(&bench->memory, "#version 450\n#define POINT %s\n#define ACTION %s\n%s", point,
                     action, stage == SHALE_STAGE_VERTEX ? VERTEX_SHADER : PIXEL_SHADER);
    return rig_spirv(bench, stage, (shader_text){.glsl = text});
}

static size_t open_devices(device devices[MOST_DEVICES]) {
    size_t count = 0;
    for (shale_device_desc desc; device_variant(count, &desc);)
        devices[count++].bench = rig_open(&desc);
    for (int i = 0; i < MODEL_SHADERS + 2; i++) {
        int clips = i - MODEL_SHADERS;
        file_contents code =
            clips < 0 ? compile_variant(devices->bench, SHALE_STAGE_FRAGMENT,
                                        PIXEL_VARIANTS[i].point, PIXEL_VARIANTS[i].action)
                      : compile_variant(devices->bench, SHALE_STAGE_VERTEX, "",
                                        clips ? "gl_ClipDistance[0] = rest.z" : "");
        for (device *on = devices; on < devices + count; on++)
            rig_require(on->bench,
                        shale_module_create(
                            on->bench->device, &(shale_module_desc){"test", code.bytes, code.size},
                            clips < 0 ? &on->pixel[i] : &on->vertex[clips], &on->bench->error));
    }
    return count;
}

static void record_draw(const device *on, const model_draw *draw) {
    shale_pipeline_desc pipeline = {.state = draw->state};
    pipeline.shaders[SHALE_STAGE_VERTEX].module = on->vertex[draw->clips];
    pipeline.shaders[SHALE_STAGE_FRAGMENT].module = on->pixel[draw->shader];
    shale_draw_desc piece = {rig_pipeline(on->bench, &pipeline),
                             .vertex_buffers = {{rig_buffer(on->bench, draw->vertices,
                                                            draw->count * sizeof(model_vertex))}},
                             .viewports = {draw->viewport}, .scissors = {draw->scissor}};
    for (; piece.first < draw->count; piece.first += piece.count) {
        piece.count = MIN(next_piece(piece.count), draw->count - piece.first);
        shale_draw(on->bench->commands, &piece);
    }
}

static float decode_channel(shale_format format, const void *texels, size_t i) {
    if (format == SHALE_FORMAT_RGBA32F)
        return ((const float *)texels)[i];
    uint8_t code = ((const uint8_t *)texels)[i];
    return format == SHALE_FORMAT_RGBA8 ? (float)code / 255 : (float)(int8_t)code / 127;
}

static model_sample decode_sample(const random_pass *made, const void *const images[3], size_t i) {
    model_sample got = {.stencil = made->target.texels[i].stencil};
    for (int c = 0; c < 4; c++) {
        got.colors[0][c] = decode_channel(made->target.format, images[0], 4 * i + c);
        got.colors[1][c] = decode_channel(SHALE_FORMAT_RGBA32F, images[1], 4 * i + c);
    }
    uint64_t texel = 0;
    size_t bytes = shale_format_describe(made->depth.format)->bytes;
    memcpy(&texel, (const char *)images[2] + i * bytes, bytes);
    got.depth =
        made->depth.bits == 32 ? float_from_bits((uint32_t)texel) : (float)(texel & 0xFFFFFF);
    if (made->depth.has_stencil)
        got.stencil = (uint8_t)(texel >> made->depth.bits);
    return got;
}

// The model does not flush, and its NaNs are not canonical.
static bool same_float(float got, float want) {
    return float_bits(got) == (isnan(want) ? 0x7FC00000 : float_bits(want)) ||
           (fabsf(want) < 1e-30f && fabsf(got) < 1e-30f && want != 0);
}

static void compare_samples(const random_pass *made, const void *const images[3],
                            const char *name) {
    const model_target *target = &made->target;
    for (size_t i = 0; i < (size_t)target->width * target->height * target->samples; i++) {
        model_sample got = decode_sample(made, images, i), want = target->texels[i];
        for (int word = 0; word < 10; word++) {
            float a = word < 8    ? got.colors[word / 4][word % 4]
                      : word == 8 ? got.depth
                                  : (float)got.stencil;
            float b = word < 8    ? want.colors[word / 4][word % 4]
                      : word == 8 ? want.depth
                                  : (float)want.stencil;
            if (!same_float(a, b)) {
                cr_expect_fail("%s: word %d of sample %zu at (%zu, %zu) is %.9g, not %.9g", name,
                               word, i / target->width / target->height, i % target->width,
                               i / target->width % target->height, a, b);
                return;
            }
        }
    }
}

static void *take_texels(const device *on, shale_image *image) {
    shale_region all = {image};
    void *texels = malloc(shale_region_bytes(&all));
    rig_require(on->bench,
                shale_image_read(&all, texels, shale_region_bytes(&all), &on->bench->error));
    shale_image_destroy(image);
    return texels;
}

static void compare_means(const model_target *target, int color, const void *texels,
                          const char *name) {
    const shale_format format = color ? SHALE_FORMAT_RGBA32F : target->format;
    const size_t pixels = (size_t)target->width * target->height;
    for (size_t i = 0; i < 4 * pixels; i++) {
        float sum = -0.0f, got = decode_channel(format, texels, i);
        for (int sample = 0; sample < target->samples; sample++)
            sum += target->texels[sample * pixels + i / 4].colors[color][i % 4];
        float want = sum / (float)target->samples,
              largest = format == SHALE_FORMAT_RGBA8 ? 255 : 127;
        if (format != SHALE_FORMAT_RGBA32F)
            want = (float)lrintf(want * largest) / largest;
        if (!same_float(got, want)) {
            cr_expect_fail("%s: word %zu of mean %d is %.9g, not %.9g", name, i, color, got, want);
            return;
        }
    }
}

static void record_passes(const device *on, const random_pass *made, shale_pass_desc pass) {
    shale_begin_pass(on->bench->commands, &pass);
    for (uint32_t i = 0; i < made->draw_count; i++) {
        if (i == made->first_part) {
            shale_end_pass(on->bench->commands);
            pass.colors[0].clear = pass.colors[1].clear = false;
            pass.depth = (shale_depth_target){pass.depth.view};
            shale_begin_pass(on->bench->commands, &pass);
        }
        record_draw(on, &made->draws[i]);
    }
    shale_end_pass(on->bench->commands);
}

static void check_pass(const device *on, const random_pass *made, const char *name) {
    const model_target *target = &made->target;
    const shale_format formats[] = {target->format, SHALE_FORMAT_RGBA32F, made->depth.format};
    shale_image *images[3], *means[2] = {0};
    for (int i = 0; i < 3; i++) {
        shale_image_desc desc = {.format = formats[i], .size = {target->width, target->height}};
        if (i < 2 && target->samples > 1)
            means[i] = rig_image(on->bench, &desc, NULL);
        desc.samples = target->samples;
        images[i] = rig_image(on->bench, &desc, NULL);
    }
    record_passes(
        on, made,
        (shale_pass_desc){.colors = {{{images[0]}, true, {{0, 1, 0, 1}}, {means[0]}},
                                     {{images[1]}, made->clears_second, .resolve = {means[1]}}},
                          .depth = {{images[2]}, true, true, 0.75f, 2}});
    rig_submit(on->bench);

    void *texels[3];
    for (int i = 0; i < 3; i++)
        texels[i] = take_texels(on, images[i]);
    compare_samples(made, (const void *const *)texels, name);
    for (int i = 0; i < 3; i++)
        free(texels[i]);
    for (int i = 0; i < 2 && means[i]; i++) {
        void *resolved = take_texels(on, means[i]);
        compare_means(target, i, resolved, name);
        free(resolved);
    }
}

static void check_seeds(long usual, bool fills_blocks) {
    const char *asked = getenv("SHALE_RASTER_SEEDS");
    device devices[MOST_DEVICES];
    size_t count = open_devices(devices);
    for (long seed = 1; seed <= (asked ? strtol(asked, NULL, 10) : usual); seed++) {
        arena memory = {&devices->bench->on_failure};
        random_pass made = make_pass((uint64_t)seed, fills_blocks, &memory);
        for (size_t i = 0; i < count; i++)
            check_pass(&devices[i], &made, arena_format(&memory, "seed %ld, device %zu", seed, i));
        arena_free(&memory);
    }
    for (size_t i = 0; i < count; i++)
        rig_close(devices[i].bench);
}

Test(random_passes, match_the_model) {
    check_seeds(SEEDS, false);
}

// Such blocks are held once, until something makes their samples differ.
Test(random_passes, that_fill_blocks_of_samples_match_the_model) {
    check_seeds(BLOCK_SEEDS, true);
}
