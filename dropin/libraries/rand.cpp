// cuRAND's generators on the host's side. They deal the numbers of many subsequences out in turn, as NVIDIA's do.

#include <curand_kernel.h>

#include "libraries/operands.hpp"

namespace heddle::dropin {

enum class Distribution { Bits, Uniform, Normal, LogNormal };

struct Request {
  Distribution distribution;
  double mean = 0;
  double deviation = 1;

  [[nodiscard]] bool isInPairs() const { return distribution >= Distribution::Normal; }
};

/// The next `Count` numbers of one state.
template <std::size_t Count, class State>
std::array<double, Count> draw(State& state, const Request& request, bool isDouble) {
  std::array<double, Count> numbers{};
  for (std::size_t i = 0; i < Count; i += request.isInPairs() ? 2 : 1) {
    const auto setPair = [&](auto pair) {
      numbers.at(i) = pair.x;
      numbers.at(i + 1) = pair.y;
    };
    switch (request.distribution) {
      case Distribution::Bits: numbers.at(i) = curand(&state); break;
      case Distribution::Uniform:
        numbers.at(i) = isDouble ? __heddle::fineUniform(&state) : curand_uniform(&state);
        break;
      case Distribution::Normal:
      case Distribution::LogNormal:
        isDouble ? setPair(curand_normal2_double(&state)) : setPair(curand_normal2(&state));
        break;
    }
  }
  if (!request.isInPairs()) return numbers;
  for (double& number : numbers) {
    number = isDouble ? request.mean + request.deviation * number
                      : static_cast<float>(request.mean) +
                            static_cast<float>(request.deviation) * static_cast<float>(number);
    if (request.distribution == Distribution::LogNormal) number = std::exp(number);
  }
  return numbers;
}

/// A place counts turns, in each of which a subsequence gives one number or one pair. For Philox it counts numbers, and
/// a turn has four.
template <class State, std::uint64_t Subsequences>
class Dealer {
 public:
  void fill(std::uint64_t seed, std::uint64_t offset, const Request& request, const Matrix& out) {
    if (states_.empty()) start(seed, offset);
    const bool isDouble = out.type == CUDA_R_64F;
    for (std::int64_t next = 0; next < out.rows;) {
      State& state = states_[place_ / width % Subsequences];
      if constexpr (isPhilox) {
        // The state moves on only once its whole turn has been taken.
        State after = state;
        const std::array numbers = draw<width>(after, request, isDouble);
        do out.set(next++, 0, numbers.at(place_++ % width));
        while (place_ % width != 0 && next < out.rows);
        if (place_ % width == 0) state = after;
      } else {
        ++place_;
        if (!request.isInPairs()) {
          out.set(next++, 0, draw<1>(state, request, isDouble)[0]);
          continue;
        }
        for (const double number : draw<2>(state, request, isDouble)) out.set(next++, 0, number);
      }
    }
  }

  void restart() { states_.clear(); }

 private:
  static constexpr bool isPhilox = std::is_same_v<State, curandStatePhilox4_32_10>;
  static constexpr std::uint64_t width = isPhilox ? 4 : 1;

  void start(std::uint64_t seed, std::uint64_t offset) {
    place_ = offset;
    State state;
    curand_init(seed, 0, offset / width / Subsequences * width, &state);
    for (std::uint64_t index = 0; index < Subsequences; ++index) {
      states_.push_back(state);
      if (index < offset / width % Subsequences) skipahead(width, &states_.back());
      if constexpr (std::is_same_v<State, curandStateMRG32k3a>) {
        skipahead_subsequence(1, &state);
      } else {
        skipahead_sequence(1, &state);
      }
    }
  }

  std::vector<State> states_;
  std::uint64_t place_ = 0;
};

using AnyDealer = std::variant<Dealer<curandStateXORWOW, 4096>, Dealer<curandStateMRG32k3a, 81920>,
                               Dealer<curandStatePhilox4_32_10, 65536>>;

static AnyDealer dealerFor(int type) {
  switch (type) {
    case CURAND_RNG_PSEUDO_DEFAULT:
    case CURAND_RNG_PSEUDO_XORWOW:
    case 400:  // From here on they are AMD's numbers.
    case 401: return AnyDealer(std::in_place_index<0>);
    case CURAND_RNG_PSEUDO_MRG32K3A:
    case 402: return AnyDealer(std::in_place_index<1>);
    case CURAND_RNG_PSEUDO_PHILOX4_32_10:
    case 405: return AnyDealer(std::in_place_index<2>);
    default: throw Unsupported{"a generator other than XORWOW, MRG32k3a and Philox"};
  }
}

}  // namespace heddle::dropin

// NOLINTNEXTLINE(readability-identifier-naming): the vendor's headers name it.
struct curandGenerator_st : heddle::dropin::Handle<curandGenerator_st> {
  static constexpr cudaError_t staleCode = heddle::dropin::badHandle;
  static constexpr const char* noun = "generator";

  curandGenerator_st(int type, bool isForHost)
      : dealer(std::make_shared<heddle::dropin::AnyDealer>(heddle::dropin::dealerFor(type))), isForHost(isForHost) {}

  std::shared_ptr<heddle::dropin::AnyDealer> dealer;  ///< A graph's node may outlive the generator.
  bool isForHost;
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;
  cudaStream_t stream = nullptr;
};

namespace heddle::dropin {
namespace {

using Generator = curandGenerator_st;

curandStatus guardRand(const std::function<void(Context&)>& body, const char* name = __builtin_FUNCTION()) {
  return static_cast<curandStatus>(guardRoutine(Library::Rand, body, name));
}

curandStatus createGenerator(curandGenerator_t* generator, int type, bool isForHost,
                             const char* name = __builtin_FUNCTION()) {
  return guardRand(
      [=](Context&) {
        noteVendor(name);
        result(generator) = nullptr;
        *generator = new Generator(type, isForHost);
      },
      name);
}

curandStatus restartWith(curandGenerator_t generator, std::uint64_t Generator::* setting, std::uint64_t value,
                         const char* name = __builtin_FUNCTION()) {
  return guardRand(
      [=](Context&) {
        Generator::of(generator).*setting = value;
        std::visit([](auto& dealer) { dealer.restart(); }, *generator->dealer);
      },
      name);
}

curandStatus generate(curandGenerator_t handle, const Request& request, void* out, NumberType type, std::size_t count,
                      const char* name = __builtin_FUNCTION()) {
  return guardRand(
      [&](Context& context) {
        const Generator& generator = Generator::of(handle);
        demand(!request.isInPairs() || count % 2 == 0 || generator.dealer->index() == 2, badSize,
               "normal numbers come in pairs, and it is asked for {}", count);
        const Matrix numbers = Matrix::of(out, type, static_cast<std::int64_t>(count));
        const auto fill = [request, dealer = generator.dealer, seed = generator.seed,
                           offset = generator.offset](const Matrix& target) {
          std::visit([&](auto& one) { one.fill(seed, offset, request, target); }, *dealer);
        };
        demand(out != nullptr || count == 0 || !generator.isForHost, badOperand, "its output is a null pointer");
        if (generator.isForHost) return fill(numbers);
        submitRoutine(context, generator.stream, name,
                      [=](Operands& operands) { fill(operands.write("output", numbers)); });
      },
      name);
}

}  // namespace
}  // namespace heddle::dropin

using namespace heddle::dropin;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

curandStatus curandCreateGenerator(curandGenerator_t* generator, curandRngType type) {
  return createGenerator(generator, type, false);
}
curandStatus curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType type) {
  return createGenerator(generator, type, true);
}
curandStatus hiprandCreateGenerator(curandGenerator_t* generator, int type) {
  return createGenerator(generator, type, false);
}
curandStatus hiprandCreateGeneratorHost(curandGenerator_t* generator, int type) {
  return createGenerator(generator, type, true);
}
curandStatus curandDestroyGenerator(curandGenerator_t generator) {
  return guardRand([=](Context&) { delete &Generator::of(generator); });
}
curandStatus curandGetVersion(int* version) {
  return guardRand([=](Context&) { result(version) = CURAND_VERSION; });
}
curandStatus curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  return guardRand([=](Context&) { Generator::of(generator).stream = stream; });
}
curandStatus curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed) {
  return restartWith(generator, &Generator::seed, seed);
}
curandStatus curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
  return restartWith(generator, &Generator::offset, offset);
}
curandStatus curandGenerateSeeds(curandGenerator_t generator) {
  return guardRand([=](Context&) { Generator::of(generator); });
}

curandStatus curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering ordering) {
  return guardRand([=](Context&) {
    Generator::of(generator);
    demand(ordering >= CURAND_ORDERING_PSEUDO_BEST && ordering <= CURAND_ORDERING_PSEUDO_DYNAMIC, badValue,
           "that is no ordering of pseudorandom numbers");
    // The vendor leaves the best and the dynamic one open, so the default serves for them.
    if (ordering == CURAND_ORDERING_PSEUDO_SEEDED ||
        (ordering == CURAND_ORDERING_PSEUDO_LEGACY && generator->dealer->index() != 0))
      throw Unsupported{"the seeded or the legacy ordering"};
  });
}

curandStatus curandGenerate(curandGenerator_t generator, unsigned* out, size_t count) {
  return generate(generator, {Distribution::Bits}, out, CUDA_R_32U, count);
}
curandStatus curandGenerateUniform(curandGenerator_t generator, float* out, size_t count) {
  return generate(generator, {Distribution::Uniform}, out, CUDA_R_32F, count);
}
curandStatus curandGenerateUniformDouble(curandGenerator_t generator, double* out, size_t count) {
  return generate(generator, {Distribution::Uniform}, out, CUDA_R_64F, count);
}
curandStatus curandGenerateNormal(curandGenerator_t generator, float* out, size_t count, float mean, float deviation) {
  return generate(generator, {Distribution::Normal, mean, deviation}, out, CUDA_R_32F, count);
}
curandStatus curandGenerateNormalDouble(curandGenerator_t generator, double* out, size_t count, double mean,
                                        double deviation) {
  return generate(generator, {Distribution::Normal, mean, deviation}, out, CUDA_R_64F, count);
}
curandStatus curandGenerateLogNormal(curandGenerator_t generator, float* out, size_t count, float mean,
                                     float deviation) {
  return generate(generator, {Distribution::LogNormal, mean, deviation}, out, CUDA_R_32F, count);
}
curandStatus curandGenerateLogNormalDouble(curandGenerator_t generator, double* out, size_t count, double mean,
                                           double deviation) {
  return generate(generator, {Distribution::LogNormal, mean, deviation}, out, CUDA_R_64F, count);
}
}
// NOLINTEND(readability-identifier-naming)
