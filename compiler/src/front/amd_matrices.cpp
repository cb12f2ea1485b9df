// Lowers AMD's built-ins `mfma` and `wmma`, whose names give their shapes and types.

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Regex.h>

#include "common/ir_tools.hpp"
#include "common/matrix_call.hpp"
#include "front/passes.hpp"

namespace heddle::compiler {
namespace {

using abi::Element;
using abi::MatrixOperation;
using abi::MatrixUnit;

struct Unfit {
  std::string reason;
};

Element elementNamed(llvm::StringRef name, MatrixUnit unit) {
  const bool isFnuz = unit == MatrixUnit::Cdna3;
  return llvm::StringSwitch<Element>(name)
      .Case("f16", Element::F16)
      .Case("bf16", Element::BF16)
      .Case("xf32", Element::TF32)
      .Case("f32", Element::F32)
      .Case("f64", Element::F64)
      .Case("fp8", isFnuz ? Element::E4M3Fnuz : Element::E4M3)
      .Case("bf8", isFnuz ? Element::E5M2Fnuz : Element::E5M2)
      .Cases("i8", "iu8", Element::S8)
      .Case("iu4", Element::S4)
      .Default(Element::S32);
}

std::optional<MatrixUnit> unitIn(llvm::StringRef architecture) {
  if (architecture == "gfx90a" || architecture == "gfx908") return MatrixUnit::Cdna2;
  if (architecture.starts_with("gfx94")) return MatrixUnit::Cdna3;
  if (architecture.starts_with("gfx11")) return MatrixUnit::Rdna3;
  return architecture.starts_with("gfx120") ? std::optional(MatrixUnit::Rdna4) : std::nullopt;
}

class BuiltInProduct {
 public:
  /// `parts` are those of the pattern in `lowerAmdMatrices`.
  BuiltInProduct(llvm::CallInst& call, llvm::ArrayRef<llvm::StringRef> parts, const InstructionSet& set)
      : call_(call), builder_(&call) {
    const bool isMfma = parts[1] == "mfma";
    const llvm::StringRef suffix = parts[9];
    const std::optional<MatrixUnit> unit = unitIn(set.architecture);
    const auto number = [&](unsigned part) { return std::stoul(parts[part].str()); };
    // The names of the forms that CDNA 3 added have an underscore before their type.
    const bool isNew = !parts[6].empty();
    if (isMfma && unit != MatrixUnit::Cdna3 && (isNew || unit != MatrixUnit::Cdna2))
      throw Unfit{isNew ? "--offload-arch=gfx942" : "--offload-arch=gfx90a or gfx942"};
    if (!isMfma && unit != (suffix.ends_with("gfx12") ? MatrixUnit::Rdna4 : MatrixUnit::Rdna3))
      throw Unfit{suffix.ends_with("gfx12") ? "--offload-arch=gfx1200" : "--offload-arch=gfx1100"};
    const Element sum = elementNamed(parts[2], *unit);
    operation_ = MatrixOperation{.kind = isMfma ? abi::MatrixKind::Mfma : abi::MatrixKind::AmdWmma,
                                 .unit = *unit,
                                 .a = elementNamed(parts[7], *unit),
                                 .b = elementNamed(parts[8].empty() ? parts[7] : parts[8].drop_front(), *unit),
                                 .c = sum,
                                 .d = sum,
                                 .m = number(3),
                                 .n = number(4),
                                 .k = number(5),
                                 .blocks = 1,
                                 .hasWideWaves = !suffix.contains("w32")};
    if (operation_.lanes() != set.subGroupSize)
      throw Unfit{"wavefronts of " + std::to_string(operation_.lanes()) + " lanes"};
  }

  llvm::Value* lower() {
    const bool hasSigns = operation_.kind == abi::MatrixKind::AmdWmma && isInteger(operation_.a);
    if (hasSigns && !takeFlag()) operation_.a = operation_.a == Element::S8 ? Element::U8 : Element::U4;
    llvm::Value* a = take();
    if (hasSigns && !takeFlag()) operation_.b = operation_.b == Element::S8 ? Element::U8 : Element::U4;
    llvm::Value* b = take();
    llvm::Value* c = take();
    if (hasSigns) operation_.saturates = takeFlag();
    if (operation_.kind == abi::MatrixKind::Mfma) {
      operation_.blocks = 64 * laneCount(c->getType()) / (operation_.m * operation_.n);
      if (takeFlag() || takeFlag() || takeFlag())
        throw Unfit{"0 for cbsz, abid and blgp, since the emulator has no broadcasts"};
    }
    if (next_ == call_.arg_size()) return multiply(a, b, c);

    // On RDNA 3 a result of 16 bits takes the low or the high half of a register, and the other half stays.
    const unsigned half = takeFlag() ? 1 : 0;
    const unsigned count = laneCount(c->getType()) / 2;
    llvm::Value* sums = multiply(a, b,
                                 buildLanes(builder_, llvm::FixedVectorType::get(c->getType()->getScalarType(), count),
                                            [&](unsigned i) { return laneOf(builder_, c, 2 * i + half); }));
    for (unsigned i = 0; i < count; ++i) c = builder_.CreateInsertElement(c, laneOf(builder_, sums, i), 2 * i + half);
    return c;
  }

 private:
  llvm::Value* take() { return call_.getArgOperand(next_++); }

  bool takeFlag() {
    const auto* flag = llvm::dyn_cast<llvm::ConstantInt>(take());
    if (flag == nullptr) throw Unfit{"constants for its flags"};
    return !flag->isZero();
  }

  llvm::Value* multiply(llvm::Value* a, llvm::Value* b, llvm::Value* c) {
    llvm::SmallVector<llvm::Value*> words;
    for (llvm::Value* operand : {c, a, b}) words.append(toWords(builder_, operand));
    return fromWords(builder_, emitMatrixOperation(builder_, operation_, words), c->getType());
  }

  llvm::CallInst& call_;
  llvm::IRBuilder<> builder_;
  MatrixOperation operation_{};
  unsigned next_ = 0;
};

}  // namespace

void lowerAmdMatrices(llvm::Module& module, const InstructionSet& set) {
  const llvm::Regex pattern(
      "^__builtin_amdgcn_(mfma|wmma)_([a-z0-9]+)_([0-9]+)x([0-9]+)x([0-9]+)(_?)([a-z]+[0-9]+)(_fp8|_bf8)?(.*)$");
  for (llvm::Function& builtIn : module) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (!builtIn.isDeclaration() || !pattern.match(builtIn.getName(), &parts)) continue;
    for (llvm::CallInst* call : callsTo(module, builtIn.getName())) {
      try {
        replaceAndErase(*call, BuiltInProduct(*call, parts, set).lower());
      } catch (const Unfit& unfit) {
        setObjection(*call, "'" + builtIn.getName().str() + "' needs " + unfit.reason);
      }
    }
  }
}

}  // namespace heddle::compiler
