// Passes: their draws, clears and flushes.
#include "engine/history.h"
#include "engine/written.h"

#include <shale/commands.h>

void engine_begin_pass(engine *gpu, const raster_pass_desc *desc) {
    gpu->pass = *desc;
    gpu->is_in_pass = true;
    gpu->has_begun = false;
}

static shale_status begin_rasterizing(engine *gpu, shale_error *error) {
    if (gpu->has_begun)
        return SHALE_OK;
    shale_status status = raster_begin(gpu->raster, &gpu->pass, error);
    gpu->has_begun = status == SHALE_OK;
    written_by_clears(&gpu->pass);
    engine_note_clears(gpu, &gpu->pass);
    for (int i = 0; i < PASS_ATTACHMENTS; i++)
        gpu->pass.attachments[i].cleared_channels = 0;
    return status;
}

shale_status engine_flush(engine *gpu, shale_error *error) {
    shale_status status = begin_rasterizing(gpu, error);
    return status == SHALE_OK ? raster_flush(gpu->raster, error) : status;
}

shale_status engine_end_pass(engine *gpu, shale_error *error) {
    gpu->is_in_pass = false;
    shale_status status = engine_flush(gpu, error);
    engine_note_end(gpu);
    return status;
}

static void add_clear(raster_pass_desc *pass, const attachment_clear *clear) {
    attachment_add_clear(&pass->attachments[clear->attachment], clear->channels, clear->value);
}

// A clear is the start of a pass: of the rest of this one if it covers that, or else of its own.
shale_status engine_clear_attachment(engine *gpu, const attachment_clear *clear,
                                     shale_error *error) {
    const raster_pass_desc *pass = &gpu->pass;
    rectangle area = rectangle_overlap(clear->area, pass->area);
    if (gpu->skips_work || rectangle_is_empty(area) || !pass->attachments[clear->attachment].view)
        return SHALE_OK;
    uint32_t layers = pass->view_mask ? pass->layers : clear->layers;
    bool is_whole = memcmp(&area, &pass->area, sizeof area) == 0 && layers == pass->layers;
    shale_status status = gpu->has_begun || !is_whole ? engine_flush(gpu, error) : SHALE_OK;
    gpu->has_begun = false;
    if (is_whole)
        add_clear(&gpu->pass, clear);
    if (is_whole || status != SHALE_OK)
        return status;
    raster_pass_desc part = {.area = area,
                             .first_layer = pass->first_layer + clear->first_layer,
                             .layers = layers,
                             .view_mask = pass->view_mask,
                             .samples = pass->samples};
    part.attachments[clear->attachment].view = pass->attachments[clear->attachment].view;
    add_clear(&part, clear);
    written_by_clears(&part);
    engine_note_clears(gpu, &part);
    status = raster_begin(gpu->raster, &part, error);
    return status == SHALE_OK ? raster_flush(gpu->raster, error) : status;
}

static shale_status draw_meshes(engine *gpu, const raster_draw_desc *draw, shale_error *error) {
    shale_status status = raster_check_groups(draw->groups, error);
    bool is_empty = !draw->groups[0] || !draw->groups[1] || !draw->groups[2];
    return status != SHALE_OK || is_empty ? status : raster_draw(gpu->raster, draw, error);
}

static shale_status draw_once(engine *gpu, const raster_draw_desc *draw, shale_error *error) {
    if (raster_has_mesh_shader(draw->shaders))
        return draw_meshes(gpu, draw, error);
    shale_status status = check_draw_size(draw->count, draw->instances, error);
    if (status != SHALE_OK || !draw->count || !draw->instances)
        return status;
    if (UNLIKELY(draw->arguments.debug.bytes))
        status = written_check_vertices(gpu, draw, error);
    return status != SHALE_OK ? status : raster_draw(gpu->raster, draw, error);
}

static shale_status draw_from_memory(engine *gpu, raster_draw_desc *draw,
                                     const indirect_draws *indirect, shale_error *error) {
    const char *command =
        (const char *)indirect->commands + (size_t)draw->draw_index * indirect->stride;
    shale_indirect_indexed_draw read = {0};
    size_t size = raster_has_mesh_shader(draw->shaders) ? sizeof draw->groups
                  : draw->indexed                       ? sizeof read
                                                        : sizeof(shale_indirect_draw);
    shale_status status = raster_flush_stores(gpu->raster, (raster_buffer){command, size}, error);
    memcpy(&read, command, size);
    written_check_indirect(gpu, draw->arguments.debug, command, size);
    memcpy(draw->groups, &read, sizeof draw->groups);
    draw->count = read.count;
    draw->instances = read.instances;
    draw->first = read.first;
    // Without indices, the first instance is where the base vertex would be.
    draw->base_vertex = draw->indexed ? read.base_vertex : 0;
    draw->first_instance = draw->indexed ? read.first_instance : (uint32_t)read.base_vertex;
    bool has_parameters = engine_note_parameters(gpu, indirect->fewer, sizeof *indirect->fewer);
    has_parameters |= engine_note_parameters(gpu, command, size);
    if (status == SHALE_OK)
        status = draw_once(gpu, draw, error);
    return has_parameters ? engine_end_parameters(gpu, status, error) : status;
}

void engine_begin_feedback(engine *gpu, const feedback_buffer buffers[FEEDBACK_BUFFERS]) {
    memcpy(gpu->feedback, buffers, sizeof gpu->feedback);
    gpu->is_capturing = true;
}

shale_status engine_end_feedback(engine *gpu, uint32_t filled[FEEDBACK_BUFFERS],
                                 shale_error *error) {
    shale_status status = engine_flush(gpu, error);
    for (int i = 0; i < FEEDBACK_BUFFERS; i++) {
        filled[i] = gpu->feedback[i].filled;
        words_mark(debug_written_words(gpu->desc.debug), gpu->feedback[i].bytes, filled[i],
                   MARK_WRITTEN);
    }
    gpu->is_capturing = false;
    return status;
}

shale_status engine_draw(engine *gpu, const engine_draw_desc *desc, shale_error *error) {
    if (gpu->skips_work)
        return SHALE_OK;
    raster_draw_desc draw = desc->draw;
    draw.feedback = gpu->is_capturing ? gpu->feedback : NULL;
    const indirect_draws *indirect = &desc->indirect;
    shale_status status = engine_part_passes(gpu, desc->label, error);
    if (status == SHALE_OK)
        status = begin_rasterizing(gpu, error);
    if (status != SHALE_OK)
        return status;
    status = engine_next_command(gpu, desc->label, raster_is_debugged(draw.shaders),
                                 &draw.arguments.debug, error);
    engine_note_command(gpu, draw.shaders, &draw.arguments, desc->label);
    if (UNLIKELY(draw.arguments.debug.bytes))
        written_before_draw(gpu, &draw);
    if (UNLIKELY(desc->byte_count) && status == SHALE_OK &&
        engine_note_parameters(gpu, desc->byte_count, sizeof *desc->byte_count))
        return engine_end_parameters(gpu, draw_once(gpu, &draw, error), error);
    if (!indirect->commands)
        return status == SHALE_OK ? draw_once(gpu, &draw, error) : status;
    uint32_t count = indirect->fewer ? MIN(*indirect->fewer, indirect->count) : indirect->count;
    for (draw.draw_index = 0; draw.draw_index < count && status == SHALE_OK; draw.draw_index++)
        status = draw_from_memory(gpu, &draw, indirect, error);
    return status;
}
