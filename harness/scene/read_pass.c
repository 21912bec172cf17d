// Reads one pass of a scene: its shaders, targets and fixed-function state.
#include "harness/scene/loaded.h"

enum { MOST_STENCIL = 255 };

#define COMMON_KEYS "name", "once", "repeat"
#define SHADER_KEYS "uniforms", "constants", "bind", "defines", "include", "flags", "indirect"

// Targets

static bool is_same_target(const image_use *a, const image_use *b) {
    return a->image == b->image && a->view.level == b->view.level &&
           (!a->view.layer_count || !b->view.layer_count || a->view.layer == b->view.layer);
}

static void read_color_targets(scene *self, const tree *node, scene_pass *pass) {
    arena *memory = self->memory;
    const tree *colors = tree_find(node, "color");
    if (!colors) {
        pass->colors[pass->color_count++].image = self->output;
        return;
    }
    colors = tree_sized_list(memory, colors, 0, SHALE_MAX_COLOR_TARGETS);
    for (uint32_t i = 0; i < colors->count; i++, pass->color_count++) {
        const tree *target = &colors->items[i], *resolve = tree_find(target, "resolve");
        pass->colors[i] =
            read_image_use(self, target, NAMES("image", "mip", "layer", "format", "resolve"));
        if (!pass->colors[i].image)
            tree_require(memory, target, "image");
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (is_same_target(&pass->colors[earlier], &pass->colors[i]))
                fail_at(memory, target->where, "'%s' is already a target of this pass",
                        pass->colors[i].image->head.name);
        if (resolve)
            pass->resolves[i] = (image_use){resource_require(self, &self->images, resolve),
                                            {.format = pass->colors[i].view.format}};
        // What is resolved to `output` must keep its format.
        shale_format *format = &pass->colors[i].image->desc.format;
        if (pass->resolves[i].image == self->output && self->facts.output_widened &&
            *format == SHALE_FORMAT_RGBA8)
            *format = self->output->desc.format;
    }
}

static void read_clear_color(scene *self, const tree *node, const image_use *use,
                             shale_color_target *target) {
    const shale_format_info *format = shale_format_describe(image_use_format(use));
    shale_channel_type channels = format->channels[0].type;
    shale_numeric_type type = {channels == SHALE_CHANNEL_UINT   ? SHALE_SCALAR_UINT
                               : channels == SHALE_CHANNEL_SINT ? SHALE_SCALAR_INT
                                                                : SHALE_SCALAR_FLOAT,
                               32};
    node = tree_sized_list(self->memory, node, format->channel_count, 4);
    target->clear = true;
    for (uint32_t i = 0; i < node->count; i++)
        target->clear_color.u32[i] = (uint32_t)number_bits(self->memory, &node->items[i], type);
}

// One colour for all the targets, or a list with a colour for each.
static void read_clear(scene *self, const tree *clear, scene_pass *pass) {
    if (pass->color_count == 0)
        fail_at(self->memory, clear->where, "this pass has no colour target to clear");
    bool for_each = clear->kind == TREE_LIST && clear->count && clear->items[0].kind == TREE_LIST;
    if (for_each)
        tree_sized_list(self->memory, clear, pass->color_count, pass->color_count);
    for (uint32_t i = 0; i < pass->color_count; i++)
        read_clear_color(self, for_each ? &clear->items[i] : clear, &pass->colors[i],
                         &pass->clears.colors[i]);
}

static scene_image *own_depth(scene *self, const scene_pass *pass) {
    if (!self->own_depth) {
        self->own_depth = image_add(self, "depth", pass->node->where);
        self->own_depth->head.used = true;
        self->own_depth->scale = 1;
        self->own_depth->desc.format = SHALE_FORMAT_D32F;
        self->own_depth->desc.samples = pass->color_count ? pass->colors[0].image->desc.samples : 1;
    }
    return self->own_depth;
}

// Depth and stencil

static void read_depth(scene *self, const tree *node, scene_pass *pass) {
    arena *memory = self->memory;
    pass->depth = read_image_use(
        self, tree_map(memory, node),
        NAMES("test", "write", "clear", "image", "mip", "layer", "bias", "slope_bias", "clamp"));
    if (!pass->depth.image)
        pass->depth.image = own_depth(self, pass);
    if (!shale_format_describe(pass->depth.image->desc.format)->has_depth)
        fail_at(memory, tree_find(node, "image")->where, "'%s' needs a depth format, such as d32f",
                pass->depth.image->head.name);
    pass->state.depth.test = true;
    pass->state.depth.write = tree_bool_or(memory, node, "write", true);
    pass->state.depth.compare = read_compare(self, node, "test", SHALE_COMPARE_LESS);
    pass->state.raster.depth_clamp = tree_bool_or(memory, node, "clamp", false);
    pass->state.raster.depth_bias.constant = (float)tree_number_or(memory, node, "bias", 0);
    pass->state.raster.depth_bias.slope = (float)tree_number_or(memory, node, "slope_bias", 0);
    pass->clears.depth.clear_depth = tree_find(node, "clear");
    pass->clears.depth.depth = (float)tree_number_or(memory, node, "clear", 0);
}

#define STENCIL_FACE_KEYS \
    "test", "reference", "read_mask", "write_mask", "pass", "fail", "depth_fail"

// What `node` leaves out stays as it is in `face`.
static void read_stencil_face(scene *self, const tree *node, shale_stencil_face *face) {
    arena *memory = self->memory;
    name_list operations = NAMES("keep", "zero", "replace", "increment", "decrement", "invert",
                                 "increment_wrap", "decrement_wrap");
    face->compare = read_compare(self, node, "test", face->compare);
    face->on_pass = tree_choice_or(memory, node, "pass", operations, (int)face->on_pass);
    face->on_fail = tree_choice_or(memory, node, "fail", operations, (int)face->on_fail);
    face->on_depth_fail =
        tree_choice_or(memory, node, "depth_fail", operations, (int)face->on_depth_fail);
    face->reference = tree_count_or(memory, node, "reference", 0, MOST_STENCIL, face->reference);
    face->ignored_bits =
        ~tree_count_or(memory, node, "read_mask", 0, MOST_STENCIL, ~face->ignored_bits);
    face->protected_bits =
        ~tree_count_or(memory, node, "write_mask", 0, MOST_STENCIL, ~face->protected_bits);
}

static void read_stencil(scene *self, const tree *node, scene_pass *pass) {
    arena *memory = self->memory;
    tree_check_keys(memory, node, NAMES(STENCIL_FACE_KEYS, "clear", "back"));
    tree_check_keys(memory, tree_find(node, "back"), NAMES(STENCIL_FACE_KEYS));
    if (!pass->depth.image)
        pass->depth.image = own_depth(self, pass);
    if (pass->depth.image == self->own_depth)
        self->own_depth->desc.format = SHALE_FORMAT_D32FS8;
    if (!shale_format_describe(pass->depth.image->desc.format)->has_stencil)
        fail_at(memory, node->where, "'%s' needs a format with stencil, such as d24s8",
                pass->depth.image->head.name);

    shale_stencil_state *stencil = &pass->state.stencil;
    stencil->test = true;
    stencil->front.compare = SHALE_COMPARE_ALWAYS;
    read_stencil_face(self, node, &stencil->front);
    stencil->back = stencil->front;
    read_stencil_face(self, tree_find(node, "back"), &stencil->back);
    pass->clears.depth.clear_stencil = tree_find(node, "clear");
    pass->clears.depth.stencil = tree_count_or(memory, node, "clear", 0, MOST_STENCIL, 0);
}

// Each target has a layer for each view, from its `layer` on.
static void read_views(scene *self, const tree *node, scene_pass *pass) {
    enum { MOST_VIEWS = 32 };
    uint32_t views = (uint32_t)tree_integer(self->memory, node, 1, MOST_VIEWS);
    pass->clears.views = views;
    if (self->own_depth && pass->depth.image == self->own_depth)
        self->own_depth->desc.layers = MAX(self->own_depth->desc.layers, views);
    for (uint32_t i = 0; i <= pass->color_count; i++) {
        image_use *target = i < pass->color_count ? &pass->colors[i] : &pass->depth;
        if (!target->image || target->image->files.count)
            continue;
        if (target->view.layer + views > target->image->desc.layers)
            fail_at(self->memory, node->where,
                    "'%s' has too few layers for %u views; draw to an image with 'layers'",
                    target->image->head.name, views);
        target->view.layer_count = views;
    }
}

// Blending

static const struct {
    const char *name;
    shale_target_blend blend;
} blend_modes[] = {
    {"off", {false}},
    {"alpha",
     {true,
      {SHALE_FACTOR_SRC_ALPHA, SHALE_FACTOR_ONE_MINUS_SRC_ALPHA},
      {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE_MINUS_SRC_ALPHA}}},
    {"add", {true, {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE}, {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE}}},
    {"premultiplied",
     {true,
      {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE_MINUS_SRC_ALPHA},
      {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE_MINUS_SRC_ALPHA}}},
    {"multiply", {true, {SHALE_FACTOR_DST_COLOR}, {SHALE_FACTOR_DST_ALPHA}}},
};

shale_target_blend blend_mode_named(const char *name) {
    return blend_modes[names_find(NAMES_OF(blend_modes), name)].blend;
}

// [source factor, destination factor], with an operation after them unless it is "add".
static shale_blend_equation read_equation(arena *memory, const tree *node) {
    name_list factors =
        NAMES("zero", "one", "src_color", "one_minus_src_color", "dst_color", "one_minus_dst_color",
              "src_alpha", "one_minus_src_alpha", "dst_alpha", "one_minus_dst_alpha",
              "constant_color", "one_minus_constant_color", "constant_alpha",
              "one_minus_constant_alpha", "src_alpha_saturate", "src1_color",
              "one_minus_src1_color", "src1_alpha", "one_minus_src1_alpha");
    name_list operations = NAMES("add", "subtract", "reverse_subtract", "min", "max");
    node = tree_sized_list(memory, node, 2, 3);
    return (shale_blend_equation){
        tree_choice(memory, &node->items[0], factors),
        tree_choice(memory, &node->items[1], factors),
        node->count == 3 ? tree_choice(memory, &node->items[2], operations) : SHALE_BLEND_ADD,
    };
}

static shale_target_blend read_target_blend(arena *memory, const tree *node, float constant[4]) {
    if (node->kind != TREE_MAP)
        return blend_modes[tree_choice(memory, node, NAMES_OF(blend_modes))].blend;
    tree_check_keys(memory, node, NAMES("color", "alpha", "constant"));
    if (tree_find(node, "constant"))
        tree_floats(memory, tree_find(node, "constant"), 4, constant);
    const tree *color = tree_require(memory, node, "color"), *alpha = tree_find(node, "alpha");
    return (shale_target_blend){true, read_equation(memory, color),
                                read_equation(memory, alpha ? alpha : color)};
}

static uint32_t read_disabled_channels(arena *memory, const tree *node) {
    static const char CHANNELS[] = "rgba";
    const char *letters = tree_text(memory, node);
    if (strspn(letters, CHANNELS) != strlen(letters))
        fail_at(memory, node->where, "expected some of the letters rgba, but found '%s'", letters);
    uint32_t disabled = 0;
    for (int i = 0; CHANNELS[i]; i++)
        disabled |= (uint32_t)!strchr(letters, CHANNELS[i]) << i;
    return disabled;
}

static void require_blendable(arena *memory, place where, const image_use *target) {
    shale_format format = image_use_format(target);
    if (format_holds_integers(format))
        fail_at(memory, where, "'%s' cannot be blended into: its format, %s, holds integers",
                target->image->head.name, shale_format_describe(format)->name);
}

static void read_blending(arena *memory, const tree *node, scene_pass *pass) {
    const tree *blend = tree_find(node, "blend"), *channels = tree_find(node, "channels");
    bool for_each = blend && blend->kind == TREE_LIST;
    if (for_each)
        tree_sized_list(memory, blend, pass->color_count, pass->color_count);
    shale_blend_state *state = &pass->state.blend;
    for (uint32_t i = 0; i < MAX(pass->color_count, !for_each); i++) {
        if (blend)
            state->targets[i] =
                read_target_blend(memory, for_each ? &blend->items[i] : blend, state->constant);
        if (blend && state->targets[i].enable && i < pass->color_count)
            require_blendable(memory, blend->where, &pass->colors[i]);
        if (channels)
            state->targets[i].disabled_channels = read_disabled_channels(memory, channels);
    }
}

// Draws

static uint32_t read_fragment_side(arena *memory, const tree *node) {
    int64_t pixels = tree_integer(memory, node, 1, 4);
    if (pixels == 3)
        fail_at(memory, node->where, "a shading rate has 1, 2 or 4 pixels each way, not 3");
    return (uint32_t)pixels;
}

static void read_coverage(arena *memory, const tree *node, shale_graphics_state *state) {
    state->conservative =
        tree_choice_or(memory, node, "conservative", NAMES("none", "over", "under"), 0);
    state->shading_rate.with_primitive = tree_choice_or(
        memory, node, "primitive_rate", NAMES("ignore", "replace", "min", "max", "multiply"), 0);
    const tree *size = tree_find(node, "shading_rate");
    if (size) {
        size = tree_sized_list(memory, size, 2, 2);
        state->shading_rate.width = read_fragment_side(memory, &size->items[0]);
        state->shading_rate.height = read_fragment_side(memory, &size->items[1]);
    }
}

static void read_rasterization(arena *memory, const tree *node, scene_pass *pass) {
    shale_graphics_state *state = &pass->state;
    bool tessellates = tree_find(node, "hull");
    name_list topologies = NAMES("triangles", "triangle_strip", "triangle_fan", "points", "lines",
                                 "line_strip", "lines_adjacency", "line_strip_adjacency",
                                 "triangles_adjacency", "triangle_strip_adjacency", "patches");
    state->input.topology = tree_choice_or(memory, node, "topology", topologies,
                                           tessellates ? SHALE_TOPOLOGY_PATCH_LIST : 0);
    state->input.patch_points =
        tree_count_or(memory, node, "patch_points", 1, SHALE_MAX_PATCH_POINTS, 0);
    state->input.primitive_restart = tree_bool_or(memory, node, "restart", false);
    state->raster.cull = tree_choice_or(memory, node, "cull", NAMES("none", "front", "back"), 0);
    state->raster.front = tree_choice_or(memory, node, "front", NAMES("ccw", "cw"), 0);
    state->raster.polygon_mode =
        tree_choice_or(memory, node, "fill", NAMES("solid", "lines", "points"), 0);
    state->raster.line_width = (float)tree_number_or(memory, node, "line_width", 0);
    state->multisample.alpha_to_coverage = tree_bool_or(memory, node, "alpha_to_coverage", false);
    state->multisample.sample_shading = tree_bool_or(memory, node, "sample_shading", false);
    read_coverage(memory, node, state);

    const tree *viewport = tree_find(node, "viewport"), *scissor = tree_find(node, "scissor");
    if (viewport) {
        float box[4];
        tree_floats(memory, viewport, 4, box);
        if (!(box[2] > 0 && box[3] > 0))
            fail_at(memory, viewport->where, "the width and height must be above 0");
        pass->viewport = (shale_viewport){box[0], box[1], box[2], box[3]};
    }
    if (scissor) {
        uint32_t box[4];
        scissor = tree_sized_list(memory, scissor, 4, 4);
        for (int i = 0; i < 4; i++)
            box[i] = (uint32_t)tree_integer(memory, &scissor->items[i], 0, PICTURE_SIDE_LIMIT);
        pass->scissor = (shale_scissor){true, (int32_t)box[0], (int32_t)box[1], box[2], box[3]};
    }
}

static void load_model(arena *memory, arena *scratch, void *shared, void *subject) {
    (void)shared;
    scene_model *wanted = subject;
    wanted->contents = model_load(memory, scratch, &wanted->request);
}

scene_model *request_model(scene *self, const tree *node) {
    arena *memory = self->memory;
    const tree *file = node;
    if (node->kind == TREE_MAP) {
        tree_check_keys(memory, node, NAMES("file", "animation", "loop"));
        file = tree_require(memory, node, "file");
    }
    model_request request = {file->where, read_path(self, file), tree_find(node, "animation"),
                             tree_bool_or(memory, node, "loop", false)};
    if (self->all_models.count == 0)
        request.camera = tree_find(self->camera_node, "from_model");
    const char *key =
        arena_format(memory, "%s\n%s\n%d", request.path,
                     request.animation ? tree_text(memory, request.animation) : "", request.loops);
    map_entry *entry = map_insert(memory, &self->models, key, strlen(key));
    if (!entry->pointer) {
        entry->pointer = arena_copy(memory, &(scene_model){request}, sizeof(scene_model));
        PUSH(memory, self->all_models, entry->pointer);
        PUSH(memory, self->reading, {load_model, entry->pointer});
        scene_note_file(self, request.path);
    }
    return entry->pointer;
}

static void refuse_together(arena *memory, const tree *node, const char *key, name_list others) {
    for (size_t i = 0; tree_find(node, key) && i < others.count; i++)
        if (tree_find(node, others.first[i]))
            fail_at(memory, tree_find(node, others.first[i])->where,
                    "a pass with '%s' cannot have '%s'", key, others.first[i]);
}

static void check_geometry_source(arena *memory, const tree *node) {
    const tree *task = shader_spec(node, SHALE_STAGE_TASK), *groups = tree_find(node, "groups");
    if (task || groups)
        fail_at(memory, (task ? task : groups)->where, "this needs a 'mesh' that names a shader");
    refuse_together(memory, node, "mesh", NAMES("vertices", "attributes", "indices"));
    refuse_together(memory, node, "indirect", NAMES("vertices", "instances"));
    name_list sources = NAMES("mesh", "vertices", "attributes", "indices", "indirect");
    const tree *source = NULL;
    for (size_t i = 0; i < sources.count && !source; i++)
        source = tree_find(node, sources.first[i]);
    if (tree_find(node, "vertex") && !source)
        fail_at(memory, node->where, "a pass with a vertex shader needs 'mesh' or 'vertices'");
    if (!tree_find(node, "vertex") && source && !tree_find(node, "mesh"))
        fail_at(memory, source->where, "this needs a 'vertex' shader");
    if (!source && !tree_find(node, "pixel") && !tree_find(node, "clear") &&
        !tree_find(node, "depth"))
        fail_at(memory, node->where, "a pass needs 'pixel', 'vertex', 'mesh' or 'compute'");
}

static void read_groups(scene *self, const tree *node, scene_pass *pass) {
    arena *memory = self->memory;
    const tree *items = tree_sized_list(memory, node, 1, 3);
    uint32_t most = shale_device_query(self->device)->limits.workgroups;
    pass->groups[1] = pass->groups[2] = 1;
    for (uint32_t i = 0, axis = 0; i < items->count; i++) {
        const tree *item = &items->items[i];
        if (axis == 3)
            fail_at(memory, item->where, "'groups' has only x, y and z");
        shale_member rest = {"groups", .type = {SHALE_SCALAR_UINT, 32, 3 - axis, 1},
                             .component_stride = sizeof *pass->groups};
        if (is_expression(item))
            axis += slot_take_expression(
                self, pass, (uniform_slot){(char *)&pass->groups[axis], &rest, .expression = item},
                true);
        else
            pass->groups[axis++] = (uint32_t)tree_integer(memory, item, 0, most);
    }
}

static void read_mesh_stages(scene *self, const tree *node, scene_pass *pass) {
    arena *memory = self->memory;
    name_list for_vertices = NAMES("vertex", "hull", "domain", "geometry", "vertices", "instances",
                                   "attributes", "indices", "topology", "patch_points", "restart");
    for (size_t i = 0; i < for_vertices.count; i++)
        if (tree_find(node, for_vertices.first[i]))
            fail_at(memory, tree_find(node, for_vertices.first[i])->where,
                    "a pass with a mesh shader cannot have '%s'", for_vertices.first[i]);
    refuse_together(memory, node, "amplification", NAMES("task"));
    refuse_together(memory, node, "groups", NAMES("indirect"));
    if (!pass->indirect)
        read_groups(self, tree_require(memory, node, "groups"), pass);
}

static void read_draw(scene *self, const tree *node, scene_pass *pass) {
    arena *memory = self->memory;
    tree_check_keys(memory, node,
                    NAMES("vertex", "hull", "domain", "geometry", "pixel", "compute", "mesh",
                          "amplification", "task", "groups", "vertices", "instances", "attributes",
                          "indices", "topology", "patch_points", "restart", "color", "clear",
                          "depth", "stencil", "cull", "front", "fill", "line_width", "blend",
                          "channels", "viewport", "scissor", "alpha_to_coverage", "sample_shading",
                          "conservative", "shading_rate", "primitive_rate", "views", SHADER_KEYS,
                          COMMON_KEYS));
    bool has_mesh_shader = shader_spec(node, SHALE_STAGE_MESH);
    if (has_mesh_shader)
        read_mesh_stages(self, node, pass);
    else
        check_geometry_source(memory, node);
    read_color_targets(self, node, pass);
    if (tree_find(node, "clear"))
        read_clear(self, tree_find(node, "clear"), pass);
    if (tree_find(node, "depth"))
        read_depth(self, tree_find(node, "depth"), pass);
    if (tree_find(node, "stencil"))
        read_stencil(self, tree_find(node, "stencil"), pass);
    if (tree_find(node, "views"))
        read_views(self, tree_find(node, "views"), pass);
    read_blending(memory, node, pass);
    read_rasterization(memory, node, pass);
    pass->instances = tree_count_or(memory, node, "instances", 1, UINT32_MAX, 1);
    if (tree_find(node, "mesh") && !has_mesh_shader)
        pass->model = request_model(self, tree_find(node, "mesh"));

    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++)
        if (shader_spec(node, stage))
            pass->shaders[stage] = shader_request(self, pass, stage);
    if (pass->shaders[SHALE_STAGE_VERTEX] || has_mesh_shader)
        return;
    if (pass->model && pass->color_count && !pass->shaders[SHALE_STAGE_FRAGMENT])
        pass->shaders[SHALE_STAGE_FRAGMENT] = shader_request(self, pass, SHALE_STAGE_FRAGMENT);
    // A pass with nothing to draw only clears.
    if (pass->model || pass->shaders[SHALE_STAGE_FRAGMENT])
        pass->shaders[SHALE_STAGE_VERTEX] = shader_request(self, pass, SHALE_STAGE_VERTEX);
}

// The other kinds

static void read_indirect(scene *self, const tree *node, scene_pass *pass) {
    arena *memory = self->memory;
    if (node->kind == TREE_MAP) {
        tree_check_keys(memory, node,
                        tree_find(pass->node, "compute")
                            ? NAMES("buffer", "offset")
                            : NAMES("buffer", "offset", "count", "stride"));
        pass->indirect_offset = tree_count_or(memory, node, "offset", 0, INT32_MAX, 0);
        pass->indirect_count = tree_count_or(memory, node, "count", 1, INT32_MAX, 0);
        pass->indirect_stride = tree_count_or(memory, node, "stride", 1, INT32_MAX, 0);
        node = tree_require(memory, node, "buffer");
    }
    pass->indirect = resource_require(self, &self->buffers, node);
}

static void read_compute(scene *self, const tree *node, scene_pass *pass) {
    arena *memory = self->memory;
    tree_check_keys(memory, node, NAMES("compute", "groups", "over", SHADER_KEYS, COMMON_KEYS));
    refuse_together(memory, node, "groups", NAMES("over", "indirect"));
    refuse_together(memory, node, "over", NAMES("indirect"));
    if (tree_find(node, "over")) {
        pass->threads_over = resource_require(self, &self->images, tree_find(node, "over"));
    } else if (!tree_find(node, "indirect")) {
        read_groups(self, tree_require(memory, node, "groups"), pass);
    }
    pass->shaders[SHALE_STAGE_COMPUTE] = shader_request(self, pass, SHALE_STAGE_COMPUTE);
}

static image_use read_copied(scene *self, const tree *node, const char *key) {
    const tree *named = tree_require(self->memory, node, key);
    if (named->kind == TREE_MAP)
        tree_require(self->memory, named, "image");
    return read_image_use(self, named, NAMES("image", "mip", "layer"));
}

void read_pass(scene *self, const tree *node, scene_pass *pass) {
    arena *memory = self->memory;
    pass->node = node = tree_map(memory, node);
    const tree *name = tree_find(node, "name"), *indirect = tree_find(node, "indirect");
    pass->label =
        name ? tree_text(memory, name) : arena_format(memory, "pass %zu", self->passes.count);
    PUSH(memory, self->facts.passes, pass->label);
    pass->once = tree_bool_or(memory, node, "once", false);
    pass->repeat = tree_count_or(memory, node, "repeat", 1, REPEAT_LIMIT, 1);
    if (indirect)
        read_indirect(self, indirect, pass);

    if (tree_find(node, "compute")) {
        pass->kind = PASS_COMPUTE;
        read_compute(self, node, pass);
    } else if (tree_find(node, "mips")) {
        pass->kind = PASS_MIPS;
        tree_check_keys(memory, node, NAMES("mips", COMMON_KEYS));
        pass->to.image = resource_require(self, &self->images, tree_find(node, "mips"));
    } else if (tree_find(node, "copy")) {
        pass->kind = PASS_COPY;
        tree_check_keys(memory, node, NAMES("copy", "to", COMMON_KEYS));
        pass->from = read_copied(self, node, "copy");
        pass->to = read_copied(self, node, "to");
    } else if (tree_find(node, "zero")) {
        pass->kind = PASS_ZERO;
        tree_check_keys(memory, node, NAMES("zero", COMMON_KEYS));
        pass->zeroed = resource_require(self, &self->buffers, tree_find(node, "zero"));
    } else {
        read_draw(self, node, pass);
    }
}
