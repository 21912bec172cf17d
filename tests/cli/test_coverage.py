"""Conservative rasterization and coarse shading in scenes."""
import json
import shlex
import unittest
from pathlib import Path

from workspace import IS_SANITIZED, SHALE, Workspace

SOURCE = """
float4 vs(uint i : SV_VertexID, out uint rate : SV_ShadingRate) : SV_Position {
    rate = 4; // 2 x 1
    return float4(i == 1 ? 0.9 : -0.9, i == 2 ? -0.9 : 0.9, 0, 1);
}
float4 ps(float4 p : SV_Position, uint rate : SV_ShadingRate, uint inner : SV_InnerCoverage) : SV_Target {
    float2 middle = p.xy;
    return float4(2 * middle, rate, 1 + inner) / 255;
}"""
LATER_STAGES = """
struct V { float4 p : SV_Position; };
struct Factors { float edges[2] : SV_TessFactor; };
V plain() { return (V)1; }
float4 white() : SV_Target { return 1; }
[maxvertexcount(3)] void to_lines(triangle V v[3], inout LineStream<V> s) { s.Append(v[0]); }
[maxvertexcount(3)] void to_triangles(point V v[1], inout TriangleStream<V> s) { s.Append(v[0]); }
Factors factors() { return (Factors)1; }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(3)] [patchconstantfunc("factors")]
V hs(InputPatch<V, 3> v) { return v[0]; }
[domain("isoline")] V ds(Factors f, OutputPatch<V, 3> v) { return v[0]; }
[numthreads(1, 1, 1)] [outputtopology("line")] void ms_lines(out vertices V v[3], out indices uint2 i[1]) { SetMeshOutputCounts(0, 0); }
[numthreads(1, 1, 1)] [outputtopology("triangle")] void ms(out vertices V v[3], out indices uint3 i[1]) { SetMeshOutputCounts(0, 0); }
"""
VERTICES = "vertex: a.hlsl:plain, vertices: 3, "
# A conservative draw's other keys, and its exit status.
SHAPES = [(VERTICES + "topology: points", 3), (VERTICES + "topology: line_strip", 3), (VERTICES + "fill: lines", 3),
          (VERTICES + "geometry: a.hlsl:to_lines", 3), (VERTICES + "topology: points, geometry: a.hlsl:to_triangles", 0),
          (VERTICES + "hull: a.hlsl:hs, domain: a.hlsl:ds", 3),
          ("mesh: a.hlsl:ms_lines, groups: 1", 3), ("mesh: a.hlsl:ms, groups: 1", 0)]
EMPTY = (0, 0, 0, 0)
# The keys, and what becomes of pixels (0, 0), (1, 1) and (4, 4).
CASES = [
    ("", [(1, 1, 0, 1), (3, 3, 0, 1), EMPTY]),
    ("conservative: over", [(1, 1, 0, 1), (3, 3, 0, 2), (9, 9, 0, 1)]),
    ("conservative: under", [EMPTY, (3, 3, 0, 2), EMPTY]),
    ("shading_rate: [2, 4]", [(2, 4, 6, 1), (2, 4, 6, 1), EMPTY]),
    ("shading_rate: [4, 4], primitive_rate: replace", [(2, 1, 4, 1), (2, 3, 4, 1), EMPTY]),
    ("shading_rate: [1, 2], primitive_rate: min", [(1, 1, 0, 1), (3, 3, 0, 1), EMPTY]),
    ("shading_rate: [1, 2], primitive_rate: max, conservative: over", [(2, 2, 5, 1), (2, 2, 5, 1), (10, 10, 5, 1)]),
    ("shading_rate: [2, 2], primitive_rate: multiply", [(4, 2, 9, 1), (4, 2, 9, 1), EMPTY]),
    ("shading_rate: [4, 1]", [(2, 1, 4, 1), (2, 3, 4, 1), EMPTY]),
]


class Coverage(Workspace):
    def write_scene(self, keys: str) -> None:
        self.write("a.hlsl", SOURCE)
        self.write("scene.yaml", "size: [8, 8]\nimages: {output: {format: rgba8}}\n"
                                 f"passes: [{{vertex: a.hlsl:vs, pixel: a.hlsl:ps, vertices: 3, clear: [0, 0, 0, 0], {keys}}}]")

    def check_cases(self, options: str, under: str = "") -> None:
        for keys, wanted in CASES:
            self.write_scene(keys)
            self.assertEqual(self.shale(f"render scene.yaml -o out.png {options}", under=under), "")
            pixels = self.pixels("out.png")
            self.assertEqual([pixels[9 * i] for i in (0, 1, 4)], wanted, keys)

    def test_the_semantics_follow_the_keys(self) -> None:
        self.check_cases("")
        self.check_cases("--check")

    @unittest.skipIf(IS_SANITIZED or not Path(SHALE).with_name("shale_icd.json").exists(), "needs a driver that can be loaded")
    def test_a_vulkan_device_does_the_same(self) -> None:
        self.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_KHRONOS_validation"
        # Older layers do not know that SPV_EXT_fragment_fully_covered belongs to Vulkan.
        self.environment["VK_LAYER_MESSAGE_ID_FILTER"] = "VUID-VkShaderModuleCreateInfo-pCode-04146"
        self.check_cases("--device vulkan", under=f"{shlex.quote(SHALE)} run --")

    def test_any_pixel_of_a_fragment_leads_to_its_trace(self) -> None:
        self.write_scene("shading_rate: [4, 2]")
        for pixel in "0,2", "3,3":
            [fragment] = json.loads(self.shale(f"trace scene.yaml --pixel {pixel} --json"))["invocations"]
            self.assertEqual(next(step["value"] for step in fragment["steps"] if step.get("name") == "middle"), [2, 3])

    def test_only_filled_triangles_may_be_conservative(self) -> None:
        for keys, status in SHAPES:
            self.write("a.hlsl", SOURCE + LATER_STAGES)
            self.write("scene.yaml", f"size: [8, 8]\npasses: [{{pixel: a.hlsl:white, conservative: over, {keys}}}]")
            said = self.shale("render scene.yaml -o out.png", status)
            self.assertEqual("conservative rasterization of points and lines" in said, status == 3, keys)

    def test_a_rate_that_does_not_exist_is_refused(self) -> None:
        self.write_scene("shading_rate: [3, 3]")
        self.assertRegex(self.shale("render scene.yaml -o out.png", 2), "^scene.yaml:3:.*not 3")
