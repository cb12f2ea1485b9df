#include "ptx/debug_info.hpp"

#include <llvm/Support/Regex.h>

#include <llvm/IR/DebugInfo.h>
#include "common/ir_tools.hpp"
#include "ptx/variables.hpp"

namespace heddle::compiler::ptx {
namespace {

/// A finding inside one of these shows the line of the call, as it does in Heddle's own headers.
bool isToolkitHeader(llvm::StringRef path) {
  static const llvm::Regex pattern("/(targets/[^/]+|cuda[^/]*)/(bin/\\.\\./)?include/");
  return pattern.match(path);
}

}  // namespace

DebugInfo::DebugInfo(llvm::Module& module, const std::string& path, const std::map<unsigned, std::string>& files)
    : builder_(module),
      ptx_(builder_.createFile(path, ".")),
      unit_(builder_.createCompileUnit(llvm::dwarf::DW_LANG_C, ptx_, "heddle", true, "", 0)) {
  module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  for (const auto& [number, name] : files) files_[number] = builder_.createFile(name, ".");
}

/// PTX's bits have no type, and compilers declare every array as bytes.
llvm::DIType* DebugInfo::typeOf(const Variable& variable) {
  const Type type = scalarOf(variable);
  if (type.kind == Type::Kind::Bits || type.kind > Type::Kind::Float || type.lanes > 1)
    return builder_.createUnspecifiedType("." + variable.type);
  const unsigned encoding = type.isReal()
                                ? llvm::dwarf::DW_ATE_float
                                : (type.isSigned() ? llvm::dwarf::DW_ATE_signed : llvm::dwarf::DW_ATE_unsigned);
  llvm::DIType* scalar = builder_.createBasicType("." + variable.type, type.bits, encoding);
  if (!variable.isArray) return scalar;
  return builder_.createArrayType(
      variable.count * type.bits, 0, scalar,
      builder_.getOrCreateArray(builder_.getOrCreateSubrange(0, static_cast<std::int64_t>(variable.count))));
}

void DebugInfo::describe(llvm::GlobalVariable& made, const Variable& variable) {
  if (made.isDeclaration() || made.isConstant()) return;
  const std::string full = sourceNameOf(made);
  made.addDebugInfo(builder_.createGlobalVariableExpression(unit_, full.substr(full.rfind(':') + 1), made.getName(),
                                                            ptx_, variable.line, typeOf(variable),
                                                            made.hasLocalLinkage()));
}

void DebugInfo::describe(llvm::AllocaInst& made, const Variable& variable) {
  const unsigned line = function_->getLine();
  builder_.insertDeclare(
      &made, builder_.createAutoVariable(function_, variable.name, function_->getFile(), line, typeOf(variable)),
      builder_.createExpression(), placeIn(function_->getFile(), line, 0, nullptr), made.getParent());
}

llvm::DISubprogram* DebugInfo::addFunction(llvm::StringRef name, llvm::DIFile* file, unsigned line) {
  return builder_.createFunction(file, name, "", file, line,
                                 builder_.createSubroutineType(builder_.getOrCreateTypeArray({})), line,
                                 llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
}

void DebugInfo::enter(llvm::Function& made, const Function& function) {
  const auto first = llvm::find_if(function.body, [&](const Statement& statement) {
    return std::holds_alternative<Location>(statement) && files_.contains(std::get<Location>(statement).place[0]);
  });
  const Location* start = first != function.body.end() ? &std::get<Location>(*first) : nullptr;
  function_ = start != nullptr ? addFunction(sourceNameOf(made), files_.at(start->place[0]), start->place[1])
                               : addFunction(sourceNameOf(made), ptx_, function.line);
  made.setSubprogram(function_);
  current_ = nullptr;
  latest_.clear();
}

void DebugInfo::leave(llvm::Function& made) {
  if (isToolkitHeader(function_->getFilename()) && !annotated(*made.getParent(), "kernel").contains(&made))
    llvm::stripDebugInfo(made);
}

/// Line tables keep a file only for each function, so a place in another file is that of an inlined one. If nothing
/// says where it was called, that line is 0.
llvm::DILocation* DebugInfo::placeIn(llvm::DIFile* file, unsigned line, unsigned column, llvm::DILocation* caller) {
  llvm::LLVMContext& context = file->getContext();
  if (caller == nullptr && file == function_->getFile()) return llvm::DILocation::get(context, line, column, function_);
  if (!inlined_.contains(file)) inlined_[file] = addFunction("inlined", file, 0);
  return llvm::DILocation::get(context, line, column, inlined_.at(file),
                               caller != nullptr ? caller : llvm::DILocation::get(context, 0, 0, function_));
}

llvm::DILocation* DebugInfo::inPtx(unsigned line) { return placeIn(ptx_, line, 1, nullptr); }

void DebugInfo::moveTo(const Location& location) {
  const auto [number, line, column] = location.place;
  if (line == 0 || !files_.contains(number)) return;
  llvm::DIFile* file = files_.at(number);
  llvm::DILocation* caller = nullptr;
  if (location.inlinedAt) {
    if (!latest_.contains(*location.inlinedAt)) moveTo({*location.inlinedAt});
    if (latest_.contains(*location.inlinedAt)) caller = latest_.at(*location.inlinedAt);
  }
  current_ = caller != nullptr && isToolkitHeader(file->getFilename()) ? caller : placeIn(file, line, column, caller);
  latest_[location.place] = current_;
}

}  // namespace heddle::compiler::ptx
