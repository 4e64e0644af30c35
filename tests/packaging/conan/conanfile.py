"""Builds and runs the consumer against the Conan package."""

from conan import ConanFile
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout


class Consumer(ConanFile):
    settings = "os", "arch", "compiler", "build_type"
    generators = "CMakeDeps"

    def requirements(self):
        self.requires(self.tested_reference_str)

    def layout(self):
        cmake_layout(self, src_folder="../consumer")

    def generate(self):
        toolchain = CMakeToolchain(self)
        toolchain.user_presets_path = False
        toolchain.cache_variables["WITH_PROTOBUF"] = bool(self.dependencies["onnxdetbuilder"].options.with_protobuf)
        toolchain.generate()

    def test(self):
        cmake = CMake(self)
        for program in ("header_only", "compiled"):
            cmake.configure({"PROGRAM": program})
            cmake.build()
            self.run("./consumer")
