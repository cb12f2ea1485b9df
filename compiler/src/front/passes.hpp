#pragma once

// The steps from Clang's output to the normal form.

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include <string>

#include <set>
#include "common/pass_manager.hpp"
#include "compiler_protocol.hpp"
#include "ptx/passes.hpp"

namespace heddle::compiler {

/// From OpenCL C, CUDA or HIP to the normal form, by the functions below.
Passes deviceCodePasses(const llvm::Module& library, bool isOpenCl, bool computesAsNvidia, const InstructionSet& set);

/// Adds the unit with this number to those before it.
std::unique_ptr<llvm::Module> linkUnit(std::unique_ptr<llvm::Module> whole, std::unique_ptr<llvm::Module> unit,
                                       std::size_t number);

void flushDenormals(llvm::Module& module);

/// Keeps the inliner from hiding that an array is a struct's first member.
void joinMemberSteps(llvm::Module& module);

/// Inlines each helper that is passed a function by name, so that its call of that function is direct.
void inlineFunctionArguments(llvm::Module& module);

/// Gives conversions to integers, and atomic additions of floats, the results that they have on NVIDIA's GPUs.
void markNvidiaArithmetic(llvm::Module& module);

/// Makes `p[i].x = 1` store one lane. Clang loads and stores the whole vector, which would undo what another group has
/// just stored to `p[i].y`.
void narrowVectorAccesses(llvm::Module& module);

/// Clang copies `float* tiles[] = {a, b}` from a constant, but each group has local arrays of its own.
void spellOutLocalAddresses(llvm::Module& module);
bool holdsLocalAddress(const llvm::GlobalVariable& variable);

/// Gives a body to each OpenCL built-in that the module calls. An unknown one stays a declaration.
void defineOpenClBuiltins(llvm::Module& module, const llvm::Module& library);

/// Computes on `half` in `float`, through the library's conversions, so that no result depends on the CPU.
void lowerHalfArithmetic(llvm::Module& module);

/// "sampler_t", "image2d_t" or one of its kin; empty for a parameter of any other type.
llvm::StringRef openClObjectOf(const llvm::Argument& parameter);

/// Lowers a check of a texel's coordinate, or Clang's call that makes a sampler from its bits.
void lowerImageHelper(llvm::CallInst& call);

/// Returns the function that replaces the kernel, or the kernel itself if it takes no image and no sampler.
llvm::Function& passImagesAsBuffers(llvm::Function& kernel);

/// A call that cannot be lowered stays, with an objection.
void lowerAmdMatrices(llvm::Module& module, const InstructionSet& set);

/// Turns the C library's maths, printf and assert, and the atomics of Heddle's CUDA headers, into the normal form's.
void lowerCLibrary(llvm::Module& module, const llvm::Module& library);

/// Inlines the functions of Heddle's headers and the standard ones, so that findings and gdb show the line of the call.
void inlineBuiltIns(llvm::Module& module);

/// The built-ins that the kernel may call whose last bits the languages leave open. Ask both before and after the
/// built-ins are lowered, since some calls are recognisable only then.
std::set<std::string> approximationsOf(llvm::Function& kernel);

/// Fills in a kernel's symbol, its static local memory, and what its `Grid` assumes.
void describeCode(llvm::Function& function, protocol::Kernel& kernel);
void dropAssumptions(llvm::Module& module);
std::uint64_t bytesOf(const llvm::GlobalObject& variable);

struct RefusalRules {
  const llvm::Module& library;
  const std::string& errorsSetAside;
  bool isCpp = false;  ///< Its variables and its function pointers are the host's.
};

/// If the function reaches something that the emulator cannot run, sets the refusal of its kernel.
void findRefusal(llvm::Function& function, const RefusalRules& rules, protocol::Kernel& kernel);

/// Whether the source makes it `static`, or an instance of a template for something that is.
bool isOwnToItsFile(const llvm::GlobalObject& object);

/// Reads a kernel's parameters, or a variable's type, from the debug information.
std::vector<protocol::Variable> describeParameters(const llvm::Function& kernel);
protocol::Variable describeSymbol(const llvm::GlobalVariable& variable);

struct CppParameter {
  protocol::Variable variable;
  std::uint64_t bytes;  ///< Of the C++ object.
  bool isContext;
  bool isReference;
  std::string objection;  ///< A diagnostic, if a device cannot take it.

  /// The functions that begin and end a `Reduce` with an operator or a type of the user's own.
  const llvm::DISubprogram* start = nullptr;
  const llvm::DISubprogram* finish = nullptr;
};

/// `isCaptures` says that it is a lambda's `this`.
CppParameter describeCppParameter(const llvm::DILocalVariable& parameter, bool isCaptures);

}  // namespace heddle::compiler
