// Joins separately compiled sources, as clLinkProgram and nvcc's -rdc do.

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/Regex.h>

#include "front/passes.hpp"
#include "stages.hpp"

namespace heddle::compiler {
namespace {

/// Clang gives a `static` kernel or variable outside linkage, so only its mangled name tells. A template's variable is
/// one for all units.
bool isStatic(const llvm::GlobalObject& object) {
  static const llvm::Regex ownToFile("ZL[0-9]|N[[:alnum:]_]+L[0-9]|_GLOBAL__N_");
  return ownToFile.match(object.getName()) && (llvm::isa<llvm::Function>(object) || !object.isWeakForLinker());
}

}  // namespace

std::unique_ptr<llvm::Module> linkUnit(std::unique_ptr<llvm::Module> whole, std::unique_ptr<llvm::Module> unit,
                                       std::size_t number) {
  for (llvm::GlobalObject& object : unit->global_objects()) {
    if (object.isDeclaration() || !isStatic(object)) continue;
    if (whole->getNamedValue(object.getName()) != nullptr)
      object.setName(object.getName() + ".unit" + llvm::Twine(number));
    object.setComdat(nullptr);
    // The linker drops what is local and has no use but in metadata, as a kernel has.
    if (llvm::isa<llvm::Function>(object) && object.use_empty()) object.setLinkage(llvm::GlobalValue::ExternalLinkage);
  }
  std::string log;
  whole->getContext().setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* problem, void* text) {
        llvm::raw_string_ostream stream(*static_cast<std::string*>(text));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        problem->print(printer);
      },
      &log);
  const bool failed = llvm::Linker::linkModules(*whole, std::move(unit));
  whole->getContext().setDiagnosticHandlerCallBack(nullptr);
  if (failed) throw Refusal("the sources do not link: " + log);
  return whole;
}

}  // namespace heddle::compiler
