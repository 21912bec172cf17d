#include "harness/numbers.h"

#include "harness/expression.h"
#include "harness/scalar.h"

#include <ctype.h>

static const struct {
    const char *key;
    shale_numeric_type type;
} list_types[] = {
    {"float", {SHALE_SCALAR_FLOAT, 32}},  {"uint", {SHALE_SCALAR_UINT, 32}},
    {"int", {SHALE_SCALAR_INT, 32}},      {"half", {SHALE_SCALAR_FLOAT, 16}},
    {"double", {SHALE_SCALAR_FLOAT, 64}}, {"ushort", {SHALE_SCALAR_UINT, 16}},
};

static void integer_range(shale_numeric_type type, int64_t *least, int64_t *most) {
    bool is_signed = type.kind == SHALE_SCALAR_INT;
    *most = (int64_t)MIN(scalar_mask(type.bits / 8) >> is_signed, (uint64_t)INT64_MAX);
    *least = is_signed ? -*most - 1 : 0;
}

uint64_t number_encode(double value, shale_numeric_type type) {
    if (type.kind == SHALE_SCALAR_FLOAT)
        return type.bits == 16   ? half_from_double(value)
               : type.bits == 32 ? float_bits((float)value)
                                 : double_bits(value);
    int64_t least, most;
    integer_range(type, &least, &most);
    int64_t whole = value >= (double)most ? most : value > (double)least ? llrint(value) : least;
    return (uint64_t)whole & scalar_mask(type.bits / 8);
}

double number_decode(uint64_t bits, shale_numeric_type type) {
    if (type.kind == SHALE_SCALAR_FLOAT)
        return scalar_as_float(bits, type.bits / 8);
    return type.kind == SHALE_SCALAR_INT ? (double)scalar_as_signed(bits, type.bits / 8)
                                         : (double)bits;
}

uint64_t number_bits(arena *memory, const tree *value, shale_numeric_type type) {
    if (reference_size(value))
        fail_at(memory, value->where, "'%s' can only be a uniform, or in a buffer's 'uint' list",
                value->text);
    if (expression_recognise(value, (name_list){0})) {
        expression_value result = expression_evaluate(memory, value, NULL);
        if (result.rows * result.columns != 1)
            fail_at(memory, value->where, "expected one number, but this is a %s",
                    expression_type_name(memory, result.rows, result.columns));
        return expression_bits(memory, value, result.numbers[0], type);
    }
    if (type.kind == SHALE_SCALAR_FLOAT)
        return number_encode(tree_number(memory, value), type);
    bool is_truth = value->kind == TREE_TEXT && (tolower((uint8_t)value->text[0]) == 't' ||
                                                 tolower((uint8_t)value->text[0]) == 'f');
    if (is_truth && type.kind != SHALE_SCALAR_INT)
        return tree_bool(memory, value);
    if (type.kind == SHALE_SCALAR_BOOL)
        return (uint64_t)tree_integer(memory, value, 0, 1);
    int64_t least, most;
    integer_range(type, &least, &most);
    return (uint64_t)tree_integer(memory, value, least, most) & scalar_mask(type.bits / 8);
}

shale_numeric_type number_type_named(arena *memory, const tree *name) {
    name_list names = {&list_types->key, COUNT_OF(list_types), sizeof *list_types};
    return list_types[tree_choice(memory, name, names)].type;
}

static const tree *find_list(arena *memory, const tree *node, shale_numeric_type *type) {
    const tree *found = NULL;
    for (size_t i = 0; i < COUNT_OF(list_types); i++) {
        const tree *values = tree_find(node, list_types[i].key);
        if (values && found)
            fail_at(memory, values->where, "only one list of values may be given here");
        if (values) {
            found = values;
            *type = list_types[i].type;
        }
    }
    return found;
}

static uint32_t row_length(const tree *row) {
    return row->kind == TREE_LIST ? row->count : 1;
}

static const tree *row_values(const tree *row) {
    return row->kind == TREE_LIST ? row->items : row;
}

uint32_t reference_size(const tree *value) {
    const char *text = value->kind == TREE_TEXT ? value->text : "";
    return *text == 'a' && strncmp(text, "address(", strlen("address(")) == 0 ? sizeof(uint64_t)
           : *text == 'd' && strncmp(text, "descriptor(", strlen("descriptor(")) == 0
               ? sizeof(uint32_t)
               : 0;
}

file_contents numbers_read_list(arena *memory, const tree *node, shale_numeric_type *type,
                                reference_list *references) {
    const tree *rows = tree_one_or_list(memory, find_list(memory, node, type));
    if (rows->count == 0)
        return (file_contents){0};
    // With YAML's anchors, a short text can stand for any number of values.
    uint32_t size = type->bits / 8;
    size_t count = 0;
    for (uint32_t i = 0; i < rows->count; i++)
        count += row_length(&rows->items[i]);
    if (count > BUFFER_SIZE_LIMIT / size)
        fail_at(memory, rows->where, "the values are over the limit for a buffer, %d MiB",
                BUFFER_SIZE_LIMIT >> 20);

    bool may_refer = references && type->kind == SHALE_SCALAR_UINT && type->bits == 32;
    for (uint32_t i = 0; may_refer && i < rows->count; i++)
        for (uint32_t j = 0; j < row_length(&rows->items[i]); j++)
            count += reference_size(&row_values(&rows->items[i])[j]) > size;
    file_contents packed = {arena_allocate(memory, count, size)};
    for (uint32_t i = 0; i < rows->count; i++) {
        const tree *row = &rows->items[i], *values = row_values(row);
        for (const tree *value = values; value < values + row_length(row); value++) {
            uint32_t reserved = may_refer ? reference_size(value) : 0;
            if (reserved)
                PUSH(memory, *references, {value, packed.size});
            else
                scalar_store(packed.bytes + packed.size, size, number_bits(memory, value, *type));
            packed.size += reserved ? reserved : size;
        }
    }
    return packed;
}
