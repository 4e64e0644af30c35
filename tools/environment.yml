# The oracle: the programs that judge our models, and Python's linters. `tools/dev oracle` installs it.
name: onnxdet-oracle
channels:
  - conda-forge
dependencies:
  - python=3.11
  - onnx=1.22
  - onnxruntime=1.26=*cpu
  - numpy=2.4
  - ml_dtypes=0.5
  - scikit-learn=1.9
  - skl2onnx=1.20
  - sympy=1.14
  - nanobind=2.12
  - scikit-build-core=1.1
  - pip=26
  - pytest=9.1
  - ruff=0.16
  - mypy=2.3
