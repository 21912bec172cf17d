#include "harness/base64.h"

static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
enum { DIGIT_BITS = 6, DIGIT_MASK = 63, GROUP_BYTES = 3, GROUP_DIGITS = 4 };

file_contents base64_decode(arena *memory, place where, const char *text) {
    file_contents decoded = {NEW_ARRAY(memory, char, strlen(text) + 1)};
    uint32_t held = 0, held_bits = 0;
    for (; *text && *text != '='; text++) {
        const char *digit = strchr(DIGITS, *text);
        if (!digit)
            fail_at(memory, where, "this is not valid base64");
        held = held << DIGIT_BITS | (uint32_t)(digit - DIGITS);
        held_bits += DIGIT_BITS;
        if (held_bits >= 8) {
            held_bits -= 8;
            decoded.bytes[decoded.size++] = (char)(held >> held_bits);
        }
    }
    return decoded;
}

void base64_append(arena *memory, text_buffer *text, const void *bytes, size_t size) {
    RESERVE(memory, *text, divide_up(size, GROUP_BYTES) * GROUP_DIGITS + 1);
    for (size_t at = 0; at < size; at += GROUP_BYTES) {
        size_t count = MIN(size - at, GROUP_BYTES);
        uint8_t group[GROUP_BYTES] = {0};
        memcpy(group, (const char *)bytes + at, count);
        uint32_t bits = (uint32_t)group[0] << 16 | group[1] << 8 | group[2];
        char digits[GROUP_DIGITS];
        for (size_t i = 0; i < GROUP_DIGITS; i++)
            digits[i] =
                i > count ? '=' : DIGITS[bits >> DIGIT_BITS * (GROUP_BYTES - i) & DIGIT_MASK];
        text_append(memory, text, digits, GROUP_DIGITS);
    }
}
