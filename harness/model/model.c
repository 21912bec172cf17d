// The choice of a reader, and what the readers share.
#include "harness/model/contents.h"
#include "harness/path.h"

const model_stream_info model_streams[STREAM_COUNT] = {
    {"POSITION", 3},  {"NORMAL", 3},       {"TEXCOORD", 2},      {"TANGENT", 4},
    {"COLOR", 4},     {"TEXCOORD1", 2},    {"BASE_COLOR_UV", 2}, {"METALLIC_ROUGHNESS_UV", 2},
    {"NORMAL_UV", 2}, {"OCCLUSION_UV", 2}, {"EMISSIVE_UV", 2},   {"OPACITY_UV", 2},
};

bool path_is_model(const char *path) {
    return path_has_extension(path, ".obj") || path_has_extension(path, ".gltf") ||
           path_has_extension(path, ".glb");
}

model model_load(arena *memory, arena *scratch, const model_request *request) {
    const char *path = request->path;
    if (!path_is_model(path))
        fail_at(memory, request->named_at, "%s is not a model: expected .obj, .gltf or .glb", path);
    model_contents *contents = NEW(memory, model_contents);
    model_reader reader = {memory, scratch, request, {contents, .is_plain = true}};
    (path_has_extension(path, ".obj") ? obj_read : gltf_read)(&reader);
    if (contents->parts.count == 0)
        fail_at(memory, (place){path}, "there are no triangles, lines or points in this file");
    reader.result.is_animated = contents->channels.count > 0;
    return reader.result;
}

void reader_warn(model_reader *reader, place where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *what = arena_vformat(reader->scratch, format, arguments);
    va_end(arguments);
    if (!map_insert(reader->scratch, &reader->warned, what, strlen(what))->number++)
        PUSH(reader->memory, reader->result.warnings,
             {where, arena_text(reader->memory, what, strlen(what))});
}

void reader_check_corners(const model_reader *reader, place where, size_t corners) {
    if (corners > MODEL_CORNER_LIMIT)
        fail_at(reader->scratch, where, "the model is over the limit, %d triangles",
                MODEL_TRIANGLE_LIMIT);
}

static const void *intern(model_reader *reader, const void *thing, size_t size) {
    map_entry *entry = map_insert(reader->scratch, &reader->interned, thing, size);
    if (!entry->pointer)
        entry->pointer = arena_copy(reader->memory, thing, size);
    return entry->pointer;
}

const model_map *reader_add_map(model_reader *reader, const model_map *use) {
    reader->result.is_plain &= use->uv_set == 0 && !use->is_transformed;
    return intern(reader, use, sizeof *use);
}

const model_material *reader_add_material(model_reader *reader, const model_material *material) {
    reader->result.is_plain &= material->unlit == 0 && !material->maps[MAP_OPACITY];
    return intern(reader, material, sizeof *material);
}

const model_texture *reader_add_texture(model_reader *reader, model_texture file) {
    const char *key = arena_format(reader->scratch, "%d%s", file.is_bump, file.path);
    map_entry *entry = map_insert(reader->scratch, &reader->textures, key, strlen(key));
    if (!entry->pointer) {
        file.path = arena_text(reader->memory, file.path, strlen(file.path));
        entry->pointer = arena_copy(reader->memory, &file, sizeof file);
        PUSH(reader->memory, reader->result.files, file.path);
    }
    return entry->pointer;
}

// Flat shading needs a vertex for each corner.
static void unshare_vertices(arena *memory, model_primitive *primitive) {
    primitive->elements = primitive->indices;
    primitive->vertex_count = primitive->index_count;
    primitive->indices = NEW_ARRAY(memory, uint32_t, primitive->index_count);
    for (uint32_t i = 0; i < primitive->index_count; i++)
        primitive->indices[i] = i;
}

// Many primitives may each take a little of one great array. One that takes half of it or more
// keeps the file's numbers for its vertices.
static void drop_unused_vertices(model_reader *reader, model_primitive *primitive) {
    RESERVE(reader->scratch, reader->renumbering, primitive->vertex_count);
    uint32_t *numbers = reader->renumbering.items, *indices = primitive->indices, used = 0;
    for (uint32_t i = 0; i < primitive->index_count; i++)
        if (!numbers[indices[i]])
            numbers[indices[i]] = ++used;
    if (2 * used >= primitive->vertex_count) {
        memset(numbers, 0, primitive->vertex_count * sizeof *numbers);
        return;
    }
    primitive->vertex_count = used;
    primitive->elements = NEW_ARRAY(reader->memory, uint32_t, used);
    for (uint32_t i = 0; i < primitive->index_count; i++) {
        primitive->elements[numbers[indices[i]] - 1] = indices[i];
        indices[i] = numbers[indices[i]] - 1;
    }
    for (uint32_t i = 0; i < used; i++)
        numbers[primitive->elements[i]] = 0;
}

const model_primitive *reader_add_primitive(model_reader *reader, model_primitive primitive) {
    bool has_normals = primitive.attributes.streams[STREAM_NORMAL];
    if (primitive.corners == 3 && !has_normals)
        unshare_vertices(reader->memory, &primitive);
    else
        drop_unused_vertices(reader, &primitive);
    reader->result.is_plain &= primitive.corners == 3 || has_normals;
    model_primitive *kept = arena_copy(reader->memory, &primitive, sizeof primitive);
    PUSH(reader->memory, reader->result.contents->primitives, kept);
    return kept;
}

void reader_add_part(model_reader *reader, place where, model_part part) {
    // A point or a line costs as much as a triangle.
    reader->corner_count += MAX((size_t)part.primitive->index_count / part.primitive->corners * 3,
                                part.primitive->vertex_count);
    reader_check_corners(reader, where, reader->corner_count);
    PUSH(reader->memory, reader->result.contents->parts, part);
}
