// Products of vectors and matrices, and GLSL.std.450's geometric functions. The order of operations
// decides the bits, and is that of docs/numerics.md.
#include "interp/spirv/lower/numbers.h"

static scalar strided_dot(lowering *state, const scalar *a, uint32_t a_stride, const scalar *b,
                          uint32_t count) {
    scalar sum = multiply(state, a[0], b[0]);
    for (uint32_t i = 1; i < count; i++)
        sum = add(state, sum, multiply(state, a[i * a_stride], b[i]));
    return sum;
}

static scalar dot(lowering *state, const numbers *a, const numbers *b) {
    return strided_dot(state, a->at, 1, b->at, a->count);
}

// The operand must have floats as wide as the result's.
static numbers read_floats(lowering *state, uint32_t at) {
    numbers read = lower_read(state, at, FLOATS);
    const spirv_type *result = result_type(state);
    lower_expect_type(state, read.type->scalar, result->scalar ? result->scalar : result);
    return read;
}

static void define(lowering *state, const numbers *result) {
    lower_define_numbers(state, result->at, result->count, FLOATS);
}

static void define_scalar(lowering *state, scalar result) {
    lower_define_numbers(state, &result, 1, FLOATS);
}

static void define_scaled(lowering *state, numbers x, scalar factor) {
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = multiply(state, x.at[i], factor);
    define(state, &x);
}

static uint32_t column_count(const numbers *x) {
    return x->type->kind == TYPE_MATRIX ? x->type->count : 1;
}

// A vector on the left is a row, and one on the right a column; an outer product has it otherwise.
static void matrix_product(lowering *state, bool is_outer) {
    numbers left = read_floats(state, 3), right = read_floats(state, 4), product = {0};
    bool left_is_matrix = left.type->kind == TYPE_MATRIX;
    uint32_t inner = is_outer ? 1 : left_is_matrix ? left.type->count : left.count;
    uint32_t rows = left.count / inner, columns = is_outer ? right.count : column_count(&right);
    if (columns * inner != right.count || MAX(rows, columns) > SPIRV_MAX_COMPONENTS)
        spirv_invalid(&state->reader, "the shapes of the operands do not match");
    for (uint32_t column = 0; column < columns; column++)
        for (uint32_t row = 0; row < rows; row++)
            product.at[product.count++] =
                strided_dot(state, left.at + row, rows, right.at + column * inner, inner);
    define(state, &product);
}

bool lower_matrix(lowering *state) {
    switch (current_opcode(state)) {
    case SpvOpVectorTimesScalar:
    case SpvOpMatrixTimesScalar: {
        numbers x = read_floats(state, 3);
        define_scaled(state, x, lower_read_as(state, 4, FLOATS, x.type->scalar).at[0]);
        return true;
    }
    case SpvOpDot:
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix: matrix_product(state, false); return true;
    case SpvOpOuterProduct: matrix_product(state, true); return true;
    default: return false;
    }
}

static scalar length(lowering *state, const numbers *x) {
    return lower_unary(state, OP_sqrt, dot(state, x, x));
}

static scalar reciprocal(lowering *state, scalar x) {
    return divide(state, lower_float(state, x, 1), x);
}

static numbers argument_like(lowering *state, uint32_t index, const numbers *first) {
    return lower_read_as(state, FIRST_GLSL_ARGUMENT + index, FLOATS, first->type);
}

static void length_of_vector(lowering *state, numbers x) {
    define_scalar(state, length(state, &x));
}

static void distance(lowering *state, numbers a) {
    numbers b = argument_like(state, 1, &a);
    for (uint32_t i = 0; i < a.count; i++)
        a.at[i] = subtract(state, a.at[i], b.at[i]);
    length_of_vector(state, a);
}

static void normalize(lowering *state, numbers x) {
    define_scaled(state, x, reciprocal(state, length(state, &x)));
}

static void cross(lowering *state, numbers a) {
    numbers b = argument_like(state, 1, &a), product = a;
    if (a.count != 3)
        spirv_invalid(&state->reader, "the vectors must have 3 components");
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t j = (i + 1) % 3, k = (i + 2) % 3;
        scalar first = multiply(state, a.at[j], b.at[k]);
        product.at[i] = subtract(state, first, multiply(state, b.at[j], a.at[k]));
    }
    define(state, &product);
}

static void face_forward(lowering *state, numbers normal) {
    numbers incident = argument_like(state, 1, &normal),
            reference = argument_like(state, 2, &normal);
    scalar facing = dot(state, &reference, &incident);
    scalar faces = is_less(state, facing, lower_float(state, facing, 0));
    scalar one = lower_float(state, facing, 1);
    define_scaled(state, normal, lower_select(state, faces, one, lower_float(state, facing, -1)));
}

static void reflect(lowering *state, numbers incident) {
    numbers normal = argument_like(state, 1, &incident);
    scalar cosine = dot(state, &normal, &incident);
    scalar twice = multiply(state, lower_float(state, cosine, 2), cosine);
    for (uint32_t i = 0; i < incident.count; i++)
        incident.at[i] = subtract(state, incident.at[i], multiply(state, twice, normal.at[i]));
    define(state, &incident);
}

static void refract(lowering *state, numbers incident) {
    numbers normal = argument_like(state, 1, &incident);
    scalar eta = lower_read_vector(state, FIRST_GLSL_ARGUMENT + 2, FLOATS, 1).at[0];
    eta = lower_float_as(state, eta, incident.type->scalar->bits);
    scalar zero = lower_float(state, eta, 0), one = lower_float(state, eta, 1);
    scalar cosine = dot(state, &normal, &incident);
    scalar sine_squared = subtract(state, one, multiply(state, cosine, cosine));
    scalar k = subtract(state, one, multiply(state, multiply(state, eta, eta), sine_squared));
    scalar root = lower_unary(state, OP_sqrt, k);
    scalar along_normal = add(state, multiply(state, eta, cosine), root);
    scalar reflects_wholly = is_less(state, k, zero);
    for (uint32_t i = 0; i < incident.count; i++) {
        scalar scaled = multiply(state, eta, incident.at[i]);
        scalar bent = subtract(state, scaled, multiply(state, along_normal, normal.at[i]));
        incident.at[i] = lower_select(state, reflects_wholly, zero, bent);
    }
    define(state, &incident);
}

// The determinant of the columns and rows whose bits are set.
static scalar minor_of(lowering *state, const numbers *matrix, uint32_t columns, uint32_t rows) {
    const scalar *column = matrix->at + __builtin_ctz(columns) * matrix->type->count;
    uint32_t other_columns = columns & (columns - 1);
    if (!other_columns)
        return column[__builtin_ctz(rows)];
    scalar sum = {0};
    for (uint32_t left = rows, term = 0; left; left &= left - 1, term++) {
        uint32_t row = (uint32_t)__builtin_ctz(left);
        scalar product =
            multiply(state, column[row], minor_of(state, matrix, other_columns, rows ^ 1u << row));
        sum = term == 0 ? product : lower_binary(state, term % 2 ? OP_fsub : OP_fadd, sum, product);
    }
    return sum;
}

// A bit for each column.
static uint32_t whole_square(const lowering *state, const numbers *matrix) {
    if (matrix->type->kind != TYPE_MATRIX || matrix->type->count != matrix->type->element->count)
        spirv_invalid(&state->reader, "the operand must be a square matrix");
    return (uint32_t)low_bits(matrix->type->count);
}

static void determinant(lowering *state, numbers matrix) {
    uint32_t all = whole_square(state, &matrix);
    define_scalar(state, minor_of(state, &matrix, all, all));
}

static void inverse(lowering *state, numbers matrix) {
    uint32_t all = whole_square(state, &matrix), size = matrix.type->count;
    numbers adjugate = matrix;
    for (uint32_t column = 0; column < size; column++) {
        for (uint32_t row = 0; row < size; row++) {
            scalar minor = minor_of(state, &matrix, all ^ 1u << row, all ^ 1u << column);
            adjugate.at[column * size + row] =
                (column + row) % 2 ? lower_unary(state, OP_fneg, minor) : minor;
        }
    }
    define_scaled(state, adjugate, reciprocal(state, minor_of(state, &matrix, all, all)));
}

bool lower_glsl_geometric(lowering *state, uint32_t instruction) {
    static void (*const functions[GLSLstd450Count])(lowering * state, numbers first) = {
        [GLSLstd450Length] = length_of_vector,
        [GLSLstd450Distance] = distance,
        [GLSLstd450Cross] = cross,
        [GLSLstd450Normalize] = normalize,
        [GLSLstd450FaceForward] = face_forward,
        [GLSLstd450Reflect] = reflect,
        [GLSLstd450Refract] = refract,
        [GLSLstd450Determinant] = determinant,
        [GLSLstd450MatrixInverse] = inverse,
    };
    if (instruction >= COUNT_OF(functions) || !functions[instruction])
        return false;
    functions[instruction](state, read_floats(state, FIRST_GLSL_ARGUMENT));
    return true;
}
