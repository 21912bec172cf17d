"""--check, shale trace, printf and assert, with HLSL, as docs/debugging.md has them."""
import json
import re

from workspace import Workspace, pixel_shader

BALL = """\
float4 main(float4 p : SV_Position) : SV_Target
{
    float2 away = p.xy - 2.5;
    float2 way = normalize(away);
    return float4(abs(way), 0, 1);
}
"""
SCENE = "size: [4, 4]\npasses: [{pixel: a.hlsl}]\nexpect: a.png\n"
CHECK = "render a.hlsl --size 4x4 -o out.png --check"


class Debugging(Workspace):
    def test_a_finding_leads_to_its_trace(self) -> None:
        self.write("a.hlsl", BALL)
        plain = self.render("a.hlsl --size 4x4")
        output = self.shale(CHECK, 1)
        self.assertEqual(self.pixels("out.png"), plain)
        self.assertRegex(output, r"^a.hlsl:4:\d+: error: normalize\(\(0, 0\)\) gives NaN \[nan\]\n")
        self.assertIn("once, at pixel 2,2", output)
        trace = self.shale(output.split("to see why: shale ")[1])
        self.assertIn("a.hlsl:4: float2 way = normalize(away);\n      way = (NaN, NaN)\n", trace)
        self.assertTrue(trace.endswith("The picture has (0, 0, 0, 255)\n"), trace)

    def test_a_clean_run_prints_nothing(self) -> None:
        self.write("a.hlsl", pixel_shader("saturate(sqrt(uv.x - 0.5)) + max(0, normalize(0 * uv).x)"))
        self.assertEqual(self.shale(CHECK), "")

    def test_strict_ranks_hidden_values_by_count(self) -> None:
        self.write("a.hlsl", pixel_shader("saturate(sqrt(uv.x - 0.25)) + max(0, normalize(0 * uv).x) + min(1 / floor(2 * uv.y), 1)"))
        self.assertEqual(self.shale(CHECK), "")
        said = self.shale(f"{CHECK}=strict", 1)
        self.assertEqual(re.findall(r"\[(hidden-\w+)]\n.*\n.*\n.*hidden by (\w+).*\n +(\d+) times", said),
                         [("hidden-nan", "max", "16"), ("hidden-inf", "min", "8"), ("hidden-nan", "clamp", "4")])
        self.assertIn("write --check or --check=strict", self.shale(f"{CHECK}=hard", 2))

    def test_what_direct3d_and_scenes_define_needs_strict(self) -> None:
        self.write("a.yaml", "size: [4, 4]\nimages: {t: {size: [4, 4]}}\npasses: [{pixel: a.hlsl}]")
        for texel, check in ("int3(-1, 0, 0)", "texel-range"), ("int3(1, 0, 0)", "unwritten"):
            self.write("a.hlsl", pixel_shader(f"t.Load({texel})", "Texture2D t;"))
            self.assertEqual(self.shale("render a.yaml -o out.png --check"), "")
            self.assertIn(f"[{check}]", self.shale("render a.yaml -o out.png --check=strict", 1))

    def test_a_local_in_a_loop_starts_afresh(self) -> None:
        source = """float4 main(float4 p : SV_Position) : SV_Target {
            float sum = 0;
            for (int i = 0; i < p.x; i++) {
                float weight;
                if (i < %d) weight = 0.1;
                sum += weight;
            }
            return sum; }"""
        self.write("a.hlsl", source % 4)
        self.assertEqual(self.shale(CHECK), "")
        self.write("a.hlsl", source % 2)
        plain = self.render("a.hlsl --size 4x4")
        self.assertRegex(self.shale(CHECK, 1), r"(?s)^a.hlsl:4:\d+: error: 'weight' is used, but was never written.*first at pixel 2,0")
        self.assertEqual(self.pixels("out.png"), plain)

    def test_a_test_that_fails_names_its_race(self) -> None:
        self.write("a.yaml", "buffers: {sum: {bytes: 4}}\npasses: [{compute: a.hlsl, groups: [4, 1, 1]}]\nexpect: {buffer: sum, uint: [256]}")
        source = "RWStructuredBuffer<uint> sum;\n[numthreads(64, 1, 1)] void main() { %s; }"
        self.write("a.hlsl", source % "sum[0] += 1")
        self.assertRegex(self.shale("test a.yaml", 1), r"(?s)expected.*a shader has a race.*a.hlsl:2:\d+: error: a race")
        self.write("a.hlsl", source % "InterlockedAdd(sum[0], 2)")
        self.assertNotIn("a race", self.shale("test a.yaml", 1))

    def test_warning_and_silencing(self) -> None:
        self.write("a.hlsl", BALL)
        self.assertIn("warning: normalize", self.shale(f"{CHECK} --warn nan,domain"))
        for flags in ["--allow NaN", "--allow all", "--allow nan@a.hlsl:4"]:
            self.assertEqual(self.shale(f"{CHECK} {flags}"), "")
        for flags in ["--allow domain", "--allow nan@a.hlsl:3", "--allow nan@.hlsl:4"]:
            self.shale(f"{CHECK} {flags}", 1)
        commented = BALL.replace("(away);", "(away); // shale: allow(race, nan)")
        self.write("a.hlsl", b"\xef\xbb\xbf" + commented.replace("\n", "\r\n").encode())
        self.assertEqual(self.shale(CHECK), "")

    def test_a_value_never_written_is_blamed_on_its_declaration(self) -> None:
        self.write("a.hlsl", "float4 main(float4 p : SV_Position) : SV_Target\n{\n    float4 c;\n"
                             "    c.rgb = 1;\n    if (p.x < 3)\n        c.a = 1;\n    return c;\n}\n")
        self.assertRegex(self.shale(CHECK, 1), r"(?s)^a.hlsl:3:.*'c.w' is used.*4 times, first at pixel 3,0")

    def test_findings_fail_a_test_and_come_as_json(self) -> None:
        self.write("a.hlsl", BALL)
        self.write("a.yaml", SCENE)
        self.shale("test a.yaml --update")
        self.assertIn("[nan]", self.shale("test a.yaml --check-json found.json", 1))
        [found] = json.loads((self.folder / "found.json").read_text())["findings"]
        self.assertEqual((found["check"], found["line"], found["count"]), ("nan", 4, 1))
        self.assertEqual(found["invocation"]["id"], [2, 2, 0])
        self.assertEqual(found["operands"][0]["value"], [0, 0])

    def test_a_trace_as_json_ends_with_the_picture(self) -> None:
        self.write("a.hlsl", BALL)
        picture = self.render("a.hlsl --size 4x4")
        trace = json.loads(self.shale("trace a.hlsl --size 4x4 --pixel 3,0 --json"))
        [fragment] = trace["invocations"]
        self.assertEqual(tuple(trace["picture"]["value"]), picture[3])
        self.assertEqual(tuple(round(255 * c) for c in fragment["steps"][-1]["value"]), picture[3])
        away = next(step for step in fragment["steps"] if step.get("name") == "away")
        self.assertEqual((away["line"], away["bits"]), (3, ["0x3F800000", "0xC0000000"]))

    def test_printf_and_assert(self) -> None:
        self.write("a.hlsl", BALL.replace("    return", '    printf("%.1v2f", away);\n    return'))
        self.assertEqual(self.shale("render a.hlsl --size 1x2 -o out.png"), "pixel 0,0: -2.0, -2.0\npixel 0,1: -2.0, -1.0\n")
        self.assertEqual(self.shale("render a.hlsl -o out.png --pixel 7,3"), "pixel 7,3: 5.0, 1.0\n")
        self.write("a.hlsl", BALL.replace("    return", "    assert(away.y < 1);\n    return"))
        self.write("a.yaml", SCENE)
        self.assertRegex(self.shale("test a.yaml --update", 1), r"(?s)a.hlsl:5:\d+: error: assertion failed.*4 times, first at pixel 0,3")
        self.assertFalse((self.folder / "a.png").exists())

    def test_a_dump_shows_each_pass_and_changes_nothing(self) -> None:
        self.write("a.hlsl", pixel_shader("sin(p.x) * gain", "float gain;"))
        plain = self.render("a.hlsl --size 4x4 --set gain=1")
        output = self.shale("render a.hlsl --size 4x4 --set gain=1 -o out.png --dump")
        self.assertEqual(self.pixels("out.png"), plain)
        passes = dict(re.findall(r"(?s)== a.hlsl, main: after (\w+)\n(.*?)\n\n", output))
        self.assertEqual(" ".join(passes), "lower convert halves nans zeros place doubles fuse schedule merge allocate encode")
        self.assertRegex(passes["place"], r"(?s)prologue:\n.* = load .*line 4, uniform in the draw.*entry:.* = sin ")
        x = re.findall(r"(v\d+): input FragCoord.0", passes["encode"])[0]
        self.assertRegex(passes["encode"], rf"(?s)entry:.* = call sin v\d+, {x}\n.*return$")
        self.write("a.yaml", SCENE)
        self.write("a.hlsl", pixel_shader("1"))
        self.assertIn("after shadows", self.shale("test a.yaml --update --check --dump"))

    def test_mistakes_are_named(self) -> None:
        self.write("a.hlsl", BALL)
        for arguments, message in [
            ("trace a.hlsl", "trace needs --pixel"),
            ("trace a.hlsl --pixel 3", "--pixel takes X,Y"),
            ("trace a.hlsl --pixel 1,1 --vertex 0", "only one of"),
            ("trace a.hlsl --size 4x4 --pixel 4,0", "outside the picture"),
            ("trace a.hlsl --size 4x4 --pixel 0,0 --pass sky", "none of the 1"),
            (f"{CHECK} --allow domian", "domain"),
            (f"{CHECK} --allow nan@a.hlsl", "nan@shader.hlsl:12"),
            (f"{CHECK} --device vulkan", "only on the cpu"),
            ("render a.hlsl -o out.png --dump --device vulkan", "only the cpu device"),
        ]:
            self.assertIn(message, self.shale(arguments, 2))
