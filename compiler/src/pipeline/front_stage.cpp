// The stage "front": compiles each unit with Clang, links them, and lowers the result to the normal form.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Support/Regex.h>

#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>
#include "common/intrinsics.hpp"
#include "common/ir_tools.hpp"
#include "cpp/passes.hpp"
#include "front/clang.hpp"
#include "front/declarations.hpp"
#include "front/launch_syntax.hpp"
#include "front/passes.hpp"
#include "front/source_repair.hpp"
#include "pipeline/stages.hpp"

namespace heddle::compiler {
namespace {

InstructionSet instructionSetOf(const protocol::FrontRequest& request) {
  return {request.subGroupSize, request.architecture, request.keepsPtx};
}

std::string instanceMarker(std::size_t index) { return "__heddle_instance_" + std::to_string(index); }

/// Code that makes each template instance exist, and points at it.
std::string instantiations(const protocol::FrontRequest& request) {
  std::string code;
  for (const auto& [index, instance] : llvm::enumerate(request.instances)) {
    if (request.dialect == protocol::Dialect::OpenCl)
      throw Refusal("OpenCL C has no templates, so there is no kernel '" + instance + "'");
    // Only a name may go into the source.
    if (!llvm::Regex("^[[:alnum:]_:]+ *<[][:alnum:]_:<>, *&+[-]*>$").match(instance)) {
      throw Refusal("'" + instance + "' is not the name of a template instance, such as 'reduce<float, 256>'");
    }
    const std::string attribute = request.dialect == protocol::Dialect::Cuda ? "__device__" : "";
    code += fmt::format("\n\n#line 1 \"{}\"\nextern \"C\" {{ {} auto* {} = &\n{}; }}\n", instanceNamesFile.str(),
                        attribute, instanceMarker(index), instance);
  }
  return code;
}

/// Marks calls by the name of a function that was left out as unbuilt: they may have resolved to the wrong overload.
void markOverloadsUnbuilt(llvm::Module& module, const std::set<std::string>& leftOut) {
  if (leftOut.empty()) return;
  for (llvm::CallBase* call : instructionsOf<llvm::CallBase>(module)) {
    if (call->getCalledFunction() == nullptr) continue;
    const std::string name = sourceNameOf(*call->getCalledFunction());
    const llvm::StringRef scoped = llvm::StringRef(name).split('<').first;
    const llvm::StringRef bare = scoped.substr(scoped.rfind(':') + 1).take_while([](char letter) {
      return llvm::isAlnum(letter) || letter == '_';
    });
    if (!leftOut.contains(bare.str())) continue;
    llvm::IRBuilder<> builder(call);
    builder.CreateCall(module.getOrInsertFunction(unbuiltFunction, builder.getVoidTy()));
  }
}

/// The sizes that `__cluster_dims__` gives, which is an annotation of Clang's. The annotations are deleted.
std::map<std::string, std::vector<std::uint64_t>> takeClusterSizes(llvm::Module& module) {
  enum { Function, Text, Arguments = 4 };
  std::map<std::string, std::vector<std::uint64_t>> sizes;
  llvm::GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations");
  if (annotations == nullptr) return sizes;
  for (const llvm::Value* entry : annotations->getInitializer()->operand_values()) {
    const auto part = [&](unsigned index) {
      return llvm::cast<llvm::User>(entry)->getOperand(index)->stripPointerCasts();
    };
    const auto* numbers = llvm::dyn_cast<llvm::GlobalVariable>(part(Arguments));
    if (llvm::StringRef text;
        numbers == nullptr || !llvm::getConstantStringInfo(part(Text), text) || text != "heddle.cluster")
      continue;
    std::vector<std::uint64_t>& size = sizes[part(Function)->getName().str()] = {1, 1, 1};
    for (unsigned axis = 0; axis < std::min(3U, partCount(numbers->getValueType())); ++axis)
      size[axis] = numbers->getInitializer()->getAggregateElement(axis)->getUniqueInteger().getZExtValue();
  }
  annotations->eraseFromParent();
  for (const llvm::Function& function : module) function.removeDeadConstantUsers();
  return sizes;
}

/// The names that the instances were asked for by, under their symbols. Their markers are deleted.
std::map<std::string, std::string> takeInstanceNames(llvm::Module& module, const std::vector<std::string>& instances) {
  std::map<std::string, std::string> names;
  for (const auto& [index, instance] : llvm::enumerate(instances)) {
    llvm::GlobalVariable* marker = module.getNamedGlobal(instanceMarker(index));
    if (marker == nullptr) throw Refusal("the program has no kernel '" + instance + "'");
    names[marker->getInitializer()->getName().str()] = instance;
    marker->replaceAllUsesWith(llvm::PoisonValue::get(marker->getType()));
    marker->eraseFromParent();
  }
  return names;
}

/// OpenCL's attributes that change nothing, as the source spells them.
std::vector<std::string> hintsOf(const llvm::Function& function) {
  const auto numberOf = [](const llvm::MDOperand& operand) {
    return llvm::mdconst::extract<llvm::ConstantInt>(operand)->getZExtValue();
  };
  std::vector<std::string> hints;
  if (const llvm::MDNode* sizes = function.getMetadata("work_group_size_hint"))
    hints.push_back(fmt::format("work_group_size_hint({},{},{})", numberOf(sizes->getOperand(0)),
                                numberOf(sizes->getOperand(1)), numberOf(sizes->getOperand(2))));
  if (const llvm::MDNode* hint = function.getMetadata("vec_type_hint")) {
    const llvm::Type* type = llvm::cast<llvm::ValueAsMetadata>(hint->getOperand(0))->getType();
    const unsigned width = llvm::Log2_32(type->getScalarSizeInBits() / 8);
    const bool isInteger = type->isIntOrIntVectorTy();
    hints.push_back(fmt::format(
        "vec_type_hint({}{}{})", isInteger && numberOf(hint->getOperand(1)) == 0 ? "u" : "",
        (isInteger ? std::array{"char", "short", "int", "long"} : std::array{"", "half", "float", "double"}).at(width),
        type->isVectorTy() ? std::to_string(laneCount(type)) : ""));
  }
  return hints;
}

std::vector<std::uint64_t> sizesIn(const llvm::Function& function, llvm::StringRef metadata) {
  std::vector<std::uint64_t> sizes;
  const llvm::MDNode* node = function.getMetadata(metadata);
  for (unsigned i = 0; node != nullptr && i < node->getNumOperands(); ++i)
    sizes.push_back(llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(i))->getZExtValue());
  return sizes;
}

protocol::Kernel describeKernel(llvm::Function& function) {
  protocol::Kernel kernel{
      .name = sourceNameOf(function),
      .parameters = isFromPtx(function) ? describePtxParameters(function) : describeParameters(function)};
  describeCode(function, kernel);
  kernel.requiredLocalSize = sizesIn(function, "reqd_work_group_size");
  kernel.requiredClusterSize = sizesIn(function, clusterSizeMetadata);
  kernel.hints = hintsOf(function);
  kernel.allowsUnevenGroups = function.hasMetadata("kernel_arg_type") &&
                              function.getFnAttribute("uniform-work-group-size").getValueAsString() == "false";
  return kernel;
}

/// Overloads are told apart by their parameters.
void disambiguate(std::vector<protocol::Kernel>& kernels) {
  std::map<std::string, unsigned> uses;
  for (const protocol::Kernel& kernel : kernels) ++uses[kernel.name];
  for (protocol::Kernel& kernel : kernels) {
    const std::string full = llvm::demangle(kernel.symbol);
    if (uses[kernel.name] > 1) kernel.name += full.substr(std::min(full.rfind('('), full.size()));
  }
}

/// A variable that may change, or that holds the address of one, is shared by all of the module's kernels.
bool isSymbol(llvm::GlobalVariable& variable) {
  if (variable.isDeclaration() || variable.getAddressSpace() == AddressSpace::Local ||
      variable.getName().starts_with("llvm."))
    return false;
  if (!variable.isConstant()) return true;
  llvm::SetVector<llvm::Constant*> parts;
  parts.insert(variable.getInitializer());
  for (std::size_t next = 0; next < parts.size(); ++next) {
    const auto* other = llvm::dyn_cast<llvm::GlobalVariable>(parts[next]);
    if (other != nullptr && !other->isConstant()) return true;
    for (llvm::Value* operand : parts[next]->operand_values()) parts.insert(llvm::cast<llvm::Constant>(operand));
  }
  return false;
}

void describeSymbols(llvm::Module& module, protocol::FrontReply& reply, std::vector<llvm::Constant*>& roots) {
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() == AddressSpace::Constant) reply.constantBytes += bytesOf(variable);
    if (!isSymbol(variable)) continue;
    setSymbolIndex(variable, reply.symbols.size());
    reply.symbols.push_back(describeSymbol(variable));
    variable.setSection("");
    const llvm::Constant* value = variable.getInitializer();
    reply.symbolsStartAsZero = reply.symbolsStartAsZero && (value->isNullValue() || llvm::isa<llvm::UndefValue>(value));
    roots.push_back(&variable);
  }
}

void listExternalSymbols(const llvm::Module& module, protocol::FrontReply& reply) {
  for (const llvm::GlobalObject& object : module.global_objects()) {
    if (!object.hasExternalLinkage() || object.getName().starts_with("llvm.") ||
        object.getName().starts_with("__heddle"))
      continue;
    // Nobody defines what has been lowered, dynamic local memory, or `threadIdx` and its kin.
    const auto* type = llvm::dyn_cast<llvm::StructType>(object.getValueType());
    if (object.isDeclaration() &&
        (object.use_empty() || object.getAddressSpace() == AddressSpace::Local ||
         (type != nullptr && type->hasName() && type->getName().starts_with("struct.__heddle::"))))
      continue;
    (object.isDeclaration() ? reply.wanted : reply.offered).push_back(object.getName().str());
  }
}

protocol::FrontReply normalizeDeviceCode(llvm::Module& module, const protocol::FrontRequest& request,
                                         const std::string& errorsSetAside) {
  const bool isOpenCl = request.dialect == protocol::Dialect::OpenCl;
  const std::unique_ptr<llvm::Module> library = loadLibrary(module.getContext());
  protocol::FrontReply reply;
  auto clusterSizes = takeClusterSizes(module);
  std::map<std::string, std::set<std::string>> approximations;
  for (const auto& [function, unused] : annotated(module, "kernel"))
    approximations[function->getName().str()] = approximationsOf(*function);
  runPipeline(module, deviceCodePasses(*library, isOpenCl, request.isNvidia && !isOpenCl, instructionSetOf(request)),
              "front");

  listExternalSymbols(module, reply);
  std::vector<llvm::Constant*> roots;
  const auto bounds = annotated(module, "maxntidx");
  for (const auto& [function, unused] : annotated(module, "kernel")) {
    if (function->getSubprogram() == nullptr) {
      reply.kernels.push_back(
          {sourceNameOf(*function), function->getName().str(),
           "'" + sourceNameOf(*function) +
               "' has no debug information, which its parameters are read from; remove its attribute `nodebug`",
           protocol::Cause::Other});
      continue;
    }
    protocol::Kernel& kernel = reply.kernels.emplace_back(describeKernel(*function));
    kernel.maxGroupSize = bounds.lookup(function);
    if (clusterSizes.contains(kernel.symbol)) kernel.requiredClusterSize = clusterSizes.at(kernel.symbol);
    std::set<std::string>& names = approximations[kernel.symbol];
    names.insert(kernel.approximations.begin(), kernel.approximations.end());
    kernel.approximations.assign(names.begin(), names.end());
    roots.push_back(&passImagesAsBuffers(*function));
  }
  dropAssumptions(module);
  for (protocol::Kernel& kernel : reply.kernels) {
    if (kernel.refusal.empty()) findRefusal(*module.getFunction(kernel.symbol), {*library, errorsSetAside}, kernel);
  }
  describeSymbols(module, reply, roots);
  keepOnly(module, roots);

  return reply;
}

/// Skips lambdas, which have no name to launch them by.
protocol::FrontReply normalizeNamedCpp(llvm::Module& module, const std::string& errorsSetAside) {
  std::vector<CppSource> sources = findCppKernels(module);
  std::erase_if(sources, [](const CppSource& source) { return source.isLambda; });
  return normalizeCpp(module, sources, errorsSetAside);
}

bool hasKernelTemplate(const protocol::Unit& unit, const protocol::Headers& headersRead) {
  return definesKernelTemplate(unit.text) ||
         llvm::any_of(llvm::make_second_range(unit.headers), definesKernelTemplate) ||
         llvm::any_of(llvm::make_second_range(headersRead), definesKernelTemplate);
}

/// It takes no errors to go by, since a launch may be in code that only the host's side compiles.
protocol::Headers textsForHost(const protocol::Unit& unit, protocol::Headers files) {
  files[unit.path] = unit.text;
  protocol::Headers edited;
  for (const auto& [path, text] : files) {
    if (std::string joined = withLaunchBracketsJoined(text); joined != text) edited[path] = std::move(joined);
  }
  return edited;
}

}  // namespace

protocol::Reply runFrontStage(const protocol::FrontRequest& request, const std::filesystem::path& folder) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  RepairedCompile compiled;
  std::vector<std::string> dependencies;
  bool isCacheable = true;
  std::vector<protocol::Headers> headers;
  for (const auto& [number, unit] : llvm::enumerate(request.units)) {
    const auto add = [&, number = number](std::unique_ptr<llvm::Module> part) {
      module = number == 0 ? std::move(part) : linkUnit(std::move(module), std::move(part), number);
    };
    if (unit.isPtx) {
      add(lowerPtxModule(unit.path, unit.text, context, instructionSetOf(request)));
      headers.emplace_back();
      continue;
    }
    Clang clang(request, unit, folder);
    if (number == 0) clang.text(unit.path) += instantiations(request);
    const RepairedCompile ofUnit = compileWithRepairs(clang, request.isStrict);
    compiled.warnings += ofUnit.warnings;
    compiled.errorsSetAside += ofUnit.errorsSetAside;
    compiled.leavesCodeOut = compiled.leavesCodeOut || ofUnit.leavesCodeOut;
    compiled.lacksHeaders = compiled.lacksHeaders || ofUnit.lacksHeaders;
    compiled.skipsConstructors = compiled.skipsConstructors || ofUnit.skipsConstructors;
    compiled.respellsAlignments = compiled.respellsAlignments || ofUnit.respellsAlignments;
    const HeaderLookups lookups = clang.lookups();
    llvm::append_range(dependencies, lookups.paths);
    isCacheable = isCacheable && lookups.isComplete;
    headers.push_back(clang.ownHeaders());
    std::unique_ptr<llvm::Module> part = loadModule(clang.output(), context);
    markOverloadsUnbuilt(*part, ofUnit.functionsLeftOut);
    if (clang.flushesDenormals())
      runPipeline(*part, {{"flush-denormals", flushDenormals}}, "front-unit-" + std::to_string(number));
    add(std::move(part));
  }
  const auto instanceNames =
      takeInstanceNames(*module, request.units.front().isPtx ? std::vector<std::string>() : request.instances);
  protocol::FrontReply reply = request.dialect == protocol::Dialect::Cpp
                                   ? normalizeNamedCpp(*module, compiled.errorsSetAside)
                                   : normalizeDeviceCode(*module, request, compiled.errorsSetAside);
  reply.headers = std::move(headers);
  // With no kernel left, the code that did not compile was probably the kernel, so its errors are the answer.
  // But a template has no instance if only host code names one, and that code lacks its headers.
  if (reply.kernels.empty() && compiled.leavesCodeOut &&
      !(compiled.lacksHeaders && hasKernelTemplate(request.units.front(), reply.headers.front())))
    throw Refusal(compiled.errorsSetAside, protocol::Cause::Diagnostics);
  reply.log = compiled.warnings;
  reply.skipsConstructors = compiled.skipsConstructors;
  reply.respellsAlignments = compiled.respellsAlignments;
  if (request.isStrict && request.dialect == protocol::Dialect::Cuda && !request.units.front().isPtx)
    reply.textsForHost = textsForHost(request.units.front(), reply.headers.front());
  for (protocol::Kernel& kernel : reply.kernels) {
    if (instanceNames.contains(kernel.symbol)) kernel.name = instanceNames.at(kernel.symbol);
  }
  disambiguate(reply.kernels);
  writeFile(folder / "output", bitcodeOf(*module));
  return {.dependencies = dependencies, .result = protocol::encode(reply), .isCacheable = isCacheable};
}

}  // namespace heddle::compiler
