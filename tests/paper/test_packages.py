"""A project's packages, resolved by the real uv on a loopback index of made-up ones."""

import hashlib
import shutil
import sys
import tarfile
from datetime import date
from pathlib import Path

import pytest
from packaging.version import Version

from engine.fetch.sources import open_source
from engine.journal.changes.folders import drop_unused_wheels
from engine.model.events import Job
from engine.model.plan import Framework, Indexes
from engine.model.project import Requirement
from engine.setup.project.days import own_day
from engine.setup.project.installing import lacking
from engine.setup.project.packages import Packages
from engine.setup.project.record import Record
from engine.setup.project.request import Request
from engine.setup.python.repositories import Repositories
from engine.setup.python.resolver import Resolver, Unresolvable, Wheel, platform_of
from engine.setup.python.uv import unpacked_uv, uv_wheel
from engine.survey.system import operating_system
from tests.support.machines import WINDOWS
from tests.support.systems import not_on_windows
from tests.support.wheels import index, make_wheel  # noqa: F401

pytestmark = [not_on_windows("its wheels are named for Linux"), pytest.mark.slow]

OPENCVS = ("opencv-python", "opencv-python-headless")
TORCH = Framework("pytorch", "2.1.2", "cu121", "12.1", ("torch==2.1.2",), released="2023-12-14")


@pytest.fixture
def publish(index):  # noqa: F811
    def add(name, version, day, *, python="py3-none-any", **options):
        folder = index.folder(name)
        if python:
            file = make_wheel(folder, name, version, tag=python, **options)
        else:
            folder.mkdir(exist_ok=True)
            tarfile.open(file := folder / f"{name}-{version}.tar.gz", "w:gz").close()
        link = f"{file.name}#sha256={hashlib.sha256(file.read_bytes()).hexdigest()}"
        with (folder / "index.html").open("a") as page:
            page.write(f'<a href="{link}" data-upload-time="{day}T00:00:00Z"></a>\n')

    for name in ("setuptools", "wheel", "ninja", "packaging"):
        add(name, "1.0", "2015-01-01")
    add("setuptools", "84.0", "2026-01-01")
    add("sympy", "1.12", "2023-05-01")
    add("torch", "2.1.2", "2023-12-14", requires=["sympy>=1.12", "numpy"])
    for version, day in (("1.19", "2020-06-01"), ("1.22", "2022-01-01"), ("2.0", "2024-06-01")):
        add("numpy", version, day)
    return add


def resolved(*requirements, day=date(2021, 6, 1), versions=None, archives=(), there=None, has=()):
    job, system = Job(), operating_system()
    repositories = Repositories(Indexes(), "", open_source("wheels"))
    with unpacked_uv(uv_wheel(system, repositories, job), job) as uv:
        options = ("--python", sys.executable, "--python-version", "3.9")
        options += ("--python-platform", platform_of(system := there or system))
        resolver = Resolver(uv, repositories, TORCH, options, job)
        packages = Packages(resolver, repositories, TORCH, (system, "3.9"), day, job)
        found = packages.resolve(requirements, (), versions or {}, dict(has), archives)
    chosen = {name: str(each.version) for name, each in (found.wheels | found.archives).items()}
    return chosen, found


def test_the_project_gets_its_own_time_and_the_framework_its_own(publish):
    publish("late", "1.0", "2022-03-01")
    publish("late", "2.0", "2026-03-01")
    chosen, found = resolved(Requirement("late"), Requirement("unheard-of", is_guess=True))
    wanted = {"numpy": "1.19", "sympy": "1.12", "setuptools": "1.0", "late": "1.0"}
    assert wanted.items() <= chosen.items()
    assert [(each.what, each.chosen) for each in found.departures] == [("unheard-of", "nothing")]


def test_years_without_a_wheel_are_passed_over_at_once(publish, monkeypatch):
    publish("late", "1.0", "2020-01-01", python=None)
    publish("late", "1.1", "2026-01-01", python="cp39-cp39-manylinux2014_x86_64")
    tries, attempt = [], Request.attempt
    monkeypatch.setattr(Request, "attempt", lambda *args: tries.append(1) or attempt(*args))
    assert (resolved(Requirement("late"))[0]["late"], len(tries)) == ("1.1", 2)


def test_a_pin_without_a_wheel_for_this_python_moves_to_the_nearest_with_one(publish):
    for version, python in (("1.0", "cp37-cp37m"), ("1.1", "cp39-cp39"), ("2.0", "cp39-cp39")):
        publish("scipy", version, "2020-01-01", python=f"{python}-manylinux2014_x86_64")
    [departure] = resolved(Requirement("scipy", "==1.0"))[1].departures
    assert (departure.what, departure.asked, departure.chosen) == ("scipy", "1.0", "1.1")


def test_a_pin_that_was_never_published_moves_to_the_nearest(publish):
    for version in ("3.13", "3.14.3", "4.0"):
        publish("cmake", version, "2020-01-01")
    [departure] = resolved(Requirement("cmake", "==3.14.0"))[1].departures
    assert departure.chosen == "3.14.3" and "no such release" in departure.text


def test_of_two_pins_that_clash_one_gives_way_by_as_little_time_as_it_can(publish):
    publish("scipy", "1.9", "2022-07-01", requires=["numpy>=1.22"])
    chosen, found = resolved(Requirement("numpy", "==1.19"), Requirement("scipy", "==1.9"))
    assert (chosen["scipy"], [(d.what, d.chosen) for d in found.departures]) == (
        "1.9",
        [("numpy", "1.22")],
    )


def test_a_pin_that_gives_way_takes_the_nearest_release_that_fits(publish):
    publish("kornia", "0.5", "2021-01-01", requires=["torch<2"])
    publish("kornia", "0.6", "2021-02-01", requires=["torch<2"])
    for version in ("0.7", "0.8", "0.9"):
        publish("kornia", version, "2021-03-01", requires=["torch"])
    [departure] = resolved(Requirement("kornia", "==0.5"))[1].departures
    assert (departure.asked, departure.chosen) == ("0.5", "0.7")


@pytest.mark.parametrize(
    ("pin", "own", "gets"),
    [("==2.1", "", "3.20"), ("==2.6", "", "4.21"), ("==2.1", "==4.21", "4.21")],
)
def test_an_old_release_gets_the_bound_that_it_forgot(publish, pin, own, gets):
    for old, new in (("2.1", "3.20"), ("2.6", "4.21")):
        publish("tensorboardx", old, "2020-01-01", requires=["protobuf"])
        publish("protobuf", new, "2020-01-01")
    chosen, found = resolved(Requirement("tensorboardx", pin), Requirement("protobuf", own))
    assert (chosen["protobuf"], found.departures) == (gets, [])


@pytest.mark.parametrize(
    ("name", "numpy", "gets"),
    [
        ("opencv-python", "", ("4.5.1.48", "1.22")),
        ("opencv-python", ">=2", ("4.10.0.84", "2.0")),
        ("torch-geometric", "", ("1.7.1", "1.22")),
    ],
)
def test_a_pin_moves_on_only_where_its_forgotten_bound_cannot_hold(publish, name, numpy, gets):
    releases = ("4.5.1.48", "4.10.0.84", "4.11") if "opencv" in name else ("1.6.3", "1.7.1", "2.0")
    for version, day in zip(releases, ("2021-01-01", "2025-01-01", "2025-01-02"), strict=True):
        publish(name, version, day, requires=["numpy"])
    asked = Requirement(name, f"=={releases[0]}"), Requirement("numpy", numpy)
    chosen, found = resolved(*asked, day=date(2024, 9, 1))
    assert (chosen[name], chosen["numpy"]) == gets
    assert [each.what for each in found.departures] == [name] * (gets[0] != releases[0])


@pytest.mark.parametrize(("numba", "librosa"), [("0.49", "0.7.2"), ("0.53", "0.8.1")])
def test_a_forgotten_bound_holds_for_what_a_source_archive_will_need(publish, numba, librosa):
    publish("librosa", "0.7.2", "2020-01-01", python=None)
    publish("librosa", "0.8.1", "2021-01-01", requires=["numba"])
    for version in (numba, "0.54"):
        publish("numba", version, "2020-01-01")
    chosen, _found = resolved(Requirement("librosa", "==0.7.2"))
    assert (chosen["librosa"], chosen["numba"] < "0.50") == (librosa, librosa == "0.7.2")


def test_junk_in_a_frozen_list_is_left_out_but_not_what_the_project_needs(publish):
    publish("windows-only", "1.0", "2020-01-01", python="py3-none-win_amd64")
    for name in ("unpublished", "windows-only"):
        chosen, found = resolved(Requirement(name, "==1.0", is_spare=True))
        assert name not in chosen
        assert [(each.what, each.chosen) for each in found.departures] == [(name, "nothing")]
        with pytest.raises(Unresolvable):
            resolved(Requirement(name, "==1.0"))


def test_what_comes_only_as_source_is_set_aside_unrun(publish):
    publish("config", "2.1", "2021-01-01", requires=["parser==4.8"])
    for version in ("4.8", "4.9"):
        publish("parser", version, "2020-01-01", python=None)  # empty, so that running it fails
    assert resolved(Requirement("config"))[1].archives["parser"].file.name == "parser-4.8.tar.gz"


def test_a_source_archive_is_the_one_that_the_chosen_release_needs(publish):
    publish("config", "2.0", "2018-01-01")
    for own, needed, day in (("2.1", "4.8", "2020-01-01"), ("2.2", "4.9", "2021-01-01")):
        publish("config", own, day, requires=[f"parser=={needed}.*"])
        publish("parser", needed, "2019-01-01", python=None)
    chosen, _found = resolved(Requirement("config"))
    assert (chosen["config"], chosen["parser"]) == ("2.2", "4.9")


def test_the_want_of_a_wheel_brings_no_preview(publish):
    publish("parser", "4.9", "2019-01-01", python=None)
    publish("config", "1.3", "2021-01-01", requires=["parser"])
    publish("config", "1.4.dev1", "2021-02-01")
    assert resolved(Requirement("config"))[0]["config"] == "1.3"


def test_an_old_release_is_not_taken_for_its_lack_of_a_bound(publish):
    publish("corpus", "1.0", "2018-01-01", requires=["numpy"])
    publish("corpus", "2.0", "2020-01-01", requires=["numpy<1.20"])
    assert resolved(Requirement("corpus"), day=date(2022, 6, 1))[0]["corpus"] == "2.0"


def test_a_known_source_archive_is_not_sought_again_unless_a_pin_rules_it_out(publish):
    publish("parser", "4.8", "2020-01-01", python=None)
    known = [Wheel("parser", Version("4.7"), None)]
    assert resolved(Requirement("parser"), archives=known)[0]["parser"] == "4.7"
    assert resolved(Requirement("parser", ">4.7"), archives=known)[0]["parser"] == "4.8"


def test_a_wheel_that_left_the_cache_costs_no_others_download(publish, tmp_path):
    job, system, cache = Job(), operating_system(), tmp_path / "cache"
    wheels, wanted = resolved()[1].wheels, ("torch", "sympy")
    repositories = Repositories(Indexes(), "", open_source("wheels"))
    with unpacked_uv(uv_wheel(system, repositories, job), job) as uv:
        for name in ("first", "second"):
            uv.run("venv", "--no-project", "--python", sys.executable, tmp_path / name, job=job)
            resolver = Resolver(uv, repositories, TORCH, (), job)
            resolver.install(
                [wheels[n] for n in wanted], tmp_path / name / "bin/python", cache, job
            )
            shutil.rmtree(next(cache.glob("archive-*/*/sympy-*")).parent)
    assert Path.samefile(*tmp_path.glob("*/lib/*/site-packages/torch-*/METADATA"))


def test_a_wheel_from_a_folder_is_installed_again_after_its_environment_went(
    publish, tmp_path, monkeypatch
):
    job, system, cache = Job(), operating_system(), tmp_path / "cache"
    make_wheel(tmp_path / "local", "demo", "1.0")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "local"))
    wheel = resolved(Requirement("demo"), day=None)[1].wheels["demo"]
    repositories = Repositories(Indexes(), "", open_source("wheels"))
    with unpacked_uv(uv_wheel(system, repositories, job), job) as uv:
        for name in ("first", "second"):
            uv.run("venv", "--no-project", "--python", sys.executable, tmp_path / name, job=job)
            resolver = Resolver(uv, repositories, TORCH, (), job)
            resolver.install([wheel], tmp_path / name / "bin/python", cache, job)
            shutil.rmtree(tmp_path / name)
            drop_unused_wheels(cache)


def test_locked_versions_outrank_any_date(publish):
    assert resolved(day=None, versions={"numpy": "==1.22"})[0]["numpy"] == "1.22"


def test_a_line_that_the_lock_file_overrules_is_named(publish):
    _chosen, found = resolved(
        Requirement("numpy", "==1.19"), day=None, versions={"numpy": "==1.22"}
    )
    assert "numpy: 1.22 in place of 1.19. The lock file" in found.departures[0].text


def test_a_declared_package_that_does_not_exist_is_named(publish):
    with pytest.raises(Unresolvable, match="no versions of unheard-of"):
        resolved(Requirement("unheard-of"))


@pytest.mark.parametrize(
    ("commit", "python", "day"),
    [
        ("2023-01-05", "3.8", "2023-01-05"),
        ("2026-05-01", "3.8", "2024-12-13"),
        ("2020-01-01", "3.10", "2022-03-01"),
    ],
)
def test_its_time_is_bounded_by_its_framework_and_its_python(commit, python, day):
    assert str(own_day(commit, TORCH, python)) == day


def test_of_packages_with_the_same_files_only_the_projects_own_is_installed(publish):
    for name in ("opencv-python", "opencv-python-headless", "opencv-contrib-python"):
        publish(name, "4.1", "2020-01-01")
    publish("augment", "1.0", "2020-01-01", requires=["opencv-python-headless", "opencv-python"])
    chosen, found = resolved(Requirement("augment"), Requirement("opencv-python-headless"))
    assert [name for name in chosen if "opencv" in name] == ["opencv-python-headless"]
    assert not found.departures
    earlier = {name: f"{name.replace('-', '_')}-4.1-py3-none-any.whl" for name in OPENCVS}
    again = {each.project for each in lacking(found, Record("", "", "", wheels=earlier))}
    assert "opencv-python-headless" in again  # removing the other takes its files away
    _chosen, found = resolved(
        Requirement(OPENCVS[0], "==4.1"), Requirement("opencv-contrib-python")
    )
    assert [each.chosen for each in found.departures] == ["opencv-contrib-python"]


@pytest.mark.parametrize(
    ("needs", "python", "gets"),
    [
        ("plain", "py3-none-any", "3.0"),
        ("numpy>=1.22", "py3-none-any", "1.0"),
        ("numpy", None, "3.0"),
    ],
)
def test_the_want_of_a_wheel_brings_no_release_of_years_before(publish, needs, python, gets):
    publish("plain", "0.3", "2019-01-01", python=None)
    publish("demo", "1.0", "2018-01-01")
    publish("demo", "4.0", "2022-01-01", requires=[needs])
    for version, day in (("2.0", "2020-01-01"), ("3.0", "2021-05-01")):
        publish("demo", version, day, python=python, requires=[needs])
    chosen, found = resolved(Requirement("demo"), Requirement("numpy", "==1.19"))
    assert (chosen["demo"], found.departures) == (gets, [])


def test_on_windows_a_pin_without_a_wheel_moves_to_the_first_with_one(publish):
    publish("shapes", "1.6", "2018-01-01", python=None)
    for version in ("1.7", "1.8"):
        publish("shapes", version, "2020-01-01", python="cp39-cp39-win_amd64")
    assert list(resolved(Requirement("shapes", "==1.6"))[1].archives) == ["shapes"]
    chosen, found = resolved(Requirement("shapes", "==1.6"), there=WINDOWS)
    assert (chosen["shapes"], found.archives, len(found.departures)) == ("1.7", {}, 1)


@pytest.mark.parametrize(
    ("pins", "floor", "hub"), [("abc", "0", "0.2"), ("ab", "0", "0.18"), ("abc", "0.9", "0.18")]
)
def test_what_old_pins_bring_is_of_their_time(publish, pins, floor, hub):
    for name in "abc":
        publish(name, "1.0", "2021-11-01", requires=["hub"])
    publish("free", "1.0", "2021-01-01")
    publish("free", "2.0", "2023-01-01", requires=[f"hub>={floor}"])
    publish("hub", "0.2", "2021-12-01")
    publish("hub", "0.18", "2023-10-01")
    asked = (Requirement(name, "==1.0") for name in pins)
    chosen, _found = resolved(*asked, Requirement("free"), day=date(2024, 6, 1))
    assert (chosen["hub"], chosen["free"], chosen["sympy"]) == (hub, "2.0", "1.12")


def test_a_pin_that_the_framework_refuses_gives_way_again_after_a_build(publish):
    publish("sympy", "1.7", "2020-12-01")
    publish("sympy", "1.8", "2021-04-01")
    publish("sympy", "1.11", "2022-08-01")
    has = {"sympy": Version("1.12"), "torch": Version("2.1.2")}
    chosen, found = resolved(Requirement("sympy", "==1.7"), has=has)
    assert (chosen["sympy"], [each.what for each in found.departures]) == ("1.12", ["sympy"])
