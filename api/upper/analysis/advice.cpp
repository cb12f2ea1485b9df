// Turns counts into advice. Each rule weighs what it would save, in sectors, passes or turns, and speaks only if that
// is a fair share of all that the kernel's memory does. docs/analysis.md lists the thresholds.

#include <fmt/format.h>

#include <algorithm>

#include "analysis/wording.hpp"
#include "heddle/detail/text.hpp"

namespace heddle {
namespace {

using detail::expressionAt;
using detail::ratio;

class Adviser {
  using Kind = SiteCost::Kind;

 public:
  explicit Adviser(const Analysis& analysis)
      : analysis_(analysis),
        terms_(analysis),
        total_(analysis.total()),
        work_(total_.sectors() + total_.localLoadRequests + total_.localStoreRequests + total_.conflicts() +
              total_.atomicRequests + total_.atomicConflicts) {}

  std::vector<Advice> run() {
    for (const SiteCost& site : analysis_.sites) {
      if (site.kind == Kind::Branch) adviseOnBranch(site);
      if (site.kind == Kind::Atomic) adviseOnAtomic(site);
      if (site.kind == Kind::Load || site.kind == Kind::Store)
        site.isLocal ? adviseOnBanks(site) : adviseOnSectors(site);
    }
    // The plan of a kernel is worth changing only once its accesses are mended.
    if (weighed_.empty()) {
      adviseOnReuse();
      adviseOnReduction();
      adviseOnIdleLanes();
      adviseOnOccupancy();
    }
    std::ranges::stable_sort(weighed_, std::greater(), &std::pair<std::uint64_t, Advice>::first);
    std::vector<Advice> all;
    for (auto& [weight, advice] : weighed_) {
      const auto repeats = [&, &advice = advice](const Advice& known) {
        return known.kind == advice.kind && known.place.file == advice.place.file &&
               known.place.line == advice.place.line && known.place.column == advice.place.column;
      };
      if (std::ranges::none_of(all, repeats)) all.push_back(std::move(advice));
    }
    return all;
  }

 private:
  [[nodiscard]] bool matters(std::uint64_t saving) const { return saving > 0 && 20 * saving >= work_; }

  void add(std::uint64_t weight, const char* kind, const SiteCost& site, std::string message, std::string note,
           std::string help) {
    FindingSite place = site.place;
    place.note = std::move(note);
    weighed_.emplace_back(weight, Advice{kind, std::move(message), std::move(place), std::move(help)});
  }

  /// The bytes that the lanes of such accesses ask for.
  [[nodiscard]] std::uint64_t bytesOf(Kind kind, bool isLocal) const {
    std::uint64_t bytes = 0;
    for (const SiteCost& site : analysis_.sites)
      bytes += site.kind == kind && site.isLocal == isLocal ? site.lanes * site.bytes : 0;
    return bytes;
  }

  /// Those that make such accesses to global memory.
  [[nodiscard]] std::uint64_t lanesOf(Kind kind) const {
    std::uint64_t lanes = 0;
    for (const SiteCost& site : analysis_.sites) lanes += site.kind == kind && !site.isLocal ? site.lanes : 0;
    return lanes;
  }

  [[nodiscard]] const SiteCost& siteWithMost(std::uint64_t Counts::* count) const {
    return *std::ranges::max_element(analysis_.sites, {}, [=](const SiteCost& site) { return site.counts.*count; });
  }

  /// Nothing general can be said of a gather or a scatter, whose addresses are the data's.
  void adviseOnSectors(const SiteCost& site) {
    const Counts& counts = site.counts;
    const std::optional<std::int64_t> stride = detail::usualStride(site.worst);
    const std::uint64_t least = counts.sectors() - counts.excessSectors();
    if (!stride || counts.sectors() < 2 * least || !matters(counts.excessSectors())) return;
    const std::uint64_t apart = std::abs(*stride);
    // The hardware fixes the layout of a matrix's fragments.
    if (total_.matrixOperations > 0 && apart <= std::uint64_t{2} * site.bytes) return;
    const std::uint64_t requests = counts.globalLoadRequests + counts.globalStoreRequests;
    const bool isOtherSideGood = site.kind == Kind::Load
                                     ? total_.globalStoreSectors < 2 * total_.globalStoreLeastSectors
                                     : total_.globalLoadSectors < 2 * total_.globalLoadLeastSectors;
    std::string help = fmt::format("let {} pick the last index, so that neighbouring {}s reach neighbouring elements",
                                   terms_.firstId, terms_.workItem);
    if (apart == site.bytes) {
      help = fmt::format("make the {} wider in its first dimension, and start each row at a multiple of {} bytes",
                         terms_.group, analysis_.sectorBytes);
    } else if (apart <= 64) {
      help = fmt::format(
          "if a {} uses the elements in between, access them as one aligned vector, such as a float4, or deal them out "
          "to the lanes in turn; if not, give each member an array of its own",
          terms_.workItem);
    } else if (isOtherSideGood) {
      help += fmt::format("; if that would spoil the other accesses, as in a transpose, pass a tile through {} memory",
                          terms_.local);
    }
    add(counts.excessSectors(), "uncoalesced", site,
        fmt::format("{}: an uncoalesced {}, whose lanes {}", expressionAt(site),
                    site.kind == Kind::Load ? "load" : "store",
                    apart == site.bytes ? "lie in short runs" : fmt::format("are {} bytes apart", apart)),
        fmt::format("{:.3g} sectors for each request, where {:.3g} would do", ratio(counts.sectors(), requests),
                    ratio(least, requests)),
        help);
  }

  void adviseOnBanks(const SiteCost& site) {
    const Counts& counts = site.counts;
    const std::uint64_t requests = counts.localLoadRequests + counts.localStoreRequests;
    const std::optional<std::int64_t> stride = detail::usualStride(site.worst);
    if (2 * counts.conflicts() < requests || !matters(counts.conflicts()) || (!stride && site.paddedRowLength == 0))
      return;
    // Conflicts of two ways are hard to be rid of, and hide behind global memory unless they are much of the work.
    if (counts.conflicts() < 2 * requests * site.worst.least && 4 * counts.conflicts() < work_) return;
    const std::uint64_t ways = (site.worst.cost + site.worst.least - 1) / site.worst.least;
    const bool pads = site.paddedRowLength > 0;
    add(counts.conflicts(), "bank-conflict", site,
        fmt::format("{}: {} {}-way bank conflict{}", expressionAt(site),
                    ways == 8 || ways == 11 || ways == 18 ? "an" : "a", ways,
                    pads ? fmt::format("; pad the row to {}", site.paddedRowLength) : ""),
        fmt::format("{} in {}", detail::plural(counts.conflicts(), "conflict"), detail::plural(requests, "request")),
        pads ? fmt::format("make the array's last dimension {}, and not {}, so that its rows start in different banks",
                           site.paddedRowLength, site.rowLength)
             : fmt::format("the lanes are {} bytes apart; let neighbouring {}s take neighbouring elements, or pad or "
                           "swizzle the array",
                           std::abs(stride.value_or(0)), terms_.workItem));
  }

  void adviseOnAtomic(const SiteCost& site) {
    const Counts& counts = site.counts;
    const bool sharesAddresses = counts.atomicConflicts >= 3 * counts.atomicRequests;
    const bool isCrowded = !site.isLocal && site.addresses < SiteCost::mostAddresses &&
                           site.lanes >= 8 * counts.atomicRequests && site.lanes >= 256 * site.addresses &&
                           2 * site.lanes >= lanesOf(Kind::Load);
    const std::uint64_t saving = isCrowded ? site.lanes : counts.atomicConflicts;
    if ((!sharesAddresses && !isCrowded) || !matters(saving)) return;
    add(saving, "contention", site,
        isCrowded ? fmt::format("{} atomics contend for {} address{}", site.lanes, site.addresses,
                                site.addresses == 1 ? "" : "es")
                  : fmt::format("the lanes of a {} contend for one address", terms_.subGroup),
        fmt::format("{:.3g} turns for each request",
                    ratio(counts.atomicRequests + counts.atomicConflicts, counts.atomicRequests)),
        site.isLocal ? fmt::format("combine the values within the {} first, by shuffles", terms_.subGroup)
                     : fmt::format("combine the values within the {} first, in {} memory or by shuffles, and then make "
                                   "one atomic for each address",
                                   terms_.group, terms_.local));
  }

  /// Lanes that take turns in a fixed pattern could be made neighbours.
  void adviseOnBranch(const SiteCost& site) {
    const Counts& counts = site.counts;
    const std::vector<std::int64_t>& ways = site.worst.offsets;
    const auto hasPeriod = [&](std::ptrdiff_t period) {
      return std::equal(ways.begin() + period, ways.end(), ways.begin());
    };
    const std::uint64_t subGroups = analysis_.workItems / std::max(analysis_.subGroupSize, 1U);
    if (site.worst.cost < 3 || 2 * counts.divergentBranches < counts.branches ||
        counts.divergentBranches < 2 * subGroups || !matters(counts.divergentBranches) ||
        !(hasPeriod(3) || hasPeriod(std::ssize(ways) / 2)))
      return;
    add(counts.divergentBranches, "divergence", site, "this branch diverges: neighbouring lanes go different ways",
        fmt::format("{} of its {} executions run both ways", counts.divergentBranches, counts.branches),
        fmt::format("give the work to neighbouring {}s, so that whole {}s go one way", terms_.workItem,
                    terms_.subGroup));
  }

  void adviseOnReuse() {
    constexpr std::uint64_t wordBytes = 4;
    const std::uint64_t operations = total_.floatingPointOperations();
    const double fetches = ratio(total_.globalLoadSectors * analysis_.sectorBytes, analysis_.distinctBytes);
    if (fetches >= 8 && operations > 0 && operations <= 2 * bytesOf(Kind::Load, false) / wordBytes &&
        bytesOf(Kind::Load, false) >= 32 * analysis_.distinctBytes) {
      add(total_.globalLoadSectors, "global-reuse", siteWithMost(&Counts::globalLoadSectors),
          fmt::format("each byte of global memory is fetched {:.0f} times", fetches), "most of the loads are here",
          fmt::format("let each {} load a tile into {} memory once, and compute from there", terms_.group,
                      terms_.local));
    }
    const std::uint64_t localBytes = bytesOf(Kind::Load, true);
    const double loadsPerProduct = 2 * ratio(localBytes / wordBytes, operations);
    if (loadsPerProduct >= 1 && localBytes >= 8 * bytesOf(Kind::Store, true) &&
        operations >= 128 * analysis_.workItems) {
      add(total_.localLoadRequests, "register-reuse", siteWithMost(&Counts::localLoadRequests),
          fmt::format("each multiply-add takes {:.3g} words from {} memory", loadsPerProduct, terms_.local),
          "most of the loads are here",
          fmt::format(
              "let each {} compute a tile of results, in both dimensions, from values that it keeps in registers",
              terms_.workItem));
    }
  }

  /// A reduction writes far less than it reads and computes little, and its barriers are spent on ever fewer
  /// work-items.
  void adviseOnReduction() {
    const std::uint64_t loads = lanesOf(Kind::Load);
    const std::uint64_t results = lanesOf(Kind::Store) + lanesOf(Kind::Atomic);
    if (total_.barriers == 0 || results == 0 || loads < 32 * results || total_.floatingPointOperations() > 8 * loads ||
        analysis_.groups < 8 * analysis_.launches)
      return;
    const SiteCost& barrier = siteWithMost(&Counts::barriers);
    const double elements = ratio(bytesOf(Kind::Load, false) / 4, analysis_.workItems);
    const double barriers = ratio(total_.barriers * analysis_.subGroupSize, analysis_.workItems);
    if (elements < 4) {
      add(elements < 1.5 ? 2 : 0, "little-work", siteWithMost(&Counts::globalLoadRequests),
          fmt::format("each {} of this reduction reads only {:.3g} word(s), and most are idle after that",
                      terms_.workItem, elements),
          fmt::format("{:.3g} barrier(s) follow", barriers),
          fmt::format("add up several elements while loading, in a loop over the grid, and launch fewer {}s",
                      terms_.group));
    }
    if (barriers >= 6 && elements < 4 * barriers) {
      add(1, "barriers", barrier,
          fmt::format("the last steps of this reduction hold the whole {} at a barrier while one {} works",
                      terms_.group, terms_.subGroup),
          fmt::format("each {} passes {:.3g} barriers", terms_.workItem, barriers),
          fmt::format("unroll the last {}'s steps, and make them shuffles", terms_.subGroup));
    }
  }

  void adviseOnIdleLanes() {
    const double lanes = ratio(total_.activeLanes, total_.instructions);
    const double groupSize = ratio(analysis_.workItems, analysis_.groups);
    if (total_.instructions == 0 || 2 * lanes > analysis_.subGroupSize ||
        analysis_.workItems < 1024 * analysis_.launches)
      return;
    const std::string message = fmt::format("only {:.3g} of a {}'s {} lanes are active, on average", lanes,
                                            terms_.subGroup, analysis_.subGroupSize);
    if (groupSize < analysis_.subGroupSize) {
      add(work_, "idle-lanes", siteWithMost(&Counts::instructions), message,
          fmt::format("a {} has {:.0f} {}s", terms_.group, groupSize, terms_.workItem),
          fmt::format("make the size of a {} a multiple of {}", terms_.group, analysis_.subGroupSize));
    } else if (total_.divergentBranches > 0) {
      add(work_, "idle-lanes", siteWithMost(&Counts::divergentBranches), message, "this branch diverges most often",
          fmt::format("give the {}s of a {} work of like length, or let them share one long piece", terms_.workItem,
                      terms_.subGroup));
    }
  }

  /// Large tiles are worth their occupancy in a kernel that computes much.
  void adviseOnOccupancy() {
    const Occupancy& occupancy = analysis_.occupancy;
    if (8 * occupancy.subGroups > occupancy.mostSubGroups || occupancy.limit != "local memory" ||
        total_.sectors() == 0 || total_.floatingPointOperations() >= 4 * total_.sectors() * analysis_.sectorBytes)
      return;
    add(0, "occupancy", siteWithMost(&Counts::globalLoadRequests),
        fmt::format("{} bytes of {} memory leave room for only {} of {} {}s", occupancy.localBytes, terms_.local,
                    occupancy.subGroups, occupancy.mostSubGroups, terms_.subGroup),
        "few can hide the wait for this access",
        fmt::format("use less {} memory for each {}", terms_.local, terms_.workItem));
  }

  const Analysis& analysis_;
  detail::Terms terms_;
  Counts total_;
  std::uint64_t work_;
  std::vector<std::pair<std::uint64_t, Advice>> weighed_;
};

}  // namespace

std::vector<Advice> adviceFor(const Analysis& analysis) { return Adviser(analysis).run(); }

}  // namespace heddle
