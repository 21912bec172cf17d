// Reads the declarations of structs, buffers, images and samplers.
#include "harness/amber/script.h"

#include "harness/path.h"
#include "harness/picture/picture.h"
#include "harness/scalar.h"

shale_format amber_parse_format(amber_script *script) {
    const char *name = lexer_word(&script->lexer, "a format");
    const shale_format_info *format = shale_format_describe(shale_format_from_name(name));
    if (!format)
        SYNTAX_ERROR(&script->lexer, "unknown format '%s'", name);
    if (format->compressed)
        unsupported_at(script->memory, script->lexer.where,
                       "compressed formats are not supported in Amber scripts");
    return format->format;
}

shale_compare_op amber_parse_comparison(amber_script *script) {
    return SHALE_COMPARE_NEVER +
           lexer_choice(&script->lexer, NAMES("never", "less", "equal", "less_or_equal", "greater",
                                              "not_equal", "greater_or_equal", "always"));
}

// STRUCT name, then lines of: type member [OFFSET bytes], then END
void amber_parse_struct(amber_script *script) {
    amber_lexer *lexer = &script->lexer;
    const char *name = lexer_word(lexer, "a name");
    place opener = lexer->where;
    if (map_find(&script->structs, name, strlen(name)))
        SYNTAX_ERROR(lexer, "the struct '%s' is already declared", name);
    amber_layout *layouts = NEW_ARRAY(script->memory, amber_layout, LAYOUT_RULE_COUNT);
    FOR_EACH_LINE_OF_BLOCK (lexer) {
        const char *type = lexer_word(lexer, "a type");
        amber_layout members[] = {
            [STD430] = layout_of_type(lexer, &script->structs, type, STD430),
            [STD140] = layout_of_type(lexer, &script->structs, type, STD140),
        };
        lexer_word(lexer, "the member's name");
        int64_t offset = -1;
        if (lexer_accept(lexer, "OFFSET"))
            offset = lexer_count(lexer, 0, INT32_MAX);
        for (layout_rule rule = 0; rule < LAYOUT_RULE_COUNT; rule++)
            layout_add_member(lexer, &layouts[rule], &members[rule], offset);
    }
    if (!layouts->slots.count)
        fail_at(script->memory, opener, "the struct has no members");
    for (layout_rule rule = 0; rule < LAYOUT_RULE_COUNT; rule++)
        layout_finish_struct(&layouts[rule], rule);
    map_insert(script->memory, &script->structs, name, strlen(name))->pointer = layouts;
}

// DATA_TYPE type [STD140 | STD430] | FORMAT format. Returns whether it was the first.
static bool parse_element_type(amber_script *script, amber_buffer *buffer) {
    amber_lexer *lexer = &script->lexer;
    bool is_data_type = lexer_choice(lexer, NAMES("FORMAT", "DATA_TYPE"));
    if (is_data_type) {
        const char *type = lexer_word(lexer, "a type");
        buffer->layout = layout_of_type(lexer, &script->structs, type, STD430);
        if (lexer_accept(lexer, "STD140"))
            buffer->layout = layout_of_type(lexer, &script->structs, type, STD140);
        else
            lexer_accept(lexer, "STD430");
    } else {
        buffer->layout = layout_of_format(script->memory, amber_parse_format(script));
    }
    buffer->shape = (shale_image_desc){buffer->name.text, .format = buffer->layout.format};
    return is_data_type;
}

static void store_value(amber_buffer *buffer, size_t index, uint64_t bits) {
    amber_slot slot = layout_slot(&buffer->layout, index);
    scalar_store(buffer->bytes + slot.offset, slot.size, bits);
}

// The numbers up to an END, or those of a whole file. They decide the size of the buffer.
static void parse_values(amber_script *script, amber_lexer *lexer, amber_buffer *buffer,
                         bool is_whole_file) {
    const amber_layout *layout = &buffer->layout;
    place opener = lexer->where;
    ARRAY(uint64_t) values = {0};
    while (is_whole_file ? lexer_next_statement(lexer) : lexer_next_in_block(lexer, opener))
        PUSH(script->memory, values,
             slot_encode(lexer, layout_slot(layout, values.count), lexer_number(lexer, NULL)));
    amber_resize(script, buffer, divide_up(values.count, layout->slots.count) * layout->stride);
    for (size_t i = 0; i < values.count; i++)
        store_value(buffer, i, values.items[i]);
}

// FILL value | SERIES_FROM first INC_BY step
static void parse_series(amber_script *script, amber_buffer *buffer, size_t elements,
                         bool has_step) {
    amber_lexer *lexer = &script->lexer;
    amber_number next = lexer_number(lexer, NULL), step = {.is_integer = true, .value = -0.0};
    if (has_step) {
        lexer_expect(lexer, "INC_BY");
        step = lexer_number(lexer, NULL);
    }
    for (size_t i = 0; i < elements * buffer->layout.slots.count; i++) {
        store_value(buffer, i, slot_encode(lexer, layout_slot(&buffer->layout, i), next));
        next = (amber_number){next.is_integer && step.is_integer, next.bits + step.bits,
                              next.value + step.value};
    }
}

static void load_png(amber_script *script, amber_buffer *buffer, place where, file_contents file) {
    const shale_format_info *format = shale_format_describe(buffer->layout.format);
    if (!format || format->bytes != PICTURE_CHANNELS || format->channels[0].bits != 8)
        SYNTAX_ERROR(&script->lexer, "a PNG needs a format with four channels of 8 bits");
    picture image = png_decode(script->memory, where, file);
    buffer->shape.size[0] = image.width;
    buffer->shape.size[1] = image.height;
    amber_fit_shape(script, buffer);
    for (size_t i = 0; i < picture_pixel_count(&image) * PICTURE_CHANNELS; i++) {
        size_t channel = i % PICTURE_CHANNELS;
        buffer->bytes[i - channel + format->channels[channel].offset / 8] =
            image.type == SAMPLE_U8 ? ((const uint8_t *)image.samples)[i]
                                    : ((const uint16_t *)image.samples)[i] >> 8;
    }
}

// FILE TEXT | BINARY | PNG path
static void parse_file(amber_script *script, amber_buffer *buffer) {
    enum { TEXT, BINARY, PNG };
    amber_lexer *lexer = &script->lexer;
    int kind = lexer_choice(lexer, NAMES("TEXT", "BINARY", "PNG"));
    const char *path = path_beside(script->memory, lexer->where.path, lexer_word(lexer, "a path"));
    if (kind == TEXT) {
        amber_lexer values = lexer_start(script->memory, lexer->where, path);
        parse_values(script, &values, buffer, true);
        return;
    }
    file_contents file = input_read(script->memory, lexer->where, path);
    if (kind == BINARY) {
        amber_resize(script, buffer, file.size);
        memcpy(buffer->bytes, file.bytes, file.size);
    } else {
        load_png(script, buffer, (place){path}, file);
    }
}

// DATA values END | FILL ... | SERIES_FROM ... | FILE ..., for a buffer of so many elements
static void parse_contents(amber_script *script, amber_buffer *buffer, size_t elements) {
    enum { DATA, FILL, SERIES, FROM_FILE };
    int kind = lexer_choice(&script->lexer, NAMES("DATA", "FILL", "SERIES_FROM", "FILE"));
    if (kind == DATA) {
        parse_values(script, &script->lexer, buffer, false);
    } else if (kind == FROM_FILE) {
        parse_file(script, buffer);
    } else {
        amber_resize(script, buffer, elements * buffer->layout.stride);
        parse_series(script, buffer, elements, kind == SERIES);
    }
}

static amber_buffer *declare_buffer(amber_script *script) {
    amber_buffer *buffer = amber_declare(script, &script->buffers, sizeof *buffer);
    PUSH(script->memory, script->buffer_list, buffer);
    amber_resize(script, buffer, 0);
    return buffer;
}

// [DIM_nD] [WIDTH w] [HEIGHT h] [DEPTH d] [MIP_LEVELS n] [SAMPLES n], in any order
static void parse_shape(amber_lexer *lexer, shale_image_desc *shape) {
    for (;;) {
        if (lexer_accept(lexer, "DIM_1D"))
            shape->type = SHALE_IMAGE_1D;
        else if (lexer_accept(lexer, "DIM_2D"))
            shape->type = SHALE_IMAGE_2D;
        else if (lexer_accept(lexer, "DIM_3D"))
            shape->type = SHALE_IMAGE_3D;
        else if (lexer_accept(lexer, "WIDTH"))
            shape->size[0] = lexer_count(lexer, 1, PICTURE_SIDE_LIMIT);
        else if (lexer_accept(lexer, "HEIGHT"))
            shape->size[1] = lexer_count(lexer, 1, PICTURE_SIDE_LIMIT);
        else if (lexer_accept(lexer, "DEPTH"))
            shape->size[2] = lexer_count(lexer, 1, IMAGE_LAYER_LIMIT);
        else if (lexer_accept(lexer, "MIP_LEVELS"))
            shape->levels = lexer_count(lexer, 1, IMAGE_LEVEL_LIMIT);
        else if (lexer_accept(lexer, "SAMPLES"))
            shape->samples = lexer_count(lexer, 1, SHALE_MAX_SAMPLES);
        else
            return;
    }
}

// The contents, if there are any, of a buffer whose shape decides its size.
static void parse_texels(amber_script *script, amber_buffer *buffer) {
    size_t texels = amber_texel_count(buffer);
    amber_fit_shape(script, buffer);
    if (!lexer_has_word(&script->lexer))
        return;
    parse_contents(script, buffer, texels);
    if (buffer->size != amber_texel_count(buffer) * buffer->layout.stride)
        SYNTAX_ERROR(&script->lexer, "the image has %zu texels, but there are values for %zu",
                     texels, buffer->size / buffer->layout.stride);
    amber_fit_shape(script, buffer);
}

// BUFFER name type [shape | SIZE n] [contents]
void amber_parse_buffer(amber_script *script) {
    amber_lexer *lexer = &script->lexer;
    amber_buffer *buffer = declare_buffer(script);
    bool is_data_type = parse_element_type(script, buffer);
    parse_shape(lexer, &buffer->shape);
    if (buffer->shape.size[0])
        parse_texels(script, buffer);
    else if (lexer_accept(lexer, "SIZE"))
        parse_contents(script, buffer, lexer_count(lexer, 0, INT32_MAX));
    else if (is_data_type || lexer_has_word(lexer))
        parse_contents(script, buffer, 0);
}

// IMAGE name type shape [contents]
void amber_parse_image(amber_script *script) {
    amber_buffer *buffer = declare_buffer(script);
    parse_element_type(script, buffer);
    parse_shape(&script->lexer, &buffer->shape);
    if (!buffer->shape.size[0])
        SYNTAX_ERROR(&script->lexer, "an image needs a WIDTH");
    parse_texels(script, buffer);
}

static shale_address_mode parse_address_mode(amber_lexer *lexer) {
    static const char *const modes[] = {
        [SHALE_ADDRESS_REPEAT] = "repeat",
        [SHALE_ADDRESS_MIRROR] = "mirrored_repeat",
        [SHALE_ADDRESS_CLAMP] = "clamp_to_edge",
        [SHALE_ADDRESS_BORDER] = "clamp_to_border",
        [SHALE_ADDRESS_MIRROR_ONCE] = "mirror_clamp_to_edge",
    };
    return lexer_choice(lexer, NAMES_OF(modes));
}

static shale_border parse_border(amber_lexer *lexer) {
    return lexer_choice(lexer, NAMES("float_transparent_black", "int_transparent_black",
                                     "float_opaque_black", "int_opaque_black", "float_opaque_white",
                                     "int_opaque_white")) /
           2;
}

// SAMPLER name [key value]...
void amber_parse_sampler(amber_script *script) {
    enum { MODE_U, MODE_V, MODE_W, MAGNIFY, MINIFY, BORDER, MIN_LOD, MAX_LOD, COMPARE, COMPARE_OP };
    static const char *const keys[] = {
        "ADDRESS_MODE_U", "ADDRESS_MODE_V", "ADDRESS_MODE_W", "MAG_FILTER", "MIN_FILTER",
        "BORDER_COLOR",   "MIN_LOD",        "MAX_LOD",        "COMPARE",    "COMPARE_OP"};
    static const char *const filters[] = {
        [SHALE_FILTER_LINEAR] = "linear", [SHALE_FILTER_NEAREST] = "nearest"};
    amber_lexer *lexer = &script->lexer;
    amber_sampler *sampler = amber_declare(script, &script->samplers, sizeof *sampler);
    shale_sampler_desc *desc = &sampler->desc;
    *desc = (shale_sampler_desc){.mag_filter = SHALE_FILTER_NEAREST,
                                 .min_filter = SHALE_FILTER_NEAREST,
                                 .mip = SHALE_MIP_NEAREST,
                                 .max_lod = 1,
                                 .has_max_lod = true};
    bool compares = false;
    shale_compare_op comparison = SHALE_COMPARE_NEVER;
    while (lexer_has_word(lexer)) {
        int key = lexer_choice(lexer, NAMES_OF(keys));
        switch (key) {
        case MAGNIFY: desc->mag_filter = lexer_choice(lexer, NAMES_OF(filters)); break;
        case MINIFY: desc->min_filter = lexer_choice(lexer, NAMES_OF(filters)); break;
        case BORDER: desc->border = parse_border(lexer); break;
        case MIN_LOD: desc->min_lod = lexer_float(lexer); break;
        case MAX_LOD: desc->max_lod = lexer_float(lexer); break;
        case COMPARE: compares = lexer_on_or_off(lexer); break;
        case COMPARE_OP: comparison = amber_parse_comparison(script); break;
        default: desc->address[key - MODE_U] = parse_address_mode(lexer);
        }
    }
    desc->compare = compares ? comparison : SHALE_COMPARE_DEFAULT;
}
