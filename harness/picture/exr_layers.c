// Groups an EXR file's channels into pictures, and paints one over the display window.
//
// Channels whose names agree up to the last dot are a layer. Its colours are one picture: R, G, B
// and A, or luminance with or without chroma. Its other channels, in the file's order, are more.
#include "base/map.h"
#include "diagnostics/spelling.h"
#include "harness/picture/exr.h"
#include "harness/vector3.h"

#include <strings.h>

enum { RED, GREEN, BLUE, ALPHA };

typedef const exr_attr_chlist_entry_t *channel_name;

typedef enum layer_kind { LAYER_RGB, LAYER_LUMINANCE, LAYER_OTHER } layer_kind;

typedef struct exr_layer {
    const char *name;
    int part;
    layer_kind kind;
    bool has_prefix;
    channel_name channels[PICTURE_CHANNELS]; // luminance is green, between RY and BY
} exr_layer;

typedef ARRAY(exr_layer) layer_list;
typedef ARRAY(channel_name) channel_list;

// Takes it out of the list. NULL if there is none.
static channel_name take_channel(channel_list *channels, const char *letters, const char *word) {
    FOR_EACH (channel, *channels) {
        const char *suffix = *channel ? exr_suffix((*channel)->name.str) : "";
        if (*channel && (strcasecmp(suffix, letters) == 0 || strcasecmp(suffix, word) == 0)) {
            channel_name taken = *channel;
            *channel = NULL;
            return taken;
        }
    }
    return NULL;
}

static bool has_channel(const channel_list *channels, const char *letters) {
    FOR_EACH (channel, *channels)
        if (*channel && strcasecmp(exr_suffix((*channel)->name.str), letters) == 0)
            return true;
    return false;
}

// Returns whether there are any.
static bool take_colors(exr_layer *layer, channel_list *channels) {
    channel_name *colors = layer->channels;
    colors[RED] = take_channel(channels, "R", "red");
    colors[GREEN] = take_channel(channels, "G", "green");
    colors[BLUE] = take_channel(channels, "B", "blue");
    if (!colors[RED] && !colors[GREEN] && !colors[BLUE]) {
        // Beside an X, Y is part of a vector.
        if (has_channel(channels, "X") || !has_channel(channels, "Y"))
            return false;
        layer->kind = LAYER_LUMINANCE;
        colors[GREEN] = take_channel(channels, "Y", "Y");
        colors[RED] = take_channel(channels, "RY", "RY");
        colors[BLUE] = take_channel(channels, "BY", "BY");
    }
    colors[ALPHA] = take_channel(channels, "A", "alpha");
    return true;
}

static const char *joined(arena *memory, const char *first, const char *second) {
    return arena_format(memory, "%s%s%s", first, first[0] && second[0] ? "." : "", second);
}

static bool is_integer(channel_name channel) {
    return channel->pixel_type == EXR_PIXEL_UINT;
}

// The first picture gets the layer's name, and later ones that of their first channel as well.
static void add_layer(arena *memory, layer_list *layers, const exr_layer *named,
                      channel_list *channels) {
    size_t first = layers->count;
    exr_layer colors = *named;
    if (take_colors(&colors, channels))
        PUSH(memory, *layers, colors);
    int count = PICTURE_CHANNELS;
    FOR_EACH (channel, *channels) {
        if (!*channel)
            continue;
        if (count == PICTURE_CHANNELS ||
            is_integer(*channel) != is_integer(LAST(*layers).channels[0])) {
            exr_layer other = *named;
            other.kind = LAYER_OTHER;
            if (layers->count > first || !other.name[0])
                other.name = joined(memory, other.name, exr_suffix((*channel)->name.str));
            PUSH(memory, *layers, other);
            count = 0;
        }
        LAST(*layers).channels[count++] = *channel;
    }
}

static void add_part(const exr_file *file, int part, const char *part_name, layer_list *layers) {
    arena *memory = file->memory;
    const exr_attr_chlist_t *all;
    EXR_CALL(file, get_channels, part, &all);
    map by_prefix = {0};
    word_list prefixes = {0};
    for (channel_name channel = all->entries; channel < all->entries + all->num_channels;
         channel++) {
        size_t length = exr_prefix_length(channel->name.str);
        map_entry *entry = map_insert(memory, &by_prefix, channel->name.str, length);
        if (!entry->pointer) {
            entry->pointer = NEW(memory, channel_list);
            PUSH(memory, prefixes, entry->key);
        }
        PUSH(memory, *(channel_list *)entry->pointer, channel);
    }
    FOR_EACH (prefix, prefixes) {
        // Many writers name a part after its one layer.
        const char *name =
            strcmp(part_name, *prefix) == 0 ? part_name : joined(memory, part_name, *prefix);
        add_layer(memory, layers, &(exr_layer){name, part, .has_prefix = **prefix},
                  map_find(&by_prefix, *prefix, strlen(*prefix))->pointer);
    }
}

static layer_list list_layers(const exr_file *file) {
    int parts;
    EXR_CALL(file, get_count, &parts);
    layer_list layers = {0};
    for (int part = 0; part < parts; part++) {
        const char *name = "";
        if (parts > 1)
            EXR_CALL(file, get_name, part, &name);
        add_part(file, part, name, &layers);
    }
    if (layers.count == 0)
        fail_at(file->memory, file->where, "not a valid EXR file: it has no channels");
    return layers;
}

// The first colours that are in no named layer; else the only colours; else the first picture if
// there are no colours. NULL leaves it open.
static exr_layer *usual_layer(layer_list layers) {
    exr_layer *found = layers.items;
    size_t count = 0;
    FOR_EACH (layer, layers) {
        if (layer->kind == LAYER_OTHER)
            continue;
        if (!layer->has_prefix)
            return layer;
        found = layer;
        count++;
    }
    return count > 1 ? NULL : found;
}

// Painting

static double sample_value(const exr_plane *plane, size_t x, size_t y) {
    uint32_t bits =
        plane->samples[MIN(y, plane->height - 1) * plane->width + MIN(x, plane->width - 1)];
    return is_integer(plane->channel) ? (double)bits : float_from_bits(bits);
}

static double along_line(const exr_plane *plane, size_t x, size_t line) {
    size_t step = (size_t)plane->channel->x_sampling;
    double left = sample_value(plane, x / step, line), share = (double)(x % step) / (double)step;
    return share > 0 ? left + share * (sample_value(plane, x / step + 1, line) - left) : left;
}

// Floats that were not sampled at each pixel are interpolated.
static uint32_t plane_bits(const exr_plane *plane, sample_type type, size_t x, size_t y) {
    size_t across = (size_t)plane->channel->x_sampling, down = (size_t)plane->channel->y_sampling;
    if (across == 1 && down == 1 && (type == SAMPLE_U32 || !is_integer(plane->channel)))
        return plane->samples[y * plane->width + x];
    if (type == SAMPLE_U32)
        return plane->samples[y / down * plane->width + x / across];
    double upper = along_line(plane, x, y / down), share = (double)(y % down) / (double)down;
    return float_bits(
        (float)(share > 0 ? upper + share * (along_line(plane, x, y / down + 1) - upper) : upper));
}

static vector3 chromaticity(double x, double y) {
    return (vector3){x, y, 1 - x - y};
}

// The share of red, green and blue in the luminance of white, by Cramer's rule.
static vector3 luminance_weights(const exr_file *file, int part) {
    exr_attr_chromaticities_t own,
        given = {0.64f, 0.33f, 0.3f, 0.6f, 0.15f, 0.06f, 0.3127f, 0.329f};
    if (file->calls.exr_attr_get_chromaticities(file->context, part, "chromaticities", &own) ==
        EXR_ERR_SUCCESS)
        given = own;
    vector3 red = chromaticity(given.red_x, given.red_y),
            green = chromaticity(given.green_x, given.green_y);
    vector3 blue = chromaticity(given.blue_x, given.blue_y),
            white = chromaticity(given.white_x, given.white_y);
    vector3 weights = {red.y * vector3_dot(white, vector3_cross(green, blue)),
                       green.y * vector3_dot(white, vector3_cross(blue, red)),
                       blue.y * vector3_dot(white, vector3_cross(red, green))};
    return vector3_scale(weights, 1 / (weights.x + weights.y + weights.z));
}

static void colors_of_chroma(const picture *image, vector3 weights) {
    for (size_t i = 0; i < picture_pixel_count(image); i++) {
        float *color = (float *)image->samples + i * PICTURE_CHANNELS;
        double luminance = color[GREEN];
        double red = (color[RED] + 1.0) * luminance, blue = (color[BLUE] + 1.0) * luminance;
        vector3_store(
            color,
            (vector3){red, (luminance - red * weights.x - blue * weights.z) / weights.y, blue});
    }
}

static void paint_channel(const picture *image, int channel, const exr_plane *plane,
                          exr_attr_box2i_t display, exr_attr_box2i_t data) {
    for (int64_t y = MAX(display.min.y, data.min.y); y <= MIN(display.max.y, data.max.y); y++) {
        uint32_t *row =
            (uint32_t *)image->samples + (y - display.min.y) * image->width * PICTURE_CHANNELS;
        for (int64_t x = MAX(display.min.x, data.min.x); x <= MIN(display.max.x, data.max.x); x++)
            row[(x - display.min.x) * PICTURE_CHANNELS + channel] =
                plane_bits(plane, image->type, (size_t)(x - data.min.x), (size_t)(y - data.min.y));
    }
}

// For a picture that is grey, the one plane that gives it; else NULL.
static const exr_plane *grey_plane(const exr_layer *layer, const exr_plane *planes) {
    int colors = 0, last = 0;
    for (int i = RED; i <= BLUE; i++)
        if (planes[i].channel)
            colors++, last = i;
    return colors == 1 && (layer->kind != LAYER_RGB || !planes[ALPHA].channel) ? &planes[last]
                                                                               : NULL;
}

static const char *read_comment(const exr_file *file, int part) {
    int32_t length;
    const char *text;
    if (file->calls.exr_attr_get_string(file->context, part, EXR_COMMENT, &length, &text) !=
        EXR_ERR_SUCCESS)
        return NULL;
    return arena_text(file->memory, text, (size_t)length);
}

static picture paint_layer(exr_file *file, const exr_layer *layer) {
    exr_plane planes[PICTURE_CHANNELS] = {0};
    sample_type type = SAMPLE_U32;
    for (int i = 0; i < PICTURE_CHANNELS; i++) {
        planes[i].channel = layer->channels[i];
        type = layer->channels[i] && !is_integer(layer->channels[i]) ? SAMPLE_F32 : type;
    }
    const exr_plane *grey = grey_plane(layer, planes);
    bool has_chroma = layer->kind == LAYER_LUMINANCE && !grey;
    exr_attr_box2i_t display, data;
    EXR_CALL(file, get_display_window, layer->part, &display);
    EXR_CALL(file, get_data_window, layer->part, &data);
    picture image =
        picture_allocate(file->memory, file->where, exr_extent(display.min.x, display.max.x),
                         exr_extent(display.min.y, display.max.y), has_chroma ? SAMPLE_F32 : type);
    image.comment = read_comment(file, layer->part);
    exr_read_planes(file, layer->part, planes);

    if (grey && !planes[ALPHA].channel && strcmp(exr_suffix(grey->channel->name.str), "A") == 0)
        planes[ALPHA] = *grey;
    for (int i = 0; i < PICTURE_CHANNELS; i++) {
        const exr_plane *plane = grey && i < ALPHA ? grey : &planes[i];
        if (plane->channel)
            paint_channel(&image, i, plane, display, data);
    }
    for (size_t i = 0; !planes[ALPHA].channel && i < picture_pixel_count(&image); i++)
        ((uint32_t *)image.samples)[i * PICTURE_CHANNELS + ALPHA] =
            image.type == SAMPLE_U32 ? 1 : float_bits(1);
    if (has_chroma)
        colors_of_chroma(&image, luminance_weights(file, layer->part));
    return image;
}

// Files

typedef struct layer_request {
    const char *name; // may be NULL
    size_t index;     // for read_listed
    picture image;
} layer_request;

static void read_one(void *context) {
    exr_file *file = context;
    layer_request *request = file->job;
    layer_list layers = list_layers(file);
    name_list names = {&layers.items->name, layers.count, sizeof *layers.items};
    const exr_layer *chosen = usual_layer(layers);
    if (request->name) {
        int index = names_find(names, request->name);
        if (index < 0)
            fail_at(file->memory, file->where, "this EXR file has no part or layer '%s'%s",
                    request->name, names_hint(file->memory, names, request->name));
        chosen = &layers.items[index];
    }
    if (!chosen)
        unsupported_at(file->memory, file->where,
                       "this EXR file has several layers of colour, such as '%s'; choose one with "
                       "an image's 'part'",
                       layers.items->name);
    request->image = paint_layer(file, chosen);
}

picture exr_decode(arena *memory, place where, file_contents file, const char *layer) {
    layer_request request = {layer};
    exr_with_file(memory, where, file, read_one, &request);
    return request.image;
}

// The usual one comes first, and has no name.
static layer_list listed_layers(const exr_file *file) {
    layer_list layers = list_layers(file);
    const exr_layer *usual = usual_layer(layers);
    if (usual) {
        exr_layer first = *usual;
        first.name = "";
        memmove(layers.items + 1, layers.items, (size_t)(usual - layers.items) * sizeof first);
        layers.items[0] = first;
    }
    return layers;
}

static void read_names(void *context) {
    const exr_file *file = context;
    layer_list layers = listed_layers(file);
    FOR_EACH (layer, layers)
        PUSH(file->memory, *(word_list *)file->job, arena_format(file->memory, "%s", layer->name));
}

word_list exr_list(arena *memory, place where, file_contents file) {
    word_list names = {0};
    exr_with_file(memory, where, file, read_names, &names);
    return names;
}

static void read_listed(void *context) {
    exr_file *file = context;
    layer_request *request = file->job;
    request->image = paint_layer(file, &listed_layers(file).items[request->index]);
}

picture exr_decode_listed(arena *memory, place where, file_contents file, size_t index) {
    layer_request request = {.index = index};
    exr_with_file(memory, where, file, read_listed, &request);
    return request.image;
}
