#include "common/sites.hpp"
#include "common/ir_tools.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include "common/marks.hpp"
#include "kernel_abi.hpp"

namespace heddle::compiler {
namespace {

constexpr llvm::StringLiteral readMetadata = "heddle.read";

llvm::Constant* constantOf(llvm::Module& module, llvm::Constant* value, const llvm::Twine& name) {
  // A site's address is its identity, so the constant is not marked unnamed_addr, which would let equal sites merge.
  return new llvm::GlobalVariable(module, value->getType(), true, llvm::GlobalValue::PrivateLinkage, value, name);
}

llvm::Constant* siteAt(llvm::Module& module, const llvm::DILocation* place, const llvm::DILocation* read,
                       bool required) {
  llvm::IRBuilder<> types(module.getContext());
  if (place != nullptr && place->getLine() == 0 && !required) return siteAt(module, place->getInlinedAt(), read, false);
  if (place == nullptr && !required) return llvm::Constant::getNullValue(types.getPtrTy());
  const bool known = place != nullptr;
  // The members of abi::Site.
  llvm::Constant* site = llvm::ConstantStruct::getAnon(
      {internText(module, known ? place->getFilename() : "<built-in>"), types.getInt32(known ? place->getLine() : 0),
       types.getInt32(known ? place->getColumn() : 0),
       siteAt(module, known ? place->getInlinedAt() : nullptr, nullptr, false), siteAt(module, read, nullptr, false)});
  return constantOf(module, site, "heddle.site");
}

/// The location of the function's only call in the user's code, or null. It stands in for a header's function that was
/// not inlined, and so has no lines.
const llvm::DILocation* onlyCallOf(const llvm::Function& function) {
  llvm::SetVector<const llvm::Function*> unplaced;
  llvm::SetVector<const llvm::DILocation*> places;
  unplaced.insert(&function);
  for (std::size_t next = 0; next < unplaced.size(); ++next) {
    for (const llvm::User* user : unplaced[next]->users()) {
      const auto* call = llvm::dyn_cast<llvm::CallInst>(user);
      if (call == nullptr) continue;
      if (call->getDebugLoc())
        places.insert(call->getDebugLoc());
      else
        unplaced.insert(call->getFunction());
    }
  }
  return places.size() == 1 ? places.front() : nullptr;
}

}  // namespace

llvm::Constant* internText(llvm::Module& module, llvm::StringRef text) {
  const std::string name = "heddle.text." + llvm::toHex(text);
  if (llvm::GlobalVariable* known = module.getNamedGlobal(name)) return known;
  return constantOf(module, llvm::ConstantDataArray::getString(module.getContext(), text), name);
}

llvm::Constant* makeSite(llvm::Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc();
  if (place == nullptr && instruction.getFunction()->getSubprogram() == nullptr)
    place = onlyCallOf(*instruction.getFunction());
  const llvm::MDNode* note = instruction.getMetadata(readMetadata);
  const auto* read = note != nullptr ? llvm::cast<llvm::DILocation>(note) : nullptr;
  const bool addsNothing = read != nullptr && place != nullptr && read->getLine() == place->getLine();
  return siteAt(*instruction.getModule(), place, addsNothing ? nullptr : read, true);
}

llvm::Value* labelReturn(llvm::ReturnInst& leave, llvm::function_ref<llvm::Constant*(llvm::Instruction&)> label) {
  llvm::BasicBlock* block = leave.getParent();
  llvm::Constant* own = label(leave);
  if (&block->front() != &leave || block->isEntryBlock()) return own;
  llvm::PHINode* taken = llvm::IRBuilder<>(&leave).CreatePHI(own->getType(), 2);
  for (llvm::BasicBlock* from : llvm::predecessors(block)) {
    llvm::Instruction* jump = from->getTerminator();
    taken->addIncoming(jump->getNumSuccessors() == 1 && jump->getDebugLoc() ? label(*jump) : own, from);
  }
  return taken;
}

void noteRead(llvm::Instruction& spin, const llvm::DebugLoc& read) {
  if (!spin.hasMetadata(readMetadata)) spin.setMetadata(readMetadata, read.getAsMDNode());
}

llvm::Value* mixHash(llvm::IRBuilder<>& builder, llvm::Value* hash, llvm::Value* word) {
  llvm::Value* spread = builder.CreateMul(hash, builder.getInt64(0x9E3779B97F4A7C15));
  return builder.CreateAdd(builder.CreateXor(spread, builder.CreateLShr(spread, 29)), word);
}

IterationCounts::IterationCounts(llvm::Function& function) : dominators_(function), loops_(dominators_) {
  for (const auto& [place, block] : llvm::enumerate(function)) layout_[&block] = place;
  std::uint64_t rank = 0;
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    ranks_[block] = rank++;
    for (const llvm::Instruction& instruction : *block) ranks_[&instruction] = rank++;
  }
}

/// To LLVM, code that ends in `break` or `return` is outside the loop. Clang lays it out inside, as the source has it.
bool IterationCounts::isInBodyOf(const llvm::Loop& loop, const llvm::BasicBlock* block) const {
  if (loop.contains(block)) return true;
  const auto isLater = [&](const llvm::BasicBlock* inside) { return layout_.lookup(inside) > layout_.lookup(block); };
  return !isLater(loop.getHeader()) && dominators_.dominates(loop.getHeader(), block) &&
         llvm::any_of(loop.blocks(), isLater);
}

llvm::SmallVector<const llvm::Loop*> IterationCounts::loopsAround(const llvm::Instruction& instruction) const {
  llvm::SmallVector<const llvm::Loop*> around;
  for (const llvm::Loop* loop : loops_.getLoopsInPreorder()) {
    if (isInBodyOf(*loop, instruction.getParent())) around.push_back(loop);
  }
  llvm::sort(around, [&](const llvm::Loop* a, const llvm::Loop* b) {
    return ranks_.lookup(a->getHeader()) < ranks_.lookup(b->getHeader());
  });
  return around;
}

llvm::Value* IterationCounts::countOf(const llvm::Loop& loop) {
  llvm::Value*& count = counts_[&loop];
  if (count != nullptr) return count;
  llvm::BasicBlock* header = loop.getHeader();
  llvm::IRBuilder<> builder(header, header->begin());
  llvm::PHINode* before = builder.CreatePHI(builder.getInt64Ty(), 2);
  builder.SetInsertPoint(header, header->getFirstInsertionPt());
  count = builder.CreateAdd(before, builder.getInt64(1));
  for (llvm::BasicBlock* from : llvm::predecessors(header))
    before->addIncoming(loop.contains(from) ? count : builder.getInt64(0), from);
  return count;
}

llvm::Value* IterationCounts::hashAt(llvm::Instruction& instruction) {
  llvm::IRBuilder<> builder(&instruction);
  if (instruction.hasMetadata(anyPlaceMark)) return builder.getInt64(abi::anyPlace);
  llvm::Value* hash = builder.getInt64(0);
  for (const llvm::Loop* loop : loopsAround(instruction)) hash = mixHash(builder, hash, countOf(*loop));
  return hash;
}

llvm::SmallVector<llvm::Value*> IterationCounts::positionWordsAt(llvm::Instruction& instruction) {
  llvm::IRBuilder<> builder(&instruction);
  llvm::SmallVector<llvm::Value*> words;
  for (const llvm::Loop* loop : loopsAround(instruction))
    words.append({builder.getInt64(ranks_[loop->getHeader()]), countOf(*loop)});
  words.push_back(builder.getInt64(ranks_[&instruction]));
  words.insert(words.begin(), builder.getInt64(words.size()));
  return words;
}

llvm::Value* IterationCounts::storePosition(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::Value*> words) {
  if (positionWords_ == nullptr) {
    const std::size_t depth = loops_.getLoopsInPreorder().size();
    positionWords_ =
        addVariable(*builder.GetInsertBlock()->getParent(), llvm::ArrayType::get(builder.getInt64Ty(), 2 * depth + 2));
  }
  for (const auto& [index, word] : llvm::enumerate(words)) {
    builder.CreateStore(word, builder.CreateConstInBoundsGEP1_64(builder.getInt64Ty(), positionWords_, index));
  }
  return positionWords_;
}

llvm::Value* IterationCounts::positionAt(llvm::Instruction& instruction) {
  llvm::IRBuilder<> builder(&instruction);
  return storePosition(builder, positionWordsAt(instruction));
}

}  // namespace heddle::compiler
