// Runs one test and holds it against its `expect`: golden pictures, single pixels and buffers.
#include "harness/amber/amber.h"
#include "harness/numbers.h"
#include "harness/path.h"
#include "harness/test/checker.h"
#include "harness/test/program.h"
#include "harness/test/record.h"

#include <stdlib.h>

// Values

static void check_pixel(checker *self, const expectation *wanted) {
    arena *memory = self->memory;
    picture actual = checked_image(self, wanted->image);
    const tree *at = tree_sized_list(memory, tree_find(wanted->node, "pixel"), 2, 2)->items;
    uint32_t x = (uint32_t)tree_integer(memory, &at[0], 0, actual.width - 1);
    uint32_t y = (uint32_t)tree_integer(memory, &at[1], 0, actual.height - 1);
    const tree *values =
        tree_sized_list(memory, tree_require(memory, wanted->node, "value"), 1, PICTURE_CHANNELS);

    bool matches = true;
    text_buffer listed = {0};
    for (uint32_t i = 0; i < values->count; i++) {
        const tree *value = &values->items[i];
        double expected = actual.type == SAMPLE_U8
                              ? (double)tree_integer(memory, value, 0, UINT8_MAX) / UINT8_MAX
                          : actual.type == SAMPLE_F32
                              ? (double)(float)tree_number(memory, value)
                              : (double)tree_integer(memory, value, INT32_MIN, UINT32_MAX);
        double found =
            picture_value(&actual, ((size_t)y * actual.width + x) * PICTURE_CHANNELS + i);
        matches &= values_match(expected, found, actual.type == SAMPLE_F32 ? 32 : 0,
                                actual.type > SAMPLE_F32, &wanted->allowed);
        text_format(memory, &listed, "%s%s", i ? ", " : "", value->text);
    }
    if (matches)
        return;
    say(self, "%s: pixel (%u, %u) of '%s': expected (%s), got %s\n",
        place_text(memory, wanted->node->where), x, y, wanted->image.name, listed.items,
        picture_pixel_text(memory, &actual, x, y));
    suggest_trace(self, wanted, x, y);
    worsen(self, VERDICT_FAILED);
}

static void check_buffer(checker *self, const expectation *wanted) {
    arena *memory = self->memory;
    const tree *node = wanted->node, *name = tree_find(node, "buffer");
    file_contents actual = checked_buffer(self, name);
    shale_numeric_type type;
    file_contents expected = numbers_read_list(memory, node, &type, NULL);
    size_t offset = tree_count_or(memory, node, "offset", 0, INT32_MAX, 0);
    if (expected.size == 0)
        fail_at(memory, node->where, "this needs a 'golden', or values such as float: [1, 2]");
    if (offset + expected.size > actual.size)
        fail_at(memory, node->where, "these values end at byte %zu, but '%s' has %zu",
                offset + expected.size, name->text, actual.size);
    const char *how = compare_values(memory, wanted, type, expected, actual.bytes, offset);
    if (how) {
        say(self, "%s: %s", place_text(memory, node->where), how);
        worsen(self, VERDICT_FAILED);
    }
}

// The list

static tolerance read_tolerance(arena *memory, const tree *node) {
    tree_check_keys(memory, node, NAMES("levels", "absolute", "ulp", "percent"));
    tolerance allowed = {
        .levels = tree_number_or(memory, node, "levels", 0),
        .absolute = tree_number_or(memory, node, "absolute", 0),
        .ulp = tree_count_or(memory, node, "ulp", 0, UINT32_MAX, 0),
        .percent = tree_number_or(memory, node, "percent", 0),
    };
    if (!(allowed.levels >= 0 && allowed.absolute >= 0 &&
          isfinite(allowed.levels + allowed.absolute) && allowed.percent >= 0 &&
          allowed.percent < 100))
        fail_at(memory, node->where,
                "a tolerance must be finite and not negative, and a percent below 100");
    return allowed;
}

static expectation read_expectation(arena *memory, const tree *node, size_t order) {
#define IMAGE_KEYS "image", "mip", "layer", "frame", "tolerance"
    if (tree_find(node, "buffer") && tree_find(node, "golden")) {
        tree_check_keys(memory, node, NAMES("buffer", "golden", "type", "frame", "tolerance"));
        if (tree_find(node, "tolerance"))
            tree_require(memory, node, "type");
    } else if (tree_find(node, "buffer")) {
        tree_check_keys(
            memory, node,
            NAMES("buffer", "golden", "offset", NUMBER_LIST_KEYS, "frame", "tolerance"));
    } else if (tree_find(node, "pixel")) {
        tree_check_keys(memory, node, NAMES("pixel", "value", IMAGE_KEYS));
    } else if (node->kind != TREE_TEXT) {
        tree_check_keys(memory, node, NAMES("golden", "pixel", "buffer", IMAGE_KEYS));
        tree_require(memory, node, "golden");
    }
    const tree *image = tree_find(node, "image");
    return (expectation){
        .node = node,
        .order = order,
        .golden_name = node->kind == TREE_TEXT ? node : tree_find(node, "golden"),
        .frame = tree_count_or(memory, node, "frame", 0, INT32_MAX, 0),
        .allowed = read_tolerance(memory, tree_find(node, "tolerance")),
        .image = {image ? image->where : node->where, image ? tree_text(memory, image) : "output",
                  tree_count_or(memory, node, "mip", 0, UINT8_MAX, 0),
                  tree_count_or(memory, node, "layer", 0, UINT16_MAX, 0)},
    };
}

static int by_frame(const void *first, const void *second) {
    const expectation *a = first, *b = second;
    return a->frame != b->frame ? (a->frame < b->frame ? -1 : 1) : (int)a->order - (int)b->order;
}

// A lone shader or model expects the PNG of its own name.
static const tree *implied_expectation(const checker *self) {
    arena *memory = self->memory;
    const char *entry = NULL, *file = shader_file(memory, self->test->path, &entry);
    tree golden = {{self->test->path},
                   .text = arena_format(memory, "%s%s%s.png", path_stem(memory, file),
                                        entry ? "." : "", entry ? entry : "")};
    return arena_copy(memory, &golden, sizeof golden);
}

static const tree *find_expectations(checker *self) {
    arena *memory = self->memory;
    const test_case *test = self->test;
    const tree *document = self->loaded ? scene_describe(self->loaded)->document : test->document;
    const tree *variant =
        test->variant ? tree_find(tree_find(document, "variants"), test->variant) : NULL;
    const tree *own = tree_find(variant, "expect"),
               *all = own ? own : tree_find(document, "expect");
    self->golden_suffix = variant && !own ? arena_format(memory, ".%s", test->variant) : "";
    if (!path_is_scene(test->path))
        all = implied_expectation(self);
    all = tree_one_or_list(memory, all);
    if (all->count == 0)
        fail_at(memory, (place){test->path},
                "there is nothing to test: add a line such as 'expect: golden.png', then --update");
    return all;
}

// In order of frame.
static const expectation *read_expectations(checker *self, const tree *list) {
    arena *memory = self->memory;
    expectation *all = NEW_ARRAY(memory, expectation, list->count);
    for (uint32_t i = 0; i < list->count; i++) {
        all[i] = read_expectation(memory, &list->items[i], i);
        if (all[i].golden_name)
            locate_golden(self, &all[i]);
    }
    qsort(all, list->count, sizeof *all, by_frame);
    return all;
}

static void check_expectation(checker *self, const expectation *wanted) {
    if (wanted->golden)
        check_golden(self, wanted);
    else if (tree_find(wanted->node, "buffer"))
        check_buffer(self, wanted);
    else
        check_pixel(self, wanted);
}

static void check_scene(scene *loaded, void *context) {
    checker *self = context;
    self->loaded = loaded;
    self->test->may_race = scene_describe(loaded)->may_race;
    if (scene_describe(loaded)->warnings.count)
        say(self, "%s", scene_describe(loaded)->warnings.items);
    const tree *list = find_expectations(self);
    FOR_EACH (input, scene_describe(loaded)->files)
        protect_input(self, *input);
    const expectation *all = read_expectations(self, list);
    for (const expectation *next = all; next < all + list->count; next++) {
        scene_moment moment = scene_moment_of(loaded, next->frame);
        if (next == all || next->frame != next[-1].frame) {
            scene_advance(loaded, &moment);
            self->read_back = (map){0};
        }
        check_expectation(self, next);
    }
}

static void check_program(void *context) {
    checker *self = context;
    arena *memory = self->memory;
    program_check_keys(memory, self->test->document);
    const tree *list = find_expectations(self);
    const expectation *all = read_expectations(self, list);
    program_frame *frames = NEW_ARRAY(memory, program_frame, list->count);
    for (uint32_t i = 0; i < list->count; i++) {
        if (all[i].node->kind != TREE_TEXT)
            tree_check_keys(memory, all[i].node,
                            NAMES("golden", "pixel", "value", "image", "frame", "tolerance"));
        if (strcmp(all[i].image.name, all[0].image.name) != 0)
            fail_at(memory, all[i].image.named_at,
                    "a program's test is of one image, so this needs a file of its own");
        frames[i].number = all[i].frame;
    }
    self->has_error_finding = program_take_frames(memory, self->settings, self->test,
                                                  target_of(self, all), frames, list->count);
    if (self->has_error_finding)
        worsen(self, VERDICT_FAILED);
    for (uint32_t i = 0; i < list->count; i++) {
        self->presented = frames[i].image;
        check_expectation(self, &all[i]);
    }
    write_goldens(self);
}

static void check_test(void *context) {
    checker *self = context;
    arena *memory = self->memory;
    shale_error error;
    require_ok(memory, (place){0},
               shale_device_create(&self->settings->device, &self->device, &error), &error);
    if (path_has_extension(self->test->path, ".amber")) {
        self->test->may_race = true;
        const char *failures = amber_run(memory, self->device, self->test->path);
        if (failures) {
            say(self, "%s%s", failures, failures[strlen(failures) - 1] == '\n' ? "" : "\n");
            worsen(self, VERDICT_FAILED);
        }
        return;
    }
    scene_request request = request_of_test(self->settings, self->test);
    with_scene(memory, self->device, &request, check_scene, self);
}

static void add_debugging(void *context) {
    checker *self = context;
    FILE *prints = self->settings->debugging->desc.user;
    if (fclose(prints) == 0)
        say(self, "%s", self->printed);
    free(self->printed);
    findings_report found =
        findings_of_device(self->settings->debugging, self->device, trace_input(self));
    self->test->outcome.findings_at = self->test->outcome.message.count;
    text_append(self->memory, &self->test->outcome.message, found.text.items, found.text.count);
    self->test->outcome.findings_end = self->test->outcome.message.count;
    self->test->outcome.findings = found.json;
    self->has_error_finding = found.has_error;
    if (found.has_error)
        worsen(self, VERDICT_FAILED);
}

// What shaders print belongs with the test's own message.
static void check_and_debug(void *context) {
    checker *self = context;
    self->settings->debugging->desc.user = open_memstream(&self->printed, &self->printed_size);
    if (!self->settings->debugging->desc.user)
        fail_no_memory(self->memory->on_failure);
    with_cleanup(self->memory, check_test, add_debugging, self);
    write_goldens(self);
}

void test_run(arena *memory, const test_settings *settings, test_case *test) {
    checker self = {memory, settings, test};
    shale_error error;
    shale_status status =
        attempt_in(memory, &error,
                   test_is_of_program(test->document) ? check_program : check_and_debug, &self);
    shale_device_destroy(self.device);
    if (status != SHALE_OK) {
        say(&self, "%s\n", error.message);
        worsen(&self, status == SHALE_UNSUPPORTED ? VERDICT_UNSUPPORTED : VERDICT_ERROR);
    }

    verdict *result = &test->outcome.result;
    if (!test->expected_failure)
        return;
    if (*result == VERDICT_FAILED || *result == VERDICT_UNSUPPORTED) {
        test->outcome = (test_outcome){VERDICT_FAILED_AS_EXPECTED};
        say(&self, "%s\n", test->expected_failure);
    } else if (*result == VERDICT_PASSED) {
        say(&self, "it passes, but is expected to fail: %s\n", test->expected_failure);
        *result = VERDICT_FAILED;
    }
}
