// Khronos textures: KTX 1, which names formats as OpenGL does, and KTX 2, which does as Vulkan.
#include "harness/library.h"
#include "harness/picture/texture.h"

#include <zstd.h>

enum { IDENTIFIER_SIZE = 12, WORD = 4 };

// What both versions say of the size. A count of 0 means that the texture lacks that dimension.
typedef struct ktx_shape {
    uint32_t width, height, depth, layers, faces, levels;
} ktx_shape;

static texture start_texture(const cursor *file, shale_format format, ktx_shape shape) {
    shape.faces = MAX(shape.faces, 1);
    if (shape.faces != 1 && shape.faces != CUBE_FACES)
        cursor_fail(file, "it has neither 1 face nor 6");
    if (shape.depth && (shape.layers > 1 || shape.faces > 1))
        unsupported_at(file->memory, file->where, "KTX arrays of 3D textures are not supported");
    shale_image_desc desc = {
        .type = shape.depth    ? SHALE_IMAGE_3D
                : shape.height ? SHALE_IMAGE_2D
                               : SHALE_IMAGE_1D,
        .format = format,
        .size = {shape.width, shape.height, shape.depth},
        .layers = MIN(MAX(shape.layers, 1), IMAGE_LAYER_LIMIT + 1) * shape.faces,
        .levels = shape.levels,
    };
    return texture_start(file->memory, file->where, desc);
}

static uint32_t read_word(cursor *file, bool is_swapped) {
    uint32_t word = (uint32_t)cursor_number(file, WORD);
    return is_swapped ? __builtin_bswap32(word) : word;
}

// "" if the key is absent.
static const char *find_value(cursor pairs, bool is_swapped, const char *key) {
    while (pairs.rest.size >= WORD) {
        size_t size = read_word(&pairs, is_swapped), key_size = strlen(key) + 1;
        const char *pair = (const char *)cursor_take(&pairs, size);
        if (size >= key_size && memcmp(pair, key, key_size) == 0)
            return arena_text(pairs.memory, pair + key_size, size - key_size);
        cursor_take(&pairs, MIN(round_up(size, WORD) - size, pairs.rest.size));
    }
    return "";
}

// The orientation is as "rd" in version 2, and as "S=r,T=d" in version 1.
static void apply_metadata(texture *self, cursor pairs, bool is_swapped) {
    const char *orientation = find_value(pairs, is_swapped, "KTXorientation");
    if (strchr(orientation, 'l') || (strchr(orientation, 'o') && self->desc.size[2] > 1))
        unsupported_at(pairs.memory, pairs.where, "the KTX orientation '%.20s' is not supported",
                       orientation);
    self->is_bottom_up = strchr(orientation, 'u');
    const char *swizzle = find_value(pairs, is_swapped, "KTXswizzle");
    if (!swizzle[0] || strcmp(swizzle, "rgba") == 0)
        return;
    if (strspn(swizzle, "rgba01") != PICTURE_CHANNELS)
        cursor_fail(&pairs, "its swizzle is not four of r, g, b, a, 0 and 1");
    texture_swizzle(pairs.memory, pairs.where, self, swizzle);
}

// Version 1

typedef struct ktx1_header {
    uint32_t byte_order, type, type_size, layout, internal_format, base_format;
    ktx_shape shape;
    uint32_t metadata_size;
} ktx1_header;

// Packed formats by glType, and compressed ones by glInternalFormat.
static const struct {
    uint32_t code;
    const char *name;
} gl_formats[] = {
    {0x8033, "rgba4"},      {0x8034, "rgb5a1"},
    {0x8363, "r5g6b5"},     {0x8367, "rgba8"},
    {0x8368, "rgb10a2"},    {0x8C3B, "rg11b10f"},
    {0x8C3E, "rgb9e5"},     {0x83F0, "bc1_rgb"},
    {0x83F1, "bc1"},        {0x83F2, "bc2"},
    {0x83F3, "bc3"},        {0x8C4C, "bc1_rgb_srgb"},
    {0x8C4D, "bc1_srgb"},   {0x8C4E, "bc2_srgb"},
    {0x8C4F, "bc3_srgb"},   {0x8DBB, "bc4"},
    {0x8DBC, "bc4_snorm"},  {0x8DBD, "bc5"},
    {0x8DBE, "bc5_snorm"},  {0x8E8C, "bc7"},
    {0x8E8D, "bc7_srgb"},   {0x8E8E, "bc6h_signed"},
    {0x8E8F, "bc6h"},       {0x8D64, "etc2_rgb"},
    {0x9270, "eac_r"},      {0x9271, "eac_r_snorm"},
    {0x9272, "eac_rg"},     {0x9273, "eac_rg_snorm"},
    {0x9274, "etc2_rgb"},   {0x9275, "etc2_rgb_srgb"},
    {0x9276, "etc2_rgba1"}, {0x9277, "etc2_rgba1_srgb"},
    {0x9278, "etc2_rgba"},  {0x9279, "etc2_rgba_srgb"},
};

// The other values of glType.
static const struct {
    uint32_t code, bits;
    shale_channel_type plain, integer;
} gl_types[] = {
    {0x1400, 8, SHALE_CHANNEL_SNORM, SHALE_CHANNEL_SINT},
    {0x1401, 8, SHALE_CHANNEL_UNORM, SHALE_CHANNEL_UINT},
    {0x1402, 16, SHALE_CHANNEL_SNORM, SHALE_CHANNEL_SINT},
    {0x1403, 16, SHALE_CHANNEL_UNORM, SHALE_CHANNEL_UINT},
    {0x1404, 32, SHALE_CHANNEL_SNORM, SHALE_CHANNEL_SINT},
    {0x1405, 32, SHALE_CHANNEL_UNORM, SHALE_CHANNEL_UINT},
    {0x1406, 32, SHALE_CHANNEL_FLOAT},
    {0x140B, 16, SHALE_CHANNEL_FLOAT},
    {0x8D61, 16, SHALE_CHANNEL_FLOAT},
};

// By glFormat, which is 0 for a compressed format.
static const struct gl_layout {
    uint32_t code, channels;
    const char *swizzle;
    bool is_integer;
} gl_layouts[] = {
    {0},
    {0x1902, 1}, // depth
    {0x1903, 1},
    {0x8227, 2},
    {0x1907, 3},
    {0x1908, 4},
    {0x8C40, 3},
    {0x8C42, 4},
    {0x1906, 1, "000r"},
    {0x1909, 1, "rrr1"},
    {0x190A, 2, "rrrg"},
    {0x8C46, 1, "rrr1"},
    {0x8C44, 2, "rrrg"},
    {0x80E0, 3, "bgr1"},
    {0x80E1, 4, "bgra"},
    {0x8D94, 1, NULL, true},
    {0x8228, 2, NULL, true},
    {0x8D98, 3, NULL, true},
    {0x8D99, 4, NULL, true},
};

enum { GL_SRGB = 0x8C40, GL_SLUMINANCE8 = 0x8C47, GL_SR8 = 0x8FBD, GL_SRG8 = 0x8FBE };

// OpenGL lists ASTC's sizes in Vulkan's order, but those in sRGB apart.
static shale_format gl_astc_format(uint32_t code) {
    enum { GL_ASTC_4X4 = 0x93B0, GL_ASTC_4X4_SRGB = 0x93D0 };
    bool is_srgb = code >= GL_ASTC_4X4_SRGB;
    uint32_t size = code - (is_srgb ? GL_ASTC_4X4_SRGB : GL_ASTC_4X4);
    return size <= (SHALE_FORMAT_ASTC_12X12 - SHALE_FORMAT_ASTC_4X4) / 2
               ? SHALE_FORMAT_ASTC_4X4 + 2 * size + is_srgb
               : SHALE_FORMAT_UNDEFINED;
}

static shale_format gl_format(arena *memory, const ktx1_header *header,
                              const struct gl_layout *layout) {
    for (size_t i = 0; i < COUNT_OF(gl_formats); i++)
        if (gl_formats[i].code == (header->type ? header->type : header->internal_format))
            return shale_format_from_name(
                arena_format(memory, "%s%s", gl_formats[i].name, layout->is_integer ? "u" : ""));
    for (size_t i = 0; i < COUNT_OF(gl_types); i++)
        if (gl_types[i].code == header->type && layout->channels)
            return shale_format_from_channels(layout->is_integer ? gl_types[i].integer
                                                                 : gl_types[i].plain,
                                              gl_types[i].bits, layout->channels);
    return header->type ? SHALE_FORMAT_UNDEFINED : gl_astc_format(header->internal_format);
}

static void swap_bytes(cursor *texels, size_t unit) {
    const char *from = texels->rest.bytes;
    texels->rest.bytes = NEW_ARRAY(texels->memory, char, texels->rest.size);
    for (size_t i = 0; i < texels->rest.size / unit * unit; i++)
        texels->rest.bytes[i] = from[i ^ (unit - 1)];
}

// The size that is stated is of one face, in a lone cube. Some writers leave rows unpadded.
static void read_ktx1_level(texture *self, cursor *file, uint32_t level, bool is_swapped,
                            size_t unit) {
    size_t stated = read_word(file, is_swapped), layers = self->desc.layers;
    size_t tight = texture_bytes(self, level, 1), padded = texture_bytes(self, level, WORD);
    size_t alignment = stated == padded || stated == layers * padded ? WORD : 1;
    if (alignment == 1 && stated != tight && stated != layers * tight)
        cursor_fail(file, "a mip has the wrong size for its format");
    size_t size = layers * texture_bytes(self, level, alignment);
    cursor texels = cursor_split(file, size);
    cursor_take(file, MIN(round_up(size, WORD) - size, file->rest.size));
    if (is_swapped && (unit == 2 || unit == WORD))
        swap_bytes(&texels, unit);
    for (uint32_t layer = 0; layer < layers; layer++)
        texture_take(self, &texels, layer, level, alignment);
}

texture ktx1_decode(arena *memory, place where, file_contents bytes) {
    cursor file = {memory, where, "KTX", bytes};
    cursor_take(&file, IDENTIFIER_SIZE);
    cursor_require(&file, WORD);
    bool is_swapped = file.rest.bytes[0] != 1;
    ktx1_header header;
    for (size_t i = 0; i < sizeof header / WORD; i++)
        scalar_store((char *)&header + i * WORD, WORD, read_word(&file, is_swapped));

    const struct gl_layout *layout = NULL;
    for (size_t i = 0; i < COUNT_OF(gl_layouts); i++)
        layout = gl_layouts[i].code == (header.type ? header.layout : 0) ? &gl_layouts[i] : layout;
    shale_format format = layout ? gl_format(memory, &header, layout) : SHALE_FORMAT_UNDEFINED;
    if (!format)
        unsupported_at(memory, where,
                       "the format of this KTX file, OpenGL's 0x%04X, is not supported%s",
                       header.internal_format,
                       header.type ? "" : "; of compressed formats, only BC, ETC and 2D ASTC are");
    texture self = start_texture(&file, format, header.shape);
    cursor metadata = cursor_split(&file, header.metadata_size);
    for (uint32_t level = 0; level < self.desc.levels; level++)
        read_ktx1_level(&self, &file, level, is_swapped, header.type_size);
    if (layout->swizzle)
        texture_swizzle(memory, where, &self, layout->swizzle);
    uint32_t internal = header.internal_format;
    if ((internal >= GL_SRGB && internal <= GL_SLUMINANCE8) || internal == GL_SR8 ||
        internal == GL_SRG8)
        texture_use_srgb(memory, where, &self);
    apply_metadata(&self, metadata, is_swapped);
    return self;
}

// Version 2

typedef struct ktx2_header {
    uint32_t format, type_size;
    ktx_shape shape;
    uint32_t supercompression;
    uint32_t descriptor_offset, descriptor_size, metadata_offset, metadata_size, global_data[4];
} ktx2_header;

enum { UNPACKED, BASIS_LZ, ZSTANDARD, ZLIB };

#define ZSTD_CALLS(X) X(ZSTD_decompress)

static cursor part_of(cursor file, size_t offset, size_t size) {
    cursor_take(&file, offset);
    return cursor_split(&file, size);
}

static void unpack_zstandard(cursor *packed, size_t size) {
    struct {
        ZSTD_CALLS(LIBRARY_POINTER)
    } calls;
    library_load(packed->memory, ZSTD_FILE, "libzstd1",
                 (const char *const[]){ZSTD_CALLS(LIBRARY_NAME) NULL}, &calls);
    char *bytes = NEW_ARRAY(packed->memory, char, size);
    if (calls.ZSTD_decompress(bytes, size, packed->rest.bytes, packed->rest.size) != size)
        cursor_fail(packed, "its Zstandard data is damaged");
    packed->rest = (file_contents){bytes, size};
}

static shale_format vulkan_format(const cursor *file, const ktx2_header *header) {
    if (header->format == SHALE_FORMAT_UNDEFINED || header->supercompression == BASIS_LZ)
        unsupported_at(file->memory, file->where,
                       "KTX2 files with Basis Universal compression are not supported");
    if (header->supercompression > ZLIB)
        unsupported_at(file->memory, file->where, "KTX2's supercompression %u is not supported",
                       header->supercompression);
    const shale_format_info *format = header->format <= SHALE_FORMAT_ASTC_12X12_SRGB
                                          ? shale_format_describe(header->format)
                                          : NULL;
    if (!format || format->has_stencil)
        unsupported_at(file->memory, file->where,
                       "the format of this KTX2 file, VkFormat %u, is not supported",
                       header->format);
    return format->format;
}

texture ktx2_decode(arena *memory, place where, file_contents bytes) {
    const cursor file = {memory, where, "KTX2", bytes};
    cursor index = file;
    ktx2_header header;
    cursor_take(&index, IDENTIFIER_SIZE);
    memcpy(&header, cursor_take(&index, sizeof header), sizeof header);
    texture self = start_texture(&file, vulkan_format(&file, &header), header.shape);
    for (uint32_t level = 0; level < self.desc.levels; level++) {
        uint64_t extent[3]; // the offset, the size in the file, and the size unpacked
        memcpy(extent, cursor_take(&index, sizeof extent), sizeof extent);
        cursor texels = part_of(file, extent[0], extent[1]);
        size_t size = self.desc.layers * texture_bytes(&self, level, 1);
        if (extent[header.supercompression ? 2 : 1] != size)
            cursor_fail(&file, "a mip has the wrong size for its format");
        if (header.supercompression == ZSTANDARD)
            unpack_zstandard(&texels, size);
        else if (header.supercompression == ZLIB)
            cursor_inflate(&texels, size);
        for (uint32_t layer = 0; layer < self.desc.layers; layer++)
            texture_take(&self, &texels, layer, level, 1);
    }
    apply_metadata(&self, part_of(file, header.metadata_offset, header.metadata_size), false);
    return self;
}
