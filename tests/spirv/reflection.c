// What reflection says of a module's interface and resources.
#include "support/support.h"

static const char SHADER[] =
    "#version 460\n"
    "layout(location = 1) in Varyings { vec2 uv; flat ivec3 cell; mat3 basis; };\n"
    "layout(location = 6, component = 2) in float fog;\n"
    "layout(location = 0) out vec4 colors[2];\n"
    "layout(constant_id = 7) const float GAIN = 2;\n"
    "struct Light { vec3 direction; float power; };\n"
    "layout(set = 1, binding = 2) uniform Frame {\n"
    "  float idle; layout(row_major) mat2x3 turn; Light lights[4]; } frame;\n"
    "layout(binding = 3) buffer Counts { uint total; uint counts[]; };\n"
    "layout(binding = 4) buffer Table { float table[]; };\n"
    "layout(binding = 5) uniform isamplerCubeArray cubes[3];\n"
    "layout(binding = 6, r32f) uniform imageBuffer texels;\n"
    "layout(binding = 7) uniform sampler2D unused;\n"
    "float power(int i) { return frame.lights[i].power; }\n"
    "void main() { atomicAdd(total, 1); imageStore(texels, 0, vec4(table[0]));\n"
    "  colors[1] = GAIN * power(cell.x) * frame.turn[1].x * texture(cubes[1], gl_FragCoord) + fog; "
    "}";

static const shale_resource *resource_at(const shale_entry_point *entry, uint32_t binding) {
    for (uint32_t i = 0; i < entry->resource_count; i++)
        if (entry->resources[i].binding == binding)
            return &entry->resources[i];
    cr_assert_fail("no resource has binding %u", binding);
    return NULL;
}

static const shale_stage_variable *input_called(const shale_entry_point *entry, const char *name) {
    for (uint32_t i = 0; i < entry->input_count; i++)
        if (!strcmp(entry->inputs[i].name, name))
            return &entry->inputs[i];
    cr_assert_fail("no input is called %s", name);
    return NULL;
}

static rig *bench;
static const shale_reflection *module;

static void load(void) {
    bench = rig_open(NULL);
    module = shale_module_reflect(
        rig_shader(bench, SHALE_STAGE_FRAGMENT, (shader_text){.glsl = SHADER}).module);
}

static void unload(void) {
    rig_close(bench);
}

TestSuite(reflection, .init = load, .fini = unload);

Test(reflection, blocks_of_inputs_are_split_and_given_locations) {
    static const shale_stage_variable wanted[] = {
        {"uv", .location = 1, .location_count = 1, {SHALE_SCALAR_FLOAT, 32, 2, 1}},
        {"cell", .location = 2, .location_count = 1, {SHALE_SCALAR_INT, 32, 3, 1}},
        {"basis", .location = 3, .location_count = 3, {SHALE_SCALAR_FLOAT, 32, 3, 3}},
        {"fog", .location = 6, .component = 2, .location_count = 1, {SHALE_SCALAR_FLOAT, 32, 1, 1}},
        {"gl_FragCoord", .is_built_in = true, .built_in = 15,
         .type = {SHALE_SCALAR_FLOAT, 32, 4, 1}},
    };
    const shale_entry_point *entry = module->entry_points;
    cr_expect(entry->stage == SHALE_STAGE_FRAGMENT && entry->input_count == COUNT_OF(wanted));
    for (const shale_stage_variable *want = wanted; want < wanted + COUNT_OF(wanted); want++) {
        const shale_stage_variable *got = input_called(entry, want->name);
        cr_expect(got->is_built_in == want->is_built_in && got->built_in == want->built_in &&
                      got->location == want->location && got->component == want->component &&
                      got->location_count == want->location_count &&
                      !memcmp(&got->type, &want->type, sizeof got->type),
                  "%s", want->name);
    }
    cr_expect(entry->output_count == 1 && entry->outputs[0].array_size == 2);
}

Test(reflection, only_used_resources_are_listed) {
    static const shale_resource wanted[] = {
        {"frame", "Frame", SHALE_RESOURCE_UNIFORM_BUFFER, 1, 2, .array_size = 1},
        {"", "Counts", SHALE_RESOURCE_STORAGE_BUFFER, 0, 3, .array_size = 1, .written = true},
        {"", "Table", SHALE_RESOURCE_STORAGE_BUFFER, 0, 4, .array_size = 1},
        {"cubes", "", SHALE_RESOURCE_COMBINED_IMAGE_SAMPLER, 0, 5, .array_size = 3,
         .shape = SHALE_SHAPE_CUBE, .layered = true},
        {"texels", "", SHALE_RESOURCE_STORAGE_TEXEL_BUFFER, 0, 6, .array_size = 1, .written = true,
         .shape = SHALE_SHAPE_TEXEL_BUFFER},
    };
    cr_expect_eq(module->entry_points->resource_count, COUNT_OF(wanted));
    for (const shale_resource *want = wanted; want < wanted + COUNT_OF(wanted); want++) {
        const shale_resource *got = resource_at(module->entry_points, want->binding);
        cr_expect(!strcmp(got->name, want->name) && !strcmp(got->block_name, want->block_name) &&
                      got->kind == want->kind && got->set == want->set &&
                      got->array_size == want->array_size && got->written == want->written &&
                      got->shape == want->shape && got->layered == want->layered,
                  "binding %u", want->binding);
    }
}

Test(reflection, members_have_their_layout_and_say_whether_they_are_used) {
    const shale_member *block = &resource_at(module->entry_points, 2)->block;
    cr_assert(block->member_count == 3 && block->size == 128);
    const shale_member *idle = &block->members[0], *turn = idle + 1, *lights = idle + 2;
    cr_expect(!idle->used && turn->used && lights->used);
    cr_expect(turn->offset == 16 && turn->vector_stride == 4 && turn->component_stride == 16);
    cr_expect(turn->type.vectors == 2 && turn->type.components == 3 && turn->size == 40);
    cr_assert(lights->is_array && lights->array_size == 4 && lights->array_stride == 16);
    const shale_member *direction = &lights->members->members[0], *power = direction + 1;
    cr_expect(!direction->used && power->used && power->offset == 12);
    cr_expect_str_eq(power->name, "power");
}

Test(reflection, specialization_constants_have_their_defaults) {
    cr_assert_eq(module->constant_count, 1);
    cr_expect(module->constants->id == 7 && module->constants->default_bits == float_bits(2));
    cr_expect_str_eq(module->constants->name, "GAIN");
}
