"""Offers the system's xxhash.h as the Conan package `xxhash`, so that the recipe can be tested with no remote."""

from conan import ConanFile
from conan.tools.files import copy


class SystemXxHash(ConanFile):
    name = "xxhash"
    version = "0.8.0"
    package_type = "header-library"

    def package(self):
        copy(self, "xxhash.h", "/usr/include", f"{self.package_folder}/include")
