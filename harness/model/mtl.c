// Wavefront MTL: materials, put in the terms of glTF's.
//
// An OBJ file is often passed on without its materials or pictures, so a missing one is a warning.
#include "harness/model/wavefront.h"
#include "harness/path.h"
#include "harness/picture/texture.h"

#include <strings.h>
#include <unistd.h>

static const model_material PLAIN = {.base_color = {0.7f, 0.7f, 0.7f, 1},
                                     .roughness = 0.5f,
                                     .normal_scale = 1,
                                     .occlusion_strength = 1,
                                     .double_sided = 1};

// Only texels that are wholly clear are cut out.
static const float LEAST_OPACITY = 0.5f / UINT8_MAX;

typedef struct mtl_reader {
    model_reader *base;
    statement text;
    material_library *library;
    const char *name; // of the material that is being read
    model_material material;
    struct {
        bool diffuse, emission, dissolve, roughness, normals;
    } given;
} mtl_reader;

static const char *find_beside(const statement *text, const char *name) {
    const char *holder = text->where.path, *path = path_beside(text->scratch, holder, name);
    size_t folder_length = name[0] == '/' ? 0 : (size_t)(path_file_name(holder) - holder);
    bool exists = *path_file_name(path) &&
                  (access(path, F_OK) == 0 ||
                   file_find_in_any_case(text->scratch, path, folder_length, &path) == 1);
    return exists ? path : NULL;
}

// Returns NULL if there is no such file. A path from another computer is tried without its folders.
static const char *find_file(const statement *text, const char *name) {
    const char *path = find_beside(text, name);
    return path ? path : find_beside(text, path_file_name(path_beside(text->scratch, "", name)));
}

static float read_value(statement *text) {
    if (!next_word(text))
        fail_at_word(text, "a number");
    return read_number(text);
}

static bool take_word(statement *text, const char *word) {
    statement after = *text;
    bool matches = strcasecmp(read_word(&after), word) == 0;
    if (matches)
        *text = after;
    return matches;
}

// One number stands for a grey.
static void read_color(statement *text, float color[3]) {
    if (take_word(text, "spectral") || take_word(text, "xyz"))
        unsupported_at(text->scratch, text->where, "spectral and XYZ colours are not supported");
    color[0] = color[1] = color[2] = read_value(text);
    if (next_word(text)) {
        color[1] = read_value(text);
        color[2] = read_value(text);
    }
}

// Maps

static bool at_number(statement *text) {
    if (!next_word(text))
        return false;
    char *end;
    (void)strtod(text->at, &end);
    return end != text->at && (*end == ' ' || *end == '\t');
}

// Of up to three numbers, keeps u and v.
static void read_uvw(statement *text, double *u, double *v) {
    *u = read_value(text);
    if (at_number(text))
        *v = read_number(text);
    if (at_number(text))
        read_number(text);
}

// Returns false at the file's name.
static bool read_option(mtl_reader *reader, model_map *use, float *strength) {
    statement *text = &reader->text;
    if (!next_word(text) || *text->at != '-')
        return false;
    statement before = *text;
    const char *option = read_word(text);
    if (strcmp(option, "-s") == 0) {
        read_uvw(text, &use->transform[0][0], &use->transform[1][1]);
    } else if (strcmp(option, "-o") == 0) {
        read_uvw(text, &use->transform[0][2], &use->transform[1][2]);
    } else if (strcmp(option, "-clamp") == 0) {
        if (strcmp(read_word(text), "on") == 0)
            use->sampler.address[0] = use->sampler.address[1] = SHALE_ADDRESS_CLAMP;
    } else if (strcmp(option, "-bm") == 0) {
        *strength = read_value(text);
    } else if (names_find(NAMES("-blendu", "-blendv", "-boost", "-cc", "-colorspace", "-imfchan",
                                "-mm", "-t", "-texres", "-type"),
                          option) >= 0) {
        reader_warn(reader->base, text->where, "maps are drawn without the option %s", option);
        for (read_word(text); at_number(text);)
            read_number(text);
    } else {
        *text = before;
        return false;
    }
    return true;
}

static void read_map(mtl_reader *reader, material_map kind, bool is_bump) {
    static const double IDENTITY[2][3] = {{1, 0, 0}, {0, 1, 0}};
    // Both describe the same relief, and the normal map does so exactly.
    if (is_bump && reader->given.normals)
        return;
    statement *text = &reader->text;
    model_map use;
    memset(&use, 0, sizeof use);
    memcpy(use.transform, IDENTITY, sizeof IDENTITY);
    float strength = 1;
    while (read_option(reader, &use, &strength)) {
    }
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 3; column++)
            use.is_transformed |= use.transform[row][column] != IDENTITY[row][column];
    const char *name = read_name(text);
    const char *path = find_file(text, name);
    if (!path || !path_is_picture(path)) {
        reader_warn(reader->base, text->where, "the model is drawn without '%s', which %s", name,
                    path ? "is in no format that shale reads" : "is missing");
        return;
    }
    use.texture = reader_add_texture(
        reader->base, (model_texture){text->where, path, .flip = true, .is_bump = is_bump});
    reader->material.maps[kind] = reader_add_map(reader->base, &use);
    if (kind == MAP_NORMAL) {
        reader->material.normal_scale = strength;
        reader->given.normals = !is_bump;
    }
}

// Materials

static void finish_material(mtl_reader *reader) {
    if (!reader->name)
        return;
    model_material *material = &reader->material;
    const model_map **maps = material->maps;
    for (int i = 0; i < 3; i++) {
        if (maps[MAP_BASE_COLOR] && !reader->given.diffuse)
            material->base_color[i] = 1;
        if (maps[MAP_EMISSIVE] && !reader->given.emission)
            material->emissive[i] = 1;
    }
    material->blended = maps[MAP_OPACITY] || material->base_color[3] < 1;
    if (maps[MAP_OPACITY] && material->base_color[3] >= 1)
        material->alpha_cutoff = LEAST_OPACITY;
    // One picture for both means its alpha.
    if (maps[MAP_OPACITY] && maps[MAP_BASE_COLOR] &&
        maps[MAP_OPACITY]->texture == maps[MAP_BASE_COLOR]->texture)
        maps[MAP_OPACITY] = NULL;
    const model_material *kept = reader_add_material(reader->base, material);
    map_insert(reader->text.scratch, &reader->library->materials, reader->name,
               strlen(reader->name))
        ->pointer = (void *)kept;
}

static void start_material(mtl_reader *reader) {
    finish_material(reader);
    reader->name = read_name(&reader->text);
    reader->material = PLAIN;
    memset(&reader->given, 0, sizeof reader->given);
}

// Blinn and Phong's exponent is 2 / alpha^2 - 2, where alpha is the square of the roughness.
static float roughness_of_exponent(double exponent) {
    return (float)sqrt(sqrt(2 / (fmax(exponent, 0) + 2)));
}

static bool read_factor(mtl_reader *reader, const char *keyword) {
    statement *text = &reader->text;
    model_material *material = &reader->material;
    if (strcmp(keyword, "kd") == 0) {
        read_color(text, material->base_color);
        reader->given.diffuse = true;
    } else if (strcmp(keyword, "ke") == 0) {
        read_color(text, material->emissive);
        reader->given.emission = true;
    } else if (strcmp(keyword, "d") == 0) {
        if (take_word(text, "-halo"))
            reader_warn(reader->base, text->where, "materials are drawn without -halo");
        material->base_color[3] = read_value(text);
        reader->given.dissolve = true;
    } else if (strcmp(keyword, "tr") == 0 && !reader->given.dissolve) {
        material->base_color[3] = 1 - read_value(text);
    } else if (strcmp(keyword, "pr") == 0) {
        material->roughness = read_value(text);
        reader->given.roughness = true;
    } else if (strcmp(keyword, "ns") == 0 && !reader->given.roughness) {
        material->roughness = roughness_of_exponent(read_value(text));
    } else if (strcmp(keyword, "pm") == 0) {
        material->metallic = read_value(text);
    } else if (strcmp(keyword, "illum") == 0) {
        material->unlit = read_value(text) == 0;
    } else {
        return false;
    }
    return true;
}

static void read_statement(mtl_reader *reader) {
    static const struct {
        const char *keyword;
        material_map kind;
        bool is_bump;
    } maps[] = {{"map_kd", MAP_BASE_COLOR},    {"map_ke", MAP_EMISSIVE}, {"map_d", MAP_OPACITY},
                {"norm", MAP_NORMAL},          {"map_kn", MAP_NORMAL},   {"bump", MAP_NORMAL, true},
                {"map_bump", MAP_NORMAL, true}};
    statement *text = &reader->text, start = *text;
    char *keyword = read_word(text);
    for (char *at = keyword; *at; at++) {
        if (!isascii((uint8_t)*at))
            fail_at_word(&start, "a keyword");
        *at = (char)tolower((uint8_t)*at);
    }
    int index = names_find(NAMES_OF(maps), keyword);
    if (strcmp(keyword, "newmtl") == 0)
        start_material(reader);
    else if (index >= 0)
        read_map(reader, maps[index].kind, maps[index].is_bump);
    // The ambient map is the diffuse one again in most files.
    else if (!read_factor(reader, keyword) && strcmp(keyword, "map_ka") != 0 &&
             (strncmp(keyword, "map_", strlen("map_")) == 0 ||
              names_find(NAMES("decal", "disp", "refl"), keyword) >= 0))
        reader_warn(reader->base, text->where, "materials are drawn without their %s", keyword);
}

static void read_file(model_reader *base, place named_at, const char *path,
                      material_library *library) {
    if (map_insert(base->scratch, &library->files, path, strlen(path))->number++)
        return;
    path = arena_text(base->memory, path, strlen(path));
    PUSH(base->memory, base->result.files, path);
    const char *bytes = input_read_text(base->scratch, named_at, path).bytes;
    mtl_reader reader = {base, {base->scratch, {path, 1}, bytes}, library};
    for (; *reader.text.at; next_statement(&reader.text))
        if (next_word(&reader.text))
            read_statement(&reader);
    finish_material(&reader);
}

// The statement holds one name, which may have blanks, or several.
void mtl_read(model_reader *reader, statement *text, material_library *library) {
    const char *whole = read_name(text);
    const char *path = find_file(text, whole);
    if (path) {
        read_file(reader, text->where, path, library);
        return;
    }
    bool lacks_one = false;
    while (next_word(text)) {
        path = find_file(text, read_word(text));
        lacks_one |= !path;
        if (path)
            read_file(reader, text->where, path, library);
    }
    if (lacks_one)
        reader_warn(reader, text->where, "the model is drawn without '%s', which is missing",
                    whole);
}

const model_material *mtl_find(model_reader *reader, const material_library *library, place where,
                               const char *name) {
    const map_entry *found = name ? map_find(&library->materials, name, strlen(name)) : NULL;
    if (!found && name && library->files.count)
        reader_warn(reader, where, "no .mtl file has the material '%s', so it is grey", name);
    return found ? found->pointer : &PLAIN;
}
