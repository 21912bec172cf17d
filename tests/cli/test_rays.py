"""Acceleration structures in scenes, and ray queries under the debugging commands."""
import shlex

from workspace import BLACK, BLUE, GREEN, RED, SHALE, WHITE, Workspace

# Pixel x looks down on (2x + 0.5, 0.25).
TRACER = """
    RaytracingAccelerationStructure world;
    {declarations}
    float4 main(float4 p : SV_Position) : SV_Target {{
        RayDesc ray = {{2 * p.x - 0.5, 0.25, 5, 0, 0, 0, -1, 9}};
        RayQuery<RAY_FLAG_NONE> q;
        {before}
        q.TraceRayInline(world, 0, 255, ray);
        {search}
        {after}
        return q.CommittedStatus() ? float4({color}, 1) : float4(0, 0, 0, 1);
    }}"""

TRIANGLE = "buffers: {corners: {float: [0, 0, 0, 1, 0, 0, 0, 1, 0]}}\nstructures: {world: {vertices: corners}}\n"
PASS = "size: [2, 1]\npasses: [{pixel: a.hlsl}]\n"


class Rays(Workspace):
    def write_tracer(self, color: str = "1, 1, 1", declarations: str = "", before: str = "", after: str = "",
                     search: str = "q.Proceed();") -> None:
        self.write("a.hlsl", TRACER.format(color=color, declarations=declarations, before=before, after=after, search=search))

    def test_a_model_is_one_key_and_brings_its_buffers(self) -> None:
        self.write("a.mtl", "newmtl red\nKd 1 0 0\nnewmtl green\nKd 0 1 0\n")
        self.write("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 2 0 1\nv 3 0 1\nv 2 1 1\nvt 0 0\n"
                   "usemtl red\nf 1 2 3\nusemtl green\nf 4 5 6\n")
        self.write_tracer(
            "g.base_color.rgb * world_normals[v].z * (world_positions[v].z == 5 - q.CommittedRayT()) + world_texcoords[v].x",
            "struct G { float4 base_color; float3 emissive; float alpha_cutoff; uint first_index, first_vertex; float2 rest; };"
            "StructuredBuffer<G> world_geometries; Buffer<uint> world_indices; StructuredBuffer<float2> world_texcoords;"
            "StructuredBuffer<float3> world_positions, world_normals;",
            after="G g = world_geometries[q.CommittedGeometryIndex()];"
            "uint v = g.first_vertex + world_indices[g.first_index + 3 * q.CommittedPrimitiveIndex()];")
        self.assertEqual(self.render_scene("structures: {world: a.obj}\n" + PASS, "--check"), [RED, GREEN])
        self.shale(f"run -- {shlex.quote(SHALE)} render scene.yaml --device vulkan -o driver.png")
        self.assertEqual(self.pixels("driver.png"), [RED, GREEN])

    def test_a_structure_follows_the_buffers_that_passes_write(self) -> None:
        self.write_tracer()
        self.write("move.hlsl", "RWStructuredBuffer<float3> corners;"
                   "[numthreads(3, 1, 1)] void main(uint i : SV_GroupIndex) { corners[i].x += 2; }")
        passes = "size: [3, 1]\npasses: [{pixel: a.hlsl}, {compute: move.hlsl, groups: 1}]\n"
        nested = TRIANGLE.replace("{world:", "{world: {instances: [part]}, part:")
        for structures in TRIANGLE, nested:
            for frame in range(3):
                self.assertEqual(self.render_scene(structures + passes, f"--frame {frame}").index(WHITE), frame)

    def test_a_pass_places_many_instances(self) -> None:
        self.write_tracer("q.CommittedInstanceIndex() == 999, q.CommittedInstanceIndex() == 998, 0")
        self.write("place.hlsl", "RWStructuredBuffer<float4> rows; [numthreads(1, 1, 1)] void main(uint i : SV_GroupID) {"
                   "rows[3 * i] = float4(1, 0, 0, 1998 - 2 * i); rows[3 * i + 1].y = rows[3 * i + 2].z = 1; }")
        scene = """
            size: [2, 1]
            buffers: {corners: {float: [0, 0, 0, 1, 0, 0, 0, 1, 0]}, rows: {bytes: 48000}}
            structures: {leaf: {vertices: corners}, world: {instances: [{structure: leaf, count: 1000}], transforms: rows}}
            passes: [{compute: place.hlsl, groups: 1000}, {pixel: a.hlsl}]"""
        self.assertEqual(self.render_scene(scene), [RED, GREEN])

    def test_amplification_and_mesh_shaders_trace(self) -> None:
        self.write("a.hlsl", """
            RaytracingAccelerationStructure world;
            struct Payload { float first; }; groupshared Payload sent;
            struct Vertex { float4 place : SV_Position; float4 color : COLOR; };
            float hits(float x) {
                RayDesc ray = {x, 0.25, 5, 0, 0, 0, -1, 9}; RayQuery<0> q;
                q.TraceRayInline(world, 0, 1, ray); q.Proceed(); return q.CommittedStatus();
            }
            [numthreads(1, 1, 1)] void amplify() { sent.first = hits(0.5); DispatchMesh(1, 1, 1, sent); }
            [numthreads(3, 1, 1)] [outputtopology("triangle")]
            void cover(uint i : SV_GroupIndex, in payload Payload got, out vertices Vertex v[3], out indices uint3 t[1]) {
                SetMeshOutputCounts(3, 1);
                v[i].place = float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
                v[i].color = float4(got.first, hits(0.1 * i + 0.1), hits(2), 1);
                t[0] = uint3(0, 1, 2);
            }
            float4 shade(Vertex v) : SV_Target { return v.color; }""")
        passes = "size: [1, 1]\npasses: [{amplification: a.hlsl:amplify, mesh: a.hlsl:cover, pixel: a.hlsl:shade, groups: 1}]"
        self.assertEqual(self.render_scene(TRIANGLE + passes), [(255, 255, 0, 255)])

    def test_the_heap_holds_structures(self) -> None:
        self.write_tracer("0, 0, 1", "uint where;", "RaytracingAccelerationStructure world = ResourceDescriptorHeap[where];")
        scene = TRIANGLE + PASS + "heap: [corners, world]\nuniforms: {where: descriptor(world)}"
        self.assertEqual(self.render_scene(scene, "--check"), [BLUE, BLACK])

    def test_init_writes_a_structure(self) -> None:
        self.write_tracer()
        self.shale("init a.hlsl")
        self.assertEqual(len(self.render("a.yaml --size 2x1")), 2)

    def test_mistakes_are_named(self) -> None:
        self.write_tracer()
        lists = {"corners": "float: [0, 0, 0, 1, 0, 0, 0, 1, 0]", "halves": "half: [0, 0, 0]",
                 "from_one": "ushort: [1, 2, 3]", "four": "uint: [0, 1, 2, 0]"}
        for structures, message in [
            ("{wrld: {vertices: corners}}", "is the scene's 'wrld' meant?"),
            ("{world: {vertices: corners, count: 2}}", "a count of 2, but its buffers hold 1"),
            ("{world: {instances: [world]}}", "'world' has instances, so it cannot be one"),
            ("{a: {boxes: corners}, world: {instances: [{structure: a, scale: 0}]}}", "has no inverse"),
            ("{a: {boxes: corners}, world: {vertices: corners}}", "no pass uses the structure 'a'"),
            ("{world: {vertices: corners, indices: corners}}", "must be 'uint' or 'ushort'"),
            ("{world: {vertices: corners, indices: from_one}}", "has the index 3, but 'corners' has 3 vertices"),
            ("{world: {vertices: corners, indices: four}}", "'four' has 4 indices of 4 bytes"),
            ("{world: {vertices: corners, format: rg32f}}", "'corners' has 5 vertices of 8 bytes"),
            ("{world: {vertices: halves}}", "so give its 'format'"),
            ("{world: {boxes: four}}", "must be 'float'"),
            ("{world: {vertices: corners, boxes: corners}}", "not both"),
            ("{world: {geometries: [{vertices: corners, mesh: a.obj}]}}", "unknown key 'mesh'"),
            ("{world: {vertices: corners, instances: []}}", "vertices"),
        ]:
            buffers = ", ".join(f"{name}: {{{values}}}" for name, values in lists.items() if name in structures)
            self.write("scene.yaml", f"buffers: {{{buffers}}}\nstructures: {structures}\n{PASS}")
            self.assertIn(message, self.shale("render scene.yaml -o out.png", 2))

    def test_check_finds_bad_rays_and_calls_out_of_order(self) -> None:
        self.write("scene.yaml", TRIANGLE.replace("corners}}\n", "corners, opaque: false}}\n") + PASS)
        for parts, line, message in [
            ({"before": "ray.Origin.y = 1 / (p.x - 0.5);"}, 8, "origin, (0.5, inf, 5), is not finite"),
            ({"before": "ray.TMin = 10;"}, 8, "runs from 10 to 9"),
            ({"before": "q.TraceRayInline(world, 3, 1, ray);"}, 7, "flags, 3, contradict"),
            ({"before": "q.Proceed();"}, 7, "'q' is used, but was given no ray"),
            ({"after": "q.CommitNonOpaqueTriangleHit();"}, 10, "commits a triangle, but has no such candidate"),
            ({"search": "if (q.Proceed()) q.CommitProceduralPrimitiveHit(4);"}, 9, "commits a box"),
            ({"after": "if (q.CommittedPrimitiveIndex()) return 1;"}, 10, "asked about its hit, but has none"),
        ]:
            self.write_tracer(**parts)
            said = self.shale("render scene.yaml --check -o out.png", 1)
            self.assertIn(message, said)
            self.assertIn(f"a.hlsl:{line}:", said)
        self.write_tracer("w, 0", search="while (q.Proceed()) q.CommitNonOpaqueTriangleHit();",
                          after="float2 w = q.CommittedTriangleBarycentrics();")
        self.assertEqual(self.render("scene.yaml --check"), [(128, 64, 0, 255), BLACK])
        self.assertIn("w = (0.5, 0.25)", self.shale("trace scene.yaml --pixel 0,0"))
