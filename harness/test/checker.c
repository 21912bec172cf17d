// What all kinds of expectation need: the results of the run, and the command that traces them.
#include "harness/test/checker.h"

#include "harness/numbers.h"
#include "harness/path.h"
#include "harness/process.h"
#include "harness/scalar.h"

enum { MOST_VALUES_SHOWN = 5 };

const char *trace_input(const checker *self) {
    arena *memory = self->memory;
    const test_case *test = self->test;
    return arena_format(
        memory, "%s%s%s%s", shell_quote(memory, test->path), test->variant ? " --variant " : "",
        test->variant ? shell_quote(memory, test->variant) : "", self->settings->repeated);
}

const char *target_of(const checker *self, const expectation *wanted) {
    scene_image_part part = wanted->image;
    if (part.level || part.layer)
        return arena_format(self->memory, "%s:%u:%u", part.name, part.level, part.layer);
    bool is_picture =
        self->loaded ? strcmp(part.name, "output") == 0 : !tree_find(wanted->node, "image");
    return is_picture ? NULL : part.name;
}

const char *command_for_test(const checker *self, const char *target) {
    return arena_format(self->memory, "shale trace %s%s%s", trace_input(self),
                        target ? " --target " : "",
                        target ? shell_quote(self->memory, target) : "");
}

void suggest_trace(const checker *self, const expectation *wanted, uint32_t x, uint32_t y) {
    const char *target = target_of(self, wanted);
    say(self, "to see why: %s --pixel %u,%u", command_for_test(self, NULL), x, y);
    if (target)
        say(self, " --target %s", shell_quote(self->memory, target));
    if (wanted->frame)
        say(self, " --frame %u", wanted->frame);
    say(self, " --why\n");
}

picture checked_image(checker *self, scene_image_part part) {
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

file_contents checked_buffer(checker *self, const tree *name) {
    arena *memory = self->memory;
    const char *key = arena_format(memory, "buffer %s", tree_text(memory, name));
    map_entry *entry = map_insert(memory, &self->read_back, key, strlen(key));
    if (!entry->pointer) {
        file_contents bytes = scene_read_buffer(self->loaded, memory, name->where, name->text);
        entry->pointer = arena_copy(memory, &bytes, sizeof bytes);
    }
    return *(const file_contents *)entry->pointer;
}

const char *compare_values(arena *memory, const expectation *wanted, shale_numeric_type type,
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
