// Gives a module's storage images the formats of the views that are bound. The CPU device goes by
// the view, and HLSL's compilers guess a format from the texel's type, but in Vulkan a declared
// format must be the view's.
#include "interp/spirv/names.h"
#include "interp/spirv/reader.h"
#include "runtime/vulkan/adapter.h"

enum { SAMPLED_AT = 7, FORMAT_AT = 8, IMAGE_WORDS = 9, FOR_STORAGE = 2 };

static SpvImageFormat format_in_spirv(shale_format format) {
#define SAME(ours, theirs) [SHALE_FORMAT_##ours] = SpvImageFormat##theirs
#define NARROW(ours, theirs)                                                          \
    SAME(ours, theirs), SAME(ours##_SNORM, theirs##Snorm), SAME(ours##U, theirs##ui), \
        SAME(ours##I, theirs##i)
#define WIDE(ours, theirs) \
    SAME(ours##F, theirs##f), SAME(ours##U, theirs##ui), SAME(ours##I, theirs##i)
    static const uint8_t formats[SHALE_FORMAT_END] = {
        NARROW(R8, R8),         NARROW(RG8, Rg8),          NARROW(RGBA8, Rgba8),
        NARROW(R16, R16),       NARROW(RG16, Rg16),        NARROW(RGBA16, Rgba16),
        SAME(R16F, R16f),       SAME(RG16F, Rg16f),        SAME(RGBA16F, Rgba16f),
        WIDE(R32, R32),         WIDE(RG32, Rg32),          WIDE(RGBA32, Rgba32),
        SAME(RGB10A2, Rgb10A2), SAME(RGB10A2U, Rgb10a2ui), SAME(RG11B10F, R11fG11fB10f),
        SAME(R64U, R64ui),      SAME(R64I, R64i)};
#undef WIDE
#undef NARROW
#undef SAME
    return formats[format];
}

enum { NOTHING_BOUND = 64, SEVERAL_FORMATS };

static uint32_t common_format(uint32_t a, uint32_t b) {
    return a == NOTHING_BOUND || a == b ? b : b == NOTHING_BOUND ? a : SEVERAL_FORMATS;
}

uint32_t vulkan_storage_format(const pipeline_slot *slot, const bound_slot *bound) {
    const uint32_t storage =
        1u << SHALE_RESOURCE_STORAGE_IMAGE | 1u << SHALE_RESOURCE_STORAGE_TEXEL_BUFFER;
    uint32_t format = NOTHING_BOUND;
    for (uint32_t i = 0; slot->kinds & storage && i < bound->count; i++) {
        const shale_binding *given = bound->elements[i] ? &bound->elements[i]->complete : NULL;
        if (given && (given->view.image || given->buffer.buffer))
            format =
                common_format(format, format_in_spirv(given->view.image ? given->view.format
                                                                        : given->texel_format));
    }
    return format;
}

typedef struct fitting {
    call_context *context;
    const shale_pipeline *pipeline;
    const bound_slot *slots;
    const spirv_module *module;
} fitting;

static bool is_read(const spirv_module *module, const spirv_type *type) {
    for (spirv_instruction at = module->words + SPIRV_HEADER_WORDS;
         at < module->words + module->word_count; at += length_of(at)) {
        const definition *picture =
            opcode_of(at) == SpvOpImageRead && length_of(at) > 3 ? spirv_find(module, at[3]) : NULL;
        if (picture && picture->type == type)
            return true;
    }
    return false;
}

// Of a type, which several variables may have.
static SpvImageFormat fitting_format(const fitting *job, spirv_instruction declared) {
    const spirv_type *type = spirv_find(job->module, declared[1])->type;
    uint32_t format = NOTHING_BOUND;
    const shale_resource *named = NULL;
    FOR_EACH (global, job->module->globals) {
        const uint32_t *values = spirv_annotations(job->module, (*global)->id)->values;
        for (size_t i = 0;
             without_arrays((*global)->type->element) == type && i < job->pipeline->slots.count;
             i++) {
            const pipeline_slot *slot = &job->pipeline->slots.items[i];
            if (slot->resource->set == values[DECORATION_SET] &&
                slot->resource->binding == values[DECORATION_BINDING]) {
                format = common_format(format, vulkan_storage_format(slot, &job->slots[i]));
                named = slot->resource;
            }
        }
    }
    if (format == NOTHING_BOUND)
        return declared[FORMAT_AT];
    if (format != SEVERAL_FORMATS && format != SpvImageFormatUnknown)
        return format;
    const char *needed = is_read(job->module, type) ? "shaderStorageImageReadWithoutFormat"
                                                    : "shaderStorageImageWriteWithoutFormat";
    // Atomics need a format. In an array, the elements that do not have it may go unused.
    bool is_for_atomics =
        declared[FORMAT_AT] == SpvImageFormatR32i || declared[FORMAT_AT] == SpvImageFormatR32ui;
    bool is_supported = shale_device_supports(job->context->device, needed);
    if (named->is_array && (is_for_atomics || !is_supported))
        return declared[FORMAT_AT];
    if (!is_supported && declared[FORMAT_AT] != SpvImageFormatUnknown)
        LACKS(job->context, "%s, which '%s' needs unless [[vk::image_format]] gives its format",
              needed, named->name);
    return SpvImageFormatUnknown;
}

// The first operand that may be a type, and all later ones may be too. 0 if there is none.
static uint32_t first_inner_type(SpvOp opcode) {
    switch (opcode) {
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
    case SpvOpTypeStruct:
    case SpvOpTypeFunction: return 2;
    case SpvOpTypePointer: return 3;
    default: return 0;
    }
}

// Types that have become the same must be one. Returns the id that each such type is replaced by,
// or NULL if no format has changed.
static uint32_t *change_formats(const fitting *job, uint32_t *words, const uint32_t *end) {
    arena *memory = &job->context->scratch.memory;
    uint32_t *replacements = NEW_ARRAY(memory, uint32_t, words[SPIRV_BOUND_WORD]);
    bool has_changed = false;
    map types = {0};
    for (uint32_t *at = words + SPIRV_HEADER_WORDS; at < end; at += length_of(at)) {
        if (opcode_of(at) != SpvOpTypeImage || length_of(at) != IMAGE_WORDS ||
            at[SAMPLED_AT] != FOR_STORAGE)
            continue;
        SpvImageFormat format = fitting_format(job, at);
        has_changed |= at[FORMAT_AT] != format;
        at[FORMAT_AT] = format;
        map_entry *first = map_insert(memory, &types, at + 2, (IMAGE_WORDS - 2) * sizeof *at);
        replacements[at[1]] = (uint32_t)first->number;
        first->number = first->number ? first->number : at[1];
    }
    return has_changed ? replacements : NULL;
}

void vulkan_fit_storage_formats(call_context *context, const shale_pipeline *pipeline,
                                const bound_slot *slots, shale_stage stage,
                                VkShaderModuleCreateInfo *module) {
    arena *memory = &context->scratch.memory;
    uint32_t *words = arena_copy(memory, module->pCode, module->codeSize);
    const uint32_t *end = words + module->codeSize / sizeof *words, bound = words[SPIRV_BOUND_WORD];
    const uint32_t *replacements = change_formats(
        &(fitting){context, pipeline, slots, pipeline->stages[stage].shader.module->spirv}, words,
        end);
    if (!replacements)
        return;
    // Vulkan 1.3 allows these on any device.
    const uint32_t capability = 2 << SpvWordCountShift | SpvOpCapability;
    const uint32_t needs[] = {capability, SpvCapabilityStorageImageExtendedFormats,
                              capability, SpvCapabilityStorageImageReadWithoutFormat,
                              capability, SpvCapabilityStorageImageWriteWithoutFormat};
    ARRAY(uint32_t) kept = {0};
    for (size_t i = 0; i < SPIRV_HEADER_WORDS + COUNT_OF(needs); i++)
        PUSH(memory, kept, i < SPIRV_HEADER_WORDS ? words[i] : needs[i - SPIRV_HEADER_WORDS]);
    for (const uint32_t *at = words + SPIRV_HEADER_WORDS; at < end; at += length_of(at)) {
        SpvOp opcode = opcode_of(at);
        if ((opcode == SpvOpTypeImage || opcode == SpvOpName || opcode == SpvOpDecorate) &&
            at[1] < bound && replacements[at[1]])
            continue;
        uint32_t inner = first_inner_type(opcode);
        for (uint32_t i = 0; i < length_of(at); i++) {
            bool is_type = inner ? i >= inner : i == 1 && spirv_result_of(opcode).has_type;
            PUSH(memory, kept,
                 is_type && at[i] < bound && replacements[at[i]] ? replacements[at[i]] : at[i]);
        }
    }
    module->pCode = kept.items;
    module->codeSize = kept.count * sizeof *kept.items;
}
