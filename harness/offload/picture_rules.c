// Compares pictures as the suite's imgdiff does, by rules on their distances in CIE L*a*b*.
//
// imgdiff takes colours from 0 to 1 against a white point of 100, so black to white is only 8.99
// and the rules are far laxer than they look. That is kept, so use this for nothing else.
#include "harness/offload/offload.h"
#include "harness/scalar.h"
#include "harness/tree.h"

static const double VISIBLE_DISTANCE = 2.3;
enum { BIN_COUNT = 10 };

typedef enum rule_type { FURTHEST, RMS, VISIBLE_RMS, PIXEL_PERCENT, INTERVALS } rule_type;
static const char *const rule_names[] = {"Furthest", "RMS", "DiffRMS", "PixelPercent", "Intervals"};

typedef struct measures {
    double of_rule[INTERVALS];
    double bin_percent[BIN_COUNT]; // bin i has distances from VISIBLE_DISTANCE + i
} measures;

// As libpng's simplified reader gives it in 8 bits, over black. Deeper files hold linear light.
static double displayed(const picture *image, size_t pixel, int channel) {
    double value = picture_value(image, pixel * PICTURE_CHANNELS + channel);
    double alpha = picture_value(image, pixel * PICTURE_CHANNELS + 3);
    bool is_linear = image->type != SAMPLE_U8;
    if (alpha < 1)
        value = srgb_encoded(alpha * (is_linear ? value : srgb_decoded(value)));
    else if (is_linear)
        value = pow(value, 1 / 2.2);
    return round(value * UINT8_MAX) / UINT8_MAX;
}

static double lab_curve(double t) {
    return t > 216.0 / 24389 ? cbrt(t) : (24389.0 / 27 * t + 16) / 116;
}

static void lab_at(const picture *image, size_t pixel, double lab[3]) {
    double r = displayed(image, pixel, 0), g = displayed(image, pixel, 1);
    double b = displayed(image, pixel, 2);
    double x = lab_curve((.4124564 * r + .3575761 * g + .1804375 * b) / 95.047);
    double y = lab_curve((.2126729 * r + .7151522 * g + .0721750 * b) / 100);
    double z = lab_curve((.0193339 * r + .1191920 * g + .9503041 * b) / 108.883);
    lab[0] = fmax(0, 116 * y - 16);
    lab[1] = 500 * (x - y);
    lab[2] = 200 * (y - z);
}

static double distance_at(const picture *first, const picture *second, size_t pixel) {
    if (pictures_share_pixel(first, second, pixel))
        return 0;
    double here[3], there[3];
    lab_at(first, pixel, here);
    lab_at(second, pixel, there);
    return hypot(here[0] - there[0], hypot(here[1] - there[1], here[2] - there[2]));
}

static measures measure(const picture *first, const picture *second) {
    measures found = {0};
    size_t count = picture_pixel_count(first), visible = 0, bins[BIN_COUNT] = {0};
    double sum = 0, visible_sum = 0;
    for (size_t pixel = 0; pixel < count; pixel++) {
        double distance = distance_at(first, second, pixel);
        found.of_rule[FURTHEST] = fmax(found.of_rule[FURTHEST], distance);
        sum += distance;
        if (distance > VISIBLE_DISTANCE) {
            visible++;
            visible_sum += distance;
            bins[(int)fmin(distance - VISIBLE_DISTANCE, BIN_COUNT - 1)]++;
        }
    }
    // imgdiff does not square the distances.
    found.of_rule[RMS] = sqrt(sum / (double)count);
    found.of_rule[VISIBLE_RMS] = visible ? sqrt(visible_sum / (double)visible) : 0;
    found.of_rule[PIXEL_PERCENT] = 100 * (double)visible / (double)count;
    for (int i = 0; i < BIN_COUNT; i++)
        found.bin_percent[i] = 100 * (double)bins[i] / (double)count;
    return found;
}

static bool judge(arena *memory, text_buffer *text, const char *name, double value, double limit) {
    bool within = value <= limit;
    text_format(memory, text, "%s: %g, %s the limit, %g\n", name, value, within ? "within" : "over",
                limit);
    return within;
}

static bool apply_rule(arena *memory, const tree *rule, const measures *found, text_buffer *text) {
    rule_type type = tree_choice(memory, tree_require(memory, rule, "Type"), NAMES_OF(rule_names));
    const char *key = type == INTERVALS ? "Vals" : "Val";
    tree_check_keys(memory, rule, NAMES("Type", key));
    const tree *limit = tree_require(memory, rule, key);
    if (type != INTERVALS)
        return judge(memory, text, rule_names[type], found->of_rule[type],
                     tree_number(memory, limit));
    const tree *limits = tree_list(memory, limit);
    bool holds = true;
    for (uint32_t i = 0; i < BIN_COUNT; i++)
        holds &=
            judge(memory, text, arena_format(memory, "Intervals[%u]", i), found->bin_percent[i],
                  i < limits->count ? tree_number(memory, &limits->items[i]) : 0);
    return holds;
}

bool offload_compare_pictures(arena *memory, const picture *first, const picture *second,
                              const char *rules_path, text_buffer *description) {
    const tree *rules = tree_list(memory, tree_load(memory, rules_path, TREE_SKIP_EMPTY_ENTRIES));
    if (!rules->count)
        fail_at(memory, rules->where, "there are no rules, so any pictures would pass");
    measures found = measure(first, second);
    bool all_hold = true;
    for (uint32_t i = 0; i < rules->count; i++)
        all_hold &= apply_rule(memory, &rules->items[i], &found, description);
    return all_hold;
}
