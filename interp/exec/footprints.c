#include "interp/exec/footprints.h"

#include <spirv/unified1/spirv.h>

// Lowering clamps an index so that its offset stops here, which is outside any buffer.
#define CLAMPED_OFFSET 0x80000000u

// Offsets wrap at 32 bits, so records any larger could meet after fewer than 16 million.
enum { LARGEST_RECORD = 256 };

enum { MOST_TERMS = 3, MOST_OPERATIONS = 32 };

// Addresses as sums

typedef struct address_sum {
    const ir_graph *graph;
    address_term terms[MOST_TERMS];
    uint32_t count; // above MOST_TERMS if it has too many
    uint32_t constant;
    uint32_t operations; // that were looked into
    bool is_rounded;     // down to a whole word
    bool has_addition;   // around the operation at hand
    bool is_for_write;
} address_sum;

static ir_value without_copies(const ir_graph *graph, ir_value value) {
    while (graph_is_op(graph, value, OP_copy))
        value = graph_node(graph, value)->operands[0];
    return value;
}

// 0 if the value is not constant.
static uint32_t constant_of(const ir_graph *graph, ir_value value) {
    value = without_copies(graph, value);
    return graph_is_constant(graph, value) ? graph_node(graph, value)->head.bits : 0;
}

static bool is_draw_uniform(const ir_graph *graph, ir_value value) {
    return graph_node(graph, without_copies(graph, value))->uniformity <= UNIFORM_IN_DRAW;
}

static bool is_built_in(const ir_graph *graph, ir_value value, SpvBuiltIn id, uint32_t component) {
    ir_head head = graph_node(graph, value)->head;
    if (head.kind != IR_INPUT || head.input == ACTIVE_INPUT)
        return false;
    port input = graph->code->inputs.items[head.input];
    return input.kind == PORT_BUILTIN && input.id == id && input.component == component;
}

static bool is_pixel(const ir_graph *graph, ir_value value, uint32_t axis) {
    return (graph_is_op(graph, value, OP_f2u) || graph_is_op(graph, value, OP_f2i)) &&
           is_built_in(graph, graph_node(graph, value)->operands[0], SpvBuiltInFragCoord, axis);
}

static void add_term(address_sum *sum, address_term added) {
    if (sum->count++ < MOST_TERMS)
        sum->terms[sum->count - 1] = added;
}

static void add_multiple(address_sum *sum, ir_value value, uint32_t scale);

static void add_product(address_sum *sum, const ir_value factors[2], uint32_t scale) {
    const ir_graph *graph = sum->graph;
    int fixed = !constant_of(graph, factors[0]) && is_draw_uniform(graph, factors[1]);
    if (constant_of(graph, factors[fixed]))
        add_multiple(sum, factors[!fixed], scale * constant_of(graph, factors[fixed]));
    else
        add_term(sum, (address_term){without_copies(graph, factors[!fixed]),
                                     without_copies(graph, factors[fixed]), scale});
}

// Whether all that a minimum changes ends up outside any buffer. A sum could bring it back.
static bool clamps_to_outside(const address_sum *sum, uint32_t limit, uint32_t scale) {
    uint64_t offset = (uint64_t)limit * scale;
    return !sum->has_addition && offset >= CLAMPED_OFFSET && offset <= UINT32_MAX;
}

// Returns false for an operation that could map two addresses in range to one.
static bool add_operation(address_sum *sum, const ir_node *node, uint32_t scale) {
    const ir_graph *graph = sum->graph;
    const ir_value *operands = node->operands;
    uint32_t second = node->operand_count > 1 ? constant_of(graph, operands[1]) : 0;
    ir_op op = node->head.op;
    sum->has_addition |= op == OP_iadd || op == OP_isub || op == OP_imul_add;
    if (op == OP_iadd || op == OP_isub) {
        add_multiple(sum, operands[0], scale);
        add_multiple(sum, operands[1], op == OP_iadd ? scale : -scale);
    } else if (op == OP_imul || op == OP_imul_add) {
        add_product(sum, operands, scale);
        add_multiple(sum, op == OP_imul_add ? operands[2] : 0, scale);
    } else if (op == OP_shl && second) {
        add_multiple(sum, operands[0], scale << second % 32);
    } else if (op == OP_ushr && second == 2 && scale == 4) {
        sum->is_rounded = true;
        add_multiple(sum, operands[0], 1);
    } else if (op == OP_umin &&
               clamps_to_outside(sum, second | constant_of(graph, operands[0]), scale)) {
        add_multiple(sum, operands[!second], scale);
    } else if (op == OP_select && sum->is_for_write &&
               is_built_in(graph, operands[0], SpvBuiltInHelperInvocation, 0)) {
        add_multiple(sum, operands[2], scale); // helpers write nothing
    } else {
        return false;
    }
    return true;
}

static void add_multiple(address_sum *sum, ir_value value, uint32_t scale) {
    value = without_copies(sum->graph, value);
    const ir_node *node = graph_node(sum->graph, value);
    if (!value || node->head.kind == IR_CONSTANT)
        sum->constant += scale * node->head.bits;
    else if (node->head.kind != IR_OP || node->uniformity <= UNIFORM_IN_DRAW ||
             sum->operations++ >= MOST_OPERATIONS || !add_operation(sum, node, scale))
        add_term(sum, (address_term){value, 0, scale});
}

// Owners

// What an atomic adds, if it adds a positive constant to one word; otherwise 0.
static uint32_t increment_of(const ir_graph *graph, const ir_node *node) {
    ir_head head = node->head;
    bool counts = (head.kind == IR_BUFFER_ATOMIC || head.kind == IR_IMAGE_ATOMIC) &&
                  head.atomic_kind == ATOMIC_COMBINE && head.op == OP_iadd && head.bytes == 4 &&
                  graph->code->bindings.items[head.binding].kind == BINDING_DESCRIPTOR;
    for (uint32_t i = ATOMIC_ELEMENT; counts && i < ATOMIC_MASK; i++)
        counts = is_draw_uniform(graph, node->operands[i]);
    uint32_t added = counts ? constant_of(graph, node->operands[ATOMIC_VALUE]) : 0;
    return added <= LARGEST_RECORD ? added : 0;
}

static void note_ticket(const ir_graph *graph, footprint *made, address_term ticket) {
    const ir_node *result = graph_node(graph, ticket.value);
    if (!made->writes || ticket.factor || result->head.kind != IR_RESULT || result->head.result)
        return;
    made->counter = graph_node(graph, result->operands[0]);
    made->owner = OWNED_BY_TICKET;
    made->scale = ticket.scale;
    made->room = ticket.scale * increment_of(graph, made->counter);
}

static void note_pixel(const ir_graph *graph, footprint *made, address_term x, address_term y) {
    if (!is_pixel(graph, x.value, 0) || !is_pixel(graph, y.value, 1) || x.factor || !x.scale ||
        !y.scale || y.scale % x.scale || (y.factor && !is_draw_uniform(graph, y.factor)))
        return;
    made->owner = OWNED_BY_PIXEL;
    made->scale = made->room = x.scale;
    made->row = y;
}

static void find_owner(const ir_graph *graph, footprint *made, ir_value address) {
    address_sum sum = {graph, .is_for_write = made->writes};
    add_multiple(&sum, address, 1);
    if (sum.count > MOST_TERMS)
        return;
    address_term varying[MOST_TERMS];
    uint32_t count = 0, all_bits = sum.constant;
    for (const address_term *term = sum.terms; term < sum.terms + sum.count; term++) {
        all_bits |= term->scale;
        if (!made->base.value && is_draw_uniform(graph, term->value) && !term->factor)
            made->base = *term;
        else
            varying[count++] = *term;
    }
    made->start = (int32_t)sum.constant + (int64_t)made->low;
    if (count == 1)
        note_ticket(graph, made, varying[0]);
    for (int x = 0; count == 2 && x < 2; x++)
        note_pixel(graph, made, varying[x], varying[!x]);
    if ((sum.is_rounded && all_bits % 4) || MAX(made->scale, made->room) > LARGEST_RECORD)
        made->owner = OWNED_BY_NONE;
}

// Footprints

// A number of which the value is a multiple.
static uint32_t step_of(const ir_graph *graph, ir_value value) {
    const ir_node *node = graph_node(graph, value);
    if (graph_is_op(graph, value, OP_shl))
        return 1u << constant_of(graph, node->operands[1]) % 32;
    for (int i = 0; graph_is_op(graph, value, OP_imul) && i < 2; i++) {
        uint64_t factor = constant_of(graph, node->operands[i]);
        if (factor && factor * graph_node(graph, node->operands[!i])->upper_bound <= UINT32_MAX)
            return (uint32_t)factor;
    }
    return 1;
}

// Leaves the other term of a sum that cannot wrap. Otherwise it gives 0.
static uint32_t take_constant_term(const ir_graph *graph, ir_value *value) {
    const ir_value *terms = graph_node(graph, *value)->operands;
    for (int i = 0; graph_is_op(graph, *value, OP_iadd) && i < 2; i++) {
        uint32_t added = constant_of(graph, terms[i]);
        if (added && graph_node(graph, terms[!i])->upper_bound <= UINT32_MAX - added) {
            *value = terms[!i];
            return added;
        }
    }
    return 0;
}

static void describe_in_buffer(const ir_graph *graph, const ir_node *node, footprint *made) {
    made->bytes = node->head.bytes * (made->is_atomic ? 1 : 1 + node->head.extra_words);
    made->dynamic = node->operands[ADDRESS_DYNAMIC];
    made->low = node->head.offset + (uint64_t)take_constant_term(graph, &made->dynamic);
    made->step = step_of(graph, made->dynamic);
    made->high = made->low + made->bytes +
                 (made->dynamic ? graph_node(graph, made->dynamic)->upper_bound : 0);
    find_owner(graph, made, made->dynamic);
}

// A texel counts as one byte.
static void describe_in_image(const ir_graph *graph, ir_value x, ir_value y, footprint *made) {
    made->bytes = 1;
    made->high = UINT64_MAX;
    if (is_pixel(graph, x, 0) && is_pixel(graph, y, 1)) {
        made->owner = OWNED_BY_PIXEL;
        made->scale = made->room = 1;
    } else {
        find_owner(graph, made, x);
    }
}

// Returns false if the step is no such access.
static bool describe(const ir_graph *graph, const step *at, footprint *made) {
    const ir_node *node = graph_node(graph, step_value(at));
    const ir_value *operands = node->operands;
    ir_kind kind = node->head.kind;
    bool is_atomic = kind == IR_BUFFER_ATOMIC || kind == IR_IMAGE_ATOMIC;
    if (!node->head.ordered)
        return false;
    *made = (footprint){at, at, at, node->head.binding, is_atomic || kind == IR_STORE, is_atomic};
    if (kind == IR_IMAGE) {
        const image_use *use = &graph->code->image_uses.items[node->head.image_use];
        made->binding = use->binding;
        made->writes = use->op.kind == IMAGE_WRITE;
        describe_in_image(graph, operands[IMAGE_ARGUMENTS + IMAGE_ARG_X],
                          operands[IMAGE_ARGUMENTS + IMAGE_ARG_Y], made);
        return made->writes || use->op.kind == IMAGE_FETCH;
    }
    if (kind == IR_IMAGE_ATOMIC)
        describe_in_image(graph, operands[ATOMIC_POSITION], operands[ATOMIC_POSITION + 1], made);
    else if (kind == IR_LOAD || kind == IR_STORE || is_atomic)
        describe_in_buffer(graph, node, made);
    return made->bytes && graph->code->bindings.items[made->binding].kind != BINDING_SHARED;
}

static void extend_over_loop(footprint *found, size_t count, const step *label,
                             const step *repeat) {
    while (count-- > 0 && found[count].at > label) {
        found[count].first = label;
        found[count].last = repeat;
    }
}

probe_timing timing_of_step(const ir_graph *graph, const step *at, const debug_hooks *hooks) {
    ir_head head = graph_node(graph, step_value(at))->head;
    return head.kind == IR_PROBE ? hooks->timing_of(graph->code->probes.items[head.probe])
                                 : (probe_timing){ANY_TIME};
}

// Such a probe is mostly skipped, so its accesses last until the label after it.
static void extend_over_probe(footprint *first, const footprint *end, const step *probe,
                              uint32_t binding) {
    while (probe->kind != STEP_LABEL && probe->kind != STEP_RETURN)
        probe++;
    for (; first < end; first++)
        if (first->binding == binding)
            first->last = probe;
}

// A counter that anything else writes may give one result twice.
static void revoke_tickets(const ir_graph *graph, footprint *found, size_t count) {
    uint64_t *first_upset = NEW_ARRAY(graph->memory, uint64_t, graph->code->bindings.count);
    memset(first_upset, 0xFF, graph->code->bindings.count * sizeof *first_upset);
    for (size_t i = 0; i < count; i++)
        if (found[i].writes && !increment_of(graph, graph_node(graph, found[i].at->node)))
            first_upset[found[i].binding] = MIN(first_upset[found[i].binding], found[i].low);
    for (size_t i = 0; i < count; i++) {
        const ir_node *counter = found[i].counter;
        if (found[i].owner != OWNED_BY_TICKET || !found[i].room)
            continue;
        uint64_t end =
            counter->operands[ATOMIC_POSITION] ? UINT64_MAX : counter->head.offset + UINT64_C(4);
        if (first_upset[counter->head.binding] < end)
            found[i].owner = OWNED_BY_NONE;
    }
}

footprints find_footprints(const assembler *owner, const debug_hooks *hooks) {
    const ir_graph *graph = owner->graph;
    const step **labels = NEW_ARRAY(graph->memory, const step *, graph->blocks.count);
    ARRAY(footprint) found = {0};
    // An instruction's probes follow all its accesses. These are the first of the latest
    // instruction's, and the first that no probe has followed.
    size_t latest = 0, unprobed = 0;
    FOR_EACH (each, owner->steps) {
        footprint made;
        const probe_timing timing = timing_of_step(graph, each, hooks);
        if (each->kind == STEP_LABEL) {
            labels[each->block] = each;
        } else if (each->kind == STEP_REPEAT) {
            extend_over_loop(found.items, found.count, labels[each->block], each);
        } else if (timing.when == WITH_ITS_ACCESS && found.count) {
            extend_over_probe(found.items + latest, found.items + found.count, each,
                              timing.binding);
            unprobed = found.count;
        } else if (describe(graph, each, &made)) {
            latest = unprobed;
            PUSH(graph->memory, found, made);
        }
    }
    revoke_tickets(graph, found.items, found.count);
    return (footprints){found.items, found.count};
}

// Meeting

static bool count_in_one_word(const ir_node *a, const ir_node *b) {
    return a->head.binding == b->head.binding && a->head.offset == b->head.offset &&
           memcmp(a->operands, b->operands, ATOMIC_MASK * sizeof *a->operands) == 0;
}

static bool stay_in_own_records(const footprint *a, const footprint *b, record_owner owner) {
    return a->owner == owner && b->owner == owner && a->scale == b->scale &&
           memcmp(&a->base, &b->base, sizeof a->base) == 0 && a->row.factor == b->row.factor &&
           a->row.scale == b->row.scale &&
           MAX(a->start + a->bytes, b->start + b->bytes) - MIN(a->start, b->start) <=
               MIN(a->room, b->room);
}

static bool are_different_members(const footprint *a, const footprint *b) {
    const footprint *lower = a->low < b->low ? a : b, *upper = a->low < b->low ? b : a;
    return a->dynamic && a->dynamic == b->dynamic && lower->low + lower->bytes <= upper->low &&
           upper->low + upper->bytes <= lower->low + a->step;
}

bool footprints_meet(const footprint *a, const footprint *b) {
    return a->binding == b->binding && (a->writes || b->writes) && a->low < b->high &&
           b->low < a->high && !are_different_members(a, b) &&
           !(stay_in_own_records(a, b, OWNED_BY_TICKET) &&
             count_in_one_word(a->counter, b->counter));
}

bool footprints_meet_within_pixel(const footprint *a, const footprint *b) {
    return stay_in_own_records(a, b, OWNED_BY_PIXEL);
}
