// Work without shaders. What it moves keeps its writer, so that a trace goes straight through it.
#include "interp/debug/history/state.h"

typedef struct moving {
    history *past;
    const history_transfer *transfer;
    resource *from, *to;
    uint32_t event, host_event; // the latter made what the device did not, in a source buffer
    bool is_pass;
} moving;

static resource *resource_of(history *past, const history_end *end) {
    if (end->picture)
        return history_image_at(past, end->picture->memory, end->picture->bytes);
    return end->bytes ? history_buffer_at(past, end->bytes) : NULL;
}

static void fill_region(history *past, resource *whole, image_region region, writer who) {
    const image *picture = &whole->layout;
    const uint32_t *size = region.size;
    bool has_whole_rows = size[0] == picture->levels[region.level].width;
    for (uint32_t slice = 0; slice < size[2] * picture->samples; slice++) {
        for (uint32_t y = 0, rows = has_whole_rows ? size[1] : 1; y < size[1]; y += rows) {
            uint32_t first[3] = {region.origin[0], region.origin[1] + y,
                                 region.origin[2] + slice / picture->samples};
            uint32_t last[3] = {first[0] + size[0] - 1, first[1] + rows - 1, first[2]};
            uint32_t sample = slice % picture->samples;
            const uint8_t *start = texel_in_image(picture, region.level, first, sample);
            size_t span = (size_t)(texel_in_image(picture, region.level, last, sample) - start);
            writer_set(past, whole, start, span + cell_bytes(whole), who);
        }
    }
}

// Of the source's texels and samples that go into one, it is the one at the centre, unless another
// is a NaN or an infinity, which then decides the result.
static const uint8_t *filtered_source(const history_transfer *transfer, const uint32_t at[3]) {
    const image *picture = transfer->from.picture;
    const image_region *from = &transfer->from.region, *to = &transfer->to.region;
    uint32_t center[3], low[3], count[3];
    for (int axis = 0; axis < 3; axis++) {
        uint64_t index = transfer->flips >> axis & 1 ? to->size[axis] - 1 - at[axis] : at[axis];
        uint64_t have = from->size[axis], want = to->size[axis];
        center[axis] = from->origin[axis] + (uint32_t)((2 * index + 1) * have / (2 * want));
        low[axis] = from->origin[axis] + (uint32_t)(index * have / want);
        count[axis] = (uint32_t)(divide_up((index + 1) * have, want) - index * have / want);
    }
    for (uint32_t i = 0; i < count[0] * count[1] * picture->samples; i++) {
        const uint32_t next[3] = {low[0] + i % count[0], low[1] + i / count[0] % count[1],
                                  center[2]};
        const uint8_t *texel = texel_in_image(picture, from->level, next, i / count[0] / count[1]);
        if (texel_is_nonfinite(picture->format, texel))
            return texel;
    }
    return texel_in_image(picture, from->level, center, 0);
}

// `at` counts the blocks of `shape`, which is the end that is an image.
static const uint8_t *copied_address(const history_transfer *transfer, const history_end *end,
                                     const history_end *shape, const uint32_t at[3],
                                     uint32_t sample) {
    if (end->picture) {
        const uint32_t origin_only[3] = {end->region.origin[0], end->region.origin[1],
                                         end->region.origin[2] + at[2]};
        return texel_in_image(end->picture, end->region.level, origin_only, sample) +
               (size_t)at[1] * end->picture->levels[end->region.level].row_pitch +
               (size_t)at[0] * end->picture->format->bytes;
    }
    const shale_format_info *format = shape->picture->format;
    size_t bytes = format_aspect_bytes(format, transfer->rows.aspect);
    size_t row = transfer->rows.row_pitch ? transfer->rows.row_pitch
                                          : bytes * format_blocks(format, 0, shape->region.size[0]);
    size_t slice = transfer->rows.slice_pitch
                       ? transfer->rows.slice_pitch
                       : row * format_blocks(format, 1, shape->region.size[1]);
    return (const uint8_t *)end->bytes + at[0] * bytes + at[1] * row + at[2] * slice;
}

static void move_cell(const moving *job, const uint8_t *from, const uint8_t *to, size_t bytes) {
    writer who = writer_at(job->from, from, NULL);
    who.moved = job->event;
    if (!who.event && !job->from->layout.format)
        who.event = job->host_event;
    writer_set_each(job->past, job->to, to, bytes, who);
}

static void move_texels(const moving *job) {
    const history_transfer *transfer = job->transfer;
    const history_end *shape = transfer->to.picture ? &transfer->to : &transfer->from;
    const image *picture = shape->picture;
    const uint32_t *size = shape->region.size;
    size_t bytes =
        transfer->to.picture ? 1 : format_aspect_bytes(picture->format, transfer->rows.aspect);
    uint32_t at[3];
    for (uint32_t slice = 0; slice < size[2] * picture->samples; slice++) {
        uint32_t sample = slice % picture->samples;
        at[2] = slice / picture->samples;
        for (at[1] = 0; at[1] < format_blocks(picture->format, 1, size[1]); at[1]++)
            for (at[0] = 0; at[0] < format_blocks(picture->format, 0, size[0]); at[0]++)
                move_cell(job,
                          transfer->work == SHALE_WORK_COPY
                              ? copied_address(transfer, &transfer->from, shape, at, sample)
                              : filtered_source(transfer, at),
                          copied_address(transfer, &transfer->to, shape, at, sample), bytes);
    }
}

static void note_writers(const moving *job) {
    const history_end *from = &job->transfer->from, *to = &job->transfer->to;
    bool is_moved = from->picture || from->bytes;
    if (job->from && job->from->is_computed && (from->picture || to->picture)) {
        move_texels(job);
    } else if (job->from && job->from->is_computed) {
        for (size_t at = 0; at < to->size; at += sizeof(uint32_t))
            move_cell(job, (const uint8_t *)from->bytes + at, (const uint8_t *)to->bytes + at, 1);
    } else {
        bool is_blank = job->from && from->picture && !job->from->chunks;
        writer who = {job->event, .resource = job->to->number};
        if (is_moved)
            who = (writer){is_blank ? 0 : job->host_event, job->from ? job->event : 0,
                           job->to->number};
        else if (!to->picture && job->transfer->work == SHALE_WORK_CLEAR && to->size)
            who = (writer){job->event, 0, job->to->number, .has_word = true,
                           .word = word_around(job->to, to->bytes)};
        if (to->picture)
            fill_region(job->past, job->to, to->region, who);
        else
            writer_set(job->past, job->to, to->bytes,
                       from->picture ? image_region_bytes(from->picture, &from->region,
                                                          job->transfer->rows.aspect)
                                     : to->size,
                       who);
    }
}

// Whether work on these channels of an image of depth and stencil changes the one or the other.
// Any other resource has only the first.
static bool changes_part(const resource *whole, uint32_t channels, bool is_stencil) {
    if (!whole || !is_depth_and_stencil(whole->layout.format))
        return !is_stencil;
    return channels >> (is_stencil ? SHALE_STENCIL_CHANNEL : SHALE_DEPTH_CHANNEL) & 1;
}

static void note_move(const moving *job) {
    const resource *picture = job->transfer->to.picture ? job->to : job->from;
    for (int is_stencil = 0; job->past->session->settings.trace && is_stencil < 2; is_stencil++) {
        if (!changes_part(picture, aspect_channels(job->transfer->rows.aspect), is_stencil))
            continue;
        moving part = *job;
        part.from = part_of(job->from, is_stencil);
        part.to = part_of(job->to, is_stencil);
        note_writers(&part);
    }
    if (job->is_pass)
        history_add_output(job->past, job->to, job->transfer->to.region);
}

static void note_levels(moving job) {
    history_transfer step = *job.transfer;
    const image *picture = step.to.picture;
    job.transfer = &step;
    for (uint32_t level = 0; level < picture->level_count; level++) {
        const image_level *size = &picture->levels[level];
        step.from = step.to;
        step.to.region = (image_region){
            level, .size = {size->width, size->height, size->depth * picture->layers}};
        if (level)
            note_move(&job);
    }
}

// Transfers to buffers are no passes. They are many, and carry the host's padding. Nor are uploads
// and their mips, which threads may make in any order.
static bool is_pass(const history_transfer *transfer, const resource *to) {
    return transfer->to.picture && transfer->work != SHALE_WORK_HOST &&
           !(transfer->work == SHALE_WORK_MIPS && to->is_uploaded && !to->last_event);
}

static void add_transfer(history *past, const void *context) {
    const history_transfer *transfer = context;
    bool makes_levels = transfer->work == SHALE_WORK_MIPS;
    moving job = {past, transfer, resource_of(past, makes_levels ? &transfer->to : &transfer->from),
                  resource_of(past, &transfer->to)};
    if (!job.to)
        return;
    job.host_event = history_add_event(past, SHALE_WORK_HOST, NULL, NULL);
    job.event = history_add_event(past, transfer->work, NULL, job.from ? job.from->name : NULL);
    job.to->is_uploaded |= transfer->work == SHALE_WORK_HOST;
    job.is_pass = is_pass(transfer, job.to);
    if (job.is_pass)
        history_open_pass(past, transfer->work, NULL);
    if (makes_levels)
        note_levels(job);
    else
        note_move(&job);
    if (job.is_pass)
        history_close_pass(past);
}

void history_add_transfer(history *past, const history_transfer *transfer) {
    history_protected(past, add_transfer, transfer);
}

static void add_words(history *past, const void *context) {
    const history_transfer *made = context;
    resource *whole = resource_of(past, &made->to);
    if (whole && past->session->settings.trace)
        writer_set_each(
            past, whole, made->to.bytes, made->to.size,
            (writer){history_add_event(past, made->work, NULL, NULL), 0, whole->number});
}

void history_add_words(history *past, shale_work work, const void *bytes, size_t size) {
    if (past)
        history_protected(past, add_words,
                          &(history_transfer){work, .to = {.bytes = bytes, .size = size}});
}

// Its first word stands for all of it.
void history_add_structure(history *past, shale_work work, const void *to, const void *from) {
    const history_end first = {.bytes = to, .size = sizeof(uint32_t)};
    if (from)
        history_add_transfer(past, &(history_transfer){work, {.bytes = from}, first});
    else
        history_add_words(past, work, first.bytes, first.size);
}

typedef struct target_clear {
    const image_view *view;
    image_region region;
    uint32_t channels;
} target_clear;

static void clear_target(history *past, const void *context) {
    const target_clear *clear = context;
    resource *whole = history_image_at(past, clear->view->memory, clear->view->bytes);
    if (!whole)
        return;
    image_region all = region_of_view(whole, clear->view), part = clear->region;
    part.level = all.level;
    part.origin[2] += all.origin[2];
    writer who = {history_add_event(past, SHALE_WORK_CLEAR, NULL, NULL), .resource = whole->number};
    for (int is_stencil = 0; past->session->settings.trace && is_stencil < 2; is_stencil++)
        if (changes_part(whole, clear->channels, is_stencil))
            fill_region(past, part_of(whole, is_stencil), part, who);
    if (!past->pass_is_open)
        history_open_pass(past, SHALE_WORK_CLEAR, NULL);
    history_add_output(past, whole, all);
}

void history_clear_target(history *past, const image_view *view, image_region region,
                          uint32_t channels) {
    history_protected(past, clear_target, &(target_clear){view, region, channels});
}
