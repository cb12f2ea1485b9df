#pragma once

#include <llvm/IR/DIBuilder.h>

#include "ptx/module_parser.hpp"

namespace heddle::compiler::ptx {

/// A module's lines and names. An instruction has the place of the last `.loc`, or else its own line in the PTX.
class DebugInfo {
 public:
  DebugInfo(llvm::Module& module, const std::string& path, const std::map<unsigned, std::string>& files);

  void describe(llvm::GlobalVariable& made, const Variable& variable);
  void describe(llvm::AllocaInst& made, const Variable& variable);

  /// The calls below are about this function.
  void enter(llvm::Function& made, const Function& function);
  void moveTo(const Location& location);
  llvm::DILocation* placeOf(unsigned lineOfPtx) { return current_ != nullptr ? current_ : inPtx(lineOfPtx); }
  llvm::DILocation* inPtx(unsigned line);

  /// One of the toolkit's own functions loses its lines, and so has those of its callers.
  void leave(llvm::Function& made);

  void finish() { builder_.finalize(); }

 private:
  llvm::DILocation* placeIn(llvm::DIFile* file, unsigned line, unsigned column, llvm::DILocation* caller);
  llvm::DIType* typeOf(const Variable& variable);
  llvm::DISubprogram* addFunction(llvm::StringRef name, llvm::DIFile* file, unsigned line);

  llvm::DIBuilder builder_;
  llvm::DIFile* ptx_;
  llvm::DICompileUnit* unit_;
  std::map<unsigned, llvm::DIFile*> files_;
  std::map<llvm::DIFile*, llvm::DISubprogram*> inlined_;  // One stands for all the inlined functions of its file.

  llvm::DISubprogram* function_ = nullptr;
  llvm::DILocation* current_ = nullptr;
  std::map<Location::Place, llvm::DILocation*> latest_;
};

}  // namespace heddle::compiler::ptx
