// `wmma`. Each lane loads and stores the elements of its own fragment, so the checks see plain accesses.

#include <map>

#include "ptx/matrices.hpp"

namespace heddle::compiler::ptx {
namespace {

using abi::Element;
using abi::MatrixOperand;
using abi::MatrixOperation;

/// The first architecture whose `wmma` has this shape for such inputs, or 0.
unsigned firstWithTiles(const MatrixOperation& operation, Element input) {
  const auto is = [&](unsigned m, unsigned n, unsigned k) {
    return operation.m == m && operation.n == n && operation.k == k;
  };
  const bool isUsual = is(16, 16, 16) || is(32, 8, 16) || is(8, 32, 16);
  switch (input) {
    case Element::F16: return isUsual ? 70 : 0;
    case Element::BF16: return isUsual ? 80 : 0;
    case Element::S8:
    case Element::U8: return isUsual ? 72 : 0;
    case Element::TF32: return is(16, 16, 8) ? 80 : 0;
    case Element::F64: return is(8, 8, 4) ? 80 : 0;
    case Element::S4:
    case Element::U4:
    case Element::B1: return is(8, 8, 128 / bitsOf(input)) ? 75 : 0;
    default: return 0;
  }
}

void requireTiles(Emitter& e, const MatrixOperation& operation, std::initializer_list<Element> inputs) {
  const auto* const input = llvm::find_if(inputs, [&](Element one) { return firstWithTiles(operation, one) != 0; });
  e.require(input != inputs.end());
  e.requireArchitecture(firstWithTiles(operation, *input));
}

/// An operand's matrix in memory, as lines of neighbouring elements.
class TileInMemory {
 public:
  TileInMemory(Emitter& e, MatrixOperand operand, std::size_t addressIndex) : e_(e), builder_(e.builder) {
    MatrixOperation operation = beginOperation(e, abi::MatrixKind::Wmma);
    element = operation.a = operation.b = operation.c = operation.d = takeElement(e);
    bits_ = bitsOf(element);
    if (operand < MatrixOperand::C || element == Element::F16 || element == Element::F64) {
      requireTiles(e, operation, {element});
    } else {
      e.require(element == Element::F32 || element == Element::S32);
      element == Element::F32 ? requireTiles(e, operation, {Element::F16, Element::TF32})
                              : requireTiles(e, operation, {Element::S8, Element::S4, Element::B1});
    }
    linesRunAlong_ = (e.choose({"row", "col"}) == 0) != (operand == MatrixOperand::B);
    e.require(bits_ >= 8 || linesRunAlong_);
    layout_ = layoutOf(operation, operand);
    words = operation.wordsOf(operand);
    const unsigned along = operand < MatrixOperand::C ? operation.k : operation.n;
    const unsigned length = linesRunAlong_ ? along : (operand == MatrixOperand::B ? operation.n : operation.m);

    Value* start = e.address(addressIndex, e.takeSpace());
    Value* stride = e.operandCount() > 2 ? e.read(2, b32) : builder_.getInt32(length);
    lineBytes_ = builder_.CreateAShr(
        builder_.CreateMul(builder_.CreateSExt(stride, builder_.getInt64Ty()), builder_.getInt64(bits_)), 3);
    Value* address = builder_.CreatePtrToInt(start, builder_.getInt64Ty());
    emitMatrixOperation(builder_,
                        MatrixOperation{.kind = abi::MatrixKind::Address, .k = std::min(16U, length * bits_ / 8)},
                        {e.field(address, 0, 32), e.field(address, 32, 32), e.field(lineBytes_, 0, 32)});
    own_ = builder_.CreatePtrAdd(start, offsetOfLane());
  }

  /// The bits that one access moves: a word, if its elements are neighbours.
  [[nodiscard]] unsigned accessBits() const {
    return bits_ < 32 && inLine(layout_.placeOf(0, 1)).second == 1 ? 32 : bits_;
  }

  /// The type of an access. Floats keep theirs, by which the checks tell a result from padding.
  [[nodiscard]] llvm::Type* accessType() const {
    if (element == Element::F32 || element == Element::F64)
      return element == Element::F32 ? builder_.getFloatTy() : builder_.getDoubleTy();
    return builder_.getIntNTy(accessBits());
  }

  /// The line, and the place in it, of the element at this bit of a lane's fragment, past those of its first.
  [[nodiscard]] std::pair<unsigned, unsigned> placeAt(unsigned bit) const {
    return inLine(layout_.placeOf(0, bit / bits_));
  }

  Value* addressAt(unsigned bit) {
    const auto [line, index] = placeAt(bit);
    return builder_.CreatePtrAdd(own_, builder_.CreateAdd(builder_.CreateMul(lineBytes_, builder_.getInt64(line)),
                                                          builder_.getInt64(index * bits_ / 8)));
  }

  Element element;
  unsigned words;

 private:
  [[nodiscard]] std::pair<unsigned, unsigned> inLine(const abi::MatrixPlace& place) const {
    return linesRunAlong_ ? std::pair(place.across, place.along) : std::pair(place.along, place.across);
  }

  /// In every layout the four lanes of a quad step evenly one way, and the eight quads another.
  Value* offsetOfLane() {
    Value* lane = builder_.CreateZExt(laneNumber(e_), builder_.getInt64Ty());
    const auto steps = [&](Value* count, unsigned firstLane) {
      const auto [lines, elements] = inLine(layout_.placeOf(firstLane, 0));
      return builder_.CreateMul(count, lines != 0 ? builder_.CreateMul(lineBytes_, builder_.getInt64(lines))
                                                  : builder_.getInt64(elements * bits_ / 8));
    };
    Value* inQuad = steps(builder_.CreateAnd(lane, 3), 1);
    return builder_.CreateAdd(inQuad, steps(builder_.CreateLShr(lane, 2), 4));
  }

  Emitter& e_;
  llvm::IRBuilder<>& builder_;
  unsigned bits_;
  bool linesRunAlong_;
  abi::FragmentLayout layout_;
  Value* lineBytes_;
  Value* own_;
};

void loadFragment(Emitter& e) {
  auto& builder = e.builder;
  TileInMemory tile(e, static_cast<MatrixOperand>(e.choose({"a", "b", "c"})), 1);
  const unsigned bits = tile.accessBits();
  std::map<std::pair<unsigned, unsigned>, Value*> loaded;  // A fragment may hold an element several times.
  Words words;
  Words parts;
  for (unsigned bit = 0; bit < 32 * tile.words; bit += bits) {
    Value*& part = loaded[tile.placeAt(bit)];
    if (part == nullptr) {
      part = builder.CreateBitCast(
          builder.CreateAlignedLoad(tile.accessType(), tile.addressAt(bit), llvm::Align(bits / 8)),
          builder.getIntNTy(bits));
    }
    parts.push_back(part);
    if ((bit + bits) % 32 == 0) words.append(toWords(builder, e.pack(std::exchange(parts, {}))));
  }
  writeFragment(e, 0, tile.element, words);
}

void storeFragment(Emitter& e) {
  auto& builder = e.builder;
  TileInMemory tile(e, MatrixOperand::D, 0);
  const unsigned bits = tile.accessBits();
  const Words words = readFragment(e, 1, tile.element, tile.words);
  for (unsigned bit = 0; bit < 32 * tile.words; bit += bits) {
    Value* part =
        bits >= 32
            ? fromWords(builder, llvm::ArrayRef(words).slice(bit / 32, bits / 32), tile.accessType())
            : builder.CreateExtractElement(
                  builder.CreateBitCast(words[bit / 32], llvm::FixedVectorType::get(tile.accessType(), 32 / bits)),
                  bit % 32 / bits);
    builder.CreateAlignedStore(part, tile.addressAt(bit), llvm::Align(bits / 8));
  }
}

void multiplyTiles(Emitter& e) {
  MatrixOperation operation = beginOperation(e, abi::MatrixKind::Wmma);
  // The layouts in memory leave no trace in the fragments.
  e.choose({"row", "col"});
  e.choose({"row", "col"});
  operation.d = takeElement(e);
  operation.c = takeElement(e);
  // The form for halves names only the types of D and of C.
  if (operation.c != Element::F16 && operation.c != Element::F32) {
    operation.a = operation.c;
    operation.b = takeElement(e);
    operation.c = takeElement(e);
  }
  requireTiles(e, operation, {operation.a});
  finishProduct(e, operation);
  multiplyFragments(e, operation);
}

}  // namespace

llvm::ArrayRef<Row> wmmaRows() {
  constexpr llvm::StringLiteral elements = "f16 bf16 tf32 f32 f64 s32 s8 u8 s4 u4";
  static constexpr auto rows = std::to_array<Row>({
      {"wmma.load", elements, loadFragment},
      {"wmma.store.d", elements, storeFragment},
      {"wmma.mma", elements, multiplyTiles},
  });
  return rows;
}

}  // namespace heddle::compiler::ptx
