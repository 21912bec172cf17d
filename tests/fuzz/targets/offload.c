// Pipelines of the offload suite: read, run with the bundle's other files as their modules, judged
// and printed.
#include "fuzz/targets/targets.h"

#include "harness/offload/offload.h"

void fuzz_offload(fuzz_case *test) {
    arena *memory = test->memory;
    offload_test *pipeline = offload_read(memory, test->input.path);
    word_list modules = {0};
    FOR_EACH (file, test->others)
        PUSH(memory, modules, file->path);
    if (modules.count) {
        fuzz_use_new_device(test, &fuzz_device); // as the run leaves its objects there
        offload_run(memory, pipeline, test->device, modules.items, modules.count);
    }
    text_buffer text = {0};
    offload_check(memory, pipeline, &text);
    offload_print(memory, pipeline, &text);
    if (strstr(test->input.contents.bytes, "Name: Picture"))
        offload_png(memory, pipeline, "Picture");
}
