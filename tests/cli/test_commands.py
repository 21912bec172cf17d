"""Arguments, and the commands render, diff, bench, info and init."""
import json
import re
import subprocess

import yaml
from PIL import Image
from workspace import BLACK, RED, ROOT, SHALE, WHITE, Workspace, pixel_shader


class Arguments(Workspace):
    def test_every_command_has_help_with_an_example_that_works(self) -> None:
        shader = pixel_shader("float4(uv, 0, 1)")
        for name in "glow.hlsl", "blur.hlsl", "engine/shaders/water.hlsli":
            self.write(name, shader)
        self.write("water.hlsl", '#include "water.hlsli"\nfloat4 high(): SV_Target { return QUALITY; }')
        self.write("scene.yaml", "size: [400, 200]\npasses: [{pixel: glow.hlsl}]")
        self.write("shaders/red.yaml", "passes: [{clear: [1, 0, 0, 1]}]\nexpect: {pixel: [0, 0], value: 255}")
        for name in "expected.png", "actual.png":
            self.write_picture(name, 1, [RED])
        self.write("vertex.hlsl", "float4 main(uint id : SV_VertexID) : SV_Position { return id; }")
        self.shale("compile -T vs_6_0 -Fo vertex.spv vertex.hlsl")
        self.shale("compile -T ps_6_0 -Fo pixel.spv glow.hlsl")
        self.write("pipeline.yaml", """
            Shaders: [{Stage: Vertex, Entry: main}, {Stage: Pixel, Entry: main}]
            Buffers: [{Name: Output, Format: Float32, Channels: 4, FillSize: 16, OutputProps: {Width: 1, Height: 1, Depth: 1}}]
            Bindings: {RenderTarget: Output}
            DescriptorSets: []
            """)
        listed = self.shale("--help").split("Commands:\n")[1].split("\n\n")[0]
        manual = (ROOT / "docs/commands.md").read_text()
        for name in (line.split()[0] for line in listed.splitlines()):
            self.assertIn(f"`shale {name}", manual)
            self.assertRegex(self.example_of(name), f"^{name} ")
            if name not in ("view", "run"):  # their own tests have a display and a driver for those
                self.shale(self.example_of(name))

    def test_the_manual_has_every_option(self) -> None:
        manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
        for name in "run", "render", "view", "init", "test", "diff", "trace", "bench", "offload", "info":
            for option in re.findall(r"(?m)^  (-[-\w]+)", self.shale(f"{name} --help")):
                self.assertTrue(re.search(rf"[` ]{option}\b", manual), f"{name} {option}")

    def test_completion_follows_the_help(self) -> None:
        for typed, wanted in [("re", "render"), ("render --thr", "--threads"), ("compile -Fo", "-Fo"), ("render gl", "")]:
            script = (f'source "$0"; COMP_WORDS=(shale {typed}); COMP_CWORD={len(typed.split())}; '
                      '_shale "$1"; echo "${COMPREPLY[*]}"')
            offered = subprocess.check_output(["bash", "-c", script, ROOT / "packaging/completion.bash", SHALE], text=True)
            self.assertEqual(offered.strip(), wanted)

    def test_bad_usage(self) -> None:
        self.write("a.hlsl", pixel_shader("1"))
        for arguments, message in [
            ("rendr", "did you mean 'render'?"),
            ("render", "render needs INPUT"),
            ("render a.hlsl", "needs a file to write"),
            ("render a.hlsl -o", "-o needs a value"),
            ("render a.hlsl -o a.png --thread 2", "did you mean '--threads'?"),
            ("render a.hlsl -o a.png --threads two", "takes a whole number"),
            ("render a.hlsl -o a.png --size 0x4", "--size takes WxH"),
            ("render a.hlsl -o a.png --size 99999x4", "from 1 to 16384"),
            ("render a.hlsl -o a.png --frames 0:2", "such as a%04d.png"),
            ("render a.hlsl -o a.png --frame 1 --time 1", "only one of"),
            ("render a.hlsl --save output:4294967296=a.png", "no layer 0 in mip"),
            ("render a.hlsl -o a.jpg", "saved as .png or .exr"),
            ("render a.hlsl -o a.png --set tint", "--set takes NAME=VALUE"),
            ("render a.hlsl -o a.png --set tint=1", "no shader here has the uniform 'tint'"),
            ("render a.hlsl -o none/a.png", "cannot write none/a.png"),
            ("render b.hlsl -o a.png", "cannot read b.hlsl"),
            ("render a.hlsl:other -o a.png", "other"),
            ("trace a.hlsl --pixel 0,0 --frame 1 --time 1", "only one of"),
            ("info --isa mmx", "mmx"),
        ]:
            self.assertIn(message, self.shale(arguments, 2))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["a.hlsl"])

    def test_no_command_loads_more_than_it_needs(self) -> None:
        libraries = subprocess.check_output(["ldd", SHALE], text=True)
        self.assertNotRegex(libraries, "SDL|OpenEXR|yajl|zstd|vulkan")


class Render(Workspace):
    def test_an_include_is_found_in_another_letter_case(self) -> None:
        self.write("my [engine]/lib/light.hlsli", "#pragma once\nstatic const float4 light = float4(0, 1, 0, 1);")
        self.write("my [engine]/a.hlsl", pixel_shader("light", '#include "Lib/LIGHT.hlsli"\n#include "lib/Light.hlsli"'))
        self.assertEqual(self.render("'my [engine]/a.hlsl' --size 1x1"), [(0, 255, 0, 255)])
        self.write("my [engine]/lib/LIGHT.hlsli", "")
        self.assertIn("several have that name", self.shale("render 'my [engine]/a.hlsl' -o a.png", 2))

    def test_the_compiler_writes_a_header_a_listing_and_its_diagnostics(self) -> None:
        self.write("a.hlsl", pixel_shader("1", "#warning look"))
        self.assertEqual(self.shale("compile -T ps_6_0 a.hlsl -Fo a.spv -Fh a.h -Fc a.txt -Fe a.log"), "")
        header = (self.folder / "a.h").read_text()
        self.assertIn("const unsigned char g_main[] = {", header)
        self.assertEqual(bytes.fromhex("".join(re.findall("0x(..)", header))), (self.folder / "a.spv").read_bytes())
        self.assertIn("OpEntryPoint Fragment", (self.folder / "a.txt").read_text())
        self.assertIn("warning: look", (self.folder / "a.log").read_text())
        self.shale("compile -T ps_6_0 a.hlsl -Fh a.h -Vn blur")
        self.assertIn("const unsigned char blur[] = {", (self.folder / "a.h").read_text())
        self.assertIn("-Vn takes a name", self.shale("compile -T ps_6_0 a.hlsl -Fh a.h -Vn 'a;b'", 2))

    def test_a_lone_shader(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(uv, BLUE, 1)", '#include "b.hlsli"'))
        self.write("engine/b.hlsli", "#define BLUE (LEVEL / 255.0)\n")
        self.assertEqual(self.render("a.hlsl --size=2X2 -Iengine -D LEVEL=9"),
                         [(64, 64, 9, 255), (191, 64, 9, 255), (64, 191, 9, 255), (191, 191, 9, 255)])
        self.render("a.hlsl -I engine -DLEVEL")
        with Image.open(self.folder / "out.png") as image:
            self.assertEqual(image.size, (1280, 720))

    def test_built_in_uniforms_and_the_clock(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(60 * time, frame, resolution.x + mouse.x, 255) / 255",
                                          "float time; uint frame; float2 resolution; float4 mouse;"))
        self.assertEqual(self.render("a.hlsl --size 3x1 --frame 7")[0], (7, 7, 3, 255))
        self.assertEqual(self.render("a.hlsl --size 3x1 --time 2 --set mouse=5,0,0,0")[0], (120, 120, 8, 255))

    def test_frames_are_the_same_however_they_are_split(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(output.Load(0).r + frame / 255.0, 0, 0, 1)", "Texture2D output; uint frame;"))
        self.shale("render a.hlsl --size 1x1 --frames 0:5 -o 'all 100%%03d.png'")
        self.shale("render a.hlsl --size 1x1 --frames 4:5 -o part%d.png")
        for frame, red in (4, 10), (5, 15):
            self.assertEqual(self.pixels(f"part{frame}.png"), [(red, 0, 0, 255)])
            self.assertEqual((self.folder / f"part{frame}.png").read_bytes(), (self.folder / f"all 100%00{frame}.png").read_bytes())
        piped = subprocess.check_output([SHALE, *"render a.hlsl --size 1x1 --frames 4:5 -o -".split()], cwd=self.folder)
        self.assertEqual(piped, (self.folder / "part4.png").read_bytes() + (self.folder / "part5.png").read_bytes())

    def test_a_compilers_error_shows_its_line(self) -> None:
        self.write("a.hlsl", pixel_shader("missing"))
        self.assertRegex(self.shale("render a.hlsl -o out.png", 2), r"(?s)^a.hlsl:4:12: error: .*return missing;\n.*\^")

    def test_bench_and_info(self) -> None:
        self.write("a.hlsl", pixel_shader("1"))
        figures = json.loads(self.shale("bench a.hlsl --size 8x8 --repeat 3 --json"))
        self.assertEqual((list(figures), len(figures["frame_ms"])), (["setup_ms", "frame_ms"], 3))
        self.assertIn("ISA: portable", self.shale("info --isa portable"))
        self.assertIs(yaml.safe_load(self.shale("info --api-query"))["Devices"][0]["Features"]["shaderInt64"], True)

    def test_benchmark_scenes_have_the_same_bits_on_any_isa_and_thread_count(self) -> None:
        for name in "tiny", "raymarch", "noise", "material", "particles", "pbr", "rays":
            scene = f"'{ROOT}/bench/{name}.yaml' --size 96x54"
            self.assertEqual(self.render(f"{scene} --threads 1"), self.render(f"{scene} --threads 3 --isa portable"), name)


class Diff(Workspace):
    def test_exact_unless_told_otherwise(self) -> None:
        self.write_picture("a.png", 2, [BLACK, WHITE])
        self.write_picture("b.png", 2, [BLACK, (255, 253, 255, 255)])
        self.write_picture("tall.png", 1, [BLACK, WHITE])
        self.assertIn("are the same", self.shale("diff a.png a.png"))
        self.assertIn("the worst is (1, 0), off by 2 levels", self.shale("diff a.png b.png -o heat.png", 1))
        self.assertEqual(self.pixels("heat.png"), [BLACK, RED])
        for flags, status in ("--levels 1", 1), ("--levels 2", 0), ("--percent 49", 1), ("--percent 50", 0):
            self.shale(f"diff a.png b.png {flags}", status)
        self.assertIn("the sizes differ", self.shale("diff a.png tall.png --percent 100", 1))
        self.assertIn("cannot read c.png", self.shale("diff a.png c.png", 2))

    def test_sixteen_bits(self) -> None:
        for name, grey in ("a.png", 257 * 7), ("b.png", 257 * 7 + 1):
            Image.new("I;16", (1, 1), grey).save(self.folder / name)
        self.write_picture("narrow.png", 1, [(7, 7, 7, 255)])
        self.shale("diff a.png b.png", 1)
        self.shale("diff a.png narrow.png")


class Init(Workspace):
    def test_a_scene_for_an_engine_shader_runs(self) -> None:
        self.write("engine/light.hlsli", "struct Light { float3 color; float range; };\n")
        self.write("shaders/lit.hlsl", """
            #include "light.hlsli"
            cbuffer Frame { float4x4 world; Light lights[COUNT]; float time; };
            TextureCube sky; Texture2D<uint> ids; SamplerState smooth; StructuredBuffer<float4> bones;
            float3 shade(float3 n) { return lights[0].color * time + sky.Sample(smooth, n).rgb + ids.Load(0); }
            float4 VSMain(float3 p : POSITION) : SV_Position { return mul(world, float4(p, 1)) + bones[0]; }
            float4 PSMain(float4 p : SV_Position) : SV_Target { return float4(shade(p.xyz) + float3(1, 0, 0), 1); }
            """)
        self.write("a.obj", "v -1 -1 0\nv 3 -1 0\nv -1 3 0\nf 1 2 3\n")
        self.write("tests/.keep", "")
        self.shale("init shaders/lit.hlsl a.obj -I engine -D COUNT=2 -o tests/lit.yaml")
        self.assertEqual(self.render("tests/lit.yaml --size 1x1"), [RED])
        self.assertIn("exists already", self.shale("init shaders/lit.hlsl -o tests/lit.yaml", 2))

    def test_a_compute_shader_draws_the_output(self) -> None:
        self.write("a.hlsl", "RWTexture2D<float4> target;\n[numthreads(8, 8, 1)]\n"
                   "void fill(uint2 id : SV_DispatchThreadID) { target[id] = float4(1, 0, 0, 1); }\n")
        self.shale("init a.hlsl")
        self.assertEqual(self.render("a.yaml --size 9x1"), [RED] * 9)

    def test_entry_points_are_found_past_comments(self) -> None:
        self.write("a.hlsl", "/* one ( and one { */\nfloat4 red /* here */ () : SV_Target { return float4(1, 0, 0, 1); }")
        self.shale("init a.hlsl")
        self.assertEqual(self.render("a.yaml --size 1x1"), [RED])

    def test_a_broken_shader_gives_its_error(self) -> None:
        self.write("a.hlsl", pixel_shader("missing"))
        self.assertIn("a.hlsl:4:12: error:", self.shale("init a.hlsl", 2))
