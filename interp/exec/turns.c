#include "interp/exec/turns.h"

#include <sched.h>
#include <time.h>

void wait_for_groups(const atomic_uint_fast64_t *ended, uint64_t count) {
    enum {
        LOOKS_BETWEEN_YIELDS = 2000,
        LOOKS_BEFORE_SLEEPING = 1 << 25,
        SLEEP_NANOSECONDS = 100000
    };
    for (uint64_t looks = 1; atomic_load(ended) < count; looks++) {
        if (looks > LOOKS_BEFORE_SLEEPING)
            nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
        else if (looks % LOOKS_BETWEEN_YIELDS == 0)
            sched_yield();
    }
}

static bool is_atomic(const ir_graph *graph, const step *made) {
    ir_kind kind = graph_node(graph, step_value(made))->head.kind;
    return kind == IR_BUFFER_ATOMIC || kind == IR_IMAGE_ATOMIC;
}

bool is_global_atomic(const ir_graph *graph, const step *made) {
    return is_atomic(graph, made) &&
           graph->code->bindings.items[graph_node(graph, made->node)->head.binding].kind !=
               BINDING_SHARED;
}

// Whether a plain access could reach a word that an atomic uses. A counter may still head a buffer.
static bool atomics_meet_accesses(const assembler *owner) {
    const ir_graph *graph = owner->graph;
    uint64_t *reach = NEW_ARRAY(graph->memory, uint64_t, graph->code->bindings.count);
    FOR_EACH (each, owner->steps) {
        const ir_node *node = graph_node(graph, step_value(each));
        if (!is_global_atomic(graph, each))
            continue;
        bool is_fixed = node->head.kind == IR_BUFFER_ATOMIC && !node->operands[ATOMIC_POSITION];
        uint64_t end = is_fixed ? (uint64_t)node->head.offset + node->head.bytes : UINT64_MAX;
        reach[node->head.binding] = MAX(reach[node->head.binding], end);
    }
    FOR_EACH (each, owner->steps) {
        ir_head head = graph_node(graph, step_value(each))->head;
        if ((head.kind == IR_LOAD || head.kind == IR_STORE) && head.offset < reach[head.binding])
            return true;
        if (head.kind == IR_IMAGE && reach[graph->code->image_uses.items[head.image_use].binding])
            return true;
    }
    return false;
}

// Whether a value may come from a counter, and so differ between all invocations that use it.
static bool comes_from_counter(const ir_graph *graph, const ir_node *node, const bool *known) {
    ir_head head = node->head;
    if (head.kind == IR_BUFFER_ATOMIC || head.kind == IR_IMAGE_ATOMIC)
        return head.atomic_kind == ATOMIC_COMBINE && (head.op == OP_iadd || head.op == OP_isub);
    // One invocation often reserves room for its whole workgroup.
    bool comes =
        head.kind == IR_LOAD && graph->code->bindings.items[head.binding].kind == BINDING_SHARED;
    for (uint32_t i = 0; i < node->operand_count; i++)
        comes |= known[node->operands[i]];
    return comes;
}

// A store that an atomic has decided on, as a nearer depth does, may meet another workgroup's.
static bool may_collide(const ir_graph *graph, const ir_node *node, const bool *from_counter) {
    ir_head head = node->head;
    if (head.kind == IR_STORE)
        return graph->code->bindings.items[head.binding].kind != BINDING_SHARED &&
               !from_counter[node->operands[ADDRESS_DYNAMIC]];
    return head.kind == IR_IMAGE &&
           graph->code->image_uses.items[head.image_use].op.kind == IMAGE_WRITE &&
           !from_counter[node->operands[IMAGE_ARGUMENTS + IMAGE_ARG_X]];
}

static const bool *find_values_from_counters(const ir_graph *graph) {
    bool *from_counter = NEW_ARRAY(graph->memory, bool, graph->nodes.count);
    FOR_EACH (value, graph->order)
        from_counter[*value] = comes_from_counter(graph, graph_node(graph, *value), from_counter);
    return from_counter;
}

const step *turn_last_step(const assembler *owner, const program *shader) {
    const ir_graph *graph = owner->graph;
    const shader_facts *facts = &shader->info.facts;
    if (!shader->is_compute || !facts->globally_order_dependent || facts->polls ||
        facts->has_probes || facts->uses_addresses || atomics_meet_accesses(owner))
        return NULL;
    // The turn has all the global atomics, the later stores that may collide, and the whole of any
    // loop around one of those.
    const bool *from_counter = find_values_from_counters(graph);
    const step **labels = NEW_ARRAY(graph->memory, const step *, graph->blocks.count);
    const step *first = NULL, *last = NULL, *last_shared = NULL;
    FOR_EACH (each, owner->steps) {
        if (each->kind == STEP_LABEL) {
            labels[each->block] = each;
        } else if (each->kind == STEP_REPEAT && last && labels[each->block] < last) {
            first = MIN(first, labels[each->block]);
            last = each;
        } else if (is_global_atomic(graph, each)) {
            first = first ? first : each;
            last = each;
        } else if (is_atomic(graph, each)) {
            last_shared = each;
        } else if (first && may_collide(graph, graph_node(graph, step_value(each)), from_counter)) {
            last = each;
        }
    }
    // A pause lets a workgroup's later batches overtake it, which such an atomic could tell.
    return first && last_shared && last_shared > first ? NULL : last;
}
