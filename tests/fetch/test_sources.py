import json
import os
import shutil
import sys
from types import SimpleNamespace

import pytest

from engine.fetch.cache import fetch
from engine.fetch.install import install_package
from engine.fetch.package import NotOffered
from engine.fetch.sources import open_source
from engine.model.errors import BadInput, Failure
from engine.model.events import Job
from engine.model.machine import OperatingSystem
from tests.support.mirror import add_component, tiny_mirror, write_archive
from tests.support.server import LOGIN_PAGE

LINUX, WINDOWS = OperatingSystem("linux"), OperatingSystem("windows")
REDIST = "compute/cuda/redist"
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")


def parts(package):
    return {artifact.name.partition("-")[0] for artifact in package.artifacts}


@needs_links
@pytest.mark.parametrize("kind", ["mirror", "folder"])
def test_linux_archives_become_one_toolkit_that_can_be_moved(server, tmp_path, kind):
    tiny_mirror(server.folder, families=["linux"])
    source = open_source(server.url if kind == "mirror" else str(server.folder))
    package = source.toolkit("13.5", LINUX, Job())
    assert not any(".tar" in request.path for request in server.requests)
    assert (package.title, package.notes) == ("CUDA Toolkit 13.5.0", ())
    assert package.size > 0 and "License" in package.licences[0].name
    install_package(package, tmp_path / "staging", Job())
    folder = (tmp_path / "staging").rename(tmp_path / "cuda 工具")
    assert os.access(folder / "bin/nvcc", os.X_OK)
    assert (folder / "lib64/libcublas.so").is_file()
    assert (folder / "include/crt/host_config.h").is_file()
    assert (folder / "licenses/cuda_nvcc/LICENSE").is_file()


def test_windows_gets_the_integration_and_cudnn_its_usual_folders(server, tmp_path):
    source = open_source(str(tiny_mirror(server.folder, families=["windows"])))
    install_package(source.toolkit("13.5", WINDOWS, Job()), tmp_path / "cuda", Job())
    extensions = tmp_path / "cuda/extras/visual_studio_integration/MSBuildExtensions"
    assert (extensions / "CUDA 13.5.props").is_file()
    install_package(source.cudnn("9.19", "13.5", WINDOWS, Job()), tmp_path / "cudnn", Job())
    for name in ("bin/cudnn64_9.dll", "lib/x64/cudnn.lib", "include/cudnn_version.h"):
        assert (tmp_path / "cudnn" / name).is_file()


@pytest.mark.parametrize("lists_folders", [True, False])
def test_the_newest_update_that_has_the_system_is_taken(server, lists_folders):
    tiny_mirror(server.folder, "12.9.0", "9.10.1.4")
    tiny_mirror(server.folder, "12.9.1", "9.10.2.21", families=["linux"])
    tiny_mirror(server.folder, "13.1.0", "9.1.1.17", families=["linux"])
    server.lists_folders = lists_folders
    source = open_source(server.url + "/")
    assert source.toolkit("12.9", LINUX, Job()).version == "12.9.1"
    assert source.toolkit("12.9", WINDOWS, Job()).version == "12.9.0"
    assert source.cudnn("9.10", "12.9", LINUX, Job()).version == "9.10.2.21"
    assert source.cudnn("9.10.1", "12.9", LINUX, Job()).version == "9.10.1.4"
    assert source.cudnn("9.10.2.21", "12.9", WINDOWS, Job()).version == "9.10.1.4"
    for cuda, version in (("13.1", "9.10"), ("12.9", "9.1")):
        with pytest.raises(NotOffered, match=f"cuDNN {version} for CUDA {cuda}"):
            source.cudnn(version, cuda, LINUX, Job())
    with pytest.raises(NotOffered, match="ARM64"):
        source.toolkit("12.9", OperatingSystem("linux", architecture="aarch64"), Job())


def test_releases_are_listed_and_extra_adds_libraries(server):
    tiny_mirror(server.folder, "12.9.1", families=["linux"])
    source = open_source(str(tiny_mirror(server.folder, families=["linux"])))
    assert source.toolkit_releases(Job()) == ("12.9", "13.5")
    plain, extra = (source.toolkit("13.5", LINUX, Job(), extra=each) for each in (False, True))
    assert parts(extra) - parts(plain) == {"libcurand", "libcufft", "libcusparse"}
    assert "cccl" in parts(plain) and "cuda_cccl" in parts(source.toolkit("12.9", LINUX, Job()))


@pytest.mark.parametrize("below", ["", "/compute", f"/{REDIST}"])
def test_a_mirror_may_start_at_any_of_three_levels(server, below):
    tiny_mirror(server.folder, families=["linux"])
    artifact = open_source(server.url + below).toolkit("13.5", LINUX, Job()).artifacts[0]
    assert fetch(artifact, Job()).stat().st_size == artifact.size
    assert artifact.mirror_path.startswith(f"{REDIST}/cuda_nvcc/")


@pytest.mark.parametrize(
    "change",
    [{"relative_path": "../../x.zip"}, {"relative_path": 5}, {"sha256": ""}, {"size": "big"}],
)
def test_a_bad_manifest_is_named(server, change):
    path = tiny_mirror(server.folder, families=["linux"]) / REDIST / "redistrib_13.5.0.json"
    manifest = json.loads(path.read_text())
    manifest["cuda_nvcc"]["linux-x86_64"].update(change)
    for text in (json.dumps(manifest), "[]", "{", "[" * 100_000):
        path.write_text(text)
        with pytest.raises(Failure, match=r"redistrib_13\.5\.0\.json cannot be used"):
            open_source(server.url).toolkit("13.5", LINUX, Job())


@pytest.mark.parametrize(
    ("fault", "problem"), [("login-page", "download-login-page"), ("status", "download-refused")]
)
def test_a_refusal_is_not_taken_for_an_empty_mirror(server, fault, problem):
    server.misbehave(fault, status=403)
    with pytest.raises(Failure) as caught:
        open_source(server.url).toolkit("13.5", LINUX, Job())
    assert caught.value.problem == problem


def test_nothing_is_unpacked_until_every_file_is_checked(server, tmp_path):
    source = open_source(str(tiny_mirror(server.folder, families=["windows"])))
    archive = next(server.folder.rglob("libcublas-*"))
    archive.write_bytes(archive.read_bytes()[::-1])
    with pytest.raises(Failure, match="wrong checksum"):
        install_package(source.toolkit("13.5", WINDOWS, Job()), tmp_path / "cuda", Job())
    assert not (tmp_path / "cuda").exists()
    archive.unlink()
    with pytest.raises(NotOffered, match="libcublas"):
        source.toolkit("13.5", WINDOWS, Job())


def test_space_and_an_empty_folder_are_required_before_downloading(server, tmp_path, monkeypatch):
    tiny_mirror(server.folder, families=["windows"])
    package = open_source(server.url).toolkit("13.5", WINDOWS, Job())
    server.requests.clear()
    with pytest.raises(Failure, match="not empty"):
        install_package(package, server.folder, Job())
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: SimpleNamespace(free=package.size))
    with pytest.raises(Failure, match="is needed"):
        install_package(package, tmp_path / "cuda", Job())
    assert not server.requests


def test_a_toolkit_without_nvcc_is_a_failure(server, tmp_path):
    tiny_mirror(server.folder, families=["windows"])
    add_component(server.folder, "cuda", "13.5.0", "cuda_nvcc", "13.5.0", "windows", {"bin/a": b""})
    with pytest.raises(Failure, match=r"no bin/nvcc\.exe"):
        package = open_source(server.url).toolkit("13.5", WINDOWS, Job())
        install_package(package, tmp_path / "cuda", Job())


def test_zlib_comes_with_the_cudnn_that_needs_it(server):
    tiny_mirror(server.folder / "later", "12.1.0", "8.9.7.29")
    later = open_source(str(server.folder / "later")).cudnn("8.9", "12.1", WINDOWS, Job())
    assert len(later.artifacts) == 1 and not later.notes
    tiny_mirror(server.folder, "12.1.0", "8.9.3.28")
    assert "zlibwapi" in open_source(server.url).cudnn("8.9", "12.1", WINDOWS, Job()).notes[0]
    write_archive(server.folder / "zlib123dllx64.zip", {"dll_x64/zlibwapi.dll": b"MZ"})
    package = open_source(server.url).cudnn("8.9", "12.1", WINDOWS, Job())
    assert len(package.licences) == 2
    with pytest.raises(Failure, match="wrong checksum"):  # only the real file will do
        fetch(package.artifacts[1], Job())
    assert len(open_source(server.url).cudnn("8.9", "12.1", LINUX, Job()).artifacts) == 1


@pytest.mark.parametrize(
    ("source", "url", "location"),
    [
        (
            "nvidia",
            "http://developer.download.nvidia.com/a",
            "https://developer.download.nvidia.com/a",
        ),
        (
            "NVIDIA-CN",
            "https://developer.download.nvidia.com/a",
            "https://developer.download.nvidia.cn/a",
        ),
        ("nvidia-cn", "https://us.download.nvidia.com/a", "https://cn.download.nvidia.com/a"),
        ("nvidia-cn", "https://aka.ms/vs/a", "https://aka.ms/vs/a"),
    ],
)
def test_a_vendors_address_is_resolved_without_asking_it(source, url, location):
    assert open_source(source).file(url, Job()).location == location


def test_an_installer_is_found_by_its_path_or_at_the_top(server):
    url = "https://us.download.nvidia.com/Windows/580.88/driver.exe"
    source = open_source(str(server.folder))
    with pytest.raises(NotOffered) as caught:
        source.file(url, Job())
    assert url in caught.value.fix
    for path in ("driver.exe", "download.nvidia.com/Windows/580.88/driver.exe"):
        (server.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (server.folder / path).write_text(path)
        assert fetch(source.file(url, Job()), Job()).read_text() == path


def test_an_unknown_source_is_bad_input():
    with pytest.raises(BadInput, match="nvidia-cn"):
        open_source("nvidai")


def test_a_front_page_with_a_login_form_does_not_hide_the_mirror(server):
    tiny_mirror(server.folder, families=["linux"])
    for name in ("index.html", "gpuready-download.json"):
        (server.folder / name).write_bytes(LOGIN_PAGE)
    assert open_source(server.url).toolkit("13.5", LINUX, Job()).version == "13.5.0"


def test_a_manifest_and_its_archives_may_lie_side_by_side(server, tmp_path):
    for path in tiny_mirror(server.folder, families=["windows"]).rglob("*.*"):
        shutil.copy(path, tmp_path)
    package = open_source(str(tmp_path)).toolkit("13.5", WINDOWS, Job())
    install_package(package, tmp_path / "cuda", Job())
    assert (tmp_path / "cuda/bin/nvcc.exe").is_file()
