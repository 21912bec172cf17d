// A ray tracer in a pixel shader: reflections, soft shadows from the sun, and light from the sky.

RaytracingAccelerationStructure world;
// The structure `knot` brings these. Its model has one part, so its indices count from 0.
StructuredBuffer<float3> knot_normals;
StructuredBuffer<uint3> knot_indices;

struct Paint {
    float3 color;
    bool metal;
};

cbuffer Scene {
    float4x4 inverse_view_projection;
    float3 camera_position;
    float2 resolution;
    float3 sun;
    uint samples;
    Paint paints[6];
};

static const uint FLOOR = 0, BOUNCES = 4;
static const float3 SUNLIGHT = float3(1.9, 1.6, 1.25);

float3 sky(float3 direction) {
    float height = 1 - exp(-7 * max(direction.y, 0));
    return lerp(float3(1.15, 0.95, 0.75), float3(0.14, 0.34, 0.8), height);
}

// A box holds the unit ball, in its instance's space. Returns a negative number for a miss.
float ball_distance(float3 origin, float3 direction) {
    float a = dot(direction, direction), b = dot(origin, direction);
    float square = b * b - a * (dot(origin, origin) - 1);
    return square < 0 ? -1 : (-b - sqrt(square)) / a;
}

// The floor and the knots are opaque, so only boxes become candidates.
void search(inout RayQuery<RAY_FLAG_NONE> query, uint flags, float3 origin, float3 direction) {
    RayDesc ray = {origin, 0, direction, 100};
    query.TraceRayInline(world, flags, 0xFF, ray);
    while (query.Proceed()) {
        float t = ball_distance(query.CandidateObjectRayOrigin(), query.CandidateObjectRayDirection());
        if (t > 0 && t < query.CommittedRayT())
            query.CommitProceduralPrimitiveHit(t);
    }
}

bool escapes(float3 origin, float3 direction) {
    RayQuery<RAY_FLAG_NONE> query;
    search(query, RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH, origin, direction);
    return query.CommittedStatus() == COMMITTED_NOTHING;
}

float3 normal_of(inout RayQuery<RAY_FLAG_NONE> query) {
    if (query.CommittedInstanceID() == FLOOR)
        return float3(0, 1, 0);
    float3 own = query.CommittedObjectRayOrigin() + query.CommittedRayT() * query.CommittedObjectRayDirection();
    if (query.CommittedStatus() == COMMITTED_TRIANGLE_HIT) {
        uint3 corners = knot_indices[query.CommittedPrimitiveIndex()];
        float2 weights = query.CommittedTriangleBarycentrics();
        own = knot_normals[corners.x] * (1 - weights.x - weights.y) + knot_normals[corners.y] * weights.x +
              knot_normals[corners.z] * weights.y;
    }
    return normalize(mul(query.CommittedObjectToWorld3x4(), float4(own, 0)));
}

// `scatter` is a point on the unit sphere, which spreads the rays toward the sun and the sky.
float3 light_at(float3 place, float3 normal, float3 scatter) {
    float3 to_sun = normalize(sun + 0.05 * scatter), to_sky = normalize(normal * 1.01 + scatter);
    float3 light = 0.12;
    if (dot(normal, to_sun) > 0)
        if (escapes(place, to_sun))
            light += SUNLIGHT * dot(normal, to_sun);
    if (escapes(place, to_sky))
        light += 0.55 * sky(normal + float3(0, 0.3, 0));
    return light;
}

float3 radiance(float3 origin, float3 direction, float3 scatter) {
    float3 total = 0, share = 1;
    for (uint bounce = 0; bounce < BOUNCES && any(share > 0.02); bounce++) {
        RayQuery<RAY_FLAG_NONE> query;
        search(query, RAY_FLAG_NONE, origin, direction);
        if (query.CommittedStatus() == COMMITTED_NOTHING)
            return total + share * (sky(direction) + 12 * SUNLIGHT * smoothstep(0.99, 0.998, dot(direction, sun)));

        float3 normal = normal_of(query);
        float haze = smoothstep(9, 45, query.CommittedRayT());
        total += share * haze * sky(0);
        share *= 1 - haze;
        origin += query.CommittedRayT() * direction + 0.003 * normal;

        Paint paint = paints[query.CommittedInstanceID()];
        if (query.CommittedInstanceID() == FLOOR && (int(floor(origin.x)) + int(floor(origin.z))) & 1)
            paint.color *= 0.42;
        float fresnel = 0.05 + 0.7 * pow(1.001 - saturate(-dot(direction, normal)), 5);
        if (!paint.metal)
            total += share * (1 - fresnel) * paint.color * light_at(origin, normal, scatter);
        share *= paint.metal ? paint.color : fresnel;
        direction = reflect(direction, normal);
    }
    return total + 0.3 * share;
}

float4 main(float4 position : SV_Position) : SV_Target {
    // Neighbours start at different places in one evenly spread sequence.
    float2 start = frac(float2(dot(position.xy, float2(0.7548777, 0.5698403)), dot(position.xy, float2(0.5698403, 0.3247180))));
    float3 total = 0;
    for (uint i = 0; i < samples; i++) {
        float2 spread = float2((i + 0.5) / samples, frac(0.5 + i * 0.618034));
        float2 clip = (floor(position.xy) + spread) / resolution * float2(2, -2) + float2(-1, 1);
        float4 ahead = mul(inverse_view_projection, float4(clip, 0.5, 1));
        float2 pick = frac(spread + start);
        float y = 2 * pick.x - 1, angle = 6.2831853 * pick.y;
        float3 scatter = float3(sqrt(1 - y * y) * float2(cos(angle), sin(angle)), y).xzy;
        float3 light = radiance(camera_position, normalize(ahead.xyz / ahead.w - camera_position), scatter);
        total += 1 - exp(-1.3 * light);
    }
    return float4(pow(total / samples, 1 / 1.7), 1);
}
