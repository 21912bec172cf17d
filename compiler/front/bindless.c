// A heap, a descriptor and a pointer are scoped enums, so the rest of the compiler takes them for
// integers that do not convert. Each type of resource that a heap yields is a global unbounded
// array, and emit/ gives all the arrays of one heap the same binding.
#include "compiler/front/bindless.h"

#include "compiler/front/check.h"
#include "compiler/front/fold.h"
#include "compiler/front/parse_declaration.h"
#include "compiler/front/template.h"

static const char *const heap_names[] = {
    [HEAP_RESOURCES] = "ResourceDescriptorHeap", [HEAP_SAMPLERS] = "SamplerDescriptorHeap"};

static hlsl_type *find_type(parser *front, record_role role, const hlsl_type *pointee,
                            int64_t value, const char *name) {
    const uint64_t key[] = {role, (uintptr_t)pointee, (uint64_t)value};
    map_entry *entry = map_insert(front->job->memory, &front->bindless, key, sizeof key);
    if (entry->pointer)
        return entry->pointer;
    hlsl_type *type = entry->pointer = struct_create(front, TYPE_ENUM, name, (location){0});
    type->scalar = role == RECORD_POINTER ? SCALAR_UINT64 : SCALAR_UINT;
    type->leaf_count = type->rows = type->columns = 1;
    type->value = value;
    type->record->role = role;
    type->record->pointee = pointee;
    type->record->is_complete = type->record->is_scoped_enum = true;
    return type;
}

bool bindless_describe(parser *front, name_symbol *symbol) {
    const char *text = symbol->name->text;
    for (descriptor_heap heap = HEAP_RESOURCES; heap <= HEAP_SAMPLERS; heap++) {
        if (strcmp(text, heap_names[heap]) != 0)
            continue;
        symbol->kind = SYMBOL_CONSTANT;
        symbol->constant =
            check_node(front, EXPR_CONSTANT, find_type(front, RECORD_HEAP, NULL, heap, text),
                       symbol->at, 0, NULL);
        return true;
    }
    bool is_cast = words_hold(" vk::static_pointer_cast vk::reinterpret_pointer_cast ", text);
    symbol->kind = is_cast ? SYMBOL_POINTER_CAST : SYMBOL_BUILTIN_TEMPLATE;
    return is_cast || strcmp(text, POINTER_TEMPLATE) == 0;
}

// Heaps

typedef struct heap_arrays {
    uint32_t modifiers;
    ast_variable *arrays[HEAP_SAMPLERS + 1][2]; // column-major and row-major
} heap_arrays;

static heap_arrays *arrays_of(parser *front, const hlsl_type *type) {
    map_entry *entry = map_insert(front->job->memory, &front->bindless, &type, sizeof type);
    if (!entry->pointer)
        entry->pointer = NEW(front->job->memory, heap_arrays);
    return entry->pointer;
}

// Coherence and a format that is not known are never wrong, so they stay. Majorness is the latest.
void heap_note_modifiers(parser *front, const hlsl_type *type, uint32_t modifiers) {
    enum { LASTING = MODIFIER_COHERENT | MODIFIER_UNORM | MODIFIER_SNORM };
    heap_arrays *known = arrays_of(front, type);
    known->modifiers = (known->modifiers & LASTING) | (modifiers & LASTING);
    if (type->element && type_innermost(type->element)->kind == TYPE_MATRIX)
        known->modifiers |= modifiers & MODIFIER_ROW_MAJOR;
    for (descriptor_heap heap = HEAP_RESOURCES; heap <= HEAP_SAMPLERS; heap++)
        for (int order = 0; order < 2; order++)
            if (known->arrays[heap][order])
                known->arrays[heap][order]->modifiers |= modifiers & LASTING;
}

ast_expr *heap_index(parser *front, ast_expr *heap, ast_expr *index, location at) {
    const char *name = arena_format(front->job->memory, "%s[]", heap->type->record->name);
    return check_cast(front, check_convert(front, index, type_scalar(front->job, SCALAR_UINT)),
                      find_type(front, RECORD_DESCRIPTOR, NULL, heap->type->value, name), at);
}

ast_expr *heap_resource(parser *front, ast_expr *descriptor, const hlsl_type *type) {
    unit *job = front->job;
    descriptor_heap heap = (descriptor_heap)descriptor->type->value;
    location at = descriptor->at;
    heap_arrays *known = arrays_of(front, type);
    ast_variable **array = &known->arrays[heap][!!(known->modifiers & MODIFIER_ROW_MAJOR)];
    if (!*array) {
        *array = variable_add_global(front, NEW(job->memory, ast_variable), VARIABLE_RESOURCE);
        (*array)->name = unit_name(job, heap_names[heap]);
        (*array)->at = at;
        (*array)->type = type_array(job, type, 0, PATCH_NONE, at);
        (*array)->modifiers = known->modifiers;
        (*array)->heap = heap;
    }
    return check_index(
        front, check_variable(front, &(name_symbol){SYMBOL_VARIABLE, .variable = *array}, at),
        check_cast(front, descriptor, type_scalar(job, SCALAR_UINT), at), at);
}

// Pointers. An alignment of 0 is the pointee's own.

const hlsl_type *pointer_instance(parser *front, const type_list *arguments, location at) {
    unit *job = front->job;
    if (arguments->count < 1 || arguments->count > 2)
        return parser_error(front, at, "a buffer pointer takes a type, and perhaps an alignment")
            ->type;
    const hlsl_type *pointee = arguments->items[0];
    const hlsl_type *alignment = arguments->count > 1 ? arguments->items[1] : type_value(job, 0);
    const hlsl_type *pattern =
        template_pattern(front, unit_name(job, POINTER_TEMPLATE),
                         &(type_list){(const hlsl_type *[]){pointee, alignment}, 2});
    if (pattern)
        return pattern;
    int64_t bytes = alignment->value;
    if (alignment->kind != TYPE_VALUE || bytes < 0 || bytes & (bytes - 1))
        return parser_error(front, at, "a buffer pointer's alignment must be a power of 2")->type;
    if (pointee->kind < TYPE_SCALAR || pointee->kind > TYPE_STRUCT || type_is_unsized(pointee))
        return parser_error(front, at, "a buffer pointer cannot point at '%s'",
                            parser_spell(front, pointee))
            ->type;
    const char *list = type_list_name(job, arguments->items, bytes ? 2 : 1);
    return find_type(front, RECORD_POINTER, pointee, bytes,
                     arena_format(job->memory, POINTER_TEMPLATE "<%s>", list));
}

ast_expr *pointer_method(parser *front, const call_site *call) {
    const hlsl_type *pointee = call->object->type->record->pointee;
    if (strcmp(call->name->text, "Get") != 0 || call->arguments.count)
        return parser_error(front, call->at, "the only method of '%s' is 'Get()'",
                            parser_spell(front, call->object->type));
    if (pointee->resource_count || (pointee->record && !pointee->record->is_complete))
        return parser_error(front, call->at,
                            "a buffer holds only complete types without resources, not '%s'",
                            parser_spell(front, pointee));
    ast_expr *contents = CHECK_NODE(front, EXPR_CONTENTS, pointee, call->at, call->object);
    contents->is_place = contents->is_writable = true;
    return contents;
}

static bool starts_with(const hlsl_type *type, const hlsl_type *base) {
    const ast_variable *first = type->kind == TYPE_STRUCT && type->record->fields.count
                                    ? type->record->fields.items[0]
                                    : NULL;
    return type == base || (first && first->is_base && starts_with(first->type, base));
}

ast_expr *pointer_cast(parser *front, const call_site *call) {
    const hlsl_type *to = pointer_instance(front, &call->template_arguments, call->at);
    if (to->kind != TYPE_ENUM)
        return check_failed(front);
    ast_expr *given = call->arguments.count == 1 ? call->arguments.items[0] : NULL;
    if (!given || !type_has_role(given->type, RECORD_POINTER))
        return parser_error(front, call->at, "'%s' takes one buffer pointer", call->name->text);
    const hlsl_type *from = given->type;
    if (from->value && to->value > from->value)
        return parser_error(front, call->at, "'%s' cannot raise the alignment of '%s'",
                            call->name->text, parser_spell(front, from));
    if (strstr(call->name->text, "static") &&
        !starts_with(from->record->pointee, to->record->pointee))
        return parser_error(front, call->at, "'%s' is not a first base of '%s'",
                            parser_spell(front, to->record->pointee),
                            parser_spell(front, from->record->pointee));
    return check_cast(front, given, to, call->at);
}
