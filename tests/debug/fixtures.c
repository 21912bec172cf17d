// Wraps a test's few lines in whole shaders, runs them, and reads the findings.
#include "fixtures.h"

static const char common[] = "#version 450\n"
                             "#extension GL_EXT_debug_printf : enable\n"
                             "#extension GL_KHR_shader_subgroup_shuffle : enable\n"
                             "#extension GL_KHR_shader_subgroup_arithmetic : enable\n"
                             "layout(push_constant) uniform Knobs { float k; int n; };\n"
                             "layout(binding = 0) buffer Results { float r[]; };\n";

const char *compute_source(rig *bench, const char *declarations, const char *body) {
    return arena_format(&bench->memory,
                        "%slayout(local_size_x = 128) in;\n"
                        "layout(binding = 2, r32f) uniform image2D texels;\n%s\n"
                        "void main() {\nuint i = gl_GlobalInvocationID.x;\n%s\n}\n",
                        common, declarations ? declarations : "", body);
}

const char *pixel_source(rig *bench, const char *declarations, const char *body) {
    return arena_format(&bench->memory,
                        "%slayout(binding = 1) uniform sampler2D picture;\n"
                        "layout(location = 0) out vec4 color;\n%s\n"
                        "void main() {\nvec2 p = gl_FragCoord.xy;\n%s\n}\n",
                        common, declarations ? declarations : "", body);
}

static shale_image *new_image(rig *bench, shale_format format, uint32_t levels) {
    return rig_image(
        bench, &(shale_image_desc){.format = format, .size = {SIDE, SIDE}, .levels = levels}, NULL);
}

const float *run_groups(rig *bench, shader_text shader, knobs given, uint32_t groups) {
    shale_buffer *results = rig_buffer(bench, NULL, RESULT_WORDS * sizeof(float));
    const shale_binding bindings[] = {
        {.buffer = {results}},
        {.binding = 2, .view = {new_image(bench, SHALE_FORMAT_R32F, 1)}},
        {.binding = 3,
         .buffer = {rig_buffer(bench, NULL, RESULT_WORDS * sizeof(float))},
         SHALE_FORMAT_R32F}};
    shale_dispatch(bench->commands,
                   &(shale_dispatch_desc){rig_compute_pipeline(bench, shader),
                                          {bindings, COUNT_OF(bindings), &given, sizeof given},
                                          {groups, 1, 1}});
    rig_submit(bench);
    return rig_read_buffer(bench, results);
}

shale_image *draw(rig *bench, drawing what) {
    shale_pipeline_desc desc = {what.label, .state = what.state};
    desc.shaders[SHALE_STAGE_VERTEX] =
        rig_shader(bench, SHALE_STAGE_VERTEX,
                   what.vertex ? (shader_text){.glsl = what.vertex} : covering_triangle());
    desc.shaders[SHALE_STAGE_FRAGMENT] =
        rig_shader(bench, SHALE_STAGE_FRAGMENT, (shader_text){.glsl = what.pixel});
    shale_image *target = what.target ? what.target : new_image(bench, SHALE_FORMAT_RGBA32F, 1);
    const shale_binding bindings[] = {
        {.buffer = {rig_buffer(bench, NULL, RESULT_WORDS * sizeof(float))}},
        {.binding = 1,
         .view = {what.sampled ? what.sampled : new_image(bench, SHALE_FORMAT_RGBA8, 2)}},
    };
    shale_begin_pass(bench->commands, &(shale_pass_desc){.colors = {{{target}, !what.keeps_target}},
                                                         .depth = {{what.depth}, true, true, 1}});
    shale_draw(bench->commands,
               &(shale_draw_desc){rig_pipeline(bench, &desc),
                                  {bindings, COUNT_OF(bindings), &what.given, sizeof what.given},
                                  .count = what.vertices ? what.vertices : 3});
    shale_end_pass(bench->commands);
    rig_submit(bench);
    return target;
}

uint32_t line_marked(const char *source, const char *marker) {
    uint32_t line = 1;
    for (const char *at = source; *at; at++) {
        if (strncmp(at, "// ", 3) == 0 && strncmp(at + 3, marker, strlen(marker)) == 0)
            return line;
        line += *at == '\n';
    }
    cr_assert_fail("no line is marked '%s'", marker);
    return 0;
}

const char *findings_text(rig *bench) {
    size_t count;
    const shale_finding *findings = shale_debug_findings(bench->device, &count);
    text_buffer text = {0};
    for (size_t i = 0; i < count; i++)
        text_format(&bench->memory, &text, "\n  line %u: %s [%s]", findings[i].place.line,
                    findings[i].message, shale_check_name(findings[i].check));
    return count ? text.items : "none";
}

const shale_finding *only_finding(rig *bench, const char *why) {
    size_t count;
    const shale_finding *findings = shale_debug_findings(bench->device, &count);
    cr_assert_eq(count, 1, "%s: wanted one finding, got %s", why, findings_text(bench));
    return findings;
}

void expect_no_findings(rig *bench, const char *why) {
    cr_expect_str_eq(findings_text(bench), "none", "%s: a false alarm: %s", why,
                     findings_text(bench));
}
