// Keeps the record of what is written through transfers and passes, and finds where draws and
// dispatches themselves read what is not. Their shaders' probes do the rest.
#include "engine/written.h"

#include "engine/state.h"

static word_records *words_of(const engine *gpu) {
    return debug_written_words(gpu->desc.debug);
}

// Transfers

// From the first byte of a region's texels in plain memory to the last.
static size_t bytes_reached(const transfer_end *texels, texel_rows rows) {
    image_region row = texels->region, slice = texels->region;
    row.size[1] = row.size[2] = slice.size[2] = 1;
    size_t row_bytes = image_region_bytes(texels->picture, &row, rows.aspect);
    size_t row_count = image_region_bytes(texels->picture, &slice, rows.aspect) / row_bytes;
    size_t row_pitch = rows.row_pitch ? rows.row_pitch : row_bytes;
    size_t slice_pitch = rows.slice_pitch ? rows.slice_pitch : row_count * row_pitch;
    return (texels->region.size[2] - 1) * slice_pitch + (row_count - 1) * row_pitch + row_bytes;
}

static void mark_levels(const image *picture) {
    for (uint32_t level = 1; level < picture->level_count; level++)
        texels_copy_marks(picture->written, whole_level(level), picture->written,
                          whole_level(level - 1));
}

void written_by_transfer(const engine *gpu, const transfer_desc *desc) {
    word_records *words = words_of(gpu);
    const transfer_end *from = &desc->from, *to = &desc->to;
    if (!words || (to->picture && desc->rows.aspect == SHALE_ASPECT_STENCIL))
        return;
    if (desc->kind == TRANSFER_GENERATE_LEVELS)
        mark_levels(to->picture);
    else if (to->picture && from->picture)
        texels_copy_marks(to->picture->written, to->region, from->picture->written, from->region);
    else if (to->picture)
        texels_mark(to->picture->written, to->region,
                    from->bytes &&
                            words_are_unwritten(words, from->bytes, bytes_reached(to, desc->rows))
                        ? MARK_UNWRITTEN
                        : MARK_WRITTEN);
    else if (from->picture)
        words_mark(words, to->bytes, bytes_reached(from, desc->rows), MARK_WRITTEN);
    else
        words_copy_marks(words, to->bytes, from->bytes, to->size);
}

// Passes

static image_region layer_of_pass(const raster_pass_desc *pass, const image_view *view,
                                  uint32_t layer) {
    rectangle area = pass->area;
    return (image_region){view->first_level,
                          {(uint32_t)area.low[0], (uint32_t)area.low[1],
                           view->first_layer + pass->first_layer + layer},
                          {(uint32_t)(area.high[0] - area.low[0] + 1),
                           (uint32_t)(area.high[1] - area.low[1] + 1), 1}};
}

void mark_attachment(const raster_pass_desc *pass, const image_view *view, written_mark mark) {
    if (!view || !view->written || rectangle_is_empty(pass->area))
        return;
    for (uint32_t layer = 0; layer < pass->layers; layer++)
        if (!pass->view_mask || pass->view_mask >> layer & 1)
            texels_mark(view->written, layer_of_pass(pass, view, layer), mark);
}

void written_by_clears(const raster_pass_desc *pass) {
    for (int i = 0; i < PASS_ATTACHMENTS; i++)
        if (pass->attachments[i].cleared_channels &
            (i == DEPTH_ATTACHMENT ? 1u << SHALE_DEPTH_CHANNEL : ALL_CHANNELS))
            mark_attachment(pass, pass->attachments[i].view, MARK_WRITTEN);
}

// Draws

static bool is_of_destination(shale_blend_factor factor) {
    return factor == SHALE_FACTOR_DST_COLOR || factor == SHALE_FACTOR_ONE_MINUS_DST_COLOR ||
           factor == SHALE_FACTOR_DST_ALPHA || factor == SHALE_FACTOR_ONE_MINUS_DST_ALPHA;
}

// Only the colours count, since a program often has no use for a target's alpha.
static void note_blending(debug_command *command, uint32_t target, shale_blend_equation color) {
    bool needs_destination = color.op >= SHALE_BLEND_MIN || is_of_destination(color.source);
    if (!needs_destination && color.destination == SHALE_FACTOR_ONE_MINUS_SRC_ALPHA)
        command->covered_targets |= 1u << target;
    else if (needs_destination || color.destination != SHALE_FACTOR_ZERO)
        command->blended_targets |= 1u << target;
}

static void survey_targets(const raster_pass_desc *pass, const draw_state *state,
                           debug_command *command) {
    command->first_layer = pass->first_layer;
    for (uint32_t i = 0; i < SHALE_MAX_COLOR_TARGETS; i++) {
        const shale_target_blend *blend = &state->blend.targets[i];
        const image_view *view = pass->attachments[i].view;
        if (blend->disabled_channels == ALL_CHANNELS || view_is_written(view))
            continue;
        command->unwritten_targets |= 1u << i;
        if (blend->enable && !view->integer && !state->logic.enable)
            note_blending(command, i, blend->color);
    }
}

// No shader sees the depth test, so depth is followed only for the area of a pass as a whole.
static void follow_depth(const raster_pass_desc *pass, const shale_depth_state *depth,
                         const debug_command *command) {
    const image_view *view = pass->attachments[DEPTH_ATTACHMENT].view;
    if (!depth->test || rectangle_is_empty(pass->area) || view_is_written(view))
        return;
    uint32_t layer = pass->view_mask ? (uint32_t)__builtin_ctz(pass->view_mask) : 0;
    if (depth->compare != SHALE_COMPARE_ALWAYS && depth->compare != SHALE_COMPARE_NEVER &&
        texels_are_unwritten(view->written, layer_of_pass(pass, view, layer)))
        debug_report_unwritten(command, "the depth test reads an attachment that nothing wrote");
    if (depth->write)
        mark_attachment(pass, view, MARK_WRITTEN);
}

void written_before_draw(const engine *gpu, const raster_draw_desc *draw) {
    debug_command *command = draw->arguments.debug.bytes;
    if (!words_of(gpu) || draw->state->raster.discard)
        return;
    survey_targets(&gpu->pass, draw->state, command);
    follow_depth(&gpu->pass, &draw->state->depth, command);
}

// A queued draw may be about to write the buffer.
static shale_status check_source(const engine *gpu, const debug_command *command,
                                 raster_buffer source, const char *text, shale_error *error) {
    if (!words_are_unwritten(words_of(gpu), source.bytes, source.size))
        return SHALE_OK;
    shale_status status = raster_flush_stores(gpu->raster, source, error);
    if (words_are_unwritten(words_of(gpu), source.bytes, source.size))
        debug_report_unwritten(command, text);
    return status;
}

shale_status written_check_vertices(const engine *gpu, const raster_draw_desc *draw,
                                    shale_error *error) {
    const debug_command *command = draw->arguments.debug.bytes;
    shale_status status =
        draw->indexed ? check_source(gpu, command, draw->indices,
                                     "the indices are in a buffer that nothing wrote", error)
                      : SHALE_OK;
    for (uint64_t left = raster_read_locations(draw->shaders); left && status == SHALE_OK;) {
        const vertex_attribute *attribute = &draw->state->input.attributes[take_lowest(&left)];
        if (attribute->format)
            status = check_source(gpu, command, draw->vertex_buffers[attribute->buffer],
                                  "a vertex attribute is in a buffer that nothing wrote", error);
    }
    return status;
}

void written_check_indirect(const engine *gpu, descriptor debug, const void *parameters,
                            size_t size) {
    if (debug.bytes && words_are_unwritten(words_of(gpu), parameters, size))
        debug_report_unwritten(debug.bytes,
                               "the indirect parameters are in memory that nothing wrote");
}
