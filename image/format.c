// The table of formats, and the ways to look one up.
#include "image/format.h"

#include "base/c_locale.h"

#include <strings.h>

static const shale_format_info formats[SHALE_FORMAT_END] = {
#define SHALE_FORMAT_ROW(constant, value, name, vulkan, layout, type) \
    [value] = {SHALE_FORMAT_##constant, name, vulkan, LAYOUT_##layout(type)},
#include <shale/format_table.h>
#undef SHALE_FORMAT_ROW
};

const shale_format_info *shale_format_describe(shale_format format) {
    return (uint32_t)format < SHALE_FORMAT_END && formats[format].name ? &formats[format] : NULL;
}

static const struct {
    shale_format format;
    uint32_t number;
} from_extensions[] = {
    {SHALE_FORMAT_ARGB4, 1000340000},    {SHALE_FORMAT_ABGR4, 1000340001},
    {SHALE_FORMAT_R10X6, 1000156007},    {SHALE_FORMAT_RG10X6, 1000156008},
    {SHALE_FORMAT_RGBA10X6, 1000156009}, {SHALE_FORMAT_R12X4, 1000156017},
    {SHALE_FORMAT_RG12X4, 1000156018},   {SHALE_FORMAT_RGBA12X4, 1000156019},
};

uint32_t format_to_vulkan(shale_format format) {
    for (size_t i = 0; i < COUNT_OF(from_extensions); i++)
        if (from_extensions[i].format == format)
            return from_extensions[i].number;
    return format;
}

shale_format format_from_vulkan(uint32_t number) {
    for (size_t i = 0; i < COUNT_OF(from_extensions); i++)
        if (from_extensions[i].number == number)
            return from_extensions[i].format;
    bool is_core = shale_format_describe(number) && format_to_vulkan(number) == number;
    return is_core ? number : SHALE_FORMAT_UNDEFINED;
}

static shale_format find_name(const char *name) {
    for (const shale_format_info *row = formats; name && row < formats + SHALE_FORMAT_END; row++)
        if (row->name && (!strcasecmp(name, row->name) || !strcasecmp(name, row->vulkan_name)))
            return row->format;
    return SHALE_FORMAT_UNDEFINED;
}

shale_format shale_format_from_name(const char *name) {
    locale_t callers_locale = c_locale_enter();
    shale_format found = find_name(name);
    uselocale(callers_locale);
    return found;
}

shale_format shale_format_from_channels(shale_channel_type type, uint32_t bits, uint32_t count) {
    for (const shale_format_info *row = formats; row < formats + SHALE_FORMAT_END; row++) {
        shale_channel red = row->channels[0];
        bool plain = !row->packed && !row->compressed && !row->has_depth && !row->has_stencil;
        if (plain && row->channel_count == count && red.type == type && red.bits == bits &&
            red.offset == 0)
            return row->format;
    }
    return SHALE_FORMAT_UNDEFINED;
}

void format_channel_bits(const shale_format_info *format, uint32_t channel_mask,
                         uint32_t words[TEXEL_WORDS]) {
    memset(words, 0, TEXEL_WORDS * sizeof *words);
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        shale_channel channel = format->channels[c];
        if (!(channel_mask >> c & 1) || !channel.bits)
            continue;
        uint32_t *word = &words[channel.offset / 32];
        *word |= (uint32_t)low_bits(channel.bits) << channel.offset % 32;
        if (channel.bits == 64)
            word[1] = UINT32_MAX;
        if (channel.type == SHALE_CHANNEL_SHARED_EXPONENT)
            *word = UINT32_MAX;
    }
}

uint32_t format_aspect_bytes(const shale_format_info *format, shale_aspect aspect) {
    if (aspect == SHALE_ASPECT_DEPTH)
        return format->channels[SHALE_DEPTH_CHANNEL].bits == 16 ? 2 : 4;
    return aspect == SHALE_ASPECT_STENCIL ? 1 : format->bytes;
}
