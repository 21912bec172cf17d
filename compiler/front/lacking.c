// Names of the features that shale lacks.
//
// Headers are shared between stages, so a declaration that needs such a feature is passed over,
// and its own name then counts as lacking too. Only the entry point is refused.
#include "compiler/front/front.h"

// Spaces part the names.
static const struct {
    const char *feature, *names;
} lacking[] = {
    {"ray tracing",
     " RaytracingAccelerationStructure RayQuery RayDesc TraceRay CallShader "
     "BuiltInTriangleIntersectionAttributes DispatchRaysIndex ReportHit RayTCurrent RayTMin "
     "WorldRayOrigin WorldRayDirection DispatchRaysDimensions IgnoreHit AcceptHitAndEndSearch "},
    {"mesh shaders", " SetMeshOutputCounts DispatchMesh "},
    {"work graphs", " DispatchNodeInputRecord ThreadNodeInputRecord NodeOutput EmptyNodeOutput "},
    {"descriptor heaps", " ResourceDescriptorHeap SamplerDescriptorHeap "},
    {"sampler feedback", " FeedbackTexture2D FeedbackTexture2DArray "},
    {"buffer device addresses", " vk::RawBufferLoad vk::RawBufferStore vk::BufferPointer "},
    {"inline SPIR-V types and modes", " vk::SpirvType vk::SpirvOpaqueType vk::ext_type "
                                      "vk::ext_result_id vk::ext_execution_mode "
                                      "vk::ext_execution_mode_id "},
    {"the shader clock", " vk::ReadClock "},
    {"a query of the render target, which SPIR-V lacks",
     " GetRenderTargetSampleCount GetRenderTargetSamplePosition "},
    {"an atomic comparison of floats outside a byte address buffer, which SPIR-V lacks",
     " InterlockedCompareStoreFloatBitwise InterlockedCompareExchangeFloatBitwise "},
};

void lacking_prepare(unit *job) {
    for (size_t i = 0; i < COUNT_OF(lacking); i++)
        for (const char *name = lacking[i].names; *(name += strspn(name, " "));) {
            size_t length = strcspn(name, " ");
            unit_intern(job, name, length)->lacking = lacking[i].feature;
            name += length;
        }
}

// Such as "out vertices V corners[3]".
static bool is_mesh_parameter(const token *word) {
    return word->name->modifier & (MODIFIER_IN | MODIFIER_OUT) && word[1].kind == TOKEN_NAME &&
           word[2].kind == TOKEN_NAME &&
           (token_spells(&word[1], "vertices") || token_spells(&word[1], "indices") ||
            token_spells(&word[1], "primitives") || token_spells(&word[1], "payload"));
}

// A name that follows a type is being declared, and one that follows a dot is a member.
static const char *feature_of(parser *front, const token *word, bool is_first) {
    if (word->kind != TOKEN_NAME)
        return NULL;
    if (is_mesh_parameter(word))
        return "mesh shaders";
    if (!word->name->lacking)
        return NULL;
    const token *before = is_first ? &front->end : word - 1;
    if (before->kind == TOKEN_DOT || before->kind == TOKEN_STRUCT ||
        (before->kind == TOKEN_NAME && !before->name->modifier))
        return NULL;
    for (const name_scope *scope = front->now.scope; scope; scope = scope->parent)
        if (scope_find_own(scope, word->name))
            return NULL;
    return word->name->lacking;
}

static bool ends_declared_name(token_kind kind) {
    return kind == TOKEN_OPEN_PAREN || kind == TOKEN_OPEN_BRACE || kind == TOKEN_OPEN_BRACKET ||
           kind == TOKEN_COLON || kind == TOKEN_ASSIGN || kind == TOKEN_SEMICOLON;
}

bool lacking_skip_declaration(parser *front) {
    const token *first = parser_peek(front, 0), *culprit = NULL, *next = first;
    if (first->kind == TOKEN_NAMESPACE || first->kind == TOKEN_CBUFFER ||
        first->kind == TOKEN_TBUFFER)
        return false;
    const char *feature = NULL;
    identifier *declared = NULL;
    for (int depth = 0; next->kind != TOKEN_END; next++) {
        if (!declared && next->kind == TOKEN_NAME && ends_declared_name(next[1].kind))
            declared = next->name;
        if (!feature && next->kind == TOKEN_NAME && next->name != declared)
            feature = feature_of(front, culprit = next, next == first);
        depth += (next->kind == TOKEN_OPEN_BRACE) - (next->kind == TOKEN_CLOSE_BRACE);
        if (depth <= 0 && (next->kind == TOKEN_SEMICOLON || next->kind == TOKEN_CLOSE_BRACE))
            break;
    }
    if (!feature || !declared)
        return false;
    if (strcmp(declared->text, front->job->options.entry) == 0)
        diagnose_unsupported(
            front->job, culprit->at,
            arena_format(front->job->memory, "%s, which '%s' needs", feature, culprit->name->text));
    declared->lacking = feature;
    parser_skip_declaration(front);
    return true;
}
