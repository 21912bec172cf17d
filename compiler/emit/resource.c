#include "compiler/emit/resource.h"

#include "compiler/emit/binding.h"
#include "compiler/emit/expression.h"
#include "compiler/emit/origin.h"
#include "compiler/emit/ray_query.h"
#include "compiler/emit/value.h"

#include <strings.h>

// In the order of SpvImageFormat.
static const char *const format_names[] = {
    "unknown", "rgba32f",    "rgba16f",     "r32f",      "rgba8",    "rgba8snorm", "rg32f",
    "rg16f",   "r11g11b10f", "r16f",        "rgba16",    "rgb10a2",  "rg16",       "rg8",
    "r16",     "r8",         "rgba16snorm", "rg16snorm", "rg8snorm", "r16snorm",   "r8snorm",
    "rgba32i", "rgba16i",    "rgba8i",      "r32i",      "rg32i",    "rg16i",      "rg8i",
    "r16i",    "r8i",        "rgba32ui",    "rgba16ui",  "rgba8ui",  "r32ui",      "rgb10a2ui",
    "rg32ui",  "rg16ui",     "rg8ui",       "r16ui",     "r8ui",     "r64ui",      "r64i"};

void resource_collect(emitter *out) {
    FOR_EACH (global, out->program->globals)
        if ((*global)->kind == VARIABLE_RESOURCE)
            out->globals[(*global)->index] = (lvalue){
                LVALUE_BOUND, (*global)->type, out->legal->first_resources[(*global)->index]};
    FOR_EACH (each, out->legal->resources)
        PUSH(out->memory, out->resources,
             {each->variable, each->type, each->name, each->length, each->binding_offset});
}

static SpvImageFormat find_format(const char *name) {
    SpvImageFormat format = 0;
    while (format < COUNT_OF(format_names) && strcasecmp(name, format_names[format]) != 0)
        format++;
    return format;
}

SpvImageFormat resource_format(emitter *out, const bound_resource *bound) {
    static const char *const channels[] = {"r", "rg", "rgba", "rgba"};
    static const char *const suffixes[] = {"f", "i", "ui", "ui"};
    const ast_attribute *named =
        attribute_find(bound->variable->attributes, ATTRIBUTE_IMAGE_FORMAT);
    const hlsl_type *element = bound->type->element;
    if (named && find_format(named->text) == COUNT_OF(format_names))
        diagnose_fatal(out->job, named->at, "unknown image format '%s'", named->text);
    if (named)
        return find_format(named->text);
    if (!type_has_trait(bound->type, RESOURCE_WRITABLE | RESOURCE_TEXEL_BUFFER) ||
        out->options->unknown_image_format || element->leaf_count == 3)
        return SpvImageFormatUnknown;
    bool is_narrow = type_is_min_precision(element);
    SpvImageFormat format = find_format(
        arena_format(out->memory, "%s%u%s", channels[element->leaf_count - 1],
                     is_narrow ? 16 : type_bits(element), suffixes[type_family(element)]));
    bool is_normalized = bound->variable->modifiers & (MODIFIER_UNORM | MODIFIER_SNORM);
    return format == COUNT_OF(format_names) || is_normalized ? SpvImageFormatUnknown : format;
}

const hlsl_type *resource_texel_type(emitter *out, const bound_resource *bound) {
    const hlsl_type *element = bound->type->element;
    scalar_kind kind =
        type_family(element) == FAMILY_FLOAT
            ? SCALAR_FLOAT
            : scalar_integer(MAX(type_bits(element), 32), type_family(element) == FAMILY_SIGNED);
    return type_vector(out->job, kind, MAX_COMPONENTS);
}

static void require_format(emitter *out, SpvImageFormat format) {
    bool is_basic = format <= SpvImageFormatRgba8Snorm ||
                    (format >= SpvImageFormatRgba32i && format <= SpvImageFormatR32i) ||
                    (format >= SpvImageFormatRgba32ui && format <= SpvImageFormatR32ui);
    if (!is_basic && format < SpvImageFormatR64ui)
        spv_capability(&out->module, SpvCapabilityStorageImageExtendedFormats);
}

uint32_t resource_image_type(emitter *out, const bound_resource *bound) {
    spv_module *module = &out->module;
    const resource_shape *shape = bound->type->shape;
    bool is_storage = shape->traits & RESOURCE_WRITABLE,
         is_arrayed = shape->traits & RESOURCE_ARRAYED;
    bool is_multisampled = shape->traits & RESOURCE_MULTISAMPLED;
    SpvDim dim = shape->traits & RESOURCE_TEXEL_BUFFER ? SpvDimBuffer
                 : shape->traits & RESOURCE_SUBPASS    ? SpvDimSubpassData
                 : shape->traits & RESOURCE_CUBE       ? SpvDimCube
                                                       : (SpvDim)(SpvDim1D + shape->dimensions - 1);
    if (bound->type->element->scalar == SCALAR_DOUBLE)
        diagnose_unsupported(out->job, bound->variable->at,
                             "texels of 'double', which Vulkan lacks");
    const hlsl_type *scalar = emit_scalar_type(out, resource_texel_type(out, bound)->scalar);
    SpvImageFormat format = resource_format(out, bound);
    const struct {
        bool is_needed;
        SpvCapability capability;
    } needs[] = {
        {dim == SpvDim1D, is_storage ? SpvCapabilityImage1D : SpvCapabilitySampled1D},
        {dim == SpvDimBuffer, is_storage ? SpvCapabilityImageBuffer : SpvCapabilitySampledBuffer},
        {dim == SpvDimCube && is_arrayed, SpvCapabilitySampledCubeArray},
        {dim == SpvDimSubpassData, SpvCapabilityInputAttachment},
        {is_storage && is_multisampled, SpvCapabilityStorageImageMultisample},
        {is_storage && is_multisampled && is_arrayed, SpvCapabilityImageMSArray},
        {type_bits(scalar) == 64, SpvCapabilityInt64ImageEXT},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (needs[i].is_needed)
            spv_capability(module, needs[i].capability);
    if (type_bits(scalar) == 64)
        emit_extension(out, "SPV_EXT_shader_image_int64", 0);
    require_format(out, format);
    enum { DEPTH_UNKNOWN = 2, FOR_SAMPLING = 1, FOR_STORAGE = 2 };
    return spv_type(module, SpvOpTypeImage,
                    WORDS(emit_type(out, scalar), dim, DEPTH_UNKNOWN, is_arrayed, is_multisampled,
                          is_storage || dim == SpvDimSubpassData ? FOR_STORAGE : FOR_SAMPLING,
                          format));
}

// Before SPIR-V 1.3, a storage buffer is a Uniform with another decoration.
static SpvStorageClass mark_block(emitter *out, uint32_t type, bool is_storage) {
    bool is_old = is_storage && out->options->spirv_version < SPIRV_1_3;
    spv_decorate(&out->module, WORDS(type, is_old ? SpvDecorationBufferBlock : SpvDecorationBlock));
    return is_storage && !is_old ? SpvStorageClassStorageBuffer : SpvStorageClassUniform;
}

static void describe_buffer(emitter *out, bound_resource *bound) {
    const hlsl_type *type = bound->type;
    spv_module *module = &out->module;
    bool is_pushed = attribute_find(bound->variable->attributes, ATTRIBUTE_PUSH_CONSTANT);
    bool is_uniform = type_has_trait(type, RESOURCE_UNIFORM);
    uint32_t member_count = 1;
    if (type_has_trait(type, RESOURCE_BLOCK)) {
        bool has_registers = !is_pushed && (is_uniform || out->options->layout == LAYOUT_DX);
        bound->layout =
            layout_of_block(out, type->element, has_registers ? PACK_UNIFORM : PACK_STORAGE);
        bound->type_id = bound->layout->id;
        member_count = type->element->record->member_count;
    } else {
        bound->layout =
            layout_of(out, type->element ? type->element : emit_scalar_type(out, SCALAR_UINT),
                      PACK_STORAGE, bound->variable->modifiers & MODIFIER_ROW_MAJOR);
        bound->type_id = layout_wrap(out, layout_unbounded(out, bound->layout), bound->layout,
                                     type_name(out->job, type));
    }
    bound->storage = mark_block(out, bound->type_id, !is_uniform);
    bound->storage = is_pushed ? SpvStorageClassPushConstant : bound->storage;
    for (uint32_t i = 0;
         !is_uniform && !type_has_trait(type, RESOURCE_WRITABLE) && i < member_count; i++)
        spv_write(module, &module->sections[SECTION_DECORATIONS], SpvOpMemberDecorate,
                  WORDS(bound->type_id, i, SpvDecorationNonWritable));
    if (bound->layout->has_16_bits) {
        emit_extension(out, "SPV_KHR_16bit_storage", SPIRV_1_3);
        spv_capability(module, is_pushed    ? SpvCapabilityStoragePushConstant16
                               : is_uniform ? SpvCapabilityUniformAndStorageBuffer16BitAccess
                                            : SpvCapabilityStorageBuffer16BitAccess);
    }
}

static void require_indexing(emitter *out, SpvCapability capability) {
    emit_extension(out, "SPV_EXT_descriptor_indexing", SPIRV_1_5);
    spv_capability(&out->module, capability);
}

static uint32_t declare_binding(emitter *out, const bound_resource *bound, uint32_t type,
                                const char *name, bool is_counter) {
    if (bound->length == UNBOUNDED) {
        require_indexing(out, SpvCapabilityRuntimeDescriptorArray);
        type = spv_type(&out->module, SpvOpTypeRuntimeArray, WORDS(type));
    } else if (bound->length) {
        type = spv_type(&out->module, SpvOpTypeArray, WORDS(type, emit_uint(out, bound->length)));
    }
    out->declared_at = bound->variable->at;
    uint32_t id = emit_global(out, bound->storage, type, name, 0);
    if (bound->variable->heap)
        PUSH(out->memory, out->heap_arrays[is_counter ? HEAP_COUNTERS : bound->variable->heap], id);
    else if (bound->storage != SpvStorageClassPushConstant)
        binding_decorate(out, id, bound->set, is_counter ? bound->counter_binding : bound->binding);
    return id;
}

static void declare_counter(emitter *out, bound_resource *bound) {
    if (bound->counter_id)
        return;
    const buffer_layout *count =
        layout_of(out, emit_scalar_type(out, SCALAR_INT), PACK_STORAGE, false);
    bound->counter_type = layout_wrap(out, count->id, count, "ACSBuffer.counter");
    mark_block(out, bound->counter_type, true);
    binding_assign_counter(out, bound);
    bound->counter_id =
        declare_binding(out, bound, bound->counter_type,
                        arena_format(out->memory, "counter.var.%s", bound->name), true);
    if (out->options->reflect) {
        emit_extension(out, "SPV_GOOGLE_hlsl_functionality1", SPIRV_1_4);
        spv_write(&out->module, &out->module.sections[SECTION_DECORATIONS], SpvOpDecorateId,
                  WORDS(bound->id, SpvDecorationCounterBuffer, bound->counter_id));
    }
}

void resource_declare(emitter *out, bound_resource *bound) {
    const hlsl_type *type = bound->type;
    const ast_attribute *attributes = bound->variable->attributes;
    if (bound->id || type_has_trait(type, RESOURCE_STREAM))
        return;
    bound->storage = SpvStorageClassUniformConstant;
    if (type_has_trait(type, RESOURCE_MEMORY))
        describe_buffer(out, bound);
    else if (type_has_trait(type, RESOURCE_SAMPLER))
        bound->type_id = spv_type(&out->module, SpvOpTypeSampler, NO_WORDS);
    else if (type_has_trait(type, RESOURCE_ACCELERATION))
        bound->type_id = ray_query_type(out, SpvOpTypeAccelerationStructureKHR);
    else
        bound->type_id = resource_image_type(out, bound);
    if (type_has_trait(type, RESOURCE_COMBINED))
        bound->type_id = spv_type(&out->module, SpvOpTypeSampledImage, WORDS(bound->type_id));
    bound->id = declare_binding(out, bound, bound->type_id, bound->name, false);
    emit_apply_attributes(out, attributes, bound->id);
    if (bound->variable->modifiers & MODIFIER_COHERENT || type_has_trait(type, RESOURCE_ORDERED))
        spv_decorate(&out->module, WORDS(bound->id, SpvDecorationCoherent));
    out->uses_interlock |= type_has_trait(type, RESOURCE_ORDERED);
    const ast_attribute *attachment = attribute_find(attributes, ATTRIBUTE_ATTACHMENT_INDEX);
    if (attachment)
        spv_decorate(&out->module,
                     WORDS(bound->id, SpvDecorationInputAttachmentIndex, attachment->numbers[0]));
    else if (type_has_trait(type, RESOURCE_SUBPASS))
        diagnose_error(out->job, bound->variable->at,
                       "a subpass input needs vk::input_attachment_index");
    if (type_has_trait(type, RESOURCE_QUEUE) || bound->has_counter_binding)
        declare_counter(out, bound);
}

bound_resource *resource_view_as(emitter *out, bound_resource *buffer, const hlsl_type *word) {
    if (buffer->other_view)
        return buffer->other_view;
    bound_resource *view = buffer->other_view = arena_copy(out->memory, buffer, sizeof *buffer);
    const char *shape = type_has_trait(buffer->type, RESOURCE_ORDERED)
                            ? "RasterizerOrderedStructuredBuffer"
                            : "RWStructuredBuffer";
    view->id = 0;
    view->has_counter_binding = false;
    view->type = type_resource(out->job, type_find_shape(shape), word);
    resource_declare(out, view);
    spv_decorate(&out->module, WORDS(buffer->id, SpvDecorationAliased));
    spv_decorate(&out->module, WORDS(view->id, SpvDecorationAliased));
    return view;
}

// `base` is 0 if there is no outer index.
uint32_t resource_scale_index(emitter *out, uint32_t base, uint32_t index,
                              const hlsl_type *element) {
    const hlsl_type *word = emit_scalar_type(out, SCALAR_UINT);
    uint32_t scale = element->resource_count;
    if (emit_is_constant(out, index) && (!base || emit_is_constant(out, base)))
        return emit_uint(out, emit_constant_word(out, index) * scale +
                                  (base ? emit_constant_word(out, base) : 0));
    if (scale > 1 || out->module.results.items[index].type != emit_type(out, word))
        index = OP(out, SpvOpIMul, word, index, emit_uint(out, scale)).id;
    return base ? OP(out, SpvOpIAdd, word, base, index).id : index;
}

rvalue resource_handles(emitter *out, const hlsl_type *type, uint32_t first, uint32_t index) {
    const hlsl_type *word = emit_scalar_type(out, SCALAR_UINT);
    if (type->kind == TYPE_RESOURCE || type_is_unsized(type)) {
        rvalue parts[] = {{emit_uint(out, first), word}, {index ? index : emit_uint(out, 0), word}};
        return (rvalue){rvalue_construct(out, type_vector(out->job, SCALAR_UINT, 2), parts).id,
                        type};
    }
    rvalue *parts = NEW_ARRAY(out->memory, rvalue, rvalue_part_count(type));
    bool is_split = type->kind == TYPE_STRUCT || resources_are_split(out->job, type);
    for (uint32_t i = 0; i < rvalue_part_count(type); i++) {
        const hlsl_type *part = rvalue_part_type(out, type, i);
        parts[i] = resource_handles(
            out, part, first,
            is_split ? 0 : resource_scale_index(out, index, emit_uint(out, i), part));
        first += is_split ? resources_in(out->job, part) : 0;
    }
    return rvalue_construct(out, type, parts);
}

// The handle of an unbounded array names one binding, so the elements must all be in one.
rvalue resource_as_unbounded(emitter *out, const ast_expr *array, const hlsl_type *type) {
    if (type_is_unsized(array->type))
        return rvalue_convert(out, emit_expression(out, array), type);
    lvalue place = array->is_place ? emit_place(out, array) : (lvalue){0};
    if (place.kind != LVALUE_BOUND || resources_are_split(out->job, array->type))
        diagnose_unsupported(out->job, array->at,
                             "a local or flattened array of resources, passed as an unbounded one");
    return resource_handles(out, type, place.root, place.resource.index);
}

resource_ref resource_of(emitter *out, const ast_expr *node) {
    const origin_set *origins = node->kind == EXPR_ORIGINS ? node->origins : NULL;
    if (node->kind == EXPR_ORIGINS)
        node = node->operands[0];
    rvalue handle;
    if (node->is_place) {
        lvalue place = emit_place(out, node);
        if (place.kind == LVALUE_BOUND)
            return (resource_ref){origin_single(out, place.root), 0, place.resource.index};
        handle = lvalue_load(out, &place);
    } else {
        handle = emit_expression(out, node);
    }
    const hlsl_type *word = emit_scalar_type(out, SCALAR_UINT);
    resource_ref result = {origins};
    if (result.origins && result.origins->count > 1)
        result.selector = OP(out, SpvOpCompositeExtract, word, handle.id, 0).id;
    for (uint32_t i = 0; result.origins && !result.index && i < result.origins->count; i++)
        if (out->resources.items[result.origins->items[i]].length)
            result.index = OP(out, SpvOpCompositeExtract, word, handle.id, 1).id;
    return result;
}

// One NonUniformResourceIndex marks every computed index, which is never less than it asks.
void resource_mark_nonuniform(emitter *out, const bound_resource *bound, uint32_t index,
                              uint32_t id) {
    if (!bound->length || emit_is_constant(out, index) || !out->program->has_nonuniform_index)
        return;
    uint32_t traits = bound->type->shape->traits;
    bool is_writable = traits & RESOURCE_WRITABLE;
    require_indexing(out, SpvCapabilityShaderNonUniform);
    if (!(traits & RESOURCE_ACCELERATION))
        require_indexing(
            out, traits & RESOURCE_UNIFORM   ? SpvCapabilityUniformBufferArrayNonUniformIndexing
                 : traits & RESOURCE_MEMORY  ? SpvCapabilityStorageBufferArrayNonUniformIndexing
                 : traits & RESOURCE_SUBPASS ? SpvCapabilityInputAttachmentArrayNonUniformIndexing
                 : traits & RESOURCE_TEXEL_BUFFER
                     ? SpvCapabilityUniformTexelBufferArrayNonUniformIndexing + is_writable
                 : is_writable ? SpvCapabilityStorageImageArrayNonUniformIndexing
                               : SpvCapabilitySampledImageArrayNonUniformIndexing);
    spv_decorate(&out->module, WORDS(id, SpvDecorationNonUniform));
}

uint32_t resource_pointer(emitter *out, bound_resource *bound, uint32_t index, uint32_t pointee,
                          spv_span path) {
    uint32_t pointer =
        emit_access_chain(out, bound->storage, pointee, bound->id, bound->length ? index : 0, path);
    resource_mark_nonuniform(out, bound, index, pointer);
    return pointer;
}

uint32_t resource_load(emitter *out, bound_resource *bound, uint32_t index) {
    uint32_t id = emit_raw(out, SpvOpLoad, bound->type_id,
                           WORDS(resource_pointer(out, bound, index, bound->type_id, NO_WORDS)));
    resource_mark_nonuniform(out, bound, index, id);
    return id;
}

uint32_t resource_image(emitter *out, bound_resource *bound, uint32_t index) {
    uint32_t id = resource_load(out, bound, index);
    if (type_has_trait(bound->type, RESOURCE_COMBINED)) {
        id = emit_raw(out, SpvOpImage, resource_image_type(out, bound), WORDS(id));
        resource_mark_nonuniform(out, bound, index, id);
    }
    return id;
}

uint32_t resource_counter(emitter *out, bound_resource *bound, uint32_t index) {
    declare_counter(out, bound);
    uint32_t pointer =
        emit_access_chain(out, bound->storage, emit_type(out, emit_scalar_type(out, SCALAR_INT)),
                          bound->counter_id, bound->length ? index : 0, WORDS(emit_uint(out, 0)));
    resource_mark_nonuniform(out, bound, index, pointer);
    return pointer;
}
