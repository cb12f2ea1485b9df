// From places in machine code, a kernel's or the host's, back to its source, by the line table.

#include <llvm/DebugInfo/Symbolize/Symbolize.h>

#include "front/source_kinds.hpp"
#include "pipeline/stages.hpp"

namespace heddle::compiler {

protocol::Reply runLocateStage(const protocol::LocateRequest& request, const std::filesystem::path& folder) {
  llvm::symbolize::LLVMSymbolizer::Options options;
  options.PathStyle = llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath;
  llvm::symbolize::LLVMSymbolizer symbolizer(options);
  std::vector<protocol::SourceLocation> places;
  const auto addPlacesAt = [&](std::uint64_t offset) {
    auto frames = symbolizer.symbolizeInlinedCode((folder / "input").string(), {offset});
    if (!frames) throw Refusal(llvm::toString(frames.takeError()));
    for (unsigned depth = 0; depth < frames->getNumberOfFrames(); ++depth) {
      const llvm::DILineInfo& frame = frames->getFrame(depth);
      if (frame.Line != 0 && sourceKindOf(frame.FileName) != SourceKind::BuiltIn)
        places.push_back({frame.FileName, frame.Line, frame.Column});
    }
  };
  for (const std::vector<std::uint64_t>& calls : llvm::reverse(request)) {
    if (places.empty()) llvm::for_each(calls, addPlacesAt);
  }
  return {.result = protocol::encode(places)};
}

protocol::Reply runHostLinesStage(const protocol::HostLinesRequest& request) {
  llvm::symbolize::LLVMSymbolizer symbolizer;
  protocol::HostLines lines;
  for (const auto& [file, address] : request) {
    std::vector<protocol::SourceLocation>& own = lines.emplace_back();
    // A file that cannot be read has no lines, as one without debug information has none.
    const auto frames = llvm::expectedToOptional(symbolizer.symbolizeInlinedCode(file, {address}));
    for (unsigned depth = 0; frames && depth < frames->getNumberOfFrames(); ++depth) {
      const llvm::DILineInfo& frame = frames->getFrame(depth);
      const bool isGenerated =
          frame.FunctionName == "_start" || llvm::StringRef(frame.FunctionName).contains("__device_stub__");
      // Debian's libraries name their sources by relative paths.
      if (frame.Line != 0 && !isGenerated && frame.FileName.starts_with('/') &&
          sourceKindOf(frame.FileName) == SourceKind::User)
        own.push_back({normalized(frame.FileName), frame.Line, frame.Column});
    }
  }
  return {.result = protocol::encode(lines)};
}

}  // namespace heddle::compiler
