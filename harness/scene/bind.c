// Gives each resource of a shader the scene's resource of the same name, or the one that `bind`
// names.
#include "harness/scene/structures.h"

#include <stdio.h>

static const struct {
    const char *name, *sampler;
    bool srgb;
    float absent[4]; // what a material without the map reads
} material_maps[MAP_COUNT] = {
    {"base_color_map", "base_color_sampler", true, {1, 1, 1, 1}},
    {"metallic_roughness_map", "metallic_roughness_sampler", false, {1, 1, 1, 1}},
    {"normal_map", "normal_sampler", false, {0.5f, 0.5f, 1, 1}},
    {"occlusion_map", "occlusion_sampler", false, {1, 1, 1, 1}},
    {"emissive_map", "emissive_sampler", true, {1, 1, 1, 1}},
    {"opacity_map", "opacity_sampler", false, {1, 1, 1, 1}},
};
static const float BLACK[4] = {0, 0, 0, 1};

bool is_material_map(const char *name) {
    return names_find(NAMES_OF(material_maps), name) >= 0;
}

// The map that a sampler of this name belongs to; MAP_COUNT for the whole material, or else -1.
static int map_of_sampler(const char *name) {
    name_list names = {&material_maps->sampler, MAP_COUNT, sizeof *material_maps};
    return strcmp(name, "material_sampler") == 0 ? MAP_COUNT : names_find(names, name);
}

// Where `index` names no map of the material, it is the sampler of the first.
static shale_sampler_desc material_sampler(const model_material *material, int index) {
    if (index >= 0 && index < MAP_COUNT && material->maps[index])
        return material->maps[index]->sampler;
    for (int i = 0; i < MAP_COUNT; i++)
        if (material->maps[i])
            return material->maps[i]->sampler;
    return (shale_sampler_desc){0};
}

// One resource of one shader in one call.
typedef struct binder {
    scene *owner;
    scene_pass *pass;
    scene_call *call;
    const scene_shader *shader;
    const shale_resource *resource;
    const char *name;
    shale_binding binding;
    scene_image *image;
} binder;

static place blamed(const binder *self) {
    return place_or_shader(self->pass->node->where, self->shader);
}

static _Noreturn void fail_unsupplied(const binder *self, const resource_table *table) {
    arena *memory = self->owner->memory;
    const char *near = names_nearest(NAMES_IN(table->names), self->name);
    const char *advice = near ? arena_format(memory, "; is the scene's '%s' meant?", near)
                              : arena_format(memory, "; add it to '%ss' or to 'bind'", table->kind);
    if (scene_is_implied(self->owner->request))
        advice = table == &self->owner->images
                     ? arena_format(memory, "; add --image %s=FILE", self->name)
                     : "; shale init writes a scene to give it in";
    fail_at(memory, blamed(self), "the %s shader reads the %s '%s', which nothing supplies%s",
            stage_key(self->shader->stage), table->kind, self->name, advice);
}

// The one that `given` names, or else the one of the shader's own name, which may be missing.
static void *find_resource(const binder *self, const resource_table *table, const tree *given) {
    if (given)
        return resource_require(self->owner, table, given);
    scene_resource *found = resource_find(table, self->name);
    if (found)
        found->used = true;
    return found;
}

static void note_access(const binder *self, scene_resource *resource) {
    note_read(resource);
    if (self->resource->written) {
        note_write(self->pass, resource, false);
        self->pass->stores = self->owner->facts.may_race = true;
    }
}

// Images

static scene_image *made_up_image(const binder *self, const model_texture *texture, bool srgb,
                                  const float *fill) {
    scene *owner = self->owner;
    const uintptr_t key[] = {texture ? (uintptr_t)texture : (uintptr_t)fill, srgb};
    map_entry *entry = map_insert(owner->memory, &owner->material_images, key, sizeof key);
    if (entry->pointer)
        return entry->pointer;
    scene_image *image = entry->pointer = image_add(owner, self->name, blamed(self));
    if (texture) {
        PUSH(owner->memory, image->files, *texture);
        image->srgb = srgb;
        image->flip = texture->flip;
        image->desc.levels = SHALE_ALL_LEVELS;
    } else {
        image->fill = fill;
        image->desc.format = SHALE_FORMAT_RGBA32F;
        image->desc.size[0] = 1;
    }
    return image;
}

static scene_image *stand_in_image(const binder *self) {
    const model_material *material = self->call->material;
    int index = names_find(NAMES_OF(material_maps), self->name);
    if (material && index >= 0) {
        const model_map *use = material->maps[index];
        return made_up_image(self, use ? use->texture : NULL, material_maps[index].srgb,
                             material_maps[index].absent);
    }
    if (!self->shader->is_shadertoy)
        fail_unsupplied(self, &self->owner->images);
    scene_warn(self->owner, blamed(self),
               "nothing supplies %s, so it is black; add --image %s=FILE", self->name, self->name);
    return made_up_image(self, NULL, false, BLACK);
}

static bool overlaps_target(const image_use *read, const image_use *target) {
    const shale_view *a = &read->view, *b = &target->view;
    return read->image == target->image && (!a->level_count || a->level == b->level) &&
           (!a->layer_count || !b->layer_count || a->layer - b->layer < b->layer_count);
}

static bool is_drawn_to(const scene_pass *pass, const image_use *use) {
    bool drawn_to = overlaps_target(use, &pass->depth);
    for (uint32_t i = 0; i < pass->color_count; i++)
        drawn_to |= overlaps_target(use, &pass->colors[i]);
    return drawn_to;
}

// A pass that reads what it draws to sees a copy from just before it. So does Shadertoy when it
// reads `output`, whose rows it counts from the other end.
static scene_image *readable_image(const binder *self, const image_use *use) {
    scene_pass *pass = self->pass;
    scene_image *image = use->image;
    bool turns = self->shader->is_shadertoy && image == self->owner->output;
    bool drawn_to = is_drawn_to(pass, use);
    if (drawn_to && self->resource->written)
        fail_at(self->owner->memory, blamed(self),
                "a pass cannot both draw to '%s' and store to it", image->head.name);
    if (self->resource->written || (!drawn_to && !turns))
        return image;
    scene_image **copy = turns ? &image->turned : &image->before;
    if (!*copy) {
        *copy = image_add(self->owner, image->head.name, image->head.where);
        (*copy)->copy_of = image;
        (*copy)->flip = turns;
    }
    FOR_EACH (copied, pass->copied_before)
        if (*copied == *copy)
            return *copy;
    PUSH(self->owner->memory, pass->copied_before, *copy);
    return *copy;
}

// Integers from an image with stencil are its stencil: in red for Vulkan, and green for Direct3D.
static void choose_aspect(const binder *self, image_use *use) {
    if (self->resource->texel_type.kind == SHALE_SCALAR_FLOAT ||
        !shale_format_describe(image_use_format(use))->has_stencil)
        return;
    use->view.aspect = SHALE_ASPECT_STENCIL;
    use->view.swizzle[1] = SHALE_SWIZZLE_R;
}

static shale_sampler_desc combined_sampler(const binder *self, const scene_image *image,
                                           const tree *given) {
    const scene_sampler *sampler =
        find_resource(self, &self->owner->samplers, tree_find(given, "sampler"));
    if (sampler || image->sampler)
        return (sampler ? sampler : image->sampler)->desc;
    if (self->call->material && !image->head.used)
        return material_sampler(self->call->material,
                                names_find(NAMES_OF(material_maps), self->name));
    shale_address_mode address = image->files.count ? SHALE_ADDRESS_REPEAT : SHALE_ADDRESS_CLAMP;
    return (shale_sampler_desc){.address = {address, address, address}};
}

static void bind_image(binder *self, const tree *given) {
    scene *owner = self->owner;
    image_use use = {0};
    if (given)
        use = read_image_use(owner, given, NAMES(BOUND_IMAGE_KEYS));
    if (!use.image)
        use.image = find_resource(self, &owner->images, NULL);
    if (!use.image)
        use.image = stand_in_image(self);
    use.image->read_as_stored |= !self->shader->is_shadertoy;
    choose_aspect(self, &use);
    note_access(self, &use.image->head);
    self->image = readable_image(self, &use);
    self->binding.view = use.view;
    if (self->resource->kind == SHALE_RESOURCE_COMBINED_IMAGE_SAMPLER)
        self->binding.sampler = combined_sampler(self, use.image, given);
}

static void bind_sampler(binder *self, const tree *given) {
    const scene_sampler *sampler = find_resource(self, &self->owner->samplers, given);
    if (sampler)
        self->binding.sampler = sampler->desc;
    else if (self->call->material && map_of_sampler(self->name) >= 0)
        self->binding.sampler = material_sampler(self->call->material, map_of_sampler(self->name));
    else if (!scene_is_implied(self->owner->request))
        fail_unsupplied(self, &self->owner->samplers);
}

// Buffers

static void bind_buffer(binder *self, const tree *given) {
    scene *owner = self->owner;
    const shale_resource *resource = self->resource;
    const tree *view = given && given->kind == TREE_MAP ? given : NULL;
    if (view)
        tree_check_keys(owner->memory, view, NAMES("buffer", "format", "offset"));
    scene_buffer *buffer =
        find_resource(self, &owner->buffers, view ? tree_find(view, "buffer") : given);
    if (!buffer && !view && resource->kind == SHALE_RESOURCE_UNIFORM_BUFFER) {
        self->binding.buffer.buffer =
            uniforms_buffer(owner, self->pass, self->call, self->shader, resource);
        return;
    }
    if (!buffer)
        fail_unsupplied(self, &owner->buffers);
    if (resource->counter_of[0]) {
        if (!buffer->counter)
            fail_at(owner->memory, buffer->head.where,
                    "a shader counts the items of '%s'; name a buffer for that in its 'counter'",
                    buffer->head.name);
        buffer = resource_require(owner, &owner->buffers, buffer->counter);
    }
    note_access(self, &buffer->head);
    self->binding.buffer.buffer = buffer->live;
    if (!resource->counter_of[0])
        self->binding.buffer.offset = tree_count_or(owner->memory, view, "offset", 0, INT32_MAX, 0);
    self->binding.texel_format =
        tree_find(view, "format") ? read_format(owner, tree_find(view, "format")) : buffer->format;
    if (resource->shape == SHALE_SHAPE_TEXEL_BUFFER && !self->binding.texel_format)
        fail_at(owner->memory, buffer->head.where,
                "a shader reads '%s' as typed elements, so it needs a 'format'", buffer->head.name);
}

static void bind_structure(binder *self, const tree *given) {
    scene *owner = self->owner;
    if (given && given->kind == TREE_MAP) {
        tree_check_keys(owner->memory, given, NAMES("structure"));
        given = tree_require(owner->memory, given, "structure");
    }
    scene_structure *structure = find_resource(self, &owner->structures, given);
    if (!structure)
        fail_unsupplied(self, &owner->structures);
    self->binding.structure = structure_for_shaders(owner, structure);
    self->pass->traces_rays = true;
}

static bool members_clash(const shale_member *a, const shale_member *b) {
    bool overlap = a->offset < b->offset + b->size && b->offset < a->offset + a->size;
    return overlap && (a->offset != b->offset || strcmp(a->name, b->name) != 0);
}

// All stages share one block, so they must agree about what is where.
static void fill_push_constants(const binder *self) {
    scene *owner = self->owner;
    scene_call *call = self->call;
    const shale_member *block = &self->resource->block;
    uint32_t limit = shale_device_query(owner->device)->limits.push_constant_bytes;
    if (block->size > limit)
        fail_at(owner->memory, blamed(self), "the push constants are over the limit, %u bytes",
                limit);
    for (uint32_t i = 0; i < block->member_count; i++) {
        const shale_member *own = &block->members[i];
        if (!own->used)
            continue;
        FOR_EACH (other, call->pushed)
            if (members_clash(own, *other))
                fail_at(owner->memory, blamed(self), "the push constants '%s' and '%s' overlap",
                        (*other)->name, own->name);
        PUSH(owner->memory, call->pushed, own);
    }
    if (!call->push_constants)
        call->push_constants = NEW_ARRAY(owner->memory, char, limit);
    call->push_constant_size = MAX(call->push_constant_size, round_up(block->size, sizeof(float)));
    uniforms_fill(owner, self->pass, call, self->shader, self->resource, call->push_constants);
}

// A binding is large, and most are the same in many calls.
static void add_binding(const binder *self) {
    scene *owner = self->owner;
    scene_binding made = {self->binding, self->image, self->resource};
    PUSH(owner->memory, self->call->bindings,
         map_insert(owner->memory, &owner->bindings, &made, sizeof made)->key);
    RESERVE(owner->memory, owner->recorded_bindings, self->call->bindings.count);
}

static void bind_element(binder self, const tree *given, uint32_t element) {
    const shale_resource *resource = self.resource;
    self.binding = (shale_binding){resource->set, resource->binding, element};
    if (resource->kind == SHALE_RESOURCE_SAMPLER)
        bind_sampler(&self, given);
    else if (resource->kind == SHALE_RESOURCE_ACCELERATION_STRUCTURE)
        bind_structure(&self, given);
    else if (resource->shape == SHALE_SHAPE_NONE || resource->shape == SHALE_SHAPE_TEXEL_BUFFER)
        bind_buffer(&self, given);
    else
        bind_image(&self, given);
    add_binding(&self);
}

typedef struct address_text {
    char text[sizeof "4294967295.4294967295"];
} address_text;

static address_text address_of(const scene_shader *shader, const shale_resource *resource) {
    binding_address original = link_original_address(shader, resource);
    address_text address;
    snprintf(address.text, sizeof address.text, "%u.%u", original.set, original.binding);
    return address;
}

const char *bound_name(arena *memory, const scene_shader *shader, const shale_resource *resource) {
    const char *names[] = {resource->counter_of, resource->name, resource->block_name};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i][0])
            return names[i];
    return arena_format(memory, "%s", address_of(shader, resource).text);
}

// Heaps. The library leaves out the images whose shape or format the shader's array cannot have.

static bool may_suit(const binder *self, const heap_entry *entry) {
    const shale_resource *resource = self->resource;
    if (resource->kind == SHALE_RESOURCE_SAMPLER)
        return true;
    if (entry->is_structure || resource->kind == SHALE_RESOURCE_ACCELERATION_STRUCTURE)
        return entry->is_structure && resource->kind == SHALE_RESOURCE_ACCELERATION_STRUCTURE;
    if (resource->shape != SHALE_SHAPE_NONE && resource->shape != SHALE_SHAPE_TEXEL_BUFFER) {
        if (entry->is_buffer)
            return false;
        image_use use = read_image_use(self->owner, entry->given, NAMES(BOUND_IMAGE_KEYS));
        return !resource->written || !is_drawn_to(self->pass, &use);
    }
    const scene_buffer *buffer = entry->is_buffer ? (const scene_buffer *)entry->resource : NULL;
    if (buffer && resource->shape == SHALE_SHAPE_TEXEL_BUFFER)
        return buffer->format || tree_find(entry->given, "format");
    return buffer && (!resource->counter_of[0] || buffer->counter);
}

static void bind_heap(binder self) {
    scene *owner = self.owner;
    const shale_resource *resource = self.resource;
    bool is_sampler = resource->kind == SHALE_RESOURCE_SAMPLER;
    const scene_heap *heap = is_sampler ? &owner->sampler_heap : &owner->heap;
    if (heap->count == 0)
        fail_at(owner->memory, blamed(&self),
                "the %s shader reads %s; list what that holds in '%s'",
                stage_key(self.shader->stage), self.name, is_sampler ? "sampler_heap" : "heap");
    size_t earlier = self.call->bindings.count;
    FOR_EACH (entry, *heap)
        if (may_suit(&self, entry))
            bind_element(self, entry->given, entry->index);
    if (self.call->bindings.count > earlier)
        return;
    if (resource->counter_of[0])
        fail_at(
            owner->memory, blamed(&self),
            "a shader counts the items of a buffer in the heap, but none there has a 'counter'");
    // The array may be in a branch that is not taken, and the library wants every heap given.
    self.binding = (shale_binding){resource->set, resource->binding};
    add_binding(&self);
}

static void bind_resource(binder self) {
    scene *owner = self.owner;
    const shale_resource *resource = self.resource;
    self.name = bound_name(owner->memory, self.shader, resource);
    if (shale_resource_heap(resource)) {
        bind_heap(self);
        return;
    }
    const tree *bind = tree_find(self.pass->node, "bind");
    bind = bind ? tree_map(owner->memory, bind) : NULL;
    const tree *given = scene_take(owner, bind, self.name);
    if (!given)
        given = scene_take(owner, bind, address_of(self.shader, resource).text);
    if (!given && resource->array_size > 1)
        fail_at(owner->memory, blamed(&self),
                "'%s' is an array: in 'bind', list its %u items, or give one for them all",
                self.name, resource->array_size);
    if (resource->array_size > shale_device_query(owner->device)->limits.descriptors)
        fail_at(owner->memory, blamed(&self), "'%s' is over the limit, %u descriptors", self.name,
                shale_device_query(owner->device)->limits.descriptors);
    if (!given || !resource->is_array || given->kind != TREE_LIST) {
        for (uint32_t i = 0; i < MAX(resource->array_size, 1); i++)
            bind_element(self, given, i);
        return;
    }
    uint32_t most = resource->array_size ? resource->array_size : UINT32_MAX;
    given = tree_sized_list(owner->memory, given, MAX(resource->array_size, 1), most);
    for (uint32_t i = 0; i < given->count; i++)
        bind_element(self, &given->items[i], i);
}

// An address may lead to any buffer.
static void note_addresses(const scene *self, scene_pass *pass, const shale_entry_point *entry) {
    pass->stores |= entry->writes_addresses;
    FOR_EACH (buffer, self->buffers.items) {
        note_read(*buffer);
        if (entry->writes_addresses)
            note_write(pass, *buffer, false);
    }
}

void bind_resources(scene *self, scene_pass *pass, scene_call *call, const scene_shader *shader) {
    if (shader->reflection->uses_addresses)
        note_addresses(self, pass, shader->reflection);
    for (uint32_t i = 0; i < shader->reflection->resource_count; i++) {
        binder next = {self, pass, call, shader, &shader->reflection->resources[i]};
        if (next.resource->kind == SHALE_RESOURCE_PUSH_CONSTANTS)
            fill_push_constants(&next);
        else if (next.resource->kind == SHALE_RESOURCE_INPUT_ATTACHMENT)
            unsupported_at(self->memory, blamed(&next), "scenes have no input attachments");
        else
            bind_resource(next);
    }
}
