import tomllib

import pytest
from packaging.requirements import Requirement

from engine import RESOURCES
from engine.project.reading import names


def table(name):
    return tomllib.loads((RESOURCES / "project" / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("module", "package"),
    [
        ("loralib", "loralib"),
        ("vllm", "vllm"),
        ("lm_eval", "lm-eval"),
        ("fitz", "pymupdf"),
        ("whisper", "openai-whisper"),
        ("nrrd", "pynrrd"),
        ("igraph", "python-igraph"),
    ],
)
def test_an_undeclared_import_gets_its_makers_package(read, module, package):
    read({"train.py": f"import torch, {module}"})
    assert set(read.wants) == {"torch", package}


@pytest.mark.parametrize(
    ("module", "line", "package"),
    [
        ("fitz", "fitz", "pymupdf"),
        ("igraph", "igraph", "igraph"),
        ("rouge", "py-rouge", "py-rouge"),
        ("whisper", "git+https://github.com/openai/whisper.git", "openai-whisper"),
    ],
)
def test_a_declared_one_gets_no_second_package(read, module, line, package):
    read({"train.py": f"import torch, {module}", "requirements.txt": line})
    assert set(read.wants) == {"torch", package}


@pytest.mark.parametrize("module", ["quaternion", "whisper", "pycocoevalcap"])
def test_a_projects_own_module_of_that_name_is_not_installed(read, module):
    read({"train.py": f"import torch, {module}", f"lib/inner/{module}.py": ""})
    assert set(read.wants) == {"torch"}


def test_each_name_stands_once_and_as_pypi_writes_it():
    alike = table("names.toml")["alike"].split()
    assert len(alike) == len(set(alike))
    assert [name for name in alike if name != names.normal(name)] == []


@pytest.mark.parametrize(
    ("package", "bound", "old", "new"),
    [
        (
            "librosa",
            "<0.10",
            "librosa.filters.mel(\n    h.sr, n_fft)",
            "librosa.filters.mel(sr=h.sr, n_fft=n_fft)",
        ),
        (
            "librosa",
            "<0.10",
            "librosa.resample(y, sr, 16000)",
            "librosa.resample(y, orig_sr=sr, target_sr=16000)",
        ),
        (
            "gym",
            "<0.26",
            "env = gym.make(a)\no, r, done, _ = env.step(a)",
            "env = gym.make(a)\no, r, done, cut, _ = env.step(a)",
        ),
        ("matplotlib", "<3.10", "fig.canvas.tostring_rgb()", "fig.canvas.buffer_rgba()"),
        ("moviepy", "<2", "import moviepy.editor as mpy", "from moviepy import VideoFileClip"),
        (
            "pandas",
            "<2",
            "df = df.append(row, ignore_index=True)",
            "parts.append(pandas.concat(rows, ignore_index=True))",
        ),
        (
            "pytorch-lightning",
            "<2",
            "from pytorch_lightning.utilities.distributed import rank_zero_only",
            "from pytorch_lightning.utilities import rank_zero_only",
        ),
        ("pytorch-lightning", "<2", "Trainer.add_argparse_args(parser)", "Trainer(devices=1)"),
        (
            "pytorch-lightning",
            "<2",
            "class A(B):\n    def validation_epoch_end(self, outputs): pass\nA()",
            "class A(B):\n    def on_validation_epoch_end(self): pass\nA()",
        ),
        (
            "scikit-image",
            "<0.20",
            "ssim(a, b, multichannel=True)",
            "ssim(a, b, multichannel=True, channel_axis=2)",
        ),
    ],
)
def test_only_the_old_call_bounds_its_package(read, package, bound, old, new):
    module = {"scikit-image": "skimage"}.get(package, package.replace("-", "_"))
    for code, wants in ((old, bound), (new, "")):
        read({"train.py": f"import torch, {module}\n{code}\n"})
        assert read.wants[package] == wants


@pytest.mark.parametrize(
    ("bound", "package", "last", "first_without"),
    [
        ("yapf<0.40.2", "mmcv-full", "1.7.1", "1.7.2"),
        ("peft<0.14", "transformers", "4.42.4", "4.43.0"),
    ],
)
def test_an_unsaid_bound_ends_with_the_release_that_needs_it(bound, package, last, first_without):
    releases = map(Requirement, table("unsaid.toml")[bound])
    (old,) = (each.specifier for each in releases if each.name == package)
    assert (last in old, first_without in old) == (True, False)
