"""Picture files of each format, made here byte by byte and checked by the texels that a shader sees."""
import struct
import unittest
import zlib
from collections.abc import Sequence

from PIL import Image
from workspace import IS_SANITIZED, ROOT, Workspace, pixel_shader

Texel = Sequence[float]
RED, GREEN, BLUE, WHITE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1), (1, 1, 1, 1)
RED_OVER_GREEN = bytes([255, 0, 0, 255, 0, 255, 0, 255])


def linear(value: float) -> float:
    return value / 12.92 if value <= 0.04045 else float(((value + 0.055) / 1.055) ** 2.4)


class Pictures(Workspace):
    @property
    def name(self) -> str:
        return f"a.{type(self).__name__.lower()}"

    def texels(self, contents: bytes, count: int, keys: str = "", level: int = 0) -> list[Texel]:
        """The first texels of a mip, row by row."""
        self.write(self.name, contents)
        self.write("a.hlsl", f"""
            Texture2D t; RWStructuredBuffer<float4> seen;
            [numthreads(1, 1, 1)] void main(uint i : SV_DispatchThreadID)
            {{ uint w, h, n; t.GetDimensions({level}, w, h, n); seen[i] = t.Load(int3(i % w, i / w, {level})); }}
            """)
        self.write("a.yaml", f"size: [1, 1]\nimages: {{t: {{file: {self.name}, {keys}}}}}\nbuffers: {{seen: {{bytes: {16 * count}}}}}\n"
                             f"passes: [{{compute: a.hlsl, groups: [{count}]}}]")
        self.shale("render a.yaml --save seen=seen.bin")
        return list(struct.iter_unpack("<4f", (self.folder / "seen.bin").read_bytes()))

    def check(self, contents: bytes, wanted: Sequence[Texel], keys: str = "", level: int = 0, within: float = 1e-5) -> None:
        seen = self.texels(contents, len(wanted), keys, level)
        worst = max(abs(a - b) for one, other in zip(seen, wanted) for a, b in zip(one, other))
        self.assertLessEqual(worst, within, f"{seen} is not {wanted}")

    def refuses(self, contents: bytes, status: int, message: str) -> None:
        self.write(self.name, contents)
        self.write("a.hlsl", pixel_shader("t.Load(0)", "Texture2D t;"))
        self.assertIn(message, self.shale(f"render a.hlsl --size 1x1 --image t={self.name} -o out.png", status))

    def diff(self, first: bytes, second: bytes, status: int) -> str:
        self.write("first", first)
        self.write("second", second)
        return self.shale("diff first second", status)


def exr_header(channels: dict[str, Sequence[float]], data: Sequence[int], display: Sequence[int], order: int, name: str) -> bytes:
    """A channel of ints is stored as integers. RY and BY have a sample for every other pixel of a line."""
    listed = b"".join(key.encode() + struct.pack("<xi4x2i", 0 if isinstance(values[0], int) else 2, 1 + (key in ("RY", "BY")), 1)
                      for key, values in sorted(channels.items()))
    attributes = [("channels", "chlist", listed + b"\0"), ("compression", "compression", b"\0"),
                  ("dataWindow", "box2i", struct.pack("<4i", *data)), ("displayWindow", "box2i", struct.pack("<4i", *display)),
                  ("lineOrder", "lineOrder", bytes([order])), ("pixelAspectRatio", "float", struct.pack("<f", 1)),
                  ("screenWindowCenter", "v2f", bytes(8)), ("screenWindowWidth", "float", struct.pack("<f", 1))]
    if name:
        attributes += [("name", "string", name.encode()), ("type", "string", b"scanlineimage"),
                       ("chunkCount", "int", struct.pack("<i", data[3] - data[1] + 1))]
    return b"".join(f"{key}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value for key, kind, value in attributes) + b"\0"


def exr(*parts: dict[str, Sequence[float]], data: Sequence[int] = (0, 0, 0, 0), display: Sequence[int] = (), order: int = 0) -> bytes:
    several, lines = len(parts) > 1, data[3] - data[1] + 1
    head = struct.pack("<4sI", b"v/1\1", 2 + 0x1000 * several) + b"".join(
        exr_header(part, data, display or data, order, f"part{index}" * several) for index, part in enumerate(parts)) + b"\0" * several
    offsets, body = [0] * (lines * len(parts)), b""
    for index, part in enumerate(parts):
        for line in range(lines)[::-1 if order else 1]:
            samples = b"".join(struct.pack("<I" if isinstance(value, int) else "<f", value) for _, values in sorted(part.items())
                               for value in values[line * len(values) // lines:(line + 1) * len(values) // lines])
            offsets[index * lines + line] = len(head) + 8 * len(offsets) + len(body)
            body += struct.pack("<i", index) * several + struct.pack("<2i", data[1] + line, len(samples)) + samples
    return head + struct.pack(f"<{len(offsets)}Q", *offsets) + body


class Exr(Pictures):
    def test_line_orders_and_windows(self) -> None:
        for order in 0, 1:
            self.check(exr({"Y": [0.25, 0.5]}, data=(-3, -7, -3, -6), order=order), [[0.25] * 3, [0.5] * 3])
        self.check(exr({"Y": [1.0, 2.0], "A": [1.0, 1.0]}, data=(1, 1, 2, 1), display=(0, 0, 1, 1)), [[0] * 4] * 3 + [WHITE])

    def test_channels(self) -> None:
        cases: list[tuple[dict[str, Sequence[float]], Texel]] = [
            ({"R": [0.25], "G": [0.5]}, (0.25, 0.5, 0, 1)),
            ({"AA": [7], "R": [0.25], "G": [3], "B": [1.0], "other.R": [9.0]}, (0.25, 3, 1, 1)),
            ({"main.r": [0.25], "main.g": [0.5], "main.a": [0.75], "Z": [9.0]}, (0.25, 0.5, 0, 0.75)),
            ({"Z": [4.0]}, (4, 4, 4, 1)),
            ({"N.X": [1.0], "N.Y": [2.0], "N.Z": [3.0]}, (1, 2, 3, 1)),
        ]
        for channels, wanted in cases:
            self.check(exr(channels), [wanted])
        self.check(exr({"Y": [0.2126] * 2, "RY": [1 / 0.2126 - 1], "BY": [-1.0]}, data=(0, 0, 1, 0)), [RED, RED], within=1e-3)

    def test_parts_and_layers(self) -> None:
        parts = exr({"Z": [5.0]}, {"R": [1.0], "G": [0.0]}, {"R": [0.0], "G": [1.0]})
        self.check(parts, [RED])
        self.check(parts, [GREEN], "part: part2")
        layers = exr({"a.R": [1.0], "a.G": [0.0], "b.R": [0.0], "b.G": [1.0]})
        self.check(layers, [GREEN], "part: b")
        self.refuses(layers, 3, "several layers")

    def test_dwa(self) -> None:
        """OpenEXR wrote the file. Alpha and depth lose nothing."""
        contents, pixels = (ROOT / "tests/fuzz/seeds/exr/dwa.exr").read_bytes(), [(i % 20, i // 20) for i in range(240)]
        self.check(contents, [(x / 8, y / 16, 0.5) for x, y in pixels], within=0.03)
        self.assertEqual([texel[3] for texel in self.texels(contents, 240)], [x // 4 / 4 for x, _ in pixels])
        self.check(contents, [[x // 4] for x, _ in pixels], "part: Z", within=0)
        self.check(contents, [[(x + y) / 32] for x, y in pixels], "part: mask", within=0.01)

    def test_diff_sees_every_channel_and_where_it_lies(self) -> None:
        self.assertIn("Z: 1 of 1", self.diff(exr({"Y": [1.0], "Z": [1.0]}), exr({"Y": [1.0], "Z": [2.0]}), 1))
        self.assertIn("only the second has Z", self.diff(exr({"Y": [1.0]}), exr({"Y": [1.0], "Z": [2.0]}), 1))
        self.assertIn("part1: 1 of 1", self.diff(exr({"Y": [1.0]}, {"Y": [1.0]}), exr({"Y": [1.0]}, {"Y": [2.0]}), 1))
        self.diff(exr({"Y": [1.0]}, display=(0, 0, 1, 0)), exr({"Y": [1.0]}, data=(1, 0, 1, 0), display=(0, 0, 1, 0)), 1)
        self.diff(exr({"Y": [1.0, 2.0]}, data=(0, 0, 0, 1)), exr({"Y": [1.0, 2.0]}, data=(0, 0, 0, 1), order=1), 0)

    @unittest.skipIf(IS_SANITIZED, "the sanitizers need more address space")
    def test_diff_holds_one_layer_at_a_time(self) -> None:
        for name, last in ("a", 1.0), ("b", 2.0):
            self.write(f"{name}.exr", exr({f"layer{i}.Y": [last if i == 39 else 1.0] for i in range(40)}, display=(0, 0, 499, 499)))
        self.assertIn("layer39: 1 of 250000", self.shale("diff a.exr b.exr", 1, under=f"prlimit --as={200 << 20}"))


def dds(texels: bytes, flags: int = 4, code: bytes = b"", bits: int = 0, masks: Sequence[int] = (), size: Sequence[int] = (1, 1),
        levels: int = 1) -> bytes:
    return struct.pack("<4s7I44x2I4s5I20x", b"DDS ", 124, 0, size[1], size[0], 0, 0, levels, 32, flags, code, bits,
                       *[*masks, 0, 0, 0, 0][:4]) + texels


def dxgi(number: int, texels: bytes, size: Sequence[int] = (1, 1)) -> bytes:
    return dds(struct.pack("<5I", number, 3, 0, 1, 0) + texels, code=b"DX10", size=size)


class Dds(Pictures):
    def test_masks(self) -> None:
        for flags, masks, texel, wanted in [
            (0x41, (0xFF0000, 0xFF00, 0xFF, 0xFF000000), b"\xFF\0\0\x33", (0, 0, 1, 0.2)),
            (0x40, (0xFF0000, 0xFF00, 0xFF, 0xFF000000), b"\xFF\0\0\x33", BLUE),
            (0x41, (0xF00, 0xF0, 0xF, 0xF000), b"\x3F\x60", (0, 0.2, 1, 0.4)),
            (0x40, (0xE0, 0x1C, 0x3), b"\x2D", (1 / 7, 3 / 7, 1 / 3, 1)),
            (0x20001, (0xFF, 0, 0, 0xFF00), b"\x33\x66", (0.2, 0.2, 0.2, 0.4)),
            (0x2, (0, 0, 0, 0xFF), b"\x33", (0, 0, 0, 0.2)),
            (0x80000, (0xFF, 0xFF00, 0xFF0000, 0xFF000000), b"\x80\x81\x7F\0", (-1, -1, 1, 0)),
            (0x80001, (0x3FF, 0xFFC00, 0x3FF00000, 0xC0000000), b"\xFF\x05\x08\xC0", (1, -1, 0, 1)),
            (0x40000, (0x1F, 0x3E0, 0xFC00), b"\xFF\xFD", (-1 / 15, 1, 1, 1)),
        ]:
            self.check(dds(texel, flags, bits=8 * len(texel), masks=masks), [wanted])
        self.check(dds(RED_OVER_GREEN * 128 + b"\1", 0x20, bits=8), [GREEN])

    def test_codes(self) -> None:
        self.check(dds(struct.pack("<HHI", 0xF800, 0, 0), code=b"DXT1"), [RED])
        self.check(dxgi(54, struct.pack("<e", 1)), [RED])
        self.check(dxgi(93, b"\0\0\x80\0"), [(linear(128 / 255), 0, 0, 1)])
        self.check(dxgi(68, b"\x33\0\x66\xFF", (2, 1)), [(0.2, 0, 0.4, 1), (0.2, 1, 0.4, 1)])
        self.refuses(dds(bytes(4), code=b"YUY2"), 3, "YUY2")

    def test_padded_rows_flips_and_mips(self) -> None:
        self.check(dds(b"\xFF\0\0\7\0\xFF\0\7", 0x40, bits=24, masks=(0xFF, 0xFF00, 0xFF0000), size=(1, 2)), [RED, GREEN])
        self.check(dxgi(28, RED_OVER_GREEN, (1, 2)), [GREEN, RED], "flip: true")
        blocks = [dds(struct.pack("<HHIHHI", 0xF800, 0x7E0, 0x100, last, 0, 0), code=b"DXT1", size=(1, 2), levels=2) for last in (31, 0)]
        self.check(blocks[0], [GREEN, RED], "flip: true")
        self.check(blocks[0], [BLUE], "flip: true", level=1)
        self.assertIn("mip 1, layer 0: 1 of 1", self.diff(blocks[0], blocks[1], 1))


def key_and_value(text: str, order: str = "<") -> bytes:
    return struct.pack(order + "I", len(text)) + text.encode() + bytes(-len(text) % 4) if text else b""


def ktx1(formats: Sequence[int], texels: bytes, height: int = 1, order: str = "<", metadata: str = "") -> bytes:
    """`formats` is glType, its size, glFormat and glInternalFormat."""
    pairs = key_and_value(metadata, order)
    return (b"\xABKTX 11\xBB\r\n\x1A\n" + struct.pack(order + "13I", 0x04030201, *formats, 0, 1, height, 0, 0, 1, 1, len(pairs)) +
            pairs + struct.pack(order + "I", len(texels)) + texels)


def zstandard(data: bytes) -> bytes:
    """One block, stored as it is."""
    return b"\x28\xB5\x2F\xFD\x20" + bytes([len(data)]) + (len(data) << 3 | 1).to_bytes(3, "little") + data


def ktx2(vulkan_format: int, levels: Sequence[bytes], height: int = 1, scheme: int = 0, metadata: str = "", faces: int = 1) -> bytes:
    start, body, index = 80 + 24 * len(levels), key_and_value(metadata), b""
    header = struct.pack("<13I16x", vulkan_format, 1, 1, height, 0, 0, faces, len(levels), scheme, 0, 0, start, len(body))
    for level in levels[::-1]:
        packed = zstandard(level) if scheme == 2 else zlib.compress(level) if scheme == 3 else level
        index = struct.pack("<3Q", start + len(body), len(packed), len(level)) + index
        body += packed
    return b"\xABKTX 20\xBB\r\n\x1A\n" + header + index + body


def astc_of(red: int, green: int, blue: int) -> bytes:
    """A block of one colour."""
    return struct.pack("<Q4H", 0xFFFFFFFFFFFFFDFC, red, green, blue, 0xFFFF)


class Ktx(Pictures):
    def test_version_1(self) -> None:
        self.check(ktx1((0x1401, 1, 0x80E0, 0x8051), b"\xFF\0\0\7\0\xFF\0\7", 2), [BLUE, GREEN])
        self.check(ktx1((0x1401, 1, 0x1908, 0x8058), RED_OVER_GREEN, 2, metadata="KTXorientation\0S=r,T=u\0"), [GREEN, RED])
        self.check(ktx1((0x1406, 4, 0x8227, 0x8230), struct.pack(">2f", 2.5, -1), order=">"), [(2.5, -1, 0, 1)])
        self.check(ktx1((0x1401, 1, 0x190A, 0x8C45), b"\x80\x33\0\0"), [[linear(128 / 255)] * 3 + [0.2]])
        self.check(ktx1((0, 1, 0, 0x83F0), struct.pack("<HHI", 0xF800, 0, 0)), [RED])
        self.check(ktx1((0, 1, 0, 0x8D64), bytes.fromhex("F9184CDB00000000")), [(221 / 255, 17 / 255, 136 / 255, 1)])
        self.check(ktx1((0, 1, 0, 0x93D2), astc_of(0xFFFF, 0, 0) + astc_of(0, 0x8000, 0), 6), [RED] * 5 + [(0, linear(128 / 255), 0, 1)])
        self.refuses(ktx1((0, 1, 0, 0x93C0), bytes(16)), 3, "0x93C0")

    def test_version_2(self) -> None:
        for scheme in 0, 2, 3:
            contents = ktx2(37, [RED_OVER_GREEN, b"\0\0\xFF\xFF"], 2, scheme)
            self.check(contents, [RED, GREEN])
            self.check(contents, [BLUE], level=1)
        self.check(ktx2(37, [RED_OVER_GREEN], 2, metadata="KTXorientation\0ru\0"), [GREEN, RED])
        self.check(ktx2(16, [b"\x33\x66"], metadata="KTXswizzle\0g1r0\0"), [(0.4, 1, 0.2, 0)])
        self.check(ktx2(159, [astc_of(0xFFFF, 0, 0) + astc_of(0, 0x8000, 0)], 5), [RED] * 4 + [(0, 0.5, 0, 1)])
        self.refuses(ktx2(185, [bytes(2)]), 3, "VkFormat 185")
        self.refuses(ktx2(0, [bytes(16)]), 3, "Basis")
        self.refuses(ktx2(37, [bytes(8)]), 2, "wrong size")

    def test_a_cube(self) -> None:
        self.write("a.ktx2", ktx2(9, [bytes([0, 0, 255, 0, 0, 0])], faces=6))
        self.write("a.hlsl", pixel_shader("t.Sample(s, float3(0, 1, 0))", "TextureCube t; SamplerState s;"))
        scene = "size: [1, 1]\nimages: {t: {file: a.ktx2, type: cube}}\nsamplers: {s: }\npasses: [{pixel: a.hlsl}]"
        self.assertEqual(self.render_scene(scene), [(255, 0, 0, 255)])


def hdr(size: str, texels: bytes, layout: str = "rgbe") -> bytes:
    return f"#?RADIANCE\n# a note\nFORMAT=32-bit_rle_{layout}\n\n{size}\n".encode() + texels


class Hdr(Pictures):
    def test_orientations(self) -> None:
        texels = b"".join(bytes([value, 0, 0, 136]) for value in range(3, 9))
        for size, wanted in ("-Y 2 +X 3", "345678"), ("+Y 2 -X 3", "876543"), ("+X 3 +Y 2", "468357"), ("-X 3 -Y 2", "753864"):
            self.check(hdr(size, texels), [(int(value), 0, 0, 1) for value in wanted])

    def test_runs(self) -> None:
        planar = hdr("-Y 1 +X 8", bytes([2, 2, 0, 8, 2, 1, 2, 134, 3, 136, 0, 136, 8, 136, 135]))
        self.check(planar, [(min(x + 1, 3) / 2, 0, 4, 1) for x in range(8)])
        self.check(hdr("-Y 1 +X 259", bytes([5, 0, 0, 137, 1, 1, 1, 2, 1, 1, 1, 1])), [(10, 0, 0, 1)] * 259)
        self.refuses(planar[:-1], 2, "ends too soon")
        self.refuses(hdr("-Y 1 +X 1", bytes(4), "xyze"), 3, "xyze")


def tga(kind: int, bits: int, descriptor: int, body: bytes, size: Sequence[int] = (2, 1), colors: Sequence[int] = (0, 0, 0)) -> bytes:
    return struct.pack("<3B2HB4H2B", 2, colors[1] > 0, kind, *colors, 0, 0, *size, bits, descriptor) + b"id" + body


class Tga(Pictures):
    def test_corners_and_runs(self) -> None:
        for descriptor, wanted in (0, "2311"), (0x10, "3211"), (0x20, "1123"):
            self.check(tga(11, 8, descriptor, bytes([0x81, 51, 1, 102, 153]), (2, 2)), [[int(grey) / 5] * 3 for grey in wanted])
        self.refuses(tga(2, 24, 0, bytes(5)), 2, "ends too soon")

    def test_colors(self) -> None:
        self.check(tga(2, 16, 1, struct.pack("<2H", 0xFC00, 0x1F)), [RED, (0, 0, 1, 0)])
        self.check(tga(1, 8, 0, b"\xFF\0\0\0\xFF\0\6\5", colors=(5, 2, 24)), [GREEN, BLUE])
        self.refuses(tga(1, 8, 0, b"\xFF\0\0\0\xFF\0\6\4", colors=(5, 2, 24)), 2, "not in its colour map")

    def test_alpha_counts_only_where_there_is_some(self) -> None:
        self.check(tga(2, 32, 8, b"\xFF\0\0\0", (1, 1)), [(0, 0, 1, 0)])
        self.check(tga(2, 32, 0, b"\xFF\0\0\0", (1, 1)), [BLUE])
        self.check(tga(2, 32, 0, b"\xFF\0\0\x33", (1, 1)), [(0, 0, 1, 0.2)])
        undefined = bytes(494) + b"\2" + struct.pack("<2I", 24, 0) + b"TRUEVISION-XFILE.\0"
        self.check(tga(2, 32, 8, b"\xFF\0\0\x33" + undefined, (1, 1)), [BLUE])


class Png(Pictures):
    def test_sixteen_bits_stay_sixteen(self) -> None:
        codes = [0, 1, 2650, 2651, 30000, 59010, 59011, 65535]
        Image.frombytes("I;16", (8, 1), struct.pack("<8H", *codes)).save(self.folder / "deep.png")
        self.check((self.folder / "deep.png").read_bytes(), [[linear(code / 65535)] for code in codes], "srgb: true", within=6e-8)
        self.write("a.hlsl", pixel_shader("t.Load(int3(p.xy, 0))", "Texture2D t;"))
        self.write("golden.png", (self.folder / "deep.png").read_bytes())
        self.check_scene("size: [8, 1]\nimages: {t: deep.png, output: {format: rgba16}}\npasses: [{pixel: a.hlsl}]\nexpect: golden.png")
        self.shale("render scene.yaml -o again.png")
        self.shale("diff deep.png again.png")

    def test_srgb_is_saved_as_it_is_stored(self) -> None:
        for name in "rgba8_srgb", "bgra8_srgb", "r8_srgb":
            scene = f"size: [1, 1]\nimages: {{output: {{format: {name}}}}}\npasses: [{{clear: [0.2, 0, 0, 1]}}]"
            self.assertEqual(self.render_scene(scene), [(124, 0, 0, 255)], name)
        self.shale("render scene.yaml -o a.exr")
        self.check((self.folder / "a.exr").read_bytes(), [(0.2, 0, 0, 1)], within=2e-3)
