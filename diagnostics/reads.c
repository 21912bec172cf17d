// What an invocation read, who wrote that, and the command that follows it.
#include "diagnostics/inquiry.h"
#include "diagnostics/text.h"

enum { MOST_WRITERS = 32, MOST_CELLS = 8 };

static const struct {
    const char *key, *text;
} works[] = {
    [SHALE_WORK_NONE] = {"none", "no command"},
    [SHALE_WORK_HOST] = {"host", "the host"},
    [SHALE_WORK_DRAW] = {"draw"},
    [SHALE_WORK_DISPATCH] = {"dispatch"},
    [SHALE_WORK_CLEAR] = {"clear", "a clear"},
    [SHALE_WORK_COPY] = {"copy", "a copy"},
    [SHALE_WORK_BLIT] = {"blit", "a blit"},
    [SHALE_WORK_RESOLVE] = {"resolve", "a resolve"},
    [SHALE_WORK_MIPS] = {"mips", "the mips"},
    [SHALE_WORK_BUILD] = {"build", "a build of an acceleration structure"},
    [SHALE_WORK_COUNTER] = {"counter", "the end of transform feedback"},
    [SHALE_WORK_QUERY] = {"query", "a copy of query results"},
};

// The text goes on with the slot, if that has a key.
static const struct {
    const char *key, *text, *slot_key;
} uses[] = {
    [SHALE_READ_BY_SHADER] = {"shader"},
    [SHALE_READ_AS_UNIFORMS] = {"uniforms", "as uniforms"},
    [SHALE_READ_AS_PUSH_CONSTANTS] = {"push_constants", "as push constants"},
    [SHALE_READ_AS_ATTRIBUTE] = {"attribute", "as attribute", "location"},
    [SHALE_READ_AS_INDEX] = {"index", "as index", "position"},
    [SHALE_READ_AS_PARAMETERS] = {"parameters", "as indirect parameters"},
    [SHALE_READ_AS_CORNER] = {"corner", "as corner", "corner"},
    [SHALE_READ_AS_DESTINATION] = {"destination", "as the destination in target", "target"},
    [SHALE_READ_AS_DEPTH] = {"depth", "in the depth test"},
    [SHALE_READ_AS_STENCIL] = {"stencil", "in the stencil test"},
};

const char *work_key(shale_work work) {
    return works[work].key;
}

static const char *frame_text(const answer *self, const shale_invocation *who) {
    return who->frame == self->asked->frame ? ""
                                            : arena_format(self->memory, ", frame %u", who->frame);
}

const char *invocation_in_full(const answer *self, const shale_invocation *who) {
    return arena_format(self->memory, "%s (%s%s)", invocation_name(who).text,
                        command_text(self->memory, who), frame_text(self, who));
}

const char *command_to_trace(const answer *self, const shale_invocation *who) {
    return arena_format(self->memory, "%s%s%s", self->asked->before, trace_flags(self->memory, who),
                        self->asked->after);
}

const char *cell_text(const answer *self, const shale_cell *cell) {
    arena *memory = self->memory;
    text_buffer text = {0};
    if (!cell->resource)
        return is_by_shader(cell) ? "its outputs" : "a block";
    text_format(memory, &text, cell->is_texel ? "'%s' %u,%u" : "'%s' at byte %u", cell->resource,
                cell->at[0], cell->at[1]);
    if (cell->at[2])
        text_format(memory, &text, ",%u", cell->at[2]);
    if (cell->level)
        text_format(memory, &text, " of mip %u", cell->level);
    if (cell->sample)
        text_format(memory, &text, ", sample %u", cell->sample);
    if (cell->part)
        text_format(memory, &text, ", %s", cell->part);
    return text.items;
}

const char *origin_text(const answer *self, const shale_cell *cell) {
    arena *memory = self->memory;
    text_buffer text = {0};
    text_format(memory, &text, "%s",
                is_by_shader(cell) ? invocation_in_full(self, &cell->writer)
                                   : works[cell->made_by].text);
    if (cell->made_by > SHALE_WORK_HOST && !is_by_shader(cell))
        text_format(memory, &text, " (before draw %u%s)", cell->writer.command,
                    frame_text(self, &cell->writer));
    if (cell->moved_by && cell->moved_from)
        text_format(memory, &text, ", through %s of '%s'", works[cell->moved_by].text,
                    cell->moved_from);
    return text.items;
}

const char *use_text(const answer *self, const shale_read *read) {
    if (read->use == SHALE_READ_BY_SHADER)
        return arena_format(self->memory, "at %s", debug_place_text(self->memory, read->place));
    return uses[read->use].slot_key
               ? arena_format(self->memory, "%s %u", uses[read->use].text, read->slot)
               : uses[read->use].text;
}

typedef struct writer_reads {
    const char *origin;
    ARRAY(const shale_read *) reads;
} writer_reads;

typedef ARRAY(writer_reads) writer_list;

// Each cell is there once for each writer, however often it was read. Inputs are only for --why.
static writer_list reads_by_writer(const answer *self, size_t trace) {
    arena *memory = self->memory;
    const shale_history *past = self->seen.past;
    writer_list writers = {0};
    map numbers = {0}, seen = {0};
    for (size_t i = 0; i < past->read_count; i++) {
        const shale_read *read = &past->reads[i];
        if (read->trace != trace || read->use == SHALE_READ_AS_INPUTS)
            continue;
        const char *origin = origin_text(self, &read->cell);
        const char *key = arena_format(memory, "%s %s %d %u", origin, cell_text(self, &read->cell),
                                       read->use, read->slot);
        if (map_insert(memory, &seen, key, strlen(key))->number++)
            continue;
        map_entry *entry = map_insert(memory, &numbers, origin, strlen(origin));
        if (!entry->number) {
            PUSH(memory, writers, {origin});
            entry->number = writers.count;
        }
        PUSH(memory, writers.items[entry->number - 1].reads, read);
    }
    return writers;
}

static void say_writer(answer *self, const writer_reads *each, const shale_invocation *reader) {
    const shale_cell *first = &each->reads.items[0]->cell;
    tell(self, "    written by %s:\n", each->origin);
    for (size_t i = 0; i < MIN(each->reads.count, MOST_CELLS); i++) {
        const shale_read *read = each->reads.items[i];
        tell(self, "      %s%s%s, %s\n", cell_text(self, &read->cell),
             read->cell.value.count ? " = " : "", shale_value_format(&read->cell.value, false).text,
             use_text(self, read));
    }
    if (each->reads.count > MOST_CELLS)
        tell(self, "      and %zu more\n", each->reads.count - MOST_CELLS);
    if (is_by_shader(first) && !invocations_are_one(&first->writer, reader))
        tell(self, "      to follow: %s\n", command_to_trace(self, &first->writer));
}

void say_reads(answer *self, size_t trace) {
    writer_list writers = reads_by_writer(self, trace);
    if (writers.count)
        tell(self, "  it read what was\n");
    for (size_t i = 0; i < MIN(writers.count, MOST_WRITERS); i++)
        say_writer(self, &writers.items[i], &self->seen.traces[trace].invocation);
    if (writers.count > MOST_WRITERS)
        tell(self, "    written by %zu others, which --json lists\n", writers.count - MOST_WRITERS);
}

static void put_contents(answer *self, const shale_cell *cell) {
    arena *memory = self->memory;
    tell(self, "\"resource\": %s, ", json_quote(memory, cell->resource));
    if (cell->part)
        tell(self, "\"part\": \"%s\", ", cell->part);
    if (cell->is_texel)
        tell(self, "\"texel\": [%u, %u, %u], \"mip\": %u, \"sample\": %u", cell->at[0], cell->at[1],
             cell->at[2], cell->level, cell->sample);
    else
        tell(self, "\"offset\": %u", cell->at[0]);
    if (cell->value.count) {
        tell(self, ", ");
        value_as_json(memory, &self->text, &cell->value);
    }
    tell(self, ", ");
}

void put_cell(answer *self, const shale_cell *cell) {
    arena *memory = self->memory;
    if (cell->resource)
        put_contents(self, cell);
    tell(self, "\"written_by\": \"%s\"", works[cell->made_by].key);
    if (cell->moved_by && cell->moved_from)
        tell(self, ", \"moved_by\": \"%s\", \"moved_from\": %s", works[cell->moved_by].key,
             json_quote(memory, cell->moved_from));
    if (!is_by_shader(cell))
        return;
    tell(self, ", \"writer\": {");
    invocation_as_json(memory, &self->text, &cell->writer);
    tell(self, "}, \"trace\": %s", json_quote(memory, command_to_trace(self, &cell->writer)));
}

static void put_use(answer *self, const shale_read *read) {
    tell(self, "\"use\": \"%s\", ", uses[read->use].key);
    if (uses[read->use].slot_key)
        tell(self, "\"%s\": %u, ", uses[read->use].slot_key, read->slot);
    if (read->use != SHALE_READ_BY_SHADER)
        return;
    place_as_json(self->memory, &self->text, read->place);
    tell(self, ", ");
}

void put_reads(answer *self, size_t trace) {
    writer_list writers = reads_by_writer(self, trace);
    const char *comma = "";
    tell(self, ",\n   \"reads\": [");
    FOR_EACH (each, writers) {
        FOR_EACH (read, each->reads) {
            tell(self, "%s\n    {", comma);
            put_use(self, *read);
            put_cell(self, &(*read)->cell);
            tell(self, "}");
            comma = ",";
        }
    }
    tell(self, "]");
}
