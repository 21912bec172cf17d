// What the suite's tools write: buffers as YAML or PNG. The suite's CHECK lines depend on the order
// and spelling of the keys.
#include "harness/offload/test.h"

#include <math.h>

enum { KEY_WIDTH = 17 }; // as LLVM pads them

typedef struct printer {
    arena *memory;
    text_buffer *text;
    int indent;
} printer;

static void print_key(const printer *out, const char *key) {
    text_format(out->memory, out->text, "%*s%-*s", out->indent, "", KEY_WIDTH, key);
}

static void print_number(const printer *out, const char *key, uint32_t value) {
    print_key(out, key);
    text_format(out->memory, out->text, "%u\n", value);
}

static void print_unless_default(const printer *out, const char *key, uint32_t value,
                                 uint32_t default_value) {
    if (value != default_value)
        print_number(out, key, value);
}

static void print_counters(const printer *out, const offload_buffer *buffer) {
    static const value_format counter = {"Counter", VALUE_UNSIGNED, sizeof(uint32_t)};
    if (buffer->array_size == 1) {
        print_number(out, "Counter:", buffer->counters[0]);
        return;
    }
    print_key(out, "Counters:");
    values_print(out->memory, out->text, &counter, (const uint8_t *)buffer->counters,
                 buffer->array_size * sizeof(uint32_t), false);
}

static void print_data(const printer *out, const offload_buffer *buffer) {
    if (buffer->array_size == 1)
        print_key(out, "Data:");
    else
        text_format(out->memory, out->text, "%*sData:\n", out->indent, "");
    for (uint32_t i = 0; i < buffer->array_size; i++) {
        if (buffer->array_size > 1)
            text_format(out->memory, out->text, "%*s  - ", out->indent, "");
        values_print(out->memory, out->text, buffer->format, offload_contents(buffer, i),
                     buffer->size, false);
    }
}

void offload_print_buffer(arena *memory, text_buffer *text, const offload_buffer *buffer,
                          const char *lead) {
    printer out = {memory, text, (int)strlen(lead)};
    text_format(memory, text, "%s%-*s%s\n", lead, KEY_WIDTH,
                "Name:", tree_word(memory, buffer->name));
    print_key(&out, "Format:");
    text_format(memory, text, "%s\n", buffer->format->name);
    print_unless_default(&out, "Channels:", buffer->channels, 1);
    print_unless_default(&out, "Stride:", buffer->stride, 0);
    print_unless_default(&out, "ArraySize:", buffer->array_size, 1);
    if (buffer->counters)
        print_counters(&out, buffer);
    print_data(&out, buffer);
    text_format(memory, text, "%*sOutputProps:\n", out.indent, "");
    out.indent += 2;
    print_number(&out, "Height:", buffer->height);
    print_number(&out, "Width:", buffer->width);
    print_number(&out, "Depth:", buffer->depth);
    print_unless_default(&out, "MipLevels:", buffer->levels, 1);
}

void offload_print(arena *memory, const offload_test *test, text_buffer *yaml) {
    text_format(memory, yaml, "---\nBuffers:%s\n", test->buffers.count ? "" : " []");
    FOR_EACH (buffer, test->buffers)
        offload_print_buffer(memory, yaml, buffer, "  - ");
    text_format(memory, yaml, "...\n");
}

file_contents offload_png(arena *memory, const offload_test *test, const char *buffer_name) {
    const offload_buffer *buffer = offload_find_buffer(memory, test, (place){0}, buffer_name);
    if (!buffer->width || !buffer->height || !buffer->depth || buffer->stride ||
        buffer->channels < 3)
        fail_at(memory, buffer->where,
                "to be saved as a PNG, '%s' needs OutputProps and 3 or 4 Channels", buffer->name);
    picture image = {buffer->width, buffer->height, SAMPLE_U16};
    size_t count = picture_pixel_count(&image);
    uint16_t *samples = image.samples = NEW_ARRAY(memory, uint16_t, count * PICTURE_CHANNELS);
    for (size_t i = 0; i < count * buffer->channels; i++) {
        uint64_t bits = value_load(buffer->format, buffer->bytes, i);
        double level = floor(value_to_double(buffer->format, bits) * (UINT16_MAX + 1));
        samples[i / buffer->channels * PICTURE_CHANNELS + i % buffer->channels] =
            (uint16_t)fmin(fmax(level, 0), UINT16_MAX);
    }
    return png_encode(memory, &image, (int)buffer->channels);
}
