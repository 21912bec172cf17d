// Checks a pipeline's fixed-function state, so that back ends may index tables with its fields.
#include "runtime/objects.h"

#include <math.h>

typedef struct field {
    const char *name;
    uint32_t value, most;
} field;

#define FIELD_OF(holder, member, most) \
    { #member, (holder)->member, most }

static shale_status check_fields(const field *fields, size_t count, const char *part,
                                 shale_error *error) {
    for (const field *at = fields; at < fields + count; at++)
        if (at->value > at->most)
            return report(error, SHALE_INVALID, "in %s, %s is %u, which is over the limit, %u",
                          part, at->name, at->value, at->most);
    return SHALE_OK;
}

static shale_status check_attribute(const shale_input_state *input, uint32_t index,
                                    shale_error *error) {
    const shale_vertex_attribute *attribute = &input->attributes[index];
    const shale_format_info *format = shale_format_describe(attribute->format);
    if (!format || format->compressed || format->has_depth || format->has_stencil)
        return report(error, SHALE_INVALID,
                      "the attribute at location %u needs an uncompressed color format",
                      attribute->location);
    for (uint32_t i = 0; i < index; i++)
        if (input->attributes[i].location == attribute->location)
            return report(error, SHALE_INVALID, "two attributes are at location %u",
                          attribute->location);
    const field fields[] = {
        FIELD_OF(attribute, location, SHALE_MAX_VERTEX_ATTRIBUTES - 1),
        FIELD_OF(attribute, buffer, SHALE_MAX_VERTEX_BUFFERS - 1),
    };
    shale_status status = check_fields(fields, COUNT_OF(fields), "a vertex attribute", error);
    return status == SHALE_OK ? CHECK_RESERVED(attribute, error) : status;
}

static shale_status check_stencil_face(const shale_stencil_face *face, shale_error *error) {
    const field fields[] = {
        FIELD_OF(face, compare, SHALE_COMPARE_ALWAYS),
        FIELD_OF(face, on_fail, SHALE_STENCIL_OP_COUNT - 1),
        FIELD_OF(face, on_depth_fail, SHALE_STENCIL_OP_COUNT - 1),
        FIELD_OF(face, on_pass, SHALE_STENCIL_OP_COUNT - 1),
    };
    return check_fields(fields, COUNT_OF(fields), "the stencil state", error);
}

static shale_status check_equation(const shale_blend_equation *equation, shale_error *error) {
    const field fields[] = {
        FIELD_OF(equation, source, SHALE_FACTOR_COUNT - 1),
        FIELD_OF(equation, destination, SHALE_FACTOR_COUNT - 1),
        FIELD_OF(equation, op, SHALE_BLEND_OP_COUNT - 1),
    };
    return check_fields(fields, COUNT_OF(fields), "the blend state", error);
}

static bool is_fragment_side(uint32_t pixels) {
    return pixels <= 2 || pixels == 4;
}

shale_status graphics_state_check(const shale_graphics_state *state, shale_error *error) {
    if (!isfinite(state->raster.line_width) || state->raster.line_width < 0)
        return report(error, SHALE_INVALID, "lines cannot be %g wide", state->raster.line_width);
    const shale_shading_rate *rate = &state->shading_rate;
    if (!is_fragment_side(rate->width) || !is_fragment_side(rate->height))
        return report(error, SHALE_INVALID,
                      "a shading rate has 1, 2 or 4 pixels each way, not %u x %u", rate->width,
                      rate->height);
    const field fields[] = {
        FIELD_OF(state, input.topology, SHALE_TOPOLOGY_COUNT - 1),
        FIELD_OF(state, input.patch_points, SHALE_MAX_PATCH_POINTS),
        FIELD_OF(state, input.attribute_count, SHALE_MAX_VERTEX_ATTRIBUTES),
        FIELD_OF(state, raster.cull, SHALE_CULL_BOTH),
        FIELD_OF(state, raster.front, SHALE_FRONT_CLOCKWISE),
        FIELD_OF(state, raster.polygon_mode, SHALE_POLYGON_POINT),
        FIELD_OF(state, conservative, SHALE_CONSERVATIVE_UNDER),
        FIELD_OF(state, shading_rate.with_primitive, SHALE_RATE_MULTIPLY),
        FIELD_OF(state, depth.compare, SHALE_COMPARE_ALWAYS),
    };
    shale_status status = check_fields(fields, COUNT_OF(fields), "the state", error);
    for (uint32_t i = 0; status == SHALE_OK && i < state->input.attribute_count; i++)
        status = check_attribute(&state->input, i, error);
    for (int back = 0; status == SHALE_OK && back < 2; back++)
        status = check_stencil_face(back ? &state->stencil.back : &state->stencil.front, error);
    for (int i = 0; status == SHALE_OK && i < 2 * SHALE_MAX_COLOR_TARGETS; i++) {
        const shale_target_blend *target = &state->blend.targets[i / 2];
        status = check_equation(i % 2 ? &target->alpha : &target->color, error);
    }
    return status == SHALE_OK ? CHECK_RESERVED(state, error) : status;
}
