// The checked program, which front/ builds, legalize/ rewrites and emit/ reads. Every expression
// has its type, every conversion is spelt out, and templates are already instantiated.
#pragma once

#include "compiler/lex/token.h"
#include "compiler/tree/type.h"

typedef struct ast_expr ast_expr;
typedef struct ast_stmt ast_stmt;
typedef ARRAY(ast_expr *) expr_list;
typedef ARRAY(ast_stmt *) stmt_list;

enum {
    MODIFIER_CONST = 1 << 0,
    MODIFIER_STATIC = 1 << 1,
    MODIFIER_GROUPSHARED = 1 << 2,
    MODIFIER_IN = 1 << 3,
    MODIFIER_OUT = 1 << 4,
    MODIFIER_PRECISE = 1 << 5,
    MODIFIER_ROW_MAJOR = 1 << 6,
    MODIFIER_COLUMN_MAJOR = 1 << 7,
    MODIFIER_UNORM = 1 << 8,
    MODIFIER_SNORM = 1 << 9,
    MODIFIER_COHERENT = 1 << 10,
    MODIFIER_LINEAR = 1 << 11,
    MODIFIER_FLAT = 1 << 12,
    MODIFIER_NOPERSPECTIVE = 1 << 13,
    MODIFIER_CENTROID = 1 << 14,
    MODIFIER_SAMPLE = 1 << 15,
    MODIFIER_POINT = 1 << 16,
    MODIFIER_LINE = 1 << 17,
    MODIFIER_TRIANGLE = 1 << 18,
    MODIFIER_LINEADJ = 1 << 19,
    MODIFIER_TRIANGLEADJ = 1 << 20,
    MODIFIER_UNIFORM = 1 << 21,
    MODIFIER_WITHOUT_EFFECT = 1 << 22, // inline, extern and the like
    MODIFIER_VERTICES = 1 << 23,
    MODIFIER_INDICES = 1 << 24,
    MODIFIER_PRIMITIVES = 1 << 25,
    MODIFIER_PAYLOAD = 1 << 26,

    MODIFIER_MESH = MODIFIER_VERTICES | MODIFIER_INDICES | MODIFIER_PRIMITIVES | MODIFIER_PAYLOAD,
    MODIFIER_MAJORNESS = MODIFIER_ROW_MAJOR | MODIFIER_COLUMN_MAJOR,
    MODIFIER_INTERPOLATED =
        MODIFIER_LINEAR | MODIFIER_NOPERSPECTIVE | MODIFIER_CENTROID | MODIFIER_SAMPLE,
};

// name, spelling, and a letter for each argument: integer, float or string; '|' precedes those
// that may be left out, and '*' repeats the last.
// clang-format off
#define ATTRIBUTES(X)                                                                              \
    X(UNROLL, "unroll", "|i") X(LOOP, "loop", "") X(FASTOPT, "fastopt", "")                        \
    X(ALLOW_UAV_CONDITION, "allow_uav_condition", "") X(BRANCH, "branch", "")                      \
    X(FLATTEN, "flatten", "") X(FORCECASE, "forcecase", "") X(CALL, "call", "")                    \
    X(NOINLINE, "noinline", "") X(ROOT_SIGNATURE, "RootSignature", "s") X(SHADER, "shader", "s")   \
    X(MAYBE_UNUSED, "maybe_unused", "") X(FALLTHROUGH, "fallthrough", "")                          \
    X(NODISCARD, "nodiscard", "") X(RAY_PAYLOAD, "raypayload", "")                                 \
    X(NUMTHREADS, "numthreads", "iii") X(WAVE_SIZE, "WaveSize", "i|ii")                            \
    X(EARLY_TESTS, "earlydepthstencil", "") X(HELPER_LANES, "WaveOpsIncludeHelperLanes", "")       \
    X(MAX_VERTEX_COUNT, "maxvertexcount", "i") X(INSTANCE, "instance", "i")                        \
    X(DOMAIN, "domain", "s") X(PARTITIONING, "partitioning", "s")                                  \
    X(OUTPUT_TOPOLOGY, "outputtopology", "s") X(CONTROL_POINTS, "outputcontrolpoints", "i")        \
    X(PATCH_FUNCTION, "patchconstantfunc", "s") X(MAX_TESS_FACTOR, "maxtessfactor", "f")           \
    X(BINDING, "vk::binding", "i|i") X(COUNTER_BINDING, "vk::counter_binding", "i")                \
    X(LOCATION, "vk::location", "i") X(INDEX, "vk::index", "i") X(OFFSET, "vk::offset", "i")       \
    X(PUSH_CONSTANT, "vk::push_constant", "") X(CONSTANT_ID, "vk::constant_id", "i")               \
    X(BUILTIN, "vk::builtin", "s") X(IMAGE_FORMAT, "vk::image_format", "s")                        \
    X(ATTACHMENT_INDEX, "vk::input_attachment_index", "i")                                         \
    X(COMBINED, "vk::combinedImageSampler", "")                                                    \
    X(POST_DEPTH_COVERAGE, "vk::post_depth_coverage", "")                                          \
    X(DEPTH_UNCHANGED, "vk::depth_unchanged", "")                                                  \
    X(BUILTIN_INPUT, "vk::ext_builtin_input", "i") X(BUILTIN_OUTPUT, "vk::ext_builtin_output", "i")\
    X(EXTENSION, "vk::ext_extension", "s") X(CAPABILITY, "vk::ext_capability", "i")                \
    X(DECORATE, "vk::ext_decorate", "i*") X(INSTRUCTION, "vk::ext_instruction", "i|s")             \
    X(LITERAL, "vk::ext_literal", "") X(REFERENCE, "vk::ext_reference", "")                        \
    X(ALIASED_POINTER, "vk::aliased_pointer", "")

#define ATTRIBUTE_ENUMERATOR(name, spelling, arguments) ATTRIBUTE_##name,
typedef enum attribute_kind { ATTRIBUTES(ATTRIBUTE_ENUMERATOR) ATTRIBUTE_KIND_COUNT } attribute_kind;
#undef ATTRIBUTE_ENUMERATOR
// clang-format on

enum { MAX_ATTRIBUTE_ARGUMENTS = 8 };

typedef struct ast_attribute {
    const struct ast_attribute *next;
    attribute_kind kind;
    location at;
    size_t count;
    uint32_t numbers[MAX_ATTRIBUTE_ARGUMENTS]; // a float as its bits
    const char *text;
} ast_attribute;

static inline const ast_attribute *attribute_find(const ast_attribute *list, attribute_kind kind) {
    while (list && list->kind != kind)
        list = list->next;
    return list;
}

typedef enum variable_kind {
    VARIABLE_LOCAL, // or a parameter
    VARIABLE_FIELD,
    VARIABLE_STATIC,
    VARIABLE_STATIC_LOCAL,
    VARIABLE_GROUPSHARED,
    VARIABLE_RESOURCE, // a global that the application binds, or an array or struct of them
    VARIABLE_SPECIALIZED,
    VARIABLE_BUILTIN,
} variable_kind;

typedef struct register_slot {
    char letter; // 0 if only a space is given
    bool has_space;
    uint32_t number, space;
} register_slot;

// Also a field, a parameter, or a function's result.
typedef struct ast_variable {
    variable_kind kind;
    identifier *name; // NULL for a base class or an unnamed parameter
    location at;
    const hlsl_type *type;
    uint32_t modifiers;
    const ast_attribute *attributes;
    const char *semantic;
    location semantic_at;
    register_slot slot;
    descriptor_heap heap;  // that this array is a view of
    ast_expr *initializer; // or a parameter's default
    bool is_parameter;
    bool is_assigned;             // anywhere, after its initializer
    bool initializer_has_effects; // so it runs even if the variable is never used
    uint32_t index; // among the function's locals, the globals, or the struct's fields

    // For fields. Bit-fields that share a word have the same `member`.
    bool is_base, has_offset;
    uint8_t bit_offset, bit_width;
    uint8_t bit_end; // past any unnamed bit-fields that follow
    uint32_t offset, member, first_leaf, first_resource;
} ast_variable;

typedef ARRAY(ast_variable *) variable_list;

// Scoped enums that the language declares. The type's `value` is the heap, or the alignment.
typedef enum record_role {
    RECORD_PLAIN,
    RECORD_HEAP,
    RECORD_DESCRIPTOR,
    RECORD_POINTER
} record_role;

typedef struct ast_record {
    const char *name;
    location at;
    variable_list fields; // base classes first
    uint32_t member_count;
    uint64_t weight; // its leaves and empty structs, for the limit on size
    bool is_complete, is_scoped_enum, is_interface;
    bool has_errors;                          // so its members may not be all that the user meant
    ARRAY(struct ast_function *) conversions; // such as "operator float"
    struct name_scope *members;
    record_role role;
    const hlsl_type *pointee;
} ast_record;

static inline bool type_has_role(const hlsl_type *type, record_role role) {
    return type->record && type->record->role == role;
}

static inline bool type_is_interface(const hlsl_type *type) {
    return type->record && type->record->is_interface;
}

typedef struct ast_function {
    identifier *name;
    ast_variable result;      // also the function's own location, modifiers and attributes
    variable_list parameters; // `self` is not among them
    ast_variable *self;       // "this"
    bool is_const_method;
    ast_stmt *body;
    uint32_t local_count;
    const char *lacking; // what the body needs and shale lacks, in which case it is left empty
    location lacking_at;

    // For the front end. Methods' bodies, and templates', are parsed late.
    struct name_scope *scope;
    size_t body_start; // in tokens; 0 if there is no body left to parse
    bool is_instance, is_called;
} ast_function;

typedef enum expr_kind {
    EXPR_ERROR,
    EXPR_CONSTANT,
    EXPR_STRING,
    EXPR_VARIABLE,
    EXPR_FIELD,    // of operand 0
    EXPR_INDEX,    // into an array, matrix or vector
    EXPR_SWIZZLE,  // also a truncation
    EXPR_CONTENTS, // the struct in a ConstantBuffer, or what a pointer points at
    EXPR_ELEMENT,  // resource, coordinate, and perhaps a mip level or sample
    EXPR_CONVERT,  // between numeric types
    EXPR_FLATTEN,  // fills the type from the operands' leaves, or from one scalar
    EXPR_UNARY,
    EXPR_BINARY,
    EXPR_SELECT,    // evaluates all three operands
    EXPR_CONDITION, // evaluates one branch; also "&&" and "||"
    EXPR_ASSIGN,
    EXPR_SEQUENCE,
    EXPR_CALL,      // for a method, operand 0 is the object
    EXPR_INTRINSIC, // likewise
    EXPR_LIST,      // "{...}", which never leaves the front end

    // Only legalize/ makes these, each around one operand.
    EXPR_ORIGINS, // a resource, and which globals it can be
    EXPR_INPUT,   // a copy of inputs, and which they are
} expr_kind;

struct ast_expr {
    expr_kind kind;
    token_kind operation; // of a unary or binary operator, or a compound assignment
    const hlsl_type *type;
    location at;
    bool is_place, is_writable, is_postfix;
    bool is_dead; // an intrinsic that cannot run here, and whose results nothing needs
    uint32_t count;
    ast_expr **operands;
    union {
        const scalar_value *scalars; // one for each leaf; NULL if all are zero
        const char *text;
        ast_variable *variable; // or the field
        ast_function *function;
        const struct intrinsic_use *intrinsic;
        const struct origin_set *origins;
        const struct input_leaf *inputs;    // one for each leaf
        uint8_t components[MAX_COMPONENTS]; // row * MAX_COMPONENTS + column
    };
};

typedef enum stmt_kind {
    STMT_BLOCK,
    STMT_EXPRESSION,
    STMT_DECLARE,
    STMT_IF,
    STMT_LOOP,
    STMT_SWITCH, // its children are statements and labels
    STMT_LABEL,  // without a value, "default"
    STMT_BREAK,
    STMT_CONTINUE,
    STMT_RETURN,
    STMT_DISCARD,
} stmt_kind;

struct ast_stmt {
    stmt_kind kind;
    location at;
    const ast_attribute *attributes;
    // `value` is also a condition, which a loop may lack, or an initializer that legalize/ rewrote.
    ast_expr *value, *step;
    ast_stmt *body, *otherwise;
    bool tests_last;
    stmt_list children;     // of an unrolled loop, a label and a body for each value of the counter
    ast_variable *variable; // that is declared; or a loop's counter, which only its step changes
};

typedef struct ast_program {
    variable_list globals;          // in order of declaration; static locals too
    const ast_variable *loose_data; // $Globals
    const ast_function *entry, *patch_function;
    bool has_precise, has_nonuniform_index, evaluates_attributes;
} ast_program;

// Whether the node is some of the value of its operand 0.
static inline bool ast_is_part(const ast_expr *node) {
    return node->kind == EXPR_FIELD || node->kind == EXPR_INDEX || node->kind == EXPR_SWIZZLE;
}

static inline scalar_value ast_scalar_at(const ast_expr *constant, size_t index) {
    return constant->scalars ? constant->scalars[index] : (scalar_value){0};
}

// Of a call's operand `index`.
static inline const ast_variable *ast_parameter_at(const ast_function *function, size_t index) {
    return function->self && index == 0 ? function->self
                                        : function->parameters.items[index - !!function->self];
}

// For a static. Otherwise it starts as zero, and code sets it.
static inline bool ast_starts_as_constant(const ast_variable *variable) {
    const ast_expr *initializer = variable->initializer;
    return !initializer ||
           (initializer->kind == EXPR_CONSTANT && !type_has_bit_fields(variable->type));
}
