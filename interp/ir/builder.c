// Appends instructions to a shader's code, within the limits on its size.
#include "interp/ir/code.h"

enum { MAX_TOTAL_WORDS = 4 * IR_MAX_VARIABLE_WORDS };

ir_builder *ir_builder_create(arena *memory) {
    ir_builder *builder = NEW(memory, ir_builder);
    builder->memory = memory;
    builder->label = "shader";
    PUSH(memory, builder->instructions, (ir_instruction){0});
    PUSH(memory, builder->variables, (variable_info){0});
    PUSH(memory, builder->locations, (source_location){0});
    return builder;
}

void ir_builder_clear(ir_builder *builder) {
    arena *lasting = builder->lasting;
    *builder = *ir_builder_create(builder->memory);
    builder->lasting = lasting;
}

void ir_locate(ir_builder *builder, const char *file, uint32_t line, uint32_t column) {
    source_location *last = &LAST(builder->locations);
    if (last->file != file || last->line != line || last->column != column)
        PUSH(builder->memory, builder->locations, (source_location){file, line, column});
}

void ir_name(ir_builder *builder, const char *label) {
    builder->label = label;
}

void ir_refuse(const ir_code *code, uint32_t location, int limit, const char *what) {
    source_location at = code->locations.items[location];
    const char *place =
        at.file ? arena_format(code->memory, "%s:%u:%u: error", at.file, at.line, MAX(at.column, 1))
                : code->label;
    fail(code->memory->on_failure, SHALE_INVALID,
         "%s: with its calls inlined, the shader is over the limit of %d %s", place, limit, what);
}

static _Noreturn void refuse(const ir_builder *builder, int limit, const char *what) {
    ir_refuse(builder, builder->locations.count - 1, limit, what);
}

static ir_value append(ir_builder *builder, ir_head head, const ir_value *operands,
                       uint32_t count) {
    if (builder->instructions.count >= IR_MAX_INSTRUCTIONS)
        refuse(builder, IR_MAX_INSTRUCTIONS, "operations");
    PUSH(builder->memory, builder->instructions,
         (ir_instruction){head, builder->operands.count, count, builder->locations.count - 1,
                          builder->open_loop});
    for (uint32_t i = 0; i < count; i++)
        PUSH(builder->memory, builder->operands, operands[i]);
    return builder->instructions.count - 1;
}

static ir_variable add_variable(ir_builder *builder, uint32_t declared_at, uint32_t words) {
    if (words > IR_MAX_VARIABLE_WORDS)
        refuse(builder, IR_MAX_VARIABLE_WORDS, "words in a variable");
    if (builder->variable_words + words > MAX_TOTAL_WORDS)
        refuse(builder, MAX_TOTAL_WORDS, "words of variables");
    PUSH(builder->memory, builder->variables,
         (variable_info){declared_at, builder->variable_words, words});
    builder->variable_words += words;
    return builder->variables.count - 1;
}

// The value itself, or if its loop has ended, what each lane had when it left.
static ir_value visible(ir_builder *builder, ir_value value) {
    ir_instruction *definition = &builder->instructions.items[value];
    bool loop_ended = definition->loop && builder->instructions.items[definition->loop].head.end;
    if (!loop_ended || definition->head.kind == IR_CONSTANT || definition->head.kind == IR_INPUT)
        return value;
    if (!definition->live_out)
        definition->live_out = add_variable(builder, 0, 1);
    return append(builder, (ir_head){IR_GET, .variable = definition->live_out}, (ir_value[]){0}, 1);
}

ir_value ir_emit(ir_builder *builder, ir_head head, ir_value *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        operands[i] = visible(builder, operands[i]);
    ir_value emitted = append(builder, head, operands, count);
    for (uint32_t i = 0; i < ir_result_count(head); i++)
        append(builder, (ir_head){IR_RESULT, .result = i}, &emitted, 1);
    return emitted;
}

#define EMIT(builder, head, ...) \
    ir_emit(builder, head, (ir_value[]){__VA_ARGS__}, COUNT_OF(((ir_value[]){__VA_ARGS__})))

static ir_pair two_results(ir_value instruction) {
    return (ir_pair){instruction + 1, instruction + 2};
}

// The index of the table entry that has this key, which is `next` if the key is new.
static uint32_t number_of(ir_builder *builder, const uint32_t *key, size_t size, size_t next) {
    map_entry *entry = map_insert(builder->memory, &builder->numbered, key, size);
    if (!entry->number)
        entry->number = next + 1;
    return entry->number - 1;
}

ir_value ir_constant(ir_builder *builder, uint32_t bits) {
    return append(builder, (ir_head){IR_CONSTANT, .bits = bits}, NULL, 0);
}

void ir_change_constant(ir_builder *builder, ir_value constant, uint32_t bits) {
    builder->instructions.items[constant].head.bits = bits;
}

ir_value ir_unary(ir_builder *builder, ir_op op, ir_value a) {
    return EMIT(builder, ((ir_head){IR_OP, .op = op}), a);
}

ir_value ir_binary(ir_builder *builder, ir_op op, ir_value a, ir_value b) {
    return EMIT(builder, ((ir_head){IR_OP, .op = op}), a, b);
}

ir_value ir_select(ir_builder *builder, ir_value condition, ir_value yes, ir_value no) {
    return EMIT(builder, ((ir_head){IR_OP, .op = OP_select}), condition, yes, no);
}

ir_pair ir_wide(ir_builder *builder, ir_op op, const ir_pair *operands) {
    ir_value words[6];
    uint32_t count = op_infos[op].operand_count;
    memcpy(words, operands, count * sizeof *operands);
    return two_results(ir_emit(builder, (ir_head){IR_WIDE, .op = op}, words, 2 * count));
}

ir_value ir_math(ir_builder *builder, unsigned function, ir_value x, ir_value y) {
    return EMIT(builder, ((ir_head){IR_MATH, .function = function}), 0, x, y);
}

ir_variable ir_declare(ir_builder *builder, uint32_t words) {
    ir_variable variable = add_variable(builder, builder->instructions.count, words);
    append(builder, (ir_head){IR_DECLARE, .variable = variable}, NULL, 0);
    return variable;
}

ir_value ir_get(ir_builder *builder, ir_variable variable, uint32_t word, ir_value index) {
    return EMIT(builder, ((ir_head){IR_GET, .variable = variable, .word = word}), index);
}

void ir_set(ir_builder *builder, ir_variable variable, uint32_t word, ir_value index,
            ir_value value) {
    EMIT(builder, ((ir_head){IR_SET, .variable = variable, .word = word}), index, value);
}

static ir_label open_construct(ir_builder *builder, ir_label construct) {
    if (builder->open.count >= IR_MAX_DEPTH)
        refuse(builder, IR_MAX_DEPTH, "levels of nesting");
    PUSH(builder->memory, builder->open, construct);
    return construct;
}

ir_label ir_block(ir_builder *builder) {
    return open_construct(builder, append(builder, (ir_head){IR_BLOCK}, NULL, 0));
}

void ir_loop(ir_builder *builder, ir_unroll unroll) {
    builder->open_loop =
        open_construct(builder, append(builder, (ir_head){IR_LOOP, .unroll = unroll}, NULL, 0));
}

void ir_if(ir_builder *builder, ir_value condition) {
    open_construct(builder, EMIT(builder, (ir_head){IR_IF}, condition));
}

void ir_else(ir_builder *builder) {
    uint32_t position = append(builder, (ir_head){IR_ELSE}, NULL, 0);
    builder->instructions.items[LAST(builder->open)].head.then_end = position;
}

void ir_end(ir_builder *builder) {
    uint32_t position = append(builder, (ir_head){IR_END}, NULL, 0);
    ir_instruction *construct = &builder->instructions.items[LAST(builder->open)];
    builder->open.count--;
    construct->head.end = position;
    if (!construct->head.then_end)
        construct->head.then_end = position;
    builder->open_loop = construct->loop;
}

void ir_exit(ir_builder *builder, ir_label block) {
    append(builder, (ir_head){IR_EXIT, .target = block}, NULL, 0);
}

ir_value ir_input(ir_builder *builder, port source) {
    uint32_t key[] = {IR_INPUT,     source.kind,          source.id,          source.component,
                      source.index, source.interpolation, source.sample_point};
    uint32_t number = number_of(builder, key, sizeof key, builder->inputs.count);
    if (number == builder->inputs.count)
        PUSH(builder->memory, builder->inputs, source);
    return append(builder, (ir_head){IR_INPUT, .input = number}, NULL, 0);
}

void ir_output(ir_builder *builder, port target, ir_value value) {
    EMIT(builder, ((ir_head){IR_OUTPUT, .ordered = true, .output = builder->outputs.count}), value);
    PUSH(builder->memory, builder->outputs, target);
}

uint32_t ir_binding(ir_builder *builder, binding_point point) {
    uint32_t key[] = {IR_LOAD, point.kind, point.set, point.binding};
    uint32_t number = number_of(builder, key, sizeof key, builder->bindings.count);
    if (number == builder->bindings.count)
        PUSH(builder->memory, builder->bindings, point);
    return number;
}

static ir_head memory_head(ir_kind kind, ir_address address, uint32_t bytes, bool ordered) {
    return (ir_head){kind, .bytes = bytes, .ordered = ordered, .binding = address.buffer.binding,
                     .offset = address.offset};
}

ir_value ir_load(ir_builder *builder, ir_address address, uint32_t bytes, bool unchanging) {
    return EMIT(builder, memory_head(IR_LOAD, address, bytes, !unchanging), address.buffer.element,
                address.dynamic, address.buffer.element ? ir_active(builder) : 0);
}

void ir_store(ir_builder *builder, ir_address address, uint32_t bytes, ir_value value) {
    EMIT(builder, memory_head(IR_STORE, address, bytes, true), address.buffer.element,
         address.dynamic, ir_active(builder), value);
}

ir_value ir_buffer_size(ir_builder *builder, ir_resource buffer) {
    return EMIT(builder, ((ir_head){IR_BUFFER_SIZE, .binding = buffer.binding}), buffer.element);
}

static ir_pair emit_atomic(ir_builder *builder, ir_kind kind, ir_address address,
                           const ir_value position[4], ir_atomic atomic) {
    ir_head head = memory_head(kind, address, atomic.wide ? 8 : 4, true);
    head.op = atomic.op;
    head.atomic_kind = atomic.kind;
    return two_results(EMIT(builder, head, address.buffer.element, position[0], position[1],
                            position[2], position[3], ir_active(builder), atomic.value.low,
                            atomic.value.high, atomic.comparand.low, atomic.comparand.high));
}

ir_pair ir_buffer_atomic(ir_builder *builder, ir_address address, ir_atomic atomic) {
    return emit_atomic(builder, IR_BUFFER_ATOMIC, address, (ir_value[4]){address.dynamic}, atomic);
}

ir_pair ir_image_atomic(ir_builder *builder, ir_resource picture, const ir_value texel[4],
                        ir_atomic atomic) {
    return emit_atomic(builder, IR_IMAGE_ATOMIC, (ir_address){picture}, texel, atomic);
}

void ir_barrier(ir_builder *builder) {
    append(builder, (ir_head){IR_BARRIER, .ordered = true}, NULL, 0);
}

void ir_image(ir_builder *builder, const struct image_op *op, ir_resource picture,
              const ir_resource *sampler, const ir_value *arguments, bool unchanging,
              ir_value results[4]) {
    image_use use = {*op, sampler != NULL, picture.binding, sampler ? sampler->binding : 0};
    const uint32_t key[] = {IR_IMAGE,      use.binding,   use.has_sampler, use.sampler_binding,
                            op->kind,      op->shape,     op->arrayed,     op->implicit_lod,
                            op->component, op->of_sampled};
    uint32_t number = number_of(builder, key, sizeof key, builder->image_uses.count);
    if (number == builder->image_uses.count)
        PUSH(builder->memory, builder->image_uses, use);

    ir_value operands[IMAGE_OPERAND_COUNT] = {picture.element, sampler ? sampler->element : 0,
                                              ir_active(builder)};
    memcpy(operands + IMAGE_ARGUMENTS, arguments, IMAGE_ARG_COUNT * sizeof *arguments);
    ir_head head = {IR_IMAGE, .ordered = !unchanging || op->kind == IMAGE_WRITE,
                    .image_use = number};
    ir_value emitted = ir_emit(builder, head, operands, IMAGE_OPERAND_COUNT);
    for (uint32_t i = 0; results && i < MAX_RESULTS; i++)
        results[i] = emitted + 1 + i;
}

ir_value ir_active(ir_builder *builder) {
    return append(builder, (ir_head){IR_ACTIVE}, NULL, 0);
}

ir_pair ir_ballot(ir_builder *builder, ir_value mask, uint32_t width) {
    return two_results(EMIT(builder, ((ir_head){IR_BALLOT, .width = width}), mask));
}

ir_value ir_shuffle(ir_builder *builder, ir_value mask, uint32_t width, ir_value value,
                    ir_value source) {
    return EMIT(builder, ((ir_head){IR_SHUFFLE, .width = width}), mask, value, source);
}

ir_pair ir_reduce(ir_builder *builder, ir_value mask, uint32_t width, ir_reduction reduction,
                  ir_op op, uint64_t neutral, ir_pair value) {
    ir_value low = ir_constant(builder, (uint32_t)neutral);
    ir_value high = ir_constant(builder, (uint32_t)(neutral >> 32));
    return two_results(
        EMIT(builder, ((ir_head){IR_REDUCE, .op = op, .width = width, .reduction = reduction}),
             mask, value.low, value.high, low, high));
}
