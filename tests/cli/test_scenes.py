"""What each key of a scene does, and the errors that a scene can have."""
from workspace import BLACK, BLUE, GREEN, RED, Workspace, pixel_shader

TRIANGLE = """
    float z; float4 tint;
    float4 vs(uint id : SV_VertexID) : SV_Position { return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, z, 1); }
    float4 ps() : SV_Target { return tint; }
    """
CLEAR = (0, 0, 0, 0)


def draw(keys: str, tint: str = "1, 0, 0, 1", z: float = 0.5) -> str:
    return f"{{vertex: t.hlsl:vs, pixel: t.hlsl:ps, vertices: 3, uniforms: {{tint: [{tint}], z: {z}}}, {keys}}}"


class Passes(Workspace):
    def setUp(self) -> None:
        super().setUp()
        self.write("t.hlsl", TRIANGLE)

    def test_what_only_dead_code_uses_may_still_be_supplied(self) -> None:
        self.write("a.hlsl", """
            Texture2D t; SamplerState s; float k; RWStructuredBuffer<uint> o;
            [numthreads(1, 1, 1)] void main() { bool on = true; on = false; o[0] = on ? k * t.Sample(s, 0).x : 7; }""")
        self.write("a.yaml", "images: {t: {}}\nbuffers: {o: {bytes: 4}}\nuniforms: {k: 2}\n"
                             "passes: [{compute: a.hlsl, groups: [1, 1, 1]}]")
        self.assertIn("warning: no shader here has the uniform 'k'", self.shale("render a.yaml --save o=o.bin"))
        self.assertEqual((self.folder / "o.bin").read_bytes(), bytes([7, 0, 0, 0]))

    def test_mesh_shaders(self) -> None:
        self.write("m.hlsl", """
            struct Load { float green; };
            struct Vertex { float4 at : SV_Position; float red : RED; };
            struct Face { float green : GREEN; };
            groupshared Load load;
            [numthreads(1, 1, 1)] void amplify(uint id : SV_GroupID) { load.green = 0.2 * id; DispatchMesh(1, 1, 1, load); }
            [outputtopology("triangle")] [numthreads(3, 1, 1)]
            void build(uint id : SV_GroupIndex, in payload Load given, out vertices Vertex v[3],
                       out indices uint3 t[1], out primitives Face f[1]) {
                SetMeshOutputCounts(3, 1);
                v[id].at = float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1);
                v[id].red = 1;
                t[0] = uint3(0, 1, 2);
                f[0].green = given.green;
            }
            float4 shade(float green : GREEN, float red : RED) : SV_Target { return float4(red, green, 0, 1); }""")
        self.write("m.mesh", """#version 460
            #extension GL_EXT_mesh_shader : require
            layout(local_size_x = 1) in; layout(triangles, max_vertices = 3, max_primitives = 1) out;
            void main() {
                SetMeshOutputsEXT(3, 1);
                for (int i = 0; i < 3; i++)
                    gl_MeshVerticesEXT[i].gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
                gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
            }""")
        stages = "mesh: m.hlsl:build, pixel: m.hlsl:shade"
        for scene, wanted in [
            (f"passes: [{{amplification: m.hlsl:amplify, {stages}, groups: 3}}]", (255, 102, 0, 255)),
            (f"passes: [{{task: m.hlsl:amplify, {stages}, indirect: n}}]\nbuffers: {{n: {{uint: [4, 1, 1]}}}}", (255, 153, 0, 255)),
            ("passes: [{mesh: m.mesh, pixel: t.hlsl:ps, groups: 1, uniforms: {tint: [0, 0, 1, 1]}}]", BLUE),
        ]:
            self.assertEqual(self.render_scene(f"size: [2, 1]\n{scene}", "--check")[0], wanted, scene)
        self.shale("init m.hlsl -o m.yaml")
        self.assertIn("- amplification: m.hlsl:amplify\n    mesh: m.hlsl:build\n", (self.folder / "m.yaml").read_text())
        trace = self.shale("trace m.yaml --invocation 2,0,0")
        self.assertIn("mesh invocation 2,0,0", trace)
        self.assertIn("(-1, 3, 0, 1)", trace)

    def test_state(self) -> None:
        grey, green = "clear: [0.2, 0.2, 0.2, 0.2]", "0, 1, 0, 1"
        for passes, wanted in [
            ([draw("cull: back")], RED),
            ([draw("cull: front")], CLEAR),
            ([draw("cull: back, front: cw")], CLEAR),
            ([draw(f"{grey}, blend: alpha", "1, 0, 0, 0.5")], (153, 26, 26, 153)),
            ([draw(f"{grey}, blend: add", "0.4, 0, 0, 0.4")], (153, 51, 51, 153)),
            ([draw(f"{grey}, blend: {{color: [one, one, reverse_subtract], alpha: [one, zero]}}")], (0, 51, 51, 255)),
            ([draw(f"{grey}, channels: ga")], (51, 0, 51, 255)),
            ([draw("depth: {clear: 1}"), draw("depth: {}", green, 0.6)], RED),
            ([draw("depth: {clear: 1, write: false}"), draw("depth: {}", green, 0.6)], GREEN),
            ([draw("depth: {clear: 1}"), draw("depth: {test: greater}", green, 0.6)], GREEN),
            ([draw("depth: {clear: 1}"), draw("", green, 0.6)], GREEN),
            ([draw("stencil: {clear: 0, reference: 3, pass: replace}"), draw("stencil: {test: equal, reference: 3}", green)], GREEN),
            ([draw("stencil: {clear: 0, reference: 3, pass: replace}"), draw("stencil: {test: equal, reference: 2}", green)], RED),
            ([draw("scissor: [1, 0, 1, 1]")], CLEAR),
            ([draw("viewport: [1, 0, 1, 1]")], CLEAR),
            ([draw("blend: add, repeat: 2, instances: 2", "0.2, 0, 0, 1")], (204, 0, 0, 255)),
            (["{clear: [0, 0, 1, 1]}"], BLUE),
        ]:
            self.assertEqual(self.render_scene(f"size: [2, 1]\npasses: [{', '.join(passes)}]")[0], wanted, passes)

    def test_stages_link_by_semantic(self) -> None:
        self.write("a.hlsl", """
            float4 vs(uint id : SV_VertexID, out float a : RED, out float b[2] : TEXCOORD0, out uint c : Blue) : SV_Position
            {
                a = 0.2; b[0] = 1; b[1] = 0.4; c = 7;
                return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1) * 4;
            }
            float4 ps(uint c : BLUE0, float none : OTHER, float b : TEXCOORD1, float a : red, float4 p : SV_Position) : SV_Target
            {
                return float4(a, b, c / 255.0, p.w / 255);
            }
            """)
        self.write("scene.yaml", "size: [1, 1]\npasses: [{vertex: a.hlsl:vs, pixel: a.hlsl:ps, vertices: 3}]")
        self.assertEqual(self.shale("render scene.yaml -o out.png"), "")
        self.assertEqual(self.pixels("out.png"), [(51, 102, 7, 4)])

    def test_vertex_and_index_buffers(self) -> None:
        self.write("a.hlsl", """
            float4 vs(float2 p : POSITION, float shift : SHIFT, inout float4 color : COLOR) : SV_Position
            { return float4(p.x + shift, p.y, 0, 1); }
            float4 ps(float4 color : COLOR) : SV_Target { return color; }
            """)
        self.assertEqual(self.render_scene("""
            size: [2, 1]
            buffers:
              corners: {float: [[9, 9], [-1, -1], [0, 0], [-1, 1]]}
              order: {ushort: [1, 2, 3]}
              copies: {uint: [0, 0xFF00FF00, 0x3F800000, 0xFFFF0000]}
            passes:
              - vertex: a.hlsl:vs
                pixel: a.hlsl:ps
                attributes:
                  POSITION: corners
                  SHIFT: {buffer: copies, stride: 8, per_instance: true}
                  COLOR: {buffer: copies, format: rgba8, offset: 4, stride: 8, per_instance: true}
                indices: order
                instances: 2
            """), [GREEN, BLUE])

    def test_targets_mips_layers_and_copies(self) -> None:
        self.write("two.hlsl", "void main(float4 p : SV_Position, out float4 a : SV_Target0, out int b : SV_Target1) { a = p.x; b = -3; }")
        self.check_scene(f"""
            size: [4, 2]
            images:
              ramp: {{format: r32f, mips: true}}
              ids: {{format: r32i}}
              stack: {{scale: 0.5, layers: 2, mips: 2}}
              many: {{samples: 4}}
              small: {{size: [1, 1], format: rgba16f}}
            passes:
              - {{pixel: two.hlsl, color: [ramp, ids]}}
              - mips: ramp
              - {draw("color: {image: stack, mip: 1, layer: 1}")}
              - {draw("color: {image: many, resolve: output}, depth: {clear: 1}", "0, 0, 1, 1", 0.25)}
              - {{copy: output, to: small}}
            expect:
              - {{image: ramp, mip: 1, pixel: [1, 0], value: 3}}
              - {{image: ids, pixel: [3, 1], value: -3}}
              - {{image: stack, mip: 1, layer: 1, pixel: [0, 0], value: [255, 0, 0, 255]}}
              - {{image: stack, mip: 1, pixel: [0, 0], value: [0, 0, 0, 0]}}
              - {{image: small, pixel: [0, 0], value: [0, 0, 1, 1]}}
            """)

    def test_frames_follow_each_other_only_where_they_must(self) -> None:
        self.write("count.hlsl", """
            RWStructuredBuffer<uint> total; uint iteration; uint step;
            [numthreads(1, 1, 1)] void main() { total[0] += step + iteration; }
            """)
        self.check_scene("""
            size: [1, 1]
            buffers: {total: {uint: [100]}}
            passes:
              - {compute: count.hlsl, groups: [1], uniforms: {step: 1000}, once: true}
              - {compute: count.hlsl, groups: [1], uniforms: {step: 1}, repeat: 3}
            expect: [{buffer: total, uint: 1130, frame: 4}, {buffer: total, uint: 1106}]
            """)
        self.assertEqual(self.render_scene(f"size: [1, 1]\npasses: [{draw('blend: add', '0.2, 0, 0, 1')}]", "--frame 2"), [(153, 0, 0, 255)])
        self.write("a.hlsl", pixel_shader("float4(1, 0, 0, 1)"))
        self.assertEqual(self.render("a.hlsl --size 1x1 --frame 2000000000"), [RED])

    def test_each_frame_has_its_own_uniforms(self) -> None:
        for declaration in "uint frame;", "[[vk::push_constant]] cbuffer Pushed { uint frame; };":
            self.write("sum.hlsl", f"""
                RWStructuredBuffer<uint> total; uint step; {declaration}
                [numthreads(1, 1, 1)] void main() {{ total[0] += step + frame; }}
                """)
            self.check_scene("""
                size: [1, 1]
                buffers: {total: {uint: [0]}}
                passes:
                  - {compute: sum.hlsl, groups: [1], uniforms: {step: 1000}, once: true}
                  - {compute: sum.hlsl, groups: [1], uniforms: {step: 100}}
                expect: [{buffer: total, uint: 1510, frame: 4}]
                """)

    def test_counters_and_indirect_work(self) -> None:
        self.write("a.hlsl", """
            AppendStructuredBuffer<uint> found; RWStructuredBuffer<uint> runs; Buffer<float> weights;
            [numthreads(8, 1, 1)] void find(uint i : SV_GroupIndex) { if (weights[i] > 0.5) found.Append(i); }
            [numthreads(1, 1, 1)] void count() { InterlockedAdd(runs[0], 1); }
            """)
        self.check_scene("""
            buffers:
              weights: {half: [0, 1, 0, 1, 1], format: r16f}
              found: {bytes: 32, counter: groups}
              groups: {uint: [0, 1, 1]}
              runs: {uint: [50]}
            passes:
              - {compute: a.hlsl:find, groups: 1}
              - zero: runs
              - {compute: a.hlsl:count, indirect: groups}
            expect: [{buffer: found, uint: [1, 3, 4]}, {buffer: runs, uint: 3}]
            """)


class Values(Workspace):
    def test_uniforms_of_every_shape(self) -> None:
        self.write("a.hlsl", """
            struct Light { float3 color; int kind; };
            struct Pushed { float first; uint2 second; };
            cbuffer Frame : register(b0) { float2x3 m; row_major float2x2 r; Light lights[3]; bool lit; double wide; float unused; };
            ConstantBuffer<Light> sun : register(b1);
            [[vk::push_constant]] Pushed pushed;
            [[vk::constant_id(4)]] const int COUNT = 1;
            RWStructuredBuffer<float> seen : register(u0);
            [numthreads(1, 1, 1)] void main()
            {
                float values[] = { m[0][2], m[1][0], r[0][1], lights[1].color.z, lights[1].kind, lights[2].kind,
                                   lit, (float)wide, sun.kind, pushed.first, pushed.second.y, COUNT, SCALE };
                for (int i = 0; i < 13; i++)
                    seen[i] = values[i];
            }
            """)
        self.check_scene("""
            defines: {SCALE: 1}
            buffers: {seen: {bytes: 52}}
            uniforms:
              m: [[1, 2, 3], [4, 5, 6]]
              r: [[1, 7], [2, 3]]
              lights: [{color: [0, 0, 0], kind: 0}, {kind: -2, color: [1, 2, 8]}]
              lit: true
              wide: 0.5
              sun: {color: [0, 0, 0], kind: 9}
              first: 1
              second: [1, 11]
            constants: {COUNT: 12}
            passes: [{compute: a.hlsl, groups: 1, uniforms: {first: 10}, defines: {SCALE: 13}}]
            expect: {buffer: seen, float: [3, 4, 7, 8, -2, 0, 1, 0.5, 9, 10, 11, 12, 13]}
            """)

    def test_registers_of_different_kinds_do_not_collide(self) -> None:
        self.write_picture("a.png", 2, [RED, BLUE])
        self.write("a.hlsl", pixel_shader("albedo.Sample(point_sampler, uv + shift)", """
            Texture2D albedo : register(t0); SamplerState point_sampler : register(s0); cbuffer C : register(b0) { float shift; };"""))
        scene = """
            size: [2, 1]
            images: {{bricks: a.png}}
            samplers: {{point_sampler: {{filter: nearest, {}}}}}
            passes: [{{pixel: a.hlsl, bind: {{albedo: bricks}}, uniforms: {{shift: 0}}}}]
            """
        self.assertEqual(self.render_scene(scene.format("")), [RED, BLUE])
        self.assertEqual(self.render_scene(scene.format(""), "--set shift=0.5"), [BLUE, RED])
        self.assertEqual(self.render_scene(scene.format("address: border, border: black"), "--set shift=0.5"), [BLACK, BLACK])

    def test_spirv_without_names_binds_by_address(self) -> None:
        self.write("a.spvasm", """
            OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main" %data
            OpExecutionMode %main LocalSize 1 1 1
            OpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0
            OpDecorate %data DescriptorSet 2
            OpDecorate %data Binding 5
            %void = OpTypeVoid
            %type = OpTypeFunction %void
            %uint = OpTypeInt 32 0
            %block = OpTypeStruct %uint
            %pointer = OpTypePointer StorageBuffer %block
            %data = OpVariable %pointer StorageBuffer
            %seven = OpConstant %uint 7
            %value = OpConstantComposite %block %seven
            %main = OpFunction %void None %type
            %start = OpLabel
            OpStore %data %value
            OpReturn
            OpFunctionEnd
            """)
        self.write("scene.yaml", 'buffers: {b: {bytes: 4}}\npasses: [{compute: a.spvasm, groups: 1, bind: {"2.5": b}}]')
        self.shale("render scene.yaml --save b=b.bin")
        self.assertEqual((self.folder / "b.bin").read_bytes(), b"\7\0\0\0")

    def test_the_camera_looks_the_same_from_hlsl_and_glsl(self) -> None:
        self.write("a.hlsl", pixel_shader("mul(view, float4(1, 2, 3, 1)) * 0.1 + 0.5", "float4x4 view;"))
        self.write("a.frag", "uniform mat4 view; out vec4 color; void main() { color = view * vec4(1, 2, 3, 1) * 0.1 + 0.5; }")
        for shader in "a.hlsl", "a.frag":
            self.assertEqual(self.render(f"{shader} --size 1x1 --camera '{{eye: [5, 0, 0]}}'"), [(51, 178, 25, 153)])

    def test_a_uniform_of_any_name_can_take_a_built_in(self) -> None:
        self.write("a.hlsl", pixel_shader("mul(ToEye, float4(1, 2, 3, 1)) * 0.1 + 0.5", "float4x4 ToEye;"))
        self.assertEqual(self.render("a.hlsl --size 1x1 --camera '{eye: [5, 0, 0]}' --set ToEye=view"), [(51, 178, 25, 153)])
        self.assertIn("'time' is a float", self.shale("render a.hlsl -o a.png --set ToEye=time", 2))


class Errors(Workspace):
    def test_each_names_its_line(self) -> None:
        self.write("t.hlsl", TRIANGLE)
        self.write("one.hlsl", pixel_shader("1"))
        self.write("tex.hlsl", pixel_shader("albedo.Load(0)", "Texture2D albedo;"))
        self.write("time.hlsl", pixel_shader("time", "float4 time;"))
        self.write("bad.png", "text")
        one, tint = "passes: [{pixel: one.hlsl}]", "passes: [{pixel: t.hlsl:ps}]"
        for scene, message in [
            (f"{one}\nsiz: [1, 1]", "2:1: error: unknown key 'siz'; did you mean 'size'?"),
            (f"{one}\nsize: 4", "2:7: error: expected a list of 2 values"),
            (f"{one}\nfps: 0", "2:6: error: 'fps' must be"),
            (f"{one}\nuniforms: {{speed: 1}}", "2:12: error: no shader here has the uniform 'speed'"),
            (f"{one}\nimages: {{spare: {{}}}}", "2:10: error: no pass uses the image 'spare'"),
            (f"{one}\nimages: {{a: {{format: rgba9}}}}", "2:22: error: unknown format 'rgba9'; did you mean 'rgba8'?"),
            (f"{one}\nbuffers: {{a: {{uint: [-1]}}}}", "2:22: error: -1 is outside the limits"),
            (f"{one}\ncamera: {{eye: [0, 5, 0]}}", "2:9: error: the camera must look"),
            (tint, "1:10: error: the pixel shader reads the uniform 'tint', which nothing supplies"),
            (f"{tint}\nuniforms: {{tnt: 1}}", "is 'tnt' on line 2 meant?"),
            (f"{tint}\nuniforms: {{tint: [1, 0, 0]}}", "2:18: error: the shader's 'tint' takes 4 values here, not 3"),
            (f"{tint}\nuniforms: {{tint: [1, 0, 0, red]}}", "2:28: error: expected a number, but found 'red'"),
            (f"{tint}\nuniforms: {{tint: Mouse}}", "2:18: error: there is no built-in uniform 'Mouse'; did you mean 'mouse'?"),
            ("passes: []", "1:9: error: a scene needs at least one pass"),
            ("passes: [{pixel: none.hlsl}]", "1:18: error: cannot read none.hlsl"),
            ("passes: [{pixel: one.hlsl:nope}]", "scene.yaml:1:18: error: one.hlsl: entry point 'nope'"),
            ("passes: [{pixel: one.hlsl, color: [output, output]}]", "1:44: error: 'output' is already a target"),
            ("passes: [{pixel: one.hlsl, color: a, blend: add}]\nimages: {a: {format: r32u}}",
             "1:45: error: 'a' cannot be blended into"),
            ("passes: [{pixel: time.hlsl}]", "the built-in uniform 'time' is a float"),
            ("passes: [{pixel: one.hlsl, cull: bak}]", "1:34: error: unknown value 'bak'; did you mean 'back'?"),
            ("passes: [{pixel: one.hlsl, color: hdr}]", "1:35: error: the scene has no image 'hdr'"),
            ("passes: [{pixel: one.hlsl, bind: {a: output}}]", "1:35: error: no shader here has the resource 'a'"),
            ("passes: [{pixel: one.hlsl, groups: [1]}]", "1:36: error: this needs a 'mesh' that names a shader"),
            ("passes: [{mesh: t.hlsl:ms}]", "'groups'"),
            ("passes: [{mesh: t.hlsl:ms, groups: 1, instances: 2}]", "a pass with a mesh shader cannot have 'instances'"),
            ("passes: [{vertex: t.hlsl:vs}]", "needs 'mesh' or 'vertices'"),
            ("passes: [{pixel: tex.hlsl}]", "1:10: error: the pixel shader reads the image 'albedo', which nothing supplies"),
            ("passes: [{pixel: tex.hlsl}]\nimages: {albedo: bad.png}", "bad.png: error: this is not a PNG"),
            ("passes: [{pixel: one.hlsl, color: [output, a]}]\nimages: {a: {scale: 2}}", "1:10: error: 'a' is 2560x1440"),
            ("passes: [{pixel: one.hlsl, depth: {image: output}}]", "1:43: error: 'output' needs a depth format"),
        ]:
            self.write("scene.yaml", scene)
            self.assertIn(message, self.shale("render scene.yaml -o out.png", 2))
