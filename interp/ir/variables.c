// Variables, while code is converted. Each word simply holds a node, unless an index that is not
// constant would make that too costly; then the variable moves to memory.
#include "interp/ir/convert.h"
#include "interp/ir/ranges.h"

enum {
    MAX_WORDS_SET_BY_SELECTS = 4,
    MAX_CHOICES = 64,
    MAX_SCALAR_CHOICES = 8192,    // a constant table costs nothing until it is read
    MAX_CHOICES_IN_ALL = 1 << 22, // but each read lists it again
    MAX_LOCAL_WORDS = 1 << 18,
};

static void note_assigned(converter *state, ir_label label, ir_variable variable, uint32_t first,
                          uint32_t count) {
    variable_info about = state->code->variables.items[variable];
    if (about.declared_at > label || state->local_starts[variable] || first >= about.words)
        return;
    count = MIN(count, about.words - first);
    convert_spend(state, count);
    for (uint32_t word = about.first_word + first; count > 0; count--, word++) {
        if (state->word_stamps[word] != label)
            PUSH(state->graph->memory, state->constructs[label]->assigned, word);
        state->word_stamps[word] = label;
    }
}

construct *variables_scan(converter *state, ir_label label) {
    if (state->constructs[label])
        return state->constructs[label];
    construct *found = state->constructs[label] = NEW(state->graph->memory, construct);
    const ir_instruction *instructions = state->code->instructions.items;
    convert_spend(state, (instructions[label].head.end - label) / 8);
    for (uint32_t at = label + 1; at < instructions[label].head.end; at++) {
        const ir_instruction *instruction = &instructions[at];
        ir_head head = instruction->head;
        bool indexed = (head.kind == IR_GET || head.kind == IR_SET) &&
                       state->code->operands.items[instruction->first_operand];
        found->indexes_variables |= indexed;
        if (head.kind == IR_SET)
            note_assigned(state, label, head.variable, head.word, indexed ? UINT32_MAX : 1);
        if (instruction->live_out)
            note_assigned(state, label, instruction->live_out, 0, 1);
    }
    return found;
}

ir_value *variables_save(converter *state, ir_label label) {
    const construct *owner = variables_scan(state, label);
    convert_spend(state, owner->assigned.count);
    ir_value *values = NEW_ARRAY(state->graph->memory, ir_value, owner->assigned.count);
    for (size_t i = 0; i < owner->assigned.count; i++)
        values[i] = state->words[owner->assigned.items[i]];
    return values;
}

void variables_restore(converter *state, ir_label label, const ir_value *values) {
    const construct *owner = variables_scan(state, label);
    for (size_t i = 0; i < owner->assigned.count; i++)
        state->words[owner->assigned.items[i]] = values[i];
}

// The words of a variable that an access can still reach: `count` of them, `stride` apart, from
// `first` on.
typedef struct reach {
    ir_variable variable;
    uint32_t first, count;
    ir_value index; // 0 if it is the first
    uint32_t stride;
} reach;

static reach reach_of(converter *state, const ir_instruction *access) {
    uint64_t first = access->head.word;
    ir_value index = convert_operand(state, access, 0);
    if (graph_is_constant(state->graph, index)) {
        first += graph_node(state->graph, index)->head.bits;
        index = 0;
    }
    uint32_t words = state->code->variables.items[access->head.variable].words;
    return (reach){access->head.variable, (uint32_t)first,
                   first < words ? words - (uint32_t)first : 0, index, 1};
}

// In registers each word that can be reached has a cost, so it pays to know which cannot.
static reach narrowed(const converter *state, reach place) {
    scaled_index found = range_of_offset(state->graph, place.index, place.count);
    return (reach){place.variable, place.first, found.limit, found.index, found.stride};
}

static ir_value *word_of(const converter *state, reach place, uint32_t which) {
    uint32_t start = state->code->variables.items[place.variable].first_word;
    return &state->words[start + place.first + which * place.stride];
}

static void move_to_memory(converter *state, ir_variable variable) {
    state->local_starts[variable] = 1 + state->local_words;
    state->local_words += state->code->variables.items[variable].words;
    state->start_again = true;
    if (state->local_words > MAX_LOCAL_WORDS)
        ir_refuse(state->code, state->graph->location, 4 * MAX_LOCAL_WORDS,
                  "bytes of indexed variables for one invocation");
}

static ir_value access_memory(converter *state, ir_kind kind, reach place, ir_value value) {
    ir_graph *graph = state->graph;
    ir_head head = {kind, .ordered = true, .word_count = place.count,
                    .word = state->local_starts[place.variable] - 1 + place.first};
    ir_value operands[] = {place.index, graph->regions.items[graph_current_region(graph)].mask,
                           value};
    return graph_intern(graph, NON_UNIFORM, head, operands, kind == IR_LOCAL_STORE ? 3 : 1);
}

void variables_declare(converter *state, ir_variable variable) {
    reach whole = {variable, 0, state->code->variables.items[variable].words, .stride = 1};
    if (state->local_starts[variable]) {
        access_memory(state, IR_LOCAL_CLEAR, whole, 0);
        return;
    }
    convert_spend(state, whole.count);
    ir_value zero = graph_constant(state->graph, 0);
    for (uint32_t i = 0; i < whole.count; i++)
        *word_of(state, whole, i) = zero;
}

static bool can_pick(const converter *state, reach place) {
    if (place.count <= MAX_CHOICES)
        return true;
    if (place.count > MAX_SCALAR_CHOICES || state->picked_choices > MAX_CHOICES_IN_ALL)
        return false;
    for (uint32_t i = 0; i < place.count; i++)
        if (graph_node(state->graph, *word_of(state, place, i))->uniformity > UNIFORM_IN_DRAW)
            return false;
    return true;
}

static ir_value pick(converter *state, reach place) {
    convert_spend(state, place.count);
    state->picked_choices += place.count;
    ir_value *operands = NEW_ARRAY(state->graph->memory, ir_value, 1 + place.count);
    operands[0] = place.index;
    for (uint32_t i = 0; i < place.count; i++)
        operands[1 + i] = *word_of(state, place, i);
    return graph_intern(state->graph, UNIFORM_IN_DRAW, (ir_head){IR_PICK}, operands,
                        1 + place.count);
}

ir_value variables_get(converter *state, const ir_instruction *get) {
    reach place = reach_of(state, get);
    if (place.count == 0)
        return graph_constant(state->graph, 0);
    if (!state->local_starts[place.variable]) {
        if (!place.index)
            return *word_of(state, place, 0);
        if (can_pick(state, narrowed(state, place)))
            return pick(state, narrowed(state, place));
        move_to_memory(state, place.variable);
    }
    return access_memory(state, IR_LOCAL_LOAD, place, 0);
}

void variables_set(converter *state, const ir_instruction *set) {
    ir_graph *graph = state->graph;
    reach place = reach_of(state, set);
    ir_value value = convert_operand(state, set, 1);
    if (place.count == 0)
        return;
    if (!state->local_starts[place.variable] && place.index &&
        narrowed(state, place).count > MAX_WORDS_SET_BY_SELECTS)
        move_to_memory(state, place.variable);

    if (state->local_starts[place.variable]) {
        access_memory(state, IR_LOCAL_STORE, place, value);
    } else if (!place.index) {
        *word_of(state, place, 0) = value;
    } else {
        place = narrowed(state, place);
        for (uint32_t i = 0; i < place.count; i++) {
            ir_value chosen = simplify_binary(graph, OP_ieq, place.index, graph_constant(graph, i));
            ir_value *word = word_of(state, place, i);
            *word = simplify_select(graph, chosen, value, *word);
        }
    }
}
