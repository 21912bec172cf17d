// Builds the public description of a module, <shale/reflect.h>.
#include "interp/interface.h"
#include "interp/spirv/loader.h"
#include "interp/spirv/usage.h"
#include "interp/spirv/variables.h"

typedef ARRAY(shale_stage_variable) stage_variables;

static shale_numeric_type numeric_type(const spirv_type *type) {
    type = without_arrays(type);
    const spirv_type *scalar = type->scalar;
    if (is_address(type))
        return (shale_numeric_type){SHALE_SCALAR_UINT, 64, 1, 1};
    if (!scalar)
        return (shale_numeric_type){SHALE_SCALAR_NONE};
    shale_scalar_kind kind = scalar->kind == TYPE_BOOL    ? SHALE_SCALAR_BOOL
                             : scalar->kind == TYPE_FLOAT ? SHALE_SCALAR_FLOAT
                             : scalar->is_signed          ? SHALE_SCALAR_INT
                                                          : SHALE_SCALAR_UINT;
    if (type->kind == TYPE_MATRIX)
        return (shale_numeric_type){kind, scalar->bits, type->element->count, type->count};
    return (shale_numeric_type){kind, scalar->bits, component_count(type), 1};
}

// Of all the dimensions together: 1 for no array, 0 for an unbounded one.
static uint32_t element_count(const spirv_type *type) {
    uint64_t count = 1;
    for (; type->kind == TYPE_ARRAY; type = type->element)
        count = MIN(count * type->count, UINT32_MAX);
    return (uint32_t)count;
}

static shale_member describe_member(spirv_reader *reader, const spirv_type *type, const char *name,
                                    matrix_layout matrix) {
    spirv_spend(reader, sizeof(shale_member) / sizeof(uint32_t));
    shale_member result = {.name = name,
                           .size = spirv_explicit_size(reader, type, matrix),
                           .type = numeric_type(type)};
    const spirv_type *innermost = without_arrays(type);
    if (innermost->kind == TYPE_MATRIX) {
        result.vector_stride = spirv_explicit_stride(reader, innermost, matrix);
        innermost = innermost->element;
    }
    if (innermost->scalar)
        result.component_stride = spirv_explicit_stride(reader, innermost, matrix);
    if (type->scalar || is_address(type))
        return result;

    result.is_array = type->kind == TYPE_ARRAY;
    result.member_count = result.is_array ? 1 : type->count;
    shale_member *members = NEW_ARRAY(reader->memory, shale_member, result.member_count);
    result.members = members;
    if (result.is_array) {
        result.array_size = type->count;
        result.array_stride = spirv_explicit_stride(reader, type, matrix);
        members[0] = describe_member(reader, type->element, name, matrix);
        return result;
    }
    for (uint32_t i = 0; i < type->count; i++) {
        const spirv_member *member = &type->members[i];
        members[i] =
            describe_member(reader, member->type, member->notes->name, matrix_layout_of(member));
        members[i].offset = spirv_explicit_offset(reader, member);
    }
    return result;
}

static shale_member *describe_block(spirv_reader *reader, const definition *variable) {
    spirv_instruction blamed = reader->at;
    reader->at = variable->instruction;
    const spirv_type *type = without_arrays(variable->type->element);
    shale_resource_kind kind;
    shale_member *block = NULL;
    if (spirv_resource_kind(reader, variable, &kind) && type->kind == TYPE_STRUCT) {
        block = NEW(reader->memory, shale_member);
        *block = describe_member(reader, type, type->notes->name, (matrix_layout){0});
    }
    reader->at = blamed;
    return block;
}

static bool is_writable(const definition *variable, const annotations *notes,
                        shale_resource_kind kind) {
    const spirv_type *type = without_arrays(variable->type->element);
    if (has_decoration(notes, DECORATION_NON_WRITABLE))
        return false;
    for (uint32_t i = 0; kind == SHALE_RESOURCE_STORAGE_BUFFER && i < type->count; i++)
        if (!has_decoration(type->members[i].notes, DECORATION_NON_WRITABLE))
            return true;
    return kind == SHALE_RESOURCE_STORAGE_IMAGE || kind == SHALE_RESOURCE_STORAGE_TEXEL_BUFFER;
}

static const char *counter_owner(spirv_reader *reader, const definition *counter) {
    spirv_spend(reader, reader->module->globals.count / CHEAP_STEPS);
    FOR_EACH (global, reader->module->globals) {
        const annotations *notes = spirv_annotations(reader->module, (*global)->id);
        if (notes->values[DECORATION_COUNTER_BUFFER] == counter->id)
            return notes->name;
    }
    return "";
}

static shale_resource describe_resource(spirv_reader *reader, used_global use,
                                        shale_resource_kind kind, const shale_member *block) {
    static const shale_resource_shape shapes[] = {
        [SpvDim1D] = SHALE_SHAPE_1D,
        [SpvDim2D] = SHALE_SHAPE_2D,
        [SpvDim3D] = SHALE_SHAPE_3D,
        [SpvDimCube] = SHALE_SHAPE_CUBE,
        [SpvDimBuffer] = SHALE_SHAPE_TEXEL_BUFFER,
        [SpvDimSubpassData] = SHALE_SHAPE_2D,
    };
    const definition *variable = use.variable;
    const annotations *notes = spirv_annotations(reader->module, variable->id);
    const spirv_type *type = without_arrays(variable->type->element);
    shale_resource resource = {
        .name = notes->name,
        .block_name = block ? type->notes->name : "",
        .kind = kind,
        .set = notes->values[DECORATION_SET],
        .binding = notes->values[DECORATION_BINDING],
        .is_array = variable->type->element->kind == TYPE_ARRAY,
        .array_size = element_count(variable->type->element),
        .written = use.written,
        .block = block ? *block : (shale_member){.name = ""},
        .counter_of = kind == SHALE_RESOURCE_STORAGE_BUFFER ? counter_owner(reader, variable) : "",
    };
    const spirv_type *image = type->kind == TYPE_SAMPLED_IMAGE ? type->element : type;
    if (image->kind == TYPE_IMAGE) {
        resource.shape = shapes[image->dimension];
        resource.layered = image->layered;
        resource.multisampled = image->multisampled;
        resource.texel_type = numeric_type(image->element);
    }
    return resource;
}

static void describe_resources(spirv_reader *reader, spirv_entry *entry, const id_usage *usage,
                               shale_entry_point *result) {
    ARRAY(shale_resource) resources = {0};
    FOR_EACH (global, reader->module->globals) {
        const definition *variable = *global;
        if (!usage[variable->index].used)
            continue;
        reader->at = variable->instruction;
        used_global use = {variable, .written = usage[variable->index].written};
        shale_resource_kind kind;
        if (spirv_resource_kind(reader, variable, &kind)) {
            use.writable =
                is_writable(variable, spirv_annotations(reader->module, variable->id), kind);
            use.written &= use.writable;
            PUSH(reader->memory, resources,
                 describe_resource(reader, use, kind, usage[variable->index].block));
        }
        PUSH(reader->memory, entry->globals, use);
    }
    result->resources = resources.items;
    result->resource_count = (uint32_t)resources.count;
}

static shale_stage_variable describe_part(const interface_part *part, bool used) {
    const annotations *notes = &part->notes;
    bool is_built_in = has_decoration(notes, DECORATION_BUILT_IN);
    return (shale_stage_variable){
        .name = notes->name,
        .semantic = notes->semantic,
        .is_built_in = is_built_in,
        .built_in = notes->values[DECORATION_BUILT_IN],
        .location = notes->values[DECORATION_LOCATION],
        .component = notes->values[DECORATION_COMPONENT],
        .location_count = is_built_in ? 0 : spirv_location_count(part->type),
        .type = numeric_type(part->type),
        .array_size = part->type->kind == TYPE_ARRAY ? element_count(part->type) : 0,
        .per_patch = has_decoration(notes, DECORATION_PATCH),
        .used = used,
        .per_primitive = has_decoration(notes, DECORATION_PER_PRIMITIVE),
    };
}

static const shale_stage_variable *describe_interface(spirv_reader *reader,
                                                      const spirv_entry *entry,
                                                      const id_usage *usage, uint32_t storage,
                                                      uint32_t *count) {
    stage_variables variables = {0};
    reader->at = entry->instruction;
    for (uint32_t at = entry->first_interface; has_operand(reader, at); at++) {
        const definition *variable = spirv_expect(reader, at, DEFINED_GLOBAL);
        if (variable->type->storage != storage)
            continue;
        interface_variable split = spirv_split_interface(reader, variable, entry->stage);
        FOR_EACH (part, split.parts)
            PUSH(reader->memory, variables, describe_part(part, usage[variable->index].used));
    }
    *count = (uint32_t)variables.count;
    return variables.items;
}

static void find_workgroup_size(spirv_reader *reader, const spirv_entry *entry, uint32_t size[3]) {
    const definition *constant = reader->module->workgroup_size;
    spirv_instruction literals = spirv_find_mode(entry, SpvExecutionModeLocalSize);
    spirv_instruction ids = spirv_find_mode(entry, SpvExecutionModeLocalSizeId);
    reader->at = constant ? constant->instruction : ids ? ids : literals;
    if (!reader->at) {
        reader->at = entry->instruction;
        spirv_invalid(reader, "a compute, task or mesh shader needs a workgroup size");
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t extent = constant ? spirv_constant_component(constant, axis)
                          : ids    ? spirv_integer_operand(reader, 3 + axis)
                                   : operand(reader, 3 + axis);
        size[axis] = (uint32_t)MIN(extent, UINT32_MAX);
    }
}

static shale_entry_point describe_entry(spirv_reader *reader, spirv_entry *entry, id_usage *usage) {
    shale_entry_point result = {entry->name, entry->stage, {1, 1, 1}};
    spirv_find_usage(reader, entry, usage, describe_block);
    result.writes_addresses = entry->writes_addresses;
    result.uses_addresses = entry->writes_addresses || entry->reads_addresses;
    describe_resources(reader, entry, usage, &result);
    result.inputs =
        describe_interface(reader, entry, usage, SpvStorageClassInput, &result.input_count);
    result.outputs =
        describe_interface(reader, entry, usage, SpvStorageClassOutput, &result.output_count);
    if (has_workgroups(entry->stage))
        find_workgroup_size(reader, entry, result.workgroup_size);
    return result;
}

uint32_t spirv_payload_words(const spirv_module *module, const shale_entry_point *entry) {
    FOR_EACH (global, module->entries.items[entry - module->reflection.entry_points].globals)
        if (global->variable->type->storage == SpvStorageClassTaskPayloadWorkgroupEXT)
            return global->variable->type->element->words;
    return 0;
}

void spirv_reflect(spirv_loader *loader) {
    spirv_reader *reader = &loader->reader;
    spirv_module *module = loader->module;
    shale_entry_point *entries =
        NEW_ARRAY(reader->memory, shale_entry_point, module->entries.count);
    id_usage *usage = NEW_ARRAY(loader->scratch, id_usage, module->definition_count);
    for (size_t i = 0; i < module->entries.count; i++)
        entries[i] = describe_entry(reader, &module->entries.items[i], usage);
    module->reflection.entry_points = entries;
    module->reflection.entry_point_count = (uint32_t)module->entries.count;

    ARRAY(shale_specialization_constant) constants = {0};
    FOR_EACH (constant, module->specialization_constants) {
        const annotations *notes = spirv_annotations(module, (*constant)->id);
        uint64_t bits = spirv_constant_component(*constant, 0);
        PUSH(reader->memory, constants,
             (shale_specialization_constant){
                 notes->name, notes->values[DECORATION_SPEC_ID], numeric_type((*constant)->type),
                 (*constant)->type->kind == TYPE_BOOL ? bits != 0 : bits});
    }
    module->reflection.constants = constants.items;
    module->reflection.constant_count = (uint32_t)constants.count;
}
