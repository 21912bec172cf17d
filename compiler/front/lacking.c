// Names of the features that shale lacks.
//
// Headers are shared between stages, so only what the entry point reaches is refused. A function's
// body is abandoned at the first such name, and legalize/ refuses a call to it. Any other
// declaration that holds one is passed over, and its own name then counts as lacking too.
#include "compiler/front/lacking.h"

#include "compiler/front/scope.h"

// Spaces part the names.
static const struct {
    const char *feature, *names;
} lacking[] = {
    {"ray tracing",
     " TraceRay CallShader ReportHit IgnoreHit "
     "AcceptHitAndEndSearch BuiltInTriangleIntersectionAttributes DispatchRaysIndex "
     "DispatchRaysDimensions RayTCurrent RayTMin RayFlags WorldRayOrigin WorldRayDirection "
     "ObjectRayOrigin ObjectRayDirection ObjectToWorld ObjectToWorld3x4 ObjectToWorld4x3 "
     "WorldToObject WorldToObject3x4 WorldToObject4x3 HitKind PrimitiveIndex InstanceID "
     "InstanceIndex GeometryIndex "
     "GlobalRootSignature LocalRootSignature TriangleHitGroup ProceduralPrimitiveHitGroup "
     "RaytracingShaderConfig RaytracingPipelineConfig RaytracingPipelineConfig1 StateObjectConfig "
     "SubobjectToExportsAssociation "},
    {"work graphs", " DispatchNodeInputRecord ThreadNodeInputRecord NodeOutput EmptyNodeOutput "
                    "RWDispatchNodeInputRecord RWThreadNodeInputRecord GroupNodeInputRecords "
                    "RWGroupNodeInputRecords "
                    "EmptyNodeInput NodeOutputArray EmptyNodeOutputArray ThreadNodeOutputRecords "
                    "GroupNodeOutputRecords "},
    {"sampler feedback", " FeedbackTexture2D FeedbackTexture2DArray "},
    {"inline SPIR-V types and modes", " vk::SpirvType vk::SpirvOpaqueType vk::ext_type "
                                      "vk::ext_result_id vk::ext_execution_mode "
                                      "vk::ext_execution_mode_id "},
    {"shader model 6.10", " GetGroupWaveIndex GetGroupWaveCount "},
    {"the shader clock", " vk::ReadClock "},
    {"a query of the render target", " GetRenderTargetSampleCount GetRenderTargetSamplePosition "},
};

void lacking_prepare(unit *job) {
    for (size_t i = 0; i < COUNT_OF(lacking); i++)
        for (const char *name = lacking[i].names; *(name += strspn(name, " "));) {
            size_t length = strcspn(name, " ");
            unit_intern(job, name, length)->lacking = lacking[i].feature;
            name += length;
        }
}

// As the name is spelt in the table.
static const identifier *full_name(parser *front, const token *word) {
    bool is_vulkans =
        word - front->tokens >= 2 && word[-1].kind == TOKEN_SCOPE && token_spells(word - 2, "vk");
    return is_vulkans ? scope_builtin_name(front, front->vk, word->name) : word->name;
}

// Whether the tokens around a name show that it is being declared, or is a member or a semantic.
static bool is_users_own(const token *before, token_kind after) {
    if (before->kind == TOKEN_COMMA || before->kind == TOKEN_OPEN_BRACE)
        return after != TOKEN_NAME && after != TOKEN_LESS && after != TOKEN_GREATER;
    return before->kind == TOKEN_DOT || before->kind == TOKEN_COLON ||
           before->kind == TOKEN_GREATER || before->kind == TOKEN_STRUCT ||
           before->kind == TOKEN_TYPENAME || before->kind == TOKEN_CLASS ||
           (before->kind == TOKEN_NAME && !(before->name->modifier & ~MODIFIER_MESH));
}

static const char *feature_of(parser *front, const token *word, bool is_first) {
    const char *feature = full_name(front, word)->lacking;
    if (!feature || (!is_first && is_users_own(word - 1, word[1].kind)))
        return NULL;
    return scope_find(front, word->name) ? NULL : feature;
}

static bool ends_declared_name(token_kind kind) {
    return kind == TOKEN_OPEN_PAREN || kind == TOKEN_OPEN_BRACE || kind == TOKEN_OPEN_BRACKET ||
           kind == TOKEN_COLON || kind == TOKEN_ASSIGN || kind == TOKEN_SEMICOLON;
}

typedef struct declaration_scan {
    identifier *declared;
    const token *culprit;
    const char *feature;
} declaration_scan;

// Reads a function up to its body, a variable whole, and of a struct what is not in a method.
static declaration_scan scan_declaration(parser *front) {
    declaration_scan scan = {0};
    const token *first = parser_peek(front, 0);
    int depth = 0, brackets = 0;
    bool has_parameters = false, has_initializer = false; // the member or declaration so far
    for (const token *next = first; next->kind != TOKEN_END && !(scan.feature && scan.declared);
         next++) {
        token_kind kind = next->kind;
        brackets += (kind == TOKEN_OPEN_BRACKET) - (kind == TOKEN_CLOSE_BRACKET);
        has_initializer |= kind == TOKEN_ASSIGN && !has_parameters;
        has_parameters |= kind == TOKEN_OPEN_PAREN && !has_initializer && !brackets;
        if (kind == TOKEN_NAME && !scan.declared && !brackets && ends_declared_name(next[1].kind))
            scan.declared = next->name;
        else if (kind == TOKEN_NAME && !scan.feature && depth <= !has_parameters)
            scan.feature = feature_of(front, scan.culprit = next, next == first);
        if (kind == TOKEN_OPEN_BRACE && has_parameters && depth == 0)
            break;
        depth += (kind == TOKEN_OPEN_BRACE) - (kind == TOKEN_CLOSE_BRACE);
        if (kind != TOKEN_SEMICOLON && kind != TOKEN_CLOSE_BRACE)
            continue;
        if (depth <= 0)
            break;
        if (depth == 1)
            has_parameters = has_initializer = false;
    }
    return scan;
}

static const char *describe(parser *front, const char *feature, const identifier *name) {
    return arena_format(front->job->memory, "%s, which '%s' needs", feature, name->text);
}

bool lacking_skip_declaration(parser *front) {
    if (parser_at(front, TOKEN_NAMESPACE) || parser_at(front, TOKEN_CBUFFER) ||
        parser_at(front, TOKEN_TBUFFER))
        return false;
    declaration_scan scan = scan_declaration(front);
    if (!scan.feature || !scan.declared)
        return false;
    if (strcmp(scan.declared->text, front->job->options.entry) == 0)
        diagnose_unsupported(front->job, scan.culprit->at,
                             describe(front, scan.feature, scan.culprit->name));
    scan.declared->lacking = scan.feature;
    front->now.scope->lacks_some = true;
    parser_skip_declaration(front);
    return true;
}

bool lacking_meet(parser *front, const identifier *name, location at) {
    ast_function *function = front->now.function;
    if (!name->lacking || front->now.is_panicking)
        return name->lacking;
    if (!function)
        diagnose_unsupported(front->job, at, describe(front, name->lacking, name));
    function->lacking = describe(front, name->lacking, name);
    function->lacking_at = at;
    return front->now.is_panicking = true;
}
