// Reads the top of a scene's document, with its images, samplers and buffers.
#include "harness/picture/texture.h"
#include "harness/scene/shadertoy.h"
#include "harness/scene/structures.h"

enum { DEFAULT_FPS = 60 };

void *resource_find(const resource_table *table, const char *name) {
    const map_entry *entry = map_find(&table->by_name, name, strlen(name));
    return entry ? entry->pointer : NULL;
}

void *resource_require(scene *self, const resource_table *table, const tree *name) {
    const char *text = tree_text(self->memory, name);
    scene_resource *found = resource_find(table, text);
    if (!found)
        fail_at(self->memory, name->where, "the scene has no %s '%s'%s", table->kind, text,
                names_hint(self->memory, NAMES_IN(table->names), text));
    found->used = true;
    return found;
}

void resource_enter(scene *self, resource_table *table, scene_resource *resource) {
    const char *name = resource->name;
    map_insert(self->memory, &table->by_name, name, strlen(name))->pointer = resource;
    PUSH(self->memory, table->names, name);
    PUSH(self->memory, table->items, resource);
}

const char *read_path(scene *self, const tree *node) {
    const char *name = tree_text(self->memory, node);
    return node->where.line ? path_beside(self->memory, self->base, name) : name;
}

shale_compare_op read_compare(scene *self, const tree *node, const char *key,
                              shale_compare_op usual) {
    name_list names = NAMES("never", "less", "equal", "less_equal", "greater", "not_equal",
                            "greater_equal", "always");
    int first = SHALE_COMPARE_NEVER;
    return first + tree_choice_or(self->memory, node, key, names, (int)usual - first);
}

shale_format read_format(scene *self, const tree *node) {
    const char *name = tree_text(self->memory, node);
    shale_format format = shale_format_from_name(name);
    name_list common = NAMES("rgba8", "rgba8_srgb", "rgba16f", "rgba32f", "rg16f", "r8", "r16f",
                             "r32f", "r32u", "d32f", "d24s8");
    if (!format)
        fail_at(self->memory, node->where, "unknown format '%s'%s", name,
                names_hint(self->memory, common, name));
    return format;
}

// Samplers

static void read_sampler(scene *self, const tree_pair *entry) {
    arena *memory = self->memory;
    const tree *node = &entry->value;
    tree_check_keys(memory, node,
                    NAMES("filter", "min_filter", "mip", "address", "border", "compare",
                          "anisotropy", "lod_bias", "min_lod", "max_lod"));
    scene_sampler *sampler = NEW(memory, scene_sampler);
    sampler->head = (scene_resource){entry->key.text, entry->key.where};
    name_list filters = NAMES("linear", "nearest");
    shale_filter filter = tree_choice_or(memory, node, "filter", filters, 0);
    sampler->desc = (shale_sampler_desc){
        .label = entry->key.text,
        .mag_filter = filter,
        .min_filter = tree_choice_or(memory, node, "min_filter", filters, (int)filter),
        .mip = tree_choice_or(memory, node, "mip", NAMES("linear", "nearest", "none"), 0),
        .border = tree_choice_or(memory, node, "border", NAMES("transparent", "black", "white"), 0),
        .compare = read_compare(self, node, "compare", SHALE_COMPARE_DEFAULT),
        .max_anisotropy = tree_count_or(memory, node, "anisotropy", 1, SHALE_MAX_ANISOTROPY, 1),
        .lod_bias = (float)tree_number_or(memory, node, "lod_bias", 0),
        .min_lod = (float)tree_number_or(memory, node, "min_lod", 0),
        .max_lod = (float)tree_number_or(memory, node, "max_lod", 0),
        .has_max_lod = tree_find(node, "max_lod"),
    };
    if (tree_find(node, "address")) {
        const tree *modes = tree_sized_list(memory, tree_find(node, "address"), 1, 3);
        for (uint32_t axis = 0; axis < 3; axis++)
            sampler->desc.address[axis] =
                tree_choice(memory, &modes->items[MIN(axis, modes->count - 1)],
                            NAMES("repeat", "mirror", "clamp", "border", "mirror_once"));
    }
    resource_enter(self, &self->samplers, &sampler->head);
}

// Images

typedef enum image_shape {
    SHAPE_2D,
    SHAPE_1D,
    SHAPE_3D,
    SHAPE_CUBE,
    SHAPE_ARRAY,
    SHAPE_KEYBOARD
} image_shape;

scene_image *image_add(scene *self, const char *name, place where) {
    scene_image *image = NEW(self->memory, scene_image);
    image->head = (scene_resource){name, where};
    image->desc = (shale_image_desc){.label = name, .format = SHALE_FORMAT_RGBA8};
    PUSH(self->memory, self->all_images, image);
    return image;
}

static uint32_t read_levels(scene *self, const tree *node, uint32_t usual) {
    const tree *mips = tree_find(node, "mips");
    if (!mips)
        return usual;
    if (mips->kind == TREE_TEXT && mips->text[0] >= '0' && mips->text[0] <= '9')
        return (uint32_t)tree_integer(self->memory, mips, 1, IMAGE_LEVEL_LIMIT);
    return tree_bool(self->memory, mips) ? SHALE_ALL_LEVELS : 1;
}

static void read_image_files(scene *self, scene_image *image, const tree *node, image_shape shape) {
    arena *memory = self->memory;
    const tree *named = node->kind == TREE_MAP ? tree_find(node, "file") : node;
    if (node->kind == TREE_MAP)
        tree_check_keys(memory, node,
                        NAMES("file", "part", "type", "srgb", "flip", "mips", "sampler"));
    const tree *files = tree_sized_list(memory, named, 1, IMAGE_LAYER_LIMIT);
    for (uint32_t i = 0; i < files->count; i++) {
        PUSH(memory, image->files, {files->items[i].where, read_path(self, &files->items[i])});
        scene_note_file(self, LAST(image->files).path);
    }
    if (shape == SHAPE_CUBE && files->count % CUBE_FACES != 0 &&
        !path_is_container(image->files.items[0].path))
        fail_at(memory, named->where,
                "a cube needs six files (+X, -X, +Y, -Y, +Z, -Z), or a DDS or KTX file");
    image->part = tree_find(node, "part") ? tree_text(memory, tree_find(node, "part")) : NULL;
    image->srgb = tree_bool_or(memory, node, "srgb", false);
    image->flip = tree_bool_or(memory, node, "flip", false);
    image->flip_given = tree_find(node, "flip");
    image->desc.levels = read_levels(self, node, SHALE_ALL_LEVELS);
}

static void read_blank_image(scene *self, scene_image *image, const tree *node, image_shape shape) {
    arena *memory = self->memory;
    tree_check_keys(
        memory, node,
        NAMES("file", "type", "size", "scale", "format", "layers", "mips", "samples", "sampler"));
    shale_image_desc *desc = &image->desc;
    if (tree_find(node, "format"))
        desc->format = read_format(self, tree_find(node, "format"));
    desc->levels = read_levels(self, node, 1);
    desc->samples = tree_count_or(memory, node, "samples", 1, SHALE_MAX_SAMPLES, 1);
    desc->layers = tree_count_or(memory, node, "layers", 1, IMAGE_LAYER_LIMIT,
                                 shape == SHAPE_CUBE ? CUBE_FACES : 1);

    const tree *size = tree_find(node, "size"), *scale = tree_find(node, "scale");
    if (size && scale)
        fail_at(memory, scale->where, "give 'size' or 'scale', not both");
    if (!size && shape != SHAPE_2D && shape != SHAPE_ARRAY)
        size = tree_require(memory, node, "size");
    if (!size) {
        image->scale = scale ? tree_number(memory, scale) : 1;
        if (!(image->scale > 0 && image->scale <= PICTURE_SIDE_LIMIT))
            fail_at(memory, node->where, "'scale' must be a number above 0");
        return;
    }
    uint32_t axes = shape == SHAPE_1D ? 1 : shape == SHAPE_3D ? 3 : 2;
    size = tree_sized_list(memory, size, axes, axes);
    for (uint32_t axis = 0; axis < axes; axis++)
        desc->size[axis] = tree_integer(memory, &size->items[axis], 1, PICTURE_SIDE_LIMIT);
}

static void read_image(scene *self, const tree *key, const tree *node) {
    arena *memory = self->memory;
    scene_image *image = image_add(self, key->text, key->where);
    image_shape shape = tree_choice_or(
        memory, node, "type", NAMES("2d", "1d", "3d", "cube", "array", "keyboard"), SHAPE_2D);
    image->desc.type = shape == SHAPE_1D   ? SHALE_IMAGE_1D
                       : shape == SHAPE_3D ? SHALE_IMAGE_3D
                                           : SHALE_IMAGE_2D;
    image->shape = shape == SHAPE_CUBE ? SHALE_SHAPE_CUBE
                   : shape == SHAPE_3D ? SHALE_SHAPE_3D
                                       : SHALE_SHAPE_NONE;
    if (shape == SHAPE_KEYBOARD)
        shadertoy_read_keyboard(self, image, node);
    else if (node->kind != TREE_MAP || tree_find(node, "file"))
        read_image_files(self, image, node, shape);
    else
        read_blank_image(self, image, node, shape);
    if (tree_find(node, "sampler"))
        image->sampler = resource_require(self, &self->samplers, tree_find(node, "sampler"));
    resource_enter(self, &self->images, &image->head);
}

image_use read_image_use(scene *self, const tree *node, name_list keys) {
    arena *memory = self->memory;
    if (node->kind != TREE_MAP)
        return (image_use){resource_require(self, &self->images, node)};
    tree_check_keys(memory, node, keys);
    const tree *name = tree_find(node, "image");
    image_use use = {name ? resource_require(self, &self->images, name) : NULL};
    use.view = (shale_view){
        .format = tree_find(node, "format") ? read_format(self, tree_find(node, "format")) : 0,
        .level = tree_count_or(memory, node, "mip", 0, IMAGE_LEVEL_LIMIT - 1, 0),
        .level_count = tree_find(node, "mip") != NULL,
        .layer = tree_count_or(memory, node, "layer", 0, IMAGE_LAYER_LIMIT - 1, 0),
        .layer_count = tree_find(node, "layer") != NULL,
    };
    return use;
}

tree_pair read_assignment(arena *memory, const char *flag, const char *word) {
    const char *equals = strchr(word, '=');
    if (!equals || equals == word || !equals[1])
        fail_at(memory, (place){0}, "%s takes NAME=VALUE, not '%s'", flag, word);
    return (tree_pair){{.text = arena_text(memory, word, equals - word)}, {.text = equals + 1}};
}

tree_pair read_define(arena *memory, const char *word) {
    const char *equals = strchrnul(word, '=');
    return (tree_pair){{.text = arena_text(memory, word, equals - word)},
                       {.text = *equals ? equals + 1 : "1"}};
}

static void read_images(scene *self, const tree *images) {
    const tree output_name = {{self->base}, .text = "output"}, blank = {.kind = TREE_MAP};
    const tree *output = tree_find(images, output_name.text);
    if (output)
        tree_check_keys(self->memory, output, NAMES("format"));
    read_image(self, &output_name, output ? tree_map(self->memory, output) : &blank);
    self->output = LAST(self->all_images);
    self->output->head.used = true;
    self->facts.output_widened =
        self->request->float_output && self->output->desc.format == SHALE_FORMAT_RGBA8;
    if (self->facts.output_widened)
        self->output->desc.format = SHALE_FORMAT_RGBA32F;

    FOR_EACH (word, self->request->images) {
        tree_pair given = read_assignment(self->memory, "--image", *word);
        if (resource_find(&self->images, given.key.text))
            fail_at(self->memory, (place){0}, "--image cannot give '%s' again", given.key.text);
        read_image(self, &given.key, &given.value);
    }
    for (uint32_t i = 0; i < images->count; i++)
        if (!resource_find(&self->images, images->pairs[i].key.text))
            read_image(self, &images->pairs[i].key, &images->pairs[i].value);
}

// Buffers

static void fill_buffer(arena *memory, scene_buffer *buffer, file_contents values) {
    if (buffer->size && buffer->size < values.size)
        fail_at(memory, buffer->head.where, "the values take %zu bytes, but 'bytes' is %zu",
                values.size, buffer->size);
    buffer->size = MAX(buffer->size, values.size);
    buffer->contents = memcpy(NEW_ARRAY(memory, char, buffer->size), values.bytes, values.size);
}

static void read_buffer(scene *self, const tree_pair *entry) {
    arena *memory = self->memory;
    const tree *node = &entry->value, *file = tree_find(node, "file");
    tree_check_keys(memory, node, NAMES("bytes", "file", NUMBER_LIST_KEYS, "format", "counter"));
    scene_buffer *buffer = NEW(memory, scene_buffer);
    buffer->head = (scene_resource){entry->key.text, entry->key.where};
    buffer->size = tree_count_or(memory, node, "bytes", 1, INT32_MAX, 0);
    buffer->counter = tree_find(node, "counter");
    if (tree_find(node, "format"))
        buffer->format = read_format(self, tree_find(node, "format"));

    shale_numeric_type type;
    file_contents values = numbers_read_list(memory, node, &type, &buffer->references);
    if (file && (values.size || buffer->size))
        fail_at(memory, file->where, "a buffer from a file takes its size and values from it");
    if (values.size) {
        buffer->listed = type;
        fill_buffer(memory, buffer, values);
    }
    if (file) {
        buffer->file = read_path(self, file);
        scene_note_file(self, buffer->file);
    } else if (!buffer->size) {
        fail_at(memory, node->where, "a buffer needs 'bytes', 'file' or a list such as 'float'");
    }
    resource_enter(self, &self->buffers, &buffer->head);
}

// The document

// An item such as "-HV 2018" is several words. A macro's value or a path may hold blanks.
static void add_flag_words(arena *memory, const char *text, word_list *words) {
    if (text[0] != '-' || text[1] == 'D' || text[1] == 'I') {
        PUSH(memory, *words, text);
        return;
    }
    for (size_t length; *text; text += length + strspn(text + length, " "))
        PUSH(memory, *words, arena_text(memory, text, length = strcspn(text, " ")));
}

void read_shader_arguments(scene *self, const tree *node, word_list *arguments) {
    arena *memory = self->memory;
    const tree *defines = tree_map(memory, tree_find(node, "defines"));
    for (uint32_t i = 0; i < defines->count; i++) {
        const tree *name = &defines->pairs[i].key, *value = &defines->pairs[i].value;
        bool bare = value->kind == TREE_TEXT && !value->text[0];
        const char *text = bare ? "1" : tree_text(memory, value);
        text = strcmp(text, "true") == 0 ? "1" : strcmp(text, "false") == 0 ? "0" : text;
        PUSH(memory, *arguments, arena_format(memory, "-D%s=%s", name->text, text));
    }
    const tree *folders = tree_one_or_list(memory, tree_find(node, "include"));
    for (uint32_t i = 0; i < folders->count; i++)
        PUSH(memory, *arguments, arena_format(memory, "-I%s", read_path(self, &folders->items[i])));
    const tree *flags = tree_one_or_list(memory, tree_find(node, "flags"));
    for (uint32_t i = 0; i < flags->count; i++)
        add_flag_words(memory, tree_text(memory, &flags->items[i]), arguments);
}

static void read_overrides(scene *self) {
    arena *memory = self->memory;
    tree *overrides = NEW(memory, tree);
    overrides->kind = TREE_MAP;
    overrides->pairs = NEW_ARRAY(memory, tree_pair, self->request->uniforms.count);
    map seen = {0};
    // The last of several values for one name wins.
    for (size_t i = self->request->uniforms.count; i-- > 0;) {
        tree_pair given = read_assignment(memory, "--set", self->request->uniforms.items[i]);
        const char *text = given.value.text;
        // YAML would split a call at its commas, and an expression can have a list of its own.
        if (strchr(text, ',') && !strchr("[{", text[0]) && !strchr(text, '('))
            text = arena_format(memory, "[%s]", text);
        place origin = {arena_format(memory, "--set %s", given.key.text)};
        given.key.where = origin;
        given.value = *tree_parse(memory, origin, text, strlen(text), TREE_NO_LINES);
        if (!map_insert(memory, &seen, given.key.text, strlen(given.key.text))->number++)
            overrides->pairs[overrides->count++] = given;
    }
    tree_index(memory, overrides);
    self->overrides = overrides;
}

static void choose_variant(scene *self, const tree *variants) {
    const char *wanted = self->request->variant;
    if (wanted && !(self->variant = tree_find(variants, wanted))) {
        name_list names = {variants->count ? &variants->pairs->key.text : NULL, variants->count,
                           sizeof(tree_pair)};
        fail_at(self->memory, (place){self->base}, "the scene has no variant '%s'%s", wanted,
                names_hint(self->memory, names, wanted));
    }
    if (!wanted && variants->count)
        self->variant = &variants->pairs[0].value;
}

static const tree *load_document(scene *self) {
    const scene_request *request = self->request;
    self->base = request->inputs[0];
    if (scene_is_implied(request)) {
        const char *text = implied_text(self->memory, request, "");
        return tree_parse(self->memory, (place){0}, text, strlen(text), TREE_NO_LINES);
    }
    if (request->inputs[1])
        fail_at(self->memory, (place){0}, "unexpected argument '%s' after a scene",
                request->inputs[1]);
    scene_note_file(self, self->base);
    if (request->document)
        return request->document;
    const tree *document = tree_load(self->memory, self->base, 0);
    scene_check_keys(self->memory, document);
    return document;
}

static void read_size_and_rate(scene *self, const tree *document) {
    arena *memory = self->memory;
    const tree *size = tree_find(document, "size");
    uint32_t *own = self->facts.size;
    own[0] = SCENE_WIDTH;
    own[1] = SCENE_HEIGHT;
    for (int axis = 0; size && axis < 2; axis++)
        own[axis] = tree_integer(memory, &tree_sized_list(memory, size, 2, 2)->items[axis], 1,
                                 PICTURE_SIDE_LIMIT);
    if (self->request->size[0])
        memcpy(own, self->request->size, sizeof self->facts.size);
    self->facts.fps = tree_number_or(memory, document, "fps", DEFAULT_FPS);
    if (!(self->facts.fps > 0 && isfinite(self->facts.fps)))
        fail_at(memory, tree_find(document, "fps")->where, "'fps' must be a number above 0");
}

void scene_check_keys(arena *memory, const tree *document) {
    tree_check_keys(memory, document,
                    NAMES("size", "fps", "defines", "include", "flags", "camera", "images",
                          "samplers", "buffers", "structures", "heap", "sampler_heap", "uniforms",
                          "constants", "passes", "expect", "expect_failure", "variants"));
    const tree *variants = tree_map(memory, tree_find(document, "variants"));
    for (uint32_t i = 0; i < variants->count; i++)
        tree_check_keys(
            memory, &variants->pairs[i].value,
            NAMES("defines", "include", "flags", "uniforms", "expect", "expect_failure"));
}

void read_top(scene *self) {
    arena *memory = self->memory;
    const tree *document = self->facts.document = load_document(self);
    read_size_and_rate(self, document);
    choose_variant(self, tree_map(memory, tree_find(document, "variants")));
    read_overrides(self);
    const char *view = self->request->camera;
    self->camera_node =
        view ? tree_parse(memory, (place){"--camera"}, view, strlen(view), TREE_NO_LINES)
             : tree_find(document, "camera");
}

void read_document(scene *self) {
    arena *memory = self->memory;
    read_top(self);
    const tree *document = self->facts.document;
    shader_read_shared_arguments(self);

    self->images.kind = "image";
    self->samplers.kind = "sampler";
    self->buffers.kind = "buffer";
    const tree *samplers = tree_map(memory, tree_find(document, "samplers"));
    for (uint32_t i = 0; i < samplers->count; i++)
        read_sampler(self, &samplers->pairs[i]);
    read_images(self, tree_map(memory, tree_find(document, "images")));
    const tree *buffers = tree_map(memory, tree_find(document, "buffers"));
    for (uint32_t i = 0; i < buffers->count; i++)
        read_buffer(self, &buffers->pairs[i]);
    structures_read(self);
    heaps_read(self);

    const tree *passes = tree_list(memory, tree_require(memory, document, "passes"));
    if (passes->count == 0)
        fail_at(memory, passes->where, "a scene needs at least one pass");
    self->passes.items = NEW_ARRAY(memory, scene_pass, passes->count);
    for (uint32_t i = 0; i < passes->count; i++)
        read_pass(self, &passes->items[i], &self->passes.items[self->passes.count++]);

    if (self->own_depth && !resource_find(&self->images, self->own_depth->head.name))
        resource_enter(self, &self->images, &self->own_depth->head);
    FOR_EACH (image, self->images.items)
        if (((const scene_image *)*image)->desc.samples <= 1)
            PUSH(memory, self->facts.images, (*image)->name);
}
