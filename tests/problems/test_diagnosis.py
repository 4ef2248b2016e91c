import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.problems import search
from engine.problems.diagnosis import diagnose, findings
from engine.problems.key_line import key_line
from engine.problems.log import LONGEST_QUOTE, Log
from engine.problems.sieve import Sieve
from engine.problems.signs import parse_phrase

ARCHITECTURE = "nvcc fatal   : Unsupported gpu architecture 'compute_20'"
NO_DRIVER = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
REJECTED = "modprobe: ERROR: could not insert 'nvidia': Key was rejected by service"


def problems(text):
    return [cause.problem for cause in diagnose(text)]


def test_a_follow_on_error_is_left_out_although_it_comes_first():
    assert problems(NO_DRIVER) == ["driver-missing"]
    assert problems(f"{NO_DRIVER}\n{REJECTED}") == ["secure-boot-blocks-driver"]


def test_unrelated_causes_keep_the_order_of_the_log():
    both = ["driver-missing", "unsupported-gpu-architecture"]
    assert problems(f"{NO_DRIVER}\n{ARCHITECTURE}") == both
    assert problems(f"{ARCHITECTURE}\n{NO_DRIVER}") == both[::-1]


def confidences(text):
    return [(cause.problem, cause.confidence) for cause in findings(Log(text))]


def test_a_likely_cause_gives_way_to_a_certain_one():
    doubtful = "No CMAKE_CUDA_COMPILER could be found."
    assert confidences(doubtful) == [("cuda-home-unset", "likely")]
    assert confidences(f"{doubtful}\n{NO_DRIVER}") == [("driver-missing", "certain")]


def test_a_guess_is_no_cause_and_is_made_only_where_there_is_none():
    vague = "RuntimeError: cuDNN error: CUDNN_STATUS_BAD_PARAM"
    assert (confidences(vague), problems(vague)) == ([("cudnn-version-mismatch", "guess")], [])
    assert confidences(f"{vague}\n{NO_DRIVER}") == [("driver-missing", "certain")]


def test_a_doubtful_sign_counts_after_a_success_and_not_before_it():
    sign, success = "-- Could NOT find CUDNN (missing: X)", "-- Build files have been written to: a"
    assert problems(f"{success}\n{sign}") == ["cudnn-not-found"]
    assert problems(f"{sign}\n{success}") == []


def test_a_warning_is_a_guess_when_the_program_dies_of_something_else():
    warning = "12:00:01: W dso_loader.cc:64] dlerror: cudart64_110.dll not found"
    problem = "cuda-runtime-library-not-found"
    assert problems(warning) == problems(f"{warning}\nValueError: no GPU to use") == [problem]
    assert confidences(f"{warning}\nKeyError: 'label'") == [(problem, "guess")]


@pytest.mark.parametrize(
    "remark",
    [
        "12:00:01: E cuda_driver.cc:351] failed call to cuInit: UNKNOWN ERROR (303)",
        "UserWarning: The installed version of bitsandbytes was compiled without GPU support.",
        "a CUDA-enabled jaxlib is not installed. Falling back to cpu.",
        "CUDA extension not installed.",
        "-- Could NOT find CUDNN (missing: X)",
    ],
)
def test_a_remark_in_passing_is_no_cause_of_an_unrelated_failure(remark):
    unrelated = [
        "FileNotFoundError: [Errno 2] No such file or directory: '/envs/tf-gpu/data.csv'",
        "TypeError: f() got an unexpected keyword argument 'device'",
        "RuntimeError: CUDA error: device-side assert triggered",
        "train.py: error: unrecognized arguments: -x",
        "CMake Error at CMakeLists.txt:3 (find_package):\n  Could not find Boost",
        'Traceback (most recent call last):\n  File "train.py", line 1, in <module>',
    ]
    assert [each for each in unrelated if problems(f"{remark}\n{each}")] == []
    assert problems(f"{remark}\nValueError: no GPU to use") == problems(remark) != []


JAX_ERRORS = [
    "AttributeError: module 'jax.interpreters.xla' has no attribute 'DeviceArray'",
    "ImportError: cannot import name 'linear_util' from 'jax' (/envs/gpu/jax/__init__.py)",
]
NO_RUNTIME = "W dso_loader.cc:66] dlerror: libcudart.so.11.0: cannot open shared object file"
NO_PROVIDER = (
    "[E:onnxruntime:Default, provider_bridge_ort.cc:1480] [ONNXRuntimeError] : 1 : FAIL : Failed "
    "to load library libonnxruntime_providers_cuda.so with error: libcufft.so.10: cannot open "
    "shared object file"
)
NUMPY_BANNER = (
    "A module that was compiled using NumPy 1.x cannot be run in\nNumPy 2.0.0 as it may crash.\n"
    "Traceback (most recent call last):\nAttributeError: _ARRAY_API not found"
)
SURVIVED = {
    NO_RUNTIME: "RuntimeError: operation cusolverDnCreate(&handle) failed on the GPU",
    "W dso_loader.cc:64] Could not load dynamic library 'libcuda.so.1'": "ValueError: no GPU",
    NO_PROVIDER: "RuntimeError: CUDA_PATH is set but CUDA wasn't able to be loaded.",
    "EP Error cuda_call.cc:121 CUDA failure 35": "ValueError: no GPU to use",
    NUMPY_BANNER: "ImportError: numpy.core.multiarray failed to import",
}


@pytest.mark.parametrize("remark", SURVIVED)
def test_what_a_program_survived_is_a_cause_only_if_it_then_died_of_that(remark):
    unrelated = [
        "KeyError: 'device'",
        "AttributeError: 'Namespace' object has no attribute 'gpu'",
        "FileNotFoundError: [Errno 2] No such file or directory: 'kernel.npy'",
        "gym.error.NameNotFound: Environment Pong doesn't exist.",
        "ValueError: bad label\ntorch.distributed.elastic.multiprocessing.errors.ChildFailedError:",
    ]
    assert [each for each in unrelated if problems(f"{remark}\n{each}")] == []
    assert problems(f"{remark}\n{SURVIVED[remark]}") == problems(remark) != []


@pytest.mark.parametrize("remark", ["", *SURVIVED])
def test_what_a_program_survived_gives_way_to_the_known_error_that_it_died_of(remark):
    assert problems(f"{remark}\nRuntimeError: CUDA out of memory.") == ["out-of-memory"]
    for error in JAX_ERRORS:
        assert problems(f"{remark}\n{error}") == ["framework-version-unfit"]


@pytest.mark.parametrize(
    "error", [JAX_ERRORS[0], "ModuleNotFoundError: No module named 'xformers'"]
)
def test_a_failed_import_is_the_cause_of_a_later_error_only_if_python_chains_the_two(error):
    later = "ValueError: bad label"
    chained = f"During handling of the above exception, another exception occurred:\n{later}"
    assert problems(f"{error}\n{later}") == []
    assert problems(f"{error}\n{chained}") == problems(error) != []


@pytest.mark.parametrize(
    "error",
    [
        "NameError: name 'file_ext' is not defined",
        "AttributeError: module 'blur_kernel' has no attribute 'make'",
        "AttributeError: module 'torchmetrics' has no attribute 'F1'",
        "AttributeError: partially initialized module 'jax' has no attribute 'numpy'",
        "ImportError: cannot import name 'load' from 'torch_utils' (/a/torch_utils.py)",
        "ModuleNotFoundError: No module named 'models.apex'",
        "ImportError: libcamera_plugin.so: cannot open shared object file",
        "error: <urlopen error [Errno 110] Connection timed out>",
    ],
)
def test_the_shape_of_a_known_error_is_no_cause_with_another_name_in_it(error):
    assert problems(error) == []


def test_a_raised_error_stays_the_cause_of_what_fails_after_it():
    raised = "E   ImportError: libcudart.so.12: cannot open shared object file"
    later = "RuntimeError: Engine core initialization failed."
    assert problems(f"{raised}\n{later}") == ["cuda-runtime-library-not-found"]


def test_a_warning_of_a_missing_compiler_explains_a_traceback_that_is_cut_off():
    log = (
        "UserWarning: a was requested, but nvcc was not found.\nTraceback (most recent call last):"
    )
    assert problems(log) == ["cuda-home-unset"]


def test_a_logged_error_explains_a_traceback_that_is_cut_off():
    traceback = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>'
    assert problems(f"{NO_PROVIDER}\n{traceback}") == ["cuda-runtime-library-not-found"]
    assert problems(f"{NO_PROVIDER}\n{traceback}\nKeyError: 'a'") == []


def test_a_last_resort_gives_way_to_any_cause_and_to_an_unknown_error():
    failed = "ERROR: Failed building wheel for flash-attn"
    warning = "UserWarning: Error checking compiler version for cl: [WinError 2]"
    assert problems(failed) == ["extension-build-failed"]
    assert problems(f"{warning}\n{failed}") == ["cl-not-found"]
    assert problems(f"a.cu(3): error: expected a ;\n{failed}") == []


def test_tensorflows_greeting_is_a_cause_only_where_it_gives_up_the_card():
    greeting = (
        "W dso_loader.cc:64] Could not load dynamic library 'cudart64_110.dll'; dlerror: "
        "cudart64_110.dll not found\nI cudart_stub.cc:29] Ignore above cudart dlerror if you do not"
    )
    problem = "cuda-runtime-library-not-found"
    assert confidences(greeting) == [(problem, "guess")]
    assert problems(f"{greeting}\nW gpu_device.cc:1] Cannot dlopen some GPU libraries") == [problem]
    assert problems(f"{greeting}\nImportError: libcudart.so.12: cannot open shared object") == [
        problem
    ]


def test_a_notice_of_no_card_is_a_guess_when_something_else_fails():
    notice = "No CUDA runtime is found, using CUDA_HOME='/usr'\n"
    assert problems(notice) == ["framework-sees-no-gpu"]
    assert problems(f"{notice}a.cu(3): error: expected a ;") == []


def test_an_error_comes_before_an_earlier_warning():
    warning = "UserWarning: PyTorch no longer supports this GPU because it is too old."
    assert problems(f"{warning}\n{NO_DRIVER}") == ["driver-missing", "no-kernel-image"]


@pytest.mark.parametrize(
    "complaint",
    [
        "FileNotFoundError: [Errno 2] No such file or directory: '{}'",
        "{} not found",
        "bash: {}: No such file or directory",
        "error: could not find {}",
        "Failed to load {}",
    ],
)
def test_the_users_own_file_is_no_cause_and_no_guess(complaint):
    names = """configs/nvcc_flags.yaml /data/cudnn_bench nvcc_flags.yaml nvcc-old.cfg nvcc/flags
    my_nvcc run-nvcc /data/cudnn cudnn.hpp my_cudnn.h cudnn64_results.csv libcudart.so.txt
    logs/nvidia-smi.log my_cuda.h cuda.html zlibwapi_notes.md cl.exe.config /runs/cuda/best.pt"""
    assert [name for name in names.split() if confidences(complaint.format(name))] == []


@pytest.mark.parametrize(
    "code",
    [
        '    288     raise AssertionError("Torch not compiled with CUDA enabled")',
        '│   284 │   │   "Cannot re-initialize CUDA in forked subprocess. To use CUDA with "',
        '    print("CUDA out of memory, trying again")',
        "if torch.cuda.is_available() == False:",
    ],
)
def test_source_code_in_a_traceback_says_nothing(code):
    assert confidences(f"{code}\nKeyError: 'a'") == []


def test_the_error_of_a_comfyui_node_is_what_the_program_died_of():
    old = "cannot import name 'fused_marlin_moe' from 'sgl_kernel' (sgl_kernel/__init__.py)"
    node = "!!! Exception during processing !!! {}\nTraceback (most recent call last):"
    assert problems(node.format(old)) == ["extension-other-version"]
    assert problems(f"{old}\n{node.format('size mismatch for y_embedding')}") == []


@pytest.mark.parametrize(
    ("lines", "number"),
    [
        (["make", "a.cu(3): error: expected a ;", "a.cu(9): error: b", "RuntimeError: failed"], 2),
        (["KeyError: 1", "During handling", '  raise ValueError("b")', "ValueError: b", "bye"], 4),
        (
            ["error: subprocess-exited-with-error", "  OSError: a", "ERROR: Failed building wheel"],
            2,
        ),
        (["WARNING: could not load a", "Segmentation fault (core dumped)", "$"], 2),
        (["a", "make: *** [all] Error 2"], 2),
        (["正在生成", "错误使用 mex"], 2),
        (["- **Exception Type:** ValueError", "- **Exception Message:** a", "## Stack Trace"], 2),
        (["epoch 1", "UserWarning: failed to cache", "done"], None),
    ],
)
def test_the_line_that_matters(lines, number):
    found = key_line("step\n" * 60_000 + "\r\n".join(lines))
    assert found == (number and (60_000 + number, lines[number - 1].strip()))


def test_the_line_is_quoted_with_its_number_and_without_colour():
    noise = "1>  正在编译 İ layer.cu\r\n\r\n" * 2000
    (cause,) = diagnose(f"{noise}1>\x1b[31m{ARCHITECTURE}\x1b[0m\r\nmake: *** Error 1\r\n")
    assert (cause.lines, cause.line_numbers) == ((f"1>{ARCHITECTURE}",), (4001,))


def test_a_wrapped_message_quotes_each_of_its_lines():
    (cause,) = diagnose("start\nnvcc fatal : Unsupported gpu arch\nitecture 'compute_20'\nend")
    assert cause.line_numbers == (2, 3)


def test_a_repeated_error_is_quoted_once():
    (cause,) = diagnose(f"{ARCHITECTURE}\n" * 500)
    assert cause.line_numbers == (1,)


def test_a_very_long_line_is_quoted_around_the_match():
    (cause,) = diagnose("x" * 100_000 + ARCHITECTURE + "y" * 100_000)
    (line,) = cause.lines
    assert ARCHITECTURE in line
    assert len(line) <= LONGEST_QUOTE


def test_a_progress_bar_is_not_part_of_the_quote():
    (cause,) = diagnose(f" 10%\r 20%\r{ARCHITECTURE}")
    assert cause.lines == (ARCHITECTURE,)


@pytest.mark.parametrize("padding", range(0, 64, 7))
def test_matches_and_look_alikes_hold_across_two_stretches(monkeypatch, padding):
    monkeypatch.setattr(search, "STRETCH", 64)
    harmless = "Allocator (GPU_0_bfc) ran out of memory. The caller says this is not a failure."
    assert problems("x" * padding + REJECTED) == ["secure-boot-blocks-driver"]
    assert problems("x" * padding + harmless) == []


@pytest.mark.parametrize("text", ["", " \n", "\ud800", "\0" * 9])
def test_text_with_nothing_in_it(text):
    assert diagnose(text) == ()


def test_an_error_is_found_among_thousands_of_its_look_alikes():
    harmless = "Allocator (GPU_0_bfc) ran out of memory. The caller says this is not a failure.\n"
    real = "x" * 200 + "\nAllocator (GPU_0_bfc) ran out of memory trying to allocate 1GiB"
    assert (problems(harmless * 2000), problems(harmless * 2000 + real)) == ([], ["out-of-memory"])


PIECES = st.lists(st.sampled_from([b"abab", b"abba", b"bbb", b"aaa", b"a", b"b", b"x" * 7]))
WORDS = [b"abab", b"abba", b"ababa", b"bbba"]
SIEVE = Sieve(WORDS)


@settings(deadline=None)
@given(PIECES)
def test_the_search_agrees_with_a_regular_expression(pieces):
    text, phrase = b"".join(pieces), parse_phrase("{abab|abba} * bbb{a|b}")
    expected = re.search(rb"(abab|abba).{0,16}bbb[ab]", text)
    assert bool(search.search(text, [phrase])) == bool(expected)


@settings(deadline=None)
@given(PIECES)
def test_the_sieve_agrees_with_a_regular_expression(pieces):
    text = b"".join(pieces)
    expected = {word: [at.start() for at in re.finditer(b"(?=%s)" % word, text)] for word in WORDS}
    found = {word: places.tolist() for word, places in SIEVE.places(text).items()}
    assert found == {word: places for word, places in expected.items() if places}
