// The instructions of SPV_KHR_ray_query. Only proceeding is a call; the rest move words.
#include "interp/spirv/lower/rays.h"
#include "bvh/layout.h"
#include "interp/ir/code.h"
#include "interp/spirv/lower/numbers.h"

// Where the words of a query's property are.
typedef enum property_source {
    IN_RAY,
    IN_HIT,
    IN_INSTANCE,
    RAY_IN_INSTANCE, // the ray's words, taken to the instance's space
} property_source;

typedef struct property {
    uint32_t opcode;
    property_source source;
    uint32_t word, count;
} property;

#define INSTANCE_WORD(field) (offsetof(bvh_placed_instance, field) / WORD_BYTES)
#define OF_HIT(name) SpvOpRayQueryGetIntersection##name##KHR

static const property properties[] = {
    {SpvOpRayQueryGetRayTMinKHR, IN_RAY, RAY_T_MIN, 1},
    {SpvOpRayQueryGetRayFlagsKHR, IN_RAY, RAY_FLAGS, 1},
    {SpvOpRayQueryGetWorldRayOriginKHR, IN_RAY, RAY_ORIGIN, 3},
    {SpvOpRayQueryGetWorldRayDirectionKHR, IN_RAY, RAY_DIRECTION, 3},
    {OF_HIT(Type), IN_HIT, INTERSECTION_KIND, 1},
    {OF_HIT(T), IN_HIT, HIT_T, 1},
    {OF_HIT(InstanceId), IN_HIT, HIT_INSTANCE, 1},
    {OF_HIT(GeometryIndex), IN_HIT, HIT_GEOMETRY, 1},
    {OF_HIT(PrimitiveIndex), IN_HIT, HIT_PRIMITIVE, 1},
    {OF_HIT(Barycentrics), IN_HIT, HIT_U, 2},
    {OF_HIT(FrontFace), IN_HIT, HIT_IS_FRONT, 1},
    {OF_HIT(CandidateAABBOpaque), IN_HIT, HIT_IS_OPAQUE, 1},
    {OF_HIT(InstanceCustomIndex), IN_INSTANCE, INSTANCE_WORD(id), 1},
    {OF_HIT(InstanceShaderBindingTableRecordOffset), IN_INSTANCE, INSTANCE_WORD(record_offset), 1},
    {OF_HIT(ObjectToWorld), IN_INSTANCE, INSTANCE_WORD(to_world), 12},
    {OF_HIT(WorldToObject), IN_INSTANCE, INSTANCE_WORD(to_object), 12},
    {OF_HIT(ObjectRayOrigin), RAY_IN_INSTANCE, RAY_ORIGIN, 3},
    {OF_HIT(ObjectRayDirection), RAY_IN_INSTANCE, RAY_DIRECTION, 3},
};

static const property *current_property(const lowering *state) {
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        if (properties[i].opcode == current_opcode(state))
            return &properties[i];
    return NULL;
}

const pointer *lower_query(lowering *state) {
    uint32_t opcode = current_opcode(state);
    bool is_step = opcode >= SpvOpRayQueryInitializeKHR && opcode <= SpvOpRayQueryProceedKHR;
    if (!is_step && !current_property(state))
        return NULL;
    const pointer *query = lower_pointer(state, spirv_result_of(opcode).has_result ? 3 : 1);
    if (query->space != SPACE_VARIABLE || query->type->kind != TYPE_RAY_QUERY)
        spirv_invalid(&state->reader, "the pointer must be to a ray query");
    return query;
}

ir_value lower_query_word(lowering *state, uint32_t word) {
    const pointer *query = lower_query(state);
    return ir_get(state->ir, query->variable, query->offset + word, query->dynamic);
}

ir_value lower_query_has(lowering *state, uint32_t word, uint32_t wanted) {
    return with_constant(state, OP_ieq, lower_query_word(state, word), wanted);
}

static void set_word(lowering *state, uint32_t word, ir_value to) {
    const pointer *query = lower_query(state);
    ir_set(state->ir, query->variable, query->offset + word, query->dynamic, to);
}

static void set_constant(lowering *state, uint32_t word, uint32_t bits) {
    set_word(state, word, constant(state, bits));
}

static const ir_value *operand_words(lowering *state, uint32_t at, reading how, uint32_t count) {
    if (lower_read_vector(state, at, how, count).type->scalar->bits != 32)
        spirv_invalid(&state->reader, "%%%u must have 32 bits", state->reader.at[at]);
    return lower_value(state, at)->words;
}

static void initialize(lowering *state) {
    static const struct {
        uint32_t at, word, count;
        reading how;
    } parts[] = {
        {FLAGS_AT, RAY_FLAGS, 1, UNSIGNED},       {MASK_AT, RAY_MASK, 1, UNSIGNED},
        {ORIGIN_AT, RAY_ORIGIN, 3, FLOATS},       {T_MIN_AT, RAY_T_MIN, 1, FLOATS},
        {DIRECTION_AT, RAY_DIRECTION, 3, FLOATS}, {T_MAX_AT, RAY_T_MAX, 1, FLOATS},
    };
    const value *structure = lower_value(state, STRUCTURE_AT);
    if (structure->type->kind != TYPE_ACCELERATION_STRUCTURE)
        spirv_invalid(&state->reader, "%%%u must be an acceleration structure",
                      state->reader.at[STRUCTURE_AT]);
    ir_value words[QUERY_WORDS] = {structure->words[0], structure->words[1]};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        memcpy(words + parts[i].word,
               operand_words(state, parts[i].at, parts[i].how, parts[i].count),
               parts[i].count * sizeof *words);
    words[RAY_AFTER + HIT_T] = constant(state, float_bits(-1));
    words[QUERY_PHASE] = constant(state, QUERY_SEARCHING);
    words[QUERY_COMMITTED + HIT_T] = words[RAY_T_MAX];
    for (uint32_t i = 0; i < QUERY_WORDS; i++)
        set_word(state, i, words[i] ? words[i] : constant(state, 0));
}

static void commit_candidate(lowering *state, SpvRayQueryCommittedIntersectionType kind) {
    for (uint32_t i = 0; i < HIT_WORDS; i++)
        set_word(state, QUERY_COMMITTED + i, lower_query_word(state, QUERY_CANDIDATE + i));
    set_constant(state, QUERY_COMMITTED + INTERSECTION_KIND, kind);
}

// Intersections come nearest first, so nothing after a triangle could replace it.
static void commit_triangle_if(lowering *state, ir_value condition) {
    ir_if(state->ir, condition);
    commit_candidate(state,
                     SpvRayQueryCommittedIntersectionTypeRayQueryCommittedIntersectionTriangleKHR);
    set_constant(state, QUERY_PHASE, QUERY_ENDED);
    ir_end(state->ir);
}

static uint32_t allocations(lowering *state) {
    return ir_binding(state->ir, (binding_point){BINDING_ALLOCATIONS});
}

static void search_on(lowering *state) {
    ir_value operands[1 + RAY_WORDS] = {ir_active(state->ir)};
    for (uint32_t i = 0; i < RAY_WORDS; i++)
        operands[1 + i] = lower_query_word(state, i);
    ir_head head = {IR_TRACE, .binding = allocations(state)};
    ir_value results =
        ir_first_result(ir_emit(state->ir, head, operands, COUNT_OF(operands)), head);
    for (uint32_t i = 0; i < HIT_KEY_WORDS; i++)
        set_word(state, RAY_AFTER + i, results + TRACE_AFTER + i);
    for (uint32_t i = 0; i < HIT_WORDS; i++)
        set_word(state, QUERY_CANDIDATE + i, results + TRACE_HIT + i);
    ir_value outcome = results + TRACE_OUTCOME;
    commit_triangle_if(state, with_constant(state, OP_ieq, outcome, TRACE_OPAQUE_TRIANGLE));
    ir_if(state->ir, with_constant(state, OP_ult, outcome, TRACE_NON_OPAQUE_TRIANGLE));
    set_constant(state, QUERY_PHASE, QUERY_ENDED);
    ir_else(state->ir);
    set_word(state, QUERY_CANDIDATE + INTERSECTION_KIND, outcome);
    ir_end(state->ir);
}

static void proceed(lowering *state) {
    set_constant(state, QUERY_CANDIDATE + INTERSECTION_KIND, TRACE_MISS);
    ir_if(state->ir, lower_query_has(state, QUERY_PHASE, QUERY_SEARCHING));
    search_on(state);
    ir_end(state->ir);
    scalar has_candidate = narrow(lower_query_has(state, QUERY_PHASE, QUERY_SEARCHING));
    lower_define_numbers(state, &has_candidate, 1, BOOLS);
}

ir_value lower_query_admits(lowering *state) {
    ir_value t = *operand_words(state, 2, FLOATS, 1);
    return ir_binary(state->ir, OP_and,
                     ir_binary(state->ir, OP_fle, lower_query_word(state, RAY_T_MIN), t),
                     ir_binary(state->ir, OP_fle, t, lower_query_word(state, RAY_T_MAX)));
}

static void generate(lowering *state) {
    ir_value t = *operand_words(state, 2, FLOATS, 1);
    ir_if(state->ir,
          ir_binary(state->ir, OP_and, lower_query_admits(state),
                    lower_query_has(state, QUERY_CANDIDATE + INTERSECTION_KIND, TRACE_BOX)));
    commit_candidate(state,
                     SpvRayQueryCommittedIntersectionTypeRayQueryCommittedIntersectionGeneratedKHR);
    set_word(state, QUERY_COMMITTED + HIT_T, t);
    set_word(state, RAY_T_MAX, t);
    ir_value ends = with_constant(state, OP_and, lower_query_word(state, RAY_FLAGS),
                                  SpvRayFlagsTerminateOnFirstHitKHRMask);
    ir_if(state->ir, with_constant(state, OP_ine, ends, 0));
    set_constant(state, QUERY_PHASE, QUERY_ENDED);
    ir_end(state->ir);
    ir_end(state->ir);
}

uint32_t lower_query_intersection(lowering *state) {
    const property *asked = current_property(state);
    if (!asked || asked->source == IN_RAY)
        return 0;
    return asked->opcode != OF_HIT(CandidateAABBOpaque) && spirv_integer_operand(&state->reader, 4)
               ? QUERY_COMMITTED
               : QUERY_CANDIDATE;
}

// Without an intersection, they are zeros.
static void load_instance(lowering *state, uint32_t first, uint32_t count, ir_value *words) {
    uint32_t hit = lower_query_intersection(state);
    ir_value start =
        ir_binary(state->ir, OP_iadd, lower_query_word(state, RAY_STRUCTURE),
                  with_constant(state, OP_imul, lower_query_word(state, hit + HIT_INSTANCE),
                                sizeof(bvh_placed_instance)));
    ir_address place = {{allocations(state), lower_query_word(state, RAY_STRUCTURE + 1)},
                        sizeof(bvh_header) + first * WORD_BYTES,
                        ir_select(state->ir, lower_query_has(state, hit + INTERSECTION_KIND, 0),
                                  constant(state, OUTSIDE), start)};
    for (uint32_t i = 0; i < count; i++, place.offset += WORD_BYTES)
        words[i] = ir_load(state->ir, place, WORD_BYTES, true);
}

static void take_to_instance(lowering *state, uint32_t first, ir_value *words) {
    ir_value columns[4 * 3];
    load_instance(state, INSTANCE_WORD(to_object), COUNT_OF(columns), columns);
    for (uint32_t row = 0; row < 3; row++) {
        for (uint32_t c = 0; c < 3; c++) {
            ir_value term = ir_binary(state->ir, OP_fmul, columns[3 * c + row],
                                      lower_query_word(state, first + c));
            words[row] = c ? ir_binary(state->ir, OP_fadd, words[row], term) : term;
        }
        if (first == RAY_ORIGIN)
            words[row] = ir_binary(state->ir, OP_fadd, words[row], columns[3 * 3 + row]);
    }
}

static void get_property(lowering *state, const property *asked) {
    const spirv_type *type = result_type(state);
    bool is_bool =
        asked->source == IN_HIT && (asked->word == HIT_IS_FRONT || asked->word == HIT_IS_OPAQUE);
    if (!type->scalar || type->scalar->bits != 32 || type->words != asked->count ||
        (type->kind == TYPE_BOOL) != is_bool)
        spirv_invalid(&state->reader, "the result has the wrong type");
    ir_value *words = lower_new_words(state, type);
    uint32_t hit = lower_query_intersection(state);
    if (asked->source == IN_INSTANCE)
        load_instance(state, asked->word, asked->count, words);
    else if (asked->source == RAY_IN_INSTANCE)
        take_to_instance(state, asked->word, words);
    else
        for (uint32_t i = 0; i < asked->count; i++)
            words[i] = lower_query_word(state, hit + asked->word + i);
    if (asked->opcode == OF_HIT(Type) && hit == QUERY_CANDIDATE)
        words[0] =
            with_constant(state, OP_and, with_constant(state, OP_ieq, words[0], TRACE_BOX), 1);
    lower_define_words(state, words);
}

static void convert_address(lowering *state) {
    const value *address = lower_value(state, 3);
    if (result_type(state)->kind != TYPE_ACCELERATION_STRUCTURE || address->type->words != 2 ||
        !address->type->scalar || address->type->scalar->kind != TYPE_INT)
        spirv_invalid(&state->reader, "it converts 64 bits to an acceleration structure");
    lower_define_words(state, address->words);
}

bool lower_ray_query(lowering *state) {
    switch (current_opcode(state)) {
    case SpvOpConvertUToAccelerationStructureKHR: convert_address(state); return true;
    case SpvOpRayQueryInitializeKHR: initialize(state); return true;
    case SpvOpRayQueryProceedKHR: proceed(state); return true;
    case SpvOpRayQueryTerminateKHR: set_constant(state, QUERY_PHASE, QUERY_ENDED); return true;
    case SpvOpRayQueryGenerateIntersectionKHR: generate(state); return true;
    case SpvOpRayQueryConfirmIntersectionKHR:
        commit_triangle_if(state, lower_query_has(state, QUERY_CANDIDATE + INTERSECTION_KIND,
                                                  TRACE_NON_OPAQUE_TRIANGLE));
        return true;
    default: break;
    }
    const property *asked = current_property(state);
    if (asked)
        get_property(state, asked);
    return asked;
}
