RaytracingAccelerationStructure world, moved;
RWStructuredBuffer<float4> hits;

[numthreads(5, 1, 1)] void main(uint i : SV_GroupIndex) {
    RayDesc ray = {10 * i + 0.5, 0.25, 20, 0, 0, 0, -1, 99};
    RayQuery<RAY_FLAG_CULL_BACK_FACING_TRIANGLES> q;
    if (i < 4)
        q.TraceRayInline(world, 0, 1, ray);
    else
        q.TraceRayInline(moved, 0, 1, ray);
    while (q.Proceed())
        if (q.CandidateType() == CANDIDATE_PROCEDURAL_PRIMITIVE)
            q.CommitProceduralPrimitiveHit(19.5);
    hits[i] = float4(round(q.CommittedRayT() * 2) / 2, q.CommittedGeometryIndex(), q.CommittedInstanceID(),
                     q.CommittedInstanceContributionToHitGroupIndex());
}
