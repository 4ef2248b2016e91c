import graphlib
import runpy
import subprocess
import sys
import tomllib
from collections import Counter
from dataclasses import fields

from engine import RESOURCES
from engine.problems.catalogue import Problem, catalogue
from engine.problems.signs import signs

ROOT = RESOURCES.parent
FILES = [
    tomllib.loads(path.read_text(encoding="utf-8"))
    for path in (RESOURCES / "problems").glob("*.toml")
]


def test_no_id_is_defined_twice():
    counts = Counter(name for entries in FILES for name in entries)
    assert [name for name, count in counts.items() if count > 1] == []


def test_no_entry_has_a_misspelt_field():
    used = {key for entries in FILES for entry in entries.values() for key in entry}
    assert used <= {field.name for field in fields(Problem)}


def test_follow_ons_are_known_problems_and_never_lead_back():
    graph = {problem: each.leads_to for problem, each in signs().items()}
    assert set(graphlib.TopologicalSorter(graph).static_order()) <= set(catalogue())


def test_no_sign_has_a_misspelt_field():
    paths = (path for path in (RESOURCES / "problems/signs").iterdir() if path.stem != "lists")
    tables = (each for path in paths for each in tomllib.loads(path.read_text("utf-8")).values())
    used = {key for table in tables for key in table}
    tiers = {"certain", "likely", "guess"}
    assert used == tiers | {"look_alikes", "leads_to", "is_survivable", "is_last_resort", "dies_of"}


def test_wording_a_finding_loads_nothing_of_the_search():
    program = (
        "import sys; from engine.problems.catalogue import finding; finding('disk-full');"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split()
    assert {"numpy", "charset_normalizer", "engine.problems.signs"}.isdisjoint(loaded)


def test_the_troubleshooting_page_is_fresh_and_whole():
    tool = runpy.run_path(str(ROOT / "tools" / "troubleshooting_page.py"))
    page = tool["PAGE"].read_text(encoding="utf-8")
    assert page == tool["page"](), "run: python tools/troubleshooting_page.py"
    assert page.count("\n### ") == len(catalogue())
