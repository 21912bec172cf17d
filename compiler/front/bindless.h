// Descriptor heaps and buffer pointers.
#pragma once

#include "compiler/front/parser.h"

// Fills in the symbol, and returns true, if its name is one of theirs.
bool bindless_describe(parser *front, name_symbol *symbol);

// heap[index] is a descriptor, which converts to any resource.
ast_expr *heap_index(parser *front, ast_expr *heap, ast_expr *index, location at);
ast_expr *heap_resource(parser *front, ast_expr *descriptor, const hlsl_type *type);
// Any variable of a resource's type may come from a heap, which must then have its modifiers.
void heap_note_modifiers(parser *front, const hlsl_type *type, uint32_t modifiers);

#define POINTER_TEMPLATE "vk::BufferPointer"
const hlsl_type *pointer_instance(parser *front, const type_list *arguments, location at);
ast_expr *pointer_method(parser *front, const call_site *call);
ast_expr *pointer_cast(parser *front, const call_site *call);
