"""Heaps, addresses and views in scenes, on the CPU device and through the driver."""
import shlex

from workspace import BLUE, GREEN, RED, SHALE, Color, Workspace, pixel_shader

MATERIALS = """
    struct Material { uint albedo; float gain; vk::BufferPointer<float4> tint; };
    uint materials, filter; uint2 counts;
    float4 main(float4 p : SV_Position) : SV_Target {
        StructuredBuffer<Material> all = ResourceDescriptorHeap[materials];
        Material own = all[p.x];
        Texture2D albedo = ResourceDescriptorHeap[NonUniformResourceIndex(own.albedo)];
        AppendStructuredBuffer<uint> seen = ResourceDescriptorHeap[4];
        seen.Append(1);
        InterlockedAdd(vk::BufferPointer<uint>(counts.x | (uint64_t)counts.y << 32).Get(), 3);
        if (own.gain > 1) {
            TextureCube never = ResourceDescriptorHeap[own.albedo];
            return never.SampleLevel(SamplerDescriptorHeap[filter], 1, 0);
        }
        return albedo.SampleLevel(SamplerDescriptorHeap[filter], 0.5, 0) * own.gain * own.tint.Get();
    }"""

SCENE = """
    size: [2, 1]
    images: {yellow: {file: yellow.png, srgb: true}, cyan: cyan.png}
    samplers: {smooth: {}, crisp: {filter: nearest}}
    buffers:
      tints: {float: [1, 0, 1, 1,  0, 0, 1, 1]}
      table: {uint: [[descriptor(yellow), asuint(1.0), address(tints)], [descriptor(cyan), asuint(1.0), address(tints) + 16]]}
      seen: {bytes: 8, counter: count}
      count: {bytes: 8}
    heap: [output, yellow, {image: cyan, mip: 0}, table, seen]
    sampler_heap: {0: smooth, 7: crisp}
    uniforms: {materials: descriptor(table), filter: descriptor(crisp), counts: address(count) + 4}
    passes: [{pixel: a.hlsl}]
    expect: [{buffer: count, uint: [2, 6]}]
    """


class Bindless(Workspace):
    def assert_draws(self, scene: str, wanted: list[Color]) -> None:
        self.assertEqual(self.render_scene(scene, "--check"), wanted)
        self.shale(f"run -- {shlex.quote(SHALE)} render scene.yaml --device vulkan -o driver.png")
        self.assertEqual(self.pixels("driver.png"), wanted)

    def write_materials(self) -> None:
        self.write("a.hlsl", MATERIALS)
        self.write_picture("yellow.png", 1, [(255, 255, 0, 255)])
        self.write_picture("cyan.png", 1, [(0, 255, 255, 255)])

    def test_heaps_and_addresses(self) -> None:
        self.write_materials()
        self.assert_draws(SCENE, [RED, BLUE])
        self.check_scene(SCENE)
        self.assertIn("own.tint.Get()", self.shale("trace scene.yaml --pixel 1,0"))

    def test_check_finds_what_leads_nowhere(self) -> None:
        self.write_materials()
        for old, new, found in [("descriptor(cyan)", "descriptor(table)", "ResourceDescriptorHeap"),
                                ("address(tints) + 16", "address(tints) + 20", "'own.tint' is read past")]:
            self.write("scene.yaml", SCENE.replace(old, new))
            self.assertIn(found, self.shale("render scene.yaml --check -o out.png", 1))

    def test_mistakes(self) -> None:
        self.write_materials()
        for old, new, said in [("descriptor(table)", "descriptor(tints)", "nor 'sampler_heap' has 'tints'"),
                               ("address(count)", "address(cuont)", "no buffer 'cuont'"),
                               ("address(count) + 4", "address(count) * 4", "expected address(NAME)"),
                               ("descriptor(table)", "address(table)", "no room for this 64-bit"),
                               ("[1, 0, 1, 1,", "[address(count), 1,", "in a buffer's 'uint' list"),
                               ("table, seen]", "tablet, seen]", "no buffer 'tablet'"),
                               ("[output,", "[table,", "at both 0 and 3"),
                               ("0: smooth", "07: smooth", "the index 7 appears twice, as '07' and as '7'"),
                               ("[output, yellow, {image: cyan, mip: 0}, table, seen]", "{1: output, 0x1: seen}", "1 appears twice"),
                               (", counter: count", "", "none there has a 'counter'"),
                               ("[{pixel: a.hlsl}]", "[{pixel: a.hlsl, views: 2}]", "too few layers")]:
            self.write("scene.yaml", SCENE.replace(old, new))
            self.assertIn(said, self.shale("render scene.yaml -o out.png", 2))
        self.write("a.hlsl", pixel_shader("((Texture2D)ResourceDescriptorHeap[0])[p.xy]"))
        self.assertIn("in 'heap'", self.shale("render a.hlsl -o out.png", 2))

    def test_init_fills_the_heaps(self) -> None:
        self.write_materials()
        self.shale("init a.hlsl -o started.yaml")
        self.shale("render started.yaml --size 2x1 -o out.png")

    def test_a_glsl_buffer_reference(self) -> None:
        self.write("a.frag", """
            #extension GL_EXT_buffer_reference : require
            layout(buffer_reference) buffer Colors { vec4 items[]; };
            layout(push_constant) uniform Pushed { Colors colors; };
            layout(location = 0) out vec4 target;
            void main() { target = colors.items[int(gl_FragCoord.x)]; }""")
        self.assert_draws("size: [2, 1]\nbuffers: {b: {float: [0, 1, 0, 1, 1, 0, 0, 1]}}\n"
                          "uniforms: {colors: address(b)}\npasses: [{pixel: a.frag}]", [GREEN, RED])

    def test_views(self) -> None:
        self.write("eye.hlsl", "float4 main(uint view : SV_ViewID) : SV_Target { return float4(view == 0, view == 1, 0, 1); }")
        self.write("show.hlsl", pixel_shader("eyes[uint3(0, 0, p.x)]", "Texture2DArray eyes;"))
        self.assert_draws("""
            size: [3, 1]
            images: {eyes: {type: array, layers: 3}}
            passes:
              - {color: eyes, clear: [0, 0, 1, 1]}
              - {pixel: eye.hlsl, color: {image: eyes, layer: 1}, depth: {clear: 1}, views: 2}
              - {pixel: show.hlsl}""", [BLUE, RED, GREEN])
