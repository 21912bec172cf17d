// Checked access to operands and ids, and the messages that name an instruction.
#include "interp/spirv/reader.h"

static _Noreturn void fail_at(const spirv_reader *reader, shale_status status, const char *reason,
                              const char *ending) {
    const spirv_module *module = reader->module;
    failure *on_failure = reader->memory->on_failure;
    spirv_instruction at = reader->blamed ? reader->blamed : reader->at;
    if (!at)
        fail(on_failure, status, "%s: %s%s", module->label, reason, ending);

    uint32_t opcode = opcode_of(at);
    spirv_result_shape shape = spirv_result_of(opcode);
    uint32_t result_at = shape.has_type ? 2 : 1;
    size_t offset = (size_t)(at - module->words);
    bool names_result =
        shape.has_result && result_at < length_of(at) && offset + result_at < module->word_count;
    const char *result = names_result ? arena_format(reader->memory, "%%%u = ", at[result_at]) : "";
    fail(on_failure, status, "%s: %sOp%s at byte 0x%zx: %s%s", module->label, result,
         spirv_describe(reader, SPIRV_OPCODES, opcode), offset * sizeof(uint32_t), reason, ending);
}

void spirv_invalid(const spirv_reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *reason = arena_vformat(reader->memory, format, arguments);
    va_end(arguments);
    fail_at(reader, SHALE_INVALID, reason, "");
}

void spirv_unsupported(const spirv_reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *feature = arena_vformat(reader->memory, format, arguments);
    va_end(arguments);
    fail_at(reader, SHALE_UNSUPPORTED, feature, " is not supported");
}

const char *spirv_describe(const spirv_reader *reader, spirv_enumeration enumeration,
                           uint32_t value) {
    const char *name = spirv_name(enumeration, value);
    return name ? name : arena_format(reader->memory, "%u", value);
}

void spirv_spend(spirv_reader *reader, size_t amount) {
    reader->work += amount;
    if (reader->work > SPIRV_MAX_WORK)
        spirv_invalid(reader,
                      "with calls inlined and composites split, the shader is over the limit of "
                      "%d operations",
                      SPIRV_MAX_WORK);
}

const char *spirv_string(const spirv_reader *reader, uint32_t *at) {
    (void)operand(reader, *at);
    const char *text = (const char *)(reader->at + *at);
    const char *end = memchr(text, 0, (length_of(reader->at) - *at) * sizeof(uint32_t));
    if (!end)
        spirv_invalid(reader, "a string has no end");
    *at += (uint32_t)(end - text) / sizeof(uint32_t) + 1;
    return text;
}

const definition *spirv_find(const spirv_module *module, uint32_t id) {
    return id < module->id_bound ? module->definitions[id] : NULL;
}

const definition *spirv_definition(const spirv_reader *reader, uint32_t at) {
    const definition *found = spirv_find(reader->module, operand(reader, at));
    if (!found)
        spirv_invalid(reader, "%%%u is not defined", reader->at[at]);
    return found;
}

const definition *spirv_expect(const spirv_reader *reader, uint32_t at, definition_kind kind) {
    static const char *const kind_names[] = {
        [DEFINED_TYPE] = "a type",
        [DEFINED_CONSTANT] = "a constant",
        [DEFINED_GLOBAL] = "a global variable",
        [DEFINED_FUNCTION] = "a function",
        [DEFINED_BLOCK] = "a label",
        [DEFINED_STRING] = "a string",
        [DEFINED_INSTRUCTION_SET] = "an instruction set",
    };
    const definition *found = spirv_definition(reader, at);
    if (found->kind != kind)
        spirv_invalid(reader, "%%%u is not %s", found->id, kind_names[kind]);
    return found;
}

const spirv_type *spirv_type_operand(const spirv_reader *reader, uint32_t at) {
    return spirv_expect(reader, at, DEFINED_TYPE)->type;
}

uint64_t spirv_constant_component(const definition *constant, uint32_t component) {
    if (!constant->words)
        return 0;
    uint32_t words = constant->type->scalar->words;
    const uint32_t *first = constant->words + component * words;
    return words == 2 ? first[0] | (uint64_t)first[1] << 32 : first[0];
}

uint64_t spirv_integer_operand(const spirv_reader *reader, uint32_t at) {
    const definition *constant = spirv_expect(reader, at, DEFINED_CONSTANT);
    if (constant->type->kind != TYPE_INT && constant->type->kind != TYPE_BOOL)
        spirv_invalid(reader, "%%%u is not an integer", constant->id);
    return spirv_constant_component(constant, 0);
}

spirv_instruction spirv_find_mode(const spirv_entry *entry, uint32_t mode) {
    FOR_EACH (instruction, entry->modes)
        if ((*instruction)[2] == mode)
            return *instruction;
    return NULL;
}

const spirv_type *spirv_member_type(const spirv_reader *reader, const spirv_type *composite,
                                    uint64_t index, uint32_t *first_word) {
    if (composite->kind < TYPE_VECTOR || composite->kind > TYPE_STRUCT)
        spirv_invalid(reader, "it indexes something that is not a composite");
    if (index >= composite->count)
        spirv_invalid(reader, "index %llu is outside a composite of %u", (unsigned long long)index,
                      composite->count);
    if (composite->kind == TYPE_STRUCT) {
        *first_word += composite->members[index].first_word;
        return composite->members[index].type;
    }
    *first_word += (uint32_t)index * composite->element->words;
    return composite->element;
}

const spirv_type *spirv_follow_indices(const spirv_reader *reader, const spirv_type *composite,
                                       uint32_t at, uint32_t *first_word) {
    for (; has_operand(reader, at); at++)
        composite = spirv_member_type(reader, composite, reader->at[at], first_word);
    return composite;
}

uint32_t spirv_value_words(const spirv_reader *reader, const spirv_type *type) {
    if (type->words > SPIRV_MAX_VALUE_WORDS)
        spirv_invalid(reader, "a value or variable is over the limit of %d 32-bit words",
                      SPIRV_MAX_VALUE_WORDS);
    return type->words;
}
