// Image operations: finds the lanes' descriptors, and hands the work to image/.
#include "image/direct.h"
#include "image/quads.h"
#include "image/stack.h"
#include "interp/exec/kernels/calls.h"
#include "interp/exec/kernels/over_reads.h"

// Lanes that name the same descriptors.
typedef struct lane_set {
    uint64_t members;
    const image_view *view;
    const image_sampler *sampler;
} lane_set;

ALWAYS_INLINE lane_set descriptors_of_lane(const call *site, const machine *vm, uint32_t lane) {
    const image_use *use = &site->image;
    const descriptor *picture =
        descriptor_at(vm, use->binding, call_word(site, vm, IMAGE_ELEMENT, lane));
    const descriptor *sampler =
        use->has_sampler ? descriptor_at(vm, use->sampler_binding,
                                         call_word(site, vm, IMAGE_SAMPLER_ELEMENT, lane))
                         : picture;
    return (lane_set){0, picture->view, sampler->sampler};
}

ALWAYS_INLINE lanes *result_lanes(const call *site, machine *vm, uint32_t index) {
    return site->results[index] ? (lanes *)call_result(site, vm, index) : NULL;
}

ALWAYS_INLINE bool samples_plane(const call *site, const image_sampler *sampler) {
    return site->image.op.shape == IMAGE_2D && sampler;
}

// `run` is one of the functions of image/direct.h.
ALWAYS_INLINE bool run_directly(direct_reader *run, const call *site, machine *vm,
                                const image_view *view, const image_sampler *sampler,
                                const lanes *mask, lanes *const *results) {
    if (site->image_arguments != (1 << IMAGE_ARG_X | 1 << IMAGE_ARG_Y) || !view)
        return false;
    begin_over_reads(site);
    bool has_run =
        run(view, sampler, call_vector(site, vm, IMAGE_ARGUMENTS + IMAGE_ARG_X),
            call_vector(site, vm, IMAGE_ARGUMENTS + IMAGE_ARG_Y), batch_mask_bits(mask), results);
    end_over_reads(site);
    return has_run;
}

// `layers`, if not NULL, are those of a stack.
ALWAYS_INLINE void run_in_stages(const call *site, machine *vm, image_op op, const image_view *view,
                                 const image_sampler *sampler, const lanes *layers,
                                 const lanes *mask, lanes *const results[MAX_RESULTS]) {
    // As an initializer this becomes a string instruction, which is slow to start.
    const lanes *arguments[IMAGE_ARG_COUNT];
#pragma GCC unroll 32
    for (int i = 0; i < IMAGE_ARG_COUNT; i++)
        arguments[i] = i == IMAGE_ARG_LAYER ? layers : NULL;
    for (uint32_t left = site->image_arguments; left; left &= left - 1)
        arguments[__builtin_ctz(left)] =
            call_vector(site, vm, IMAGE_ARGUMENTS + __builtin_ctz(left));
    if (view && op.kind == IMAGE_WRITE && vm->thread && vm->thread->memo)
        forget_windows_under(vm->thread->memo, view);
    else if (view && has_windows(view) && !layers)
        op.memo = machine_memo(vm);
    begin_over_reads(site);
    KERNEL_NAME(image_run)(&op, view, sampler, arguments, mask, results);
    end_over_reads(site);
}

ALWAYS_INLINE void run_image(const call *site, machine *vm, const image_view *view,
                             const image_sampler *sampler, const lanes *layers, const lanes *mask,
                             lanes *const results[MAX_RESULTS]) {
    const bool fetches = site->image.op.kind == IMAGE_FETCH;
    const bool takes_one_texel =
        fetches || (site->image.op.kind == IMAGE_SAMPLE && samples_plane(site, sampler) &&
                    sampler->mag_filter == SHALE_FILTER_NEAREST);
    if (layers || !takes_one_texel ||
        !run_directly(KERNEL_NAME(image_read_directly), site, vm, view, fetches ? NULL : sampler,
                      mask, results))
        run_in_stages(site, vm, site->image.op, view, sampler, layers, mask, results);
}

// Returns how many there are.
static int find_sets(const call *site, machine *vm, lane_set sets[BATCH_LANES]) {
    lanes spares[2];
    const vi32 *pictures = operand_vectors(site, vm, IMAGE_ELEMENT, &spares[0]),
               *samplers = operand_vectors(site, vm, IMAGE_SAMPLER_ELEMENT, &spares[1]);
    int count = 0;
    for (uint64_t left = batch_mask_bits(call_vector(site, vm, IMAGE_MASK)); left; count++) {
        uint32_t leader = __builtin_ctzll(left);
        int32_t picture = ((const int32_t *)pictures)[leader],
                sampler = ((const int32_t *)samplers)[leader];
        uint64_t same = 0;
        UNROLLED
        for (int v = 0; v < BATCH_VECTORS; v++)
            same |= batch_bits((pictures[v] == picture) & (samplers[v] == sampler), v);
        sets[count] = descriptors_of_lane(site, vm, leader);
        sets[count].members = left & same;
        left &= ~same;
    }
    return count;
}

// A derivative is 0 across two sets, so only whole quads may join others.
ALWAYS_INLINE bool may_join(const call *site, const lane_set *set) {
    const image_op *op = &site->image.op;
    return set->view && op->kind <= IMAGE_GATHER && op->shape == IMAGE_2D &&
           !(site->image_arguments >> IMAGE_ARG_LAYER & 1) &&
           (!op->implicit_lod || quads_are_whole(set->members));
}

// Moves up the sets that can be sampled as layers of one view with the first, and counts them all.
static int gather_alike(const call *site, lane_set *sets, int count) {
    int alike = 1;
    for (int i = 1; i < count && may_join(site, sets); i++) {
        const lane_set other = sets[i];
        if (other.sampler == sets->sampler && may_join(site, &other) &&
            views_can_stack(sets->view, other.view, count)) {
            sets[i] = sets[alike];
            sets[alike++] = other;
        }
    }
    return alike;
}

// Gives each member the layer of its own view.
static void stack_sets(const lane_set *sets, int count, image_view *stack, lanes *layers) {
    const image_view *lowest = sets->view;
    for (int i = 1; i < count; i++)
        if ((uintptr_t)sets[i].view->memory < (uintptr_t)lowest->memory)
            lowest = sets[i].view;
    stack_start(stack, lowest);
    batch_fill(layers, 0);
    for (int i = 0; i < count; i++) {
        const vi32 layer = (vi32)vf32_splat((float)stack_add(stack, sets[i].view));
        UNROLLED
        for (int v = 0; v < BATCH_VECTORS; v++)
            VI32(layers)[v] |= layer & mask_from_bits(vector_bits(sets[i].members, v));
    }
}

// Gives the sets' mask too.
static void run_sets(const call *site, machine *vm, const lane_set *sets, int count, lanes *mask,
                     lanes *const results[MAX_RESULTS]) {
    uint64_t members = 0;
    bool is_one_image = true;
    for (int i = 0; i < count; i++) {
        members |= sets[i].members;
        is_one_image &= i == 0 || sets[i].view->memory == sets->view->memory;
    }
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        VI32(mask)[v] = mask_from_bits(vector_bits(members, v));
    image_view stack;
    lanes layers;
    if (!is_one_image)
        stack_sets(sets, count, &stack, &layers);
    run_image(site, vm, is_one_image ? sets->view : &stack, sets->sampler,
              is_one_image ? NULL : &layers, mask, results);
}

// The first run may spoil the results of other lanes, and the later ones only add their own.
__attribute__((noinline)) static void run_by_descriptor(const call *site, machine *vm,
                                                        lanes *const results[MAX_RESULTS]) {
    lanes mask, scratch[MAX_RESULTS], *later[MAX_RESULTS];
    for (int i = 0; i < MAX_RESULTS; i++)
        later[i] = results[i] ? &scratch[i] : NULL;
    lane_set sets[BATCH_LANES];
    for (int count = find_sets(site, vm, sets), done = 0, alike; done < count; done += alike) {
        alike = gather_alike(site, &sets[done], count - done);
        run_sets(site, vm, &sets[done], alike, &mask, done ? later : results);
        for (int i = 0; done && i < MAX_RESULTS; i++)
            if (results[i])
                copy_lanes(results[i], &scratch[i], &mask);
    }
}

// One value for all lanes has no mask, and needs only its first lane.
__attribute__((noinline)) static void run_once(const call *site, machine *vm) {
    static const lanes first_lane = {.i32 = {-1}};
    lanes scratch[MAX_RESULTS], *results[MAX_RESULTS];
    for (uint32_t i = 0; i < MAX_RESULTS; i++)
        results[i] = site->results[i] ? &scratch[i] : NULL;
    const lane_set all = descriptors_of_lane(site, vm, 0);
    run_image(site, vm, all.view, all.sampler, NULL, &first_lane, results);
    for (uint32_t i = 0; i < MAX_RESULTS; i++)
        if (results[i])
            *call_result(site, vm, i) = results[i]->u32[0];
}

// Of several components. All lanes name the same descriptors.
__attribute__((noinline)) static void run_joined_gathers(const call *site, machine *vm) {
    const uint32_t first = site->image.op.component * MAX_RESULTS,
                   count = ir_result_count(site->head);
    lanes *results[TEXEL_CHANNELS * MAX_RESULTS] = {0};
    for (uint32_t i = 0; i < count; i++)
        results[first + i] = result_lanes(site, vm, i);
    const lane_set all = descriptors_of_lane(site, vm, 0);
    const lanes *mask = call_vector(site, vm, IMAGE_MASK);
    if (samples_plane(site, all.sampler) && run_directly(KERNEL_NAME(image_gather_directly), site,
                                                         vm, all.view, all.sampler, mask, results))
        return;
    image_op op = site->image.op;
    for (uint32_t at = first; at < first + count; at += MAX_RESULTS, op.component++)
        run_in_stages(site, vm, op, all.view, all.sampler, NULL, mask, results + at);
}

// A lane whose descriptors all the active ones name. Negative if that is not known.
ALWAYS_INLINE int lane_for_all(const call *site, machine *vm) {
    uint32_t element;
    if (site->operands[IMAGE_SAMPLER_ELEMENT].step)
        return -1;
    if (!site->operands[IMAGE_ELEMENT].step)
        return 0;
    return share_element(site, vm, IMAGE_MASK, &element)
               ? __builtin_ctzll(batch_mask_bits(call_vector(site, vm, IMAGE_MASK)))
               : -1;
}

void KERNEL_NAME(call_image)(const call *site, machine *vm) {
    if (UNLIKELY(site->lane_count == 1 || site->head.extra_words)) {
        (site->head.extra_words ? run_joined_gathers : run_once)(site, vm);
        return;
    }
    lanes *results[MAX_RESULTS];
    UNROLLED
    for (uint32_t i = 0; i < MAX_RESULTS; i++)
        results[i] = result_lanes(site, vm, i);
    const int lane = lane_for_all(site, vm);
    if (lane < 0) {
        run_by_descriptor(site, vm, results);
        return;
    }
    const lane_set all = descriptors_of_lane(site, vm, (uint32_t)lane);
    run_image(site, vm, all.view, all.sampler, NULL, call_vector(site, vm, IMAGE_MASK), results);
}
