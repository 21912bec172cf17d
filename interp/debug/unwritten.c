// The probes that mark what shaders write, and find their reads of what nothing wrote.
#include "interp/debug/running.h"

// A longer array is not surveyed, which is cheaper than looking.
enum { LONGEST_SURVEYED_ARRAY = 64 };

static word_marks record_of(const probed_batch *batch, const void *bytes) {
    struct cached_record *cached =
        &batch->worker->now
             .records[hash_bytes((const void *)&bytes, sizeof bytes) % CACHED_RECORDS];
    if (cached->command != batch->command || cached->bytes != bytes)
        *cached = (struct cached_record){batch->command, bytes,
                                         words_find(batch->command->session->written_words, bytes)};
    return cached->record;
}

static survey_result survey_descriptor(const probed_batch *batch, surveyed_binding use,
                                       const descriptor *item) {
    if (use.route == ROUTE_IMAGE)
        return view_is_written(item->view) ? ALL_WRITTEN : MAY_BE_UNWRITTEN;
    const void *bytes = use.route == ROUTE_BUFFER ? item->bytes
                        : item->view              ? item->view->memory
                                                  : NULL;
    if (!bytes || words_need_no_marks(record_of(batch, bytes), bytes,
                                      use.route == ROUTE_BUFFER ? item->size : item->view->bytes))
        return ALL_WRITTEN;
    return use.is_uniform &&
                   words_are_unwritten(batch->command->session->written_words, bytes, item->size)
               ? NONE_WRITTEN
               : MAY_BE_UNWRITTEN;
}

void debug_survey(machine *vm) {
    probed_batch *batch = vm->probed;
    const probed_program *probed = vm->shader->info.facts.probed;
    size_t size = (1 + MIN(vm->shader->info.binding_count, SURVEYED_BINDINGS)) * sizeof(uint32_t);
    memset(batch->survey, MAY_BE_UNWRITTEN, size);
    vm->buffers[probed->debug_binding] = (buffer_range){(char *)batch->survey, size};
    batch->survey[0] = batch->command->unwritten_targets;
    FOR_EACH (use, probed->surveyed) {
        descriptor_array array = vm->bindings[use->binding];
        survey_result result =
            array.count <= LONGEST_SURVEYED_ARRAY ? ALL_WRITTEN : MAY_BE_UNWRITTEN;
        for (uint32_t i = 0; i < array.count && result; i++) {
            survey_result next = survey_descriptor(batch, *use, &array.items[i]);
            result = i == 0 || next == result ? next : MAY_BE_UNWRITTEN;
        }
        batch->survey[1 + use->binding] = result;
    }
}

// These mark what the lanes overwrite, and return those that read what is unwritten.

static uint64_t visit_words(const probing *run, uint64_t mask, const char *bytes, uint64_t size,
                            uint32_t stride, uint32_t length) {
    word_marks record = record_of(run->batch, bytes);
    if (!record.marks)
        return 0;
    lanes room;
    const uint32_t *places = probed_vector(run, MEMORY_X, &room);
    const bool overwrites = run->self->overwrites;
    uint64_t unwritten = 0;
    FOR_EACH_LANE (lane, mask) {
        uint64_t offset = (uint64_t)places[lane] * stride;
        if (offset + length > size)
            continue;
        uint8_t *mark = mark_of_word(record, bytes + offset);
        if (!overwrites)
            unwritten |= (uint64_t)!word_is_written(record, bytes + offset) << lane;
        for (; overwrites && mark <= mark_of_word(record, bytes + offset + length - 1); mark++)
            mark_set(mark);
    }
    return unwritten;
}

static uint64_t visit_texels(const probing *run, uint64_t mask, const image_view *view) {
    uint64_t unwritten = 0;
    FOR_EACH_LANE (lane, mask) {
        uint8_t *mark = mark_of_texel(
            view, probed_word(run, MEMORY_LEVEL, lane), probed_word(run, MEMORY_X, lane),
            probed_word(run, MEMORY_Y, lane), probed_word(run, MEMORY_SLICE, lane));
        if (mark && run->self->overwrites)
            mark_set(mark);
        else if (mark)
            unwritten |= (uint64_t)!mark_is_set(mark) << lane;
    }
    return unwritten;
}

// An atomic that builds on an unwritten word is a finding at once, and leaves the word unwritten.
void probe_memory(probing *run) {
    const probe *self = run->self;
    uint64_t unwritten = 0;
    for (uint64_t left = run->mask; left;) {
        uint32_t element = probed_word(run, MEMORY_ELEMENT, (uint32_t)__builtin_ctzll(left));
        const descriptor *chosen = descriptor_at(run->vm, self->binding, element);
        const image_view *view = chosen->view;
        uint64_t mask = probed_take_alike(run, MEMORY_ELEMENT, &left);
        if (self->route == ROUTE_BUFFER)
            unwritten |= visit_words(run, mask, chosen->bytes, chosen->size, 1, self->bytes);
        else if (view && self->route == ROUTE_TEXEL_BUFFER)
            unwritten |= visit_words(run, mask, (const char *)view->memory, view->bytes,
                                     view->format->bytes, view->format->bytes);
        else if (view && view->written)
            unwritten |= visit_texels(run, mask, view);
    }
    run->mask = unwritten;
    if (self->access != WRITES_ATOMICALLY)
        probed_leave_witnesses(run, unwritten);
    else if (unwritten)
        probe_fault(run);
}

// Samples the marks as the shader does the image, taking the least of those that have any weight.
static uint64_t sample_marks(const probing *run, uint64_t mask, const image_view *view,
                             const image_sampler *sampler) {
    static image_kernel *const kernels[ISA_COUNT] = PER_ISA(image_run);
    image_view marks;
    view_of_marks(view, &marks);
    image_sampler least = *sampler;
    least.reduction = REDUCE_MIN;
    least.border = SHALE_BORDER_OPAQUE_WHITE;
    least.has_custom_border = false;
    least.compare = SHALE_COMPARE_DEFAULT;

    lanes active, found, *results[TEXEL_CHANNELS] = {0};
    probed_arguments given;
    probed_image_arguments(run, SAMPLE_ARGUMENTS, &given);
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        active.i32[lane] = -(int32_t)(mask >> lane & 1);
    results[run->self->offset] = &found;
    kernels[run->self->owner->set](&run->self->sampling, &marks, &least, given.arguments, &active,
                                   results);
    uint64_t unwritten = 0;
    FOR_EACH_LANE (lane, mask)
        unwritten |= (uint64_t)(found.f32[lane] == 0) << lane;
    return unwritten;
}

void probe_sample(probing *run) {
    const probe *self = run->self;
    for (uint64_t left = run->mask; left;) {
        for (uint64_t same = probed_take_alike(run, SAMPLE_ELEMENT, &left); same;) {
            uint32_t lane = (uint32_t)__builtin_ctzll(same);
            uint64_t mask = probed_take_alike(run, SAMPLE_SAMPLER, &same);
            const image_view *view =
                descriptor_at(run->vm, self->binding, probed_word(run, SAMPLE_ELEMENT, lane))->view;
            const image_sampler *sampler = descriptor_at(run->vm, self->sampler_binding,
                                                         probed_word(run, SAMPLE_SAMPLER, lane))
                                               ->sampler;
            if (sampler && !view_is_written(view))
                probed_leave_witnesses(run, sample_marks(run, mask, view, sampler));
        }
    }
}

void probe_target(probing *run) {
    enum { LAYER, ALPHA };
    const probed_batch *batch = run->batch;
    const debug_command *command = batch->command;
    uint32_t target = run->self->binding;
    uint64_t blended = 0;
    FOR_EACH_LANE (lane, run->mask) {
        uint8_t *mark = mark_of_texel(command->targets[target], 0, batch->ids[ID_X][lane],
                                      batch->ids[ID_Y][lane],
                                      command->first_layer + probed_word(run, LAYER, lane));
        if (!mark || mark_is_set(mark))
            continue;
        mark_set(mark);
        if (command->blended_targets >> target & 1 ||
            (command->covered_targets >> target & 1 &&
             float_from_bits(probed_word(run, ALPHA, lane)) < 1))
            blended |= (uint64_t)1 << lane;
    }
    if ((run->mask = blended))
        probe_fault(run);
}
