"""What a project's folder asks for, as plain data. It holds none of the project's source."""

from typing import Literal

from engine.model.frozen import Frozen


class Need(Frozen):
    """One thing that one line of the project asks for."""

    what: str  # "python", "cuda", or a package by pip's normalised name, such as "torch"
    wants: str  # in pip's words: "==1.12.1", "==3.8.*", ">=1.7". Blank: any release
    file: str  # relative, with "/"
    line: int
    overruled_by: str = ""  # "environment.yml:7", where another source disagrees and won
    is_hint: bool = False  # "tested with": to be preferred, but no pin

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Requirement(Frozen):
    """A package to install, after the sources were weighed."""

    name: str  # pip's, normalised
    wants: str = ""  # as in a Need; never with a build such as "+cu113"
    extras: tuple[str, ...] = ()
    marker: str = ""
    url: str = ""  # "git+https://host/x.git@ref#subdirectory=y", or an archive's address
    is_hint: bool = False  # the version is only what the authors tested with
    is_guess: bool = False  # only an import names it
    bounds: str = ""  # where `wants` is a hint: what the project insists on, such as ">=1.4"
    compiles: bool = False  # known to come as CUDA source, and to need the framework to build
    is_spare: bool = False  # only a frozen list names it, and no code imports it

    @property
    def is_capped(self) -> bool:
        return any(sign in self.wants for sign in ("==", "~=", "<"))


class Package(Frozen):
    """A folder of the project that is built or installed."""

    folder: str  # relative, with "/"; "." is the project itself
    kind: Literal["setup", "load"]  # by its setup.py or pyproject.toml, or at its first import
    file: str  # where the extension is declared, or else the setup.py or pyproject.toml
    line: int = 1
    name: str = ""  # of the distribution, normalised
    compiles: Literal["", "c++", "cuda"] = ""
    modules: tuple[str, ...] = ()  # the extensions' names, as far as the source spells them out
    sources: tuple[str, ...] = ()  # of a load() call: its C++ and CUDA files, relative
    build_requires: tuple[str, ...] = ()
    is_presumed: bool = False  # in an empty submodule: read the project again once that is there
    is_optional: bool = False  # the project imports it only in try blocks and the like


class Submodule(Frozen):
    """One that is declared and empty."""

    folder: str
    url: str
    line: int  # in .gitmodules
    commit: str = ""  # blank in a downloaded archive, which does not record it
    branch: str = ""
    is_needed: bool = True  # something in it is installed, compiled or imported


class Project(Frozen):
    name: str
    framework: str = ""  # a target's name: "pytorch", "tensorflow", "jax"
    python: str = ""  # the winning `wants`
    cuda: str = ""  # "11.6": what the authors used
    date: str = ""  # "2023-07-04": the project's own time. Blank where nothing tells
    needs: tuple[Need, ...] = ()
    requirements: tuple[Requirement, ...] = ()  # the framework among them
    packages: tuple[Package, ...] = ()  # in the order of installing
    submodules: tuple[Submodule, ...] = ()
    imports: tuple[str, ...] = ()  # others' top-level modules that its code cannot start without
    notes: tuple[str, ...] = ()  # messages: what was passed over, and why
    python_bounds: str = ""  # what it insists on. Differs from `python` where that is a hint
    constraints: tuple[Requirement, ...] = ()  # versions for what the requirements bring along
    own_builds: tuple[str, ...] = ()  # files that call nvcc themselves: it must be there to run
    main_files: tuple[str, ...] = ()  # its main scripts and packages, and the modules they load
    written_for: str = ""  # its authors' PyTorch or JAX, by its plan or its environment: "1.7"

    @property
    def extensions(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(each.folder for each in self.packages if each.compiles == "cuda")
        )
