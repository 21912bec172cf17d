// Whether an input or a uniform that nothing feeds can change a result.
//
// HLSL's entry point loads every input and passes it to the user's function, perhaps in a struct.
// So to tell whether one matters, it is followed through structs, variables and calls until it is
// taken out again. Within a pass it is then followed further, through arithmetic and results, in
// case it ends only in variables or outputs that nothing reads. So is a member of a uniform struct.
#include "harness/scene/loaded.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/NonSemanticDebugPrintf.h>

enum { DEEPEST_PATH = 8 };

// An id that holds the input or points at it, or a function that returns it.
typedef struct carrier {
    bool is_source; // the input variable, or what the entry point loads from it
    uint32_t depth;
    uint64_t path[DEEPEST_PATH]; // sets of the indices that lead to the input, the outermost last
} carrier;

typedef struct located_variable {
    uint32_t id, storage, location;
} located_variable;

typedef struct follower {
    arena *memory;
    map definitions, carriers, locations;
    ARRAY(located_variable) located;
    bool has_located_members;
    const scene_shader *shader;
    const scene_pass *pass; // if values are followed to the end; its later stages are linked
    uint32_t function;
    bool has_changed, is_passed_on, is_read;
} follower;

static void *find_id(const map *table, uint32_t id) {
    const map_entry *entry = map_find(table, &id, sizeof id);
    return entry ? entry->pointer : NULL;
}

static bool is_defined_by(const follower *self, uint32_t id, SpvOp opcode) {
    const uint32_t *definition = find_id(&self->definitions, id);
    return definition && opcode_of(definition) == opcode;
}

static bool is_type(uint32_t opcode) {
    return opcode >= SpvOpTypeVoid && opcode <= SpvOpTypeFunction;
}

static void carry(follower *self, uint32_t id, carrier held) {
    carrier *known = find_id(&self->carriers, id);
    if (!known) {
        map_insert(self->memory, &self->carriers, &id, sizeof id)->pointer =
            arena_copy(self->memory, &held, sizeof held);
        self->has_changed = true;
        return;
    }
    // Of two paths, the outer steps that both have remain.
    uint32_t depth = MIN(known->depth, held.depth);
    self->has_changed |= depth < known->depth;
    for (uint32_t i = 0; i < depth; i++) {
        uint64_t old = known->path[known->depth - depth + i];
        known->path[i] = old | held.path[held.depth - depth + i];
        self->has_changed |= known->path[i] != old;
    }
    known->depth = depth;
}

// Now it is inside something more. Where that is too deep, the innermost step is forgotten.
static void enclose(carrier *held, uint64_t indices) {
    if (held->depth == DEEPEST_PATH)
        memmove(held->path, held->path + 1, --held->depth * sizeof *held->path);
    held->path[held->depth++] = indices;
}

static uint64_t index_set(uint32_t index) {
    return UINT64_C(1) << index % 64;
}

static uint64_t possible_indices(const follower *self, uint32_t id) {
    const uint32_t *definition = find_id(&self->definitions, id);
    return is_defined_by(self, id, SpvOpConstant) ? index_set(definition[3]) : UINT64_MAX;
}

// A load, an access chain or an extraction.
static void follow_access(follower *self, const uint32_t *at, carrier held) {
    for (uint32_t i = 4; opcode_of(at) != SpvOpLoad && i < length_of(at) && held.depth; i++) {
        uint64_t indices = opcode_of(at) == SpvOpCompositeExtract ? index_set(at[i])
                                                                  : possible_indices(self, at[i]);
        if (!(indices & held.path[--held.depth]))
            return;
    }
    self->is_read |= held.depth == 0 && !held.is_source && !self->pass;
    carry(self, at[2], held);
}

// All of the result may depend on the input.
static void follow_computation(follower *self, const uint32_t *at) {
    uint32_t opcode = opcode_of(at);
    bool prints = opcode == SpvOpExtInst && at[4] == NonSemanticDebugPrintfDebugPrintf &&
                  is_defined_by(self, at[1], SpvOpTypeVoid);
    bool is_pure = (opcode >= SpvOpVectorExtractDynamic && opcode <= SpvOpTranspose) ||
                   (opcode >= SpvOpConvertFToU && opcode <= SpvOpBitCount) || opcode == SpvOpPhi ||
                   (opcode == SpvOpExtInst && at[4] != GLSLstd450Modf && at[4] != GLSLstd450Frexp);
    if (self->pass && is_pure && !prints)
        carry(self, at[2], (carrier){0});
    else
        self->is_read = true;
}

// A block has one location for all its members, so a variable is taken to reach up to the next.
static uint32_t end_of_variable(const follower *self, SpvStorageClass storage, uint32_t location) {
    uint32_t end = UINT32_MAX;
    FOR_EACH (variable, self->located)
        if (variable->storage == storage && variable->location > location)
            end = MIN(end, variable->location);
    return end;
}

static bool next_stage_reads(const follower *self, uint32_t location) {
    bool is_mesh = self->shader->stage == SHALE_STAGE_MESH;
    if (self->shader->stage >= SHALE_STAGE_FRAGMENT && !is_mesh)
        return true;
    const scene_shader *next = is_mesh ? self->pass->shaders[SHALE_STAGE_FRAGMENT] : NULL;
    for (uint32_t stage = self->shader->stage + 1; !next && stage < SHALE_STAGE_COMPUTE; stage++)
        next = self->pass->shaders[stage];
    uint32_t end = end_of_variable(self, SpvStorageClassOutput, location);
    for (uint32_t i = 0; next && i < next->reflection->input_count; i++) {
        const shale_stage_variable *input = &next->reflection->inputs[i];
        if (!input->is_built_in && input->location < end &&
            location < input->location + input->location_count &&
            input_is_read(self->memory, next, input, self->pass))
            return true;
    }
    return false;
}

// Whether nothing but this shader's own loads can see what is stored there.
static bool is_unseen(const follower *self, const uint32_t *definition) {
    bool is_variable = opcode_of(definition) == SpvOpVariable;
    if (is_variable &&
        (definition[3] == SpvStorageClassFunction || definition[3] == SpvStorageClassPrivate))
        return true;
    if (!self->pass)
        return false;
    const uint32_t *located = find_id(&self->locations, definition[2]);
    return is_variable ? located && !next_stage_reads(self, located[3])
                       : opcode_of(definition) == SpvOpFunctionParameter;
}

static void follow_store(follower *self, uint32_t pointer, carrier held) {
    const uint32_t *at = find_id(&self->definitions, pointer);
    if (self->pass && at && opcode_of(at) == SpvOpAccessChain) {
        for (uint32_t i = length_of(at); i > 4; i--)
            enclose(&held, possible_indices(self, at[i - 1]));
        follow_store(self, at[3], held);
    } else if (at && is_unseen(self, at)) {
        carry(self, pointer, held);
    } else {
        self->is_read = true;
    }
}

static void follow_construction(follower *self, const uint32_t *at, uint32_t operand,
                                carrier held) {
    if (!is_defined_by(self, at[1], SpvOpTypeStruct) &&
        !is_defined_by(self, at[1], SpvOpTypeArray)) {
        follow_computation(self, at);
        return;
    }
    enclose(&held, index_set(operand - 3));
    carry(self, at[2], held);
}

static const uint32_t *parameter_for(const follower *self, const uint32_t *call, uint32_t operand) {
    const uint32_t key[] = {call[3], operand - 4};
    const map_entry *entry = map_find(&self->definitions, key, sizeof key);
    return entry ? entry->pointer : NULL;
}

// What a function gives back, as its result or through a pointer.
static void follow_results(follower *self, const uint32_t *call) {
    const carrier *held = find_id(&self->carriers, call[3]);
    if (held)
        carry(self, call[2], *held);
    for (uint32_t i = 4; i < length_of(call); i++) {
        const uint32_t *parameter = parameter_for(self, call, i);
        held = parameter ? find_id(&self->carriers, parameter[2]) : NULL;
        if (held && is_defined_by(self, parameter[1], SpvOpTypePointer))
            follow_store(self, call[i], *held);
    }
}

// Whether the result has the operand's parts in their places, or some of them.
static bool is_copy(uint32_t opcode, uint32_t operand) {
    return opcode == SpvOpCopyObject || opcode == SpvOpCopyLogical || opcode == SpvOpPhi ||
           ((opcode == SpvOpSelect || opcode == SpvOpCompositeInsert) && operand > 3);
}

static void follow_operand(follower *self, const uint32_t *at, uint32_t operand, carrier held) {
    uint32_t opcode = opcode_of(at);
    if (opcode == SpvOpLoad || opcode == SpvOpAccessChain || opcode == SpvOpCompositeExtract) {
        follow_access(self, at, held);
        return;
    }
    held.is_source = false;
    self->is_passed_on = true;
    if (opcode == SpvOpCompositeConstruct)
        follow_construction(self, at, operand, held);
    else if (opcode == SpvOpFunctionCall && parameter_for(self, at, operand))
        carry(self, parameter_for(self, at, operand)[2], held);
    else if (opcode == SpvOpStore)
        follow_store(self, at[1], held);
    else if (opcode == SpvOpReturnValue && self->pass)
        carry(self, self->function, held);
    else if (held.depth && is_copy(opcode, operand))
        carry(self, at[2], held);
    else
        follow_computation(self, at);
}

// The instructions that can take a struct or a pointer, and the words in which they do.
static const struct {
    SpvOp opcode;
    uint32_t first, last;
} takers[] = {
    {SpvOpLoad, 3, 3},
    {SpvOpAccessChain, 3, 3},
    {SpvOpCompositeExtract, 3, 3},
    {SpvOpStore, 2, 2},
    {SpvOpCompositeConstruct, 3, UINT16_MAX},
    {SpvOpFunctionCall, 4, UINT16_MAX},
    {SpvOpReturnValue, 1, 1},
    {SpvOpCompositeInsert, 3, 4},
    {SpvOpCopyObject, 3, 3},
    {SpvOpCopyLogical, 3, 3},
    {SpvOpSelect, 3, 5},
    {SpvOpPhi, 3, UINT16_MAX},
    {SpvOpExtInst, 5, UINT16_MAX},
};

static void follow_instruction(follower *self, const uint32_t *at) {
    for (size_t row = 0; row < COUNT_OF(takers); row++) {
        if (takers[row].opcode != opcode_of(at))
            continue;
        for (uint32_t i = takers[row].first; i <= takers[row].last && i < length_of(at); i++) {
            const carrier *held = find_id(&self->carriers, at[i]);
            if (held)
                follow_operand(self, at, i, *held);
        }
    }
}

// The operands that `takers` leaves out. A literal may pass for an id, which errs on the safe side.
static void follow_other_operands(follower *self, const uint32_t *at) {
    uint32_t opcode = opcode_of(at), first = 1, end = length_of(at);
    if (opcode == SpvOpFunction)
        self->function = at[2];
    if (opcode == SpvOpFunctionCall)
        follow_results(self, at);
    if (!self->function || opcode == SpvOpLine || end == 1)
        return;
    const uint32_t *type = find_id(&self->definitions, at[1]);
    if (type && is_type(opcode_of(type)))
        first = opcode == SpvOpAccessChain ? 4 : 3;
    if (opcode == SpvOpVectorShuffle)
        end = 5;
    if (opcode == SpvOpSwitch)
        end = 2;
    for (size_t row = 0; row < COUNT_OF(takers); row++)
        if (takers[row].opcode == opcode && opcode != SpvOpAccessChain)
            return;
    for (uint32_t i = first; i < end; i++)
        if (find_id(&self->carriers, at[i]))
            follow_computation(self, at);
}

// Parameters are also kept under their function and their number.
static void find_definitions(follower *self) {
    uint32_t parameter[2] = {0};
    for (uint32_t *at = NULL; (at = next_instruction(self->shader->code, at));) {
        uint32_t opcode = opcode_of(at);
        const uint32_t *located = opcode == SpvOpVariable ? find_id(&self->locations, at[2]) : NULL;
        if (located)
            PUSH(self->memory, self->located, {at[2], at[3], located[3]});
        self->has_located_members |=
            opcode == SpvOpMemberDecorate && at[3] == SpvDecorationLocation;
        if (opcode == SpvOpDecorate && at[2] == SpvDecorationLocation) {
            map_insert(self->memory, &self->locations, &at[1], sizeof *at)->pointer = at;
        } else if (is_type(opcode)) {
            map_insert(self->memory, &self->definitions, &at[1], sizeof *at)->pointer = at;
        } else if (opcode == SpvOpConstant || opcode == SpvOpVariable ||
                   opcode == SpvOpAccessChain) {
            map_insert(self->memory, &self->definitions, &at[2], sizeof *at)->pointer = at;
        } else if (opcode == SpvOpFunction) {
            parameter[0] = at[2];
            parameter[1] = 0;
        } else if (opcode == SpvOpFunctionParameter) {
            map_insert(self->memory, &self->definitions, &at[2], sizeof *at)->pointer = at;
            map_insert(self->memory, &self->definitions, parameter, sizeof parameter)->pointer = at;
            parameter[1]++;
        }
    }
}

// With nothing to follow, it cannot tell, and so counts as read.
static bool follow(follower *self) {
    self->is_read = !self->has_changed;
    while (self->has_changed && !self->is_read) {
        self->has_changed = false;
        self->function = 0;
        for (uint32_t *at = NULL; (at = next_instruction(self->shader->code, at));) {
            follow_instruction(self, at);
            if (self->pass)
                follow_other_operands(self, at);
        }
    }
    return self->is_read || (!self->pass && !self->is_passed_on);
}

static bool follow_input(follower self, uint32_t location) {
    find_definitions(&self);
    FOR_EACH (variable, self.located) {
        uint32_t end = self.has_located_members
                           ? variable->location + 1
                           : end_of_variable(&self, SpvStorageClassInput, variable->location);
        if (variable->storage == SpvStorageClassInput && variable->location <= location &&
            location < end)
            carry(&self, variable->id, (carrier){.is_source = true});
    }
    return follow(&self);
}

bool input_is_read(arena *memory, const scene_shader *shader, const shale_stage_variable *input,
                   const scene_pass *pass) {
    return input->used &&
           (shader->language != LANGUAGE_HLSL ||
            follow_input((follower){memory, .shader = shader}, input->location)) &&
           (!pass ||
            follow_input((follower){memory, .shader = shader, .pass = pass}, input->location));
}

static bool find_path(const shale_member *holder, const shale_member *wanted, carrier *held) {
    for (uint32_t i = 0; i < holder->member_count; i++) {
        if (&holder->members[i] == wanted || find_path(&holder->members[i], wanted, held)) {
            enclose(held, holder->is_array ? UINT64_MAX : index_set(i));
            return true;
        }
    }
    return false;
}

bool uniform_is_read(arena *memory, const scene_shader *shader, const shale_resource *block,
                     const shale_member *member, const scene_pass *pass) {
    carrier held = {0};
    if (!member->used || block->is_array || !find_path(&block->block, member, &held))
        return member->used;
    follower self = {memory, .shader = shader, .pass = pass};
    find_definitions(&self);
    bool is_pushed = block->kind == SHALE_RESOURCE_PUSH_CONSTANTS;
    for (uint32_t *at = NULL; (at = next_instruction(shader->code, at));) {
        if (is_pushed && opcode_of(at) == SpvOpVariable && at[3] == SpvStorageClassPushConstant)
            carry(&self, at[2], held);
        if (!is_pushed && opcode_of(at) == SpvOpDecorate && at[2] == SpvDecorationBinding &&
            at[3] == block->binding)
            carry(&self, at[1], held);
    }
    return follow(&self);
}

void complain_unfed(scene *self, const scene_shader *shader, const shale_stage_variable *input,
                    const scene_pass *pass, place where, bool is_made_up) {
    arena *memory = self->memory;
    if (!input_is_read(memory, shader, input, pass))
        return;
    const char *what =
        arena_format(memory, "nothing feeds the %s shader's input %s", stage_key(shader->stage),
                     input->semantic[0] ? input->semantic
                                        : arena_format(memory, "'%s' at location %u", input->name,
                                                       input->location));
    if (is_made_up)
        scene_warn(self, where, "%s, so zeros stand in for it", what);
    else
        scene_complain(self, where, what);
}
