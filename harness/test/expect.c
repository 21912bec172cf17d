// Runs one test and holds it against its `expect`: golden pictures, single pixels and buffers.
#include "base/map.h"
#include "harness/amber/amber.h"
#include "harness/debug/records.h"
#include "harness/numbers.h"
#include "harness/output.h"
#include "harness/path.h"
#include "harness/picture/texture.h"
#include "harness/process.h"
#include "harness/scalar.h"
#include "harness/test/program.h"
#include "harness/test/record.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_VALUES_SHOWN = 5 };

typedef struct golden_update {
    const char *path, *how;
    picture image;
    file_contents bytes; // of a buffer, instead
} golden_update;

typedef struct checker {
    arena *memory;
    const test_settings *settings;
    test_case *test;
    shale_device *device;
    scene *loaded;                // NULL in the test of a program,
    picture presented;            // which has this instead
    const char *golden_suffix;    // of a variant that shares the scene's `expect`
    ARRAY(golden_update) updates; // held back until the run is known to be sound
    map claimed_files;            // by identity: the name of a golden, or NULL for an input
    map read_back;                // the images and buffers of this frame
    const char *comment;          // for goldens
    bool has_error_finding;
    char *printed;
    size_t printed_size;
} checker;

typedef struct expectation {
    const tree *node;
    size_t order;
    uint32_t frame;
    tolerance allowed;
    scene_image_part image;
    const tree *golden_name; // NULL if the scene itself has the values
    const char *golden;
} expectation;

#define say(self, ...) text_format((self)->memory, &(self)->test->outcome.message, __VA_ARGS__)

static void worsen(const checker *self, verdict result) {
    self->test->outcome.result = MAX(self->test->outcome.result, result);
}

// What follows `shale trace` to run this test's work.
static const char *trace_input(const checker *self) {
    arena *memory = self->memory;
    const test_case *test = self->test;
    return arena_format(
        memory, "%s%s%s%s", shell_quote(memory, test->path), test->variant ? " --variant " : "",
        test->variant ? shell_quote(memory, test->variant) : "", self->settings->repeated);
}

// As --target takes it; NULL for the picture itself.
static const char *target_of(const checker *self, const expectation *wanted) {
    scene_image_part part = wanted->image;
    if (part.level || part.layer)
        return arena_format(self->memory, "%s:%u:%u", part.name, part.level, part.layer);
    bool is_picture =
        self->loaded ? strcmp(part.name, "output") == 0 : !tree_find(wanted->node, "image");
    return is_picture ? NULL : part.name;
}

static const char *trace_command(const checker *self, const char *target) {
    return arena_format(self->memory, "shale trace %s%s%s", trace_input(self),
                        target ? " --target " : "",
                        target ? shell_quote(self->memory, target) : "");
}

static void suggest_trace(const checker *self, const expectation *wanted, uint32_t x, uint32_t y) {
    const char *target = target_of(self, wanted);
    say(self, "to see why: %s --pixel %u,%u", trace_command(self, NULL), x, y);
    if (target)
        say(self, " --target %s", shell_quote(self->memory, target));
    if (wanted->frame)
        say(self, " --frame %u", wanted->frame);
    say(self, " --why\n");
}

// Many expectations may look at one image or buffer, so each is read back once in a frame.
static picture read_image(checker *self, scene_image_part part) {
    if (!self->loaded)
        return self->presented;
    arena *memory = self->memory;
    const char *key =
        arena_format(memory, "image %u %u %d %s", part.level, part.layer,
                     part.file ? 1 + path_has_extension(part.file, ".exr") : 0, part.name);
    map_entry *entry = map_insert(memory, &self->read_back, key, strlen(key));
    if (!entry->pointer) {
        picture image = scene_read_image(self->loaded, memory, part);
        entry->pointer = arena_copy(memory, &image, sizeof image);
    }
    return *(const picture *)entry->pointer;
}

static file_contents read_buffer(checker *self, const tree *name) {
    arena *memory = self->memory;
    const char *key = arena_format(memory, "buffer %s", tree_text(memory, name));
    map_entry *entry = map_insert(memory, &self->read_back, key, strlen(key));
    if (!entry->pointer) {
        file_contents bytes = scene_read_buffer(self->loaded, memory, name->where, name->text);
        entry->pointer = arena_copy(memory, &bytes, sizeof bytes);
    }
    return *(const file_contents *)entry->pointer;
}

// Goldens

const char *golden_comment(arena *memory, const scene *loaded) {
    const char *tool =
        loaded && scene_describe(loaded)->needs_glslang ? scene_glslang_version(memory) : NULL;
    return arena_format(memory, "shale numerics %u%s%s", shale_numerics_version(), tool ? ", " : "",
                        tool ? tool : "");
}

// Returns the earlier claim, if the file has one.
static const map_entry *claim_file(checker *self, const char *path, const tree *golden_name) {
    const char *identity = path_identity(self->memory, path);
    const map_entry *earlier = map_find(&self->claimed_files, identity, strlen(identity));
    if (!earlier)
        map_insert(self->memory, &self->claimed_files, identity, strlen(identity))->pointer =
            (void *)golden_name;
    return earlier;
}

// --update must not overwrite an input, or the golden of another expectation.
static void locate_golden(checker *self, expectation *wanted) {
    arena *memory = self->memory;
    place where = wanted->golden_name->where;
    const char *path =
        path_beside(memory, self->test->path, tree_text(memory, wanted->golden_name));
    bool is_buffer = tree_find(wanted->node, "buffer");
    if (is_buffer ? !path_has_extension(path, ".bin")
                  : !path_has_extension(path, ".exr") && !path_has_extension(path, ".png"))
        fail_at(memory, where, "this golden's name must end in %s",
                is_buffer ? ".bin" : ".png or .exr");
    wanted->golden = path = path_with_suffix(memory, path, self->golden_suffix);
    const map_entry *earlier = claim_file(self, path, wanted->golden_name);
    if (earlier && !earlier->pointer)
        fail_at(memory, where, "the scene reads %s, so its golden needs another name", path);
    if (earlier)
        fail_at(memory, where, "%s is already the golden on line %u; each needs its own", path,
                ((const tree *)earlier->pointer)->where.line);
}

static void update_golden(checker *self, const char *path, const picture *actual, const char *how) {
    picture copy = *actual; // later frames draw over the samples
    copy.samples = arena_copy(self->memory, actual->samples, picture_size(actual));
    PUSH(self->memory, self->updates, {path, how, copy});
}

static bool is_all_zeros(file_contents contents) {
    size_t zeros = 0;
    while (zeros < contents.size && !contents.bytes[zeros])
        zeros++;
    return zeros == contents.size;
}

static void write_goldens(checker *self) {
    arena *memory = self->memory;
    FOR_EACH (update, self->updates) {
        if (self->has_error_finding) {
            say(self, "%s: not written, because the run has errors\n", update->path);
            continue;
        }
        output_make_folder(memory, path_beside(memory, update->path, "."));
        if (update->bytes.bytes)
            output_write(memory, update->path, update->bytes.bytes, update->bytes.size);
        else
            picture_save(memory, &update->image, update->path);
        say(self, "%s: %s", update->path, update->how);
        if (update->bytes.bytes && is_all_zeros(update->bytes))
            say(self, "%s: warning: this golden is blank: every byte is 0\n", update->path);
        if (!update->bytes.bytes && picture_is_one_color(&update->image))
            say(self, "%s: warning: this golden is blank: every pixel is %s\n", update->path,
                picture_pixel_text(memory, &update->image, 0, 0));
        worsen(self, VERDICT_UPDATED);
    }
}

static void explain_other_maker(const checker *self, const char *maker) {
    if (!maker || strncmp(maker, "shale ", strlen("shale ")) != 0 ||
        strcmp(maker, self->comment) == 0)
        return;
    size_t length = strcspn(maker, ",");
    bool same_numerics =
        length == strcspn(self->comment, ",") && strncmp(maker, self->comment, length) == 0;
    say(self, "the golden is from %s, and this is %s%s\n", maker, self->comment,
        same_numerics ? "" : "; shale's CHANGELOG.md lists the results that were corrected");
}

static bool updates_goldens(const checker *self) {
    return self->settings->update && !self->test->expected_failure;
}

static bool is_missing(const char *path) {
    return access(path, F_OK) != 0 && errno == ENOENT;
}

static void report_missing(const checker *self, const char *path) {
    say(self, "%s: the golden is missing; to create it, add --update\n", path);
    // A test that is meant to fail must still have something to fail against.
    worsen(self, self->test->expected_failure ? VERDICT_ERROR : VERDICT_FAILED);
}

// Records

// Those of other devices would say nothing about shale's.
static bool keeps_record(const checker *self, const char *path) {
    const char *backend = self->settings->device.backend;
    return (self->settings->records || !is_missing(path)) &&
           (!backend || strcmp(backend, "cpu") == 0);
}

static file_contents record_again(const checker *self, const expectation *wanted) {
    return record_of_test(self->memory, self->settings, self->test, wanted->frame,
                          target_of(self, wanted));
}

static void update_record(checker *self, const expectation *wanted) {
    arena *memory = self->memory;
    const char *path = record_path_of(memory, wanted->golden);
    if (!keeps_record(self, path))
        return;
    file_contents text = record_again(self, wanted);
    if (is_missing(path))
        PUSH(memory, self->updates, {path, "created\n", .bytes = text});
    else if (!records_are_one(input_read(memory, wanted->node->where, path), text))
        PUSH(memory, self->updates, {path, "replaced\n", .bytes = text});
}

typedef struct record_check {
    checker *owner;
    record_comparison both;
} record_check;

static void compare_records(void *context) {
    record_check *job = context;
    const char *difference = records_compare(job->owner->settings->debugging, &job->both);
    if (difference)
        say(job->owner, "%s", difference);
    else
        say(job->owner, "every pass is as in %s, so the golden has been changed without it\n",
            job->both.names[0]);
}

// `pixel` is one that differs in a picture of that size; both may be NULL.
static void explain_by_record(checker *self, const expectation *wanted, const uint32_t *pixel,
                              const uint32_t *size) {
    arena *memory = self->memory;
    const char *path = record_path_of(memory, wanted->golden);
    if (!keeps_record(self, path) || self->test->expected_failure)
        return;
    // A program's target counts its frames, so it must stay.
    const record_comparison both = {
        {path, "this run"},
        {input_read(memory, wanted->node->where, path), record_again(self, wanted)},
        trace_command(self, self->loaded ? NULL : target_of(self, wanted)),
        "",
        self->loaded != NULL,
        pixel,
        size};
    // A damaged record must not cost the report its pictures.
    shale_error error;
    if (attempt_in(self->settings->debugging->memory, &error, compare_records,
                   &(record_check){self, both}) != SHALE_OK)
        say(self, "%s\nthat record is of no use; --update replaces it\n", error.message);
    report_add_buffer(memory, self->settings, self->test, path, both.texts[1]);
}

// Goldens of pictures

static void check_golden(checker *self, const expectation *wanted) {
    arena *memory = self->memory;
    const test_settings *settings = self->settings;
    scene_image_part part = wanted->image;
    part.file = wanted->golden;
    picture actual = read_image(self, part);
    if (!self->comment)
        self->comment = golden_comment(memory, self->loaded);
    actual.comment = self->comment;
    const char *path = wanted->golden;
    bool is_exr = path_has_extension(path, ".exr");
    if (is_exr != (actual.type > SAMPLE_U16))
        fail_at(memory, wanted->golden_name->where,
                "the format of '%s' needs a golden that ends in %s", wanted->image.name,
                is_exr ? ".png" : ".exr");
    bool updates = updates_goldens(self);

    if (is_missing(path)) {
        if (updates) {
            update_golden(self, path, &actual, "created\n");
            return;
        }
        report_missing(self, path);
        report_add_picture(memory, settings, self->test, path, NULL, &actual);
        return;
    }

    picture expected = picture_load(memory, wanted->node->where, path);
    if (expected.type == SAMPLE_U32 && actual.type == SAMPLE_I32)
        expected.type = SAMPLE_I32;
    comparison result = pictures_compare(&expected, &actual, &wanted->allowed);
    if (result.passed)
        return;
    const char *how = comparison_text(memory, &result, &expected, &actual,
                                      updates ? (const char *[]){"was", "now"}
                                              : (const char *[]){"expected", "got"});
    if (updates) {
        update_golden(self, path, &actual, arena_format(memory, "replaced; %s", how));
        return;
    }
    say(self, "%s: %s", path, how);
    explain_other_maker(self, expected.comment);
    if (result.same_size)
        suggest_trace(self, wanted, result.worst_x, result.worst_y);
    explain_by_record(self, wanted,
                      result.same_size ? (uint32_t[]){result.worst_x, result.worst_y} : NULL,
                      (uint32_t[]){actual.width, actual.height});
    worsen(self, VERDICT_FAILED);
    report_add_picture(memory, settings, self->test, path, &expected, &actual);
}

// Values

static void check_pixel(checker *self, const expectation *wanted) {
    arena *memory = self->memory;
    picture actual = read_image(self, wanted->image);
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

// Says how the values from `offset` on differ, or returns NULL if they are close enough.
static const char *compare_values(arena *memory, const expectation *wanted, shale_numeric_type type,
                                  file_contents expected, const char *actual, size_t offset) {
    uint32_t size = type.bits / 8;
    bool is_float = type.kind == SHALE_SCALAR_FLOAT;
    int digits = !is_float ? 10 : type.bits == 64 ? 17 : 9;
    size_t count = expected.size / size, wrong = 0;
    text_buffer shown = {0};
    for (size_t i = 0; i < count; i++) {
        double a = number_decode(scalar_load(expected.bytes + i * size, size), type);
        double b = number_decode(scalar_load(actual + offset + i * size, size), type);
        if (!values_match(a, b, is_float ? type.bits : 0, !is_float, &wanted->allowed) &&
            wrong++ < MOST_VALUES_SHOWN)
            text_format(memory, &shown, "value %zu, at byte %zu: expected %.*g, got %.*g\n", i,
                        offset + i * size, digits, a, digits, b);
    }
    if (100 * (double)wrong <= wanted->allowed.percent * (double)count)
        return NULL;
    return arena_format(memory, "%zu of %zu values in '%s' differ\n%s", wrong, count,
                        tree_find(wanted->node, "buffer")->text, shown.items);
}

static void check_buffer(checker *self, const expectation *wanted) {
    arena *memory = self->memory;
    const tree *node = wanted->node, *name = tree_find(node, "buffer");
    file_contents actual = read_buffer(self, name);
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

// Without a `type`, the bits must be equal.
static shale_numeric_type golden_type(arena *memory, const tree *node, size_t bytes) {
    const tree *name = tree_find(node, "type");
    if (!name)
        return (shale_numeric_type){SHALE_SCALAR_UINT, bytes % sizeof(uint32_t) ? 8 : 32};
    shale_numeric_type type = number_type_named(memory, name);
    if (bytes % (type.bits / 8))
        fail_at(memory, name->where, "the buffer's %zu bytes are no whole number of these", bytes);
    return type;
}

static void check_buffer_golden(checker *self, const expectation *wanted) {
    arena *memory = self->memory;
    file_contents actual = read_buffer(self, tree_find(wanted->node, "buffer"));
    shale_numeric_type type = golden_type(memory, wanted->node, actual.size);
    const char *path = wanted->golden, *how = NULL;
    if (!is_missing(path)) {
        file_contents expected = input_read(memory, wanted->node->where, path);
        how =
            expected.size == actual.size
                ? compare_values(memory, wanted, type, expected, actual.bytes, 0)
                : arena_format(memory, "expected %zu bytes, got %zu\n", expected.size, actual.size);
        if (!how)
            return;
    }
    if (updates_goldens(self)) {
        PUSH(
            memory, self->updates,
            {path, how ? arena_format(memory, "replaced; %s", how) : "created\n", .bytes = actual});
        return;
    }
    if (how) {
        say(self, "%s: %s", path, how);
        explain_by_record(self, wanted, NULL, NULL);
        worsen(self, VERDICT_FAILED);
    } else {
        report_missing(self, path);
    }
    report_add_buffer(memory, self->settings, self->test, path, actual);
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

static void check_scene(scene *loaded, void *context) {
    checker *self = context;
    self->loaded = loaded;
    self->test->may_race = scene_describe(loaded)->may_race;
    if (scene_describe(loaded)->warnings.count)
        say(self, "%s", scene_describe(loaded)->warnings.items);
    const tree *list = find_expectations(self);
    FOR_EACH (input, scene_describe(loaded)->files)
        claim_file(self, *input, NULL);
    const expectation *all = read_expectations(self, list);
    for (const expectation *next = all; next < all + list->count; next++) {
        scene_moment moment = scene_moment_of(loaded, next->frame);
        if (next == all || next->frame != next[-1].frame) {
            scene_advance(loaded, &moment);
            self->read_back = (map){0};
        }
        if (tree_find(next->node, "buffer") && next->golden)
            check_buffer_golden(self, next);
        else if (tree_find(next->node, "buffer"))
            check_buffer(self, next);
        else if (tree_find(next->node, "pixel"))
            check_pixel(self, next);
        else
            check_golden(self, next);
        if (next->golden && updates_goldens(self))
            update_record(self, next);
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
        (all[i].golden ? check_golden : check_pixel)(self, &all[i]);
        if (all[i].golden && updates_goldens(self))
            update_record(self, &all[i]);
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
