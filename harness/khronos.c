#include "harness/khronos.h"

#include "harness/process.h"

static file_contents run_tool(arena *memory, place where, const char *package,
                              const char *const *arguments, file_contents text) {
    process_result result =
        process_run(memory, where, &(process_request){arguments, package, text.bytes, text.size});
    if (!result.succeeded)
        fail_at(memory, where, "%s refused the shader:\n%s%s", arguments[0], result.output.bytes,
                result.errors.bytes);
    // Standard output is where glslangValidator talks, so the module goes to standard error.
    return result.errors;
}

const char *khronos_vulkan_version(uint32_t minor) {
    return minor == 0   ? "vulkan1.0"
           : minor <= 3 ? "vulkan1.1"
           : minor <= 5 ? "vulkan1.2"
                        : "vulkan1.3";
}

file_contents khronos_compile_glsl(arena *memory, place where, file_contents text,
                                   shale_stage stage, uint32_t minor) {
    static const char *const stages[SHALE_STAGE_END] = {"vert", "tesc", "tese", "geom",
                                                        "frag", "comp", "task", "mesh"};
    const char *arguments[] = {"glslangValidator",
                               "-V",
                               "--quiet",
                               "-g",
                               "--stdin",
                               "-S",
                               stages[stage],
                               "--target-env",
                               khronos_vulkan_version(minor),
                               "--target-env",
                               arena_format(memory, "spirv1.%u", minor),
                               "-o",
                               "/dev/stderr",
                               NULL};
    return run_tool(memory, where, "glslang-tools", arguments, text);
}

file_contents khronos_assemble(arena *memory, place where, file_contents text, uint32_t minor) {
    const char *arguments[] = {"spirv-as", "--target-env", arena_format(memory, "spv1.%u", minor),
                               "-o",       "/dev/stderr",  "-",
                               NULL};
    return run_tool(memory, where, "spirv-tools", arguments, text);
}
