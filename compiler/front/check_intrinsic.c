// Checks a call of an intrinsic or a resource's method against its row in tree/intrinsic.c.
#include "compiler/front/builtin.h"
#include "compiler/front/check.h"
#include "compiler/front/fold.h"
#include "compiler/front/lacking.h"

typedef struct intrinsic_check {
    parser *front;
    const call_site *call;
    const resource_shape *shape;
    intrinsic_use use;
    const hlsl_type *kept; // U
} intrinsic_check;

static const intrinsic_signature *signature_of(const intrinsic_check *check,
                                               const intrinsic_row *row) {
    parser *front = check->front;
    const void *key[] = {row, check->shape};
    map_entry *entry = map_insert(front->job->memory, &front->signatures, key, sizeof key);
    if (!entry->pointer)
        intrinsic_read_signature(row, check->shape,
                                 entry->pointer = NEW(front->job->memory, intrinsic_signature));
    return entry->pointer;
}

static bool is_output(const intrinsic_parameter *parameter) {
    return parameter->passing == PASSED_OUT;
}

static bool is_taken_as_it_is(const intrinsic_parameter *parameter) {
    return parameter->passing == PASSED_BY_ADDRESS || parameter->passing == PASSED_UNEVALUATED;
}

static char last_letter(const char *word) {
    return word[strlen(word) - 1];
}

static bool is_word(const char *word, const char *wanted) {
    return strcmp(word, wanted) == 0;
}

// Such as "intT" and "floatC": a scalar's name, and a letter that gives the shape.
static const hlsl_type *shaped_type(const intrinsic_check *check, const char *word) {
    unit *job = check->front->job;
    char letter = last_letter(word);
    const char *stem = arena_text(job->memory, word, strlen(word) - 1);
    scalar_kind scalar = builtin_numeric_type(job, stem)->scalar;
    if (letter == 'T')
        return type_with_scalar(job, check->use.generic, scalar);
    unsigned layers = letter != 'D' && check->shape->traits & RESOURCE_ARRAYED;
    return type_vector(job, scalar, check->shape->dimensions + layers + (letter == 'L'));
}

// The head of tree/intrinsic.c explains the words.
static const hlsl_type *type_of_word(const intrinsic_check *check, const char *word) {
    unit *job = check->front->job;
    if (word[0] == 'T' || word[0] == 'E') {
        const hlsl_type *whole =
            word[0] == 'T' ? check->use.generic : check->call->object->type->element;
        return word[1] ? type_vector(job, whole->scalar, word[1] - '0') : whole;
    }
    if (is_word(word, "S"))
        return type_scalar(job, check->use.generic->scalar);
    if (is_word(word, "U"))
        return check->kept;
    if (is_word(word, "SamplerCmp"))
        return type_resource(job, type_find_shape("SamplerComparisonState"), NULL);
    if (is_word(word, "SamplerState") || is_word(word, "Sampler"))
        return type_resource(job, type_find_shape("SamplerState"), NULL);
    if (word[0] == 'R')
        return builtin_find(check->front, unit_name(job, word))->type;
    if (is_word(word, "void") || is_word(word, "string"))
        return type_basic(job, is_word(word, "void") ? TYPE_VOID : TYPE_STRING);
    return strchr("TDCL", last_letter(word)) ? shaped_type(check, word)
                                             : builtin_numeric_type(job, word);
}

static void note_signature(const intrinsic_check *check, const intrinsic_row *row) {
    const intrinsic_signature *signature = signature_of(check, row);
    unit *job = check->front->job;
    text_buffer text = {0};
    text_format(job->memory, &text, "%s %s(", signature->result, check->call->name->text);
    for (size_t i = 0; i < signature->count; i++) {
        const intrinsic_parameter *parameter = &signature->parameters[i];
        bool varies = strchr("CDL", last_letter(parameter->type));
        text_format(job->memory, &text, "%s%s%s%s %s", i ? ", " : "",
                    i == signature->required ? "[" : "", is_output(parameter) ? "out " : "",
                    varies ? type_name(job, type_of_word(check, parameter->type)) : parameter->type,
                    parameter->name);
    }
    diagnose_note(job, (location){0}, "the signature is '%s%s)'", text.items,
                  signature->required < signature->count ? "]" : "");
}

static ast_expr *report_no_row(const intrinsic_check *check, bool name_exists) {
    parser *front = check->front;
    const call_site *call = check->call;
    spelling_hint hint = {call->name->text};
    if (name_exists)
        parser_error(front, call->at, "'%s' cannot take %zu argument%s", call->name->text,
                     call->arguments.count, call->arguments.count == 1 ? "" : "s");
    for (const intrinsic_row *row = intrinsic_rows; row->signature; row++) {
        size_t length;
        const char *name = intrinsic_name(row, &length);
        if (intrinsic_applies(row, check->shape) && intrinsic_is_named(row, call->name))
            note_signature(check, row);
        else if (intrinsic_applies(row, check->shape))
            diagnose_offer(&hint, arena_text(front->job->memory, name, length));
    }
    if (name_exists)
        return check_failed(front);
    return parser_error(front, call->at, "no method named '%s' in '%s'%s", call->name->text,
                        parser_spell(front, call->object->type), diagnose_hint(front->job, &hint));
}

// The kind that T takes when the arguments' own is not allowed; SCALAR_KIND_COUNT if there is none.
static scalar_kind allowed_scalar(uint32_t takes, scalar_kind kind) {
    scalar_info info = hlsl_scalars[kind];
    if (takes & (TAKES_16_BITS | TAKES_32_BITS))
        return info.bits != (takes & TAKES_16_BITS ? 16 : 32) ? SCALAR_KIND_COUNT
               : kind == SCALAR_BOOL                          ? SCALAR_UINT
                                                              : kind;
    uint32_t own = kind == SCALAR_BOOL           ? TAKES_BOOL
                   : kind == SCALAR_DOUBLE       ? TAKES_DOUBLE
                   : info.family == FAMILY_FLOAT ? TAKES_FLOAT
                                                 : TAKES_INTEGER;
    if (takes & own || !(takes & (TAKES_FLOAT | TAKES_DOUBLE | TAKES_INTEGER)))
        return kind;
    if (own == TAKES_BOOL && takes & TAKES_INTEGER)
        return SCALAR_INT;
    return takes & TAKES_FLOAT     ? SCALAR_FLOAT
           : takes & TAKES_INTEGER ? SCALAR_UINT
                                   : SCALAR_KIND_COUNT;
}

static ast_expr *reject_argument(const intrinsic_check *check, size_t index, const char *wanted) {
    ast_expr *argument = check_concrete(check->front, check->call->arguments.items[index]);
    ast_expr *failed = parser_error(
        check->front, argument->at, "argument %zu of '%s' must be %s, not '%s'", index + 1,
        check->call->name->text, wanted, parser_spell(check->front, argument->type));
    note_signature(check, check->use.row);
    return failed;
}

static const char *describe_takes(uint32_t takes) {
    return takes & TAKES_16_BITS   ? "of a 16-bit type"
           : takes & TAKES_32_BITS ? "of a 32-bit type"
                                   : "a double";
}

// A literal takes the width that the intrinsic needs.
static scalar_kind settled_for(uint32_t takes, scalar_kind kind, scalar_kind widest_literal) {
    if (kind == SCALAR_LITERAL_INT)
        return takes & TAKES_16_BITS ? SCALAR_INT16 : widest_literal;
    if (kind == SCALAR_LITERAL_FLOAT && takes & TAKES_16_BITS)
        return SCALAR_FLOAT16;
    return kind == SCALAR_LITERAL_FLOAT && takes == TAKES_DOUBLE ? SCALAR_DOUBLE
                                                                 : check_settled_scalar(kind);
}

// Finds T. Returns NULL, or the node of an error.
static ast_expr *deduce_generic(intrinsic_check *check) {
    parser *front = check->front;
    const intrinsic_signature *signature = check->use.signature;
    uint32_t takes = check->use.row->takes;
    const hlsl_type *shape = type_scalar(front->job, SCALAR_BOOL);
    scalar_kind kind = SCALAR_BOOL, widest_literal = SCALAR_BOOL;
    for (size_t i = 0; i < MIN(check->call->arguments.count, signature->count); i++) {
        const intrinsic_parameter *parameter = &signature->parameters[i];
        ast_expr *argument = check->call->arguments.items[i];
        bool gives_shape = last_letter(parameter->type) == 'T';
        bool gives_scalar = parameter->type[0] == 'T' || is_word(parameter->type, "S");
        if (is_output(parameter) || !(gives_shape || gives_scalar))
            continue;
        if (!type_is_numeric(argument->type))
            return reject_argument(check, i, "a number");
        if (gives_shape && (!(shape = check_common_shape(front, shape, argument->type)) ||
                            (takes & ONLY_VECTORS && type_has_rows(shape))))
            return reject_argument(check, i,
                                   shape ? "a scalar or a vector" : "of the others' shape");
        if (gives_scalar) {
            kind = MAX(kind, argument->type->scalar);
            widest_literal = MAX(widest_literal, check_concrete(front, argument)->type->scalar);
        }
        if (is_taken_as_it_is(parameter))
            break;
    }
    kind = allowed_scalar(takes, settled_for(takes, kind, widest_literal));
    if (kind == SCALAR_KIND_COUNT)
        return reject_argument(check, 0, describe_takes(takes));
    check->use.generic = type_with_scalar(front->job, shape, kind);
    return NULL;
}

// A vector is a row on the left, and a column on the right.
static ast_expr *check_mul(intrinsic_check *check, ast_expr *node) {
    parser *front = check->front;
    unit *job = front->job;
    ast_expr *left = node->operands[0], *right = node->operands[1];
    for (size_t i = 0; i < 2; i++)
        if (!type_is_numeric(node->operands[i]->type))
            return reject_argument(check, i, "a number");
    const hlsl_type *first = left->type, *second = right->type;
    if ((first->leaf_count == 1 && first->kind != TYPE_MATRIX) ||
        (second->leaf_count == 1 && second->kind != TYPE_MATRIX))
        return check_binary(front, TOKEN_STAR, left, right, node->at);
    scalar_kind kind =
        check_settled_scalar(MAX(MAX(first->scalar, second->scalar), SCALAR_LITERAL_INT));
    bool is_column = second->kind == TYPE_VECTOR;
    unsigned inner = MIN(first->columns, is_column ? second->columns : second->rows);
    node->operands[0] =
        check_convert(front, left, type_numeric(job, first->kind, kind, first->rows, inner));
    node->operands[1] = check_convert(front, right,
                                      type_numeric(job, second->kind, kind, is_column ? 1 : inner,
                                                   is_column ? inner : second->columns));
    node->type = first->kind == TYPE_MATRIX && !is_column
                     ? type_numeric(job, TYPE_MATRIX, kind, first->rows, second->columns)
                     : type_vector(job, kind, is_column ? first->rows : second->columns);
    return node;
}

// LLVM's dialect refuses what DXC converts.
static void check_packed_halves(const intrinsic_check *check) {
    parser *front = check->front;
    const ast_expr *argument = check->call->arguments.items[0];
    const hlsl_type *type = argument->type;
    bool is_plain_integer =
        argument->kind == EXPR_CONSTANT && check_settled_scalar(type->scalar) == SCALAR_INT;
    if (type->scalar == SCALAR_UINT || is_plain_integer)
        return;
    const char *message =
        arena_format(front->job->memory, "'f16tof32' needs '%s', not '%s'%s",
                     parser_spell(front, type_with_scalar(front->job, type, SCALAR_UINT)),
                     parser_spell(front, type),
                     type_family(type) == FAMILY_FLOAT ? "; to pass its bits, use 'asuint'" : "");
    if (front->job->options.language == HLSL_202X)
        parser_error(front, argument->at, "%s", message);
    else
        diagnose_warning(front->job, argument->at, "conversion", "%s", message);
}

static ast_expr *check_alignment(const intrinsic_check *check, ast_expr *node) {
    int64_t bytes;
    if (node->count > check->use.signature->required &&
        (!fold_integer(check->front, node->operands[node->count - 1], &bytes) || bytes == 0 ||
         bytes & (bytes - 1)))
        return parser_error(check->front, node->operands[node->count - 1]->at,
                            "the alignment must be a constant power of 2");
    return node;
}

// The rules that a signature cannot state.
static ast_expr *check_special(intrinsic_check *check, ast_expr *node) {
    parser *front = check->front;
    const hlsl_type *generic = check->use.generic;
    const intrinsic_row *row = check->use.row;
    switch (row->lower) {
    case LOWER_transpose:
    case LOWER_determinant:
        if (generic->kind != TYPE_MATRIX ||
            (row->lower == LOWER_determinant && generic->rows != generic->columns))
            return reject_argument(check, 0,
                                   row->lower == LOWER_transpose ? "a matrix" : "a square matrix");
        if (row->lower == LOWER_transpose)
            node->type = type_numeric(front->job, TYPE_MATRIX, generic->scalar, generic->columns,
                                      generic->rows);
        return node;
    case LOWER_load_raw:
    case LOWER_store_raw: return row->needs ? node : check_alignment(check, node);
    case LOWER_f16tof32: check_packed_halves(check); return node;
    case LOWER_nonuniform: front->program->has_nonuniform_index = true; return node;
    case LOWER_interpolate:
    case LOWER_attribute_at_vertex: front->program->evaluates_attributes = true; return node;
    case LOWER_add_uint64:
        return generic->leaf_count % 2 ? reject_argument(check, 0, "a uint2 or a uint4") : node;
    case LOWER_atomic_bitwise:
        if (generic->leaf_count > 1 || generic->scalar != SCALAR_FLOAT)
            return reject_argument(check, 0, "a float");
        return check_writable(front, node->operands[0]) ? node : check_failed(front);
    case LOWER_atomic:
        if (generic->leaf_count > 1 || type_bits(generic) == 16 ||
            !row->codes[type_family(generic)])
            return reject_argument(check, 0, "an integer scalar of 32 or 64 bits");
        return check_writable(front, node->operands[0]) ? node : check_failed(front);
    case LOWER_glsl: return fold_node(front, node);
    default: return node;
    }
}

// Atomics on raw buffers have the width that their name says, and the sign of their value.
static void settle_raw_atomic(intrinsic_check *check) {
    const char *name = check->call->name->text;
    const ast_expr *given = check->call->arguments.items[1];
    bool is_signed = type_family(check->use.generic) == FAMILY_SIGNED &&
                     !(given->kind == EXPR_CONSTANT && type_is_literal(given->type) &&
                       ast_scalar_at(given, 0).integer >= 0);
    check->use.generic = type_scalar(check->front->job,
                                     strstr(name, "Float")
                                         ? SCALAR_FLOAT
                                         : scalar_integer(strstr(name, "64") ? 64 : 32, is_signed));
}

// A raw buffer holds uints, unless a template's argument or a stored value says otherwise.
static const hlsl_type *deduce_kept(const intrinsic_check *check) {
    parser *front = check->front;
    const call_site *call = check->call;
    lowering lower = check->use.row->lower;
    if (call->template_arguments.count)
        return call->template_arguments.items[0];
    ast_expr *given = call->arguments.items[lower == LOWER_store_raw ? 1 : 0];
    if (lower == LOWER_load_raw ||
        (lower == LOWER_store_raw && type_is_literal(given->type) && type_is_integer(given->type)))
        return type_scalar(front->job, SCALAR_UINT);
    return check_concrete(front, check_contents(front, given))->type;
}

static bool settle_kept(intrinsic_check *check) {
    parser *front = check->front;
    const call_site *call = check->call;
    lowering lower = check->use.row->lower;
    const hlsl_type *kept = check->kept = deduce_kept(check);
    if (lower == LOWER_scoped_barrier || (kept->kind >= TYPE_SCALAR && kept->kind <= TYPE_STRUCT &&
                                          !kept->resource_count && !type_is_unsized(kept)))
        return true;
    if (kept->kind != TYPE_ERROR)
        parser_error(front, call->at, "'%s' cannot work on '%s'", call->name->text,
                     parser_spell(front, kept));
    return false;
}

static ast_expr *convert_argument(const intrinsic_check *check, size_t index) {
    parser *front = check->front;
    ast_expr *argument = check->call->arguments.items[index];
    if (index >= check->use.signature->count)
        return type_is_numeric(argument->type) && !type_has_rows(argument->type)
                   ? check_concrete(front, argument)
                   : reject_argument(check, index, "a scalar or a vector");
    const intrinsic_parameter *parameter = &check->use.signature->parameters[index];
    const hlsl_type *wanted = type_of_word(check, parameter->type);
    if (is_taken_as_it_is(parameter) ||
        (is_word(parameter->type, "Sampler") && type_has_trait(argument->type, RESOURCE_SAMPLER)))
        return argument;
    if ((is_output(parameter) ? check_cost(front, wanted, argument->type)
                              : check_cost(front, argument->type, wanted)) == COST_IMPOSSIBLE)
        return reject_argument(
            check, index, arena_format(front->job->memory, "'%s'", parser_spell(front, wanted)));
    if (!is_output(parameter))
        return check_convert(front, argument, wanted);
    return check_writable(front, argument) ? argument : check_failed(front);
}

static ast_expr *apply_row(intrinsic_check *check) {
    parser *front = check->front;
    const call_site *call = check->call;
    const intrinsic_row *row = check->use.row;
    if (strcmp(call->name->text, "select") == 0) // an operator, so it needs no lowering
        return check_choice(front, true, call->arguments.items, call->at);
    ast_expr *failed = deduce_generic(check);
    if (failed)
        return failed;
    if (row->lower == LOWER_atomic_raw)
        settle_raw_atomic(check);
    bool keeps = row->signature[0] == 'U' || strstr(row->signature, "U ");
    if (keeps && row->lower != LOWER_mul && !settle_kept(check))
        return check_failed(front);
    expr_list operands = {0};
    if (call->object)
        PUSH(front->job->memory, operands, call->object);
    for (size_t i = 0; i < call->arguments.count; i++) {
        PUSH(front->job->memory, operands,
             row->lower == LOWER_mul ? call->arguments.items[i] : convert_argument(check, i));
        if (check_has_failed(LAST(operands)))
            return LAST(operands);
    }
    ast_expr *node =
        check_node(front, EXPR_INTRINSIC, type_of_word(check, check->use.signature->result),
                   call->at, operands.count, operands.items);
    node->intrinsic = arena_copy(front->job->memory, &check->use, sizeof check->use);
    return row->lower == LOWER_mul ? check_mul(check, node) : check_special(check, node);
}

ast_expr *check_intrinsic(parser *front, const call_site *call) {
    intrinsic_check check = {front, call, call->object ? call->object->type->shape : NULL};
    size_t count = call->arguments.count;
    bool name_exists = false;
    for (const intrinsic_row *row = call->object ? intrinsic_rows : call->name->builtin->row;
         row->signature; row++) {
        if (!intrinsic_applies(row, check.shape) || !intrinsic_is_named(row, call->name))
            continue;
        name_exists = true;
        const intrinsic_signature *signature = signature_of(&check, row);
        if (count >= signature->required && (count <= signature->count || signature->is_variadic)) {
            check.use = (intrinsic_use){row, signature, .name = call->name->text};
            return apply_row(&check);
        }
    }
    return report_no_row(&check, name_exists);
}
