// Fills constant buffers and push constants by the names of their members.
//
// A value comes from the first of these that has it: the command line, the variant, the pass, the
// scene, the model's material, the built-ins, and GLSL's initializer. Only what built_ins.c is
// given, and knobs, are written more than once.
#include "harness/scalar.h"
#include "harness/scene/loaded.h"

#include <stddef.h>

static const struct {
    const char *name;
    uint32_t count;
    size_t offset;
} material_values[] = {
#define AT(field) offsetof(model_material, field)
    {"base_color_factor", 4, AT(base_color)}, {"emissive_factor", 3, AT(emissive)},
    {"metallic_factor", 1, AT(metallic)},     {"roughness_factor", 1, AT(roughness)},
    {"normal_scale", 1, AT(normal_scale)},    {"occlusion_strength", 1, AT(occlusion_strength)},
    {"alpha_cutoff", 1, AT(alpha_cutoff)},    {"alpha_blend", 1, AT(blended)},
    {"double_sided", 1, AT(double_sided)},    {"unlit", 1, AT(unlit)},
#undef AT
};

typedef struct filler {
    scene *owner;
    scene_pass *pass;
    const model_material *material;
    const scene_shader *shader;
    const shale_resource *block;
} filler;

static name_list member_names(const shale_member *holder) {
    if (holder->member_count == 0)
        return (name_list){0};
    return (name_list){&holder->members->name, holder->member_count, sizeof *holder};
}

bool uniform_is_built_in(const shale_member *member, bool has_model) {
    int index = names_find(NAMES_OF(material_values), member->name);
    return built_in_suits(member) ||
           (has_model && index >= 0 && member_has_shape(member, 1, material_values[index].count));
}

static uniform_slot slot_at(const filler *self, char *bytes, const shale_member *member) {
    return (uniform_slot){bytes, member, .by_columns = self->shader->language == LANGUAGE_GLSL};
}

// Values from the scene

static const tree *require_items(arena *memory, const tree *value, const char *name,
                                 uint32_t count) {
    const tree *list = tree_one_or_list(memory, value);
    if (list->count != count || value->kind == TREE_MAP)
        fail_at(memory, value->where, "the shader's '%s' takes %u value%s here, not %u", name,
                count, count == 1 ? "" : "s", value->count ? value->count : list->count);
    return list->items;
}

// Returns the number of components that it fills.
static uint32_t write_reference(const filler *self, uniform_slot slot) {
    shale_numeric_type type = slot.member->type;
    uint32_t bits = 8 * reference_size(slot.expression), count = bits / type.bits;
    if (type.kind == SHALE_SCALAR_FLOAT || type.bits < 32 || !count || count > type.components)
        fail_at(self->owner->memory, slot.expression->where,
                "'%s' has no room for this %u-bit integer", slot.member->name, bits);
    char bytes[sizeof(uint64_t)];
    reference_write(self->owner, slot.expression, bytes);
    for (uint32_t i = 0; i < count; i++)
        memcpy(member_scalar(slot.bytes, slot.member, 0, i), bytes + i * type.bits / 8,
               type.bits / 8);
    return count;
}

// An expression in a list may stand for several components. Returns false if there is none.
static bool write_expressions(const filler *self, char *bytes, shale_member vector,
                              const tree *value) {
    arena *memory = self->owner->memory;
    bool has_expression = is_expression(value);
    for (uint32_t i = 0; value->kind == TREE_LIST && i < value->count; i++)
        has_expression |= is_expression(&value->items[i]);
    if (!has_expression)
        return false;
    const tree *list = tree_one_or_list(memory, value);
    uint32_t wanted = vector.type.components, filled = 0, i = 0;
    for (; i < list->count && filled < wanted; i++) {
        uniform_slot slot = {member_scalar(bytes, &vector, 0, filled), &vector,
                             .expression = &list->items[i]};
        vector.type.components = wanted - filled;
        if (reference_size(slot.expression)) {
            filled += write_reference(self, slot);
            continue;
        }
        if (is_expression(slot.expression)) {
            filled += slot_take_expression(self->owner, self->pass, slot, value->kind == TREE_LIST);
            continue;
        }
        scalar_store(slot.bytes, vector.type.bits / 8,
                     number_bits(memory, slot.expression, vector.type));
        filled++;
    }
    if (i < list->count || filled < wanted)
        fail_at(memory, value->where, "the shader's '%s' takes %u value%s here", vector.name,
                wanted, wanted == 1 ? "" : "s");
    return true;
}

static void write_numeric(const filler *self, char *bytes, const shale_member *member,
                          const tree *value) {
    arena *memory = self->owner->memory;
    shale_numeric_type type = member->type;
    if (type.vectors > 1 && is_expression(value)) {
        uniform_slot slot = slot_at(self, bytes, member);
        slot.expression = value;
        slot_take_expression(self->owner, self->pass, slot, false);
        return;
    }
    const tree *rows =
        type.vectors > 1 ? require_items(memory, value, member->name, type.vectors) : value;
    shale_member one_vector = *member;
    one_vector.type.vectors = 1;
    for (uint32_t vector = 0; vector < type.vectors; vector++) {
        if (write_expressions(self, member_scalar(bytes, member, vector, 0), one_vector,
                              &rows[vector]))
            continue;
        const tree *items = require_items(memory, &rows[vector], member->name, type.components);
        for (uint32_t component = 0; component < type.components; component++)
            scalar_store(member_scalar(bytes, member, vector, component), type.bits / 8,
                         number_bits(memory, &items[component], type));
    }
}

static uint32_t count_given(const tree *value, const shale_member *holder) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < holder->member_count; i++)
        count += tree_find(value, holder->members[i].name) != NULL;
    return count;
}

// A shader that copies a struct names all its members, but may need only some.
static bool is_needed(const filler *self, const shale_member *member) {
    scene *owner = self->owner;
    const void *key[] = {self->pass, member};
    if (!member->used || map_find(&owner->idle_uniforms, key, sizeof key))
        return false;
    if (uniform_is_read(owner->memory, self->shader, self->block, member, self->pass))
        return true;
    map_insert(owner->memory, &owner->idle_uniforms, key, sizeof key);
    return false;
}

static void check_fields(const filler *self, const shale_member *holder, const tree *value) {
    arena *memory = self->owner->memory;
    if (count_given(value, holder) < value->count)
        tree_check_keys(memory, value, member_names(holder));
    text_buffer missing = {0};
    for (uint32_t i = 0; i < holder->member_count; i++) {
        const shale_member *field = &holder->members[i];
        if (!tree_find(value, field->name) && is_needed(self, field))
            text_format(memory, &missing, "%s'%s'", missing.count ? ", " : "", field->name);
    }
    if (missing.count)
        fail_at(memory, value->where, "this lacks %s, which the shader reads", missing.items);
}

static void write_value(const filler *self, char *bytes, const shale_member *member,
                        const tree *value) {
    arena *memory = self->owner->memory;
    if (member_is_numeric(member)) {
        write_numeric(self, bytes, member, value);
    } else if (member->is_array) {
        // An array may be longer than the part that is in use; the rest stays zero.
        const tree *list = tree_list(memory, value);
        if (list->count == 0 || list->count > member->array_size)
            require_items(memory, value, member->name, member->array_size);
        for (uint32_t i = 0; i < list->count; i++)
            write_value(self, bytes + (size_t)i * member->array_stride, member->members,
                        &list->items[i]);
    } else {
        bool in_order = value->kind != TREE_MAP;
        const tree *items =
            in_order ? require_items(memory, value, member->name, member->member_count) : NULL;
        if (!in_order)
            check_fields(self, member, value);
        for (uint32_t i = 0; i < member->member_count; i++) {
            const shale_member *field = &member->members[i];
            const tree *given = in_order ? &items[i] : tree_find(value, field->name);
            if (given)
                write_value(self, bytes + field->offset, field, given);
        }
    }
}

// A long value is read once, however many passes get it.
static void write_member(const filler *self, char *bytes, const shale_member *member,
                         const tree *value) {
    scene *owner = self->owner;
    const void *key[] = {member, value};
    const map_entry *earlier = map_find(&owner->encoded_values, key, sizeof key);
    size_t earlier_built_ins = self->pass->built_ins.count;
    if (earlier)
        memmove(bytes, earlier->pointer, member->size);
    else
        write_value(self, bytes, member, value);
    bool is_constant = self->pass->built_ins.count == earlier_built_ins;
    if (is_constant && !member_is_numeric(member))
        map_insert(owner->memory, &owner->encoded_values, key, sizeof key)->pointer = bytes;
}

// Every source that has the name counts as used, though only the first gives the value.
static const tree *find_value(const filler *self, const char *name, bool *is_shared) {
    scene *owner = self->owner;
    const tree *own = tree_find(self->pass->node, "uniforms");
    const tree *sources[] = {owner->overrides, tree_find(owner->variant, "uniforms"), own,
                             tree_find(owner->facts.document, "uniforms")};
    const tree *value = NULL;
    for (size_t i = COUNT_OF(sources); i-- > 0;) {
        const tree *given = scene_take(owner, sources[i], name);
        if (given) {
            value = given;
            *is_shared = sources[i] != own;
        }
    }
    return value;
}

static bool is_plain(const tree *value) {
    bool plain = !reference_size(value) && !is_expression(value);
    for (uint32_t i = 0; value->kind == TREE_LIST && i < value->count; i++)
        plain &= is_plain(&value->items[i]);
    return plain;
}

static bool can_be_knob(const shale_member *member) {
    return member_is_numeric(member) && member->type.vectors == 1;
}

static void add_knob(scene *owner, const char *name, uniform_slot slot, bool is_missing) {
    const shale_member *member = slot.member;
    if (!can_be_knob(member))
        return;
    scene_knob knob = {name, member->type.components, member->type.kind != SHALE_SCALAR_FLOAT,
                       is_missing};
    for (uint32_t i = 0; i < knob.count; i++)
        knob.values[i] = number_decode(
            scalar_load(member_scalar(slot.bytes, member, 0, i), member->type.bits / 8),
            member->type);
    map_entry *entry =
        map_insert(owner->memory, &owner->knob_numbers, knob.name, strlen(knob.name));
    if (!entry->number) {
        PUSH(owner->memory, owner->facts.knobs, knob);
        entry->number = owner->facts.knobs.count;
    }
    slot.source = entry->number - 1;
    PUSH(owner->memory, owner->knob_slots, slot);
}

void scene_turn_knob(scene *self, size_t index, const double values[4]) {
    FOR_EACH (slot, self->knob_slots)
        if (slot->source == index)
            slot_write(self->memory, slot, values);
}

// Parts of structs

// Longer arrays would only crowd the sliders out.
enum { MOST_NAMED_ELEMENTS = 16, MOST_KNOBS = 1024 };

typedef struct part_filler {
    const filler *self;
    const char *whole; // the uniform's name
    bool is_shared;
    bool is_incomplete, has_knobs;
} part_filler;

// A part, such as `light.color`, may be given by its name, over the whole from there or further
// down.
static const tree *find_part(const part_filler *parts, const char *name) {
    scene *owner = parts->self->owner;
    const tree *sources[] = {owner->overrides, tree_find(owner->variant, "uniforms"),
                             tree_find(owner->facts.document, "uniforms")};
    const tree *value = NULL;
    for (size_t i = COUNT_OF(sources); i-- > 0;) {
        const tree *given = scene_take(owner, sources[i], name);
        bool is_over_pass = parts->is_shared || i + 1 < COUNT_OF(sources);
        value = given && is_over_pass ? given : tree_find(sources[i], parts->whole) ? NULL : value;
    }
    return value;
}

static const tree *value_of_part(const tree *value, const shale_member *holder, uint32_t index) {
    if (value && value->kind == TREE_MAP)
        return tree_find(value, holder->members[index].name);
    if (value && value->kind == TREE_LIST)
        return index < value->count ? &value->items[index] : NULL;
    return index == 0 ? value : NULL;
}

// Makes a knob of each scalar and vector in a struct or a short array. `value` may be NULL.
static void fill_parts(part_filler *parts, const char *name, char *bytes,
                       const shale_member *member, const tree *value) {
    scene *owner = parts->self->owner;
    if (can_be_knob(member) && (!value || is_plain(value))) {
        const tree *own = name == parts->whole ? NULL : find_part(parts, name);
        if (own)
            write_numeric(parts->self, bytes, member, own);
        bool is_missing = !own && !value;
        parts->is_incomplete |= is_missing && member->used;
        if (member->used && parts->is_shared && (!own || is_plain(own))) {
            add_knob(owner, name, slot_at(parts->self, bytes, member), is_missing);
            parts->has_knobs = true;
        }
    } else if (member->is_array && member->array_size <= MOST_NAMED_ELEMENTS &&
               owner->facts.knobs.count < MOST_KNOBS) {
        for (uint32_t i = 0;
             i < (value ? tree_list(owner->memory, value)->count : member->array_size); i++)
            fill_parts(parts, arena_format(owner->memory, "%s[%u]", name, i),
                       bytes + (size_t)i * member->array_stride, member->members,
                       value ? &value->items[i] : NULL);
    } else if (!member->is_array && !member_is_numeric(member)) {
        for (uint32_t i = 0; i < member->member_count; i++)
            fill_parts(parts, arena_format(owner->memory, "%s.%s", name, member->members[i].name),
                       bytes + member->members[i].offset, &member->members[i],
                       value_of_part(value, member, i));
    } else {
        parts->is_incomplete |= !value && member->used;
    }
}

// Values from elsewhere

static bool fill_from_material(const filler *self, uniform_slot slot) {
    int index = names_find(NAMES_OF(material_values), slot.member->name);
    if (!self->material || index < 0 ||
        !member_has_shape(slot.member, 1, material_values[index].count))
        return false;
    const float *given =
        (const float *)((const char *)self->material + material_values[index].offset);
    double values[4] = {0};
    for (uint32_t i = 0; i < material_values[index].count; i++)
        values[i] = given[i];
    slot_write(self->owner->memory, &slot, values);
    return true;
}

static void complain_unsupplied(const filler *self, const shale_member *member, place where,
                                bool has_knobs) {
    scene *owner = self->owner;
    const char *name = member->name;
    arena *memory = owner->memory;
    // In WebGL, a uniform starts at zero.
    if (owner->request->forgiving || self->shader->is_shadertoy) {
        // A lone shader has no file to give a value in, so there a knob is the normal thing.
        if (!owner->request->forgiving || !scene_is_implied(owner->request) || !has_knobs)
            scene_warn(owner, where, "nothing supplies the uniform '%s', so it starts at 0", name);
        return;
    }
    const tree *given = tree_map(memory, tree_find(owner->facts.document, "uniforms"));
    const char *advice = scene_is_implied(owner->request)
                             ? arena_format(memory, "; add --set %s=VALUE", name)
                             : "; add it to 'uniforms'";
    for (uint32_t i = 0; i < given->count; i++) {
        const tree *key = &given->pairs[i].key;
        if (names_nearest(NAMES(key->text), name))
            advice =
                arena_format(memory, "; is '%s' on line %u meant?", key->text, key->where.line);
    }
    fail_at(memory, where, "the %s shader reads the uniform '%s', which nothing supplies%s",
            stage_key(self->shader->stage), name, advice);
}

static void refuse_misspelt_built_in(arena *memory, const tree *value) {
    const char *near = value->kind == TREE_TEXT && !is_expression(value)
                           ? names_nearest(built_in_names(), value->text)
                           : NULL;
    if (near)
        fail_at(memory, value->where, "there is no built-in uniform '%s'; did you mean '%s'?",
                value->text, near);
}

static void fill_member(const filler *self, const shale_member *member, char *bytes) {
    scene *owner = self->owner;
    uniform_slot slot = slot_at(self, bytes, member);
    place where = place_or_shader(self->pass->node->where, self->shader);
    bool is_shared = true;
    const tree *value = find_value(self, member->name, &is_shared);
    scene_note_uniform(owner, member->name);
    if (!value && (!member->used || fill_from_material(self, slot)))
        return;
    if (!value && !built_in_suits(member))
        value = tree_find(self->shader->defaults, member->name);
    if (value) {
        if (value->kind == TREE_TEXT &&
            slot_take_built_in(owner, self->pass, slot, value->text, value->where))
            return;
        refuse_misspelt_built_in(owner->memory, value);
        write_member(self, bytes, member, value);
    } else if (slot_take_built_in(owner, self->pass, slot, member->name, where) ||
               !is_needed(self, member)) {
        return;
    } else if (!member->name[0]) {
        fail_at(owner->memory, where, "a block without names needs a buffer from 'bind'");
    }
    part_filler parts = {self, member->name, is_shared};
    fill_parts(&parts, member->name, bytes, member, value);
    if (!value && parts.is_incomplete)
        complain_unsupplied(self, member, where, parts.has_knobs);
}

void uniforms_fill(scene *self, scene_pass *pass, const scene_call *call,
                   const scene_shader *shader, const shale_resource *block, char *bytes) {
    filler filling = {self, pass, call->material, shader, block};
    bool is_shared;
    // A ConstantBuffer<T> may be given as a whole, under its own name.
    const tree *uniforms[] = {tree_find(pass->node, "uniforms"),
                              tree_find(self->facts.document, "uniforms")};
    for (size_t i = 0; i < COUNT_OF(uniforms); i++) {
        const tree *whole = tree_find(uniforms[i], block->name);
        if (whole && whole->kind == TREE_MAP &&
            names_find(member_names(&block->block), block->name) < 0) {
            whole = find_value(&filling, block->name, &is_shared);
            write_value(&filling, bytes, &block->block, whole);
            fill_parts(&(part_filler){&filling, block->name, is_shared}, block->name, bytes,
                       &block->block, whole);
            return;
        }
    }
    for (uint32_t i = 0; i < block->block.member_count; i++)
        fill_member(&filling, &block->block.members[i], bytes + block->block.members[i].offset);
}

// Whether the pass or the material gives a value that another draw would not get.
static bool has_own_values(const scene_pass *pass, const scene_call *call,
                           const shale_resource *block) {
    const tree *own = tree_find(pass->node, "uniforms");
    bool has = tree_find(own, block->name) || (own && count_given(own, &block->block));
    for (uint32_t i = 0; call->material && i < block->block.member_count; i++)
        has |= names_find(NAMES_OF(material_values), block->block.members[i].name) >= 0;
    return has;
}

typedef struct shared_block {
    shale_buffer *buffer;
    const scene_pass *first_user, *last_user;
    size_t first_slot, slot_count; // among the first user's
} shared_block;

// Each pass that shares a block writes its built-ins, since the others may not run.
static shale_buffer *share_block(scene *self, scene_pass *pass, shared_block *block) {
    for (size_t i = 0; block->last_user != pass && i < block->slot_count; i++)
        PUSH(self->memory, pass->built_ins,
             block->first_user->built_ins.items[block->first_slot + i]);
    block->last_user = pass;
    return block->buffer;
}

// Draws share a constant buffer unless it holds something of their own. Built-ins are the same in
// passes that have one target and do not repeat.
shale_buffer *uniforms_buffer(scene *self, scene_pass *pass, const scene_call *call,
                              const scene_shader *shader, const shale_resource *block) {
    bool is_own = has_own_values(pass, call, block);
    image_use target = pass_sizing_image(self, pass);
    const uintptr_t constant[] = {(uintptr_t)block, 0, 0},
                    changing[] = {(uintptr_t)block,
                                  pass->repeat > 1 ? (uintptr_t)pass : (uintptr_t)target.image,
                                  target.view.level};
    const map_entry *made = map_find(&self->shared_blocks, constant, sizeof constant);
    made = made ? made : map_find(&self->shared_blocks, changing, sizeof changing);
    if (made && !is_own)
        return share_block(self, pass, made->pointer);

    size_t size = round_up(MAX(block->block.size, 1), sizeof(float[4]));
    char *bytes = NEW_ARRAY(self->memory, char, size);
    shared_block shared = {NULL, pass, pass, pass->built_ins.count};
    uniforms_fill(self, pass, call, shader, block, bytes);
    shared.buffer =
        buffer_wrap(self, block->name[0] ? block->name : block->block_name, bytes, size);
    shared.slot_count = pass->built_ins.count - shared.first_slot;
    if (!is_own)
        map_insert(self->memory, &self->shared_blocks, shared.slot_count ? changing : constant,
                   sizeof constant)
            ->pointer = arena_copy(self->memory, &shared, sizeof shared);
    return shared.buffer;
}
