// Loads and stores on buffers and shared memory.
#include "interp/exec/kernels/calls.h"
#include "interp/exec/kernels/over_reads.h"

// Neighbouring invocations mostly use neighbouring words, and a row of them is often this long.
enum { ROW_LANES = 8, WHOLE_ROW = (1 << ROW_LANES) - 1, UNEVEN_ROWS = 1 };

typedef uint32_t any_row __attribute__((vector_size(4 * ROW_LANES), aligned(1), may_alias));

#define ROW_START(lane) ((lane) / ROW_LANES * ROW_LANES)

// Loads a vector from the first offset of each row of lanes, and permutes. Returns false if some
// lane wants bytes that are not in one of its words.
ALWAYS_INLINE bool load_nearby(const uint8_t *base, uint32_t room, const lanes *offsets,
                               uint32_t bytes, vu32 *words) {
#if defined(__AVX2__)
    if (room < sizeof(vu32))
        return false;
    const uint32_t last_start = room - sizeof(vu32), far = ~(uint32_t)(sizeof(vu32) - bytes);
    vu32 distances = {0};
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        const uint32_t *starts = &offsets->u32[v * VECTOR_LANES];
        uint32_t first = MIN(starts[0], last_start);
        vu32 distance = VU32(offsets)[v] - vu32_min(VECTOR_PERMUTE(VU32(offsets)[v], ROW_START),
                                                    (vu32){0} + last_start);
        distances |= distance;
        if (v == 0 && mask_bits((distances & far) != 0))
            return false;
#if defined(__AVX512F__)
        vu32 index = (distance >> 2 & (VECTOR_LANES - 1)) | ((vu32)vi32_lane_index() & ROW_LANES)
                                                                << 1;
        words[v] = (vu32)_mm512_permutex2var_epi32(
            _mm512_loadu_si512(base + first), (x86_int)index,
            _mm512_loadu_si512(base + MIN(starts[ROW_LANES], last_start)));
#else
        words[v] = (vu32)_mm256_permutevar8x32_epi32(
            _mm256_loadu_si256((const x86_int *)(base + first)), (x86_int)(distance >> 2));
#endif
        if (bytes < 4)
            words[v] = words[v] >> (distance % 4 * 8) & (uint32_t)low_bits(8 * bytes);
    }
    return !mask_bits((distances & far) != 0);
#else
    (void)base, (void)room, (void)offsets, (void)bytes, (void)words;
    return false;
#endif
}

// Whether the lanes' accesses lie end to end, and all are in range.
ALWAYS_INLINE bool are_consecutive(const lanes *offsets, uint32_t bytes, uint32_t room) {
    uint32_t first = offsets->u32[0];
    if (offsets->u32[BATCH_LANES - 1] - first != (BATCH_LANES - 1) * bytes ||
        (uint64_t)first + BATCH_LANES * bytes > room)
        return false;
    vu32 differences = {0};
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        differences |=
            (VU32(offsets)[v] - bytes * (vu32)(vi32_lane_index() + v * VECTOR_LANES)) ^ first;
    return !mask_bits(differences != 0);
}

// The usual access: to one buffer, at offsets that differ between lanes.
typedef struct word_access {
    uint8_t *base;
    uint32_t room; // bytes from `base` on; enough for one lane
    const lanes *offsets;
} word_access;

ALWAYS_INLINE bool reach_words(const call *site, buffer_range buffer, machine *vm, uint32_t bytes,
                               word_access *access) {
    if ((uint64_t)site->head.offset + bytes > buffer.size)
        return false;
    *access =
        (word_access){(uint8_t *)buffer.bytes + site->head.offset, buffer.size - site->head.offset,
                      call_vector(site, vm, ADDRESS_DYNAMIC)};
    return true;
}

ALWAYS_INLINE bool is_word_access(const call *site, machine *vm, uint32_t bytes,
                                  word_access *access) {
    if (!site->operands[ADDRESS_DYNAMIC].step)
        return false;
    buffer_range buffer = vm->buffers[site->head.binding];
    if (site->operands[ADDRESS_ELEMENT].offset) {
        uint32_t element;
        if (!share_element(site, vm, ADDRESS_MASK, &element))
            return false;
        const descriptor *chosen = descriptor_at(vm, site->head.binding, element);
        buffer = (buffer_range){chosen->bytes, chosen->size};
    }
    return reach_words(site, buffer, vm, bytes, access);
}

ALWAYS_INLINE bool are_all_within(const lanes *offsets, uint32_t last) {
    vu32 most = VU32(offsets)[0];
    UNROLLED
    for (int v = 1; v < BATCH_VECTORS; v++)
        most = vu32_max(most, VU32(offsets)[v]);
    return !mask_bits(most > last);
}

// Returns false if some lane is near the end. A whole word is quicker to gather than a part of one.
ALWAYS_INLINE bool gather_inside(word_access access, uint32_t bytes, vu32 *const *results) {
    const uint32_t whole = MAX(bytes, 4), kept = (uint32_t)low_bits(8 * MIN(bytes, 4));
    if (access.room < whole || !are_all_within(access.offsets, access.room - whole))
        return false;
    const uint32_t *each = in_memory(access.offsets);
#pragma GCC unroll 2
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 words[MAX_LOAD_WORDS];
        words_gather(access.base, each + v * VECTOR_LANES, whole, words);
        UNROLLED
        for (uint32_t word = 0; word < whole / 4; word++)
            results[word][v] = words[word] & kept;
    }
    return true;
}

// Gives up if a lane has only some of its words in range. Fewer than 4 bytes are one word.
ALWAYS_INLINE bool load_words(const call *site, machine *vm, uint32_t bytes) {
    word_access access;
    if (!is_word_access(site, vm, bytes, &access))
        return false;
    vu32 *results[MAX_LOAD_WORDS];
    for (uint32_t word = 0; 4 * word < bytes; word++)
        results[word] = VU32(call_result(site, vm, word));
    if (bytes <= 4 && load_nearby(access.base, access.room, access.offsets, bytes, results[0]))
        return true;
    bool is_one_run =
        fills_whole_vectors(bytes) && are_consecutive(access.offsets, bytes, access.room);
    if (!is_one_run && gather_inside(access, bytes, results))
        return true;
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 offsets = VU32(access.offsets)[i], words[MAX_LOAD_WORDS];
        const uint32_t *each = &access.offsets->u32[i * VECTOR_LANES];
        vi32 inside = offsets <= access.room - bytes;
        vu32 safe = offsets & (vu32)inside;
        if (UNLIKELY(mask_bits(~inside))) {
            if (bytes > 4 && mask_bits((offsets <= access.room - 4) & ~inside))
                return false;
            each = in_memory(&safe);
        }
        if (is_one_run)
            words_load(access.base + each[0], bytes, words);
        else
            words_gather(access.base, each, bytes, words);
        UNROLLED
        for (uint32_t word = 0; 4 * word < bytes; word++)
            results[word][i] = words[word] & (vu32)inside;
    }
    return true;
}

// For each lane of a vector, the offset of the first lane in its row.
ALWAYS_INLINE vu32 row_starts(const lanes *offsets, int vector) {
#if VECTOR_LANES > 8
    return VECTOR_PERMUTE(VU32(offsets)[vector], ROW_START);
#else
    return (vu32)vi32_splat(offsets->i32[ROW_START(vector * VECTOR_LANES)]);
#endif
}

// The bytes from each lane's offset to the next in its row, if they are always 0 or always 4.
ALWAYS_INLINE uint32_t measure_rows(const lanes *offsets) {
    uint32_t step = offsets->u32[1] - offsets->u32[0];
    if (step & ~4u)
        return UNEVEN_ROWS;
    vu32 differences = {0};
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 place = (vu32)(vi32_lane_index() + v * VECTOR_LANES) % ROW_LANES;
        differences |= (VU32(offsets)[v] - (4 * place & -(step / 4))) ^ row_starts(offsets, v);
    }
    return mask_bits(differences != 0) ? UNEVEN_ROWS : step;
}

// Only accesses to single words of a binding's first buffer go by rows.
ALWAYS_INLINE uint32_t row_step(const call *site, machine *vm) {
    bool is_plain = site->head.bytes == 4 && !site->head.extra_words &&
                    !site->operands[ADDRESS_ELEMENT].offset && site->operands[ADDRESS_DYNAMIC].step;
    return is_plain ? measure_rows(call_vector(site, vm, ADDRESS_DYNAMIC)) : UNEVEN_ROWS;
}

ALWAYS_INLINE bool are_rows_inside(const call *site, machine *vm, uint32_t row_bytes,
                                   word_access *access) {
    if (!reach_words(site, vm->buffers[site->head.binding], vm, row_bytes, access))
        return false;
    UNROLLED
    for (uint32_t row = 0; row < BATCH_LANES; row += ROW_LANES)
        if (UNLIKELY(access->offsets->u32[row] > access->room - row_bytes))
            return false;
    return true;
}

ALWAYS_INLINE vu32 load_row_vector(const uint8_t *base, const uint32_t *offsets, uint32_t step) {
    enum { PART = VECTOR_LANES < ROW_LANES ? VECTOR_LANES : ROW_LANES };
    typedef uint32_t part __attribute__((vector_size(4 * PART)));
    part parts[VECTOR_LANES / PART];
    UNROLLED
    for (int i = 0; i < VECTOR_LANES / PART; i++) {
        const uint8_t *first = base + offsets[i * PART];
        if (step)
            memcpy(&parts[i], first, sizeof(part));
        else
            parts[i] = (part){0} + load_word(first, 4);
    }
#define OWN_LANE(lane) (lane)
    return __builtin_shufflevector(parts[0], parts[COUNT_OF(parts) - 1], EACH_LANE(OWN_LANE));
}

// The commonest loads: each row of lanes reads one word, or a run of words.
ALWAYS_INLINE bool load_rows(const call *site, machine *vm, uint32_t step) {
    word_access access;
    if (!are_rows_inside(site, vm, step ? sizeof(any_row) : 4, &access))
        return false;
    const uint32_t *offsets = access.offsets->u32;
    vu32 *result = VU32(call_result(site, vm, 0));
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        result[v] = load_row_vector(access.base, offsets + v * VECTOR_LANES, step);
    return true;
}

ALWAYS_INLINE void load_by_lane(const call *site, machine *vm, uint32_t count) {
    uint64_t active = site->operands[ADDRESS_MASK].offset
                          ? batch_mask_bits(call_vector(site, vm, ADDRESS_MASK))
                          : UINT64_MAX;
    for (uint32_t word = 0; word < count; word++) {
        uint32_t *result = call_result(site, vm, word);
        for (uint32_t lane = 0; lane < site->lane_count; lane++) {
            const char *address = active >> lane & 1 ? call_address(site, vm, lane, word) : NULL;
            result[lane] = 0;
            if (address && site->head.bytes == 4)
                memcpy(&result[lane], address, 4);
            else if (address)
                memcpy(&result[lane], address, site->head.bytes);
        }
    }
}

// Apart, so that the usual case needs no stack frame.
__attribute__((noinline)) static void load_generally(const call *site, machine *vm) {
    uint32_t count = 1 + site->head.extra_words;
    bool is_done = site->head.bytes == 1   ? load_words(site, vm, 1)
                   : site->head.bytes == 2 ? load_words(site, vm, 2)
                   : count == 1            ? load_words(site, vm, 4)
                   : count == 2            ? load_words(site, vm, 8)
                   : count == 3            ? load_words(site, vm, 12)
                                           : load_words(site, vm, 16);
    if (!is_done)
        load_by_lane(site, vm, count);
}

void KERNEL_NAME(call_load)(const call *site, machine *vm) {
    uint32_t step = row_step(site, vm);
    begin_over_reads(site);
    if (!(step == 4 ? load_rows(site, vm, 4) : step == 0 && load_rows(site, vm, 0)))
        load_generally(site, vm);
    end_over_reads(site);
}

// Whether each row of lanes is idle, or stores a whole run of words.
ALWAYS_INLINE bool are_whole_rows(const lanes *offsets, uint64_t active) {
    if (active != (active & 0x0101010101010101) * WHOLE_ROW)
        return false;
    uint64_t in_step = 0;
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 lane = (vu32)vi32_lane_index() + i * VECTOR_LANES;
        in_step |=
            batch_bits(VU32(offsets)[i] == row_starts(offsets, i) + 4 * (lane % ROW_LANES), i);
    }
    return !(active & ~in_step);
}

// Whether each lane's offset is at least `bytes` past the one before.
ALWAYS_INLINE bool all_ascend(const lanes *offsets, uint32_t bytes) {
    vi32 is_short = {0};
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 before, after;
        const uint32_t *first =
            &offsets->u32[MIN(i * VECTOR_LANES, BATCH_LANES - 1 - VECTOR_LANES)];
        memcpy(&before, first, sizeof before);
        memcpy(&after, first + 1, sizeof after);
        is_short |= after - vu32_min(before, after) < bytes;
    }
    return !mask_bits(is_short);
}

// The words of a store go one after another. That can show only if two lanes overlap in part, which
// they cannot if they ascend in large enough steps, or are all alike modulo their size.
ALWAYS_INLINE bool may_overlap_in_part(const lanes *offsets, uint64_t active, uint32_t bytes) {
    uint32_t first = offsets->u32[__builtin_ctzll(active)];
    uint64_t skewed = 0;
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++)
        skewed |= batch_bits(((VU32(offsets)[i] - first) & (padded_size(bytes) - 1)) != 0, i);
    if (!(skewed & active) || all_ascend(offsets, bytes))
        return false;
    for (uint64_t left = active, end = 0; left;) {
        uint32_t offset = offsets->u32[take_lowest(&left)];
        if (offset < end)
            return true;
        end = (uint64_t)offset + bytes;
    }
    return false;
}

// `stride` is from one lane's value to the next.
ALWAYS_INLINE void scatter_lanes(word_access access, const void *values, uint32_t stride,
                                 uint32_t bytes, uint64_t active) {
    const uint32_t *offsets = access.offsets->u32;
    for (uint32_t row = 0; active == UINT64_MAX && row < BATCH_LANES; row += ROW_LANES) {
        UNROLLED
        for (uint32_t lane = 0; lane < ROW_LANES; lane++)
            memcpy(access.base + offsets[row + lane], (const char *)values + (row + lane) * stride,
                   bytes);
    }
    for (uint64_t left = active == UINT64_MAX ? 0 : active; left;) {
        size_t lane = take_lowest(&left);
        memcpy(access.base + offsets[lane], (const char *)values + lane * stride, bytes);
    }
}

ALWAYS_INLINE void store_rows(word_access access, const lanes *values, uint64_t active) {
    const uint32_t *offsets = in_memory(access.offsets);
    UNROLLED
    for (uint32_t row = 0; row < BATCH_LANES; row += ROW_LANES)
        if (active >> row & 1)
            *(any_row *)(access.base + offsets[row]) = *(const any_row *)&values->u32[row];
}

// Stores `bytes` bytes from word `first` on. Gives up, having done nothing, if the lanes name
// different buffers or the order of several words could show.
ALWAYS_INLINE bool store_words(const call *site, machine *vm, uint64_t active, uint32_t first,
                               uint32_t bytes) {
    word_access access;
    if (!is_word_access(site, vm, 4 * first + bytes, &access))
        return false;
    access.base += 4 * first;
    access.room -= 4 * first;
    uint64_t outside = 0;
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++)
        outside |= batch_bits(VU32(access.offsets)[i] > access.room - bytes, i);
    if (bytes <= 4) {
        const lanes *values = call_vector(site, vm, STORE_VALUE + first);
        active &= ~outside;
        if (bytes == 4 && are_whole_rows(access.offsets, active))
            store_rows(access, values, active);
        else
            scatter_lanes(access, values, 4, bytes, active);
        return true;
    }
    if (active & outside || may_overlap_in_part(access.offsets, active, bytes))
        return false;
    const uint32_t stride = padded_size(bytes);
    bool is_one_run = bytes == stride && active == UINT64_MAX &&
                      are_consecutive(access.offsets, bytes, access.room);
    const vu32 *values[MAX_LOAD_WORDS];
    UNROLLED
    for (uint32_t word = 0; word < bytes / 4; word++)
        values[word] = VU32(call_vector(site, vm, STORE_VALUE + word));
    vu32 laid_out[BATCH_VECTORS * MAX_LOAD_WORDS];
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 words[MAX_LOAD_WORDS];
        UNROLLED
        for (uint32_t word = 0; word < bytes / 4; word++)
            words[word] = values[word][i];
        if (is_one_run)
            words_store(access.base + access.offsets->u32[i * VECTOR_LANES], bytes, words);
        else
            words_interleave(words, bytes, &laid_out[i * stride / 4]);
    }
    if (!is_one_run)
        scatter_lanes(access, laid_out, stride, bytes, active);
    return true;
}

static void store_by_lane(const call *site, machine *vm, uint64_t active, uint32_t word) {
    const lanes *values = call_vector(site, vm, STORE_VALUE + word);
    // Of lanes that share an address, only the last one's value stays.
    if (!site->operands[ADDRESS_ELEMENT].step && !site->operands[ADDRESS_DYNAMIC].step)
        active = (uint64_t)1 << (63 - __builtin_clzll(active));
    while (active) {
        uint32_t lane = take_lowest(&active);
        char *address = call_address(site, vm, lane, word);
        if (address)
            memcpy(address, &values->u32[lane], site->head.bytes);
    }
}

__attribute__((noinline)) static void store_generally(const call *site, machine *vm) {
    uint64_t active = batch_mask_bits(call_vector(site, vm, ADDRESS_MASK));
    uint32_t count = 1 + site->head.extra_words;
    if (!active || (count == 2   ? store_words(site, vm, active, 0, 8)
                    : count == 3 ? store_words(site, vm, active, 0, 12)
                                 : count == 4 && store_words(site, vm, active, 0, 16)))
        return;
    for (uint32_t word = 0; word < count; word++) {
        bool is_done = site->head.bytes == 4   ? store_words(site, vm, active, word, 4)
                       : site->head.bytes == 2 ? store_words(site, vm, active, 0, 2)
                                               : store_words(site, vm, active, 0, 1);
        if (!is_done)
            store_by_lane(site, vm, active, word);
    }
}

ALWAYS_INLINE bool is_every_lane(const lanes *mask) {
    vi32 all = VI32(mask)[0];
    UNROLLED
    for (int v = 1; v < BATCH_VECTORS; v++)
        all &= VI32(mask)[v];
    return !mask_bits(~all);
}

void KERNEL_NAME(call_store)(const call *site, machine *vm) {
    word_access access;
    if (row_step(site, vm) == 4 && is_every_lane(call_vector(site, vm, ADDRESS_MASK)) &&
        are_rows_inside(site, vm, sizeof(any_row), &access))
        store_rows(access, call_vector(site, vm, STORE_VALUE), UINT64_MAX);
    else
        store_generally(site, vm);
}

void KERNEL_NAME(call_buffer_size)(const call *site, machine *vm) {
    for (uint32_t lane = 0; lane < site->lane_count; lane++)
        call_result(site, vm, 0)[lane] =
            descriptor_at(vm, site->head.binding, call_word(site, vm, 0, lane))->size;
}
