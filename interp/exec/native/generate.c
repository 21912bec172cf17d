// Makes a hot shader's handlers, and maps them with the copy of its bytecode that names them. The
// mapping is written first and only then made executable. If anything fails, the shader simply
// stays interpreted.
#include "interp/exec/native/flow.h"

#include <sys/mman.h>

// A run that needs more stack stays interpreted, since a program's thread may have little.
enum { MOST_SPILL_BYTES = 16384 };

typedef struct generator {
    const program *shader;
    native_code *native;
    arena memory, for_run;
    x86_code code;
    const constant_register **constants; // for each slot
    size_t *starts; // for each cell, 1 + the position in the code of the run that starts there
} generator;

static void find_constants(generator *state) {
    static const constant_register absent = {0};
    const program *shader = state->shader;
    state->constants =
        NEW_ARRAY(&state->memory, const constant_register *, shader->register_bytes / SLOT_BYTES);
    state->constants[0] = &absent;
    for (uint32_t i = 0; i < shader->constant_count; i++)
        state->constants[shader->constants[i].offset / SLOT_BYTES] = &shader->constants[i];
}

// Returns 1 + where the code starts, or 0 if it cannot be used.
static size_t write_runs(generator *state, const straight_run *run, const straight_run *then) {
    x86_code *code = &state->code;
    const straight_run *last = then ? then : run;
    uint32_t held = state->shader->kernels->held_vectors;
    int64_t first = run->steps[0].start;
    flow graph = {&state->for_run};
    flow_translate(&graph, state->shader, run, then, state->constants);
    flow_order(&graph);

    size_t with_frame = code->bytes.count, frame = x86_open_frame(code),
           without_frame = code->bytes.count;
    if (run->reads_accumulator)
        x86_move_accumulator(code, ACCUMULATOR_OFFSET, held, true);
    uint32_t spill_slots = flow_emit(&graph, code);
    if (spill_slots)
        x86_close_frame(code, frame, spill_slots);
    if (last->fills_accumulator)
        x86_move_accumulator(code, ACCUMULATOR_OFFSET, held, false);
    x86_go_on(code, last->steps[last->step_count - 1].start - first, last->end - first);
    if (spill_slots * x86_vector_bytes(code->set) > MOST_SPILL_BYTES)
        return 0;
    return 1 + (spill_slots ? with_frame : without_frame);
}

// The joined runs stand in for the `repeat` between them only while that has nothing to count.
static void write_handler(generator *state, const straight_run *run) {
    size_t alone = write_runs(state, run, NULL);
    size_t joined = alone && run->next_iteration ? write_runs(state, run, run->next_iteration) : 0;
    state->starts[run->steps[0].start] = joined ? 1 + state->code.bytes.count : alone;
    if (joined)
        x86_pay_for_iteration(&state->code,
                              state->shader->prologue.cells[run->end + JUMP_COST].number,
                              joined - 1, alone - 1);
}

static handler_address handler_at(const generator *state, const char *code, size_t start,
                                  handler_address interpreted) {
    // POSIX, unlike C, lets data become a function.
    return state->starts[start] ? __extension__(handler_address)(code + state->starts[start] - 1)
                                : interpreted;
}

static void link_copy(const generator *state, cell *cells, const char *code) {
    native_code *native = state->native;
    const cell *originals = state->shader->prologue.cells;
    memcpy(cells, originals, native->cell_count * sizeof(cell));
    for (const straight_run *run = native->runs; run < native->runs + native->run_count; run++)
        cells[run->before].handler =
            handler_at(state, code, run->steps[0].start, cells[run->before].handler);
    for (uint32_t i = 0; i < native->jump_count; i++) {
        cell *jump = cells + native->jumps[i];
        size_t target = (const cell *)jump[JUMP_TARGET].pointer - originals;
        jump[JUMP_TARGET].pointer = cells + target;
        jump[JUMP_HANDLER].handler = handler_at(state, code, target, jump[JUMP_HANDLER].handler);
    }
    size_t entry = state->shader->entry.cells - originals;
    native->generated_entry = (code_position){
        cells + entry, handler_at(state, code, entry, state->shader->entry.handler)};
}

// The mapping holds the cells, then the constants, then the code.
static void map_code(generator *state) {
    native_code *native = state->native;
    const x86_code *made = &state->code;
    size_t vector = x86_vector_bytes(native->set);
    size_t code_at =
        round_up(native->cell_count * sizeof(cell), vector) + made->constants.count * vector;
    size_t size = code_at + made->bytes.count;
    char *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        fail_no_memory(state->memory.on_failure);
    uint64_t *pair = (uint64_t *)(mapping + code_at);
    FOR_EACH (constant, made->constants)
        for (size_t i = 0; i < vector / sizeof *pair; i++)
            *--pair = *constant;
    memcpy(mapping + code_at, made->bytes.items, made->bytes.count);
    link_copy(state, (cell *)mapping, mapping + code_at);
    if (mprotect(mapping, size, PROT_READ | PROT_EXEC) != 0) {
        munmap(mapping, size);
        fail(state->memory.on_failure, SHALE_UNSUPPORTED, "executable memory is denied");
    }
    native->mapping = mapping;
    native->mapping_size = size;
}

static void generate(void *context) {
    generator *state = context;
    const native_code *native = state->native;
    state->code = (x86_code){&state->memory, native->set};
    state->starts = NEW_ARRAY(&state->memory, size_t, native->cell_count);
    find_constants(state);
    for (const straight_run *run = native->runs; run < native->runs + native->run_count; run++) {
        write_handler(state, run);
        arena_free(&state->for_run);
    }
    map_code(state);
}

// The one call that takes the count below zero generates the code, and returns the new entry.
// Others return NULL.
static const code_position *count_batches(const program *shader, int64_t batches) {
    native_code *native = shader->native;
    int64_t cold = atomic_fetch_sub_explicit(&native->cold_batches, batches, memory_order_relaxed);
    if (cold < 0 || cold >= batches)
        return NULL;
    failure on_failure;
    generator state = {shader, native, {&on_failure}, {&on_failure}};
    bool is_made = attempt(&on_failure, NULL, generate, &state) == SHALE_OK;
    arena_free(&state.memory);
    arena_free(&state.for_run);
    const code_position *entry = is_made ? &native->generated_entry : &shader->entry;
    atomic_store_explicit(&native->entry, entry, memory_order_release);
    return entry;
}

code_position native_warm(const program *shader) {
    const code_position *entry = count_batches(shader, 1);
    return entry ? *entry : shader->entry;
}

const cell *native_warm_in_loop(machine *vm, const cell *repeat) {
    const program *shader = vm->shader;
    const native_code *native = shader->native;
    const code_position *entry = atomic_load_explicit(&native->entry, memory_order_acquire);
    if (!entry)
        entry = count_batches(shader, native->long_loop_batches);
    if (entry != &native->generated_entry)
        return repeat;
    vm->entry = entry->cells;
    return entry->cells + (repeat - shader->entry.cells);
}

void native_destroy(native_code *native) {
    if (native && native->mapping)
        munmap(native->mapping, native->mapping_size);
}
