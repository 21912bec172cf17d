// printf. Lines wait until the submission ends and are then sorted, so their order does
// not depend on threads or on how invocations share batches.
#include "base/float_mode.h"
#include "base/print_format.h"
#include "interp/debug/running.h"

#include <ctype.h>
#include <stdlib.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" // print_read_conversion has vetted it
static void convert_component(arena *memory, text_buffer *text, print_conversion how,
                              const shale_value *value, uint64_t bits) {
    uint32_t unused = 64 - value->bits;
    int64_t extended = (int64_t)(bits << unused) >> unused;
    bool is_float = value->kind == SHALE_SCALAR_FLOAT;
    bool wants_float = !strchr("diuoxX", how.letter), wants_signed = strchr("di", how.letter);
    if (wants_float || (is_float && tolower(how.letter) != 'x')) {
        double number = is_float                          ? float_of_width(bits, value->bits)
                        : value->kind == SHALE_SCALAR_INT ? (double)extended
                                                          : (double)bits;
        text_format(memory, text,
                    arena_format(memory, "%%%.*s%c", how.option_length, how.options,
                                 wants_float ? how.letter : 'g'),
                    number);
    } else {
        text_format(memory, text,
                    arena_format(memory, "%%%.*sll%c", how.option_length, how.options, how.letter),
                    wants_signed ? (long long)extended : (long long)bits);
    }
}
#pragma GCC diagnostic pop

const char *debug_format_line(arena *memory, const probe *source, const uint32_t *words) {
    text_buffer text = {0};
    size_t used = 0;
    for (const char *at = source->text; *at;) {
        print_conversion how = *at == '%' ? print_read_conversion(at) : (print_conversion){0};
        if (!how.letter || used == source->shapes.count) {
            text_append(memory, &text, at, 1);
            at += at[0] == '%' && at[1] == '%' ? 2 : 1;
            continue;
        }
        shale_value value = debug_read_value(source->shapes.items[used++], &words);
        for (uint32_t i = 0; i < value.count; i++) {
            text_append(memory, &text, ", ", i ? 2 : 0);
            convert_component(memory, &text, how, &value, value.components[i]);
        }
        at = how.end;
    }
    if (text.count && LAST(text) == '\n')
        LAST(text) = '\0';
    return text.count ? text.items : "";
}

static int compare_lines(const void *first, const void *second) {
    const printed_line *a = first, *b = second;
    int order = debug_compare_invocations(&a->printer, &b->printer);
    if (order == 0 && a->layer != b->layer)
        return a->layer < b->layer ? -1 : 1;
    if (order == 0 && a->run != b->run)
        return a->run < b->run ? -1 : 1;
    return order ? order : (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

// How often a vertex is shaded depends on how the draw was divided, so it prints only once.
static bool is_repeat(const printed_line *earlier, const printed_line *line) {
    return line->printer.stage == SHALE_STAGE_VERTEX && line->run != earlier->run &&
           debug_compare_invocations(&earlier->printer, &line->printer) == 0;
}

static void keep_first_lines(debug_session *session) {
    printed_line *lines = session->now.prints.items;
    size_t kept = 0;
    qsort(lines, session->now.prints.count, sizeof *lines, compare_lines);
    FOR_EACH (line, session->now.prints) {
        bool repeats = kept > 0 && is_repeat(&lines[kept - 1], line);
        session->now.prints_are_cut |= !repeats && kept == SHALE_MAX_PRINTS;
        if (repeats || kept == SHALE_MAX_PRINTS)
            free(line->text);
        else
            lines[kept++] = *line;
    }
    session->now.prints.count = kept;
}

void debug_deliver_prints(debug_session *session) {
    const shale_debug_desc *settings = &session->settings;
    if (!session->now.prints.count)
        return;
    keep_first_lines(session);
    float_mode shaders_mode = float_mode_swap(FLOAT_MODE_PRESERVE);
    FOR_EACH (line, session->now.prints) {
        settings->print(settings->user, &line->printer, line->text);
        free(line->text);
    }
    if (session->now.prints_are_cut)
        settings->print(settings->user, NULL, NULL);
    float_mode_swap(shaders_mode);
}

static const char *line_of_lane(const probing *run, uint32_t lane) {
    arena *scratch = &run->session->now.scratch;
    uint32_t *words = NEW_ARRAY(scratch, uint32_t, run->self->shown_words);
    return debug_format_line(scratch, run->self, probed_words(run, lane, words));
}

static void queue_line(const probing *run, uint32_t lane) {
    struct submission_state *now = &run->session->now;
    printed_line line = {probed_invocation(run, lane), run->batch->ids[ID_LAYER][lane],
                         run->batch->serial * BATCH_LANES + lane, run->batch->prints};
    if (now->prints_are_cut && compare_lines(&line, &now->prints.items[SHALE_MAX_PRINTS - 1]) > 0)
        return;
    RESERVE(&now->memory, now->prints, 1);
    if (!(line.text = strdup(line_of_lane(run, lane))))
        fail_no_memory(now->memory.on_failure);
    PUSH(&now->memory, now->prints, line);
    if (now->prints.count == (size_t)2 * SHALE_MAX_PRINTS)
        keep_first_lines(run->session);
}

void probe_print(probing *run) {
    run->batch->prints++;
    FOR_EACH_LANE (lane, run->mask) {
        if (run->self->owner->traces)
            debug_add_step(run, lane,
                           (shale_step){SHALE_STEP_PRINT, .name = line_of_lane(run, lane)});
        else if (run->session->settings.print)
            queue_line(run, lane);
    }
}
