// `heddle_add_kernels` puts this before the compile commands of a target. A marked file goes to Clang once, as far as
// IR; its kernels' normal form is put into that IR as data; and the whole is compiled on to the object that was asked
// for. Host and kernels thus agree on every layout, and on which lambda is which.

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#include <unistd.h>

#include "common/ir_tools.hpp"
#include "common/tools.hpp"
#include "cpp/passes.hpp"
#include "front/clang.hpp"
#include "pipeline/precompiled_api.hpp"
#include "pipeline/stages.hpp"

namespace heddle::compiler {
namespace {

using Words = std::vector<std::string>;

struct CompileCommand {
  Words options;
  Words preprocessing;  ///< The source, and the options that only it needs.
  std::string source;
  std::string object;
  bool hasPrefix = false;  ///< A header comes before the source.
  bool wantsDebugInfo = false;
};

CompileCommand parseCommand(llvm::ArrayRef<char*> words) {
  // Drop the options for instrumentation, which would get into the kernels, and those whose effect differs between
  // Clang and the host's compiler: -Werror and link-time optimisation.
  static const llvm::Regex dropped(
      "^-(c|Werror|f(no-)?(sanitize.*|lto.*|fat-lto-objects)|-coverage|fprofile-.*|ftest-coverage|finstrument-"
      "functions)$");
  CompileCommand command;
  words = words.drop_until([](llvm::StringRef word) { return word.starts_with('-'); });
  for (std::size_t i = 0; i < words.size(); ++i) {
    const llvm::StringRef word = words[i];
    const bool hasValue = i + 1 < words.size();
    if (word == "-o" && hasValue) {
      command.object = words[++i];
    } else if (llvm::is_contained({"-c", "-x", "-MF", "-MT", "-MQ", "-include"}, word) && hasValue) {
      command.preprocessing.insert(command.preprocessing.end(), {word.str(), words[++i]});
      if (word == "-c") command.source = words[i];
      command.hasPrefix = command.hasPrefix || word == "-include";
    } else if (word.starts_with("-M")) {
      command.preprocessing.push_back(word.str());
    } else if (!dropped.match(word)) {
      command.options.push_back(word.str());
      if (word.starts_with("-g")) command.wantsDebugInfo = word != "-g0";
    }
  }
  return command;
}

ToolResult tryClang(const Words& options, const Words& rest, const std::filesystem::path& folder) {
  Words words{clangInstallation().program()};
  llvm::append_range(words, options);
  llvm::append_range(words, clangInstallation().includeOptions());
  words.insert(words.end(), {"-Wno-unknown-warning-option", "-Wno-unused-command-line-argument",
                             "-Wno-ignored-optimization-argument"});
  llvm::append_range(words, rest);
  return runTool(words, folder);
}

/// Removes the options that only the host's compiler knows, by trying each on Clang's driver. Returns whether any went.
bool dropForeignOptions(Words& options, const std::filesystem::path& folder) {
  const auto isTaken = [&](const Words& some) {
    return tryClang(some, {"-###", "-c", "-x", "c++", "/dev/null"}, folder).succeeded;
  };
  if (isTaken(options)) return false;
  Words kept;
  for (const auto& [i, word] : llvm::enumerate(options)) {
    const bool isValue =
        !word.starts_with('-') || (i > 0 && (options[i - 1].starts_with("-X") || options[i - 1] == "-mllvm"));
    // "-DVALUE" serves as the value of an option that takes one, and is harmless after any other.
    if (isValue || isTaken({word, "-DVALUE"})) kept.push_back(word);
  }
  return std::exchange(options, kept).size() != kept.size();
}

void runClang(Words& options, const Words& rest, const std::filesystem::path& folder) {
  ToolResult result = tryClang(options, rest, folder);
  if (!result.succeeded && dropForeignOptions(options, folder)) result = tryClang(options, rest, folder);
  if (!result.succeeded) throw Refusal(result.log);
  llvm::errs() << result.log;
}

std::string serializeKernels(const llvm::Module& host) {
  const std::unique_ptr<llvm::Module> module = llvm::CloneModule(host);
  const protocol::FrontReply description = normalizeCpp(*module, findCppKernels(*module), "");
  std::string refusals;
  for (const protocol::Kernel& kernel : description.kernels) {
    if (!kernel.refusal.empty() && refusals.find(kernel.refusal) == std::string::npos)
      refusals += kernel.refusal + "\n";
  }
  if (!refusals.empty()) throw Refusal(refusals);
  return protocol::encode(protocol::EmbeddedKernels{HEDDLE_VERSION, description, bitcodeOf(*module)});
}

/// Adds a function that calls the library's `callee` with these arguments.
llvm::Function* addCaller(llvm::Module& module, llvm::StringRef callee, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::IRBuilder<> builder(module.getContext());
  auto* caller = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), false),
                                        llvm::GlobalValue::InternalLinkage, callee + ".call", module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", caller));
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  builder.CreateCall(module.getOrInsertFunction(callee, llvm::FunctionType::get(builder.getVoidTy(), types, false)),
                     arguments);
  builder.CreateRetVoid();
  return caller;
}

void embedKernels(llvm::Module& host) {
  llvm::SmallVector<llvm::Constant*> keys;
  for (const CppSource& source : findCppKernels(host)) keys.push_back(source.key);
  if (keys.empty()) return;
  const std::string bytes = serializeKernels(host);

  llvm::IRBuilder<> builder(host.getContext());
  const auto addData = [&](llvm::Constant* value) {
    return new llvm::GlobalVariable(host, value->getType(), true, llvm::GlobalValue::PrivateLinkage, value);
  };
  llvm::Value* embedded = addData(llvm::ConstantDataArray::getString(host.getContext(), bytes, false));
  llvm::Value* table = addData(llvm::ConstantArray::get(llvm::ArrayType::get(builder.getPtrTy(), keys.size()), keys));
  // Register the kernels before any static constructor runs, since one may record a graph.
  constexpr int priority = 101;
  llvm::appendToGlobalCtors(host,
                            addCaller(host, "heddleRegisterKernels",
                                      {embedded, builder.getInt64(bytes.size()), table, builder.getInt64(keys.size())}),
                            priority);
  llvm::appendToGlobalDtors(host, addCaller(host, "heddleUnregisterKernels", embedded), priority);
}

void compileWithKernels(CompileCommand& command, const std::filesystem::path& folder) {
  const std::string bitcode = folder / "file.bc";
  for (const llvm::StringRef word : llvm::split(unoptimisedIrOptions, ' ')) command.preprocessing.push_back(word.str());
  command.preprocessing.insert(command.preprocessing.end(), {"-o", bitcode});
  Words forHeaders = command.options;
  for (const llvm::StringRef word : llvm::split(unoptimisedIrOptions, ' ')) {
    if (word.starts_with("-f")) forHeaders.push_back(word.str());
  }
  PrecompiledApi headers(forHeaders, command.hasPrefix ? "" : command.source, folder);
  try {
    Words faster = headers.options();
    llvm::append_range(faster, command.preprocessing);
    runClang(command.options, faster, folder);
  } catch (const Refusal& refusal) {
    if (!headers.discardIfStale(refusal.what())) throw;
    runClang(command.options, command.preprocessing, folder);
  }

  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> host = loadModule(bitcode, context);
  embedKernels(*host);
  if (!command.wantsDebugInfo) llvm::StripDebugInfo(*host);
  writeFile(bitcode, bitcodeOf(*host));
  runClang(command.options, {"-c", bitcode, "-o", command.object}, folder);
}

}  // namespace

int launchCompiler(llvm::ArrayRef<char*> words) {
  if (!llvm::is_contained(words, llvm::StringRef("-DHEDDLE_WITH_KERNELS"))) {
    // The list is main's own, which ends in a null pointer.
    execvp(words.front(), words.data());
    throw std::system_error(errno, std::generic_category(), words.front());
  }
  CompileCommand command = parseCommand(words);
  const std::filesystem::path folder = command.object + ".heddle";
  std::filesystem::create_directories(folder);
  const auto cleanUp = llvm::make_scope_exit([&] { std::filesystem::remove_all(folder); });
  compileWithKernels(command, folder);
  return 0;
}

}  // namespace heddle::compiler
