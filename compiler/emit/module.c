// Builds the words of a SPIR-V module, and keeps its types and constants unique.
#include "compiler/emit/module.h"

#include "base/spirv_header.h"

enum { MAX_INSTRUCTION_WORDS = 0xFFFF, WORD_COUNT_SHIFT = 16 };

uint32_t spv_new_id(spv_module *module, uint32_t type) {
    if (module->results.count == 0)
        PUSH(module->memory, module->results, {0});
    PUSH(module->memory, module->results, {type});
    return (uint32_t)module->results.count - 1;
}

void spv_append(spv_module *module, spv_words *to, spv_span words) {
    RESERVE(module->memory, *to, words.count);
    for (size_t i = 0; i < words.count; i++)
        to->items[to->count++] = words.items[i];
}

static void start(spv_module *module, spv_words *to, SpvOp opcode, size_t operand_count) {
    if (operand_count >= MAX_INSTRUCTION_WORDS)
        fail(module->memory->on_failure, SHALE_INVALID,
             "%s: a name, string or list is over SPIR-V's limit of %d words in one instruction",
             module->path, MAX_INSTRUCTION_WORDS);
    PUSH(module->memory, *to, (uint32_t)(operand_count + 1) << WORD_COUNT_SHIFT | opcode);
}

void spv_write(spv_module *module, spv_words *to, SpvOp opcode, spv_span operands) {
    start(module, to, opcode, operands.count);
    spv_append(module, to, operands);
}

void spv_write_text(spv_module *module, spv_words *to, SpvOp opcode, spv_span before,
                    const char *text, spv_span after) {
    size_t length = strlen(text), text_words = length / sizeof(uint32_t) + 1;
    start(module, to, opcode, before.count + text_words + after.count);
    spv_append(module, to, before);
    RESERVE(module->memory, *to, text_words);
    to->items[to->count + text_words - 1] = 0;
    memcpy(to->items + to->count, text, length);
    to->count += text_words;
    spv_append(module, to, after);
}

uint32_t spv_define(spv_module *module, spv_words *to, SpvOp opcode, uint32_t type,
                    spv_span operands) {
    uint32_t id = spv_new_id(module, type);
    start(module, to, opcode, operands.count + 1 + !!type);
    spv_append(module, to, type ? WORDS(type, id) : WORDS(id));
    spv_append(module, to, operands);
    return id;
}

// The entry's number is 0 the first time.
static map_entry *remembered(spv_module *module, SpvOp opcode, uint32_t type, spv_span operands) {
    module->scratch.count = 0;
    spv_append(module, &module->scratch, WORDS(opcode, type));
    spv_append(module, &module->scratch, operands);
    return map_insert(module->memory, &module->unique, module->scratch.items,
                      module->scratch.count * sizeof(uint32_t));
}

static map_entry *remembered_text(spv_module *module, SpvOp opcode, const char *text) {
    module->scratch.count = 0;
    spv_write_text(module, &module->scratch, opcode, NO_WORDS, text, NO_WORDS);
    return map_insert(module->memory, &module->unique, module->scratch.items,
                      module->scratch.count * sizeof(uint32_t));
}

uint32_t spv_type(spv_module *module, SpvOp opcode, spv_span operands) {
    return spv_constant(module, opcode, 0, operands);
}

uint32_t spv_constant(spv_module *module, SpvOp opcode, uint32_t type, spv_span operands) {
    map_entry *entry = remembered(module, opcode, type, operands);
    if (!entry->number) {
        entry->number =
            spv_define(module, &module->sections[SECTION_GLOBALS], opcode, type, operands);
        LAST(module->results).is_constant = type != 0;
        LAST(module->results).word = opcode == SpvOpConstant ? operands.items[0] : 0;
    }
    return (uint32_t)entry->number;
}

static uint32_t define_text(spv_module *module, spv_section section, SpvOp opcode,
                            const char *text) {
    map_entry *entry = remembered_text(module, opcode, text);
    if (!entry->number) {
        entry->number = spv_new_id(module, 0);
        spv_write_text(module, &module->sections[section], opcode, WORDS((uint32_t)entry->number),
                       text, NO_WORDS);
    }
    return (uint32_t)entry->number;
}

uint32_t spv_import(spv_module *module, const char *name) {
    return define_text(module, SECTION_IMPORTS, SpvOpExtInstImport, name);
}

uint32_t spv_string(spv_module *module, const char *text) {
    return define_text(module, SECTION_STRINGS, SpvOpString, text);
}

static void write_once(spv_module *module, spv_section section, SpvOp opcode, spv_span operands) {
    if (!remembered(module, opcode, 0, operands)->number++)
        spv_write(module, &module->sections[section], opcode, operands);
}

void spv_capability(spv_module *module, SpvCapability capability) {
    write_once(module, SECTION_CAPABILITIES, SpvOpCapability, WORDS(capability));
}

void spv_decorate(spv_module *module, spv_span operands) {
    write_once(module, SECTION_DECORATIONS, SpvOpDecorate, operands);
}

void spv_mode(spv_module *module, spv_span operands) {
    write_once(module, SECTION_MODES, SpvOpExecutionMode, operands);
}

void spv_extension(spv_module *module, const char *name) {
    if (!remembered_text(module, SpvOpExtension, name)->number++)
        spv_write_text(module, &module->sections[SECTION_EXTENSIONS], SpvOpExtension, NO_WORDS,
                       name, NO_WORDS);
}

void spv_name(spv_module *module, uint32_t id, const char *name) {
    spv_write_text(module, &module->sections[SECTION_NAMES], SpvOpName, WORDS(id), name, NO_WORDS);
}

spv_words spv_finish(spv_module *module, uint32_t version) {
    spv_words whole = {0};
    size_t total = SPIRV_HEADER_WORDS;
    for (spv_section section = 0; section < SECTION_COUNT; section++)
        total += module->sections[section].count;
    RESERVE(module->memory, whole, total);
    spv_append(module, &whole,
               WORDS(SpvMagicNumber, version, 0, (uint32_t)module->results.count, 0));
    for (spv_section section = 0; section < SECTION_COUNT; section++)
        spv_append(module, &whole, SPAN_OF(module->sections[section]));
    return whole;
}
