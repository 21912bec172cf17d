// The calls that gain from vectors: buffers, variables in memory, images and maths.
#include "interp/exec/calls.h"
#include "interp/image/kernels/words.h"

// Reads 0 outside the mask. The word at `base` must exist.
ALWAYS_INLINE vi32 gather(const void *base, vu32 byte_offsets, vi32 mask) {
    vu32 safe = byte_offsets & (vu32)mask, word;
    words_gather(base, (const uint32_t *)&safe, 4, &word);
    return (vi32)word & mask;
}

// The usual access: whole words of one buffer, at offsets that differ between lanes.
typedef struct word_access {
    uint8_t *base;
    uint32_t room; // bytes from `base` on; enough for one lane
    const lanes *offsets;
    bool consecutive; // the lanes' words lie end to end, and are all in range
} word_access;

ALWAYS_INLINE bool is_word_access(const call *site, machine *runner, uint32_t bytes,
                                  word_access *access) {
    if (site->head.size != 4 || site->operands[ADDRESS_ELEMENT].step ||
        !site->operands[ADDRESS_DYNAMIC].step)
        return false;
    const descriptor *buffer =
        descriptor_at(runner, site->head.id, call_word(site, runner, ADDRESS_ELEMENT, 0));
    if ((uint64_t)site->head.offset + bytes > buffer->size)
        return false;
    *access =
        (word_access){(uint8_t *)buffer->bytes + site->head.offset,
                      buffer->size - site->head.offset, call_vector(site, runner, ADDRESS_DYNAMIC)};
    uint32_t first = access->offsets->u32[0];
    vu32 strays = {0};
    for (int i = 0; i < BATCH_VECTORS; i++)
        strays |= VU32(access->offsets)[i] ^
                  (first + bytes * (vu32)(vi32_lane_index() + i * VECTOR_LANES));
    access->consecutive =
        mask_bits(strays != 0) == 0 && (uint64_t)first + bytes * BATCH_LANES <= access->room;
    return true;
}

// Gives up if a lane has only some of its words in range.
ALWAYS_INLINE bool load_words(const call *site, machine *runner, uint32_t bytes) {
    word_access access;
    if (!is_word_access(site, runner, bytes, &access))
        return false;
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 offsets = VU32(access.offsets)[i], words[MAX_LOAD_WORDS];
        vu32 inside = (vu32)(offsets <= access.room - bytes), safe = offsets & inside;
        if (mask_bits((offsets <= access.room - 4) & ~(vi32)inside))
            return false;
        if (access.consecutive)
            words_load(access.base + offsets[0], bytes, words);
        else
            words_gather(access.base, (const uint32_t *)&safe, bytes, words);
        UNROLLED
        for (uint32_t word = 0; word < bytes / 4; word++) {
            vu32 *result = VU32(call_result(site, runner, word));
            result[i] = words[word] & inside;
        }
    }
    return true;
}

static void load(const call *site, machine *runner) {
    uint32_t count = 1 + site->head.variant;
    if (count == 1   ? load_words(site, runner, 4)
        : count == 2 ? load_words(site, runner, 8)
        : count == 3 ? load_words(site, runner, 12)
                     : load_words(site, runner, 16))
        return;
    for (uint32_t word = 0; word < count; word++) {
        uint32_t *result = call_result(site, runner, word);
        for (uint32_t lane = 0; lane < site->lane_count; lane++) {
            const char *address = call_address(site, runner, lane, word);
            result[lane] = 0;
            if (address)
                memcpy(&result[lane], address, site->head.size);
        }
    }
}

static void store(const call *site, machine *runner) {
    uint64_t active = batch_mask_bits(call_vector(site, runner, STORE_MASK));
    const lanes *values = call_vector(site, runner, STORE_VALUE);
    word_access access;
    if (!is_word_access(site, runner, 4, &access)) {
        for (; active; active &= active - 1) {
            char *address = call_address(site, runner, __builtin_ctzll(active), 0);
            if (address)
                memcpy(address, &values->u32[__builtin_ctzll(active)], site->head.size);
        }
    } else if (access.consecutive && active == UINT64_MAX) {
        memcpy(access.base + access.offsets->u32[0], values, sizeof(lanes));
    } else {
        for (; active; active &= active - 1) {
            uint32_t lane = __builtin_ctzll(active), offset = access.offsets->u32[lane];
            if (offset <= access.room - 4)
                memcpy(access.base + offset, &values->u32[lane], 4);
        }
    }
}

static void buffer_size(const call *site, machine *runner) {
    for (uint32_t lane = 0; lane < site->lane_count; lane++)
        call_result(site, runner, 0)[lane] =
            descriptor_at(runner, site->head.id, call_word(site, runner, 0, lane))->size;
}

// Each word of a variable in memory is a whole `lanes`, so a shared index needs no gather.
enum { LOCAL_INDEX, LOCAL_MASK, LOCAL_VALUE };

static void local_load(const call *site, machine *runner) {
    const lanes *words = runner->locals + site->head.offset;
    lanes *result = (lanes *)call_result(site, runner, 0);
    if (!site->operands[LOCAL_INDEX].step) {
        uint32_t index = call_word(site, runner, LOCAL_INDEX, 0);
        *result = index < site->head.id ? words[index] : (lanes){0};
        return;
    }
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 index = VU32(call_vector(site, runner, LOCAL_INDEX))[i];
        vu32 word = index * BATCH_LANES + (vu32)(vi32_lane_index() + i * VECTOR_LANES);
        VI32(result)[i] = gather(words, 4 * word, index < site->head.id);
    }
}

static void local_store(const call *site, machine *runner) {
    lanes *words = runner->locals + site->head.offset;
    const lanes *mask = call_vector(site, runner, LOCAL_MASK);
    const lanes *values = call_vector(site, runner, LOCAL_VALUE);
    if (!site->operands[LOCAL_INDEX].step) {
        uint32_t index = call_word(site, runner, LOCAL_INDEX, 0);
        for (int i = 0; index < site->head.id && i < BATCH_VECTORS; i++)
            VI32(&words[index])
        [i] = vi32_select(VI32(mask)[i], VI32(values)[i], VI32(&words[index])[i]);
        return;
    }
    for (uint64_t active = batch_mask_bits(mask); active; active &= active - 1) {
        uint32_t lane = __builtin_ctzll(active), index = call_word(site, runner, LOCAL_INDEX, lane);
        if (index < site->head.id)
            words[index].u32[lane] = values->u32[lane];
    }
}

static void local_clear(const call *site, machine *runner) {
    memset(runner->locals + site->head.offset, 0, site->head.id * sizeof(lanes));
}

static void pick(const call *site, machine *runner) {
    uint32_t *result = call_result(site, runner, 0), choices = site->operand_count - 1;
    if (site->table) {
        for (int i = 0; i < BATCH_VECTORS; i++) {
            vu32 index = VU32(call_vector(site, runner, 0))[i];
            VI32(result)[i] = gather(site->table, 4 * index, index < choices);
        }
        return;
    }
    uint32_t first = call_word(site, runner, 0, 0);
    if (!site->operands[0].step && first < choices && site->operands[1 + first].step) {
        *(lanes *)result = *call_vector(site, runner, 1 + first);
        return;
    }
    for (uint32_t lane = 0; lane < site->lane_count; lane++) {
        uint32_t index = call_word(site, runner, 0, lane);
        result[lane] = index < choices ? call_word(site, runner, 1 + index, lane) : 0;
    }
}

static void math(const call *site, machine *runner) {
    // One value for all lanes has no mask, and needs only its first lane.
    static const lanes first_lane = {.i32 = {-1}};
    site->math((lanes *)call_result(site, runner, 0), call_vector(site, runner, 1),
               call_vector(site, runner, 2),
               site->operands[0].offset ? call_vector(site, runner, 0) : &first_lane);
}

static void run_image(const call *site, machine *runner, uint32_t lane, const lanes *mask,
                      lanes *const results[MAX_RESULTS]) {
    const lanes *arguments[IMAGE_ARG_COUNT];
    for (uint32_t i = 0; i < IMAGE_ARG_COUNT; i++)
        arguments[i] = site->operands[IMAGE_ARGUMENTS + i].offset
                           ? call_vector(site, runner, IMAGE_ARGUMENTS + i)
                           : NULL;
    const image_use *use = &site->image;
    const descriptor *picture =
        descriptor_at(runner, use->binding, call_word(site, runner, IMAGE_ELEMENT, lane));
    const descriptor *sampler =
        use->has_sampler ? descriptor_at(runner, use->sampler_binding,
                                         call_word(site, runner, IMAGE_SAMPLER_ELEMENT, lane))
                         : picture;
    KERNEL_NAME(image_run)(&use->op, picture->view, sampler->sampler, arguments, mask, results);
}

// Runs the operation once for each pair of image and sampler that some lane names.
static void image_by_descriptor(const call *site, machine *runner, lanes *const results[]) {
    lanes part, scratch[MAX_RESULTS], *wanted[MAX_RESULTS];
    for (int i = 0; i < MAX_RESULTS; i++)
        wanted[i] = results[i] ? &scratch[i] : NULL;
    for (uint64_t left = batch_mask_bits(call_vector(site, runner, IMAGE_MASK)); left;
         left &= ~batch_mask_bits(&part)) {
        uint32_t leader = __builtin_ctzll(left);
        uint64_t elements = call_pair(site, runner, IMAGE_ELEMENT, leader);
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
            part.i32[lane] =
                -((left >> lane & 1) && call_pair(site, runner, IMAGE_ELEMENT, lane) == elements);
        run_image(site, runner, leader, &part, wanted);
        for (int i = 0; i < MAX_RESULTS; i++)
            for (int v = 0; results[i] && v < BATCH_VECTORS; v++)
                VI32(results[i])
        [v] = vi32_select(VI32(&part)[v], VI32(&scratch[i])[v], VI32(results[i])[v]);
    }
}

static void image_operation(const call *site, machine *runner) {
    lanes *results[MAX_RESULTS];
    for (uint32_t i = 0; i < MAX_RESULTS; i++)
        results[i] = site->results[i] ? (lanes *)call_result(site, runner, i) : NULL;
    if (site->operands[IMAGE_ELEMENT].step || site->operands[IMAGE_SAMPLER_ELEMENT].step)
        image_by_descriptor(site, runner, results);
    else
        run_image(site, runner, 0, call_vector(site, runner, IMAGE_MASK), results);
}

call_table KERNEL_NAME(calls_by_kind) = {
    [IR_WIDE] = call_wide,
    [IR_MATH] = math,
    [IR_LOAD] = load,
    [IR_STORE] = store,
    [IR_BUFFER_SIZE] = buffer_size,
    [IR_BUFFER_ATOMIC] = call_atomic,
    [IR_IMAGE_ATOMIC] = call_atomic,
    [IR_IMAGE] = image_operation,
    [IR_BALLOT] = call_ballot,
    [IR_SHUFFLE] = call_shuffle,
    [IR_REDUCE] = call_reduce,
    [IR_PICK] = pick,
    [IR_LOCAL_LOAD] = local_load,
    [IR_LOCAL_STORE] = local_store,
    [IR_LOCAL_CLEAR] = local_clear,
};
