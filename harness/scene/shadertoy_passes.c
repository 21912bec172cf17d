// What a pass does for a Shadertoy shader: its channels, its cube map and its keyboard.
#include "harness/scene/shadertoy.h"

static const char *const channel_names[CHANNEL_COUNT] = {"iChannel0", "iChannel1", "iChannel2",
                                                         "iChannel3"};

// A channel's sampler has the type of its image. Mistakes in `bind` are reported when it is bound.
static shale_resource_shape channel_shape(scene *self, const scene_pass *pass, const char *name) {
    const tree *given = tree_find(tree_find(pass->node, "bind"), name);
    const tree *named = given && given->kind == TREE_MAP ? tree_find(given, "image") : given;
    scene_image *image =
        resource_find(&self->images, named && named->kind == TREE_TEXT ? named->text : name);
    if (!image)
        return given ? SHALE_SHAPE_2D : SHALE_SHAPE_NONE;
    return tree_find(given, "layer") ? SHALE_SHAPE_2D : image_find_shape(self, image);
}

void shadertoy_describe_pass(scene *self, const scene_pass *pass, scene_shader *shader) {
    shader->draws_to_screen = pass->colors[0].image == self->output;
    for (int i = 0; i < CHANNEL_COUNT; i++)
        shader->channels[i] = channel_shape(self, pass, channel_names[i]);
}

bool shadertoy_may_draw_cube(const scene_pass *pass) {
    const scene_shader *pixel = pass->shaders[SHALE_STAGE_FRAGMENT];
    const image_use *target = &pass->colors[0];
    return pixel && pixel->language == LANGUAGE_GLSL && !tree_find(pass->node, "mesh") &&
           !tree_find(pass->node, "vertex") && !tree_find(pass->node, "instances") &&
           target->image && target->image->shape == SHALE_SHAPE_CUBE && !target->view.layer_count;
}

static bool is_shadertoy(const scene_pass *pass) {
    return pass->shaders[SHALE_STAGE_FRAGMENT] && pass->shaders[SHALE_STAGE_FRAGMENT]->is_shadertoy;
}

// As on the site, a channel may be plugged in and never read.
static void take_channels(scene *self, const scene_pass *pass) {
    for (int i = 0; i < CHANNEL_COUNT; i++) {
        const tree *given = scene_take(self, tree_find(pass->node, "bind"), channel_names[i]);
        if (given)
            read_image_use(self, given, NAMES(BOUND_IMAGE_KEYS));
        if (tree_find(given, "sampler"))
            resource_require(self, &self->samplers, tree_find(given, "sampler"));
    }
}

void shadertoy_plan_pass(scene *self, scene_pass *pass) {
    if (!is_shadertoy(pass))
        return;
    take_channels(self, pass);
    const scene_shader *pixel = pass->shaders[SHALE_STAGE_FRAGMENT];
    if (!pixel->draws_cube)
        return;
    if (!shadertoy_may_draw_cube(pass))
        fail_at(self->memory, place_or_shader(pass->node->where, pixel),
                "mainCubemap needs a pass of its own whose 'color' is a whole cube");
    pass->instances = CUBE_FACES;
}

// Others may read the same picture as it is stored, and then it is loaded both ways.
static scene_image *turned_picture(scene *self, scene_image *image) {
    if (!image->read_as_stored || image->head.written) {
        image->flip = true;
        return image;
    }
    if (!image->turned) {
        scene_image *turned = image_add(self, image->head.name, image->head.where);
        *turned = *image;
        turned->flip = true;
        image->turned = turned;
    }
    return image->turned;
}

void shadertoy_turn_pictures(scene *self) {
    FOR_EACH (pass, self->passes) {
        for (size_t i = 0; is_shadertoy(pass) && i < pass->calls.count; i++) {
            FOR_EACH (bound, pass->calls.items[i].bindings) {
                scene_image *image = (*bound)->image;
                if (!image || image->files.count == 0 || image->flip_given ||
                    (*bound)->resource->shape != SHALE_SHAPE_2D)
                    continue;
                scene_binding *own = arena_copy(self->memory, *bound, sizeof *own);
                own->image = turned_picture(self, image);
                *bound = own;
            }
        }
    }
}

// The keyboard

void shadertoy_read_keyboard(scene *self, scene_image *image, const tree *node) {
    arena *memory = self->memory;
    tree_check_keys(memory, node, NAMES("type", "held", "sampler"));
    scene_keyboard *keys = NEW(memory, scene_keyboard);
    const tree *held = tree_one_or_list(memory, tree_find(node, "held"));
    for (uint32_t i = 0; i < held->count; i++) {
        int64_t code = tree_integer(memory, &held->items[i], 0, KEY_COUNT - 1);
        keys->held[code] = keys->just_pressed[code] = keys->toggled[code] = UINT8_MAX;
    }
    image->keys = keys;
    image->desc.format = SHALE_FORMAT_R8;
    image->desc.size[0] = KEY_COUNT;
    image->desc.size[1] = sizeof *keys / KEY_COUNT;
    self->facts.uses_keyboard = self->facts.animated = true;
    PUSH(memory, self->keyboards, image);
}

void shadertoy_write_keyboards(scene *self, const scene_moment *moment) {
    FOR_EACH (image, self->keyboards) {
        scene_keyboard keys = *(*image)->keys;
        if (moment->frame > 0)
            memset(keys.just_pressed, 0, sizeof keys.just_pressed);
        for (int code = 0; moment->keyboard && code < KEY_COUNT; code++) {
            keys.held[code] |= moment->keyboard->held[code];
            keys.just_pressed[code] |= moment->keyboard->just_pressed[code];
            keys.toggled[code] ^= moment->keyboard->toggled[code];
        }
        shale_error error;
        require_ok(self->memory, (*image)->head.where,
                   shale_image_write(&(shale_region){(*image)->live}, &keys, sizeof keys, &error),
                   &error);
    }
}
