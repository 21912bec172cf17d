"""Textures, models, GLSL and Shadertoy source, each checked by the values that a shader sees."""
import base64
import json
import struct
from typing import Any

from PIL import Image
from workspace import BLACK, BLUE, GREEN, RED, WHITE, Workspace, pixel_shader


class Textures(Workspace):
    def setUp(self) -> None:
        super().setUp()
        self.write("show.hlsl", pixel_shader("t.Load(int3(p.xy, 0))", "Texture2D t;"))

    def test_jpeg(self) -> None:
        for progressive in False, True:
            Image.new("RGB", (8, 8), (200, 100, 50)).save(self.folder / "a.jpg", quality=100, progressive=progressive)
            seen = self.render("show.hlsl --size 1x1 --image t=a.jpg")[0]
            self.assertLessEqual(max(abs(a - b) for a, b in zip(seen, (200, 100, 50, 255))), 1)

    def test_exr_keeps_floats(self) -> None:
        self.write("make.hlsl", pixel_shader("float4(1e6 * p.x, -0.1, asfloat(0x7FC00000), 1)"))
        self.write("make.yaml", "size: [2, 1]\nimages: {output: {format: rgba32f}}\npasses: [{pixel: make.hlsl}]")
        self.shale("render make.yaml -o a.exr")
        self.check_scene("""
            size: [2, 1]
            images: {t: a.exr, output: {format: rgba32f}}
            passes: [{pixel: show.hlsl}]
            expect: {pixel: [1, 0], value: [1.5e6, -0.1, .nan, 1]}
            """)

    def test_shapes_srgb_and_mips(self) -> None:
        for index, color in enumerate([RED, GREEN, BLUE, BLACK, WHITE, (188, 188, 188, 255)]):
            self.write_picture(f"{index}.png", 1, [color])
        self.write_picture("tall.png", 1, [RED, BLUE])
        for declaration, image, expression, wanted in [
            ("TextureCube", "type: cube, file: [0.png, 1.png, 2.png, 3.png, 4.png, 5.png]", "float3(0, 1, 0), 0", BLUE),
            ("Texture2DArray", "type: array, file: [0.png, 1.png]", "float3(0, 0, 1), 0", GREEN),
            ("Texture3D", "type: 3d, file: [0.png, 1.png]", "0.75, 0", GREEN),
            ("Texture2D", "file: 5.png, srgb: true", "0.5, 0", (128, 128, 128, 255)),
            ("Texture2D", "file: tall.png, flip: true", "0.25, 0", BLUE),
            ("Texture2D", "file: tall.png", "0.25, 1", (128, 0, 128, 255)),
            ("Texture2D", "file: tall.png, mips: false", "0.25, 1", RED),
        ]:
            self.write("a.hlsl", pixel_shader(f"t.SampleLevel(s, {expression})", f"{declaration} t; SamplerState s;"))
            scene = f"size: [1, 1]\nimages: {{t: {{{image}}}}}\nsamplers: {{s: }}\npasses: [{{pixel: a.hlsl}}]"
            self.assertEqual(self.render_scene(scene), [wanted], image)


def two_squares(picture: bytes) -> tuple[dict[str, Any], bytes]:
    """A textured square at the left, and a mirrored one with vertex colours at the right."""
    views = [struct.pack("<12f", 0, -1, 0, 1, -1, 0, 1, 1, 0, 0, 1, 0), struct.pack("<6H", 0, 1, 2, 0, 2, 3),
             struct.pack("<8f", 0, 1, 1, 1, 1, 0, 0, 0), bytes([0, 255, 255, 255]) * 4, picture]
    offsets = [sum(map(len, views[:index])) for index in range(len(views))]
    return {
        "asset": {"version": "2.0", "generator": "a test \N{ROCK}"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"translation": [-1, 0, 0], "children": [1, 2]}, {"mesh": 0},
                  {"mesh": 1, "translation": [2, 0, 0], "scale": [1, -1, 1], "rotation": [0, 0, 1, 0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 2}, "indices": 1, "material": 0}]},
                   {"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 3}, "mode": 6, "material": 1}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0}},
                      {"pbrMetallicRoughness": {"baseColorFactor": [1, 1, 0, 1], "metallicFactor": 0}}],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"magFilter": 9728, "minFilter": 9728}],
        "images": [{"bufferView": 4, "mimeType": "image/png"}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
                      {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"},
                      {"bufferView": 2, "componentType": 5126, "count": 4, "type": "VEC2"},
                      {"bufferView": 3, "componentType": 5121, "count": 4, "type": "VEC4", "normalized": True}],
        "bufferViews": [{"buffer": 0, "byteOffset": at, "byteLength": len(view)} for at, view in zip(offsets, views)],
        "buffers": [{"byteLength": sum(map(len, views))}],
    }, b"".join(views)


class Models(Workspace):
    def setUp(self) -> None:
        super().setUp()
        self.write_picture("skin.png", 1, [RED, BLUE])
        self.model, self.data = two_squares((self.folder / "skin.png").read_bytes())
        self.view = "--size 2x2 --camera '{eye: [0, 0, 1], fov: 90}'"

    def write_gltf(self, name: str, uri: str) -> None:
        self.model["buffers"][0]["uri"] = uri
        self.write(name, json.dumps(self.model, indent="\t"))

    def test_the_files_cameras(self) -> None:
        def add(key: str, item: object) -> int:
            self.model.setdefault(key, []).append(item)
            return len(self.model[key]) - 1

        def accessor(kind: str, *values: float) -> int:
            data = base64.b64encode(struct.pack(f"<{len(values)}f", *values)).decode()
            view = add("bufferViews", {"buffer": add("buffers", {"uri": f"data:;base64,{data}"}), "byteLength": 4 * len(values)})
            return add("accessors", {"bufferView": view, "componentType": 5126, "type": kind, "count": 2})

        self.model["cameras"] = [{"type": "perspective", "perspective": {"yfov": 1.5707963, "znear": 0.1}},
                                 {"name": "plan", "type": "orthographic", "orthographic": {"xmag": 1, "ymag": 1, "znear": 0, "zfar": 20}}]
        moving = add("nodes", {"camera": 0, "translation": [0, 0, 1]})
        self.model["scenes"][self.model.get("scene", 0)]["nodes"] += [
            moving, add("nodes", {"camera": 1, "translation": [0, 0, 9], "scale": [3, 3, 3]})]
        add("animations", {"channels": [{"sampler": 0, "target": {"node": moving, "path": "rotation"}}],
                           "samplers": [{"input": accessor("SCALAR", 0, 1), "output": accessor("VEC4", 0, 0, 0, 1, 0, 0, 1, 0)}]})
        self.write("a.bin", self.data)
        self.write_gltf("a.gltf", "a.bin")
        for arguments, wanted in [("'{from_model: 0}'", [0, 1, 2, 1]), ("'{from_model: 0}' --time 1", [1, 2, 1, 0]),
                                  ("'{from_model: plan}'", [0, 1, 2, 1])]:
            lit = self.render(f"a.gltf --size 2x2 --camera {arguments}")
            self.assertEqual([color.index(max(color[:3])) for color in lit], wanted, arguments)
        self.assertIn("no camera 'plam'; did you mean 'plan'?", self.shale("render a.gltf --camera '{from_model: plam}' -o a.png", 2))
        self.assertIn("no other key", self.shale("render a.gltf --camera '{from_model: 0, fov: 9}' -o a.png", 2))

    def test_each_container_gives_the_same_surfaces(self) -> None:
        text = json.dumps(self.model, separators=(",", ":")).encode()
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN") + self.data
        self.write("a.glb", struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
        self.write_gltf("embedded.gltf", "data:application/octet-stream;base64," + base64.b64encode(self.data).decode())
        self.model["images"] = [{"uri": "skin.png"}]
        self.write("my data.bin", self.data)
        self.write_gltf("apart.gltf", "my%20data.bin")
        self.write("a.hlsl", """
            Texture2D base_color_map; SamplerState material_sampler; float4 base_color_factor;
            float4 main(float4 color : COLOR, float2 uv : TEXCOORD, float3 n : NORMAL, bool front : SV_IsFrontFace) : SV_Target
            { return base_color_map.Sample(material_sampler, uv) * base_color_factor * color * n.z * front; }
            """)
        for name in "a.glb", "embedded.gltf", "apart.gltf":
            self.assertEqual(self.render(f"{name} a.hlsl {self.view}"), [RED, GREEN, BLUE, GREEN], name)
        lit = self.render(f"a.glb {self.view}")
        self.assertEqual([color.index(max(color[:3])) for color in lit], [0, 1, 2, 1])

    def test_materials_in_the_built_in_shader(self) -> None:
        """Both squares are unlit, so the picture has their own colours."""
        self.write("a.bin", self.data)
        for material in self.model["materials"]:
            material["extensions"] = {"KHR_materials_unlit": {}}
        self.write_gltf("a.gltf", "a.bin")
        self.assertEqual(self.render(f"a.gltf {self.view}"), [RED, GREEN, BLUE, GREEN])

        # The sampler that clamps is not the first map's.
        moved = {"index": 1, "extensions": {"KHR_texture_transform": {"offset": [0, 1]}}}
        self.model["materials"][0] = {"emissiveFactor": [1, 1, 1], "emissiveTexture": moved, "pbrMetallicRoughness":
                                      {"baseColorTexture": {"index": 0}, "baseColorFactor": [0, 0, 0, 1]}}
        self.model["textures"].append({"source": 0, "sampler": 1})
        self.model["samplers"].append({"wrapT": 33071})
        self.model["materials"][1]["doubleSided"] = True
        self.write_gltf("a.gltf", "a.bin")
        self.assertEqual([color[2] > color[0] + 100 for color in self.render(f"a.gltf {self.view}")[::2]], [True, True])

        for keys, seen in ("", [False, True]), (", cull: none", [True, True]):
            scene = f"size: [2, 2]\ncamera: {{eye: [0, 0, -1], fov: 90}}\npasses: [{{mesh: a.gltf{keys}}}]"
            self.assertEqual([any(color[:3]) for color in self.render_scene(scene)][1::-1], seen)

    def test_animation_follows_the_time(self) -> None:
        self.model["bufferViews"].append({"buffer": 0, "byteOffset": len(self.data), "byteLength": 32})
        self.write("a.bin", self.data + struct.pack("<8f", 0, 2, -1, 0, 0, 1, 0, 0))
        self.model["accessors"] += [{"bufferView": 5, "componentType": 5126, "count": 2, "type": "SCALAR"},
                                    {"bufferView": 5, "byteOffset": 8, "componentType": 5126, "count": 2, "type": "VEC3"}]
        self.model["animations"] = [{"name": "slide", "samplers": [{"input": 4, "output": 5}],
                                     "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]}]
        self.write_gltf("a.gltf", "a.bin")
        self.write("a.hlsl", pixel_shader("1"))
        for keys, time, seen in [("", 0, [1, 1]), ("", 1, [0, 1]), ("", 3, [0, 0]), (", loop: true", 3, [0, 1]),
                                 (", animation: none", 1, [1, 1]), (", animation: slide", 1, [0, 1])]:
            scene = f"passes: [{{mesh: {{file: a.gltf{keys}}}, pixel: a.hlsl, clear: [0, 0, 0, 1]}}]"
            self.assertEqual(self.render_scene(scene, f"{self.view} --time {time}")[:2], [WHITE if on else BLACK for on in seen])

        self.write("a.hlsl", "RaytracingAccelerationStructure world; float4 main(float4 p : SV_Position) : SV_Target {"
                   "RayDesc ray = {p.x - 1, 0.5, 5, 0, 0, 0, -1, 9}; RayQuery<RAY_FLAG_FORCE_OPAQUE> q;"
                   "q.TraceRayInline(world, 0, 1, ray); q.Proceed(); return float4(q.CommittedStatus().xxx, 1); }")
        for time, first in (0, WHITE), (1, BLACK):
            scene = "size: [2, 1]\nstructures: {world: a.gltf}\npasses: [{pixel: a.hlsl}]"
            self.assertEqual(self.render_scene(scene, f"--time {time}"), [first, WHITE])

    def test_ids_count_within_each_primitive(self) -> None:
        self.write("a.bin", self.data)
        self.model["meshes"][1] = self.model["meshes"][0]
        self.write_gltf("a.gltf", "a.bin")
        self.write("a.hlsl", "float4 main(uint id : SV_PrimitiveID) : SV_Target { return float4(id < 2, id >= 2, 0, 1); }")
        self.assertEqual(self.render(f"a.gltf a.hlsl {self.view}"), [RED] * 4)

    def test_the_maps_of_an_obj_file_stand_upright(self) -> None:
        self.write("a.obj", "mtllib a.mtl\nusemtl a\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n"
                            "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n")
        self.write_picture("mask.png", 2, [WHITE, BLACK])
        self.write("a.mtl", "newmtl a\nillum 0\nmap_Kd skin.png\nmap_d mask.png\n")
        seen = self.render(f"a.obj {self.view}")
        self.assertEqual(seen, [RED, seen[1], BLUE, seen[1]])
        self.write("a.mtl", "newmtl a\nnorm skin.png\n")
        self.write("a.hlsl", "float4 main(float3 n : NORMAL, float4 t : TANGENT) : SV_Target { return float4(cross(n, t.xyz) * t.w, 1); }")
        self.assertEqual(self.render(f"a.obj a.hlsl {self.view}"), [GREEN] * 4)

    def test_a_bump_map_bends_normals_down_its_slopes(self) -> None:
        self.write("a.obj", "mtllib a.mtl\nusemtl a\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nvt 0 0\nf 1/1 2/1 3/1\n")
        self.write("a.hlsl", pixel_shader("float4(normal_map[uint2(1, 1)].xyz, normal_scale / 5)", "Texture2D normal_map; float normal_scale;"))
        # It rises by 0.4 for each texel to the right, and by 0.1 for each texel upward.
        self.write_picture("hill.png", 3, [(102 * x + (51, 25, 0)[y],) * 3 + (255,) for y in range(3) for x in range(3)])
        self.write_picture("normals.png", 2, [(100, 140, 250, 255)] * 4)
        for maps, wanted in [("bump -bm 2 hill.png", (80, 116, 245, 102)), ("map_Bump normals.png", (100, 140, 250, 51)),
                             ("norm normals.png\nbump -bm 2 hill.png", (100, 140, 250, 51))]:
            self.write("a.mtl", f"newmtl a\n{maps}")
            self.assertIn(wanted, self.render(f"a.obj a.hlsl {self.view}"), maps)

    def test_the_camera_fits_the_model(self) -> None:
        self.write("far.obj", "v 900 50 0\nv 1100 50 0\nv 1100 250 0\nv 900 250 0\nf 1 2 3 4\n")
        self.write("a.hlsl", pixel_shader("1"))
        for width, height in (40, 20), (20, 40):
            covered = [divmod(index, width) for index, color in
                       enumerate(self.render(f"far.obj a.hlsl --size {width}x{height}")) if color == WHITE]
            self.assertGreater(len(covered), 80)
            self.assertTrue(all(0 < y < height - 1 and 0 < x < width - 1 for y, x in covered))

    def test_faults(self) -> None:
        self.write("a.bin", self.data)
        sound = json.dumps(self.model)
        for old, new, status, message in [
            ('"count": 6', '"count": 7', 2, "goes past the end of its view"),
            ('"count": 4', '"count": 3', 2, "index 3 is not among the 3"),
            ('"children": [1, 2]', '"children": [0]', 2, "must form a tree"),
            ('"material": 1', '"material": 2', 2, "'materials' has no item 2"),
            ('"scenes"', '"extensionsRequired": ["KHR_draco_mesh_compression"], "scenes"', 3, "KHR_draco_mesh_compression"),
        ]:
            self.model = json.loads(sound.replace(old, new, 1))
            self.write_gltf("a.gltf", "a.bin")
            self.assertRegex(self.shale("render a.gltf -o out.png", status), rf"^a.gltf:\d+:\d+: error: .*{message}")


class Glsl(Workspace):
    def test_stages_link_by_location(self) -> None:
        self.write("a.vert", """
            // A comment before the version.
            #version 450
            layout(location = 2) out vec3 shade;
            layout(binding = 0) uniform Block { vec3 tint; };
            void main() { shade = tint; gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1); }
            """)
        self.write("a.frag", """#version 450
            layout(location = 2) in vec3 shade;
            layout(binding = 0) uniform Other { float alpha; };
            layout(location = 0) out vec4 color;
            void main() { color = vec4(shade, alpha); }
            """)
        self.assertEqual(self.render_scene("""
            size: [1, 1]
            passes: [{vertex: a.vert, pixel: a.frag, vertices: 3, uniforms: {tint: [0, 1, 0], alpha: 1}}]
            """), [GREEN])

    def test_errors_are_at_the_users_lines(self) -> None:
        self.write("lib/common.glsl", "\nfloat f() { return missing; }\n")
        self.write("lib/a.glsl", '#include "common.glsl"\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(1); }\n')
        self.write("b.glsl", "\ufeffvoid mainImage(out vec4 c, vec2 p)\r\n{\r\n    c = missing;\r\n}\r\n".encode())
        self.assertRegex(self.shale("render lib/a.glsl -o out.png", 2), r"^lib/(\./)?common.glsl:2: error: 'missing'")
        self.assertRegex(self.shale("render b.glsl -o out.png", 2), "^b.glsl:3: error: 'missing'")

    def test_includes_obey_conditions_and_guards(self) -> None:
        self.write("lib/a.glsl", '#ifndef A\n#define A 1\n#include "b.glsl"\n#endif\n')
        self.write("lib/b.glsl", '#ifndef B\n#define B 0\n#include "a.glsl"\n#endif')
        self.write("far/c.glsl", "#define C 1\n")
        text = ('#if 0\n#include "absent.glsl"\n#include "lib/a.glsl"\n#elif 1 /* two\nlines */\n'
                '/*\n#include "absent.glsl" */ #include "lib/a.glsl" // A and B\n#include <c.glsl>\n#endif\n'
                "out vec4 color; void main() { color = vec4(B, A, B, C); }\n")
        self.write("a.frag", text)
        self.assertEqual(self.render("a.frag -I far --size 1x1"), [GREEN])
        for wrong, message in [(text.replace("B, C", "B, D"), "^a.frag:10: error: 'D'"),
                               (text.replace("#elif 1 /* two\nlines */", "#endif\nwrong;\n#if 1"), "^a.frag:5: error: "),
                               (text.replace("#if 0", "#if 1"), "^a.frag:2: error: .*absent.glsl.* cannot be found"),
                               ('\n#include "a.frag"\n', "^a.frag:2: error: .*a.frag.* includes itself")]:
            self.write("a.frag", wrong)
            self.assertRegex(self.shale("render a.frag -I far -o out.png", 2), message)

    def test_a_uniform_that_nothing_sets_has_its_initializer(self) -> None:
        self.write("a.frag", """
            struct Pair { int whole; bool truth; };
            const float FIFTH = 0.2;
            uniform float time = 7.0, unset, level[2] = float[](0.0, 2.0 * FIFTH);
            uniform mat2 turn = mat2(0, 0.6, 0, 0);
            uniform Pair pair = Pair(-1, true);
            out vec4 color;
            void main() { color = vec4(time, level[1], turn[0][1], pair.truth && pair.whole == -1); }
            """)
        self.assertEqual(self.shale("render a.frag --size 1x1 --time 0.2 -o out.png"), "")
        self.assertEqual(self.pixels("out.png"), [(51, 102, 153, 255)])
        self.assertEqual(self.render("a.frag --size 1x1 --set level=0,1"), [(0, 255, 153, 255)])

    def test_linking_is_blamed_only_if_all_else_is_right(self) -> None:
        self.write("a.glsl", "void mainImage(out vec4 c, in vec2 p) { c = missing; }")
        self.assertNotIn("Linking", self.shale("render a.glsl -o out.png", 2))
        self.write("a.glsl", "vec4 missing();\nvoid mainImage(out vec4 c, in vec2 p) { c = missing(); }")
        self.assertIn("No function definition", self.shale("render a.glsl -o out.png", 2))

    def test_a_golden_records_the_compiler(self) -> None:
        self.write("a.glsl", "void mainImage(out vec4 c, in vec2 p) { c = vec4(p, 0, 1); }")
        self.shale("test a.glsl --update")
        with Image.open(self.folder / "a.png") as golden:
            self.assertRegex(golden.info["Comment"], r"^shale numerics \d+, glslang \S+")
