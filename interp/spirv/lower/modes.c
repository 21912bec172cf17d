// Execution modes. One that would change results is honoured or refused, never ignored.
#include "interp/spirv/lower/lowering.h"

static void read_float_control(lowering *state, uint32_t mode) {
    uint32_t bits = operand(&state->reader, 3);
    state->truncated_widths |= mode == SpvExecutionModeRoundingModeRTZ ? bits : 0;
    state->preserves_floats |= mode == SpvExecutionModeDenormPreserve && bits == 32;
    state->flushes_halves |= mode == SpvExecutionModeDenormFlushToZero && bits == 16;
    state->flushes_floats |= mode == SpvExecutionModeDenormFlushToZero && bits == 32;
    state->flushes_doubles |= mode == SpvExecutionModeDenormFlushToZero && bits == 64;
}

static void read_mode(lowering *state) {
    shader_facts *facts = state->facts;
    primitive_modes *primitives = &facts->modes;
    uint32_t mode = state->reader.at[2];
    switch (mode) {
    case SpvExecutionModeInvocations: primitives->invocations = operand(&state->reader, 3); break;
    case SpvExecutionModeOutputVertices:
        primitives->output_vertices = operand(&state->reader, 3);
        break;
    case SpvExecutionModeOutputPrimitivesEXT:
        primitives->output_primitives = operand(&state->reader, 3);
        break;
    case SpvExecutionModeSpacingEqual:
    case SpvExecutionModeSpacingFractionalEven:
    case SpvExecutionModeSpacingFractionalOdd: primitives->spacing = mode; break;
    case SpvExecutionModeVertexOrderCw:
    case SpvExecutionModeVertexOrderCcw: primitives->vertex_order = mode; break;
    case SpvExecutionModePointMode: primitives->point_mode = true; break;
    case SpvExecutionModeInputPoints:
    case SpvExecutionModeInputLines:
    case SpvExecutionModeInputLinesAdjacency:
    case SpvExecutionModeTriangles:
    case SpvExecutionModeInputTrianglesAdjacency:
    case SpvExecutionModeQuads:
    case SpvExecutionModeIsolines: primitives->input = mode; break;
    case SpvExecutionModeOutputPoints:
    case SpvExecutionModeOutputLinesEXT:
    case SpvExecutionModeOutputTrianglesEXT:
    case SpvExecutionModeOutputLineStrip:
    case SpvExecutionModeOutputTriangleStrip: primitives->output = mode; break;
    case SpvExecutionModeEarlyFragmentTests: facts->early_fragment_tests = true; break;
    case SpvExecutionModePostDepthCoverage: facts->post_depth_coverage = true; break;
    // With its fragments in series, the whole shader is a critical section.
    case SpvExecutionModePixelInterlockOrderedEXT:
    case SpvExecutionModePixelInterlockUnorderedEXT:
    case SpvExecutionModeSampleInterlockOrderedEXT:
    case SpvExecutionModeSampleInterlockUnorderedEXT: facts->globally_order_dependent = true; break;
    case SpvExecutionModeDerivativeGroupQuadsNV: facts->derivative_quads = true; break;
    case SPIRV_MODE_MAXIMALLY_RECONVERGES: state->helpers_join_subgroups = true; break;
    case SPIRV_MODE_REQUIRE_FULL_QUADS: facts->uses_quads = true; break;
    case SpvExecutionModeDenormPreserve:
    case SpvExecutionModeDenormFlushToZero:
    case SpvExecutionModeRoundingModeRTZ: read_float_control(state, mode); break;
    case SpvExecutionModePixelCenterInteger:
    case SpvExecutionModeOriginLowerLeft:
        spirv_invalid(&state->reader,
                      "Vulkan allows neither OriginLowerLeft nor PixelCenterInteger");
    // The rest are promises, describe what shale always does, or need a capability that it refuses.
    default: break;
    }
}

static void check_workgroup(lowering *state) {
    const uint32_t *size = state->facts->workgroup_size;
    uint64_t invocations = 1;
    for (int axis = 0; axis < 3; axis++)
        invocations = MIN(invocations * size[axis], UINT32_MAX);
    if (invocations == 0 || invocations > SPIRV_MAX_INVOCATIONS)
        spirv_invalid(&state->reader,
                      "a workgroup of %u x %u x %u is outside the limits of 1 to %d invocations",
                      size[0], size[1], size[2], SPIRV_MAX_INVOCATIONS);
    if (state->facts->derivative_quads && (size[0] % 2 || size[1] % 2))
        spirv_invalid(&state->reader, "DerivativeGroupQuads needs an even width and height");
}

void lower_choose_rounding(lowering *state) {
    const spirv_reader *reader = &state->reader;
    state->truncates = false;
    if (!state->truncated_widths || !spirv_result_of(current_opcode(state)).has_type)
        return;
    const spirv_type *component = spirv_type_operand(reader, 1)->scalar;
    state->truncates =
        component && component->kind == TYPE_FLOAT && (state->truncated_widths & component->bits);
}

void lower_execution_modes(lowering *state) {
    FOR_EACH (mode, state->entry->modes) {
        state->reader.at = *mode;
        read_mode(state);
    }
    state->reader.at = state->entry->instruction;
    check_workgroup(state);
}
