// Loads and stores on buffers and shared memory.
#include "interp/exec/kernels/calls.h"
#include "interp/exec/kernels/over_reads.h"
#include "interp/exec/kernels/targets.h"

// Neighbouring invocations mostly use neighbouring words, and a row of them is often this long.
enum { ROW_LANES = 8, WHOLE_ROW = (1 << ROW_LANES) - 1 };

typedef uint32_t any_row __attribute__((vector_size(4 * ROW_LANES), aligned(1), may_alias));

#define ROW_START(lane) ((lane) / ROW_LANES * ROW_LANES)

// For each lane of a vector, the offset of the first lane in its row.
ALWAYS_INLINE vu32 row_starts(const lanes *offsets, int vector) {
#if VECTOR_LANES > 8
    return VECTOR_PERMUTE(VU32(offsets)[vector], ROW_START);
#else
    return (vu32)vi32_splat(offsets->i32[ROW_START(vector * VECTOR_LANES)]);
#endif
}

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
        vu32 distance = VU32(offsets)[v] - vu32_min(row_starts(offsets, v), (vu32){0} + last_start);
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
    if ((uint64_t)site->head.offset + bytes > buffer.size)
        return false;
    *access =
        (word_access){(uint8_t *)buffer.bytes + site->head.offset, buffer.size - site->head.offset,
                      call_vector(site, vm, ADDRESS_DYNAMIC)};
    return true;
}

// Each lane has its own buffer. Gives up if one may have only some of its words in range.
ALWAYS_INLINE bool load_from_each(const call *site, machine *vm, uint32_t bytes) {
    static const uint32_t zeros[MAX_LOAD_WORDS] = {0};
    const lanes *mask = call_vector(site, vm, ADDRESS_MASK);
    lane_targets targets;
    KERNEL_NAME(find_targets)(site, vm, mask, 0, bytes, zeros, &targets);
    if (bytes > 4 && targets.inside != batch_mask_bits(mask))
        return false;
    const uint32_t stride = padded_size(bytes);
    uint32_t laid_out[BATCH_LANES * MAX_LOAD_WORDS];
    uint32_t *to = bytes > 4 ? laid_out : call_result(site, vm, 0);
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++) {
        if (bytes > 4)
            memcpy(to + lane * stride / 4, targets.at[lane], bytes);
        else
            to[lane] = load_word(targets.at[lane], bytes);
    }
    for (int i = 0; bytes > 4 && i < BATCH_VECTORS; i++) {
        vu32 words[MAX_LOAD_WORDS];
        words_load((const uint8_t *)laid_out + i * VECTOR_LANES * stride, stride, words);
        UNROLLED
        for (uint32_t word = 0; word < bytes / 4; word++)
            VU32(call_result(site, vm, word))[i] = words[word];
    }
    return true;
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
        return site->operands[ADDRESS_ELEMENT].step && load_from_each(site, vm, bytes);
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

// Only accesses to single words go by rows.
ALWAYS_INLINE bool may_go_by_rows(const call *site) {
    return site->head.bytes == 4 && !site->head.extra_words && site->operands[ADDRESS_DYNAMIC].step;
}

// `active` has only whole rows, and at least one. Returns whether each of them is in range, with
// its offsets going up by `step` bytes.
ALWAYS_INLINE bool reach_rows(const call *site, machine *vm, uint64_t active, uint32_t step,
                              word_access *access) {
    const lanes *offsets = call_vector(site, vm, ADDRESS_DYNAMIC);
    const uint32_t *first = &offsets->u32[__builtin_ctzll(active)];
    if (first[1] - first[0] != step)
        return false;
    vu32 differences = {0};
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 place = (vu32)(vi32_lane_index() + v * VECTOR_LANES) % ROW_LANES;
        vu32 difference = (VU32(offsets)[v] - step * place) ^ row_starts(offsets, v);
        differences |= active == UINT64_MAX
                           ? difference
                           : difference & VU32(call_vector(site, vm, ADDRESS_MASK))[v];
    }
    const uint32_t row_bytes = (ROW_LANES - 1) * step + 4;
    if (mask_bits(differences != 0) || !is_word_access(site, vm, row_bytes, access))
        return false;
    UNROLLED
    for (uint32_t row = 0; row < BATCH_LANES; row += ROW_LANES)
        if (UNLIKELY(offsets->u32[row] > access->room - row_bytes && active >> row & 1))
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
    if (!reach_rows(site, vm, UINT64_MAX, step, &access))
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
    begin_over_reads(site);
    if (!may_go_by_rows(site) || !(load_rows(site, vm, 4) || load_rows(site, vm, 0)))
        load_generally(site, vm);
    end_over_reads(site);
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

// The values are as lay_out_values gives them.
ALWAYS_INLINE void scatter_lanes(word_access access, const void *values, uint32_t bytes,
                                 uint64_t active) {
    const uint32_t stride = padded_size(bytes);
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

// The commonest stores: each row of lanes is idle, or stores a run of words.
ALWAYS_INLINE bool store_rows(const call *site, machine *vm, uint64_t active) {
    word_access access;
    if (!may_go_by_rows(site) || active != (active & 0x0101010101010101) * WHOLE_ROW ||
        !reach_rows(site, vm, active, 4, &access))
        return false;
    const uint32_t *offsets = in_memory(access.offsets),
                   *values = call_vector(site, vm, STORE_VALUE)->u32;
    UNROLLED
    for (uint32_t row = 0; row < BATCH_LANES; row += ROW_LANES)
        if (active >> row & 1)
            *(any_row *)(access.base + offsets[row]) = *(const any_row *)&values[row];
    return true;
}

// The values of a vector of lanes, from word `first` on.
ALWAYS_INLINE void read_values(const call *site, machine *vm, int vector, uint32_t first,
                               uint32_t bytes, vu32 *words) {
    UNROLLED
    for (uint32_t word = 0; 4 * word < bytes; word++)
        words[word] = VU32(call_vector(site, vm, STORE_VALUE + first + word))[vector];
}

// Puts each lane's words together, padded_size(bytes) after those of the lane before.
ALWAYS_INLINE const void *lay_out_values(const call *site, machine *vm, uint32_t first,
                                         uint32_t bytes,
                                         vu32 room[BATCH_VECTORS * MAX_LOAD_WORDS]) {
    if (bytes <= 4)
        return call_vector(site, vm, STORE_VALUE + first);
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 words[MAX_LOAD_WORDS];
        read_values(site, vm, i, first, bytes, words);
        words_interleave(words, bytes, &room[i * padded_size(bytes) / 4]);
    }
    return room;
}

// Each lane has its own buffer, though two may be the same memory.
ALWAYS_INLINE bool store_to_each(const call *site, machine *vm, uint64_t active, uint32_t first,
                                 uint32_t bytes) {
    lane_targets targets;
    uint32_t unwanted[MAX_LOAD_WORDS] = {0};
    const lanes *mask = call_vector(site, vm, ADDRESS_MASK);
    KERNEL_NAME(find_targets)(site, vm, mask, first, bytes, unwanted, &targets);
    if (bytes > 4 && targets.aligned != active)
        return false;
    vu32 room[BATCH_VECTORS * MAX_LOAD_WORDS];
    const char *values = lay_out_values(site, vm, first, bytes, room);
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        memcpy(targets.at[lane], values + lane * padded_size(bytes), bytes);
    return true;
}

// Stores `bytes` bytes from word `first` on. Gives up, having done nothing, if the order of several
// words could show, or a lane may have only some of them in range.
ALWAYS_INLINE bool store_words(const call *site, machine *vm, uint64_t active, uint32_t first,
                               uint32_t bytes) {
    word_access access;
    if (!is_word_access(site, vm, 4 * first + bytes, &access))
        return site->operands[ADDRESS_ELEMENT].step &&
               store_to_each(site, vm, active, first, bytes);
    access.base += 4 * first;
    access.room -= 4 * first;
    uint64_t outside = 0;
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++)
        outside |= batch_bits(VU32(access.offsets)[i] > access.room - bytes, i);
    if (bytes > 4 && (active & outside || may_overlap_in_part(access.offsets, active, bytes)))
        return false;
    if (bytes > 4 && fills_whole_vectors(bytes) && active == UINT64_MAX &&
        are_consecutive(access.offsets, bytes, access.room)) {
        for (int i = 0; i < BATCH_VECTORS; i++) {
            vu32 words[MAX_LOAD_WORDS];
            read_values(site, vm, i, first, bytes, words);
            words_store(access.base + access.offsets->u32[i * VECTOR_LANES], bytes, words);
        }
        return true;
    }
    vu32 room[BATCH_VECTORS * MAX_LOAD_WORDS];
    scatter_lanes(access, lay_out_values(site, vm, first, bytes, room), bytes, active & ~outside);
    return true;
}

// Of lanes that share an address, only the last one's value stays.
static void store_once(const call *site, machine *vm, uint64_t active, uint32_t word) {
    uint32_t lane = 63 - __builtin_clzll(active);
    char *address = call_address(site, vm, lane, word);
    if (address)
        memcpy(address, &call_vector(site, vm, STORE_VALUE + word)->u32[lane], site->head.bytes);
}

__attribute__((noinline)) static void store_generally(const call *site, machine *vm) {
    uint64_t active = batch_mask_bits(call_vector(site, vm, ADDRESS_MASK));
    uint32_t count = 1 + site->head.extra_words;
    if (!active || (active != UINT64_MAX && store_rows(site, vm, active)))
        return;
    if (count == 2   ? store_words(site, vm, active, 0, 8)
        : count == 3 ? store_words(site, vm, active, 0, 12)
                     : count == 4 && store_words(site, vm, active, 0, 16))
        return;
    for (uint32_t word = 0; word < count; word++) {
        bool is_done = site->head.bytes == 4   ? store_words(site, vm, active, word, 4)
                       : site->head.bytes == 2 ? store_words(site, vm, active, 0, 2)
                                               : store_words(site, vm, active, 0, 1);
        // What is left has one address, or is past the end for every lane.
        if (!is_done)
            store_once(site, vm, active, word);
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
    if (!is_every_lane(call_vector(site, vm, ADDRESS_MASK)) || !store_rows(site, vm, UINT64_MAX))
        store_generally(site, vm);
}

void KERNEL_NAME(call_buffer_size)(const call *site, machine *vm) {
    for (uint32_t lane = 0; lane < site->lane_count; lane++)
        call_result(site, vm, 0)[lane] =
            descriptor_at(vm, site->head.binding, call_word(site, vm, 0, lane))->size;
}
