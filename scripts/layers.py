"""Usage: layers.py. Checks that the source keeps to the layers in docs/internals/architecture.md."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Each includes only itself and those before it.
PROBE_LAYERS = ("probes/arch/", "probes/process/", "probes/runtimes/", "probes/backends/", "probes/capture/")
MAY_INCLUDE = {
    "trace/": ("trace/",),
    "loopcore/": ("loopcore/", "trace/"),
    "exporters/": ("exporters/", "trace/"),
    **{layer: ("trace/", *PROBE_LAYERS[:count]) for count, layer in enumerate(PROBE_LAYERS, 1)},
    "cli/": ("cli/", "trace/", "loopcore/", "exporters/", *PROBE_LAYERS),
}

# A folder that implements an interface, and who else may include it.
IMPLEMENTATIONS = {
    r"probes/arch/\w+/": r"probes/arch/cpu\.h",
    r"probes/process/(live|core)/": r"probes/backends/\w+/|probes/capture/sources/|cli/",
    r"probes/runtimes/(?!stacks/)\w+/":
        r"probes/runtimes/((?!stacks/)\w+/|known\.cpp|languages\.h|handlers\.bpf\.h)",
    r"probes/backends/\w+/": r"probes/backends/known\.cpp",
    r"probes/(runtimes|backends)/known\.hpp": r"probes/\w+/known\.cpp|probes/capture/sources/|cli/",
}

# What only some files may spell out, and those files.
PRIVATE_WORDS = {
    r"\bNode(\.js|'s| \w)|\bV8\b|\b(node|v8)::":
        r"probes/runtimes/(node/|v8/|sourcemap/|known\.cpp)|trace/runtimes/|exporters/cpuprofile|cli/demo/"
        r"|loopcore/",
    r"\bCPU_(R\d+|R[A-D]X|R[SD]I|R[SBI]P|X\d+|SP|PC)\b|__(x86_64|aarch64)__":
        r"probes/arch/|loopcore/internal/cpu\.hpp",
    r'"/proc/(?!self/)': r"probes/process/live/|probes/backends/\w+/|cli/|loopcore/",
}


def include_faults(path: str, header: str) -> Iterator[str]:
    layer = next((layer for layer in MAY_INCLUDE if path.startswith(layer)), None)
    if layer is None:
        yield "is in no layer"
    elif header.startswith(tuple(MAY_INCLUDE)) and not header.startswith(MAY_INCLUDE[layer]):
        yield f"includes {header}, which comes after {layer}"
    for folder, users in IMPLEMENTATIONS.items():
        found = re.match(folder, header)
        if found and not path.startswith(found[0]) and not re.match(users, path):
            yield f"includes {header}; use its interface"


def line_faults(path: str, line: str) -> Iterator[str]:
    if include := re.match(r'#include "(.+)"', line):
        yield from include_faults(path, include[1])
    for words, owners in PRIVATE_WORDS.items():
        found = re.search(words, line)
        if found and not re.match(owners, path):
            yield f"is shared, and may not say: {found[0]}"


def faults() -> Iterator[str]:
    for folder in sorted({layer.split("/")[0] for layer in MAY_INCLUDE}):
        for file in sorted((ROOT / folder).rglob("*.[ch]*")):
            if file.suffix not in (".c", ".h", ".cpp", ".hpp"):
                continue
            path = file.relative_to(ROOT).as_posix()
            for number, line in enumerate(file.read_text().splitlines(), 1):
                yield from (f"{path}:{number}: {fault}" for fault in line_faults(path, line))


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
