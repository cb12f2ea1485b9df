// Describes a kernel's parameters. IR has lost their names, signs and pointees, so they are read from the debug
// information, which has the same form for every language.

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>

#include <array>
#include <bit>

#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "front/passes.hpp"
#include "front/source_kinds.hpp"
#include "heddle_intrinsics.h"

namespace heddle::compiler {
namespace {

namespace dwarf = llvm::dwarf;

constexpr std::size_t maxFields = 4096;

bool isPointer(const llvm::DIType* type) {
  return type != nullptr && llvm::is_contained({dwarf::DW_TAG_pointer_type, dwarf::DW_TAG_reference_type,
                                                dwarf::DW_TAG_rvalue_reference_type},
                                               type->getTag());
}

const llvm::DIType* baseOf(const llvm::DIType* type) {
  if (const auto* derived = llvm::dyn_cast<llvm::DIDerivedType>(type)) return derived->getBaseType();
  const auto* composite = llvm::dyn_cast<llvm::DICompositeType>(type);
  return composite != nullptr ? composite->getBaseType() : nullptr;
}

/// Without typedefs and qualifiers, and an enumeration as its integer. Null stands for void.
const llvm::DIType* bare(const llvm::DIType* type, bool* isConst = nullptr) {
  while (type != nullptr && !isPointer(type) &&
         (llvm::isa<llvm::DIDerivedType>(type) || type->getTag() == dwarf::DW_TAG_enumeration_type)) {
    if (isConst != nullptr && type->getTag() == dwarf::DW_TAG_const_type) *isConst = true;
    type = baseOf(type);
  }
  return type;
}

std::string spell(const llvm::DIType* type) {
  if (type == nullptr) return "void";
  if (isPointer(type)) return spell(baseOf(type)) + "*";
  if (!type->getName().empty()) return type->getName().str();
  if (type->getTag() == dwarf::DW_TAG_const_type && !isPointer(bare(type))) return "const " + spell(baseOf(type));
  if (type->getTag() == dwarf::DW_TAG_array_type) return spell(baseOf(type)) + "[]";
  return baseOf(type) != nullptr ? spell(baseOf(type)) : "struct";
}

std::string scalarName(const llvm::DIType& type) {
  if (type.getName() == "__half" || (type.getName() == "half" && type.getFilename().ends_with("heddle/half.hpp")))
    return "half";
  if (type.getName() == "__nv_bfloat16" ||
      (type.getName() == "bfloat16" && type.getFilename().ends_with("heddle/half.hpp")))
    return "bfloat";
  const auto* basic = llvm::dyn_cast<llvm::DIBasicType>(&type);
  const unsigned rank = std::countr_zero(type.getSizeInBits() / 8);
  if (basic == nullptr || rank > 3) return "";
  if (basic->getEncoding() == dwarf::DW_ATE_boolean) return "bool";
  if (basic->getEncoding() == dwarf::DW_ATE_float) return std::array{"", "half", "float", "double"}.at(rank);
  const bool isSigned = basic->getSignedness() == llvm::DIBasicType::Signedness::Signed;
  return std::string(isSigned ? "" : "u") + std::array{"char", "short", "int", "long"}.at(rank);
}

std::uint64_t elementCount(const llvm::DICompositeType& array) {
  std::uint64_t count = 1;
  for (const llvm::DINode* dimension : array.getElements()) {
    const auto* size = llvm::cast<llvm::DISubrange>(dimension)->getCount().dyn_cast<llvm::ConstantInt*>();
    count *= size != nullptr && !size->isNegative() ? size->getZExtValue() : 0;
  }
  return count;
}

std::string dataTypeName(const llvm::DIType* type);

/// Returns false if the type has a part that cannot be described, such as a bit-field.
bool flatten(const llvm::DIType* type, const std::string& path, std::uint64_t offset,
             std::vector<protocol::Field>& fields) {
  type = bare(type);
  if (type == nullptr || fields.size() > maxFields) return false;
  if (isPointer(type) || !scalarName(*type).empty()) {
    fields.push_back(
        {path, offset, isPointer(type) ? dataTypeName(baseOf(type)) : scalarName(*type), 1, isPointer(type)});
    return true;
  }
  const auto* composite = llvm::dyn_cast<llvm::DICompositeType>(type);
  if (composite == nullptr) return false;
  if (composite->getTag() == dwarf::DW_TAG_array_type) {
    const llvm::DIType* element = bare(composite->getBaseType());
    if (!scalarName(*element).empty()) {
      fields.push_back({path, offset, scalarName(*element), elementCount(*composite)});
      return true;
    }
    return llvm::all_of(llvm::seq(elementCount(*composite)), [&](std::uint64_t i) {
      return flatten(element, path + "[" + std::to_string(i) + "]", offset + i * element->getSizeInBits() / 8, fields);
    });
  }
  for (const llvm::DINode* node : composite->getElements()) {
    const auto* member = llvm::dyn_cast<llvm::DIDerivedType>(node);
    if (member == nullptr || member->isStaticMember()) continue;
    const std::string name = member->getName().empty() ? path : path + "." + member->getName().str();
    if (member->isBitField() || !flatten(member->getBaseType(), name, offset + member->getOffsetInBits() / 8, fields))
      return false;
    if (composite->getTag() == dwarf::DW_TAG_union_type) break;
  }
  return true;
}

/// OpenCL's name for a scalar or a vector; empty for anything else. CUDA's vectors are structs of Heddle's headers.
std::string dataTypeName(const llvm::DIType* type) {
  type = bare(type);
  if (type == nullptr || isPointer(type)) return "";
  if (!scalarName(*type).empty()) return scalarName(*type);
  if (type->getTag() == dwarf::DW_TAG_array_type) {
    const std::string element = dataTypeName(baseOf(type));
    return type->isVector() ? element + std::to_string(elementCount(*llvm::cast<llvm::DICompositeType>(type)))
                            : element;
  }
  std::vector<protocol::Field> fields;
  if (!type->getFilename().contains("vector_types.h") && !type->getFilename().ends_with("small_floats.h")) return "";
  if (sourceKindOf(type->getFilename().str()) == SourceKind::User || !flatten(type, "", 0, fields) || fields.empty())
    return "";
  const std::uint64_t lanes = fields.size() * fields.front().count;
  if (!llvm::is_contained<std::uint64_t>({1, 2, 3, 4, 8, 16}, lanes)) return "";
  return fields.front().type + (lanes > 1 ? std::to_string(lanes) : "");
}

protocol::Variable describeValue(const std::string& name, const llvm::DIType* type, std::uint64_t size) {
  protocol::Variable variable{.name = name, .typeName = spell(type), .type = dataTypeName(type), .size = size};
  if (!flatten(type, "", 0, variable.fields)) variable.fields.clear();
  return variable;
}

bool hasUnion(const llvm::DIType* type) {
  const auto* composite = llvm::dyn_cast_or_null<llvm::DICompositeType>(bare(type));
  if (composite == nullptr) return false;
  return composite->getTag() == dwarf::DW_TAG_union_type || hasUnion(composite->getBaseType()) ||
         llvm::any_of(composite->getElements(), [](const llvm::DINode* node) {
           const auto* member = llvm::dyn_cast<llvm::DIDerivedType>(node);
           return member != nullptr && !member->isStaticMember() && hasUnion(member);
         });
}

protocol::Variable describePointer(const std::string& name, const llvm::DIType* type, unsigned space) {
  protocol::Variable variable{.name = name, .typeName = spell(type), .readOnly = space == AddressSpace::Constant};
  variable.passing = space == AddressSpace::Local ? protocol::Passing::Local : protocol::Passing::Buffer;
  const llvm::DIType* pointee = isPointer(bare(type)) ? bare(baseOf(bare(type)), &variable.readOnly) : nullptr;
  while (pointee != nullptr && pointee->getTag() == dwarf::DW_TAG_array_type && !pointee->isVector()) {
    pointee = bare(baseOf(pointee), &variable.readOnly);
  }
  variable.type = dataTypeName(pointee);
  variable.size = pointee != nullptr ? pointee->getSizeInBits() / 8 : 1;
  if (!variable.type.empty() || hasUnion(pointee) || !flatten(pointee, "", 0, variable.fields)) variable.fields.clear();
  return variable;
}

void addOpenClSpelling(const llvm::Argument& argument, protocol::Variable& parameter) {
  const auto textOf = [&](llvm::StringRef key) {
    return llvm::cast<llvm::MDString>(argument.getParent()->getMetadata(key)->getOperand(argument.getArgNo()))
        ->getString();
  };
  parameter.plainTypeName = textOf("kernel_arg_type");
  parameter.openClObject = openClObjectOf(argument);
  if (parameter.openClObject == "sampler_t") {
    parameter.passing = protocol::Passing::Value;
    parameter.type = "uint";
    parameter.size = sizeof(std::uint32_t);
    parameter.readOnly = false;
  } else if (!parameter.openClObject.empty()) {
    parameter.qualifiers = {"global", textOf("kernel_arg_access_qual").str()};
    parameter.readOnly = parameter.qualifiers.back() == "read_only";
    parameter.size = 0;
  }
  if (!parameter.openClObject.empty()) parameter.typeName = parameter.plainTypeName;
  if (parameter.passing == protocol::Passing::Value || !parameter.openClObject.empty()) return;
  const unsigned space = argument.getType()->getPointerAddressSpace();
  parameter.qualifiers = {space == AddressSpace::Local ? "local"
                                                       : (space == AddressSpace::Constant ? "constant" : "global")};
  for (const llvm::StringRef word : llvm::split(textOf("kernel_arg_type_qual"), ' ')) {
    if (!word.empty()) parameter.qualifiers.push_back(word.str());
  }
}

/// The member, however deep, that holds an address; null if there is none.
const llvm::DIDerivedType* pointerMemberOf(const llvm::DIType* type) {
  const auto* composite = llvm::dyn_cast_or_null<llvm::DICompositeType>(bare(type));
  if (composite == nullptr) return nullptr;
  if (composite->getTag() == dwarf::DW_TAG_array_type) return pointerMemberOf(composite->getBaseType());
  for (const llvm::DINode* node : composite->getElements()) {
    const auto* member = llvm::dyn_cast<llvm::DIDerivedType>(node);
    if (member == nullptr || member->isStaticMember()) continue;
    const llvm::DIType* held = bare(member->getBaseType());
    while (held->getTag() == dwarf::DW_TAG_array_type) held = bare(baseOf(held));
    if (isPointer(held) || pointerMemberOf(held) != nullptr) return member;
  }
  return nullptr;
}

/// A `Reduce` with an operator or a type of the user's own has a base class whose functions begin and end it.
void findOwnReduction(const llvm::DICompositeType& reduce, CppParameter& parameter) {
  for (const llvm::DINode* node : reduce.getElements()) {
    if (node->getTag() != dwarf::DW_TAG_inheritance) continue;
    const auto* base = llvm::cast<llvm::DICompositeType>(bare(llvm::cast<llvm::DIType>(node)));
    for (const llvm::DINode* member : base->getElements()) {
      const auto* function = llvm::dyn_cast<llvm::DISubprogram>(member);
      if (function == nullptr || (function->getName() != "start" && function->getName() != "finish")) continue;
      (function->getName() == "start" ? parameter.start : parameter.finish) = function;
      parameter.variable.reduction = protocol::ownReduction;
    }
  }
}

std::string objectionToValue(const llvm::DILocalVariable& parameter, const llvm::DIType* type, bool isCaptures) {
  const llvm::DIDerivedType* member = pointerMemberOf(type);
  if (member == nullptr && !isPointer(type)) return "";
  if (!isCaptures) {
    return (parameter.getFilename() + ":" + llvm::Twine(parameter.getLine()) + ": error: the parameter '" +
            parameter.getName() + "' holds a pointer, which would be the host's; take a Span")
        .str();
  }
  const bool byReference = bare(member->getBaseType())->getTag() == dwarf::DW_TAG_reference_type;
  return (member->getFilename() + ":" + llvm::Twine(member->getLine()) + ": error: a kernel cannot capture '" +
          member->getName() + (byReference ? "' by reference" : "', which holds a pointer") +
          "; capture a plain value, or pass it as an argument of the task")
      .str();
}

}  // namespace

CppParameter describeCppParameter(const llvm::DILocalVariable& parameter, bool isCaptures) {
  const llvm::DIType* declared = bare(parameter.getType());
  const bool isReference = isCaptures || (isPointer(declared) && declared->getTag() != dwarf::DW_TAG_pointer_type);
  const llvm::DIType* type = isReference ? bare(baseOf(declared)) : declared;
  const std::string name = parameter.getName().str();
  const std::uint64_t bytes = std::max<std::uint64_t>(type->getSizeInBits() / 8, 1);
  const llvm::StringRef own = type->getFilename().contains("include/heddle/") ? type->getName() : "";
  if (!own.starts_with("Span") && !own.starts_with("Reduce<")) {
    return {describeValue(name, type, bytes), bytes, own == "KernelContext", isReference,
            objectionToValue(parameter, type, isCaptures)};
  }
  protocol::Variable variable = describePointer(name, pointerMemberOf(type)->getBaseType(), AddressSpace::Generic);
  variable.typeName = own;
  variable.passing = own.starts_with("Span") ? protocol::Passing::Span : protocol::Passing::Reduce;
  variable.rank = bytes / sizeof(void*) - (variable.passing == protocol::Passing::Span ? 1 : 0);
  for (const auto& [ending, code] :
       {std::pair{"::Product>", __HEDDLE_MUL}, {"::Min>", __HEDDLE_MIN}, {"::Max>", __HEDDLE_MAX}}) {
    if (own.ends_with(ending)) variable.reduction = code;
  }
  CppParameter described{variable, bytes, false, isReference};
  if (variable.passing == protocol::Passing::Reduce)
    findOwnReduction(*llvm::cast<llvm::DICompositeType>(type), described);
  return described;
}

std::vector<protocol::Variable> describeParameters(const llvm::Function& kernel) {
  const llvm::DISubprogram& source = *kernel.getSubprogram();
  std::vector<std::string> names(kernel.arg_size());
  for (const llvm::DINode* node : source.getRetainedNodes()) {
    const auto* variable = llvm::dyn_cast<llvm::DILocalVariable>(node);
    if (variable != nullptr && variable->isParameter()) names.at(variable->getArg() - 1) = variable->getName();
  }
  std::vector<protocol::Variable> parameters;
  for (const llvm::Argument& argument : kernel.args()) {
    const llvm::DIType* type = source.getType()->getTypeArray()[argument.getArgNo() + 1];
    const std::string& name = names[argument.getArgNo()];
    if (argument.getType()->isPointerTy() && !argument.hasByValAttr()) {
      parameters.push_back(describePointer(name, type, argument.getType()->getPointerAddressSpace()));
    } else {
      llvm::Type* passed = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
      parameters.push_back(describeValue(name, type, kernel.getDataLayout().getTypeAllocSize(passed)));
      parameters.back().alignment =
          argument.getParamAlign().value_or(kernel.getDataLayout().getABITypeAlign(passed)).value();
    }
    if (kernel.hasMetadata("kernel_arg_type")) addOpenClSpelling(argument, parameters.back());
  }
  return parameters;
}

protocol::Variable describeSymbol(const llvm::GlobalVariable& variable) {
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> sources;
  variable.getDebugInfo(sources);
  protocol::Variable symbol =
      describeValue(sourceNameOf(variable), sources.empty() ? nullptr : sources.front()->getVariable()->getType(),
                    variable.getDataLayout().getTypeAllocSize(variable.getValueType()));
  symbol.symbol = variable.getName();
  if (variable.getSection() == "managed") symbol.qualifiers = {"managed"};
  if (isOwnToItsFile(variable)) symbol.qualifiers.emplace_back("static");
  return symbol;
}

}  // namespace heddle::compiler
