#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ConstantFolding.h>

#include "front/passes.hpp"
#include "ir_tools.hpp"
#include "stages.hpp"
#include "toolchain.hpp"
#include "translate/passes.hpp"

namespace heddle::compiler {
namespace {

bool hasWord(llvm::StringRef text, llvm::StringRef word) {
  for (std::size_t at = text.find(word); at != llvm::StringRef::npos; at = text.find(word, at + 1)) {
    const llvm::StringRef after = text.substr(at + word.size(), 1);
    if (after.empty() || (!llvm::isAlnum(after.front()) && after != "_")) return true;
  }
  return false;
}

std::vector<std::vector<std::uint8_t>> firstValuesOfSymbols(const llvm::Module& module) {
  std::vector<std::vector<std::uint8_t>> values;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    const std::optional<unsigned> index = symbolIndexOf(variable);
    if (!index) continue;
    auto image = imageOf(*variable.getInitializer(), module.getDataLayout());
    if (!image)
      throw Refusal("a translated program cannot have '" + sourceNameOf(variable) +
                    "', whose first value holds an address");
    values.resize(std::max<std::size_t>(values.size(), *index + 1));
    values[*index] = std::move(*image);
  }
  return values;
}

}  // namespace

void refuseOnDevice(const llvm::Instruction& place, const llvm::Twine& what) {
  throw Refusal((placeOf(place) + ": error: the translation for this device cannot have " + what).str());
}

std::optional<std::vector<std::uint8_t>> imageOf(const llvm::Constant& value, const llvm::DataLayout& layout) {
  if (value.needsRelocation()) return std::nullopt;
  std::vector<std::uint8_t> image(layout.getTypeAllocSize(value.getType()));
  if (value.isNullValue()) return image;
  for (std::size_t at = 0; at < image.size(); ++at) {
    const auto* byte = llvm::dyn_cast_or_null<llvm::ConstantInt>(llvm::ConstantFoldLoadFromConst(
        const_cast<llvm::Constant*>(&value), llvm::Type::getInt8Ty(value.getContext()), llvm::APInt(64, at), layout));
    if (byte != nullptr) image[at] = byte->getZExtValue();
  }
  return image;
}

std::string preludeFor(const std::string& code, const protocol::TranslateRequest& request) {
  const std::string file = readFile(resourceFolder() / "prelude.in");
  llvm::SmallVector<llvm::StringRef> pieces;
  llvm::StringRef(file).split(pieces, "\n//@ ");
  const llvm::StringRef language = request.isOpenCl ? "opencl" : "hip";
  const llvm::StringRef vendor = request.isNvidia ? "nvidia" : "other";
  std::string prelude;
  // Each piece comes after those that it needs.
  for (const llvm::StringRef piece : llvm::reverse(llvm::drop_begin(pieces))) {
    const auto [heading, body] = piece.split('\n');
    const auto [names, conditions] = heading.split(" for ");
    const auto isNeeded = [&](llvm::StringRef name) {
      return name == "*" || hasWord(code, name) || hasWord(prelude, name);
    };
    const auto holds = [&](llvm::StringRef word) { return word.empty() || word == language || word == vendor; };
    if (llvm::any_of(llvm::split(names, ' '), isNeeded) && llvm::all_of(llvm::split(conditions, ' '), holds))
      prelude.insert(0, body.trim().str() + "\n");
  }
  return prelude;
}

protocol::Reply runTranslateStage(const protocol::TranslateRequest& request, const std::filesystem::path& folder) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = loadModule(folder / "input", context);
  protocol::TranslateReply reply;
  std::string text;
  if (request.symbol.empty()) {
    reply.firstValues = firstValuesOfSymbols(*module);
  } else {
    llvm::Function& kernel = *module->getFunction(request.symbol);
    for (llvm::GlobalVariable& variable : module->globals()) {
      // The host may set it.
      if (!symbolIndexOf(variable)) continue;
      variable.setInitializer(llvm::Constant::getNullValue(variable.getValueType()));
      variable.setExternallyInitialized(true);
    }
    keepOnly(*module, &kernel);
    flattenForDevice(kernel, request);
    text = writeKernel(kernel, request, reply);
    text.insert(0, preludeFor(text, request));
  }
  writeFile(folder / "output", text);
  return {.dependencies = {resourceFolder() / "prelude.in"}, .result = reply};
}

}  // namespace heddle::compiler
