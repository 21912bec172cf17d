// Writes a trace: a list of all that ran for the focus, and then the steps of what was chosen.
#include "diagnostics/inquiry.h"
#include "diagnostics/text.h"

static const struct {
    const char *key, *text;
} fates[] = {
    [SHALE_FATE_NONE] = {"ran", "ran"},
    [SHALE_FATE_MASKED] = {"masked", "dropped by the sample mask or its alpha"},
    [SHALE_FATE_DISCARDED] = {"discarded", "discarded"},
    [SHALE_FATE_FAILED_DEPTH_BOUNDS] = {"depth-bounds", "failed the depth bounds test"},
    [SHALE_FATE_FAILED_STENCIL] = {"stencil", "failed the stencil test"},
    [SHALE_FATE_FAILED_DEPTH] = {"depth", "failed the depth test"},
    [SHALE_FATE_PASSED] = {"passed", "passed, with no colour to write"},
    [SHALE_FATE_WRITTEN] = {"written", "written"},
    [SHALE_FATE_BLENDED] = {"blended", "blended"},
};

static const struct {
    const char *key, *before, *between;
} step_kinds[] = {
    [SHALE_STEP_LINE] = {"line"},
    [SHALE_STEP_INPUT] = {"input", "input ", " = "},
    [SHALE_STEP_ASSIGN] = {"assign", "", " = "},
    [SHALE_STEP_RESULT] = {"result", "", " = "},
    [SHALE_STEP_ARGUMENT] = {"argument", "call ", " with "},
    [SHALE_STEP_RETURN] = {"return", "", " returned "},
    [SHALE_STEP_BRANCH] = {"branch", "", " is "},
    [SHALE_STEP_PRINT] = {"printf", "printf: ", ""},
    [SHALE_STEP_OUTPUT] = {"output", "output ", " = "},
};

// Choosing

static bool names_some(const trace_choice *choice) {
    return choice->first_command != TRACE_ANY || choice->primitive != TRACE_ANY ||
           choice->fragment != TRACE_ANY || choice->stage != TRACE_ANY || choice->pass;
}

static bool may_write(const shale_pass *pass, const char *resource) {
    for (uint32_t i = 0; resource && i < pass->output_count; i++)
        if (strcmp(pass->outputs[i].resource, resource) == 0)
            return true;
    return false;
}

// Its pass writes to the target, or to where the target's pixel was brought from.
bool trace_is_for_target(const answer *self, const shale_invocation *who) {
    const shale_history *past = self->seen.past;
    for (size_t i = past->pass_count; i-- > 0;) {
        const shale_pass *pass = &past->passes[i];
        if (pass->frame == who->frame && who->command - pass->first_command < pass->command_count)
            return may_write(pass, past->target.resource) || may_write(pass, past->pixel.made_in);
    }
    return false;
}

static bool matches(const answer *self, size_t index) {
    const inquiry *asked = self->asked;
    const trace_choice *choice = &asked->choice;
    const shale_invocation *who = &self->seen.traces[index].invocation;
    bool names_command = choice->first_command != TRACE_ANY;
    // A program's target also counts its frames, so it is given even to trace another image.
    bool needs_target =
        asked->has_own_target && asked->focus == SHALE_FOCUS_PIXEL && !names_command;
    return (!names_command ||
            (who->frame == asked->frame && who->command >= choice->first_command &&
             who->command <= choice->last_command)) &&
           (choice->primitive == TRACE_ANY || choice->primitive == who->primitive) &&
           (choice->fragment == TRACE_ANY || choice->fragment == index + 1) &&
           (choice->stage == TRACE_ANY || choice->stage == who->stage) &&
           (!choice->pass || strcmp(choice->pass, who->pipeline) == 0) &&
           (!needs_target || trace_is_for_target(self, who));
}

// The writer of the pixel comes first, and then what reached its targets. With a primitive named,
// it must also be on the pixel itself, and not where a transfer took that from.
static int rank_of(const answer *self, const shale_trace *trace) {
    const shale_cell *pixel = &self->seen.past->pixel;
    bool has_reached = trace->fate == SHALE_FATE_NONE || trace->fate >= SHALE_FATE_PASSED;
    if (self->asked->choice.primitive != TRACE_ANY && self->asked->focus == SHALE_FOCUS_PIXEL &&
        !trace->fate)
        return 0;
    if (has_reached && is_by_shader(pixel) &&
        invocations_are_one(&trace->invocation, &pixel->writer))
        return 3;
    return has_reached && trace->fate != SHALE_FATE_PASSED ? 2 : 1;
}

void trace_choose(answer *self) {
    const shale_trace *traces = self->seen.traces, *best = NULL;
    for (size_t i = 0; i < self->seen.trace_count; i++) {
        if (!matches(self, i))
            continue;
        self->is_chosen[i] = self->asked->choice.all;
        if (!best || rank_of(self, &traces[i]) >= rank_of(self, best))
            best = &traces[i];
    }
    if (best)
        self->is_chosen[best - traces] = true;
    else if (self->seen.trace_count && names_some(&self->asked->choice))
        fail_at(self->memory, (place){0},
                "none of the %zu that ran there is the one asked for; trace without --target, "
                "--pass, --draw, --primitive, --stage, --instance and --fragment lists them",
                self->seen.trace_count);
}

// Text

static void say_value(answer *self, const shale_value *value) {
    tell(self, "%s", shale_value_format(value, false).text);
    if (self->asked->choice.hexadecimal && value->count && value->kind != SHALE_SCALAR_BOOL)
        tell(self, "  %s", shale_value_format(value, true).text);
}

static shale_value depth_of(const shale_trace *trace) {
    return (shale_value){SHALE_SCALAR_FLOAT, 32, 1, {float_bits(trace->depth)}};
}

static void say_summary(answer *self, size_t index) {
    const shale_trace *trace = &self->seen.traces[index];
    tell(self, "%c %zu. %s: ", self->is_chosen[index] ? '*' : ' ', index + 1,
         command_text(self->memory, &trace->invocation));
    tell(self, "%s",
         trace->fate ? fates[trace->fate].text : invocation_name(&trace->invocation).text);
    const uint32_t *id = trace->invocation.id;
    if (trace->invocation.stage == SHALE_STAGE_TESS_EVALUATION)
        tell(self, ", at %s",
             shale_value_format(&(shale_value){SHALE_SCALAR_FLOAT, 32, 2, {id[0], id[1]}}, false)
                 .text);
    if (trace->invocation.frame != self->asked->frame)
        tell(self, ", in frame %u", trace->invocation.frame);
    if (trace->has_depth) {
        shale_value depth = depth_of(trace);
        tell(self, ", at depth %s against %s", shale_value_format(&depth, false).text,
             shale_value_format(&trace->before.depth, false).text);
    }
    const shale_value *stencil[] = {&trace->before.stencil, &trace->after.stencil};
    if (trace->fate == SHALE_FATE_FAILED_STENCIL ||
        stencil[0]->components[0] != stencil[1]->components[0])
        tell(self, ", stencil %s then %s", shale_value_format(stencil[0], false).text,
             shale_value_format(stencil[1], false).text);
    tell(self, "\n");
}

void say_source_line(answer *self, shale_place where) {
    const char *line = source_line(self->owner, where);
    where.column = 0;
    tell(self, "  %s:", debug_place_text(self->memory, where));
    tell(self, line ? " %s\n" : "\n", line ? line + strspn(line, " \t") : "");
}

void say_steps(answer *self, const shale_trace *trace, uint32_t first, uint32_t end) {
    shale_place shown = {0};
    for (uint32_t i = first; i < MIN(end, trace->step_count); i++) {
        const shale_step *step = &trace->steps[i];
        bool is_inside =
            step->kind != SHALE_STEP_INPUT && step->kind != SHALE_STEP_OUTPUT && step->place.line;
        // Such as "<Shadertoy inputs>": code that shale has put around the user's.
        if (is_inside && step->place.file[0] == '<')
            continue;
        if (is_inside && (step->place.line != shown.line || step->place.file != shown.file)) {
            say_source_line(self, step->place);
            shown = step->place;
        }
        if (step->kind == SHALE_STEP_LINE)
            continue;
        tell(self, "  %s%s%s%s", is_inside ? "    " : "", step_kinds[step->kind].before, step->name,
             step_kinds[step->kind].between);
        say_value(self, &step->value);
        tell(self, "\n");
    }
}

static void say_chosen(answer *self, size_t index) {
    const shale_trace *trace = &self->seen.traces[index];
    tell(self, "\n%zu. %s\n", index + 1, invocation_in_full(self, &trace->invocation));
    say_steps(self, trace, 0, trace->step_count);
    if (trace->is_cut_short)
        tell(self, "  (steps after the first %d, but for the outputs, are left out)\n",
             SHALE_MAX_TRACE_STEPS);
    if (!trace->step_count)
        tell(self, "  no shader ran\n");
    for (size_t i = 0; trace->fate >= SHALE_FATE_WRITTEN && i < COUNT_OF(trace->after.colors);
         i++) {
        if (!trace->after.colors[i].count)
            continue;
        if (trace->fate == SHALE_FATE_BLENDED)
            tell(self, "  target %zu held %s\n", i,
                 shale_value_format(&trace->before.colors[i], false).text);
        tell(self, "  target %zu holds ", i);
        say_value(self, &trace->after.colors[i]);
        tell(self, "\n");
    }
    say_reads(self, index);
}

static void write_text(answer *self, const shale_value *result) {
    static const shale_stage stages[] = {[SHALE_FOCUS_PIXEL] = SHALE_STAGE_FRAGMENT,
                                         [SHALE_FOCUS_VERTEX] = SHALE_STAGE_VERTEX,
                                         [SHALE_FOCUS_INVOCATION] = SHALE_STAGE_COMPUTE};
    const uint32_t *id = self->asked->focus_id;
    short_text focus;
    if (self->asked->focus == SHALE_FOCUS_PRIMITIVE)
        snprintf(focus.text, sizeof focus.text, "patch or primitive %u", id[0]);
    else
        focus =
            invocation_name(&(shale_invocation){stages[self->asked->focus], {id[0], id[1], id[2]}});
    tell(self, self->seen.trace_count ? "What ran for %s:\n" : "Nothing ran for %s.\n", focus.text);
    for (size_t i = 0; i < self->seen.trace_count; i++)
        say_summary(self, i);
    for (size_t i = 0; i < self->seen.trace_count; i++)
        if (self->is_chosen[i])
            say_chosen(self, i);
    const shale_cell *pixel = &self->seen.past->pixel;
    bool is_explained = !pixel->resource || (is_by_shader(pixel) && !pixel->moved_by);
    if (!is_explained)
        tell(self, "\n%s was written by %s\n", cell_text(self, pixel), origin_text(self, pixel));
    if (!result->count)
        return;
    tell(self, "%sThe picture has ", is_explained ? "\n" : "");
    say_value(self, result);
    tell(self, "\n");
}

// JSON

static void put_value(answer *self, const char *key, const shale_value *value) {
    if (!value->count)
        return;
    tell(self, ", \"%s\": {", key);
    value_as_json(self->memory, &self->text, value);
    tell(self, "}");
}

static void put_texels(answer *self, const char *key, const shale_texels *texels) {
    tell(self, ",\n   \"%s\": {\"colors\": [", key);
    for (size_t i = 0, written = 0; i < COUNT_OF(texels->colors); i++) {
        if (!texels->colors[i].count)
            continue;
        tell(self, "%s{\"target\": %zu, ", written++ ? ", " : "", i);
        value_as_json(self->memory, &self->text, &texels->colors[i]);
        tell(self, "}");
    }
    tell(self, "]");
    put_value(self, "depth", &texels->depth);
    put_value(self, "stencil", &texels->stencil);
    tell(self, "}");
}

static void put_steps(answer *self, const shale_trace *trace) {
    tell(self, ",\n   \"cut_short\": %s, \"steps\": [", trace->is_cut_short ? "true" : "false");
    for (uint32_t i = 0; i < trace->step_count; i++) {
        const shale_step *step = &trace->steps[i];
        tell(self, "%s\n    {\"kind\": \"%s\", \"call_depth\": %u, ", i ? "," : "",
             step_kinds[step->kind].key, step->depth);
        place_as_json(self->memory, &self->text, step->place);
        if (step->kind != SHALE_STEP_LINE)
            tell(self, ", \"name\": %s%s", json_quote(self->memory, step->name),
                 step->value.count ? ", " : "");
        if (step->value.count)
            value_as_json(self->memory, &self->text, &step->value);
        tell(self, "}");
    }
    tell(self, "]");
}

static void write_json(answer *self, const shale_value *result) {
    tell(self, "{\"invocations\": [");
    for (size_t i = 0; i < self->seen.trace_count; i++) {
        const shale_trace *trace = &self->seen.traces[i];
        shale_value depth = depth_of(trace);
        tell(self, "%s\n  {", i ? "," : "");
        invocation_as_json(self->memory, &self->text, &trace->invocation);
        tell(self, ", \"fate\": \"%s\"", fates[trace->fate].key);
        if (trace->has_depth)
            put_value(self, "depth", &depth);
        if (trace->fate) {
            put_texels(self, "before", &trace->before);
            put_texels(self, "after", &trace->after);
        }
        if (self->is_chosen[i]) {
            put_steps(self, trace);
            put_reads(self, i);
        }
        tell(self, "}");
    }
    tell(self, "\n]");
    put_value(self, "picture", result);
    if (self->seen.past->pixel.resource) {
        tell(self, ",\n\"pixel\": {");
        put_cell(self, &self->seen.past->pixel);
        tell(self, "}");
    }
    tell(self, "}\n");
}

void trace_write(answer *self) {
    const evidence *seen = &self->seen;
    (self->asked->choice.json ? write_json : write_text)(
        self, seen->picture.count ? &seen->picture : &seen->past->pixel.value);
}
