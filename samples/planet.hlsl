// A faceted planet without a vertex buffer. It is a cube blown up into a ball, whose faces are cut
// into patches. The amplification shader picks the patches that can be seen, and the mesh shader
// makes a meshlet of each, with a colour for every triangle.
cbuffer Frame {
    float4x4 view_projection, inverse_view_projection;
    float3 camera_position, sun;
    float2 resolution;
    uint patches; // along each side of a face
    float relief; // of the highest peaks, on a ball of radius 1
};

static const uint CELLS = 7, SIDE = CELLS + 1; // along a patch, and its vertices there
static const uint VERTICES = SIDE * SIDE, TRIANGLES = 2 * CELLS * CELLS, PATCHES_IN_TASK = 32;

float random(int3 cell) {
    uint bits = (cell.x * 73856093u) ^ (cell.y * 19349663u) ^ (cell.z * 83492791u);
    bits = (bits ^ bits >> 15) * 0x2C1B3C6Du;
    return ((bits ^ bits >> 12) & 0xFFFF) / 65535.0;
}

float noise(float3 p) {
    int3 cell = floor(p);
    float3 t = smoothstep(0, 1, p - cell);
    float4 corners;
    for (int i = 0; i < 4; i++)
        corners[i] = lerp(random(cell + int3(0, i & 1, i >> 1)), random(cell + int3(1, i & 1, i >> 1)), t.x);
    return lerp(lerp(corners.x, corners.y, t.y), lerp(corners.z, corners.w, t.y), t.z);
}

// From -1 on the sea's bed to 1 on the peaks.
float elevation(float3 up) {
    float sum = 0.52 * noise(2.6 * up + 7) + 0.3 * noise(6.1 * up) + 0.18 * noise(17 * up);
    return clamp(3.4 * (sum - 0.5), -1, 1);
}

// Neighbours compute a shared vertex from the same numbers, so no crack opens between them.
float3 direction(uint patch, float2 in_patch) {
    uint face = patch / (patches * patches);
    float2 cell = uint2(patch % patches, patch / patches % patches) * CELLS + in_patch;
    float2 across = (2 * cell - patches * CELLS) / (patches * CELLS);
    across *= 0.75 + 0.25 * across * across; // evens out the cells
    float3 on_cube = face & 1 ? float3(across.yx, -1) : float3(across, 1);
    return normalize(face < 2 ? on_cube : face < 4 ? on_cube.yzx : on_cube.zxy);
}

// Amplification

struct Payload { uint patch[PATCHES_IN_TASK]; };
groupshared Payload chosen;
groupshared uint visible; // a bit for each thread's patch

bool may_be_seen(uint patch) {
    float3 center = direction(patch, CELLS / 2.0);
    float reach = 1.5 / patches, radius = reach + relief;
    float horizon = acos(1 / length(camera_position)) + acos(1 / (1 + relief));
    bool seen = acos(dot(center, normalize(camera_position))) < horizon + reach;
    for (int side = 0; side < 4; side++) {
        float4 plane = view_projection[3] + (side & 1 ? 1 : -1) * view_projection[side >> 1];
        seen = seen && dot(plane, float4(center, 1)) > -radius * length(plane.xyz);
    }
    return seen;
}

[numthreads(PATCHES_IN_TASK, 1, 1)]
void as_main(uint patch : SV_DispatchThreadID, uint thread : SV_GroupIndex) {
    if (thread == 0)
        visible = 0;
    GroupMemoryBarrierWithGroupSync();
    bool seen = patch < 6 * patches * patches && may_be_seen(patch);
    if (seen)
        InterlockedOr(visible, 1u << thread);
    GroupMemoryBarrierWithGroupSync();
    if (seen)
        chosen.patch[countbits(visible & ((1u << thread) - 1))] = patch;
    DispatchMesh(countbits(visible), 1, 1, chosen);
}

// Meshlets

struct Vertex {
    float4 position : SV_Position;
    float3 world : WORLD;
};

struct Facet { float3 color : COLOR; };

groupshared float4 ground[VERTICES]; // the place, and the elevation

float3 paint(float height, float latitude) {
    float3 sea = lerp(float3(0.03, 0.42, 0.55), float3(0.01, 0.08, 0.3), saturate(-3 * height));
    float3 land = lerp(float3(0.8, 0.66, 0.34), float3(0.13, 0.42, 0.08), smoothstep(0.03, 0.12, height));
    land = lerp(land, float3(0.3, 0.22, 0.16), smoothstep(0.3, 0.55, height));
    float snow = smoothstep(0.7, 0.8, max(height, 0) + 0.9 * pow(latitude, 8));
    return lerp(lerp(sea, land, smoothstep(-0.02, 0.02, height)), 0.95, snow);
}

[outputtopology("triangle")]
[numthreads(VERTICES, 1, 1)]
void ms_main(uint thread : SV_GroupIndex, uint group : SV_GroupID, in payload Payload given,
             out vertices Vertex vertices[VERTICES], out indices uint3 triangles[TRIANGLES],
             out primitives Facet facets[TRIANGLES]) {
    SetMeshOutputCounts(VERTICES, TRIANGLES);
    float3 up = direction(given.patch[group], uint2(thread % SIDE, thread / SIDE));
    float height = elevation(up);
    float3 world = up * (1 + relief * max(height, 0.04 * height));
    ground[thread] = float4(world, height);
    vertices[thread].position = mul(view_projection, float4(world, 1));
    vertices[thread].world = world;
    GroupMemoryBarrierWithGroupSync();

    for (uint i = thread; i < TRIANGLES; i += VERTICES) {
        uint first = i / 2 + i / 2 / CELLS;
        uint3 corners = first + (i & 1 ? uint3(1, SIDE + 1, SIDE) : uint3(0, 1, SIDE));
        float4 a = ground[corners.x], b = ground[corners.y], c = ground[corners.z];
        float4 middle = (a + b + c) / 3;
        float light = saturate(dot(normalize(cross(b.xyz - a.xyz, c.xyz - a.xyz)), sun));
        light *= smoothstep(-0.15, 0.1, dot(middle.xyz, sun));
        triangles[i] = corners;
        facets[i].color = paint(middle.w, abs(middle.y)) * (float3(0.02, 0.03, 0.07) + 1.15 * light);
    }
}

// Pixels

float3 air(float3 up) {
    return float3(0.2, 0.45, 1) * (0.04 + smoothstep(-0.4, 0.7, dot(up, sun)));
}

float4 ps_ground(Vertex from, Facet facet) : SV_Target {
    float3 up = normalize(from.world);
    float slant = 1 - saturate(dot(up, normalize(camera_position - from.world)));
    return float4(sqrt(lerp(facet.color, air(up), 0.8 * slant * slant * slant)), 1);
}

float4 ps_sky(float2 uv : TEXCOORD0) : SV_Target {
    float4 far = mul(inverse_view_projection, float4(2 * uv.x - 1, 1 - 2 * uv.y, 0.5, 1));
    float3 ray = normalize(far.xyz / far.w - camera_position);
    float3 nearest = camera_position - ray * dot(ray, camera_position);
    float glow = saturate(1 - 4 * (length(nearest) - 1));
    int2 cell = uv * resolution;
    float star = random(int3(cell, 1)) > 0.997 ? pow(random(int3(cell, 2)), 3) : 0;
    float3 space = float3(0.002, 0.003, 0.01) + star * (1 - glow);
    return float4(sqrt(space + 0.7 * pow(glow, 5) * air(normalize(nearest))), 1);
}
