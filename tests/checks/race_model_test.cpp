// Compares the race detector with a model that keeps every access, and for each work-item the whole set of those that
// are ordered before it. One kernel interprets the random programs.

#include <rapidcheck.h>

#include <fmt/format.h>
#include <bitset>
#include <heddle/heddle.hpp>

#include "support/kernel_run.hpp"

namespace heddle::test {
namespace {

constexpr int lanes = 8;
constexpr int items = 12;
constexpr int groups = 3;
constexpr int bytesOfEach = 8;

/// The first ones are a work-item's own. A whole group, or a whole sub-group, takes the last two together.
enum Deed { Rest, Read, Write, Atomic, Ticket, Fence, SubGroupBarrier, Barrier };

struct Step {
  int deed = Rest;
  int spaces = 1;  ///< 1 for local memory and 2 for global; a fence or a barrier may have both, or none.
  int at = 0;
  int bytes = 4;
};

/// For each step, each work-item of the launch.
using Script = std::vector<std::array<Step, groups * items>>;

// The value that is stored is new each time, and a ticket is an atomic on a word of its own whose result is used.
constexpr const char* interpreter = R"(
#define TOUCH(space, memory) \
  if (deed == 1 && bytes == 1) sum += memory[at]; \
  if (deed == 1 && bytes == 4) sum += *(space uint*)(memory + at); \
  if (deed == 1 && bytes == 8) sum += *(space ulong*)(memory + at); \
  if (deed == 2 && bytes == 1) memory[at] = value; \
  if (deed == 2 && bytes == 4) *(space uint*)(memory + at) = value * 0x01010101; \
  if (deed == 2 && bytes == 8) *(space ulong*)(memory + at) = value * 0x0101010101010101; \
  if (deed == 3) atomic_or((space uint*)(memory + at), 0);
kernel void interpret(global const int4* script, int steps, global uchar* far, global int* tickets, global uint* out,
                      local uchar* near) {
  uint sum = 0;
  for (int i = 0; i < steps; ++i) {
    int4 step = script[i * get_global_size(0) + get_global_id(0)];
    int deed = step.x & 7, spaces = step.y, at = step.z, bytes = step.w;
    ulong value = step.x >> 3;
    if (spaces == 1) { TOUCH(local, near) } else { TOUCH(global, far) }
    if (deed == 4) sum += atomic_inc(tickets + 2 * at);
#if FENCES
    if (deed == 5) mem_fence(spaces);
#endif
#if SUB_GROUP_BARRIERS
    if (deed == 6) sub_group_barrier(spaces);
#endif
    if (deed == 7) barrier(spaces);
  }
  out[get_global_id(0)] = sum;
})";

/// The worst that is found in each space: nothing, a warning or an error.
using Verdict = std::array<int, 2>;

class Model {
 public:
  explicit Model(const Script& script) : script_(script) {}

  Verdict run() {
    for (group_ = 0; group_ < groups; ++group_) {
      minds_ = {};
      next_ = {};
      while (runPass()) {
      }
    }
    return verdict_;
  }

 private:
  using Accesses = std::bitset<256>;

  struct Outlook {
    Accesses known;
    Accesses heard;
    Accesses fenced;

    void operator|=(const Outlook& other) {
      known |= other.known;
      heard |= other.heard;
      fenced |= other.fenced;
    }
  };

  struct Made {
    Step step;
    int group;
  };

  [[nodiscard]] Step stepOf(int item) const {
    return next_[item] < script_.size() ? script_[next_[item]][group_ * items + item] : Step{};
  }

  /// Runs each work-item up to its next wait, and then lets the waits end that can.
  bool runPass() {
    for (int item = 0; item < items; ++item) {
      for (; next_[item] < script_.size() && stepOf(item).deed < SubGroupBarrier; ++next_[item])
        take(item, stepOf(item));
    }
    bool moved = false;
    for (int first = 0; first < items; first += lanes) {
      if (stepOf(first).deed != SubGroupBarrier) continue;
      meet(first, std::min(first + lanes, items));
      moved = true;
    }
    if (moved || stepOf(0).deed != Barrier) return moved;
    meet(0, items);
    return true;
  }

  void meet(int begin, int end) {
    const Step step = stepOf(begin);
    for (int space = 0; space < 2; ++space) {
      Outlook all;
      for (int item = begin; item < end; ++item) all |= minds_[item][space];
      if ((step.spaces >> space & 1) == 0) all.known.reset();
      if (step.deed == Barrier) all.heard |= all.fenced;
      for (int item = begin; item < end; ++item) minds_[item][space] |= all;
    }
    for (int item = begin; item < end; ++item) ++next_[item];
  }

  void take(int item, const Step& step) {
    if (step.deed == Read || step.deed == Write || step.deed == Atomic) touch(minds_[item][step.spaces - 1], step);
    for (int space = 0; space < 2; ++space) {
      Outlook& mind = minds_[item][space];
      if (step.deed == Ticket) {
        mind.heard |= tickets_[step.at][space];
        tickets_[step.at][space] |= mind.fenced;
      }
      if (step.deed == Fence && (step.spaces >> space & 1) != 0) mind.fenced |= mind.known |= mind.heard;
    }
  }

  void touch(Outlook& mind, const Step& step) {
    for (std::size_t i = 0; i < made_.size(); ++i) {
      const Step& earlier = made_[i].step;
      const bool shares = earlier.spaces == step.spaces && (step.spaces == 2 || made_[i].group == group_) &&
                          earlier.at < step.at + step.bytes && step.at < earlier.at + earlier.bytes;
      if (!shares || (earlier.deed == step.deed && step.deed != Write) || mind.known[i]) continue;
      verdict_[step.spaces - 1] = std::max(verdict_[step.spaces - 1], mind.heard[i] ? 1 : 2);
    }
    mind.known.set(made_.size());
    made_.push_back({step, group_});
  }

  const Script& script_;
  int group_ = 0;
  std::array<std::array<Outlook, 2>, items> minds_;
  std::array<std::size_t, items> next_{};
  std::array<std::array<Accesses, 2>, 2> tickets_;
  std::vector<Made> made_;
  Verdict verdict_{};
};

int pick(int count) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, count)); }

Step randomAccess() {
  const int deed = std::array{Read, Read, Read, Write, Write, Atomic}[pick(6)];
  const int bytes = deed == Atomic ? 4 : std::array{1, 4, 4, 8}[pick(4)];
  return {deed, 1 + pick(2), pick(bytesOfEach / bytes) * bytes, bytes};
}

/// Few work-items act, and often inside fences and tickets, so that many programs are nearly free of races.
Script randomScript(bool hasFences, bool hasSubGroupBarriers) {
  Script script;
  std::vector<int> actors(2 + pick(4));
  const int spread = std::array{lanes, items, groups * items}[pick(3)];
  for (int& actor : actors) actor = pick(spread);
  const auto act = [&](int item, Step step) { script.emplace_back()[item] = step; };
  for (int round = 2 + pick(7); round > 0; --round) {
    const int actor = actors[pick(static_cast<int>(actors.size()))];
    const auto maybe = [&](Step step) {
      if (hasFences && pick(8) != 0) act(actor, step);
    };
    maybe({Ticket, 2, pick(8) / 7});
    maybe({Fence, std::min(3, 1 + pick(12))});
    act(actor, randomAccess());
    maybe({Fence, std::min(3, 1 + pick(12))});
    maybe({Ticket, 2, pick(8) / 7});
    const int meeting = pick(4);
    if (meeting == 0) script.emplace_back().fill({Barrier, pick(4)});
    if (meeting == 1 && hasSubGroupBarriers) script.emplace_back().fill({SubGroupBarrier, std::min(3, pick(6))});
  }
  return script;
}

std::string spell(const Script& script) {
  constexpr std::array deeds{"rest", "read", "write", "atomic", "ticket", "fence", "sub-group barrier", "barrier"};
  std::string text;
  for (const auto& steps : script) {
    const auto* step = std::ranges::find_if(steps, [](const Step& one) { return one.deed != Rest; });
    text += fmt::format("item {}: {}, spaces {}, {} bytes at {}\n", step - steps.data(), deeds[step->deed],
                        step->spaces, step->bytes, step->at);
  }
  return text;
}

Verdict detect(const Device& device, const Kernel& kernel, Script script) {
  int value = 0;
  for (auto& steps : script) {
    for (Step& step : steps) step.deed |= step.deed == Write ? ++value << 3 : 0;
  }
  Queue queue = device.createQueue();
  const auto filled = [&](std::span<const std::byte> bytes) {
    const Buffer buffer = device.allocate(bytes.size());
    queue.write(buffer, bytes);
    return BufferArgument{buffer};
  };
  const std::vector<std::byte> zeros(groups * items * sizeof(int));
  const Launch launch{
      .range = {.global = {groups * items, 1, 1}, .local = Extent{items, 1, 1}},
      .arguments = {filled(std::as_bytes(std::span(script))), ValueArgument::of(static_cast<int>(script.size())),
                    filled(zeros), filled(zeros), filled(zeros), LocalBytes{bytesOfEach}},
      .checks = CheckOptions::only({FindingKind::Race})};
  Verdict verdict{};
  for (const Finding& finding : queue.launch(kernel, launch).outcome().findings) {
    int& worst = verdict[finding.message.find("'near") != std::string::npos ? 0 : 1];
    worst = std::max(worst, finding.severity == Severity::Error ? 2 : 1);
  }
  return verdict;
}

class RaceModel : public testing::TestWithParam<std::tuple<bool, bool>> {};

// The detector keeps less where a kernel lacks fences or sub-group barriers, so each kind of kernel is tried.
TEST_P(RaceModel, AgreesWithTheDetector) {
  const auto [hasFences, hasSubGroupBarriers] = GetParam();
  Program program = Program::fromSource(interpreter, Language::OpenCL);
  if (hasFences) program.define("FENCES");
  if (hasSubGroupBarriers) program.define("SUB_GROUP_BARRIERS");
  const Device device = emulator({.subGroupSize = lanes});
  const Kernel kernel = device.build(program).kernel();

  std::array<int, 3> verdicts{};
  EXPECT_TRUE(rc::check([&, hasFences = hasFences, hasSubGroupBarriers = hasSubGroupBarriers] {
    for (int repeat = 0; repeat < 20; ++repeat) {
      const Script script = randomScript(hasFences, hasSubGroupBarriers);
      const Verdict expected = Model(script).run();
      const Verdict found = detect(device, kernel, script);
      if (found != expected) RC_LOG() << spell(script);
      RC_ASSERT(found == expected);
      for (const int verdict : expected) ++verdicts[verdict];
    }
  }));
  EXPECT_GT(verdicts[0], 400);
  EXPECT_GT(verdicts[2], 400);
}

INSTANTIATE_TEST_SUITE_P(Each, RaceModel, testing::Combine(testing::Bool(), testing::Bool()));

}  // namespace
}  // namespace heddle::test
