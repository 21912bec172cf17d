// Passing over what needs a feature that shale lacks.
#pragma once

#include "compiler/front/parser.h"

void lacking_prepare(unit *job);
// Returns true if the next declaration needs a feature that shale lacks, and has been passed over.
bool lacking_skip_declaration(parser *front);
// For a name that nothing declares. Returns true if it is lacking, and the function is abandoned.
bool lacking_meet(parser *front, const identifier *name, location at);
