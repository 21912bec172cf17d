// Structs, classes, interfaces and enums. Their members are declarations, which parse_declaration.c
// reads.
#include "compiler/front/fold.h"
#include "compiler/front/parse_code.h"
#include "compiler/front/parse_declaration.h"
#include "compiler/front/scope.h"

hlsl_type *struct_create(parser *front, type_kind kind, const char *name, location at) {
    hlsl_type *type = type_create(front->job, kind);
    type->record = NEW(front->job->memory, ast_record);
    *type->record =
        (ast_record){name, at, .members = scope_create(front, SCOPE_RECORD, front->now.scope)};
    type->record->members->owner = type;
    return type;
}

// Adjacent bit-fields of one type share a member while they fit.
static bool shares_member(const ast_variable *previous, const ast_variable *field) {
    return previous->bit_width && field->bit_width &&
           previous->type->scalar == field->type->scalar &&
           previous->bit_end + field->bit_width <= (int)type_bits(field->type);
}

void struct_add_field(parser *front, const hlsl_type *owner, ast_variable *field) {
    hlsl_type *type = (hlsl_type *)owner; // it is still being defined
    ast_record *record = type->record;
    if (record->is_interface)
        parser_error(front, field->at, "an interface can hold only methods");
    if (record->fields.count == LIMIT_MEMBERS)
        diagnose_limit(front->job, field->at, "members in one struct", LIMIT_MEMBERS);
    const ast_variable *previous = record->fields.count ? LAST(record->fields) : NULL;
    if (previous && shares_member(previous, field))
        field->bit_offset = previous->bit_end;
    else
        record->member_count++;
    field->bit_end = field->bit_offset + field->bit_width;
    field->kind = VARIABLE_FIELD;
    field->member = record->member_count - 1;
    field->index = (uint32_t)record->fields.count;
    field->first_leaf = type->leaf_count;
    field->first_resource = type->resource_count;
    // An empty struct counts as one, so that nesting them is bounded too.
    record->weight +=
        MAX(field->type->record ? field->type->record->weight : 1, MAX(field->type->leaf_count, 1));
    type->leaf_count += field->type->leaf_count;
    type->resource_count += field->type->resource_count;
    type->holds_queries |= field->type->holds_queries;
    type->depth = MAX(type->depth, field->type->depth + 1);
    type_check_size(front->job, record->weight, type->depth, field->at);
    const ast_attribute *offset = attribute_find(field->attributes, ATTRIBUTE_OFFSET);
    if (offset) {
        field->has_offset = true;
        field->offset = offset->numbers[0];
    }
    PUSH(front->job->memory, record->fields, field);
}

// A bit-field without a name holds no value. One of width 0 ends the word.
void struct_add_padding(parser *front, const hlsl_type *owner, const ast_variable *unnamed) {
    const variable_list *fields = &owner->record->fields;
    ast_variable *previous = fields->count ? LAST(*fields) : NULL;
    if (previous && !unnamed->bit_width)
        previous->bit_end = (uint8_t)type_bits(previous->type);
    else if (previous && shares_member(previous, unnamed))
        previous->bit_end += unnamed->bit_width;
    else if (unnamed->bit_width)
        diagnose_unsupported(front->job, unnamed->at, "an unnamed bit-field that starts a word");
}

static void parse_base(parser *front, hlsl_type *type) {
    if (token_spells(parser_peek(front, 0), "public"))
        parser_advance(front);
    const name_symbol *named =
        parse_at_type(front) && scope_peeked(front) ? scope_peeked(front)->symbol : NULL;
    if (named && named->kind == SYMBOL_TYPE && type_is_interface(named->type)) {
        scope_read_name(front); // nothing is called through an interface, so it adds nothing
        return;
    }
    ast_variable *base = NEW(front->job->memory, ast_variable);
    base->at = parser_here(front);
    base->type = parse_type_name(front, NULL);
    base->is_base = true;
    if (base->type->kind == TYPE_STRUCT && base->type->record->is_complete) {
        struct_add_field(front, type, base);
        PUSH(front->job->memory, type->record->members->imports, base->type->record->members);
    } else if (base->type->kind != TYPE_ERROR) {
        parser_error(front, base->at, "a base must be a complete struct, unlike '%s'",
                     parser_spell(front, base->type));
    }
}

// struct-body = (":" type,...)? "{" declaration* "}"
void parse_struct_body(parser *front, hlsl_type *type) {
    if (parser_accept(front, TOKEN_COLON)) {
        do
            parse_base(front, type);
        while (parser_accept(front, TOKEN_COMMA));
    }
    parser_expect(front, TOKEN_OPEN_BRACE);
    if (front->now.is_panicking)
        return;
    size_t first_body = front->late_bodies.count;
    parser_place outside = parser_detour(front, front->now.next, type->record->members);
    unsigned errors_before = front->job->error_count;
    front->open_structs++;
    parse_declarations(front, TOKEN_CLOSE_BRACE);
    type->record->has_errors = front->job->error_count != errors_before;
    front->open_structs--;
    type->record->is_complete = true;
    outside.next = front->now.next;
    front->now = outside;
    parser_expect(front, TOKEN_CLOSE_BRACE);

    // A method may use members that come after it. A template's methods wait until they are called.
    if (front->open_structs)
        return;
    for (size_t i = first_body; !front->template_depth && i < front->late_bodies.count; i++)
        parse_late_body(front, front->late_bodies.items[i]);
    front->late_bodies.count = first_body;
}

static hlsl_type *declare_record(parser *front, type_kind kind, identifier *name, location at) {
    name_scope *scope = scope_current(front);
    const name_symbol *old = name ? scope_find_own(scope, name) : NULL;
    if (old && old->kind == SYMBOL_TYPE && old->type->kind == kind &&
        !old->type->record->is_complete)
        return (hlsl_type *)old->type;
    hlsl_type *type = struct_create(front, kind, name ? name->text : "(unnamed)", at);
    if (name)
        scope_declare(front, scope, SYMBOL_TYPE, name, at)->type = type;
    return type;
}

// Such as "struct Outer::Inner { ... }", once that has been declared.
static const hlsl_type *parse_qualified_struct(parser *front) {
    location at = parser_here(front);
    const hlsl_type *type = parse_type_name(front, NULL);
    if (!parser_at(front, TOKEN_OPEN_BRACE) && !parser_at(front, TOKEN_COLON))
        return type;
    if (type->kind != TYPE_STRUCT || type->record->is_complete) {
        if (type->kind != TYPE_ERROR)
            parser_error(front, at, "redefinition of '%s'", parser_spell(front, type));
        type = struct_create(front, TYPE_STRUCT, "(unnamed)", at);
    }
    parse_struct_body(front, (hlsl_type *)type);
    return type;
}

// struct = ("struct" | "class" | "interface") attributes (name | name? struct-body)
const hlsl_type *parse_struct(parser *front) {
    bool is_interface = parser_advance(front)->kind == TOKEN_INTERFACE;
    parse_attributes(front, NULL);
    if (parser_at(front, TOKEN_NAME) && parser_peek(front, 1)->kind == TOKEN_SCOPE)
        return parse_qualified_struct(front);
    location at = parser_here(front);
    identifier *name = parser_at(front, TOKEN_NAME) ? parser_advance(front)->name : NULL;
    if (name && !parser_at(front, TOKEN_OPEN_BRACE) && !parser_at(front, TOKEN_COLON)) {
        const name_symbol *known = parser_at(front, TOKEN_SEMICOLON)
                                       ? scope_find_own(scope_current(front), name)
                                       : scope_find(front, name);
        if (known && known->hidden)
            return known->hidden;
        return known && known->kind == SYMBOL_TYPE ? known->type
                                                   : declare_record(front, TYPE_STRUCT, name, at);
    }
    hlsl_type *type = declare_record(front, TYPE_STRUCT, name, at);
    type->record->is_interface = is_interface;
    parse_struct_body(front, type);
    return type;
}

// enumerators = "{" (word ("=" constant)?),... ","? "}"
static void parse_enumerators(parser *front, const hlsl_type *type) {
    name_scope *outside = front->now.scope, *visible = scope_current(front);
    parser_expect(front, TOKEN_OPEN_BRACE);
    front->now.scope = type->record->members;
    for (int64_t value = 0; parser_at(front, TOKEN_NAME); value = (int64_t)((uint64_t)value + 1)) {
        const token *word = parser_advance(front);
        if (parser_accept(front, TOKEN_ASSIGN))
            parse_integer(front, "an enumerator's value", &value);
        ast_expr *constant =
            fold_scalar(front, type->scalar, (scalar_value){.integer = value}, word->at);
        // Until the enum is complete, its enumerators are plain integers.
        scope_declare(front, front->now.scope, SYMBOL_CONSTANT, word->name, word->at)->constant =
            constant;
        if (!type->record->is_scoped_enum)
            scope_declare(front, visible, SYMBOL_CONSTANT, word->name, word->at)->constant =
                constant;
        if (!parser_accept(front, TOKEN_COMMA))
            break;
    }
    FOR_EACH (symbol, type->record->members->symbols)
        if ((*symbol)->constant)
            (*symbol)->constant->type = type;
    front->now.scope = outside;
    parser_expect(front, TOKEN_CLOSE_BRACE);
}

// enum = "enum" ("class" | "struct")? word? (":" type)? enumerators?
const hlsl_type *parse_enum(parser *front) {
    bool is_scoped = parser_accept(front, TOKEN_CLASS) || parser_accept(front, TOKEN_STRUCT);
    if (parser_at(front, TOKEN_NAME) && parser_peek(front, 1)->kind == TOKEN_NAME)
        return parse_type_name(front, NULL);
    location at = parser_here(front);
    identifier *name = parser_at(front, TOKEN_NAME) ? parser_advance(front)->name : NULL;
    hlsl_type *type = declare_record(front, TYPE_ENUM, name, at);
    type->scalar = SCALAR_INT;
    type->rows = type->columns = 1;
    type->leaf_count = 1;
    type->record->is_scoped_enum = is_scoped;
    if (parser_accept(front, TOKEN_COLON)) {
        const hlsl_type *underlying = parse_type_name(front, NULL);
        if (underlying->kind == TYPE_SCALAR && type_is_integer(underlying))
            type->scalar = underlying->scalar;
        else if (underlying == type_scalar(front->job, SCALAR_BOOL))
            diagnose_unsupported(front->job, at, "enums of 'bool'");
        else if (underlying->kind != TYPE_ERROR)
            parser_error(front, at, "an enum's type must be an integer, not '%s'",
                         parser_spell(front, underlying));
    }
    if (!parser_at(front, TOKEN_SEMICOLON)) {
        parse_enumerators(front, type);
        type->record->is_complete = true;
    }
    return type;
}
