# The rooms of the library: the folders of include/onnxdet/. The compiled targets, the single header, the layering test
# and the header tests all read this table.
#
#   onnxdet_room(<folder> [MACRO <macro> [USES <room>...] [LINKS <target>]])
#
# A room may include only those above it. One with a MACRO is an optional part: <onnxdet/<folder>.hpp> brings it in, and
# so does the macro in the single header. Only a part that USES it may include it. LINKS names the target that has its
# outside library; it is then compiled apart, as OnnxDetBuilder::Compiled<Folder>, where that target exists.
cmake_policy(VERSION 3.22)

# Adds to the lists ONNXDET_ROOMS and ONNXDET_PARTS, and sets ONNXDET_<folder>_MACRO, _USES and _LINKS.
macro(onnxdet_room folder)
  cmake_parse_arguments(ONNXDET_${folder} "" "MACRO;LINKS" USES ${ARGN})
  list(APPEND ONNXDET_ROOMS ${folder})
  if(ONNXDET_${folder}_MACRO)
    list(APPEND ONNXDET_PARTS ${folder})
  endif()
endmacro()

set(ONNXDET_ROOMS "")
set(ONNXDET_PARTS "")

onnxdet_room(base)
onnxdet_room(files)
onnxdet_room(dims)
onnxdet_room(core)
onnxdet_room(names)
onnxdet_room(ir)
onnxdet_room(schema)
onnxdet_room(infer)
onnxdet_room(opset)
onnxdet_room(target)
onnxdet_room(faults)
onnxdet_room(io)
onnxdet_room(model)
onnxdet_room(analysis)
onnxdet_room(transform)
onnxdet_room(inspect)
onnxdet_room(simplify MACRO ONNXDET_WITH_SIMPLIFY)
onnxdet_room(record)
onnxdet_room(calls)
onnxdet_room(builder)
onnxdet_room(ops)
onnxdet_room(edit MACRO ONNXDET_WITH_EDIT)
onnxdet_room(rewrite MACRO ONNXDET_WITH_REWRITE USES edit simplify)
onnxdet_room(targeting MACRO ONNXDET_WITH_TARGETING)
onnxdet_room(onnxruntime MACRO ONNXDET_WITH_ONNXRUNTIME USES targeting)
onnxdet_room(forest MACRO ONNXDET_WITH_FOREST)
onnxdet_room(numbers MACRO ONNXDET_WITH_NUMBERS)
onnxdet_room(load MACRO ONNXDET_WITH_LOAD)
onnxdet_room(proto MACRO ONNXDET_WITH_PROTOBUF USES load LINKS OnnxDetBuilder::OnnxDetBuilder)
onnxdet_room(run MACRO ONNXDET_WITH_RUN USES numbers LINKS OnnxDetBuilder::Run)
