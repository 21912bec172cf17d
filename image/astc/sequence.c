// Unpacking and unquantizing ASTC's integer sequences.
//
// A value is some plain bits under, perhaps, one digit in base 3 or 5. Five such trits are packed
// into 8 bits, or three quints into 7, and those lie in pieces between the values' plain bits.
#include "image/astc/sequence.h"

// The specification's C, and a factor that makes its B, times 16, from the plain bits but the
// lowest.
typedef struct scaling {
    uint16_t step, spread;
} scaling;

typedef struct value_range {
    uint8_t radix, bits;
    scaling of_endpoint, of_weight;
} value_range;

static const value_range ranges[] = {
    {1, 1},
    {3, 0},
    {1, 2},
    {5, 0},
    {3, 1, {204, 0}, {50, 0}},
    {1, 3},
    {5, 1, {113, 0}, {28, 0}},
    {3, 2, {93, 0x1160}, {23, 0x450}},
    {1, 4},
    {5, 2, {54, 0x10C0}, {13, 0x420}},
    {3, 3, {44, 0x850}, {11, 0x210}},
    {1, 5},
    {5, 3, {26, 0x828}},
    {3, 4, {22, 0x410}},
    {1, 6},
    {5, 4, {13, 0x408}},
    {3, 5, {11, 0x204}},
    {1, 7},
    {5, 5, {6, 0x202}},
    {3, 6, {5, 0x101}},
    {1, 8},
};

enum { NARROWEST_FOR_ENDPOINTS = 4 };

int astc_sequence_bits(int range, int count) {
    static const uint8_t fifteenths_of_digit[] = {[3] = 15 * 8 / 5, [5] = 15 * 7 / 3};
    return count * ranges[range].bits +
           (count * fifteenths_of_digit[ranges[range].radix] + 14) / 15;
}

// These give a digit in each nibble, the first lowest.
static uint32_t unpack_trits(uint32_t packed) {
    bool ends_in_twos = (packed >> 2 & 7) == 7;
    uint32_t rest = ends_in_twos ? (packed >> 3 & 0x1C) | (packed & 3) : packed & 0x1F;
    uint32_t last = ends_in_twos             ? 0x22
                    : (packed >> 5 & 3) == 3 ? 0x20 | packed >> 7
                                             : packed >> 7 << 4 | (packed >> 5 & 3);
    uint32_t low = rest & 3, middle = rest >> 2 & 3, high = rest >> 4;
    uint32_t first = low == 3      ? 0x200 | high << 4 | MIN(middle, 2)
                     : middle == 3 ? 0x220 | low
                                   : high << 8 | middle << 4 | low;
    return last << 12 | first;
}

static uint32_t unpack_quints(uint32_t packed) {
    uint32_t top = packed >> 5, middle = packed >> 3 & 3, low = packed & 7;
    if (low >= 6 && top == 0)
        return (low & 1 ? 4 : middle) << 8 | 0x44;
    uint32_t last = low >= 6 ? 4 : top;
    low = low >= 6 ? (3 - top) << 1 | (low & 1) : low;
    return last << 8 | (low == 5 ? 0x40 | middle : middle << 4 | low);
}

// Reads whole groups. `pieces` are the lengths of the packed digits' pieces.
ALWAYS_INLINE void read_groups(bit_reader from, int bits, int count, int group,
                               const uint8_t *pieces, sequence *plain, sequence *digits) {
    for (int first = 0; first < count; first += group) {
        uint32_t packed = 0;
        int filled = 0;
        uint64_t ahead = from.low;
        UNROLLED
        for (int i = 0; i < group; i++) {
            plain->at[first + i] = (uint16_t)(ahead & ((1u << bits) - 1));
            ahead >>= bits;
            packed |= (uint32_t)(ahead & low_bits(pieces[i])) << filled;
            ahead >>= pieces[i];
            filled += pieces[i];
        }
        skip(&from, group * bits + filled);
        uint32_t nibbles = !filled ? 0 : group == 5 ? unpack_trits(packed) : unpack_quints(packed);
        UNROLLED
        for (int i = 0; i < group; i++)
            digits->at[first + i] = nibbles >> 4 * i & 0xF;
    }
}

// Each value comes out `width` bits wide.
ALWAYS_INLINE shorts unquantized(const value_range *range, scaling scale, int width, shorts plain,
                                 shorts digits) {
    if (range->radix == 1) {
        shorts repeated = plain << (width - range->bits);
        for (int filled = range->bits; filled < width; filled *= 2)
            repeated |= repeated >> filled;
        return repeated;
    }
    shorts mirror = -(plain & 1) & (uint16_t)((2 << width) - 1);
    shorts scaled = digits * scale.step + ((plain >> 1) * scale.spread >> 4);
    return (mirror & (uint16_t)(1 << (width - 1))) | (scaled ^ mirror) >> 2;
}

// The last group is filled out with zeros, whatever follows it in the block.
static void read_sequence(bit_reader from, int range, int count, sequence *plain,
                          sequence *digits) {
    int length = astc_sequence_bits(range, count), bits = ranges[range].bits;
    from = (bit_reader){from.low & low_bits(length), from.high & low_bits(MAX(length - 64, 0))};
    plain->vectors[(count - 1) / SHORT_LANES] = digits->vectors[(count - 1) / SHORT_LANES] =
        (shorts){0};
    if (ranges[range].radix == 3)
        read_groups(from, bits, count, 5, (const uint8_t[]){2, 2, 1, 2, 1}, plain, digits);
    else if (ranges[range].radix == 5)
        read_groups(from, bits, count, 3, (const uint8_t[]){3, 2, 2}, plain, digits);
    else
        read_groups(from, bits, count, 4, (const uint8_t[4]){0}, plain, digits);
}

static uint64_t reversed(uint64_t bits) {
    static const uint64_t lower_halves[] = {0x5555555555555555, 0x3333333333333333,
                                            0x0F0F0F0F0F0F0F0F};
    UNROLLED
    for (int i = 0; i < 3; i++)
        bits = (bits & lower_halves[i]) << (1 << i) | (bits >> (1 << i) & lower_halves[i]);
    return __builtin_bswap64(bits);
}

void astc_read_weights(bit_reader block, int range, int count, sequence *weights) {
    const value_range *known = &ranges[range];
    sequence plain, digits;
    read_sequence((bit_reader){reversed(block.high), reversed(block.low)}, range, count, &plain,
                  &digits);
    UNROLLED
    for (size_t v = 0; v < COUNT_OF(weights->vectors); v++)
        weights->vectors[v] = (shorts){0};
    for (int v = 0; v * SHORT_LANES < count; v++) {
        shorts of_63 = unquantized(known, known->of_weight, 6, plain.vectors[v], digits.vectors[v]);
        weights->vectors[v] = known->bits
                                  ? of_63 - (shorts)(of_63 > FULL_WEIGHT / 2)
                                  : digits.vectors[v] * (uint16_t)(known->radix == 3 ? 32 : 16);
    }
}

bool astc_read_endpoint_values(bit_reader from, int bits, int count, sequence *values) {
    if (count > MAX_ENDPOINT_VALUES || astc_sequence_bits(NARROWEST_FOR_ENDPOINTS, count) > bits)
        return false;
    // Every third range, counting down from the widest, has one bit less.
    int range = (int)COUNT_OF(ranges) - 1 - 3 * MAX(7 - bits / count, 0);
    while (astc_sequence_bits(range, count) > bits)
        range--;
    sequence plain, digits;
    read_sequence(from, range, count, &plain, &digits);
    for (int v = 0; v * SHORT_LANES < count; v++)
        values->vectors[v] = unquantized(&ranges[range], ranges[range].of_endpoint, 8,
                                         plain.vectors[v], digits.vectors[v]);
    return true;
}
