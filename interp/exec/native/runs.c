// Finds the straight runs of a shader's bytecode, while its steps are still known.
#include "interp/exec/native/runs.h"
#include "interp/exec/native/strides.h"

// A longer run would leave the processor's cache of decoded instructions before it repeated.
enum { SHORTEST_RUN = 2, LONGEST_RUN = 400, LONGEST_JOINED_RUN = 24 };

// Generating costs about as much as this many batches gain, and mapping as much as this many
// operations. A shader with loops is taken to do several batches' work in one.
enum { BATCHES_TO_REPAY = 256, OPERATIONS_TO_REPAY = 50000, WORK_OF_LOOPS = 8 };

// A long loop is taken to run this many operations between two looks at it.
enum { OPERATIONS_BETWEEN_LOOKS = 1 << 16 };

typedef struct finder {
    const assembler *owner;
    arena *lasting;
    int shortest; // tests want every operation native
    const uint32_t *load_strides;
    ARRAY(straight_run) runs;
    uint32_t operations;
} finder;

static const step *step_of(const finder *state, const encoded *made) {
    return &state->owner->steps.items[made->step];
}

static uint32_t load_stride(const finder *state, ir_value value) {
    return state->load_strides ? state->load_strides[value] : UNKNOWN_STRIDE;
}

static bool is_native(const finder *state, const encoded *made) {
    const ir_graph *graph = state->owner->graph;
    ir_value value = step_value(step_of(state, made));
    return has_native_encoding(graph, graph_node(graph, value)) ||
           load_stride(state, value) != UNKNOWN_STRIDE;
}

static bool reads_accumulator(const finder *state, const step *now) {
    for (size_t i = 0; i < step_reads(state->owner->graph, now).count; i++)
        if (step_reads_accumulator(now, i))
            return true;
    return false;
}

// Whether what the accumulator holds before this step is read.
static bool is_accumulator_needed(const finder *state, const step *now) {
    enum { SOME_VALUE = 1 };
    while (!now->form && accumulator_after(state->owner->graph, now, SOME_VALUE))
        now++;
    return reads_accumulator(state, now);
}

static run_step describe(const finder *state, const encoded *made, uint32_t last_step) {
    const assembler *owner = state->owner;
    const step *now = step_of(state, made);
    const ir_node *node = graph_node(owner->graph, now->node);
    ir_head head = node->head;
    run_step noted = {made->start, head.kind, head.op,
                      .varies = is_vector(owner->graph, now->node)};
    if (head.kind == IR_LOAD && noted.varies) {
        noted.stride = load_stride(state, now->node);
        noted.last_offset = graph_node(owner->graph, node->operands[ADDRESS_DYNAMIC])->upper_bound;
    }
    for (int i = 0; now->form && i < MAX_OP_OPERANDS; i++)
        noted.places |= now->form->places[i] << 2 * i;
    for (ir_value result = ir_first_result(now->node, head);
         result <= now->node + ir_result_count(head); result++) {
        bool outlives = owner->needed_until[register_owner(owner->graph, result)] > last_step;
        noted.outlives |= (owner->stored[result] && outlives) << noted.result_count++;
    }
    return noted;
}

static void add_run(finder *state, const encoded *first, const encoded *end) {
    const encoded *last = end - 1;
    run_step *steps = NEW_ARRAY(state->lasting, run_step, end - first);
    for (const encoded *each = first; each < end; each++)
        steps[each - first] = describe(state, each, last->step);
    PUSH(state->owner->graph->memory, state->runs,
         (straight_run){steps, end - first, first[-1].start, end->start,
                        .reads_accumulator = is_accumulator_needed(state, step_of(state, first)),
                        .fills_accumulator = is_accumulator_needed(state, step_of(state, last) + 1),
                        .ends_loop_body = step_of(state, end)->kind == STEP_REPEAT});
    state->operations += end - first;
}

// Whether an instruction gains even alone.
static bool is_slow(const finder *state, const encoded *made) {
    ir_head head = graph_node(state->owner->graph, step_value(step_of(state, made)))->head;
    return head.kind == IR_OP ? op_infos[head.op].properties & OP_SLOW
                              : is_vector(state->owner->graph, step_value(step_of(state, made)));
}

// Returns where to look for the next.
static const encoded *find_run(finder *state, const encoded *first) {
    const encoded *end = first;
    while (end - first < LONGEST_RUN && (end == first || !end->is_target) && is_native(state, end))
        end++;
    if (end - first >= state->shortest || (end > first && is_slow(state, first)))
        add_run(state, first, end);
    return MAX(end, first + 1);
}

// `runs` is the lasting copy.
static void join_iterations(const finder *state, const cell *cells, straight_run *runs) {
    for (size_t i = 0; i < state->runs.count; i++) {
        const cell *repeat = cells + runs[i].end;
        if (!runs[i].ends_loop_body || repeat[JUMP_COST].number > INT32_MAX)
            continue;
        const straight_run *first = runs + i;
        while (first > runs &&
               cells + first->steps[0].start > (const cell *)repeat[JUMP_TARGET].pointer)
            first--;
        if (cells + first->steps[0].start == repeat[JUMP_TARGET].pointer &&
            first->step_count <= LONGEST_JOINED_RUN)
            runs[i].next_iteration = first;
    }
}

native_code *assembler_find_runs(const assembler *owner, program *shader, const encoded *code,
                                 size_t count) {
    finder state = {owner, &shader->memory, shader->poisons ? 1 : SHORTEST_RUN,
                    find_load_strides(owner, shader)};
    const encoded *at = code;
    while (shader->prologue.cells + at->start < shader->entry.cells)
        at++;
    while (at < code + count)
        at = find_run(&state, at);
    if (!state.runs.count)
        return NULL;
    ARRAY(uint32_t) jumps = {0};
    for (at = code; at < code + count; at++)
        if (at->target)
            PUSH(owner->graph->memory, jumps, at->start);
    int64_t batches = (BATCHES_TO_REPAY + OPERATIONS_TO_REPAY / state.operations) /
                      (shader->has_loops ? WORK_OF_LOOPS : 1);
    straight_run *runs = ARRAY_COPY(state.lasting, state.runs);
    join_iterations(&state, shader->prologue.cells, runs);
    native_code *native = NEW(state.lasting, native_code);
    *native = (native_code){
        .runs = runs,
        .run_count = state.runs.count,
        .jumps = ARRAY_COPY(state.lasting, jumps),
        .jump_count = jumps.count,
        .cell_count = code[count - 1].start + code[count - 1].size,
        .set = owner->set,
        .long_loop_batches = 1 + OPERATIONS_BETWEEN_LOOKS / WORK_OF_LOOPS / state.operations,
        .cold_batches = shader->poisons ? 0 : batches,
    };
    return native;
}
