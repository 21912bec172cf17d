// --why: from a NaN, an infinity or an unwritten value back to the line where it arose.
//
// The suspects are at first the chosen invocations. If one has a bad value, that is followed back
// through it, and into the invocation that it came from. If none has, the writers of all that they
// read are the next suspects, since a NaN may have been hidden in an earlier pass. So they are if
// it hid its own, which correct shaders do too. The last resort is a primitive that was not drawn.
#include "base/half.h"
#include "diagnostics/inquiry.h"
#include "diagnostics/stage.h"

#include <math.h>

enum { MOST_SEARCH_RUNS = 12, MOST_RUNS = 40, MOST_LINES = 12, STEPS_BEFORE = 16 };

static bool is_crowd(const shale_invocation *who) {
    return who->id[2] == SHALE_ANY_ID;
}

static bool stands_for(shale_invocation followed, const shale_invocation *who) {
    if (is_crowd(&followed)) {
        if (followed.primitive == SHALE_ANY_PRIMITIVE)
            followed.primitive = who->primitive;
        for (int axis = 0; axis < 3; axis++)
            if (followed.id[axis] == SHALE_ANY_ID)
                followed.id[axis] = who->id[axis];
    }
    return invocations_are_one(&followed, who);
}

static bool is_suspect(const answer *self, size_t trace) {
    const inquiry *asked = self->asked;
    const shale_trace *own = &self->seen.traces[trace];
    if (asked->phase != PHASE_SHOW) {
        for (uint32_t i = 0; i < asked->followed_count; i++)
            if (stands_for(asked->followed[i], &own->invocation))
                return true;
        return false;
    }
    // What was blended has a share in all that lies under it.
    for (size_t i = trace; i < self->seen.trace_count; i++)
        if (self->is_chosen[i] && (i == trace || (self->seen.traces[i].fate == SHALE_FATE_BLENDED &&
                                                  own->fate >= SHALE_FATE_WRITTEN &&
                                                  trace_is_for_target(self, &own->invocation))))
            return true;
    return false;
}

// Shaders make infinities on purpose, so one that goes nowhere is the last to be blamed.
typedef enum gravity {
    HARMLESS,
    DROPPED_INFINITY,
    ANY_NAN,
    DROPPED_NAN,
    WRITTEN_INFINITY,
    WRITTEN_NAN,
    CHASED_OUTPUT
} gravity;

// What a stage before the rasterizer writes has gone nowhere if only the search leads there, since
// its reader had none.
static bool reaches_nothing(const answer *self, const shale_nonfinite *note) {
    shale_stage stage = self->seen.traces[note->trace].invocation.stage;
    return note->role != SHALE_NONFINITE_WRITTEN ||
           (self->asked->phase == PHASE_SEARCH && stage != SHALE_STAGE_FRAGMENT &&
            stage != SHALE_STAGE_COMPUTE);
}

static gravity gravity_of(const answer *self, const shale_nonfinite *note) {
    const inquiry *asked = self->asked;
    bool needs_nan =
        note->location == SHALE_LEVEL_LOCATION || note->location == SHALE_DISTANCE_LOCATION;
    if (note->role == SHALE_NONFINITE_WRITTEN && asked->phase == PHASE_CHASE && asked->location &&
        note->location == asked->location && (note->is_nan || !needs_nan))
        return CHASED_OUTPUT;
    if (!reaches_nothing(self, note))
        return note->is_nan ? WRITTEN_NAN : WRITTEN_INFINITY;
    if (!note->is_nan)
        return note->role == SHALE_NONFINITE_DROPPED ? DROPPED_INFINITY : HARMLESS;
    return note->role == SHALE_NONFINITE_DROPPED ? DROPPED_NAN : ANY_NAN;
}

// The first of the gravest. Of hidden NaNs it is the last, which has come the furthest.
static const shale_nonfinite *gravest(const answer *self, const bool *suspects) {
    const shale_history *past = self->seen.past;
    const shale_nonfinite *worst = NULL;
    gravity most = HARMLESS;
    for (size_t i = 0; i < past->nonfinite_count; i++) {
        const shale_nonfinite *note = &past->nonfinites[i];
        gravity own = suspects[note->trace] ? gravity_of(self, note) : HARMLESS;
        if (own > most || (own == DROPPED_NAN && own == most && note->trace == worst->trace)) {
            worst = note;
            most = own;
        }
    }
    return worst;
}

typedef ARRAY(const shale_nonfinite *) note_chain; // from the last to the first

static note_chain chain_to(const answer *self, const shale_nonfinite *last) {
    note_chain chain = {0};
    for (const shale_nonfinite *note = last; note;
         note = note->cause ? &self->seen.past->nonfinites[note->cause - 1] : NULL)
        PUSH(self->memory, chain, note);
    return chain;
}

// Each place once, with the first thing that happened there.
static void say_chain(answer *self, note_chain chain) {
    map shown = {0};
    for (size_t i = chain.count; i-- > 0;) {
        const shale_nonfinite *note = chain.items[i];
        bool is_end = i == 0 || i == chain.count - 1;
        const uint64_t key[] = {(uintptr_t)note->place.file, note->place.line,
                                note->place.line ? note->is_nan : note->place.id};
        if (!is_end && (note->role == SHALE_NONFINITE_MOVED || shown.count > MOST_LINES ||
                        note->place.file[0] == '<'))
            continue;
        if (map_insert(self->memory, &shown, key, sizeof key)->number++ && !is_end)
            continue;
        if (shown.count > MOST_LINES && !is_end) {
            tell(self, "  ...\n");
            continue;
        }
        say_source_line(self, note->place);
        tell(self, "      %s%s\n", note->text,
             note->role == SHALE_NONFINITE_DROPPED ? ", which hides it" : "");
    }
}

static bool is_nonfinite(const shale_value *value) {
    for (uint32_t i = 0; value->kind == SHALE_SCALAR_FLOAT && i < value->count; i++)
        if (!isfinite(float_of_width(value->components[i], value->bits)))
            return true;
    return false;
}

// Of the cells that an instruction read, a bad one if there is any.
static const shale_cell *cell_read_by(const answer *self, const shale_nonfinite *note) {
    const shale_cell *found = NULL;
    for (size_t i = note->reads_before; i-- > 0;) {
        const shale_read *read = &self->seen.past->reads[i];
        if (read->trace != note->trace || read->use != SHALE_READ_BY_SHADER)
            continue;
        if (read->place.id != note->place.id)
            break;
        found = found ? found : &read->cell;
        if (is_nonfinite(&read->cell.value))
            return &read->cell;
    }
    return found;
}

// An input may take several locations.
static const shale_cell *attribute_read_by(const answer *self, const shale_nonfinite *note) {
    for (size_t i = 0; i < self->seen.past->read_count; i++) {
        const shale_read *read = &self->seen.past->reads[i];
        if (read->trace == note->trace && read->use == SHALE_READ_AS_ATTRIBUTE &&
            read->slot + 1 >= note->location && is_nonfinite(&read->cell.value))
            return &read->cell;
    }
    return NULL;
}

static void chase(answer *self, const shale_invocation *who, uint32_t location) {
    if (self->asked->runs >= MOST_RUNS) {
        tell(self, "To go on, add --why to: %s\n", command_to_trace(self, who));
        return;
    }
    inquiry_follow(self, who);
    self->asked->phase = PHASE_CHASE;
    self->asked->location = location;
}

// The depth or stencil that was there matters only to a fragment that lost to it. What lies under a
// blended one may be a suspect already.
static bool leads_on(const answer *self, const bool *suspects, const shale_read *read) {
    const shale_trace *reader = &self->seen.traces[read->trace];
    if (!suspects[read->trace] || !is_by_shader(&read->cell) ||
        (read->use == SHALE_READ_AS_DEPTH && reader->fate != SHALE_FATE_FAILED_DEPTH) ||
        (read->use == SHALE_READ_AS_STENCIL && reader->fate != SHALE_FATE_FAILED_STENCIL))
        return false;
    size_t under = read->use == SHALE_READ_AS_DESTINATION
                       ? trace_of(&self->seen, &read->cell.writer)
                       : NO_TRACE;
    return (under == NO_TRACE || !suspects[under]) &&
           !invocations_are_one(&read->cell.writer, &reader->invocation);
}

// Follows the writers of what the suspects read. Returns whether there are any.
static bool follow_reads(answer *self, const bool *suspects) {
    const shale_history *past = self->seen.past;
    inquiry *asked = self->asked;
    bool has_more = false;
    for (size_t i = 0; i < past->read_count; i++) {
        const shale_read *read = &past->reads[i];
        if (!leads_on(self, suspects, read))
            continue;
        has_more = true;
        if (asked->runs < MOST_SEARCH_RUNS)
            inquiry_follow(self, &read->cell.writer);
    }
    asked->phase = PHASE_SEARCH;
    asked->has_skipped |= has_more && (!self->needs_run || asked->followed_count == MOST_FOLLOWED);
    return self->needs_run;
}

// The invocation that has the value comes first. One that hid it clears no other suspect.
static bool search_past(answer *self, const shale_nonfinite *first, const bool *others) {
    bool *alone = NEW_ARRAY(self->memory, bool, self->seen.trace_count);
    alone[first->trace] = true;
    self->asked->searched = 0;
    self->asked->has_skipped = false;
    bool goes_on = follow_reads(self, alone);
    return others ? follow_reads(self, others) : goes_on;
}

static void pass_over(answer *self) {
    tell(self, "It is not written, and may be meant, so earlier passes are searched too.\n");
    self->asked->has_told = true;
}

// `suspects` is NULL unless the value was hidden.
static void conclude(answer *self, const shale_nonfinite *first, const bool *suspects) {
    const shale_trace *trace = &self->seen.traces[first->trace];
    inquiry *asked = self->asked;
    if (first->step) {
        tell(self, "Just before it arose:\n");
        say_steps(self, trace, first->step - MIN(first->step, STEPS_BEFORE), first->step);
    }
    text_buffer verdict = {0};
    text_format(self->memory, &verdict, "It arose at %s: %s\n",
                debug_place_text(self->memory, first->place), first->text);
    if (asked->phase != PHASE_SHOW)
        text_format(self->memory, &verdict, "  to see all of that invocation: %s\n",
                    command_to_trace(self, &trace->invocation));
    bool is_unpacked = first->role == SHALE_NONFINITE_UNPACKED;
    if (!(is_unpacked || suspects) || !search_past(self, first, suspects)) {
        tell(self, "%s", verdict.items);
    } else if (is_unpacked) {
        tell(self, "It is made from bits, which an earlier pass may have packed.\n");
        asked->suspicion = verdict.items;
        asked->has_told = false;
    } else {
        tell(self, "%s", verdict.items);
        pass_over(self);
    }
}

// Returns whether the fragment knows its corners.
static bool chase_corners(answer *self, const shale_nonfinite *input) {
    const shale_history *past = self->seen.past;
    for (size_t i = 0; i < past->read_count; i++)
        if (past->reads[i].trace == input->trace && past->reads[i].use == SHALE_READ_AS_CORNER)
            chase(self, &past->reads[i].cell.writer, input->location);
    return self->needs_run;
}

static void chase_input(answer *self, const shale_nonfinite *input) {
    if (input->is_sender_unsure && self->asked->runs < MOST_RUNS && chase_corners(self, input)) {
        tell(self, "It comes from the stage before: a vertex of its primitive.\n");
        return;
    }
    tell(self,
         input->is_sender_unsure
             ? "It comes from the stage before. Which invocation gave it cannot be told, so "
               "this is the first that may have: %s.\n"
             : "It comes from the stage before: %s.\n",
         invocation_name(&input->sender).text);
    chase(self, &input->sender, input->location);
}

static void explain(answer *self, const shale_nonfinite *last, const bool *suspects) {
    const bool *uncleared = reaches_nothing(self, last) ? suspects : NULL;
    note_chain chain = chain_to(self, last);
    const shale_nonfinite *first = LAST(chain);
    tell(self, "\nThere is %s in %s:\n", last->is_nan ? "a NaN" : "an infinity",
         invocation_in_full(self, &self->seen.traces[last->trace].invocation));
    say_chain(self, chain);
    const shale_cell *cell = first->role == SHALE_NONFINITE_READ    ? cell_read_by(self, first)
                             : first->role == SHALE_NONFINITE_INPUT ? attribute_read_by(self, first)
                                                                    : NULL;
    if (cell) {
        tell(self, "It is read from %s, which was written by %s.\n", cell_text(self, cell),
             origin_text(self, cell));
        if (is_by_shader(cell))
            chase(self, &cell->writer, 0);
        else if (uncleared && search_past(self, first, uncleared))
            pass_over(self);
    } else if (first->has_sender) {
        chase_input(self, first);
    } else {
        conclude(self, first, uncleared);
    }
}

// Whether that read is of what the target held before the cell's writer was merged with it.
static bool is_under(const answer *self, const shale_read *read, const shale_cell *cell) {
    return is_by_shader(cell) && read->cell.resource == cell->resource &&
           invocations_are_one(&self->seen.traces[read->trace].invocation, &cell->writer);
}

// A bad value that a suspect found in its target and kept. This goes down through all the traced
// fragments that did the same.
static const shale_cell *bad_destination(const answer *self, const bool *suspects) {
    const shale_cell *found = NULL;
    for (size_t i = self->seen.past->read_count; i-- > 0;) {
        const shale_read *read = &self->seen.past->reads[i];
        if (read->use != SHALE_READ_AS_DESTINATION ||
            !(found ? is_under(self, read, found) : suspects[read->trace]))
            continue;
        if (is_nonfinite(&read->cell.value))
            found = &read->cell;
        else if (found)
            break;
    }
    return found;
}

// The next run traces all that the writer's draw put on the pixel, since there may be many layers.
static void explain_destination(answer *self, const shale_cell *cell) {
    tell(self, "\nThe target already held %s, and kept it: %s was written by %s.\n",
         shale_value_format(&cell->value, false).text, cell_text(self, cell),
         origin_text(self, cell));
    if (!is_by_shader(cell))
        return;
    chase(self, &cell->writer, 0);
    shale_invocation layers = cell->writer;
    layers.primitive = SHALE_ANY_PRIMITIVE;
    if (self->needs_run && layers.stage == SHALE_STAGE_FRAGMENT)
        inquiry_follow(self, &layers);
}

static bool explain_unwritten(answer *self, const bool *suspects) {
    const evidence *seen = &self->seen;
    for (size_t i = 0; i < seen->finding_count; i++) {
        const shale_finding *finding = &seen->findings[i];
        for (size_t trace = 0; trace < seen->trace_count; trace++) {
            if (!suspects[trace] ||
                !invocations_are_one(&seen->traces[trace].invocation, &finding->invocation))
                continue;
            tell(self, "\nThere is an unwritten value in %s:\n",
                 invocation_in_full(self, &finding->invocation));
            for (uint32_t n = 0; n < finding->note_count; n++) {
                say_source_line(self, finding->notes[n].place);
                tell(self, "      %s\n", finding->notes[n].text);
            }
            tell(self, "It arose at %s: %s\n", debug_place_text(self->memory, finding->place),
                 finding->message);
            return true;
        }
    }
    return false;
}

// Correct shaders do these things too, so they are told only if nothing worse turns up.
static void note_suspicion(answer *self, const bool *suspects, const shale_nonfinite *infinity) {
    const shale_history *past = self->seen.past;
    inquiry *asked = self->asked;
    for (size_t i = 0; i < past->read_count && !asked->suspicion; i++) {
        const shale_read *read = &past->reads[i];
        if (suspects[read->trace] && read->cell.made_by == SHALE_WORK_NONE)
            asked->suspicion = arena_format(
                self->memory, "An unwritten value is read %s: no command wrote %s, for %s.\n",
                use_text(self, read), cell_text(self, &read->cell),
                invocation_in_full(self, &self->seen.traces[read->trace].invocation));
    }
    if (!infinity || asked->suspicion)
        return;
    note_chain chain = chain_to(self, infinity);
    asked->suspicion =
        arena_format(self->memory, "An infinity that is not written arose at %s, in %s: %s\n",
                     debug_place_text(self->memory, LAST(chain)->place),
                     invocation_in_full(self, &self->seen.traces[infinity->trace].invocation),
                     LAST(chain)->text);
}

static void search_further(answer *self, const bool *suspects) {
    const inquiry *asked = self->asked;
    if (follow_reads(self, suspects))
        return;
    tell(self, "\nThere is no %sNaN in the %s%u invocation%s that led to this.\n",
         asked->has_told ? "other " : "", asked->has_skipped ? "nearest " : "", asked->searched,
         asked->searched == 1 ? "" : "s");
    if (!asked->has_told)
        tell(self, "%s",
             asked->suspicion ? asked->suspicion
                              : "Nor is there an infinity or an unwritten value.\n");
}

// Such a vertex has no place, so there is no telling whether it would have reached the pixel.
static void explain_unplaced(answer *self) {
    const shale_history *past = self->seen.past;
    if (!past->unplaced_count || self->asked->has_told_unplaced)
        return;
    self->asked->has_told_unplaced = true;
    uint32_t location = past->unplaced_location;
    // A cull distance needs the other vertices to agree, and a domain may not use the level.
    tell(self, "\nPrimitives %s missing, since these gave %s:\n",
         location == SHALE_POSITION_LOCATION ? "are" : "may be",
         location == SHALE_POSITION_LOCATION ? "a position that is not finite"
         : location == SHALE_LEVEL_LOCATION  ? "a tessellation level that is NaN"
                                             : "a clip or cull distance that is NaN");
    for (size_t i = 0; i < past->unplaced_count; i++)
        tell(self, "  %s\n", invocation_in_full(self, &past->unplaced[i]));
    tell(self, "%s", past->has_more_unplaced ? "  and more\n" : "");
    chase(self, past->unplaced, location);
}

// What is found in a crowd may have nothing to do with the focus.
static void say_crowd(answer *self) {
    const inquiry *asked = self->asked;
    for (uint32_t i = 0; i < asked->followed_count; i++) {
        const shale_invocation *who = &asked->followed[i];
        if (!is_crowd(who))
            continue;
        tell(self,
             "\nWhich %s invocations of draw %u led to this cannot be told, so %s that may have "
             "are searched.\n",
             stage_key(who->stage), who->command,
             self->seen.past->has_more_in_crowds
                 ? arena_format(self->memory, "the first %d", SHALE_MAX_CROWD)
                 : "all");
        return;
    }
}

void why_examine(answer *self) {
    inquiry *asked = self->asked;
    bool is_found = asked->phase == PHASE_CHASE;
    bool *suspects = NEW_ARRAY(self->memory, bool, self->seen.trace_count);
    for (size_t i = 0; i < self->seen.trace_count; i++)
        asked->searched += suspects[i] = is_suspect(self, i);
    asked->has_skipped |= self->seen.past->has_more_in_crowds;
    say_crowd(self);
    const shale_nonfinite *worst = gravest(self, suspects);
    gravity most = worst ? gravity_of(self, worst) : HARMLESS;
    const shale_cell *kept = most < WRITTEN_INFINITY ? bad_destination(self, suspects) : NULL;
    is_found |= kept || most >= WRITTEN_INFINITY;
    if (kept) {
        explain_destination(self, kept);
    } else if (asked->phase == PHASE_CHASE && most < ANY_NAN) {
        tell(self,
             "That has no NaN and writes no infinity, so this came of blending or filtering, or of "
             "reading its bits as another type.\n  to see it: %s\n",
             command_to_trace(self, &asked->followed[0]));
    } else if (!is_found && explain_unwritten(self, suspects)) {
        is_found = true;
    } else if (most > DROPPED_INFINITY) {
        explain(self, worst, suspects);
    } else {
        note_suspicion(self, suspects, worst);
        search_further(self, suspects);
    }
    if (!is_found && !self->needs_run && asked->focus == SHALE_FOCUS_PIXEL)
        explain_unplaced(self);
}
