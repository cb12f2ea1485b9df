#pragma once

#include "heddle/backend.hpp"

namespace heddle {

/// Writes the bytes but for the gaps, which are in order, so that the checks know those as unwritten. It waits.
inline void writeExcept(Queue& queue, const Buffer& buffer, std::span<const std::byte> bytes,
                        const std::vector<ByteRun>& gaps) {
  // A GPU does not know what is written, and many small commands would be slow there.
  const bool keepsGaps = gaps.size() < 64 || buffer.device().info().capabilities.checks;
  std::size_t start = 0;
  const auto writeUpTo = [&](std::size_t end) {
    queue.write(buffer.slice(start, end - start), bytes.subspan(start, end - start));
  };
  for (const ByteRun& gap : keepsGaps ? std::span(gaps) : std::span<const ByteRun>()) {
    writeUpTo(gap.offset);
    start = gap.offset + gap.size;
  }
  writeUpTo(bytes.size());
  queue.finish();
}

}  // namespace heddle
