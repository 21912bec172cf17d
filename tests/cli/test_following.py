"""Following a pixel: who wrote it, back through the passes, --why and records."""
import array
import json
import re
from typing import Any

from workspace import Workspace, pixel_shader

# Invocation 3,1,0 stores texels 6,1 and 7,1.
PAIRS = """\
RWTexture2D<float4> made;
[numthreads(4, 8, 1)] void main(uint2 id : SV_DispatchThreadID)
{
    float root = sqrt(abs(2.5 - id.x));
    made[uint2(2 * id.x, id.y)] = root;
    made[uint2(2 * id.x + 1, id.y)] = 1;
}
"""
CHAIN = """\
size: [8, 8]
images: {made: {format: rgba16f, mips: true}, soft: {format: rgba16f}}
samplers: {smooth: {address: clamp}}
passes:
  - {name: pairs, compute: pairs.hlsl, groups: [1, 1, 1]}
  - {name: soften, pixel: soften.hlsl, color: soft}
  - {name: show, pixel: show.hlsl}
expect: a.png
"""
STAGES = """\
struct Vertex { float4 p : SV_Position; float shade : SHADE; };
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
Vertex vs(uint i : SV_VertexID) { Vertex o = {float4(i % 3 == 1 ? 3 : -1, i % 3 == 2 ? 3 : -1, 0, 1), i}; return o; }
Factors factors() { return (Factors)1; }
[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)] [patchconstantfunc("factors")]
Vertex hs(InputPatch<Vertex, 3> v, uint i : SV_OutputControlPointID) { Vertex o = v[i]; o.shade = HULL; return o; }
[domain("tri")] Vertex ds(Factors f, float3 w : SV_DomainLocation, const OutputPatch<Vertex, 3> v) {
    Vertex o = {w.x * v[0].p + w.y * v[1].p + w.z * v[2].p, dot(w, float3(v[0].shade, v[1].shade, v[2].shade))}; return o; }
[maxvertexcount(3)] void gs(triangle Vertex v[3], inout TriangleStream<Vertex> s) {
    for (int i = 0; i < 3; i++) { Vertex o = v[i]; o.shade += 100; s.Append(o); } }
float4 ps(Vertex v) : SV_Target { return v.shade; }
"""


def offered(said: str, words: str) -> str:
    """The arguments of the first command that follows those words."""
    return said.split(f"{words}: shale ")[1].splitlines()[0]


class Following(Workspace):
    def setUp(self) -> None:
        super().setUp()
        self.write("pairs.hlsl", PAIRS)
        self.write("soften.hlsl", pixel_shader("made.SampleLevel(smooth, uv + float2(0.0625, 0), 0) * 0.5", "Texture2D made; SamplerState smooth;"))
        self.write("show.hlsl", pixel_shader("soft[p.xy]", "Texture2D soft;"))
        self.write("a.yaml", CHAIN)

    def chosen(self, arguments: str) -> Any:
        [found] = (each for each in json.loads(self.shale(f"{arguments} --json"))["invocations"] if "steps" in each)
        return found

    def reads(self, arguments: str) -> list[tuple[Any, ...]]:
        return [(read["resource"], read.get("texel", read.get("offset")), read["written_by"], read.get("writer", {}).get("id"),
                 read.get("moved_by")) for read in self.chosen(arguments)["reads"]]

    def test_the_writer_is_found_whatever_its_id(self) -> None:
        said = self.shale("trace a.yaml --target made --pixel 7,1")
        self.assertIn("* 1. 'pairs', dispatch 0: invocation 3,1,0", said)
        self.assertIn("made[7,1] = (1, 1, 1, 1)", said)
        self.assertEqual(self.chosen("trace a.yaml --pixel 5,2 --pass pairs")["id"], [2, 2, 0])
        self.assertIn("there is no image 'maid'; there are", self.shale("trace a.yaml --target maid --pixel 0,0", 2))
        self.assertIn("has no mip 9", self.shale("trace a.yaml --target made:9 --pixel 0,0", 2))
        self.assertIn("outside the picture, which is 4x4", self.shale("trace a.yaml --target made:1 --pixel 4,0", 2))

    def test_each_read_leads_to_its_writer(self) -> None:
        self.assertEqual(self.reads("trace a.yaml --pixel 5,1"), [("soft", [5, 1, 0], "draw", [5, 1, 0], None)])
        earlier = offered(self.shale("trace a.yaml --pixel 5,1"), "to follow")
        self.assertEqual(self.reads(earlier), [("made", [5, 1, 0], "dispatch", [2, 1, 0], None),
                                               ("made", [6, 1, 0], "dispatch", [3, 1, 0], None)])
        self.assertIn("made[4,1] = ", self.shale(offered(self.shale(earlier), "to follow")))

    def test_a_sample_names_the_texels_that_make_it(self) -> None:
        """Only the texel at 2,1 of mip 1 has a value, so it is among those named just if the sample has one."""
        self.write("dot.hlsl", pixel_shader("all(p.xy == float2(2.5, 1.5))"))
        self.write("show.hlsl", pixel_shader("t.Sample(s, uv * 4.3 - 1.17)", "Texture2D t; SamplerState s;"))
        for sampler in "{}", "{address: mirror}", "{address: border}", "{filter: nearest, mip: nearest}":
            self.write("a.yaml", f"size: [16, 16]\nimages: {{t: {{size: [8, 8], mips: true}}, output: {{format: r32f}}}}\nsamplers: {{s: {sampler}}}\n"
                                 "passes: [{pixel: dot.hlsl, color: {image: t, mip: 1}}, {pixel: show.hlsl}]")
            outcomes = set()
            for x in range(1, 9):
                trace = json.loads(self.shale(f"trace a.yaml --pixel {x},5 --json"))
                is_named = any((read["mip"], read["texel"]) == (1, [2, 1, 0]) for read in trace["invocations"][-1]["reads"])
                self.assertEqual(is_named, trace["pixel"]["value"][0] > 0, (sampler, x))
                outcomes.add(is_named)
            self.assertEqual(outcomes, {False, True}, sampler)

    def weights(self, sampling: str, declared: str, image: str, sampler: str, width: int, slices: int) -> None:
        """In frame n, only texel n has a value. Those that then have a share in a sample must be the ones named."""
        count = width * width * slices
        place = f"uint3(i % {width}, i / {width} % {width}, i / {width * width})"
        self.write("dot.hlsl", f"RWTexture{'3D' if '3D' in declared else '2DArray'}<float> t; uint frame;\n"
                               f"[numthreads({count}, 1, 1)] void main(uint i : SV_GroupIndex) {{ t[{place}] = i == frame; }}")
        self.write("show.hlsl", pixel_shader(sampling, f"{declared}<float> t; SamplerState s;"))
        self.write("sum.hlsl", "RWStructuredBuffer<float> shares; Texture2D seen; uint frame;\n"
                               "[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { shares[4 * frame + i] = seen[uint2(i, 1)].x; }")
        self.write("a.yaml", f"images: {{t: {{format: r32f, {image}}}, seen: {{size: [4, 2], format: r32f}}}}\nsamplers: {{s: {sampler}}}\n"
                             f"buffers: {{shares: {{bytes: {16 * count}}}}}\nsize: [1, 1]\n"
                             "passes: [{compute: dot.hlsl, groups: 1}, {pixel: show.hlsl, color: seen}, {compute: sum.hlsl, groups: 1}]")
        self.shale(f"render a.yaml --frame {count - 1} --save shares=shares.bin")
        shares = array.array("f", (self.folder / "shares.bin").read_bytes())
        for x in range(4):
            named = [read["texel"] for read in self.chosen(f"trace a.yaml --target seen --pixel {x},1")["reads"]]
            self.assertEqual(sorted(x + width * (y + width * z) for x, y, z in named),
                             [i for i in range(count) if shares[4 * i + x] > 0], (sampling, x))
            self.assertGreater(len(named), 1)

    def test_every_texel_with_weight_is_named(self) -> None:
        flat = "Texture2DArray", "size: [8, 8], type: array"
        self.weights("t.Sample(s, float3(p.x * float2(0.55, 0.2) + p.y * float2(0, 0.03), 0))", *flat, "{anisotropy: 8}", 8, 1)
        self.weights("dot(t.GatherRed(s, float3(uv, 0), int2(0, 0), int2(2, 1), int2(-3, 0), int2(1, 3)), 1)", *flat, "{}", 8, 1)
        self.weights("t.Sample(s, float3(1, 0.95, 1.4 - 0.45 * p.x))", "TextureCube", "size: [2, 2], type: cube", "{}", 2, 6)
        self.weights("t.Sample(s, float3(uv, p.x / 6))", "Texture3D", "size: [3, 3, 3], type: 3d", "{address: border}", 3, 3)

    def test_a_nan_without_weight_is_named(self) -> None:
        self.write("pairs.hlsl", PAIRS.replace("abs(2.5 - id.x)", "2.5 - id.x"))
        self.write("soften.hlsl", pixel_shader("made.SampleLevel(smooth, uv, 0)", "Texture2D made; SamplerState smooth;"))
        said = self.shale("trace a.yaml --pixel 5,1 --why")
        self.assertRegex(said, r"(?s)'soft' 5,1 = \(NaN.*read from 'made' 6,[12].*It arose at pairs.hlsl:4:")

    def test_a_draw_is_followed_to_what_fed_it(self) -> None:
        feed = """\
            RWStructuredBuffer<float4> shades; RWStructuredBuffer<uint> order, counts;
            [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {
                shades[i ^ 1] = VALUE;
                order[i] = 7 - i;
                if (i == 6) { counts[0] = 3; counts[1] = 1; }
            }
            """
        self.write("feed.hlsl", feed)
        self.write("a.hlsl", """\
            struct Vertex { float4 p : SV_Position; float4 shade : SHADE; };
            Vertex vs(float idle : IDLE, float4 shade : SHADE, uint i : SV_VertexID) {
                Vertex o = {float4(i == 5 ? 3 : -1, i == 6 ? 3 : -1, idle, 1), shade}; return o; }
            float4 ps(Vertex v) : SV_Target { return v.shade; }
            """)
        self.write("a.yaml", """
            size: [2, 2]
            buffers: {shades: {bytes: 128}, order: {bytes: 32}, counts: {bytes: 20}, zeros: {bytes: 32}}
            passes:
              - {compute: feed.hlsl, groups: 1}
              - {vertex: a.hlsl:vs, pixel: a.hlsl:ps, attributes: {IDLE: zeros, SHADE: shades}, indices: order, indirect: counts}
            """)
        trace = "trace a.yaml -D VALUE=i"
        self.assertEqual([(read["use"], read.get("location", read.get("position")), read["resource"], read["offset"], read["value"],
                           read.get("writer", {}).get("id")) for read in self.chosen(f"{trace} --vertex 6")["reads"]], [
            ("index", 1, "order", 4, [6], [1, 0, 0]), ("attribute", 0, "zeros", 24, [0], None),
            ("attribute", 1, "shades", 96, [7] * 4, [7, 0, 0]), ("parameters", None, "counts", 0, [3, 1], [6, 0, 0])])
        self.assertEqual([(read["use"], read["writer"]["id"][0]) for read in self.chosen(f"{trace} --pixel 0,0")["reads"]],
                         [("corner", 7), ("corner", 6), ("corner", 5), ("parameters", 6)])
        self.assertIn("'shades' at byte 112 = (6, 6, 6, 6), as attribute 1", self.shale(offered(self.shale(f"{trace} --pixel 0,0"), "to follow")))
        for shade, words in ("sqrt(6.5-i)", "read from 'shades' at byte 96"), ("max(sqrt(6.5-i),0)", "which hides it"):
            self.assertRegex(self.shale(f"trace a.yaml -D 'VALUE={shade}' --pixel 0,0 --why"),
                             rf"(?s){words}.*It arose at feed.hlsl:3:\d+: sqrt\(-0.5\).*--invocation 7,0,0")
        self.write("feed.hlsl", feed.replace("shades[i ^ 1] = VALUE", "float shade; if (i < 7) shade = 1; shades[i ^ 1] = shade"))
        self.assertRegex(self.shale("trace a.yaml --pixel 0,0 --why"), r"unwritten value in invocation 7,0,0(.|\n)*It arose at feed.hlsl:3:")

    def test_a_particle_is_followed_to_its_own_instance(self) -> None:
        """Instances 2n and 2n + 1 are blended on pixel n. Two have NaNs, from lines of their own."""
        self.write("move.hlsl", """\
            RWStructuredBuffer<float> shades;
            [numthreads(6, 1, 1)] void main(uint i : SV_GroupIndex) { shades[i] = i == 1 ? 0.5 : 0.25;
                if (i == 3) shades[i] = sqrt(-1.0 * i);
                if (i == 4) shades[i] = log(-1.0 * i); }
            """)
        self.write("a.hlsl", """\
            struct Vertex { float4 p : SV_Position; float shade : SHADE; };
            Vertex vs(float shade : SHADE, uint i : SV_VertexID, uint copy : SV_InstanceID) {
                Vertex o = {float4((copy / 2 + i % 2) / 1.5 - 1, i / 2 * 4.0 - 1, 0, 1), shade}; return o; }
            float4 ps(Vertex v) : SV_Target { return v.shade; }
            """)
        self.write("a.yaml", """
            size: [3, 1]
            images: {soft: {format: rgba16f}}
            buffers: {shades: {bytes: 24}}
            passes:
              - {compute: move.hlsl, groups: 1}
              - {vertex: a.hlsl:vs, pixel: a.hlsl:ps, attributes: {SHADE: {buffer: shades, per_instance: true}}, vertices: 4,
                 topology: triangle_strip, instances: 6, blend: add, color: soft, clear: [0, 0, 0, 0]}
              - {pixel: show.hlsl}
            """)
        self.assertIn("'shades' at byte 4 = 0.5, as attribute 0", self.shale(offered(self.shale("trace a.yaml --pixel 0,0 --draw 1"), "to follow")))
        self.assertRegex(self.shale("trace a.yaml --pixel 0,0 --why"), r"(?s)has \(191, 191, 191, 191\).*no NaN")
        for x, instance, line in (1, 3, 3), (2, 4, 4):
            self.assertRegex(self.shale(f"trace a.yaml --pixel {x},0 --why"), rf"(?s)of instance {instance} .*It arose at move.hlsl:{line}:")

    def test_each_way_of_reading_a_buffer_is_followed(self) -> None:
        self.write("a.hlsl", "RWStructuredBuffer<float> made; RWStructuredBuffer<uint> counts;\n"
                             "[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { made[i] = sqrt(2.5 - i); if (i == 2) counts[0] = counts[1] = counts[2] = 1; }")
        for declared, read in [("struct Four { float4 x; }; ConstantBuffer<Four> made;", "made.x.w"), ("Buffer<float> made;", "made[3]"),
                               ("uint64_t place;", "vk::RawBufferLoad<float>(place + 12)")]:
            self.write("b.hlsl", f"{declared} RWTexture2D<float4> output; [numthreads(1, 1, 1)] void main() {{ output[uint2(0, 0)] = {read}; }}")
            self.write("a.yaml", "size: [1, 1]\nbuffers: {made: {bytes: 16, format: r32f}, counts: {bytes: 12}}\n"
                                 + ("uniforms: {place: address(made)}\n" if "place" in read else "") +
                                 "passes: [{compute: a.hlsl, groups: 1}, {compute: b.hlsl, indirect: counts}]")
            self.assertRegex(self.shale("trace a.yaml --pixel 0,0 --why"),
                             r"(?s)invocation 3,0,0.*'made' at byte 12 = (NaN|2143289344).*invocation 2,0,0.*\(1, 1, 1\), as indirect parameters.*It arose at a.hlsl:2:")

    def test_atomics_read_and_write(self) -> None:
        """Invocations 1, 2 and 5 raise the maximum."""
        for declared, place, first in [("RWStructuredBuffer<uint> words", "words[1]", "host"), ("RWStructuredBuffer<uint64_t> words", "words[0]", "host"),
                                       ("RWTexture2D<uint> texels", "texels[uint2(1, 0)]", "none")]:
            held = "buffers: {words: {bytes: 8}}" if first == "host" else "images: {texels: {size: [2, 1], format: r32u}}"
            self.write("a.yaml", held + "\npasses: [{compute: a.hlsl, groups: 1}, {compute: a.hlsl, groups: 1}]")
            self.write("a.hlsl", f"{declared}; [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {{ InterlockedMax({place}, i * 3 % 8); }}")
            found = [[(read["value"], read["written_by"], read.get("writer", {}).get("id"))
                      for read in self.chosen(f"trace a.yaml --invocation {i} --draw {draw}")["reads"]] for i, draw in [(1, 0), (2, 0), (4, 0), (0, 1)]]
            self.assertEqual(found, [[([0], first, None)], [([3], "dispatch", [1, 0, 0])], [([6], "dispatch", [2, 0, 0])],
                                     [([7], "dispatch", [5, 0, 0])]], declared)

    def test_why_goes_through_atomics(self) -> None:
        self.write("a.comp", """\
            #version 450
            #extension GL_EXT_shader_atomic_float : require
            layout(local_size_x = 8) in; layout(binding = 0) buffer Sum { float value; } sum; layout(binding = 1, r32f) uniform image2D last;
            void main() { float found = atomicAdd(sum.value, gl_LocalInvocationIndex == 2 ? log(sum.value - 1) : 1);
                if (gl_LocalInvocationIndex == 6) imageStore(last, ivec2(0), vec4(found)); }
            """)
        self.write("a.yaml", "buffers: {sum: {bytes: 4}}\nimages: {last: {size: [1, 1], format: r32f}}\npasses: [{compute: a.comp, groups: 1}]")
        self.assertRegex(self.shale("trace a.yaml --target last --pixel 0,0 --why"),
                         r"(?s)read from 'sum' at byte 0, which was written by invocation 2,0,0.*It arose at a.comp:4.*log\(-1\)")

    def test_what_the_target_held_is_followed(self) -> None:
        """Of a hundred layers in an earlier pass, the third has a NaN."""
        self.write("a.hlsl", """\
            float4 vs(uint i : SV_VertexID) : SV_Position { return float4(i % 3 == 1 ? 3 : -1, i % 3 == 2 ? 3 : -1, 0.5, 1); }
            float4 ps(uint i : SV_PrimitiveID) : SV_Target { return sqrt(abs(i - 2.0) - 0.5); }
            """)
        self.write("a.yaml", """
            size: [9, 9]
            images: {soft: {format: rgba16f}}
            passes:
              - {vertex: a.hlsl:vs, pixel: a.hlsl:ps, vertices: 300, color: soft, clear: [0, 0, 0, 0], blend: add, depth: {clear: 1, test: less_equal}}
              - {pixel: show.hlsl}
            """)
        for primitive, writer in (0, ("clear", None)), (1, ("draw", 0)):
            self.assertEqual([(read["use"], read["resource"], read["texel"], read["written_by"], read.get("writer", {}).get("primitive"))
                              for read in self.chosen(f"trace a.yaml --pixel 8,3 --draw 0 --primitive {primitive}")["reads"]],
                             [("depth", "depth", [8, 3, 0], *writer), ("destination", "soft", [8, 3, 0], *writer)])
        for target in "output", "soft":
            self.assertRegex(self.shale(f"trace a.yaml --target {target} --pixel 8,3 --why"), r"(?s)NaN in pixel 8,3 [^\n]*primitive 2\).*It arose at a.hlsl:2:")

    def test_values_keep_their_writers_through_transfers(self) -> None:
        self.write("flat.hlsl", pixel_shader("uv.xyxy"))
        self.write_picture("file.png", 1, [(1, 2, 3, 4)])
        self.write("show.hlsl", pixel_shader("made.mips[1][uint2(3, 0)] + small[uint2(1, 0)] + one[uint2(2, 3)] + blank[uint2(0, 0)]"
                                             " + file[uint2(0, 0)] + never[uint2(0, 0)] + depths[uint2(4, 4)]",
                                             "Texture2D made, small, one, blank, file, never; Texture2D<float> depths;"))
        self.write("a.yaml", """
            size: [8, 8]
            images: {made: {mips: true}, small: {size: [2, 2]}, many: {samples: 4}, one: {}, blank: {}, file: file.png, never: {},
                     depths: {format: d32f}}
            passes:
              - {compute: pairs.hlsl, groups: [1, 1, 1]}
              - {mips: made}
              - {copy: made, to: small}
              - {pixel: flat.hlsl, color: {image: many, resolve: one}}
              - {pixel: flat.hlsl, color: blank, clear: [0, 0, 0, 0], depth: {image: depths, clear: 1}, scissor: [4, 4, 1, 1]}
              - {pixel: show.hlsl}
            """)
        self.assertEqual(self.reads("trace a.yaml --pixel 0,0"), [
            ("made", [3, 0, 0], "dispatch", [3, 1, 0], "mips"), ("small", [1, 0, 0], "dispatch", [3, 2, 0], "blit"),
            ("one", [2, 3, 0], "draw", [2, 3, 0], "resolve"), ("blank", [0, 0, 0], "clear", None, None),
            ("file", [0, 0, 0], "host", None, None), ("never", [0, 0, 0], "none", None, None),
            ("depths", [4, 4, 0], "draw", [4, 4, 0], None)])
        self.assertEqual(self.chosen("trace a.yaml --target small --pixel 1,0")["id"], [3, 2, 0])
        self.assertIn("'blank' 1,1 was written by a clear (before draw 2)", self.shale("trace a.yaml --target blank --pixel 1,1"))
        self.assertRegex(self.shale("trace a.yaml --pixel 0,0 --why"), "unwritten value is read at show.hlsl:4:.*'never' 0,0")

    def test_words_of_buffers_and_of_earlier_frames(self) -> None:
        self.write("a.hlsl", """\
            RWStructuredBuffer<float> sums; StructuredBuffer<float> given; groupshared float passed[4]; uint frame;
            [numthreads(4, 1, 1)] void main(uint i : SV_DispatchThreadID) {
                passed[i] = sums[3 - i] + given[i] + log(frame - 1.0);
                AllMemoryBarrierWithGroupSync();
                sums[i] = passed[i ^ 1];
            }
            """)
        self.write("a.yaml", "buffers: {sums: {bytes: 16}, given: {float: [1, 2, 3, 4]}}\npasses: [{compute: a.hlsl, groups: [1, 1, 1]}]")
        self.assertEqual(self.reads("trace a.yaml --invocation 1 --frame 2"), [
            ("sums", 8, "dispatch", [2, 0, 0], None), ("given", 4, "host", None, None), ("$Globals", 0, "host", None, None),
            ("groupshared", 0, "dispatch", [0, 0, 0], None)])
        self.assertIn("--invocation 2,0,0 --draw 0 --frame 1\n", self.shale("trace a.yaml --invocation 1 --frame 2"))
        said = self.shale("trace a.yaml --invocation 1 --time 0.034 --why")
        self.assertRegex(said, r"(?s)frame 1\).*frame 0\).*It arose at a.hlsl:3:\d+: log\(-1\) gives NaN")

    def test_why_follows_a_nan_that_is_written_or_hidden(self) -> None:
        self.assertIn("There is no NaN in the 4 invocations", self.shale("trace a.yaml --pixel 5,1 --why"))
        for root, found in [("sqrt(2.5 - id.x)", r"sqrt\(-0.5\) gives NaN"),
                            ("max(log(2.5 - id.x), 0)", r"log\(-0.5\) gives NaN"),
                            ("max(log(-1.0 - id.x), 0) + 1 / (3.0 - id.x)", r"1 / 0 gives inf")]:
            self.write("pairs.hlsl", PAIRS.replace("sqrt(abs(2.5 - id.x))", root))
            self.assertRegex(self.shale("trace a.yaml --pixel 5,1 --why"),
                             rf"It arose at pairs.hlsl:4:\d+: {found}\n.*--invocation 3,1,0 --draw 0\n$")
        self.write("pairs.hlsl", PAIRS.replace("root = sqrt(abs(2.5 - id.x))", "root; if (id.x < 3) root = 1"))
        self.assertRegex(self.shale("trace a.yaml --pixel 5,1 --why"), r"It arose at pairs.hlsl:4:\d+: 'root' is used, but was never")

    def test_why_follows_a_nan_through_its_bits(self) -> None:
        self.write("a.yaml", "size: [1, 1]\nbuffers: {bits: {bytes: 4}}\npasses: [{compute: a.hlsl, groups: [1, 1, 1]}, {pixel: b.hlsl}]")
        for stored, declared, read, found in [
            ("f32tof16(sqrt(i - 1.0))", "uint", "f16tof32(bits[0])", r"It arose at a.hlsl:1:\d+: sqrt\(-1\)"),
            ("0x7E00", "uint", "f16tof32(bits[0])", r"no NaN in the 1 invocation.*\nIt arose at b.hlsl:4:\d+: f16tof32"),
            ("~0u", "float", "bits[0]", "reading its bits as another type"),
        ]:
            self.write("a.hlsl", "RWStructuredBuffer<uint> bits; [numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) { bits[0] = %s; }" % stored)
            self.write("b.hlsl", pixel_shader(read, f"StructuredBuffer<{declared}> bits;"))
            self.assertRegex(self.shale("trace a.yaml --pixel 0,0 --why"), found)

    def test_lines_may_come_from_the_module(self) -> None:
        self.write("a.spvasm", """
            OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main "main" %out
            OpExecutionMode %main OriginUpperLeft
            %file = OpString ""
            OpSource Unknown 0 %file "first
            out = "
            OpSourceContinued "zero / zero"
            OpDecorate %out Location 0
            %void = OpTypeVoid
            %type = OpTypeFunction %void
            %float = OpTypeFloat 32
            %pointer = OpTypePointer Output %float
            %out = OpVariable %pointer Output
            %zero = OpConstant %float 0
            %main = OpFunction %void None %type
            %block = OpLabel
            OpLine %file 2 1
            %nan = OpFDiv %float %zero %zero
            OpStore %out %nan
            OpReturn
            OpFunctionEnd
            """)
        self.write("a.yaml", "size: [1, 1]\npasses: [{pixel: a.spvasm}]")
        said = self.shale("trace a.yaml --pixel 0,0 --why")
        self.assertRegex(said, r"It arose at a.spvasm:2:1: 0 / 0 gives NaN")
        self.write("a.spvasm", (self.folder / "a.spvasm").read_text().replace('OpString ""', 'OpString "gone.wgsl"'))
        self.assertIn("  gone.wgsl:2: out = zero / zero\n", self.shale("trace a.yaml --pixel 0,0 --why"))

    def test_the_middle_stages(self) -> None:
        self.write("a.hlsl", STAGES)
        self.write("a.yaml", "size: [2, 2]\npasses: [{vertex: a.hlsl:vs, hull: a.hlsl:hs, domain: a.hlsl:ds, geometry: a.hlsl:gs,"
                             " pixel: a.hlsl:ps, vertices: 6}]")
        trace = "trace a.yaml -D HULL=2*o.shade --primitive 1"
        listed = [(each["stage"], each["primitive"]) for each in json.loads(self.shale(f"{trace} --json"))["invocations"]]
        self.assertEqual(listed, [("hull", 1)] * 3 + [("domain", 1)] * 3 + [("geometry", 1)])
        self.assertRegex(self.shale(f"{trace} --stage hull"), r"(?s)control point 2 of patch 1.*= 5\n.*o.shade = 10\n")
        self.assertEqual(sorted(re.findall(r"output SHADE = (\d+)", self.shale(f"{trace} --stage domain --all"))), ["10", "6", "8"])
        self.assertEqual(sorted(re.findall(r"output SHADE = (\d+)", self.shale(trace))), ["106", "108", "110"])
        self.assertRegex(self.shale("trace a.yaml -D 'HULL=sqrt(4.5-o.shade)' --pixel 0,0 --why"),
                         r"(?s)control point 2 of patch 1.*It arose at a.hlsl:6:\d+: sqrt\(-0.5\)")

    def test_a_bad_value_from_a_dispatch_is_followed_through_every_stage(self) -> None:
        self.write("feed.hlsl", "RWStructuredBuffer<float> fed;\n[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {"
                                " float idle, root = sqrt(abs(i - 1.0) - 0.5); if (i != 1) idle = 0; fed[i] = FED; }")
        mesh = """[outputtopology("triangle")] [numthreads(3, 1, 1)] void ms(uint i : SV_GroupIndex, out vertices Vertex v[3], out indices uint3 t[1]) {
            SetMeshOutputCounts(3, 1); t[0] = uint3(0, 1, 2); v[i] = vs(i); }
            float4 waves(Vertex v) : SV_Target { return v.shade + WaveActiveSum(1); }
            float4 stores(Vertex v) : SV_Target { fed[3] = 0; return v.shade; }"""
        vertices = "vertex: a.hlsl:vs, vertices: 3"
        for stages in [f"{vertices}, hull: a.hlsl:hs, domain: a.hlsl:ds, pixel: a.hlsl:ps", f"{vertices}, geometry: a.hlsl:gs, pixel: a.hlsl:ps",
                       f"{vertices}, hull: a.hlsl:hs, domain: a.hlsl:ds, geometry: a.hlsl:gs, pixel: a.hlsl:ps, instances: 2",
                       "mesh: a.hlsl:ms, groups: 1, pixel: a.hlsl:ps",
                       f"{vertices}, pixel: a.hlsl:waves, instances: 2", f"{vertices}, pixel: a.hlsl:stores, instances: 2"]:
            self.write("a.yaml", f"size: [2, 2]\nbuffers: {{fed: {{bytes: 16}}}}\npasses: [{{compute: feed.hlsl, groups: 1}}, {{{stages}}}]")
            shade, read, searched = ", 0, 1), fed[i]}", ".*read from 'fed' at byte 4", "cannot be told, so all that may have are searched.*"
            for fed, value, words in [(shade, "root", f"It comes from the stage before{read}"), (", fed[i], 1), 0}", "root", f"Primitives are missing{read}"),
                                      (shade, "max(root,0)", f"{searched}which hides it"), (shade, "idle", f"{searched}unwritten value in invocation 1,0,0")]:
                self.write("a.hlsl", "RWStructuredBuffer<float> fed;" + STAGES.replace(", 0, 1), i}", fed) + mesh)
                self.assertRegex(self.shale(f"trace a.yaml -D HULL=o.shade -D 'FED={value}' --pixel 1,1 --why"),
                                 rf"(?s){words}.*It arose at feed.hlsl:2:", stages)

    def test_the_search_keeps_to_the_patch(self) -> None:
        """Every patch hides a NaN. The last of many makes the pixel."""
        self.write("a.hlsl", STAGES.replace(", 0, 1), i}", ", 0, 1), max(sqrt(-1.0 - i), 0)}"))
        self.write("a.yaml", "size: [1, 1]\npasses: [{vertex: a.hlsl:vs, hull: a.hlsl:hs, domain: a.hlsl:ds, pixel: a.hlsl:ps, vertices: 900}]")
        self.assertRegex(self.shale("trace a.yaml -D HULL=o.shade --pixel 0,0 --why"), r"(?s)There is a NaN in vertex 897 .*It arose at a.hlsl:3:")

    def test_the_search_goes_into_tasks_and_has_a_limit(self) -> None:
        self.write("a.hlsl", """\
            struct Load { float shade; }; groupshared Load load;
            [numthreads(1, 1, 1)] void task(uint i : SV_GroupIndex) { load.shade = max(sqrt(TASK - i), 0); DispatchMesh(100, 1, 1, load); }
            [outputtopology("triangle")] [numthreads(3, 1, 1)]
            void mesh(uint i : SV_GroupIndex, in payload Load given, out vertices float4 v[3] : SV_Position, out indices uint3 t[1]) {
                SetMeshOutputCounts(3, 1); t[0] = uint3(0, 1, 2); v[i] = float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, given.shade, 1); }
            float4 ps() : SV_Target { return 1; }
            """)
        self.write("a.yaml", "size: [1, 1]\npasses: [{task: a.hlsl:task, mesh: a.hlsl:mesh, pixel: a.hlsl:ps, groups: 1}]")
        self.assertRegex(self.shale("trace a.yaml -D TASK=0.0 --pixel 0,0 --why"), r"(?s)mesh invocations.*the first 256.*no NaN in the nearest 258 ")
        self.assertRegex(self.shale("trace a.yaml -D TASK=-1.0 --pixel 0,0 --why"), r"(?s)NaN in task invocation 0,0,0.*It arose at a.hlsl:2:")

    def test_distances_and_levels_drop_primitives_too(self) -> None:
        """An infinity there drops nothing by mistake, and nor does an inner level."""
        self.write("show.hlsl", "float4 main() : SV_Target { return 1; }")
        self.write("a.yaml", "size: [1, 1]\npasses: [{vertex: a.vert, pixel: show.hlsl, vertices: 3}]")
        for kind, value in ("Clip", "sqrt(0.5 - i)"), ("Cull", "sqrt(-0.5 - i)"), ("Clip", "-1.0 / (i - i)"):
            self.write("a.vert", f"""\
                #version 450
                void main() {{ int i = gl_VertexIndex; gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
                    gl_{kind}Distance[0] = 1.0 / (i - i);
                    gl_{kind}Distance[1] = {value}; }}
                """)
            self.assertRegex(self.shale("trace a.yaml --pixel 0,0 --why"),
                             r"(?s)Nothing ran.*distance that is NaN:\n  vertex .*It arose at a.vert:4" if "sqrt" in value else r"unwritten value.\n$")
        self.write("a.yaml", "size: [1, 1]\npasses: [{vertex: a.hlsl:vs, hull: a.hlsl:hs, domain: a.hlsl:ds, pixel: a.hlsl:ps, vertices: 3}]")
        for level, words in ("edges[1]", r"(?s)Nothing ran.*level that is NaN:\n[^\n]*patch 0.*It arose at a.hlsl:4:"), ("inside", r"(?s)^(?!.*missing)"):
            self.write("a.hlsl", STAGES.replace("factors() { return (Factors)1;",
                                                f"factors(uint i : SV_PrimitiveID) {{ Factors f = (Factors)1; f.{level} = sqrt(i - 1.0); return f;"))
            self.assertRegex(self.shale("trace a.yaml -D HULL=o.shade --pixel 0,0 --why"), words)

    def test_a_position_is_the_last_resort(self) -> None:
        """The second triangle would have covered the first. Its vertices have a NaN in another output before."""
        self.write("a.vert", """\
            #version 450
            layout(location = 0) out float idle;
            void main() { int i = gl_VertexIndex; idle = i < 3 ? 0 : log(-1.0 * i);
                gl_Position = vec4(i % 3 == 1 ? 3 : -1, i % 3 == 2 ? 3 : -1, 0, 1);
                gl_Position.z = sqrt(3.5 - i) / 2; }
            """)
        self.write("a.yaml", "size: [2, 2]\npasses: [{vertex: a.vert, pixel: show.hlsl, vertices: 6}]")
        self.write("show.hlsl", "float4 main(float4 p : SV_Position) : SV_Target { return sqrt(1 - p.x); }")
        self.assertRegex(self.shale("trace a.yaml --pixel 0,0 --why"),
                         r"(?s)no NaN.*not finite:\n  vertex 4 [^\n]*\n  vertex 5 [^\n]*\n\n.*It arose at a.vert:5[^\n]*sqrt\(-0.5\)")
        self.assertNotIn("missing", self.shale("trace a.yaml --pixel 1,0 --why"))

    def test_stencil_has_writers_of_its_own(self) -> None:
        self.write("flat.hlsl", pixel_shader("1"))
        self.write("show.hlsl", pixel_shader("depths[uint2(0, 0)] + marks[uint2(0, 0)] + marks[uint2(1, 0)]", "Texture2D<float> depths; Texture2D<uint> marks;"))
        self.write("a.yaml", """
            size: [2, 1]
            images: {both: {format: d24s8}}
            passes:
              - {pixel: flat.hlsl, depth: {image: both, clear: 1, write: false}, stencil: {clear: 3, reference: 7, pass: replace}, scissor: [0, 0, 1, 1]}
              - {pixel: flat.hlsl, depth: {image: both}, stencil: {test: equal, reference: 7}}
              - {pixel: show.hlsl, bind: {depths: both, marks: both}}
            """)
        def told(flags: str) -> list[tuple[Any, ...]]:
            return [(read["use"], read.get("part"), read["value"], read.get("writer", {}).get("draw", read["written_by"]))
                    for read in self.chosen(f"trace a.yaml {flags}")["reads"]]
        self.assertEqual(told("--pixel 0,0"), [("shader", None, [0], 1), ("shader", "stencil", [7], 0), ("shader", "stencil", [3], "clear")])
        self.assertEqual(told("--pixel 0,0 --draw 1"), [("stencil", "stencil", [7], 0), ("depth", None, [1], "clear")])

    def test_a_block_is_one_read_and_a_structure_names_its_build(self) -> None:
        self.write("a.hlsl", pixel_shader("hits(tint.x) * tint * gain", """RaytracingAccelerationStructure world; float4 tint; float gain;
            bool hits(float x) { RayDesc ray = {x, 0.25, 5, 0, 0, 0, -1, 9}; RayQuery<RAY_FLAG_NONE> q;
                q.TraceRayInline(world, 0, 255, ray); q.Proceed(); return q.CommittedStatus(); }"""))
        self.write("a.yaml", "buffers: {corners: {float: [0, 0, 0, 1, 0, 0, 0, 1, 0]}}\nstructures: {world: {vertices: corners}}\n"
                             "uniforms: {tint: [0.5, 0, 0, 1], gain: 1}\nsize: [1, 1]\npasses: [{pixel: a.hlsl}]")
        self.assertRegex(self.shale("trace a.yaml --pixel 0,0"), r"written by the host:\n[^\n]*, as uniforms\n"
                         r" +written by a build of an acceleration structure \(before draw 0\)[^\n]*:\n +'world'[^\n=]*, at a.hlsl:3:\d+\n\n")

    def test_a_nan_is_followed_to_its_own_primitive_and_output(self) -> None:
        """Each triangle is on one pixel, and has its NaN from another line."""
        self.write("a.hlsl", """\
            struct Vertex { float4 p : SV_Position; float idle : IDLE; float shade : SHADE; };
            Vertex vs(uint i : SV_VertexID, uint copy : SV_InstanceID) {
                Vertex o = {float4(i / 3 + 2.0 * (i % 3 == 1) - 1 + 2 * copy, i % 3 == 2 ? 3 : -1, 0, 1), asin(2.0 + i), 0};
                if (i == 1) o.shade = sqrt(-1.0 - i);
                if (i == 5) o.shade = log(-1.0 - i);
                o.p.x -= i % 3 == 1 ? 0.9 : 0;
                return o; }
            float4 ps(Vertex v) : SV_Target { return v.shade; }
            """)
        scene = "size: [2, 1]\npasses: [{vertex: a.hlsl:vs, pixel: a.hlsl:ps, vertices: 6, instances: %d}]"
        self.write("a.yaml", scene % 1)
        for x, vertex, line in (0, 1, 4), (1, 5, 5):
            self.assertRegex(self.shale(f"trace a.yaml --pixel {x},0 --why"), rf"(?s)before: vertex {vertex}\..*It arose at a.hlsl:{line}:")
        self.write("a.yaml", scene % 2)
        self.assertIn("cannot be told", self.shale("trace a.yaml --pixel 1,0 --why"))

    def test_why_goes_into_mesh_and_task_shaders(self) -> None:
        self.write("a.hlsl", """\
            struct Load { float shade; }; groupshared Load load;
            struct Vertex { float4 p : SV_Position; float shade : SHADE; };
            [numthreads(2, 1, 1)] void task(uint i : SV_GroupIndex) { if (i) load.shade = sqrt(TASK - i); DispatchMesh(1, 1, 1, load); }
            [outputtopology("triangle")] [numthreads(3, 1, 1)]
            void mesh(uint i : SV_GroupIndex, in payload Load given, out vertices Vertex v[3], out indices uint3 t[1]) {
                SetMeshOutputCounts(3, 1); t[0] = uint3(0, 1, 2);
                v[i].p = float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1); v[i].shade = given.shade + log(MESH - i); }
            float4 ps(Vertex v) : SV_Target { return v.shade; }
            """)
        self.write("a.yaml", "size: [2, 2]\npasses: [{task: a.hlsl:task, mesh: a.hlsl:mesh, pixel: a.hlsl:ps, groups: 1}]")
        for defines, line, who in ("-D TASK=2.0 -D MESH=1.5", 7, "mesh invocation 2,0,0"), ("-D TASK=0.0 -D MESH=3.0", 3, "task invocation 1,0,0"):
            said = self.shale(f"trace a.yaml {defines} --pixel 1,1 --why")
            self.assertRegex(said, rf"(?s)before: {who}\..*It arose at a.hlsl:{line}:")
            self.assertIn(f". {who} (", self.shale(offered(said, "to see all of that invocation")))

    def test_why_goes_through_a_coarse_pixel(self) -> None:
        self.write("soften.hlsl", pixel_shader("sqrt(4 - p.x)"))
        self.write("a.yaml", CHAIN.replace("samplers: {smooth: {address: clamp}}", "").replace("color: soft}", "color: soft, shading_rate: [4, 2]}"))
        for pixel, shown in ("4,2", "4,2"), ("7,3", "7,3"), ("7,3", "3,7"), ("4,2", "2,4"):
            self.write("show.hlsl", pixel_shader("soft[p.xy]" if pixel == shown else "soft[p.yx]", "Texture2D soft;"))
            said = self.shale(f"trace a.yaml --pixel {shown} --why")
            self.assertRegex(said, r"It arose at soften.hlsl:4:\d+: sqrt\(-2\)", shown)
            self.assertIn("output SV_Target = (NaN", self.shale(offered(said, "to follow")))

    def test_why_looks_past_a_nan_that_is_hidden(self) -> None:
        self.write("show.hlsl", pixel_shader("soft[p.xy] + max(asin(p.x), 0)", "Texture2D soft;"))
        self.assertRegex(self.shale("trace a.yaml --pixel 5,1 --why"), r"(?s)It arose at show.hlsl:4:.*no other NaN in the 3 invocations")
        self.write("pairs.hlsl", PAIRS.replace("sqrt(abs(2.5 - id.x))", "max(sqrt(2.5 - id.x), 0)"))
        self.assertRegex(self.shale("trace a.yaml --pixel 5,1 --why"), r"(?s)It arose at show.hlsl:4:.*It arose at pairs.hlsl:4:")

    def test_a_nan_in_an_idle_attribute_does_not_end_the_search(self) -> None:
        self.write("pairs.hlsl", PAIRS.replace("sqrt(abs(2.5 - id.x))", "max(sqrt(2.5 - id.x), 0)"))
        self.write("idle.hlsl", "float4 main(float idle : IDLE, uint i : SV_VertexID, out float passed : IDLE) : SV_Position {\n"
                                "passed = idle; return float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1); }")
        self.write("show.hlsl", "Texture2D soft; float4 main(float4 p : SV_Position) : SV_Target { return soft[p.xy]; }")
        self.write("a.yaml", CHAIN.replace("{name: show,", "{name: show, vertex: idle.hlsl, attributes: {IDLE: idle},") + "buffers: {idle: {uint: [0, 2143289344, 0]}}")
        self.assertRegex(self.shale("trace a.yaml --pixel 5,1 --why"), r"(?s)'idle' at byte 4, which was written by the host.*It arose at pairs.hlsl:4:")

    def test_a_record_may_be_saved_again_or_damaged(self) -> None:
        self.shale("test a.yaml --update --record")
        text = (self.folder / "a.png.record").read_text()
        for saved in "\ufeff" + text.replace("\n", "\r\n"), f"# Kept.\n---\n{text}\n", text.replace("{shale_record: 1}", "shale_record: 1"):
            self.write("saved", saved.encode())
            self.assertEqual(self.shale("diff saved saved"), "every pass left the same\n")
            self.shale("diff a.png.record saved")
        self.write("saved", text.replace("shale_record: 1", "shale_record: 12"))
        self.assertIn("later version", self.shale("diff a.png.record saved", 2))
        self.write("a.png.record", text + "<<<<<<< HEAD\n")
        self.write("show.hlsl", pixel_shader("soft[p.yx]", "Texture2D soft;"))
        self.assertRegex(self.shale("test a.yaml --report report", 1), r"(?s)a.png.record:\d+.*--update replaces it")
        self.assertEqual((self.folder / "report/accept.sh").read_text().count("accept new/"), 2)

    def test_loading_is_no_pass(self) -> None:
        """Threads load pictures in any order."""
        self.write_picture("file.png", 2, [(1, 2, 3, 4)] * 4)
        self.write("show.hlsl", pixel_shader("file.mips[1][uint2(0, 0)]", "Texture2D file;"))
        self.render_scene("size: [1, 1]\nimages: {file: file.png}\npasses: [{pixel: show.hlsl}]", "--record one")
        self.assertEqual(re.findall(r"work: (\w+)", (self.folder / "one").read_text()), ["draw"])
        self.assertEqual(self.reads("trace scene.yaml --pixel 0,0"), [("file", [0, 0, 0], "host", None, "mips")])

    def test_names_stay_text(self) -> None:
        name = "a\x85\u2028 \"'</script>$(x):1"
        self.write("soften.hlsl", pixel_shader("made[p.xy] * gain", "Texture2D made; float gain;"))
        (self.folder / "caf\udce9").mkdir()
        for shader in "pairs.hlsl", "soften.hlsl":
            (self.folder / shader).rename(self.folder / "caf\udce9" / shader)
        quoted = json.dumps(name)
        self.write("caf\udce9/a.yaml", f"size: [8, 8]\nimages: {{made: {{}}, {quoted}: {{}}}}\nuniforms: {{gain: 1}}\npasses:\n"
                   f"  - {{compute: pairs.hlsl, groups: [1, 1, 1]}}\n  - {{name: {quoted}, pixel: soften.hlsl, color: {quoted}}}\n"
                   "  - {pixel: soften.hlsl}")
        self.render("caf\udce9/a.yaml --record one")
        self.render("caf\udce9/a.yaml --record two --set gain=0.5")
        said = self.shale("diff one two", 1)
        self.assertIn(f"differs is '{name}', draw 1: in '{name}'", said)
        flags = said.split("--pixel")[1].replace("--why", "")
        self.assertEqual(self.chosen(f"trace caf\udce9/a.yaml --pixel {flags}")["pass"], name)

    def test_a_record_names_the_pass_and_the_line(self) -> None:
        self.assertIn("goes with --update", self.shale("test a.yaml --record", 2))
        self.assertIn("a.png.record: created", self.shale("test a.yaml --update --record"))
        self.write("pairs.hlsl", "// All lines move.\n" + PAIRS)
        self.assertIn("1 passed", self.shale("test a.yaml --update"))
        self.write("pairs.hlsl", "// All lines move.\n" + PAIRS.replace("sqrt(abs(2.5 - id.x))", "sqrt(2.5 - id.x)"))
        said = self.shale("test a.yaml --report report", 1)
        self.assertRegex(said, r"differs is 'pairs', dispatch 0: in 'made', between \(6, 0\) and \(6, 7\)\n +its code has changed at\n"
                               r" +pairs.hlsl:5: float root = sqrt\(2.5 - id.x\);\n +to see that pass")
        for words in "to see why", "to see that pass":
            self.assertIn("It arose at pairs.hlsl:5:", self.shale(offered(said, words)))
        self.assertIn("pairs.hlsl:5: float root", (self.folder / "report/index.html").read_text())
        self.assertIn("a.png.record", (self.folder / "report/accept.sh").read_text())
        self.assertIn("a.png.record: replaced", self.shale("test a.yaml --update"))
        self.write("show.hlsl", pixel_shader("soft[p.yx]", "Texture2D soft;"))
        self.assertRegex(self.shale("test a.yaml", 1), r"(?s)differs is 'show', draw 2.*\n +show.hlsl:4: ")

    def test_each_kind_of_edit_is_placed(self) -> None:
        lines = ["RWTexture2D<float4> made; [numthreads(8, 8, 1)] void main(uint2 id : SV_DispatchThreadID) {",
                 "float a = id.x, b = id.y;", "float c = 1 - sqrt(a);", "c += b * 0.25;", "made[id] = float2(c, a).xyxy; }"]
        self.write("pairs.hlsl", "\n".join(lines))
        self.render("a.yaml --record before")
        for old, new, found in [("1 - sqrt(a)", "sqrt(a) - 1", "changed at\n  pairs.hlsl:3:"), ("sqrt(a)", "sqrt(b)", "at\n  pairs.hlsl:3:"),
                                ("sqrt", "exp", "at\n  pairs.hlsl:3:"), ("0.25", "0.5", "at\n  pairs.hlsl:4:"),
                                ("xyxy", "yxxy", "at\n  pairs.hlsl:5:"), (lines[3], "", "removed or moved, next to\n  pairs.hlsl:5:")]:
            self.write("pairs.hlsl", "\n".join(lines).replace(old, new))
            self.render("a.yaml --record after")
            self.assertRegex(self.shale("diff before after", 1), f"{found}.*\nto see that pass")

    def test_transfers_to_other_images_may_come_in_any_order(self) -> None:
        self.write_picture("red.png", 1, [(255, 0, 0, 255)])
        self.write_picture("blue.png", 1, [(0, 0, 255, 255)])
        self.write("show.hlsl", pixel_shader("1"))
        for other, status in ("soft", 0), ("made", 1):
            passes = ["{copy: red, to: made}", f"{{copy: blue, to: {other}}}", "{pixel: show.hlsl}"]
            made = ", ".join(f"{name}: {{}}" for name in sorted({"made", other}))
            for name, order in ("one", passes), ("two", passes[::-1]):
                self.render_scene(f"size: [1, 1]\nimages: {{red: red.png, blue: blue.png, {made}}}\npasses: [{', '.join(order)}]", f"--record {name}")
            self.shale("diff one two", status)

    def test_two_records_are_compared(self) -> None:
        self.write("soften.hlsl", pixel_shader("made[p.xy] * gain", "Texture2D made; float gain;"))
        self.write("a.yaml", CHAIN.replace("samplers: {smooth: {address: clamp}}", "uniforms: {gain: 1}"))
        plain = self.render("a.yaml")
        self.assertEqual(self.render("a.yaml --record one --threads 1"), plain)
        self.shale("trace a.yaml --pixel 7,7 --record same")
        self.assertEqual(self.shale("diff one same"), "every pass left the same\n")
        self.render("a.yaml --record other --set gain=2")
        said = self.shale("diff one other", 1)
        self.assertRegex(said, "differs is 'soften', draw 1: in 'soft'.*\nits code is the same")
        self.assertRegex(self.shale(offered(said, "to see that pass")), r"\* 2. .soften.(.|\n)*target 0 holds \(1.414")
        self.write("show.hlsl", pixel_shader("soft[p.yx]", "Texture2D soft;"))
        self.render("a.yaml --record both --set gain=2")
        self.assertRegex(self.shale("diff one both", 1), r"(?s)differs is 'soften'.*has other code is 'show'.*  show.hlsl:4: ")
        self.write("b.yaml", (self.folder / "a.yaml").read_text().replace("passes:", "passes:\n  - {mips: made}"))
        self.render("b.yaml --record shifted")
        self.assertRegex(self.shale("diff one shifted", 1), r"(?s)differs is the mips before draw 0.*has other code is 'show'")
        self.write("show.hlsl", pixel_shader("soft[p.xy]", "Texture2D soft;"))
        self.render("a.yaml --record longer --frame 1")
        self.assertIn("frame 1, which only longer has", self.shale("diff one longer", 1))
        self.assertIn("not a record", self.shale("diff one out.png", 2))
        self.write("cut", (self.folder / "one").read_text()[:-40])
        self.assertRegex(self.shale("diff one cut", 2), r"^cut:\d+")
