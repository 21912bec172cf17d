// Linked into the tests and the program, this saves what they give to each parser as a seed, in
// $SHALE_SEEDS/TARGET. So the seeds keep up with the tests, however those put their text together.
#include "fuzz/bundle.h"
#include "fuzz/wrap.h"

#include <limits.h>
#include <shale/shale.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { LARGEST_FILE = 16 << 10 };

typedef struct seed {
    char path[PATH_MAX];
} seed;

// The last scene, script or pipeline that was read: the files that follow belong to it.
static seed open_bundle;

static seed new_seed(const char *target) {
    static atomic_uint count;
    seed made;
    snprintf(made.path, sizeof made.path, "%s/%s/%d-%u", getenv("SHALE_SEEDS"), target, getpid(),
             count++);
    return made;
}

// Without a name, the bytes continue the last file of the bundle.
static void append(const seed *to, const char *name, const void *bytes, size_t size) {
    FILE *stream = size && size <= LARGEST_FILE ? fopen(to->path, "abe") : NULL;
    if (!stream)
        return;
    if (name)
        fprintf(stream, BUNDLE_SEPARATOR "%s\n", bundle_name(name));
    fwrite(bytes, 1, size, stream);
    fclose(stream);
}

static const char *target_of(const char *path, const char *text) {
    static const char *const targets[][2] = {
        {".amber", "amber"}, {".dds", "dds"},    {".glb", "gltf"}, {".gltf", "gltf"},
        {".obj", "obj"},     {".yaml", "scene"}, {".exr", "exr"},  {".hdr", "hdr"},
        {".ktx", "ktx"},     {".ktx2", "ktx"},   {".tga", "tga"},  {".record", "record"},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(targets); i++)
        if (strcasecmp(extension, targets[i][0]) == 0)
            return strstr(text, "Shaders:") ? "offload" : targets[i][1];
    return NULL;
}

WRAPPER(int, file_read, arena *memory, const char *path, size_t limit, file_contents *file) {
    int problem = REAL(file_read)(memory, path, limit, file);
    if (problem)
        return problem;
    const char *target = target_of(path, file->bytes);
    if (target) {
        seed own = new_seed(target);
        append(&own, NULL, file->bytes, file->size);
        if (strstr("amber offload scene", target)) {
            open_bundle = own;
            return 0;
        }
    }
    append(&open_bundle, path, file->bytes, file->size);
    return 0;
}

static void append_source(const seed *to, const shale_compile_desc *desc, const char *path,
                          bool is_main) {
    arena memory = {0};
    file_contents file = {(char *)desc->source, desc->source_size};
    if (is_main && desc->source)
        file.size = file.size ? file.size : strlen(file.bytes);
    else if (desc->read_source
                 ? !desc->read_source(desc->user, path, (const char **)&file.bytes, &file.size)
                 : REAL(file_read)(&memory, path, LARGEST_FILE, &file) != 0)
        file.size = 0;
    append(to, is_main ? NULL : path, file.bytes, file.size);
    arena_free(&memory);
}

WRAPPER(shale_status, shale_compile, const shale_compile_desc *desc, shale_compilation **result,
        shale_error *error) {
    shale_status status = REAL(shale_compile)(desc, result, error);
    if (!desc || !result || !*result)
        return status;
    seed made = new_seed("compiler");
    for (size_t i = 0; i < desc->argument_count; i++) {
        append(&made, NULL, desc->arguments[i], strlen(desc->arguments[i]));
        append(&made, NULL, " ", 1);
    }
    append(&made, NULL, "\n", 1);
    for (size_t i = 0; i < (*result)->file_count; i++)
        append_source(&made, desc, (*result)->files[i], i == 0);
    return status;
}

WRAPPER(shale_status, shale_module_create, shale_device *device, const shale_module_desc *desc,
        shale_module **module, shale_error *error) {
    seed made = new_seed("spirv");
    if (desc && desc->code)
        append(&made, NULL, desc->code, desc->size);
    return REAL(shale_module_create)(device, desc, module, error);
}
