"""The Conan 2 recipe: `conan create tools/conan`."""

import re
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.files import copy

COMPILED_TARGETS = (
    "cmake/OnnxDetBuilderCompiled.cmake",
    "cmake/OnnxDetBuilderFolders.cmake",
    "tools/conan/compiled.cmake",
)


class OnnxDetBuilderRecipe(ConanFile):
    name = "onnxdetbuilder"
    description = "A header-only C++20 library that builds ONNX models with the same bytes every time"
    license = "MIT"
    package_type = "header-library"
    settings = "os", "arch", "compiler", "build_type"
    options: Any = {"with_protobuf": [True, False]}
    default_options = {"with_protobuf": True}
    no_copy_source = True

    def set_version(self) -> None:
        config = Path(self.recipe_folder).parents[1] / "include/onnxdet/base/config.hpp"
        macros = re.findall(r"#define ONNXDET_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)", config.read_text(encoding="utf-8"))
        self.version = ".".join(macros)

    def export_sources(self) -> None:
        for pattern in ("include/*", "LICENSE", *COMPILED_TARGETS):
            copy(self, pattern, Path(self.recipe_folder).parents[1], self.export_sources_folder, excludes="build/*")

    def requirements(self) -> None:
        self.requires("xxhash/[>=0.8.0 <1]")
        if self.options.with_protobuf:
            self.requires("onnx/[>=1.12 <2]")

    def validate(self) -> None:
        check_min_cppstd(self, 20)

    def package_id(self) -> None:
        self.info.clear()

    def package(self) -> None:
        copy(self, "include/*", self.source_folder, self.package_folder)
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder) / "licenses")
        for file in COMPILED_TARGETS:
            copy(self, file, self.source_folder, Path(self.package_folder) / "cmake", keep_path=False)

    def package_info(self) -> None:
        self.cpp_info.set_property("cmake_file_name", "OnnxDetBuilder")
        self.cpp_info.set_property("cmake_target_name", "OnnxDetBuilder::OnnxDetBuilder")
        self.cpp_info.set_property("cmake_build_modules", ["cmake/compiled.cmake"])
        self._add_component("Core", ["xxhash::xxhash"])
        if self.options.with_protobuf:
            self._add_component("Proto", ["Core", "onnx::onnx"])

    def _add_component(self, name: str, requires: list[str]) -> None:
        component = self.cpp_info.components[name]
        component.set_property("cmake_target_name", f"OnnxDetBuilder::{name}")
        component.requires = requires
        component.bindirs = []
        component.libdirs = []
