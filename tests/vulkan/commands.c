// The API's commands give the same bytes on both back ends.
#include "both.h"

#include <stdlib.h>

// Records work whose result is the level of the image that it returns.
typedef shale_region scenario(rig *bench);

static shale_image *blank(rig *bench, shale_format format, uint32_t width, uint32_t height,
                          uint32_t samples) {
    return rig_image(
        bench, &(shale_image_desc){.format = format, .size = {width, height}, .samples = samples},
        NULL);
}

static shale_image *noise(rig *bench, shale_format format, uint32_t layers) {
    return random_image(
        bench, format,
        &(shale_image_desc){.format = format, .size = {12, 8}, .layers = layers, .levels = 3});
}

static shale_region copies_and_clears(rig *bench) {
    shale_image *from = noise(bench, SHALE_FORMAT_R32U, 2),
                *to = noise(bench, SHALE_FORMAT_RGBA8, 3);
    shale_clear_image(bench->commands, &(shale_region){to, .layer = 2},
                      &(shale_color){{1, 0, 1, 0}});
    shale_copy_image(bench->commands, &(shale_region){from, .level = 1},
                     &(shale_region){to, .layer = 1, .offset = {3, 2}});
    shale_clear_image(bench->commands, &(shale_region){to, .offset = {4, 4}, .size = {2, 3}},
                      &(shale_color){{0, 1, 1, 1}});
    return (shale_region){to};
}

static shale_region through_buffers(rig *bench) {
    shale_image *from = noise(bench, SHALE_FORMAT_RG8, 1),
                *to = blank(bench, SHALE_FORMAT_RGBA8, 10, 8, 1);
    shale_buffer *first = rig_buffer(bench, NULL, 256), *second = rig_buffer(bench, NULL, 400);
    shale_fill_buffer(bench->commands, &(shale_buffer_range){second, 8}, 0x01020304);
    shale_copy_image_to_buffer(bench->commands, &(shale_region){from},
                               &(shale_buffer_range){first, 16});
    shale_copy_buffer(bench->commands, &(shale_buffer_range){first},
                      &(shale_buffer_range){second, 21});
    shale_copy_buffer_to_image(bench->commands, &(shale_buffer_range){second, 2},
                               &(shale_region){to});
    return (shale_region){to};
}

static shale_region flipped_blit(rig *bench) {
    shale_image *to = blank(bench, SHALE_FORMAT_BGRA8, 26, 16, 1);
    shale_blit_image(bench->commands, &(shale_blit_desc){{noise(bench, SHALE_FORMAT_RGBA16, 1)},
                                                         {to, .offset = {2}},
                                                         .flip = {true}});
    return (shale_region){to};
}

static shale_region mips_of_compressed_texels(rig *bench) {
    shale_image *to = noise(bench, SHALE_FORMAT_RGBA8, 2);
    shale_blit_image(
        bench->commands,
        &(shale_blit_desc){{noise(bench, SHALE_FORMAT_BC7, 2)}, {to}, SHALE_FILTER_NEAREST});
    shale_generate_mips(bench->commands, to);
    return (shale_region){to, .level = 2};
}

static shale_region depth_with_stencil(rig *bench) {
    shale_image *both = noise(bench, SHALE_FORMAT_D24S8, 2);
    shale_clear_image(bench->commands, &(shale_region){both, SHALE_ASPECT_STENCIL, .layer = 1},
                      &(shale_color){.u32 = {0, 77}});
    return (shale_region){both};
}

static shale_region wrapped_memory_and_storage(rig *bench) {
    static const char shader[] =
        "#version 450\n"
        "layout(local_size_x = 4) in;\n"
        "layout(constant_id = 3) const uint scale = 1;\n"
        "layout(set = 1, binding = 2, r32ui) uniform uimage2D target;\n"
        "layout(binding = 0) uniform usamplerBuffer table;\n"
        "layout(push_constant) uniform Pushed { uint base, absent; };\n"
        "void main() {\n"
        "    ivec2 at = ivec2(gl_GlobalInvocationID);\n"
        "    imageAtomicAdd(target, at, base + absent + scale * texelFetch(table, at.x).y);\n"
        "}\n";
    uint32_t seed = 9, base = 1000;
    shale_buffer *table;
    rig_require(bench,
                shale_buffer_create(
                    bench->device,
                    &(shale_buffer_desc){.size = 32, .memory = random_bytes(bench, &seed, 32)},
                    &table, &bench->error));
    shale_image *target = rig_image(bench,
                                    &(shale_image_desc){.format = SHALE_FORMAT_R32U,
                                                        .size = {8, 3},
                                                        .memory = random_bytes(bench, &seed, 120),
                                                        .row_pitch = 40},
                                    NULL);
    const shale_binding bindings[] = {{1, 2, .view = {target}},
                                      {.buffer = {table}, .texel_format = SHALE_FORMAT_RGBA8U}};
    shale_dispatch(
        bench->commands,
        &(shale_dispatch_desc){
            rig_compute_pipeline(bench, (shader_text){.glsl = shader,
                                                      .constants = &(shale_specialization){3, 7},
                                                      .constant_count = 1}),
            {bindings, COUNT_OF(bindings), &base, sizeof base},
            .indirect = {rig_buffer(bench, (uint32_t[]){2, 3, 1}, 12)}});
    return (shale_region){target};
}

static shale_pipeline *triangle_pipeline(rig *bench) {
    static const char vertex[] =
        "#version 450\n"
        "layout(location = 0) in vec3 position;\n"
        "layout(location = 1) in vec4 tint;\n"
        "layout(location = 0) out vec4 color;\n"
        "void main() {\n"
        "    gl_Position = vec4(position.xy * (1 - 0.25 * gl_InstanceIndex), position.z, 1);\n"
        "    color = tint;\n"
        "}\n";
    static const char fragment[] = "#version 450\n"
                                   "layout(location = 0) in vec4 color;\n"
                                   "layout(location = 0) out vec4 target;\n"
                                   "void main() { target = color; }\n";
    const shale_blend_equation over = {SHALE_FACTOR_SRC_ALPHA,
                                       SHALE_FACTOR_ONE_MINUS_CONSTANT_COLOR};
    const shale_stencil_face twice = {SHALE_COMPARE_GREATER,
                                      .on_pass = SHALE_STENCIL_INCREMENT_AND_CLAMP, .reference = 3};
    return rig_pipeline(
        bench,
        &(shale_pipeline_desc){
            .shaders[SHALE_STAGE_VERTEX] =
                rig_shader(bench, SHALE_STAGE_VERTEX, (shader_text){.glsl = vertex}),
            .shaders[SHALE_STAGE_FRAGMENT] =
                rig_shader(bench, SHALE_STAGE_FRAGMENT, (shader_text){.glsl = fragment}),
            .state = {.input = {.attribute_count = 2,
                                .attributes = {{0, 0, SHALE_FORMAT_RGB32F},
                                               {1, 3, SHALE_FORMAT_RGBA8, 4, 8, true}}},
                      .raster.cull = SHALE_CULL_BACK,
                      .depth = {true, true, SHALE_COMPARE_LESS_EQUAL},
                      .stencil = {true, twice, twice},
                      .blend = {{{true, over, over, SHALE_MASK_G}}, {0.25f, 0.5f, 0.75f, 0.5f}}}});
}

static shale_region draw_triangles(rig *bench, uint32_t samples, shale_scissor scissor) {
    static const float positions[] = {-1, -1, 0.5f,  -0.5f, 1, 0.5f,  1,    0.25f, 0.5f,
                                      1,  -1, 0.75f, -1,    0, 0.75f, 0.5f, 1,     0.75f};
    static const uint16_t indices[] = {0, 1, 2, 3, 4, 5, 5, 4, 3};
    uint32_t seed = 5;
    shale_image *resolved = blank(bench, SHALE_FORMAT_RGBA8, 32, 32, 1);
    shale_image *target =
        samples > 1 ? blank(bench, SHALE_FORMAT_RGBA8, 32, 32, samples) : resolved;
    shale_begin_pass(
        bench->commands,
        &(shale_pass_desc){
            .colors = {{{target}, true, {{0.2f, 0.4f, 0.6f, 1}}, {samples > 1 ? resolved : NULL}}},
            .depth = {{blank(bench, SHALE_FORMAT_D32FS8, 32, 32, samples)}, true, true, 1, 1}});
    shale_draw(
        bench->commands,
        &(shale_draw_desc){
            triangle_pipeline(bench),
            .vertex_buffers = {{rig_buffer(bench, positions, sizeof positions)},
                               [3] = {rig_buffer(bench, random_bytes(bench, &seed, 32), 32)}},
            .index_buffer = {rig_buffer(bench, indices, sizeof indices)},
            .index_type = SHALE_INDEX_UINT16, .count = COUNT_OF(indices), .instances = 3,
            .scissors = {scissor}});
    shale_end_pass(bench->commands);
    return (shale_region){resolved};
}

static shale_region scissored_draw(rig *bench) {
    return draw_triangles(bench, 1, (shale_scissor){true, -4, 3, 30, 100});
}

// With a scissor too, lavapipe 22 covers samples of the row above it.
static shale_region multisampled_draw(rig *bench) {
    return draw_triangles(bench, 4, (shale_scissor){0});
}

#define SCENARIO(name, tolerance) \
    { #name, name, tolerance }

Test(commands, both_back_ends_give_the_same_bytes) {
    static const struct {
        const char *name;
        scenario *record;
        int tolerance; // where each side rounds in its own way
    } scenarios[] = {
        SCENARIO(copies_and_clears, 0),  SCENARIO(through_buffers, 0),
        SCENARIO(flipped_blit, 1),       SCENARIO(mips_of_compressed_texels, 0),
        SCENARIO(depth_with_stencil, 0), SCENARIO(wrapped_memory_and_storage, 0),
        SCENARIO(scissored_draw, 2),     SCENARIO(multisampled_draw, 2),
    };
    rig *sides[SIDES] = {open_side(OURS), open_side(THEIRS)};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        const uint8_t *bytes[SIDES];
        size_t size = 0, at = 0;
        for (int side = 0; side < SIDES; side++) {
            shale_region result = scenarios[i].record(sides[side]);
            rig_submit(sides[side]);
            bytes[side] = rig_read_region(sides[side], &result);
            size = shale_region_bytes(&result);
        }
        while (at + 1 < size && abs(bytes[OURS][at] - bytes[THEIRS][at]) <= scenarios[i].tolerance)
            at++;
        cr_expect_leq(abs(bytes[OURS][at] - bytes[THEIRS][at]), scenarios[i].tolerance,
                      "%s: byte %zu is %d, and lavapipe's %d", scenarios[i].name, at,
                      bytes[OURS][at], bytes[THEIRS][at]);
    }
    rig_close(sides[OURS]);
    rig_close(sides[THEIRS]);
}

Test(commands, what_a_driver_lacks_is_named) {
    shale_device *device;
    shale_error error;
    cr_expect_eq(shale_device_create(&(shale_device_desc){"vulkan:no such card"}, &device, &error),
                 SHALE_UNSUPPORTED);
    cr_expect(strstr(error.message, "'no such card'") && strstr(error.message, "llvmpipe"), "%s",
              error.message);

    // No driver has subgroups this wide in software.
    shale_device_desc desc = device_of(THEIRS);
    desc.wave_size = 64;
    cr_expect_eq(
        try_compute(&(compute_job){{.glsl = "#version 450\nvoid main() {}"}, .device = desc},
                    &error),
        SHALE_UNSUPPORTED);
    cr_expect(strstr(error.message, "lacks subgroups of 64 lanes"), "%s", error.message);
}

// The driver's recording is kept from one submission to the next, but not once the list has grown.
Test(commands, submitted_again_see_what_has_changed) {
    rig *bench = open_side(THEIRS);
    uint32_t words[2] = {0}, texel = 0;
    shale_binding binding = {0};
    shale_image *wrapped;
    rig_require(bench,
                shale_buffer_create(bench->device,
                                    &(shale_buffer_desc){.size = sizeof words, .memory = words},
                                    &binding.buffer.buffer, &bench->error));
    rig_require(bench, shale_image_create(bench->device,
                                          &(shale_image_desc){.format = SHALE_FORMAT_R32U,
                                                              .size = {1, 1},
                                                              .memory = &texel},
                                          &wrapped, &bench->error));
    const shale_dispatch_desc add = {
        .pipeline = rig_compute_pipeline(
            bench, (shader_text){"RWStructuredBuffer<uint> words; [numthreads(1, 1, 1)]"
                                 "void main() { words[0] += words[1]; }"}),
        .arguments = {&binding, 1},
        .groups = {1, 1, 1}};
    static const uint32_t sums[] = {1, 3, 6, 14, 24, 30, 37};
    for (uint32_t i = 0; i < COUNT_OF(sums); i++) {
        if (i == 0 || i == 3)
            shale_dispatch(bench->commands, &add);
        if (i == 5) {
            shale_commands_reset(bench->commands);
            shale_copy_image_to_buffer(bench->commands, &(shale_region){wrapped},
                                       &(shale_buffer_range){binding.buffer.buffer, sizeof *words});
            shale_dispatch(bench->commands, &add);
        }
        texel = words[1] = i + 1;
        rig_require(bench, shale_commands_submit(bench->commands, &bench->error));
        cr_expect_eq(words[0], sums[i], "submission %u gives %u", i, words[0]);
    }
    rig_close(bench);
}
