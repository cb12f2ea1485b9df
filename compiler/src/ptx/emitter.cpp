#include "ptx/emitter.hpp"

#include <llvm/ADT/StringExtras.h>

#include <llvm/Support/Regex.h>
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "common/marks.hpp"
#include "ptx/instructions.hpp"

namespace heddle::compiler::ptx {

using OperandKind = Operand::Kind;

namespace {

Value* sharedWindow(llvm::IRBuilder<>& builder) {
  return builder.CreateSub(callIntrinsic(builder, Intrinsic::LocalMemory, {}),
                           builder.getInt64(__HEDDLE_FIRST_SHARED_ADDRESS));
}

}  // namespace

Setting Setting::of(const InstructionSet& set) {
  Setting setting{.subGroupSize = set.subGroupSize};
  if (llvm::StringRef number = set.architecture; number.consume_front("sm_"))
    number.getAsInteger(10, setting.architecture);
  return setting;
}

void Setting::noteArrivals(const std::vector<Statement>& statements) {
  hasArrivals |= llvm::any_of(statements, [](const Statement& statement) {
    const auto* instruction = std::get_if<Instruction>(&statement);
    return instruction != nullptr && instruction->opcode.starts_with("bar") &&
           llvm::StringRef(instruction->opcode).contains(".arrive");
  });
}

Value* convertBits(llvm::IRBuilder<>& builder, Value* value, llvm::Type* type, bool isSigned) {
  if (value->getType()->isPointerTy() && type->isPointerTy()) return builder.CreateAddrSpaceCast(value, type);
  const auto integerLike = [&](llvm::Type* other) {
    // A variable's initial value is made outside any block, and has no pointer.
    return builder.getIntNTy(other->isPointerTy() ? builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(other)
                                                  : other->getPrimitiveSizeInBits());
  };
  Value* bits = builder.CreateBitOrPointerCast(value, integerLike(value->getType()));
  return builder.CreateBitOrPointerCast(builder.CreateIntCast(bits, integerLike(type), isSigned), type);
}

/// A float literal keeps its bits for an untyped operand of its size, and is otherwise converted.
llvm::ConstantInt* literalOf(llvm::IRBuilder<>& builder, const Operand& source, Type type) {
  const bool isFloat = type.kind == Type::Kind::Float && type.bits >= 32;
  if (source.kind == OperandKind::Integer && !isFloat) {
    if (type.kind == Type::Kind::Predicate) return builder.getInt1(source.bits != 0);
    return builder.getInt(llvm::APInt(64, source.bits).sextOrTrunc(type.size()));
  }
  if (type.size() != 32 && type.size() != 64) throw Invalid("a float literal of the PTX needs 32 or 64 bits");
  Value* value = builder.getInt64(source.bits);
  llvm::Type* real = type.size() == 32 ? builder.getFloatTy() : builder.getDoubleTy();
  if (source.kind == OperandKind::Integer) {
    value = builder.CreateSIToFP(value, real);
  } else {
    llvm::Type* own = source.kind == OperandKind::Single ? builder.getFloatTy() : builder.getDoubleTy();
    value = builder.CreateFPCast(convertBits(builder, value, own), real);
  }
  return llvm::cast<llvm::ConstantInt>(builder.CreateBitCast(value, builder.getIntNTy(type.size())));
}

Value* toShared(llvm::IRBuilder<>& builder, Value* generic) {
  return builder.CreateSub(generic, sharedWindow(builder));
}

Value* fromShared(llvm::IRBuilder<>& builder, Value* address) {
  Value* low = builder.CreateAnd(address, 0xFFFFFFFF);
  return builder.CreateAdd(low, sharedWindow(builder));
}

void lowerStatement(llvm::IRBuilder<>& builder, Scopes& scopes, const Statement& statement, const Setting& setting) {
  if (std::holds_alternative<OpenScope>(statement)) scopes.open();
  if (std::holds_alternative<CloseScope>(statement)) scopes.close();
  if (const auto* instruction = std::get_if<Instruction>(&statement))
    Emitter(builder, scopes, *instruction, setting).lower();
  if (const auto* label = std::get_if<Label>(&statement)) {
    llvm::BasicBlock* block = scopes.label(label->name);
    block->moveAfter(builder.CreateBr(block)->getParent());
    builder.SetInsertPoint(block);
  }
}

Emitter::Emitter(llvm::IRBuilder<>& builder, Scopes& scopes, const Instruction& instruction, const Setting& setting)
    : builder(builder), scopes(scopes), setting(setting), instruction_(instruction), isUsed_(operandCount()) {}

void Emitter::lower() {
  const Row* row = rowFor(instruction_.opcode);
  if (row == nullptr) refuse();
  name_ = row->name;
  llvm::StringRef(instruction_.opcode).drop_front(name_.size()).split(modifiers_, '.', -1, false);
  when(instruction_.guard ? read(*instruction_.guard, {Type::Kind::Predicate, 1}) : builder.getTrue(),
       [&] { row->lower(*this); });
  require(modifiers_.empty());
  if (!isUsed_.all()) throw Invalid("the PTX instruction '" + instruction_.opcode + "' has too many operands");
}

void Emitter::refuse() const {
  std::string feature;
  for (const auto& [pattern, name] : {
           std::pair{"^(tcgen05|clusterlaunchcontrol|st\\.bulk)|\\.(kind::|cta_group::|block_scale|tile::|im2col::|e2m|"
                     "e3m|ue8m0|"
                     "b8x16|(m16n16|m8n16|m16n8)\\.)",
                     "Blackwell's instructions"},
           {"mma(_async)?\\.sp", "sparse matrices"},
           {"im2col", "tensor maps of the kind im2col"},
           {"^(tex|tld4|txq|suld|sust|sured|suq)\\.", "PTX's textures and surfaces"},
       }) {
    if (feature.empty() && llvm::Regex(pattern).match(opcode())) feature = std::string(name) + ", and so ";
  }
  throw Invalid("the emulator does not support " + feature + "the PTX instruction '" + opcode() + "'");
}

void Emitter::requireArchitecture(unsigned first, unsigned last) const {
  if (setting.architecture >= first && setting.architecture <= last) return;
  throw Invalid("the PTX instruction '" + opcode() + "' needs -arch=sm_" + std::to_string(first) +
                (first == last ? "a" : " or later") + ", and this is sm_" + std::to_string(setting.architecture));
}

void Emitter::require(bool holds) const {
  if (!holds) refuse();
}

bool Emitter::take(llvm::StringRef modifier) { return !takeAny({modifier}).empty(); }

llvm::StringRef Emitter::takeAny(std::initializer_list<llvm::StringRef> modifiers) {
  return takeIf([&](llvm::StringRef one) { return llvm::is_contained(modifiers, one); });
}

llvm::StringRef Emitter::takeIf(llvm::function_ref<bool(llvm::StringRef)> matches) {
  const auto* const found = llvm::find_if(modifiers_, matches);
  if (found == modifiers_.end()) return "";
  const llvm::StringRef taken = *found;
  modifiers_.erase(found);
  return taken;
}

unsigned Emitter::choose(std::initializer_list<llvm::StringRef> modifiers) {
  const llvm::StringRef taken = takeAny(modifiers);
  require(!taken.empty());
  return llvm::find(modifiers, taken) - modifiers.begin();
}

void Emitter::takeCacheHints() {
  if (take("L2::cache_hint") && operandCount() > 0) isUsed_.set(operandCount() - 1);
  llvm::erase_if(modifiers_, [](llvm::StringRef one) { return one.starts_with("L1") || one.starts_with("L2"); });
}

Space Emitter::takeSpace() {
  const llvm::StringRef space = takeAny({"shared", "shared::cta", "shared::cluster", "global", "const", "local"});
  if (space.empty() && setting.isModule && !takeAny({"param", "param::entry", "param::func"}).empty())
    return Space::Parameter;
  if (space.starts_with("shared")) return Space::Shared;
  if (space == "global" || space == "const") return space == "global" ? Space::Global : Space::Constant;
  return space.empty() ? Space::Generic : Space::Local;
}

Type Emitter::takeType() {
  const auto* const found = llvm::find_if(modifiers_, [](llvm::StringRef one) { return Type::named(one).has_value(); });
  require(found != modifiers_.end());
  const Type type = *Type::named(*found);
  modifiers_.erase(found);
  return type;
}

const Operand& Emitter::operand(std::size_t index) {
  if (index >= operandCount()) throw Invalid("the PTX instruction '" + instruction_.opcode + "' has too few operands");
  isUsed_.set(index);
  return instruction_.operands[index];
}

llvm::SmallVector<Operand, 4> Emitter::elements(std::size_t index) {
  const Operand& whole = operand(index);
  if (whole.kind == OperandKind::Vector) return llvm::to_vector<4>(whole.parts);
  const std::size_t lanes =
      whole.kind == OperandKind::Name && whole.selector.empty() ? scopes.find(whole.name).size() : 1;
  if (lanes < 2) return {whole};
  llvm::SmallVector<Operand, 4> parts;
  for (std::size_t lane = 0; lane < lanes; ++lane) parts.push_back({.name = whole.name, .selector = {"xyzw"[lane]}});
  return parts;
}

std::optional<Register> Emitter::registerOf(const Operand& named) {
  if (named.kind != OperandKind::Name || named.isNegated)
    throw Invalid("an operand of the PTX instruction '" + instruction_.opcode + "' is of the wrong kind");
  const auto lanes = scopes.find(named.name);
  if (lanes.empty()) return std::nullopt;
  if (lanes.size() == 1 && named.selector.empty()) return lanes.front();
  for (const llvm::StringRef letters : {"xyzw", "rgba"}) {
    const std::size_t lane = named.selector.size() == 1 ? letters.find(named.selector) : lanes.size();
    if (lane < lanes.size()) return lanes[lane];
  }
  throw Invalid("the PTX register '" + named.name + "' has no element '." + named.selector + "'");
}

Value* Emitter::valueOf(const Operand& named) {
  if (const std::optional<Register> found = registerOf(named)) return builder.CreateLoad(found->type, found->storage);
  if (Value* special = readSpecialRegister(*this, named)) return special;
  const Storage variable = scopes.findVariable(named.name);
  if (variable.pointer == nullptr) throw Invalid("the emulator knows no PTX register or variable '" + named.name + "'");
  Value* generic = builder.CreateAddrSpaceCast(variable.pointer, builder.getPtrTy());
  if (variable.pointer->getType()->getPointerAddressSpace() == AddressSpace::Local)
    return toShared(builder, builder.CreatePtrToInt(generic, builder.getInt64Ty()));
  // As an integer, the address keeps a local variable in memory until the checks have seen its accesses.
  const bool isPrivate = llvm::isa<llvm::AllocaInst>(generic) && !variable.isParameter;
  return isPrivate ? builder.CreatePtrToInt(generic, builder.getInt64Ty()) : generic;
}

Value* Emitter::read(const Operand& source, Type type) {
  if (source.kind == OperandKind::Integer || source.kind == OperandKind::Single || source.kind == OperandKind::Double)
    return literalOf(builder, source, type);
  Value* value = convertBits(builder, valueOf(source), builder.getIntNTy(type.size()));
  if (source.bits != 0)
    value = builder.CreateAdd(value, literalOf(builder, {.kind = OperandKind::Integer, .bits = source.bits},
                                               {Type::Kind::Bits, type.size()}));
  return source.isInverted ? builder.CreateNot(value) : value;
}

std::uint64_t Emitter::constant(std::size_t index) {
  if (operand(index).kind != OperandKind::Integer)
    throw Invalid("the PTX instruction '" + instruction_.opcode + "' needs a constant; pass it as \"n\"");
  return operand(index).bits;
}

void Emitter::write(const Operand& target, Value* value, bool isSigned) {
  if (target.kind == OperandKind::Sink) return;
  const std::optional<Register> found = registerOf(target);
  if (!found) throw Invalid("the PTX declares no register '" + target.name + "'");
  builder.CreateStore(convertBits(builder, value, found->type, isSigned), found->storage);
}

void Emitter::writePair(Value* first, Value* second) {
  const Operand& target = operand(0);
  if (target.kind != OperandKind::Pair) return write(target, first);
  write(target.parts[0], first);
  write(target.parts[1], second);
}

Value* Emitter::address(std::size_t index, Space space, bool isOfTensor) {
  if (operand(index).kind != OperandKind::Address)
    throw Invalid("the PTX instruction '" + instruction_.opcode + "' needs an address in brackets");
  require(operand(index).parts.size() == (isOfTensor ? 2 : 1));
  const Operand& base = operand(index).parts.front();
  Value* value = base.kind == OperandKind::Integer ? builder.getInt64(0) : valueOf(base);
  // A generic pointer works as a shared address on GPUs too, which ignore its high bits.
  if (value->getType()->isPointerTy())
    return builder.CreateGEP(builder.getInt8Ty(), convertBits(builder, value, builder.getPtrTy()),
                             builder.getInt64(base.bits));
  value = convertBits(builder, value, builder.getInt64Ty());
  if (base.bits != 0) value = builder.CreateAdd(value, builder.getInt64(base.bits));
  return builder.CreateIntToPtr(space == Space::Shared ? fromShared(builder, value) : value, builder.getPtrTy());
}

llvm::BasicBlock* Emitter::addBlock() {
  return llvm::BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
}

void Emitter::when(Value* condition, llvm::function_ref<void()> body) {
  if (condition == builder.getTrue()) return body();
  llvm::BasicBlock* inside = addBlock();
  llvm::BasicBlock* after = addBlock();
  llvm::BranchInst* branch = builder.CreateCondBr(condition, inside, after);
  if (!llvm::is_contained({"bra", "brx.idx", "call", "ret", "exit"}, name_)) addMark(*branch, predicateMark);
  builder.SetInsertPoint(inside);
  body();
  builder.CreateBr(after);
  after->moveAfter(builder.GetInsertBlock());
  builder.SetInsertPoint(after);
}

Value* Emitter::field(Value* value, unsigned low, unsigned bits) {
  return builder.CreateTrunc(low == 0 ? value : builder.CreateLShr(value, low), builder.getIntNTy(bits));
}

Value* Emitter::join(llvm::ArrayRef<Value*> parts) {
  unsigned size = 0;
  for (const Value* part : parts) size += part->getType()->getIntegerBitWidth();
  Value* whole = nullptr;
  unsigned low = 0;
  for (Value* part : parts) {
    Value* placed = builder.CreateZExt(part, builder.getIntNTy(size));
    whole = whole == nullptr ? placed : builder.CreateOr(whole, builder.CreateShl(placed, low));
    low += part->getType()->getIntegerBitWidth();
  }
  return whole;
}

Value* Emitter::pack(llvm::ArrayRef<Value*> parts) {
  if (parts.size() == 1) return parts.front();
  llvm::Type* all = llvm::FixedVectorType::get(parts.front()->getType(), parts.size());
  return builder.CreateBitCast(buildLanes(builder, all, [&](unsigned lane) { return parts[lane]; }),
                               builder.getIntNTy(all->getPrimitiveSizeInBits()));
}

Value* Emitter::clampTo(Value* value, Type type) {
  const unsigned wide = value->getType()->getIntegerBitWidth();
  const llvm::APInt least =
      type.isSigned() ? llvm::APInt::getSignedMinValue(type.bits).sext(wide) : llvm::APInt(wide, 0);
  const llvm::APInt most = llvm::APInt::getLowBitsSet(wide, type.bits - (type.isSigned() ? 1 : 0));
  return builder.CreateBinaryIntrinsic(
      llvm::Intrinsic::smin, builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, value, builder.getInt(least)),
      builder.getInt(most));
}

}  // namespace heddle::compiler::ptx
