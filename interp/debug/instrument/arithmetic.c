// Checks on operations: those whose result SPIR-V leaves undefined, and those that make a NaN.
#include "interp/debug/instrument/instrumenter.h"

#include <math.h>

ir_value shadow_of(lowering *state, shadow_kind kind, ir_value word) {
    return ir_emit(state->ir, (ir_head){IR_SHADOW, .shadow_kind = kind}, &word, 1);
}

static ir_value marked(lowering *state, shadow_kind kind, ir_value word, ir_value tag,
                       ir_value is_nan) {
    return ir_emit(state->ir, (ir_head){IR_MARK, .shadow_kind = kind},
                   (ir_value[]){word, tag, is_nan}, 3);
}

ir_value shadow_with_undefined(lowering *state, ir_value word, ir_value tag) {
    ir_value first = ir_binary(state->ir, OP_umax, shadow_of(state, SHADOW_UNDEFINED, word), tag);
    return marked(state, SHADOW_UNDEFINED, word, first, 0);
}

ir_value shadow_with_origin(lowering *state, ir_value word, ir_value origin, ir_value is_nan) {
    return marked(state, SHADOW_ORIGIN, word, origin, is_nan);
}

ir_value shadow_is_nan(lowering *state, const spirv_type *component, const ir_value *words) {
    scalar x = {words[0], component->bits == 64 ? words[1] : 0};
    if (component->bits == 16)
        x = lower_unary(state, OP_h2f, x);
    return lower_binary(state, OP_fne, x, x).low;
}

ir_value shadow_is_followed(lowering *state, const spirv_type *component, const ir_value *words) {
    if (!(state->debug->flags & SHALE_FIND_HIDDEN))
        return shadow_is_nan(state, component, words);
    uint32_t exponent = component->bits == 16   ? 0x7C00
                        : component->bits == 32 ? 0x7F800000
                                                : 0x7FF00000;
    return with_constant(state, OP_ieq,
                         with_constant(state, OP_and, words[component->words - 1], exponent),
                         exponent);
}

// `instead` may be 0; otherwise it is the tag where it is not zero.
static ir_value tag_where(lowering *state, draft *next, ir_value condition, ir_value instead) {
    ir_variable tag = ir_declare(state->ir, 1);
    ir_if(state->ir, condition);
    ir_value own = draft_finish_pure(state, next, 0);
    if (instead)
        own = ir_binary(state->ir, OP_umax, own, instead);
    ir_set(state->ir, tag, 0, 0, own);
    ir_end(state->ir);
    return ir_get(state->ir, tag, 0, 0);
}

// Undefined results. Each function is true of the operands for which the result is undefined.

static scalar either(lowering *state, scalar a, scalar b) {
    return lower_binary(state, OP_or, a, b);
}

static scalar both(lowering *state, scalar a, scalar b) {
    return lower_binary(state, OP_and, a, b);
}

static scalar against(lowering *state, ir_op op, scalar x, double number) {
    return lower_binary(state, op, x, lower_float(state, x, number));
}

static scalar divides_by_zero(lowering *state, const arguments *in) {
    return with_integer(state, OP_ieq, in->y, 0);
}

static scalar overflows_division(lowering *state, const arguments *in) {
    return both(state, with_integer(state, OP_ieq, in->x, ~low_bits(in->bits - 1)),
                with_integer(state, OP_ieq, in->y, UINT64_MAX));
}

static scalar is_above(lowering *state, scalar x, uint32_t most) {
    return lower_binary(state, OP_ult, lower_integer(state, x, most), x);
}

static scalar shifts_too_far(lowering *state, const arguments *in) {
    return is_above(state, in->y, in->bits - 1);
}

static scalar field_overhangs(lowering *state, const arguments *in) {
    scalar offset = narrow((in->w.low ? in->z : in->y).low),
           count = narrow((in->w.low ? in->w : in->z).low);
    scalar end = lower_binary(state, OP_iadd, offset, count);
    return is_above(state,
                    lower_binary(state, OP_umax, end, lower_binary(state, OP_umax, offset, count)),
                    in->bits);
}

static scalar is_outside(lowering *state, scalar x, double least, double limit) {
    scalar whole = lower_unary(state, OP_trunc, x);
    scalar inside = both(state, lower_binary(state, OP_fle, lower_float(state, x, least), whole),
                         against(state, OP_flt, whole, limit));
    return lower_unary(state, OP_not, inside);
}

static scalar misses_signed(lowering *state, const arguments *in) {
    double limit = ldexp(1, (int)in->result_bits - 1);
    return is_outside(state, in->x, -limit, limit);
}

static scalar misses_unsigned(lowering *state, const arguments *in) {
    return is_outside(state, in->x, 0, ldexp(1, (int)in->result_bits));
}

static scalar second_is_zero(lowering *state, const arguments *in) {
    return against(state, OP_feq, in->y, 0);
}

static scalar both_are_zero(lowering *state, const arguments *in) {
    return both(state, against(state, OP_feq, in->x, 0), second_is_zero(state, in));
}

static scalar has_no_power(lowering *state, const arguments *in) {
    return either(state, against(state, OP_flt, in->x, 0),
                  both(state, against(state, OP_feq, in->x, 0), against(state, OP_fle, in->y, 0)));
}

// The row's operation is "less".
static scalar bounds_cross(lowering *state, const arguments *in) {
    return lower_binary(state, in->row->op, in->z, in->y);
}

static scalar edges_meet(lowering *state, const arguments *in) {
    return lower_binary(state, OP_fle, in->y, in->x);
}

static scalar has_nan(lowering *state, const arguments *in) {
    scalar any = either(state, lower_binary(state, OP_fne, in->x, in->x),
                        lower_binary(state, OP_fne, in->y, in->y));
    return in->z.low ? either(state, any, lower_binary(state, OP_fne, in->z, in->z)) : any;
}

static scalar is_tie(lowering *state, const arguments *in) {
    scalar part = subtract(state, in->x, lower_unary(state, OP_trunc, in->x));
    return against(state, OP_feq, lower_unary(state, OP_fabs, part), 0.5);
}

typedef struct rule {
    uint32_t instruction;
    shale_check check;
    elementwise test;
    const char *text;
} rule;

#define ONE "(" SHOWN ")"
#define TWO "(" SHOWN ", " SHOWN ")"
#define THREE "(" SHOWN ", " SHOWN ", " SHOWN ")"
#define BY_ZERO(sign) "integer division by zero: " SHOWN " " sign " " SHOWN
#define OVERFLOWS(sign) "integer division overflows: " SHOWN " " sign " " SHOWN
#define TOO_FAR(sign) SHOWN " " sign " " SHOWN " shifts by the whole width or more"
#define OVERHANGS "a bit field at " SHOWN " of " SHOWN " bits goes past the end of its integer"
#define CROSSES "clamp" THREE " has its lower bound above its upper"
#define OF_NAN " of a NaN has no defined result; the N form of the instruction has"

// clang-format off
static const rule rules[] = {
    {SpvOpUDiv, SHALE_CHECK_DIVISION, {2, UNSIGNED, .formula = divides_by_zero}, BY_ZERO("/")},
    {SpvOpUMod, SHALE_CHECK_DIVISION, {2, UNSIGNED, .formula = divides_by_zero}, BY_ZERO("%")},
    {SpvOpSDiv, SHALE_CHECK_DIVISION, {2, SIGNED, .formula = divides_by_zero}, BY_ZERO("/")},
    {SpvOpSRem, SHALE_CHECK_DIVISION, {2, SIGNED, .formula = divides_by_zero}, BY_ZERO("%")},
    {SpvOpSMod, SHALE_CHECK_DIVISION, {2, SIGNED, .formula = divides_by_zero}, BY_ZERO("%")},
    {SpvOpSDiv, SHALE_CHECK_DIVISION, {2, SIGNED, .formula = overflows_division}, OVERFLOWS("/")},
    {SpvOpSRem, SHALE_CHECK_DIVISION, {2, SIGNED, .formula = overflows_division}, OVERFLOWS("%")},
    {SpvOpSMod, SHALE_CHECK_DIVISION, {2, SIGNED, .formula = overflows_division}, OVERFLOWS("%")},

    {SpvOpShiftLeftLogical,     SHALE_CHECK_SHIFT, {2, UNSIGNED, .formula = shifts_too_far}, TOO_FAR("<<")},
    {SpvOpShiftRightLogical,    SHALE_CHECK_SHIFT, {2, UNSIGNED, .formula = shifts_too_far}, TOO_FAR(">>")},
    {SpvOpShiftRightArithmetic, SHALE_CHECK_SHIFT, {2, UNSIGNED, .formula = shifts_too_far}, TOO_FAR(">>")},
    {SpvOpBitFieldInsert,   SHALE_CHECK_SHIFT, {4, UNSIGNED, .flags = SCALAR_BIT_RANGE, field_overhangs}, OVERHANGS},
    {SpvOpBitFieldSExtract, SHALE_CHECK_SHIFT, {3, UNSIGNED, .flags = SCALAR_BIT_RANGE, field_overhangs}, OVERHANGS},
    {SpvOpBitFieldUExtract, SHALE_CHECK_SHIFT, {3, UNSIGNED, .flags = SCALAR_BIT_RANGE, field_overhangs}, OVERHANGS},

    {SpvOpConvertFToS, SHALE_CHECK_CONVERSION, {1, FLOATS, .formula = misses_signed}, SHOWN " does not fit in the signed integer that it is converted to"},
    {SpvOpConvertFToU, SHALE_CHECK_CONVERSION, {1, FLOATS, .formula = misses_unsigned}, SHOWN " does not fit in the unsigned integer that it is converted to"},

    {SpvOpFRem,                   SHALE_CHECK_DOMAIN, {2, FLOATS, .formula = second_is_zero}, "fmod" TWO " has no defined result"},
    {SpvOpFMod,                   SHALE_CHECK_DOMAIN, {2, FLOATS, .formula = second_is_zero}, "mod" TWO " has no defined result"},
    {GLSL + GLSLstd450Atan2,      SHALE_CHECK_DOMAIN, {2, FLOATS, .formula = both_are_zero}, "atan2" TWO " has no defined result"},
    {GLSL + GLSLstd450Pow,        SHALE_CHECK_DOMAIN, {2, FLOATS, .formula = has_no_power}, "pow" TWO " has no defined result: the base must be above 0, or 0 with an exponent above 0"},
    {GLSL + GLSLstd450SmoothStep, SHALE_CHECK_DOMAIN, {3, FLOATS, .formula = edges_meet}, "smoothstep" THREE " has no defined result: the first edge must be below the second"},
    {GLSL + GLSLstd450FClamp,     SHALE_CHECK_DOMAIN, {3, FLOATS,   .op = OP_flt, .formula = bounds_cross}, CROSSES},
    {GLSL + GLSLstd450NClamp,     SHALE_CHECK_DOMAIN, {3, FLOATS,   .op = OP_flt, .formula = bounds_cross}, CROSSES},
    {GLSL + GLSLstd450SClamp,     SHALE_CHECK_DOMAIN, {3, SIGNED,   .op = OP_slt, .formula = bounds_cross}, CROSSES},
    {GLSL + GLSLstd450UClamp,     SHALE_CHECK_DOMAIN, {3, UNSIGNED, .op = OP_ult, .formula = bounds_cross}, CROSSES},

    {GLSL + GLSLstd450FMin,   SHALE_CHECK_OPEN_RESULT, {2, FLOATS, .formula = has_nan}, "FMin" TWO OF_NAN},
    {GLSL + GLSLstd450FMax,   SHALE_CHECK_OPEN_RESULT, {2, FLOATS, .formula = has_nan}, "FMax" TWO OF_NAN},
    {GLSL + GLSLstd450FClamp, SHALE_CHECK_OPEN_RESULT, {3, FLOATS, .formula = has_nan}, "FClamp" THREE OF_NAN},
    {GLSL + GLSLstd450Round,  SHALE_CHECK_OPEN_RESULT, {1, FLOATS, .formula = is_tie}, "Round" ONE " may go either way; RoundEven is defined"},
};
// clang-format on

uint32_t current_instruction(const lowering *state) {
    return current_opcode(state) == SpvOpExtInst ? GLSL + operand(&state->reader, 4)
                                                 : current_opcode(state);
}

uint32_t first_operand(const lowering *state) {
    return current_opcode(state) == SpvOpExtInst ? FIRST_GLSL_ARGUMENT : 3;
}

const ir_value *component_words(const value *source, uint32_t component) {
    const spirv_type *type = source->type;
    return source->words + (type == type->scalar ? 0 : component * type->scalar->words);
}

static ir_value origin_if_nan(lowering *state, const value *source, uint32_t component) {
    const ir_value *words = component_words(source, component);
    return ir_binary(state->ir, OP_and, shadow_of(state, SHADOW_ORIGIN, *words),
                     shadow_is_nan(state, source->type->scalar, words));
}

static void apply_rule(lowering *state, const rule *row) {
    const spirv_type *type = result_type(state);
    uint32_t first = first_operand(state), count = row->test.operand_count;
    numbers read[4];
    for (uint32_t i = 0; i < count; i++)
        read[i] = lower_read(state, first + i, row->test.operands);
    ir_value *words = made_result_to_change(state);
    for (uint32_t c = 0; c < component_count(type); c++) {
        bool is_at_once = row->check == SHALE_CHECK_DIVISION;
        draft next =
            draft_start(state, is_at_once ? PROBE_FAULT : PROBE_UNDEFINED, "%s", row->text);
        next.made->check = row->check;
        scalar in[4] = {0};
        for (uint32_t i = 0; i < count; i++) {
            const value *source = lower_value(state, first + i);
            in[i] = read[i].at[MIN(c, read[i].count - 1)];
            if (!(row->test.flags & SCALAR_BIT_RANGE) || i + 2 >= count)
                draft_show(state, &next, source->type->scalar, component_words(source, c));
        }
        ir_value applies =
            row->test
                .formula(state, &(arguments){in[0], in[1], in[2], in[3], read[0].type->scalar->bits,
                                             type->scalar->bits, &row->test})
                .low;
        if (is_at_once) {
            draft_finish(state, &next, applies);
            continue;
        }
        // A NaN that becomes an integer is blamed where it was born.
        ir_value converted = row->check == SHALE_CHECK_CONVERSION
                                 ? origin_if_nan(state, lower_value(state, first), c)
                                 : 0;
        ir_value *word = &words[c * type->scalar->words];
        *word = shadow_with_undefined(state, *word, tag_where(state, &next, applies, converted));
    }
}

void make_result_undefined(lowering *state, draft *next, shale_check check, ir_value condition) {
    if (!instrument_checks(state, check))
        return;
    next->made->check = check;
    ir_value tag = tag_where(state, next, condition, 0), *words = made_result_to_change(state);
    for (uint32_t i = 0; i < made_result(state)->type->words; i++)
        words[i] = shadow_with_undefined(state, words[i], tag);
}

static void check_inverse(lowering *state) {
    numbers inverse = lower_read(state, 2, FLOATS),
            matrix = lower_read(state, FIRST_GLSL_ARGUMENT, FLOATS);
    scalar is_singular =
        lower_unary(state, OP_not,
                    against(state, OP_flt, lower_unary(state, OP_fabs, inverse.at[0]), INFINITY));
    for (uint32_t i = 0; i < matrix.count; i++)
        is_singular =
            both(state, is_singular, lower_binary(state, OP_feq, matrix.at[i], matrix.at[i]));
    draft next =
        draft_start(state, PROBE_UNDEFINED, "the matrix is singular, so it has no inverse");
    const value *source = lower_value(state, FIRST_GLSL_ARGUMENT);
    leaf_list columns = name_leaves(state, source->type);
    FOR_EACH (column, columns)
        draft_show(state, &next, column->type, source->words + column->first_word);
    make_result_undefined(state, &next, SHALE_CHECK_DOMAIN, is_singular.low);
}

// NaNs

typedef struct operation {
    uint32_t instruction;
    const char *name; // a function's, or an operator
    enum { EACH_COMPONENT, MIXES_COMPONENTS, HAS_DOMAIN } manner;
} operation;

// clang-format off
static const operation operations[] = {
    {SpvOpFAdd, "+"}, {SpvOpFSub, "-"}, {SpvOpFMul, "*"}, {SpvOpFDiv, "/"},
    {SpvOpVectorTimesScalar, "*"}, {SpvOpMatrixTimesScalar, "*"},
    {SpvOpFRem, "fmod"}, {SpvOpFMod, "mod"}, {SpvOpBitcast, "asfloat", MIXES_COMPONENTS},
    {SpvOpDot, "dot", MIXES_COMPONENTS}, {SpvOpOuterProduct, "outer product", MIXES_COMPONENTS},
    {SpvOpVectorTimesMatrix, "mul", MIXES_COMPONENTS}, {SpvOpMatrixTimesVector, "mul", MIXES_COMPONENTS},
    {SpvOpMatrixTimesMatrix, "mul", MIXES_COMPONENTS},
    {GLSL + GLSLstd450Sqrt, "sqrt", HAS_DOMAIN}, {GLSL + GLSLstd450InverseSqrt, "rsqrt", HAS_DOMAIN},
    {GLSL + GLSLstd450Log, "log", HAS_DOMAIN}, {GLSL + GLSLstd450Log2, "log2", HAS_DOMAIN},
    {GLSL + GLSLstd450Asin, "asin", HAS_DOMAIN}, {GLSL + GLSLstd450Acos, "acos", HAS_DOMAIN},
    {GLSL + GLSLstd450Acosh, "acosh", HAS_DOMAIN}, {GLSL + GLSLstd450Atanh, "atanh", HAS_DOMAIN},
    {GLSL + GLSLstd450Pow, "pow", HAS_DOMAIN},
    {GLSL + GLSLstd450Sin, "sin"}, {GLSL + GLSLstd450Cos, "cos"}, {GLSL + GLSLstd450Tan, "tan"},
    {GLSL + GLSLstd450Fract, "frac"}, {GLSL + GLSLstd450FMix, "lerp"}, {GLSL + GLSLstd450Fma, "mad"},
    {GLSL + GLSLstd450UnpackHalf2x16, "f16tof32", MIXES_COMPONENTS},
    {GLSL + GLSLstd450PackDouble2x32, "asdouble", MIXES_COMPONENTS},
    {GLSL + GLSLstd450Normalize, "normalize", MIXES_COMPONENTS}, {GLSL + GLSLstd450Cross, "cross", MIXES_COMPONENTS},
    {GLSL + GLSLstd450Length, "length", MIXES_COMPONENTS}, {GLSL + GLSLstd450Distance, "distance", MIXES_COMPONENTS},
    {GLSL + GLSLstd450Reflect, "reflect", MIXES_COMPONENTS}, {GLSL + GLSLstd450Refract, "refract", MIXES_COMPONENTS},
    {GLSL + GLSLstd450Determinant, "determinant", MIXES_COMPONENTS},
    {GLSL + GLSLstd450MatrixInverse, "inverse", MIXES_COMPONENTS},
    {GLSL + GLSLstd450FMin, "min"}, {GLSL + GLSLstd450FMax, "max"}, {GLSL + GLSLstd450FClamp, "clamp"},
    {GLSL + GLSLstd450NMin, "min"}, {GLSL + GLSLstd450NMax, "max"}, {GLSL + GLSLstd450NClamp, "clamp"},
    {GLSL + GLSLstd450PackHalf2x16, "f32tof16"},
    {GLSL + GLSLstd450FAbs, "abs"}, {GLSL + GLSLstd450Exp, "exp"}, {GLSL + GLSLstd450Exp2, "exp2"},
};
// clang-format on

static bool is_derivative(uint32_t opcode) {
    return opcode >= SpvOpDPdx && opcode <= SpvOpFwidthCoarse;
}

static bool is_float_reduction(uint32_t opcode) {
    return opcode >= SpvOpGroupNonUniformIAdd && opcode <= SpvOpGroupNonUniformFMax;
}

static bool may_compute_floats(const lowering *state) {
    uint32_t opcode = current_opcode(state);
    return (opcode >= SpvOpFNegate && opcode <= SpvOpDot) || is_derivative(opcode) ||
           is_float_reduction(opcode) || opcode == SpvOpExtInst || opcode == SpvOpFConvert ||
           opcode == SpvOpQuantizeToF16 || opcode == SpvOpBitcast || opcode == SPIRV_OP_FMA;
}

static operation current_operation(lowering *state) {
    uint32_t instruction = current_instruction(state);
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (operations[i].instruction == instruction)
            return operations[i];
    return (operation){instruction,
                       instruction >= GLSL
                           ? "a function"
                           : spirv_describe(&state->reader, SPIRV_OPCODES, instruction)};
}

const char *name_of_operation(lowering *state) {
    return current_operation(state).name;
}

static const char *nan_text(lowering *state, operation what, size_t shown, bool is_nan) {
    const char *result = is_nan ? "NaN" : "an infinity";
    text_buffer text = {0};
    arena *memory = state->reader.memory;
    if (!what.name[1] && shown == 2)
        return arena_format(memory, SHOWN " %s " SHOWN " gives %s", what.name, result);
    text_format(memory, &text, "%s(", what.name);
    for (size_t i = 0; i < shown; i++)
        text_format(memory, &text, "%s" SHOWN, i ? ", " : "");
    text_format(memory, &text, ") gives %s%s", result,
                is_nan && what.manner == HAS_DOMAIN ? ": it is outside the function's domain" : "");
    return text.items;
}

// A reduction or a derivative may have its NaN from another lane's operand.
static ir_value origin_among_lanes(lowering *state, const value *source, uint32_t component,
                                   ir_value own) {
    ir_value offered = origin_if_nan(state, source, component);
    uint32_t width = is_derivative(current_opcode(state)) ? QUAD_LANES : state->facts->wave_size;
    ir_value first =
        ir_reduce(state->ir, ir_active(state->ir), width, REDUCE, OP_umax, 0, narrow(offered)).low;
    return ir_select(state->ir, with_constant(state, OP_ine, first, 0), first, own);
}

// Of one component, or of them all if the operation mixes them.
static ir_value origin_of(lowering *state, operation what, const spirv_type *result,
                          uint32_t component, ir_value is_followed, ir_value is_nan) {
    enum { REDUCED_AT = 5, MOST_OPERANDS = 3 };
    ir_value carried = carried_operand(state, result, component);
    if (carried)
        return ir_select(state->ir, is_nan, shadow_of(state, SHADOW_ORIGIN, carried),
                         constant(state, 0));
    bool reduces = is_float_reduction(current_opcode(state));
    uint32_t first = reduces ? REDUCED_AT : first_operand(state),
             count = result->words / result->scalar->words;
    draft next = draft_start(state, PROBE_NAN, "%s", "");
    for (uint32_t at = first;
         at < first + (reduces ? 1 : MOST_OPERANDS) && has_operand(&state->reader, at); at++) {
        const value *source = lower_value(state, at);
        const spirv_type *type = source->type;
        if (!type->scalar || next.made->shown_words + type->words > MAX_WITNESS_WORDS)
            continue;
        if (what.manner != MIXES_COMPONENTS &&
            (type == type->scalar || type->words == count * type->scalar->words)) {
            draft_show(state, &next, type->scalar, component_words(source, component));
            continue;
        }
        leaf_list parts = name_leaves(state, type);
        FOR_EACH (part, parts)
            draft_show(state, &next, part->type, source->words + part->first_word);
    }
    for (uint32_t i = 0; i < next.made->shown_words; i++)
        draft_add(state, &next, shadow_of(state, SHADOW_ORIGIN, next.operands.items[1 + i]));
    next.made->text = arena_format(state->debug->lasting, "%s",
                                   nan_text(state, what, next.made->shapes.count, true));
    bool follows_infinities = state->debug->flags & SHALE_FIND_HIDDEN;
    draft_add(state, &next, follows_infinities ? ir_unary(state->ir, OP_not, is_nan) : 0);
    // An infinity that is made of its bits was meant.
    if (follows_infinities && what.instruction != SpvOpBitcast)
        next.made->text_if_infinite = arena_format(
            state->debug->lasting, "%s", nan_text(state, what, next.made->shapes.count, false));
    next.made->check = what.manner == HAS_DOMAIN ? SHALE_CHECK_DOMAIN : SHALE_CHECK_NAN;
    ir_value own = draft_finish_pure(state, &next, is_followed);
    if (reduces || is_derivative(current_opcode(state)))
        return origin_among_lanes(state, lower_value(state, first), component, own);
    return own;
}

// For the result, or a member of it.
static void follow_nans(lowering *state, const spirv_type *type, uint32_t first_word) {
    const spirv_type *component = type->scalar;
    if (!component || component->kind != TYPE_FLOAT)
        return;
    operation what = current_operation(state);
    uint32_t count = type->words / component->words;
    enum { MOST = SPIRV_MAX_COMPONENTS * SPIRV_MAX_COMPONENTS };
    ir_value *words = made_result_to_change(state) + first_word, is_followed[MOST], is_nan[MOST];
    ir_value any_is_followed = 0, any_is_nan = 0, common = 0;
    for (uint32_t c = 0; c < count; c++) {
        is_nan[c] = is_followed[c] =
            shadow_is_followed(state, component, words + c * component->words);
        if (state->debug->flags & SHALE_FIND_HIDDEN)
            is_nan[c] = shadow_is_nan(state, component, words + c * component->words);
    }
    for (uint32_t c = 0; what.manner == MIXES_COMPONENTS && c < count; c++) {
        any_is_followed =
            c ? ir_binary(state->ir, OP_or, any_is_followed, is_followed[c]) : *is_followed;
        any_is_nan = c ? ir_binary(state->ir, OP_or, any_is_nan, is_nan[c]) : *is_nan;
    }
    if (any_is_followed)
        common = origin_of(state, what, type, 0, any_is_followed, any_is_nan);
    for (uint32_t c = 0; c < count; c++) {
        ir_value *word = &words[c * component->words];
        ir_value origin =
            common ? common : origin_of(state, what, type, c, is_followed[c], is_nan[c]);
        *word = shadow_with_origin(state, *word, origin, is_followed[c]);
    }
}

// Asking whether a value is NaN is how a shader throws one away. Bit fields are filled one by one.
static void excuse_operands(lowering *state) {
    bool inserts = current_opcode(state) == SpvOpBitFieldInsert;
    ir_value *words = made_result_to_change(state);
    for (uint32_t i = 0; i < result_type(state)->words; i++) {
        ir_value tag = inserts ? shadow_of(state, SHADOW_UNDEFINED, lower_value(state, 4)->words[i])
                               : constant(state, 0);
        words[i] = marked(state, SHADOW_UNDEFINED, words[i], tag, 0);
    }
}

void instrument_arithmetic(lowering *state) {
    if (!made_result(state))
        return;
    uint32_t instruction = current_instruction(state);
    bool compares_with_itself =
        (instruction == SpvOpFUnordNotEqual || instruction == SpvOpFOrdEqual) &&
        operand(&state->reader, 3) == operand(&state->reader, 4);
    if (instruction == SpvOpIsNan || instruction == SpvOpIsInf ||
        instruction == SpvOpBitFieldInsert || compares_with_itself)
        excuse_operands(state);
    for (const rule *row = rules; row < rules + COUNT_OF(rules); row++)
        if (row->instruction == instruction && instrument_checks(state, row->check))
            apply_rule(state, row);
    if (instruction == GLSL + GLSLstd450MatrixInverse)
        check_inverse(state);
    if (!may_compute_floats(state))
        return;
    const spirv_type *type = result_type(state);
    follow_nans(state, type, 0);
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++)
        follow_nans(state, type->members[i].type, type->members[i].first_word);
}

// Across lanes

static ir_value quad_is_broken(lowering *state) {
    ir_value present = ir_ballot(state->ir, ir_active(state->ir), QUAD_LANES).low;
    return with_constant(state, OP_ine, present, (uint32_t)low_bits(QUAD_LANES));
}

// Without mip levels, the derivative can only choose between the two filters.
static void check_implicit_level(lowering *state, ir_value sampling, image_use use) {
    ir_value levels[MAX_RESULTS], no_arguments[IMAGE_ARG_COUNT] = {0};
    ir_resource picture = {use.binding, made_operand(state, sampling, IMAGE_ELEMENT)};
    ir_image(state->ir, &(image_op){IMAGE_QUERY_LEVELS, use.op.shape}, picture, NULL, no_arguments,
             true, levels);
    ir_value matters = ir_binary(state->ir, OP_and, quad_is_broken(state),
                                 is_above(state, narrow(levels[0]), 1).low);
    draft next =
        draft_start(state, PROBE_UNDEFINED,
                    "the mip level needs derivatives, but part of the quad has gone another way");
    make_result_undefined(state, &next, SHALE_CHECK_DERIVATIVE, matters);
}

static void check_shuffle(lowering *state, ir_value shuffle) {
    ir_value source = made_operand(state, shuffle, 2);
    ir_value is_present = ir_shuffle(state->ir, made_operand(state, shuffle, 0),
                                     made_instruction(state, shuffle)->head.width,
                                     constant(state, UINT32_MAX), source);
    draft next = draft_start(state, PROBE_UNDEFINED, "lane " SHOWN " is read, but is not active");
    draft_show_word(state, &next, SHALE_SCALAR_INT, source);
    make_result_undefined(state, &next, SHALE_CHECK_INACTIVE_LANE,
                          ir_unary(state->ir, OP_not, is_present));
}

void instrument_lanes(lowering *state, made_range made) {
    if (!made_result(state))
        return;
    if (is_derivative(current_opcode(state))) {
        draft next =
            draft_start(state, PROBE_UNDEFINED,
                        "a derivative is taken, but part of the quad has gone another way");
        make_result_undefined(state, &next, SHALE_CHECK_DERIVATIVE, quad_is_broken(state));
    }
    ir_value first_word = made_result(state)->words[0],
             sampling = made_first(state, made, IR_IMAGE);
    if (first_word >= made.first && made_instruction(state, first_word)->head.kind == IR_SHUFFLE)
        check_shuffle(state, first_word);
    if (sampling && made_image_use(state, sampling).op.implicit_lod)
        check_implicit_level(state, sampling, made_image_use(state, sampling));
}
