// Checks on ray queries: rays that Vulkan does not allow, and calls that come out of order.
#include "interp/spirv/lower/rays.h"
#include "interp/debug/instrument/instrumenter.h"

#include <float.h>

static const char *query_name(lowering *state) {
    uint32_t at = spirv_result_of(current_opcode(state)).has_result ? 3 : 1;
    return name_in_quotes(state, name_of_pointer(state, spirv_definition(&state->reader, at)));
}

static void show_operand(lowering *state, draft *next, uint32_t at) {
    const value *shown = lower_value(state, at);
    draft_show(state, next, shown->type, shown->words);
}

static void require(lowering *state, draft *next, ir_value holds) {
    draft_finish_fault(state, next, SHALE_CHECK_RAY_QUERY, ir_unary(state->ir, OP_not, holds));
}

static void check_finite(lowering *state, uint32_t at, const char *what) {
    draft next = draft_start(state, PROBE_FAULT, "the ray's %s, " SHOWN ", is not finite", what);
    show_operand(state, &next, at);
    ir_value holds = constant(state, UINT32_MAX);
    for (uint32_t i = 0; i < 3; i++) {
        ir_value size = with_constant(state, OP_and, lower_value(state, at)->words[i], INT32_MAX);
        holds = ir_binary(state->ir, OP_and, holds,
                          with_constant(state, OP_ule, size, float_bits(FLT_MAX)));
    }
    require(state, &next, holds);
}

static void check_flags(lowering *state) {
    static const uint32_t exclusive[] = {
        RAY_OPAQUE | RAY_NOT_OPAQUE | RAY_CULLS_OPAQUE | RAY_CULLS_NON_OPAQUE,
        RAY_CULLS_BACK | RAY_CULLS_FRONT | RAY_SKIPS_TRIANGLES,
        RAY_SKIPS_TRIANGLES | RAY_SKIPS_BOXES,
    };
    ir_value extra = constant(state, 0);
    for (size_t i = 0; i < COUNT_OF(exclusive); i++) {
        ir_value set =
            with_constant(state, OP_and, lower_query_word(state, RAY_FLAGS), exclusive[i]);
        extra = ir_binary(state->ir, OP_or, extra,
                          ir_binary(state->ir, OP_and, set, with_constant(state, OP_isub, set, 1)));
    }
    draft next =
        draft_start(state, PROBE_FAULT, "the ray's flags, " SHOWN ", contradict each other");
    show_operand(state, &next, FLAGS_AT);
    require(state, &next, with_constant(state, OP_ieq, extra, 0));
}

static void check_ray(lowering *state) {
    for (uint32_t at = FLAGS_AT; at <= T_MAX_AT; at++)
        instrument_decision(state, at, "is part of a ray");
    check_finite(state, ORIGIN_AT, "origin");
    check_finite(state, DIRECTION_AT, "direction");
    check_flags(state);
    ir_value t_min = *lower_value(state, T_MIN_AT)->words;
    draft next =
        draft_start(state, PROBE_FAULT,
                    "the ray runs from " SHOWN " to " SHOWN ", but needs 0 <= TMin <= TMax");
    show_operand(state, &next, T_MIN_AT);
    show_operand(state, &next, T_MAX_AT);
    require(state, &next,
            ir_binary(state->ir, OP_and, ir_binary(state->ir, OP_fle, constant(state, 0), t_min),
                      ir_binary(state->ir, OP_fle, t_min, *lower_value(state, T_MAX_AT)->words)));
}

static void check_candidate(lowering *state, trace_outcome needed, const char *what) {
    draft next = draft_start(state, PROBE_FAULT, "%s commits a %s, but has no such candidate",
                             query_name(state), what);
    require(state, &next, lower_query_has(state, QUERY_CANDIDATE + INTERSECTION_KIND, needed));
}

static void check_generated(lowering *state) {
    draft next = draft_start(state, PROBE_FAULT,
                             "%s commits a hit at " SHOWN ", but what is left of its ray runs "
                             "from " SHOWN " to " SHOWN,
                             query_name(state));
    show_operand(state, &next, 2);
    draft_show_word(state, &next, SHALE_SCALAR_FLOAT, lower_query_word(state, RAY_T_MIN));
    draft_show_word(state, &next, SHALE_SCALAR_FLOAT, lower_query_word(state, RAY_T_MAX));
    require(state, &next, lower_query_admits(state));
}

// Shaders often read a hit before they ask whether there is one, so only a use of it is a finding.
// Direct3D defines the committed t even without a hit.
static void check_intersection(lowering *state, uint32_t hit) {
    uint32_t opcode = current_opcode(state);
    bool is_committed = hit == QUERY_COMMITTED;
    if (is_committed && (opcode == SpvOpRayQueryGetIntersectionTypeKHR ||
                         opcode == SpvOpRayQueryGetIntersectionTKHR))
        return;
    const char *needed = is_committed ? "hit" : "candidate";
    ir_value is_absent = lower_query_has(state, hit + INTERSECTION_KIND, 0);
    if (opcode == SpvOpRayQueryGetIntersectionBarycentricsKHR ||
        opcode == SpvOpRayQueryGetIntersectionFrontFaceKHR) {
        needed = is_committed ? "hit on a triangle" : "candidate triangle";
        is_absent = ir_unary(
            state->ir, OP_not,
            lower_query_has(
                state, hit + INTERSECTION_KIND,
                is_committed
                    ? SpvRayQueryCommittedIntersectionTypeRayQueryCommittedIntersectionTriangleKHR
                    : TRACE_NON_OPAQUE_TRIANGLE));
    }
    draft next = draft_start(state, PROBE_UNDEFINED, "%s is asked about its %s, but has none",
                             query_name(state), needed);
    make_result_undefined(state, &next, SHALE_CHECK_RAY_QUERY, is_absent);
}

// A valid step changes nothing that these checks look at, so they can follow it.
bool instrument_rays(lowering *state) {
    uint32_t opcode = current_opcode(state);
    if (!lower_query(state))
        return opcode == SpvOpLoad && result_type(state)->kind == TYPE_ACCELERATION_STRUCTURE;
    if (opcode == SpvOpRayQueryInitializeKHR) {
        check_ray(state);
    } else if (opcode == SpvOpRayQueryConfirmIntersectionKHR) {
        check_candidate(state, TRACE_NON_OPAQUE_TRIANGLE, "triangle");
    } else if (opcode == SpvOpRayQueryGenerateIntersectionKHR) {
        check_candidate(state, TRACE_BOX, "box");
        check_generated(state);
    } else if (lower_query_intersection(state)) {
        check_intersection(state, lower_query_intersection(state));
    } else if (opcode != SpvOpRayQueryTerminateKHR) {
        draft next =
            draft_start(state, PROBE_FAULT, "%s is used, but was given no ray", query_name(state));
        draft_finish_fault(state, &next, SHALE_CHECK_RAY_QUERY,
                           lower_query_has(state, QUERY_PHASE, QUERY_UNSTARTED));
    }
    return true;
}
