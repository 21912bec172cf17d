// GLSL and Shadertoy source, compiled by glslangValidator.
#include "harness/process.h"
#include "harness/scene/glsl_include.h"
#include "harness/scene/shadertoy.h"
#include "harness/scene/tokens.h"

#include <ctype.h>

static const char *const extensions[] = {".vert", ".tesc", ".tese", ".geom",
                                         ".frag", ".comp", ".task", ".mesh"};

// The relaxed rules (-R) allow uniforms outside blocks, as OpenGL does. The module goes to standard
// error because the messages go to standard output.
static const char *const glslang_words[] = {
    "glslangValidator",
    "--quiet",
    "-V",
    "-R",
    "-g",
    "--target-env",
    "vulkan1.3",
    "--auto-map-bindings",
    "--auto-map-locations",
    "-o",
    "/dev/stderr",
    "--stdin",
    "-S",
};

bool path_is_glsl(const char *path) {
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (path_has_extension(path, extensions[i]))
            return true;
    return path_has_extension(path, ".glsl");
}

bool glsl_may_be(const char *path, shale_stage stage) {
    if (path_has_extension(path, ".glsl") || path_is_export(path))
        return stage == SHALE_STAGE_FRAGMENT;
    return !path_is_glsl(path) || path_has_extension(path, extensions[stage]);
}

// Where the line after the #version directive starts; the start of the text if it has none.
static const char *after_version(const char *text, uint32_t *line) {
    source_token first = token_at(text);
    *line = 1;
    if (!token_is(first, "#") || !token_is(token_after(first), "version"))
        return text;
    const char *end = strchrnul(first.start, '\n');
    end += *end != '\0';
    for (const char *at = text; at < end; at++)
        *line += *at == '\n';
    return end;
}

// The user's text, with the files that it includes, and with what it leaves out put in front.
static text_buffer complete_source(arena *memory, arena *scratch, scene_shader *shader,
                                   word_list arguments, word_list *defines) {
    text_buffer heading = {0}, body = {0};
    if (shader->tab) {
        export_append_code(scratch, shader, &body);
        shader->is_shadertoy = true;
    } else {
        const char *text = input_read_text(scratch, shader->where, shader->path).bytes;
        uint32_t line;
        const char *rest = after_version(text, &line);
        text_append(scratch, &heading, text, (size_t)(rest - text));
        glsl_append_source(memory, scratch, shader, arguments, rest, line, &body);
        shader->is_shadertoy = rest == text && shader->stage == SHALE_STAGE_FRAGMENT &&
                               shadertoy_recognise(text, body.items);
    }
    text_format(scratch, &heading, "%s\n#extension GL_GOOGLE_include_directive : enable\n",
                heading.count ? "" : "#version 450");
    if (shader->is_shadertoy) {
        shadertoy_translate(memory, scratch, shader, body, *defines, &heading);
        defines->count = 0;
    } else {
        text_append(scratch, &heading, body.items, body.count);
    }
    return glsl_keep_defaults(scratch, heading.items);
}

// Turns "ERROR: file:3: what" into "file:3: error: what", and leaves out the lines that sum up
// or that glsl_defaults.c makes untrue.
static const char *respell_messages(arena *memory, const scene_shader *shader, const char *text) {
    static const char *const kinds[][2] = {{"ERROR: ", "error"}, {"WARNING: ", "warning"}};
    text_buffer lines = {0};
    text_append(memory, &lines, "", 0);
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        const char *line = arena_text(memory, text, length);
        if (strstr(line, "compilation terminated") || strstr(line, "No code generated") ||
            strstr(line, "Ignoring initializer for uniform"))
            continue;
        // Linking what did not compile says only that it is missing.
        if (strstr(line, "ERROR: Linking ") == line && strstr(lines.items, ": error: "))
            continue;
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            if (strncmp(line, kinds[i][0], strlen(kinds[i][0])) != 0)
                continue;
            const char *rest = line + strlen(kinds[i][0]), *colon = strstr(rest, ": ");
            if (colon && isdigit((uint8_t)colon[-1]))
                text_format(memory, &lines, "%.*s: %s%s\n", (int)(colon - rest), rest, kinds[i][1],
                            colon);
            else
                text_format(memory, &lines, "%s: %s: %s\n", shader->path, kinds[i][1], rest);
        }
    }
    return lines.items;
}

static process_result run_glslang(arena *scratch, place needed_at, const char *const *words,
                                  text_buffer input) {
    process_request request = {words, "glslang-tools", input.items, input.count};
    return process_run(scratch, needed_at, &request);
}

const char *scene_glslang_version(arena *memory) {
    const char *words[] = {glslang_words[0], "-dumpversion", NULL};
    const char *version = run_glslang(memory, (place){0}, words, (text_buffer){0}).output.bytes;
    return arena_format(memory, "glslang %.*s", (int)strcspn(version, "\r\n"), version);
}

static _Noreturn void fail_to_compile(arena *memory, const scene_shader *shader, const char *source,
                                      const process_result *result) {
    if (!strstr(shader->warnings, ": error: "))
        fail_at(memory, (place){shader->path}, "glslangValidator failed: %s%s",
                result->output.bytes, result->errors.bytes);
    const char *hint =
        strstr(shader->warnings, "unexpected token") ? input_no_break_space_hint(source) : "";
    if (!hint[0] && shader->is_shadertoy && strstr(shader->warnings, "no matching overloaded"))
        hint = shadertoy_channel_hint(memory, shader, source);
    if (hint[0])
        fail_with_diagnostics(memory, SHALE_INVALID,
                              arena_format(memory, "%.*s%s", (int)strcspn(shader->warnings, "\n"),
                                           shader->warnings, hint));
    fail_with_diagnostics(memory, SHALE_INVALID, shader->warnings);
}

file_contents glsl_compile(arena *memory, arena *scratch, scene_shader *shader,
                           word_list arguments) {
    if (shader->entry && strcmp(shader->entry, "main") != 0)
        fail_at(memory, shader->where, "the entry point of GLSL is always 'main'");
    // The other flags are for the HLSL compiler.
    word_list defines = {0}, words = {0};
    FOR_EACH (word, arguments)
        if (strncmp(*word, "-D", 2) == 0 && (*word)[2])
            PUSH(scratch, defines, *word);
    shader->warnings = "";
    text_buffer source = complete_source(memory, scratch, shader, arguments, &defines);

    for (size_t i = 0; i < COUNT_OF(glslang_words); i++)
        PUSH(scratch, words, glslang_words[i]);
    PUSH(scratch, words, extensions[shader->stage] + 1);
    FOR_EACH (word, defines)
        PUSH(scratch, words, *word);
    PUSH(scratch, words, NULL);
    process_result result =
        run_glslang(scratch, place_or_shader(shader->where, shader), words.items, source);
    shader->warnings = arena_format(memory, "%s%s", result.succeeded ? shader->warnings : "",
                                    respell_messages(scratch, shader, result.output.bytes));
    if (!result.succeeded)
        fail_to_compile(memory, shader, source.items, &result);
    shader->defaults = glsl_read_defaults(
        memory, shader,
        (spirv_code){(uint32_t *)result.errors.bytes, result.errors.size / sizeof(uint32_t)});
    return result.errors;
}
