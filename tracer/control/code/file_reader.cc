#include "tracer/control/code/file_reader.h"

#include <algorithm>

namespace drec {
namespace {

constexpr std::uint64_t kLeastRead = 4096;

}  // namespace

FileReader::FileReader(const Descriptor& file) : file_(&file) {
  if (const Result<std::uint64_t> size = file.size()) size_ = *size;
}

CodeRange FileReader::clip(std::uint64_t offset, std::uint64_t size) const {
  const std::uint64_t begin = std::min(offset, size_);
  return {begin, begin + std::min(size, size_ - begin)};
}

Bytes FileReader::read(std::uint64_t offset, std::uint64_t size) const {
  Bytes bytes;
  bytes.resize(fill(clip(offset, size), bytes).size());
  return bytes;
}

ByteView FileReader::view(std::uint64_t offset, std::uint64_t size) {
  const CodeRange wanted = clip(offset, size);
  if (wanted.begin < buffered_.begin || wanted.end > buffered_.end) {
    buffered_ = fill(clip(offset, std::max(size, kLeastRead)), buffer_);
  }
  return ByteView{buffer_}.subspan(wanted.begin - buffered_.begin,
                                   std::min(wanted.end, buffered_.end) - wanted.begin);
}

CodeRange FileReader::fill(CodeRange range, Bytes& buffer) const {
  if (buffer.size() < range.size()) buffer.resize(range.size());
  const Result<std::size_t> count = file_->read_at(range.begin, {buffer.data(), range.size()});
  return {range.begin, range.begin + (count ? *count : 0)};
}

}  // namespace drec
