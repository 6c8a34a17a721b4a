"""Turns the modules that pyproject.toml lists into extension modules, with Cython."""

import ast
import os
import re
import shlex
import shutil
import struct
import sys
import sysconfig
import tomllib
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from setuptools import Extension
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

from compiling.declarations import NATIVE, SHORT_LIVED, Declarations, constructor_of

WORK = Path("build", sys.implementation.cache_tag)
"""Kept between builds, so that an edit compiles only what it touches."""
SHARED = "foretype._cython"
"""Holds Cython's own support code once, and not in every module."""
DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # the declarations say it all
    "infer_types": True,
    "boundscheck": True,
    "initializedcheck": False,  # an array that was never set fails the bounds check
    "auto_pickle": False,
}
INNER = (
    "foretype.engine.",
    "foretype.snapshot.segment",
    "foretype.snapshot.postings",
    "foretype.snapshot.prefix_filter",
    "foretype.snapshot.shown_texts",
)
"""Only typed code calls these, so they skip the checks for None. Indexes are still checked."""
ZIG = "ziglang; sys_platform in 'linux darwin' and platform_machine in 'x86_64 aarch64 arm64'"
_DECLARED = re.compile(rf"^from {NATIVE} import (\([^)]*\)|.*)|^@final$", re.MULTILINE)
"""What the declarations say already, and Cython refuses to be told twice."""
_FIRST_IMPORT = re.compile(r"^(?=from \S+ import |import )", re.MULTILINE)
_RECYCLED = re.compile(rf"\n\n\n\n(?=class (?:{'|'.join(SHORT_LIVED)}):)")
_CONSTRUCTED = re.compile(rf"\b(?=(?:{'|'.join(SHORT_LIVED)})\()")
_BARE_EXCEPT = re.compile(r"(?<= except )[\w.]+(, [\w.]+)+(?=:)")
"""Cython reads `except A, B:` as Python 2 did, and would catch only A."""

_PROJECT = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["tool"]
_FOLDERS = _PROJECT["foretype"]["packages"]
SOURCES = {
    ".".join(path.relative_to(Path(folder).parent).with_suffix("").parts): path
    for folder in _FOLDERS
    for path in Path(folder).rglob("*.py")
}
COMPILED = [
    name
    for name, path in sorted(SOURCES.items())
    if path.stem != "__init__" and any(map(path.match, _PROJECT["foretype"]["compiled"]))
]


def packages() -> dict[str, str]:
    """The folder of each package, by its name."""
    inits = {name: path for name, path in SOURCES.items() if path.stem == "__init__"}
    return {name.rpartition(".")[0]: path.parent.as_posix() for name, path in inits.items()}


def extensions() -> list[Extension]:
    flags = ["-O2", "-funswitch-loops", "-g0", "-fwrapv", "-fno-plt", "-fomit-frame-pointer", "-w"]
    return [Extension(name, [], extra_compile_args=flags) for name in [SHARED, *COMPILED]]


def has_compiler() -> bool:
    command = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")
    return shutil.which(command[0]) is not None


class Compile(build_ext):
    """Compiles all the modules or none, since they call each other's C functions."""

    def run(self) -> None:
        if not has_compiler():
            os.environ["CC"] = f"{shlex.quote(sys.executable)} -m ziglang cc"
            only = "-bundle -undefined dynamic_lookup" if sys.platform == "darwin" else "-shared"
            os.environ["LDSHARED"] = f"{os.environ['CC']} {only}"
        self.parallel = os.cpu_count()
        self._translate()
        try:
            if struct.calcsize("l") != 8:
                raise PlatformError("the engine needs a C long of 64 bits")
            super().run()
        except (CCompilerError, ExecError, PlatformError) as error:
            self.warn(f"Foretype will run uncompiled, and many times slower: {error}")
            for extension in self.extensions:
                for folder in self.build_lib, SOURCES[_package_of(extension)].parents[1]:
                    Path(folder, _file_of(extension)).unlink(missing_ok=True)
            self.extensions = []

    def build_extensions(self) -> None:
        wanted, self.build_lib = self.build_lib, str(WORK / "lib")
        try:
            super().build_extensions()
        finally:
            self.build_lib = wanted
        for name in map(_file_of, self.extensions):
            Path(wanted, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(WORK / "lib" / name, Path(wanted, name))

    def _translate(self) -> None:
        """Python to C. It works on copies, so that nothing generated lies among the sources."""
        from Cython.Build import cythonize

        modules = {name: ast.parse(path.read_bytes()) for name, path in SOURCES.items()}
        declarations = Declarations(modules, {*COMPILED})
        for package in packages():
            _write(f"{package}.__init__", ".py", "")
        _write(NATIVE, ".pxd", Path("compiling/native.pxd").read_text(encoding="utf-8"))
        for extension in self.extensions[1:]:
            name = extension.name
            _write(name, ".pxd", declarations.of(name))
            extension.sources = [
                _write(name, ".py", _for_cython(name, modules[name], declarations))
            ]
        self.extensions[0].sources = [str(WORK.joinpath(*SHARED.split(".")).with_suffix(".c"))]
        sources: dict[str, list[str]] = {}
        for is_inner in False, True:
            translated = cythonize(
                [each for each in self.extensions if each.name.startswith(INNER) == is_inner],
                include_path=[str(WORK)],
                nthreads=self.parallel,
                compiler_directives=DIRECTIVES | {"nonecheck": not is_inner},
                shared_utility_qualified_name=SHARED,
            )
            sources |= {each.name: each.sources for each in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]


def _for_cython(name: str, module: ast.Module, declarations: Declarations) -> str:
    """The source, with every line where it was, and then the constructors of its classes."""
    lines, constants = SOURCES[name].read_bytes().split(b"\n"), declarations.constants_of(name)
    placed = [node for node in ast.walk(module) if isinstance(node, ast.Name | ast.FunctionDef)]
    for node in sorted(placed, key=lambda node: -node.col_offset):
        if isinstance(node, ast.FunctionDef):
            if decorator := declarations.locals_of(node):  # in the blank line above
                lines[node.lineno - 2] += (" " * node.col_offset + decorator).encode()
        elif node.id in constants and isinstance(node.ctx, ast.Load):
            line, number = lines[node.lineno - 1], b"cython.cast(cython.long, %d)"
            before, after = line[: node.col_offset], line[node.end_col_offset :]
            lines[node.lineno - 1] = before + number % constants[node.id] + after
    source = _DECLARED.sub(_blank, b"\n".join(lines).decode())
    source = _FIRST_IMPORT.sub("import cython; ", source, count=1)
    source = _RECYCLED.sub("\n@cython.no_gc\n@cython.freelist(64)\n@cython.cclass\n", source)
    for each in module.body:
        if isinstance(each, ast.ClassDef) and each.name in SHORT_LIVED:
            made = constructor_of(each)
            source += f"{declarations.locals_of(made)}\n{ast.unparse(made)}\n"
    return _BARE_EXCEPT.sub(r"(\g<0>)", _CONSTRUCTED.sub("new_", source))


def _blank(found: re.Match[str]) -> str:
    """Keeps the line numbers, for tracebacks."""
    return "\n" * found[0].count("\n")


def _file_of(extension: Extension) -> Path:
    return Path(extension.name.replace(".", "/") + EXTENSION_SUFFIXES[0])


def _package_of(extension: Extension) -> str:
    return extension.name.partition(".")[0] + ".__init__"


def _write(module: str, suffix: str, text: str) -> str:
    """Leaves a file alone if it has that text, as its time says what to compile again."""
    path = WORK.joinpath(*module.split(".")).with_suffix(suffix)
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return str(path)
