"""Writes the hardware, and the versions of the compiler and the peers, into docs/performance.md."""

import os
import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path

from harness import BUILD, write_block

DEBIAN_PEERS = {
    "Ceres": "libceres-dev",
    "Eigen": "libeigen3-dev",
    "LBFGS++": "liblbfgspp-dev",
    "liblbfgs": "liblbfgs-dev",
    "speexdsp": "libspeexdsp-dev",
    "WebRTC's audio processing": "libwebrtc-audio-processing-dev",
}
PYTHON_PEERS = ("NumPy", "SciPy", "scikit-learn", "glum", "polars")


def first(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else "unknown"


def printed_by(*words: str) -> str:
    return subprocess.run(words, capture_output=True, text=True, check=False).stdout


def hardware() -> str:
    processor = Path("/proc/cpuinfo").read_text()
    vectors = next((name for name in ("avx512f", "avx2", "asimd") if name in processor.split()), "sse2")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    model = first(r"model name\s*: (.*)", processor)
    virtual = ", in a virtual machine" if "hypervisor" in processor else ""
    return f"{os.cpu_count()} cores of {model} with {vectors.upper()}, and {memory:.0f} GB{virtual}"


def software() -> str:
    compiler = first(r"CMAKE_CXX_COMPILER:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return (
        f"{system}, {printed_by(compiler, '--version').splitlines()[0]}, Python {platform.python_version()}"
    )


def peers() -> str:
    versions = {
        name: first(r"\t(?:\d+:)?([\d.]+)", printed_by("dpkg-query", "-W", package))
        for name, package in DEBIAN_PEERS.items()
    } | {name: metadata.version(name) for name in PYTHON_PEERS}
    return ", ".join(f"{name} {version}" for name, version in versions.items())


if __name__ == "__main__":
    write_block("machine", f"- Hardware: {hardware()}.\n- Software: {software()}.\n- Peers: {peers()}.")
