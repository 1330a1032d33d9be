"""Lists the wheel's packages. pyproject.toml cannot find those of a folder that it renames."""

from setuptools import find_packages, setup

INSTALLED_NAMES = {"cap_core": "cap_core", "app": "cap_app", "precompute": "cap_precompute"}

packages = ["cap_core.assets"]
for folder, name in INSTALLED_NAMES.items():
    packages += [name, *(f"{name}.{inner}" for inner in find_packages(folder))]
setup(packages=packages)
