"""Writes the driver's tables, from Vulkan's registry and from the rows of engine/features.def that reach the driver.

Usage: registry.py vk.xml features.def registry.h registry.c
"""
import re
import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

VERSIONS = ("1.0", "1.1", "1.2", "1.3")
LEVELS = {"VkInstance": "INSTANCE", "VkPhysicalDevice": "PHYSICAL_DEVICE", "VkDevice": "DEVICE", "VkQueue": "DEVICE",
          "VkCommandBuffer": "DEVICE"}
WHOLE_PROPERTIES = [f"VkPhysicalDeviceVulkan1{minor}Properties" for minor in (1, 2, 3)]


def for_vulkan(elements: list[Element]) -> list[Element]:
    """Leaves out what is only for Vulkan SC."""
    return [element for element in elements if "vulkan" in element.get("api", "vulkan").split(",")]


def name_of(element: Element) -> str:
    return element.get("name") or element.findtext("name") or element.findtext("proto/name") or ""


class Registry:
    def __init__(self, registry: str, features: str) -> None:
        root = ElementTree.parse(registry).getroot()
        rows = Path(features).read_text(encoding="utf-8")
        self.features = set(re.findall(r"^FEATURE\((?:\w*DRIVER|BOTH), \w+, (\w+)", rows, re.M))
        known = {name_of(extension): extension for extension in root.findall("extensions/extension")}
        wanted = re.findall(r"^(?:EXTENSION|PROMOTED)\((?:\w*DRIVER|BOTH), (\w+)", rows, re.M)
        self.extensions = [known["VK_" + name] for name in sorted(wanted)]
        self.versions = [each for each in for_vulkan(root.findall("feature")) if each.get("number") in VERSIONS]
        self.commands = {name_of(command): command for command in for_vulkan(root.findall("commands/command"))}
        types = {name_of(each): each for each in for_vulkan(root.findall("types/type[@category='struct']"))}
        required = {name_of(each) for owner in self.versions + self.extensions for each in owner.findall("require/type")}
        names = {types[name].get("alias", name) for name in required if name in types}
        self.structs = {name: types[name] for name in sorted(names) if types[name].find("member[@values]") is not None}

    def commands_of(self, owner: Element) -> list[str]:
        """Leaves out those that need another extension as well, if the driver lacks it."""
        ours = {name_of(each) for each in self.versions + self.extensions} | {""}
        names = []
        for block in for_vulkan(owner.findall("require")):
            choices = re.sub("[()]", "", block.get("extension") or block.get("depends") or "").split(",")
            if any(ours.issuperset(choice.split("+")) for choice in choices):
                names += [name_of(command) for command in block.findall("command")]
        return names

    def members(self, struct: str) -> list[str]:
        """Those after sType and pNext."""
        return [name_of(member) for member in for_vulkan(self.structs[struct].findall("member"))][2:]

    def extending(self, base: str) -> list[str]:
        return [name for name, struct in self.structs.items() if base in struct.get("structextends", "").split(",")]

    def mask(self, members: list[str]) -> str:
        return hex(sum(1 << i for i, member in enumerate(members) if member in self.features))


def enumerant(extension: Element) -> str:
    return "EXTENSION_" + name_of(extension).removeprefix("VK_")


def header(registry: Registry) -> list[str]:
    types = [f"#define TYPE_OF_{name} {member.get('values')}"
             for name, struct in registry.structs.items() for member in struct.findall("member[@values]")]
    return ["#pragma once", "typedef enum extension_id {", *(enumerant(each) + "," for each in registry.extensions),
            "EXTENSION_COUNT", "} extension_id;", *types]


def extensions(registry: Registry) -> list[str]:
    rows = []
    for extension in registry.extensions:
        version = next(each.get("value") for each in extension.iter("enum") if name_of(each).endswith("_SPEC_VERSION"))
        rows.append(f'{{{{"{name_of(extension)}", {version}}}, {int(extension.get("type") == "instance")}}},')
    return ["const known_extension known_extensions[EXTENSION_COUNT] = {", *rows, "};"]


def entry_points(registry: Registry) -> list[str]:
    """An alias has the function of the command that it stands for."""
    rows = set()
    for owner in registry.versions + registry.extensions:
        provider = enumerant(owner) if owner.tag == "extension" else "IN_CORE"
        for name in registry.commands_of(owner):
            function = registry.commands[name].get("alias", name)
            level = LEVELS.get(registry.commands[function].findtext("param/type", ""), "GLOBAL")
            rows.add(f'{{"{name}", (PFN_vkVoidFunction){function}, LEVEL_{level}, {provider}}},')
    return ["const entry_point entry_points[] = {", *sorted(rows), "{0}};"]


def features(registry: Registry, core: list[str]) -> list[str]:
    structs = {"VkPhysicalDeviceFeatures2": core}
    structs.update({name: registry.members(name) for name in registry.extending("VkPhysicalDeviceFeatures2")})
    rows = [f"{{TYPE_OF_{name}, {len(members)}, {registry.mask(members)}}}," for name, members in structs.items()]
    return ["const feature_struct feature_structs[] = {", *rows, "{0}};"]


def promoted_properties(registry: Registry) -> list[str]:
    """Each member of an older struct is in the struct of the version that took it in, under much the same name."""
    homes = {member: whole for whole in WHOLE_PROPERTIES for member in registry.members(whole)}
    rows = []
    for name in registry.extending("VkPhysicalDeviceProperties2"):
        for member in registry.members(name) if name not in WHOLE_PROPERTIES else []:
            same = member if member in homes else "subgroup" + member[0].upper() + member[1:]
            if same in homes:
                rows.append(f"{{TYPE_OF_{name}, TYPE_OF_{homes[same]}, offsetof({name}, {member}), "
                            f"offsetof({homes[same]}, {same}), sizeof((({name} *)0)->{member})}},")
    return ["const promoted_property promoted_properties[] = {", *rows, "{0}};"]


def main(registry_path: str, features_path: str, header_path: str, source_path: str) -> None:
    registry = Registry(registry_path, features_path)
    core = ElementTree.parse(registry_path).findall("types/type[@name='VkPhysicalDeviceFeatures']/member")
    source = ['#include "driver/present/platforms.h"', '#include "driver/tables.h"', *extensions(registry),
              *entry_points(registry), *features(registry, [name_of(member) for member in core]),
              *promoted_properties(registry)]
    for path, lines in (header_path, header(registry)), (source_path, source):
        Path(path).write_text("\n".join(["// Written by driver/registry.py.", *lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
