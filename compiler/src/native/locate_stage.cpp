// From places in a kernel's machine code back to its source, by the line table.

#include <llvm/DebugInfo/Symbolize/Symbolize.h>

#include "front/clang.hpp"
#include "stages.hpp"

namespace heddle::compiler {

protocol::Reply runLocateStage(const std::vector<std::uint64_t>& offsets, const std::filesystem::path& folder) {
  llvm::symbolize::LLVMSymbolizer::Options options;
  options.PathStyle = llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath;
  llvm::symbolize::LLVMSymbolizer symbolizer(options);
  std::vector<protocol::SourcePlace> places;
  for (auto offset = offsets.rbegin(); places.empty() && offset != offsets.rend(); ++offset) {
    auto frames = symbolizer.symbolizeInlinedCode((folder / "input").string(), {*offset});
    if (!frames) throw Refusal(llvm::toString(frames.takeError()));
    for (unsigned depth = 0; depth < frames->getNumberOfFrames(); ++depth) {
      const llvm::DILineInfo& frame = frames->getFrame(depth);
      if (frame.Line != 0 && !isSystemHeader(frame.FileName))
        places.push_back({frame.FileName, frame.Line, frame.Column});
    }
  }
  return {.result = places};
}

}  // namespace heddle::compiler
