"""Runs gpuready from this folder, after setting up whatever it needs.

    python start.py              opens the wizard
    python start.py check        runs any gpuready command
    python start.py test         runs the tests

Python packages go into .venv beside this file. Only the standard library is used here.
"""

import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = str(PROGRAMS / ("python.exe" if sys.platform == "win32" else "python"))

# What Qt's wheels load and do not bring along: the library, its Debian package, its Fedora package.
QT_LIBRARIES = (
    ("libEGL.so.1", "libegl1", "libglvnd-egl"),
    ("libGL.so.1", "libgl1", "libglvnd-glx"),
    ("libX11-xcb.so.1", "libx11-xcb1", "libX11-xcb"),
    ("libdbus-1.so.3", "libdbus-1-3", "dbus-libs"),
    ("libfontconfig.so.1", "libfontconfig1", "fontconfig"),
    ("libglib-2.0.so.0", "libglib2.0-0", "glib2"),
    ("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor"),
    ("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm"),
    ("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms"),
    ("libxcb-randr.so.0", "libxcb-randr0", "libxcb"),
    ("libxcb-shape.so.0", "libxcb-shape0", "libxcb"),
    ("libxcb-sync.so.1", "libxcb-sync1", "libxcb"),
    ("libxcb-xfixes.so.0", "libxcb-xfixes0", "libxcb"),
    ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11"),
)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def succeeds(*command: str) -> bool:
    """Its output goes to standard error, so that `--json` stays clean."""
    return subprocess.call(command, stdout=sys.stderr, cwd=ROOT) == 0


def install_system_packages(reason: str, debian: "list[str]", fedora: "list[str]") -> None:
    """Goes on when it cannot: whatever then fails says why."""
    if shutil.which("apt-get"):
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        commands = [[*apt, "update"], [*apt, "install", "-y", "--no-install-recommends", *debian]]
    elif shutil.which("dnf"):
        commands = [["dnf", "-qy", "install", *fedora]]
    else:
        say(f"{reason} Please install your system's equivalent of: {' '.join(debian)}")
        return
    say(f"{reason} Installing with: {' '.join(commands[-1])}")
    as_root = ["sudo"] if sys.platform != "win32" and os.geteuid() and shutil.which("sudo") else []
    results = [succeeds(*as_root, *command) for command in commands]
    if not results[-1]:
        say("That did not work. Please ask an administrator to run the command above.")


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def provide_qt_libraries() -> None:
    if missing := [row for row in QT_LIBRARIES if not loads(row[0])]:
        reason = "The window needs some system libraries."
        install_system_packages(reason, [row[1] for row in missing], [row[2] for row in missing])


def provide_environment(extras: str) -> None:
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}"
    if Path(PYTHON).exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    say(f"Setting up {ENVIRONMENT}. This takes a minute or two, once.")
    if not importlib.util.find_spec("ensurepip"):  # Debian and Ubuntu package it apart
        venv = f"python3.{sys.version_info.minor}-venv"
        install_system_packages("Python's venv module is missing.", [venv], ["python3-pip"])
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if not (
        succeeds(sys.executable, "-m", "venv", str(ENVIRONMENT))
        and succeeds(*pip, "--editable", f".{extras}")
    ):
        sys.exit("The set-up failed, for the reason above. Run the same command to try again.")
    stamp.write_text(wanted)


def main(arguments: "list[str]") -> int:
    if sys.version_info[:2] < (3, 11):  # noqa: UP036 (this file is what an older Python starts)
        sys.exit(f"gpuready needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    testing = arguments[:1] == ["test"]
    provide_environment("[test]" if testing else "")
    display = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    window = display and (not arguments or arguments[0] in ("wizard", "--lang"))
    if sys.platform == "linux" and (testing or window):
        provide_qt_libraries()
    if testing:
        os.chdir(ROOT)
        # Containers often forbid saving bytecode, and the tests start the program many times.
        succeeds(PYTHON, "-m", "compileall", "-q", "engine", "wizard")
        command = [PYTHON, "-m", "pytest", "-n", "auto", "--dist", "loadfile", *arguments[1:]]
    else:
        command = [PYTHON, "-P", "-m", "wizard", *arguments]
    if sys.platform != "win32":  # so that signals reach the program itself
        os.execv(PYTHON, command)
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
