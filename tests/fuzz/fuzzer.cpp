// libFuzzer's entry. HEDDLE_FUZZED names the parser.

#include <cstdlib>
#include <new>

#include "fuzz/parsers.hpp"
#include "os/process.hpp"

/// A few bytes may rightly ask for gigabytes, and filling those would teach nothing.
void* operator new(std::size_t bytes) {
  constexpr std::size_t most = 32 << 20;
  if (bytes > most) throw std::bad_alloc();
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) try {
  static const std::string parser = heddle::os::environmentVariable("HEDDLE_FUZZED");
  heddle::test::feedParser(parser, {bytes, size});
  return 0;
} catch (const std::bad_alloc&) {
  return -1;
}
