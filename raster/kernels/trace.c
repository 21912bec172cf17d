// Tells a trace what becomes of each fragment on the pixel in focus.
//
// Such a fragment's block is taken through shading and merging by itself, so whatever happens to
// the pixel meanwhile is its doing.
#include "image/codec.h"
#include "raster/history.h"
#include "raster/kernels/rows.h"

static const debug_command *debug_command_of(const tile *work) {
    return command_of_draw(work->draw);
}

// From the tile's corner.
static int32_t focus_at(const tile *work, int axis) {
    return (int32_t)debug_settings(debug_command_of(work)->session)->focus_id[axis] -
           work->origin[axis];
}

static shale_value channels_as_value(const shale_format_info *format, const lanes *channels,
                                     uint32_t first, uint32_t count, uint32_t lane) {
    shale_value made = {kind_of_channel(format->channels[first].type), 32, count};
    for (uint32_t c = 0; c < count; c++)
        made.components[c] = channels[first + c].u32[lane];
    return made;
}

static void read_texels(tile *work, uint32_t block, uint32_t lane, uint32_t sample,
                        shale_texels *texels) {
    tile_need(work, COLOR_GROUP, (uint64_t)1 << block);
    tile_need(work, DEPTH_GROUP, (uint64_t)1 << block);
    for (uint64_t attachments = work->current->bound_attachments; attachments;) {
        uint32_t attachment = take_lowest(&attachments);
        const shale_format_info *format = work->current->attachments[attachment].format;
        lanes channels[TEXEL_CHANNELS];
        KERNEL_NAME(texel_codec)
            .decode(format, tile_samples(work, attachment, sample, block),
                    (lanes *[]){channels, channels + 1, channels + 2, channels + 3});
        if (attachment != DEPTH_ATTACHMENT)
            texels->colors[attachment] =
                channels_as_value(format, channels, 0, format->channel_count, lane);
        if (format->has_depth)
            texels->depth = channels_as_value(format, channels, SHALE_DEPTH_CHANNEL, 1, lane);
        if (format->has_stencil)
            texels->stencil = channels_as_value(format, channels, SHALE_STENCIL_CHANNEL, 1, lane);
    }
}

// The lane of a pixel of the tile, or -1 if the block lacks it.
static int lane_in_block(uint32_t block, int32_t x, int32_t y) {
    for (int lane = 0; lane < BATCH_LANES; lane++)
        if (block_corner(block, 0) + LANE_X(lane) == x &&
            block_corner(block, 1) + LANE_Y(lane) == y)
            return lane;
    return -1;
}

static bool is_unclipped(const tile *work, uint32_t slot, uint32_t block, uint32_t sample,
                         int lane) {
    batch fragments;
    raster_begin_block(work, slot, block, &fragments);
    return !work->draw->plan->clips_samples ||
           raster_unclipped(work, &fragments, sample) >> lane & 1;
}

static bool compares(shale_compare_op test) {
    return test != SHALE_COMPARE_ALWAYS && test != SHALE_COMPARE_NEVER;
}

static void note_tests(const tile *work, uint32_t sample, bool faces_back) {
    history *past = debug_history(debug_command_of(work)->session);
    const draw_state *state = work->draw->desc.state;
    const shale_texels *held = &work->traced->before;
    uint32_t trace = (uint32_t)raster_trace_count(work->draw) - 1;
    if (work->draw->plan->tests_stencil &&
        compares((faces_back ? state->stencil.back : state->stencil.front).compare))
        history_add_target_read(
            past, (shale_read){trace, .cell.value = held->stencil, .use = SHALE_READ_AS_STENCIL},
            work->layer, sample);
    if (work->draw->plan->tests_depth && compares(state->depth.compare))
        history_add_target_read(
            past, (shale_read){trace, .cell.value = held->depth, .use = SHALE_READ_AS_DEPTH},
            work->layer, sample);
}

void raster_trace_block(tile *work, uint32_t slot, uint32_t block, const uint64_t *covered,
                        block_drawer *draw_block) {
    const debug_session *session = debug_command_of(work)->session;
    bool is_near = debug_settings(session)->focus == SHALE_FOCUS_PIXEL &&
                   history_is_in_frame(debug_history(session)) &&
                   (focus_at(work, 0) & -BLOCK_SIDE) == block_corner(block, 0) &&
                   (focus_at(work, 1) & -BLOCK_SIDE) == block_corner(block, 1);
    int lane = is_near ? lane_in_block(block, focus_at(work, 0), focus_at(work, 1)) : -1;
    uint32_t sample = lane < 0 ? work->current->samples : 0;
    while (sample < work->current->samples &&
           !(covered[sample] >> lane & 1 && is_unclipped(work, slot, block, sample, lane)))
        sample++;
    if (sample == work->current->samples) {
        draw_block(work, slot, block, covered);
        return;
    }
    raster_empty_queues(work);
    shale_trace *traced =
        debug_open_fragment(debug_command_of(work), work->slot_ids[slot] & ~FACES_BACK);
    if (!traced)
        fail(&work->self->on_failure, SHALE_NO_MEMORY, "out of memory for the trace");
    work->traced = traced;
    traced->fate = SHALE_FATE_MASKED;
    read_texels(work, block, lane, sample, &traced->before);
    note_tests(work, sample, work->slot_ids[slot] & FACES_BACK);
    draw_block(work, slot, block, covered);
    raster_empty_queues(work);
    read_texels(work, block, lane, sample, &traced->after);
    // Without a pixel shader or tests, nothing has had a say.
    if (work->draw->plan->method == SHADE_NOTHING && traced->fate == SHALE_FATE_MASKED)
        traced->fate = SHALE_FATE_PASSED;
    work->traced = NULL;
    debug_close_fragment(debug_command_of(work));
}

void raster_trace_fate(const tile *work, const batch *fragments, uint64_t fated, shale_fate fate,
                       const lanes *depth) {
    while (fated) {
        uint32_t lane = take_lowest(&fated);
        if (fragments->at[0].i32[lane] != focus_at(work, 0) * SUBPIXELS ||
            fragments->at[1].i32[lane] != focus_at(work, 1) * SUBPIXELS ||
            fate < work->traced->fate)
            continue;
        work->traced->fate = fate;
        if (depth && work->draw->plan->tests_depth) {
            work->traced->has_depth = true;
            work->traced->depth = depth->f32[lane];
        }
    }
}

void raster_trace_tests(const tile *work, const batch *fragments, uint32_t sample,
                        const lanes *depth, const uint64_t survivors[4]) {
    lanes interpolated;
    if (!depth && work->draw->plan->tests_depth) {
        raster_depth_at(work, fragments, sample, &interpolated);
        depth = &interpolated;
    }
    raster_trace_fate(work, fragments, survivors[0], SHALE_FATE_MASKED, depth);
    for (int test = 0; test < 3; test++)
        raster_trace_fate(work, fragments, survivors[test] & ~survivors[test + 1],
                          SHALE_FATE_FAILED_DEPTH_BOUNDS + test, depth);
}

static void list_fragments(const tile *work, const batch *fragments, uint64_t alive,
                           history_fragments *listed) {
    while (alive) {
        uint32_t lane = take_lowest(&alive), *id = listed->ids[listed->count++];
        for (int axis = 0; axis < 2; axis++)
            id[axis] = (uint32_t)(work->origin[axis] + fragments->at[axis].i32[lane] / SUBPIXELS);
        id[2] = work->slot_ids[planes_of_lane(fragments, lane) - work->slot_planes] & ~FACES_BACK;
    }
}

void raster_trace_writes(const tile *work, const draw *writer, const batch *fragments,
                         uint32_t attachments, uint32_t sample, uint64_t alive) {
    history_fragments written = {command_of_draw(writer), attachments, work->layer, sample};
    list_fragments(work, fragments, alive, &written);
    history_add_fragments(debug_history(written.command->session), &written);
}

// Whether what the target held has any share in what it will hold.
static bool keeps_some(const tile *work, uint32_t target) {
    const draw_state *state = work->shaded->desc.state;
    const shale_target_blend *blend = &state->blend.targets[target];
    uint32_t channels = (1u << work->current->attachments[target].format->channel_count) - 1;
    return blend->enable || state->logic.enable || blend->disabled_channels & channels;
}

static void note_destinations(tile *work, uint32_t trace, const uint32_t pixel[2],
                              const history_fragments *written) {
    int32_t x = (int32_t)pixel[0] - work->origin[0], y = (int32_t)pixel[1] - work->origin[1];
    uint32_t block = (uint32_t)((y & -BLOCK_SIDE) + x / BLOCK_SIDE);
    for (uint64_t left = written->targets; left;) {
        uint32_t target = take_lowest(&left);
        if (!keeps_some(work, target))
            continue;
        shale_texels held;
        read_texels(work, block, (uint32_t)lane_in_block(block, x, y), written->sample, &held);
        const shale_read read = {trace, .cell.value = held.colors[target],
                                 .use = SHALE_READ_AS_DESTINATION, .slot = target};
        history_add_target_read(debug_history(written->command->session), read, written->layer,
                                written->sample);
    }
}

// A fragment has several traces if it runs for each sample or view, and the latest is this one's.
static void note_traced_reads(tile *work, const history_fragments *written) {
    size_t count;
    const shale_trace *traces = debug_traces(written->command->session, &count);
    for (uint64_t left = first_lanes(written->count); count-- > 0;) {
        const shale_invocation *who = &traces[count].invocation;
        if (who->stage != SHALE_STAGE_FRAGMENT || !history_is_of_command(written->command, who))
            continue;
        const uint32_t wanted[3] = {who->id[0], who->id[1], who->primitive};
        for (uint32_t i = 0; i < written->count; i++) {
            if (!(left >> i & 1) || memcmp(written->ids[i], wanted, sizeof wanted) != 0)
                continue;
            left ^= (uint64_t)1 << i;
            raster_note_corners(work->shaded, (uint32_t)count, who->primitive);
            note_destinations(work, (uint32_t)count, who->id, written);
        }
    }
}

void raster_trace_merge(tile *work, const batch *fragments, uint32_t sample, uint64_t alive) {
    const output_plan *plan = work->shaded->plan;
    shale_fate fate = plan->color_count ? SHALE_FATE_WRITTEN : SHALE_FATE_PASSED;
    history_fragments written = {command_of_draw(work->shaded), 0, work->layer, sample};
    for (uint32_t i = 0; i < plan->color_count; i++) {
        written.targets |= 1u << plan->colors[i].attachment;
        if (work->shaded->pipeline->state->blend.targets[plan->colors[i].attachment].enable)
            fate = SHALE_FATE_BLENDED;
    }
    if (alive && draw_is_followed(work->shaded)) {
        list_fragments(work, fragments, alive, &written);
        note_traced_reads(work, &written);
        history_add_fragments(debug_history(written.command->session), &written);
    }
    if (work->traced)
        raster_trace_fate(work, fragments, alive, fate, NULL);
}

static void name_pixel(const tile *work, const batch *fragments, const uint32_t pixel[2],
                       lanes *const names[2]) {
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vi32 has_pixel = vi32_splat(-1);
        for (int axis = 0; axis < 2; axis++)
            has_pixel &= (first_pixel(work, fragments, v, axis) ^ (int32_t)pixel[axis]) >>
                             fragment_bits(fragments, v, axis) ==
                         0;
        for (int axis = 0; axis < 2; axis++) {
            if (!names[axis])
                continue;
            vi32 *name = &VI32(names[axis])[v];
            *name = vi32_select(has_pixel, vi32_splat((int32_t)pixel[axis]), *name);
        }
    }
}

void raster_name_focus(const tile *work, const batch *fragments, lanes *const names[2]) {
    const debug_command *command = command_of_draw(work->shaded);
    const shale_debug_desc *settings = debug_settings(command->session);
    const shale_history_desc *past = history_settings(settings);
    if (settings->focus)
        name_pixel(work, fragments, settings->focus_id, names);
    for (uint32_t i = 0; past && i < past->followed_count; i++)
        if (past->followed[i].stage == SHALE_STAGE_FRAGMENT &&
            history_is_of_command(command, &past->followed[i]))
            name_pixel(work, fragments, past->followed[i].id, names);
}
