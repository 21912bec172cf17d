#include "interp/exec/turns.h"

#include "interp/exec/footprints.h"
#include "interp/exec/store_log.h"

// Each is compared with all the others. A shader with more is all one turn.
enum { MOST_ACCESSES = 1024, MOST_ACCESSES_TO_CUT = 64 };

// A pause between two turns pays if it takes more steps than this out of the first.
enum { STEPS_OF_A_PAUSE = 64 };

static bool is_atomic(const ir_graph *graph, const step *made) {
    ir_kind kind = graph_node(graph, step_value(made))->head.kind;
    return kind == IR_BUFFER_ATOMIC || kind == IR_IMAGE_ATOMIC;
}

bool is_global_atomic(const ir_graph *graph, const step *made) {
    return is_atomic(graph, made) &&
           graph->code->bindings.items[graph_node(graph, made->node)->head.binding].kind !=
               BINDING_SHARED;
}

// A pause forgets the accumulator, which some loads must keep, and the float mode.
static bool can_pause_at(const assembler *owner, const step *at, const float_mode *modes) {
    return (at->kind == STEP_NODE || at->kind == STEP_LABEL) &&
           accumulator_after(owner->graph, at, at->node) == 0 &&
           modes[at - owner->steps.items] == FLOAT_MODE_FLUSH;
}

// The latest turn takes the access.
static void extend_turn(turn_plan *plan, const footprint *access) {
    turn *latest = &plan->turns[(plan->count = MAX(plan->count, 1)) - 1];
    if (!latest->first)
        *latest = (turn){access->at, access->last};
    latest->last = MAX(latest->last, access->last);
}

// Workgroups

// The turn starts with the first atomic, or with the loop around it. NULL if there is none, or if a
// plain access could reach an atomic's word.
static const step *start_of_turn(footprints accesses) {
    const step *first = NULL;
    FOR_EACH (atomic, accesses) {
        if (!atomic->is_atomic)
            continue;
        first = first ? first : atomic->first;
        FOR_EACH (other, accesses)
            if (!other->is_atomic && footprints_meet(atomic, other))
                return NULL;
    }
    return first;
}

static bool meets_any_from(const footprint *access, footprints accesses, const step *first) {
    FOR_EACH (other, accesses)
        if (other->at >= first && footprints_meet(access, other))
            return true;
    return false;
}

static bool commutes_unseen(const ir_graph *graph, const footprint *atomic) {
    const ir_node *node = graph_node(graph, atomic->at->node);
    ir_op op = node->head.op;
    bool is_float = op == OP_fadd || op == OP_fmin || op == OP_fmax || op == OP_dadd ||
                    op == OP_dmin || op == OP_dmax;
    return node->head.atomic_kind == ATOMIC_COMBINE && !is_float && !node[1].live &&
           !node[2].live && !node->operands[ATOMIC_ELEMENT];
}

// Lowering orders atomics of different operations, such as the least and the greatest of a box.
// They need no order if each has its own words of one binding, and nothing else could tell.
static bool needs_no_order(const ir_graph *graph, footprints accesses, const step *first) {
    const footprint *earlier = NULL;
    FOR_EACH (access, accesses) {
        if (!access->is_atomic) {
            if (access->at > first && meets_any_from(access, accesses, first))
                return false;
            continue;
        }
        if (!commutes_unseen(graph, access) || (earlier && earlier->binding != access->binding))
            return false;
        earlier = access;
        FOR_EACH (other, accesses)
            if (footprints_meet(access, other) && graph_node(graph, other->at->node)->head.op !=
                                                      graph_node(graph, access->at->node)->head.op)
                return false;
    }
    return true;
}

// The turn has all the atomics, and those of the later accesses that could meet each other.
static void plan_for_workgroups(const assembler *owner, footprints accesses, const step *first,
                                turn_plan *plan) {
    // A pause lets a workgroup's later batches overtake it, which such an atomic could tell.
    FOR_EACH (each, owner->steps)
        if (each > first && is_atomic(owner->graph, each) && !is_global_atomic(owner->graph, each))
            return;
    FOR_EACH (access, accesses) {
        if (access->is_atomic || (access->at > first && meets_any_from(access, accesses, first)))
            extend_turn(plan, access);
        plan->pauses_after[access->at - owner->steps.items] = access->is_atomic;
    }
}

// Logging

static bool is_buffer_store(const ir_graph *graph, const step *made) {
    ir_head head = graph_node(graph, step_value(made))->head;
    return head.kind == IR_STORE &&
           graph->code->bindings.items[head.binding].kind != BINDING_SHARED;
}

bool turn_logs(const turn_plan *plan, const ir_graph *graph, const step *made) {
    return plan->count && plan->last_atomic && made > plan->last_atomic &&
           is_buffer_store(graph, made);
}

static bool fits_log(const ir_graph *graph, const footprint *access) {
    const ir_node *node = graph_node(graph, access->at->node);
    return node->head.kind == IR_STORE && node->head.bytes == 4 &&
           !node->operands[ADDRESS_ELEMENT] && access->first == access->at;
}

// The words that an invocation would log; 0 unless only stores hold the turn after `last_atomic`.
// Nothing may be read after the first, since another binding could show an invocation its own.
static uint32_t words_to_log(const ir_graph *graph, footprints accesses, const step *first,
                             const step *last_atomic) {
    uint32_t words = 0;
    bool keeps_turn = false;
    FOR_EACH (access, accesses) {
        if (access->is_atomic || access->at < first)
            continue;
        const bool meets = meets_any_from(access, accesses, first);
        if (access->at > last_atomic && fits_log(graph, access)) {
            words += access->bytes / 4;
            keeps_turn |= meets;
        } else if (access->writes || meets || words) {
            return 0;
        }
    }
    return keeps_turn && words <= MOST_LOGGED_WORDS ? words : 0;
}

// Stores after one counter lie together, and are made sooner than they could be logged.
static void plan_logging(const ir_graph *graph, footprints accesses, const step *first,
                         program *shader, turn_plan *plan) {
    const footprint *last = NULL;
    bool scatters = false;
    FOR_EACH (access, accesses) {
        if (!access->is_atomic)
            continue;
        const ir_node *node = graph_node(graph, access->at->node);
        // A batch that skipped the last atomic would log its stores before earlier ones did.
        if (last && graph_region_of(graph, graph_node(graph, last->at->node)->block) !=
                        graph_region_of(graph, node->block))
            return;
        last = access;
        const ir_value *position = &node->operands[ATOMIC_POSITION];
        scatters |= is_vector(graph, position[0]) || is_vector(graph, position[1]);
    }
    if (scatters && last->last == last->at &&
        (shader->logged_words = words_to_log(graph, accesses, first, last->at)))
        plan->last_atomic = last->at;
}

// Pixels

// Returns false if the row cannot be measured before the shader runs, or another has been.
static bool note_row(const ir_graph *graph, const footprint *access, row_length *row) {
    if (!access->row.scale)
        return true;
    row_length found = {access->row.scale / access->scale, access->row.factor != 0};
    if (found.has_uniform) {
        const ir_node *word = graph_node(graph, access->row.factor);
        bool is_later = word->head.kind == IR_RESULT;
        const ir_node *load = is_later ? graph_node(graph, word->operands[0]) : word;
        if (!is_scalar_load(load) || load->operands[ADDRESS_DYNAMIC])
            return false;
        found.point = graph->code->bindings.items[load->head.binding];
        found.offset = load->head.offset + (is_later ? 4 * word->head.result : 0);
    }
    bool is_alike =
        !row->pixels ||
        (row->pixels == found.pixels && row->has_uniform == found.has_uniform &&
         row->offset == found.offset && memcmp(&row->point, &found.point, sizeof found.point) == 0);
    *row = found;
    return is_alike;
}

static pixel_order find_pixel_order(const ir_graph *graph, footprints accesses) {
    pixel_order order = {true, true};
    FOR_EACH (access, accesses) {
        FOR_EACH (other, accesses) {
            if (!footprints_meet(access, other))
                continue;
            order.shares_batches &= access == other && footprint_keeps_lane_order(access);
            order.stays_in_pixel &=
                footprints_meet_within_pixel(access, other) && note_row(graph, access, &order.row);
        }
    }
    return order;
}

static bool meet_across(footprints accesses, const footprint *cut) {
    for (const footprint *earlier = accesses.items; earlier < cut; earlier++)
        if (meets_any_from(earlier, accesses, cut->at))
            return true;
    return false;
}

// Turns of their own let different workers be at accesses that cannot meet.
static bool starts_turn(const turn_plan *plan, footprints accesses, const footprint *access) {
    return plan->count && plan->count < MOST_TURNS && accesses.count <= MOST_ACCESSES_TO_CUT &&
           access->first > plan->turns[plan->count - 1].last && !meet_across(accesses, access);
}

// Any access in a turn may be the first that a batch makes, since it may skip the others. Returns
// false if a batch cannot pause there.
static bool plan_for_pixels(const assembler *owner, footprints accesses, const float_mode *modes,
                            turn_plan *plan) {
    const step *steps = owner->steps.items;
    FOR_EACH (access, accesses) {
        if (!access->is_atomic && !meets_any_from(access, accesses, steps))
            continue;
        if (!can_pause_at(owner, access->at, modes))
            return false;
        plan->pauses_before[access->at - steps] = true;
        plan->count += starts_turn(plan, accesses, access);
        extend_turn(plan, access);
    }
    return true;
}

// Probes

static bool has_probe(const assembler *owner, const program *shader, uint32_t when) {
    FOR_EACH (each, owner->steps)
        if (timing_of_step(owner->graph, each, shader->hooks).when == when)
            return true;
    return false;
}

// Those of the targets come last in a shader, and a probe is always a place to pause.
static void pause_for_merge(const assembler *owner, const program *shader, turn_plan *plan) {
    FOR_EACH (each, owner->steps) {
        if (timing_of_step(owner->graph, each, shader->hooks).when != WITH_THE_MERGE)
            continue;
        plan->pauses_before[each - owner->steps.items] = true;
        plan->first_at_merge = plan->first_at_merge ? plan->first_at_merge : each;
    }
}

// The plan

// A turn ends at a pause. One that some batches skip would put their barriers out of step.
static void pause_after_turns(const assembler *owner, const shader_facts *facts,
                              const float_mode *modes, turn_plan *plan) {
    for (uint32_t i = 0; i < plan->count && !facts->has_barriers; i++) {
        const step *last = plan->turns[i].last;
        bool pays = i + 1 == plan->count || facts->has_probes ||
                    plan->turns[i + 1].first - last > STEPS_OF_A_PAUSE;
        if (pays && can_pause_at(owner, last, modes))
            plan->pauses_after[last - owner->steps.items] = true;
    }
}

turn_plan plan_turn(const assembler *owner, program *shader, const float_mode *modes) {
    shader_facts *facts = &shader->info.facts;
    turn_plan plan = {.pauses_before = NEW_ARRAY(owner->graph->memory, bool, owner->steps.count),
                      NEW_ARRAY(owner->graph->memory, bool, owner->steps.count)};
    bool is_wanted = shader->is_compute ? facts->globally_order_dependent
                                        : shader->is_fragment && facts->writes_memory;
    if (!is_wanted || facts->polls || facts->uses_addresses)
        return plan;
    footprints accesses = find_footprints(owner, shader->hooks);
    if (accesses.count > MOST_ACCESSES)
        return plan;
    if (shader->is_compute) {
        const step *first = start_of_turn(accesses);
        if (first && needs_no_order(owner->graph, accesses, first))
            facts->globally_order_dependent = false;
        else if (first)
            plan_for_workgroups(owner, accesses, first, &plan);
        if (plan.count)
            plan_logging(owner->graph, accesses, first, shader, &plan);
    } else {
        shader->order = find_pixel_order(owner->graph, accesses);
        if (facts->globally_order_dependent && !shader->order.stays_in_pixel &&
            !plan_for_pixels(owner, accesses, modes, &plan))
            plan.count = 0;
    }
    if (has_probe(owner, shader, WITHOUT_PAUSES))
        plan.count = 0;
    if (plan.count)
        pause_for_merge(owner, shader, &plan);
    pause_after_turns(owner, facts, modes, &plan);
    return plan;
}

void place_turns(const assembler *owner, const turn_plan *plan, const step_cells *cells,
                 program *shader) {
    const step *steps = owner->steps.items;
    const uint32_t entry = (uint32_t)(shader->entry.cells - shader->prologue.cells);
    if (shader->is_compute) {
        if (plan->count)
            shader->turn_cells = cells[plan->turns[0].last - steps].end - entry;
        if (plan->count && plan->last_atomic)
            shader->logging_turn_cells = cells[plan->last_atomic - steps].end - entry;
        return;
    }
    // Without pauses, the whole shader is one turn.
    pixel_order *order = &shader->order;
    order->turn_count = MAX(plan->count, 1);
    memset(order->part_ends, UINT8_MAX, sizeof order->part_ends);
    order->part_ends[part_before_turn(0)] = 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        order->part_ends[part_before_turn(i)] = cells[plan->turns[i].first - steps].start - entry;
        order->part_ends[part_in_turn(i)] = cells[plan->turns[i].last - steps].end - entry;
    }
    if ((order->pauses_for_merge = plan->first_at_merge != NULL))
        order->part_ends[part_before_turn(plan->count)] =
            cells[plan->first_at_merge - steps].start - entry;
}
