"""The HTML report, in headless Chromium."""
import html
import json
import os
import re
import subprocess

from workspace import BLACK, GREEN, Workspace, pixel_shader

# Added to a copy of the page: it uses the controls, and logs what they show.
PROBE = """<script>
shown.then(() => {
  const texts = (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent);
  const centres = () => [...document.querySelectorAll("canvas")].map((canvas) =>
    [...canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data]);
  document.querySelector(".worst").click();
  const seen = {names: texts(".name"), values: texts("output"), colors: centres()};
  document.querySelector(".flip").click();
  seen.flipped = texts("figcaption");
  document.body.textContent = `SEEN${JSON.stringify(seen)}SEEN`;
});
</script>"""


class Report(Workspace):
    def test_it_shows_a_failure(self) -> None:
        name = "<img src=x> & 'é'.yaml"
        self.write("a.hlsl", pixel_shader("float4(floor(p.x), 0, 0, 1)"))
        self.write(name, "size: [2, 1]\npasses: [{pixel: a.hlsl}]\nexpect: a.png")
        self.write_picture("a.png", 2, [BLACK, GREEN])
        self.shale("test . --report out", 1)
        self.write("probe.html", (self.folder / "out/index.html").read_bytes() + PROBE.encode())
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", f"--user-data-dir={self.folder}/profile",
                 "--virtual-time-budget=10000", "--dump-dom", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        page = subprocess.run(["chromium", *flags, (self.folder / "probe.html").as_uri()], capture_output=True,
                              text=True, timeout=120).stdout
        found = re.search(r"<body>SEEN(.*)SEEN", page)
        assert found, "the page's script did not finish"
        self.assertEqual(json.loads(html.unescape(found[1])), {
            "names": [f"./{name}"],
            "values": ["(1, 0): 0, 255, 0, 255", "(1, 0): 255, 0, 0, 255", "(1, 0): off by 255"],
            "colors": [[0, 255, 0, 255], [255, 0, 0, 255], [255, 0, 0, 255]],
            "flipped": ["actual", "expected", "difference"],
        })
