// shale diff: compares two pictures.
#include "cli/command.h"
#include "harness/offload/offload.h"
#include "harness/picture/compare.h"

#include <stdio.h>

typedef struct diff_settings {
    const char *heat_map, *rules;
    tolerance allowed;
} diff_settings;

static exit_status run_diff(invocation *call) {
    arena *memory = call->memory;
    const diff_settings *settings = call->settings;
    const tolerance *allowed = &settings->allowed;
    if (settings->rules &&
        allowed->levels + allowed->absolute + allowed->ulp + allowed->percent > 0)
        fail_at(memory, (place){0}, "give -rules or tolerances, not both");
    picture first = picture_load(memory, (place){0}, call->operands.items[0]);
    picture second = picture_load(memory, (place){0}, call->operands.items[1]);
    comparison result = pictures_compare(&first, &second, allowed);

    if (settings->rules && result.same_size) {
        if (MAX(first.type, second.type) > SAMPLE_U16)
            fail_at(memory, (place){0}, "-rules compares PNG files only");
        text_buffer description = {0};
        result.passed =
            offload_compare_pictures(memory, &first, &second, settings->rules, &description);
        fwrite(description.items, 1, description.count, stdout);
    } else {
        fputs(
            comparison_text(memory, &result, &first, &second, (const char *[]){"first", "second"}),
            stdout);
    }
    if (settings->heat_map && result.same_size) {
        picture heat = comparison_heat_map(memory, &result, &first, &second, allowed);
        picture_save(memory, &heat, settings->heat_map);
    }
    return result.passed ? EXIT_OK : EXIT_MISMATCH;
}

#define AT(field) offsetof(diff_settings, field)
const command diff_command = {
    .name = "diff",
    .operands = "FIRST SECOND",
    .summary = "Compare two pictures, exactly unless a tolerance is given",
    .details = "Reads PNG of 8 or 16 bits, EXR and JPEG. NaN matches only NaN.\n",
    .example = "shale diff expected.png actual.png -o difference.png",
    .least_operands = 2,
    .most_operands = 2,
    .options =
        (const option[]){
            {"-o", "FILE", OPTION_TEXT, AT(heat_map), "Write a heat map of the differences"},
            {"--levels", "N", OPTION_NUMBER, AT(allowed.levels), "A channel may be off by N/255"},
            {"--absolute", "X", OPTION_NUMBER, AT(allowed.absolute), "Or by X, where white is 1"},
            {"--ulp", "N", OPTION_U32, AT(allowed.ulp),
             "Or, in floats, by N units in the last place", 0, UINT32_MAX},
            {"--percent", "P", OPTION_NUMBER, AT(allowed.percent),
             "P percent of the pixels may be further off"},
            {"-rules", "FILE", OPTION_TEXT, AT(rules),
             "Judge by a rules file of LLVM's imgdiff instead"},
            {0},
        },
    .settings_size = sizeof(diff_settings),
    .run = run_diff,
};
