"""Past each kind of limit in docs/limits.md, shale exits with 2 and names the file and the limit."""
import json
import os
import struct
import zlib

from workspace import IS_SANITIZED, ROOT, Workspace, pixel_shader

# A sanitizer reserves far more address space than the cap, and would take minutes over the usual loop limit.
CAP = "" if IS_SANITIZED else "prlimit --as=4000000000"
LOOP_FLAG, LOOP_LIMIT = ("--max-loops 1000", 1000) if IS_SANITIZED else ("", 100000000)
RENDER = "render a.hlsl --size 8x8 -o out.png"
RENDER_SCENE = "render a.yaml -o out.png"
DRAW = "float4 main(uint id : SV_VertexID) : SV_Position { return id; }"

# A file's text, or its bytes, or the size of an empty one.
Files = dict[str, str | bytes | int]


def doubling(count: int, first: str, later: str) -> str:
    """Definitions 0 to `count`. In `later`, THIS and LAST are the numbers of one and of the one before."""
    return "\n".join([first, *(later.replace("THIS", str(i + 1)).replace("LAST", str(i)) for i in range(count))])


def in_main(body: str, declarations: str = "") -> str:
    return f"{declarations}\nfloat4 main(float4 p : SV_Position) : SV_Target {{ {body} }}"


def png_header(width: int, height: int, bits: int) -> bytes:
    header = b"IHDR" + struct.pack(">2I5B", width, height, bits, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1A\n" + struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))


def gltf(nodes: list[object], corners: int) -> str:
    return json.dumps({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": nodes,
                       "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
                       "accessors": [{"componentType": 5126, "count": corners, "type": "VEC3"}]})


RECURSIVE_MODULE = """
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main"
    OpExecutionMode %main OriginUpperLeft
    %void = OpTypeVoid
    %type = OpTypeFunction %void
    %main = OpFunction %void None %type
    %start = OpLabel
    %first = OpFunctionCall %void %again
    OpReturn
    OpFunctionEnd
    %again = OpFunction %void None %type
    %inside = OpLabel
    %second = OpFunctionCall %void %again
    OpReturn
    OpFunctionEnd
    """
TEXTURED = pixel_shader("t.Load(0)", "Texture2D t;")

# The files, of which the message must name the first; the command; what the message says; what the manual says.
CASES: dict[str, tuple[Files, str, str, str]] = {
    "source size": ({"a.hlsl": (64 << 20) + 1}, RENDER, "limit of 67108864 bytes", "64 MiB"),
    "nesting": ({"a.hlsl": pixel_shader("(" * 100000 + "1" + ")" * 100000)}, RENDER, "limit of 256 levels", "| 256 |"),
    "chained operators": ({"a.hlsl": pixel_shader("p" + " + p" * 100000)}, RENDER, "limit of 4096 operators", "| 4,096 |"),
    "chained choices": ({"a.hlsl": pixel_shader("p.x > 1 ? 2 : " * 100000 + "1")}, RENDER, "limit of 4096 operators", "| 4,096 |"),
    "include depth": ({"a.hlsl": '#include "a.hlsl"\n'}, RENDER, "limit of 200 files", "| 200 |"),
    "includes in GLSL": ({"a.frag": '#include "b.glsl"\n' * 1001, "b.glsl": ""}, "render a.frag -o out.png", "limit of 1000 inclusions",
                         "1,000 inclusions"),
    "macros in GLSL": ({"a.frag": doubling(40, "#define M0", "#define MTHIS MLAST MLAST") + "\nM40\n"},
                       "render a.frag -o out.png", "limit of 10 seconds", "10 seconds"),
    "macro expansion": ({"a.hlsl": pixel_shader("M40", doubling(40, "#define M0 1", "#define MTHIS MLAST + MLAST"))},
                        RENDER, "limit of 8388608 tokens", "8,388,608"),
    "template depth": ({"a.hlsl": pixel_shader("f<0>()", "template <int N> float f() { return f<N + 1>(); }")},
                       RENDER, "limit of 128 templates", "| 128;"),
    "template instances": ({"a.hlsl": pixel_shader("f40<0>()", doubling(
        40, "template <int N> float f0() { return N; }",
        "template <int N> float fTHIS() { return fLAST<2 * N>() + fLAST<2 * N + 1>(); }"))},
        RENDER, "limit of 65536 template instances", "65,536"),
    "inlined size": ({"a.hlsl": pixel_shader("f40(p.x)", doubling(
        40, "float f0(float x) { return sin(x); }", "float fTHIS(float x) { return fLAST(fLAST(x)); }"))},
        RENDER, "limit of (4194304|8388608) ", "4,194,304"),
    "one variable": ({"a.hlsl": in_main("float a[70000]; a[p.x] = 1; return a[p.y];")},
                     RENDER, "limit of 65536 32-bit words", "65,536 32-bit words"),
    "memory of an invocation": ({"a.hlsl": in_main(
        "float sum = 0;" + "{ float a[60000]; a[p.x] = 1; sum += a[p.y]; }" * 5 + "return sum;")},
        RENDER, "limit of 1048576 bytes", "1 MiB"),
    "words in use": ({"a.yaml": "buffers: {all: {bytes: 4}}\npasses: [{compute: a.hlsl, groups: 1}]", "a.hlsl": """
        struct Large { float4 values[15000]; };
        RWStructuredBuffer<Large> all;
        [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex)
        {
            Large a = all[i], b = all[i + 1], c = all[i + 2], d = all[i + 3], e = all[i + 4];
            all[0] = e; all[1] = d; all[2] = c; all[3] = b; all[4] = a;
        }"""}, RENDER_SCENE, "limit of 262144 32-bit words in use", "262,144"),
    "workgroup memory": ({"a.hlsl": "groupshared float a[60000], b[60000]; RWTexture2D<float4> output;\n"
                                    "[numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { output[0] = a[i] + b[i]; }",
                          "a.yaml": "passes: [{compute: a.hlsl, groups: 1}]"},
                         RENDER_SCENE, "limit of 262144 bytes", "256 KiB"),
    "loop count": ({"a.hlsl": in_main("while (p.x > 0) p.x += p.y; return p;")},
                   f"render a.hlsl --size 1x1 -o out.png {LOOP_FLAG}", f"after {LOOP_LIMIT} iterations, the limit", "100 million"),
    "image side": ({"a.yaml": "size: [16385, 1]\npasses: [{clear: [0, 0, 0, 1]}]"}, RENDER_SCENE, "16384", "16,384"),
    "output bytes": ({"a.yaml": "size: [16384, 16384]\nimages: {output: {format: rgba32f}}\npasses: [{clear: [0, 0, 0, 1]}]"},
                     RENDER_SCENE, "limit, 2 GiB", "2 GiB"),
    "image bytes": ({"a.yaml": "images: {t: {size: [16384, 16384], layers: 2048}}\npasses: [{mips: t}]"},
                    RENDER_SCENE, "limit, 2 GiB", "2 GiB"),
    "texture side": ({"a.png": png_header(100000, 100000, 8), "a.hlsl": TEXTURED},
                     f"{RENDER} --image t=a.png", "16384", "16,384"),
    "texture bytes": ({"a.png": png_header(16384, 16384, 16)}, "diff a.png a.png", "limit, 2 GiB", "2 GiB"),
    "draw size": ({"a.yaml": "passes: [{vertex: a.hlsl, vertices: 3000000, instances: 3000000}]", "a.hlsl": DRAW},
                  RENDER_SCENE, "limit for a draw, 4294967295", "under 2^32 vertices"),
    "dispatch size": ({"a.yaml": "passes: [{compute: a.hlsl, groups: [65536, 65536, 2]}]",
                       "a.hlsl": "[numthreads(1, 1, 1)] void main() {}"}, RENDER_SCENE, "4294967295 in all", "under 2^32 in all"),
    "file size": ({"a.obj": (1 << 30) + 1}, "render a.obj -o out.png", "limit for a file, 1024 MiB", "| 1 GiB |"),
    "YAML nesting": ({"a.yaml": "[" * 100000}, RENDER_SCENE, "limit, 64 levels", "64 levels"),
    "YAML anchors": ({"a.yaml": f"uniforms: {{row: &r [{'1, ' * 20000}]}}\nbuffers: {{b: {{float: [{'*r, ' * 20000}]}}}}"},
                     RENDER_SCENE, "limit for a buffer, 1024 MiB", "| 1 GiB |"),
    "repeats": ({"a.yaml": "passes: [{clear: [0, 0, 0, 1], repeat: 1000001}]"}, RENDER_SCENE, "1 to 1000000", "1,000,000"),
    "repeats in a script": ({"a.amber": "#!amber\nREPEAT 0x80000000\nEND\n"}, "test a.amber", "1 to 1000000", "1,000,000"),
    "OBJ size": ({"a.obj": b"v 0 0 0\nf" + b" 1" * (16777216 + 3)}, "render a.obj -o out.png",
                 "16777216 triangles", "16,777,216 triangles"),
    "glTF size": ({"a.gltf": gltf([{"mesh": 0}], 3 * 16777217)}, "render a.gltf -o out.png", "16777216 triangles", "16,777,216 triangles"),
    "Amber buffer": ({"a.amber": "#!amber\nBUFFER a DATA_TYPE float SIZE 2000000000 FILL 1\n"},
                     "test a.amber", "limit for a buffer, 1024 MiB", "| 1 GiB |"),
    "offload buffer": ({"a.yaml": "Shaders: [{Stage: Compute, Entry: main}]\nBuffers: [{Name: a, Format: Hex8, FillSize: 4000000000}]"},
                       "offload a.yaml a.spv", "limit, 1024 MiB", "| 1 GiB |"),
    "recursion in HLSL": ({"a.hlsl": pixel_shader("f(p.x)", "float f(float x);\nfloat g(float x) { return f(x); }\n"
                                                  "float f(float x) { return x > 0 ? g(x - 1) : 0; }")},
                          RENDER, "recurs", "Recursion is an error"),
    "recursion in SPIR-V": ({"a.spvasm": RECURSIVE_MODULE}, "render a.spvasm -o out.png", "recurs", "Recursion is an error"),
}


class Limits(Workspace):
    def test_each_refusal(self) -> None:
        manual = (ROOT / "docs/limits.md").read_text()
        for kind, (files, command, said, documented) in CASES.items():
            with self.subTest(kind):
                for name, contents in files.items():
                    self.write(name, b"" if isinstance(contents, int) else contents)
                    if isinstance(contents, int):
                        os.truncate(self.folder / name, contents)
                message = self.shale(command, 2, CAP)
                self.assertRegex(message, said)
                self.assertIn(next(iter(files)), message)
                self.assertIn(documented, manual)

    def test_many_threads_fit_under_the_cap(self) -> None:
        if IS_SANITIZED:
            self.skipTest("there is no cap")
        self.environment["MALLOC_ARENA_MAX"] = "1024"  # glibc's default on 128 cores
        self.shale(f"render '{ROOT}/samples/shadows.yaml' --size 3840x2160 --threads 64 -o out.png", 0, CAP)
