#include "harness/debug/records.h"

#include "harness/process.h"
#include "harness/tree.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { GRID_DIGITS = 4, GRID_PARTS = SHALE_GRID_SIDE * SHALE_GRID_SIDE, MOST_CHANGED_LINES = 8 };
enum { HEAD_BYTES = 1024 };

typedef struct record {
    const tree *head;
    ARRAY(const tree *) passes;
    map shaders; // by hash
} record;

typedef struct code_line {
    shale_place place;
    uint32_t hash;
} code_line;

typedef ARRAY(code_line) code_listing;

typedef struct comparer {
    debugger *owner;
    arena *memory;
    record_comparison wanted;
    record records[2];
    text_buffer text;
} comparer;

// An editor may have put a byte order mark or comments before the key.
static bool starts_as_record(const char *bytes, size_t size) {
    return memmem(bytes, MIN(size, HEAD_BYTES), RECORD_KEY, strlen(RECORD_KEY));
}

bool file_is_record(const char *path) {
    char start[HEAD_BYTES];
    struct stat about; // a pipe could not be read again
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "rb") : NULL;
    size_t size = file ? fread(start, 1, sizeof start, file) : 0;
    if (file)
        fclose(file);
    return starts_as_record(start, size);
}

// Up to the end of its line or the list of source lines, whose hashes that of the shader covers.
static size_t telling_length(const char *line) {
    static const char shader[] = "- {shader: ";
    return strcspn(line, strncmp(line, shader, strlen(shader)) == 0 ? "[\r\n" : "\r\n");
}

bool records_are_one(file_contents first, file_contents second) {
    const char *a = first.bytes, *b = second.bytes;
    for (; a && b; a = strchr(a, '\n'), b = strchr(b, '\n')) {
        a += *a == '\n';
        b += *b == '\n';
        if (telling_length(a) != telling_length(b) || strncmp(a, b, telling_length(a)) != 0)
            return false;
    }
    return !a && !b;
}

static const char *text_or_empty(arena *memory, const tree *node) {
    return node->kind == TREE_TEXT ? node->text : tree_text(memory, node);
}

static const char *text_at(arena *memory, const tree *node, const char *key) {
    return text_or_empty(memory, tree_require(memory, node, key));
}

static uint32_t count_at(arena *memory, const tree *node, const char *key) {
    return tree_count_or(memory, node, key, 0, UINT32_MAX, 0);
}

static record read_record(arena *memory, const char *name, file_contents text) {
    const tree *list = starts_as_record(text.bytes, text.size)
                           ? tree_parse(memory, (place){name}, text.bytes, text.size, 0)
                           : NULL;
    const tree *version =
        list && list->kind == TREE_LIST && list->count ? tree_find(list->items, RECORD_KEY) : NULL;
    if (!version)
        fail_at(memory, (place){name}, "this is not a record, such as --record writes");
    if (tree_integer(memory, version, 1, INT32_MAX) != RECORD_VERSION)
        fail_at(memory, version->where, "this record is from a later version of shale");
    record read = {list->items};
    for (const tree *entry = list->items + 1; entry < list->items + list->count; entry++) {
        if (tree_find(entry, "pass")) {
            PUSH(memory, read.passes, entry);
            continue;
        }
        const char *hash = text_at(memory, entry, "shader");
        map_insert(memory, &read.shaders, hash, strlen(hash))->pointer = (void *)entry;
    }
    return read;
}

// Code

static void list_lines(arena *memory, const tree *shader, code_listing *listing) {
    const tree *files = tree_list(memory, tree_find(shader, "lines"));
    for (uint32_t i = 0; i < files->count; i++) {
        const tree *pair = tree_sized_list(memory, &files->items[i], 2, 2)->items;
        for (char *rest = (char *)tree_text(memory, &pair[1]); *rest;) {
            code_line line = {
                {text_or_empty(memory, &pair[0]), (uint32_t)strtoul(rest, &rest, 10)}};
            if (*rest != ':')
                fail_at(memory, pair[1].where, "this list of lines is damaged");
            line.hash = (uint32_t)strtoul(rest + 1, &rest, 16);
            PUSH(memory, *listing, line);
        }
    }
}

// The lines of the shaders that one pass has and the other lacks. Gives the last of those shaders.
static const tree *list_own_code(const comparer *self, const tree *const passes[2], int side,
                                 code_listing *listing) {
    arena *memory = self->memory;
    const tree *own = tree_list(memory, tree_find(passes[side], "shaders")),
               *others = tree_list(memory, tree_find(passes[!side], "shaders")), *last = NULL;
    for (uint32_t i = 0; i < own->count; i++) {
        const char *hash = tree_text(memory, &own->items[i]);
        bool is_shared = false;
        for (uint32_t j = 0; j < others->count; j++)
            is_shared |= strcmp(hash, tree_text(memory, &others->items[j])) == 0;
        const map_entry *entry = map_find(&self->records[side].shaders, hash, strlen(hash));
        if (!is_shared && entry)
            list_lines(memory, last = entry->pointer, listing);
    }
    return last;
}

static void say_code_line(comparer *self, shale_place where) {
    const char *line = source_line(self->owner, where);
    tell(self, "  %s:%u%s%s\n", where.file, where.line, line ? ": " : "",
         line ? line + strspn(line, " \t") : "");
}

static size_t say_new_lines(comparer *self, const code_listing listings[2]) {
    map earlier = {0};
    size_t count = 0;
    FOR_EACH (line, listings[0])
        map_insert(self->memory, &earlier, &line->hash, sizeof line->hash)->number++;
    FOR_EACH (line, listings[1]) {
        map_entry *same = map_find(&earlier, &line->hash, sizeof line->hash);
        if (same && same->number) {
            same->number--;
            continue;
        }
        if (!count)
            tell(self, "its code has changed at\n");
        if (count++ < MOST_CHANGED_LINES)
            say_code_line(self, line->place);
    }
    if (count > MOST_CHANGED_LINES)
        tell(self, "  and %zu more lines\n", count - MOST_CHANGED_LINES);
    return count;
}

static bool say_lost_lines(comparer *self, const code_listing listings[2]) {
    size_t same = 0, count = MIN(listings[0].count, listings[1].count);
    while (same < count && listings[0].items[same].hash == listings[1].items[same].hash)
        same++;
    if (same == listings[0].count)
        return false;
    tell(self, "some of its code has been removed or moved, next to\n");
    say_code_line(self, listings[1].items[MIN(same, count - 1)].place);
    return true;
}

static void say_code(comparer *self, const tree *const passes[2]) {
    code_listing listings[2] = {0};
    const tree *lost = list_own_code(self, passes, 0, &listings[0]);
    const tree *changed = list_own_code(self, passes, 1, &listings[1]);
    if (!changed && lost) {
        tell(self, "it has lost a %s shader\n", text_at(self->memory, lost, "stage"));
    } else if (!changed) {
        tell(self, "its code is the same, so its state or data from the host differs\n");
    } else if (!listings[0].count || !listings[1].count ||
               !(say_new_lines(self, listings) || say_lost_lines(self, listings))) {
        tell(self, "its %s shader has changed, but no source line says where\n",
             text_at(self->memory, changed, "stage"));
    }
}

// Outputs

static uint32_t part_start(uint32_t part, uint32_t extent) {
    return (uint32_t)divide_up((uint64_t)part * extent, SHALE_GRID_SIDE);
}

// Says which parts differ, and moves `at` into one of them unless it is there.
static void say_area(comparer *self, const tree *const outputs[2], const uint32_t size[2],
                     uint32_t at[2]) {
    const char *grids[2];
    for (int side = 0; side < 2; side++) {
        const tree *grid = tree_find(outputs[side], "grid");
        grids[side] = grid ? tree_text(self->memory, grid) : "";
        if (strlen(grids[side]) != GRID_PARTS * GRID_DIGITS)
            return;
    }
    uint32_t low[2] = {UINT32_MAX, UINT32_MAX}, high[2] = {0}, center[2] = {at[0], at[1]};
    bool holds_pixel = false;
    for (uint32_t i = 0; i < GRID_PARTS; i++) {
        if (memcmp(grids[0] + i * GRID_DIGITS, grids[1] + i * GRID_DIGITS, GRID_DIGITS) == 0)
            continue;
        bool is_inside = true;
        for (int axis = 0; axis < 2; axis++) {
            uint32_t part = axis ? i / SHALE_GRID_SIDE : i % SHALE_GRID_SIDE;
            uint32_t first = part_start(part, size[axis]), end = part_start(part + 1, size[axis]);
            low[axis] = MIN(low[axis], first);
            high[axis] = MAX(high[axis], end);
            center[axis] = MIN((first + end) / 2, size[axis] - 1);
            is_inside &= at[axis] >= first && at[axis] < end;
        }
        holds_pixel |= is_inside;
    }
    if (!holds_pixel)
        memcpy(at, center, sizeof center);
    if (high[0] && high[1])
        tell(self, ", between (%u, %u) and (%u, %u)", low[0], low[1], high[0] - 1, high[1] - 1);
}

// The index of the first that differs, which may be one past the end of either; or -1.
static int64_t differing_output(arena *memory, const tree *const lists[2]) {
    uint32_t count = MIN(lists[0]->count, lists[1]->count);
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(text_at(memory, &lists[0]->items[i], "hash"),
                   text_at(memory, &lists[1]->items[i], "hash")) != 0)
            return i;
    return lists[0]->count == lists[1]->count ? -1 : (int64_t)count;
}

static const char *pass_text(arena *memory, const tree *pass) {
    text_buffer text = {0};
    const char *label = text_at(memory, pass, "pass"), *work = text_at(memory, pass, "work");
    uint32_t first = count_at(memory, pass, "draw"), count = count_at(memory, pass, "draws");
    if (*label)
        text_format(memory, &text, "'%s', ", label);
    if (count > 1)
        text_format(memory, &text, "draws %u to %u", first, first + count - 1);
    else
        text_format(memory, &text, count ? "%s %u" : "the %s before draw %u", work, first);
    if (count_at(memory, pass, "frame"))
        text_format(memory, &text, ", frame %u", count_at(memory, pass, "frame"));
    return text.items;
}

static void offer_trace(comparer *self, const tree *pass, const tree *output,
                        const uint32_t at[2]) {
    arena *memory = self->memory;
    uint32_t first = count_at(memory, pass, "draw"), count = count_at(memory, pass, "draws");
    if (!self->wanted.before || !count)
        return;
    tell(self, "to see that pass: %s --pixel %u,%u", self->wanted.before, at[0], at[1]);
    if (self->wanted.may_name_target) {
        const char *name = text_at(memory, output, "image");
        uint32_t level = count_at(memory, output, "mip");
        // What follows a colon in the name must not be taken for the mip or the layer.
        if (level || strchr(name, ':'))
            name = arena_format(memory, strchr(name, ':') ? "%s:%u:0" : "%s:%u", name, level);
        tell(self, " --target %s", shell_quote(memory, name));
    }
    tell(self, count > 1 ? " --draws %u:%u" : " --draw %u", first, first + count - 1);
    if (count_at(memory, pass, "frame"))
        tell(self, " --frame %u", count_at(memory, pass, "frame"));
    tell(self, " --why%s\n", self->wanted.after);
}

static void say_difference(comparer *self, const tree *const passes[2],
                           const tree *const outputs[2]) {
    arena *memory = self->memory;
    bool is_image = tree_find(outputs[1], "image");
    uint32_t at[2] = {0}, size[2];
    tell(self, "in '%s'", text_at(memory, outputs[1], is_image ? "image" : "buffer"));
    if (count_at(memory, outputs[1], "mip"))
        tell(self, ", mip %u", count_at(memory, outputs[1], "mip"));
    for (int axis = 0; is_image && axis < 2; axis++) {
        const tree *extents =
            tree_sized_list(memory, tree_require(memory, outputs[1], "size"), 2, 2);
        size[axis] = (uint32_t)tree_integer(memory, &extents->items[axis], 1, INT32_MAX);
        at[axis] = self->wanted.pixel ? (uint32_t)((uint64_t)self->wanted.pixel[axis] * size[axis] /
                                                   self->wanted.size[axis])
                                      : size[axis] / 2;
    }
    if (is_image)
        say_area(self, outputs, size, at);
    tell(self, "\n");
    if (count_at(memory, passes[0], "draws") && count_at(memory, passes[1], "draws"))
        say_code(self, passes);
    if (is_image)
        offer_trace(self, passes[1], outputs[1], at);
}

static bool compare_passes(comparer *self, const tree *const passes[2], const char *which) {
    arena *memory = self->memory;
    const tree *const lists[2] = {tree_list(memory, tree_find(passes[0], "outputs")),
                                  tree_list(memory, tree_find(passes[1], "outputs"))};
    int64_t index = differing_output(memory, lists);
    if (index < 0)
        return false;
    const char *earlier = pass_text(memory, passes[0]), *later = pass_text(memory, passes[1]);
    tell(self, "the first %s is %s: ", which, later);
    if (strcmp(earlier, later) != 0)
        tell(self, "%s has %s in its place; ", self->wanted.names[0], earlier);
    if (index == lists[0]->count || index == lists[1]->count)
        tell(self, "it has %u outputs, not %u\n", lists[1]->count, lists[0]->count);
    else
        say_difference(self, passes,
                       (const tree *const[]){&lists[0]->items[index], &lists[1]->items[index]});
    return true;
}

static bool has_new_code(const comparer *self, const tree *const passes[2]) {
    return list_own_code(self, passes, 1, &(code_listing){0});
}

// Of the passes that have shaders, paired in order, the first that differs and has other code.
static void compare_code(comparer *self) {
    const record *records = self->records;
    for (size_t at[2] = {0};; at[0]++, at[1]++) {
        const tree *passes[2];
        for (int side = 0; side < 2; side++) {
            while (at[side] < records[side].passes.count &&
                   !count_at(self->memory, records[side].passes.items[at[side]], "draws"))
                at[side]++;
            if (at[side] == records[side].passes.count)
                return;
            passes[side] = records[side].passes.items[at[side]];
        }
        if (has_new_code(self, passes) &&
            compare_passes(self, passes, "that differs and has other code"))
            return;
    }
}

// All that a pass left, and how many had written there before. `writes` counts those by name.
static const char *effect_of(arena *memory, const tree *pass, map *writes) {
    text_buffer text = {0};
    text_format(memory, &text, "%u", count_at(memory, pass, "frame"));
    const tree *outputs = tree_list(memory, tree_find(pass, "outputs"));
    for (uint32_t i = 0; i < outputs->count; i++) {
        const tree *each = &outputs->items[i];
        const char *name = text_at(memory, each, tree_find(each, "image") ? "image" : "buffer");
        uint32_t earlier = (uint32_t)map_insert(memory, writes, name, strlen(name))->number++;
        text_format(memory, &text, " %s %u %s", name, earlier, text_at(memory, each, "hash"));
    }
    return text.items;
}

// A program may upload its textures in another order in each run. So the transfers that both
// records have are left out, wherever they stand among the passes on other images.
static void drop_shared_transfers(comparer *self) {
    arena *memory = self->memory;
    map transfers[2] = {0};
    word_list effects[2] = {0}; // NULL for a pass that has shaders
    for (int side = 0; side < 2; side++) {
        map writes = {0};
        FOR_EACH (pass, self->records[side].passes) {
            const char *effect = effect_of(memory, *pass, &writes);
            PUSH(memory, effects[side], count_at(memory, *pass, "draws") ? NULL : effect);
            if (LAST(effects[side]))
                map_insert(memory, &transfers[side], effect, strlen(effect));
        }
    }
    for (int side = 0; side < 2; side++) {
        record *own = &self->records[side];
        own->passes.count = 0;
        for (size_t i = 0; i < effects[side].count; i++) {
            const char *effect = effects[side].items[i];
            if (!effect || !map_find(&transfers[!side], effect, strlen(effect)))
                own->passes.items[own->passes.count++] = own->passes.items[i];
        }
    }
}

// What comes from the host may differ to no effect, so a first difference that no code explains is
// not the last word.
static void compare_all(comparer *self, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const tree *const passes[2] = {self->records[0].passes.items[i],
                                       self->records[1].passes.items[i]};
        if (!compare_passes(self, passes, "pass that differs"))
            continue;
        if (!count_at(self->memory, passes[0], "draws") || !has_new_code(self, passes))
            compare_code(self);
        return;
    }
}

const char *records_compare(debugger *owner, const record_comparison *wanted) {
    arena *memory = owner->memory;
    comparer self = {owner, memory, *wanted};
    record *records = self.records;
    for (int side = 0; side < 2; side++)
        records[side] = read_record(memory, wanted->names[side], wanted->texts[side]);
    const tree *command = tree_find(records[1].head, "trace");
    if (!wanted->before && command) {
        const tree *parts = tree_sized_list(memory, command, 2, 2)->items;
        self.wanted.before = tree_text(memory, &parts[0]);
        self.wanted.after = text_or_empty(memory, &parts[1]);
        self.wanted.may_name_target = !*self.wanted.after;
    }
    drop_shared_transfers(&self);
    size_t count = MIN(records[0].passes.count, records[1].passes.count);
    compare_all(&self, count);
    if (self.text.count)
        return self.text.items;
    if (records[0].passes.count == records[1].passes.count)
        return NULL;
    int longer = records[1].passes.count > count;
    return arena_format(memory, "the first pass that differs is %s, which only %s has\n",
                        pass_text(memory, records[longer].passes.items[count]),
                        wanted->names[longer]);
}
