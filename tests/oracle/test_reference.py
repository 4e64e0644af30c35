"""The generator of docs/reference, on a small library of its own."""

import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tools/generate"))
reference = pytest.importorskip("reference", reason="it needs python3-clang-19, which `tools/dev setup` installs")

HEADER = """\
#define ONNXDET_API
namespace onnxdet::inline v1 {
namespace detail {
/// A helper.
struct Hidden {};
template <class T>
concept Small = sizeof(T) < 4;
}  // namespace detail

/// A place.
struct SourceLocation {
  /// Not part of the stable interface.
  static SourceLocation current();
};

/// Boils water,
/// and has:
/// - a lid;
/// - a handle that
///   stays cool.
class Kettle {
 public:
  explicit Kettle(int litres = 1) : litres_{litres} {}
  Kettle(Kettle&&) = default;

  // Heating. It takes a while.

  /// To `a || b`.
  ONNXDET_API void heat(int degrees,
                        SourceLocation location = SourceLocation::current());
  // A note on the code.
  template <class T>
    requires(!detail::Small<T>)
  constexpr void heat(T /*degrees*/) {}
  void fill(const auto& liquid);
  int spouts = 1;  ///< How many.

  // The rest is not part of the stable interface.

  /// A back door.
  void open_up();

 private:
  int litres_;
};

void pour(Kettle& kettle);
}  // namespace onnxdet::inline v1
"""

PAGE = """\
## `Kettle`

```cpp
class Kettle;
```

Boils water, and has:
- a lid;
- a handle that stays cool.

It can be moved, but not copied.

| member | meaning |
| --- | --- |
| `explicit Kettle(int litres = 1)` |  |

**Heating.** It takes a while.

| member | meaning |
| --- | --- |
| `void heat(int degrees)`<br>`template <class T> constexpr void heat(T)` | To `a \\|\\| b`. |
| `void fill(const auto& liquid)` |  |
| `int spouts = 1` | How many. |

## `pour`
"""


def library(folder, header):
    root = folder / "onnxdet"
    (root / "kitchen").mkdir(parents=True)
    (root / "kitchen/kettle.hpp").write_text(header)
    (root / "kitchen.hpp").write_text('// Hot drinks. And more.\n#include "onnxdet/kitchen/kettle.hpp"\n')
    return root


def test_a_new_part_gets_a_page_of_its_stable_names(tmp_path):
    (page,) = reference.read_pages(library(tmp_path, HEADER))
    text = reference.render_page(page, {})
    assert "# Hot drinks\n\nIn `<onnxdet/kitchen.hpp>`." in text
    assert PAGE in text
    assert "Hidden" not in text and "current" not in text
    assert reference.unexplained([page]) == ["kitchen/kettle.hpp: pour needs a /// comment"]


def test_a_header_that_does_not_compile_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="unknown type name 'Teapot'"):
        reference.read_pages(library(tmp_path, HEADER + "Teapot pot;\n"))
