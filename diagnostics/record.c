// Writes a record: a YAML list with a line for each pass, and for each shader before its first.
#include "diagnostics/inquiry.h"
#include "diagnostics/stage.h"
#include "diagnostics/text.h"

#include <inttypes.h>

const char *record_head(arena *memory, const char *before, const char *after) {
    return !before
               ? arena_format(memory, "- {" RECORD_KEY ": %d}\n", RECORD_VERSION)
               : arena_format(memory, "- {" RECORD_KEY ": %d, trace: [%s, %s]}\n", RECORD_VERSION,
                              json_quote(memory, before), json_quote(memory, after));
}

// Lines in a row that are of one file go together, as [FILE, "LINE:HASH LINE:HASH"].
static void write_shader(arena *memory, text_buffer *text, const shale_code *code) {
    text_format(memory, text, "- {shader: \"%016" PRIx64 "\", stage: %s, lines: [", code->hash,
                stage_key(code->stage));
    for (uint32_t i = 0; i < code->line_count; i++) {
        const shale_code_line *line = &code->lines[i];
        if (!i || line->place.file != line[-1].place.file)
            text_format(memory, text, "%s[%s, \"", i ? "\"], " : "",
                        json_quote(memory, line->place.file));
        else
            text_format(memory, text, " ");
        text_format(memory, text, "%u:%x", line->place.line, line->hash);
    }
    text_format(memory, text, "%s]}\n", code->line_count ? "\"]" : "");
}

static void write_output(arena *memory, text_buffer *text, const shale_output *output,
                         bool has_grid) {
    text_format(memory, text, "{%s: %s, hash: \"%016" PRIx64 "\"",
                output->width ? "image" : "buffer", json_quote(memory, output->resource),
                output->hash);
    if (output->level)
        text_format(memory, text, ", mip: %u", output->level);
    if (output->width)
        text_format(memory, text, ", size: [%u, %u]", output->width, output->height);
    for (int i = 0; output->width && has_grid && i < SHALE_GRID_SIDE * SHALE_GRID_SIDE; i++)
        text_format(memory, text, "%s%04x", i ? "" : ", grid: \"",
                    output->grid[i / SHALE_GRID_SIDE][i % SHALE_GRID_SIDE]);
    text_format(memory, text, "%s}", output->width && has_grid ? "\"" : "");
}

static void write_pass(arena *memory, text_buffer *text, const shale_pass *pass, bool has_grids) {
    text_format(memory, text, "- {pass: %s, work: %s, frame: %u, draw: %u, draws: %u, shaders: [",
                json_quote(memory, pass->label), work_key(pass->work), pass->frame,
                pass->first_command, pass->command_count);
    for (uint32_t i = 0; i < pass->shader_count; i++)
        text_format(memory, text, "%s\"%016" PRIx64 "\"", i ? ", " : "", pass->shaders[i]->hash);
    text_format(memory, text, "], outputs: [");
    for (uint32_t i = 0; i < pass->output_count; i++) {
        text_format(memory, text, "%s", i ? ", " : "");
        write_output(memory, text, &pass->outputs[i], has_grids);
    }
    text_format(memory, text, "]}\n");
}

void record_append(arena *lasting, record_writer *self, const shale_history *past, arena *memory,
                   text_buffer *text) {
    if (!past)
        fail_no_memory(memory->on_failure);
    for (; self->passes_written < past->pass_count; self->passes_written++) {
        const shale_pass *pass = &past->passes[self->passes_written];
        for (uint32_t i = 0; i < pass->shader_count; i++) {
            const shale_code *code = pass->shaders[i];
            if (!map_insert(lasting, &self->shaders_written, &code->hash, sizeof code->hash)
                     ->number++)
                write_shader(memory, text, code);
        }
        write_pass(memory, text, pass, pass->frame >= self->first_frame);
    }
}
