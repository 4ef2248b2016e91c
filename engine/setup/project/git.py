"""Fetches one commit of a repository, from whichever host, with the user's own git."""

import os
import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from urllib.parse import parse_qs

from engine.fetch.credentials import redact
from engine.fetch.locations import is_plain
from engine.host import disk, files, processes
from engine.model.errors import BadInput, Failure
from engine.model.events import Job, Progress
from engine.model.messages import _, paragraph
from engine.toolchain.failures import describe_failure

_SECONDS = 3 * 3600
_SETTINGS = ("core.longpaths=true", "advice.detachedHead=false", "protocol.ext.allow=never")
# These hosts serve public repositories to anyone over https, but over ssh only to members.
_PUBLIC = re.compile(r"(?:git@|ssh://git@|git://)(github\.com|gitlab\.com|gitee\.com)[:/]")


@dataclass(frozen=True)
class Origin:
    url: str
    ref: str = ""
    inside: str = ""  # the package's folder in it

    @classmethod
    def of_requirement(cls, text: str) -> "Origin":
        """In pip's words: git+https://host/x.git@ref#subdirectory=y."""
        address, _hash, fragment = text.removeprefix("git+").partition("#")
        found = re.fullmatch(r"(\w+://[^/]*/[^@]*|[^@]*@[^@]*:[^@]*|[^@]*)(?:@(.*))?", address)
        url, ref = (found[1], found[2] or "") if found else (address, "")
        inside = parse_qs(fragment).get("subdirectory", [""])[0].strip("/").removeprefix("./")
        if inside and not is_plain(inside):
            raise BadInput(_('"{entry}" leads outside its folder').format(entry=inside))
        return cls(url, ref, inside)

    def __str__(self) -> str:
        return redact(self.url) + (f"@{self.ref}" if self.ref else "")


def find_git() -> Path | None:
    """Never the one in the current folder, which Windows would try first: it may be a project's."""
    folders = filter(Path.is_absolute, files.split_path(os.environ.get("PATH", "")))
    programs = (folder / ("git.exe" if files.WINDOWS else "git") for folder in folders)
    return next(filter(files.is_program, programs), None)


def require_git() -> Path:
    if program := find_git():
        return program
    raise Failure(
        _("This needs git to fetch code, and git is not installed."),
        fix=_("Install it from https://git-scm.com/downloads, and try again."),
    )


def fetch(origin: Origin, folder: Path, job: Job, day: date | None = None) -> str:
    """Fills `folder` anew, with the submodules, and answers with the commit. A branch is taken as
    it was on `day`, if it is that old."""
    job.emit(Progress(_("Downloading {name}").format(name=origin), 0, None))
    url, ref = _PUBLIC.sub(r"https://\1/", origin.url), origin.ref or "HEAD"
    disk.remove_tree(folder)
    folder.mkdir(parents=True)

    def must(*words: str) -> str:
        if not (finished := _git(*words, job=job, cwd=folder)).ok:
            disk.remove_tree(folder)
            message = _("{address} could not be fetched.").format(address=origin)
            details = redact(finished.transcript)
            raise Failure(paragraph(message, redact(describe_failure(finished))), details=details)
        return finished.output.strip()

    must("init", "--quiet")
    must("remote", "add", "origin", "--", url)
    if _git("fetch", "--quiet", "--depth=1", "origin", "--", ref, job=job, cwd=folder).ok:
        is_branch = ref == "HEAD" or "\tbranch '" in files.text(folder / ".git/FETCH_HEAD")
        earlier = _last_before(day, ref, folder, job) if day and is_branch else ""
        must("checkout", "--quiet", earlier or "FETCH_HEAD")
    else:  # a short hash, or a server that gives out only whole branches
        must("fetch", "--quiet", "--tags", "origin")
        asked = ("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if not (found := _git(*asked, job=job, cwd=folder)).ok:
            disk.remove_tree(folder)
            message = _("{address} has no branch, tag or commit {name}.")
            raise Failure(message.format(address=redact(origin.url), name=ref))
        must("checkout", "--quiet", found.output.split()[-1])
    submodules = ("submodule", "update", "--quiet", "--init", "--recursive")
    if not _git(*submodules, "--depth=1", job=job, cwd=folder).ok:
        must("submodule", "deinit", "--quiet", "--force", "--all")
        disk.remove_tree(folder / ".git/modules")  # or they would stay shallow
        must(*submodules)
    return must("rev-parse", "HEAD")


def _last_before(day: date, ref: str, folder: Path, job: Job) -> str:
    def found() -> str:
        words = ("rev-list", "-1", "--first-parent", f"--before={day} 23:59:59 +0000", "FETCH_HEAD")
        return "".join(
            re.findall(r"(?m)^[0-9a-f]{40,64}$", _git(*words, job=job, cwd=folder).output)
        )

    if commit := found():
        return commit
    for options in (("--filter=blob:none",), ()):  # the files of all history may be gigabytes
        words = ("fetch", "--quiet", "--unshallow", *options, "origin", "--", ref)
        if _git(*words, job=job, cwd=folder).ok:
            return found()
    _git("fetch", "--quiet", "--depth=1", "origin", "--", ref, job=job, cwd=folder)  # FETCH_HEAD
    return ""


def _git(*words: str | Path, job: Job, cwd: Path | None = None) -> processes.Finished:
    settings = (word for each in _SETTINGS for word in ("-c", each))
    variables = {**processes.own_environment(), "GIT_TERMINAL_PROMPT": "0"}
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):  # would aim it at the user's own
        variables.pop(name, None)
    command = [require_git(), *settings, *words]
    return processes.run(command, timeout=_SECONDS, job=job, env=variables, cwd=cwd)
