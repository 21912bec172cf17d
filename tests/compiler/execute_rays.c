// Ray queries, by the values that they give.
#include "execute.h"

// clang-format off
// The ray meets, in `world`: a box of instance 0 at 3; in instance 1, the non-opaque triangles 1 and
// 0 of geometry 1 at 4 and 5, the second from behind; the opaque one of geometry 0 at 8; and another
// box at 9. Mask 1 sees the triangles and 2 the boxes. `worlds` holds nothing, and then `world`.
#define WORLD \
    "[[vk::binding(4)]] RaytracingAccelerationStructure world; [[vk::binding(5)]] RaytracingAccelerationStructure worlds[];" \
    "static RayDesc ray = {float3(3, 8, 2), 0.5, float3(0, 0, -1), 20}; typedef RayQuery<RAY_FLAG_NONE> Query;"
#define TRACE(flags, mask) "Query q; q.TraceRayInline(world, " flags ", " mask ", ray);"
#define PUT_HIT(kind) \
    "put(q." kind "InstanceIndex()); put(q." kind "InstanceID()); put(q." kind "InstanceContributionToHitGroupIndex());" \
    "put(q." kind "GeometryIndex()); put(q." kind "PrimitiveIndex()); put(q." kind "ObjectRayOrigin());" \
    "put(q." kind "ObjectRayDirection()); put(q." kind "TriangleBarycentrics()); put(q." kind "TriangleFrontFace());" \
    "put(q." kind "ObjectToWorld3x4()[0]); put(q." kind "ObjectToWorld4x3()[3]);" \
    "put(q." kind "WorldToObject3x4()[0]); put(q." kind "WorldToObject4x3()[1]);"
#define HIT "1 7 9  1 1  1 2 3  0 0 -1  0.25 0.5 1  2 0 0 1  1 0 -1  0.5 0 0 -0.5  0 0.25 0"
#define RESULT "put(q.CommittedStatus()); put(q.CommittedRayT());"

static const snippet rays[] = {
    {"the ray", WORLD,
     "RayQuery<RAY_FLAG_CULL_OPAQUE> q; q.TraceRayInline(world, RAY_FLAG_SKIP_TRIANGLES, 1, ray);"
     "put(q.RayFlags()); put(q.RayTMin()); put(q.WorldRayOrigin()); put(q.WorldRayDirection()); put(q.Proceed());" RESULT,
     "320 0.5 3 8 2 0 0 -1 0 0 20"},
    {"a candidate, and then the same committed", WORLD,
     TRACE("0", "1") "put(q.Proceed()); put(q.CandidateType()); put(q.CandidateTriangleRayT());" PUT_HIT("Candidate")
     "q.CommitNonOpaqueTriangleHit(); put(q.Proceed());" RESULT PUT_HIT("Committed"),
     "1 0 4 " HIT " 0 1 4 " HIT},
    {"candidates come nearest first, up to an opaque triangle", WORLD,
     TRACE("0", "3") "while (q.Proceed()) { put(q.CandidateType()); put(q.CandidatePrimitiveIndex()); }" RESULT,
     "1 0  0 1  0 0  1 8"},
    {"a generated hit hides what is behind it, and yields to what is before", WORLD,
     "for (int i = 0; i < 2; i++) {" TRACE("0", "3") "while (q.Proceed())"
     "if (q.CandidateType() == CANDIDATE_PROCEDURAL_PRIMITIVE) { put(q.CandidateProceduralPrimitiveNonOpaque());"
     "q.CommitProceduralPrimitiveHit(3.5 + i); } else q.CommitNonOpaqueTriangleHit();" RESULT "}",
     "1 2 3.5  1 1 4"},
    {"the first hit may end the search", WORLD,
     TRACE("RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", "3") "while (q.Proceed()) q.CommitProceduralPrimitiveHit(6);" RESULT,
     "2 6"},
    {"what cannot be committed is not", WORLD,
     TRACE("0", "2") "while (q.Proceed()) { q.CommitNonOpaqueTriangleHit(); q.CommitProceduralPrimitiveHit(21); }"
     "q.CommitProceduralPrimitiveHit(4);" RESULT "put(q.CommittedInstanceID()); put(q.CommittedObjectToWorld3x4()[0]);",
     "0 20 0 0 0 0 0"},
    {"aborting", WORLD, TRACE("0", "1") "q.Proceed(); q.Abort(); put(q.Proceed());" RESULT, "0 0 20"},
    {"flags", WORLD,
     "uint flags[] = {RAY_FLAG_CULL_FRONT_FACING_TRIANGLES, RAY_FLAG_CULL_NON_OPAQUE, RAY_FLAG_FORCE_OPAQUE};"
     "for (int i = 0; i < numbers[3]; i++) {" TRACE("flags[i]", "1") "while (q.Proceed()) q.CommitNonOpaqueTriangleHit();" RESULT "}",
     "1 5  1 8  1 4"},
    {"a shadow", WORLD,
     "for (int i = 0; i < 2; i++) { ray.TMax = 4 + i;" TRACE("RAY_FLAG_FORCE_OPAQUE", "1") "q.Proceed(); put(q.CommittedStatus()); }",
     "0 1"},
    {"lanes that go their own ways, in arrays of queries and of structures",
     WORLD "static Query all[3]; uint count(inout Query q) { uint n = 0; while (q.Proceed()) n++; return n; }",
     "all[lane % 3].TraceRayInline(worlds[NonUniformResourceIndex(lane / 4)], 0, lane, ray); uint n = count(all[lane % 3]);"
     "for (uint i = 3; i < 9; i++) put(WaveReadLaneAt(n, i));",
     "0 0 2 2 3 0", .threads = 9},
    {"queries in structs",
     WORLD "struct Tracer { uint a : 4, n : 8; Query q; void start(uint mask) { n = 0; q.TraceRayInline(world, 0, mask, ray); } };"
     "struct Pair : Tracer { Tracer more[2]; Query spare[2]; }; static Tracer kept;"
     "bool step(inout Query q) { return q.Proceed(); } uint count(Tracer t) { while (step(t.q)) t.n++; return t.n; }",
     "Pair p[2]; uint one = numbers[1]; p[one].start(1); p[0].start(2); p[1].more[one].start(3); p[1].more[0].start(0); kept.start(3);"
     "p[1].spare[one].TraceRayInline(world, 0, 2, ray); step(kept.q); put(count(kept)); put(count(p[one].more[1])); put(count(p[1].more[0]));"
     "put(count(p[1])); p[0].q.Proceed(); put(p[0].q.CandidateType()); put(step(p[1].spare[1])); put(p[1].n);",
     "2 3 0 2 1 1 2"},
    {"a structure that is chosen, or comes from the heap",
     WORLD "RaytracingAccelerationStructure pick(bool first) { if (first) return worlds[0]; return world; }",
     "Query q; for (int i = 0; i < numbers[2]; i++) { q.TraceRayInline(pick(i == 0), 0, 1, ray); put(q.Proceed()); }"
     "RaytracingAccelerationStructure other = ResourceDescriptorHeap[2]; q.TraceRayInline(other, 0, 1, ray); put(q.Proceed());",
     "0 1 1", "-fvk-bind-resource-heap 0 1"},
};
// clang-format on

void cover_rays(coverage *seen) {
    cover_snippets(seen, rays, COUNT_OF(rays));
}

static shale_structure *make_world(rig *bench) {
    static const float far[] = {0, 0, -5, 4, 0, -5, 0, 4, -5};
    static const float near[] = {0, 0, -2, 0, 4, -2, 4, 0, -2, 0, 0, -1, 4, 0, -1, 0, 4, -1};
    static const float bounds[] = {0, 0, -4, 9, 9, -1, 0, 0, -9, 9, 9, -7};
    const shale_geometry triangles[] = {
        {{rig_buffer(bench, far, sizeof far)}},
        {{rig_buffer(bench, near, sizeof near)}, .non_opaque = true}};
    const shale_geometry boxes = {.boxes = {rig_buffer(bench, bounds, sizeof bounds)},
                                  .non_opaque = true};
    const shale_instance instances[] = {
        {rig_structure(bench, &(shale_structure_desc){"boxes", &boxes, 1}), .hidden_from = 0xFD},
        {rig_structure(bench, &(shale_structure_desc){"triangles", triangles, 2}),
         {{2, 0, 0, 1}, {0, 4}, {0, 0, 1, -1}},
         7,
         9,
         0xFE},
    };
    return rig_structure(bench, &(shale_structure_desc){.instances = instances, 2});
}

Test(execute, rays) {
    shale_device_desc desc;
    for (size_t variant = 0; device_variant(variant, &desc); variant++) {
        rig *bench = rig_open(&desc);
        shale_structure *world = make_world(bench);
        const shale_binding bindings[] = {
            {.binding = 4, .structure = world},
            {.binding = 5, .structure = rig_structure(bench, &(shale_structure_desc){0})},
            {.binding = 5, 1, .structure = world},
            {SHALE_RESOURCE_HEAP, .element = 2, .structure = world},
        };
        for (size_t i = 0; i < COUNT_OF(rays); i++)
            run_snippet(bench, rays[i], bindings, COUNT_OF(bindings));
        rig_close(bench);
    }
}
