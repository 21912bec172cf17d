// The images and buffers that a history knows, and what lies at an address in them.
#include "base/float_mode.h"
#include "image/codec.h"
#include "interp/debug/history/state.h"

static resource *with_key(history *past, const void *key) {
    const map_entry *entry = map_find(&past->by_key, &key, sizeof key);
    return entry ? entry->pointer : NULL;
}

static resource *keep_resource(history *past, resource given) {
    given.number = (uint32_t)past->resources.count;
    PUSH(&past->memory, past->resources, arena_copy(&past->memory, &given, sizeof given));
    past->recent_count = 0;
    return LAST(past->resources);
}

static void add_part(history *past, resource *whole, resource part) {
    part.name = whole->name;
    part.next_part = whole->next_part;
    whole->next_part = keep_resource(past, part);
}

static void add_resource(history *past, const void *context) {
    resource added = *(const resource *)context;
    uint32_t made = added.layout.format ? past->images_made++ : past->buffers_made++;
    added.name =
        added.name && *added.name
            ? history_keep_text(past, added.name)
            : arena_format(&past->memory, "%s-%u", added.layout.format ? "image" : "buffer", made);
    resource *whole = keep_resource(past, added);
    map_insert(&past->memory, &past->by_key, &added.key, sizeof added.key)->pointer = whole;
    if (is_depth_and_stencil(added.layout.format))
        add_part(past, whole, (resource){.part = "stencil", .layout = added.layout});
}

void history_add_image(history *past, const void *key, const image *picture, const char *name) {
    if (past)
        history_protected(past, add_resource, &(resource){key, name, .layout = *picture});
}

static void add_plane(history *past, const void *context) {
    const resource *plane = context;
    add_part(past, with_key(past, plane->key), *plane);
}

void history_add_plane(history *past, const void *key, const image *plane, uint32_t index) {
    if (past)
        history_protected(
            past, add_plane,
            &(resource){key, .part = index == 1 ? "plane 1" : "plane 2", .layout = *plane});
}

void history_add_buffer(history *past, const void *key, void *bytes, size_t size,
                        const char *name) {
    if (past)
        history_protected(past, add_resource,
                          &(resource){key, name, .layout = {.memory = bytes, .bytes = size}});
}

static void give_to_host(history *past, const void *key) {
    for (resource *part = with_key(past, key); part; part = part->next_part)
        writer_set(past, part, part->layout.memory, part->layout.bytes,
                   (writer){history_add_event(past, SHALE_WORK_HOST, NULL, NULL), 0, part->number});
}

void history_give_to_host(history *past, const void *key) {
    history_protected(past, give_to_host, key);
}

typedef struct renaming {
    const void *key;
    const char *name;
} renaming;

static void rename_resource(history *past, const void *context) {
    const renaming *wanted = context;
    if (!wanted->name || !*wanted->name)
        return;
    for (resource *part = with_key(past, wanted->key); part; part = part->next_part)
        part->name = history_keep_text(past, wanted->name);
}

void history_rename(history *past, const void *key, const char *name) {
    history_protected(past, rename_resource, &(renaming){key, name});
}

static void forget_resource(history *past, const void *key) {
    resource *gone = with_key(past, key);
    if (!gone)
        return;
    map_find(&past->by_key, &key, sizeof key)->pointer = NULL;
    for (; gone; gone = gone->next_part) {
        writers_free(gone);
        gone->key = NULL;
    }
    past->recent_count = 0;
}

void history_forget(history *past, const void *key) {
    history_protected(past, forget_resource, key);
}

static void forget_memory(history *past, const void *context) {
    const image *freed = context;
    FOR_EACH (each, past->resources)
        if ((*each)->key &&
            (uintptr_t)(*each)->layout.memory - (uintptr_t)freed->memory < freed->bytes)
            forget_resource(past, (*each)->key);
}

void history_forget_memory(history *past, void *bytes, size_t size) {
    if (past)
        history_protected(past, forget_memory, &(image){.memory = bytes, .bytes = size});
}

// Finding one

// An image is known by all its bytes, and a buffer, for which `bytes` is 0, by any address in it.
static bool is_at(const resource *each, const void *address, size_t bytes) {
    const image *layout = &each->layout;
    if (!each->key || (layout->format != NULL) != (bytes > 0))
        return false;
    return bytes ? layout->memory == address && layout->bytes == bytes
                 : (uintptr_t)address - (uintptr_t)layout->memory < layout->bytes;
}

// Of those that share memory, the latest is taken.
resource *history_image_at(history *past, const void *memory, size_t bytes) {
    for (uint32_t i = 0; i < MIN(past->recent_count, RECENT_RESOURCES); i++)
        if (is_at(past->recent[i], memory, bytes))
            return past->recent[i];
    for (size_t i = past->resources.count; i-- > 0;)
        if (is_at(past->resources.items[i], memory, bytes))
            return past->recent[past->recent_count++ % RECENT_RESOURCES] = past->resources.items[i];
    return NULL;
}

resource *history_buffer_at(history *past, const void *address) {
    return history_image_at(past, address, 0);
}

resource *history_attachment(history *past, uint32_t command, uint32_t target,
                             const image_view **view) {
    *view = past->commands.items[command].targets[MIN(target, HISTORY_TARGETS - 1)];
    return part_of(*view ? history_image_at(past, (*view)->memory, (*view)->bytes) : NULL,
                   target == HISTORY_STENCIL);
}

resource *history_shared_memory(history *past, const descriptor *memory) {
    if (!past->shared)
        past->shared = keep_resource(past, (resource){.name = "groupshared"});
    image *layout = &past->shared->layout;
    if (layout->memory != memory->bytes || layout->bytes != memory->size) {
        writers_free(past->shared);
        *layout = (image){.memory = memory->bytes, .bytes = memory->size};
    }
    return past->shared;
}

// Of several with the name, it is the last that was written, but not a mere copy of another.
resource *history_target(history *past, const void *picture) {
    if (!past->desc.target)
        return with_key(past, picture);
    resource *best = NULL;
    FOR_EACH (each, past->resources) {
        resource *next = *each;
        if (!is_whole_image(next) || strcmp(next->name, past->desc.target) != 0)
            continue;
        if (!best || (next->last_event > best->last_event &&
                      past->events.items[next->last_event].from != next->name))
            best = next;
    }
    return best;
}

typedef struct target_search {
    image *picture;
    bool *is_newly_written;
} target_search;

static void find_target(history *past, const void *context) {
    const target_search *search = context;
    resource *target = history_target(past, NULL);
    if (!target)
        return;
    *search->picture = target->layout;
    *search->is_newly_written = target->is_newly_written;
    target->is_newly_written = false;
}

bool history_find_target(history *past, image *picture, bool *is_newly_written) {
    picture->memory = NULL;
    *is_newly_written = false;
    history_protected(past, find_target, &(target_search){picture, is_newly_written});
    return picture->memory;
}

// Addresses

uint8_t *texel_in_image(const image *picture, uint32_t level, const uint32_t at[3],
                        uint32_t sample) {
    const shale_format_info *format = picture->format;
    return image_slice(picture, level, at[2], sample) +
           (size_t)(at[1] / format_block_extent(format, 1)) * picture->levels[level].row_pitch +
           (size_t)(at[0] / format_block_extent(format, 0)) * format->bytes;
}

uint8_t *texel_in_view(const image_view *view, uint32_t level, const int32_t at[3],
                       uint32_t sample) {
    const view_levels *levels = &view->levels;
    const uint32_t x = (uint32_t)at[0], y = (uint32_t)at[1], slice = (uint32_t)at[2];
    if (level >= view->level_count || sample >= view->samples ||
        x >= (uint32_t)levels->extent[0][level] || y >= (uint32_t)levels->extent[1][level] ||
        slice >= (uint32_t)levels->extent[2][level] * view->layers)
        return NULL;
    return view->memory + levels->offset[level] +
           (size_t)(slice * view->samples + sample) * (size_t)levels->slice_pitch[level] +
           (size_t)(y / format_block_extent(view->format, 1)) * (size_t)levels->row_pitch[level] +
           (size_t)(x / format_block_extent(view->format, 0)) * view->format->bytes;
}

static void locate_texel(const image *picture, size_t offset, shale_cell *spot) {
    while (spot->level + 1 < picture->level_count &&
           picture->levels[spot->level + 1].offset <= offset)
        spot->level++;
    const image_level *level = &picture->levels[spot->level];
    uint32_t inside = (uint32_t)offset - level->offset, slice = inside / level->slice_pitch;
    uint32_t in_slice = inside % level->slice_pitch;
    spot->is_texel = true;
    spot->at[0] = in_slice % level->row_pitch / picture->format->bytes *
                  format_block_extent(picture->format, 0);
    spot->at[1] = in_slice / level->row_pitch * format_block_extent(picture->format, 1);
    spot->at[2] = slice / picture->samples;
    spot->sample = slice % picture->samples;
}

image_region region_of_view(const resource *whole, const image_view *view) {
    shale_cell first = {0};
    locate_texel(&whole->layout, (size_t)view->levels.offset[0], &first);
    const image_level *level = &whole->layout.levels[first.level];
    return (image_region){
        first.level,
        {0, 0, first.at[2]},
        {level->width, level->height, (uint32_t)view->levels.extent[2][0] * view->layers}};
}

static shale_value texel_value(const resource *whole, const shale_format_info *format,
                               const uint8_t *texel) {
    lanes words[TEXEL_WORDS] = {0}, channels[TEXEL_CHANNELS];
    float_mode callers_mode = float_mode_swap(FLOAT_MODE_FLUSH);
    texel_codec_portable.load(texel, format->bytes, 1, words);
    texel_codec_portable.decode(format, words,
                                (lanes *[]){channels, channels + 1, channels + 2, channels + 3});
    float_mode_swap(callers_mode);
    uint32_t first =
        format->has_stencil && (!format->has_depth || whole->part) ? SHALE_STENCIL_CHANNEL : 0;
    shale_value value = {kind_of_channel(format->channels[first].type), 32,
                         format->has_depth || first ? 1 : format->channel_count};
    for (uint32_t c = 0; c < value.count; c++)
        value.components[c] = channels[first + c].u32[0];
    return value;
}

shale_cell history_cell(history *past, const resource *whole, const uint8_t *address,
                        const shale_format_info *format) {
    size_t offset = (size_t)(address - whole->layout.memory);
    shale_cell spot = {whole->name, whole->part, .at = {(uint32_t)offset}};
    if (whole->layout.format)
        locate_texel(&whole->layout, offset, &spot);
    if (format && !format->compressed)
        spot.value = texel_value(whole, format, address);
    writer_describe(past, whole, writer_at(whole, address, NULL), &spot);
    return spot;
}

bool texel_is_nonfinite(const shale_format_info *format, const uint8_t *texel) {
    uint32_t words[TEXEL_WORDS] = {0};
    memcpy(words, texel, format->bytes);
    for (int c = 0; !format->compressed && c < TEXEL_CHANNELS; c++) {
        shale_channel channel = format->channels[c];
        if (channel.type != SHALE_CHANNEL_FLOAT && channel.type != SHALE_CHANNEL_UFLOAT)
            continue;
        uint32_t exponent_bits = channel.bits == 32 ? 8 : 5, all = (1u << exponent_bits) - 1;
        uint32_t top = channel.offset % 32 + channel.bits - (channel.type == SHALE_CHANNEL_FLOAT);
        if ((words[channel.offset / 32] >> (top - exponent_bits) & all) == all)
            return true;
    }
    return false;
}
