#include "ptx/variables.hpp"

#include "common/intrinsics.hpp"
#include "ptx/emitter.hpp"

namespace heddle::compiler::ptx {
namespace {

/// What a GPU gives one thread.
constexpr std::uint64_t mostPrivateBytes = 512 << 10;

/// Longer runs of zeros are not spelt out.
constexpr std::uint64_t longestZeros = 256;

/// PTX cannot say that a variable in global memory is constant, so nvcc's literals and tables are known by name.
bool isLiteral(const Variable& variable, Linkage linkage) {
  const llvm::StringRef name = variable.name;
  return linkage == Linkage::Internal && !variable.values.empty() &&
         (name.starts_with("$str") || name.starts_with("__unnamed_") || name.starts_with("__cudart_"));
}

/// Builds a packed struct of bytes and addresses.
class FirstValue {
 public:
  explicit FirstValue(llvm::Module& module) : module_(module), builder_(module.getContext()) {}

  void put(std::uint64_t offset, const Operand& value, Type type) {
    padTo(offset);
    if (value.kind == Operand::Kind::Name) return putAddress(value);
    if (value.kind == Operand::Kind::Sink) throw Invalid("a first value of the PTX is '_'");
    const llvm::APInt bits = literalOf(builder_, value, type)->getValue();
    for (unsigned low = 0; low + 8 <= type.size(); low += 8) bytes_.push_back(bits.extractBitsAsZExtValue(8, low));
  }

  llvm::Constant* finish(std::uint64_t size) {
    padTo(size);
    flush();
    return parts_.size() == 1 ? parts_.front() : llvm::ConstantStruct::getAnon(module_.getContext(), parts_, true);
  }

 private:
  void putAddress(const Operand& named) {
    llvm::GlobalValue* target = module_.getNamedValue(named.name);
    if (target == nullptr) throw Invalid("the PTX declares no variable or function '" + named.name + "'");
    flush();
    add(llvm::ConstantExpr::getGetElementPtr(
        builder_.getInt8Ty(), llvm::ConstantExpr::getPointerBitCastOrAddrSpaceCast(target, builder_.getPtrTy()),
        builder_.getInt64(named.bits)));
  }

  void padTo(std::uint64_t offset) {
    if (offset < end_ + bytes_.size()) throw Invalid("an address does not fit its place in a PTX variable");
    if (offset - end_ - bytes_.size() <= longestZeros) return bytes_.resize(offset - end_);
    flush();
    add(llvm::Constant::getNullValue(llvm::ArrayType::get(builder_.getInt8Ty(), offset - end_)));
  }

  void flush() {
    if (!bytes_.empty()) add(llvm::ConstantDataArray::get(module_.getContext(), bytes_));
    bytes_.clear();
  }

  void add(llvm::Constant* part) {
    parts_.push_back(part);
    end_ += module_.getDataLayout().getTypeAllocSize(part->getType());
  }

  llvm::Module& module_;
  llvm::IRBuilder<> builder_;
  std::vector<llvm::Constant*> parts_;
  std::vector<std::uint8_t> bytes_;  // They follow the parts.
  std::uint64_t end_ = 0;
};

}  // namespace

Type scalarOf(const Variable& variable) {
  const std::optional<Type> type = Type::named(variable.type);
  if (type && (type->size() >= 8 || variable.space == "reg")) return *type;
  if (llvm::StringRef(variable.type).ends_with("ref"))
    throw Invalid("the emulator does not support PTX's textures and surfaces, and so '" + variable.name + "'");
  throw Invalid("the PTX variable '" + variable.name + "' cannot have the type '." + variable.type + "'");
}

llvm::Align alignmentOf(const Variable& variable) {
  return llvm::Align(std::max<std::uint64_t>({variable.alignment, scalarOf(variable).size() / 8, 1}));
}

llvm::Type* typeOf(const Variable& variable, llvm::LLVMContext& context) {
  const unsigned bits = scalarOf(variable).size();
  if (!variable.isArray) return llvm::Type::getIntNTy(context, bits);
  const std::uint64_t bytes = variable.count * bits / 8;
  if (bytes > mostPrivateBytes && !llvm::is_contained({"global", "const", "shared"}, std::string_view(variable.space)))
    throw Invalid("the PTX variable '" + variable.name + "' has more than 512 KiB, which no thread can have");
  const std::uint64_t unit = variable.space == "param"
                                 ? llvm::commonAlignment(std::min(alignmentOf(variable), llvm::Align(8)), bytes).value()
                                 : std::max(bits / 8, 1U);
  return llvm::ArrayType::get(llvm::Type::getIntNTy(context, 8 * unit), bytes / unit);
}

llvm::GlobalValue::LinkageTypes toLlvm(Linkage linkage) {
  if (linkage == Linkage::Internal) return llvm::GlobalValue::InternalLinkage;
  return linkage == Linkage::Weak ? llvm::GlobalValue::WeakODRLinkage : llvm::GlobalValue::ExternalLinkage;
}

llvm::GlobalVariable& declareVariable(llvm::Module& module, const Variable& variable, Linkage linkage) {
  const bool isShared = variable.space == "shared";
  if (isShared && !variable.values.empty()) throw Invalid("the shared variable '" + variable.name + "' has a value");
  if (variable.count == 0 && linkage != Linkage::External)
    throw Invalid("the PTX variable '" + variable.name + "' has no size");
  llvm::Type* type = typeOf(variable, module.getContext());
  llvm::Constant* value = isShared ? llvm::UndefValue::get(type) : llvm::Constant::getNullValue(type);
  const AddressSpace space =
      isShared ? AddressSpace::Local : (variable.space == "const" ? AddressSpace::Constant : AddressSpace::Global);
  auto* declared = new llvm::GlobalVariable(module, type, isLiteral(variable, linkage), toLlvm(linkage),
                                            linkage == Linkage::External ? nullptr : value, variable.name, nullptr,
                                            llvm::GlobalValue::NotThreadLocal, space);
  declared->setAlignment(alignmentOf(variable));
  if (variable.isManaged) declared->setSection("managed");
  return *declared;
}

llvm::GlobalVariable& initialize(llvm::GlobalVariable& declared, const Variable& variable) {
  if (variable.values.empty() || declared.isDeclaration()) return declared;
  const Type type = scalarOf(variable);
  FirstValue first(*declared.getParent());
  for (const auto& [index, value] : variable.values) first.put(index * type.size() / 8, value, type);
  llvm::Constant* value = first.finish(variable.count * type.size() / 8);
  auto* defined =
      new llvm::GlobalVariable(*declared.getParent(), value->getType(), declared.isConstant(), declared.getLinkage(),
                               value, "", &declared, llvm::GlobalValue::NotThreadLocal, declared.getAddressSpace());
  defined->copyAttributesFrom(&declared);
  defined->takeName(&declared);
  declared.replaceAllUsesWith(defined);
  declared.eraseFromParent();
  return *defined;
}

}  // namespace heddle::compiler::ptx
