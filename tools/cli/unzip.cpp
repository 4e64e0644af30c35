// Reads .npz files for the program. Only a command that can run models has a use for them, and so needs libzip.
#include "samples.hpp"
#include "terminal.hpp"

#ifdef ONNXDET_HAS_LIBZIP
#include <zip.h>

#include <memory>
#endif

namespace onnxdet::cli {

#ifdef ONNXDET_HAS_LIBZIP

std::map<std::string, std::string> unzip(const std::string& path) {
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) throw Unusable("cannot read " + in_quotes(path) + ": it is neither a folder nor an .npz file");
  std::map<std::string, std::string> members;
  std::string piece(std::size_t{1} << 16U, '\0');
  for (zip_uint64_t i = 0; std::cmp_less(i, zip_get_num_entries(archive.get(), 0)); ++i) {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(zip_fopen_index(archive.get(), i, 0), zip_fclose);
    const char* name = zip_get_name(archive.get(), i, 0);
    zip_int64_t count = -1;
    while (member && name != nullptr && (count = zip_fread(member.get(), piece.data(), piece.size())) > 0)
      members[name].append(piece, 0, static_cast<std::size_t>(count));
    if (count < 0) throw Unusable("cannot read " + in_quotes(path) + ": the archive is damaged");
  }
  return members;
}

#else

std::map<std::string, std::string> unzip(const std::string& path) {
  throw Unusable("cannot read " + in_quotes(path) +
                 ": this onnxdet was built without libzip-dev, so it takes no .npz file");
}

#endif

}  // namespace onnxdet::cli
