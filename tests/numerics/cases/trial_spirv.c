// Writes a trial as SPIR-V directly, to reach the instructions and widths that HLSL lacks.
#include "base/map.h"
#include "cases/trial.h"

typedef struct writer {
    arena *memory;
    const trial *test;
    spirv_words declarations, code;
    map declared; // types and constants, by their words
    uint32_t next_id;
    uint32_t own_row[MAX_SCALARS], first_result; // values that every use shares
} writer;

// Ids that are used before they are defined.
enum { ID_GLSL = 1, ID_MAIN, ID_INVOCATION, ID_TABLE, ID_RESULTS, ID_PART, FIRST_FREE_ID };

static const value_type WORD = {KIND_UNSIGNED, 32, 1, 1}, WORD_PAIR = {KIND_UNSIGNED, 32, 1, 2};

// A list of words, as two arguments.
#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__}))

static void append(writer *w, spirv_words *section, const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        PUSH(w->memory, *section, words[i]);
}

static void put(writer *w, spirv_words *section, SpvOp opcode, const uint32_t *words,
                size_t count) {
    PUSH(w->memory, *section, (uint32_t)(count + 1) << SpvWordCountShift | opcode);
    append(w, section, words, count);
}

// An instruction with a result. A type has no `type` of its own.
static uint32_t define(writer *w, spirv_words *section, SpvOp opcode, uint32_t type,
                       const uint32_t *words, size_t count) {
    PUSH(w->memory, *section, (uint32_t)(count + (type ? 3 : 2)) << SpvWordCountShift | opcode);
    append(w, section, &type, type ? 1 : 0);
    PUSH(w->memory, *section, w->next_id);
    append(w, section, words, count);
    return w->next_id++;
}

static uint32_t declare(writer *w, SpvOp opcode, uint32_t type, const uint32_t *words,
                        size_t count) {
    spirv_words key = {0};
    append(w, &key, WORDS(opcode, type));
    append(w, &key, words, count);
    map_entry *entry = map_insert(w->memory, &w->declared, key.items, key.count * sizeof(uint32_t));
    if (!entry->number)
        entry->number = define(w, &w->declarations, opcode, type, words, count);
    return (uint32_t)entry->number;
}

static value_type element_of(value_type type) {
    return (value_type){type.kind, type.width, 1, type.columns > 1 ? type.rows : 1};
}

static uint32_t type_id(writer *w, value_type type) {
    if (scalar_count(type) > 1)
        return declare(
            w, type.columns > 1 ? SpvOpTypeMatrix : SpvOpTypeVector, 0,
            WORDS(type_id(w, element_of(type)), type.columns > 1 ? type.columns : type.rows));
    if (type.kind == KIND_BOOL)
        return declare(w, SpvOpTypeBool, 0, NULL, 0);
    if (type.kind == KIND_FLOAT)
        return declare(w, SpvOpTypeFloat, 0, WORDS(type.width));
    return declare(w, SpvOpTypeInt, 0, WORDS(type.width, 0));
}

static uint32_t pointer_id(writer *w, SpvStorageClass storage, uint32_t type) {
    return declare(w, SpvOpTypePointer, 0, WORDS(storage, type));
}

static uint32_t constant(writer *w, value_type type, uint64_t bits) {
    if (type.kind == KIND_BOOL)
        return declare(w, bits ? SpvOpConstantTrue : SpvOpConstantFalse, type_id(w, type), NULL, 0);
    const uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    return declare(w, SpvOpConstant, type_id(w, type), words, type.width == 64 ? 2 : 1);
}

static uint32_t compute(writer *w, SpvOp opcode, value_type type, const uint32_t *words,
                        size_t count) {
    return define(w, &w->code, opcode, type_id(w, type), words, count);
}

static uint32_t with_number(writer *w, SpvOp opcode, uint32_t value, uint64_t number) {
    return compute(w, opcode, WORD, WORDS(value, constant(w, WORD, number)));
}

static uint32_t element_pointer(writer *w, uint32_t buffer, uint32_t index) {
    uint32_t pointer = pointer_id(w, SpvStorageClassStorageBuffer, type_id(w, WORD_PAIR));
    return define(w, &w->code, SpvOpAccessChain, pointer,
                  WORDS(buffer, constant(w, WORD, 0), index));
}

static uint32_t load_pair(writer *w, uint32_t index) {
    return compute(w, SpvOpLoad, WORD_PAIR, WORDS(element_pointer(w, ID_TABLE, index)));
}

static uint32_t from_pair(writer *w, value_type type, uint32_t pair) {
    if (type.width == 64)
        return compute(w, SpvOpBitcast, type, WORDS(pair));
    uint32_t bits = compute(w, SpvOpCompositeExtract, WORD, WORDS(pair, 0));
    if (type.kind == KIND_BOOL)
        return compute(w, SpvOpINotEqual, type, WORDS(bits, constant(w, WORD, 0)));
    if (type.width < 32)
        bits = compute(w, SpvOpUConvert, scalar_type(KIND_UNSIGNED, type.width), WORDS(bits));
    return type.kind == KIND_FLOAT ? compute(w, SpvOpBitcast, type, WORDS(bits)) : bits;
}

static uint32_t to_pair(writer *w, value_type type, uint32_t value) {
    uint32_t zero = constant(w, WORD, 0);
    if (type.width == 64)
        return compute(w, SpvOpBitcast, WORD_PAIR, WORDS(value));
    if (type.kind == KIND_BOOL)
        value = compute(w, SpvOpSelect, WORD, WORDS(value, constant(w, WORD, 1), zero));
    if (type.kind == KIND_FLOAT)
        value = compute(w, SpvOpBitcast, scalar_type(KIND_UNSIGNED, type.width), WORDS(value));
    if (type.width < 32)
        value = compute(w, SpvOpUConvert, WORD, WORDS(value));
    return compute(w, SpvOpCompositeConstruct, WORD_PAIR, WORDS(value, zero));
}

// Builds an operand from the scalars of a row, starting at `*column`.
static uint32_t operand(writer *w, value_type type, operand_origin origin, uint32_t row,
                        int *column) {
    if (scalar_count(type) > 1) {
        uint32_t parts[4];
        int count = scalar_count(type) / scalar_count(element_of(type));
        for (int i = 0; i < count; i++)
            parts[i] = operand(w, element_of(type), origin, row, column);
        return compute(w, SpvOpCompositeConstruct, type, parts, count);
    }
    int own = (*column)++;
    uint32_t fixed = row * w->test->op->operand_scalars + own;
    if (origin == FROM_LITERAL)
        return constant(w, type, w->test->table.items[fixed]);
    return from_pair(
        w, type, origin == FROM_UNIFORM ? load_pair(w, constant(w, WORD, fixed)) : w->own_row[own]);
}

static void store_result(writer *w, value_type type, uint32_t value, size_t *index) {
    if (scalar_count(type) == 1) {
        uint32_t pair = to_pair(w, type, value);
        uint32_t place = with_number(w, SpvOpIAdd, w->first_result, (*index)++);
        uint32_t pointer = element_pointer(w, ID_RESULTS, place);
        put(w, &w->code, SpvOpStore, WORDS(pointer, pair));
        return;
    }
    value_type element = element_of(type);
    for (int i = 0; i < scalar_count(type) / scalar_count(element); i++)
        store_result(w, element, compute(w, SpvOpCompositeExtract, element, WORDS(value, i)),
                     index);
}

// Whether the second result goes to a variable, ID_PART, rather than into a structure.
static bool returns_by_pointer(const operation *op) {
    return op->instruction == GLSL(Modf) || op->instruction == GLSL(Frexp);
}

static void write_use(writer *w, size_t number) {
    const operation *op = w->test->op;
    const operation_use *use = &w->test->uses.items[number];
    bool is_extended = op->instruction >= FIRST_EXTENDED;
    spirv_words words = {0};
    if (is_extended)
        append(w, &words, WORDS(ID_GLSL, op->instruction - FIRST_EXTENDED));
    for (int i = 0, column = 0; i < op->operand_count; i++)
        PUSH(w->memory, words, operand(w, op->operands[i], use->origins[i], use->row, &column));

    uint32_t type = type_id(w, op->results[0]);
    bool is_structure = op->result_count > 1 && !returns_by_pointer(op);
    if (is_structure)
        type = declare(w, SpvOpTypeStruct, 0, WORDS(type, type_id(w, op->results[1])));
    else if (op->result_count > 1)
        PUSH(w->memory, words, ID_PART);
    uint32_t value = define(w, &w->code, is_extended ? SpvOpExtInst : op->instruction, type,
                            words.items, words.count);

    size_t index = number * w->test->invocations * op->result_scalars;
    for (int i = 0; i < op->result_count; i++) {
        uint32_t part = is_structure
                            ? compute(w, SpvOpCompositeExtract, op->results[i], WORDS(value, i))
                        : i ? compute(w, SpvOpLoad, op->results[i], WORDS(ID_PART))
                            : value;
        store_result(w, op->results[i], part, &index);
    }
}

static void write_main(writer *w) {
    const operation *op = w->test->op;
    uint32_t nothing = declare(w, SpvOpTypeVoid, 0, NULL, 0);
    put(w, &w->code, SpvOpFunction,
        WORDS(nothing, ID_MAIN, 0, declare(w, SpvOpTypeFunction, 0, WORDS(nothing))));
    define(w, &w->code, SpvOpLabel, 0, NULL, 0);
    if (returns_by_pointer(op)) {
        uint32_t pointer = pointer_id(w, SpvStorageClassFunction, type_id(w, op->results[1]));
        put(w, &w->code, SpvOpVariable, WORDS(pointer, ID_PART, SpvStorageClassFunction));
    }
    uint32_t ids =
        compute(w, SpvOpLoad, (value_type){KIND_UNSIGNED, 32, 1, 3}, WORDS(ID_INVOCATION));
    uint32_t invocation = compute(w, SpvOpCompositeExtract, WORD, WORDS(ids, 0));
    uint32_t first_operand = with_number(w, SpvOpIMul, invocation, op->operand_scalars);
    w->first_result = with_number(w, SpvOpIMul, invocation, op->result_scalars);
    for (int i = 0; i < op->operand_scalars; i++)
        w->own_row[i] = load_pair(w, with_number(w, SpvOpIAdd, first_operand, i));
    for (size_t use = 0; use < w->test->uses.count; use++)
        write_use(w, use);
    put(w, &w->code, SpvOpReturn, NULL, 0);
    put(w, &w->code, SpvOpFunctionEnd, NULL, 0);
}

static void declare_variable(writer *w, uint32_t id, SpvStorageClass storage, uint32_t type) {
    uint32_t pointer = pointer_id(w, storage, type);
    put(w, &w->declarations, SpvOpVariable, WORDS(pointer, id, storage));
}

static void write_interface(writer *w, spirv_words *head) {
    uint32_t array = declare(w, SpvOpTypeRuntimeArray, 0, WORDS(type_id(w, WORD_PAIR)));
    uint32_t block = declare(w, SpvOpTypeStruct, 0, WORDS(array));
    put(w, head, SpvOpDecorate, WORDS(array, SpvDecorationArrayStride, sizeof(uint64_t)));
    put(w, head, SpvOpDecorate, WORDS(block, SpvDecorationBlock));
    put(w, head, SpvOpMemberDecorate, WORDS(block, 0, SpvDecorationOffset, 0));
    put(w, head, SpvOpDecorate, WORDS(ID_TABLE, SpvDecorationNonWritable));
    for (uint32_t id = ID_TABLE; id <= ID_RESULTS; id++) {
        put(w, head, SpvOpDecorate, WORDS(id, SpvDecorationDescriptorSet, 0));
        put(w, head, SpvOpDecorate, WORDS(id, SpvDecorationBinding, id - ID_TABLE));
        declare_variable(w, id, SpvStorageClassStorageBuffer, block);
    }
    put(w, head, SpvOpDecorate,
        WORDS(ID_INVOCATION, SpvDecorationBuiltIn, SpvBuiltInGlobalInvocationId));
    declare_variable(w, ID_INVOCATION, SpvStorageClassInput,
                     type_id(w, (value_type){KIND_UNSIGNED, 32, 1, 3}));
}

#define TEXT(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

spirv_words trial_as_spirv(arena *memory, const trial *test) {
    enum { VERSION_1_3 = 0x10300, BOUND_AT = 3 };
    static const SpvCapability capabilities[] = {
        SpvCapabilityShader, SpvCapabilityFloat16, SpvCapabilityFloat64,
        SpvCapabilityInt8,   SpvCapabilityInt16,   SpvCapabilityInt64,
    };
    writer w = {memory, test, .next_id = FIRST_FREE_ID};
    spirv_words module = {0};
    append(&w, &module, WORDS(SpvMagicNumber, VERSION_1_3, 0, 0, 0));
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        put(&w, &module, SpvOpCapability, WORDS(capabilities[i]));
    if (test->op->instruction == FMA_KHR) {
        put(&w, &module, SpvOpCapability, WORDS(FMA_KHR_CAPABILITY));
        put(&w, &module, SpvOpExtension,
            WORDS(TEXT('S', 'P', 'V', '_'), TEXT('K', 'H', 'R', '_'), TEXT('f', 'm', 'a', 0)));
    }
    put(&w, &module, SpvOpExtInstImport,
        WORDS(ID_GLSL, TEXT('G', 'L', 'S', 'L'), TEXT('.', 's', 't', 'd'), TEXT('.', '4', '5', '0'),
              0));
    put(&w, &module, SpvOpMemoryModel, WORDS(SpvAddressingModelLogical, SpvMemoryModelGLSL450));
    put(&w, &module, SpvOpEntryPoint,
        WORDS(SpvExecutionModelGLCompute, ID_MAIN, TEXT('m', 'a', 'i', 'n'), 0, ID_INVOCATION));
    put(&w, &module, SpvOpExecutionMode,
        WORDS(ID_MAIN, SpvExecutionModeLocalSize, TRIAL_GROUP_SIZE, 1, 1));
    write_interface(&w, &module);
    write_main(&w);
    append(&w, &module, w.declarations.items, w.declarations.count);
    append(&w, &module, w.code.items, w.code.count);
    module.items[BOUND_AT] = w.next_id;
    return module;
}
