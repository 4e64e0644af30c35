// Saves gigabytes of borrowed and of file-backed weights, beside a plain write of the same bytes that is synced too.
//
//   benchmark_save_large FOLDER [MIB=3072] [ROUNDS=5]
//
// It prints JSON and leaves FOLDER/model.onnx for save_large.py, which runs it. Peak memory is read from Linux's /proc.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <onnxdet/onnxdet.hpp>

#include "process_status.hpp"

namespace {

using namespace onnxdet;
namespace fs = std::filesystem;

constexpr std::size_t side = 4096;
constexpr std::size_t matrix_bytes = side * side * sizeof(float);
constexpr std::size_t piece_bytes = std::size_t{32} << 20U;

/// The sum of `x` times each matrix.
Model build(std::size_t matrices, const std::function<Tensor(std::size_t offset)>& matrix_at) {
  GraphBuilder g("large");
  const Value x = g.add_input("x", {DataType::Float, {1, side}});
  Value sum = x;
  for (std::size_t i = 0; i < matrices; ++i)
    sum += op::MatMul(x, g.add_initializer("weight", matrix_at(i * matrix_bytes)));
  g.add_output("y", sum);
  return g.finish();
}

/// Syncs as a save does: it starts the disk after every 32 MiB, and waits for it at the end.
void write_plainly(const fs::path& path, std::size_t size,
                   const std::function<const void*(std::size_t offset)>& piece_at) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  for (std::size_t offset = 0; offset < size; offset += piece_bytes) {
    if (write(file, piece_at(offset), piece_bytes) != ssize_t{piece_bytes}) {
      throw std::runtime_error("cannot write " + path.string());
    }
#ifdef SYNC_FILE_RANGE_WRITE
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
  }
  if (fsync(file) != 0 || close(file) != 0) throw std::runtime_error("cannot sync " + path.string());
}

/// What a file-backed save must do at the least, if the system has not kept the source in memory.
void copy_plainly(const fs::path& from, const fs::path& to) {
  std::ifstream source(from, std::ios::binary);
  source.exceptions(std::ios::failbit);
  std::vector<char> piece(piece_bytes);
  write_plainly(to, static_cast<std::size_t>(fs::file_size(from)), [&](std::size_t) {
    source.read(piece.data(), piece_bytes);
    return piece.data();
  });
}

double status_mib(const std::string& field) { return process_status_kib(field) / 1024; }

struct Contender {
  const char* name;
  std::function<void()> save;
  std::vector<double> seconds{};
  double extra_mib = 0;

  void measure() {
    std::ofstream("/proc/self/clear_refs") << 5;  // Resets the peak.
    const double before = status_mib("VmRSS:");
    const auto start = std::chrono::steady_clock::now();
    save();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    extra_mib = std::max(extra_mib, status_mib("VmHWM:") - before);
  }
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: benchmark_save_large FOLDER [MIB] [ROUNDS]\n";
    return 2;
  }
  const fs::path folder = argv[1];
  const std::size_t matrices = (argc > 2 ? std::stoul(argv[2]) : 3072) / (matrix_bytes >> 20U);
  const int rounds = argc > 3 ? std::stoi(argv[3]) : 5;

  std::vector<float> weights(matrices * side * side);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = static_cast<float>(i % 251);
  const std::span<const std::byte> bytes = std::as_bytes(std::span(weights));
  const fs::path source = folder / "weights.bin";
  const auto in_memory = [&](std::size_t offset) { return bytes.data() + offset; };
  write_plainly(source, bytes.size(), in_memory);

  const auto borrow = [&](std::size_t offset) {
    return Tensor::borrow_bytes(DataType::Float, {side, side}, bytes.subspan(offset, matrix_bytes));
  };
  const auto refer = [&](std::size_t offset) {
    return Tensor::from_file(DataType::Float, {side, side}, source, offset);
  };
  const fs::path data = folder / "model.onnx.data";
  const SaveOptions options{.external_data = data.filename().string()};
  Contender contenders[] = {
      {"plain write", [&] { write_plainly(data, bytes.size(), in_memory); }},
      {"plain copy", [&] { copy_plainly(source, data); }},
      {"borrowed", [&] { build(matrices, borrow).save(folder / "model.onnx", options); }},
      {"file-backed", [&] { build(matrices, refer).save(folder / "model.onnx", options); }},
  };
  for (int round = 0; round < rounds; ++round) {
    for (Contender& contender : contenders) {
      fs::remove(data);
      sync();
      contender.measure();
    }
  }

  const char* separator = "{";
  for (const Contender& contender : contenders) {
    std::cout << std::exchange(separator, ",\n ") << '"' << contender.name << R"(": {"extra_mib": )"
              << contender.extra_mib << R"(, "seconds": )";
    for (std::size_t i = 0; i < contender.seconds.size(); ++i)
      std::cout << (i == 0 ? "[" : ", ") << contender.seconds[i];
    std::cout << "]}";
  }
  std::cout << "}\n";
}
