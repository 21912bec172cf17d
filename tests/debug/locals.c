// A variable that a loop's body declares is unwritten again at each turn, if the module tells where
// it is declared. One that the loop carries is not.
#include "fixtures.h"

// What a compiler adds to a loop on lines 10 to 14, whose first turn alone writes %x.
typedef struct hints {
    const char *why;
    uint32_t line; // of the finding; 0 for none
    const char *variable, *before, *body, *revision;
    bool is_glslangs;
    const char *globals; // if not NULL, the module has source text, and this is its first line
} hints;

static const char *assembly_with(rig *bench, hints given) {
    const char *source =
        given.globals ? arena_format(&bench->memory,
                                     "OpSource GLSL 450 %%file \"%s\n\n\n\n\n\nvoid main() {\n\n\n"
                                     "do {\n\nx = true;\n\nif (x);\n} while (first);\n}\"\n",
                                     given.globals)
                      : "";
    return arena_format(
        &bench->memory,
        "OpCapability Shader\n OpExtension \"SPV_KHR_non_semantic_info\"\n"
        "%%info = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"\n"
        "OpMemoryModel Logical GLSL450\n OpEntryPoint GLCompute %%main \"main\"\n"
        "OpExecutionMode %%main LocalSize 1 1 1\n %%file = OpString \"a.hlsl\"\n %s OpName %%x "
        "\"x\"\n"
        "%%void = OpTypeVoid\n %%type = OpTypeFunction %%void\n %%bool = OpTypeBool\n"
        "%%uint = OpTypeInt 32 0\n %%local = OpTypePointer Function %%bool\n"
        "%%yes = OpConstantTrue %%bool\n %%no = OpConstantFalse %%bool\n %%none = OpUndef %%bool\n"
        "%%about = OpExtInst %%void %%info DebugInfoNone\n"
        "%s %%main = OpFunction %%void None %%type\n %%entry = OpLabel\n"
        "%s\n %%x = OpVariable %%local Function\n OpLine %%file 9 0\n %s\n OpBranch %%header\n"
        "%%header = OpLabel\n %%first = OpPhi %%bool %%yes %%entry %%no %%next\n OpLine %%file 10 "
        "0\n"
        "OpLoopMerge %%end %%next None\n OpBranch %%body\n"
        "%%body = OpLabel\n OpLine %%file 11 0\n %s\n OpSelectionMerge %%read None\n"
        "OpBranchConditional %%first %%write %%read\n"
        "%%write = OpLabel\n OpLine %%file 12 0\n OpStore %%x %%yes\n OpBranch %%read\n"
        "%%read = OpLabel\n OpLine %%file 14 0\n %%seen = OpLoad %%bool %%x\n"
        "OpSelectionMerge %%join None\n OpBranchConditional %%seen %%then %%join\n"
        "%%then = OpLabel\n OpBranch %%join\n %%join = OpLabel\n OpBranch %%next\n"
        "%%next = OpLabel\n OpBranchConditional %%first %%header %%end\n"
        "%%end = OpLabel\n OpLine %%file 30 0\n OpReturn\n OpFunctionEnd\n",
        source, given.globals ? "OpLine %file 7 0\n" : "", given.variable ? given.variable : "",
        given.before ? given.before : "", given.body ? given.body : "");
}

// The assembler knows only the first revision, and names itself as the generator.
static void run(rig *bench, hints given) {
    enum { GENERATOR_AT = 2, GLSLANG = 8 << 16 };
    file_contents code =
        rig_spirv(bench, SHALE_STAGE_COMPUTE,
                  (shader_text){.assembly = assembly_with(bench, given), .skip_validation = true});
    char *bytes = arena_copy(&bench->memory, code.bytes, code.size);
    if (given.is_glslangs)
        memcpy(bytes + GENERATOR_AT * sizeof(uint32_t), &(uint32_t){GLSLANG}, sizeof(uint32_t));
    for (size_t at = 0; given.revision && at + 8 <= code.size; at++)
        if (memcmp(bytes + at, "Info.100", 8) == 0)
            memcpy(bytes + at + 5, given.revision, 3);
    shale_pipeline_desc desc = {0};
    rig_require(bench,
                shale_module_create(bench->device, &(shale_module_desc){"a.spv", bytes, code.size},
                                    &desc.shaders[SHALE_STAGE_COMPUTE].module, &bench->error));
    shale_dispatch(bench->commands,
                   &(shale_dispatch_desc){rig_pipeline(bench, &desc), .groups = {1, 1, 1}});
    rig_submit(bench);
}

#define DECLARE(id) "%" id " = OpExtInst %void %info DebugDeclare %about %x %about\n"

static const hints cases[] = {
    {"no hint"},
    {"declared in the body", 11, .body = DECLARE("a")},
    {"declared before the loop", .before = DECLARE("a")},
    {"a parameter of an inlined function", .before = DECLARE("a"), .body = DECLARE("b")},
    {"declared after its initial value", .body = "OpStore %x %yes\n" DECLARE("a")},
    {"an old glslang's first use", .body = DECLARE("a"), .is_glslangs = true},
    {"a new glslang's declaration", 11, .body = DECLARE("a"), .revision = "102", true},
    {"its line is in the body", 11, "OpLine %file 11 0"},
    {"its line is before the loop", 0, "OpLine %file 8 0"},
    {"its line is the loop's", 0, "OpLine %file 10 5"},
    {"its line is in a caller, further down", 0, "OpLine %file 20 0"},
    {"it is written before the loop", 0, "OpLine %file 11 0", "OpStore %x %no"},
    {"the source first has it in the loop", 14, .is_glslangs = true,
     .globals = "void f(bool x); /* x */ // x"},
    {"an optimiser has made a global local", .is_glslangs = true, .globals = "/* { */ bool x;"},
    {"OpUndef is stored", 11, .body = "OpStore %x %none"},
};

Test(locals, are_declared_again_where_the_module_says) {
    for (const hints *row = cases; row < cases + COUNT_OF(cases); row++) {
        rig *bench =
            rig_open(&(shale_device_desc){.threads = 1, .debug = &(shale_debug_desc){true}});
        run(bench, *row);
        if (row->line) {
            const shale_finding *found = only_finding(bench, row->why);
            cr_expect(found->check == SHALE_CHECK_UNWRITTEN && found->count == 1 &&
                          found->place.line == row->line,
                      "%s: got %s", row->why, findings_text(bench));
        } else {
            expect_no_findings(bench, row->why);
        }
        rig_close(bench);
    }
}
