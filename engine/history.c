// Tells a history, if the device keeps one, of the engine's work.
#include "engine/history.h"

#include "interp/debug/history/history.h"

void engine_note_shaders(engine *gpu, const engine_link_desc *desc, const engine_shaders *shaders) {
    const void *linked = shaders->compute ? (const void *)shaders->compute : shaders->graphics;
    bool is_first = true;
    for (size_t i = 0; i < COUNT_OF(desc->stages); i++) {
        const engine_stage *stage = &desc->stages[i];
        if (stage->module)
            history_add_shader(debug_history(gpu->desc.debug), linked, is_first, stage->module,
                               stage->entry, desc->partial);
        is_first &= !stage->module;
    }
}

void engine_note_command(engine *gpu, const void *linked, const shader_arguments *arguments,
                         const char *label) {
    history *past = debug_history(gpu->desc.debug);
    if (!past)
        return;
    history_command command = {gpu->is_in_pass ? SHALE_WORK_DRAW : SHALE_WORK_DISPATCH, linked,
                               arguments, label};
    for (int i = 0; gpu->is_in_pass && i < HISTORY_TARGETS; i++)
        command.targets[i] = gpu->pass.attachments[i].view;
    for (int i = 0; gpu->is_capturing && i < FEEDBACK_BUFFERS; i++)
        command.captures[i] = (descriptor){gpu->feedback[i].bytes, gpu->feedback[i].size};
    history_add_command(past, &command);
}

shale_status engine_part_passes(engine *gpu, const char *label, shale_error *error) {
    if (!history_is_other_pass(debug_history(gpu->desc.debug), label))
        return SHALE_OK;
    shale_status status = engine_flush(gpu, error);
    engine_note_end(gpu);
    return status;
}

bool engine_note_parameters(engine *gpu, const void *words, size_t size) {
    history *past = debug_history(gpu->desc.debug);
    if (!history_is_computed(past, words))
        return false;
    history_add_parameters(past, words, size);
    return true;
}

shale_status engine_end_parameters(engine *gpu, shale_status status, shale_error *error) {
    if (gpu->is_in_pass && status == SHALE_OK)
        status = engine_flush(gpu, error);
    history_end_parameters(debug_history(gpu->desc.debug));
    return status;
}

void engine_note_end(engine *gpu) {
    history_end_pass(debug_history(gpu->desc.debug));
}

void engine_note_clears(engine *gpu, const raster_pass_desc *pass) {
    history *past = debug_history(gpu->desc.debug);
    const rectangle *area = &pass->area;
    for (int i = 0; past && !rectangle_is_empty(*area) && i < HISTORY_TARGETS; i++) {
        const raster_attachment *attachment = &pass->attachments[i];
        for (uint32_t layer = 0;
             attachment->view && attachment->cleared_channels && layer < pass->layers; layer++) {
            image_region region = {.origin = {(uint32_t)area->low[0], (uint32_t)area->low[1],
                                              pass->first_layer + layer},
                                   .size = {(uint32_t)(area->high[0] - area->low[0] + 1),
                                            (uint32_t)(area->high[1] - area->low[1] + 1), 1}};
            if (!pass->view_mask || pass->view_mask >> layer & 1)
                history_clear_target(past, attachment->view, region, attachment->cleared_channels);
        }
    }
}

static history_end end_of(const transfer_end *end) {
    return (history_end){end->picture, end->region, end->bytes, end->size};
}

void engine_note_transfer(engine *gpu, const transfer_desc *desc) {
    static const shale_work works[] = {
        [TRANSFER_FILL] = SHALE_WORK_CLEAR,      [TRANSFER_COPY] = SHALE_WORK_COPY,
        [TRANSFER_BLIT] = SHALE_WORK_BLIT,       [TRANSFER_CLEAR] = SHALE_WORK_CLEAR,
        [TRANSFER_RESOLVE] = SHALE_WORK_RESOLVE, [TRANSFER_GENERATE_LEVELS] = SHALE_WORK_MIPS};
    history *past = debug_history(gpu->desc.debug);
    if (past)
        history_add_transfer(past, &(history_transfer){works[desc->kind], end_of(&desc->from),
                                                       end_of(&desc->to), desc->rows, desc->flips});
}

void engine_note_builds(engine *gpu, const bvh_job *jobs, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        history_add_structure(debug_history(gpu->desc.debug), SHALE_WORK_BUILD, jobs[i].to.bytes,
                              NULL);
}
