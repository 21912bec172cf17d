// A scene's descriptor heaps, and the values that lead a shader to a resource: address(BUFFER) and
// descriptor(NAME).
#include "harness/scalar.h"
#include "harness/scene/loaded.h"

// Heaps

static scene_resource *require_image_or_buffer(scene *self, const tree *name, bool *is_buffer) {
    const char *text = tree_text(self->memory, name);
    *is_buffer = resource_find(&self->buffers, text);
    if (*is_buffer && resource_find(&self->images, text))
        fail_at(self->memory, name->where,
                "write {image: %s} or {buffer: %s}, since there are both", text, text);
    bool is_near_buffer = names_nearest(NAMES_IN(self->buffers.names), text);
    bool is_image = resource_find(&self->images, text) || !(*is_buffer || is_near_buffer);
    return resource_require(self, is_image ? &self->images : &self->buffers, name);
}

// A bare name is an image's or a buffer's first.
static bool names_structure(const scene *self, const tree *node) {
    if (node->kind != TREE_TEXT)
        return tree_find(node, "structure");
    return resource_find(&self->structures, node->text) &&
           !resource_find(&self->images, node->text) && !resource_find(&self->buffers, node->text);
}

static heap_entry read_entry(scene *self, const tree *node, uint32_t index, bool is_sampler) {
    heap_entry entry = {index, node};
    if (is_sampler) {
        entry.resource = resource_require(self, &self->samplers, node);
    } else if (names_structure(self, node)) {
        entry.is_structure = true;
        entry.resource = resource_require(
            self, &self->structures, node->kind == TREE_MAP ? tree_find(node, "structure") : node);
    } else if (node->kind != TREE_MAP) {
        entry.resource = require_image_or_buffer(self, node, &entry.is_buffer);
    } else {
        entry.is_buffer = tree_find(node, "buffer");
        entry.resource =
            entry.is_buffer
                ? resource_require(self, &self->buffers, tree_find(node, "buffer"))
                : resource_require(self, &self->images, tree_require(self->memory, node, "image"));
    }
    return entry;
}

// Keys that differ as text may be one number.
static uint32_t read_index(scene *self, const tree *key, map *taken) {
    int64_t last = shale_device_query(self->device)->limits.descriptors - 1;
    uint32_t index = (uint32_t)tree_integer(self->memory, key, 0, last);
    map_entry *earlier = map_insert(self->memory, taken, &index, sizeof index);
    if (earlier->pointer)
        fail_at(self->memory, key->where, "the index %u appears twice, as '%s' and as '%s'", index,
                (const char *)earlier->pointer, key->text);
    earlier->pointer = (void *)key->text;
    return index;
}

// A list, or a map by index.
static void read_heap(scene *self, const char *key, scene_heap *heap) {
    arena *memory = self->memory;
    const tree *node = tree_find(self->facts.document, key);
    node = node && node->kind == TREE_MAP ? node : tree_one_or_list(memory, node);
    map taken = {0};
    for (uint32_t i = 0; i < node->count; i++) {
        bool is_map = node->kind == TREE_MAP;
        PUSH(memory, *heap,
             read_entry(self, is_map ? &node->pairs[i].value : &node->items[i],
                        is_map ? read_index(self, &node->pairs[i].key, &taken) : i,
                        heap == &self->sampler_heap));
    }
}

void heaps_read(scene *self) {
    read_heap(self, "heap", &self->heap);
    read_heap(self, "sampler_heap", &self->sampler_heap);
}

// References

static uint32_t find_descriptor(scene *self, const tree *name) {
    const scene_heap *heaps[] = {&self->heap, &self->sampler_heap};
    const heap_entry *found = NULL;
    for (size_t i = 0; i < COUNT_OF(heaps); i++) {
        FOR_EACH (entry, *heaps[i]) {
            if (strcmp(entry->resource->name, name->text) != 0)
                continue;
            if (found && found->index != entry->index)
                fail_at(self->memory, name->where, "'%s' is at both %u and %u; give the number",
                        name->text, found->index, entry->index);
            found = entry;
        }
    }
    if (!found)
        fail_at(self->memory, name->where, "neither 'heap' nor 'sampler_heap' has '%s'",
                name->text);
    return found->index;
}

static uint64_t find_address(scene *self, const tree *name) {
    const scene_buffer *buffer = resource_require(self, &self->buffers, name);
    uint64_t address;
    shale_error error;
    require_ok(self->memory, name->where, shale_buffer_address(buffer->live, &address, &error),
               &error);
    return address;
}

static tree trimmed(arena *memory, place where, const char *start, const char *end) {
    start += strspn(start, " ");
    while (end > start && end[-1] == ' ')
        end--;
    return (tree){where, .text = arena_text(memory, start, (size_t)(MAX(end, start) - start))};
}

void reference_write(scene *self, const tree *value, char *bytes) {
    arena *memory = self->memory;
    const char *open = strchr(value->text, '('), *close = strchr(open, ')');
    const char *rest = close ? close + 1 + strspn(close + 1, " ") : NULL;
    if (!rest || (*rest && *rest != '+'))
        fail_at(memory, value->where, "expected %.*s(NAME), perhaps with '+' and a number",
                (int)(open - value->text), value->text);
    tree name = trimmed(memory, value->where, open + 1, close);
    uint32_t size = reference_size(value);
    uint64_t bits =
        size == sizeof(uint64_t) ? find_address(self, &name) : find_descriptor(self, &name);
    if (*rest) {
        tree offset = trimmed(memory, value->where, rest + 1, strchr(rest, 0));
        bits += number_bits(memory, &offset, (shale_numeric_type){SHALE_SCALAR_UINT, 32});
    }
    scalar_store(bytes, size, bits);
}
