// Following a pixel, for scenes and programs alike.
//
// An inquiry is a question and how far its answer has got. Its owner runs the work on a device that
// the inquiry sets up, shows it the evidence, and runs the work again for as long as it asks.
//
//   inquiry.c  what each run must follow; passing an inquiry to another process
//   trace.c    the list of what ran, and the steps of what was chosen
//   reads.c    what an invocation read, and who wrote that
//   why.c      from a NaN, an infinity or an unwritten value back to its line
//   record.c   the passes and their hashes, as text
#pragma once

#include "base/file.h"
#include "diagnostics/debugger.h"

#include <shale/history.h>

#define TRACE_ANY UINT32_MAX

// Each may be TRACE_ANY or NULL. If none is given, the writer of the target's pixel is chosen, and
// otherwise the last of those that match to reach its targets.
typedef struct trace_choice {
    uint32_t first_command, last_command, primitive, fragment, stage;
    const char *pass;
    bool all; // every one that matches
    bool hexadecimal, json;
} trace_choice;

typedef enum inquiry_phase {
    PHASE_LOCATE, // who wrote the pixel
    PHASE_SHOW,
    PHASE_SEARCH, // among the writers of what has been read, for a bad value
    PHASE_CHASE,  // the writer of a bad value that was read
} inquiry_phase;

enum { MOST_FOLLOWED = 256 };

typedef struct inquiry {
    shale_focus_kind focus; // without one, nothing is traced
    uint32_t focus_id[3], frame;
    const char *target; // NULL for the presented image
    uint32_t level, layer;
    bool has_own_target; // the user named it
    trace_choice choice;
    bool results, why, records;
    // Quoted for a shell, what goes around the flags in a command that traces the same work.
    const char *before, *after;

    inquiry_phase phase;
    uint32_t runs, searched;
    bool has_skipped; // the search has left some out
    bool has_told;    // of a value that was hidden, and has gone on
    bool has_told_unplaced;
    uint32_t location;     // of the output that is chased, as in shale_nonfinite
    const char *suspicion; // what --why says if it finds nothing worse; may be NULL
    uint32_t followed_count;
    shale_invocation followed[MOST_FOLLOWED];
} inquiry;

// Amends `debug`. The result points into the inquiry.
shale_history_desc inquiry_set_up(const inquiry *self, shale_debug_desc *debug);

typedef struct evidence {
    const shale_history *past;
    const shale_trace *traces;
    const shale_finding *findings;
    size_t trace_count, finding_count;
    shale_value
        picture; // the pixel as it would be saved; with a count of 0, the history's is shown
} evidence;

typedef struct answer {
    inquiry *asked;
    debugger *owner;
    arena *memory;
    evidence seen;
    bool *is_chosen; // for each trace
    text_buffer text;
    bool needs_run;
} answer;

// Moves the inquiry on. Fails if what it names does not exist.
answer inquiry_answer(inquiry *self, debugger *owner, evidence seen);

// As bytes, for another process of the same build. The second gives NULL if they are damaged.
void inquiry_pack(arena *memory, const inquiry *self, text_buffer *bytes);
inquiry *inquiry_unpack(arena *memory, file_contents *bytes); // and moves past them

// record.c. A record is its head, and then any number of the lines that the second appends.
#define RECORD_KEY "shale_record"
enum { RECORD_VERSION = 1 };
const char *record_head(arena *memory, const char *before, const char *after);

typedef struct record_writer {
    uint32_t first_frame; // earlier ones do not say where in an image they differ
    size_t passes_written;
    map shaders_written;
} record_writer;
void record_append(arena *lasting, record_writer *self, const shale_history *past, arena *memory,
                   text_buffer *text);
const char *work_key(shale_work work);

// For the files above.

#define tell(self, ...) text_format((self)->memory, &(self)->text, __VA_ARGS__)

static inline bool is_by_shader(const shale_cell *cell) {
    return cell->made_by == SHALE_WORK_DRAW || cell->made_by == SHALE_WORK_DISPATCH;
}

// inquiry.c
bool invocations_are_one(const shale_invocation *a, const shale_invocation *b);
#define NO_TRACE SIZE_MAX
size_t trace_of(const evidence *seen, const shale_invocation *who);
void inquiry_follow(answer *self, const shale_invocation *who); // in the next run

// trace.c
void trace_choose(answer *self);
void trace_write(answer *self);
bool trace_is_for_target(const answer *self, const shale_invocation *who);
void say_source_line(answer *self, shale_place where);
void say_steps(answer *self, const shale_trace *trace, uint32_t first, uint32_t end);

// reads.c
const char *invocation_in_full(const answer *self, const shale_invocation *who);
const char *command_to_trace(const answer *self, const shale_invocation *who);
const char *cell_text(const answer *self, const shale_cell *cell);
const char *origin_text(const answer *self, const shale_cell *cell);
const char *use_text(const answer *self, const shale_read *read); // "at a.hlsl:3:1", "as index 5"
void say_reads(answer *self, size_t trace);
void put_cell(answer *self, const shale_cell *cell); // as the members of a JSON object
void put_reads(answer *self, size_t trace);

// why.c
void why_examine(answer *self);
