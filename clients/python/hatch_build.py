"""Builds the Go program from this repository and puts it among the wheel's scripts."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The program is linked statically, so on Linux it suits any C library.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class GoBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        repository = Path(self.root).parents[1]
        if shutil.which("go") is None:
            raise RuntimeError("building wakegym needs Go on the PATH; a built wheel installs without it")

        def go(*arguments: str) -> str:
            environment = os.environ | {"CGO_ENABLED": "0"}
            return subprocess.check_output(["go", *arguments], cwd=repository, env=environment, text=True)

        target = "/".join(go("env", "GOOS", "GOARCH").split())
        if target not in PLATFORM_TAGS:
            raise RuntimeError(f"wakegym has no wheel for {target}, only for {', '.join(PLATFORM_TAGS)}")
        self.output = tempfile.TemporaryDirectory()
        go("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", self.output.name, "./cmd/wakegym")
        (program,) = Path(self.output.name).iterdir()

        build_data["shared_scripts"][str(program)] = program.name
        build_data["extra_metadata"][str(repository / "LICENSE")] = "LICENSE"
        build_data["tag"] = f"py3-none-{PLATFORM_TAGS[target]}"
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.output.cleanup()
