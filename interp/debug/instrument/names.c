// What to call a pointer, and the parts of a value, in the terms of the source.
#include "interp/debug/instrument/instrumenter.h"

#include <shale/history.h>

const char *name_of_component(const spirv_type *vector, uint32_t component) {
    static const char *const suffixes[SPIRV_MAX_COMPONENTS] = {".x", ".y", ".z", ".w"};
    return vector->kind == TYPE_VECTOR && component < SPIRV_MAX_COMPONENTS ? suffixes[component]
                                                                           : "";
}

// A buffer's only member often has no name, and needs none.
static const char *member_suffix(lowering *state, const spirv_type *type, uint32_t member) {
    const char *name = type->members[member].notes->name;
    if (name[0] && name[0] != '@')
        return arena_format(state->reader.memory, ".%s", name);
    return type->count == 1 ? "" : arena_format(state->reader.memory, ".%u", member);
}

static void add_leaves(lowering *state, leaf_list *leaves, leaf part) {
    arena *memory = state->reader.memory;
    const spirv_type *type = part.type;
    spirv_spend(&state->reader, 1);
    if (is_scalar_or_vector(type)) {
        PUSH(memory, *leaves, part);
        return;
    }
    bool is_struct = type->kind == TYPE_STRUCT;
    for (uint32_t i = 0;
         (is_struct || type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX) && i < type->count;
         i++) {
        leaf inner = part;
        inner.type = spirv_member_type(&state->reader, type, i, &inner.first_word);
        inner.path = is_struct
                         ? arena_format(memory, "%s%s", part.path, member_suffix(state, type, i))
                         : arena_format(memory, "%s[%u]", part.path, i);
        add_leaves(state, leaves, inner);
    }
}

leaf_list name_leaves(lowering *state, const spirv_type *type) {
    leaf_list leaves = {0};
    add_leaves(state, &leaves, (leaf){type, 0, ""});
    return leaves;
}

const char *name_joined(lowering *state, const char *name, const char *path) {
    return arena_format(state->reader.memory, "%s%s", name, path + (!name[0] && path[0] == '.'));
}

const char *name_of_id(lowering *state, const definition *named) {
    const annotations *notes = spirv_annotations(state->reader.module, named->id);
    if (notes->semantic[0])
        return notes->semantic;
    // glslang appends a function's signature.
    return notes->name[0] ? arena_text(state->reader.memory, notes->name, strcspn(notes->name, "("))
                          : arena_format(state->reader.memory, "%%%u", named->id);
}

// Other compilers pass arguments in variables that have these names.
static bool is_temporary(const char *name) {
    return !name[0] || strcmp(name, "param") == 0 ||
           strncmp(name, "param.var.", strlen("param.var.")) == 0;
}

// A device address goes by the name of the place that it was loaded from.
static void name_after_holder(lowering *state, const definition *address, pointer_name *name) {
    const spirv_module *module = state->reader.module;
    if (opcode_of(address->instruction) == SpvOpConvertUToPtr)
        address = spirv_find(module, address->instruction[3]);
    const pointer_name *holder =
        opcode_of(address->instruction) == SpvOpLoad
            ? &state->debug->names[spirv_find(module, address->instruction[3])->index]
            : NULL;
    name->text = holder && holder->text && !holder->index_count ? holder->text : "(address)";
}

static uint32_t built_in_location(const annotations *notes) {
    if (!has_decoration(notes, DECORATION_BUILT_IN))
        return 0;
    switch (notes->values[DECORATION_BUILT_IN]) {
    case SpvBuiltInPosition: return SHALE_POSITION_LOCATION;
    case SpvBuiltInTessLevelOuter: return SHALE_LEVEL_LOCATION;
    case SpvBuiltInClipDistance:
    case SpvBuiltInCullDistance: return SHALE_DISTANCE_LOCATION;
    default: return 0;
    }
}

pointer_name *name_of_pointer(lowering *state, const definition *named) {
    pointer_name *name = &state->debug->names[named->index];
    if (name->text)
        return name;
    const annotations *notes = spirv_annotations(state->reader.module, named->id);
    const char *given = notes->name;
    const char *text = name_of_id(state, named);
    const spirv_type *held = named->type ? named->type->element : NULL;
    bool is_global = named->kind == DEFINED_GLOBAL;
    // The members of a block without a name stand by themselves.
    bool is_bare_block = is_global && !given[0] && held->kind == TYPE_STRUCT && held->count > 0 &&
                         held->members[0].notes->name[0];
    *name =
        (pointer_name){is_bare_block ? "" : text, .root = named,
                       .is_hidden = !is_global && is_temporary(given), built_in_location(notes)};
    if (!given[0] && named->type && is_address(named->type))
        name_after_holder(state, named, name);
    return name;
}

void name_step(lowering *state, pointer_name *name, const spirv_type **type, uint32_t at) {
    const spirv_type *composite = *type;
    const char *suffix = "[]";
    if (composite->kind == TYPE_STRUCT ||
        spirv_definition(&state->reader, at)->kind == DEFINED_CONSTANT) {
        uint32_t index = (uint32_t)spirv_integer_operand(&state->reader, at);
        suffix = composite->kind == TYPE_STRUCT ? member_suffix(state, composite, index)
                 : composite->kind == TYPE_VECTOR && index < composite->count
                     ? name_of_component(composite, index)
                     : arena_format(state->reader.memory, "[%u]", index);
        if (composite->kind == TYPE_STRUCT && !name->location)
            name->location = built_in_location(composite->members[index].notes);
        *type =
            composite->kind == TYPE_STRUCT ? composite->members[index].type : composite->element;
    } else {
        *type = composite->element;
        if (name->index_count < MOST_SHOWN_INDICES) {
            name->indices[name->index_count++] = lower_read_index(state, at, SIGNED);
            suffix = "[" SHOWN "]";
        }
    }
    name->text = name_joined(state, name->text, suffix);
}

definition_list instrument_parameters(lowering *state) {
    const spirv_function *callee = spirv_expect(&state->reader, 3, DEFINED_FUNCTION)->function;
    definition_list parameters = {0};
    for (spirv_instruction at = callee->parameters; opcode_of(at) != SpvOpLabel;
         at += length_of(at))
        if (opcode_of(at) == SpvOpFunctionParameter)
            PUSH(state->reader.memory, parameters, spirv_find(state->reader.module, at[2]));
    return parameters;
}

void name_parameters(lowering *state) {
    definition_list parameters = instrument_parameters(state);
    for (uint32_t i = 0; i < parameters.count; i++) {
        const definition *parameter = parameters.items[i];
        pointer_name name =
            *name_of_pointer(state, spirv_definition(&state->reader, FIRST_ARGUMENT + i));
        if (spirv_annotations(state->reader.module, parameter->id)->name[0])
            name = (pointer_name){name_of_id(state, parameter), .root = name.root,
                                  .unwritten = name.unwritten};
        state->debug->names[parameter->index] = name;
    }
}

const char *name_in_quotes(lowering *state, const pointer_name *name) {
    char *text = arena_format(state->reader.memory, "'%s'", name->text), *kept = text;
    for (const char *at = text; *at; at++)
        if (*at != SHOWN[0])
            *kept++ = *at;
    *kept = '\0';
    return text;
}
