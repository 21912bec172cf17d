"""shale run: what the program is given, and what comes back from it."""
import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from workspace import IS_SANITIZED, SHALE, Workspace

BUILD = Path(SHALE).resolve().parent
REPORT = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"
needs_plain_driver = unittest.skipIf(IS_SANITIZED, "other programs cannot load a sanitized driver")


class Run(Workspace):
    def run_words(self, *words: str, shale: str = SHALE, given: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run([shale, "run", *words], cwd=self.folder, env=self.environment, input=given,
                              capture_output=True, text=True, timeout=120)

    def variables(self, *options: str) -> dict[str, str]:
        return dict(json.loads(self.run_words(*options, "--", sys.executable, "-c", REPORT).stdout)[1])

    def test_words_arrive_as_they_are(self) -> None:
        words = ["two words", "", "$HOME", "*", "a;b", "'\"", "é\n", "--threads", "--help", "-h", "--", "-Dx"]
        for parting in "--", "":
            done = self.run_words("--threads", "2", *parting.split(), sys.executable, "-c", REPORT, *words)
            self.assertEqual(json.loads(done.stdout)[0], words)

    def test_the_streams_and_status_are_the_programs(self) -> None:
        done = self.run_words("--", "sh", "-c", "cat; echo complaint >&2; exit 77", given="typed")
        self.assertEqual((done.returncode, done.stdout, done.stderr), (77, "typed", "complaint\n"))
        for each in signal.SIGTERM, signal.SIGXFSZ:
            self.assertEqual(self.run_words("--", "sh", "-c", f"ulimit -c 0; kill -{each.value} $$").returncode, -each)
        self.assertEqual(self.run_words("--record", "a", "--", "sh", "-c", "exit 77").returncode, 77)
        self.assertEqual(self.run_words("--record", "a", "--", "true").returncode, 2)

    def test_no_other_driver_is_left(self) -> None:
        self.environment.update(VK_DRIVER_FILES="a.json", VK_ICD_FILENAMES="b.json", VK_LOADER_DRIVERS_SELECT="lvp*")
        variables = self.variables()
        for name in "VK_DRIVER_FILES", "VK_ICD_FILENAMES":
            self.assertEqual(variables[name], str(BUILD / "shale_icd.json"))
        self.assertNotIn("VK_LOADER_DRIVERS_SELECT", variables)

    def test_options_become_variables(self) -> None:
        self.environment = {"SHALE_THREADS": "5", "GALLIUM_DRIVER": "llvmpipe"}
        names = "SHALE_THREADS", "SHALE_ISA", "SHALE_WAVE_SIZE", "SHALE_MAX_LOOPS", "GALLIUM_DRIVER"
        for options, wanted in [
            ("", ["5", None, None, None, "llvmpipe"]),
            ("--threads 7 --isa portable --wave-size=8 --max-loops 5000000000 --gl", ["7", "portable", "8", "5000000000", "zink"]),
        ]:
            variables = self.variables(*options.split())
            self.assertEqual([variables.get(name) for name in names], wanted)

    def test_bad_usage_runs_nothing(self) -> None:
        self.write("plain.txt", "")
        for arguments, message in [
            ("", "run needs -- PROGRAM"),
            ("--", "run needs -- PROGRAM"),
            ("-- no-such-program", "cannot run 'no-such-program': there is no such program on PATH"),
            ("-- ./plain.txt", "cannot run './plain.txt': Permission denied"),
            ("--isa mmx -- touch ran", "mmx"),
            ("--wave-size 12 -- touch ran", "12"),
            ("--threads 0 -- touch ran", "takes a whole number"),
            ("--check --warn nun -- touch ran", "there is no check 'nun'"),
            ("--check -- no-such-program", "there is no such program on PATH"),
            ("--dump -- touch ran", "needs --check"),
            ("--why -- touch ran", "are for a trace"),
            ("--pixel 1,2 --frames 0:0 -o a.png -- touch ran", "give --frame, not --frames"),
            ("--frames 0:1 -- touch ran", "--frames and -o go together"),
            ("--frames 0:1 -o a.png -- touch ran", "several frames need a name with a number"),
            ("--frames 2:1 -o a%d.png -- touch ran", "the first frame and then the last"),
            ("--device vulkan -- touch ran", "run has no option --device"),
        ]:
            self.assertIn(message, self.shale(f"run {arguments}", 2))
        self.assertFalse((self.folder / "ran").exists())

    @needs_plain_driver
    def test_a_scene_on_the_driver_keeps_its_depth_within_range(self) -> None:
        self.write("far.hlsl", "float4 main(out float depth : SV_Depth) : SV_Target { depth = 2; return 1; }")
        self.write("far.yaml", "size: [1, 1]\nimages: {z: {format: d32f}}\n"
                   "passes: [{pixel: far.hlsl, clear: [0, 0, 0, 1], depth: {image: z, clear: 1, test: equal}}]\n")
        self.shale(f"run -- {shlex.quote(SHALE)} render far.yaml --device vulkan -o far.png")
        self.assertEqual(self.pixels("far.png"), [(255, 255, 255, 255)])

    def test_the_driver_is_found_from_the_program(self) -> None:
        (self.folder / "link").symlink_to(Path(SHALE).resolve())
        self.assertEqual(self.run_words("true", shale="./link").returncode, 0)
        for copied, missing in ("shale", "shale_icd.json"), ("shale_icd.json", "libvulkan_shale.so"):
            shutil.copy(BUILD / copied, self.folder)
            done = self.run_words("true", shale="./shale")
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, f"the Vulkan driver is missing: .*/{missing}")

    @needs_plain_driver
    def test_a_vulkan_program_sees_shale_alone(self) -> None:
        self.assertRegex(self.shale(self.example_of("run")), r"(?s)GPU0:.*deviceName += shale\n(?!.*GPU1)")
        self.assertRegex(self.shale("run --wave-size 8 -- vulkaninfo"), r"\ssubgroupSize += 8\n")

    @needs_plain_driver
    def test_opengl_goes_through_zink(self) -> None:
        self.start_x()
        self.assertRegex(self.shale("run --gl -- glxinfo -B"), r"renderer string: zink.*shale")

    def test_a_checked_program_keeps_its_streams_and_status(self) -> None:
        done = self.run_words("--check", "sh", "-c", "cat; exit 77", given="typed")
        self.assertEqual((done.returncode, done.stdout), (77, "typed"))
        self.assertIn("nothing was checked", done.stderr)
        for target in "$$", "$PPID":
            done = self.run_words("--check", "sh", "-c", f"kill -TERM {target}; exec sleep 60")
            self.assertEqual(done.returncode, -signal.SIGTERM)


def compute(body: str) -> str:
    """The body is on line 3."""
    return f"RWStructuredBuffer<float> data;\n[numthreads(4, 1, 1)] void main(uint i : SV_DispatchThreadID) {{\n{body}\n}}"


NAN, OUTSIDE, RACE = map(compute, ["data[i] = sqrt(data[i] - 1);", "data[i + 1] = 1;", "data[0] = i;"])


class Checks(Workspace):
    def check(self, options: str, *words: str, status: int) -> str:
        return self.shale(f"run {options} -- {shlex.join([str(BUILD / 'test_driver_faulty'), *words])}", status)

    def test_a_finding_has_its_line_and_the_programs_names(self) -> None:
        self.write("test.hlsl", NAN)
        said = self.check("--check", NAN, NAN, status=1)
        self.assertRegex(said, r"^test.hlsl:3:11: error: sqrt\(-1\) gives NaN.*\[domain]\n +3 \| data\[i] = sqrt")
        self.assertIn("8 times, first at invocation 0,0,0 ('post > bloom > blur', dispatch 0)", said)
        trace = self.shale(said.split("to see why: shale ")[1])
        self.assertRegex(trace, r"test.hlsl:3: data\[i] = sqrt.*\n +data\[0] = NaN")

    def test_a_finding_names_its_buffer(self) -> None:
        for source in OUTSIDE, RACE:
            self.assertRegex(self.check("--check", source, status=1), r"test.hlsl:3:\d+: note: the buffer is 'weights'")

    def test_json_has_each_fault(self) -> None:
        self.check("--check-json found.json", NAN, OUTSIDE, RACE, status=1)
        found = json.loads((self.folder / "found.json").read_text())["findings"]
        self.assertEqual([(each["check"], each["line"], each["invocation"]["draw"], each["invocation"]["pass"], each["trace"][:22])
                          for each in found],
                         [(check, 3, i, "post > bloom > blur", "shale run --invocation") for i, check in enumerate(["domain", "buffer-range", "race"])])

    def test_what_is_right_or_allowed_is_silent(self) -> None:
        self.assertEqual(self.check("--check", compute("data[i] = i;"), status=0), "")
        self.assertEqual(self.check("--check", "--robust", OUTSIDE, status=0), "")
        self.assertEqual(self.check("--check --allow race --allow domain@test.hlsl:3", NAN, RACE, status=0), "")
        self.assertEqual(self.check("", NAN, status=0), "")
        self.assertIn("warning: sqrt", self.check("--check --warn domain", NAN, status=0))
        self.assertIn("[domain]", self.check("--check", "--robust", NAN, status=1))
        self.assertIn("[buffer-range]", self.check("--check=strict", "--robust", OUTSIDE, status=1))

    def test_a_pipeline_may_ask_to_be_robust(self) -> None:
        self.assertEqual(self.check("--check", compute("data[i] = i;"), "--robust", OUTSIDE, status=0), "")

    def test_printf_and_assert(self) -> None:
        said = self.check("--check --invocation 2", compute('printf("twice %u", 2 * i); assert(i < 3);'), status=1)
        self.assertRegex(said, r"^invocation 2,0,0: twice 4\ntest.hlsl:3:\d+: error: assertion failed.*\n  once, at invocation 3,0,0")

    def test_the_variable_is_enough(self) -> None:
        self.environment["SHALE_CHECK"] = "1"
        self.assertIn("[race]", self.check("", RACE, status=1))
        done = subprocess.run([BUILD / "test_driver_faulty", NAN, NAN, RACE], env=self.environment, capture_output=True,
                              text=True, timeout=120)
        self.assertEqual((done.returncode, done.stderr.count("[domain]"), done.stderr.count("[race]")), (0, 1, 1))


def painter(value: str) -> str:
    """Invocation x,y stores the value, on line 3, to texel y,x."""
    return f"RWTexture2D<float4> c;\n[numthreads(4, 4, 1)] void main(uint2 i : SV_DispatchThreadID) {{\nc[i.yx] = {value};\n}}"


class Following(Workspace):
    """A program that never presents."""

    def words(self, first: str) -> list[str]:
        return [str(BUILD / "test_driver_faulty"), "--image", painter(first), painter("c[i.yx] / 2")]

    def test_a_pixel_is_followed_through_submissions(self) -> None:
        program = shlex.join(self.words("sqrt(2.0 - i.x)"))
        said = self.shale(f"run --pixel 1,3 --frame 1 --target canvas --why -- {program}")
        self.assertIn("1. invocation 3,1,0 ('post > bloom > blur', dispatch 0)", said)
        self.assertRegex(said, r"(?s)'canvas' 1,3 = \(NaN.*frame 0\).*It arose at test.hlsl:3:\d+: sqrt\(-1\)")
        earlier = said.split("to follow: shale ")[1].split("\n\nThe picture")[0]
        self.assertIn("c[1,3] = (NaN, NaN, NaN, NaN)", self.shale(earlier))
        whole = json.loads(self.shale(f"run --invocation 1,0 --draw 1 --json -- {program}"))["invocations"]
        self.assertEqual([each["steps"][-1]["value"] for each in whole if "steps" in each], [[0.5] * 4])
        self.assertIn("there are 'canvas' (4x4)", self.shale(f"run --pixel 0,0 --target color -- {program}", 2))
        self.assertIn("before it finished frame 2", self.shale(f"run --pixel 0,0 --frame 2 --target canvas -- {program}", 2))

    def test_descriptors_that_no_shader_reaches_may_be_rubbish(self) -> None:
        program = shlex.join([str(BUILD / "test_driver_faulty"), "--rubbish", painter("0.8")])
        self.shale(f"run --frames 0:0 --target canvas -o a.png --record a -- {program}")
        self.assertEqual(self.pixels("a.png"), [(204,) * 4] * 16)
        self.assertIn("1. invocation 3,1,0", self.shale(f"run --pixel 1,3 --target canvas -- {program}"))

    def test_frames_and_records(self) -> None:
        self.shale(f"run --frames 0:1 --target canvas -o %d.png --record a -- {shlex.join(self.words('0.8'))}")
        self.assertEqual([self.pixels(f"{frame}.png") for frame in range(2)], [[(204,) * 4] * 16, [(102,) * 4] * 16])
        self.shale(f"run --target canvas --record b -- {shlex.join(self.words('0.7'))}")
        self.assertRegex(self.shale("diff a b", 1), "differs is 'post > bloom > blur', dispatch 0: in 'canvas'.*\n.*\n  test.hlsl:3\n")

    def test_a_failing_test_leads_to_the_line(self) -> None:
        test = "program: %s\nexpect: {golden: a.png, image: canvas, frame: 1}"
        self.write("t/a.yaml", test % json.dumps(self.words("sqrt(abs(2.0 - i.x))")))
        self.shale("test t --update --record")
        self.assertIn("1 passed", self.shale("test t --update"))
        self.write("t/a.yaml", test % json.dumps(self.words("sqrt(2.0 - i.x)")))
        said = self.shale("test t", 1)
        self.assertRegex(said, r"dispatch 0: in 'canvas'\n +its code has changed at\n +test.hlsl:3\n")
        for words in "to see why", "to see that pass":
            self.assertIn("It arose at test.hlsl:3:", self.shale(said.split(f"{words}: shale ")[1].splitlines()[0]))

    def test_a_failing_test_tells_of_its_race(self) -> None:
        test = "program: %s\nexpect: {pixel: [0, 0], value: [9], image: canvas}"
        for place, is_told in ("i.yx", False), ("uint2(0, i.y)", True):
            shader = painter("i.y == 3 ? sqrt(-1.0 - i.y) : i.x / 4.0").replace("c[i.yx]", f"c[{place}]")
            self.write("a.yaml", test % json.dumps([str(BUILD / "test_driver_faulty"), "--image", shader]))
            said = self.shale("test a.yaml", 1)
            self.assertEqual(bool(re.search(r"(?s)expected \(9\).*a shader has a race.*test.hlsl:3:\d+: error: a race", said)), is_told, said)
            self.assertNotIn("[domain]", said)

    def test_a_search_for_races_that_runs_out_of_time_leaves_the_failure(self) -> None:
        """The program hangs when it is started again."""
        words = ["sh", "-c", 'mkdir once && exec "$@"; exec sleep 100', "sh", str(BUILD / "test_driver_faulty"), "--image", painter("0")]
        self.write("a.yaml", f"program: {json.dumps(words)}\nexpect: {{pixel: [0, 0], value: [9], image: canvas}}")
        self.assertRegex(self.shale("test a.yaml --timeout 4", 1), r"(?s)FAIL.*expected \(9\).*the search for a race was stopped after 4 s")


class Feeding(Workspace):
    """Transform feedback feeds an indirect draw, and a third draw reads that as an input attachment."""

    CAPTURED = "layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec4 made;"
    SHADERS = {
        "idle.vert": "void main() {}",
        "made.vert": CAPTURED + "\nvoid main() { made = vec4(sqrt(1.5 - gl_VertexIndex)); }",
        "made.geom": "layout(triangles, invocations = 3) in; layout(points, max_vertices = 1) out;" + CAPTURED +
                     "\nvoid main() { made = vec4(sqrt(1.5 - gl_InvocationID)); EmitVertex(); }",
        "idle.tesc": "layout(vertices = 1) out;\nvoid main() { for (int i = 0; i < 3; i++) gl_TessLevelOuter[i] = gl_TessLevelInner[0] = 1; }",
        "made.tese": "layout(triangles) in;" + CAPTURED + "\nvoid main() { made = vec4(sqrt(1.5 - 2 * gl_TessCoord.y)); }",
        "fed.vert": "layout(location = 0) in vec4 fed; layout(location = 0) out vec4 passed;\n"
                    "void main() { passed = fed; gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); }",
        "fed.frag": "layout(location = 0) in vec4 passed; layout(location = 0) out vec4 color;\nvoid main() { color = passed; }",
        "read.frag": "layout(input_attachment_index = 0, binding = 0) uniform subpassInput before; layout(location = 0) out vec4 color;\n"
                     "void main() { color = subpassLoad(before) / 2; }",
    }

    def program(self, stages: str, changed: str = "") -> str:
        """`changed` replaces the 1.5 in the shaders."""
        names = f"fed.vert fed.frag read.frag {stages}".split()
        for name in (name for name in names if changed or not (self.folder / name).exists()):
            self.write(name, f"#version 450\n{self.SHADERS[name].replace('1.5', changed or '1.5')}\n")
            subprocess.run(["glslangValidator", "--quiet", "-V", "-g", name, "-o", f"{name}.spv"], cwd=self.folder, check=True, timeout=120)
        return shlex.join([str(BUILD / "test_driver_feeding"), *(f"{name}.spv" for name in names)])

    def test_a_record_has_what_was_captured(self) -> None:
        """Only the third vertex has a NaN both times, so the canvas is the same."""
        self.shale(f"run --record one -- {self.program('made.vert')}")
        self.shale(f"run --record two -- {self.program('made.vert', '1.25')}")
        self.assertRegex(self.shale("diff one two", 1), r"differs is draws? 0[^\n]*: in 'captured'\n")

    def test_a_nan_is_followed_to_the_stage_that_was_captured(self) -> None:
        for stages, writer in [("made.vert", "vertex 2"), ("idle.vert made.geom", "geometry instance 2 of primitive 0"),
                               ("idle.vert idle.tesc made.tese", "a vertex of patch 0")]:
            program = self.program(stages)
            said = self.shale(f"run --pixel 1,1 --target canvas --why -- {program}")
            self.assertRegex(said, rf"(?s)'canvas' 1,1 = \(NaN.*read.frag:3.*from 'captured' at byte \d+, which was written by {writer} \(draw 0\)"
                                   rf".*It arose at {stages.split()[-1]}:3.*sqrt\(-0.5\)")
            self.assertIn("= (NaN", self.shale(said.split("to see all of that invocation: shale ")[1]))
        [vertex] = (each for each in json.loads(self.shale(f"run --vertex 0 --draw 1 --json -- {program}"))["invocations"] if "reads" in each)
        self.assertEqual([(read["use"], read["written_by"], read.get("writer", {}).get("stage")) for read in vertex["reads"]],
                         [("attribute", "draw", "domain"), ("parameters", "clear", None)])
        self.assertRegex(self.shale(f"run --vertex 0 --draw 2 -- {program}"),
                         r"written by the end of transform feedback \(before draw 1\):\n.* = 48, as indirect parameters")


class Reading(Workspace):
    def test_each_part_and_each_command_is_told_apart(self) -> None:
        [traced] = json.loads(self.shale(f"run --invocation 0,0,0 --json -- {shlex.quote(str(BUILD / 'test_driver_reading'))}"))["invocations"]
        self.assertCountEqual([(read["use"], read.get("resource"), read.get("part"), read.get("texel"), read["written_by"]) for read in traced["reads"]], [
            ("push_constants", None, None, None, "host"), ("uniforms", "given", None, None, "host"),
            ("shader", "video", None, [3, 1, 0], "host"), ("shader", "video", "plane 1", [1, 0, 0], "clear"),
            ("shader", "depths", None, [1, 0, 0], "clear"), ("shader", "depths", "stencil", [1, 0, 0], "host"),
            ("shader", "times", None, None, "query")])
        self.assertEqual({read.get("part"): read["value"] for read in traced["reads"] if read.get("resource") == "depths"}, {None: [0.5], "stencil": [2]})


class Frames(Workspace):
    @needs_plain_driver
    def test_frames_are_saved_and_the_program_is_ended(self) -> None:
        self.start_x()
        self.environment["TMPDIR"] = str(self.folder)
        cube = "vkcube --width 65 --height 64"
        self.shale(f"run --frames 2:4 -o f%02d.png -- {cube}")
        self.assertEqual(sorted(each.name for each in self.folder.iterdir()), ["f02.png", "f03.png", "f04.png"])
        pixels = self.pixels("f03.png")
        self.assertEqual((len(pixels), pixels[0]), (65 * 64, (51, 51, 51, 255)))
        self.assertGreater(sum(blue > red + 40 for red, _, blue, _ in pixels), 20)  # the logo is teal
        self.assertNotEqual(pixels, self.pixels("f02.png"))
        self.shale(f"run --check --frames 3:3 -o again.png -- {cube}")
        self.assertEqual(self.pixels("again.png"), pixels)
        self.assertIn("ended before it presented frame 2", self.shale(f"run --frames 1:5 -o g%d.png -- {cube} --c 2", 2))

    @needs_plain_driver
    def test_a_programs_frames_are_held_against_goldens(self) -> None:
        self.start_x()
        test = """
            program: [vkcube, --width, 64, --height, 64]
            expect: [{golden: cube.png, frame: %d}, {pixel: [0, 0], value: [51, 51, 51, 255]}]
            """
        self.write("tests/cube.yaml", test % 5)
        self.assertIn("the golden is missing", self.shale("test tests", 1))
        self.shale("test tests --update")
        self.shale("run --frames 5:5 -o five.png -- vkcube --width 64 --height 64")
        self.assertEqual(self.pixels("tests/cube.png"), self.pixels("five.png"))
        self.assertIn("1 passed", self.shale("test tests --check"))
        self.write("tests/cube.yaml", test % 6)
        said = self.shale("test tests --report report", 1)
        self.assertRegex(said, r"cube.png: \d+ of 4096 pixels")
        trace = self.shale(said.split("to see why: shale ")[1].splitlines()[0])
        self.assertRegex(trace, r"(?s)What ran for pixel.*written by the host.*There is no NaN")

    def test_a_program_that_gives_no_frame_fails_its_test(self) -> None:
        self.environment["TMPDIR"] = str(self.folder)
        for program, options, status, message in [
            ("[echo, $HOME *]", "", 2, r"(?s)\$HOME \*\n.*a.yaml:1:10: error: the program gave no frame 0"),
            ("vkcube --c 5", "", 2, "'program' is a list of words"),
            ("[sleep, 100]", "--timeout 0.3", 1, "TIMEOUT"),
            (json.dumps([str(BUILD / "test_driver_faulty"), NAN, RACE]), "--check-json a.json --allow domain", 2, r"\[race]"),
        ]:
            self.write("a.yaml", f"program: {program}\nexpect: a.png")
            self.assertRegex(self.shale(f"test a.yaml {options}", status), message)
        self.assertEqual([each["check"] for each in json.loads((self.folder / "a.json").read_text())["findings"]], ["race"])
        self.assertEqual(sorted(each.name for each in self.folder.iterdir()), ["a.json", "a.yaml"])
