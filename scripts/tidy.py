"""Usage: tidy.py BUILD_FOLDER. Runs clang-tidy on every C and C++ file of the project.

Nearly all of clang-tidy's time goes on library headers, so the C++ files of each CMake target are checked
as one translation unit. Files that define the same private name go in different units, and a unit that
still does not compile is split.
"""
import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BPF_FLAGS = ("-target", "bpf", "-O2", f"-D__{os.uname().machine}__", f"-I{ROOT}",
             f"-I/usr/include/{sysconfig.get_config_var('MULTIARCH')}")
# Addresses in the traced process reach a BPF program as integers.
BPF_CHECKS = "-performance-no-int-to-ptr"

UNNAMED_NAMESPACE = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
# clang-format starts every namespace-level declaration in the first column.
DECLARED_NAME = re.compile(
    r"^(?!TEST|INSTANTIATE|template|static_assert)(?=\w)[^(={\n]*?(\w+)(?: final)?(?:\(| =| ?\{| : )",
    re.MULTILINE)
NAMED_NAMESPACE = re.compile(r"^namespace ([\w:]+) \{$", re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    files: list[Path]
    flags: tuple[str, ...]
    checks: str = ""


def parser_flags(command: str) -> tuple[str, ...]:
    """A compile command without its files."""
    flags = []
    words = iter(shlex.split(command)[1:])
    for word in words:
        if word in ("-o", "-c"):
            next(words)
        elif word not in ("-Werror", "-Wno-subobject-linkage"):
            flags.append(word)
    return tuple(flags)


def sources_of(file: Path, build: Path) -> list[Path]:
    """The project's files that a compiled file stands for: CMake's own units only include them."""
    if not file.is_relative_to(build):
        return [file]
    return [Path(name) for name in re.findall(r'#include "(.*)"', file.read_text())]


def private_names(file: Path) -> set[str]:
    text = file.read_text()
    scope = next(iter(NAMED_NAMESPACE.findall(text)), "")
    blocks = UNNAMED_NAMESPACE.findall(text)
    return {f"{scope}::{name}" for block in blocks for name in DECLARED_NAME.findall(block)}


def without_clashes(files: list[Path]) -> list[list[Path]]:
    groups: list[tuple[list[Path], set[str]]] = []
    for file in files:
        names = private_names(file)
        for members, taken in groups:
            if not names & taken:
                members.append(file)
                taken |= names
                break
        else:
            groups.append(([file], names))
    return [members for members, _ in groups]


def units_outside(built: set[Path]) -> list[Unit]:
    """What the build does not hold: the other CPUs' code, and the C that is compiled for musl."""
    units = [Unit([file], (f"-I{ROOT}",)) for file in ROOT.glob("tests/**/*.c") if file not in built]
    for folder in (ROOT / "probes/arch").iterdir():
        files = sorted(set(folder.glob("*.cpp")) - built)
        flags = (f"--target={folder.name}-linux-gnu", "-std=c++20", f"-I{ROOT}")
        units += [Unit(group, flags) for group in without_clashes(files)]
    return units


def plan(build: Path) -> list[Unit]:
    units = [Unit([file], BPF_FLAGS, BPF_CHECKS) for file in ROOT.glob("probes/**/*.bpf.c")]
    targets: dict[tuple[str, tuple[str, ...]], list[Path]] = defaultdict(list)
    seen: set[Path] = set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, flags = Path(entry["file"]), parser_flags(entry["command"])
        files = [source for source in sources_of(file, build) if source not in seen]
        seen.update(files)
        if file.suffix == ".c":
            units += [Unit([source], flags) for source in files]
        else:
            targets[entry["command"].partition(".dir/")[0].rpartition("/")[2], flags] += files
    for (_, flags), files in targets.items():
        units += [Unit(group, flags) for group in without_clashes(sorted(files))]
    units += units_outside(seen)
    return sorted(units, key=lambda unit: -len(unit.files))


def run_tidy(file: Path, unit: Unit) -> str:
    """What clang-tidy objects to, if anything."""
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", f"--checks={unit.checks}",
               str(file), "--", *unit.flags]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return "" if result.returncode == 0 else result.stdout or result.stderr or f"{file}: clang-tidy died\n"


def check(unit: Unit) -> str:
    if len(unit.files) == 1:
        return run_tidy(unit.files[0], unit)
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{file}"  // NOLINT\n' for file in unit.files)
        joined.flush()
        complaints = run_tidy(Path(joined.name), unit)
    errors = [line for line in complaints.splitlines() if "[clang-diagnostic-error]" in line]
    if not errors:
        return complaints
    print(f"Splitting a unit, which slows the lint: {errors[0]}", file=sys.stderr)
    half = len(unit.files) // 2
    return check(Unit(unit.files[:half], unit.flags)) + check(Unit(unit.files[half:], unit.flags))


def main() -> int:
    build = Path(sys.argv[1])
    if not (build / "compile_commands.json").exists():
        sys.exit(f"{build} holds no build for clang-tidy to read; run scripts/test")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        complaints = "".join(pool.map(check, plan(build)))
    print(complaints, end="")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
