// Descriptor heaps, buffer addresses and views, as the C API gives them.
#include "support/support.h"

static uint64_t address_of(rig *bench, shale_buffer *buffer) {
    uint64_t address;
    rig_require(bench, shale_buffer_address(buffer, &address, &bench->error));
    return address;
}

Test(bindless, an_address_lasts_as_long_as_its_buffer) {
    rig *bench = rig_open(NULL);
    shale_buffer *source = rig_buffer(bench, &(uint32_t){7}, 4), *sum = rig_buffer(bench, NULL, 4);
    uint64_t addresses[] = {address_of(bench, source), address_of(bench, sum)};
    cr_expect(addresses[0] && addresses[0] != addresses[1]);
    cr_expect_eq(address_of(bench, source), addresses[0]);
    shale_pipeline *add = rig_compute_pipeline(
        bench,
        (shader_text){"struct P { vk::BufferPointer<uint> from, to; }; [[vk::push_constant]] P p;"
                      "[numthreads(1, 1, 1)] void main() { p.to.Get() += p.from.Get() + 1; }"});
    shale_dispatch(bench->commands,
                   &(shale_dispatch_desc){add, {NULL, 0, addresses, sizeof addresses}, {1, 1, 1}});
    rig_require(bench, shale_commands_submit(bench->commands, &bench->error));
    shale_buffer_destroy(source);
    rig_submit(bench);
    cr_expect_eq(*(uint32_t *)rig_read_buffer(bench, sum), 7 + 1 + 0 + 1);
    rig_close(bench);
}

// The stages have the heap at different bindings, and the pixel shader has a buffer at the other's.
Test(bindless, each_view_draws_its_layer_from_one_heap) {
    static const char source[] =
        "cbuffer own { float added; };"
        "float4 vs(uint i : SV_VertexID, uint view : SV_ViewID, out float v : V) : SV_Position {"
        "  StructuredBuffer<float> b = ResourceDescriptorHeap[view]; v = b[0];"
        "  return float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1); }"
        "float ps(nointerpolation float v : V, uint view : SV_ViewID) : SV_Target {"
        "  Texture2D<float> t = ResourceDescriptorHeap[2];"
        "  return v + t[(uint2)0] * view + added; }";
    rig *bench = rig_open(NULL);
    shale_pipeline_desc desc = {0};
    desc.shaders[SHALE_STAGE_VERTEX] =
        rig_shader(bench, SHALE_STAGE_VERTEX,
                   (shader_text){source, .entry = "vs", .flags = "-fvk-bind-resource-heap 0 0"});
    desc.shaders[SHALE_STAGE_FRAGMENT] =
        rig_shader(bench, SHALE_STAGE_FRAGMENT, (shader_text){source, .entry = "ps"});
    shale_image_desc shape = {.format = SHALE_FORMAT_R32F, .size = {1, 1}};
    const shale_binding bindings[] = {
        {.buffer = {rig_buffer(bench, &(float){100}, 4)}},
        {SHALE_RESOURCE_HEAP, .element = 1, {rig_buffer(bench, &(float){2}, 4)}},
        {SHALE_RESOURCE_HEAP, .element = 2, .view = {rig_image(bench, &shape, &(float){10})}},
    };
    shape.layers = 3;
    shale_image *target = rig_image(bench, &shape, NULL);
    shale_draw_desc draw = {rig_pipeline(bench, &desc), {bindings, 3}, .count = 3};
    shale_begin_pass(bench->commands, &(shale_pass_desc){.colors[0] = {{target}}, .views = 2});
    shale_draw(bench->commands, &draw);
    shale_end_pass(bench->commands);
    rig_submit(bench);
    cr_expect_arr_eq(rig_read_image(bench, target), ((float[]){100, 112, 0}), sizeof(float[3]));

    draw.arguments.binding_count = 1;
    shale_begin_pass(bench->commands, &(shale_pass_desc){.colors[0] = {{target}}});
    shale_draw(bench->commands, &draw);
    cr_expect_eq(shale_commands_check(bench->commands, &bench->error), SHALE_INVALID);
    cr_expect(strstr(bench->error.message, "SHALE_RESOURCE_HEAP"), "%s", bench->error.message);
    shale_commands_reset(bench->commands);
    shale_begin_pass(bench->commands, &(shale_pass_desc){.colors[0] = {{target}}, .views = 4});
    cr_expect_eq(shale_commands_check(bench->commands, &bench->error), SHALE_INVALID);
    rig_close(bench);
}
