// What pixel shaders have of their own: helper lanes, discarding, derivatives and interpolation.
#include "interp/spirv/lower/copies.h"
#include "interp/spirv/lower/numbers.h"
#include "interp/spirv/lower/stage.h"

enum { SUBPIXELS = 256, SAMPLE_GRID = 16 };

// Helper lanes may end here, if it turns out that no lane is read after so many `crossings`.
typedef struct helper_exit {
    ir_value is_open; // a constant
    uint32_t crossings;
} helper_exit;

static void require_fragment_stage(const lowering *state) {
    if (state->entry->stage != SHALE_STAGE_FRAGMENT)
        spirv_invalid(&state->reader, "only a fragment shader may use it");
}

void lower_begin_fragment(lowering *state) {
    state->helper = ir_declare(state->ir, 1);
    state->discarded = ir_declare(state->ir, 1);
    ir_value is_helper = built_in_input(state, SpvBuiltInHelperInvocation, 0);
    ir_set(state->ir, state->helper, 0, 0, is_helper);
    if (!state->entry->crosses_lanes)
        return;
    ir_value covered =
        ir_binary(state->ir, OP_and, ir_active(state->ir), ir_unary(state->ir, OP_not, is_helper));
    state->covered_in_quad = ir_ballot(state->ir, covered, QUAD_LANES).low;
    state->started_in_quad = ir_ballot(state->ir, ir_active(state->ir), QUAD_LANES).low;
}

void lower_end_fragment(lowering *state) {
    FOR_EACH (way_out, state->helper_exits)
        if (way_out->crossings == state->crossings)
            ir_change_constant(state->ir, way_out->is_open, UINT32_MAX);
    if (state->discards)
        ir_output(state->ir, (port){PORT_SYSTEM, .id = SYSTEM_DISCARDED},
                  ir_get(state->ir, state->discarded, 0, 0));
}

void lower_begin_effect(lowering *state) {
    state->facts->writes_memory = true;
    lower_survey_effect(state);
    if (state->helper)
        ir_if(state->ir, ir_unary(state->ir, OP_not, ir_get(state->ir, state->helper, 0, 0)));
}

void lower_end_effect(lowering *state) {
    if (state->helper)
        ir_end(state->ir);
}

static void discard(lowering *state) {
    require_fragment_stage(state);
    state->discards = true;
    ir_set(state->ir, state->discarded, 0, 0, constant(state, UINT32_MAX));
}

void lower_kill(lowering *state) {
    discard(state);
    ir_exit(state->ir, state->invocation);
}

static void end_lanes(lowering *state, ir_value mask) {
    ir_if(state->ir, mask);
    ir_exit(state->ir, state->invocation);
    ir_end(state->ir);
}

// Whether the mask has every lane of its quad whose bit is in `lanes`.
static ir_value holds_lanes(lowering *state, ir_value mask, ir_value lanes) {
    ir_value in_mask = ir_ballot(state->ir, mask, QUAD_LANES).low;
    return ir_binary(state->ir, OP_ieq, ir_binary(state->ir, OP_and, in_mask, lanes), lanes);
}

// If lanes read each other's values, a quad ends only as a whole: helper lanes that were left
// behind could not learn that nothing needs them.
static void demote(lowering *state) {
    discard(state);
    state->demotes = true;
    ir_set(state->ir, state->helper, 0, 0, constant(state, UINT32_MAX));
    end_lanes(state, state->started_in_quad
                         ? holds_lanes(state, ir_active(state->ir), state->started_in_quad)
                         : constant(state, UINT32_MAX));
}

// A helper lane that waits in a loop for a store or an atomic of its own would never end. It can
// end once no lane will read it again, or once the covered lanes of its quad have all demoted. Only
// a loop after or around such an effect pays for these tests.
void lower_end_iteration(lowering *state) {
    if (!state->covered_in_quad || !state->facts->writes_memory)
        return;
    ir_value is_helper = ir_get(state->ir, state->helper, 0, 0);
    helper_exit way_out = {constant(state, 0), state->crossings_before_loops};
    PUSH(state->reader.memory, state->helper_exits, way_out);
    if (state->crossings == way_out.crossings)
        end_lanes(state, ir_binary(state->ir, OP_and, is_helper, way_out.is_open));
    if (!state->demotes)
        return;
    ir_value helpers = ir_binary(state->ir, OP_and, ir_active(state->ir), is_helper);
    end_lanes(state, holds_lanes(state, helpers, state->covered_in_quad));
}

void lower_use_quads(lowering *state) {
    if (state->entry->stage != SHALE_STAGE_FRAGMENT && !has_workgroups(state->entry->stage))
        spirv_invalid(&state->reader, "only fragment and compute shaders have derivatives");
    state->facts->uses_quads = true;
    state->crossings++;
}

static scalar derivative(lowering *state, const arguments *in) {
    lower_use_quads(state);
    return lower_binary(state, in->row->op, in->x, narrow(ir_active(state->ir)));
}

// The row's operation is the derivative in x.
static scalar width(lowering *state, const arguments *in) {
    scalar by_x = lower_unary(state, OP_fabs, derivative(state, in));
    ir_op in_y = in->row->op == OP_ddx_fine ? OP_ddy_fine : OP_ddy_coarse;
    scalar by_y = lower_binary(state, in_y, in->x, narrow(ir_active(state->ir)));
    return add(state, by_x, lower_unary(state, OP_fabs, by_y));
}

bool lower_fragment(lowering *state) {
    // In the order of their opcodes: plain, fine, coarse.
    static const elementwise derivatives[] = {
        {1, FLOATS, FLOATS, OP_ddx_coarse, .formula = derivative},
        {1, FLOATS, FLOATS, OP_ddy_coarse, .formula = derivative},
        {1, FLOATS, FLOATS, OP_ddx_coarse, .formula = width},
        {1, FLOATS, FLOATS, OP_ddx_fine, .formula = derivative},
        {1, FLOATS, FLOATS, OP_ddy_fine, .formula = derivative},
        {1, FLOATS, FLOATS, OP_ddx_fine, .formula = width},
        {1, FLOATS, FLOATS, OP_ddx_coarse, .formula = derivative},
        {1, FLOATS, FLOATS, OP_ddy_coarse, .formula = derivative},
        {1, FLOATS, FLOATS, OP_ddx_coarse, .formula = width},
    };
    switch (current_opcode(state)) {
    case SpvOpDemoteToHelperInvocation: demote(state); return true;
    case SpvOpBeginInvocationInterlockEXT: // the execution mode has done the work
    case SpvOpEndInvocationInterlockEXT:
        require_fragment_stage(state);
        state->is_interlocked = current_opcode(state) == SpvOpBeginInvocationInterlockEXT;
        return true;
    case SpvOpIsHelperInvocationEXT: {
        require_fragment_stage(state);
        scalar is_helper = narrow(ir_get(state->ir, state->helper, 0, 0));
        lower_define_numbers(state, &is_helper, 1, BOOLS);
        return true;
    }
    default:
        return lower_elementwise(state, derivatives, COUNT_OF(derivatives),
                                 current_opcode(state) - SpvOpDPdx, 3);
    }
}

// The weights of corners 1 and 2, by kind of interpolation.
typedef struct corner_weights {
    scalar of[FLAT][2];
} corner_weights;

static scalar plane(lowering *state, plane_word word) {
    return narrow(system_input(state, SYSTEM_PLANES, word));
}

// `by_x` is followed by the same plane's slope in y.
static scalar along_plane(lowering *state, scalar base, plane_word by_x, const scalar offset[2]) {
    scalar in_x = multiply(state, plane(state, by_x), offset[0]);
    return add(state, base, add(state, in_x, multiply(state, plane(state, by_x + 1), offset[1])));
}

// `offset` is from the pixel's centre, in pixels.
static corner_weights weights_at(lowering *state, scalar offset[2]) {
    for (uint32_t axis = 0; axis < 2; axis++) {
        scalar scaled = multiply(state, offset[axis], lower_float(state, offset[axis], SUBPIXELS));
        offset[axis] = add(state, plane(state, PLANE_CENTER_DX + axis), scaled);
    }
    scalar q = along_plane(state, plane(state, PLANE_Q0), PLANE_Q_BY_X, offset);
    scalar w = divide(state, lower_float(state, q, 1), q);
    corner_weights weights;
    for (uint32_t i = 0; i < 2; i++) {
        scalar linear =
            along_plane(state, lower_float(state, q, 0), i ? PLANE_B2_BY_X : PLANE_B1_BY_X, offset);
        weights.of[NO_PERSPECTIVE][i] = linear;
        weights.of[PERSPECTIVE][i] =
            multiply(state, multiply(state, linear, plane(state, PLANE_Q1 + i)), w);
    }
    return weights;
}

static void sample_offset(lowering *state, ir_value sample, scalar offset[2]) {
    ir_value word = constant(state, 0), word_index = with_constant(state, OP_ushr, sample, 2);
    for (uint32_t i = 0; i < 4; i++) {
        ir_value is_this = with_constant(state, OP_ieq, word_index, i);
        word = ir_select(state->ir, is_this, system_input(state, SYSTEM_SAMPLE_POSITIONS, i), word);
    }
    ir_value byte = ir_binary(state->ir, OP_ushr, word, with_constant(state, OP_shl, sample, 3));
    for (uint32_t axis = 0; axis < 2; axis++) {
        ir_value place = with_constant(state, OP_and, with_constant(state, OP_ushr, byte, 4 * axis),
                                       SAMPLE_GRID - 1);
        scalar steps = lower_unary(state, OP_i2f,
                                   narrow(with_constant(state, OP_isub, place, SAMPLE_GRID / 2)));
        offset[axis] = multiply(state, steps, lower_float(state, steps, 1.0 / SAMPLE_GRID));
    }
}

// With no weights, at the centroid.
static ir_value interpolated(lowering *state, port input, const corner_weights *weights) {
    if (!lower_is_varying(input) || input.interpolation == FLAT)
        return ir_input(state->ir, input);
    input.sample_point = weights ? AT_CORNER : AT_CENTROID;
    scalar first = narrow(ir_input(state->ir, input)), sum = first;
    for (uint32_t i = 0; weights && i < 2; i++) {
        input.sample_point++;
        scalar rise = subtract(state, narrow(ir_input(state->ir, input)), first);
        sum = add(state, sum, multiply(state, weights->of[input.interpolation][i], rise));
    }
    return sum.low;
}

// The pointer may have a dynamic index, so it is made to point into a copy of the whole input.
static void interpolate(lowering *state, const corner_weights *weights) {
    pointer source = *lower_pointer(state, FIRST_GLSL_ARGUMENT);
    if (source.storage != SpvStorageClassInput || !source.stage_variable)
        spirv_invalid(&state->reader, "the pointer must be to an input");
    lower_expect_type(state, source.type, result_type(state));
    uint32_t count = (uint32_t)source.stage_variable->words.count;
    spirv_spend(&state->reader, count);
    source.variable = ir_declare(state->ir, count);
    for (uint32_t i = 0; i < count; i++) {
        const stage_word *word = &source.stage_variable->words.items[i];
        ir_set(state->ir, source.variable, i, 0,
               lower_from_port(state, word->scalar, interpolated(state, word->port, weights)));
    }
    lower_define_words(state, lower_load(state, &source));
}

bool lower_glsl_interpolation(lowering *state, uint32_t instruction) {
    if (instruction < GLSLstd450InterpolateAtCentroid ||
        instruction > GLSLstd450InterpolateAtOffset)
        return false;
    require_fragment_stage(state);
    if (instruction == GLSLstd450InterpolateAtCentroid) {
        interpolate(state, NULL);
        return true;
    }
    numbers offset;
    if (instruction == GLSLstd450InterpolateAtOffset)
        offset = lower_read_vector(state, FIRST_GLSL_ARGUMENT + 1, FLOATS, 2);
    else
        sample_offset(state, lower_read_index(state, FIRST_GLSL_ARGUMENT + 1, SIGNED), offset.at);
    corner_weights weights = weights_at(state, offset.at);
    interpolate(state, &weights);
    return true;
}
