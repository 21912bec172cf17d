// Goldens of pictures and buffers, and the records beside them: checking them, and --update.
#include "harness/debug/records.h"
#include "harness/numbers.h"
#include "harness/output.h"
#include "harness/path.h"
#include "harness/picture/texture.h"
#include "harness/test/checker.h"
#include "harness/test/record.h"

#include <errno.h>
#include <unistd.h>

// What a golden records about its maker. `loaded` is NULL for a program.
static const char *golden_comment(arena *memory, const scene *loaded) {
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

void protect_input(checker *self, const char *path) {
    claim_file(self, path, NULL);
}

void locate_golden(checker *self, expectation *wanted) {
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

void write_goldens(checker *self) {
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
        command_for_test(self, self->loaded ? NULL : target_of(self, wanted)),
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

static void check_picture_golden(checker *self, const expectation *wanted) {
    arena *memory = self->memory;
    const test_settings *settings = self->settings;
    scene_image_part part = wanted->image;
    part.file = wanted->golden;
    picture actual = checked_image(self, part);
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

// Goldens of buffers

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
    file_contents actual = checked_buffer(self, tree_find(wanted->node, "buffer"));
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

void check_golden(checker *self, const expectation *wanted) {
    (tree_find(wanted->node, "buffer") ? check_buffer_golden : check_picture_golden)(self, wanted);
    if (updates_goldens(self))
        update_record(self, wanted);
}
