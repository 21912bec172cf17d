// The choice of a reader, by a file's first bytes.
#include "harness/path.h"
#include "harness/picture/texture.h"

static const struct file_format {
    const char *extension, *signature;
    picture (*decode_picture)(arena *memory, place where, file_contents file);
    texture (*decode_texture)(arena *memory, place where, file_contents file);
} formats[] = {
    {".exr", "v/1\x01"}, // which also takes a layer's name
    {".png", "\x89PNG", png_decode},
    {".jpg", "\xFF\xD8\xFF", jpeg_decode},
    {".jpeg", "\xFF\xD8\xFF", jpeg_decode},
    {".hdr", "#?", hdr_decode},
    {".dds", "DDS ", NULL, dds_decode},
    {".ktx", "\xABKTX 11", NULL, ktx1_decode},
    {".ktx2", "\xABKTX 20", NULL, ktx2_decode},
    {".tga", "", tga_decode}, // which has no signature
};
static const struct file_format *const EXR = formats;

static const struct file_format *format_of_path(const char *path) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (path_has_extension(path, formats[i].extension))
            return &formats[i];
    return NULL;
}

bool path_is_picture(const char *path) {
    return format_of_path(path);
}

bool path_is_container(const char *path) {
    return path_is_picture(path) && format_of_path(path)->decode_texture;
}

static const struct file_format *format_of_file(arena *memory, place where, file_contents file) {
    input_refuse_lfs_pointer(memory, where, file);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t length = strlen(formats[i].signature);
        if (length ? file.size >= length && memcmp(file.bytes, formats[i].signature, length) == 0
                   : tga_is_plausible(file))
            return &formats[i];
    }
    fail_at(memory, where, "this is not a PNG, JPEG, EXR, Radiance HDR, TGA, DDS or KTX file");
}

texture texture_decode(arena *memory, place where, file_contents file, const char *layer) {
    const struct file_format *format = format_of_file(memory, where, file);
    if (layer && format != EXR)
        fail_at(memory, where, "only an EXR file has a part or layer such as '%s'", layer);
    if (format->decode_texture)
        return format->decode_texture(memory, where, file);
    picture image = format == EXR ? exr_decode(memory, where, file, layer)
                                  : format->decode_picture(memory, where, file);
    return texture_of_picture(memory, &image);
}

static texture decode_upright(arena *memory, place where, file_contents file) {
    texture whole = texture_decode(memory, where, file, NULL);
    if (whole.is_bottom_up)
        texture_flip(memory, where, &whole);
    return whole;
}

picture picture_decode(arena *memory, place where, file_contents file) {
    texture whole = decode_upright(memory, where, file);
    return texture_picture(memory, where, &whole, 0, 0, 0);
}

picture picture_load(arena *memory, place named_at, const char *path) {
    return picture_decode(memory, (place){path}, input_read(memory, named_at, path));
}

static uint32_t slice_count(const texture *whole, uint32_t level) {
    return MAX(whole->desc.size[2] >> level, 1);
}

picture_set pictures_open(arena *memory, place named_at, const char *path) {
    place where = {path};
    file_contents file = input_read(memory, named_at, path);
    if (format_of_file(memory, where, file) == EXR)
        return (picture_set){where, file, .names = exr_list(memory, where, file)};
    picture_set set = {where, .whole = decode_upright(memory, where, file)};
    for (uint32_t level = 0; level < set.whole.desc.levels; level++)
        for (uint32_t i = 0; i < set.whole.desc.layers * slice_count(&set.whole, level); i++)
            PUSH(memory, set.names,
                 level || i ? arena_format(memory, "mip %u, layer %u", level, i) : "");
    return set;
}

picture pictures_take(arena *memory, const picture_set *set, size_t index) {
    if (set->exr.bytes)
        return exr_decode_listed(memory, set->where, set->exr, index);
    for (uint32_t level = 0, rest = (uint32_t)index;; level++) {
        uint32_t slices = slice_count(&set->whole, level), count = set->whole.desc.layers * slices;
        if (rest < count)
            return texture_picture(memory, set->where, &set->whole, rest / slices, level,
                                   rest % slices);
        rest -= count;
    }
}
