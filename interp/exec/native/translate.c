// From a run of bytecode to a graph of x86 instructions, by the last column of ops.def and
// wide_ops.def.
#include "interp/exec/assembler.h"
#include "interp/exec/calls.h"
#include "interp/exec/native/encodings.h"
#include "interp/ir/quads.h"

typedef term encoding(term a, term b, term c, term d);

#define NONE ((term){0})
#define ENCODING(name, native)                                  \
    static term encode_##name(term a, term b, term c, term d) { \
        (void)a, (void)b, (void)c, (void)d;                     \
        return native;                                          \
    }
#define OP(name, count, type, forms, properties, value, native) ENCODING(name, native)
#define WIDE(name, count, value, native) ENCODING(name, native)
#include "interp/ir/ops.def"
#include "math/wide_ops.def"
#undef OP
#undef WIDE

static const struct {
    encoding *encode;
    bool exists;
} rows[OP_COUNT] = {
#define ROW(name, text) {encode_##name, __builtin_strcmp(text, "NONE") != 0},
#define OP(name, count, type, forms, properties, value, native) ROW(name, #native)
#define WIDE(name, count, value, native) ROW(name, #native)
#include "interp/ir/ops.def"
#include "math/wide_ops.def"
#undef OP
#undef WIDE
};

// Up to here, looking at every word of an array is quicker than going to each lane's own.
enum { MOST_WORDS_BY_SELECTS = 8 };
// A clear costs nothing where the run goes on to fill the array.
enum { MOST_WORDS_CLEARED = 64 };

bool has_native_encoding(const ir_graph *graph, const ir_node *node) {
    switch (node->head.kind) {
    case IR_OP:
    case IR_WIDE: return rows[node->head.op].exists;
    case IR_MATH: return node->head.function == MATH_INVERSESQRT && node->uniformity == NON_UNIFORM;
    case IR_LOCAL_CLEAR: return node->head.word_count <= MOST_WORDS_CLEARED;
    case IR_LOCAL_LOAD:
    case IR_LOCAL_STORE:
        return !node->operands[LOCAL_INDEX] || (node->head.word_count <= MOST_WORDS_BY_SELECTS &&
                                                is_vector(graph, node->operands[LOCAL_INDEX]));
    default: return is_scalar_load(node);
    }
}

typedef struct translator {
    flow *graph;
    const constant_register *const *constants;
    uint32_t locals_at;
    isa set;
    map written; // from a register's offset to the node that it now holds
    map stores;  // from an offset to the latest store there
    term latest; // the accumulator's
} translator;

static term leaf(const translator *state, flow_kind kind, int64_t offset) {
    return (term){state->graph,
                  flow_add(state->graph, (flow_node){.offset = offset, .kind = kind})};
}

static term constant(const translator *state, term literal) {
    return (term){state->graph, node_number(state->graph, literal)};
}

static term read_register(const translator *state, uint32_t offset, bool is_vector) {
    const map_entry *entry = map_find(&state->written, &offset, sizeof offset);
    if (entry)
        return (term){state->graph, entry->number};
    const constant_register *fixed = state->constants[offset / SLOT_BYTES];
    return fixed ? constant(state, bits(fixed->bits))
                 : leaf(state, is_vector ? FLOW_VECTOR : FLOW_SCALAR, offset);
}

// Only the last store to a place is kept.
static void store(translator *state, flow_kind kind, int64_t offset, term value) {
    flow *graph = state->graph;
    map_entry *latest = map_insert(graph->memory, &state->stores, &offset, sizeof offset);
    graph->nodes.items[latest->number].kind = FLOW_NONE;
    latest->number = flow_add(graph, (flow_node){.offset = offset, {value.node}, kind});
    graph->nodes.items[latest->number].kind = kind; // it may have been dropped before
}

// Offset 0 is for a result that has no register.
static void write_result(translator *state, const run_step *noted, uint32_t index, uint32_t offset,
                         term value) {
    if (offset)
        map_insert(state->graph->memory, &state->written, &offset, sizeof offset)->number =
            value.node;
    if (noted->outlives >> index & 1)
        store(state, noted->varies ? FLOW_STORE : FLOW_SCALAR_STORE, offset, value);
}

static uint32_t offset_in_slot(const cell *cells, uint32_t slot) {
    return cells[1 + slot / 4].slots[slot % 4] * SLOT_BYTES;
}

static void translate_operation(translator *state, const run_step *noted, const cell *cells) {
    uint32_t operand_count = op_infos[noted->op].operand_count;
    term operands[MAX_OP_OPERANDS] = {0};
    for (uint32_t i = 0; i < operand_count; i++) {
        operand_place place = run_step_place(noted, i);
        operands[i] = place == PLACE_A
                          ? state->latest
                          : read_register(state, offset_in_slot(cells, i), place == PLACE_V);
    }
    term result = rows[noted->op].encode(operands[0], operands[1], operands[2], operands[3]);
    write_result(state, noted, 0, offset_in_slot(cells, operand_count), result);
    if (noted->varies)
        state->latest = result;
}

static void translate_load(translator *state, const run_step *noted, const cell *cells) {
    flow_node load = {
        .word = {cells[1].slots[LOAD_BINDING_SLOT], (uint32_t)cells[LOAD_OFFSET].number},
        {read_register(state, offset_in_slot(cells, 0), false).node},
        FLOW_LOAD};
    for (uint32_t i = 0; i < noted->result_count; i++, load.word.offset += sizeof(uint32_t))
        write_result(state, noted, i, offset_in_slot(cells, LOAD_RESULT_SLOT + i),
                     (term){state->graph, flow_add(state->graph, load)});
}

// The bound changes no offset that matters. It keeps garbage from leading outside the memory.
static void translate_shared_load(translator *state, const run_step *noted, const call *site) {
    flow *graph = state->graph;
    uint32_t vector_bytes = noted->stride ? x86_vector_bytes(state->set) : sizeof(uint32_t);
    term offsets = pminud(read_register(state, site->operands[ADDRESS_DYNAMIC].offset, true),
                          bits(noted->last_offset + sizeof(uint32_t) - vector_bytes));
    graph->loads_shared = true;
    graph->shared_binding = site->head.binding;
    flow_node load = {
        .offset = site->head.offset, {offsets.node}, FLOW_SHARED_LOAD, .immediate = noted->stride};
    for (uint32_t i = 0; i < noted->result_count; i++, load.offset += sizeof(uint32_t))
        write_result(state, noted, i, site->results[i], (term){graph, flow_add(graph, load)});
}

static void translate_inverse_root(translator *state, const run_step *noted, const call *site) {
    write_result(state, noted, 0, site->results[0],
                 inverse_root(read_register(state, site->operands[1].offset, true)));
}

// The words of arrays that are in memory lie after the registers.
static int64_t local_offset(const translator *state, uint32_t word) {
    return state->locals_at + (int64_t)(word * sizeof(lanes));
}

static term read_local(const translator *state, uint32_t word) {
    int64_t offset = local_offset(state, word);
    const map_entry *latest = map_find(&state->stores, &offset, sizeof offset);
    return latest ? operand_of((term){state->graph, latest->number}, 0)
                  : leaf(state, FLOW_VECTOR, offset);
}

static void write_local(translator *state, uint32_t word, term value) {
    store(state, FLOW_STORE, local_offset(state, word), value);
}

static void merge_local(translator *state, uint32_t word, term mask, term value) {
    write_local(state, word, choice(mask, value, read_local(state, word)));
}

static void translate_local_clear(translator *state, const call *site) {
    for (uint32_t i = 0; i < site->head.word_count; i++)
        write_local(state, site->head.word + i, constant(state, bits(0)));
}

// Of `count` words, the one that the low bits of the index name.
static term pick_local(translator *state, uint32_t first, uint32_t count, term index) {
    if (count == 1)
        return read_local(state, first);
    uint32_t bit = 31 - __builtin_clz(count - 1), half = 1u << bit;
    term lower = pick_local(state, first, half, index);
    term upper = pick_local(state, first + half, count - half, index);
    return choice(psrad(pslld(index, 31 - bit), 31), upper, lower);
}

static void translate_local_load(translator *state, const run_step *noted, const call *site) {
    uint32_t index_at = site->operands[LOCAL_INDEX].offset, count = site->head.word_count;
    term index = read_register(state, index_at, true);
    write_result(state, noted, 0, site->results[0],
                 index_at ? pand(pick_local(state, site->head.word, count, index),
                                 unsigned_at_most(index, bits(count - 1)))
                          : read_local(state, site->head.word));
}

static void translate_local_store(translator *state, const call *site) {
    term mask = read_register(state, site->operands[LOCAL_MASK].offset, true);
    term value =
        read_register(state, site->operands[LOCAL_VALUE].offset, site->operands[LOCAL_VALUE].step);
    if (!site->operands[LOCAL_INDEX].offset) {
        merge_local(state, site->head.word, mask, value);
        return;
    }
    term index = por(read_register(state, site->operands[LOCAL_INDEX].offset, true), inverse(mask));
    for (uint32_t i = 0; i < site->head.word_count; i++)
        merge_local(state, site->head.word + i, pcmpeqd(index, bits(i)), value);
}

// Registers keep low and high words apart. These are the 64-bit values of half of their lanes.
static term joined(const translator *state, const call_operand words[2], int half) {
    term low = read_register(state, words[0].offset, words[0].step);
    term high = read_register(state, words[1].offset, words[1].step);
    if (node_of(low)->kind == FLOW_CONSTANT && node_of(high)->kind == FLOW_CONSTANT)
        return constant(state, long_bits(node_of(high)->bits << 32 | (uint32_t)node_of(low)->bits));
    if (is_made_by(low, X86_shufps, EVEN_WORDS) && is_made_by(high, X86_shufps, ODD_WORDS) &&
        memcmp(node_of(low)->operands, node_of(high)->operands, sizeof node_of(low)->operands) == 0)
        return operand_of(low, half);
    return half ? unpckhps(low, high) : unpcklps(low, high);
}

static void translate_wide(translator *state, const run_step *noted, const call *site) {
    term halves[2];
    for (int half = 0; half < 2; half++) {
        term operands[MAX_OP_OPERANDS] = {0};
        for (uint32_t i = 0; i < op_infos[noted->op].operand_count; i++)
            operands[i] = site->head.joined >> i & 1
                              ? read_register(state, site->operands[2 * i + half].offset, true)
                              : joined(state, &site->operands[2 * i], half);
        halves[half] = rows[noted->op].encode(operands[0], operands[1], operands[2], operands[3]);
    }
    for (int word = 0; word < 2; word++)
        write_result(state, noted, word, site->results[word],
                     site->head.joined & JOINED_RESULT
                         ? unrepaired(halves[word])
                         : shufps(halves[0], halves[1], word ? ODD_WORDS : EVEN_WORDS));
}

static void translate_run(translator *state, const program *shader, const straight_run *run) {
    for (const run_step *noted = run->steps; noted < run->steps + run->step_count; noted++) {
        const cell *cells = shader->prologue.cells + noted->start;
        switch (noted->kind) {
        case IR_WIDE: translate_wide(state, noted, cells[1].pointer); break;
        case IR_MATH: translate_inverse_root(state, noted, cells[1].pointer); break;
        case IR_LOCAL_CLEAR: translate_local_clear(state, cells[1].pointer); break;
        case IR_LOCAL_LOAD: translate_local_load(state, noted, cells[1].pointer); break;
        case IR_LOCAL_STORE: translate_local_store(state, cells[1].pointer); break;
        case IR_LOAD:
            if (noted->varies)
                translate_shared_load(state, noted, cells[1].pointer);
            else
                translate_load(state, noted, cells);
            break;
        default: translate_operation(state, noted, cells);
        }
    }
}

void flow_translate(flow *graph, const program *shader, const straight_run *run,
                    const straight_run *then, const constant_register *const *constants) {
    translator state = {graph, constants, locals_offset(shader), shader->native->set};
    PUSH(graph->memory, graph->nodes, (flow_node){0});
    state.latest = leaf(&state, FLOW_VECTOR, ACCUMULATOR_OFFSET);
    translate_run(&state, shader, run);
    if (then)
        translate_run(&state, shader, then);
    if ((then ? then : run)->fills_accumulator)
        store(&state, FLOW_STORE, ACCUMULATOR_OFFSET, state.latest);
}
