"""shale view: a real window under Xvfb, driven with xdotool and seen in screenshots."""
import re
import subprocess
import time
from collections.abc import Callable

from PIL import ImageGrab
from workspace import BLUE, GREEN, IS_SANITIZED, RED, SHALE, Color, Workspace, pixel_shader

PATIENCE = 30  # seconds


class Viewer(Workspace):
    def setUp(self) -> None:
        super().setUp()
        self.start_x()
        # X11 keeps some of its memory to the end, in libraries that SDL has by then unloaded.
        self.environment |= {"SDL_VIDEODRIVER": "x11", "LSAN_OPTIONS": "detect_leaks=0"}

    def wait_for(self, what: str, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not holds():
            self.assertLess(time.monotonic(), deadline, f"{what}\n{self.printed()}")
            time.sleep(0.02)

    def open(self, arguments: str) -> None:
        with open(self.folder / "log", "w") as log:
            self.viewer = subprocess.Popen([SHALE, "view", "--size", "400x300", *arguments.split()], cwd=self.folder,
                                           env=self.environment, stdout=log, stderr=log)
        self.addCleanup(self.close)
        search = "search --onlyvisible --name .shale$"
        self.wait_for("a window", lambda: self.xdotool(search))
        self.window = self.xdotool(search)
        self.xdotool(f"windowmove --sync {self.window} 0 0 windowfocus --sync {self.window} mousemove 700 500")

    def close(self) -> None:
        try:
            self.xdotool("key ctrl+q")
            self.assertEqual(self.viewer.wait(PATIENCE), 0, self.printed())
        finally:
            self.viewer.kill()

    def printed(self) -> str:
        return (self.folder / "log").read_text()

    def shown(self, width: int = 400, height: int = 300) -> list[Color]:
        screen = ImageGrab.grab((0, 0, width, height), xdisplay=self.environment["DISPLAY"])
        return list(screen.convert("RGBA").getdata())

    def wait_for_color(self, color: Color, x: int = 200, y: int = 220) -> None:
        self.wait_for(f"{color} at ({x}, {y})", lambda: self.shown(x + 1, y + 1)[-1] == color)

    def wait_for_title(self, title: str) -> None:
        self.wait_for(title, lambda: self.xdotool(f"getwindowname {self.window}") == title)

    def save_by_rename(self, name: str, text: str) -> None:
        self.write("draft", text)
        (self.folder / "draft").rename(self.folder / name)

    def test_reload_error_and_recovery(self) -> None:
        self.write("color.hlsli", "#define COLOR float4(1, 0, 0, 1)\n")
        self.write("a.hlsl", pixel_shader("COLOR", '#include "color.hlsli"'))
        self.open("a.hlsl")
        self.wait_for_color(RED)
        for level in range(10):
            self.save_by_rename("color.hlsli", f"#define COLOR float4(0, {level} / 9.0, 0, 1)\n")
        self.wait_for_color(GREEN)

        self.write("color.hlsli", '#include "later.hlsli"\n')
        self.wait_for_title("a.hlsl (error) - shale")
        self.wait_for("the error", lambda: re.search("color.hlsli:1:.*error:", self.printed()))
        self.wait_for("the error's panel", lambda: self.shown()[0] != GREEN)
        self.wait_for_color(GREEN)
        self.write("later.hlsli", "#define COLOR float4(0, 0, 1, 1)\n")
        self.wait_for_color(BLUE, 0, 0)
        self.wait_for_title("a.hlsl - shale")

    def test_textures_and_the_scene_reload(self) -> None:
        self.write_picture("a.png", 1, [RED])
        self.write_picture("b.png", 1, [BLUE])
        self.write("a.hlsl", pixel_shader("t.Load(0)", "Texture2D t;"))
        self.write("a.yaml", "images: {t: a.png}\npasses: [{pixel: a.hlsl}]")
        self.open("a.yaml")
        self.wait_for_color(RED)
        self.write_picture("a.png", 1, [GREEN])
        self.wait_for_color(GREEN)
        self.write("a.yaml", "images: {t: b.png}\npasses: [{pixel: a.hlsl}, {clear: [1, 0, 0, 1]}]")
        self.wait_for_color(RED)
        self.xdotool("key Up")
        self.wait_for_color(BLUE)

    def test_pause_step_and_resize_show_what_render_writes(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(uv, frac(7 * time), 1)", "float time;"))
        self.open("a.hlsl")
        first = self.shown(1, 1)
        self.wait_for("movement", lambda: self.shown(1, 1) != first)
        self.xdotool("key space")
        self.wait_for_title("a.hlsl (paused) - shale")
        self.xdotool("key Tab Home Right Right Right Left")
        wanted = self.render("a.hlsl --size 400x300 --frame 2")
        self.wait_for("frame 2", lambda: self.shown() == wanted)
        self.xdotool(f"windowsize {self.window} 520 210")
        wanted = self.render("a.hlsl --size 520x210 --frame 2")
        self.wait_for("the new size", lambda: self.shown(520, 210) == wanted)

    def test_the_example_in_the_help(self) -> None:
        self.write("glow.hlsl", pixel_shader("float4(1, 0, 0, 1)"))
        self.open(self.example_of("view").removeprefix("view "))
        self.wait_for_color(RED)

    def test_zooming_and_panning_while_paused(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(floor(p.xy / 2), 0, 255) / 255"))
        self.open("a.hlsl --paused")
        self.wait_for_color((20, 30, 0, 255), 40, 60)
        self.xdotool("key Tab mousemove 120 100 key equal key equal")  # pixel 120,100 stays under the pointer
        self.wait_for_color((50, 45, 0, 255), 42, 62)
        self.wait_for_color((60, 50, 0, 255), 120, 100)
        self.xdotool("mousedown 2 mousemove 200 140 mouseup 2")
        self.wait_for_color((60, 50, 0, 255), 200, 140)
        self.xdotool("click 1")
        self.wait_for("a trace", lambda: "--pixel 120,100\n" in self.printed())
        self.xdotool("key r")
        wanted = self.render("a.hlsl --size 400x300")
        self.wait_for("the whole picture", lambda: self.shown() == wanted)

    def test_scrubbing_pauses_at_that_frame(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(frame % 256, frame / 256, 0, 255) / 255", "uint frame;"))
        self.write("a.yaml", "fps: 1\npasses: [{pixel: a.hlsl}]")
        self.open("a.yaml --paused")
        self.wait_for_color((0, 0, 0, 255))
        # The timeline holds ten seconds, between x = 8 and 392.
        self.xdotool("key space mousemove 200 274 mousedown 1")
        self.wait_for_color((5, 0, 0, 255))
        self.wait_for_title("a.yaml (paused) - shale")
        self.xdotool("mousemove 90 100 mouseup 1")
        self.wait_for_color((2, 0, 0, 255))

    def test_a_slow_scene_is_a_draft_only_while_it_moves(self) -> None:
        self.write("a.hlsl", """
            float time; float2 resolution; uint turns;
            float4 main(float4 p : SV_Position) : SV_Target
            {
                float x = p.x + p.y + time;
                for (uint i = 0; i < turns; i++)
                    x = sin(x);
                return float4(resolution.x < 400, resolution.x == 400, x > 1, 1);
            }
            """)
        self.open(f"a.hlsl --set turns={300 if IS_SANITIZED else 2000} --threads 1")
        self.wait_for_color(RED)
        for _ in range(10):
            time.sleep(0.05)
            self.assertEqual(self.shown(201, 221)[-1], RED)
        self.xdotool("key space")
        self.wait_for_color(GREEN)

    def test_stepping_back_through_history(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(output.Load(0).r + 0.2, 0, 0, 1)", "Texture2D output;"))
        self.open("a.hlsl --paused --frame 2")
        self.wait_for_color((153, 0, 0, 255))
        self.xdotool("key Left")
        self.wait_for_color((102, 0, 0, 255))

    def test_a_slider_a_click_and_a_saved_test(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(level, 0, 1, 1)", "float level;"))
        self.open("a.hlsl --set level=0")
        self.wait_for_color(BLUE)
        self.xdotool("mousemove 496 17 click 1")  # a fifth of the way along the track
        self.wait_for_color((51, 0, 255, 255))
        self.xdotool("mousemove 30 200 click 1")
        self.wait_for("a trace", lambda: "shale trace a.hlsl --size 400x300 --set level=0 --set level=0.2" in self.printed())
        self.assertIn("--pixel 30,200\n", self.printed())
        self.xdotool("key s g")
        self.wait_for("a golden", lambda: "1 updated" in self.printed())
        self.assertEqual(set(self.pixels("a-1.png") + self.pixels("a-2.png")), {(51, 0, 255, 255)})
        self.shale("test a-2.yaml")

    def test_a_structs_members_have_sliders_beside_the_picture(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(lamp.tint, lamp.steps[1], 1)",
                                          "struct Lamp { float2 tint; float steps[2]; }; Lamp lamp;"))
        self.write("a.yaml", "uniforms: {lamp: {tint: [0, 0], steps: [0, 1]}}\npasses: [{pixel: a.hlsl}]")
        self.open("a.yaml")
        self.wait_for("a picture with nothing over it", lambda: set(self.shown(400, 270)) == {BLUE})
        self.xdotool("mousemove 560 35 click 1")  # a fifth of the way along the second track
        self.wait_for_color((0, 51, 255, 255))
        self.xdotool("key g")
        self.wait_for("a golden", lambda: "1 updated" in self.printed())
        self.assertEqual(set(self.pixels("a-1.png")), {(0, 51, 255, 255)})
        self.assertEqual(self.render("a.yaml --size 1x1 --set lamp.steps[1]=0.2"), [(0, 0, 51, 255)])

    def test_shadertoys_mouse_and_keyboard(self) -> None:
        self.write("a.glsl", """void mainImage(out vec4 c, in vec2 p) {
            c = texelFetch(iChannel0, ivec2(0), 0);
            c.r += float(iMouse.w > 0.) * 0.2;
            c.g = float(iMouse.xyz == vec3(30, 99, 30) && iMouse.w == -99.);
            c.b = 0.2 * texelFetch(iChannel1, ivec2(81, 0), 0).r + 0.4 * texelFetch(iChannel1, ivec2(81, 2), 0).r;
        }""")
        self.write("a.yaml", "images: {iChannel1: {type: keyboard}}\npasses: [{pixel: a.glsl, bind: {iChannel0: output}}]")
        self.open("a.yaml")
        self.wait_for_color((0, 0, 0, 255))
        self.xdotool("keydown q mousemove 30 200 mousedown 1")
        self.wait_for_color((51, 255, 153, 255))
        self.xdotool("keyup q mouseup 1")
        self.wait_for_color((51, 0, 102, 255))

    def test_a_click_and_a_saved_test_follow_the_shown_image(self) -> None:
        self.write("green.hlsl", pixel_shader("float4(0, 1, 0, 1)"))
        self.write("red.hlsl", pixel_shader("float4(1, 0, 0, 1)"))
        self.write("a.yaml", """
            images: {passed_over: {samples: 4}, side: {format: rgba16f}}
            passes: [{pixel: red.hlsl, color: passed_over}, {pixel: green.hlsl, color: side}, {pixel: red.hlsl}]
            """)
        self.open("a.yaml")
        self.wait_for_color(RED)
        self.xdotool("key i")
        self.wait_for_color(GREEN)
        self.xdotool("mousemove 30 200 click 1")
        self.wait_for("a trace", lambda: "The picture has (0, 1, 0, 1)" in self.printed())
        self.assertIn("green.hlsl:4", self.printed())
        self.xdotool("key g")
        self.wait_for("a golden", lambda: "a-1.exr: created" in self.printed())
        self.assertIn("every pixel is (0, 1, 0, 1)", self.printed())

    def test_the_camera_orbits_and_nans_are_marked(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(0, sqrt(sign(camera_position.x)), 0, 1)", "float3 camera_position;"))
        self.open("a.hlsl")
        self.wait_for_color(GREEN)
        self.xdotool("mousemove 50 150 mousedown 1 mousemove 200 150 mouseup 1 key n")
        self.wait_for_color((255, 0, 255, 255))
        self.xdotool("key g")
        self.wait_for("a golden", lambda: "a-1.png: created" in self.printed())

    def test_nans_are_marked_after_a_resolve(self) -> None:
        self.write("a.hlsl", pixel_shader("float4(0, sqrt(-p.x), 1, 1)"))
        self.write("a.yaml", "images: {smooth: {samples: 4}}\npasses: [{pixel: a.hlsl, color: {image: smooth, resolve: output}}]")
        self.open("a.yaml")
        self.wait_for_color(BLUE)
        self.xdotool("key n")
        self.wait_for_color((255, 0, 255, 255))

    def test_an_endless_frame_gives_way_to_the_next_save(self) -> None:
        self.write("a.hlsl", "float4 main(float4 p : SV_Position) : SV_Target { while (p.y != 7) p.y = sin(p.y); return p; }")
        self.open("a.hlsl --max-loops 999999999999")
        self.write("a.hlsl", pixel_shader("float4(1, 0, 0, 1)"))
        self.wait_for_color(RED)

    def test_an_error_while_running_is_shown_until_the_next_save(self) -> None:
        self.write("a.hlsl", "float4 main(float4 p : SV_Position) : SV_Target { while (p.x > 0) p.y++; return p; }")
        self.open("a.hlsl --max-loops 10")
        self.wait_for_title("a.hlsl (error) - shale")
        self.write("a.hlsl", pixel_shader("float4(1, 0, 0, 1)"))
        self.wait_for_color(RED, 0, 0)

    def test_without_a_display(self) -> None:
        self.write("a.hlsl", pixel_shader("1"))
        environment = {key: value for key, value in self.environment.items() if "DISPLAY" not in key}
        done = subprocess.run([SHALE, "view", "a.hlsl"], cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("no display to open a window on; shale render", done.stderr)
