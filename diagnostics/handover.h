// What the driver hands to `shale run`: files in a folder that the environment names.
//
// Each file appears whole. Files outlast a program that crashes, and any number of its processes
// can leave them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HANDOVER_FOLDER "SHALE_HANDOVER"
#define HANDOVER_FRAMES "SHALE_HANDOVER_FRAMES" // FIRST:LAST
#define HANDOVER_BEFORE "SHALE_HANDOVER_BEFORE" // with the next, trace_words
#define HANDOVER_AFTER "SHALE_HANDOVER_AFTER"
#define RULE_SEPARATOR ";"     // in SHALE_WARN and SHALE_ALLOW
#define STRICT_CHECKS "strict" // in SHALE_CHECK, and after --check=

// One for each device that checks, with names in the order of their making. It has a verdict,
// the text, a zero byte and the JSON of a findings_report.
#define FINDINGS_EXTENSION ".findings"
enum { HANDED_PASSED = 'P', HANDED_FAILED = 'F' };

// `shale run` leaves a packed inquiry, if it has one. The answer is a state, a verdict, the inquiry
// as it now stands, and text. The record has all but its head, and alone is written in pieces.
#define INQUIRY_FILE "inquiry"
#define ANSWER_FILE "answer"
#define RECORD_FILE "record"
enum { FRAME_ENDED = 'E', FRAME_UNFINISHED = 'U' };
enum { ANSWER_COMPLETE = 'C', ANSWER_NEEDS_RUN = 'R', ANSWER_FAILED = 'F' };

// Given the folder and the frame's number. `shale run` removes each as it takes it.
#define FRAME_PATH "%s/%u.frame"

typedef struct handed_frame {
    uint32_t width, height; // 0 if the image is not there, or has no colours
    uint8_t pixels[];       // RGBA, in tight rows from the top
} handed_frame;
