// Makes modules that were compiled apart fit one pipeline, by rewriting their decorations.
//
// Direct3D keeps b0, t0 and s0 apart, and each stage's registers too, where Vulkan has one space of
// bindings; so every resource gets a binding of its own. Direct3D links stages by semantic, and
// Vulkan by location; so a stage's inputs move to where the stage before has put them. Only
// Vulkan has the pixel shader say which inputs a mesh shader gives for each primitive.
#include "harness/scene/loaded.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { DECORATE_WORDS = 4, VARIABLE_WORDS = 4, MOST_LOCATIONS = 128 };

static bool is_decoration(const uint32_t *instruction, SpvDecoration decoration) {
    return opcode_of(instruction) == SpvOpDecorate && length_of(instruction) == DECORATE_WORDS &&
           instruction[2] == decoration;
}

static void separate_bindings(arena *memory, scene_shader *shader) {
    map sets = {0};
    for (uint32_t *at = NULL; (at = next_instruction(shader->code, at));) {
        if (is_decoration(at, SpvDecorationDescriptorSet)) {
            map_insert(memory, &sets, &at[1], sizeof *at)->number = at[3];
            at[3] = 0;
        }
    }
    for (uint32_t *at = NULL; (at = next_instruction(shader->code, at));) {
        if (is_decoration(at, SpvDecorationBinding)) {
            const map_entry *set = map_find(&sets, &at[1], sizeof *at);
            uint32_t own = (uint32_t)shader->addresses.count * SHALE_STAGE_END + shader->stage;
            PUSH(memory, shader->addresses, {set ? (uint32_t)set->number : 0, at[3]});
            at[3] = own;
        }
    }
}

binding_address link_original_address(const scene_shader *shader, const shale_resource *resource) {
    size_t index = resource->binding / SHALE_STAGE_END;
    return index < shader->addresses.count ? shader->addresses.items[index] : (binding_address){0};
}

void link_prepare(arena *memory, scene_shader *shader) {
    spirv_code code = shader->code;
    if (code.count && code.words[0] == __builtin_bswap32(SpvMagicNumber))
        for (size_t i = 0; i < code.count; i++)
            code.words[i] = __builtin_bswap32(code.words[i]);
    separate_bindings(memory, shader);
    for (uint32_t *at = NULL; (at = next_instruction(code, at));) {
        uint32_t opcode = opcode_of(at);
        shader->discards |= opcode == SpvOpKill || opcode == SpvOpTerminateInvocation ||
                            opcode == SpvOpDemoteToHelperInvocation;
    }
}

static size_t length_without_index(const char *semantic) {
    size_t length = strlen(semantic);
    while (length && isdigit((uint8_t)semantic[length - 1]))
        length--;
    return length;
}

bool semantic_offset(const char *semantic, const char *name, uint32_t *offset) {
    size_t length = length_without_index(semantic);
    if (length != length_without_index(name) || strncasecmp(semantic, name, length) != 0)
        return false;
    unsigned long index = strtoul(semantic + length, NULL, 10);
    unsigned long first = strtoul(name + length, NULL, 10);
    *offset = (uint32_t)MIN(index - first, UINT32_MAX);
    return index >= first;
}

static bool has_semantics(const shale_stage_variable *variables, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!variables[i].is_built_in && !variables[i].semantic[0])
            return false;
    return true;
}

// The output that feeds `input`, and the location at which it does.
static const shale_stage_variable *find_feeder(const shale_entry_point *earlier, bool by_semantic,
                                               const shale_stage_variable *input,
                                               uint32_t *location) {
    for (uint32_t i = 0; i < earlier->output_count; i++) {
        const shale_stage_variable *output = &earlier->outputs[i];
        uint32_t offset = input->location - output->location;
        if (output->is_built_in || output->per_patch != input->per_patch ||
            (by_semantic && !semantic_offset(input->semantic, output->semantic, &offset)))
            continue;
        if (offset < output->location_count) {
            *location = output->location + offset;
            return output;
        }
    }
    return NULL;
}

static uint32_t first_free_location(const shale_entry_point *stage) {
    uint32_t location = 0;
    for (uint32_t i = 0; i < stage->output_count; i++)
        if (!stage->outputs[i].is_built_in)
            location = MAX(location, stage->outputs[i].location + stage->outputs[i].location_count);
    return location;
}

typedef ARRAY(uint32_t) word_array;

// What becomes of the input at a location.
typedef struct input_change {
    uint32_t location;
    bool becomes_per_primitive;
} input_change;

static void append_instruction(arena *memory, word_array *words, SpvOp opcode, const void *operands,
                               size_t bytes) {
    size_t count = divide_up(bytes, sizeof(uint32_t));
    PUSH(memory, *words, (uint32_t)(count + 1) << SpvWordCountShift | opcode);
    for (size_t i = 0; i < count; i++)
        PUSH(memory, *words, 0);
    memcpy(words->items + words->count - count, operands, bytes);
}

static scene_shader *with_inputs_changed(scene *self, const scene_shader *shader,
                                         const input_change *changes, bool adds_decorations) {
    static const char extension[] = "SPV_EXT_mesh_shader";
    arena *memory = self->memory;
    map inputs = {0};
    for (uint32_t *at = NULL; (at = next_instruction(shader->code, at));)
        if (opcode_of(at) == SpvOpVariable && length_of(at) >= VARIABLE_WORDS &&
            at[3] == SpvStorageClassInput)
            map_insert(memory, &inputs, &at[2], sizeof *at);

    word_array words = {0};
    for (size_t i = 0; i < SPIRV_HEADER_WORDS; i++)
        PUSH(memory, words, shader->code.words[i]);
    for (uint32_t *at = NULL; (at = next_instruction(shader->code, at));) {
        if (adds_decorations && opcode_of(at) != SpvOpCapability) {
            append_instruction(memory, &words, SpvOpCapability,
                               &(uint32_t){SpvCapabilityMeshShadingEXT}, sizeof(uint32_t));
            append_instruction(memory, &words, SpvOpExtension, extension, sizeof extension);
            adds_decorations = false;
        }
        append_instruction(memory, &words, opcode_of(at), at + 1, (length_of(at) - 1) * sizeof *at);
        if (!is_decoration(at, SpvDecorationLocation) || !map_find(&inputs, &at[1], sizeof *at) ||
            at[3] >= MOST_LOCATIONS)
            continue;
        LAST(words) = changes[at[3]].location;
        const uint32_t decoration[] = {at[1], SpvDecorationPerPrimitiveEXT};
        if (changes[at[3]].becomes_per_primitive)
            append_instruction(memory, &words, SpvOpDecorate, decoration, sizeof decoration);
    }
    scene_shader *copy = arena_copy(memory, shader, sizeof *shader);
    copy->code = (spirv_code){words.items, words.count};
    copy->module = NULL;
    PUSH(memory, self->all_shaders, copy);
    shader_create_module(memory, self->device, copy);
    return copy;
}

static bool is_float_in_only_one(const shale_stage_variable *a, const shale_stage_variable *b) {
    return (a->type.kind == SHALE_SCALAR_FLOAT) != (b->type.kind == SHALE_SCALAR_FLOAT);
}

static void check_feeder(scene *self, const scene_pass *pass, const scene_shader *earlier,
                         const scene_shader *later, const shale_stage_variable *input,
                         const shale_stage_variable *output) {
    const char *name = input->semantic[0] ? input->semantic
                                          : arena_format(self->memory, "'%s' at location %u",
                                                         input->name, input->location);
    place where = place_or_shader(later->where, later);
    if (!output)
        complain_unfed(self, later, input, pass, where, earlier->source);
    if (output && is_float_in_only_one(input, output))
        fail_at(self->memory, where, "%s is a float in only one of the %s and %s shaders", name,
                stage_key(earlier->stage), stage_key(later->stage));
}

static scene_shader *link_anew(scene *self, const scene_pass *pass, const scene_shader *earlier,
                               scene_shader *later) {
    const shale_entry_point *from = earlier->reflection, *to = later->reflection;
    bool by_semantic = has_semantics(from->outputs, from->output_count) &&
                       has_semantics(to->inputs, to->input_count);
    input_change changes[MOST_LOCATIONS];
    uint32_t free_location = first_free_location(from);
    for (uint32_t i = 0; i < MOST_LOCATIONS; i++)
        changes[i] = (input_change){i};
    bool may_move = by_semantic, moves = false, decorates = false;
    for (uint32_t i = 0; i < to->input_count; i++) {
        const shale_stage_variable *input = &to->inputs[i];
        if (input->is_built_in || input->location >= MOST_LOCATIONS)
            continue;
        uint32_t location = free_location;
        const shale_stage_variable *output = find_feeder(from, by_semantic, input, &location);
        // Our own vertex shaders give only floats.
        if (output && earlier->source && is_float_in_only_one(input, output)) {
            output = NULL;
            location = free_location;
            may_move = true;
        }
        check_feeder(self, pass, earlier, later, input, output);
        free_location += output ? 0 : input->location_count;
        bool lacks_decoration = output && output->per_primitive && !input->per_primitive;
        changes[input->location] = (input_change){location, lacks_decoration};
        decorates |= lacks_decoration && by_semantic;
        moves |= location != input->location;
    }
    return (may_move && moves) || decorates ? with_inputs_changed(self, later, changes, decorates)
                                            : later;
}

scene_shader *link_stages(scene *self, const scene_pass *pass, const scene_shader *earlier,
                          scene_shader *later) {
    // Whether an unfed input matters depends on the stages that follow.
    const void *key[SHALE_STAGE_END] = {earlier, later};
    for (uint32_t stage = later->stage + 1; pass && stage < SHALE_STAGE_COMPUTE; stage++)
        key[stage] = pass->shaders[stage];
    map_entry *entry = map_insert(self->memory, &self->linked_shaders, key, sizeof key);
    if (!entry->pointer)
        entry->pointer = link_anew(self, pass, earlier, later);
    return entry->pointer;
}
