// SPIR-V: loaded, and then run in a pipeline that has stock shaders for its other stages, with a
// small resource for each that it declares.
#include "diagnostics/stage.h"
#include "fuzz/targets/targets.h"

#include <stdlib.h>

enum { MOST_ENTRY_POINTS = 3, SIDE = 8, CUBE_FACES = 6, BUFFER_WORDS = 128, VERTICES = 6 };

static const char STOCK_SOURCE[] =
    "struct vertex { float4 at : SV_Position; float4 a : A; float4 b : B; };"
    "struct levels { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };"
    "vertex vs(uint id : SV_VertexID) {"
    "    float4 at = float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0.5, 1);"
    "    return (vertex)float4x3(at, at, at);"
    "}"
    "levels patch() { return (levels)2; }"
    "[domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")]"
    "[outputcontrolpoints(3)] [patchconstantfunc(\"patch\")]"
    "vertex hs(InputPatch<vertex, 3> corners, uint id : SV_OutputControlPointID) {"
    "    return corners[id];"
    "}"
    "[domain(\"tri\")] float4 ds(levels unused, float3 at : SV_DomainLocation) : SV_Position {"
    "    return float4(at, 1);"
    "}"
    "[outputtopology(\"triangle\")] [numthreads(3, 1, 1)]"
    "void ms(uint id : SV_GroupIndex, out vertices vertex v[3], out indices uint3 t[1]) {"
    "    SetMeshOutputCounts(3, 1); v[id] = vs(id); t[0] = uint3(0, 1, 2);"
    "}"
    "float4 ps(float4 a : A) : SV_Target { return a; }";

static shale_module *make_module(fuzz_case *test, const shale_module_desc *code) {
    shale_module *module;
    REQUIRE(test, shale_module_create(test->device, code, &module, &error));
    DESTROY_LATER(test, module, shale_module_destroy);
    return module;
}

static shale_module *stock_module(fuzz_case *test, shale_stage stage) {
    static const char *const arguments[SHALE_STAGE_END][3] = {
        {"-Tvs_6_0", "-Evs"},
        {"-Ths_6_0", "-Ehs"},
        {"-Tds_6_0", "-Eds"},
        [SHALE_STAGE_FRAGMENT] = {"-Tps_6_0", "-Eps"},
        [SHALE_STAGE_MESH] = {"-Tms_6_5", "-Ems", "-fspv-target-env=vulkan1.2"},
    };
    static shale_compilation *compiled[SHALE_STAGE_END];
    shale_compile_desc desc = {"stock.hlsl", STOCK_SOURCE, 0, arguments[stage],
                               arguments[stage][2] ? 3 : 2};
    if (!compiled[stage])
        REQUIRE(test, shale_compile(&desc, &compiled[stage], &error));
    return make_module(test, &(shale_module_desc){desc.path, compiled[stage]->words,
                                                  compiled[stage]->word_count * sizeof(uint32_t)});
}

// Small integers, floats, and a few values at the ends of both.
static shale_buffer *make_buffer(fuzz_case *test) {
    static const uint32_t values[] = {1, 2, 0x3F800000, 0, 3, 0xBF000000, ~0u, 0x80000000, 33};
    uint32_t words[BUFFER_WORDS];
    for (size_t i = 0; i < BUFFER_WORDS; i++)
        words[i] = values[i % COUNT_OF(values)];
    shale_buffer *buffer;
    shale_buffer_desc desc = {.size = sizeof words, .data = words};
    REQUIRE(test, shale_buffer_create(test->device, &desc, &buffer, &error));
    DESTROY_LATER(test, buffer, shale_buffer_destroy);
    return buffer;
}

static shale_image *make_image(fuzz_case *test, shale_image_desc desc) {
    shale_image *image;
    REQUIRE(test, shale_image_create(test->device, &desc, &image, &error));
    DESTROY_LATER(test, image, shale_image_destroy);
    return image;
}

static shale_format texel_format(const shale_resource *resource) {
    return resource->texel_type.kind == SHALE_SCALAR_FLOAT ? SHALE_FORMAT_RGBA8 : SHALE_FORMAT_R32U;
}

static shale_image_desc image_for(const shale_resource *resource) {
    shale_image_desc desc = {.format = texel_format(resource), .size = {SIDE, SIDE}, .levels = 2};
    if (resource->shape == SHALE_SHAPE_1D) {
        desc.type = SHALE_IMAGE_1D;
        desc.size[1] = 1;
    } else if (resource->shape == SHALE_SHAPE_3D) {
        desc.type = SHALE_IMAGE_3D;
        desc.size[2] = 2;
    } else if (resource->shape == SHALE_SHAPE_CUBE || resource->layered) {
        desc.layers = CUBE_FACES;
    }
    if (resource->multisampled) {
        desc.samples = 4;
        desc.levels = 1;
    }
    return desc;
}

// Scenes fill a block by its reflection, so each part must lie within the size of what holds it.
static bool holds_its_parts(const shale_member *holder) {
    shale_numeric_type type = holder->type;
    if (!holder->member_count && type.kind != SHALE_SCALAR_NONE)
        return (uint64_t)(type.vectors - 1) * holder->vector_stride +
                   (uint64_t)(type.components - 1) * holder->component_stride + type.bits / 8 <=
               holder->size;
    if (holder->is_array && !holder->array_size)
        return true;
    for (uint32_t i = 0; i < holder->member_count; i++) {
        const shale_member *part = &holder->members[i];
        uint64_t start = holder->is_array
                             ? (uint64_t)(holder->array_size - 1) * holder->array_stride
                             : part->offset;
        if (start + part->size > holder->size || !holds_its_parts(part))
            return false;
    }
    return true;
}

// Every binding offers one of each kind of thing, as declarations of several kinds may share it.
static shale_arguments make_arguments(fuzz_case *test, const shale_entry_point *entry,
                                      shale_buffer *buffer) {
    static const uint32_t pushed[] = {2, 0x3F000000, 1, ~0u};
    ARRAY(shale_binding) bindings = {0};
    for (uint32_t i = 0; i < entry->resource_count; i++) {
        const shale_resource *resource = &entry->resources[i];
        if (!holds_its_parts(&resource->block))
            abort();
        shale_binding *binding = NULL;
        FOR_EACH (earlier, bindings)
            if (earlier->set == resource->set && earlier->binding == resource->binding)
                binding = earlier;
        if (!binding) {
            PUSH(test->memory, bindings,
                 {resource->set, resource->binding, 0, {buffer}, texel_format(resource)});
            binding = &LAST(bindings);
        }
        if (resource->shape != SHALE_SHAPE_NONE)
            binding->view.image = make_image(test, image_for(resource));
    }
    return (shale_arguments){bindings.items, (uint32_t)bindings.count, pushed, sizeof pushed};
}

static void add_other_stages(fuzz_case *test, shale_pipeline_desc *desc, shale_stage given) {
    bool tessellates = given == SHALE_STAGE_TESS_CONTROL || given == SHALE_STAGE_TESS_EVALUATION;
    bool needed[SHALE_STAGE_END] = {given < SHALE_STAGE_TASK,
                                    tessellates,
                                    tessellates,
                                    false,
                                    true,
                                    [SHALE_STAGE_MESH] = given == SHALE_STAGE_TASK};
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++)
        if (needed[stage] && stage != given)
            stage_in_pipeline(desc, stage)->module = stock_module(test, stage);
    shale_input_state *input = &desc->state.input;
    input->topology = tessellates ? SHALE_TOPOLOGY_PATCH_LIST : SHALE_TOPOLOGY_TRIANGLE_LIST;
    for (; input->attribute_count < 2; input->attribute_count++)
        input->attributes[input->attribute_count] =
            (shale_vertex_attribute){input->attribute_count, .format = SHALE_FORMAT_RGBA8_SNORM};
    desc->state.depth = (shale_depth_state){true, true, SHALE_COMPARE_ALWAYS};
}

static shale_pipeline *make_pipeline(fuzz_case *test, shale_module *module,
                                     const shale_entry_point *entry) {
    shale_pipeline_desc desc = {0};
    *stage_in_pipeline(&desc, entry->stage) = (shale_shader){module, entry->name};
    if (entry->stage != SHALE_STAGE_COMPUTE)
        add_other_stages(test, &desc, entry->stage);
    shale_pipeline *pipeline;
    shale_error error;
    shale_status status = shale_pipeline_create(test->device, &desc, &pipeline, &error);
    // Reflection does not say which primitives a geometry shader takes.
    while (status != SHALE_OK && strstr(error.message, "takes primitives") &&
           ++desc.state.input.topology < SHALE_TOPOLOGY_PATCH_LIST)
        status = shale_pipeline_create(test->device, &desc, &pipeline, &error);
    require_ok(test->memory, (place){0}, status, &error);
    DESTROY_LATER(test, pipeline, shale_pipeline_destroy);
    return pipeline;
}

static void record_draw(fuzz_case *test, shale_commands *commands, const shale_draw_desc *draw,
                        uint32_t samples) {
    shale_image_desc color = {
        .format = SHALE_FORMAT_RGBA8, .size = {SIDE, SIDE}, .layers = 2, .samples = samples};
    shale_image_desc depth = color;
    depth.format = SHALE_FORMAT_D24S8;
    shale_begin_pass(commands, &(shale_pass_desc){.colors[0].view.image = make_image(test, color),
                                                  .depth.view.image = make_image(test, depth)});
    shale_draw(commands, draw);
    shale_end_pass(commands);
}

static void run_entry_point(fuzz_case *test, shale_module *module, const shale_entry_point *entry) {
    shale_buffer *buffer = make_buffer(test);
    shale_arguments arguments = make_arguments(test, entry, buffer);
    shale_pipeline *pipeline = make_pipeline(test, module, entry);
    shale_commands *commands;
    REQUIRE(test, shale_commands_create(test->device, &commands, &error));
    DESTROY_LATER(test, commands, shale_commands_destroy);
    if (entry->stage == SHALE_STAGE_COMPUTE)
        shale_dispatch(commands, &(shale_dispatch_desc){pipeline, arguments, {2, 1, 1}});
    else
        record_draw(test, commands,
                    &(shale_draw_desc){pipeline,
                                       arguments,
                                       {{buffer}},
                                       .count = entry->stage < SHALE_STAGE_TASK ? VERTICES : 0,
                                       .groups = {2, 1, 1}},
                    entry->input_count % 2 ? 1 : 4);
    REQUIRE(test, shale_commands_submit(commands, &error));
}

static void ignore_print(void *user, const shale_invocation *printer, const char *text) {
    (void)user, (void)printer, (void)text;
}

// A few modules, picked by their size, run with checks and a trace, or else unoptimised.
static void vary_device(fuzz_case *test, size_t word_count) {
    enum { CHECKED, UNOPTIMISED, VARIANTS = 12 };
    static const shale_debug_desc debug = {
        .check = true, .focus = SHALE_FOCUS_PIXEL, .trace = true, .print = ignore_print};
    shale_device_desc desc = fuzz_device;
    if (word_count % VARIANTS == CHECKED)
        desc.debug = &debug;
    else if (word_count % VARIANTS == UNOPTIMISED)
        desc.no_optimize = true;
    else
        return;
    fuzz_use_new_device(test, &desc);
}

void fuzz_run_module(fuzz_case *test, const shale_module_desc *code) {
    vary_device(test, code->size / sizeof(uint32_t));
    shale_module *module = make_module(test, code);
    const shale_reflection *reflection = shale_module_reflect(module);
    for (uint32_t i = 0; i < MIN(reflection->entry_point_count, MOST_ENTRY_POINTS); i++)
        run_entry_point(test, module, &reflection->entry_points[i]);
}

void fuzz_spirv(fuzz_case *test) {
    file_contents code = test->input.contents;
    fuzz_run_module(test, &(shale_module_desc){test->input.path, code.bytes, code.size});
}
