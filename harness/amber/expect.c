// Checks expectations. Texels are decoded here, so that the device does not judge its own work.
#include "harness/amber/script.h"

#include "harness/scalar.h"

#include <inttypes.h>

enum { BYTE_VALUES = 256, SMALL_FLOAT_EXPONENT_BITS = 5 };

static bool is_within(double actual, double expected, amber_tolerance tolerance, double scale) {
    double limit = tolerance.is_percent ? tolerance.amount / 100 * fabs(scale) : tolerance.amount;
    return actual == expected || (isnan(actual) && isnan(expected)) ||
           (isfinite(actual - expected) && fabs(actual - expected) <= limit);
}

static const char *value_text(arena *memory, amber_slot slot, uint64_t bits) {
    if (slot.kind == SLOT_FLOAT)
        return arena_format(memory, "%.*g", slot.size == 8 ? 17 : 9, slot_value(slot, bits));
    if (slot.kind == SLOT_SIGNED)
        return arena_format(memory, "%" PRId64, scalar_as_signed(bits, slot.size));
    return arena_format(memory, "%" PRIu64, bits);
}

static bool value_matches(amber_slot slot, uint64_t bits, expected_value expected,
                          amber_tolerance tolerance) {
    if (bits == expected.bits || slot.kind != SLOT_FLOAT)
        return bits == expected.bits;
    double wanted = slot.size == 8 ? expected.value : (float)expected.value;
    return is_within(slot_value(slot, bits), wanted, tolerance, wanted);
}

static const char *expect_values(arena *memory, const amber_command *command) {
    const amber_buffer *buffer = command->buffer;
    for (size_t i = 0; i < command->values.count; i++) {
        amber_slot slot = layout_slot(&buffer->layout, i);
        size_t offset = command->at[0] + slot.offset;
        if (offset + slot.size > buffer->size)
            return arena_format(memory, "a value at byte %zu is past its end, at %zu", offset,
                                buffer->size);
        uint64_t bits = scalar_load(buffer->bytes + offset, slot.size);
        expected_value expected = command->values.items[i];
        if (!value_matches(slot, bits, expected, command->tolerances[0]))
            return arena_format(memory, "at byte %zu it has %s, not %s", offset,
                                value_text(memory, slot, bits),
                                value_text(memory, slot, expected.bits));
    }
    return NULL;
}

static double channel_value(const shale_format_info *format, const uint8_t *texel, int index) {
    shale_channel channel = format->channels[index];
    if (channel.type == SHALE_CHANNEL_NONE)
        return index == 3;
    uint32_t skipped = channel.offset % 8, bits = channel.bits;
    uint64_t largest = UINT64_MAX >> (64 - bits);
    uint64_t code =
        scalar_load(texel + channel.offset / 8, (skipped + bits + 7) / 8) >> skipped & largest;
    double with_sign = code > largest / 2 ? -(double)(largest - code) - 1 : (double)code;
    switch (channel.type) {
    case SHALE_CHANNEL_UNORM: return (double)code / (double)largest;
    case SHALE_CHANNEL_SRGB: return srgb_decoded((double)code / (double)largest);
    case SHALE_CHANNEL_SNORM: return fmax(with_sign / (double)(largest >> 1), -1);
    case SHALE_CHANNEL_SSCALED:
    case SHALE_CHANNEL_SINT: return with_sign;
    case SHALE_CHANNEL_FLOAT: return scalar_as_float(code, bits / 8);
    case SHALE_CHANNEL_UFLOAT: // a half, without its sign and its last bits
        return scalar_as_float(code << (15 - bits), 2);
    case SHALE_CHANNEL_SHARED_EXPONENT:
        return ldexp((double)code, (texel[3] >> (8 - SMALL_FLOAT_EXPONENT_BITS)) - 24);
    default: return (double)code;
    }
}

static bool pixel_matches(const amber_command *command, const shale_format_info *format,
                          const uint8_t *texel) {
    for (uint32_t i = 0; i < command->channels; i++) {
        float actual = (float)channel_value(format, texel, (int)i);
        if (!is_within(actual, command->numbers[i] / UINT8_MAX, command->tolerances[i], actual))
            return false;
    }
    return true;
}

static const char *describe_pixel(arena *memory, const amber_command *command,
                                  const shale_format_info *format, const uint8_t *texel) {
    text_buffer actual = {0}, expected = {0};
    for (uint32_t i = 0; i < command->channels; i++) {
        text_format(memory, &actual, " %.6g", channel_value(format, texel, (int)i) * UINT8_MAX);
        text_format(memory, &expected, " %g", command->numbers[i]);
    }
    return arena_format(memory, "%s, not%s", actual.items, expected.items);
}

static const char *expect_pixels(arena *memory, const amber_command *command) {
    const amber_buffer *buffer = command->buffer;
    const shale_format_info *format = shale_format_describe(buffer->layout.format);
    uint32_t width = buffer->shape.size[0], height = MAX(buffer->shape.size[1], 1);
    if (!format || !width || format->has_stencil)
        fail_at(memory, command->where, "'%s' is not an image with colors", buffer->name.text);
    if (command->at[0] + command->size[0] > width || command->at[1] + command->size[1] > height)
        return arena_format(memory, "the pixels are not all inside it, which is %u x %u", width,
                            height);
    const char *first = NULL;
    size_t wrong = 0;
    for (uint32_t y = command->at[1]; y < command->at[1] + command->size[1]; y++) {
        for (uint32_t x = command->at[0]; x < command->at[0] + command->size[0]; x++) {
            const uint8_t *texel = buffer->bytes + ((size_t)y * width + x) * format->bytes;
            if (!pixel_matches(command, format, texel) && !wrong++)
                first = arena_format(memory, "pixel (%u, %u) is%s", x, y,
                                     describe_pixel(memory, command, format, texel));
        }
    }
    return wrong > 1 ? arena_format(memory, "%s, and %zu more are wrong", first, wrong - 1) : first;
}

static const char *expect_same_bytes(arena *memory, const amber_buffer *first,
                                     const amber_buffer *second) {
    for (size_t i = 0; i < first->size; i++)
        if (first->bytes[i] != second->bytes[i])
            return arena_format(memory, "byte %zu is %u, but %u in '%s'", i, first->bytes[i],
                                second->bytes[i], second->name.text);
    return NULL;
}

static size_t scalar_count(const amber_buffer *buffer) {
    return buffer->size / buffer->layout.stride * buffer->layout.slots.count;
}

static double scalar_at(const amber_buffer *buffer, size_t index) {
    amber_slot slot = layout_slot(&buffer->layout, index);
    return slot_value(slot, scalar_load(buffer->bytes + slot.offset, slot.size));
}

static double root_mean_square(const amber_buffer *first, const amber_buffer *second) {
    double sum = 0;
    size_t count = scalar_count(first);
    for (size_t i = 0; i < count; i++) {
        double difference = scalar_at(first, i) - scalar_at(second, i);
        sum += difference * difference;
    }
    return count ? sqrt(sum / (double)count) : 0;
}

// The earth mover's distance between the histograms of the channel where they differ most.
static double histogram_distance(const amber_buffer *first, const amber_buffer *second) {
    size_t stride = first->layout.stride, texels = first->size / stride;
    double greatest = 0;
    FOR_EACH (channel, first->layout.slots) {
        int64_t surplus[BYTE_VALUES] = {0}, carried = 0;
        for (size_t at = channel->offset; at < texels * stride; at += stride) {
            surplus[first->bytes[at]]++;
            surplus[second->bytes[at]]--;
        }
        double moved = 0;
        for (int value = 0; value < BYTE_VALUES; value++)
            moved += fabs((double)(carried += surplus[value]));
        greatest = fmax(greatest, moved / (double)texels / BYTE_VALUES);
    }
    return greatest;
}

static const char *expect_similar(arena *memory, const amber_command *command) {
    const amber_buffer *first = command->buffer, *second = command->other;
    bool by_histogram = command->verb == EXPECT_HISTOGRAM;
    if (scalar_count(first) != scalar_count(second) ||
        first->layout.stride != second->layout.stride)
        fail_at(memory, command->where, "the buffers must be of one type");
    if (by_histogram && first->layout.slots.items->size != 1)
        fail_at(memory, command->where, "histograms need channels of 8 bits");
    double distance = (by_histogram ? histogram_distance : root_mean_square)(first, second);
    if (distance <= command->tolerances[0].amount)
        return NULL;
    return arena_format(memory, "its %s from '%s' is %g, which is over %g",
                        by_histogram ? "histogram's distance" : "root mean square difference",
                        second->name.text, distance, command->tolerances[0].amount);
}

const char *amber_expect(amber_script *script, const amber_command *command) {
    arena *memory = script->memory;
    amber_use_bytes(script, command->where, command->buffer);
    if (command->verb == EXPECT_VALUES)
        return expect_values(memory, command);
    if (command->verb == EXPECT_PIXELS)
        return expect_pixels(memory, command);

    amber_use_bytes(script, command->where, command->other);
    if (command->buffer->size != command->other->size)
        return arena_format(memory, "it has %zu bytes, but '%s' has %zu", command->buffer->size,
                            command->other->name.text, command->other->size);
    if (command->verb == EXPECT_SAME_BYTES)
        return expect_same_bytes(memory, command->buffer, command->other);
    return expect_similar(memory, command);
}
