"""What pyproject.toml cannot say: the compiled modules, and a compiler where there is none."""

import sys
from pathlib import Path

from setuptools import setup

sys.path.insert(0, str(Path(__file__).parent))
from compiling.extensions import ZIG, Compile, extensions, has_compiler, packages

setup(
    packages=[*packages()],
    package_dir={name: folder for name, folder in packages().items() if "." not in name},
    ext_modules=extensions(),
    cmdclass={"build_ext": Compile},
    setup_requires=[] if has_compiler() else [ZIG],
)
