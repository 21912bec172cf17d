// Acceleration structures: what they are made of, when they change, and what is refused.
#include "expect.h"

// The ray goes down from (1, 1, 10). It reaches the structure by the address in the first words.
static const shader_text DISTANCE = {
    .glsl = "#version 460\n#extension GL_EXT_ray_query : require\n"
            "layout(binding = 0) buffer B { uvec2 address; uint t; };"
            "void main() { rayQueryEXT q;"
            "rayQueryInitializeEXT(q, accelerationStructureEXT(address), 0, 255, vec3(1, 1, 10), 0,"
            "vec3(0, 0, -1), 99); while (rayQueryProceedEXT(q)) {}"
            "t = uint(rayQueryGetIntersectionTEXT(q, true)); }",
    .target = "1.4"};

static const float TRIANGLE[] = {0, 0, 0, 4, 0, 0, 0, 4, 0};

// Submits what has been recorded first.
static uint32_t distance_to(rig *bench, const shale_structure *top) {
    uint64_t words[2] = {shale_structure_address(top)};
    shale_binding binding = {.buffer = {rig_buffer(bench, words, sizeof words)}};
    shale_dispatch(
        bench->commands,
        &(shale_dispatch_desc){rig_compute_pipeline(bench, DISTANCE), {&binding, 1}, {1, 1, 1}});
    rig_submit(bench);
    return ((const uint32_t *)rig_read_buffer(bench, binding.buffer.buffer))[2];
}

static shale_structure *instance_of(rig *bench, shale_structure *shape) {
    return rig_structure(bench, &(shale_structure_desc){.instances = &(shale_instance){shape}, 1});
}

Test(structures, vertices_may_have_any_format_indices_and_transform) {
    rig *bench = rig_open(NULL);
    const uint16_t halves[] = {0, 0, 0x4000, 0x7777, 0x4400, 0, 0x4000, 0x7777, 0, 0x4400, 0x4000};
    const int8_t codes[] = {99, 99, -128, -128, 127, -127, -127, 127};
    const uint8_t indices[] = {1, 2, 3};
    const float stretch[12] = {2, 0, 0, 2, 0, 2, 0, 2, 0, 0, 1, 7};
    const shale_geometry geometries[] = {
        {{rig_buffer(bench, halves, sizeof halves)}, SHALE_FORMAT_RGBA16F},
        {{rig_buffer(bench, codes, sizeof codes)},
         SHALE_FORMAT_RG8_SNORM,
         {rig_buffer(bench, indices, sizeof indices)},
         SHALE_INDEX_UINT8,
         {rig_buffer(bench, stretch, sizeof stretch)}},
    };
    const uint32_t wanted[] = {8, 3};
    for (size_t i = 0; i < COUNT_OF(geometries); i++) {
        shale_structure *shape =
            rig_structure(bench, &(shale_structure_desc){"", &geometries[i], 1});
        cr_expect_eq(distance_to(bench, instance_of(bench, shape)), wanted[i]);
    }
    rig_close(bench);
}

Test(structures, they_change_only_when_they_are_built_and_outlast_their_parts) {
    rig *bench = rig_open(NULL);
    const float lift[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1};
    shale_geometry geometry = {{rig_buffer(bench, TRIANGLE, sizeof TRIANGLE)}};
    shale_buffer *transforms = rig_buffer(bench, lift, sizeof lift);
    shale_structure *shape =
        rig_structure(bench, &(shale_structure_desc){"", &geometry, 1, .updatable = true});
    shale_structure *top = rig_structure(
        bench, &(shale_structure_desc){.instances = &(shale_instance){shape}, 1, {transforms}});
    for (size_t z = 2; z < COUNT_OF(TRIANGLE); z += 3)
        shale_buffer_write(geometry.vertices.buffer, z * sizeof(float), &(float){2}, 4, NULL);
    shale_buffer_write(transforms, 11 * sizeof(float), &(float){5}, 4, NULL);
    shale_buffer_destroy(geometry.vertices.buffer);
    shale_buffer_destroy(transforms);
    cr_expect_eq(distance_to(bench, top), 9);
    shale_build_structure(bench->commands, top);
    cr_expect_eq(distance_to(bench, top), 5);
    shale_update_structure(bench->commands, shape);
    shale_structure_destroy(shape);
    shale_build_structure(bench->commands, top);
    cr_expect_eq(distance_to(bench, top), 3);
    cr_expect_eq(distance_to(bench, NULL), 99);
    rig_close(bench);
}

Test(structures, compact_ones_are_smaller_and_can_still_be_updated) {
    enum { COPIES = 100 };
    rig *bench = rig_open(NULL);
    float corners[COPIES][COUNT_OF(TRIANGLE)];
    for (size_t i = 0; i < COPIES * COUNT_OF(TRIANGLE); i++)
        corners[i / 9][i % 9] = i % 3 == 2 ? 2 - (float)(i - i % 9) : TRIANGLE[i % 9];
    shale_geometry geometry = {{rig_buffer(bench, corners, sizeof corners)}};
    shale_structure_desc desc = {"s", &geometry, 1, .updatable = true};
    uint64_t roomy = shale_structure_bytes(rig_structure(bench, &desc));
    desc.compact = true;
    shale_structure *shape = rig_structure(bench, &desc);
    cr_expect(shale_structure_bytes(shape) > sizeof corners &&
              shale_structure_bytes(shape) < roomy);
    shale_structure *top = rig_structure(
        bench, &(shale_structure_desc){
                   .instances = &(shale_instance){shape}, 1, .updatable = true, .compact = true});
    cr_expect_eq(distance_to(bench, top), 8);
    shale_buffer_write(geometry.vertices.buffer, sizeof *corners, TRIANGLE, sizeof TRIANGLE, NULL);
    shale_buffer_write(geometry.vertices.buffer, 0, TRIANGLE, sizeof TRIANGLE, NULL);
    shale_update_structure(bench->commands, shape);
    shale_update_structure(bench->commands, top);
    cr_expect_eq(distance_to(bench, top), 10);
    shale_build_structure(bench->commands, shape);
    expect_mistake(bench, "is compact, so it cannot be built again");
    rig_close(bench);
}

Test(structures, mistakes_are_named) {
    rig *bench = rig_open(NULL);
    shale_buffer_range corners = {rig_buffer(bench, TRIANGLE, sizeof TRIANGLE)};
    shale_structure *shape =
        rig_structure(bench, &(shale_structure_desc){"s", &(shale_geometry){corners}, 1});
    shale_structure *top = instance_of(bench, shape);
    const struct {
        shale_structure_desc desc;
        const char *wanted;
    } cases[] = {
        {{"a", &(shale_geometry){.count = 1}, 1},
         "structure \"a\": geometry 0 needs vertices or boxes"},
        {{"", (shale_geometry[]){{corners}, {.boxes = corners}}, 2},
         "1 has boxes, unlike the first"},
        {{"", &(shale_geometry){corners, SHALE_FORMAT_R32U}, 1}, "cannot have vertices of r32u"},
        {{"", &(shale_geometry){corners, .count = 2}, 1}, "a count of 2, but its buffers hold 1"},
        {{"", &(shale_geometry){corners, .transform = corners}, 1}, "it needs 48 bytes"},
        {{"", NULL, 1}, "no pointer"},
        {{"", &(shale_geometry){corners}, 1, &(shale_instance){shape}, 1}, "not both"},
        {{.instances = &(shale_instance){top}, 1}, "needs a structure of triangles or boxes"},
        {{.instances = &(shale_instance){shape, .id = 1 << 24}, 1}, "over the limit"},
        {{.instances = &(shale_instance){shape, .flags = 12}, 1}, "contradict"},
        {{.instances = &(shale_instance){shape}, 1, .transforms = corners}, "it needs 48 bytes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shale_structure *made;
        expect_refusal(shale_structure_create(bench->device, &cases[i].desc, &made, &bench->error),
                       &bench->error, cases[i].wanted);
    }
    shale_update_structure(bench->commands, shape);
    expect_mistake(bench, "structure \"s\" was not created as updatable");
    shale_pipeline *tracer = rig_compute_pipeline(
        bench,
        (shader_text){"RaytracingAccelerationStructure world; [numthreads(1, 1, 1)] void main() {"
                      "RayQuery<0> q; q.TraceRayInline(world, 0, 1, (RayDesc)0); }"});
    shale_dispatch(bench->commands,
                   &(shale_dispatch_desc){tracer, {&(shale_binding){.structure = shape}, 1}});
    expect_mistake(bench, "('world') needs a structure of instances");
    rig_close(bench);
}
