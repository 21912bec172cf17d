// Direct3D and Vulkan leave it undefined what a shader gets from integers that it reads as floats,
// or the reverse, and likewise for what it writes. In a scene that is a mistake.
#include "harness/scene/loaded.h"

bool format_holds_integers(shale_format format) {
    shale_channel_type type = shale_format_describe(format)->channels[0].type;
    return type == SHALE_CHANNEL_UINT || type == SHALE_CHANNEL_SINT;
}

static void check_format(const scene *self, const scene_pass *pass, const char *what,
                         const char *name, shale_numeric_type type, shale_format format) {
    bool is_integer = type.kind != SHALE_SCALAR_FLOAT;
    if (is_integer != format_holds_integers(format))
        fail_at(
            self->memory, pass->node->where.path ? pass->node->where : (place){self->base},
            "%s '%s' has the format %s, but the shader takes it as %s; change either, or give a "
            "view in another 'format'",
            what, name, shale_format_describe(format)->name, is_integer ? "integers" : "floats");
}

static void check_binding(const scene *self, const scene_pass *pass, const scene_binding *bound) {
    const shale_resource *resource = bound->resource;
    image_use use = {bound->image, bound->binding.view};
    if (shale_resource_heap(resource)) // which only the run can tell
        return;
    if (resource->shape == SHALE_SHAPE_TEXEL_BUFFER)
        check_format(self, pass, "the buffer for", resource->name, resource->texel_type,
                     bound->binding.texel_format);
    else if (use.image && use.view.aspect != SHALE_ASPECT_STENCIL)
        check_format(self, pass, "the image for", resource->name, resource->texel_type,
                     image_use_format(&use));
}

static void check_output(const scene *self, const scene_pass *pass,
                         const shale_stage_variable *output) {
    for (uint32_t i = 0; i < pass->color_count; i++)
        if (i - output->location < output->location_count &&
            (~pass->state.blend.targets[i].disabled_channels & 0xF))
            check_format(self, pass, "the target", pass->colors[i].image->head.name, output->type,
                         image_use_format(&pass->colors[i]));
}

// Whether the input is read is asked last, since that takes longest.
static void check_attributes(const scene *self, const scene_pass *pass,
                             const shale_stage_variable *input) {
    for (uint32_t i = 0; i < pass->state.input.attribute_count; i++) {
        const shale_vertex_attribute *attribute = &pass->state.input.attributes[i];
        if (attribute->location - input->location < input->location_count &&
            format_holds_integers(attribute->format) == (input->type.kind == SHALE_SCALAR_FLOAT) &&
            input_is_read(self->memory, pass->shaders[SHALE_STAGE_VERTEX], input, pass))
            check_format(self, pass, "the attribute",
                         input->semantic[0] ? input->semantic : input->name, input->type,
                         attribute->format);
    }
}

void check_number_types(const scene *self, const scene_pass *pass) {
    FOR_EACH (call, pass->calls)
        FOR_EACH (bound, call->bindings)
            check_binding(self, pass, *bound);
    const scene_shader *vertex = pass->shaders[SHALE_STAGE_VERTEX];
    for (uint32_t i = 0; vertex && i < vertex->reflection->input_count; i++)
        if (!vertex->reflection->inputs[i].is_built_in)
            check_attributes(self, pass, &vertex->reflection->inputs[i]);
    const scene_shader *pixel = pass->shaders[SHALE_STAGE_FRAGMENT];
    for (uint32_t i = 0; pixel && i < pixel->reflection->output_count; i++)
        if (pixel->reflection->outputs[i].used)
            check_output(self, pass, &pixel->reflection->outputs[i]);
}
