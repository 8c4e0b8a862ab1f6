#!/usr/bin/env python3
"""Usage: pod.py ROOT <MANIFESTS

Prints, a word a line, the bubblewrap command that runs the DaemonSet's container from an unpacked image.
"""
import sys
from typing import Any

import yaml  # type: ignore


def command_of(pod: dict[str, Any], root: str) -> list[str]:
    (container,) = pod["containers"]
    security = container["securityContext"]
    words = ["bwrap", "--die-with-parent", "--clearenv", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup",
             "--ro-bind" if security["readOnlyRootFilesystem"] else "--bind", root, "/",
             "--proc", "/proc", "--dev", "/dev", "--ro-bind", "/sys", "/sys"]
    if not pod["hostPID"]:
        words.append("--unshare-pid")
    for mount in container["volumeMounts"]:
        words += ["--bind", mount["name"], mount["mountPath"]]
    for option, change in (("--cap-drop", "drop"), ("--cap-add", "add")):
        for name in security["capabilities"][change]:
            words += [option, name if name == "ALL" else f"CAP_{name}"]
    return [*words, *container["command"], *container["args"]]


if __name__ == "__main__":
    (daemon_set,) = (each for each in yaml.safe_load_all(sys.stdin) if each and each["kind"] == "DaemonSet")
    print("\n".join(command_of(daemon_set["spec"]["template"]["spec"], sys.argv[1])))
