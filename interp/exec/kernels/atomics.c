// Atomics on buffers, shared memory and texels, as if one lane after another.
#include "interp/exec/kernels/scans.h"
#include "interp/exec/kernels/targets.h"
#include "interp/exec/tally.h"
#include "interp/ir/evaluate.h"
#include "math/math.h"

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

// Atomics whose lanes all have one target

static bool has_one_target(const call *site) {
    for (uint32_t i = ATOMIC_ELEMENT; i < ATOMIC_MASK; i++)
        if (site->operands[i].step)
            return false;
    return true;
}

static void *texel_target(const call *site, const machine *vm) {
    uint32_t at[4];
    for (uint32_t i = 0; i < 4; i++)
        at[i] = call_word(site, vm, ATOMIC_POSITION + i, 0);
    const descriptor *picture =
        descriptor_at(vm, site->head.binding, call_word(site, vm, ATOMIC_ELEMENT, 0));
    return image_texel_address(picture->view, at[0], at[1], at[2], at[3], site->head.bytes);
}

// NULL if it is out of range or misaligned.
static void *only_target(const call *site, const machine *vm) {
    void *target =
        site->head.kind == IR_BUFFER_ATOMIC ? call_address(site, vm, 0, 0) : texel_target(site, vm);
    return (uintptr_t)target & (site->head.bytes - 1) ? NULL : target;
}

static void clear_results(const call *site, machine *vm) {
    for (uint32_t word = 0; word < 2; word++)
        if (site->results[word])
            batch_fill((lanes *)call_result(site, vm, word), 0);
}

// Applies the operations of all the lanes as one change of 8 bytes.
static void update_together(const call *site, machine *vm, uint64_t active, void *target) {
    for (uint64_t before = read_target(target, 8, false);;) {
        uint64_t after = before;
        for (uint64_t left = active; left;) {
            uint32_t lane = take_lowest(&left);
            call_return_pair(site, vm, lane, after);
            after = updated(site->head, after, call_pair(site, vm, ATOMIC_VALUE, lane),
                            call_pair(site, vm, ATOMIC_COMPARAND, lane));
        }
        if (replace(target, 8, false, &before, after))
            return;
    }
}

ALWAYS_INLINE word_pairs add_words(word_pairs a, word_pairs b) {
    return (word_pairs){(vi32)((vu32)a.low + (vu32)b.low)};
}

static bool is_counter(const call *site) {
    return site->head.atomic_kind == ATOMIC_COMBINE && site->head.op == OP_iadd &&
           has_one_target(site);
}

// A counter takes the sum of the batch at once.
static void add_to_counter(const call *site, machine *vm, uint32_t *target, bool alone) {
    lanes spare, unwanted;
    const vi32 *mask = VI32(call_vector(site, vm, ATOMIC_MASK)),
               *values = operand_vectors(site, vm, ATOMIC_VALUE, &spare);
    vi32 sums[BATCH_VECTORS], *results = result_vectors(site, vm, 0, &unwanted);
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        sums[v] = values[v] & mask[v];
    scan_integers(add_words, (word_pairs){0}, BATCH_LANES, false, sums, NULL);
    uint32_t total = (uint32_t)sums[BATCH_VECTORS - 1][VECTOR_LANES - 1], old = 0;
    if (vm->paused_at)
        vm->claim =
            (counter_claim){true, target, total, site->results[0] ? (lanes *)results : NULL};
    else if (alone)
        old = (*target += total) - total;
    else if (vm->pending_sums)
        tally_add(vm->pending_sums, target, total);
    else
        old = __sync_fetch_and_add(target, total);
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        results[v] = (vi32)(old + (vu32)sums[v] - (vu32)values[v]);
    if (site->results[1])
        batch_fill((lanes *)call_result(site, vm, 1), 0);
}

static void update_one_target(const call *site, machine *vm, uint64_t active, bool alone) {
    void *target = active ? only_target(site, vm) : NULL;
    if (is_counter(site))
        vm->claim = (counter_claim){vm->paused_at != NULL};
    if (!target)
        clear_results(site, vm);
    else if (is_counter(site))
        add_to_counter(site, vm, target, alone);
    else
        update_together(site, vm, active, target);
}

// The rest. Two descriptors may name the same memory, so every lane's target is found first, and
// then all the lanes go in order.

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
    lane_targets targets;
    uint64_t inside; // the active lanes that have a target
    const lanes *values[2], *comparands[2];
    lanes *results[2];
} word_atomic;

// Gives every lane a target in one piece of memory. They are only numbers, since those of idle
// lanes may lie anywhere.
ALWAYS_INLINE void aim_all(const uint8_t *base, const lanes *offsets, word_atomic *job) {
    typedef uint32_t some_offsets __attribute__((vector_size(sizeof(vu32) / 2)));
    typedef uint64_t addresses __attribute__((vector_size(sizeof(vu32))));
    UNROLLED
    for (int lane = 0; lane < BATCH_LANES; lane += VECTOR_LANES / 2) {
        some_offsets some;
        memcpy(&some, &offsets->u32[lane], sizeof some);
        addresses found = __builtin_convertvector(some, addresses) + (uintptr_t)base;
        memcpy(&job->targets.at[lane], &found, sizeof found);
    }
}

// The lanes that name `element`, as one of them does.
static uint64_t lanes_naming(const call *site, machine *vm, uint32_t element) {
    if (!site->operands[ATOMIC_ELEMENT].step)
        return UINT64_MAX;
    uint64_t same = 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        same |= batch_bits(VU32(call_vector(site, vm, ATOMIC_ELEMENT))[v] == element, v);
    return same;
}

// These return the lanes of `active` that have a target.

static uint64_t find_words(const call *site, machine *vm, uint64_t active, word_atomic *job) {
    const uint32_t bytes = site->head.bytes;
    uint32_t element;
    if (!share_element(site, vm, ATOMIC_MASK, &element)) {
        const lanes *mask = call_vector(site, vm, ATOMIC_MASK);
        KERNEL_NAME(find_targets)(site, vm, mask, 0, bytes, NULL, &job->targets);
        return job->targets.aligned;
    }
    const descriptor *buffer = descriptor_at(vm, site->head.binding, element);
    uint64_t end = (uint64_t)site->head.offset + bytes, inside = 0;
    if (end > buffer->size)
        return 0;
    const uint8_t *base = (uint8_t *)buffer->bytes + site->head.offset;
    lanes spare;
    const vu32 *offsets = (const vu32 *)operand_vectors(site, vm, ATOMIC_POSITION, &spare);
    uint32_t last = buffer->size - (uint32_t)end, skew = (uint32_t)(uintptr_t)base;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        inside |= batch_bits((offsets[v] <= last) & (((offsets[v] + skew) & (bytes - 1)) == 0), v);
    aim_all(base, (const lanes *)offsets, job);
    return active & inside;
}

// The lanes that name one image are located together.
static uint64_t find_texels(const call *site, machine *vm, uint64_t active, word_atomic *job) {
    static const image_arg order[] = {IMAGE_ARG_X, IMAGE_ARG_Y, IMAGE_ARG_LAYER, IMAGE_ARG_SAMPLE};
    const lanes *arguments[IMAGE_ARG_COUNT] = {0};
    lanes spares[COUNT_OF(order)], offsets;
    for (uint32_t i = 0; i < COUNT_OF(order); i++)
        if (site->operands[ATOMIC_POSITION + i].offset)
            arguments[order[i]] =
                (const lanes *)operand_vectors(site, vm, ATOMIC_POSITION + i, &spares[i]);
    uint64_t inside = 0;
    for (uint64_t left = active, members; left; left &= ~members) {
        uint32_t element = call_word(site, vm, ATOMIC_ELEMENT, __builtin_ctzll(left));
        members = left & lanes_naming(site, vm, element);
        const image_view *view = descriptor_at(vm, site->head.binding, element)->view;
        if (!view || view->format->bytes != site->head.bytes ||
            (uintptr_t)view->memory & (site->head.bytes - 1))
            continue;
        uint64_t found = KERNEL_NAME(image_locate)(view, arguments, members, &offsets);
        inside |= found;
        if (members == active)
            aim_all(view->memory, &offsets, job);
        while (members != active && found) {
            uint32_t lane = take_lowest(&found);
            job->targets.at[lane] = view->memory + offsets.u32[lane];
        }
    }
    return inside;
}

ALWAYS_INLINE uint64_t lane_of(const lanes *const words[2], uint32_t bytes, uint32_t lane) {
    return words[0]->u32[lane] | (bytes == 8 ? (uint64_t)words[1]->u32[lane] << 32 : 0);
}

typedef uint64_t combination(const word_atomic *job, uint32_t lane, uint64_t old, uint64_t value);

ALWAYS_INLINE void update_words(const word_atomic *job, uint32_t bytes, bool alone,
                                combination *after) {
    const lanes *const values[] = {job->values[0], job->values[1]};
    lanes *const results[] = {job->results[0], job->results[1]};
    for (uint64_t left = job->inside; left;) {
        uint32_t lane = take_lowest(&left);
        void *target = job->targets.at[lane];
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

static void update_in_order(const call *site, machine *vm, uint64_t active, bool alone) {
    word_updater *updater = updater_of(site->head);
    lanes spares[2][3];
    word_atomic job;
    job.head = site->head;
    job.values[1] = job.results[1] = NULL;
    job.inside =
        (site->head.kind == IR_BUFFER_ATOMIC ? find_words : find_texels)(site, vm, active, &job);
    for (uint32_t word = 0; word < site->head.bytes / 4u; word++) {
        job.values[word] =
            (const lanes *)operand_vectors(site, vm, ATOMIC_VALUE + word, &spares[word][0]);
        job.results[word] = (lanes *)result_vectors(site, vm, word, &spares[word][1]);
        job.comparands[word] = site->head.atomic_kind != ATOMIC_COMPARE_EXCHANGE
                                   ? job.values[word]
                                   : (const lanes *)operand_vectors(
                                         site, vm, ATOMIC_COMPARAND + word, &spares[word][2]);
    }
    if (job.inside != active || site->results[1])
        clear_results(site, vm);
    if (updater == update_iadd && !alone && vm->pending_sums) {
        for (tally *pending = vm->pending_sums; job.inside;) {
            uint32_t lane = take_lowest(&job.inside);
            tally_add(pending, (uint32_t *)job.targets.at[lane], job.values[0]->u32[lane]);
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
    (is_contended || is_counter(site) ? update_one_target : update_in_order)(site, vm, active,
                                                                             alone);
}
