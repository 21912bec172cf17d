// Reads a script's statements, and of them the requirements, shaders and virtual files.
#include "harness/amber/script.h"
#include "harness/path.h"

void *amber_declare(amber_script *script, map *table, size_t size) {
    amber_lexer *lexer = &script->lexer;
    const char *text = lexer_word(lexer, "a name");
    map_entry *entry = map_insert(script->memory, table, text, strlen(text));
    if (entry->pointer)
        SYNTAX_ERROR(lexer, "'%s' is already declared, on line %u", text,
                     ((const amber_name *)entry->pointer)->where.line);
    amber_name *name = entry->pointer = arena_allocate(script->memory, 1, size);
    *name = (amber_name){text, lexer->where};
    return name;
}

void *amber_find(amber_script *script, const map *table, const char *kind) {
    const char *text = lexer_word(&script->lexer, "a name");
    const map_entry *entry = map_find(table, text, strlen(text));
    if (!entry)
        SYNTAX_ERROR(&script->lexer, "no %s called '%s' has been declared", kind, text);
    return entry->pointer;
}

void amber_make_path_plain(char *path) {
    char *end = path;
    for (const char *part = path, *next; *part; part = next) {
        size_t length = strcspn(part, "/\\");
        next = part + length + (part[length] != 0);
        if (length == 2 && strncmp(part, "..", 2) == 0 && end > path) {
            while (end > path && *--end != '/')
                continue;
        } else if (length > (part[0] == '.')) {
            if (end > path)
                *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
        }
    }
    *end = 0;
}

static const char *parse_virtual_path(amber_script *script) {
    char *path = arena_format(script->memory, "%s", lexer_word(&script->lexer, "a path"));
    amber_make_path_plain(path);
    return path;
}

static void raise_default_target(amber_script *script, int spirv_minor) {
    script->spirv_minor = MAX(script->spirv_minor, spirv_minor);
}

// DEVICE_FEATURE [Group.]name, and likewise DEVICE_PROPERTY and DEVICE_EXTENSION
static void parse_requirement(amber_script *script) {
    const char *name = lexer_word(&script->lexer, "a feature"), *dot = strrchr(name, '.');
    if (strncmp(name, "SubgroupSupported", strlen("SubgroupSupported")) == 0) {
        raise_default_target(script, 3);
        return;
    }
    if (!shale_device_supports(script->device, dot ? dot + 1 : name))
        unsupported_at(script->memory, script->lexer.where, "the device lacks %s", name);
    if (strcmp(name, "VK_KHR_spirv_1_4") == 0)
        raise_default_target(script, 4);
    script->is_depth_unrestricted |= strcmp(name, "VK_EXT_depth_range_unrestricted") == 0;
}

// INSTANCE_EXTENSION name, which no script can observe
static void parse_instance_extension(amber_script *script) {
    lexer_word(&script->lexer, "an extension");
}

// VIRTUAL_FILE "path", then text, then END
static void parse_virtual_file(amber_script *script) {
    arena *memory = script->memory;
    const char *path = parse_virtual_path(script);
    if (map_find(&script->virtual_files, path, strlen(path)))
        SYNTAX_ERROR(&script->lexer, "the virtual file '%s' is already declared", path);
    file_contents text = lexer_raw_text(&script->lexer);
    map_insert(memory, &script->virtual_files, path, strlen(path))->pointer =
        arena_copy(memory, &text, sizeof text);
}

static int parse_target(amber_lexer *lexer) {
    static const struct {
        const char *name;
        int spirv_minor;
    } targets[] = {{"spv1.0", 0},    {"spv1.1", 1},    {"spv1.2", 2},          {"spv1.3", 3},
                   {"spv1.4", 4},    {"spv1.5", 5},    {"spv1.6", 6},          {"vulkan1.0", 0},
                   {"vulkan1.1", 3}, {"vulkan1.2", 5}, {"vulkan1.1spv1.4", 4}, {"vulkan1.3", 6}};
    return targets[lexer_choice(lexer, NAMES_OF(targets))].spirv_minor;
}

// FILE path | VIRTUAL_FILE path | text, then END
static void parse_shader_text(amber_script *script, amber_shader *shader) {
    amber_lexer *lexer = &script->lexer;
    if (lexer_accept(lexer, "FILE")) {
        shader->path = path_beside(script->memory, lexer->where.path, lexer_word(lexer, "a path"));
        shader->text = input_read(script->memory, lexer->where, shader->path);
        if (shader->language != SPIRV_BINARY)
            shader->text = input_as_text(script->memory, shader->path, shader->text);
    } else if (lexer_accept(lexer, "VIRTUAL_FILE")) {
        shader->path = parse_virtual_path(script);
        const map_entry *file =
            map_find(&script->virtual_files, shader->path, strlen(shader->path));
        if (!file)
            SYNTAX_ERROR(lexer, "no virtual file called '%s' has been declared", shader->path);
        shader->text = *(const file_contents *)file->pointer;
    } else if (shader->language == SPIRV_BINARY) {
        SYNTAX_ERROR(lexer, "SPIRV-BIN needs FILE and a path");
    } else {
        shader->text = lexer_raw_text(lexer);
    }
}

// SHADER stage name (PASSTHROUGH | language [TARGET_ENV target] source)
static void parse_shader(amber_script *script) {
    static const char *const stages[SHALE_STAGE_COUNT] = {
        "vertex", "tessellation_control", "tessellation_evaluation", "geometry", "fragment",
        "compute"};
    static const char passthrough[] = "float4 main(float4 position : POSITION) : SV_Position {"
                                      " return position; }";
    amber_lexer *lexer = &script->lexer;
    shale_stage stage = lexer_choice(lexer, NAMES_OF(stages));
    amber_shader *shader = amber_declare(script, &script->shaders, sizeof *shader);
    PUSH(script->memory, script->shader_list, shader);
    shader->stage = stage;
    shader->spirv_minor = -1;
    if (stage == SHALE_STAGE_VERTEX && lexer_accept(lexer, "PASSTHROUGH")) {
        shader->language = HLSL;
        shader->text = (file_contents){(char *)passthrough, strlen(passthrough)};
        return;
    }
    shader->language = lexer_choice(lexer, NAMES("GLSL", "HLSL", "SPIRV-ASM", "SPIRV-BIN"));
    if (lexer_accept(lexer, "TARGET_ENV"))
        shader->spirv_minor = parse_target(lexer);
    parse_shader_text(script, shader);
}

void amber_parse(amber_script *script) {
    static const struct {
        const char *keyword;
        void (*parse)(amber_script *script);
    } declarations[] = {
        {"BUFFER", amber_parse_buffer},
        {"DERIVE_PIPELINE", amber_parse_derived_pipeline},
        {"DEVICE_EXTENSION", parse_requirement},
        {"DEVICE_FEATURE", parse_requirement},
        {"DEVICE_PROPERTY", parse_requirement},
        {"IMAGE", amber_parse_image},
        {"INSTANCE_EXTENSION", parse_instance_extension},
        {"PIPELINE", amber_parse_pipeline},
        {"SAMPLER", amber_parse_sampler},
        {"SHADER", parse_shader},
        {"STRUCT", amber_parse_struct},
        {"VIRTUAL_FILE", parse_virtual_file},
    };
    if (strncmp(script->lexer.at, "#!amber", strlen("#!amber")) != 0)
        SYNTAX_ERROR(&script->lexer, "the first line must be #!amber");
    while (lexer_next_statement(&script->lexer)) {
        if (!amber_parse_command(script))
            declarations[lexer_choice(&script->lexer, NAMES_OF(declarations))].parse(script);
        lexer_end_statement(&script->lexer);
    }
}
