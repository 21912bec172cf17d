// The names that HLSL declares by itself. They are recognised on first use, so that a small shader
// does not pay for the thousand that it leaves alone.
#include "compiler/front/builtin.h"

#include "compiler/front/bindless.h"
#include "compiler/front/fold.h"
#include "compiler/front/lacking.h"
#include "compiler/front/parse_declaration.h"
#include "compiler/front/scope.h"
#include "compiler/front/template.h"

static const struct {
    const char *word;
    uint32_t bits;
} modifiers[] = {
    {"vertices", MODIFIER_VERTICES},
    {"indices", MODIFIER_INDICES},
    {"primitives", MODIFIER_PRIMITIVES},
    {"payload", MODIFIER_PAYLOAD},
    {"const", MODIFIER_CONST},
    {"static", MODIFIER_STATIC},
    {"groupshared", MODIFIER_GROUPSHARED},
    {"in", MODIFIER_IN},
    {"out", MODIFIER_OUT},
    {"inout", MODIFIER_IN | MODIFIER_OUT},
    {"precise", MODIFIER_PRECISE},
    {"row_major", MODIFIER_ROW_MAJOR},
    {"column_major", MODIFIER_COLUMN_MAJOR},
    {"unorm", MODIFIER_UNORM},
    {"snorm", MODIFIER_SNORM},
    {"globallycoherent", MODIFIER_COHERENT},
    {"reordercoherent", MODIFIER_COHERENT}, // which promises less
    {"linear", MODIFIER_LINEAR},
    {"nointerpolation", MODIFIER_FLAT},
    {"noperspective", MODIFIER_NOPERSPECTIVE},
    {"centroid", MODIFIER_CENTROID},
    {"sample", MODIFIER_SAMPLE},
    {"point", MODIFIER_POINT},
    {"line", MODIFIER_LINE},
    {"triangle", MODIFIER_TRIANGLE},
    {"lineadj", MODIFIER_LINEADJ},
    {"triangleadj", MODIFIER_TRIANGLEADJ},
    {"center", MODIFIER_WITHOUT_EFFECT},
    {"export", MODIFIER_WITHOUT_EFFECT},
    {"extern", MODIFIER_WITHOUT_EFFECT},
    {"inline", MODIFIER_WITHOUT_EFFECT},
    {"shared", MODIFIER_WITHOUT_EFFECT},
    {"uniform", MODIFIER_UNIFORM},
    {"volatile", MODIFIER_WITHOUT_EFFECT},
};

static const struct {
    const char *name;
    scalar_kind usual, with_16_bits;
} scalar_names[] = {
    {"float", SCALAR_FLOAT, SCALAR_FLOAT},
    {"int", SCALAR_INT, SCALAR_INT},
    {"uint", SCALAR_UINT, SCALAR_UINT},
    {"bool", SCALAR_BOOL, SCALAR_BOOL},
    {"half", SCALAR_HALF, SCALAR_FLOAT16},
    {"double", SCALAR_DOUBLE, SCALAR_DOUBLE},
    {"dword", SCALAR_UINT, SCALAR_UINT},
    {"min16float", SCALAR_MIN16FLOAT, SCALAR_FLOAT16},
    {"min10float", SCALAR_MIN10FLOAT, SCALAR_FLOAT16},
    {"min16int", SCALAR_MIN16INT, SCALAR_INT16},
    {"min12int", SCALAR_MIN12INT, SCALAR_INT16},
    {"min16uint", SCALAR_MIN16UINT, SCALAR_UINT16},
    {"float16_t", SCALAR_FLOAT16, SCALAR_FLOAT16},
    {"float32_t", SCALAR_FLOAT, SCALAR_FLOAT},
    {"float64_t", SCALAR_DOUBLE, SCALAR_DOUBLE},
    {"int16_t", SCALAR_INT16, SCALAR_INT16},
    {"int32_t", SCALAR_INT, SCALAR_INT},
    {"int64_t", SCALAR_INT64, SCALAR_INT64},
    {"uint16_t", SCALAR_UINT16, SCALAR_UINT16},
    {"uint32_t", SCALAR_UINT, SCALAR_UINT},
    {"uint64_t", SCALAR_UINT64, SCALAR_UINT64},
    {"int8_t4_packed", SCALAR_UINT, SCALAR_UINT},
    {"uint8_t4_packed", SCALAR_UINT, SCALAR_UINT},
};

static const char *const other_templates[] = {"vector", "matrix", "InputPatch", "OutputPatch"};

// Enums, which convert freely and so are plain uints here.
static const char flag_types[] =
    " MEMORY_TYPE_FLAG BARRIER_SEMANTIC_FLAG RAY_FLAG COMMITTED_STATUS CANDIDATE_TYPE ";

// clang-format off
static const struct {
    const char *name;
    uint32_t value;
} constants[] = {
    {"UAV_MEMORY", 1}, {"GROUP_SHARED_MEMORY", 2}, {"NODE_INPUT_MEMORY", 4},
    {"NODE_OUTPUT_MEMORY", 8}, {"ALL_MEMORY", 15},
    {"GROUP_SYNC", 1}, {"GROUP_SCOPE", 2}, {"DEVICE_SCOPE", 4},
    {"vk::CrossDeviceScope", 0}, {"vk::DeviceScope", 1}, {"vk::WorkgroupScope", 2},
    {"vk::SubgroupScope", 3}, {"vk::InvocationScope", 4}, {"vk::QueueFamilyScope", 5},
    {"RAY_FLAG_NONE", 0}, {"RAY_FLAG_FORCE_OPAQUE", 0x1}, {"RAY_FLAG_FORCE_NON_OPAQUE", 0x2},
    {"RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", 0x4}, {"RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 0x8},
    {"RAY_FLAG_CULL_BACK_FACING_TRIANGLES", 0x10}, {"RAY_FLAG_CULL_FRONT_FACING_TRIANGLES", 0x20},
    {"RAY_FLAG_CULL_OPAQUE", 0x40}, {"RAY_FLAG_CULL_NON_OPAQUE", 0x80},
    {"RAY_FLAG_SKIP_TRIANGLES", 0x100}, {"RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200},
    {"COMMITTED_NOTHING", 0}, {"COMMITTED_TRIANGLE_HIT", 1},
    {"COMMITTED_PROCEDURAL_PRIMITIVE_HIT", 2},
    {"CANDIDATE_NON_OPAQUE_TRIANGLE", 0}, {"CANDIDATE_PROCEDURAL_PRIMITIVE", 1},
    {"HIT_KIND_TRIANGLE_FRONT_FACE", 0xFE}, {"HIT_KIND_TRIANGLE_BACK_FACE", 0xFF},
};
// clang-format on

void builtin_prepare(parser *front) {
    unit *job = front->job;
    for (size_t i = 0; i < COUNT_OF(modifiers); i++)
        unit_name(job, modifiers[i].word)->modifier = modifiers[i].bits;
    front->unknown = NEW(job->memory, name_symbol);
    front->unknown->kind = SYMBOL_UNKNOWN;
    lacking_prepare(job);
    front->vk = scope_create(front, SCOPE_NAMESPACE, front->global);
    scope_declare(front, front->global, SYMBOL_NAMESPACE, unit_name(job, "vk"), (location){0})
        ->inner = front->vk;
}

static bool is_size(char digit) {
    return digit >= '1' && digit <= '0' + MAX_COMPONENTS;
}

const hlsl_type *builtin_numeric_type(unit *job, const char *text) {
    for (size_t i = 0; i < COUNT_OF(scalar_names); i++) {
        const char *name = scalar_names[i].name;
        if (name[0] != text[0] || strncmp(text, name, strlen(name)) != 0)
            continue;
        const char *size = text + strlen(name);
        scalar_kind scalar =
            job->options.native_16bit ? scalar_names[i].with_16_bits : scalar_names[i].usual;
        if (!size[0])
            return type_scalar(job, scalar);
        if (is_size(size[0]) && !size[1])
            return type_numeric(job, TYPE_VECTOR, scalar, 1, size[0] - '0');
        if (is_size(size[0]) && size[1] == 'x' && is_size(size[2]) && !size[3])
            return type_numeric(job, TYPE_MATRIX, scalar, size[0] - '0', size[2] - '0');
    }
    return NULL;
}

static const hlsl_type *create_ray_desc(parser *front) {
    static const struct {
        const char *name;
        unsigned components;
    } members[] = {{"Origin", 3}, {"TMin", 1}, {"Direction", 3}, {"TMax", 1}};
    unit *job = front->job;
    hlsl_type *type = struct_create(front, TYPE_STRUCT, "RayDesc", (location){0});
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        ast_variable *field = NEW(job->memory, ast_variable);
        field->name = unit_name(job, members[i].name);
        field->type = type_vector(job, SCALAR_FLOAT, members[i].components);
        struct_add_field(front, type, field);
        scope_declare(front, type->record->members, SYMBOL_VARIABLE, field->name, field->at)
            ->variable = field;
    }
    type->record->is_complete = true;
    return type;
}

static const hlsl_type *find_type(parser *front, const char *text) {
    unit *job = front->job;
    const hlsl_type *type = builtin_numeric_type(job, text);
    if (type && type_bits(type) == 16 && !job->options.native_16bit)
        diagnose_error(job, front->tokens[front->now.next - 1].at,
                       "'%s' needs the flag -enable-16bit-types", text);
    if (strcmp(text, "void") == 0 || strcmp(text, "string") == 0)
        return type_basic(job, text[0] == 'v' ? TYPE_VOID : TYPE_STRING);
    if (words_hold(flag_types, text))
        return type_scalar(job, SCALAR_UINT);
    if (strcmp(text, "RayDesc") == 0)
        return create_ray_desc(front);
    const resource_shape *shape =
        type ? NULL : type_find_shape(strcmp(text, "sampler") == 0 ? "SamplerState" : text);
    if (shape && shape->traits & (RESOURCE_SAMPLER | RESOURCE_RAW | RESOURCE_ACCELERATION))
        return type_resource(job, shape, NULL);
    return type;
}

static bool describe(parser *front, name_symbol *symbol) {
    const char *text = symbol->name->text;
    symbol->kind = SYMBOL_TYPE;
    if ((symbol->type = find_type(front, text)))
        return true;
    symbol->kind = SYMBOL_BUILTIN_TEMPLATE;
    if ((symbol->shape = type_find_shape(text)))
        return true;
    for (size_t i = 0; i < COUNT_OF(other_templates); i++)
        if (strcmp(text, other_templates[i]) == 0)
            return true;
    if (bindless_describe(front, symbol))
        return true;
    symbol->kind = SYMBOL_INTRINSIC;
    for (symbol->row = intrinsic_rows; symbol->row->signature; symbol->row++)
        if (!symbol->row->needs && intrinsic_is_named(symbol->row, symbol->name))
            return true;
    symbol->kind = SYMBOL_CONSTANT;
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (strcmp(text, constants[i].name) == 0)
            symbol->constant =
                fold_scalar(front, SCALAR_UINT, (scalar_value){constants[i].value}, symbol->at);
    return symbol->constant;
}

name_symbol *builtin_find(parser *front, identifier *name) {
    name_symbol symbol = {.name = name};
    if (!name->builtin && !name->is_not_builtin && describe(front, &symbol))
        name->builtin = arena_copy(front->job->memory, &symbol, sizeof symbol);
    name->is_not_builtin = !name->builtin;
    return name->builtin;
}

void builtin_offer_names(unit *job, spelling_hint *hint) {
    const char *size = hint->typed + strcspn(hint->typed, "1234");
    for (size_t i = 0; i < COUNT_OF(scalar_names); i++) {
        const char *name = arena_format(job->memory, "%s%s", scalar_names[i].name, size);
        if (builtin_numeric_type(job, name))
            diagnose_offer(hint, name);
    }
    for (const resource_shape *shape = hlsl_resource_shapes; shape->name; shape++)
        diagnose_offer(hint, shape->name);
    for (const intrinsic_row *row = intrinsic_rows; row->signature; row++) {
        size_t length;
        const char *name = intrinsic_name(row, &length);
        if (!row->needs)
            diagnose_offer(hint, arena_text(job->memory, name, length));
    }
}

static bool is_count(const hlsl_type *argument, int64_t most) {
    return argument->kind == TYPE_VALUE && argument->value >= 1 && argument->value <= most;
}

static const hlsl_type *numeric_instance(parser *front, bool is_matrix, const type_list *arguments,
                                         location at) {
    const hlsl_type *four = type_value(front->job, MAX_COMPONENTS);
    const hlsl_type *given[] = {type_scalar(front->job, SCALAR_FLOAT), four, four};
    for (size_t i = 0; i < MIN(arguments->count, COUNT_OF(given)); i++)
        given[i] = arguments->items[i];
    if (given[1]->value > MAX_COMPONENTS && !is_matrix && front->job->options.model_minor >= 9)
        diagnose_unsupported(front->job, at, "vectors of more than 4 components");
    if (arguments->count > 2u + is_matrix || given[0]->kind != TYPE_SCALAR ||
        !is_count(given[1], MAX_COMPONENTS) || !is_count(given[2], MAX_COMPONENTS))
        return parser_error(front, at, "%s takes a scalar type and %s from 1 to 4",
                            is_matrix ? "matrix" : "vector", is_matrix ? "two sizes" : "a size")
            ->type;
    return type_numeric(front->job, is_matrix ? TYPE_MATRIX : TYPE_VECTOR, given[0]->scalar,
                        is_matrix ? given[1]->value : 1, given[1 + is_matrix]->value);
}

static const hlsl_type *resource_instance(parser *front, const resource_shape *shape,
                                          const type_list *arguments, location at) {
    unit *job = front->job;
    bool is_image = shape->traits & RESOURCE_IMAGE;
    size_t most = shape->traits & RESOURCE_MULTISAMPLED ? 2 : 1; // the sample count is ignored
    if (arguments->count > most || (arguments->count == 0 && !is_image))
        return parser_error(front, at, "'%s' takes one type in angle brackets", shape->name)->type;
    const hlsl_type *element =
        arguments->count ? arguments->items[0] : type_vector(job, SCALAR_FLOAT, MAX_COMPONENTS);
    const char *wanted = NULL;
    if (is_image && (!type_is_numeric(element) || type_has_rows(element)))
        wanted = "a scalar or a vector";
    else if (shape->traits & RESOURCE_BLOCK && element->kind != TYPE_STRUCT)
        wanted = "a struct";
    else if (element->kind < TYPE_SCALAR || element->kind > TYPE_STRUCT ||
             element->resource_count || type_is_unsized(element) ||
             (element->record && !element->record->is_complete))
        wanted = "a complete type without resources";
    if (wanted)
        return parser_error(front, at, "the element of '%s' must be %s, not '%s'", shape->name,
                            wanted, parser_spell(front, element))
            ->type;
    return type_resource(job, shape, element);
}

static const hlsl_type *query_instance(parser *front, const type_list *arguments, location at) {
    const hlsl_type *flags = arguments->count == 1 ? arguments->items[0] : NULL;
    if (!flags || flags->kind != TYPE_VALUE || flags->value < 0 || flags->value > UINT32_MAX)
        return parser_error(front, at, "'RayQuery' takes ray flags, as in RayQuery<RAY_FLAG_NONE>")
            ->type;
    return type_ray_query(front->job, flags);
}

const hlsl_type *builtin_instantiate(parser *front, const name_symbol *symbol,
                                     const type_list *arguments, location at) {
    const char *name = symbol->name->text;
    if (strcmp(name, POINTER_TEMPLATE) == 0)
        return pointer_instance(front, arguments, at);
    const hlsl_type *pattern = template_pattern(front, symbol->name, arguments);
    if (pattern)
        return pattern;
    if (symbol->shape && symbol->shape->traits & RESOURCE_QUERY)
        return query_instance(front, arguments, at);
    if (symbol->shape)
        return resource_instance(front, symbol->shape, arguments, at);
    if (strcmp(name, "vector") == 0 || strcmp(name, "matrix") == 0)
        return numeric_instance(front, strcmp(name, "matrix") == 0, arguments, at);
    if (arguments->count != 2 || !is_count(arguments->items[1], MAX_CONTROL_POINTS) ||
        arguments->items[0]->kind < TYPE_SCALAR || arguments->items[0]->kind > TYPE_STRUCT)
        return parser_error(front, at, "'%s' takes a type and a count from 1 to 32", name)->type;
    return type_array(front->job, arguments->items[0], arguments->items[1]->value,
                      strcmp(name, "InputPatch") == 0 ? PATCH_INPUT : PATCH_OUTPUT, at);
}
