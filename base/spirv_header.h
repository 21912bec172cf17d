// The words that a SPIR-V module starts with, for every layer that walks or writes one.
#pragma once

enum { SPIRV_BOUND_WORD = 3, SPIRV_HEADER_WORDS = 5 };
