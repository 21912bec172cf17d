// Atomics on buffers, shared memory and texels, as if one lane after another.
#include "interp/exec/kernels/calls.h"
#include "interp/exec/kernels/scans.h"
#include "interp/exec/tally.h"
#include "interp/ir/evaluate.h"
#include "math/math.h"

// Any atomic

static void *target_of(const call *site, const machine *vm, uint32_t lane) {
    if (site->head.kind == IR_BUFFER_ATOMIC)
        return call_address(site, vm, lane, 0);
    uint32_t at[4];
    for (uint32_t i = 0; i < 4; i++)
        at[i] = call_word(site, vm, ATOMIC_POSITION + i, lane);
    const descriptor *picture =
        descriptor_at(vm, site->head.binding, call_word(site, vm, ATOMIC_ELEMENT, lane));
    return image_texel_address(picture->view, at[0], at[1], at[2], at[3], site->head.bytes);
}

ALWAYS_INLINE uint64_t updated(ir_head head, uint64_t old, uint64_t value, uint64_t comparand) {
    switch (head.atomic_kind) {
    case ATOMIC_COMBINE: return evaluate(head.op, old, value, 0);
    case ATOMIC_EXCHANGE: return value;
    case ATOMIC_COMPARE_EXCHANGE: return old == comparand ? value : old;
    default: return old;
    }
}

ALWAYS_INLINE uint64_t read_target(const void *target, uint32_t bytes, bool alone) {
    if (alone)
        return bytes == 8 ? *(const uint64_t *)target : *(const uint32_t *)target;
    return bytes == 8 ? __atomic_load_n((const uint64_t *)target, __ATOMIC_SEQ_CST)
                      : __atomic_load_n((const uint32_t *)target, __ATOMIC_SEQ_CST);
}

// Fails if another thread has changed the target, and then `*old` becomes what that left.
ALWAYS_INLINE bool replace(void *target, uint32_t bytes, bool alone, uint64_t *old, uint64_t next) {
    if (alone && bytes == 8)
        *(uint64_t *)target = next;
    else if (alone)
        *(uint32_t *)target = (uint32_t)next;
    const uint64_t expected = *old;
    if (alone || next == expected)
        return true;
    *old = bytes == 8 ? __sync_val_compare_and_swap((uint64_t *)target, expected, next)
                      : __sync_val_compare_and_swap((uint32_t *)target, (uint32_t)expected,
                                                    (uint32_t)next);
    return *old == expected;
}

// Applies the operations of some lanes that have one target, as one change of memory.
static void update(const call *site, machine *vm, void *target, uint64_t sharers, bool alone) {
    uint32_t bytes = site->head.bytes;
    for (uint64_t before = read_target(target, bytes, alone);;) {
        uint64_t after = before;
        for (uint64_t left = sharers; left; left &= left - 1) {
            uint32_t lane = __builtin_ctzll(left);
            call_return_pair(site, vm, lane, after);
            after = updated(site->head, after, call_pair(site, vm, ATOMIC_VALUE, lane),
                            call_pair(site, vm, ATOMIC_COMPARAND, lane));
        }
        if (replace(target, bytes, alone, &before, after))
            return;
    }
}

static bool has_one_target(const call *site) {
    for (uint32_t i = ATOMIC_ELEMENT; i < ATOMIC_MASK; i++)
        if (site->operands[i].step)
            return false;
    return true;
}

static void update_by_lane(const call *site, machine *vm, uint64_t active, bool alone) {
    bool one_target = has_one_target(site);
    for (uint64_t sharers; active; active &= ~sharers) {
        sharers = one_target ? active : active & -active;
        void *target = target_of(site, vm, __builtin_ctzll(sharers));
        if (target && (uintptr_t)target % site->head.bytes == 0)
            update(site, vm, target, sharers, alone);
        else
            for (uint64_t left = sharers; left; left &= left - 1)
                call_return_pair(site, vm, __builtin_ctzll(left), 0);
    }
}

// The usual atomics: in one buffer or image

// F(the operation, its bytes, what it leaves). The rest go through `updated`.
#define COMBINATIONS(F)                                                                    \
    F(iadd, 4, old + value)                                                                \
    F(umin, 4, MIN(old, value))                                                            \
    F(umax, 4, MAX(old, value))                                                            \
    F(smin, 4, (int32_t)old < (int32_t)value ? old : value)                                \
    F(smax, 4, (int32_t)old > (int32_t)value ? old : value)                                \
    F(and, 4, (old & value))                                                               \
    F(or, 4, old | value)                                                                  \
    F(xor, 4, old ^ value)                                                                 \
    F(fadd, 4, float_canonical(float_bits(float_from_bits(old) + float_from_bits(value)))) \
    F(iadd64, 8, old + value)                                                              \
    F(umin64, 8, MIN(old, value))                                                          \
    F(umax64, 8, MAX(old, value))

// Each operand and result is a low word and, for 8 bytes, a high one.
typedef struct word_atomic {
    ir_head head;
    uint8_t *base;
    lanes offsets;
    uint64_t inside; // the active lanes that have a target
    const lanes *values[2], *comparands[2];
    lanes *results[2];
} word_atomic;

static void find_words(const call *site, machine *vm, const descriptor *buffer, word_atomic *job) {
    const uint32_t bytes = site->head.bytes;
    uint64_t end = (uint64_t)site->head.offset + bytes;
    if (end > buffer->size) {
        job->inside = 0;
        return;
    }
    job->base = (uint8_t *)buffer->bytes + site->head.offset;
    const vi32 *offsets = operand_vectors(site, vm, ATOMIC_POSITION, &job->offsets);
    uint32_t last = buffer->size - (uint32_t)end, skew = (uint32_t)(uintptr_t)job->base;
    uint64_t inside = 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 offset = VU32(&job->offsets)[v] = (vu32)offsets[v];
        inside |= batch_bits((offset <= last) & (((offset + skew) & (bytes - 1)) == 0), v);
    }
    job->inside &= inside;
}

static void find_texels(const call *site, machine *vm, const image_view *view, word_atomic *job) {
    static const image_arg order[] = {IMAGE_ARG_X, IMAGE_ARG_Y, IMAGE_ARG_LAYER, IMAGE_ARG_SAMPLE};
    job->base = view ? view->memory : NULL;
    if (!view || view->format->bytes != site->head.bytes ||
        (uintptr_t)job->base & (site->head.bytes - 1)) {
        job->inside = 0;
        return;
    }
    const lanes *arguments[IMAGE_ARG_COUNT] = {0};
    lanes spares[COUNT_OF(order)];
    for (uint32_t i = 0; i < COUNT_OF(order); i++)
        if (site->operands[ATOMIC_POSITION + i].offset)
            arguments[order[i]] =
                (const lanes *)operand_vectors(site, vm, ATOMIC_POSITION + i, &spares[i]);
    job->inside = KERNEL_NAME(image_locate)(view, arguments, job->inside, &job->offsets);
}

static uint32_t *word_of(const word_atomic *job, uint32_t lane) {
    return (uint32_t *)(job->base + job->offsets.u32[lane]);
}

ALWAYS_INLINE uint64_t lane_of(const lanes *const words[2], uint32_t bytes, uint32_t lane) {
    return words[0]->u32[lane] | (bytes == 8 ? (uint64_t)words[1]->u32[lane] << 32 : 0);
}

typedef uint64_t combination(const word_atomic *job, uint32_t lane, uint64_t old, uint64_t value);

ALWAYS_INLINE void update_words(const word_atomic *job, uint32_t bytes, bool alone,
                                combination *after) {
    const lanes *const values[] = {job->values[0], job->values[1]};
    lanes *const results[] = {job->results[0], job->results[1]};
    uint8_t *const base = job->base;
    for (uint64_t left = job->inside; left;) {
        uint32_t lane = take_lowest(&left);
        void *target = base + job->offsets.u32[lane];
        uint64_t value = lane_of(values, bytes, lane), old = read_target(target, bytes, alone);
        while (!replace(target, bytes, alone, &old, after(job, lane, old, value))) {
        }
        results[0]->u32[lane] = (uint32_t)old;
        if (bytes == 8)
            results[1]->u32[lane] = (uint32_t)(old >> 32);
    }
}

typedef void word_updater(const word_atomic *job, bool alone);

#define WORD_UPDATER(name, bytes, ...)                                                       \
    ALWAYS_INLINE uint64_t after_##name(const word_atomic *job, uint32_t lane, uint64_t old, \
                                        uint64_t value) {                                    \
        (void)job, (void)lane, (void)old;                                                    \
        return __VA_ARGS__;                                                                  \
    }                                                                                        \
    static void update_##name(const word_atomic *job, bool alone) {                          \
        if (alone)                                                                           \
            update_words(job, bytes, true, after_##name);                                    \
        else                                                                                 \
            update_words(job, bytes, false, after_##name);                                   \
    }
COMBINATIONS(WORD_UPDATER)
WORD_UPDATER(exchange, 4, value)
WORD_UPDATER(any, 4, updated(job->head, old, value, lane_of(job->comparands, 4, lane)))
WORD_UPDATER(any64, 8, updated(job->head, old, value, lane_of(job->comparands, 8, lane)))

static word_updater *updater_of(ir_head head) {
#define ENTRY(name, ...) [OP_##name] = update_##name,
    static word_updater *const updaters[OP_COUNT] = {COMBINATIONS(ENTRY)};
    if (head.atomic_kind == ATOMIC_COMBINE && updaters[head.op])
        return updaters[head.op];
    return head.bytes == 8                       ? update_any64
           : head.atomic_kind == ATOMIC_EXCHANGE ? update_exchange
                                                 : update_any;
}

ALWAYS_INLINE vi32 add_vectors(vi32 a, vi32 b) {
    return (vi32)((vu32)a + (vu32)b);
}

static bool is_counter(const call *site) {
    return updater_of(site->head) == update_iadd && has_one_target(site);
}

// A counter takes the sum of the batch at once.
static void add_to_counter(const call *site, machine *vm, const word_atomic *job, bool alone) {
    vm->claim = (counter_claim){vm->paused_at != NULL};
    if (!job->inside)
        return;
    const vi32 *mask = VI32(call_vector(site, vm, ATOMIC_MASK));
    vi32 sums[BATCH_VECTORS];
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        sums[v] = VI32(job->values[0])[v] & mask[v];
    scan_words(add_vectors, vi32_splat(0), BATCH_LANES, false, sums);
    uint32_t *target = word_of(job, (uint32_t)__builtin_ctzll(job->inside)), old = 0;
    uint32_t total = (uint32_t)sums[BATCH_VECTORS - 1][VECTOR_LANES - 1];
    if (vm->paused_at)
        vm->claim = (counter_claim){true, target, total, site->results[0] ? job->results[0] : NULL};
    else if (alone)
        old = (*target += total) - total;
    else if (vm->pending_sums)
        tally_add(vm->pending_sums, target, total);
    else
        old = __sync_fetch_and_add(target, total);
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        VU32(job->results[0])[v] = old + (vu32)sums[v] - VU32(job->values[0])[v];
}

static void update_usual(const call *site, machine *vm, uint64_t active, bool alone,
                         const descriptor *resource) {
    word_updater *updater = updater_of(site->head);
    lanes spares[2][3];
    word_atomic job;
    job.head = site->head;
    job.values[1] = job.results[1] = NULL;
    job.inside = active;
    for (uint32_t word = 0; word < site->head.bytes / 4u; word++) {
        job.values[word] =
            (const lanes *)operand_vectors(site, vm, ATOMIC_VALUE + word, &spares[word][0]);
        job.results[word] = (lanes *)result_vectors(site, vm, word, &spares[word][1]);
        job.comparands[word] = site->head.atomic_kind != ATOMIC_COMPARE_EXCHANGE
                                   ? job.values[word]
                                   : (const lanes *)operand_vectors(
                                         site, vm, ATOMIC_COMPARAND + word, &spares[word][2]);
    }
    if (site->head.kind == IR_BUFFER_ATOMIC)
        find_words(site, vm, resource, &job);
    else
        find_texels(site, vm, resource->view, &job);
    if (job.inside != active)
        batch_fill(job.results[0], 0);
    if (site->results[1])
        batch_fill((lanes *)call_result(site, vm, 1), 0);

    if (is_counter(site)) {
        add_to_counter(site, vm, &job, alone);
    } else if (updater == update_iadd && !alone && vm->pending_sums) {
        for (tally *pending = vm->pending_sums; job.inside;) {
            uint32_t lane = take_lowest(&job.inside);
            tally_add(pending, word_of(&job, lane), job.values[0]->u32[lane]);
        }
    } else {
        updater(&job, alone);
    }
}

void KERNEL_NAME(call_atomic)(const call *site, machine *vm) {
    const program *shader = vm->shader;
    bool is_shared = shader->info.bindings[site->head.binding].kind == BINDING_SHARED;
    bool is_ordered = !is_shared && shader->info.facts.globally_order_dependent;
    // A batch that pauses comes here again in its turn, unless it leaves a claim.
    if (is_ordered && shader->is_compute && shader->turn_cells && !vm->paused_at) {
        vm->paused_at = site;
        if (!is_counter(site))
            return;
    }
    if (is_ordered && vm->ended_groups && !vm->paused_at)
        turn_wait(vm->ended_groups, vm->earlier_groups, NULL);
    uint64_t active = batch_mask_bits(call_vector(site, vm, ATOMIC_MASK));
    if (vm->queue && active && site->results[0])
        vm->queue->jobs++;
    // No other thread can reach shared memory, or make an atomic during this one's turn.
    bool alone = is_shared || is_ordered || vm->is_on_only_thread;
    // Threads would fight over one wide target, so the lanes are combined first.
    bool is_contended = !alone && site->head.bytes == 8 && has_one_target(site);
    uint32_t element = 0;
    if (!is_contended && share_element(site, vm, ATOMIC_MASK, &element))
        update_usual(site, vm, active, alone, descriptor_at(vm, site->head.binding, element));
    else
        update_by_lane(site, vm, active, alone);
}
