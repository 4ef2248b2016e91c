"""Mirrors in NVIDIA's manifest layout and indexes of wheels, for `--source` and PIP_INDEX_URL.

`tiny_mirror` and `tiny_index` hold made-up files; `real_mirror` holds the real toolkit and cuDNN.
"""

import csv
import hashlib
import io
import json
import tarfile
import zipfile
from pathlib import Path

from tests.support.planting import CUDNN_PARTS
from tests.support.tools import tool

ELF = b"\x7fELF\x02\x01\x01" + bytes(9) + b"\x03\x00\x3e\x00"  # an x86-64 library's first bytes
PLATFORMS = {"linux": "linux-x86_64", "windows": "windows-x86_64"}
WHEEL_TAGS = {"linux": "manylinux_2_27_x86_64", "windows": "win_amd64"}


class Link(str):
    """A member that is a symbolic link to this target."""


def write_archive(path, members):
    """A zip, wheel or tar by its name. A member is bytes, a Link, or the Path of a real file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".zip", ".whl"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                if isinstance(content, Link):
                    name = zipfile.ZipInfo(name)
                    name.external_attr = 0o120777 << 16
                archive.writestr(name, content)
        return path
    real = any(isinstance(content, Path) for content in members.values())
    mode = "w" if real else "w:xz" if path.suffix == ".xz" else "w:gz"
    with tarfile.open(path, mode, **({"preset": 0} if mode == "w:xz" else {})) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, Path):
                archive.add(content, name)
            elif isinstance(content, Link):
                entry.type, entry.linkname = tarfile.SYMTYPE, str(content)
                archive.addfile(entry)
            else:
                entry.size, entry.mode = len(content), 0o755 if "/bin/" in name else 0o644
                archive.addfile(entry, io.BytesIO(content))
    return path


def sha256(path):
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def add_component(root, product, label, component, version, family, files, cuda=None, suffix=None):
    """Writes one archive and enters it in redistrib_LABEL.json."""
    folder, platform = root / "compute" / product / "redist", PLATFORMS[family]
    top = f"{component}-{platform}-{version}{f'_cuda{cuda}' if cuda else ''}-archive"
    suffix = suffix or (".zip" if family == "windows" else ".tar.xz")
    relative = f"{component}/{platform}/{top}{suffix}"
    members = {f"{top}/{name}": each for name, each in {"LICENSE": b"terms", **files}.items()}
    archive = write_archive(folder / relative, members)
    entry = {
        "relative_path": relative,
        "sha256": sha256(archive),
        "size": str(archive.stat().st_size),
    }
    path = folder / f"redistrib_{label}.json"
    manifest = json.loads(path.read_text()) if path.exists() else {"release_label": label}
    listed = manifest.setdefault(component, {"name": component, "version": version})
    if cuda:
        listed["cuda_variant"] = sorted({*listed.get("cuda_variant", ()), cuda})
        entry = {**listed.get(platform, {}), f"cuda{cuda}": entry}
    listed[platform] = entry
    path.write_text(json.dumps(manifest))
    return archive


def toolkit_files(version, family):
    """By component. The Linux nvcc is a script that prints its version."""
    major, minor = map(int, version.split(".")[:2])
    banner = f"Cuda compilation tools, release {major}.{minor}, V{version}"
    number = major * 1000 + minor * 10
    headers = {
        "include/cuda_runtime.h": b"",
        "include/cuda.h": f"#define CUDA_VERSION {number}\n".encode(),
        "include/cuda_runtime_api.h": f"#define CUDART_VERSION {number}\n".encode(),
    }

    def library(name):
        if family == "windows":
            folder = "bin/x64" if major >= 13 else "bin"
            return {f"{folder}/{name}64_{major}.dll": b"MZ", f"lib/x64/{name}.lib": b"!<arch>\n"}
        return {
            f"lib/lib{name}.so.{major}": ELF,
            f"lib/lib{name}.so": Link(f"lib{name}.so.{major}"),
        }

    components = {
        "cuda_nvcc": {"bin/nvcc": f"#!/bin/sh\necho '{banner}'\n".encode()},
        "cuda_cudart": headers | library("cudart"),
        "cuda_crt": {"include/crt/host_config.h": b""},
        "libnvvm": {"nvvm/libdevice/libdevice.10.bc": b"BC"},
        "cccl" if (major, minor) >= (13, 3) else "cuda_cccl": {"include/cccl/cub/cub.cuh": b""},
        "cuda_nvrtc": library("nvrtc"),
        "libcublas": {"include/cublas_v2.h": b""} | library("cublas"),
        **{
            f"lib{name}": {f"include/{name}.h": b""} | library(name)
            for name in ("curand", "cufft", "cusparse")
        },
    }
    if family == "windows":
        props = f"visual_studio_integration/MSBuildExtensions/CUDA {major}.{minor}"
        components["cuda_nvcc"] = {"bin/nvcc.exe": b"MZ"}
        components["visual_studio_integration"] = {
            f"{props}.{kind}": b"<Project/>" for kind in ("props", "targets", "xml")
        }
    return components


def cudnn_files(version, family):
    major, minor, patch = version.split(".")[:3]
    macros = {"MAJOR": major, "MINOR": minor, "PATCHLEVEL": patch}
    header = "".join(f"#define CUDNN_{name} {value}\n" for name, value in macros.items()).encode()
    files = {"include/cudnn.h": header}
    if int(major) >= 8:
        files = {
            "include/cudnn.h": b'#include "cudnn_version.h"\n',
            "include/cudnn_version.h": header,
        }
    if family == "windows":
        return files | {f"bin/cudnn64_{major}.dll": b"MZ", "lib/cudnn.lib": b"!<arch>\n"}
    return files | {
        **{f"lib/libcudnn_{part}.so.{major}": ELF for part in CUDNN_PARTS.get(major, ())},
        f"lib/libcudnn.so.{major}": ELF,
        "lib/libcudnn.so": Link(f"libcudnn.so.{major}"),
    }


def tiny_mirror(root, cuda="13.5.0", cudnn="9.19.0.56", families=("linux", "windows")):
    """Call it again on the same folder to add releases."""
    for family in families:
        for component, files in toolkit_files(cuda, family).items():
            add_component(root, "cuda", cuda, component, cuda, family, files)
        label, files = ".".join(cudnn.split(".")[:3]), cudnn_files(cudnn, family)
        add_component(root, "cudnn", label, "cudnn", cudnn, family, files, cuda.split(".")[0])
    return root


WHEEL_PROJECTS = {
    "cuda_nvcc": "nvidia-cuda-nvcc",
    "cuda_cudart": "nvidia-cuda-runtime",
    "cuda_crt": "nvidia-cuda-crt",
    "libnvvm": "nvidia-nvvm",
    "cccl": "nvidia-cuda-cccl",
    "cuda_cccl": "nvidia-cuda-cccl",
    "cuda_nvrtc": "nvidia-cuda-nvrtc",
    "libcublas": "nvidia-cublas",
    "libcurand": "nvidia-curand",
    "libcufft": "nvidia-cufft",
    "libcusparse": "nvidia-cusparse",
}


def add_wheel(root, project, version, tag, files, metadata=""):
    """Writes one wheel and enters it in simple/PROJECT/index.html."""
    stem = f"{project.replace('-', '_')}-{version}"
    members = {name: each for name, each in files.items() if not isinstance(each, Link)}
    members[f"{stem}.dist-info/METADATA"] = f"Name: {project}\n{metadata}".encode()
    members[f"{stem}.dist-info/licenses/License.txt"] = b"terms"
    wheel = write_archive(root / "files" / f"{stem}-py3-none-{tag}.whl", members)
    page = root / "simple" / project / "index.html"
    page.parent.mkdir(parents=True, exist_ok=True)
    with page.open("a") as file:
        file.write(f'<a href="../../files/{wheel.name}#sha256={sha256(wheel)}">{wheel.name}</a>\n')
    return wheel


def tiny_index(root, cuda="13.5.0", cudnn="9.19.0.56", families=("linux", "windows")):
    """The index's address is that of the folder, plus /simple."""
    major, pins = cuda.split(".")[0], ""
    for family in families:
        tag, platform = WHEEL_TAGS[family], "win32" if family == "windows" else "linux"
        for component, files in toolkit_files(cuda, family).items():
            if project := WHEEL_PROJECTS.get(component):
                files = {
                    f"nvidia/cu{major}/{name.replace('bin/x64', 'bin/x86_64')}": each
                    for name, each in files.items()
                }
                add_wheel(root, project, cuda, tag, files)
                pins += f"Requires-Dist: {project}=={cuda}.*; sys_platform == '{platform}'\n"
        files = {f"nvidia/cudnn/{name}": each for name, each in cudnn_files(cudnn, family).items()}
        add_wheel(root, f"nvidia-cudnn-cu{major}", cudnn, tag, files)
    add_wheel(root, "cuda-toolkit", cuda, "any", {}, pins)
    return root


def real_mirror(root):
    """CUDA 13.5.0 and cuDNN 9.19.0 for Linux, in tars left uncompressed to save minutes."""
    components = {project: component for component, project in reversed(WHEEL_PROJECTS.items())}
    for site in (tool("cuda13"), tool("cudnn9")):
        for record in site.glob("*.dist-info/RECORD"):
            name, version = record.parent.name.removesuffix(".dist-info").split("-")
            rows = csv.reader(record.read_text().splitlines())
            paths = [row[0] for row in rows if row[0].startswith("nvidia/") and ".py" not in row[0]]
            files = {path.split("/", 2)[2]: site / path for path in paths}
            if name == "nvidia_cudnn_cu13":
                label = version.rpartition(".")[0]
                add_component(root, "cudnn", label, "cudnn", version, "linux", files, "13", ".tar")
            elif component := components.get(name.replace("_", "-")):
                add_component(
                    root, "cuda", "13.5.0", component, version, "linux", files, None, ".tar"
                )
    return root
