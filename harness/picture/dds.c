#include "harness/picture/dds.h"

#include "harness/picture/picture.h"

typedef struct dds_header {
    uint32_t magic, size, flags, height, width, pitch, depth, levels, reserved[11];
    uint32_t format_size, format_flags, code, bits, masks[4];
    uint32_t caps, shape, unused[3];
} dds_header;

// Follows the header if its code is "DX10".
typedef struct dds_extension {
    uint32_t dxgi_format, dimension, flags, layers, alpha_mode;
} dds_extension;

#define CODE(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (uint32_t)(d) << 24)

enum {
    HAS_ALPHA = 0x1, // in format_flags
    HAS_CODE = 0x4,
    SHAPE_CUBE = 0x200, // in shape
    SHAPE_VOLUME = 0x200000,
    EXTENSION_CUBE = 0x4,
    DIMENSION_1D = 2,
    DIMENSION_3D = 4,
    BLOCK_SIDE = 4,
};

// By DXGI_FORMAT.
static const char *const dxgi_formats[] = {
    [2] = "rgba32f",     [3] = "rgba32u",     [4] = "rgba32i",      [6] = "rgb32f",
    [10] = "rgba16f",    [11] = "rgba16",     [12] = "rgba16u",     [13] = "rgba16_snorm",
    [14] = "rgba16i",    [16] = "rg32f",      [17] = "rg32u",       [18] = "rg32i",
    [24] = "rgb10a2",    [25] = "rgb10a2u",   [26] = "rg11b10f",    [28] = "rgba8",
    [29] = "rgba8_srgb", [30] = "rgba8u",     [31] = "rgba8_snorm", [32] = "rgba8i",
    [34] = "rg16f",      [35] = "rg16",       [36] = "rg16u",       [37] = "rg16_snorm",
    [38] = "rg16i",      [40] = "d32f",       [41] = "r32f",        [42] = "r32u",
    [43] = "r32i",       [49] = "rg8",        [50] = "rg8u",        [51] = "rg8_snorm",
    [52] = "rg8i",       [54] = "r16f",       [55] = "d16",         [56] = "r16",
    [57] = "r16u",       [58] = "r16_snorm",  [59] = "r16i",        [61] = "r8",
    [62] = "r8u",        [63] = "r8_snorm",   [64] = "r8i",         [67] = "rgb9e5",
    [71] = "bc1",        [72] = "bc1_srgb",   [74] = "bc2",         [75] = "bc2_srgb",
    [77] = "bc3",        [78] = "bc3_srgb",   [80] = "bc4",         [81] = "bc4_snorm",
    [83] = "bc5",        [84] = "bc5_snorm",  [85] = "r5g6b5",      [86] = "a1rgb5",
    [87] = "bgra8",      [91] = "bgra8_srgb", [95] = "bc6h",        [96] = "bc6h_signed",
    [98] = "bc7",        [99] = "bc7_srgb",
};

// Older files have four letters or a D3DFORMAT number.
static const struct {
    uint32_t code;
    const char *name;
} coded_formats[] = {
    {CODE('D', 'X', 'T', '1'), "bc1"},
    {CODE('D', 'X', 'T', '2'), "bc2"},
    {CODE('D', 'X', 'T', '3'), "bc2"},
    {CODE('D', 'X', 'T', '4'), "bc3"},
    {CODE('D', 'X', 'T', '5'), "bc3"},
    {CODE('A', 'T', 'I', '1'), "bc4"},
    {CODE('B', 'C', '4', 'U'), "bc4"},
    {CODE('B', 'C', '4', 'S'), "bc4_snorm"},
    {CODE('A', 'T', 'I', '2'), "bc5"},
    {CODE('B', 'C', '5', 'U'), "bc5"},
    {CODE('B', 'C', '5', 'S'), "bc5_snorm"},
    {36, "rgba16"},
    {110, "rgba16_snorm"},
    {111, "r16f"},
    {112, "rg16f"},
    {113, "rgba16f"},
    {114, "r32f"},
    {115, "rg32f"},
    {116, "rgba32f"},
};

// Or else a mask for each channel.
static shale_format format_with_masks(const dds_header *header) {
    static const char *const candidates[] = {"rgba8", "bgra8", "rgb8",    "bgr8",   "rg8",   "r8",
                                             "rg16",  "r16",   "rgb10a2", "r5g6b5", "a1rgb5"};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const shale_format_info *info =
            shale_format_describe(shale_format_from_name(candidates[i]));
        bool matches = 8 * info->bytes == header->bits;
        for (int c = 0; c < PICTURE_CHANNELS; c++) {
            uint32_t mask = c < 3 || header->format_flags & HAS_ALPHA ? header->masks[c] : 0;
            matches &= mask == ((1u << info->channels[c].bits) - 1) << info->channels[c].offset;
        }
        if (matches)
            return info->format;
    }
    return SHALE_FORMAT_UNDEFINED;
}

static shale_format format_of(const dds_header *header, uint32_t dxgi_format) {
    if (!(header->format_flags & HAS_CODE))
        return format_with_masks(header);
    const char *name = dxgi_format < COUNT_OF(dxgi_formats) ? dxgi_formats[dxgi_format] : NULL;
    for (size_t i = 0; i < COUNT_OF(coded_formats); i++)
        name = coded_formats[i].code == header->code ? coded_formats[i].name : name;
    return name ? shale_format_from_name(name) : SHALE_FORMAT_UNDEFINED;
}

// The bytes of one layer's levels before `level`.
static size_t level_offset(const shale_image_desc *desc, uint32_t level) {
    const shale_format_info *format = shale_format_describe(desc->format);
    uint32_t side = format->compressed ? BLOCK_SIDE : 1;
    size_t offset = 0;
    for (uint32_t i = 0; i < level; i++)
        offset += format->bytes * divide_up(MAX(desc->size[0] >> i, 1), side) *
                  divide_up(MAX(desc->size[1] >> i, 1), side) * MAX(desc->size[2] >> i, 1);
    return offset;
}

const void *dds_texels(const dds_texture *texture, uint32_t layer, uint32_t level) {
    const shale_image_desc *desc = &texture->desc;
    return texture->texels + layer * level_offset(desc, desc->levels) + level_offset(desc, level);
}

bool dds_recognise(file_contents file) {
    return file.size >= 4 && memcmp(file.bytes, "DDS ", 4) == 0;
}

static void take_bytes(arena *memory, place where, file_contents *file, void *into, size_t size) {
    if (file->size < size)
        fail_at(memory, where, "the DDS file ends too soon");
    if (into)
        memcpy(into, file->bytes, size);
    *file = (file_contents){file->bytes + size, file->size - size};
}

dds_texture dds_decode(arena *memory, place where, file_contents file) {
    dds_header header;
    dds_extension extension = {0};
    take_bytes(memory, where, &file, &header, sizeof header);
    if (header.format_flags & HAS_CODE && header.code == CODE('D', 'X', '1', '0'))
        take_bytes(memory, where, &file, &extension, sizeof extension);

    bool is_cube = header.shape & SHAPE_CUBE || extension.flags & EXTENSION_CUBE;
    bool is_3d = header.shape & SHAPE_VOLUME || extension.dimension == DIMENSION_3D;
    shale_image_desc desc = {
        .type = is_3d                                 ? SHALE_IMAGE_3D
                : extension.dimension == DIMENSION_1D ? SHALE_IMAGE_1D
                                                      : SHALE_IMAGE_2D,
        .format = format_of(&header, extension.dxgi_format),
        .size = {header.width, MAX(header.height, 1), is_3d ? MAX(header.depth, 1) : 1},
        .layers = MAX(extension.layers, 1) * (is_cube ? CUBE_FACES : 1),
        .levels = MAX(header.levels, 1),
    };
    if (!desc.format)
        unsupported_at(memory, where,
                       "the format of this DDS file (DXGI %u, %u bits) is not supported",
                       extension.dxgi_format, header.bits);
    if (!header.width || MAX(header.width, header.height) > PICTURE_SIDE_LIMIT ||
        MAX(desc.size[2], extension.layers) > IMAGE_LAYER_LIMIT || desc.levels > IMAGE_LEVEL_LIMIT)
        fail_at(memory, where, "the size is outside the limits: 1 to %d texels, %d layers, %d mips",
                PICTURE_SIDE_LIMIT, IMAGE_LAYER_LIMIT, IMAGE_LEVEL_LIMIT);
    dds_texture texture = {desc, file.bytes};
    take_bytes(memory, where, &file, NULL, desc.layers * level_offset(&desc, desc.levels));
    return texture;
}
