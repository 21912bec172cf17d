#include "raster/mesh_stages.h"

#include "interp/exec/workgroups.h"
#include "raster/kernels.h"
#include "raster/stages.h"

shale_status raster_check_groups(const uint32_t groups[3], shale_error *error) {
    uint64_t plane = (uint64_t)groups[0] * groups[1];
    if (MIN(plane, UINT32_MAX) * groups[2] <= MAX_MESH_GROUPS)
        return SHALE_OK;
    return report(error, SHALE_INVALID,
                  "%u x %u x %u task or mesh workgroups are over the limit, %d in all", groups[0],
                  groups[1], groups[2], MAX_MESH_GROUPS);
}

static uint32_t payload_bytes(const linked_shaders *shaders) {
    const program_info *task = shaders->stages[SHALE_STAGE_TASK].info;
    return task ? task->facts.payload_bytes : 0;
}

size_t mesh_launch_bytes(const linked_shaders *shaders) {
    return sizeof(mesh_launch) + payload_bytes(shaders);
}

static void bind(const worker *self, workgroups *runner, const uint32_t groups[3], uint32_t task,
                 descriptor payload) {
    const raster_draw_desc *desc = &self->draw->desc;
    workgroups_bind(
        runner, &desc->arguments,
        &(workgroup_grid){
            {groups[0], groups[1], groups[2]}, .draw_index = desc->draw_index, task, payload});
}

// Runs as many workgroups before number `end` as share a batch, and returns how many that was.
static uint32_t run_batch(worker *self, workgroups *runner, uint32_t first, uint32_t end) {
    uint32_t count = MIN(runner->groups_in_batch, end - first);
    shale_error error;
    shale_status status = workgroups_run(runner, first, count, &error);
    if (status != SHALE_OK)
        fail_again(&self->on_failure, status, &error);
    return count;
}

void mesh_run_tasks(worker *self, uint32_t first, uint32_t count, char *launches) {
    const raster_draw_desc *desc = &self->draw->desc;
    const shader_facts *facts = &desc->shaders->stages[SHALE_STAGE_TASK].info->facts;
    workgroups *runner = stage_machine_for_groups(self, SHALE_STAGE_TASK);
    bind(self, runner, desc->groups, 0, (descriptor){0});
    for (uint32_t task = first; task < first + count;) {
        uint32_t ran = run_batch(self, runner, task, first + count);
        for (uint32_t i = 0; i < ran; i++, launches += mesh_launch_bytes(desc->shaders)) {
            mesh_launch *launch = (mesh_launch *)launches;
            launch->task = task++;
            workgroups_counts(runner, i, launch->groups);
            memcpy(launch->payload, (char *)runner->shared.bytes + facts->payload_start,
                   facts->payload_bytes);
            shale_error error;
            if (raster_check_groups(launch->groups, &error) != SHALE_OK)
                fail(&self->on_failure, SHALE_INVALID, "a task shader's %s", error.message);
        }
    }
    bool is_first_view = !(self->raster->current.view_mask & ((1u << self->draw->view) - 1));
    if (is_first_view)
        count_statistic(desc->counters, STATISTIC_TASK_INVOCATIONS,
                        (uint64_t)count * runner->group_size);
}

// What one workgroup made.
typedef struct meshlet {
    const char *planes;
    uint32_t vertices, primitives;
} meshlet;

static const uint32_t *plane_of(const meshlet *mesh, int32_t offset) {
    static const uint32_t zeros[MAX_MESH_OUTPUTS];
    return offset == NO_REGISTER ? zeros : (const uint32_t *)(mesh->planes + offset);
}

// Leaves out those that are culled or name a vertex that the mesh lacks. The id of each is its
// index in the mesh. Returns their number.
ALWAYS_INLINE uint32_t list_primitives(const linked_shaders *shaders, const meshlet *mesh,
                                       uint32_t corners, uint32_t first_vertex, uint32_t *to) {
    const uint32_t *culled = plane_of(mesh, shaders->cull_plane), *indices[SHAPE_TRIANGLE];
    for (uint32_t c = 0; c < corners; c++)
        indices[c] = plane_of(mesh, shaders->index_planes[c]);
    uint32_t kept = 0;
    for (uint32_t i = 0, count = mesh->primitives, vertices = mesh->vertices; i < count; i++) {
        uint32_t *entry = to + kept * (corners + 1), greatest = 0;
        UNROLLED
        for (uint32_t c = 0; c < corners; c++) {
            uint32_t index = indices[c][i];
            greatest = MAX(greatest, index);
            entry[c] = first_vertex + index;
        }
        entry[corners] = i;
        kept += (greatest < vertices) & !culled[i];
    }
    return kept;
}

// Gives each primitive from number `first` on a copy of the vertex at this corner, which has the
// primitive's own words.
static void unshare_corner(worker *self, const meshlet *mesh, primitive_list *made, uint32_t first,
                           uint32_t corner) {
    const vertex_layout *layout = &self->draw->pipeline->layout;
    const primitive_word *words = layout->primitive_words;
    uint32_t next = made->vertex_count, bytes = made->vertex_bytes;
    char *copy = list_add_vertices(self, made, made->primitive_count - first);
    for (uint32_t i = first; i < made->primitive_count; i++, copy += bytes) {
        uint32_t *entry = list_primitive(made, i), id = entry[made->corners];
        const char *shared = list_vertex(made, entry[corner]);
        for (uint32_t place = sizeof(screen_vertex); place < bytes; place += ROW_BYTES)
            memcpy(copy + place, shared + place, ROW_BYTES);
        for (uint32_t w = 0; w < layout->primitive_word_count; w++)
            memcpy(copy + words[w].place, mesh->planes + words[w].plane + 4 * id, 4);
        entry[corner] = next++;
    }
}

static void take_meshlet(worker *self, const meshlet *mesh, primitive_list *made) {
    const raster_pipeline *pipeline = self->draw->pipeline;
    uint32_t first = made->primitive_count, first_vertex = made->vertex_count;
    uint32_t *to = list_add_primitives(self, made, mesh->primitives);
    uint32_t kept = made->corners == SHAPE_TRIANGLE
                        ? list_primitives(pipeline->shaders, mesh, SHAPE_TRIANGLE, first_vertex, to)
                        : list_primitives(pipeline->shaders, mesh, made->corners, first_vertex, to);
    made->primitive_count = first + kept;
    if (!kept)
        return;
    self->raster->kernels->write_records(
        mesh->planes, &pipeline->layout.sources, stages_skipped_words(pipeline, SHALE_STAGE_MESH),
        mesh->vertices, list_add_vertices(self, made, mesh->vertices));
    bool has_words = pipeline->layout.primitive_word_count;
    if (has_words)
        unshare_corner(self, mesh, made, first, pipeline->provoking);
    // A stipple would run on through a vertex that two lines share.
    if (pipeline->line.is_stippled && (!has_words || pipeline->provoking))
        unshare_corner(self, mesh, made, first, 0);
}

static void take_batch(worker *self, const workgroups *runner, uint32_t count) {
    const shader_facts *facts = &program_describe(runner->shader)->facts;
    for (uint32_t group = 0; group < count; group++) {
        uint32_t counts[COUNTS_GIVEN];
        workgroups_counts(runner, group, counts);
        meshlet mesh = {(const char *)runner->outputs.bytes + (size_t)group * facts->mesh_bytes,
                        MIN(counts[COUNT_VERTICES], facts->modes.output_vertices),
                        MIN(counts[COUNT_PRIMITIVES], facts->modes.output_primitives)};
        take_meshlet(self, &mesh, &self->emitted);
    }
}

static void pass_on(worker *self) {
    const query_counters *counters = self->draw->desc.counters;
    if (counters && counters->mesh_primitives)
        *counters->mesh_primitives += self->emitted.primitive_count;
    stages_pass_on(self, SHALE_STAGE_MESH, &self->emitted);
    stages_reset_list(self, SHALE_STAGE_MESH, &self->emitted, self->draw->pipeline->assembled);
}

void mesh_run_job(worker *self, const job *work) {
    const raster_draw_desc *desc = &self->draw->desc;
    workgroups *runner = stage_machine_for_groups(self, SHALE_STAGE_MESH);
    stages_reset_list(self, SHALE_STAGE_MESH, &self->emitted, self->draw->pipeline->assembled);
    const char *next = (const char *)work->launch;
    for (uint32_t left = work->groups, first = work->first_group; left > 0; first = 0) {
        const mesh_launch *launch = (const mesh_launch *)next;
        uint32_t end = MIN(mesh_group_count(launch->groups), first + left);
        next += mesh_launch_bytes(desc->shaders);
        left -= end - first;
        if (first < end)
            bind(self, runner, launch->groups, launch->task,
                 (descriptor){(void *)launch->payload, payload_bytes(desc->shaders)});
        for (uint32_t ran; first < end; first += ran) {
            take_batch(self, runner, ran = run_batch(self, runner, first, end));
            if (MAX(self->emitted.primitive_count, self->emitted.vertex_count) >= PIECE_PRIMITIVES)
                pass_on(self);
        }
    }
    pass_on(self);
    count_statistic(desc->counters, STATISTIC_MESH_INVOCATIONS,
                    (uint64_t)work->groups * runner->group_size);
}
