// Records the commands that move data without shaders.
#include "runtime/commands.h"

static transfer *append(shale_commands *commands, command_kind kind, const void *given) {
    transfer *copy = arena_copy(&commands->memory, given, sizeof *copy);
    PUSH(&commands->memory, commands->list, {kind, .transfer = copy});
    return copy;
}

transfer_desc transfer_description(command_kind kind, const transfer *work, const image *from,
                                   const image *to) {
    static const transfer_kind kinds[] = {
        [COMMAND_FILL_BUFFER] = TRANSFER_FILL,
        [COMMAND_COPY_BUFFER] = TRANSFER_COPY,
        [COMMAND_BUFFER_TO_IMAGE] = TRANSFER_COPY,
        [COMMAND_IMAGE_TO_BUFFER] = TRANSFER_COPY,
        [COMMAND_COPY_IMAGE] = TRANSFER_COPY,
        [COMMAND_BLIT] = TRANSFER_BLIT,
        [COMMAND_CLEAR] = TRANSFER_CLEAR,
        [COMMAND_RESOLVE] = TRANSFER_RESOLVE,
        [COMMAND_GENERATE_MIPS] = TRANSFER_GENERATE_LEVELS,
    };
    transfer_desc desc = {kinds[kind],
                          .rows.aspect = work->to.image ? work->to.aspect : work->from.aspect,
                          .filter = work->filter, .flips = work->flips};
    memcpy(desc.value, work->value.u32, sizeof desc.value);
    if (work->from.image)
        desc.from = (transfer_end){from, region_box(&work->from)};
    if (work->to.image)
        desc.to = (transfer_end){to, region_box(&work->to)};
    return desc;
}

static const shale_format_info *format_of(const shale_region *region) {
    return region->image->layout.format;
}

static const char *name_of(const shale_region *region) {
    return region->image->base.name;
}

static void require_one_sample(shale_commands *commands, const shale_region *region) {
    if (region->image->desc.samples > 1)
        REJECT(commands, "%s is multisampled", name_of(region));
}

static void require_uncompressed(shale_commands *commands, const shale_region *region) {
    if (format_of(region)->compressed)
        REJECT(commands, "%s is compressed", name_of(region));
}

static bool spans_overlap(uint64_t first, uint64_t first_size, uint64_t second,
                          uint64_t second_size) {
    return first < second + second_size && second < first + first_size;
}

static void require_apart(shale_commands *commands, const transfer *work) {
    image_region from = region_box(&work->from), to = region_box(&work->to);
    bool overlaps = work->from.image == work->to.image && from.level == to.level;
    for (int axis = 0; axis < 3; axis++)
        overlaps &=
            spans_overlap(from.origin[axis], from.size[axis], to.origin[axis], to.size[axis]);
    if (overlaps)
        REJECT(commands, "the source and destination overlap in %s", name_of(&work->to));
}

static void take_regions(shale_commands *commands, transfer *work) {
    record_region(commands, &work->from, "the source");
    record_region(commands, &work->to, "the destination");
    if (work->from.aspect || work->to.aspect)
        REJECT(commands, "between images, whole texels are moved: use SHALE_ASPECT_DEFAULT");
}

static uint32_t block_extent(const shale_region *region, int axis) {
    return format_block_extent(format_of(region), axis);
}

// Cuts the destination down to as many texels or blocks as the source has.
static void fit_destination(shale_commands *commands, transfer *work) {
    image_region from = region_box(&work->from), to = region_box(&work->to);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t blocks = (uint32_t)divide_up(from.size[axis], block_extent(&work->from, axis));
        if (blocks > divide_up(to.size[axis], block_extent(&work->to, axis)))
            REJECT(commands, "%u x %u x %u texels of %s do not fit in %u x %u x %u of %s",
                   from.size[0], from.size[1], from.size[2], name_of(&work->from), to.size[0],
                   to.size[1], to.size[2], name_of(&work->to));
        bool is_layers = axis == 2 && work->to.image->desc.type != SHALE_IMAGE_3D;
        *(is_layers ? &work->to.layer_count : &work->to.size[axis]) =
            MIN(to.size[axis], blocks * block_extent(&work->to, axis));
    }
    require_apart(commands, work);
}

static void fit_range(shale_commands *commands, shale_buffer_range *range, size_t size) {
    if (range->size < size)
        REJECT(commands, "it moves %zu bytes, but the range of %s has %zu", size,
               range->buffer->base.name, range->size);
    range->size = size;
}

static void record_fill(shale_commands *commands, const void *given) {
    shale_buffer_range *range = &append(commands, COMMAND_FILL_BUFFER, given)->to_range;
    record_range(commands, range, "the buffer");
    if ((range->offset | range->size) % sizeof(uint32_t))
        REJECT(commands, "%zu bytes at offset %zu are not whole words", range->size, range->offset);
}

void shale_fill_buffer(shale_commands *commands, const shale_buffer_range *range, uint32_t word) {
    record_command(commands, __func__, record_fill,
                   range ? &(transfer){.to_range = *range, .value.u32 = {word}} : NULL, false);
}

static void record_copy_buffer(shale_commands *commands, const void *given) {
    transfer *work = append(commands, COMMAND_COPY_BUFFER, given);
    shale_buffer_range *from = &work->from_range, *to = &work->to_range;
    record_range(commands, from, "the source");
    record_range(commands, to, "the destination");
    fit_range(commands, to, from->size);
    if (from->buffer == to->buffer && spans_overlap(from->offset, from->size, to->offset, to->size))
        REJECT(commands, "the source and destination overlap in %s", to->buffer->base.name);
}

void shale_copy_buffer(shale_commands *commands, const shale_buffer_range *from,
                       const shale_buffer_range *to) {
    record_command(commands, __func__, record_copy_buffer,
                   from && to ? &(transfer){.from_range = *from, .to_range = *to} : NULL, false);
}

static void take_buffer_and_image(shale_commands *commands, shale_buffer_range *range,
                                  shale_region *region) {
    record_range(commands, range, "the buffer");
    record_region(commands, region, "the image");
    require_one_sample(commands, region);
    fit_range(commands, range, shale_region_bytes(region));
}

static void record_buffer_to_image(shale_commands *commands, const void *given) {
    transfer *work = append(commands, COMMAND_BUFFER_TO_IMAGE, given);
    take_buffer_and_image(commands, &work->from_range, &work->to);
}

void shale_copy_buffer_to_image(shale_commands *commands, const shale_buffer_range *from,
                                const shale_region *to) {
    record_command(commands, __func__, record_buffer_to_image,
                   from && to ? &(transfer){.from_range = *from, .to = *to} : NULL, false);
}

static void record_image_to_buffer(shale_commands *commands, const void *given) {
    transfer *work = append(commands, COMMAND_IMAGE_TO_BUFFER, given);
    take_buffer_and_image(commands, &work->to_range, &work->from);
}

void shale_copy_image_to_buffer(shale_commands *commands, const shale_region *from,
                                const shale_buffer_range *to) {
    record_command(commands, __func__, record_image_to_buffer,
                   from && to ? &(transfer){.from = *from, .to_range = *to} : NULL, false);
}

static void record_copy_image(shale_commands *commands, const void *given) {
    transfer *work = append(commands, COMMAND_COPY_IMAGE, given);
    take_regions(commands, work);
    if (format_of(&work->from)->bytes != format_of(&work->to)->bytes)
        REJECT(commands, "texels of %s and %s differ in size; a blit converts them",
               format_of(&work->from)->name, format_of(&work->to)->name);
    if (work->from.image->desc.samples != work->to.image->desc.samples)
        REJECT(commands, "%s and %s differ in their number of samples", name_of(&work->from),
               name_of(&work->to));
    fit_destination(commands, work);
}

void shale_copy_image(shale_commands *commands, const shale_region *from, const shale_region *to) {
    record_command(commands, __func__, record_copy_image,
                   from && to ? &(transfer){.from = *from, .to = *to} : NULL, false);
}

static bool is_depth_or_stencil(const shale_format_info *format) {
    return format->has_depth || format->has_stencil;
}

static void record_blit(shale_commands *commands, const void *given) {
    const shale_blit_desc *desc = given;
    record_require(commands, CHECK_RESERVED(desc, &commands->message));
    if (desc->filter > SHALE_FILTER_NEAREST)
        REJECT(commands, "%u is not a filter", desc->filter);
    transfer *work =
        append(commands, COMMAND_BLIT,
               &(transfer){.from = desc->from,
                           .to = desc->to,
                           .filter = desc->filter,
                           .flips = desc->flip[0] | desc->flip[1] << 1 | desc->flip[2] << 2});
    take_regions(commands, work);
    require_one_sample(commands, &work->from);
    require_one_sample(commands, &work->to);
    require_uncompressed(commands, &work->to);
    require_apart(commands, work);
    const shale_format_info *from = format_of(&work->from), *to = format_of(&work->to);
    bool has_depth = is_depth_or_stencil(from) || is_depth_or_stencil(to);
    if (is_depth_or_stencil(to) ? from != to : format_is_integer(from) != format_is_integer(to))
        REJECT(commands, "%s cannot be converted to %s", from->name, to->name);
    if (work->from.layer_count != work->to.layer_count)
        REJECT(commands, "the source has %u layers, and the destination %u", work->from.layer_count,
               work->to.layer_count);
    if (has_depth || format_is_integer(from))
        work->filter = SHALE_FILTER_NEAREST;
}

void shale_blit_image(shale_commands *commands, const shale_blit_desc *desc) {
    record_command(commands, __func__, record_blit, desc, false);
}

static void record_clear(shale_commands *commands, const void *given) {
    transfer *work = append(commands, COMMAND_CLEAR, given);
    record_region(commands, &work->to, "the image");
    require_uncompressed(commands, &work->to);
}

void shale_clear_image(shale_commands *commands, const shale_region *region,
                       const shale_color *value) {
    record_command(commands, __func__, record_clear,
                   region && value ? &(transfer){.to = *region, .value = *value} : NULL, false);
}

void record_resolve(shale_commands *commands, const void *resolving_transfer) {
    transfer *work = append(commands, COMMAND_RESOLVE, resolving_transfer);
    take_regions(commands, work);
    require_one_sample(commands, &work->to);
    if (work->from.image->desc.samples == 1)
        REJECT(commands, "%s has one sample, so there is nothing to resolve", name_of(&work->from));
    if (format_of(&work->from) != format_of(&work->to))
        REJECT(commands, "%s cannot be resolved to another format, %s",
               format_of(&work->from)->name, format_of(&work->to)->name);
    fit_destination(commands, work);
}

void shale_resolve_image(shale_commands *commands, const shale_region *from,
                         const shale_region *to) {
    record_command(commands, __func__, record_resolve,
                   from && to ? &(transfer){.from = *from, .to = *to} : NULL, false);
}

static void record_generate_mips(shale_commands *commands, const void *given) {
    transfer *work = append(commands, COMMAND_GENERATE_MIPS, given);
    record_region(commands, &work->to, "the image");
    require_uncompressed(commands, &work->to);
}

void shale_generate_mips(shale_commands *commands, shale_image *picture) {
    record_command(commands, __func__, record_generate_mips, &(transfer){.to.image = picture},
                   false);
}
