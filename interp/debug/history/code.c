// What a history keeps of a shader: the bindings that it writes, any source text that it carries,
// and a hash of each source line.
//
// An edit renumbers the ids and lines that follow it, so a line's hash holds neither. It holds the
// opcodes, the literals, the values of constants and the names of variables and functions.
#include "interp/debug/history/state.h"
#include "interp/spirv/reader.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

typedef struct added_shader {
    const void *linked;
    bool is_first;
    const spirv_module *module;
    const spirv_entry *entry;
    partial_bindings partial;
} added_shader;

typedef struct listing {
    history *past;
    const spirv_module *module;
    bool *is_listed;             // by the indices of functions
    uint32_t *numbers, numbered; // likewise, of all definitions
    ARRAY(const definition *) functions;
    ARRAY(shale_code_line) lines;
    map line_numbers;
    size_t line; // the current one, counted from 1
    uint64_t hash;
} listing;

// The operands from here on are literals.
static uint32_t first_literal(uint32_t opcode) {
    switch (opcode) {
    case SpvOpSelectionMerge: return 2;
    case SpvOpStore:
    case SpvOpLoopMerge:
    case SpvOpSwitch: return 3;
    case SpvOpLoad:
    case SpvOpArrayLength:
    case SpvOpCompositeExtract: return 4;
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle: return 5;
    default: return UINT32_MAX;
    }
}

// An operand that is a mask or an operation, among others that are ids.
static uint32_t lone_literal(uint32_t opcode) {
    if (opcode == SpvOpVariable)
        return 3;
    if (opcode == SpvOpExtInst || opcode == SpvOpImageWrite ||
        (opcode >= SpvOpGroupNonUniformIAdd && opcode <= SpvOpGroupNonUniformLogicalXor))
        return 4;
    if (opcode < SpvOpImageSampleImplicitLod || opcode > SpvOpImageRead)
        return 0;
    bool has_third = opcode == SpvOpImageGather || opcode == SpvOpImageDrefGather ||
                     (opcode < SpvOpImageFetch && (opcode - SpvOpImageSampleImplicitLod) & 2);
    return has_third ? 6 : 5;
}

static uint64_t hash_definition(const listing *self, uint64_t hash, const definition *named) {
    if (named->kind == DEFINED_CONSTANT && named->words)
        return history_hash(hash, named->words, named->type->words * sizeof *named->words);
    // A name that begins with an underscore and a digit is made up from an id.
    const char *name = spirv_annotations(self->module, named->id)->name;
    return history_hash(hash, name, name[0] == '_' && name[1] <= '9' ? 0 : strlen(name));
}

// The shader's own hash also has each id's place in the order of first mention, so it tells
// values without names apart.
static uint64_t hash_instruction(listing *self, spirv_instruction at) {
    uint32_t opcode = opcode_of(at);
    uint64_t hash = history_hash(0, at, sizeof *at);
    // A switch has labels among its literals.
    for (uint32_t i = 1; i < length_of(at); i += opcode == SpvOpSwitch && i >= 3 ? 2 : 1) {
        bool is_literal = i >= first_literal(opcode) || i == lone_literal(opcode);
        const definition *named = is_literal ? NULL : spirv_find(self->module, at[i]);
        hash = history_hash(hash, named ? &i : at + i, sizeof i);
        if (!named)
            continue;
        hash = hash_definition(self, hash, named);
        uint32_t *number = &self->numbers[named->index];
        *number = *number ? *number : ++self->numbered;
        self->hash = history_hash(self->hash, number, sizeof *number);
    }
    self->hash = history_hash(self->hash, &hash, sizeof hash);
    return hash;
}

static void begin_line(listing *self, uint32_t file_id, uint32_t line) {
    arena *memory = &self->past->memory;
    const definition *file = spirv_find(self->module, file_id);
    if (!file || file->kind != DEFINED_STRING)
        return;
    const uint32_t key[] = {file_id, line};
    map_entry *entry = map_insert(memory, &self->line_numbers, key, sizeof key);
    if (!entry->number) {
        PUSH(memory, self->lines,
             {{history_keep_text(self->past, spirv_file_name(self->module, file->text)), line}});
        entry->number = self->lines.count;
    }
    self->line = entry->number;
}

static void begin_debug_line(listing *self, spirv_instruction at) {
    enum { KIND_AT = 4, SOURCE_AT, LINE_AT, FILE_AT = SOURCE_AT };
    if (length_of(at) <= LINE_AT || at[KIND_AT] != NonSemanticShaderDebugInfo100DebugLine)
        return;
    const definition *source = spirv_find(self->module, at[SOURCE_AT]),
                     *line = spirv_find(self->module, at[LINE_AT]);
    if (source && length_of(source->instruction) > FILE_AT && line &&
        line->kind == DEFINED_CONSTANT && line->words)
        begin_line(self, source->instruction[FILE_AT], line->words[0]);
}

static void reach_function(listing *self, uint32_t id) {
    const definition *function = spirv_find(self->module, id);
    if (!function || function->kind != DEFINED_FUNCTION || self->is_listed[function->index])
        return;
    self->is_listed[function->index] = true;
    PUSH(&self->past->memory, self->functions, function);
}

static void list_instruction(listing *self, spirv_instruction at) {
    uint32_t opcode = opcode_of(at);
    const definition *set =
        opcode == SpvOpExtInst && length_of(at) > 4 ? spirv_find(self->module, at[3]) : NULL;
    if (opcode == SpvOpLine && length_of(at) > 2) {
        begin_line(self, at[1], at[2]);
    } else if (set && set->kind == DEFINED_INSTRUCTION_SET && set->set > INSTRUCTIONS_PRINTF) {
        if (set->set == INSTRUCTIONS_DEBUG_INFO)
            begin_debug_line(self, at);
    } else if (opcode != SpvOpNoLine) {
        uint64_t hash = hash_instruction(self, at);
        // Variables are declared together, and may be under the function's line.
        if (self->line && opcode != SpvOpVariable) {
            uint32_t *own = &self->lines.items[self->line - 1].hash;
            *own = (uint32_t)history_hash(*own, &hash, sizeof hash);
        }
    }
    if (opcode == SpvOpFunctionCall && length_of(at) > 3)
        reach_function(self, at[3]);
}

static const shale_code *list_code(history *past, const added_shader *added) {
    const spirv_module *module = added->module;
    listing self = {past, module, NEW_ARRAY(&past->memory, bool, module->definition_count),
                    NEW_ARRAY(&past->memory, uint32_t, module->definition_count)};
    reach_function(&self, added->entry->instruction[2]);
    for (size_t i = 0; i < self.functions.count; i++) {
        const spirv_function *function = self.functions.items[i]->function;
        self.line = 0;
        for (spirv_instruction at = function->parameters; at < function->end; at += length_of(at))
            list_instruction(&self, at);
    }
    const shale_code code = {added->entry->stage, self.hash, self.lines.items,
                             (uint32_t)self.lines.count};
    map_entry *entry = map_insert(&past->memory, &past->codes, &code.hash, sizeof code.hash);
    if (!entry->pointer)
        entry->pointer = arena_copy(&past->memory, &code, sizeof code);
    return entry->pointer;
}

static void append_string(history *past, text_buffer *text, spirv_instruction at, uint32_t first) {
    const char *start = (const char *)(at + first);
    text_append(&past->memory, text, start, strnlen(start, (length_of(at) - first) * sizeof *at));
}

static void add_source(history *past, shale_source added) {
    FOR_EACH (known, past->sources) {
        if (known->file != added.file)
            continue;
        known->text = strcmp(known->text, added.text) == 0 ? known->text : "";
        return;
    }
    PUSH(&past->memory, past->sources, added);
}

static void keep_sources(history *past, const spirv_module *module) {
    enum { FILE_AT = 3, TEXT_AT };
    const uint32_t *end = module->words + module->word_count;
    for (spirv_instruction at = module->words + SPIRV_HEADER_WORDS; at < end; at += length_of(at)) {
        bool has_text = opcode_of(at) == SpvOpSource && length_of(at) > TEXT_AT;
        const definition *file = has_text ? spirv_find(module, at[FILE_AT]) : NULL;
        if (!file || file->kind != DEFINED_STRING)
            continue;
        text_buffer text = {0};
        append_string(past, &text, at, TEXT_AT);
        for (spirv_instruction more = at + length_of(at);
             more < end && opcode_of(more) == SpvOpSourceContinued; more += length_of(more))
            append_string(past, &text, more, 1);
        add_source(past,
                   (shale_source){history_keep_text(past, spirv_file_name(module, file->text)),
                                  text.items});
    }
}

static void add_shader(history *past, const void *context) {
    const added_shader *added = context;
    map_entry *entry =
        map_insert(&past->memory, &past->linked, &added->linked, sizeof added->linked);
    if (added->is_first)
        entry->pointer = NEW(&past->memory, linked_code);
    linked_code *code = entry->pointer;
    code->stages |= 1u << added->entry->stage;
    code->writes_addresses |= added->entry->writes_addresses;
    FOR_EACH (used, added->entry->globals) {
        const annotations *notes = spirv_annotations(added->module, used->variable->id);
        if (!used->written || !has_decoration(notes, DECORATION_BINDING))
            continue;
        binding_point point = {BINDING_DESCRIPTOR, notes->values[DECORATION_SET],
                               notes->values[DECORATION_BINDING]};
        PUSH(&past->memory, code->written, {point, partial_holds(added->partial, point)});
    }
    if (past->session->settings.trace)
        keep_sources(past, added->module);
    if (past->desc.hashes)
        PUSH(&past->memory, code->shaders, list_code(past, added));
}

void history_add_shader(history *past, const void *linked, bool is_first,
                        const spirv_module *module, uint32_t entry, partial_bindings partial) {
    history_protected(
        past, add_shader,
        &(added_shader){linked, is_first, module, &module->entries.items[entry], partial});
}
