// The rules by which a test compares what it got with what it expects.
#include "harness/offload/test.h"
#include "harness/scalar.h"

#include <float.h>

static bool is_flushed(double actual, double expected, uint32_t size) {
    return size > 2 && actual == 0 && fabs(expected) < (size == 4 ? FLT_MIN : DBL_MIN) &&
           !signbit(actual) == !signbit(expected);
}

// Halves are put in order, with -0 just below +0. The suite takes wider floats' bits as they are.
static uint64_t ulp_position(uint64_t bits, uint32_t size) {
    if (size > 2)
        return bits;
    return bits & HALF_SIGN ? ~bits & UINT16_MAX : bits | HALF_SIGN;
}

static bool floats_match(const offload_result *result, uint64_t actual_bits,
                         uint64_t expected_bits) {
    uint32_t size = result->actual->format->size;
    double actual = scalar_as_float(actual_bits, size);
    double expected = scalar_as_float(expected_bits, size);
    if (isnan(actual) || isnan(expected))
        return isnan(actual) && isnan(expected);
    if (actual == expected || (result->denormals_may_flush && is_flushed(actual, expected, size)))
        return true;

    double difference =
        size == 8 ? fabs(actual - expected) : fabsf((float)actual - (float)expected);
    if (result->rule == RULE_EPSILON)
        return difference < (size == 8 ? result->epsilon : (float)result->epsilon);
    double near_zero = result->zero_tolerance;
    if (near_zero > 0 && fmin(fabs(actual), fabs(expected)) <= near_zero)
        return difference <= near_zero;
    uint64_t first = ulp_position(actual_bits, size), second = ulp_position(expected_bits, size);
    return MAX(first, second) - MIN(first, second) <= result->ulps;
}

static bool holds(const offload_result *result) {
    const offload_buffer *actual = result->actual, *expected = result->expected;
    if (actual->size != expected->size || actual->array_size != expected->array_size)
        return false;
    size_t size = actual->size * actual->array_size;
    if (result->rule == RULE_EXACT)
        return memcmp(actual->bytes, expected->bytes, size) == 0;
    const value_format *format = actual->format;
    for (size_t i = 0; i < size / format->size; i++)
        if (!floats_match(result, value_load(format, actual->bytes, i),
                          value_load(format, expected->bytes, i)))
            return false;
    return true;
}

static void print_document(arena *memory, text_buffer *text, const char *title,
                           const offload_buffer *buffer) {
    text_format(memory, text, "%s:\n---\n", title);
    offload_print_buffer(memory, text, buffer, "");
    text_format(memory, text, "...\n");
}

static void print_bits(arena *memory, text_buffer *text, const char *title,
                       const offload_buffer *buffer) {
    text_format(memory, text, "Full Hex representation of %s Buffer Values:\n", title);
    for (uint32_t i = 0; i < buffer->array_size; i++) {
        text_format(memory, text, "%s", buffer->array_size > 1 ? " - " : "");
        values_print(memory, text, buffer->format, offload_contents(buffer, i), buffer->size, true);
    }
}

static void print_failure(arena *memory, text_buffer *text, const offload_result *result) {
    text_format(memory, text, "Test failed: %s\nComparison Rule: %s\n", result->name,
                result->rule_name);
    if (result->rule == RULE_ULP)
        text_format(memory, text, "ULP: %u\n", result->ulps);
    if (result->rule == RULE_EPSILON)
        text_format(memory, text, "Epsilon: %g\n", result->epsilon);
    print_document(memory, text, "Expected", result->expected);
    print_document(memory, text, "Got", result->actual);
    print_bits(memory, text, "Expected", result->expected);
    print_bits(memory, text, "Actual", result->actual);
}

bool offload_check(arena *memory, const offload_test *test, text_buffer *failures) {
    bool all_hold = true;
    FOR_EACH (result, test->results) {
        if (!holds(result)) {
            print_failure(memory, failures, result);
            all_hold = false;
        }
    }
    return all_hold;
}
