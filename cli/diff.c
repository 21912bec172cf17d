// shale diff: compares two pictures.
#include "base/map.h"
#include "cli/command.h"
#include "harness/debug/records.h"
#include "harness/offload/offload.h"
#include "harness/picture/compare.h"
#include "harness/picture/texture.h"

#include <stdio.h>

typedef struct diff_settings {
    const char *heat_map, *rules;
    tolerance allowed;
} diff_settings;

typedef struct picture_pair {
    const picture *first, *second;
    comparison result;
} picture_pair;

// Returns the lines that describe the result.
static const char *judge(arena *memory, const diff_settings *settings, picture_pair *pair) {
    const picture *first = pair->first, *second = pair->second;
    pair->result = pictures_compare(first, second, &settings->allowed);
    if (!settings->rules || !pair->result.same_size)
        return comparison_text(memory, &pair->result, first, second,
                               (const char *[]){"first", "second"});
    if (MAX(first->type, second->type) > SAMPLE_U16)
        fail_at(memory, (place){0}, "-rules compares PNG files only");
    text_buffer description = {0};
    pair->result.passed =
        offload_compare_pictures(memory, first, second, settings->rules, &description);
    return description.count ? description.items : "";
}

// Names those that only one of the files has, and returns whether there are any.
static bool report_unpaired(word_list own, const map *others, const char *whose) {
    bool found = false;
    FOR_EACH (name, own) {
        if (map_find(others, *name, strlen(*name)))
            continue;
        printf("only the %s has %s\n", whose, **name ? *name : "a main picture");
        found = true;
    }
    return found;
}

typedef struct differ {
    arena *memory;
    arena scratch; // for one pair of pictures
    const diff_settings *settings;
    picture_set files[2];
    map numbers[2]; // of the pictures, by name
    bool has_pair, passed;
    picture heat_map; // of the first pair that fails, or else the first
} differ;

static void compare_pair(differ *self, size_t first_number, size_t second_number) {
    picture first = pictures_take(&self->scratch, &self->files[0], first_number);
    picture second = pictures_take(&self->scratch, &self->files[1], second_number);
    picture_pair pair = {&first, &second};
    const char *said = judge(&self->scratch, self->settings, &pair);
    const char *name = self->files[0].names.items[first_number];
    if (!self->has_pair || pair.result.differing || !pair.result.passed)
        printf("%s%s%s", name, name[0] ? ": " : "", said);
    if (!self->has_pair || (self->passed && !pair.result.passed)) {
        self->passed = pair.result.passed;
        self->heat_map = self->settings->heat_map && pair.result.same_size
                             ? comparison_heat_map(self->memory, &pair.result, &first, &second,
                                                   &self->settings->allowed)
                             : (picture){0};
    }
    self->has_pair = true;
}

static void free_scratch(void *context) {
    arena_free(&((differ *)context)->scratch);
}

static void compare_files(void *context) {
    differ *self = context;
    self->scratch.on_failure = self->memory->on_failure; // which now leads through the cleanup
    for (size_t i = 0; i < self->files[0].names.count; i++) {
        const char *name = self->files[0].names.items[i];
        const map_entry *other = map_find(&self->numbers[1], name, strlen(name));
        if (other)
            compare_pair(self, i, other->number);
        free_scratch(self);
    }
}

static bool has_tolerance(const diff_settings *settings) {
    const tolerance *allowed = &settings->allowed;
    return allowed->levels + allowed->absolute + allowed->ulp + allowed->percent > 0;
}

static exit_status diff_records(invocation *call) {
    const diff_settings *settings = call->settings;
    if (settings->heat_map || settings->rules || has_tolerance(settings))
        fail_at(call->memory, (place){0}, "records are compared exactly, and have no heat map");
    record_comparison wanted = {0};
    for (int i = 0; i < 2; i++) {
        wanted.names[i] = call->operands.items[i];
        wanted.texts[i] = input_read(call->memory, (place){0}, wanted.names[i]);
    }
    const char *difference = records_compare(call->debugging, &wanted);
    fputs(difference ? difference : "every pass left the same\n", stdout);
    return difference ? EXIT_MISMATCH : EXIT_OK;
}

static exit_status run_diff(invocation *call) {
    arena *memory = call->memory;
    const diff_settings *settings = call->settings;
    if (file_is_record(call->operands.items[0]) || file_is_record(call->operands.items[1]))
        return diff_records(call);
    if (settings->rules && has_tolerance(settings))
        fail_at(memory, (place){0}, "give -rules or tolerances, not both");
    differ self = {memory, .settings = settings};
    for (int i = 0; i < 2; i++) {
        self.files[i] = pictures_open(memory, (place){0}, call->operands.items[i]);
        FOR_EACH (name, self.files[i].names)
            map_insert(memory, &self.numbers[i], *name, strlen(*name))->number =
                (size_t)(name - self.files[i].names.items);
    }
    with_cleanup(memory, compare_files, free_scratch, &self);
    bool passed = self.passed;
    passed &= !report_unpaired(self.files[0].names, &self.numbers[1], "first");
    passed &= !report_unpaired(self.files[1].names, &self.numbers[0], "second");
    if (self.heat_map.samples)
        picture_save(memory, &self.heat_map, settings->heat_map);
    return passed ? EXIT_OK : EXIT_MISMATCH;
}

#define AT(field) offsetof(diff_settings, field)
const command diff_command = {
    .name = "diff",
    .operands = "FIRST SECOND",
    .summary = "Compare two pictures, exactly unless a tolerance is given",
    .details =
        "Reads PNG, JPEG, EXR, HDR, TGA, DDS and KTX, with every layer and mip.\nNaN "
        "matches only NaN. Of two files from --record, it names the first pass that differs.\n",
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
