"""The published schema agrees with the scenes, the manual and the reader."""
import json
import re
from collections.abc import Iterator
from typing import Any

import jsonschema
import yaml
from workspace import ROOT, Workspace

SCHEMA = json.loads((ROOT / "docs/scene.schema.json").read_text())
FROZEN = "tests/compatibility/scenes"
MANUAL = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("scenes", "testing", "shadertoy"))


def words_of(schema: Any) -> Iterator[str]:
    """Every key and named value that the schema allows."""
    if isinstance(schema, dict):
        yield from (word for word in [*schema.get("properties", []), *schema.get("enum", [])] if isinstance(word, str))
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from words_of(part)


class Schema(Workspace):
    validator = jsonschema.Draft202012Validator(SCHEMA)

    def test_it_accepts_the_projects_scenes_and_the_manuals_examples(self) -> None:
        texts = [path.read_text() for folder in ("samples", "bench", "bench/features", FROZEN)
                 for path in (ROOT / folder).glob("*.yaml")]
        texts += [text for text in re.findall(r"(?s)```yaml\n(.*?)```", MANUAL) if "passes:" in text or "program:" in text]
        self.assertGreater(len(texts), 17)
        for text in texts:
            self.validator.validate(yaml.safe_load(text))

    def test_the_frozen_scenes_use_every_word(self) -> None:
        text = "".join(path.read_text() for path in (ROOT / FROZEN).glob("*.yaml"))
        self.assertEqual(set(words_of(SCHEMA)) - set(re.findall(r"\w+", re.sub("#.*", "", text))),
                         {"program", "gl"})  # which need a program from outside that folder

    def test_it_refuses_misspelt_keys(self) -> None:
        sound = (ROOT / "samples/shadows.yaml").read_text()
        for key in "size", "fov", "samples", "compare", "slope_bias", "cull", "resolve":
            self.assertFalse(self.validator.is_valid(yaml.safe_load(sound.replace(f"{key}:", f"{key}x:", 1))), key)

    def test_a_file_is_a_scene_or_a_program(self) -> None:
        for text in "{program: [a], passes: []}", "{program: [a], size: [1, 1]}", "{passes: [], gl: true}", "{program: a}", "{}":
            self.assertFalse(self.validator.is_valid(yaml.safe_load(text)), text)

    def test_the_reader_the_schema_and_the_manual_have_the_same_words(self) -> None:
        files = ["scene/read.c", "scene/read_pass.c", "scene/vertices.c", "scene/bind.c", "scene/camera.c", "test/expect.c",
                 "scene/shadertoy_passes.c", "scene/structures.c", "numbers.h", "test/program.c"]
        source = "".join((ROOT / "harness" / file).read_text() for file in files)
        allowed = set(words_of(SCHEMA))
        self.assertEqual(allowed - set(re.findall(r'"(\w+)"', source)), set())
        self.assertEqual(allowed - set(re.findall(r"\w+", MANUAL)), set())
        keys = set(re.findall(r'"(\w+)"', "".join(re.findall(r"(?s)tree_check_keys\(.*?\);", source))))
        self.assertEqual(keys - allowed, set())
