"""HLSL in a scene means what it means on Direct3D, and what Direct3D refuses is an error."""
from workspace import BLUE, GREEN, RED, Workspace, pixel_shader

COVER = "float4 cover(uint i, float z = 0.5) { return float4(i % 3 == 1 ? 3 : -1, i % 3 == 2 ? 3 : -1, z, 1); }\n"
DRAW = "vertex: a.hlsl:vs, pixel: a.hlsl:ps"


class Direct3D(Workspace):
    def check_draw(self, source: str, keys: str, wanted: str, buffers: str = "") -> None:
        self.write("a.hlsl", COVER + source)
        self.check_scene(f"size: [1, 1]\nimages: {{output: {{format: rgba32f}}}}\nbuffers: {{{buffers}}}\n"
                         f"passes: [{{{DRAW}, {keys}}}]\nexpect: {{pixel: [0, 0], value: [{wanted}]}}")

    def refuse(self, scene: str, message: str, status: int = 2) -> None:
        self.write("scene.yaml", scene)
        self.assertRegex(self.shale("render scene.yaml --size 1x1 -o out.png", status), f"^scene.yaml:.*error: .*{message}")

    def test_ids_leave_out_the_base(self) -> None:
        source = """
            float4 vs(uint i : SV_VertexID, uint n : SV_InstanceID, int first : SV_StartVertexLocation, float a : A,
                      out float4 seen : SEEN) : SV_Position { seen = float4(i, n, first, a); return cover(i); }
            float4 ps(nointerpolation float4 seen : SEEN) : SV_Target { return seen; }"""
        keys, values = "indirect: b, attributes: {A: a}", "a: {float: [0, 10, 20, 30, 40, 50, 60, 70]}"
        self.check_draw(source, keys, "0, 1, 4, 40", f"{values}, b: {{uint: [3, 2, 4, 5]}}")
        self.check_draw(source, f"{keys}, indices: c", "3, 0, 2, 50", f"{values}, b: {{uint: [3, 1, 1, 2, 5]}}, c: {{uint: [0, 3, 4, 5]}}")

    def test_a_matrix_is_fed_by_its_majorness(self) -> None:
        each = "{buffer: b, per_instance: true"
        for declared, attributes, wanted in [
            ("float2x3 m", f"M: {each}}}", "1, 3, 5, 2"),
            ("row_major float2x3 m", f"M: {each}}}", "1, 2, 3, 4"),
            ("float2x3 m", f"M0: {each}, offset: 16}}, M1: {each}}}", "5, 1, 3, 6"),
        ]:
            self.check_draw(f"float4 vs(uint i : SV_VertexID, {declared} : M, out float4 seen : SEEN) : SV_Position"
                            "{ seen = float4(m[0], m[1][0]); return cover(i); }"
                            "float4 ps(nointerpolation float4 seen : SEEN) : SV_Target { return seen; }",
                            f"vertices: 3, attributes: {{{attributes}}}", wanted, "b: {float: [1, 2, 3, 4, 5, 6]}")

    def test_a_matrix_passes_between_stages_by_its_majorness(self) -> None:
        vertex = "float4 vs(uint i : SV_VertexID, out float2x3 m : M) : SV_Position { m = float2x3(1, 2, 3, 4, 5, 6); return cover(i); }"
        for inputs, result, wanted in [("float2 m : M2", "m.xyxy", "3, 6"), ("float2x3 m : M", "m[1].xyzz", "4, 5, 6"),
                                       ("float2x3 m : M", "EvaluateAttributeCentroid(m[1]).xyzz", "4, 5, 6")]:
            self.check_draw(f"{vertex} float4 ps({inputs}) : SV_Target {{ return round({result}); }}", "vertices: 3", wanted)

    def test_a_sample_offset_may_differ_in_each_lane(self) -> None:
        self.write("a.hlsl", """
            RWTexture2D<float4> flat; RWTexture3D<float4> deep;
            [numthreads(1, 1, 1)] void main(uint3 i : SV_DispatchThreadID) { flat[i.xy] = deep[i] = float4(i, i.x * i.y) / 256; }""")
        self.write("b.hlsl", pixel_shader(
            "float4(all(flat.SampleBias(s, uv, 0.4, o.xy) == select(odd, flat_odd, flat_even)),"
            "all(deep.Sample(s, uvw, o) == select(odd, deep_odd, deep_even)), any(flat_odd != flat_even), any(deep_odd != deep_even))",
            """Texture2D flat; Texture3D deep; SamplerState s;
            #define odd (int(p.x) % 2 == 1)
            #define o (odd ? int3(-8, 7, 2) : int3(19, -1, 0))
            #define uvw float3(uv, 0.3)
            #define flat_odd flat.SampleBias(s, uv, 0.4, int2(-8, 7))
            #define flat_even flat.SampleBias(s, uv, 0.4, int2(3, -1))
            #define deep_odd deep.Sample(s, uvw, int3(-8, 7, 2))
            #define deep_even deep.Sample(s, uvw, int3(3, -1, 0))"""))
        self.assertEqual(set(self.render_scene("""
            size: [6, 6]
            images: {flat: {size: [16, 16], mips: true}, deep: {type: 3d, size: [16, 16, 16], mips: true}}
            samplers: {s: {}}
            passes: [{compute: a.hlsl, over: deep}, {mips: flat}, {mips: deep}, {pixel: b.hlsl}]""")), {(255, 255, 255, 255)})

    def test_wave_size(self) -> None:
        scene = "buffers: {b: {bytes: 4}}\npasses: [{compute: a.hlsl, groups: 1}]\nexpect: {buffer: b, uint: %d}"
        source = "RWStructuredBuffer<uint> b; [WaveSize(%s)] [numthreads(64, 1, 1)] void main() { b[0] = WaveActiveSum(1); }"
        for sizes, device, wanted in [("8", 32, 8), ("4, 16", 32, 16), ("4, 128", 8, 8), ("16, 128, 64", 32, 64)]:
            self.write("a.hlsl", source % sizes)
            self.write("scene.yaml", scene % wanted)
            self.assertEqual(self.shale(f"test scene.yaml --wave-size {device}"), "ok      scene.yaml\n1 passed\n")
        self.write("a.hlsl", source % "128")
        self.refuse(scene % 0, "at most 64 lanes", 3)
        self.write("a.hlsl", source % "12")
        self.assertIn("powers of 2", self.shale("test scene.yaml", 2))

    def test_patches_and_their_factors(self) -> None:
        self.write("a.hlsl", """
            struct Point { uint value : VALUE; };
            struct Factors { float edges[2] : SV_TessFactor; };
            RWStructuredBuffer<float> seen;
            Point vs(uint i : SV_VertexID) { Point p = {i + 1}; return p; }
            Factors factors() { Factors f = {1, 40}; return f; }
            [domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(1)]
            [patchconstantfunc("factors")] [maxtessfactor(4)]
            Point hs(InputPatch<Point, 5> points) { return points[4]; }
            [domain("isoline")] float4 ds(Factors f, float2 uv : SV_DomainLocation, OutputPatch<Point, 1> points,
                                          uint id : SV_PrimitiveID) : SV_Position
            {
                seen[id] = points[0].value;
                if (uv.x > 0 && uv.x < 0.3)
                    seen[2] = uv.x;
                return 1;
            }
            """)
        scene = ("size: [1, 1]\nbuffers: {seen: {bytes: 12}}\nexpect: {buffer: seen, float: [5, 10, 0.25]}\n"
                 "passes: [{vertex: a.hlsl:vs, hull: a.hlsl:hs, domain: a.hlsl:ds, vertices: 10%s}]")
        self.check_scene(scene % "")
        self.refuse(scene % ", patch_points: 4", "patches of 5")

    def test_integers_and_floats_must_agree(self) -> None:
        for declared, resources, pass_keys in [
            ("Texture2D<uint> t;", "images: {t: {}}", ""),
            ("Texture2D<float> t;", "images: {t: {format: r32i}}", ""),
            ("RWTexture2D<int> t;", "images: {t: {format: r32f}}", ""),
            ("Texture2D<uint> t;", "images: {a: {format: r32u}}", ", bind: {t: {image: a, format: r32f}}"),
            ("Buffer<float> t;", "buffers: {t: {uint: 1, format: r32u}}", ""),
        ]:
            self.write("a.hlsl", pixel_shader("t[0]", declared))
            self.refuse(f"{resources}\npasses: [{{pixel: a.hlsl{pass_keys}}}]", "for 't' has the format")
        self.write("a.hlsl", "void main(out float4 a : SV_Target0, out uint b : SV_Target1) { a = b = 1; }")
        self.refuse("images: {b: {}}\npasses: [{pixel: a.hlsl, color: [output, b]}]", "the target 'b' .* as integers")
        self.refuse("images: {output: {format: r8u}}\npasses: [{pixel: a.hlsl}]", "the target 'output' .* as floats")

    def test_so_must_an_attribute_that_is_used(self) -> None:
        shaders = ("float4 vs(uint i : SV_VertexID, %s a : A, out float b : B) : SV_Position { b = %s; return cover(i); }"
                   "float4 ps(float b : B) : SV_Target { return round(b); }")
        for declared, given, taken in [("uint", "r32f", "integers"), ("float", "rgba8u", "floats")]:
            keys, buffers = f"attributes: {{A: {{buffer: b, format: {given}}}}}", "b: {bytes: 12}"
            self.check_draw(shaders % (declared, "2"), keys, "2", buffers)
            self.write("a.hlsl", COVER + shaders % (declared, "a"))
            self.refuse(f"buffers: {{{buffers}}}\npasses: [{{{DRAW}, {keys}}}]", f"the attribute 'A' .* as {taken}")

    def test_integers_from_depth_and_stencil_are_the_stencil(self) -> None:
        self.write("a.hlsl", pixel_shader("t.Load(0).rgrg / 255.0", "Texture2D<uint2> t;"))
        self.assertEqual(self.render_scene("""
            size: [1, 1]
            images: {t: {format: d24s8}}
            passes: [{color: [], depth: {image: t, clear: 0.5}, stencil: {clear: 7}}, {pixel: a.hlsl}]
            """), [(7, 7, 7, 7)])

    def test_depth_that_nothing_clears(self) -> None:
        self.write("a.hlsl", COVER + "float z; float4 tint; float4 vs(uint i : SV_VertexID) : SV_Position { return cover(i, z); }"
                                     "float4 ps() : SV_Target { return tint; }")

        def draw(depth: str, z: float, color: tuple[int, ...]) -> str:
            return f"{{{DRAW}, vertices: 3, depth: {{image: d, {depth}}}, uniforms: {{z: {z}, tint: {list(color)}}}}}"
        scene = "size: [1, 1]\nimages: {d: {format: d32f, layers: 2}}\npasses: [{clear: [0, 0, 1, 1]}, %s]"
        for passes, frames in [
            ([draw("", 0.5, RED), draw("", 0.6, GREEN)], [RED, RED]),
            ([draw("test: greater", 0.5, RED), draw("", 0.6, GREEN)], [RED, BLUE]),
            ([draw("layer: 0, clear: 0", 0.5, GREEN), draw("layer: 1, test: less_equal", 0.5, RED)], [RED, RED]),
            ([draw("", 0.5, RED), "{color: [], depth: {image: d, clear: 0.25}}"], [RED, BLUE]),
            ([draw("", 0.5, RED), draw("test: equal", 0.5, GREEN)], [GREEN, GREEN]),
        ]:
            self.assertEqual([self.render_scene(scene % ", ".join(passes), f"--frame {n}")[0] for n in (0, 1)], frames, passes)
        repeating = f"{{{DRAW}, vertices: 3, repeat: 2, depth: {{image: d, layer: 0}}, uniforms: {{z: iteration / 2, tint: [1 - iteration, iteration, 0, 1]}}}}"
        self.assertEqual(self.render_scene(scene % repeating), [RED])
        self.refuse(scene % draw("test: equal", 0.5, RED), "no pass clears")

    def test_an_input_that_nothing_feeds_is_an_error_if_it_is_used(self) -> None:
        start = COVER + """struct Inner { float a : A; float spare : SPARE; }; struct All { float4 p : SV_Position; Inner inner; };
                           float4 vs(uint i : SV_VertexID, float unread : UNREAD, out float a : A) : SV_Position { a = 1; return cover(i); }
                           float first(Inner x) { return x.a; } float second(Inner x) { return x.spare; }"""
        scene = f"size: [1, 1]\npasses: [{{{DRAW}, vertices: 3}}]"
        for pixel, is_used in [("(All all) : SV_Target { return first(all.inner); }", False),
                               ("(All all) : SV_Target { All copy = all; return second(copy.inner); }", True),
                               ("(float a : A, float spare : SPARE) : SV_Target { return a; }", False),
                               ("(float a : A, float2 spare : SPARE) : SV_Target { return spare.y; }", True),
                               ("(bool spare : SPARE) : SV_Target { return spare; }", True)]:
            self.write("a.hlsl", f"{start} float4 ps{pixel}")
            if is_used:
                self.refuse(scene, "nothing feeds the pixel shader's input SPARE")
            else:
                self.assertEqual(self.render_scene(scene), [(255,) * 4])
        self.assertIn("warning: nothing feeds", self.shale("render a.hlsl:ps --size 1x1 -o out.png"))
        self.write("a.hlsl", start.replace("a = 1", "a = unread") + "float4 ps(float a : A) : SV_Target { return a; }")
        self.refuse(scene, "nothing feeds the vertex shader's input UNREAD")

    def test_an_unfed_attribute_may_end_in_varyings_that_nothing_reads(self) -> None:
        scene = f"size: [1, 1]\npasses: [{{{DRAW}, vertices: 3}}]"
        for statements, matters in [("o.uv = v.n.xy;", False),
                                    ("o.n = normalize(v.n.zyx * 2); o.uv = twice(v.n.x);", False),
                                    ("copy(v.n.xy, o.uv);", False),
                                    ("o.uv = v.n.xy; o.c = o.uv.x;", True),
                                    ("o.uv = v.n.xy; o.p.z = twice(v.n.x);", True),
                                    ("copy(v.n.xy, o.c.xy);", True),
                                    ("o.uv = v.n.xy; if (v.n.x > 0) o.c = 0;", True),
                                    ("o.uv = v.n.xy; o.c[(uint)v.n.x] = 0;", True),
                                    ("o.uv = v.n.xy; kept = v.n.x; o.c = kept;", True)]:
            self.write("a.hlsl", COVER + """
                struct In { uint i : SV_VertexID; float3 n : NORMAL; }; static float kept;
                struct Out { float4 p : SV_Position; float2 uv : UV; float4 c : C; float3 n : N; };
                float twice(float x) { return 2 * x; } void copy(float2 a, out float2 b) { b = a; }
                float4 ps(float4 c : C, float2 uv : UV) : SV_Target { return c; }
                Out vs(In v) { Out o = (Out)0; o.p = cover(v.i); o.c = 1; """ + statements + " return o; }")
            with self.subTest(statements):
                if matters:
                    self.refuse(scene, "nothing feeds the vertex shader's input NORMAL")
                else:
                    self.assertEqual(self.render_scene(scene), [(255,) * 4])

    def test_an_unfed_input_of_a_later_stage_may_only_pass_on(self) -> None:
        source = COVER + """
            struct Fed { float4 p : SV_Position; float4 c : C; };
            struct All { float4 p : SV_Position; float4 c : C; float3 n : N; };
            struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
            Fed vs(uint i : SV_VertexID) { Fed o = {cover(i), (float4)1}; return o; }
            Factors factors() { return (Factors)1; }
            #define HULL [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] \\
                [outputcontrolpoints(3)] [patchconstantfunc("factors")]
            HULL All hs(InputPatch<All, 3> v, uint i : SV_OutputControlPointID) { return v[i]; }
            HULL Fed fed_hs(InputPatch<Fed, 3> v, uint i : SV_OutputControlPointID) { return v[i]; }
            [domain("tri")] All ds(Factors f, float3 w : SV_DomainLocation, const OutputPatch<All, 3> v) {
                All o = v[0]; o.p = w.x * v[0].p + w.y * v[1].p + w.z * v[2].p; o.n = w.x * v[0].n + w.y * v[1].n; return o; }
            [maxvertexcount(3)] void gs(triangle All v[3], inout TriangleStream<All> s) {
                for (int i = 0; i < 3; i++) { All o = v[i]; o.n.x *= 2; s.Append(o); } }
            float4 ps(All v) : SV_Target { return v.c; }
            float4 lit(All v) : SV_Target { return v.c + v.n.x; }
            """
        self.write("a.hlsl", source)
        for first, stages in [("geometry", "geometry: a.hlsl:gs"), ("hull", "hull: a.hlsl:hs, domain: a.hlsl:ds"),
                              ("domain", "hull: a.hlsl:fed_hs, domain: a.hlsl:ds, geometry: a.hlsl:gs")]:
            draw = f"\n- {{vertex: a.hlsl:vs, vertices: 3, {stages}, pixel: a.hlsl:"
            with self.subTest(stages):
                self.assertEqual(self.render_scene(f"size: [1, 1]\npasses:{draw}ps}}"), [(255,) * 4])
                self.refuse(f"passes:{draw}ps}}{draw}lit}}", f"nothing feeds the {first} shader's input N")

    def test_a_struct_that_is_copied_needs_only_the_members_that_matter(self) -> None:
        start = """
            struct Light { float4 color; float range; float2 cone[2]; }; struct Frame { Light sun; float fog; };
            Light lights[2]; ConstantBuffer<Frame> all; [[vk::push_constant]] Frame pushed; static Light kept;
            Light pick(int i) { return lights[i]; } float4 shade(Light l) { return l.color * GAIN; }
            float4 main(float4 p : SV_Position) : SV_Target { """
        for body, uniforms in [("Light l = lights[(int)p.x]; return shade(l);", "lights: [LIGHT]"),
                               ("kept = pick(0); return shade(kept);", "lights: [LIGHT]"),
                               ("Frame f = all; return shade(f.sun);", "all: {sun: LIGHT}"),
                               ("Frame f = pushed; return shade(f.sun);", "sun: LIGHT")]:
            self.write("a.hlsl", start + body + "}")
            scene = f"size: [1, 1]\nuniforms: {{{uniforms.replace('LIGHT', '{color: [1, 0, 0, 1]}')}}}\npasses: [{{pixel: a.hlsl}}]\n"
            with self.subTest(body):
                self.assertEqual(self.render_scene(scene + "defines: {GAIN: 1}"), [(255, 0, 0, 255)])
                self.refuse(scene + "defines: {GAIN: l.range}", "lacks 'range', which")
                self.refuse(scene + "defines: {GAIN: '(l.cone[1].y > 0 ? 1 : 2)'}", "lacks 'cone', which")
