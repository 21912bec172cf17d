// HLSL, after a line of flags. What it compiles to is then loaded and run.
#include "fuzz/targets/targets.h"

void fuzz_compiler(fuzz_case *test) {
    file_contents input = test->input.contents;
    size_t flags_size = strcspn(input.bytes, "\n"), start = MIN(flags_size + 1, input.size);
    char *flags = arena_text(test->memory, input.bytes, flags_size);
    word_list words = {0};
    for (const char *word; (word = strtok_r(flags, " ", &flags));)
        PUSH(test->memory, words, word);

    shale_compile_desc desc = {test->input.path, input.bytes + start, input.size - start,
                               words.items, words.count};
    shale_compilation *result;
    shale_error error;
    shale_status status = shale_compile(&desc, &result, &error);
    DESTROY_LATER(test, result, shale_compilation_destroy);
    require_ok(test->memory, (place){0}, status, &error);
    shale_module_desc code = {desc.path, result->words, result->word_count * sizeof(uint32_t)};
    if (code.size)
        fuzz_run_module(test, &code);
}
