// Products of matrices by a warp or a warpgroup, and the moves of their fragments.

#include "ptx/matrices.hpp"

#include <llvm/Support/Regex.h>

#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "ptx/reals.hpp"

namespace heddle::compiler::ptx {
namespace {

using abi::Element;
using abi::MatrixKind;
using abi::MatrixOperand;
using abi::MatrixOperation;

abi::MatrixUnit unitOf(unsigned architecture) {
  using enum abi::MatrixUnit;
  if (architecture >= 90) return architecture >= 120 ? Rtx50 : Hopper;
  if (architecture >= 80) return architecture == 89 ? Ada : Ampere;
  return architecture >= 75 ? Turing : Volta;
}

bool isFp8(Element element) { return element == Element::E4M3 || element == Element::E5M2; }

bool typesAgree(const MatrixOperation& operation) {
  const Element a = operation.a;
  const Element b = operation.b;
  if (a != b && !(isFp8(a) && isFp8(b)) && !(isInteger(a) && isInteger(b) && bitsOf(a) == bitsOf(b))) return false;
  return llvm::all_of(std::array<Element, 2>{operation.c, operation.d}, [&](Element sum) {
    if (isInteger(a)) return sum == Element::S32 && a != Element::S32;
    if (a == Element::F64) return sum == Element::F64;
    return a != Element::F32 && (sum == Element::F32 || (sum == Element::F16 && (a == Element::F16 || isFp8(a))));
  });
}

/// The first architecture whose `mma` has this shape for these elements, or 0.
unsigned firstWithShape(const MatrixOperation& operation) {
  const unsigned depth = operation.k * bitsOf(operation.a);  // In bits.
  if (operation.n != 8 || (operation.m != 8 && operation.m != 16)) return 0;
  if (operation.m == 8) {
    if (isInteger(operation.a)) return depth == 128 ? 75 : 0;
    return operation.k != 4 ? 0 : (operation.a == Element::F16 ? 70 : (operation.a == Element::F64 ? 80 : 0));
  }
  if (operation.a == Element::F64) return llvm::is_contained({256U, 512U, 1024U}, depth) ? 90 : 0;
  if (depth != 128 && depth != 256) return 0;
  return isFp8(operation.a) ? 89 : (operation.a == Element::F16 && depth == 128 ? 75 : 80);
}

void multiplyInWarp(Emitter& e) {
  MatrixOperation operation = beginOperation(e, MatrixKind::Mma);
  operation.transposesA = e.choose({"row", "col"});
  operation.transposesB = e.choose({"col", "row"});
  operation.d = takeElement(e);
  operation.a = takeElement(e);
  operation.b = takeElement(e);
  operation.c = takeElement(e);
  const bool isOfQuadPairs = operation.a == Element::F16 && operation.m == 8;
  if (isOfQuadPairs) operation.blocks = 4;
  e.require(firstWithShape(operation) != 0);
  e.require(isOfQuadPairs || (operation.transposesA == 0 && operation.transposesB == 0 && operation.c == operation.d));
  e.requireArchitecture(firstWithShape(operation));
  finishProduct(e, operation);
  multiplyFragments(e, operation);
}

/// The product is made at once. The checks keep its results and its operands in use until its wait.
void multiplyInWarpGroup(Emitter& e) {
  auto& builder = e.builder;
  e.requireArchitecture(90, 90);
  MatrixOperation operation = beginOperation(e, MatrixKind::WarpGroup);
  operation.c = operation.d = takeElement(e);
  operation.a = takeElement(e);
  operation.b = takeElement(e);
  const unsigned bits = bitsOf(operation.a);
  e.require(operation.m == 64 && operation.n % 8 == 0 && operation.k * bits == 256 && bits != 4 && bits != 64);
  finishProduct(e, operation);
  operation.isShared = e.operand(1).kind != Operand::Kind::Vector;

  std::size_t next = 4;
  const auto takeFlag = [&](std::uint64_t off, std::uint64_t on) {
    const std::uint64_t value = e.constant(next++);
    e.require(value == off || value == on);
    return value == on;
  };
  if (!isInteger(operation.a)) {
    operation.negates = takeFlag(1, -1);
    operation.negates ^= takeFlag(1, -1);
  }
  if (bits == 16 && operation.isShared != 0) operation.transposesA = takeFlag(0, 1);
  if (bits == 16) operation.transposesB = takeFlag(0, 1);

  Words words = readFragment(e, 0, operation.c, operation.wordsOf(MatrixOperand::C));
  Value* adds = e.predicate(3);
  for (Value*& word : words) {
    if (adds != builder.getTrue()) word = builder.CreateSelect(adds, word, builder.getInt32(0));
  }
  words.append(operation.isShared != 0 ? toWords(builder, e.read(1, b64))
                                       : readFragment(e, 1, operation.a, operation.wordsOf(MatrixOperand::A)));
  words.append(toWords(builder, e.read(2, b64)));
  writeFragment(e, 0, operation.d, emitMatrixOperation(builder, operation, words));
}

void stepInWarpGroup(Emitter& e) {
  e.requireArchitecture(90, 90);
  convergeWarp(e);
  if (e.name() == "wgmma.wait_group") return hint(e, __HEDDLE_WAIT_FOR_PRODUCTS, e.builder.getInt64(e.constant(0)));
  hint(e, e.name() == "wgmma.fence" ? __HEDDLE_FENCE_PRODUCTS : __HEDDLE_COMMIT_PRODUCTS, e.builder.getInt64(0));
}

/// The emulator's threads have any number of registers.
void setRegisterCount(Emitter& e) {
  e.requireArchitecture(90);
  e.choose({"inc", "dec"});
  e.takeType();
  if (const std::uint64_t count = e.constant(0); count < 24 || count > 256 || count % 8 != 0)
    throw Invalid("the count of 'setmaxnreg' must be a multiple of 8 from 24 to 256");
  convergeWarp(e);
}

MatrixOperation beginMove(Emitter& e, MatrixKind kind) {
  e.requireArchitecture(kind == MatrixKind::StoreRows ? 90 : 75);
  MatrixOperation operation = beginOperation(e, kind);
  e.require(operation.m == 8 && operation.n == 8 && operation.k == 0);
  e.takeType();
  operation.k = 8;
  operation.transposesA = e.take("trans");
  if (kind != MatrixKind::Transpose) operation.blocks = 1U << e.choose({"x1", "x2", "x4"});
  return operation;
}

/// Each of the first lanes names a row of 16 bytes, and the checks take the access for that lane's.
void accessOwnRow(Emitter& e, const MatrixOperation& operation, std::size_t index,
                  llvm::function_ref<void(Value*)> access) {
  const Space space = e.takeSpace();
  e.require(space == Space::Shared || space == Space::Generic);
  Value* namesRow = operation.blocks == 4
                        ? e.builder.getTrue()
                        : e.builder.CreateICmpULT(laneNumber(e), e.builder.getInt32(8 * operation.blocks));
  e.when(namesRow, [&] { access(e.address(index, space)); });
}

void loadMatrices(Emitter& e) {
  auto& builder = e.builder;
  const MatrixOperation operation = beginMove(e, MatrixKind::LoadRows);
  llvm::Type* type = llvm::FixedVectorType::get(builder.getInt32Ty(), 4);
  Value* row = addVariable(*builder.GetInsertBlock()->getParent(), type);
  builder.CreateStore(llvm::Constant::getNullValue(type), row);
  accessOwnRow(e, operation, 1, [&](Value* from) {
    llvm::LoadInst* load = builder.CreateAlignedLoad(type, from, llvm::Align(16));
    load->setMetadata(matrixRowMark, llvm::MDNode::get(load->getContext(), {}));
    builder.CreateStore(load, row);
  });
  writeFragment(e, 0, operation.d,
                emitMatrixOperation(builder, operation, toWords(builder, builder.CreateLoad(type, row))));
}

void storeMatrices(Emitter& e) {
  auto& builder = e.builder;
  const MatrixOperation operation = beginMove(e, MatrixKind::StoreRows);
  Value* row =
      fromWords(builder, emitMatrixOperation(builder, operation, readFragment(e, 1, operation.a, operation.blocks)),
                llvm::FixedVectorType::get(builder.getInt32Ty(), 4));
  accessOwnRow(e, operation, 0, [&](Value* to) { builder.CreateAlignedStore(row, to, llvm::Align(16)); });
}

void transposeMatrix(Emitter& e) {
  const MatrixOperation operation = beginMove(e, MatrixKind::Transpose);
  e.require(operation.transposesA != 0);
  writeFragment(e, 0, operation.d, emitMatrixOperation(e.builder, operation, readFragment(e, 1, operation.a, 1)));
}

llvm::SmallVector<Operand, 4> registersOf(Emitter& e, std::size_t index, Element element, unsigned words) {
  llvm::SmallVector<Operand, 4> registers = e.elements(index);
  const unsigned wanted = element == Element::F64 ? words / 2 : words;
  if (registers.size() != wanted) {
    throw Invalid("operand " + std::to_string(index + 1) + " of the PTX instruction '" + e.opcode() + "' needs " +
                  std::to_string(wanted) + " registers");
  }
  return registers;
}

void takeAligned(Emitter& e) {
  requireWarps(e);
  e.choose({"sync"});
  e.choose({"aligned"});
}

}  // namespace

MatrixOperation beginOperation(Emitter& e, MatrixKind kind) {
  static const llvm::Regex pattern("^m(8|16|32|64)n([1-9][0-9]?[0-9]?)(k(4|8|16|32|64|128|256))?$");
  takeAligned(e);
  e.require(e.takeAny({"sp", "sp::ordered_metadata"}).empty());
  llvm::SmallVector<llvm::StringRef> parts;
  e.require(!e.takeIf([&](llvm::StringRef modifier) { return pattern.match(modifier, &parts); }).empty());
  const auto number = [&](unsigned part) { return parts[part].empty() ? 0 : std::stoul(parts[part].str()); };
  e.require(number(2) <= 256);
  return MatrixOperation{.kind = kind,
                         .unit = unitOf(e.setting.architecture),
                         .m = number(1),
                         .n = number(2),
                         .k = number(4),
                         .blocks = 1};
}

Element takeElement(Emitter& e) {
  // These are in the order of `Element`.
  return static_cast<Element>(
      e.choose({"f16", "bf16", "tf32", "f32", "f64", "e4m3", "e5m2", "", "", "s32", "s8", "u8", "s4", "u4", "b1"}));
}

void finishProduct(Emitter& e, MatrixOperation& operation) {
  e.require(typesAgree(operation));
  if (operation.a == Element::B1) {
    operation.xors = e.choose({"and", "xor"});
    e.choose({"popc"});
  } else if (isInteger(operation.a)) {
    operation.saturates = e.take("satfinite");
  } else if (operation.a == Element::F64) {
    operation.rounding = takeRounding(e).value_or(__HEDDLE_TO_NEAREST);
  }
}

Words readFragment(Emitter& e, std::size_t index, Element element, unsigned words) {
  const Type type = element == Element::F64 ? f64 : (element == Element::F32 ? f32 : b32);
  Words all;
  for (const Operand& source : registersOf(e, index, element, words))
    all.append(toWords(e.builder, e.read(source, type)));
  return all;
}

void writeFragment(Emitter& e, std::size_t index, Element element, llvm::ArrayRef<Value*> words) {
  const std::size_t each = element == Element::F64 ? 2 : 1;
  const auto targets = registersOf(e, index, element, words.size());
  for (const auto& [number, target] : llvm::enumerate(targets))
    e.write(target, fromWords(e.builder, words.slice(number * each, each), e.builder.getIntNTy(32 * each)));
}

void multiplyFragments(Emitter& e, const MatrixOperation& operation) {
  Words words;
  for (const MatrixOperand operand : {MatrixOperand::C, MatrixOperand::A, MatrixOperand::B})
    words.append(
        readFragment(e, 1 + static_cast<unsigned>(operand), operation.elementOf(operand), operation.wordsOf(operand)));
  writeFragment(e, 0, operation.d, emitMatrixOperation(e.builder, operation, words));
}

void convergeWarp(Emitter& e) {
  takeAligned(e);
  emitMatrixOperation(e.builder, MatrixOperation{.kind = MatrixKind::Converge}, {});
}

llvm::ArrayRef<Row> matrixRows() {
  constexpr llvm::StringLiteral elements = "f16 bf16 tf32 f32 f64 e4m3 e5m2 s32 s8 u8 s4 u4";
  static constexpr auto rows = std::to_array<Row>({
      {"mma", elements, multiplyInWarp},
      {"wgmma.mma_async", elements, multiplyInWarpGroup},
      {"wgmma.fence", "", stepInWarpGroup},
      {"wgmma.commit_group", "", stepInWarpGroup},
      {"wgmma.wait_group", "", stepInWarpGroup},
      {"setmaxnreg", "u32", setRegisterCount},
      {"ldmatrix", "b16", loadMatrices},
      {"stmatrix", "b16", storeMatrices},
      {"movmatrix", "b16", transposeMatrix},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
