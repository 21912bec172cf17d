// Chooses the operations that will run: fewer and larger ones, in forms that have a handler.
#include "interp/exec/assembler.h"
#include "interp/exec/calls.h"

#include "math/math.h"

// `fused` replaces an `outer` whose operand `at` is an `inner` with no other use. Its operands are
// the inner's, then the rest of the outer's. Earlier rows win.
typedef struct pattern {
    ir_op fused, outer, inner;
    uint8_t at;
    bool rest_is_also_inner;
} pattern;

static const pattern patterns[] = {
    {OP_products_sum, OP_fadd, OP_fmul, .rest_is_also_inner = true},
    {OP_products_difference, OP_fsub, OP_fmul, .rest_is_also_inner = true},
    {OP_mul_add, OP_fadd, OP_fmul},
    {OP_mul_sub, OP_fsub, OP_fmul},
    {OP_mul_from, OP_fsub, OP_fmul, 1},
    {OP_sub_mul, OP_fmul, OP_fsub},
    {OP_add_mul, OP_fmul, OP_fadd},
    {OP_mul_mul, OP_fmul, OP_fmul},
    {OP_add_add, OP_fadd, OP_fadd},
    {OP_hadd, OP_hround, OP_fadd},
    {OP_hsub, OP_hround, OP_fsub},
    {OP_hmul, OP_hround, OP_fmul},
    {OP_less_select, OP_select, OP_flt},
    {OP_less_and, OP_and, OP_flt},
    {OP_not_less_and, OP_and_not, OP_flt, 1},
    {OP_imul_add, OP_iadd, OP_imul},
};

// How many operands the form takes from the accumulator; -1 if it does not fit.
static int fit(const ir_graph *graph, const op_form *form, const ir_value *operands, uint32_t count,
               ir_value held) {
    int from_accumulator = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (form->places[i] == PLACE_A
                ? operands[i] != held
                : (form->places[i] == PLACE_V) != is_vector(graph, operands[i]))
            return -1;
        from_accumulator += form->places[i] == PLACE_A;
    }
    return from_accumulator;
}

const op_form *assembler_find_form(const assembler *state, ir_op op, ir_value *operands,
                                   ir_value held) {
    const op_kernels *kernels = op_kernels_for(state->set, op);
    uint32_t count = op_infos[op].operand_count;
    uint32_t swaps = op_infos[op].properties & (OP_COMMUTES | OP_SECOND_PAIR_COMMUTES);
    ir_value original[MAX_OP_OPERANDS] = {0};
    memcpy(original, operands, count * sizeof *operands);
    const op_form *best = NULL;
    int best_fit = -1;
    for (uint32_t swap = 0; swap <= swaps; swap++) {
        bool first = swap & OP_COMMUTES, second = swap & OP_SECOND_PAIR_COMMUTES;
        ir_value order[] = {original[first], original[!first], original[2 + second],
                            original[2 + !second]};
        for (const op_form *form = kernels->forms; form < kernels->forms + kernels->form_count;
             form++) {
            int this_fit = fit(state->graph, form, order, count, held);
            if (this_fit > best_fit) {
                best = form;
                best_fit = this_fit;
                memcpy(operands, order, count * sizeof *operands);
            }
        }
    }
    return best;
}

typedef struct fuser {
    assembler *owner;
    ir_graph *graph;
    uint32_t *uses;
} fuser;

static bool can_absorb(const fuser *state, const ir_node *outer, ir_value inner, ir_op op) {
    const uint32_t *run_of = state->owner->run_of;
    return graph_is_op(state->graph, inner, op) && state->uses[inner] == 1 &&
           is_vector(state->graph, inner) &&
           run_of[graph_node(state->graph, inner)->block] == run_of[outer->block];
}

static uint32_t append_operands(ir_value *list, uint32_t count, const ir_node *node) {
    memcpy(list + count, node->operands, node->operand_count * sizeof *list);
    return count + node->operand_count;
}

static bool apply_pattern(fuser *state, ir_node *outer, const pattern *rule, uint32_t at) {
    ir_graph *graph = state->graph;
    if (!can_absorb(state, outer, outer->operands[at], rule->inner))
        return false;
    ir_value operands[MAX_OP_OPERANDS];
    ir_node *inner = graph_node(graph, outer->operands[at]), *second = inner;
    uint32_t count = append_operands(operands, 0, inner);
    if (rule->rest_is_also_inner) {
        if (!can_absorb(state, outer, outer->operands[!at], rule->inner))
            return false;
        second = graph_node(graph, outer->operands[!at]);
        count = append_operands(operands, count, second);
    }
    for (uint32_t i = 0; !rule->rest_is_also_inner && i < outer->operand_count; i++)
        if (i != at)
            operands[count++] = outer->operands[i];
    if (!assembler_find_form(state->owner, rule->fused, operands, 0))
        return false;

    inner->live = second->live = false;
    outer->head.op = rule->fused;
    outer->operands = arena_copy(graph->memory, operands, count * sizeof *operands);
    outer->operand_count = count;
    return true;
}

static void fuse_node(fuser *state, ir_node *node) {
    if (!node->live || node->head.kind != IR_OP || node->uniformity < NON_UNIFORM)
        return;
    bool commutes = op_infos[node->head.op].properties & OP_COMMUTES;
    for (const pattern *rule = patterns; rule < patterns + COUNT_OF(patterns); rule++)
        if (rule->outer == node->head.op && (apply_pattern(state, node, rule, rule->at) ||
                                             (commutes && apply_pattern(state, node, rule, 1))))
            return;
}

static void fuse_all(assembler *owner) {
    ir_graph *graph = owner->graph;
    fuser state = {owner, graph, NEW_ARRAY(graph->memory, uint32_t, graph->nodes.count)};
    FOR_EACH (value, graph->order)
        for (uint32_t i = 0; i < graph_node(graph, *value)->operand_count; i++)
            state.uses[graph_node(graph, *value)->operands[i]]++;
    FOR_EACH (region, graph->regions)
        state.uses[region->test] += region->kept;
    // Users go first and so get the largest patterns.
    for (size_t at = graph->order.count; at > 0; at--)
        fuse_node(&state, graph_node(graph, graph->order.items[at - 1]));
}

static bool reads_next_word(const assembler *state, const ir_node *load, const ir_node *next) {
    ir_head expected = load->head;
    expected.offset += 4 * (load->head.extra_words + 1);
    expected.extra_words = 0;
    return next->live && memcmp(&next->head, &expected, sizeof expected) == 0 &&
           expected.offset > load->head.offset &&
           memcmp(next->operands, load->operands, load->operand_count * sizeof(ir_value)) == 0 &&
           state->run_of[next->block] == state->run_of[load->block];
}

static void make_extra_result(ir_graph *graph, ir_value instruction, ir_value next) {
    ir_node *result = graph_node(graph, next);
    result->head =
        (ir_head){IR_RESULT, .result = ++graph_node(graph, instruction)->head.extra_words};
    result->operands[0] = instruction;
    result->operand_count = 1;
}

static bool is_vector_function(const ir_node *node, math_function function) {
    return node->live && node->head.kind == IR_MATH && node->head.function == function &&
           node->uniformity == NON_UNIFORM;
}

// The sine and the cosine of an angle are nearly always asked for one after the other.
static void pair_sines(ir_graph *graph) {
    for (ir_value value = 1; value + 1 < graph->nodes.count; value++) {
        const ir_node *first = graph_node(graph, value), *next = first + 1;
        bool is_pair =
            (is_vector_function(first, MATH_SIN) && is_vector_function(next, MATH_COS)) ||
            (is_vector_function(first, MATH_COS) && is_vector_function(next, MATH_SIN));
        if (is_pair && first->block == next->block &&
            memcmp(first->operands, next->operands, first->operand_count * sizeof(ir_value)) == 0)
            make_extra_result(graph, value, value + 1);
    }
}

// The words of a vector are loaded by neighbouring nodes, which become results of the first.
static void group_loads(assembler *state) {
    ir_graph *graph = state->graph;
    for (ir_value value = 1; value < graph->nodes.count; value++) {
        ir_node *load = graph_node(graph, value);
        if (!load->live || load->head.kind != IR_LOAD || load->head.bytes != 4)
            continue;
        for (ir_value next = value + 1; next < MIN(value + MAX_LOAD_WORDS, graph->nodes.count) &&
                                        reads_next_word(state, load, graph_node(graph, next));
             next++)
            make_extra_result(graph, value, next);
    }
}

// NULL if the node is no gather of a texture that stays as it is, and that all lanes name.
static const image_use *use_of_gather(const ir_graph *graph, ir_value value) {
    const ir_node *node = value < graph->nodes.count ? graph_node(graph, value) : NULL;
    if (!node || !node->live || node->head.kind != IR_IMAGE || node->head.ordered ||
        node->uniformity < NON_UNIFORM || is_vector(graph, node->operands[IMAGE_ELEMENT]) ||
        is_vector(graph, node->operands[IMAGE_SAMPLER_ELEMENT]))
        return NULL;
    const image_use *use = &graph->code->image_uses.items[node->head.image_use];
    return use->op.kind == IMAGE_GATHER && use->op.component < TEXEL_CHANNELS ? use : NULL;
}

// Whether the instruction that is `distance` after a gather takes the component as far after its.
static bool gathers_later_component(const ir_graph *graph, ir_value first, uint32_t distance) {
    const ir_value later = first + distance * (1 + MAX_RESULTS);
    const image_use *own = use_of_gather(graph, first), *other = use_of_gather(graph, later);
    return own && other && other->op.component == own->op.component + distance &&
           other->op.shape == own->op.shape && other->binding == own->binding &&
           other->sampler_binding == own->sampler_binding &&
           graph_node(graph, later)->block == graph_node(graph, first)->block &&
           memcmp(graph_node(graph, later)->operands, graph_node(graph, first)->operands,
                  IMAGE_OPERAND_COUNT * sizeof(ir_value)) == 0;
}

// Gathers of red, green and blue from the same footprints become one, which finds those once.
static void join_gathers(ir_graph *graph) {
    const ir_value end = graph->nodes.count;
    ir_value *replacements = NULL;
    for (ir_value value = 1; value < end; value++) {
        uint32_t count = 1;
        while (count < MOST_JOINED_GATHERS && gathers_later_component(graph, value, count))
            count++;
        if (count == 1)
            continue;
        ir_node first = *graph_node(graph, value);
        first.head.extra_words = (count - 1) * MAX_RESULTS;
        graph->location = first.location;
        ir_value joined = graph_append(graph, first.block, NON_UNIFORM, first.head, first.operands,
                                       first.operand_count);
        replacements = replacements ? replacements : NEW_ARRAY(graph->memory, ir_value, end);
        for (uint32_t i = 0; i < count * MAX_RESULTS; i++)
            replacements[value + 1 + i + i / MAX_RESULTS] = joined + 1 + i;
        value += (count - 1) * (1 + MAX_RESULTS);
    }
    for (ir_value user = 1; replacements && user < graph->nodes.count; user++) {
        const ir_node *node = graph_node(graph, user);
        for (uint32_t i = 0; i < node->operand_count; i++)
            if (node->operands[i] < end && replacements[node->operands[i]])
                node->operands[i] = replacements[node->operands[i]];
    }
    graph->location = 0;
}

static bool writes_next_word(const ir_node *store, const ir_node *next) {
    return next->head.kind == IR_STORE && next->head.bytes == 4 && next->block == store->block &&
           next->head.binding == store->head.binding &&
           store->head.extra_words + 1 < MAX_LOAD_WORDS &&
           next->head.offset == (uint64_t)store->head.offset + 4 * (store->head.extra_words + 1) &&
           memcmp(next->operands, store->operands, STORE_VALUE * sizeof(ir_value)) == 0;
}

// Likewise for stores that nothing ordered comes between. The last takes the others' values.
static void group_stores(ir_graph *graph) {
    ir_node *store = NULL;
    FOR_EACH (next, graph->nodes) {
        if (!next->live || !next->head.ordered)
            continue;
        if (store && writes_next_word(store, next)) {
            ir_value *operands = NEW_ARRAY(graph->memory, ir_value, store->operand_count + 1);
            memcpy(operands, store->operands, store->operand_count * sizeof *operands);
            operands[store->operand_count] = next->operands[STORE_VALUE];
            next->operands = operands;
            next->operand_count = store->operand_count + 1;
            next->head.offset = store->head.offset;
            next->head.extra_words = store->head.extra_words + 1;
            store->head.ordered = false; // so it is no longer live
        }
        store = next->head.kind == IR_STORE && next->head.bytes == 4 ? next : NULL;
    }
}

static bool needs_vector(const assembler *state, ir_node *node, uint32_t operand) {
    switch (node->head.kind) {
    case IR_OP:
        return node->uniformity == NON_UNIFORM &&
               !assembler_find_form(state, node->head.op, node->operands, 0);
    case IR_OUTPUT:
    case IR_TRACE:
    case IR_MATH: return true;
    case IR_LOAD:
    case IR_STORE: return operand >= ADDRESS_MASK;
    case IR_LOCAL_STORE: return operand == LOCAL_MASK;
    case IR_PROBE: return operand == 0;
    case IR_IMAGE: return operand >= IMAGE_MASK;
    default: return false;
    }
}

static void widen_scalars(assembler *state) {
    ir_graph *graph = state->graph;
    ir_value *widened = NEW_ARRAY(graph->memory, ir_value, graph->nodes.count);
    FOR_EACH (user, graph->order) {
        for (uint32_t i = graph_node(graph, *user)->operand_count; i > 0; i--) {
            ir_node *node = graph_node(graph, *user);
            ir_value scalar = node->operands[i - 1];
            if (!scalar || is_vector(graph, scalar) || !needs_vector(state, node, i - 1))
                continue;
            bool once = graph_node(graph, scalar)->block == PROLOGUE_BLOCK;
            uint32_t block = once ? PROLOGUE_BLOCK : node->block;
            if (!widened[scalar] || graph_node(graph, widened[scalar])->block != block)
                widened[scalar] = graph_append(graph, block, NON_UNIFORM,
                                               (ir_head){IR_OP, .op = OP_copy}, &scalar, 1);
            graph_node(graph, *user)->operands[i - 1] = widened[scalar];
        }
    }
}

static void find_runs(assembler *state) {
    const ir_graph *graph = state->graph;
    uint32_t *run_of = state->run_of = NEW_ARRAY(graph->memory, uint32_t, graph->blocks.count);
    run_of[ENTRY_BLOCK] = true;
    FOR_EACH (region, graph->regions) {
        if (region->kept && region->test)
            run_of[region->first_block] = run_of[region->last_block + 1] = true;
        else if (region->depth > 0 && !region->test)
            run_of[region->first_block] = true;
        if (region->repeat_block)
            run_of[region->repeat_block + 1] = true;
    }
    for (uint32_t block = ENTRY_BLOCK; block < graph->blocks.count; block++)
        run_of[block] = run_of[block] ? block : run_of[block - 1];
}

void assembler_fuse(assembler *state) {
    find_runs(state);
    if (state->graph->optimising) {
        fuse_all(state);
        group_stores(state->graph);
        group_loads(state);
        pair_sines(state->graph);
        join_gathers(state->graph);
        graph_mark_live(state->graph);
    }
    widen_scalars(state);
    graph_mark_live(state->graph);
}
