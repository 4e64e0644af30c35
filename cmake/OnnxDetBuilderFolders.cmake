# The folders of include/onnxdet/. The compiled targets, the single header, the layering test and the header tests all
# read this table.
#
#   onnxdet_folder(<folder> [MACRO <macro> [USES <folder>...] [LINKS <target>]])
#
# A folder may include only those above it. One with a MACRO is an optional part: <onnxdet/<folder>.hpp> brings it in, and
# so does the macro in the single header. Only a part that USES it may include it. LINKS names the target that has its
# outside library; it is then compiled apart, as OnnxDetBuilder::Compiled<Folder>, where that target exists.
cmake_policy(VERSION 3.22)

# Adds to the lists ONNXDET_FOLDERS and ONNXDET_PARTS, and sets ONNXDET_<folder>_MACRO, _USES and _LINKS.
macro(onnxdet_folder folder)
  cmake_parse_arguments(ONNXDET_${folder} "" "MACRO;LINKS" USES ${ARGN})
  list(APPEND ONNXDET_FOLDERS ${folder})
  if(ONNXDET_${folder}_MACRO)
    list(APPEND ONNXDET_PARTS ${folder})
  endif()
endmacro()

set(ONNXDET_FOLDERS "")
set(ONNXDET_PARTS "")

onnxdet_folder(base)
onnxdet_folder(core)
onnxdet_folder(names)
onnxdet_folder(ir)
onnxdet_folder(schema)
onnxdet_folder(infer)
onnxdet_folder(lower)
onnxdet_folder(io)
onnxdet_folder(model)
onnxdet_folder(transform)
onnxdet_folder(print)
onnxdet_folder(compare)
onnxdet_folder(builder)
onnxdet_folder(ops)
onnxdet_folder(simplify MACRO ONNXDET_WITH_SIMPLIFY)
onnxdet_folder(edit MACRO ONNXDET_WITH_EDIT)
onnxdet_folder(rewrite MACRO ONNXDET_WITH_REWRITE USES edit simplify)
onnxdet_folder(fuse MACRO ONNXDET_WITH_FUSE USES rewrite edit simplify)
onnxdet_folder(targeting MACRO ONNXDET_WITH_TARGETING)
onnxdet_folder(onnxruntime MACRO ONNXDET_WITH_ONNXRUNTIME USES targeting)
onnxdet_folder(forest MACRO ONNXDET_WITH_FOREST)
onnxdet_folder(numbers MACRO ONNXDET_WITH_NUMBERS)
onnxdet_folder(precision MACRO ONNXDET_WITH_PRECISION USES numbers simplify)
onnxdet_folder(load MACRO ONNXDET_WITH_LOAD)
onnxdet_folder(proto MACRO ONNXDET_WITH_PROTOBUF USES load LINKS OnnxDetBuilder::OnnxDetBuilder)
onnxdet_folder(run MACRO ONNXDET_WITH_RUN USES numbers LINKS OnnxDetBuilder::Run)
onnxdet_folder(safetensors MACRO ONNXDET_WITH_SAFETENSORS LINKS OnnxDetBuilder::Safetensors)
