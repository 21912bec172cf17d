// OBJ, glTF and GLB, and the streams that are made up for them.
#include "fuzz/targets/targets.h"

#include "harness/mesh/mesh.h"

#include <stdlib.h>

void fuzz_mesh(fuzz_case *test) {
    mesh model = mesh_load(test->memory, test->memory, (place){0}, test->input.path);
    FOR_EACH (part, model.parts) {
        for (uint32_t i = 0; i < part->index_count; i++)
            if (part->indices[i] >= part->vertex_count)
                abort();
        for (mesh_stream stream = 0; stream < STREAM_COUNT; stream++)
            mesh_require_stream(test->memory, part, stream);
    }
    vector3 centre;
    double radius;
    mesh_bounds(&model, &centre, &radius);
}
