"""shale test: above all, that it cannot pass falsely."""
import subprocess
from xml.etree import ElementTree

from PIL import Image, PngImagePlugin
from workspace import BLACK, GREEN, RED, Workspace, pixel_shader

SCENE = "size: [2, 1]\nuniforms: {tint: [1, 0, 0]}\npasses: [{pixel: a.hlsl}]\n"


class Testing(Workspace):
    def setUp(self) -> None:
        super().setUp()
        self.write("a.hlsl", pixel_shader("float4(tint * floor(p.x), 1)", "float3 tint;"))
        self.write("a.yaml", SCENE + "expect: golden/a.png")

    def test_the_life_of_a_golden(self) -> None:
        self.assertIn("golden/a.png: the golden is missing", self.shale("test .", 1))
        self.assertIn("golden/a.png: created", self.shale("test . --update"))
        self.assertEqual(self.pixels("golden/a.png"), [BLACK, RED])
        written = (self.folder / "golden/a.png").stat()
        self.assertEqual(self.shale("test a.yaml --update"), "ok      a.yaml\n1 passed\n")
        self.assertEqual((self.folder / "golden/a.png").stat().st_ino, written.st_ino)

        self.write("a.yaml", SCENE.replace("[1, 0, 0]", "[0.996, 0, 0]") + "expect: golden/a.png")
        output = self.shale("test a.yaml", 1)
        self.assertIn("1 of 2 pixels (50%) differ", output)
        self.assertIn("off by 1 level: expected (255, 0, 0, 255), got (254, 0, 0, 255)", output)
        self.assertIn("shale trace a.yaml --pixel 1,0 --why\n", output)
        self.write("a.yaml", SCENE.replace("[1, 0, 0]", "[0.996, 0, 0]") + "expect: {golden: golden/a.png, tolerance: {levels: 1}}")
        self.shale("test a.yaml")

        self.write("a.yaml", SCENE.replace("[1, 0, 0]", "[0, 0, 0]") + "expect: golden/a.png")
        self.assertRegex(self.shale("test a.yaml --update"), "(?s)replaced; 1 of 2.*warning: this golden is blank")

    def test_nothing_passes_by_default(self) -> None:
        self.write("empty/notes.yaml", "title: not a scene")
        self.shale("test . --update")
        for arguments, message in [
            ("a.yaml typo.yaml", "cannot read typo.yaml"),
            ("a.yaml empty", "empty holds no tests"),
            (". --filter other", "matches none of the 1 tests"),
            (". --shard 3/2", "--shard takes I/N"),
        ]:
            self.assertIn(message, self.shale(f"test {arguments}", 2))
        for ending, message in [
            ("expct: golden/a.png", "did you mean 'expect'?"),
            ("expect: [golden/a.png", "not valid YAML"),
            ("expect: []", "nothing to test"),
            ("expect: {image: output}", "'golden' is missing"),
            ("expect: {golden: golden/a.png, tolerance: {percent: 100}}", "a percent below 100"),
            ("expect: {pixel: [2, 0], value: 0}", "outside the limits"),
            ("expect: b.exr", "needs a golden that ends in .png"),
            ("expect: none.png\nexpect_failure: a reason", "the golden is missing"),
        ]:
            self.write("b.yaml", SCENE + ending)
            self.assertIn(message, self.shale("test .", 2))

    def test_an_unsupported_feature_fails(self) -> None:
        self.write("a.gltf", '{"asset": {"version": "1.0"}}')
        self.assertIn("1 unsupported", self.shale("test a.gltf --update", 3))

    def test_a_golden_of_numerics_version_1(self) -> None:
        notes = PngImagePlugin.PngInfo()
        notes.add_text("Comment", "shale numerics 1")
        self.write("golden/.keep", "")
        golden = Image.new("RGBA", (2, 1), BLACK)
        golden.save(self.folder / "golden/a.png", pnginfo=notes)
        self.assertRegex(self.shale("test a.yaml", 1), "from shale numerics 1, and this is shale numerics 2; .*CHANGELOG.md")
        golden.putpixel((1, 0), RED)
        golden.save(self.folder / "golden/a.png", pnginfo=notes)
        self.assertEqual(self.shale("test a.yaml --update"), "ok      a.yaml\n1 passed\n")

    def test_floats_pixels_and_buffers(self) -> None:
        self.write("f.hlsl", """
            RWStructuredBuffer<float> values; RWTexture2D<float> field; float x;
            [numthreads(1, 1, 1)] void main() { values[1] = x; field[uint2(0, 0)] = sqrt(x); }
            """)
        scene = """
            buffers: {{values: {{bytes: 8}}}}
            images: {{field: {{size: [2, 1], format: r32f}}}}
            passes: [{{compute: f.hlsl, groups: 1, uniforms: {{x: {}}}}}]
            expect: {}
            """
        self.write("f.yaml", scene.format(4, "{image: field, golden: f.exr}"))
        self.shale("test f.yaml --update")
        for x, expect, status, message in [
            (4, "{image: field, golden: f.exr}", 0, ""),
            (4.000001, "{image: field, golden: f.exr}", 1, "1 of 2 pixels"),
            (4.000001, "{image: field, golden: f.exr, tolerance: {ulp: 1}}", 0, ""),
            (-1, "{image: field, golden: f.exr, tolerance: {absolute: 100}}", 1, "off by a NaN"),
            (4, "{image: field, pixel: [0, 0], value: 3}", 1, "expected (3), got (2, 0, 0, 1)"),
            (4, "{buffer: values, float: [0, 5]}", 1, "value 1, at byte 4: expected 5, got 4"),
            (4, "{buffer: values, offset: 4, uint: 0x40800000}", 0, ""),
            (4, "{buffer: values, float: [0, 4, 0]}", 2, "end at byte 12"),
        ]:
            self.write("f.yaml", scene.format(x, expect))
            self.assertIn(message, self.shale("test f.yaml", status))

    def test_variants_filters_and_shards(self) -> None:
        self.write("a.yaml", SCENE + "expect: a.png\nvariants: {red: {}, green: {uniforms: {tint: [0, 1, 0]}}, "
                   "own: {expect: {pixel: [1, 0], value: 255}}}")
        self.assertIn("1 passed, 2 updated", self.shale("test . --update"))
        self.assertEqual((self.pixels("a.red.png")[1], self.pixels("a.green.png")[1]), (RED, GREEN))
        self.assertEqual(self.render("a.yaml --variant green")[1], GREEN)
        self.assertEqual(self.shale("test a.yaml --list --filter 'g*n'"), "a.yaml [green]\n")
        shards = [self.shale(f"test a.yaml --list --shard {index}/4") for index in range(1, 5)]
        self.assertEqual("".join(shards), self.shale("test a.yaml a.yaml --list"))

    def test_expected_failures_must_fail(self) -> None:
        self.write("a.yaml", SCENE + "expect: {pixel: [1, 0], value: 0}\nexpect_failure: not yet")
        self.assertIn("1 failed as expected", self.shale("test a.yaml"))
        self.write("a.yaml", SCENE + "expect: {pixel: [1, 0], value: 255}")
        self.assertIn("it passes, but is expected to fail", self.shale("test a.yaml --expect-failure a.yaml", 1))

    def test_a_failure_that_is_false_is_not_expected(self) -> None:
        wrong = SCENE + "expect: {pixel: [1, 0], value: 0}\nexpect_failure: "
        for ending in "false", "False", "", "not yet\nvariants: {mended: {expect_failure: false}}":
            self.write("a.yaml", wrong + ending)
            self.assertIn("1 failed\n", self.shale("test a.yaml", 1))

    def test_linked_folders_are_searched_once(self) -> None:
        self.write("suite/own.yaml", SCENE + "expect: own.png")
        self.write("other/linked.yaml", SCENE + "expect: linked.png")
        (self.folder / "suite/link").symlink_to("../other")
        (self.folder / "other/back").symlink_to("../suite")
        self.assertEqual(self.shale("test suite --list"), "suite/link/linked.yaml\nsuite/own.yaml\n")

    def test_an_input_is_never_a_golden(self) -> None:
        self.write_picture("wood.png", 1, [GREEN])
        self.write("wood.hlsl", pixel_shader("wood.Load(0)", "Texture2D wood;"))
        self.write("b.yaml", "images: {wood: wood.png}\npasses: [{pixel: wood.hlsl}]\nexpect: ./wood.png")
        self.assertIn("b.yaml:3:9: error: the scene reads", self.shale("test b.yaml --update", 2))
        self.shale("test wood.hlsl --image wood=wood.png --update", 2)
        self.shale("init wood.hlsl")
        self.assertIn("wood-golden-1.png: created", self.shale("test wood.yaml --update"))
        self.assertEqual(self.pixels("wood.png"), [GREEN])

    def test_each_expectation_has_its_own_golden(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(tint * time, 1)", "float3 tint; float time;"))
        self.write("a.yaml", SCENE + "expect: [a.png, {golden: ./a.png, frame: 90}]")
        self.assertIn("already the golden on line 4", self.shale("test a.yaml --update", 2))
        self.assertFalse((self.folder / "a.png").exists())
        self.write("a.yaml", SCENE + "expect: [a.png, {golden: b.png, frame: 90}]")
        self.shale("test a.yaml --update")
        self.assertEqual(self.pixels("a.png") + self.pixels("b.png"), [BLACK, BLACK, RED, RED])

    def test_a_run_with_errors_writes_no_golden(self) -> None:
        for statement, flags in ("assert(p.x < 1);", ""), ("p.x = sqrt(p.x - 1);", "--check"):
            self.write("a.hlsl", "float3 tint;\nfloat4 main(float4 p : SV_Position) : SV_Target "
                       f"{{ {statement} return float4(tint * p.x, 1); }}")
            self.assertIn("a.png: not written", self.shale(f"test a.yaml --update {flags}", 1))
            self.assertFalse((self.folder / "golden").exists())

    def test_the_time_limit_stops_only_that_test(self) -> None:
        self.shale("test a.yaml --update")
        self.write("slow.yaml", SCENE.replace("a.hlsl", "a.hlsl, blend: add") + "expect: {pixel: [0, 0], value: 0, frame: 2000000000}")
        self.assertRegex(self.shale("test . --timeout 3", 1), "(?s)ok .*a.yaml.*TIMEOUT .*slow.yaml")

    def test_junit_and_accepting_from_a_report(self) -> None:
        name = "<b>&'\"$(x) é\x01"
        self.write(f"{name}.yaml", SCENE + "expect: \"it's $(new).png\"")
        self.write("broken.yaml", "passes: 1\nexpect: a.png")
        self.shale("test . --junit out.xml --report out", 2)
        suite = ElementTree.parse(self.folder / "out.xml").getroot()[0]
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], ["3", "2", "1"])
        self.assertEqual(suite[0].get("name"), f"./{name[:-1]}\ufffd.yaml")
        subprocess.run(["sh", "out/accept.sh"], cwd=self.folder, check=True, capture_output=True)
        (self.folder / "broken.yaml").unlink()
        self.assertIn("2 passed", self.shale("test ."))
